//! Gives each outer iteration to a team of threads, which share the parallel loops inside it.

use super::planner::Planner;
use super::split::Piece;
use super::{
    Axis, Launch, Optimisation, Schedule, Spread, cache, elements, grid, locality, lockstep, nest, points, private,
    reductions, tidy, trips,
};
use crate::analysis::Symbols;
use crate::ir::*;

pub struct Choice<'a> {
    outer: Vec<&'a Loop>,
    /// Each is a run of tightly nested loops that are counted as one.
    lanes: Vec<Vec<&'a Loop>>,
    prefer_outer: bool,
    shares_operands: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Teams {
    IfBetter,
    /// Also where a `vector` clause suggests that the outer loop fills the device.
    IfFewPoints,
}

/// `None` if one thread for each point of the chain is better.
pub fn choose<'a>(planner: &mut Planner, chain: &[&'a Loop], wish: Teams) -> Option<Choice<'a>> {
    let outer = chain[..nest::collapsible(planner, chain)].to_vec();
    let body = &outer[outer.len() - 1].body;
    let mut own = declared_in(body);
    outer.iter().for_each(|counted| own.extend(&planner.loops[&counted.id].private));
    let mut lanes = Vec::new();
    find_lanes(planner, body, &outer, &own, &mut lanes);
    if lanes.iter().flatten().all(|lane| chain.iter().any(|counted| counted.id == lane.id)) || points_at_scalar(body) {
        return None;
    }
    let asked = lanes.iter().flatten().any(|lane| lane.directive.is_some());
    if planner.options.schedule == Schedule::AsWritten {
        return asked.then_some(Choice { outer, lanes, prefer_outer: false, shares_operands: false });
    }
    let (mut across_lanes, mut across_outer) = (0u64, vec![0u64; chain.len()]);
    let mut shares_operands = true;
    for run in &lanes {
        let touches = grid::touches(planner, &[&outer[..], run].concat());
        let varies = |touch: &locality::Touch, loops: &[&Loop]| loops.iter().any(|l| touch.varies_with(l.index));
        shares_operands &= !touches.iter().any(|touch| varies(touch, run) && varies(touch, chain));
        across_lanes += locality::cost(planner.unit, &touches, run[run.len() - 1].index);
        for (total, counted) in across_outer.iter_mut().zip(chain) {
            *total += locality::cost(planner.unit, &touches, counted.index);
        }
    }
    let across_outer = across_outer.into_iter().filter(|cost| *cost > 0).min().unwrap_or(0);
    let has_arrays = (&own - &planner.aliases).iter().any(|symbol| planner.unit.symbols[*symbol].ty.is_array());
    let takes_threads = chain.iter().any(|l| l.directive.as_ref().is_some_and(|d| d.vector.is_some()));
    let inner_suits = across_lanes < across_outer;
    // A single outer loop may be too short to fill the device; only the launcher can tell.
    let may_be_short = chain.len() == 1 && (!takes_threads || wish == Teams::IfFewPoints);
    let wanted = match (asked, has_arrays) {
        (true, true) if own.iter().any(|symbol| cache::is_requested(planner, *symbol)) => true,
        (true, _) => across_lanes <= across_outer || across_outer == 0 || (may_be_short && !has_arrays),
        (false, false) => inner_suits || may_be_short,
        (false, true) => inner_suits && !takes_threads,
    };
    let prefer_outer = !inner_suits && !has_arrays && across_outer > 0 && (across_lanes > across_outer || !asked);
    wanted.then_some(Choice { outer, lanes, prefer_outer, shares_operands })
}

/// A team for a loop of one iteration, if all its parallel loops are innermost and suit the threads of a team.
pub fn of_short_loops<'a>(planner: &mut Planner, once: &'a Loop) -> Option<Choice<'a>> {
    let own = &declared_in(&once.body) | &planner.loops[&once.id].private;
    let declined = planner.declined.clone();
    let mut lanes = Vec::new();
    find_lanes(planner, &once.body, &[once], &own, &mut lanes);
    let mut parallel = Vec::new();
    walk(&once.body, &mut |stmt| {
        parallel.extend(stmt.as_loop().filter(|counted| nest::is_candidate(planner, counted)))
    });
    planner.declined = declined;
    let is_innermost =
        |counted: &&Loop| !any_stmt(&counted.body, &|s| matches!(s.kind, StmtKind::Loop(_) | StmtKind::While { .. }));
    let has_arrays = own.iter().any(|symbol| planner.unit.symbols[*symbol].ty.is_array());
    let suits = !lanes.is_empty()
        && lanes.len() == parallel.len()
        && parallel.iter().all(is_innermost)
        && called_in(&once.body).is_empty();
    (suits && !has_arrays && !points_at_scalar(&once.body)).then_some(Choice {
        outer: vec![once],
        lanes,
        prefer_outer: false,
        shares_operands: false,
    })
}

