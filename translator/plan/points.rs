//! Gives each thread several points of a nest whose body is short.
//!
//! One point's few loads cannot keep memory busy, and neighbouring points of a stencil load the same elements.

use super::planner::{Planner, is_comment};
use super::split::Piece;
use super::{Axis, Launch, Spread, formulas, groups, in_place, nest, trips};
use crate::analysis::Symbols;
use crate::ir::*;

/// The most loads and stores that a thread's points may have between them.
const MOST_ACCESSES: u64 = 68;
/// The same for a body that divides or calls the maths library, whose latency only more threads can hide.
const MOST_HEAVY_ACCESSES: u64 = 32;
const FEW_ACCESSES: u64 = 6;
const MOST_POINTS: u64 = 4;

pub fn apply(planner: &mut Planner, piece: &mut Piece) {
    if matches!(piece.launch, Launch::Grid { .. }) {
        share_out(planner, piece);
        unroll_inner(planner, piece);
    }
}

/// The loops on x and on y of a grid, if a thread can take several points of them.
pub fn rectangle<'a>(planner: &Planner, piece: &'a Piece) -> Option<(&'a Loop, Option<&'a Loop>)> {
    let spread = nest::spread_loops(&piece.body, &piece.spread);
    let on = |wanted: Axis| spread.iter().find(|(_, axis)| *axis == wanted).map(|(counted, _)| *counted);
    let (x, y) = (on(Axis::X)?, on(Axis::Y));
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
    (is_rectangle && !holds_spread).then_some((x, y))
}

/// Gives each thread `count` points of that rectangle.
pub fn spread_in_runs(planner: &Planner, piece: &mut Piece, count: u64) {
    let Some((x, y)) = rectangle(planner, piece).map(|(x, y)| (x.id, y.map(|y| y.id))) else { return };
    let Launch::Grid { points, .. } = &mut piece.launch else { return };
    *points = count;
    piece.summary += &format!(", {count} points a thread");
    piece.spread.remove(&x);
    piece.spread.insert(y.unwrap_or(x), Spread { axis: Axis::Points, depth: 1 + usize::from(y.is_some()) });
}

fn share_out(planner: &mut Planner, piece: &mut Piece) {
    let follows_forward = std::mem::replace(planner.swept_forward, true);
    let Some((x, y)) = rectangle(planner, piece) else { return };
    let indices = y.into_iter().chain([x]).map(|counted| counted.index).collect();
    let body = formulas::written_out(planner.unit, &x.body);
    let Some(accesses) = accesses(planner.unit, &body, &indices).filter(|count| *count > 0) else { return };
    let is_slow = is_heavy(&body) || divides(&body, |ty| *ty == Type::Real(8));
    let count =
        1 << (if is_slow { MOST_HEAVY_ACCESSES } else { MOST_ACCESSES } / accesses).clamp(1, MOST_POINTS).ilog2();
    let pays = count > 1 && !piece.is_scattered;
    let early = y.filter(|_| pays).and_then(|y| in_place::with_loads_first(planner, piece, x, y));
    // Each point's loads would wait for the last one's store, and there are too few others to share.
    let is_serial =
        || y.is_some() && early.is_none() && accesses <= FEW_ACCESSES && in_place::is_update(planner, &x.body);
    let pays = pays && !is_serial();
    if is_slow && accesses <= MOST_ACCESSES {
        piece.least_blocks = Some(4);
    }
    if pays {
        spread_in_runs(planner, piece, count);
        if let Some((id, body)) = early {
            piece.unrolled.extend(body.iter().filter_map(|stmt| Some(stmt.as_loop()?.id)));
            groups::install(piece, id, body, "load before they store");
        }
        let Launch::Grid { backward, trips, .. } = &mut piece.launch else { return };
        // It then starts on what the kernel before it has left in the cache.
        *backward = follows_forward && trips.len() <= 2 && piece.reductions.is_empty();
        *planner.swept_forward = !*backward;
    }
}

