//! Joins adjacent nests that run over nearly the same points and pass values only within a point.
//!
//! The C++ compiler then forwards what the first stores to the second, and loads shared operands once.

use super::elements::{self, split_offset};
use super::own_elements::{self, Part};
use super::planner::{Planner, is_comment, when};
use super::{Topic, jumps, nest, overlap};
use crate::analysis::{Effects, Order, Stride, stride};
use crate::ir::*;
use std::collections::BTreeMap;

/// Beyond this many arrays, a kernel loses more to registers than it gains.
const MOST_ARRAYS: usize = 16;
/// More save little traffic, and each costs a look at all the others.
const MOST_NESTS: usize = 8;
/// How far the bounds of two nests may differ.
const WIDEST_RIM: i128 = 8;

/// A statement, which may be several nests in one.
pub struct Fused {
    pub stmt: Stmt,
    /// Those nests, which must run instead if their arrays overlap. Empty if they cannot overlap.
    pub parts: Vec<Stmt>,
}

pub fn adjacent(planner: &mut Planner, body: Vec<Stmt>) -> Vec<Fused> {
    let mut out: Vec<Fused> = Vec::new();
    for stmt in body {
        let is_between = |other: &Fused| is_comment(&other.stmt) || starts_scalar(planner, &other.stmt);
        let previous = stmt.as_loop().and_then(|_| out.iter().rposition(|other| !is_between(other)));
        let (comments, starts): (Vec<Stmt>, Vec<Stmt>) =
            previous.iter().flat_map(|at| &out[at + 1..]).map(|other| other.stmt.clone()).partition(is_comment);
        let started = &planner.unit.named(&starts) | &declared_in(&starts);
        let previous = previous.filter(|at| {
            started.is_empty()
                || planner
                    .unit
                    .named(std::slice::from_ref(&out[*at].stmt))
                    .iter()
                    .all(|s| !started.contains(s) || planner.is_fixed(*s))
        });
        let has_room = |at: &usize| out[*at].parts.iter().filter(|part| !is_comment(part)).count() < MOST_NESTS;
        match previous.filter(has_room).and_then(|at| Some((at, fuse(planner, &out[at].stmt, &comments, &stmt)?))) {
            Some((at, fused)) => {
                let earlier = out
                    .drain(at..)
                    .take(1)
                    .flat_map(|other| if other.parts.is_empty() { vec![other.stmt] } else { other.parts });
                let parts = earlier.chain(comments).chain([stmt]).collect();
                out.extend(starts.into_iter().map(|stmt| Fused { stmt, parts: Vec::new() }));
                out.push(Fused { stmt: fused, parts });
            }
            None => out.push(Fused { stmt, parts: Vec::new() }),
        }
    }
    for Fused { stmt, parts } in out.iter_mut().filter(|fused| !fused.parts.is_empty()) {
        if overlap::test(planner, stmt).is_none() {
            parts.clear();
        }
    }
    out
}

/// Whether a statement declares a scalar or gives it a constant, as before a reduction. It can move above a nest that
/// does not name the scalar.
fn starts_scalar(planner: &Planner, stmt: &Stmt) -> bool {
    let is_scalar = |symbol: SymbolId| planner.is_value(symbol) && planner.unit.symbols[symbol].ty.is_scalar();
    match &stmt.kind {
        StmtKind::Declare(symbol) => is_scalar(*symbol),
        StmtKind::Assign { target, value } => {
            target.as_variable().is_some_and(is_scalar)
                && planner.host_can_evaluate(value)
                && value.named().into_iter().all(|symbol| planner.is_fixed(symbol))
        }
        _ => false,
    }
}

/// The tightly nested parallel loops of a statement, if no other loop is inside them.
fn simple_nest<'a>(planner: &mut Planner, stmt: &'a Stmt) -> Option<Vec<&'a Loop>> {
    let chain: Vec<&Loop> = std::iter::successors(stmt.as_loop(), |counted| nest::tight_inner(counted)).collect();
    let is_loop = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::Atomic(_));
    let body = &chain.last()?.body;
    let is_second_name = |symbol: &SymbolId| planner.aliases.contains(symbol) || planner.is_set_pointer(*symbol);
    let is_plain = !any_stmt(body, &is_loop)
        && called_in(body).is_empty()
        && !planner.unit.named(body).iter().any(is_second_name)
        && !super::uses::follows_stored_pointers(planner.unit, body);
    let is_simple = |counted: &&Loop| {
        nest::can_spread(planner, counted) && {
            let facts = &planner.loops[&counted.id];
            facts
                .reductions
                .iter()
                .all(|reduction| reduction.target.as_variable().is_some() && reduction.target.ty.is_scalar())
                && facts.last_values.is_empty()
                && facts.first_values.is_empty()
                && facts.shared_scalars.is_empty()
        }
    };
    (is_plain && chain.iter().all(is_simple)).then_some(chain)
}