/// Each thread has its own copy of a team's scalars, so a pointer to one would reach only that copy.
fn points_at_scalar(body: &[Stmt]) -> bool {
    let is_address = |expr: &Expr| {
        matches!(&expr.unconverted().kind, ExprKind::Address(of) if of.access().is_some_and(|access| {
            !matches!(access.path.first(), Some(Step::Index(_)))
        }))
    };
    any_stmt(body, &|stmt| match &stmt.kind {
        StmtKind::Assign { value, .. } => value.ty.is_pointer() && is_address(value),
        StmtKind::Alias { target, .. } => target.as_variable().is_some() && !target.ty.is_array(),
        _ => false,
    })
}

fn find_lanes<'a>(
    planner: &mut Planner,
    body: &'a [Stmt],
    outer: &[&'a Loop],
    own: &Symbols,
    lanes: &mut Vec<Vec<&'a Loop>>,
) {
    for stmt in body {
        let Some(counted) = stmt.as_loop().filter(|counted| suits_lanes(planner, counted, outer[0], own)) else {
            stmt.parts().1.into_iter().for_each(|inner| find_lanes(planner, inner, outer, own, lanes));
            continue;
        };
        let mut below = Vec::new();
        find_lanes(planner, &counted.body, outer, own, &mut below);
        let inner_is_better = below.iter().any(|run| {
            let touches = grid::touches(planner, &[outer, &[counted], run].concat());
            let cost = |counted: &Loop| locality::cost(planner.unit, &touches, counted.index);
            planner.options.schedule == Schedule::AsWritten || cost(run[run.len() - 1]) < cost(counted)
        });
        let joined = below.first().map(|run| [&[counted], &run[..]].concat());
        let same_sums = |run: &[&Loop]| {
            let facts = |counted: &Loop| &planner.loops[&counted.id];
            facts(run[1]).reductions.iter().all(|reduction| reductions::is_among(reduction, facts(counted)))
        };
        match joined {
            _ if !inner_is_better => lanes.push(vec![counted]),
            Some(run) if nest::collapsible(planner, &run) == run.len() && same_sums(&run) => lanes.push(run),
            _ => lanes.extend(below),
        }
    }
}

/// Whether the threads of a team can share a loop: it must leave nothing in their own scalars but sums.
fn suits_lanes(planner: &mut Planner, counted: &Loop, outermost: &Loop, own: &Symbols) -> bool {
    if !nest::is_candidate(planner, counted) {
        return false;
    }
    let facts = &planner.loops[&counted.id];
    let summed: Symbols = facts.reductions.iter().filter_map(|r| Some(r.target.access()?.symbol)).collect();
    let written = planner.effects(&counted.body).values_written;
    let stray = written.iter().find(|s| own.contains(s) && !facts.private.contains(s) && !summed.contains(s));
    let kept = facts.last_values.iter().find(|symbol| **symbol != counted.index);
    let whole_array = facts.reductions.iter().find(|reduction| {
        !reductions::is_among(reduction, &planner.loops[&outermost.id])
            && reductions::elements(planner, reduction, &counted.body).is_none()
    });
    let Some(symbol) = stray.or(kept).copied().or_else(|| Some(whole_array?.target.access()?.symbol)) else {
        return true;
    };
    let reason = format!("each iteration of the outer loop needs what it leaves in `{}`", planner.spelling(symbol));
    planner.declined.insert(counted.id, reason);
    false
}

