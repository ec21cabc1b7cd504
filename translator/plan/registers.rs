//! Holds in variables the elements that a run of statements updates, loading them first and storing them last.
//! In a sequential loop, an element that the next iteration needs stays in its variable.
//!
//! The C++ compiler cannot tell `a(i, k)` from `a(i, k + 1)` where the array's shape is known only at run time. So each
//! load would wait for the store before it, and each value would come back from memory. The result equals the original
//! only if the arrays overlap no others.

use super::elements::{self, split_offset};
use super::planner::Planner;
use super::split::Piece;
use super::{Launch, nest, tidy, trips, uses};
use crate::analysis::Symbols;
use crate::ir::*;
use itertools::Itertools;

/// With fewer loads behind stores than this, the source's own statements are nearly as fast, and read better.
const LEAST_LATE: usize = 3;
/// For the body of a parallel loop, which needs many threads at once.
const MOST_HELD: usize = 32;
/// For a sequential loop in a thread.
const MOST_HELD_IN_SWEEP: usize = 128;
/// The compiler writes out a loop as short as this, and then sees its recurrences.
const FEW_TRIPS: u64 = 16;

/// An element, and the numbers of the statements that load and store it.
struct Held {
    element: Expr,
    loads: Vec<usize>,
    stores: Vec<usize>,
    /// The element that this one will be in the next iteration, if that is held too.
    next: Option<Expr>,
}

impl Held {
    fn needs_old_value(&self) -> bool {
        self.loads.first().is_some_and(|load| self.stores.first().is_none_or(|store| load <= store))
    }
}

/// The body of one loop, and what it should hold.
pub struct Run {
    /// With its subscripts spelt out.
    spelt: Loop,
    held: Vec<Held>,
}

pub fn find(planner: &Planner, piece: &Piece) -> Vec<Run> {
    let effects = planner.effects(&piece.body);
    let mut updated = &effects.contents_read & &effects.contents_written;
    updated.retain(|array| !matches!(planner.unit.symbols[*array].storage, Storage::Temporary));
    let (Launch::Grid { .. }, Some(outer), false) = (&piece.launch, piece.body.last(), updated.is_empty()) else {
        return Vec::new();
    };
    let mut runs = Vec::new();
    walk(&elements::spelt_out(planner, std::slice::from_ref(outer)), &mut |stmt| {
        let Some(counted) = stmt.as_loop().filter(|counted| elements::is_straight(&counted.body)) else { return };
        let is_spread = nest::spread_loops(&piece.body, &piece.spread).iter().any(|(other, _)| other.id == counted.id);
        let held = choose(planner, counted, &updated, !is_spread);
        runs.extend((!held.is_empty()).then(|| Run { spelt: counted.clone(), held }));
    });
    runs
}

fn choose(planner: &Planner, counted: &Loop, updated: &Symbols, is_sweep: bool) -> Vec<Held> {
    let (body, most) = (&counted.body, if is_sweep { MOST_HELD_IN_SWEEP } else { MOST_HELD });
    let (mut held, mut late) = (Vec::new(), 0);
    let effects = planner.effects(body);
    let changing = &effects.values_written | &declared_in(body);
    for &array in updated.intersection(&effects.contents_written).filter(|array| !changing.contains(array)) {
        let Some(mut found) = elements_of(planner, body, array, &changing, most - held.len()) else { continue };
        let first_store = found.iter().flat_map(|held| &held.stores).min().copied().unwrap_or(usize::MAX);
        let behind_stores = found.iter().filter(|held| held.loads.iter().any(|load| *load > first_store)).count();
        if is_sweep {
            link_iterations(planner, counted, &changing, &mut found);
        }
        let is_stored = |element: &Expr| found.iter().any(|held| held.element == *element && !held.stores.is_empty());
        // Such a value would come back from memory before the next iteration could start.
        let recurs = found.iter().any(|held| held.next.as_ref().is_some_and(is_stored));
        if recurs || (behind_stores > 0 && found.len() > 1) {
            late += if recurs { LEAST_LATE } else { behind_stores };
            held.extend(found);
        }
    }
    if late < LEAST_LATE { Vec::new() } else { held }
}

