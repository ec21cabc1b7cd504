//! OpenMP's `declare target`, whose list mixes procedures with variables.

use super::{Attribute, Entity, Scope};
use crate::front::directive::{Dialect, Directive};
use crate::front::fortran::syntax::UnitKind;
use crate::ir::{DataAction, Diagnostic};

impl Scope<'_> {
    /// Leaves only variables in the directive, since a procedure goes wherever it is called.
    pub fn fit_declare_target(&self, directive: &mut Directive) -> Result<(), Diagnostic> {
        if directive.dialect != Dialect::OpenMp {
            return Ok(());
        }
        let is_variable = |entity: &&Entity| {
            let is_procedure =
                entity.is(Attribute::External) || entity.is(Attribute::Result) || entity.procedure.is_some();
            !is_procedure && (entity.ty.is_some() || entity.shape.is_some() || entity.common.is_some())
        };
        let variable = |name: &str| self.entities.get(&name.to_ascii_lowercase()).filter(is_variable);
        let data = &mut directive.clauses.data;
        data.retain(|entry| entry.item.text.starts_with('/') || variable(&entry.item.text).is_some());
        let lasts = self.unit.is_some_and(|unit| unit.is_module() || unit.header.kind == UnitKind::Program);
        for entry in data {
            let Some(entity) = variable(&entry.item.text) else { continue };
            if !lasts && entity.common.is_none() {
                let message = "accport does not translate `declare target` for a variable of a procedure";
                return Err(
                    Diagnostic::error("unsupported-dialect", &entry.item.place, message).help("move it to a module")
                );
            } else if entity.is_indirect() {
                // ALLOCATE does nothing on the device: the program maps the data itself.
                entry.action = DataAction::Link;
            }
        }
        Ok(())
    }
}
