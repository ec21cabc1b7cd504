//! Moves each declaration to where a person would write it: just before the variable's first use.

use super::Spread;
use super::planner::Planner;
use crate::analysis::{Facts, Symbols};
use crate::ir::*;
use std::collections::BTreeMap;

pub fn narrow_scopes(planner: &Planner, body: &mut Vec<Stmt>, spread: &BTreeMap<LoopId, Spread>) {
    narrow(planner.unit, planner.facts, body, &|id| spread.contains_key(&id));
}

pub fn narrow(unit: &Unit, facts: &Facts, body: &mut Vec<Stmt>, is_spread: &impl Fn(LoopId) -> bool) {
    // A jump backwards over a declaration would lose the variable's value.
    let has_labels = any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Label(_)));
    let named: Vec<Symbols> = body.iter().map(|stmt| unit.named(std::slice::from_ref(stmt))).collect();
    let mut before: Vec<Vec<Stmt>> = vec![Vec::new(); body.len()];
    let mut moved = vec![false; body.len()];
    for position in 0..body.len() {
        let StmtKind::Declare(symbol) = body[position].kind else { continue };
        let declaration = body[position].clone();
        let users: Vec<usize> = (position + 1..body.len()).filter(|&later| named[later].contains(&symbol)).collect();
        let ty = &unit.symbols[symbol].ty;
        moved[position] = true;
        if users.iter().all(|&user| only_as_index(unit, &body[user], symbol)) {
            users.iter().for_each(|&user| own_index(&mut body[user], symbol));
        } else if has_labels || !ty.is_scalar() || !ty.bounds().is_empty() {
            moved[position] = false;
        } else if let Some(inner) =
            sole_body(unit, facts, &mut body[users[0]], symbol, is_spread).filter(|_| users.len() == 1)
        {
            inner.insert(0, declaration);
        } else {
            before[users[0]].push(declaration);
        }
    }
    for ((mut stmt, declarations), moved) in std::mem::take(body).into_iter().zip(before).zip(moved) {
        body.extend(declarations);
        stmt.parts_mut().1.into_iter().for_each(|inner| narrow(unit, facts, inner, is_spread));
        if !moved {
            body.push(stmt);
        }
    }
}

/// Whether the statement names the variable only inside loops whose index it is.
fn only_as_index(unit: &Unit, stmt: &Stmt, symbol: SymbolId) -> bool {
    let (mut exprs, bodies) = stmt.parts();
    exprs.extend(unit.bounds_set_by(stmt));
    !exprs.iter().any(|expr| expr.named().contains(&symbol))
        && (stmt.as_loop().is_some_and(|counted| counted.index == symbol)
            || bodies.into_iter().flatten().all(|inner| only_as_index(unit, inner, symbol)))
}

fn own_index(stmt: &mut Stmt, symbol: SymbolId) {
    walk_mut(std::slice::from_mut(stmt), &mut |inner| {
        if let StmtKind::Loop(counted) = &mut inner.kind {
            counted.owns_index |= counted.index == symbol;
        }
    });
}

/// The one body of a statement in which the variable lives, if it carries no value into that body.
fn sole_body<'a>(
    unit: &Unit,
    facts: &Facts,
    stmt: &'a mut Stmt,
    symbol: SymbolId,
    is_spread: &impl Fn(LoopId) -> bool,
) -> Option<&'a mut Vec<Stmt>> {
    if stmt.as_loop().is_some_and(|counted| counted.index == symbol || is_spread(counted.id)) {
        return None;
    }
    let (exprs, mut bodies) = stmt.parts_mut();
    bodies.retain(|body| unit.named(body).contains(&symbol));
    let body = bodies.pop().filter(|_| bodies.is_empty() && !exprs.iter().any(|expr| expr.mentions(symbol)))?;
    let mut address_taken = false;
    walk_exprs(body, &mut |expr| address_taken |= matches!(&expr.kind, ExprKind::Address(of) if of.mentions(symbol)));
    (!address_taken && !facts.effects(unit, body).values_exposed.contains(&symbol)).then_some(body)
}

/// Removes the assignments to integers that only replaced subscripts used.
pub fn drop_idle_integers(planner: &Planner, body: &mut Vec<Stmt>) {
    let mut idle = declared_in(body);
    walk(body, &mut |stmt| {
        let skipped =
            usize::from(matches!(&stmt.kind, StmtKind::Assign { target, .. } if target.as_variable().is_some()));
        let exprs = stmt.parts().0.into_iter().skip(skipped).chain(planner.unit.bounds_set_by(stmt));
        exprs.flat_map(Expr::named).for_each(|symbol| _ = idle.remove(&symbol));
    });
    let is_idle = |stmt: &Stmt| {
        matches!(&stmt.kind, StmtKind::Assign { target, value }
            if target.ty.is_integer() && target.as_variable().is_some_and(|symbol| idle.contains(&symbol) && !planner.aliases.contains(&symbol)) && planner.host_can_evaluate(value))
    };
    body.retain(|stmt| !is_idle(stmt));
    walk_mut(body, &mut |stmt| stmt.parts_mut().1.into_iter().for_each(|inner| inner.retain(|stmt| !is_idle(stmt))));
}
