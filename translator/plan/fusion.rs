//! Joins adjacent nests that run over the same points and pass values only within a point.
//!
//! The C++ compiler then forwards what the first stores to the second, and loads shared operands once.

use super::planner::{Planner, is_comment};
use super::{Topic, jumps, nest};
use crate::analysis::{Effects, Order, Stride, may_overlap, stride};
use crate::ir::*;
use std::collections::BTreeMap;

/// Beyond this many arrays, a kernel loses more to registers than it gains.
const MOST_ARRAYS: usize = 16;

pub fn adjacent(planner: &mut Planner, body: Vec<Stmt>) -> Vec<Stmt> {
    let mut out: Vec<Stmt> = Vec::new();
    for stmt in body {
        let previous = out.iter().rposition(|stmt| !is_comment(stmt));
        match previous.and_then(|at| Some((at, fuse(planner, &out[at], &out[at + 1..], &stmt)?))) {
            Some((at, fused)) => drop(out.splice(at.., [fused])),
            None => out.push(stmt),
        }
    }
    out
}

/// The tightly nested parallel loops of a statement, if no other loop is inside them.
fn simple_nest<'a>(planner: &mut Planner, stmt: &'a Stmt) -> Option<Vec<&'a Loop>> {
    let chain: Vec<&Loop> = std::iter::successors(stmt.as_loop(), |counted| nest::tight_inner(counted)).collect();
    let is_loop = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::Atomic(_));
    let body = &chain.last()?.body;
    let is_plain = !any_stmt(body, &is_loop)
        && called_in(body).is_empty()
        && !super::uses::follows_stored_pointers(planner.unit, body);
    let is_simple = |counted: &&Loop| {
        nest::can_spread(planner, counted) && {
            let facts = &planner.loops[&counted.id];
            let assumes = matches!(&facts.order, Order::Proved { if_disjoint } if !if_disjoint.is_empty());
            !assumes && facts.last_values.is_empty() && facts.first_values.is_empty() && facts.shared_scalars.is_empty()
        }
    };
    (is_plain && chain.iter().all(is_simple)).then_some(chain)
}

fn fuse(planner: &mut Planner, first: &Stmt, between: &[Stmt], second: &Stmt) -> Option<Stmt> {
    let (ours, theirs) = (simple_nest(planner, first)?, simple_nest(planner, second)?);
    let (early, late) = (planner.effects_of(first), planner.effects_of(second));
    let same_range = |(a, b): (&&Loop, &&Loop)| {
        let bounds = [(&a.start, &b.start), (&a.limit, &b.limit), (&a.step, &b.step)];
        let is_fixed = |bound: &Expr| {
            planner.host_can_evaluate(bound)
                && !ours.iter().any(|l| bound.mentions(l.index))
                && bound.named().is_disjoint(&early.values_written)
        };
        let renames_safely = a.index == b.index || !planner.unit.named(std::slice::from_ref(second)).contains(&a.index);
        let same_type = planner.unit.symbols[a.index].ty == planner.unit.symbols[b.index].ty;
        a.end == b.end && same_type && renames_safely && bounds.iter().all(|(a, b)| a == b && is_fixed(a))
    };
    if ours.len() != theirs.len() || !ours.iter().zip(&theirs).all(same_range) {
        return None;
    }
    let renamed: BTreeMap<_, _> =
        ours.iter().zip(&theirs).map(|(a, b)| (b.index, planner.unit.variable(a.index, &second.place))).collect();
    let (mut head, mut tail) = (ours[ours.len() - 1].clone(), theirs[theirs.len() - 1].clone());
    if !declared_in(&tail.body).iter().all(|symbol| planner.unit.symbols[*symbol].ty.is_scalar()) {
        return None;
    }
    planner.unit.substitute(&mut tail.body, &renamed);
    if !scalars_apart(planner, [ours[0], theirs[0]], [&early, &late])
        || !stays_in_point(planner, &ours, [&head.body, &tail.body], [&early, &late])
    {
        return None;
    }
    jumps::cycle_to_end(planner.unit, &mut head, &first.place);
    jumps::cycle_to_end(planner.unit, &mut tail, &second.place);
    for (a, b) in ours.iter().zip(&theirs) {
        let added = planner.loops[&b.id].clone();
        let facts = planner.loops.get_mut(&a.id)?;
        facts.private.extend(added.private.into_iter().filter(|symbol| !renamed.contains_key(symbol)));
        facts.reductions.extend(added.reductions);
        planner.fused.insert(b.id, a.id);
    }
    planner.remark(Topic::Kernel, &second.place, format!("fused with the nest at line {}", first.place.line));
    let mut fused = vec![first.clone()];
    nest::edit_loop(&mut fused, head.id, &mut |stmt| {
        *stmt.parts_mut().1[0] = [&head.body, between, &tail.body].concat();
        Default::default()
    });
    fused.pop()
}

