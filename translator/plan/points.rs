//! Gives each thread several points of a nest whose body is short.
//!
//! One point's few loads cannot keep memory busy, and neighbouring points of a stencil load the same elements.

use super::planner::{Planner, is_comment};
use super::split::Piece;
use super::{Axis, Launch, Spread, trips};
use crate::ir::*;

/// The most loads and stores that a thread's points may have between them.
const MOST_ACCESSES: u64 = 48;
const MOST_POINTS: u64 = 4;

pub fn apply(planner: &Planner, piece: &mut Piece) {
    let Launch::Grid { points, .. } = &mut piece.launch else { return };
    let mut by_axis: [Option<&Loop>; 2] = [None, None];
    walk(&piece.body, &mut |stmt| {
        let Some(counted) = stmt.as_loop() else { return };
        match piece.spread.get(&counted.id).map(|spread| spread.axis) {
            Some(Axis::X) => by_axis[0] = Some(counted),
            Some(Axis::Y) => by_axis[1] = Some(counted),
            _ => {}
        }
    });
    let [Some(x), y] = by_axis else { return };
    let index_type = |counted: &Loop| &planner.unit.symbols[counted.index].ty;
    let is_rectangle = y.is_none_or(|y| {
        let holds_only_x =
            y.body.iter().all(|stmt| is_comment(stmt) || stmt.as_loop().is_some_and(|inner| inner.id == x.id));
        holds_only_x
            && index_type(x) == index_type(y)
            && ![&x.start, &x.limit, &x.step].iter().any(|b| b.mentions(y.index) || !planner.host_can_evaluate(b))
    });
    let holds_spread =
        any_stmt(&x.body, &|stmt| stmt.as_loop().is_some_and(|inner| piece.spread.contains_key(&inner.id)));
    let Some(accesses) = accesses(planner.unit, &x.body).filter(|count| *count > 0 && is_rectangle && !holds_spread)
    else {
        return;
    };
    let count = 1 << (MOST_ACCESSES / accesses).clamp(1, MOST_POINTS).ilog2();
    if count > 1 {
        *points = count;
        piece.summary += &format!(", {count} points a thread");
        let depth = 1 + usize::from(y.is_some());
        piece.spread.remove(&x.id);
        piece.spread.insert(y.unwrap_or(x).id, Spread { axis: Axis::Points, depth });
    }
}

/// How many distinct elements one pass touches. `None` unless the body is straight-line arithmetic.
fn accesses(unit: &Unit, body: &[Stmt]) -> Option<u64> {
    let (mut elements, mut in_loops) = (Vec::new(), 0u64);
    for stmt in body {
        let (exprs, bodies) = stmt.parts();
        let mut is_costly = false;
        for expr in exprs {
            expr.walk(&mut |part| match &part.kind {
                ExprKind::Index { .. } if part.ty.indexed().is_none() && !elements.contains(&part) => {
                    elements.push(part)
                }
                ExprKind::Call { .. } => is_costly = true,
                _ => {}
            });
        }
        let repeats = match &stmt.kind {
            StmtKind::Assign { .. }
            | StmtKind::Comment(_)
            | StmtKind::If { .. }
            | StmtKind::Block(_)
            | StmtKind::Cycle(_) => 1,
            StmtKind::Declare(symbol) if !unit.symbols[*symbol].ty.is_array() => 1,
            StmtKind::Loop(counted) => trips::constant(unit, counted)?,
            _ => return None,
        };
        for inner in bodies {
            in_loops = in_loops.checked_add(repeats.checked_mul(accesses(unit, inner)?)?)?;
        }
        if is_costly {
            return None;
        }
    }
    in_loops.checked_add(elements.len() as u64)
}
