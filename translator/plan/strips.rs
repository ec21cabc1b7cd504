//! Stages in shared memory what all iterations of a parallel loop read in the same order, as in an n-body sum.
//!
//! A block takes a strip of points, one for each thread, and goes through the inner loop in slices. Each point adds its
//! terms in the source's order. A thread beyond the last point runs up to the inner loop, to help with the staging.

use super::elements::{self, is_jump};
use super::planner::{Planner, is_comment, when};
use super::split::Piece;
use super::{Axis, Launch, Spread, Staging, nest, tidy, trips, uses};
use crate::analysis::Symbols;
use crate::ir::*;
use itertools::Itertools;

/// Bounded by shared memory.
const MOST_OPERANDS: usize = 8;

/// The kernel, and the condition under which it pays. `has_teams` if teams could share the inner loop instead.
pub fn kernel(planner: &mut Planner, stmt: &Stmt, has_teams: bool) -> Option<(Piece, Expr)> {
    let mut piece = nest::on_grid(planner, stmt.clone());
    tidy::narrow_scopes(planner, &mut piece.body, &piece.spread);
    let own = &planner.effects(&piece.body).values_written | &declared_in(&piece.body);
    let (Launch::Grid { trips: counts, .. }, [Stmt { kind: StmtKind::Loop(outer), place }]) =
        (&piece.launch, &mut piece.body[..])
    else {
        return None;
    };
    let count = counts.iter().exactly_one().ok()?.clone();
    let is_label = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Label(_));
    if piece.spread.get(&outer.id) != Some(&Spread { axis: Axis::X, depth: 1 }) || any_stmt(&outer.body, &is_label) {
        return None;
    }
    let staging =
        |(position, inner): (usize, &Stmt)| Some((position, staging(planner, outer, inner.as_loop()?, &own)?));
    let (position, staging) = outer.body.iter().enumerate().find_map(staging)?;
    let steps = trips::range_call(planner.unit, "trips", outer.body[position].as_loop()?);
    if ![&steps, &count].iter().all(|count| trips::known_at_launch(planner, count, &own)) || count == trips::many(place)
    {
        return None;
    }
    let rest = outer.body.split_off(position + 1);
    guard_stores(planner, &mut outer.body[..position], &own)?;
    if rest.iter().any(|stmt| !is_comment(stmt)) {
        let skip = Stmt::new(StmtKind::Cycle(outer.id), place);
        outer.body.push(when(Expr::unary(UnaryOp::Not, point_runs(place)), vec![skip]));
    }
    outer.body.extend(rest);

    let staged = staging.operands.iter().filter_map(|operand| Some(planner.spelling(operand.access()?.symbol)));
    piece.summary += &format!(", with {} staged in shared memory", staged.unique().join(", "));
    piece.spread.insert(outer.id, Spread { axis: Axis::Strips, depth: 1 });
    let name = if has_teams { "strips_beat_teams" } else { "strips_pay" };
    let pays = Expr::intrinsic(name, vec![steps, count.clone()], Type::Bool, place);
    piece.launch = Launch::Strips { trips: Box::new(count), staging };
    Some((piece, pays))
}

/// Stands for whether the thread has a point of its own.
pub fn point_runs(place: &Place) -> Expr {
    Expr::intrinsic("point_runs", Vec::new(), Type::Bool, place)
}

fn staging(planner: &Planner, outer: &Loop, inner: &Loop, own: &Symbols) -> Option<Staging> {
    let mut inside = vec![inner.id];
    walk(&inner.body, &mut |stmt| inside.extend(stmt.as_loop().map(|counted| counted.id)));
    let leaves = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Cycle(id) => !inside.contains(id),
        StmtKind::Exit(id) => !inside[1..].contains(id),
        _ => is_jump(stmt),
    };
    if !inner.owns_index || any_stmt(&inner.body, &leaves) {
        return None;
    }
    let is_common = |element: &Expr| (&element.named() & own) == Symbols::from([inner.index]);
    let is_private = |element: &Expr| element.access().is_some_and(|access| own.contains(&access.symbol));
    let streams = |element: &Expr| element.mentions(inner.index) && !is_common(element) && !is_private(element);
    if elements::elements(&inner.body).iter().any(|element| streams(element.expr)) {
        return None;
    }
    let body = without_self_test(inner, outer.index);
    let is_number = |ty: &Type| matches!(ty, Type::Real(_) | Type::Int(_) | Type::Unsigned(_) | Type::Complex(_));
    let can_stage =
        |element: &&Expr| is_common(element) && is_number(&element.ty) && stays_the_same(planner, element, &outer.body);
    let operands: Vec<Expr> = elements::certain(&body).into_iter().filter(can_stage).cloned().collect();
    (1..=MOST_OPERANDS).contains(&operands.len()).then_some(Staging { inner: inner.id, operands })
}

