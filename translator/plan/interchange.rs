//! Moves a sequential loop inside the parallel nests that it holds, if each point keeps to its own elements.
//!
//! A sweep up the levels of a grid then takes one launch instead of one for each level, and a matrix product can be
//! tiled whatever the order of its loops. The result equals the original only if the arrays overlap no others.

use super::jumps::Gotos;
use super::own_elements::{self, Part};
use super::planner::{Planner, is_comment};
use super::{elements, nest, overlap, uses};
use crate::analysis::{LoopFacts, Order, Symbols};
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

/// More would make a kernel that needs too many registers.
const MOST_NESTS: usize = 8;

/// Parallel loops with only scalar statements between them.
struct Nest<'a> {
    loops: Vec<&'a Loop>,
    /// Those statements, which every point will repeat.
    prelude: Vec<Stmt>,
}

impl Nest<'_> {
    fn body(&self) -> &[Stmt] {
        &self.loops[self.loops.len() - 1].body
    }

    fn indices(&self) -> Vec<SymbolId> {
        self.loops.iter().map(|counted| counted.index).collect()
    }
}

/// The parallel nest with the sequential loop innermost. Whoever runs it must see to that loop's final index.
pub fn sink(planner: &mut Planner, stmt: &Stmt) -> Option<Stmt> {
    let sequential = stmt.as_loop()?;
    let (prelude, outermost) = scalars_then_loops(planner, &sequential.body)?;
    let effects = planner.effects_of(stmt);
    let written = &effects.values_written | &declared_in(std::slice::from_ref(stmt));
    if outermost.len() > MOST_NESTS || !has_fixed_bounds(planner, sequential, &written) {
        return None;
    }
    let nests: Vec<Nest> = outermost.into_iter().map(|outer| open(planner, outer, &written)).collect::<Option<_>>()?;
    let indices = nests[0].indices();
    let is_plain = !effects.has_output
        && effects.atomic.is_empty()
        && called_in(&sequential.body).is_empty()
        && overlap::can_test(planner, stmt)
        && nests.iter().all(|nest| has_same_points(planner, nest, &nests[0]));
    if !is_plain || !scalars_stay_in_point(planner, sequential, &prelude, &nests, &written) {
        return None;
    }

    let bodies: Vec<Vec<Stmt>> =
        nests.iter().map(|nest| in_terms_of(planner, nest, &indices)).collect::<Option<_>>()?;
    let spelt = |body: &Vec<Stmt>| elements::spelt_out(planner, &[&prelude[..], body].concat());
    // Independent points may all store one value to one element, which another nest would then read at the wrong step.
    let is_whole = bodies.len() == 1;
    let parts = bodies.iter().map(|body| Part { body: spelt(body), is_whole }).collect_vec();
    let all_indices: Symbols = nests.iter().flat_map(Nest::indices).collect();
    let is_index = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare(symbol) if all_indices.contains(&symbol));
    let body = prelude.iter().chain(bodies.iter().flatten()).filter(|stmt| !is_index(stmt)).cloned().collect_vec();
    let varying = &written - &Symbols::from_iter(indices.iter().copied());
    let escaping = uses::escaping(&body);
    let is_own = |array: &SymbolId| {
        !escaping.contains(array) && own_elements::are_apart(planner, &indices, &parts, *array, &varying)
    };
    let carries_scalar = !planner.effects(&body).values_exposed.is_disjoint(&(&varying - &[sequential.index].into()));
    if carries_scalar || !effects.contents_written.iter().all(is_own) {
        return None;
    }
    let innermost = Stmt::new(StmtKind::Loop(Box::new(Loop { body, ..sequential.clone() })), &stmt.place);
    Some(wrap_in_nest(planner, innermost, &nests, &written))
}

/// The statements of a body that only sets scalars and then runs loops.
fn scalars_then_loops<'a>(planner: &Planner, body: &'a [Stmt]) -> Option<(Vec<Stmt>, Vec<&'a Loop>)> {
    let (mut scalars, mut loops) = (Vec::new(), Vec::new());
    for stmt in body {
        match &stmt.kind {
            StmtKind::Loop(counted) => loops.push(&**counted),
            StmtKind::Comment(_) | StmtKind::Declare(_) => scalars.push(stmt.clone()),
            StmtKind::Assign { target, .. } if loops.is_empty() && planner.is_value(target.as_variable()?) => {
                scalars.push(stmt.clone())
            }
            StmtKind::Block(inner) => {
                let (more_scalars, more_loops) = scalars_then_loops(planner, inner)?;
                (loops.is_empty() || more_scalars.iter().all(is_comment)).then_some(())?;
                scalars.extend(more_scalars);
                loops.extend(more_loops);
            }
            _ => return None,
        }
    }
    (!loops.is_empty()).then_some((scalars, loops))
}

fn has_fixed_bounds(planner: &Planner, counted: &Loop, written: &Symbols) -> bool {
    let bounds = [&counted.start, &counted.limit, &counted.step];
    bounds.iter().all(|bound| planner.host_can_evaluate(bound) && bound.named().is_disjoint(written))
}

fn can_lead(planner: &mut Planner, counted: &Loop, written: &Symbols) -> bool {
    has_fixed_bounds(planner, counted, written) && nest::is_candidate(planner, counted) && {
        let LoopFacts { reductions, first_values, last_values, shared_scalars, .. } = &planner.loops[&counted.id];
        reductions.is_empty() && first_values.is_empty() && last_values.is_empty() && shared_scalars.is_empty()
    }
}

