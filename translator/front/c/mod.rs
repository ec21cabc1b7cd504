//! Lowering.

use super::{DeviceType, Project};
use crate::ir::{Diagnostic, Unit};
use crate::source::Source;

pub fn lower(_source: &Source, _project: &dyn Project, _device: DeviceType) -> (Unit, Vec<Diagnostic>) {
    todo!()
}
