//! Prints what a verifying build's launcher tells the runtime about its region's variables.

use super::entry::{handle, quoted};
use super::launcher::lower_bounds;
use super::printer::Printer;
use super::types::field_names;
use crate::ir::*;
use crate::plan::{Comparison, FieldPath, Handle, Rounding, Watch, Watched, numbers_in, pointed_at};
use itertools::Itertools;

impl Printer<'_, '_> {
    /// Comes before the launcher reads any value. Gives the name of the comparison, if there is one.
    pub fn begin_comparison(&mut self, comparison: Option<&Comparison>) -> Option<String> {
        let (variables, Rounding { by_library, by_order, in_single_precision }) = match comparison? {
            Comparison::Fair { variables, rounding } => (variables, rounding),
            Comparison::Unfair(why) => {
                self.line(format!("not_compared(region, {});", quoted(why)));
                return None;
            }
        };
        let name = self.local("comparison");
        self.line(format!("accport::Comparison {name}(region, {{{by_library}, {by_order}, {in_single_precision}}});"));
        for Watched { text, watch, data, ty, .. } in variables.iter().filter(|variable| variable.geometry.is_none()) {
            let address = handle(data) + if matches!(data, Handle::Registered(_)) { ".address()" } else { "" };
            let rest = self.watch_and_element(*watch, ty);
            self.line(format!("{name}.scalar({}, {address}, {rest});", quoted(text)));
        }
        Some(name)
    }

    /// Comes once the data is on the device.
    pub fn watch_arrays(&mut self, name: &str, comparison: Option<&Comparison>) {
        let Some(Comparison::Fair { variables, .. }) = comparison else { return };
        for Watched { text, watch, data, geometry, ty } in variables {
            let Some(geometry) = geometry else { continue };
            let lower = geometry.bounds.as_ref().map_or("nullptr".to_owned(), lower_bounds);
            let extents = match ty.indexed().filter(|_| geometry.extents.is_empty() && ty.as_array().is_none()) {
                Some(row) => row.bounds().into_iter().filter_map(|length| length.constant(self.unit)).join(", "),
                None => geometry.extents.join(", "),
            };
            let (element, levels) = if *watch == Watch::Copy { (&Type::Char, 0) } else { pointed_at(ty) };
            let rest = self.watch_and_element(*watch, element);
            self.line(format!(
                "{name}.array({}, {}, {lower}, {{{extents}}}, {levels}, {rest});",
                quoted(text),
                handle(data)
            ));
        }
        self.line(format!("{name}.before_kernels();"));
    }

    fn watch_and_element(&mut self, watch: Watch, ty: &Type) -> String {
        let unit = self.unit;
        let whole = match ty {
            Type::Pointer(_) => "void*".to_owned(),
            Type::Void => "char".to_owned(),
            _ => self.type_name(ty),
        };
        let separator = if unit.language == Language::C { '.' } else { '%' };
        let field = |(path, number): (FieldPath, &Type)| {
            let (kind, bytes) = match *number {
                Type::Real(bytes) => ("real", bytes),
                Type::Complex(bytes) => ("complex", bytes),
                Type::Int(bytes) => ("integer", bytes),
                Type::Unsigned(bytes) => ("natural", bytes),
                Type::Logical(bytes) => ("truth", bytes),
                Type::Bool => ("truth", 1),
                _ => ("character", 1),
            };
            let spelt = path.iter().map(|&(record, at)| format!("{separator}{}", unit.records[record].fields[at].name));
            let member = path.iter().map(|&(record, at)| field_names(&unit.records[record]).swap_remove(at)).join(".");
            let place = match path.is_empty() {
                true => format!("0, sizeof({whole})"),
                false => format!("__builtin_offsetof({whole}, {member}), sizeof((({whole}*)0)->{member})"),
            };
            format!("{{{}, {place}, accport::Number::{kind}, {bytes}}}", quoted(&spelt.collect::<String>()))
        };
        let fields = numbers_in(unit, ty).filter(|_| watch != Watch::Copy).into_iter().flatten().map(field).join(", ");
        format!("accport::Watch::{}, {{sizeof({whole}), {{{fields}}}}}", format!("{watch:?}").to_lowercase())
    }
}
