//! Runs a sequential loop around short parallel ones in a single kernel, on one team of threads.
//!
//! A barrier then stands where a launch would, at a hundredth of the cost. The launcher chooses by the trip counts.

use super::planner::Planner;
use super::split::Piece;
use super::{Launch, overlap, reductions, teams};
use crate::analysis::{LoopFacts, Order, Symbols};
use crate::ir::*;

/// One team gets through a loop of this length in about the time of a launch.
const SHORT_TRIPS: i128 = 4096;

/// The kernel, and the condition under which it beats a launch for each inner loop.
pub fn alternative(planner: &mut Planner, stmt: &Stmt) -> Option<(Expr, Piece)> {
    let place = &stmt.place;
    let effects = planner.effects_of(stmt);
    let written: Symbols = effects.values_written.iter().copied().filter(|symbol| planner.is_value(*symbol)).collect();
    let spelt = planner.unit.named(std::slice::from_ref(stmt));
    if !written.is_subset(&spelt) || written.iter().any(|symbol| planner.unit.symbols[*symbol].ty.is_pointer()) {
        return None;
    }
    let outlives = |symbol: &SymbolId| {
        let live_out = planner.region_facts.variables.get(symbol).is_some_and(|facts| facts.live_out);
        live_out || effects.values_exposed.contains(symbol) || is_read_outside(planner, stmt, *symbol)
    };
    let last_values: Symbols = written.iter().copied().filter(outlives).collect();
    let first_values = &(&last_values - &effects.values_defined) | &(&written & &effects.values_exposed);
    let facts =
        LoopFacts { order: Order::Asserted, private: written, first_values, last_values, ..LoopFacts::default() };

    let apart = reductions::any_doubted(planner, stmt).then(|| overlap::test(planner, stmt)).flatten();
    let one = Expr::int(1, Type::INT, place);
    let once = Loop {
        id: planner.unit.new_loop(),
        index: planner.unit.temporary("once", Type::INT, place),
        owns_index: true,
        start: one.clone(),
        limit: one.clone(),
        end: LoopEnd::Inclusive,
        step: one,
        body: vec![stmt.clone()],
        directive: None,
        concurrent: false,
    };
    planner.loops.insert(once.id, facts);
    let choice = teams::of_short_loops(planner, &once)?;
    let mut piece = Piece::sequential(vec![Stmt::new(StmtKind::Loop(Box::new(once.clone())), place)], place);
    let remarks = planner.remarks.len();
    teams::apply(planner, &mut piece, choice, &(&effects.values_written | &declared_in(&once.body)));
    planner.remarks.truncate(remarks);
    let Launch::Teams { inner, .. } = &piece.launch else { return None };
    let is_short = Expr::binary(BinaryOp::LessEqual, (**inner).clone(), Expr::int(SHORT_TRIPS, Type::LONG, place));
    let is_unknown = inner.any(&|part| matches!(&part.kind, ExprKind::Intrinsic { name, .. } if name == "many"));
    piece.summary = "one team, chosen at launch if the inner loops are short".into();
    piece.spread.remove(&once.id);
    piece.body = piece.body.pop()?.as_loop()?.body.clone();
    let condition = apart.into_iter().fold(is_short, |short, apart| Expr::binary(BinaryOp::And, short, apart));
    (!is_unknown).then_some((condition, piece))
}

/// Whether the region may read a scalar outside a loop before it has set it again.
fn is_read_outside(planner: &Planner, stmt: &Stmt, symbol: SymbolId) -> bool {
    let id = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Loop(counted) => Some(counted.id),
        StmtKind::While { id, .. } => Some(*id),
        _ => None,
    };
    fn reads(planner: &Planner, body: &[Stmt], symbol: SymbolId, is_it: &impl Fn(&Stmt) -> bool) -> bool {
        body.iter().filter(|other| !is_it(other)).any(|other| {
            if !any_stmt(std::slice::from_ref(other), is_it) {
                return planner.effects_of(other).values_exposed.contains(&symbol);
            }
            let (exprs, bodies) = other.parts();
            exprs.iter().any(|expr| expr.mentions(symbol))
                || bodies.iter().any(|inner| reads(planner, inner, symbol, is_it))
        })
    }
    reads(planner, &planner.region.body, symbol, &|other| id(other) == id(stmt))
}
