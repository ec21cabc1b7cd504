//! Keeps the layout that a nest did not get, where its trip counts at launch may yet favour that one.

use super::planner::Planner;
use super::reuse::Alternative;
use super::split::Piece;
use super::{Axis, Launch, Optimisation, nest, reductions, trips};
use crate::ir::*;

/// A loop with a constant trip count below this never gains from a team.
const LONG: u64 = 256;

pub fn alternative(planner: &mut Planner, stmt: &Stmt, usual: &Piece) -> Option<Alternative> {
    planner.applies(Optimisation::OtherLayout).then_some(())?;
    let (piece, test, counts) = match &usual.launch {
        Launch::Teams { outer, inner, .. } if repeats_loops_of_unknown_length(planner, usual) => {
            let mut piece = planner.one_form(stmt, |planner| nest::on_grid(planner, stmt.clone()));
            piece.summary += ", if the inner loops are short";
            (piece, "threads_beat_teams", [outer, inner].map(|count| (**count).clone()))
        }
        Launch::Grid { trips, points: 1, .. } if trips.len() == 1 && has_long_loop(planner, stmt) => {
            let (mut piece, counts) = planner.attempt(stmt, |planner| in_teams(planner, stmt))?;
            piece.summary += ", if there are few iterations with long loops";
            (piece, "teams_beat_threads", counts)
        }
        _ => return None,
    };
    let condition = Expr::intrinsic(test, counts.into(), Type::Bool, &stmt.place);
    Some(Alternative { condition, pieces: vec![Piece { arrays_disjoint: usual.arrays_disjoint, ..piece }] })
}

/// Each time, a team pays for sharing the loop out and for adding up.
fn repeats_loops_of_unknown_length(planner: &Planner, piece: &Piece) -> bool {
    let Launch::Teams { inner, .. } = &piece.launch else { return false };
    let spread = nest::spread_loops(&piece.body, &piece.spread);
    let is_in_order = |counted: &&Loop| spread.iter().all(|(other, _)| other.id != counted.id);
    let is_repeated = |lanes: &Loop| nest::loops_around(spread[0].0, lanes.id).iter().any(is_in_order);
    **inner != trips::many(&piece.place)
        && piece.team_arrays.is_empty()
        && spread
            .iter()
            .filter(|(_, axis)| *axis == Axis::Lanes)
            .all(|(lanes, _)| is_repeated(lanes) && trips::constant(planner.unit, lanes).is_none())
}

fn has_long_loop(planner: &Planner, stmt: &Stmt) -> bool {
    let is_long = |counted: &Loop| trips::constant(planner.unit, counted).is_none_or(|count| count >= LONG);
    stmt.as_loop().is_some_and(|outer| any_stmt(&outer.body, &|inner| inner.as_loop().is_some_and(is_long)))
}

fn in_teams(planner: &mut Planner, stmt: &Stmt) -> Option<(Piece, [Expr; 2])> {
    // The launcher tests for such a reduction's overlap only if the usual kernel needs it.
    let piece = (!reductions::any_doubted(planner, stmt)).then(|| nest::in_teams(planner, stmt.clone()))??;
    let Launch::Teams { outer, inner, .. } = &piece.launch else { return None };
    let counts = [outer, inner].map(|count| (**count).clone());
    (!counts.contains(&trips::many(&stmt.place))).then_some((piece, counts))
}
