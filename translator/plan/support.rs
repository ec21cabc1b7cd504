//! Refuses what the IR can say and a device cannot do.

use super::uses;
use crate::ir::*;

/// The first fault of a region or of a routine that it calls.
pub fn check(unit: &Unit, region: &Region) -> Option<Diagnostic> {
    let routines = uses::reachable(unit, called_in(&region.body));
    let bodies = [&region.body].into_iter().chain(routines.iter().map(|routine| &unit.routines[*routine].body));
    let mut fault = None;
    for body in bodies {
        walk_exprs(body, &mut |expr| {
            if fault.is_none() {
                fault = fault_of(unit, expr).map(|message| Diagnostic::error("unsupported-type", &expr.place, message));
            }
        });
    }
    fault
}

fn fault_of(unit: &Unit, expr: &Expr) -> Option<String> {
    if matches!(expr.kind, ExprKind::Binary(..)) && expr.ty.has_variable_rows(unit) {
        return Some("arithmetic on a pointer to a variable-length array is not supported; subscript it".into());
    }
    let cause = unusable(unit, &expr.ty, &mut Vec::new())?;
    Some(match expr.as_variable() {
        Some(symbol) => format!("device code cannot hold `{}`: {cause}", unit.symbols[symbol].name),
        None => format!("device code cannot compute this: {cause}"),
    })
}

fn unusable(unit: &Unit, ty: &Type, seen: &mut Vec<RecordId>) -> Option<String> {
    match ty {
        Type::Real(9..) | Type::Complex(9..) => Some("GPUs have no reals wider than 8 bytes".into()),
        Type::Opaque(spelling) => Some(format!("its type is `{spelling}`")),
        Type::Record(record) if !seen.contains(record) => {
            seen.push(*record);
            unit.records[*record]
                .fields
                .iter()
                .filter(|field| !field.ty.is_pointer() && field.kept.is_none())
                .find_map(|field| Some(format!("in its member `{}`, {}", field.name, unusable(unit, &field.ty, seen)?)))
        }
        Type::Pointer(target) if matches!(**target, Type::Opaque(_)) => None,
        _ => unusable(unit, ty.indexed()?, seen),
    }
}
