//! Chooses the schedule of one outermost parallel loop.
//!
//! A nest goes over a grid, one thread for each point, unless its innermost body holds further parallel loops that
//! suit adjacent threads better. Then each point goes to a team, whose threads share those loops.

use super::planner::{Planner, is_comment};
use super::split::Piece;
use super::teams::Teams;
use super::{
    Axis, Optimisation, Schedule, Spread, counts, grid, overlap, points, prefetch, private, reductions, registers,
    teams, trips,
};
use crate::analysis::{Order, Symbols};
use crate::ir::*;
use std::collections::BTreeMap;

/// A loop with no directive that has no more iterations than this stays within a thread.
const FEW_TRIPS: u64 = 8;

pub fn can_spread(planner: &mut Planner, counted: &Loop) -> bool {
    if planner.loops.get(&counted.id).is_none_or(|facts| matches!(facts.order, Order::Sequential(_))) {
        return false;
    }
    let Err(reason) = obstacle(planner, counted) else { return true };
    planner.declined.insert(counted.id, reason);
    false
}

fn obstacle(planner: &Planner, counted: &Loop) -> Result<(), String> {
    let facts = &planner.loops[&counted.id];
    if let Some(&array) = facts.counted.keys().next().filter(|_| !counts::are_wanted(planner.options)) {
        return Err(format!("its iterations may add to the same element of `{}`", planner.spelling(array)));
    }
    let bounds = [&counted.start, &counted.limit, &counted.step];
    if bounds.iter().any(|bound| !planner.host_can_evaluate(bound) || bound.constant(planner.unit).is_none()) {
        // Each thread evaluates the bounds for itself.
        let body = planner.effects(&counted.body);
        let mut changed = &(&body.contents_written | &body.values_written) - &facts.private;
        if facts.last_values.contains(&counted.index) {
            changed.insert(counted.index);
        }
        changed.extend(&facts.last_values);
        for bound in bounds {
            let effects = planner.facts.effects_of_expr(planner.unit, bound);
            let read = &effects.values_read | &effects.contents_read;
            if let Some(&symbol) = read.intersection(&changed).next() {
                return Err(format!("its bounds depend on `{}`, which it changes", planner.spelling(symbol)));
            }
            if !effects.values_written.is_empty() || !effects.contents_written.is_empty() {
                return Err("its bounds have side effects".into());
            }
        }
    }
    private::check(planner, counted)?;
    reductions::check(planner, counted)
}

fn is_tiny(planner: &Planner, counted: &Loop) -> bool {
    let asserted = matches!(planner.loops.get(&counted.id).map(|facts| &facts.order), Some(Order::Asserted));
    (!asserted || counted.concurrent) && trips::constant(planner.unit, counted).is_some_and(|count| count <= FEW_TRIPS)
}

pub fn is_tiny_nest(planner: &Planner, counted: &Loop) -> bool {
    is_tiny(planner, counted)
        && !any_stmt(&counted.body, &|stmt| stmt.as_loop().is_some_and(|inner| !is_tiny(planner, inner)))
}

/// Whether a loop inside a nest is worth sharing among threads.
pub fn is_candidate(planner: &mut Planner, counted: &Loop) -> bool {
    let asked = matches!(planner.loops.get(&counted.id).map(|facts| &facts.order), Some(Order::Asserted));
    let worthwhile = match planner.options.schedule {
        Schedule::Tuned => !is_tiny_nest(planner, counted),
        Schedule::AsWritten => asked,
    };
    worthwhile && can_spread(planner, counted)
}

/// The statement that gives the index its value after a spread loop, if that is needed.
pub fn final_index(planner: &Planner, stmt: &Stmt) -> Option<Stmt> {
    let counted = stmt.as_loop()?;
    let needed = !counted.owns_index && planner.loops[&counted.id].last_values.contains(&counted.index);
    let index = planner.unit.variable(counted.index, &stmt.place);
    needed.then(|| Stmt::assign(index, trips::range_call(planner.unit, "final_index", counted)))
}