fn open<'a>(planner: &mut Planner, outer: &'a Loop, written: &Symbols) -> Option<Nest<'a>> {
    let mut nest = can_lead(planner, outer, written).then(|| Nest { loops: vec![outer], prelude: Vec::new() })?;
    while let Some((scalars, loops)) = scalars_then_loops(planner, &nest.loops[nest.loops.len() - 1].body)
        && let [inner] = loops[..]
        && can_lead(planner, inner, written)
    {
        nest.prelude.extend(scalars);
        nest.loops.push(inner);
    }
    Some(nest)
}

fn has_same_points(planner: &Planner, a: &Nest, b: &Nest) -> bool {
    let head = |l: &&Loop| (l.start.clone(), l.limit.clone(), l.step.clone(), l.end, &planner.unit.symbols[l.index].ty);
    a.loops.iter().map(head).eq(b.loops.iter().map(head))
}

/// Whether each variable that the loop sets is a scalar that serves either the statements between the loops, or
/// single points.
fn scalars_stay_in_point(
    planner: &Planner,
    sequential: &Loop,
    prelude: &[Stmt],
    nests: &[Nest],
    written: &Symbols,
) -> bool {
    let Some(facts) = planner.loops.get(&sequential.id) else { return false };
    let own = &(&facts.private | &declared_in(&sequential.body)) | &[sequential.index].into();
    let is_scalar = |symbol: &SymbolId| planner.is_value(*symbol) && planner.unit.symbols[*symbol].ty.is_scalar();
    let preludes = prelude.iter().chain(nests.iter().flat_map(|nest| &nest.prelude));
    let assignments = preludes.filter(|stmt| matches!(stmt.kind, StmtKind::Assign { .. })).cloned().collect_vec();
    let (between, mut of_points) = (planner.effects(&assignments), Symbols::new());
    for nest in nests {
        let inside = planner.effects(nest.body());
        if !inside.contents_written.is_disjoint(&between.contents_read) {
            return false;
        }
        of_points.extend(inside.values_written);
    }
    let sees_only_outer_indices = |counted: &Loop, allowed: &[SymbolId]| {
        let scalars = scalars_then_loops(planner, &counted.body).map(|(scalars, _)| scalars).unwrap_or_default();
        let read = planner.effects(&scalars).values_read;
        nests.iter().flat_map(Nest::indices).all(|index| allowed.contains(&index) || !read.contains(&index))
    };
    let keeps_to_itself = |nest: &Nest| {
        let is_private = |symbol: &SymbolId| {
            nest.loops.iter().any(|counted| planner.loops[&counted.id].private.contains(symbol))
                || declared_in(&nest.loops[0].body).contains(symbol)
                || nest.loops[0].index == *symbol
        };
        let set_here = &of_points | &planner.effects(&nest.prelude).values_written;
        (&set_here & &planner.unit.named(&nest.loops[0].body)).iter().all(is_private)
            && (1..nest.loops.len())
                .all(|depth| sees_only_outer_indices(nest.loops[depth - 1], &nest.indices()[..depth]))
    };
    written.is_subset(&own)
        && own.iter().all(is_scalar)
        && facts.first_values.is_empty()
        && facts.last_values.iter().all(|symbol| *symbol == sequential.index)
        && assignments.iter().map(|stmt| stmt.parts().0[0].as_variable()).all_unique()
        && between.named.is_disjoint(&of_points)
        && sees_only_outer_indices(sequential, &[])
        && nests.iter().all(keeps_to_itself)
}

/// What one point of a nest does, with these indices in place of its own.
fn in_terms_of(planner: &mut Planner, nest: &Nest, indices: &[SymbolId]) -> Option<Vec<Stmt>> {
    let mut body = [&nest.prelude[..], nest.body()].concat();
    let (own, named) = (nest.indices(), planner.unit.named(&body));
    if !Gotos::of(&body).is_closed(&body) || indices.iter().any(|index| named.contains(index) && !own.contains(index)) {
        return None;
    }
    let place = &nest.loops[0].start.place;
    let renamed: BTreeMap<_, _> =
        own.into_iter().zip(indices).map(|(own, index)| (own, planner.unit.variable(*index, place))).collect();
    planner.unit.substitute(&mut body, &renamed);
    Some(body)
}

fn wrap_in_nest(planner: &mut Planner, mut stmt: Stmt, nests: &[Nest], written: &Symbols) -> Stmt {
    let indices = nests[0].indices();
    for (depth, model) in nests[0].loops.iter().enumerate().rev() {
        let (id, mut if_disjoint) = (planner.unit.new_loop(), Vec::new());
        for old in nests.iter().map(|nest| nest.loops[depth].id) {
            if let Order::Proved { if_disjoint: pairs } = &planner.loops[&old].order {
                if_disjoint.extend(pairs);
            }
            planner.fused.insert(old, id);
        }
        let private = written - &Symbols::from_iter(indices[..=depth].iter().copied());
        planner.loops.insert(id, LoopFacts { order: Order::Proved { if_disjoint }, private, ..LoopFacts::default() });
        let place = stmt.place.clone();
        stmt = Stmt::new(StmtKind::Loop(Box::new(Loop { id, body: vec![stmt], ..(*model).clone() })), &place);
    }
    stmt
}
