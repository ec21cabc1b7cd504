//! Hands a routine the outside variables that it uses as further arguments.
//!
//! Device code then has no global state: a routine sees the same device copy, or private copy, as its caller.

use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet};

pub fn pass_as_arguments(unit: &mut Unit) {
    let outside = outside_variables(unit);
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
        let added: Vec<SymbolId> = variables.iter().map(|&symbol| parameter_for(unit, symbol)).collect();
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

fn parameter_for(unit: &mut Unit, symbol: SymbolId) -> SymbolId {
    let mut parameter =
        Symbol { storage: Storage::ReferenceParameter, declared: false, ..unit.symbols[symbol].clone() };
    if let Type::Array(array) = &mut parameter.ty {
        // The bounds come with the argument.
        array.dimensions.fill(Dimension { lower: None, upper: None });
        array.layout = Layout::AssumedShape { contiguous: array.layout.is_contiguous() };
    }
    unit.symbols.alloc(parameter)
}
