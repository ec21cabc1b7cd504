//! Prints what a verifying build's launcher tells the runtime about its region's variables.

use super::entry::{handle, quoted};
use super::launcher::lower_bounds;
use super::printer::Printer;
use super::types::{field_names, flat_element};
use crate::ir::*;
use crate::plan::{Comparison, Excuse, Handle, Links, Rounding, Watch, Watched, is_component, is_opaque};
use itertools::Itertools;

impl Printer<'_, '_> {
    /// Comes before the launcher reads any value. Gives the name of the comparison, if there is one.
    pub fn begin_comparison(&mut self, comparison: Option<&Comparison>) -> Option<String> {
        let Comparison { variables, excuse, rounding, knows_its_place, has_atomics, links } = comparison?;
        let Rounding { by_library, by_order, in_single_precision } = rounding;
        let (statements, why) = match excuse {
            None => ("must_agree", ""),
            Some(Excuse::MayDiffer(why)) => ("may_differ", *why),
            Some(Excuse::CannotRun(why)) => ("cannot_run", *why),
        };
        let terms =
            format!("accport::Terms::Statements::{statements}, {}, {knows_its_place}, {has_atomics}", quoted(why));
        let name = self.local("comparison");
        self.line(format!(
            "accport::Comparison {name}(region, {{{terms}}}, {{{by_library}, {by_order}, {in_single_precision}}});"
        ));
        for Watched { text, watch, data, ty, .. } in variables.iter().filter(|variable| variable.geometry.is_none()) {
            let address = handle(data) + if matches!(data, Handle::Registered(_)) { ".address()" } else { "" };
            let rest = self.watch_and_element(*watch, ty, links);
            self.line(format!("{name}.scalar({}, {address}, {rest});", quoted(text)));
        }
        Some(name)
    }

    /// Comes once the data is on the device.
    pub fn watch_arrays(&mut self, name: &str, comparison: Option<&Comparison>) {
        let Some(Comparison { variables, links, .. }) = comparison else { return };
        for Watched { text, watch, data, geometry, ty, rows } in variables {
            let Some(geometry) = geometry else { continue };
            if let Some((first, count)) = rows.as_deref() {
                let [first, count] = [first, count].map(|end| format!("long({})", self.integer(end)));
                let part = format!("Part{{{first}, {first} + {count} - 1}}");
                self.line(format!("{name}.private_part({}, {}, {part});", quoted(text), handle(data)));
                continue;
            }
            let lower = geometry.bounds.as_ref().map_or("nullptr".to_owned(), lower_bounds);
            let extents = match ty.indexed().filter(|_| geometry.extents.is_empty() && ty.as_array().is_none()) {
                Some(row) => {
                    let rows = std::iter::successors(Some(row), |row| row.indexed()).take_while(|row| row.is_array());
                    rows.filter_map(|row| row.bounds().first()?.constant(self.unit)).join(", ")
                }
                None => geometry.extents.join(", "),
            };
            let element = if *watch == Watch::Copy { &Type::Char } else { flat_element(ty) };
            let rest = self.watch_and_element(*watch, element, links);
            self.line(format!("{name}.array({}, {}, {lower}, {{{extents}}}, {rest});", quoted(text), handle(data)));
        }
        self.line(format!("{name}.before_kernels();"));
    }

    fn watch_and_element(&mut self, watch: Watch, ty: &Type, links: &Links) -> String {
        let element =
            if watch == Watch::Copy { format!("{{{}, {{}}}}", self.size_of(ty)) } else { self.layout(ty, links) };
        format!("accport::Watch::{}, {element}", format!("{watch:?}").to_lowercase())
    }

    fn size_of(&mut self, ty: &Type) -> String {
        match ty {
            Type::Pointer(_) => "sizeof(void*)".to_owned(),
            Type::Void => "1".to_owned(),
            _ => format!("sizeof({})", self.type_name(ty)),
        }
    }

    /// The runtime's `Element` for a type that is no array.
    fn layout(&mut self, ty: &Type, links: &Links) -> String {
        let (unit, size) = (self.unit, self.size_of(ty));
        let fields = match *ty {
            Type::Record(record) if !is_opaque(unit, ty) => {
                let (whole, separator) = (self.type_name(ty), if unit.language == Language::C { '.' } else { '%' });
                let members = unit.records[record].fields.iter().zip(field_names(&unit.records[record])).enumerate();
                let describe = |(position, (field, member)): (usize, (&Field, String))| {
                    let is_followed = links.contains(&(record, position));
                    let content = self.content(field.ty.element(), is_component(field), is_followed, links);
                    let place = format!("__builtin_offsetof({whole}, {member}), sizeof((({whole}*)0)->{member})");
                    format!("{{{}, {place}, {content}}}", quoted(&format!("{separator}{}", field.name)))
                };
                members.map(describe).join(", ")
            }
            _ => format!("{{\"\", 0, {size}, {}}}", self.content(ty, false, true, links)),
        };
        format!("{{{size}, {{{fields}}}}}")
    }

    /// The last three members of the runtime's `Field`.
    fn content(&mut self, ty: &Type, is_component: bool, is_followed: bool, links: &Links) -> String {
        let (holds, bytes, inner) = match ty {
            _ if is_component => ("component", 0, is_followed.then_some(ty)),
            _ if is_opaque(self.unit, ty) => ("character", 1, None),
            Type::Pointer(target) => ("pointer", 0, is_followed.then(|| target.element())),
            Type::Record(_) => ("records", 0, Some(ty)),
            Type::Real(bytes) => ("real", *bytes, None),
            Type::Complex(bytes) => ("complex", *bytes, None),
            Type::Int(bytes) => ("integer", *bytes, None),
            Type::Unsigned(bytes) => ("natural", *bytes, None),
            Type::Logical(bytes) => ("truth", *bytes, None),
            Type::Bool => ("truth", 1, None),
            _ => ("character", 1, None),
        };
        let inner = inner.map(|inner| format!("accport::Element{}", self.layout(inner, links))).unwrap_or_default();
        format!("accport::Holds::{holds}, {bytes}, {{{inner}}}")
    }
}
