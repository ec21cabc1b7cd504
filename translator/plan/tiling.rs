//! Tiles two parallel loops around a sequential one whose operands they share, as in a matrix product.
//!
//! The launcher chooses between the tiled kernel and the plain one by the trip counts, and by whether the arrays
//! overlap. Each point adds its terms in the source's order.

use super::planner::{Planner, is_comment, when};
use super::split::Piece;
use super::{Axis, Launch, Spread, elements, grid, nest, private, reductions, tiled_point, trips};
use crate::analysis::{Order, Stride, Symbols, stride};
use crate::ir::*;
use itertools::Itertools;

const MOST_LOOPS: usize = 6;

/// The tiled kernel, and the condition under which it pays.
pub fn kernel(planner: &mut Planner, stmt: &Stmt) -> Option<(Piece, Expr)> {
    let outer = stmt.as_loop()?;
    let mut chain = vec![outer];
    let mut prelude = Vec::new();
    while let Some(inner) = next_tight(planner, &chain, &mut prelude) {
        chain.push(inner);
    }
    if chain.len() < 2 || chain.iter().any(|l| !planner.loops[&l.id].last_values.is_empty()) {
        return None;
    }
    let body = [prelude, flattened(chain[chain.len() - 1])].concat();
    let cycles = chain[chain.len() - 1].id;
    put_sharing_pair_last(planner, &mut chain);
    let [.., first, second] = &chain[..] else { return None };
    let mut own = planner.effects_of(stmt).values_written;
    own.extend(declared_in(std::slice::from_ref(stmt)));
    let mut inner = Loop { body, ..(*second).clone() };
    walk_mut(&mut inner.body, &mut |stmt| {
        if matches!(stmt.kind, StmtKind::Cycle(id) if id == cycles) {
            stmt.kind = StmtKind::Cycle(second.id);
        }
    });
    widen_to_rectangle(planner, first, &mut inner, &stmt.place)?;
    let private: Symbols = chain.iter().flat_map(|l| &planner.loops[&l.id].private).copied().collect();
    let indices = chain.iter().map(|counted| counted.index).collect();
    let mut first_values = Symbols::new();
    for counted in &chain {
        let facts = planner.loops.get_mut(&counted.id)?;
        facts.private.clear();
        first_values.append(&mut facts.first_values);
    }
    let facts = planner.loops.get_mut(&inner.id)?;
    (facts.private, facts.first_values) = (&private - &indices, first_values);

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
            found = tiled_point::rewrite(planner, &mut counted.body, [indices[column], indices[row]], &own);
        }
        Default::default()
    });
    let (tiling, steps) = found?;
    let sides = [row, column].map(|depth| (indices[depth], loops[depth]));
    let steps = most_steps(planner, steps, sides);
    let (x, y) = if tiling.x == indices[column] { (column, row) } else { (row, column) };
    piece.spread.extend((row > 0).then_some((loops[0].id, Spread { axis: Axis::Z, depth: row })));
    piece.spread.insert(first.id, Spread { axis: Axis::Tiles, depth: 2 });
    let batches = (row > 0).then(|| trips::product(counts[..row].to_vec(), &stmt.place));
    let counts: Vec<Expr> = [counts[x].clone(), counts[y].clone()].into_iter().chain(batches).collect();
    let pays = Expr::intrinsic("tiles_pay", [vec![steps], counts.clone()].concat(), Type::Bool, &stmt.place);
    let staged = tiling.operands().map(|operand| operand.array.map_or("factors".into(), |a| planner.spelling(a)));
    piece.summary = format!(
        "{} in tiles, with {} staged in shared memory",
        nest::index_names(planner, &[loops[x], loops[y]]),
        staged.unique().join(" and ")
    );
    if tiling.has_products() {
        piece.summary += ", on the matrix units if there are any";
    }
    // These need a few registers more than two blocks a processor leave them.
    let has_terms = tiling.has_products() && tiling.operands().any(|operand| !elements::is_element(&operand.value));
    piece.least_blocks = ((tiling.is_ragged() || has_terms) && tiling.held.len() == 1).then_some(2);
    piece.launch = Launch::Tiles { trips: counts, tiling: Box::new(tiling) };
    Some((piece, pays))
}

