//! Gives a nest's short inner loops constant bounds where the source makes them likely, as `const int radius = 4` does.
//!
//! The launcher tests each value, so the nest stays right if the user changes one.

use super::planner::Planner;
use super::{Optimisation, nest, trips};
use crate::ir::*;
use std::collections::BTreeMap;

/// Longer loops are not written out.
const LARGEST: i128 = 33;

/// The nest with constants in the place of such variables, and the test that they have those values.
pub fn assumed(planner: &mut Planner, stmt: &Stmt) -> Option<(Stmt, Expr)> {
    let body = &stmt.as_loop().filter(|_| planner.applies(Optimisation::LikelySizes))?.body;
    let is_likely =
        |expr: &Expr| expr.as_variable().is_some_and(|symbol| planner.unit.symbols[symbol].likely_value.is_some());
    any_expr(body, &is_likely).then_some(())?;
    let mut unfit = &planner.effects_of(stmt).values_written | &declared_in(body);
    // A reduction finds its target by its spelling.
    walk(std::slice::from_ref(stmt), &mut |inner| {
        let facts = inner.as_loop().and_then(|counted| planner.loops.get(&counted.id));
        unfit.extend(facts.iter().flat_map(|facts| &facts.reductions).flat_map(|reduction| reduction.target.named()));
    });
    let tight = std::iter::successors(stmt.as_loop(), |counted| nest::tight_inner(counted));
    let points: Vec<LoopId> = tight.take_while(|counted| nest::can_spread(planner, counted)).map(|l| l.id).collect();
    let is_short = |counted: &Loop| {
        let named = &counted.start.named() | &counted.limit.named();
        let is_known = |symbol: &SymbolId| {
            let variable = &planner.unit.symbols[*symbol];
            let is_small = variable.likely_value.is_some_and(|value| (0..=LARGEST).contains(&value));
            is_small || variable.constant().is_some() || is_index(stmt, *symbol)
        };
        (!points.contains(&counted.id) && named.iter().all(is_known)).then_some(named)
    };
    let mut sizes = BTreeMap::new();
    walk(body, &mut |inner| {
        for symbol in inner.as_loop().and_then(is_short).unwrap_or_default() {
            let is_steady = trips::known_at_launch(planner, &planner.unit.variable(symbol, &stmt.place), &unfit);
            sizes.extend(planner.unit.symbols[symbol].likely_value.filter(|_| is_steady).map(|value| (symbol, value)));
        }
    });
    let (mut constants, mut tests) = (BTreeMap::new(), Vec::new());
    for (symbol, value) in sizes {
        let Symbol { name, ty, place, .. } = planner.unit.symbols[symbol].clone();
        let value = Expr::int(value, ty.clone(), &stmt.place);
        tests.push(Expr::binary(BinaryOp::Equal, planner.unit.variable(symbol, &stmt.place), value.clone()));
        let constant = planner.unit.symbols.alloc(Symbol::new(name, ty, Storage::Constant(Box::new(value)), &place));
        constants.insert(symbol, planner.unit.variable(constant, &stmt.place));
    }
    let test = tests.into_iter().reduce(|all, next| Expr::binary(BinaryOp::And, all, next))?;
    let mut nest = stmt.clone();
    walk_mut(std::slice::from_mut(&mut nest), &mut |inner| {
        inner.parts_mut().0.into_iter().for_each(|expr| expr.substitute(&constants));
    });
    Some((nest, test))
}

fn is_index(nest: &Stmt, symbol: SymbolId) -> bool {
    any_stmt(std::slice::from_ref(nest), &|stmt| stmt.as_loop().is_some_and(|counted| counted.index == symbol))
}
