//! Has a thread's sequential loop ask early for the elements of a later iteration.
//!
//! Other threads hide the latency of memory only if there are many. A sweep along the columns of a grid, such as a
//! tridiagonal solve, has few, and its stores and divisions keep the compiler from moving loads up.

use super::elements::{self, track_of, with_offset};
use super::planner::Planner;
use super::split::Piece;
use super::{Axis, Launch, nest, points, short_loops, trips, uses};
use crate::analysis::{Stride, Symbols, stride};
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

/// How many elements a thread should have on their way.
const IN_FLIGHT: usize = 48;
const FARTHEST: usize = 8;
const MOST_TRACKS: usize = 128;
/// Each takes a word of shared memory for each thread.
const MOST_NEXT: usize = 4;
/// A loop with a constant trip count up to this is short, and its elements count as those of the loop around it.
const FEW_TRIPS: u64 = 16;

pub fn apply(planner: &Planner, piece: &mut Piece) {
    let spread = nest::spread_loops(&piece.body, &piece.spread);
    let (Launch::Grid { .. }, Some((x, _))) = (&piece.launch, spread.iter().find(|(_, axis)| *axis == Axis::X)) else {
        return;
    };
    if !any_stmt(&x.body, &|stmt| stmt.as_loop().is_some_and(|counted| !is_short(planner.unit, counted))) {
        return;
    }
    let (local, mut requests) = (declared_in(&piece.body), Vec::new());
    walk(&elements::spelt_out(planner, &x.body), &mut |stmt| {
        let counted = stmt.as_loop().filter(|counted| !piece.spread.contains_key(&counted.id));
        let Some(sweep) = counted.and_then(|counted| Sweep::of(planner, counted, x.index, &local)) else { return };
        let later = sweep.later_iteration(&stmt.place);
        requests.extend(later.map(|later| (sweep.counted.id, later)));
    });
    let mut arrays = Vec::new();
    for (id, later) in requests {
        walk_exprs(std::slice::from_ref(&later), &mut |expr| {
            arrays.extend(expr.access().filter(|_| expr.ty.indexed().is_some()).map(|a| a.symbol))
        });
        nest::edit_loop(&mut piece.body, id, &mut |stmt| {
            stmt.parts_mut().1[0].insert(0, later.clone());
            Default::default()
        });
    }
    if !arrays.is_empty() {
        let names = arrays.into_iter().unique().map(|array| planner.spelling(array)).join(", ");
        piece.summary += &format!(", prefetching {names} if there are few threads");
    }
}

struct Sweep<'a> {
    unit: &'a Unit,
    counted: &'a Loop,
    step: i128,
    /// With its short loops written out.
    body: Vec<Stmt>,
    /// The elements in device memory that every iteration touches, each in a place of its own.
    streams: Vec<Expr>,
}

