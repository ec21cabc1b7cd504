//! Writes out short loops, so that each element that they touch is named.

use super::planner::Planner;
use super::trips;
use crate::ir::*;

/// As many as a point has coordinates.
const MOST_TRIPS: u64 = 4;

/// The nest with the shortest of its innermost loops written out.
pub fn written_out(planner: &Planner, nest: &Stmt) -> Stmt {
    let mut copy = nest.clone();
    copy.parts_mut().1.into_iter().for_each(|body| write_out(planner, body));
    copy
}

fn write_out(planner: &Planner, body: &mut Vec<Stmt>) {
    for mut stmt in std::mem::take(body) {
        stmt.parts_mut().1.into_iter().for_each(|inner| write_out(planner, inner));
        let iterations = stmt.as_loop().filter(|counted| can_go(planner, counted));
        match (iterations.and_then(|counted| unrolled(planner.unit, counted, &counted.body)), stmt.kind) {
            (Some(statements), _) => body.extend(statements),
            (None, StmtKind::Block(inner)) if is_flat(planner.unit, &inner) => body.extend(inner),
            (None, kind) => body.push(Stmt { kind, place: stmt.place }),
        }
    }
}

fn can_go(planner: &Planner, counted: &Loop) -> bool {
    let hands_over = |expr: &Expr| matches!(expr.kind, ExprKind::Address(_) | ExprKind::Call { .. });
    trips::constant(planner.unit, counted).is_some_and(|count| (1..=MOST_TRIPS).contains(&count))
        && !planner.leaves_index(counted)
        && counted.directive.as_ref().is_none_or(|directive| directive.private.is_empty())
        && is_flat(planner.unit, &counted.body)
        && !any_expr(&counted.body, &hands_over)
}

/// Whether the statements mean the same in the list around them.
fn is_flat(unit: &Unit, body: &[Stmt]) -> bool {
    body.iter().all(|stmt| match stmt.kind {
        StmtKind::Declare(symbol) => unit.symbols[symbol].ty.is_scalar() && unit.bounds_set_by(stmt).is_empty(),
        _ => matches!(stmt.kind, StmtKind::Assign { .. } | StmtKind::Comment(_)),
    })
}

/// `body` once for each value of a loop's index, if those are constants. Declarations and comments stand once.
pub fn unrolled(unit: &Unit, counted: &Loop, body: &[Stmt]) -> Option<Vec<Stmt>> {
    let (start, step) = (counted.start.constant(unit)?, counted.step.constant(unit)?);
    let mut out = Vec::new();
    for trip in 0..trips::constant(unit, counted)? {
        let value =
            Expr::int(start + i128::from(trip) * step, unit.symbols[counted.index].ty.clone(), &counted.start.place);
        let mut copy = body.to_vec();
        copy.retain(|stmt| trip == 0 || !matches!(stmt.kind, StmtKind::Declare(_) | StmtKind::Comment(_)));
        walk_mut(&mut copy, &mut |stmt| {
            for expr in stmt.parts_mut().0 {
                *expr = trips::at_index(unit, expr, counted.index, &value);
            }
        });
        out.extend(copy);
    }
    Some(out)
}
