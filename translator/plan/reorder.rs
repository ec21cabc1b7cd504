//! Reorders the statements of a parallel nest so that its parallel loops are tightly nested.
//!
//! The result equals the original only if the arrays that the nest writes overlap no others.

use super::jumps::Gotos;
use super::nest;
use super::planner::{Planner, is_comment};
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
            let inner = sink_sequential(planner, &inner).unwrap_or(inner);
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

/// Moves a loop inside the parallel loop that it holds, if each of that loop's iterations updates its own element.
fn sink_sequential(planner: &mut Planner, stmt: &Stmt) -> Option<Stmt> {
    let outer = stmt.as_loop()?;
    let (last, prelude) = outer.body.split_last()?;
    let inner = last.as_loop().filter(|inner| depth(&inner.body) == 0 && nest::can_spread(planner, inner))?;
    let (before, inside) = (planner.effects(prelude), planner.effects(&inner.body));
    let facts = planner.loops[&inner.id].clone();
    let mut varying = &(&before.values_written | &inside.values_written) | &declared_in(&outer.body);
    varying.remove(&inner.index);
    varying.insert(outer.index);
    let mut elements: Vec<&Expr> = Vec::new();
    walk_exprs(&inner.body, &mut |expr| {
        let is_written = expr.access().is_some_and(|access| inside.contents_written.contains(&access.symbol));
        if is_written && expr.ty.indexed().is_none() && !elements.contains(&expr) {
            elements.push(expr);
        }
    });
    let is_plain =
        |stmt: &Stmt| matches!(stmt.kind, StmtKind::Assign { .. } | StmtKind::Declare(_) | StmtKind::Comment(_));
    let bounds_fixed = [stmt, last].iter().flat_map(|stmt| stmt.parts().0).all(|bound| {
        planner.host_can_evaluate(bound) && bound.named().is_disjoint(&varying) && !bound.mentions(inner.index)
    });
    let legal = prelude.iter().chain(&inner.body).all(is_plain)
        && called_in(&outer.body).is_empty()
        && bounds_fixed
        && elements.len() == inside.contents_written.len()
        && elements.iter().all(|element| element.named().is_disjoint(&varying) && element.mentions(inner.index))
        && before.contents_written.is_empty()
        && before.contents_read.is_disjoint(&inside.contents_written)
        && before.values_exposed.is_disjoint(&(&before.values_written | &inside.values_written))
        && !before.named.contains(&inner.index)
        && facts.reductions.is_empty()
        && facts.last_values.is_empty()
        && inside.values_written.is_subset(&facts.private)
        && planner.loops.get(&outer.id)?.last_values.is_empty();
    if !legal || elements.is_empty() {
        return None;
    }
    let own = before.values_written.into_iter().chain([outer.index]);
    planner.loops.get_mut(&inner.id)?.private.extend(own);
    Some(with_body(last, vec![with_body(stmt, [prelude, &inner.body].concat())]))
}
