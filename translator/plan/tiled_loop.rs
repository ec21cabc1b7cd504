//! Rewrites an inner loop of a tiled point, so that it touches only scalars and staged operands.

use super::planner::{Planner, when};
use super::tiled_operands::{self, Choice, Steady};
use super::{TiledLoop, branches, elements, nest, tiled_products, trips};
use crate::analysis::{Stride, Symbols, stride};
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

/// Integer functions that take any argument.
const HARMLESS: [&str; 6] = ["abs", "labs", "llabs", "popcnt", "poppar", "count_ones"];
/// Fewer would not repay the staging.
const FEWEST_STEPS: u64 = 16;

pub struct Staged {
    pub plan: TiledLoop,
    /// The trip count.
    pub steps: Expr,
    /// How many elements are now loaded before the loop.
    pub held_elements: usize,
}

/// `point[position]` is the loop, `sides` are the indices along x and y, and `own` is what the nest declares or sets.
pub fn rewrite(
    planner: &mut Planner,
    point: &mut Vec<Stmt>,
    position: usize,
    sides: [SymbolId; 2],
    own: &Symbols,
) -> Option<Staged> {
    let (mut counted, indices) = (point[position].as_loop()?.clone(), Symbols::from(sides));
    collapse(planner, &mut counted, &(&(own | &declared_in(point)) | &indices))?;
    branches::merge(&mut counted.body, &|condition| !sides.iter().all(|index| condition.mentions(*index)));
    point[position].kind = StmtKind::Loop(Box::new(counted.clone()));
    let steady = Steady::of(planner, point, position, sides)?;
    counted.start.substitute(&steady.indices);
    counted.limit.substitute(&steady.indices);
    let steps = trips::range_call(planner.unit, "trips", &counted);
    let is_ragged = sides.iter().any(|index| steps.mentions(*index));
    let local = declared_in(point);
    if !counted.owns_index
        || trips::constant(planner.unit, &counted).is_some_and(|count| count < FEWEST_STEPS)
        || !trips::known_at_launch(planner, &steps, &(&(own | &local) - &indices))
        || (is_ragged && counted.step.constant(planner.unit) != Some(1))
        || !is_arithmetic(planner.unit, &counted.body)
    {
        return None;
    }
    // A row's operands are staged from its first step to its last, though its points may leave gaps.
    let may_stage = |value: &Expr| !is_ragged || is_safe_in_gaps(planner.unit, value, counted.index);
    let mut choice = tiled_operands::choose(planner, &counted.body, &steady, &may_stage)?;
    let (mut before, mut after) = hold(planner, &mut choice)?;
    let mut operands = choice.operands;
    counted.body = choice.body;
    let held = declared_in(&before);
    let is_staged = |expr: &Expr| operands.iter().any(|operand| operand.value == *expr);
    let traps = |stmt: &Stmt| stmt.parts().0.into_iter().any(|expr| may_trap(planner.unit, expr, &is_staged));
    if any_stmt(&counted.body, &traps)
        || !planner.effects(&counted.body).values_written.is_subset(&(&(&local | &indices) | &held))
    {
        return None;
    }
    if is_ragged {
        only_if_any_step(&mut before, &mut after, &steps);
    }
    let grows = matches!(stride(planner.unit, &counted.limit, sides[1]), Stride::Constant(1..));
    let sum_of_products = tiled_products::sum(&counted, &mut operands);
    let plan = TiledLoop { id: counted.id, is_ragged, grows, operands, sum_of_products };
    let stmt = Stmt::new(StmtKind::Loop(Box::new(counted)), &point[position].place);
    point.splice(position..=position, [before, vec![stmt], after].concat());
    Some(Staged { plan, steps, held_elements: held.len() })
}

/// Puts variables in the place of the fixed elements, and spells out the operands. Returns the loads and the stores.
fn hold(planner: &mut Planner, choice: &mut Choice) -> Option<(Vec<Stmt>, Vec<Stmt>)> {
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let mut replacements = choice.staged.iter().map(|(written, spelt)| (written, spelt.clone())).collect_vec();
    for (written, spelt) in &choice.fixed {
        let name = format!("{}_held", planner.unit.symbols[spelt.access()?.symbol].name);
        let held = planner.hold(&name, spelt.clone(), &mut before);
        after.extend(elements::is_stored(&choice.body, written).then(|| Stmt::assign(spelt.clone(), held.clone())));
        replacements.push((written, held));
    }
    elements::replace_outermost(&mut choice.body, &replacements);
    let is_loaded_again = |stored: &Expr| {
        let may_be_it =
            |load: &&Expr| stored.access().is_some_and(|it| load.mentions(it.symbol)) && !are_apart(load, stored);
        choice.fixed.iter().map(|(_, spelt)| spelt).filter(may_be_it).count() > 1
    };
    (!after.iter().any(|stmt| is_loaded_again(stmt.parts().0[0]))).then_some((before, after))
}

