//! Whether what a read sees has always been written since a given time.
//!
//! Each earlier write is turned into the conditions under which it has stored the very element that is read.
//! The read is covered if it cannot happen while all of those fail.

use super::atoms::Function;
use super::polynomial::{Atom, Polynomial};
use super::solver::{self, Constraint};
use super::trace::{Object, Part, Reference, Time, Trace};
use crate::ir::Type;
use itertools::Itertools;

/// A read, real or imagined.
#[derive(Clone)]
pub struct Read {
    pub object: Object,
    pub path: Vec<Part>,
    pub time: Time,
    pub scope: usize,
    pub guard: usize,
    /// What holds besides the guard.
    pub given: Vec<Constraint>,
}

impl Read {
    pub fn of(reference: &Reference) -> Read {
        let Reference { location, time, scope, guard, .. } = reference;
        let (object, path) = (location.object, location.path.clone());
        Read { object, path, time: *time, scope: *scope, guard: *guard, given: Vec::new() }
    }

    /// Of a whole object, at the end of each iteration of a loop.
    pub fn at_end(trace: &Trace, object: Object, scope: usize) -> Read {
        let (time, guard) = (trace.scopes[scope].end, trace.scopes[scope].guard);
        Read { object, path: Vec::new(), time, scope, guard, given: Vec::new() }
    }
}

const MOST_REFERENCES: usize = 2000;
const MOST_WRITES: usize = 200;
const MOST_TRIALS: usize = 300;

/// Whether writes at `floor` or later cover a read of a value of this type.
pub fn is_covered(trace: &Trace, read: &Read, ty: &Type, floor: Time) -> bool {
    is_covered_whole(trace, read, floor) || is_covered_in_parts(trace, read, ty, floor)
}

/// A record or an array may have been written a member or an element at a time.
fn is_covered_in_parts(trace: &Trace, read: &Read, ty: &Type, floor: Time) -> bool {
    let mut part = read.clone();
    let mut subscript = |lower: Option<i128>, upper: Option<i128>| {
        let probe = Polynomial::from(*trace.probes.get(part.path.len())?);
        part.given.extend([Constraint::at_most(&lower?.into(), &probe), Constraint::at_most(&probe, &upper?.into())]);
        part.path.push(Part::At(probe));
        Some(())
    };
    let constant = |bound: Option<&crate::ir::Expr>| bound.and_then(|bound| bound.constant(trace.unit));
    let is_indexed = match ty {
        Type::Record(record) => {
            let record = &trace.unit.records[*record];
            return !record.is_union
                && record.fields.iter().enumerate().all(|(position, field)| {
                    let path = [&read.path[..], &[Part::Field(position)]].concat();
                    !field.indirect && is_covered(trace, &Read { path, ..read.clone() }, &field.ty, floor)
                });
        }
        Type::Row { length, .. } => subscript(Some(0), constant(length.as_deref()).map(|length| length - 1)).is_some(),
        Type::Array(array) => {
            array.dimensions.iter().all(|d| subscript(constant(d.lower.as_ref()), constant(d.upper.as_ref())).is_some())
        }
        _ => false,
    };
    is_indexed && ty.indexed().is_some_and(|element| is_covered(trace, &part, element, floor))
}

fn is_covered_whole(trace: &Trace, read: &Read, floor: Time) -> bool {
    let around = trace.loops_around(read.scope).collect_vec();
    let repeated = around.iter().copied().filter(|scope| trace.scopes[*scope].before >= floor).collect_vec();
    let ceiling = repeated.last().map_or(read.time, |outermost| trace.scopes[*outermost].end);
    let positions = trace.objects.get(&read.object).map_or(&[][..], Vec::as_slice);
    let position_at = |time: Time| positions.partition_point(|position| trace.references[*position].time < time);
    let (first, now, last) = (position_at(floor), position_at(read.time.max(floor)), position_at(ceiling.max(floor)));
    let nearest_first = positions[first..now].iter().rev().chain(&positions[now..last.max(now)]);
    // An accumulation reads its target, so it is never the first to give that a value.
    let writes = nearest_first.take(MOST_REFERENCES).map(|position| &trace.references[*position]).filter(|write| {
        write.write
            && write.update.is_none()
            && !write.location.vague
            && write.location.pointer.is_none()
            && may_match(write, read)
    });
    let mut covers = Vec::new();
    for write in writes.take(MOST_WRITES) {
        let loops = trace.loops_around(write.scope).collect_vec();
        let own = loops.iter().take_while(|scope| !around.contains(scope)).count();
        if write.time < read.time {
            covers.extend(conditions(trace, write, read, &loops[..own], false));
        }
        for common in (own..loops.len()).filter(|common| repeated.contains(&loops[*common])) {
            covers.extend(conditions(trace, write, read, &loops[..=common], true));
        }
        if covers.last().is_some_and(Vec::is_empty) {
            return true;
        }
    }
    if covers.is_empty() {
        return false;
    }
    let mut known = trace.conditions(read.guard, 0).take(48).chain(&read.given).cloned().collect_vec();
    let (conditions, claims) = (known.len(), covers.iter().map(Vec::len).sum::<usize>());
    known.extend(covers.iter().flatten().cloned());
    trace.atoms.add_facts(&mut known, 0);
    known.drain(conditions..conditions + claims);
    covers.sort_by_key(Vec::len);
    !may_escape(&mut known, &covers, &mut { MOST_TRIALS })
}