/// All that the body touches of one array, if each element can stay in a variable from start to end.
fn elements_of(
    planner: &Planner,
    body: &[Stmt],
    array: SymbolId,
    changing: &Symbols,
    most: usize,
) -> Option<Vec<Held>> {
    let mut found: Vec<Held> = Vec::new();
    let mut is_plain = !uses::escaping(body).contains(&array);
    for (position, stmt) in body.iter().enumerate() {
        let target = if let StmtKind::Assign { target, .. } = &stmt.kind { Some(target) } else { None };
        walk_exprs(std::slice::from_ref(stmt), &mut |expr| {
            if expr.ty.indexed().is_some()
                || expr.access().is_none_or(|access| access.symbol != array)
                || found.len() > most
            {
                return;
            }
            let at = found.iter().position(|held| held.element == *expr).unwrap_or_else(|| {
                found.push(Held { element: expr.clone(), loads: Vec::new(), stores: Vec::new(), next: None });
                found.len() - 1
            });
            let is_target = target.is_some_and(|target| std::ptr::eq(target, expr));
            if is_target { &mut found[at].stores } else { &mut found[at].loads }.push(position);
            is_plain &= stmt.parts().1.iter().all(|inner| !elements::is_stored(inner, expr));
        });
    }
    let certain = elements::certain(body);
    let can_hold = |held: &Held| {
        let is_fixed =
            |subscript: &Expr| planner.host_can_evaluate(subscript) && subscript.named().is_disjoint(changing);
        let last_load = held.loads.last().copied().unwrap_or(0);
        let may_change_it = |other: &Held| {
            other.stores.first().is_some_and(|store| *store < last_load)
                && other.element != held.element
                && !are_distinct(planner.unit, &other.element, &held.element)
        };
        held.element.ty.is_number()
            && held.element.access().is_some_and(|access| access.path.iter().all(|step| matches!(step, Step::Index(_))))
            && certain.contains(&&held.element)
            && elements::subscripts(&held.element).into_iter().all(is_fixed)
            && !found.iter().any(may_change_it)
    };
    (is_plain && found.len() <= most && found.iter().all(can_hold)).then_some(found)
}

fn link_iterations(planner: &Planner, counted: &Loop, changing: &Symbols, found: &mut [Held]) {
    let unit = &*planner.unit;
    let is_fixed = |bound: &Expr| {
        planner.host_can_evaluate(bound) && bound.named().is_disjoint(changing) && !bound.mentions(counted.index)
    };
    let is_long = trips::constant(unit, counted).is_none_or(|count| count > FEW_TRIPS);
    let is_plain = is_fixed(&counted.start) && is_fixed(&counted.limit) && unit.symbols[counted.index].ty.never_wraps();
    let Some(step) = counted.step.constant(unit).filter(|_| is_long && is_plain) else { return };
    let index = unit.variable(counted.index, &counted.start.place);
    let tracks = found.iter().map(|held| elements::track_of(unit, &held.element, &index)).collect_vec();
    for (at, (track, offset)) in tracks.iter().enumerate() {
        let follows = tracks.iter().position(|(other, later)| other == track && *later == offset + step);
        let next = follows.map(|next| found[next].element.clone()).filter(|next| {
            let spares_it = |held: &Held| {
                held.stores.is_empty() || held.element == *next || are_distinct(unit, &held.element, next)
            };
            found[at].needs_old_value() && found.iter().all(spares_it)
        });
        found[at].next = next;
    }
}

/// Whether the subscripts of two elements differ by constants only, and not all by zero.
fn are_distinct(unit: &Unit, a: &Expr, b: &Expr) -> bool {
    let [a, b] =
        [a, b].map(|element| elements::subscripts(element).into_iter().map(|s| split_offset(unit, s)).collect_vec());
    a != b && a.iter().map(|(base, _)| base).eq(b.iter().map(|(base, _)| base))
}

pub fn apply(planner: &mut Planner, piece: &mut Piece, runs: Vec<Run>) {
    let arrays = runs.iter().flat_map(|run| &run.held).filter_map(|held| Some(held.element.access()?.symbol));
    piece.summary +=
        &format!(", holding {} in registers", arrays.unique().map(|array| planner.spelling(array)).join(", "));
    runs.iter().for_each(|run| hold(planner, &mut piece.body, run));
    tidy::drop_idle_integers(planner, &mut piece.body);
}