/// Whether each scalar that one nest writes and the other names is private to both.
fn scalars_apart(planner: &Planner, loops: [&Loop; 2], [early, late]: [&Effects; 2]) -> bool {
    let shared = &(&early.values_written & &late.named) | &(&late.values_written & &early.named);
    let is_own = |counted: &Loop, symbol: &SymbolId| {
        counted.index == *symbol || planner.loops[&counted.id].private.contains(symbol)
    };
    let only_scalars = |counted: &Loop| {
        let facts = &planner.loops[&counted.id];
        let mut own = facts.private.iter().map(|symbol| &planner.unit.symbols[*symbol].ty);
        facts.reductions.iter().all(|r| r.target.as_variable().is_some() && r.target.ty.is_scalar())
            && own.all(|ty| ty.is_scalar() && !ty.is_pointer())
    };
    let is_plain = |effects: &Effects| !effects.writes_unknown && !effects.has_output;
    is_plain(early)
        && is_plain(late)
        && loops.iter().all(|l| only_scalars(l) && shared.iter().all(|symbol| is_own(l, symbol)))
}

/// Whether the nests share an array, and reach each that either writes only at one element for each point.
fn stays_in_point(planner: &Planner, loops: &[&Loop], bodies: [&Vec<Stmt>; 2], [early, late]: [&Effects; 2]) -> bool {
    let unit = &*planner.unit;
    let [ours, theirs] = [early, late].map(|effects| &effects.contents_read | &effects.contents_written);
    let written = &early.contents_written | &late.contents_written;
    let local = &(&early.values_written | &late.values_written) | &(&declared_in(bodies[0]) | &declared_in(bodies[1]));
    let varying: Vec<SymbolId> = local.into_iter().filter(|symbol| loops.iter().all(|l| l.index != *symbol)).collect();
    let may_collide = |a: &SymbolId, b: &SymbolId| {
        a != b && (written.contains(a) || written.contains(b)) && may_overlap(unit, *a, *b)
    };
    let one_element = |array: &SymbolId| {
        let mut elements: Vec<&Expr> = Vec::new();
        for body in bodies {
            walk_exprs(body, &mut |expr| {
                let is_element =
                    expr.ty.indexed().is_none() && expr.access().is_some_and(|access| access.symbol == *array);
                elements.extend(Some(expr).filter(|expr| is_element && !elements.contains(expr)));
            });
        }
        let [element] = elements[..] else { return false };
        let path = element.access().map(|access| access.path).unwrap_or_default();
        let subscripts: Vec<&Expr> =
            path.iter().flat_map(|step| if let Step::Index(list) = step { *list } else { &[] }).collect();
        let tells_apart = |counted: &&Loop| {
            let only_own =
                |subscript: &Expr| loops.iter().all(|other| other.id == counted.id || !subscript.mentions(other.index));
            subscripts.iter().any(|s| only_own(s) && matches!(stride(unit, s, counted.index), Stride::Constant(_)))
        };
        let is_fixed =
            |subscript: &&Expr| planner.host_can_evaluate(subscript) && !varying.iter().any(|v| subscript.mentions(*v));
        subscripts.iter().all(is_fixed) && loops.iter().all(tells_apart)
    };
    let common = &ours & &theirs;
    !common.is_empty()
        && (&ours | &theirs).len() <= MOST_ARRAYS
        && !ours.iter().any(|a| theirs.iter().any(|b| may_collide(a, b)))
        && common.intersection(&written).all(one_element)
}