/// `are_disjoint` if the launcher makes sure that no arrays overlap.
pub fn schedule(planner: &mut Planner, stmt: &Stmt, are_disjoint: bool) -> Piece {
    let mut piece = Piece { arrays_disjoint: are_disjoint, ..lay_out(planner, stmt.clone(), Some(Teams::IfBetter)) };
    let runs = if planner.applies(Optimisation::Registers) { registers::find(planner, &piece) } else { Vec::new() };
    if !runs.is_empty() && overlap::can_test(planner, stmt) {
        match are_disjoint || overlap::test(planner, stmt).is_none() {
            true => registers::apply(planner, &mut piece, runs),
            false => piece.gains_if_disjoint = true,
        }
    }
    if planner.applies(Optimisation::Prefetch) {
        prefetch::apply(planner, &mut piece);
    }
    if planner.applies(Optimisation::Points) {
        points::apply(planner, &mut piece);
    }
    piece
}

/// One thread for each point, whatever teams might gain.
pub fn on_grid(planner: &mut Planner, stmt: Stmt) -> Piece {
    lay_out(planner, stmt, None)
}

/// A team for each point, if the inner loops allow that.
pub fn in_teams(planner: &mut Planner, stmt: Stmt) -> Option<Piece> {
    Some(lay_out(planner, stmt, Some(Teams::IfFewPoints))).filter(|piece| piece.launch.has_teams())
}

fn lay_out(planner: &mut Planner, stmt: Stmt, wish: Option<Teams>) -> Piece {
    let place = stmt.place.clone();
    let mut piece = Piece::sequential(vec![stmt], &place);
    let Some(outer) = piece.body[0].as_loop().cloned() else { return piece };
    let mut chain = vec![&outer];
    while let Some(next) = next_in_chain(planner, &chain) {
        chain.push(next);
    }
    let inner = &planner.effects(&piece.body).values_written | &declared_in(&piece.body);
    match wish.and_then(|wish| teams::choose(planner, &chain, wish)) {
        Some(choice) => teams::apply(planner, &mut piece, choice, &inner),
        None => grid::apply(planner, &mut piece, &chain, &inner),
    }
    piece
}

/// The loop that can join a nest on the grid. Every thread repeats the statements around it.
fn next_in_chain<'a>(planner: &mut Planner, chain: &[&'a Loop]) -> Option<&'a Loop> {
    let parent = chain.last()?;
    let mut around = Vec::new();
    let inner = only_loop(&parent.body, &mut around)?;
    if !is_candidate(planner, inner) {
        return None;
    }
    let (outermost, facts) = (&planner.loops[&chain[0].id], &planner.loops[&inner.id]);
    let inside = planner.effects(&inner.body);
    let named_around = planner.unit.named(&around);
    let mut repeated = planner.effects(&around);
    for bound in [&inner.start, &inner.limit, &inner.step] {
        repeated.contents_read.extend(planner.facts.effects_of_expr(planner.unit, bound).contents_read);
    }
    let mut own = Symbols::new();
    for counted in chain {
        own.extend(&planner.loops[&counted.id].private);
        own.extend(declared_in(&counted.body));
    }
    let only_scalars = repeated.contents_written.is_empty()
        && !repeated.writes_unknown
        && !repeated.has_output
        && repeated.values_written.is_subset(&own);
    let reads_safely = repeated.contents_read.is_disjoint(&inside.contents_written)
        && repeated.values_read.is_disjoint(&facts.shared_scalars)
        && (repeated.contents_read.is_empty() || !inside.writes_unknown);
    // What the inner loop leaves in a variable of the outer iteration would be scattered over threads.
    let carried_out = |symbol: &SymbolId| {
        !named_around.contains(symbol) && chain.iter().all(|l| planner.loops[&l.id].last_values.contains(symbol))
    };
    let keeps_nothing = facts.last_values.iter().all(|symbol| *symbol == inner.index || carried_out(symbol))
        && (&inside.values_written | &inside.contents_written).iter().all(|symbol| {
            !own.contains(symbol)
                || facts.private.contains(symbol)
                || (planner.unit.symbols[*symbol].ty.is_pointer()
                    && !inside.values_written.contains(symbol)
                    && repeated.named.contains(symbol) == repeated.values_written.contains(symbol)
                    && named_around.contains(symbol))
        });
    let same_reductions = facts.reductions.iter().all(|reduction| reductions::is_among(reduction, outermost));
    (only_scalars && reads_safely && keeps_nothing && same_reductions).then_some(inner)
}

