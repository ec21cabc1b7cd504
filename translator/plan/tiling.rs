//! Tiles two parallel loops around a sequential one whose operands they share, as in a matrix product.
//!
//! The launcher chooses between the tiled kernel and the plain one by the trip counts, and by whether the arrays
//! overlap. Each point adds its terms in the source's order.

use super::planner::{Planner, is_comment, when};
use super::split::Piece;
use super::{Axis, Launch, Operand, Spread, Tiling, elements, locality, nest, private, reductions, tidy, trips};
use crate::analysis::{Stride, Symbols, stride};
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

/// Bounded by shared memory.
const MOST_OPERANDS: usize = 4;
/// Each takes a register or two for each of a thread's 16 points.
const MOST_HELD: usize = 4;

/// The tiled kernel, and the condition under which it pays.
pub fn kernel(planner: &mut Planner, stmt: &Stmt) -> Option<(Piece, Expr)> {
    let outer = stmt.as_loop()?;
    let mut chain = vec![outer];
    let mut declarations = Vec::new();
    while let Some(inner) = next_tight(planner, &chain, &mut declarations) {
        chain.push(inner);
    }
    let ([.., first, second], true) = (&chain[..], chain.iter().all(|l| planner.loops[&l.id].last_values.is_empty()))
    else {
        return None;
    };
    let mut own = planner.effects_of(stmt).values_written;
    own.extend(declared_in(std::slice::from_ref(stmt)));
    let mut inner = Loop { body: [declarations, flattened(second)].concat(), ..(*second).clone() };
    widen_to_rectangle(planner, first, &mut inner, &stmt.place)?;
    let private: Symbols = chain.iter().flat_map(|l| &planner.loops[&l.id].private).copied().collect();
    let indices = chain.iter().map(|counted| counted.index).collect();
    planner.loops.get_mut(&inner.id)?.private.extend(&private - &indices);

    let rectangle = inner.clone();
    let loops = [&chain[..chain.len() - 1], &[&rectangle]].concat();
    let counts: Vec<Expr> = loops.iter().map(|counted| trips::range_call(planner.unit, "trips", counted)).collect();
    if !counts.iter().all(|count| trips::known_at_launch(planner, count, &own)) {
        return None;
    }
    let nest = loops.iter().rev().skip(1).fold(inner, |inner, outer| Loop {
        body: vec![Stmt::new(StmtKind::Loop(Box::new(inner)), &stmt.place)],
        ..(*outer).clone()
    });
    let mut piece = Piece::sequential(vec![Stmt::new(StmtKind::Loop(Box::new(nest)), &stmt.place)], &stmt.place);
    private::privatise_nest(planner, &mut piece, &loops, true);
    reductions::combine_over_kernel(planner, &mut piece, outer);

    let mut indices = Vec::new();
    walk(&piece.body, &mut |inner| indices.extend(inner.as_loop().map(|counted| counted.index)));
    let (row, column) = (loops.len() - 2, loops.len() - 1);
    let mut found = None;
    nest::edit_loop(&mut piece.body, rectangle.id, &mut |stmt| {
        if let StmtKind::Loop(counted) = &mut stmt.kind {
            found = tile_body(planner, &mut counted.body, [indices[column], indices[row]], &own);
        }
        Default::default()
    });
    let (tiling, steps) = found?;
    let steps = most_steps(planner, steps, [row, column].map(|depth| (indices[depth], loops[depth])));
    let (x, y) = if tiling.x == indices[column] { (column, row) } else { (row, column) };
    piece.spread.extend((row > 0).then_some((outer.id, Spread { axis: Axis::Z, depth: 1 })));
    piece.spread.insert(first.id, Spread { axis: Axis::Tiles, depth: 2 });
    let counts: Vec<Expr> = [x, y].into_iter().chain(0..row).map(|depth| counts[depth].clone()).collect();
    let pays = Expr::intrinsic("tiles_pay", [vec![steps], counts.clone()].concat(), Type::Bool, &stmt.place);
    let staged = tiling.operands.iter().filter_map(|operand| Some(planner.spelling(operand.element.access()?.symbol)));
    piece.summary = format!(
        "{} in tiles, with {} staged in shared memory",
        nest::index_names(planner, &[loops[x], loops[y]]),
        staged.unique().join(" and ")
    );
    if tiling.sum_of_products.is_some() {
        piece.summary += ", on the matrix units if there are any";
    }
    piece.least_blocks = (tiling.is_ragged && tiling.held.len() == 1).then_some(2);
    piece.launch = Launch::Tiles { trips: counts, tiling: Box::new(tiling) };
    Some((piece, pays))
}

