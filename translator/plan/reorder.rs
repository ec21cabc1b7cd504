//! Reorders the statements of a parallel nest so that its parallel loops are tightly nested.
//!
//! The result equals the original only if the arrays that the nest writes overlap no others.

use super::jumps::Gotos;
use super::planner::{Planner, is_comment};
use super::{interchange, nest};
use crate::analysis::Symbols;
use crate::ir::*;

fn depth(body: &[Stmt]) -> usize {
    let of = |stmt: &Stmt| {
        usize::from(stmt.as_loop().is_some()) + stmt.parts().1.iter().map(|b| depth(b)).max().unwrap_or(0)
    };
    body.iter().map(of).max().unwrap_or(0)
}

fn with_body(stmt: &Stmt, body: Vec<Stmt>) -> Stmt {
    let mut copy = stmt.clone();
    if let StmtKind::Loop(counted) = &mut copy.kind {
        counted.body = body;
    }
    copy
}

/// Copies of a parallel loop that do its work one after another, each deep nest in a copy of its own.
pub fn distribute(planner: &mut Planner, stmt: &Stmt) -> Vec<Stmt> {
    let Some(counted) = stmt.as_loop().filter(|counted| depth(&counted.body) > 1 && nest::can_spread(planner, counted))
    else {
        return vec![stmt.clone()];
    };
    let is_scalar =
        |s: &&Stmt| matches!(s.kind, StmtKind::Declare(symbol) if !planner.unit.symbols[symbol].ty.is_array());
    let declarations: Vec<Stmt> = counted.body.iter().filter(is_scalar).cloned().collect();
    let statements: Vec<Stmt> = counted.body.iter().filter(|s| !is_scalar(s) && !is_comment(s)).cloned().collect();
    let mut groups: Vec<Vec<Stmt>> = Vec::new();
    let mut open = false;
    for inner in statements {
        if inner.as_loop().is_some_and(|inner| depth(&inner.body) > 0) {
            let inner = with_loop_innermost(planner, &inner).unwrap_or(inner);
            groups.extend(distribute(planner, &inner).into_iter().map(|part| vec![part]));
            open = false;
        } else if let Some(last) = groups.last_mut().filter(|_| open) {
            last.push(inner);
        } else {
            groups.push(vec![inner]);
            open = true;
        }
    }
    if groups.len() > 1 && !are_separable(planner, counted, &groups) {
        return vec![stmt.clone()];
    }
    groups.into_iter().map(|group| with_body(stmt, [declarations.clone(), group].concat())).collect()
}

fn with_loop_innermost(planner: &mut Planner, stmt: &Stmt) -> Option<Stmt> {
    let is_sequential = !nest::can_spread(planner, stmt.as_loop()?);
    let leaves_nothing = planner.loops.get(&stmt.as_loop()?.id)?.last_values.is_empty();
    (is_sequential && leaves_nothing).then(|| interchange::sink(planner, stmt))?
}

/// Whether nothing of one iteration's own passes from one group of its statements to the next.
fn are_separable(planner: &Planner, counted: &Loop, groups: &[Vec<Stmt>]) -> bool {
    let facts = &planner.loops[&counted.id];
    let own = &facts.private | &declared_in(&counted.body);
    let gotos = Gotos::of(&counted.body);
    let whole = planner.effects(&counted.body);
    let keeps_bounds = [&counted.start, &counted.limit, &counted.step]
        .iter()
        .all(|bound| planner.host_can_evaluate(bound) && bound.named().is_disjoint(&whole.values_written));
    let mut written = Symbols::new();
    let stands_alone = |group: &Vec<Stmt>| {
        let effects = planner.effects(group);
        let carried = effects.values_exposed.iter().chain(&effects.contents_read).any(|s| written.contains(s));
        written.extend(&own & &(&effects.values_written | &effects.contents_written));
        written.extend(group.iter().filter_map(|stmt| match stmt.kind {
            StmtKind::Declare(symbol) | StmtKind::Alias { name: symbol, .. } => Some(symbol),
            _ => None,
        }));
        !carried && gotos.is_closed(group)
    };
    keeps_bounds && facts.last_values.is_empty() && !whole.has_output && groups.iter().all(stands_alone)
}