/// The parallel loop that ends the last one's body. Adds the scalar statements before it, which each point will
/// repeat, to `prelude`.
fn next_tight<'a>(planner: &mut Planner, chain: &[&'a Loop], prelude: &mut Vec<Stmt>) -> Option<&'a Loop> {
    let statements = chain.last()?.body.iter().filter(|stmt| !is_comment(stmt)).collect_vec();
    let (inner, before) = statements.split_last()?;
    let inner = inner.as_loop()?;
    let holds_loop = any_stmt(&inner.body, &|stmt| stmt.as_loop().is_some());
    if chain.len() == MOST_LOOPS || !holds_loop || !nest::can_spread(planner, inner) {
        return None;
    }
    let (outermost, facts) = (&planner.loops[&chain[0].id], &planner.loops[&inner.id]);
    let effects = planner.effects(&inner.body);
    let of_outer = |symbol: &SymbolId| {
        chain.iter().any(|l| planner.loops[&l.id].private.contains(symbol) || declared_in(&l.body).contains(symbol))
    };
    let is_own = |symbol: &SymbolId| !of_outer(symbol) || facts.private.contains(symbol);
    let can_repeat = |stmt: &&Stmt| match &stmt.kind {
        StmtKind::Declare(_) => true,
        StmtKind::Assign { target, .. } => {
            target.as_variable().is_some_and(|symbol| of_outer(&symbol) && planner.is_value(symbol))
                && target.ty.is_scalar()
        }
        _ => false,
    };
    let is_other = |stmt: &&&Stmt| !matches!(stmt.kind, StmtKind::Declare(symbol) if symbol == inner.index);
    let repeated = before.iter().filter(is_other).map(|stmt| (*stmt).clone()).collect_vec();
    let assignments = prelude.iter().chain(&repeated).filter(|stmt| matches!(stmt.kind, StmtKind::Assign { .. }));
    let assignments = assignments.cloned().collect_vec();
    let changed = &(&effects.values_written | &effects.contents_written) | &(&facts.private | &[inner.index].into());
    let joins = facts.reductions.iter().all(|reduction| reductions::is_among(reduction, outermost))
        && effects.values_written.iter().chain(&effects.contents_written).all(is_own)
        && before.iter().all(can_repeat)
        && called_in(&assignments).is_empty()
        && planner.unit.named(&assignments).is_disjoint(&changed);
    prelude.extend(repeated.into_iter().filter(|_| joins));
    joins.then_some(inner)
}

/// The tiled kernel of a nest whose arrays cannot be tested for overlap, such as C's arrays of row pointers.
///
/// No test is needed if the points are said to be independent and each staged element is read by a whole row or column
/// of them, since then none may change it.
pub fn kernel_without_test(planner: &mut Planner, stmt: &Stmt) -> Option<(Piece, Expr)> {
    let (piece, pays) = kernel(planner, stmt)?;
    let Launch::Tiles { tiling, .. } = &piece.launch else { return None };
    let spread = nest::spread_loops(&piece.body, &piece.spread);
    let tight = std::iter::successors(stmt.as_loop(), |counted| nest::tight_inner(counted)).count();
    let is_safe = spread.iter().all(|(counted, _)| matches!(planner.loops[&counted.id].order, Order::Asserted))
        && tight >= spread.len()
        && !tiling.is_ragged()
        && tiling.held_elements <= 1
        && !any_stmt(&piece.body, &elements::is_jump);
    is_safe.then_some((piece, pays))
}

/// Reorders a nest of three or more loops, so that the last two each have an operand that the other shares.
fn put_sharing_pair_last(planner: &Planner, chain: &mut Vec<&Loop>) {
    let has_fixed_bounds = |l: &&Loop| {
        [&l.start, &l.limit, &l.step].iter().all(|bound| chain.iter().all(|other| !bound.mentions(other.index)))
    };
    if chain.len() < 3 || !chain.iter().all(has_fixed_bounds) {
        return;
    }
    let touches = grid::touches(planner, chain);
    let has_own = |a: usize, b: usize| {
        touches.iter().any(|t| t.in_inner_loop && t.varies_with(chain[a].index) && !t.varies_with(chain[b].index))
    };
    let mut pairs = (0..chain.len()).rev().array_combinations();
    if let Some([inner, outer]) = pairs.find(|&[a, b]| has_own(a, b) && has_own(b, a)) {
        let (second, first) = (chain.remove(inner), chain.remove(outer));
        chain.extend([first, second]);
    }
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

/// The most of some trip counts that change steadily with these loops, which is at one of their corners.
fn most_steps(planner: &Planner, mut corners: Vec<Expr>, loops: [(SymbolId, &Loop); 2]) -> Expr {
    for (index, counted) in loops {
        let at_ends = |corner: &Expr| {
            [&counted.start, &counted.limit].map(|end| trips::at_index(planner.unit, corner, index, end))
        };
        corners = corners.iter().flat_map(at_ends).dedup().collect();
    }
    let first = corners.swap_remove(0);
    corners.into_iter().fold(first, |most, corner| Expr::binary(BinaryOp::Max, most, corner))
}
