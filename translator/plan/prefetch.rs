//! Has a thread's sequential loop ask early for the elements of a later iteration.
//!
//! Other threads hide the latency of memory only if there are many. A sweep along the columns of a grid, such as a
//! tridiagonal solve, has few, and its stores keep the compiler from moving loads up.

use super::elements::{self, split_offset, with_offset};
use super::planner::{Planner, when};
use super::split::Piece;
use super::{Axis, Launch, nest, points, trips};
use crate::analysis::{Stride, Symbols, stride};
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

/// How many elements a thread should have on their way.
const IN_FLIGHT: usize = 48;
const FARTHEST: usize = 8;
const MOST_ELEMENTS: usize = 128;
/// A loop with a constant trip count up to this is short, and its elements count as those of the loop around it.
const FEW_TRIPS: u64 = 16;

pub fn apply(planner: &Planner, piece: &mut Piece) {
    let spread = nest::spread_loops(&piece.body, &piece.spread);
    let (Launch::Grid { .. }, Some((x, _))) = (&piece.launch, spread.iter().find(|(_, axis)| *axis == Axis::X)) else {
        return;
    };
    let local = declared_in(&piece.body);
    let mut requests = Vec::new();
    walk(&elements::spelt_out(planner, &x.body), &mut |stmt| {
        let is_plain = |counted: &&Loop| !piece.spread.contains_key(&counted.id);
        let counted = stmt.as_loop().filter(is_plain);
        requests.extend(counted.and_then(|l| Some((l.id, request(planner, l, x.index, &local, &stmt.place)?))));
    });
    if !requests.is_empty() {
        let names = requests
            .iter()
            .flat_map(|(_, (_, arrays))| arrays)
            .unique()
            .map(|array| planner.spelling(*array))
            .join(", ");
        piece.summary += &format!(", prefetching {names} if there are few threads");
    }
    for (id, (request, _)) in requests {
        nest::edit_loop(&mut piece.body, id, &mut |stmt| {
            stmt.parts_mut().1[0].insert(0, request.clone());
            Default::default()
        });
    }
}

/// The statement that starts each iteration, and the arrays that it asks for.
fn request(
    planner: &Planner,
    counted: &Loop,
    x: SymbolId,
    local: &Symbols,
    place: &Place,
) -> Option<(Stmt, Vec<SymbolId>)> {
    let unit = &*planner.unit;
    let step = counted.step.constant(unit)?;
    let index = unit.variable(counted.index, place);
    let effects = planner.effects(&counted.body);
    // Otherwise the compiler unrolls the loop and issues its loads early. Division and library calls hold branches.
    let updates = any_stmt(&counted.body, &|stmt| {
        let StmtKind::Assign { target, .. } = &stmt.kind else { return false };
        let is_read =
            |access: Access| effects.contents_read.contains(&access.symbol) && !local.contains(&access.symbol);
        target.mentions(counted.index) && target.access().is_some_and(is_read)
    });
    if !updates && !points::is_heavy(&counted.body) && !points::divides(&counted.body, |ty| !ty.is_integer()) {
        return None;
    }
    let changing = &effects.values_written | &declared_in(&counted.body);
    let is_fixed = |expr: &Expr| planner.host_can_evaluate(expr) && expr.named().is_disjoint(&changing);
    let may_leave = |stmt: &Stmt| elements::is_jump(stmt) && !matches!(stmt.kind, StmtKind::Cycle(_));
    let body = without_short_loops(planner, &counted.body)?;
    if is_short(unit, counted)
        || !matches!(index.ty, Type::Int(_))
        || !is_fixed(&counted.limit)
        || any_stmt(&body, &may_leave)
    {
        return None;
    }
    // Of the elements that follow each other through an array, only the one in front is new.
    let mut tracks: Vec<(Expr, i128, bool)> = Vec::new();
    for element in elements::certain(&body) {
        let access = element.access()?;
        let is_linear =
            |subscript: &Expr| is_fixed(subscript) && stride(unit, subscript, counted.index) != Stride::Unknown;
        let streams = element.mentions(counted.index)
            && element.mentions(x)
            && elements::subscripts(element).into_iter().all(is_linear);
        let Symbol { storage, ty, .. } = &unit.symbols[access.symbol];
        // Constants and a thread's own copies may be in its local memory.
        let is_global = ty.indexed().is_some()
            && !matches!(storage, Storage::Temporary)
            && unit.symbols[access.symbol].constant().is_none();
        let is_memory = is_global
            && !local.contains(&access.symbol)
            && !changing.contains(&access.symbol)
            && matches!(element.kind, ExprKind::Index { .. })
            && element.ty.is_scalar();
        if !streams || !is_memory {
            continue;
        }
        let (track, offset) = track_of(unit, element, &index);
        let is_loaded = is_read(&body, element);
        match tracks.iter_mut().find(|(known, ..)| *known == track) {
            Some(known) if (offset - known.1) * step > 0 => *known = (track, offset, is_loaded),
            Some(_) => {}
            None => tracks.push((track, offset, is_loaded)),
        }
    }
    let leaders =
        tracks.into_iter().filter_map(|(track, front, is_loaded)| is_loaded.then_some((track, front))).collect_vec();
    if leaders.is_empty() || leaders.len() > MOST_ELEMENTS || super::uses::follows_stored_pointers(unit, &body) {
        return None;
    }
    let ahead = (IN_FLIGHT / leaders.len()).clamp(1, FARTHEST) as i128;
    let arrays = leaders.iter().filter_map(|(track, _)| Some(track.access()?.symbol)).collect();
    let later = |(mut track, front): (Expr, i128)| {
        track.substitute(&BTreeMap::from([(counted.index, with_offset(index.clone(), front + ahead * step))]));
        track
    };
    let call = Expr::intrinsic("prefetch", leaders.into_iter().map(later).collect(), Type::Void, place);
    let last = trips::range_arguments(unit, counted).swap_remove(1);
    let distance = Expr::int(ahead * step, Type::INT, place);
    let is_wanted = Expr::intrinsic("looks_ahead", vec![index.clone(), distance, last], Type::Bool, place);
    Some((when(is_wanted, vec![Stmt::new(StmtKind::Call(call), place)]), arrays))
}