fn fuse(planner: &mut Planner, first: &Stmt, between: &[Stmt], second: &Stmt) -> Option<Stmt> {
    let (ours, theirs) = (simple_nest(planner, first)?, simple_nest(planner, second)?);
    let (early, late) = (planner.effects_of(first), planner.effects_of(second));
    let pairs = || ours.iter().copied().zip(theirs.iter().copied());
    let is_fixed = |bound: &Expr| {
        planner.host_can_evaluate(bound)
            && !ours.iter().chain(&theirs).any(|counted| bound.mentions(counted.index))
            && bound.named().is_disjoint(&early.values_written)
    };
    let can_join = |(a, b): (&Loop, &Loop)| {
        let renames_safely = a.index == b.index || !planner.unit.named(std::slice::from_ref(second)).contains(&a.index);
        let same_type = planner.unit.symbols[a.index].ty == planner.unit.symbols[b.index].ty;
        same_type && renames_safely && [a, b].iter().all(|l| [&l.start, &l.limit, &l.step].into_iter().all(is_fixed))
    };
    if ours.len() != theirs.len() || !pairs().all(can_join) {
        return None;
    }
    let covering: Vec<Loop> = pairs().map(|(a, b)| covering(planner.unit, a, b)).collect::<Option<_>>()?;
    let renamed: BTreeMap<_, _> =
        pairs().map(|(a, b)| (b.index, planner.unit.variable(a.index, &second.place))).collect();
    let (mut head, mut tail) = (ours[ours.len() - 1].clone(), theirs[theirs.len() - 1].clone());
    if !declared_in(&tail.body).iter().all(|symbol| planner.unit.symbols[*symbol].ty.is_scalar()) {
        return None;
    }
    planner.unit.substitute(&mut tail.body, &renamed);
    let guards = [&ours, &theirs].map(|loops| guard(planner.unit, &covering, loops, &first.place));
    let parts = [(&head, &guards[0]), (&tail, &guards[1])]
        .map(|(counted, guard)| Part { body: elements::spelt_out(planner, &counted.body), is_whole: guard.is_none() });
    if !scalars_apart(planner, [ours[0], theirs[0]], [&early, &late])
        || !stays_in_point(planner, &ours, &parts, [&early, &late])
    {
        return None;
    }
    jumps::cycle_to_end(planner.unit, &mut head, &first.place);
    jumps::cycle_to_end(planner.unit, &mut tail, &second.place);
    let guarded =
        |(body, guard): (Vec<Stmt>, Option<Expr>)| guard.map_or(body.clone(), |guard| vec![when(guard, body)]);
    let [first_guard, second_guard] = guards;
    let body = [guarded((head.body, first_guard)), between.to_vec(), guarded((tail.body, second_guard))].concat();
    let mut fused = vec![first.clone()];
    for (depth, ((a, b), mut both)) in pairs().zip(covering).enumerate() {
        both.id = planner.unit.new_loop();
        let (mut facts, added) = (planner.loops[&a.id].clone(), planner.loops[&b.id].clone());
        facts.private.extend(added.private.into_iter().filter(|symbol| !renamed.contains_key(symbol)));
        facts.reductions.extend(added.reductions);
        match (&mut facts.order, added.order) {
            (Order::Proved { if_disjoint }, Order::Proved { if_disjoint: more }) => if_disjoint.extend(more),
            (order, Order::Proved { if_disjoint }) if !if_disjoint.is_empty() => *order = Order::Proved { if_disjoint },
            _ => {}
        }
        planner.loops.insert(both.id, facts);
        planner.fused.values_mut().filter(|into| **into == a.id).for_each(|into| *into = both.id);
        planner.fused.extend([(a.id, both.id), (b.id, both.id)]);
        nest::edit_loop(&mut fused, a.id, &mut |stmt| {
            let own = std::mem::take(stmt.parts_mut().1.swap_remove(0));
            let body = if depth + 1 == ours.len() { body.clone() } else { own };
            stmt.kind = StmtKind::Loop(Box::new(Loop { body, ..both.clone() }));
            Default::default()
        });
    }
    planner.remark(Topic::Kernel, &second.place, format!("fused with the nest at line {}", first.place.line));
    fused.pop()
}