fn hold(planner: &mut Planner, body: &mut Vec<Stmt>, Run { spelt, held }: &Run) {
    let (mut before, mut start, mut variables) = (Vec::new(), Vec::new(), Vec::new());
    for one in held {
        let Expr { ty, place, .. } = &one.element;
        let symbol = planner.unit.temporary(name(planner.unit, &one.element, held), ty.clone(), place);
        let (declaration, variable) =
            (Stmt::new(StmtKind::Declare(symbol), place), planner.unit.variable(symbol, place));
        if one.next.is_some() {
            before.extend([declaration, Stmt::assign(variable.clone(), at_start(planner.unit, spelt, &one.element))]);
        } else {
            start.push(declaration);
            start.extend(one.needs_old_value().then(|| Stmt::assign(variable.clone(), one.element.clone())));
        }
        variables.push((&one.element, variable));
    }
    let variable =
        |element: &Expr| variables.iter().find(|(known, _)| *known == element).map(|(_, variable)| variable.clone());
    let stored = held.iter().filter(|one| !one.stores.is_empty()).sorted_by_key(|one| one.stores.last());
    let stores = stored.filter_map(|one| Some(Stmt::assign(one.element.clone(), variable(&one.element)?)));
    // The hindmost first, so that each takes its neighbour's value before that moves on.
    let ahead = |one: &&Held| {
        std::iter::successors(Some(*one), |one| held.iter().find(|other| one.next.as_ref() == Some(&other.element)))
            .count()
    };
    let carried = held.iter().sorted_by_key(|one| std::cmp::Reverse(ahead(one)));
    let moves = carried.filter_map(|one| Some(Stmt::assign(variable(&one.element)?, variable(one.next.as_ref()?)?)));
    let end = stores.chain(moves).collect_vec();
    nest::edit_loop(body, spelt.id, &mut |stmt| {
        let body = stmt.parts_mut().1.swap_remove(0);
        replace_in(body, &spelt.body, &variables);
        body.splice(0..0, start.clone());
        body.extend(end.clone());
        (before.clone(), Vec::new())
    });
}

/// An element in the loop's first iteration, which is not loaded if there is none.
fn at_start(unit: &Unit, counted: &Loop, element: &Expr) -> Expr {
    let start = counted.start.clone().convert(&unit.symbols[counted.index].ty);
    let first = trips::at_index(unit, element, counted.index, &start);
    if trips::constant(unit, counted).is_some() {
        return first;
    }
    let zero = Expr::int(0, Type::LONG, &element.place);
    let condition = Box::new(Expr::binary(BinaryOp::Greater, trips::range_call(unit, "trips", counted), zero.clone()));
    let kind = ExprKind::Select { condition, then: Box::new(first), otherwise: Box::new(zero.convert(&element.ty)) };
    Expr { kind, ..element.clone() }
}

/// `spelt` is `body` with its subscripts spelt out, and so tells which elements are the same.
fn replace_in(body: &mut [Stmt], spelt: &[Stmt], variables: &[(&Expr, Expr)]) {
    for (stmt, spelt) in body.iter_mut().zip(spelt) {
        let ((exprs, bodies), (spelt_exprs, spelt_bodies)) = (stmt.parts_mut(), spelt.parts());
        exprs.into_iter().zip(spelt_exprs).for_each(|(expr, spelt)| elements::replace(expr, spelt, variables));
        bodies.into_iter().zip(spelt_bodies).for_each(|(inner, spelt)| replace_in(inner, spelt, variables));
    }
}

/// The array's name, and the subscripts that tell this element from the others: `a_2_km1` for `a(i, 2, k - 1)`.
fn name(unit: &Unit, element: &Expr, all: &[Held]) -> String {
    let root = |element: &Expr| element.access().map(|access| access.symbol);
    let others = all
        .iter()
        .filter(|held| root(&held.element) == root(element))
        .map(|held| elements::subscripts(&held.element))
        .collect_vec();
    let telling = elements::subscripts(element)
        .into_iter()
        .enumerate()
        .filter(|(d, own)| others.iter().any(|other| other.get(*d) != Some(own)));
    let word = |(_, subscript): (usize, &Expr)| {
        // In `(k - 1)*n + i`, it is the `k - 1` that tells.
        let mut leaf = subscript;
        while let (Some(base), 0) = split_offset(unit, leaf)
            && let Some(first) = base.operands().first()
        {
            leaf = first;
        }
        let (base, offset) = split_offset(unit, leaf);
        let base = base.and_then(|base| base.unconverted().as_variable()).map(|index| &unit.symbols[index].name);
        match (base, offset) {
            (Some(base), 0) => base.clone(),
            (Some(base), 1..) => format!("{base}p{offset}"),
            (None, 0..) => offset.to_string(),
            (base, _) => format!("{}m{}", base.map_or("", String::as_str), -offset),
        }
    };
    root(element).map(|array| unit.symbols[array].name.clone()).into_iter().chain(telling.map(word)).join("_")
}
