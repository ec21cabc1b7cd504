//! Edits the host file, and declares the functions that its glue calls.

use super::Options;
use crate::ir::{Diagnostic, Unit};
use crate::plan::Glue;
use crate::source::Source;

#[derive(Clone, Debug)]
pub struct HostFile {
    pub bytes: Vec<u8>,
    /// A free-form Fortran module to compile first, or a C header. `None` if nothing is called.
    pub interfaces: Option<String>,
    /// The glue of each construct, for review.
    pub glue: Vec<((usize, usize), String)>,
}

pub fn host_file(_source: &Source, _unit: &Unit, _glue: &[Glue], _options: &Options) -> Result<HostFile, Diagnostic> {
    todo!()
}
