//! Finds what one point of a tiled nest stages and what it keeps, and rewrites its statements to suit.

use super::planner::{Planner, when};
use super::{Operand, Tiling, elements, locality, nest, tidy, tiled_products, trips};
use crate::analysis::{Stride, Symbols, stride};
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

/// Integer functions that take any argument.
const HARMLESS: [&str; 6] = ["abs", "labs", "llabs", "popcnt", "poppar", "count_ones"];
/// The launcher would never choose tiles for fewer.
const FEWEST_STEPS: u64 = 16;
/// Bounded by shared memory. This and the next are counted in doubles.
const MOST_OPERANDS: usize = 4;
/// Each takes a register or two for each of a thread's 16 points.
const MOST_HELD: usize = 4;

/// Rewrites the body of one point so that its inner loop touches only scalars and staged operands.
/// Also returns that loop's trip count. `indices` are the inner parallel loop's and the outer's.
pub fn rewrite(
    planner: &mut Planner,
    body: &mut Vec<Stmt>,
    indices: [SymbolId; 2],
    own: &Symbols,
) -> Option<(Tiling, Expr)> {
    if any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Label(_))) {
        return None;
    }
    let touches = locality::touches(planner.unit, body, &|_| false);
    tidy::narrow_scopes(planner, body, &BTreeMap::new());
    let position = body.iter().position(|stmt| stmt.as_loop().is_some())?;
    let varying = &(own | &declared_in(body)) | &Symbols::from(indices);
    if let StmtKind::Loop(counted) = &mut body[position].kind {
        collapse(planner, counted, &varying)?;
    }
    let known = index_values(planner, body, position);
    let written = planner.effects(body).contents_written;
    let local = &declared_in(body) | &Symbols::from(indices);
    let StmtKind::Loop(counted) = &mut body[position].kind else { return None };
    counted.start.substitute(&known);
    counted.limit.substitute(&known);
    let steps = trips::range_call(planner.unit, "trips", counted);
    if trips::constant(planner.unit, counted).is_some_and(|count| count < FEWEST_STEPS) {
        return None;
    }
    let is_ragged = indices.iter().any(|index| steps.mentions(*index));
    if !counted.owns_index
        || !trips::known_at_launch(planner, &steps, &(&(own | &local) - &Symbols::from(indices)))
        || (is_ragged && counted.step.constant(planner.unit) != Some(1))
        || !is_arithmetic(planner.unit, &counted.body)
    {
        return None;
    }
    let (mut before, mut after, mut loads) = (Vec::new(), Vec::new(), Vec::new());
    let changing = &planner.effects(&counted.body).values_written | &declared_in(&counted.body);
    let step = counted.index;
    let certain: Vec<Expr> = elements::certain(&counted.body).into_iter().cloned().collect();
    if !elements::elements(&counted.body).iter().all(|element| certain.contains(element.expr)) {
        return None;
    }
    for element in certain {
        let symbol = element.access()?.symbol;
        let mut plain = element.clone();
        plain.substitute(&known);
        let named = plain.named();
        let is_stored = elements::is_stored(&counted.body, &element);
        let replacement = if !named.is_disjoint(&changing) {
            return None;
        } else if !named.contains(&step) {
            let held = planner.hold(&format!("{}_held", planner.unit.symbols[symbol].name), plain.clone(), &mut before);
            after.extend(is_stored.then(|| Stmt::assign(plain, held.clone())));
            held
        } else if named.is_disjoint(&written) && (&named & &local).iter().all(|s| *s == step || indices.contains(s)) {
            loads.extend(Some(plain.clone()).filter(|load| !loads.contains(load)));
            plain
        } else {
            return None;
        };
        rewrite_exprs(&mut counted.body, &mut |expr| {
            if *expr == element {
                *expr = replacement.clone();
            }
        });
    }
    let held_elements = declared_in(&before).len();
    let loaded_again = |stored: &Expr| {
        let may_be_it =
            |load: &&Expr| stored.access().is_some_and(|it| load.mentions(it.symbol)) && !are_apart(load, stored);
        before.iter().flat_map(|stmt| stmt.parts().0).filter(may_be_it).count() > 1
    };
    if after.iter().any(|stmt| loaded_again(stmt.parts().0[0]))
        || may_trap(planner.unit, &counted.body, &loads)
        || !planner.effects(&counted.body).values_written.is_subset(&(&local | &declared_in(&before)))
    {
        return None;
    }
    if is_ragged {
        // A row's operands are staged from its first step to its last, though its points may leave gaps.
        let is_linear = |subscript: &Expr| stride(planner.unit, subscript, step) != Stride::Unknown;
        loads.iter().flat_map(elements::subscripts).all(is_linear).then_some(())?;
        only_if_any_step(&mut before, &mut after, &steps);
    }
    let (inner, limit) = (counted.id, counted.limit.clone());
    body.splice(position + 1..position + 1, after);
    let position = position + before.len();
    body.splice(position - before.len()..position - before.len(), before);

    let cost = |[x, y]: &[SymbolId; 2]| locality::cost_where_unshared(planner.unit, &touches, *x, *y);
    let [x, y] = [indices, [indices[1], indices[0]]].into_iter().min_by_key(cost)?;
    let grows = matches!(stride(planner.unit, &limit, y), Stride::Constant(1..));
    let mut operands: Vec<Operand> =
        loads.into_iter().map(|element| operand(planner, element, [x, y], step)).collect::<Option<_>>()?;
    let varying = &varying | &declared_in(body);
    for Operand { value, .. } in &mut operands {
        if let Some(scaled) = tiled_products::scaled(planner, &body[position].as_loop()?.body, value, &varying) {
            *value = scaled;
        }
    }
    let later = planner.unit.named(&body[position..]);
    let is_held = |stmt: &Stmt| {
        if let StmtKind::Declare(symbol) = stmt.kind { Some(symbol).filter(|s| later.contains(s)) } else { None }
    };
    let held: Vec<SymbolId> = body[..position].iter().filter_map(is_held).collect();
    let shares_both_ways = [true, false]
        .iter()
        .all(|&by_x| operands.iter().any(|o| o.by_x == by_x && o.value.mentions(if by_x { x } else { y })));
    let doubles = |ty: &Type| 1 + usize::from(*ty == Type::Complex(8));
    let fits = operands.iter().map(|operand| doubles(&operand.value.ty)).sum::<usize>() <= MOST_OPERANDS
        && held.iter().map(|symbol| doubles(&planner.unit.symbols[*symbol].ty)).sum::<usize>() <= MOST_HELD
        && held.iter().all(|s| planner.unit.symbols[*s].ty.is_scalar());
    let sum_of_products = tiled_products::sum(body[position].as_loop()?, &operands).filter(|sum| held.contains(sum));
    (shares_both_ways && fits)
        .then_some((Tiling { x, y, inner, is_ragged, grows, operands, held, held_elements, sum_of_products }, steps))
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