/// The parallel loop that is all of the last one's body, but for `declarations`.
fn next_tight<'a>(planner: &mut Planner, chain: &[&'a Loop], declarations: &mut Vec<Stmt>) -> Option<&'a Loop> {
    let (declared, rest): (Vec<&Stmt>, Vec<&Stmt>) =
        chain.last()?.body.iter().filter(|s| !is_comment(s)).partition(|s| matches!(s.kind, StmtKind::Declare(_)));
    let inner = rest.into_iter().exactly_one().ok()?.as_loop()?;
    let holds_loop = any_stmt(&inner.body, &|stmt| stmt.as_loop().is_some());
    if chain.len() == 3 || !holds_loop || !nest::can_spread(planner, inner) {
        return None;
    }
    let (outermost, facts) = (&planner.loops[&chain[0].id], &planner.loops[&inner.id]);
    let effects = planner.effects(&inner.body);
    let is_own = |symbol: &SymbolId| {
        let of_outer = chain
            .iter()
            .any(|l| planner.loops[&l.id].private.contains(symbol) || declared_in(&l.body).contains(symbol));
        !of_outer || facts.private.contains(symbol)
    };
    let joins = facts.reductions.iter().all(|reduction| reductions::is_among(reduction, outermost))
        && effects.values_written.iter().chain(&effects.contents_written).all(is_own);
    let is_other = |stmt: &&Stmt| !matches!(stmt.kind, StmtKind::Declare(symbol) if symbol == inner.index);
    declarations.extend(declared.into_iter().filter(|_| joins).filter(is_other).cloned());
    joins.then_some(inner)
}

/// The loop's body, with a final block or `if` that holds the inner loop opened up.
fn flattened(counted: &Loop) -> Vec<Stmt> {
    let mut body = counted.body.clone();
    while let Some(last) = body.pop() {
        let holds_loop = any_stmt(std::slice::from_ref(&last), &|stmt| stmt.as_loop().is_some());
        match last.kind {
            StmtKind::Block(inner) => body.extend(inner),
            StmtKind::If { condition, then, otherwise } if holds_loop && otherwise.is_empty() => {
                body.push(when(
                    Expr::unary(UnaryOp::Not, condition),
                    vec![Stmt::new(StmtKind::Cycle(counted.id), &last.place)],
                ));
                body.extend(then);
            }
            kind => return [body, vec![Stmt { kind, ..last }]].concat(),
        }
    }
    body
}

/// Gives a triangular loop the bounds that cover all its rows, and a test that skips what is not its own.
fn widen_to_rectangle(planner: &Planner, outer: &Loop, inner: &mut Loop, place: &Place) -> Option<()> {
    let index = planner.unit.variable(inner.index, place).convert(&Type::LONG);
    let last_row = trips::range_call(planner.unit, "last_index", outer).convert(&planner.unit.symbols[outer.index].ty);
    let beyond = if inner.end == LoopEnd::Inclusive { BinaryOp::Greater } else { BinaryOp::GreaterEqual };
    for (bound, widest, outside) in
        [(&mut inner.start, BinaryOp::Min, BinaryOp::Less), (&mut inner.limit, BinaryOp::Max, beyond)]
    {
        if !bound.mentions(outer.index) {
            continue;
        }
        if inner.step.constant(planner.unit) != Some(1)
            || !matches!(stride(planner.unit, bound, outer.index), Stride::Constant(_))
        {
            return None;
        }
        let skip = Stmt::new(StmtKind::Cycle(inner.id), place);
        inner
            .body
            .insert(0, when(Expr::binary(outside, index.clone(), bound.clone().convert(&Type::LONG)), vec![skip]));
        let [at_first, at_last] =
            [&outer.start, &last_row].map(|row| trips::at_index(planner.unit, bound, outer.index, row));
        *bound = Expr::binary(widest, at_first, at_last);
    }
    Some(())
}