/// The rows of a sparse matrix divide an array among them, so its size tells how long they are.
fn average_row(planner: &Planner, outer: &[&Loop], run: &[&Loop], rows: Expr, inner: &Symbols) -> Option<Expr> {
    let ([counted], place) = (run, &rows.place) else { return None };
    let is_divided = |element: &&Expr| {
        matches!(elements::subscripts(element)[..], [only] if only.unconverted().as_variable() == Some(counted.index))
            && element.named().iter().all(|symbol| *symbol == counted.index || !inner.contains(symbol))
            && matches!(&element.kind, ExprKind::Index { base, .. } if base.as_variable().is_some())
    };
    let mut divided = None;
    walk_exprs(&counted.body, &mut |expr| divided = divided.or(Some(expr).filter(is_divided)));
    let array = divided?.access()?.symbol;
    let is_own = |counted: &&Loop| planner.loops[&counted.id].private.contains(&array);
    if counted.start.constant(planner.unit).is_some()
        || rows == trips::many(place)
        || outer.iter().chain(run).any(is_own)
        || planner.aliases.contains(&array)
    {
        return None;
    }
    let size = Expr::intrinsic("elements_behind", vec![planner.unit.variable(array, place)], Type::LONG, place);
    Some(Expr::intrinsic("average_trips", vec![size, rows.clone()], Type::LONG, place))
}

pub fn apply(planner: &mut Planner, piece: &mut Piece, choice: Choice, inner: &Symbols) {
    let Choice { outer, lanes, prefer_outer, shares_operands } = choice;
    let count = |planner: &Planner, run: &[&Loop], around: &[&Loop]| {
        trips::product(run.iter().map(|counted| trips::estimate(planner, counted, around, inner)), &piece.place)
    };
    let mut lengths: Vec<Expr> = Vec::new();
    for run in &lanes {
        let mut length = count(planner, run, &nest::loops_around(outer[0], run[0].id));
        if length == trips::many(&piece.place) {
            length = average_row(planner, &outer, run, count(planner, &outer, &[]), inner).unwrap_or(length);
        }
        if !lengths.contains(&length) {
            lengths.push(length);
        }
    }
    let longest = lengths.into_iter().reduce(|a, b| Expr::binary(BinaryOp::Max, a, b));
    piece.launch = Launch::Teams {
        outer: Box::new(count(planner, &outer, &[])),
        inner: Box::new(longest.unwrap_or_else(|| trips::product([], &piece.place))),
        prefer_outer,
        shares_operands: prefer_outer && shares_operands,
        may_be_wide: planner.applies(Optimisation::WideTeams),
        hints: grid::hints(planner, &[lanes[0][0], outer[0]]),
    };
    let mut inner_names: Vec<String> = lanes.iter().map(|run| nest::index_names(planner, run)).collect();
    inner_names.dedup();
    let outer_names = nest::index_names(planner, &outer);
    piece.summary = format!("{outer_names} across teams, {} across each team's threads", inner_names.join(", "));

    let mut lane_arrays = Symbols::new();
    for run in &lanes {
        piece.spread.insert(run[0].id, Spread { axis: Axis::Lanes, depth: run.len() });
        nest::edit_loop(&mut piece.body, run[0].id, &mut |stmt| {
            let (before, mut after) = reductions::combine_over_team(planner, stmt, outer[0]);
            after.extend(nest::final_index(planner, stmt));
            (before, after)
        });
        private::privatise_nest(planner, piece, run, false);
    }
    walk(&piece.body, &mut |stmt| {
        if let Some(counted) = stmt.as_loop().filter(|counted| piece.spread.contains_key(&counted.id)) {
            lane_arrays.extend(declared_in(&counted.body));
        }
    });
    piece.spread.insert(outer[0].id, Spread { axis: Axis::Teams, depth: outer.len() });
    private::privatise_nest(planner, piece, &outer, true);
    reductions::combine_over_kernel(planner, piece, outer[0]);
    tidy::narrow_scopes(planner, &mut piece.body, &piece.spread);
    piece.team_arrays = &declared_in(&piece.body) - &lane_arrays;
    piece.team_arrays.retain(|symbol| planner.unit.symbols[*symbol].ty.is_array() && !planner.aliases.contains(symbol));
    if planner.applies(Optimisation::Points) {
        points::unroll_inner(planner, piece);
    }
    lockstep::keep(planner, piece, outer[outer.len() - 1].id);
}