fn is_short(unit: &Unit, counted: &Loop) -> bool {
    trips::constant(unit, counted).is_some_and(|count| count <= FEW_TRIPS)
}

/// The body with its short loops written out. `None` if it holds a long one, which is the one to look ahead in.
fn without_short_loops(planner: &Planner, body: &[Stmt]) -> Option<Vec<Stmt>> {
    let mut out = Vec::new();
    for stmt in body {
        match &stmt.kind {
            StmtKind::Loop(counted) if is_short(planner.unit, counted) => {
                let (start, step) = (counted.start.constant(planner.unit)?, counted.step.constant(planner.unit)?);
                let inner = without_short_loops(planner, &counted.body)?;
                for trip in 0..trips::constant(planner.unit, counted)? {
                    let value = Expr::int(start + i128::from(trip) * step, counted.start.ty.clone(), &stmt.place);
                    let mut copy = inner.clone();
                    walk_mut(&mut copy, &mut |stmt| {
                        for expr in stmt.parts_mut().0 {
                            *expr = trips::at_index(planner.unit, expr, counted.index, &value);
                        }
                    });
                    out.extend(copy);
                }
            }
            StmtKind::Loop(_) | StmtKind::While { .. } => return None,
            StmtKind::Block(inner) => out.extend(without_short_loops(planner, inner)?),
            _ => out.push(stmt.clone()),
        }
        if out.len() > 8 * MOST_ELEMENTS {
            return None;
        }
    }
    Some(out)
}

fn is_read(body: &[Stmt], element: &Expr) -> bool {
    any_stmt(body, &|stmt| {
        let skipped = usize::from(matches!(stmt.kind, StmtKind::Assign { .. }));
        stmt.parts().0.iter().skip(skipped).any(|expr| expr.any(&|part| part == element))
    })
}

/// `a(k + 2)` is `a(k)` at an offset of 2. An element with several offsets is a track of its own.
fn track_of(unit: &Unit, element: &Expr, index: &Expr) -> (Expr, i128) {
    fn strip(unit: &Unit, expr: &mut Expr, index: &Expr, offsets: &mut Vec<i128>) {
        match split_offset(unit, expr) {
            (Some(base), offset) if base == index => {
                offsets.push(offset);
                *expr = index.clone();
            }
            _ => expr.operands_mut().into_iter().for_each(|operand| strip(unit, operand, index, offsets)),
        }
    }
    let (mut track, mut offsets) = (element.clone(), Vec::new());
    strip(unit, &mut track, index, &mut offsets);
    offsets.into_iter().all_equal_value().map_or((element.clone(), 0), |offset| (track, offset))
}