/// The one loop of a body, which may be under branches. Copies everything else to `around`.
fn only_loop<'a>(body: &'a [Stmt], around: &mut Vec<Stmt>) -> Option<&'a Loop> {
    let is_loop = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::Label(_));
    let mut found = None;
    for stmt in body {
        if !any_stmt(std::slice::from_ref(stmt), &is_loop) {
            around.push(stmt.clone());
            continue;
        }
        let inner = match &stmt.kind {
            StmtKind::Loop(counted) => &**counted,
            StmtKind::Block(inner) => only_loop(inner, around)?,
            StmtKind::If { condition, then, otherwise } if otherwise.is_empty() => {
                around.push(super::planner::when(condition.clone(), Vec::new()));
                only_loop(then, around)?
            }
            _ => return None,
        };
        if found.replace(inner).is_some() {
            return None;
        }
    }
    found
}

/// The loop that is all of this loop's body, comments aside.
pub fn tight_inner(counted: &Loop) -> Option<&Loop> {
    let mut body = &counted.body;
    loop {
        let mut statements = body.iter().filter(|stmt| !is_comment(stmt));
        match (&statements.next()?.kind, statements.next()) {
            (StmtKind::Loop(inner), None) => return Some(inner),
            (StmtKind::Block(inner), None) => body = inner,
            _ => return None,
        }
    }
}

/// How many loops from the start of `chain` can be counted as one.
pub fn collapsible(planner: &Planner, chain: &[&Loop]) -> usize {
    let joins = |depth: &usize| {
        let (parent, counted) = (chain[depth - 1], chain[*depth]);
        let bounds = [&counted.start, &counted.limit, &counted.step];
        let varying = &planner.loops[&chain[0].id].private;
        tight_inner(parent).is_some_and(|inner| inner.id == counted.id)
            && chain[..=*depth].iter().all(|l| planner.loops[&l.id].last_values.is_empty())
            && !any_stmt(&counted.body, &|stmt| matches!(stmt.kind, StmtKind::Cycle(id) if id == parent.id))
            && bounds.iter().all(|bound| {
                trips::known_at_launch(planner, bound, varying)
                    && !chain[..*depth].iter().any(|outer| bound.mentions(outer.index))
            })
    };
    1 + (1..chain.len()).take_while(joins).count()
}

/// Every loop of a kernel that is shared among threads, those that are counted with an outer one included.
pub fn spread_loops<'a>(body: &'a [Stmt], spread: &BTreeMap<LoopId, Spread>) -> Vec<(&'a Loop, Axis)> {
    let (mut found, mut open) = (Vec::new(), Spread { axis: Axis::X, depth: 0 });
    walk(body, &mut |stmt| {
        let Some(counted) = stmt.as_loop() else { return };
        open = spread.get(&counted.id).copied().unwrap_or(open);
        if open.depth > 0 {
            open.depth -= 1;
            found.push((counted, open.axis));
        }
    });
    found
}

/// The loops from `outer` down to, but not including, the one with this identity.
pub fn loops_around(outer: &Loop, id: LoopId) -> Vec<&Loop> {
    let mut around = vec![outer];
    walk(&outer.body, &mut |stmt| {
        let holds_it =
            |counted: &&Loop| any_stmt(&counted.body, &|inner| inner.as_loop().is_some_and(|inner| inner.id == id));
        around.extend(stmt.as_loop().filter(holds_it));
    });
    around
}

/// Changes the loop with this identity, and puts statements before and after it.
pub fn edit_loop(body: &mut Vec<Stmt>, id: LoopId, edit: &mut impl FnMut(&mut Stmt) -> (Vec<Stmt>, Vec<Stmt>)) {
    if let Some(position) = body.iter().position(|stmt| stmt.as_loop().is_some_and(|counted| counted.id == id)) {
        let (before, after) = edit(&mut body[position]);
        body.splice(position + 1..position + 1, after);
        body.splice(position..position, before);
    } else {
        body.iter_mut().flat_map(|stmt| stmt.parts_mut().1).for_each(|inner| edit_loop(inner, id, edit));
    }
}

pub fn index_names(planner: &Planner, loops: &[&Loop]) -> String {
    let names: Vec<&str> = loops.iter().map(|counted| planner.unit.symbols[counted.index].name.as_str()).collect();
    names.join(" and ")
}
