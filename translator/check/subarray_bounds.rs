//! A subarray reaches outside its array.

use super::subject::Subject;
use crate::ir::{DataItem, Diagnostic, Expr, Language, Type, Unit};

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let items = subject.constructs().flat_map(|(_, _, construct, _)| &construct.data);
    items.filter_map(|item| check_item(subject.unit, item)).collect()
}

/// The first and last subscript of each dimension, where they are constants.
fn declared_bounds(unit: &Unit, ty: &Type) -> Vec<[Option<i128>; 2]> {
    let constant = |bound: Option<&Expr>| bound.and_then(|bound| bound.constant(unit));
    let own = match ty {
        Type::Array(array) => {
            return array.dimensions.iter().map(|d| [constant(d.lower.as_ref()), constant(d.upper.as_ref())]).collect();
        }
        Type::Row { length, .. } => [Some(0), constant(length.as_deref()).map(|length| length - 1)],
        Type::Pointer(_) => [None, None],
        _ => return Vec::new(),
    };
    std::iter::once(own).chain(ty.indexed().into_iter().flat_map(|element| declared_bounds(unit, element))).collect()
}

fn check_item(unit: &Unit, item: &DataItem) -> Option<Diagnostic> {
    let variable = item.variable.as_ref()?;
    let is_c = unit.language == Language::C;
    let mut bounds = declared_bounds(unit, &variable.base.ty);
    let symbol = &unit.symbols[item.symbol?];
    if let Some([_, upper]) = bounds.last_mut().filter(|_| symbol.has_nominal_bound()) {
        *upper = None;
    }
    variable.section.iter().zip(bounds).find_map(|(span, [lower, upper])| {
        let first = span.first.as_ref().map_or(lower, |first| first.constant(unit));
        let last = span.last.as_ref().map_or(upper, |last| last.constant(unit));
        let length = first.zip(last).map(|(first, last)| last - first + 1);
        let is_outside = |inner: Option<i128>, outer: Option<i128>| inner.zip(outer).is_some_and(|(a, b)| a < b);
        let problem = match length {
            Some(length @ ..=-1) if is_c => format!("has a length of {length}"),
            Some(..=0) => return None,
            _ if is_outside(upper, last) => format!("ends at element {}, but the array ends at {}", last?, upper?),
            _ if is_outside(first, lower) => {
                format!("starts at element {}, but the array starts at {}", first?, lower?)
            }
            _ => return None,
        };
        let form = if is_c { "a C subarray is `[start:length]`" } else { "a Fortran subarray is `(first:last)`" };
        let diagnostic = Diagnostic::error("subarray-bounds", &item.place, format!("`{}` {problem}", item.text));
        Some(diagnostic.related(&symbol.place, "declared here").help(form))
    })
}