/// The body without a test that the two indices differ: what one point skips, every other loads.
fn without_self_test(inner: &Loop, outer_index: SymbolId) -> Vec<Stmt> {
    let compares = |condition: &Expr, wanted: BinaryOp| {
        matches!(&condition.unconverted().kind, ExprKind::Binary(op, left, right) if *op == wanted
            && [left, right].iter().filter_map(|side| side.unconverted().as_variable()).collect::<Symbols>()
                == Symbols::from([inner.index, outer_index]))
    };
    let opened = |stmt: &Stmt| match &stmt.kind {
        StmtKind::If { condition, then, .. } if compares(condition, BinaryOp::NotEqual) => then.clone(),
        StmtKind::If { condition, otherwise, .. } if compares(condition, BinaryOp::Equal) => otherwise.clone(),
        _ => vec![stmt.clone()],
    };
    inner.body.iter().flat_map(opened).collect()
}

/// Whether `body` neither changes an element nor needs its address.
fn stays_the_same(planner: &Planner, element: &Expr, body: &[Stmt]) -> bool {
    let first_member = |access: &Access| {
        access.path.iter().find_map(|step| if let Step::Member(field) = step { Some(*field) } else { None })
    };
    let Some(loaded) = element.access() else { return false };
    let is_its_array = |expr: &Expr| expr.access().is_some_and(|access| access.symbol == loaded.symbol);
    let is_argument =
        |expr: &Expr| matches!(&expr.kind, ExprKind::Call { arguments, .. } if arguments.iter().any(is_its_array));
    let may_change = |stmt: &Stmt| {
        let exprs = stmt.parts().0;
        let stores_elsewhere =
            |target: &Access| first_member(target).zip(first_member(&loaded)).is_some_and(|(a, b)| a != b);
        exprs.iter().any(|expr| expr.any(&is_argument))
            || match &stmt.kind {
                StmtKind::Assign { target, .. } => {
                    is_its_array(target) && !target.access().is_some_and(|t| stores_elsewhere(&t))
                }
                StmtKind::Atomic(_) => exprs.into_iter().any(is_its_array),
                _ => false,
            }
    };
    let mut in_subscripts = element.named();
    in_subscripts.remove(&loaded.symbol);
    let is_in_union = matches!(planner.unit.symbols[loaded.symbol].ty.element(), Type::Record(record) if planner.unit.records[*record].is_union);
    !any_stmt(body, &may_change)
        && !is_in_union
        && !uses::escaping(body).contains(&loaded.symbol)
        && in_subscripts.is_disjoint(&planner.effects(body).contents_written)
}

/// Makes the statements before the inner loop safe for a thread that only repeats another's point.
fn guard_stores(planner: &Planner, before: &mut [Stmt], own: &Symbols) -> Option<()> {
    let local = &declared_in(before) & own;
    let mut stored = Symbols::new();
    for stmt in before {
        let effects = planner.effects_of(stmt);
        let written = &effects.values_written | &effects.contents_written;
        let outside = &written - &local;
        if effects.has_output || any_stmt(std::slice::from_ref(stmt), &is_jump) {
            return None;
        } else if outside.is_empty() {
            (&effects.values_read | &effects.contents_read).is_disjoint(&stored).then_some(())?;
        } else {
            (outside == written).then_some(())?;
            stored.extend(outside);
            *stmt = when(point_runs(&stmt.place), vec![stmt.clone()]);
        }
    }
    Some(())
}