fn operand(planner: &Planner, element: Expr, [x, y]: [SymbolId; 2], step: SymbolId) -> Option<Operand> {
    let by_x = element.mentions(x);
    if (by_x && element.mentions(y))
        || !matches!(element.ty, Type::Real(_) | Type::Int(_) | Type::Unsigned(_) | Type::Complex(_))
    {
        return None;
    }
    let touches =
        locality::touches(planner.unit, &[Stmt::new(StmtKind::Call(element.clone()), &element.place)], &|_| false);
    let cost = |index| locality::cost(planner.unit, &touches, index);
    let steps_adjacent = cost(step) < cost(if by_x { x } else { y });
    Some(Operand { array: element.access()?.symbol, steps_adjacent, by_x, value: element })
}

/// The integers that are computed once, before the inner loop or at the top of it, from indices and invariants.
fn index_values(planner: &Planner, body: &[Stmt], position: usize) -> BTreeMap<SymbolId, Expr> {
    let mut assigned = Vec::new();
    walk(body, &mut |stmt| {
        assigned.extend(planner.effects_of(stmt).values_written.into_iter().filter(|_| stmt.parts().1.is_empty()))
    });
    let mut known = BTreeMap::new();
    for stmt in body[..position].iter().chain(body[position].parts().1.into_iter().flatten()) {
        let StmtKind::Assign { target, value } = &stmt.kind else { continue };
        let Some(symbol) =
            target.as_variable().filter(|s| target.ty.is_integer() && assigned.iter().filter(|a| *a == s).count() == 1)
        else {
            continue;
        };
        let mut value = value.clone();
        value.substitute(&known);
        if planner.host_can_evaluate(&value)
            && !assigned.iter().any(|other| value.mentions(*other))
            && declared_in(body).contains(&symbol)
        {
            known.insert(symbol, value);
        }
    }
    known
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

/// Whether running these statements for a point that is idle can do harm. It does not evaluate the `staged` elements.
fn may_trap(unit: &Unit, body: &[Stmt], staged: &[Expr]) -> bool {
    fn traps(unit: &Unit, expr: &Expr, staged: &[Expr]) -> bool {
        let by_itself = match &expr.kind {
            _ if staged.contains(expr) => return false,
            ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, divisor) => {
                expr.ty.is_integer() && divisor.constant(unit).is_none_or(|divisor| divisor < 1)
            }
            ExprKind::Intrinsic { name, .. } => expr.ty.is_integer() && !HARMLESS.contains(&name.as_str()),
            _ => false,
        };
        by_itself || expr.operands().into_iter().any(|operand| traps(unit, operand, staged))
    }
    any_stmt(body, &|stmt| stmt.parts().0.into_iter().any(|expr| traps(unit, expr, staged)))
}