impl<'a> Sweep<'a> {
    /// `x` is the index on adjacent threads, and `local` is what the kernel declares.
    fn of(planner: &'a Planner, counted: &'a Loop, x: SymbolId, local: &Symbols) -> Option<Sweep<'a>> {
        let unit = &*planner.unit;
        let (body, effects) = (without_short_loops(unit, &counted.body)?, planner.effects(&counted.body));
        let changing = &effects.values_written | &declared_in(&counted.body);
        let is_fixed = |expr: &Expr| planner.host_can_evaluate(expr) && expr.named().is_disjoint(&changing);
        let may_leave =
            |stmt: &Stmt| elements::is_jump(stmt) && !matches!(stmt.kind, StmtKind::Cycle(id) if id == counted.id);
        let updates = |stmt: &Stmt| {
            let StmtKind::Assign { target, .. } = &stmt.kind else { return false };
            let is_read =
                |access: Access| effects.contents_read.contains(&access.symbol) && !local.contains(&access.symbol);
            target.mentions(counted.index) && target.access().is_some_and(is_read)
        };
        // Otherwise the compiler unrolls the loop and issues its loads early. Division and library calls hold branches.
        let stalls =
            any_stmt(&body, &updates) || points::is_heavy(&body) || points::divides(&body, |ty| !ty.is_integer());
        let is_plain =
            unit.symbols[counted.index].ty.never_wraps() && is_fixed(&counted.start) && is_fixed(&counted.limit);
        if is_short(unit, counted)
            || !stalls
            || !is_plain
            || any_stmt(&body, &may_leave)
            || uses::follows_stored_pointers(unit, &body)
        {
            return None;
        }
        // Constants and a thread's own copies may be in its local memory.
        let is_global = |array: SymbolId| {
            let symbol = &unit.symbols[array];
            let is_own =
                matches!(symbol.storage, Storage::Temporary) || local.contains(&array) || changing.contains(&array);
            symbol.ty.indexed().is_some() && symbol.constant().is_none() && !is_own
        };
        let is_linear =
            |subscript: &Expr| is_fixed(subscript) && stride(unit, subscript, counted.index) != Stride::Unknown;
        let streams = |element: &&Expr| {
            matches!(element.kind, ExprKind::Index { .. })
                && element.ty.is_scalar()
                && element.mentions(counted.index)
                && element.mentions(x)
                && element.access().is_some_and(|access| is_global(access.symbol))
                && elements::subscripts(element).into_iter().all(is_linear)
        };
        let streams = elements::certain(&body).into_iter().filter(streams).cloned().collect();
        Some(Sweep { unit, counted, step: counted.step.constant(unit)?, body, streams })
    }

    /// Whether an iteration loads an element before it stores it.
    fn loads(&self, element: &Expr) -> bool {
        let reads = |stmt: &Stmt| {
            let skipped = usize::from(matches!(stmt.kind, StmtKind::Assign { .. }));
            stmt.parts().0.iter().skip(skipped).any(|expr| expr.any(&|part| part == element))
        };
        let position = self.body.iter().position(|stmt| any_stmt(std::slice::from_ref(stmt), &reads));
        position.is_some_and(|position| !elements::is_stored(&self.body[..position], element))
    }

    /// Of the elements that follow each other through an array, only the one in front is new.
    fn later_iteration(&self, place: &Place) -> Option<Stmt> {
        let index = self.unit.variable(self.counted.index, place);
        let mut tracks: Vec<(Expr, i128, &Expr)> = Vec::new();
        for element in &self.streams {
            let (track, offset) = track_of(self.unit, element, &index);
            match tracks.iter_mut().find(|(known, ..)| *known == track) {
                Some(known) if (offset - known.1) * self.step > 0 => *known = (track, offset, element),
                Some(_) => {}
                None => tracks.push((track, offset, element)),
            }
        }
        tracks.retain(|(.., front)| self.loads(front));
        if tracks.is_empty() || tracks.len() > MOST_TRACKS {
            return None;
        }
        // An iteration that calls the maths library lasts as long as a load.
        let is_near = points::is_heavy(&self.body) && tracks.len() <= MOST_NEXT;
        let (name, ahead) = match is_near {
            true => ("prefetch_next", 1),
            false => ("prefetch", (IN_FLIGHT / tracks.len()).clamp(1, FARTHEST) as i128),
        };
        let distance = ahead * self.step;
        let later = |(mut track, front, _): (Expr, i128, _)| {
            track.substitute(&BTreeMap::from([(self.counted.index, with_offset(index.clone(), front + distance))]));
            track
        };
        let call = Expr::intrinsic(name, tracks.into_iter().map(later).collect(), Type::Void, place);
        let ends = trips::range_arguments(self.unit, self.counted).into_iter().take(2);
        let arguments = [index.clone(), Expr::int(distance, Type::INT, place)].into_iter().chain(ends).collect();
        let condition = Expr::intrinsic("looks_ahead", arguments, Type::Bool, place);
        let finish = is_near.then(|| Expr::intrinsic("finish_prefetches", Vec::new(), Type::Void, place));
        let [then, otherwise] =
            [Some(call), finish].map(|call| Vec::from_iter(call.map(|call| Stmt::new(StmtKind::Call(call), place))));
        Some(Stmt::new(StmtKind::If { condition, then, otherwise }, place))
    }
}

fn is_short(unit: &Unit, counted: &Loop) -> bool {
    trips::constant(unit, counted).is_some_and(|count| count <= FEW_TRIPS)
}

/// The body with its short loops written out. `None` if it holds a long one, which is the one to look ahead in.
fn without_short_loops(unit: &Unit, body: &[Stmt]) -> Option<Vec<Stmt>> {
    let mut out = Vec::new();
    for stmt in body {
        match &stmt.kind {
            StmtKind::Loop(counted) if is_short(unit, counted) => {
                out.extend(short_loops::unrolled(unit, counted, &without_short_loops(unit, &counted.body)?)?);
            }
            StmtKind::Loop(_) | StmtKind::While { .. } => return None,
            StmtKind::Block(inner) => out.extend(without_short_loops(unit, inner)?),
            _ => out.push(stmt.clone()),
        }
        if out.len() > 8 * MOST_TRACKS {
            return None;
        }
    }
    Some(out)
}