/// Marks the short loops that a team shares, and the short inner loops of a kernel that may have few threads.
/// Unrolled, each thread has many loads in flight.
pub fn unroll_inner(planner: &Planner, piece: &mut Piece) {
    let has_few_threads = matches!(&piece.launch, Launch::Grid { trips, .. } if trips.len() == 1);
    walk(&piece.body, &mut |stmt| {
        let suits = |counted: &&Loop| {
            piece
                .spread
                .get(&counted.id)
                .map_or(has_few_threads, |spread| *spread == Spread { axis: Axis::Lanes, depth: 1 })
        };
        let Some(counted) = stmt.as_loop().filter(suits) else { return };
        let is_long = trips::constant(planner.unit, counted).is_none_or(|count| count > 64);
        let loads = accesses(planner.unit, &counted.body, &Symbols::from([counted.index]));
        let is_plain = !any_stmt(&counted.body, &|inner| matches!(inner.kind, StmtKind::If { .. } | StmtKind::Loop(_)));
        if is_long && is_plain && !is_heavy(&counted.body) && loads.is_some_and(|count| (1..=4).contains(&count)) {
            piece.unrolled.insert(counted.id);
            // Left to itself, nvcc saves registers by issuing these loads one after another.
            piece.least_blocks = Some(2);
        }
    });
}

/// Whether arithmetic, and not memory, is likely to set the pace.
pub fn is_heavy(body: &[Stmt]) -> bool {
    let is_costly = |expr: &Expr| match &expr.kind {
        ExprKind::Intrinsic { name, .. } => {
            matches!(expr.ty, Type::Real(_) | Type::Complex(_)) && !name.contains("abs")
        }
        ExprKind::Binary(BinaryOp::Power, _, exponent) => !exponent.ty.is_integer(),
        _ => false,
    };
    any_expr(body, &is_costly)
}

pub fn divides(body: &[Stmt], counts: impl Fn(&Type) -> bool) -> bool {
    let is_division = |expr: &Expr| matches!(expr.kind, ExprKind::Binary(BinaryOp::Divide, ..)) && counts(&expr.ty);
    any_expr(body, &is_division)
}

/// How many elements one pass touches that vary with `indices`. `None` unless the body is straight-line arithmetic.
fn accesses(unit: &Unit, body: &[Stmt], indices: &Symbols) -> Option<u64> {
    let (mut elements, mut in_loops, mut varying) = (Vec::new(), 0u64, indices.clone());
    for stmt in body {
        let (exprs, bodies) = stmt.parts();
        let mut has_call = false;
        for expr in exprs {
            expr.walk(&mut |part| match &part.kind {
                ExprKind::Index { .. } if part.ty.indexed().is_none() && !elements.contains(&part) => {
                    elements.extend(Some(part).filter(|part| !part.named().is_disjoint(&varying)));
                }
                ExprKind::Call { .. } => has_call = true,
                _ => {}
            });
        }
        let repeats = match &stmt.kind {
            _ if has_call => return None,
            StmtKind::Assign { .. }
            | StmtKind::Comment(_)
            | StmtKind::If { .. }
            | StmtKind::Block(_)
            | StmtKind::Cycle(_) => 1,
            StmtKind::Declare(symbol) if !unit.symbols[*symbol].ty.is_array() => {
                varying.extend(Some(*symbol).filter(|symbol| !is_index(body, *symbol)));
                1
            }
            // Such a loop is a window, most of which the neighbouring points share.
            StmtKind::Loop(counted) => (2 * trips::constant(unit, counted)?).div_ceil(3),
            _ => return None,
        };
        for inner in bodies {
            in_loops = in_loops.checked_add(repeats.checked_mul(accesses(unit, inner, &varying)?)?)?;
        }
    }
    in_loops.checked_add(elements.len() as u64)
}

fn is_index(body: &[Stmt], symbol: SymbolId) -> bool {
    any_stmt(body, &|stmt| stmt.as_loop().is_some_and(|counted| counted.index == symbol))
}