fn may_match(write: &Reference, read: &Read) -> bool {
    let agree = |parts: (&Part, &Part)| match parts {
        (Part::At(a), Part::At(b)) => a == b || a.as_constant().is_none() || b.as_constant().is_none(),
        (a, b) => a == b,
    };
    write.location.path.len() <= read.path.len() && write.location.path.iter().zip(&read.path).all(agree)
}

/// Whether what is known may hold while each cover fails.
fn may_escape(known: &mut Vec<Constraint>, covers: &[Vec<Constraint>], trials: &mut usize) -> bool {
    let Some((cover, rest)) = covers.split_first() else { return true };
    *trials = trials.saturating_sub(1);
    if *trials == 0 {
        return true;
    }
    if !solver::may_hold(&[&known[..], cover].concat()) {
        return solver::may_hold(known) && may_escape(known, rest, trials);
    }
    let before = known.len();
    let escapes = cover.iter().any(|condition| {
        if known.contains(condition) {
            return false;
        }
        known.push(condition.negated());
        let escapes = solver::may_hold(known) && may_escape(known, rest, trials);
        known.pop();
        known.push(condition.clone());
        escapes
    });
    known.truncate(before);
    escapes
}

/// When `write` has stored what `read` reads, in iterations of the `free` loops that are chosen here.
/// These are listed innermost first; if `earlier`, the last is around the read too.
fn conditions(trace: &Trace, write: &Reference, read: &Read, free: &[usize], earlier: bool) -> Option<Vec<Constraint>> {
    let outermost = free.last().copied().unwrap_or(usize::MAX);
    let chosen = |value: &Polynomial| trace.atoms.in_other_iteration(value, outermost);
    let loops: Vec<_> = free.iter().map(|scope| trace.scopes[*scope].counted.as_ref()).collect::<Option<_>>()?;
    let mut shared = trace.common_guard(write.guard, read.guard);
    let mut system = Vec::new();
    if let Some(counted) = loops.last().filter(|_| earlier) {
        let moved = |atom: Atom| &Polynomial::from(atom) * counted.direction;
        system.push(Constraint::less(&moved(counted.atom.other()), &moved(counted.atom)));
        let bounds =
            trace.guards_around(write.guard).find(|guard| trace.guards[*guard].bounds_of == Some(outermost))?;
        shared = trace.guards[bounds].parent;
    }
    system.extend(trace.conditions(write.guard, shared).map(|constraint| constraint.map(chosen)));
    let mut equations = Vec::new();
    for parts in write.location.path.iter().zip(&read.path) {
        if let (Part::At(written), Part::At(wanted)) = parts {
            equations.push(&chosen(written) - wanted);
        }
    }
    let is_foreign = |atom: Atom| atom.is_other() && trace.atoms[atom].function != Function::Index;
    if system.iter().map(|constraint| &constraint.value).chain(&equations).flat_map(Polynomial::atoms).any(is_foreign) {
        return None;
    }
    while let Some(equation) = equations.pop() {
        let unknowns = equation.atoms().filter(|atom| atom.is_other()).sorted().dedup().collect_vec();
        let Some(outer) = unknowns.first().copied() else {
            system.push(Constraint::zero(equation));
            continue;
        };
        let (factor, rest) = equation.split(outer)?;
        if let Some(sign @ (1 | -1)) = factor.as_constant() {
            let value = &rest * -sign;
            equations.iter_mut().for_each(|other| *other = other.substitute(outer, &value));
            system.iter_mut().for_each(|other| *other = other.map(|other| other.substitute(outer, &value)));
        } else {
            // Any solution will do, so a linearised subscript is matched part by part.
            let (quotient, remainder) = equation.divide(&factor);
            if quotient.is_zero() || remainder.mentions(outer) || equations.len() > 16 {
                return None;
            }
            equations.extend([quotient, remainder]);
        }
    }
    for counted in loops {
        let first = chosen(&counted.first);
        system.iter_mut().for_each(|other| *other = other.map(|other| other.substitute(counted.atom.other(), &first)));
    }
    system.retain(|constraint| constraint.decided() != Some(true));
    let is_usable = |c: &Constraint| c.decided().is_none() && c.value.is_tame() && !c.value.atoms().any(Atom::is_other);
    system.iter().all(is_usable).then(|| system.into_iter().unique().collect())
}
