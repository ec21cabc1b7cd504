//! Chooses how a nest reuses what it loads: in tiles, in strips, in groups, or in registers once its arrays are apart.

use super::planner::Planner;
use super::split::Piece;
use super::{Launch, Optimisation, groups, nest, overlap, reorder, strips, tallies, tiling};
use crate::ir::*;

/// Kernels that stand in for a nest's plain one, if `condition` holds at launch, or always if there is none.
pub struct Alternative {
    pub condition: Option<Expr>,
    pub pieces: Vec<Piece>,
}

pub fn alternative(planner: &mut Planner, stmt: &Stmt, plain: &Piece) -> Option<Alternative> {
    let is_in_thread = |stmt: &Stmt| {
        let spread = nest::spread_loops(&plain.body, &plain.spread);
        stmt.as_loop().is_some_and(|counted| spread.iter().all(|(other, _)| other.id != counted.id))
    };
    let has_teams = matches!(plain.launch, Launch::Teams { .. });
    // Contended atomics cost more than the loads that sharing would save.
    let may_share = (has_teams || any_stmt(&plain.body, &is_in_thread))
        && tallies::candidates(planner, plain).is_empty()
        && overlap::can_test(planner, stmt);
    let shared = if may_share { sharing_loads(planner, stmt, plain) } else { None };
    if shared.is_some() || !plain.gains_if_disjoint {
        return shared;
    }
    let piece = planner.one_form(stmt, |planner| nest::schedule(planner, stmt, true));
    Some(Alternative { condition: overlap::test(planner, stmt), pieces: vec![piece] })
}

fn sharing_loads(planner: &mut Planner, stmt: &Stmt, plain: &Piece) -> Option<Alternative> {
    let has_teams = matches!(plain.launch, Launch::Teams { .. });
    let may_stage = planner.applies(Optimisation::Tiling);
    let outer_suits = match plain.launch {
        Launch::Grid { points, .. } => points == 1 || !groups::windows(planner.unit, &plain.body).is_empty(),
        _ => matches!(plain.launch, Launch::Teams { prefer_outer: true, .. }),
    };
    let in_strips =
        |planner: &mut Planner| strips::kernel(planner, stmt, has_teams).map(|(piece, pays)| (vec![piece], pays));
    let staged = attempt(planner, stmt, may_stage, |planner| in_tiles(planner, stmt))
        .or_else(|| attempt(planner, stmt, may_stage, in_strips));
    if let Some((mut pieces, pays)) = staged {
        pieces.iter_mut().for_each(|piece| piece.arrays_disjoint = true);
        let condition =
            overlap::test(planner, stmt).into_iter().fold(pays, |all, test| Expr::binary(BinaryOp::And, all, test));
        return Some(Alternative { condition: Some(condition), pieces });
    }
    let may_group = outer_suits && planner.applies(Optimisation::Points);
    let piece = attempt(planner, stmt, may_group, |planner| groups::kernel(planner, stmt))?;
    let Launch::Grid { trips, .. } = &piece.launch else { return None };
    let condition = has_teams.then(|| Expr::intrinsic("points_pay", trips.clone(), Type::Bool, &stmt.place));
    Some(Alternative { condition, pieces: vec![piece] })
}

/// A form that fails leaves no remarks.
fn attempt<T>(
    planner: &mut Planner,
    stmt: &Stmt,
    is_allowed: bool,
    form: impl FnOnce(&mut Planner) -> Option<T>,
) -> Option<T> {
    let remarks = planner.remarks.len();
    let result = is_allowed.then(|| planner.one_form(stmt, form)).flatten();
    if result.is_none() {
        planner.remarks.truncate(remarks);
    }
    result
}

fn in_tiles(planner: &mut Planner, stmt: &Stmt) -> Option<(Vec<Piece>, Expr)> {
    let parts = reorder::distribute(planner, stmt);
    let tiled: Vec<Option<(Piece, Expr)>> =
        parts.iter().map(|part| planner.one_form(part, |planner| tiling::kernel(planner, part))).collect();
    let pays = tiled.iter().flatten().next()?.1.clone();
    let piece = |(tiled, part): (Option<(Piece, Expr)>, Stmt)| match tiled {
        Some((piece, _)) => piece,
        None => planner.one_form(&part, |planner| nest::schedule(planner, &part, true)),
    };
    Some((tiled.into_iter().zip(parts).map(piece).collect(), pays))
}
