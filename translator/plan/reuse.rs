//! Chooses how a nest reuses what it loads: in tiles, strips, lines or groups, or in registers once its arrays are apart.

use super::planner::Planner;
use super::split::Piece;
use super::{Launch, Optimisation, groups, lines, nest, overlap, plain_form, reorder, strips, tallies, tiling};
use crate::ir::*;

/// Kernels that stand in for a nest's usual one, if `condition` holds at launch.
pub struct Alternative {
    pub condition: Expr,
    pub pieces: Vec<Piece>,
}

/// The best first. Replaces `usual` with any form that is always better.
pub fn alternatives(planner: &mut Planner, stmt: &Stmt, usual: &mut Piece) -> Vec<Alternative> {
    let is_in_thread = |stmt: &Stmt| {
        let spread = nest::spread_loops(&usual.body, &usual.spread);
        stmt.as_loop().is_some_and(|counted| spread.iter().all(|(other, _)| other.id != counted.id))
    };
    let has_teams = usual.launch.has_teams();
    let has_loop = |routine: &RoutineId| any_stmt(&planner.unit.routines[*routine].body, &is_in_thread);
    // Contended atomics cost more than the loads that sharing would save.
    let may_share = (has_teams || any_stmt(&usual.body, &is_in_thread) || called_in(&usual.body).iter().any(has_loop))
        && tallies::candidates(planner, usual).is_empty();
    let mut all = Vec::from_iter(if may_share { staged(planner, stmt, usual) } else { None });
    let may_group =
        may_share && overlap::can_test(planner, stmt) && (!has_teams || all.is_empty()) && suits_groups(planner, usual);
    let grouped = may_group.then(|| planner.attempt(stmt, |planner| groups::kernel(planner, stmt))).flatten();
    let (condition, piece) = if let Some(piece) = grouped {
        let Launch::Grid { trips, .. } = &piece.launch else { return all };
        (has_teams.then(|| Expr::intrinsic("points_pay", trips.clone(), Type::Bool, &stmt.place)), piece)
    } else if usual.gains_if_disjoint {
        (overlap::test(planner, stmt), planner.one_form(stmt, |planner| nest::schedule(planner, stmt, true)))
    } else {
        return all;
    };
    match condition {
        Some(condition) => all.push(Alternative { condition, pieces: vec![piece] }),
        None => *usual = piece,
    }
    all
}

fn suits_groups(planner: &Planner, usual: &Piece) -> bool {
    planner.applies(Optimisation::Points)
        && match usual.launch {
            Launch::Grid { points, .. } => points == 1 || !groups::windows(planner.unit, &usual.body).is_empty(),
            _ => matches!(usual.launch, Launch::Teams { prefer_outer: true, .. }),
        }
}

fn staged(planner: &mut Planner, stmt: &Stmt, usual: &Piece) -> Option<Alternative> {
    let may_stage = planner.applies(Optimisation::Tiling);
    let stmt = &may_stage.then(|| plain_form::of(planner, stmt))?;
    if !overlap::can_test(planner, stmt) {
        let (piece, condition) = planner.attempt(stmt, |planner| tiling::kernel_without_test(planner, stmt))?;
        return Some(Alternative { condition, pieces: vec![piece] });
    }
    let alone = |(piece, pays)| (vec![piece], pays);
    let in_lines = |planner: &mut Planner| usual.is_scattered.then(|| lines::kernel(planner, stmt))?;
    let (mut pieces, pays) = planner
        .attempt(stmt, |planner| in_tiles(planner, stmt))
        .or_else(|| planner.attempt(stmt, |planner| strips::kernel(planner, stmt, usual.launch.has_teams())).map(alone))
        .or_else(|| planner.attempt(stmt, in_lines).map(alone))?;
    pieces.iter_mut().for_each(|piece| piece.arrays_disjoint = true);
    let condition =
        overlap::test(planner, stmt).into_iter().fold(pays, |all, test| Expr::binary(BinaryOp::And, all, test));
    Some(Alternative { condition, pieces })
}

fn in_tiles(planner: &mut Planner, stmt: &Stmt) -> Option<(Vec<Piece>, Expr)> {
    let rectangle = plain_form::as_rectangle(planner, stmt);
    let parts = reorder::distribute(planner, rectangle.as_ref().unwrap_or(stmt));
    let tiled: Vec<Option<(Piece, Expr)>> =
        parts.iter().map(|part| planner.one_form(part, |planner| tiling::kernel(planner, part))).collect();
    let pays = tiled.iter().flatten().next()?.1.clone();
    let piece = |(tiled, part): (Option<(Piece, Expr)>, Stmt)| match tiled {
        Some((piece, _)) => piece,
        None => planner.one_form(&part, |planner| nest::schedule(planner, &part, true)),
    };
    Some((tiled.into_iter().zip(parts).map(piece).collect(), pays))
}