/// Whether a value that can be computed at two steps can be computed at those between them.
fn is_safe_in_gaps(unit: &Unit, value: &Expr, step: SymbolId) -> bool {
    let is_unsafe = |part: &Expr| {
        matches!(part.kind, ExprKind::Select { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..))
            || elements::subscripts(part).into_iter().any(|at| stride(unit, at, step) == Stride::Unknown)
    };
    !value.any(&is_unsafe) && !may_trap(unit, value, &elements::is_element)
}

/// Makes one loop of tightly nested ones whose bounds do not depend on `varying`. The steps keep their order.
fn collapse(planner: &mut Planner, counted: &mut Loop, varying: &Symbols) -> Option<()> {
    let nest = std::iter::successors(Some(&*counted), |outer| nest::tight_inner(outer)).collect_vec();
    let [.., _, innermost] = nest[..] else { return Some(()) };
    let place = counted.start.place.clone();
    let name = nest.iter().map(|counted| &planner.unit.symbols[counted.index].name).join("_");
    let index = planner.unit.temporary(name, Type::LONG, &place);
    let (mut rest, mut values, mut counts) = (planner.unit.variable(index, &place), BTreeMap::new(), Vec::new());
    for (depth, level) in nest.iter().enumerate().rev() {
        let count = trips::constant(planner.unit, level).map(|count| Expr::int(count, Type::LONG, &place));
        let count = count.unwrap_or_else(|| trips::range_call(planner.unit, "trips", level));
        let is_plain = level.owns_index
            && level.step.constant(planner.unit) == Some(1)
            && count.constant(planner.unit) != Some(0)
            && trips::known_at_launch(planner, &count, varying);
        is_plain.then_some(())?;
        let trip =
            if depth > 0 { Expr::binary(BinaryOp::Remainder, rest.clone(), count.clone()) } else { rest.clone() };
        let (ty, start) = (&planner.unit.symbols[level.index].ty, level.start.clone());
        let value = match start.constant(planner.unit) {
            Some(start) => elements::with_offset(trip.convert(ty), start),
            None => Expr::binary(BinaryOp::Add, start.convert(ty), trip.convert(ty)),
        };
        values.insert(level.index, value);
        rest = Expr::binary(BinaryOp::Divide, rest, count.clone());
        counts.push(count);
    }
    let mut body = innermost.body.clone();
    planner.unit.substitute(&mut body, &values);
    let (start, limit) = (Expr::int(0, Type::LONG, &place), trips::product(counts, &place));
    *counted = Loop { index, start, limit, end: LoopEnd::Below, body, ..counted.clone() };
    Some(())
}

/// A point whose inner loop is empty must not touch the elements that the loop would.
fn only_if_any_step(before: &mut [Stmt], after: &mut Vec<Stmt>, steps: &Expr) {
    let any = Expr::binary(BinaryOp::Greater, steps.clone(), Expr::int(0, Type::LONG, &steps.place));
    for load in before.iter_mut().filter(|stmt| matches!(stmt.kind, StmtKind::Assign { .. })) {
        *load = when(any.clone(), vec![load.clone()]);
    }
    if !after.is_empty() {
        *after = vec![when(any, std::mem::take(after))];
    }
}

/// Whether these are different members of structs of one type.
fn are_apart(a: &Expr, b: &Expr) -> bool {
    matches!((&a.kind, &b.kind), (ExprKind::Member { base, field }, ExprKind::Member { base: other, field: another })
        if base.ty == other.ty && field != another)
}

fn is_arithmetic(unit: &Unit, body: &[Stmt]) -> bool {
    let is_indirect = |expr: &Expr| match &expr.kind {
        ExprKind::Member { base, field } => {
            let is_struct = matches!(base.ty, Type::Record(record) if !unit.records[record].is_union && !unit.records[record].fields[*field].indirect);
            !(is_struct && matches!(base.kind, ExprKind::Index { .. }) && expr.ty.is_scalar() && !expr.ty.is_pointer())
        }
        kind => matches!(kind, ExprKind::Address(_) | ExprKind::Section { .. }),
    };
    elements::is_straight(body) && !any_expr(body, &is_indirect)
}

/// Whether evaluating `expr` where the source does not can do harm. The parts that are `exempt` do not count.
fn may_trap(unit: &Unit, expr: &Expr, exempt: &impl Fn(&Expr) -> bool) -> bool {
    let by_itself = match &expr.kind {
        _ if exempt(expr) => return false,
        ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, divisor) => {
            expr.ty.is_integer() && divisor.constant(unit).is_none_or(|divisor| divisor < 1)
        }
        ExprKind::Intrinsic { name, .. } => expr.ty.is_integer() && !HARMLESS.contains(&name.as_str()),
        _ => false,
    };
    by_itself || expr.operands().into_iter().any(|operand| may_trap(unit, operand, exempt))
}