/// The head of a loop that has the iterations of both, if they differ by a few at most.
fn covering(unit: &Unit, a: &Loop, b: &Loop) -> Option<Loop> {
    let index = &unit.symbols[a.index].ty;
    let may_widen = a.step.constant(unit) == Some(1) && matches!(index, Type::Int(4 | 8) | Type::Unsigned(8));
    let outermost = |ours: &Expr, theirs: &Expr, outward: i128| {
        let ((base, offset), (other_base, other_offset)) = (split_offset(unit, ours), split_offset(unit, theirs));
        let beyond = (other_offset - offset) * outward;
        let is_signed = matches!((index, &ours.ty), (Type::Int(_), Type::Int(_)));
        // An unsigned start may wrap round, and leave its loop empty.
        let cannot_wrap = is_signed || (ours.ty == *index && (outward > 0 || base.is_none()));
        let is_near =
            may_widen && cannot_wrap && ours.ty == theirs.ty && base == other_base && beyond.abs() <= WIDEST_RIM;
        (ours == theirs || is_near).then(|| if beyond > 0 { theirs.clone() } else { ours.clone() })
    };
    let (start, limit) = (outermost(&a.start, &b.start, -1)?, outermost(&a.limit, &b.limit, 1)?);
    (a.end == b.end && a.step == b.step).then(|| Loop { start, limit, body: Vec::new(), ..a.clone() })
}

/// The test that a point of the fused nest belongs to `own`. `None` if all do.
fn guard(unit: &Unit, covering: &[Loop], own: &[&Loop], place: &Place) -> Option<Expr> {
    let tests = covering.iter().zip(own).flat_map(|(all, own)| {
        let within = if own.end == LoopEnd::Inclusive { BinaryOp::LessEqual } else { BinaryOp::Less };
        let ends = [(&all.start, &own.start, BinaryOp::GreaterEqual), (&all.limit, &own.limit, within)];
        ends.into_iter().filter(|(all, own, _)| split_offset(unit, all) != split_offset(unit, own)).map(
            |(_, bound, op)| {
                let index = unit.variable(all.index, place);
                let ty = if index.ty == bound.ty { index.ty.clone() } else { Type::LONG };
                Expr::binary(op, index.convert(&ty), bound.clone().convert(&ty))
            },
        )
    });
    tests.reduce(|all, test| Expr::binary(BinaryOp::And, all, test))
}

/// Whether each scalar that one nest writes and the other names is private to both.
fn scalars_apart(planner: &Planner, loops: [&Loop; 2], [early, late]: [&Effects; 2]) -> bool {
    let shared = &(&early.values_written & &late.named) | &(&late.values_written & &early.named);
    let is_own = |counted: &Loop, symbol: &SymbolId| {
        counted.index == *symbol || planner.loops[&counted.id].private.contains(symbol)
    };
    let only_scalars = |counted: &Loop| {
        let facts = &planner.loops[&counted.id];
        let mut own = facts.private.iter().map(|symbol| &planner.unit.symbols[*symbol].ty);
        own.all(|ty| ty.is_scalar() && !ty.is_pointer())
    };
    // A scalar in device memory may be an array's element, too.
    let is_plain = |effects: &Effects| {
        let mut scalars = effects.values_read.union(&effects.values_written);
        !effects.writes_unknown
            && !effects.has_output
            && scalars.all(|symbol| planner.is_value(*symbol) || planner.is_fixed(*symbol))
    };
    is_plain(early)
        && is_plain(late)
        && loops.iter().all(|l| only_scalars(l) && shared.iter().all(|symbol| is_own(l, symbol)))
}

/// Whether the nests go through some array in the same way, so that one finds in the cache what the other has touched.
fn go_through_together(unit: &Unit, loops: &[&Loop], parts: &[Part; 2]) -> bool {
    let way = |element: &Expr| {
        let strides = |subscript| loops.iter().map(move |counted| stride(unit, subscript, counted.index));
        let strides: Vec<Stride> = elements::subscripts(element).into_iter().flat_map(strides).collect();
        Some((element.access()?.symbol, strides))
    };
    let [ours, theirs] = parts
        .each_ref()
        .map(|part| elements::elements(&part.body).iter().filter_map(|element| way(element.expr)).collect::<Vec<_>>());
    ours.iter().any(|one| theirs.contains(one))
}

/// Whether the nests share an array, and each point keeps to its own elements of those that either writes.
fn stays_in_point(planner: &Planner, loops: &[&Loop], parts: &[Part; 2], effects: [&Effects; 2]) -> bool {
    let [ours, theirs] = effects.map(|effects| &effects.contents_read | &effects.contents_written);
    let written = &effects[0].contents_written | &effects[1].contents_written;
    let indices: Vec<SymbolId> = loops.iter().map(|counted| counted.index).collect();
    let local =
        parts.iter().zip(effects).flat_map(|(part, effects)| &effects.values_written | &declared_in(&part.body));
    let varying = local.filter(|symbol| !indices.contains(symbol)).collect();
    let is_own = |array: &SymbolId| own_elements::are_apart(planner, &indices, parts, *array, &varying);
    go_through_together(planner.unit, loops, parts)
        && (&ours | &theirs).len() <= MOST_ARRAYS
        && (&ours & &theirs).intersection(&written).all(is_own)
}
