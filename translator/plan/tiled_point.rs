//! Finds the loops of one point of a tiled nest that go through staged operands, and what the point keeps meanwhile.

use super::planner::Planner;
use super::tiled_operands::words;
use super::{Tiling, elements, locality, tidy, tiled_loop};
use crate::analysis::Symbols;
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

/// Bounded by shared memory, as is the next.
const MOST_LOOPS: usize = 2;
const MOST_STAGED_WORDS: usize = 8;
/// Each takes a register for each of a thread's 16 points.
const MOST_HELD_WORDS: usize = 8;

/// Rewrites the body of one point so that its first inner loops touch only scalars and staged operands.
/// Also returns their trip counts. `indices` are the inner parallel loop's and the outer's.
pub fn rewrite(
    planner: &mut Planner,
    body: &mut Vec<Stmt>,
    indices: [SymbolId; 2],
    own: &Symbols,
) -> Option<(Tiling, Vec<Expr>)> {
    if any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Label(_))) {
        return None;
    }
    let touches = locality::touches(planner.unit, body, &|_| false);
    let cost = |[x, y]: &[SymbolId; 2]| locality::cost_where_unshared(planner.unit, &touches, *x, *y);
    let sides = [indices, [indices[1], indices[0]]].into_iter().min_by_key(cost)?;
    tidy::narrow_scopes(planner, body, &BTreeMap::new());
    let loops = body.iter().filter_map(Stmt::as_loop).map(|inner| inner.id).take(MOST_LOOPS).collect_vec();
    (1..=loops.len()).rev().find_map(|count| {
        let mut trial = body.clone();
        let found = with_loops(planner, &mut trial, &loops[..count], sides, own)?;
        *body = trial;
        Some(found)
    })
}

fn with_loops(
    planner: &mut Planner,
    body: &mut Vec<Stmt>,
    ids: &[LoopId],
    [x, y]: [SymbolId; 2],
    own: &Symbols,
) -> Option<(Tiling, Vec<Expr>)> {
    let position = |body: &[Stmt], id| body.iter().position(|stmt| stmt.as_loop().is_some_and(|inner| inner.id == id));
    let (mut tiling, mut steps) = (Tiling { x, y, loops: Vec::new(), held: Vec::new(), held_elements: 0 }, Vec::new());
    for &id in ids {
        let at = position(body, id)?;
        let staged = tiled_loop::rewrite(planner, body, at, [x, y], own)?;
        tiling.held_elements += staged.held_elements;
        tiling.loops.push(staged.plan);
        steps.push(staged.steps);
    }
    let positions: Vec<usize> = ids.iter().map(|id| position(body, *id)).collect::<Option<_>>()?;
    for (&from, &to) in [0].iter().chain(&positions).tuple_windows() {
        let later = planner.unit.named(&body[to..]);
        tiling.held.extend(body[from..to].iter().filter_map(|stmt| match stmt.kind {
            StmtKind::Declare(symbol) => later.contains(&symbol).then_some(symbol),
            _ => None,
        }));
    }
    let held = || tiling.held.iter().map(|symbol| &planner.unit.symbols[*symbol].ty);
    let fits = tiling.operands().map(|operand| words(&operand.value.ty)).sum::<usize>() <= MOST_STAGED_WORDS
        && held().map(words).sum::<usize>() <= MOST_HELD_WORDS
        && held().all(Type::is_scalar)
        && tiling.loops.iter().filter_map(|inner| inner.sum_of_products).all(|sum| tiling.held.contains(&sum))
        && !any_stmt(&body[positions[0]..*positions.last()?], &elements::is_jump);
    fits.then_some((tiling, steps))
}