/// Rewrites the body of one point so that its inner loop touches only scalars and staged operands.
/// Also returns that loop's trip count. `indices` are the inner parallel loop's and the outer's.
fn tile_body(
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
    let known = index_values(planner, body, position);
    let written = planner.effects(body).contents_written;
    let local = &declared_in(body) | &Symbols::from(indices);
    let StmtKind::Loop(counted) = &mut body[position].kind else { return None };
    counted.start.substitute(&known);
    counted.limit.substitute(&known);
    let steps = trips::range_call(planner.unit, "trips", counted);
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
    let stored: Vec<SymbolId> = after.iter().filter_map(|stmt| Some(stmt.parts().0[0].access()?.symbol)).collect();
    let loaded_again =
        |symbol: &SymbolId| before.iter().filter(|stmt| stmt.parts().0.iter().any(|e| e.mentions(*symbol))).count() > 1;
    if stored.iter().any(loaded_again)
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
    let operands: Vec<Operand> =
        loads.into_iter().map(|element| operand(planner, element, [x, y], step)).collect::<Option<_>>()?;
    let later = planner.unit.named(&body[position..]);
    let is_held = |stmt: &Stmt| {
        if let StmtKind::Declare(symbol) = stmt.kind { Some(symbol).filter(|s| later.contains(s)) } else { None }
    };
    let held: Vec<SymbolId> = body[..position].iter().filter_map(is_held).collect();
    let shares_both_ways = [true, false]
        .iter()
        .all(|&by_x| operands.iter().any(|o| o.by_x == by_x && o.element.mentions(if by_x { x } else { y })));
    let fits = operands.len() <= MOST_OPERANDS
        && held.len() <= MOST_HELD
        && held.iter().all(|s| planner.unit.symbols[*s].ty.is_scalar());
    let sum_of_products = sum_of_products(body[position].as_loop()?, &operands).filter(|sum| held.contains(sum));
    (shares_both_ways && fits)
        .then_some((Tiling { x, y, inner, is_ragged, grows, operands, held, sum_of_products }, steps))
}

fn sum_of_products(inner: &Loop, operands: &[Operand]) -> Option<SymbolId> {
    let StmtKind::Assign { target, value } =
        &inner.body.iter().filter(|stmt| !is_comment(stmt)).exactly_one().ok()?.kind
    else {
        return None;
    };
    let [a, b] = operands else { return None };
    let both_orders =
        |op, a: &Expr, b: &Expr| [Expr::binary(op, a.clone(), b.clone()), Expr::binary(op, b.clone(), a.clone())];
    let products = both_orders(BinaryOp::Multiply, &a.element, &b.element);
    let is_it = products.iter().any(|product| both_orders(BinaryOp::Add, target, product).contains(value));
    target
        .as_variable()
        .filter(|_| is_it && [target, &a.element, &b.element].iter().all(|part| part.ty == Type::Real(8)))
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

/// The most of a trip count that changes steadily with these loops, which is at one of their corners.
fn most_steps(planner: &Planner, steps: Expr, loops: [(SymbolId, &Loop); 2]) -> Expr {
    let mut corners = vec![steps];
    for (index, counted) in loops {
        let at_ends = |corner: &Expr| {
            [&counted.start, &counted.limit].map(|end| trips::at_index(planner.unit, corner, index, end))
        };
        corners = corners.iter().flat_map(at_ends).dedup().collect();
    }
    let first = corners.swap_remove(0);
    corners.into_iter().fold(first, |most, corner| Expr::binary(BinaryOp::Max, most, corner))
}

fn operand(planner: &Planner, element: Expr, [x, y]: [SymbolId; 2], step: SymbolId) -> Option<Operand> {
    let by_x = element.mentions(x);
    if (by_x && element.mentions(y))
        || !matches!(element.ty, Type::Real(_) | Type::Int(_) | Type::Unsigned(_) | Type::Complex(4))
    {
        return None;
    }
    let touches =
        locality::touches(planner.unit, &[Stmt::new(StmtKind::Call(element.clone()), &element.place)], &|_| false);
    let cost = |index| locality::cost(planner.unit, &touches, index);
    Some(Operand { steps_adjacent: cost(step) < cost(if by_x { x } else { y }), by_x, element })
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

/// Whether running these statements for a point that is idle can do no harm, given its loads.
fn is_arithmetic(unit: &Unit, body: &[Stmt]) -> bool {
    let may_trap = |expr: &Expr| match &expr.kind {
        ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, divisor) => {
            expr.ty.is_integer() && divisor.constant(unit).is_none_or(|divisor| divisor < 1)
        }
        ExprKind::Intrinsic { .. } => expr.ty.is_integer(),
        ExprKind::Call { .. } | ExprKind::Address(_) | ExprKind::Member { .. } | ExprKind::Section { .. } => true,
        _ => false,
    };
    !any_stmt(body, &|stmt| {
        !matches!(
            stmt.kind,
            StmtKind::Assign { .. }
                | StmtKind::Declare(_)
                | StmtKind::Comment(_)
                | StmtKind::If { .. }
                | StmtKind::Block(_)
        ) || stmt.parts().0.iter().any(|expr| expr.any(&may_trap))
    })
}
