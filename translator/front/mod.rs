//! Lowers the clean text of a file to the IR.

mod annotations;
pub mod c;
mod counters;
mod depth;
pub mod directive;
mod early_exit;
pub mod fortran;
mod globals;
mod members;

pub use members::changing_variables;

use crate::ir::{Diagnostic, Language, Type, Unit};
use crate::source::Source;
use std::sync::Arc;

/// The other files of the program. Fortran names are in lower case.
pub trait Project {
    /// The file that defines a Fortran module.
    fn module(&self, name: &str) -> Option<Arc<Source>>;
    /// The files that may define an external procedure, likeliest first.
    fn definitions(&self, name: &str, language: Language) -> Vec<Arc<Source>>;
    /// Whether a module that the file uses, directly or not, may have a `declare` directive.
    fn has_declared_data(&self) -> bool {
        true
    }
}

/// A program that has no other files.
pub struct Alone;

impl Project for Alone {
    fn module(&self, _: &str) -> Option<Arc<Source>> {
        None
    }

    fn definitions(&self, _: &str, _: Language) -> Vec<Arc<Source>> {
        Vec::new()
    }
}

/// The kind of device whose `device_type` clauses apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DeviceType {
    Nvidia,
    Radeon,
    /// The `cpu` target, for which only `device_type(*)` applies.
    Emulated,
}

/// Where there are errors, the unit lacks the constructs that have them.
pub fn lower(source: &Source, project: &dyn Project, device: DeviceType) -> (Unit, Vec<Diagnostic>) {
    let (mut unit, mut found) = match source.options.form.language() {
        Language::Fortran => fortran::lower(source, project, device),
        Language::C => c::lower(source, project, device),
    };
    depth::refuse_deep_nests(&mut unit, &mut found);
    if source.reads_openmp {
        directive::settle_copies(&mut unit, &mut found);
        found.extend(directive::unfollowed_variant(source, &unit));
        directive::settle_scalars(&mut unit);
    } else if unit.language == Language::C {
        directive::settle_bounds(source, &mut unit, &mut found);
    }
    // Analysis lets the first variable stand for storage that none leads to, such as a string's.
    if unit.symbols.is_empty()
        && let Some(place) = unit.procedures.first().map(|procedure| procedure.place.clone())
    {
        unit.temporary("nowhere", Type::Char, &place);
    }
    directive::fit_nests(&mut unit, &mut found);
    globals::pass_as_arguments(&mut unit);
    members::lift(&mut unit);
    counters::compute_from_indices(&mut unit);
    annotations::annotate_regions(source, device, &mut unit);
    (unit, found)
}
