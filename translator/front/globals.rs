//! Hands a routine the outside variables that it uses as further arguments.
//!
//! Device code then has no global state: a routine sees the same device copy, or private copy, as its caller.

use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet};

pub fn pass_as_arguments(unit: &mut Unit) {
    let outside = outside_variables(unit);
    let changeable = changeable_variables(unit);
    let append = |unit: &Unit, body: &mut [Stmt]| {
        rewrite_exprs(body, &mut |expr| {
            if let ExprKind::Call { routine, arguments } = &mut expr.kind {
                arguments.extend(outside[routine].iter().map(|&symbol| unit.variable(symbol, &expr.place)));
            }
        });
    };
    for (&routine, variables) in &outside {
        let mut body = std::mem::take(&mut unit.routines[routine].body);
        append(unit, &mut body);
        let added: Vec<SymbolId> = variables.iter().map(|&symbol| parameter_for(unit, symbol, &changeable)).collect();
        let place = unit.routines[routine].place.clone();
        let renamed = variables.iter().zip(&added).map(|(&old, &new)| (old, unit.variable(new, &place))).collect();
        unit.substitute(&mut body, &renamed);
        for parameter in unit.routines[routine].parameters.clone() {
            unit.substitute_bounds(parameter, &renamed);
        }
        unit.routines[routine].parameters.extend(added);
        unit.routines[routine].body = body;
    }
    let mut procedures = std::mem::take(&mut unit.procedures);
    for construct in procedures.iter_mut().flat_map(|procedure| &mut procedure.constructs) {
        if let ConstructKind::Compute(region) = &mut construct.kind {
            append(unit, &mut region.body);
        }
    }
    unit.procedures = procedures;
}

/// For each routine, the variables that it or its callees use and that it does not declare.
fn outside_variables(unit: &Unit) -> BTreeMap<RoutineId, BTreeSet<SymbolId>> {
    let mut outside = BTreeMap::new();
    let mut scopes = Vec::new();
    for (id, routine) in unit.routines.iter() {
        let mut own = declared_in(&routine.body);
        own.extend(&routine.parameters);
        let mut named = unit.named(&routine.body);
        for &parameter in &routine.parameters {
            unit.symbols[parameter].ty.bounds().into_iter().for_each(|bound| bound.add_named(&mut named));
        }
        named.retain(|symbol| !own.contains(symbol) && unit.symbols[*symbol].constant().is_none());
        outside.insert(id, named);
        scopes.push((id, own, called_in(&routine.body)));
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (id, own, callees) in &scopes {
            let inherited: Vec<SymbolId> = callees.iter().flat_map(|callee| &outside[callee] - own).collect();
            for symbol in inherited {
                changed |= outside.entry(*id).or_default().insert(symbol);
            }
        }
    }
    outside
}

/// The variables that some routine assigns, or whose address it takes.
fn changeable_variables(unit: &Unit) -> BTreeSet<SymbolId> {
    let mut found = BTreeSet::new();
    for (_, routine) in unit.routines.iter() {
        walk(&routine.body, &mut |stmt| {
            if let StmtKind::Assign { target, .. } = &stmt.kind {
                found.extend(target.as_variable());
            } else if let StmtKind::Atomic(_) = stmt.kind {
                found.extend(stmt.parts().0.iter().filter_map(|expr| expr.as_variable()));
            }
        });
        walk_exprs(&routine.body, &mut |expr| {
            if let ExprKind::Address(operand) = &expr.kind {
                found.extend(operand.as_variable());
            }
        });
    }
    found
}

fn parameter_for(unit: &mut Unit, symbol: SymbolId, changeable: &BTreeSet<SymbolId>) -> SymbolId {
    let ty = &unit.symbols[symbol].ty;
    // A kernel may hold such a pointer as `__restrict__`, to which no reference binds.
    let is_fixed_pointer = ty.is_pointer() && !ty.has_variable_rows(unit) && !changeable.contains(&symbol);
    let storage = if is_fixed_pointer { Storage::ValueParameter } else { Storage::ReferenceParameter };
    let mut parameter = Symbol { storage, declared: false, ..unit.symbols[symbol].clone() };
    if let Type::Array(array) = &mut parameter.ty {
        let array = std::sync::Arc::make_mut(array);
        // The bounds come with the argument.
        array.dimensions.fill(Dimension { lower: None, upper: None });
        array.layout = Layout::AssumedShape { contiguous: array.layout.is_contiguous() };
    }
    unit.symbols.alloc(parameter)
}
