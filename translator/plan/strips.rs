//! Stages in shared memory what all iterations of a parallel loop read in the same order, as in an n-body sum.
//!
//! A block takes a strip of points, and goes through the inner loop in slices. If its steps are slow and parallel, a team
//! shares each point's steps; otherwise one thread takes them in the source's order. A thread beyond the last point
//! runs up to the inner loop, to help with the staging.

use super::elements::{self, is_jump};
use super::planner::{Planner, is_comment, when};
use super::split::Piece;
use super::{Axis, Launch, Spread, Staging, nest, points, short_loops, tidy, trips, uses};
use crate::analysis::Symbols;
use crate::ir::*;
use itertools::Itertools;

/// Bounded by shared memory. A struct counts as its members.
const MOST_OPERANDS: usize = 8;

/// The kernel, and the condition under which it pays. `rivals_teams` if the nest's usual kernel has teams.
pub fn kernel(planner: &mut Planner, stmt: &Stmt, rivals_teams: bool) -> Option<(Piece, Expr)> {
    let stmt = &short_loops::written_out(planner, stmt);
    let in_teams = planner.attempt(stmt, |planner| {
        let piece = waits_on_arithmetic(stmt).then(|| nest::in_teams(planner, stmt.clone()))??;
        stage(planner, piece, "strips_beat_teams")
    });
    in_teams.or_else(|| {
        let piece = nest::on_grid(planner, stmt.clone());
        stage(planner, piece, if rivals_teams { "strips_fill_device" } else { "strips_pay" })
    })
}

/// Teams hide the latency of divisions and roots. Cheaper steps are bound by shared memory, which is fastest if a whole
/// warp reads one operand, and a power is long enough to hide its own.
fn waits_on_arithmetic(nest: &Stmt) -> bool {
    let body = std::slice::from_ref(nest);
    let is_power = |expr: &Expr| match &expr.kind {
        ExprKind::Binary(BinaryOp::Power, _, exponent) => !exponent.ty.is_integer(),
        kind => matches!(kind, ExprKind::Intrinsic { name, .. } if name == "pow"),
    };
    (points::is_heavy(body) || points::divides(body, |ty| !ty.is_integer()) || !called_in(body).is_empty())
        && !any_expr(body, &is_power)
}

fn stage(planner: &mut Planner, mut piece: Piece, test: &str) -> Option<(Piece, Expr)> {
    tidy::narrow_scopes(planner, &mut piece.body, &piece.spread);
    let own = &planner.effects(&piece.body).values_written | &declared_in(&piece.body);
    let has_teams = piece.launch.has_teams();
    let [Stmt { kind: StmtKind::Loop(outer), place }] = &mut piece.body[..] else { return None };
    let is_label = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Label(_));
    if piece.spread.len() != 1 + usize::from(has_teams)
        || piece.spread.values().any(|spread| spread.depth > 1)
        || !piece.team_arrays.is_empty()
        || any_stmt(&outer.body, &is_label)
    {
        return None;
    }
    let staging = |(position, inner): (usize, &Stmt)| {
        let inner = inner.as_loop().filter(|inner| piece.spread.contains_key(&inner.id) == has_teams)?;
        Some((position, staging(planner, outer, inner, &own)?))
    };
    let (position, staging) = outer.body.iter().enumerate().find_map(staging)?;
    let [count, steps] =
        [outer, outer.body[position].as_loop()?].map(|counted| trips::range_call(planner.unit, "trips", counted));
    if ![&steps, &count].iter().all(|count| trips::known_at_launch(planner, count, &own)) {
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
    let pays = Expr::intrinsic(test, vec![steps.clone(), count.clone()], Type::Bool, place);
    piece.unrolled.clear();
    piece.least_blocks = None;
    piece.launch = Launch::Strips { trips: [count].into_iter().chain(has_teams.then_some(steps)).collect(), staging };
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
    let numbers = |element: &Expr| numbers_in(planner.unit, &element.ty);
    let can_stage = |element: &&Expr| {
        is_common(element) && numbers(element).is_some() && stays_the_same(planner, element, &outer.body)
    };
    let operands: Vec<Expr> = elements::certain(&body).into_iter().filter(can_stage).cloned().collect();
    let size: usize = operands.iter().filter_map(numbers).sum();
    (1..=MOST_OPERANDS).contains(&size).then_some(Staging { inner: inner.id, operands })
}

/// `None` unless the type is a number, or a C struct of numbers.
fn numbers_in(unit: &Unit, ty: &Type) -> Option<usize> {
    let Type::Record(record) = ty else { return ty.is_number().then_some(1) };
    let fields = &unit.records[*record].fields;
    (unit.language == Language::C && fields.iter().all(|field| field.ty.is_number())).then_some(fields.len())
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
    let is_copied = |argument: &Expr| planner.unit.language == Language::C && argument.ty.indexed().is_none();
    let is_argument = |expr: &Expr| {
        matches!(&expr.kind, ExprKind::Call { arguments, .. }
            if arguments.iter().any(|argument| is_its_array(argument) && !is_copied(argument)))
    };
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
