//! Edits the host file, and declares the functions that its glue calls.
//!
//! `sites` decides what goes where, `c` and `fortran` word it, `layout` fits it to the file's lines,
//! and `splice` puts it among the user's bytes.

mod block;
mod c;
mod constants;
mod fortran;
mod fortran_host_data;
mod guards;
mod held;
mod host_data;
mod interfaces;
mod labels;
mod layout;
mod names;
mod objects;
mod redeclared;
mod sites;
mod splice;
#[cfg(test)]
mod tests;
mod usage;
mod write;

use super::{Options, Purpose};
use crate::ir::{Construct, Diagnostic, Language, Procedure, Unit};
use crate::plan::{Glue, HostCall};
use crate::source::Source;
use layout::Code;
use splice::Edit;
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct HostFile {
    pub bytes: Vec<u8>,
    /// A free-form Fortran module to compile first, or a C header. `None` if nothing is called.
    pub interfaces: Option<String>,
    /// The glue of each construct, for review.
    pub glue: Vec<((usize, usize), String)>,
}

/// One construct and what stands in for it.
#[derive(Clone, Copy)]
struct Job<'a> {
    procedure: &'a Procedure,
    construct: &'a Construct,
    glue: &'a Glue,
}

impl<'a> Job<'a> {
    fn new(unit: &'a Unit, glue: &'a Glue) -> Job<'a> {
        let procedure = &unit.procedures[glue.construct.0];
        Job { procedure, construct: &procedure.constructs[glue.construct.1], glue }
    }
}

/// Glue that goes around the user's statements.
#[derive(Default)]
struct Wrapper {
    open: Vec<Code>,
    close: Vec<Code>,
    /// Parts of the clean text in between, and what to write for them.
    renames: Vec<(Range<usize>, String)>,
}

/// How one language words glue.
trait Wording {
    /// One statement that makes the call, if `condition` holds.
    fn call(&mut self, job: Job, call: &HostCall, condition: Option<&str>) -> Result<Vec<Code>, Diagnostic>;
    fn end_call(&mut self, job: Job, call: &HostCall) -> Result<Vec<Code>, Diagnostic>;
    /// Makes the call, or else runs the statements: if the condition fails, or `ask_runtime` and the host is the device.
    fn call_or_statements(&mut self, job: Job, call: &HostCall, ask_runtime: bool) -> Result<Wrapper, Diagnostic>;
    /// The same, but after the call runs the statements and then `end`, as often as the runtime asks.
    fn call_and_statements(
        &mut self,
        job: Job,
        calls: [&HostCall; 2],
        ask_runtime: bool,
    ) -> Result<Wrapper, Diagnostic>;
    /// Makes one call now and the other when the enclosing block is left.
    fn call_until_block_ends(&mut self, job: Job, call: &HostCall, end: &HostCall) -> Result<Vec<Code>, Diagnostic>;
    fn host_data(&mut self, job: Job, body: Range<usize>) -> Result<Wrapper, Diagnostic>;
    /// Statements that must come before all other glue of a construct.
    fn preamble(&mut self, _: Job) -> Vec<Code> {
        Vec::new()
    }
    /// What the file must start with.
    fn prelude(&self) -> Vec<Code>;
    fn interfaces(&self) -> Option<String>;
}

pub fn host_file(source: &Source, unit: &Unit, glue: &[Glue], options: &Options) -> Result<HostFile, Diagnostic> {
    let jobs: Vec<Job> = glue.iter().map(|glue| Job::new(unit, glue)).collect();
    let rows = source.rows();
    let mut wording: Box<dyn Wording> = match unit.language {
        Language::C => Box::new(c::C::new(source, unit, &jobs, options)),
        Language::Fortran => Box::new(fortran::Fortran::new(source, unit, &jobs, options)),
    };
    let mut edits: Vec<Edit> = sites::edits(source, &jobs, wording.as_mut())?;
    if unit.language == Language::Fortran {
        edits.extend(redeclared::edits(source));
    } else {
        edits.extend(c::without_register(source, &jobs));
    }
    let mut ending = Vec::new();
    if options.purpose == Purpose::Keep && source.options.preprocess {
        ending = guards::add(source, &rows, unit, &jobs, &mut edits);
    }
    let spliced = splice::splice(source, &rows, edits)?;
    let bytes = write::write(source, &rows, &spliced, [&wording.prelude(), &ending], options.purpose);
    Ok(HostFile { bytes, interfaces: wording.interfaces(), glue: spliced.review.into_iter().collect() })
}

/// The last part of the file's name, fit for a comment or a string.
fn file_name(path: &std::path::Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.replace(|c: char| c.is_control() || "\"'\\*?&".contains(c), "_")
}
