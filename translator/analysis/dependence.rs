//! Whether two references can reach the same storage.

use super::polynomial::{Atom, Polynomial};
use super::solver::{self, Constraint};
use super::trace::{Part, Reference, Trace};
use itertools::Itertools;

/// Which executions of two references are compared.
#[derive(Clone, Copy)]
pub enum When {
    /// Different iterations of this loop, in one iteration of those around it.
    Across(usize),
    /// Any iterations of this loop.
    During(usize),
    /// One iteration of the loops around both, and where given, different values of two other loops' atoms.
    Together(Option<(Atom, Atom)>),
}

/// Conditions beyond this many are left out of a system.
const MOST_CONDITIONS: usize = 40;

/// A dependence is certain even if it needs this many more iterations than the loops are known to have.
const SLACK: i128 = 8;

struct Problem {
    /// Each is zero where the subscripts are equal.
    differences: Vec<Polynomial>,
    /// What holds when both references run.
    context: Vec<Constraint>,
}

/// False only if they never meet. Storage behind an unknown pointer is taken to be the object's own.
pub fn may_meet(trace: &Trace, a: &Reference, b: &Reference, when: When) -> bool {
    Problem::new(trace, a, b, when).is_some_and(|problem| {
        let equations = problem.equations(trace, true);
        solver::may_hold(&[equations, problem.context].concat())
    })
}

/// True only if they meet whenever the loops run long enough, whatever the data.
pub fn must_meet(trace: &Trace, a: &Reference, b: &Reference, when: When) -> bool {
    let inner = |reference: &Reference| match when {
        When::Across(scope) | When::During(scope) => (scope, trace.scopes[scope].guard),
        When::Together(_) => (trace.loops_around(reference.scope).last().unwrap_or(usize::MAX), 0),
    };
    let is_sure = |reference: &Reference| {
        let (scope, guard) = inner(reference);
        let branches = trace.guards_around(reference.guard).take_while(|inner| *inner > guard);
        let conditions = branches.map(|guard| &trace.guards[guard]).filter(|guard| guard.bounds_of.is_none());
        let atoms = conditions.flat_map(|guard| &guard.constraints).flat_map(|c| c.value.atoms());
        let in_subscripts = reference.location.subscripts().flat_map(Polynomial::atoms);
        !reference.location.vague
            && trace.conditions(reference.guard, 0).count() <= MOST_CONDITIONS
            && atoms.chain(in_subscripts).all(|atom| trace.atoms.is_exact(atom) || !trace.atoms.varies(atom, scope))
    };
    is_sure(a)
        && is_sure(b)
        && Problem::new(trace, a, b, when).is_some_and(|problem| {
            let system = [problem.equations(trace, false), problem.context.clone()].concat();
            solver::must_hold(&system, &problem.context, SLACK, &|atom| trace.atoms.is_exact(atom))
        })
}

impl Problem {
    /// `None` if it is plain that they never meet.
    fn new(trace: &Trace, a: &Reference, b: &Reference, when: When) -> Option<Problem> {
        if a.location.pointer_depth != b.location.pointer_depth {
            return None;
        }
        let scope = if let When::Across(scope) | When::During(scope) = when { scope } else { usize::MAX };
        let other = |value: &Polynomial| trace.atoms.in_other_iteration(value, scope);
        let distinct = match when {
            When::Across(scope) => trace.scopes[scope].counted.as_ref().map(|own| (own.atom, own.atom.other())),
            When::During(_) => None,
            When::Together(atoms) => atoms,
        };
        let distinct = distinct.map(|(ours, theirs)| Constraint::equal(&ours.into(), &theirs.into()).negated());
        let mut differences = Vec::new();
        for parts in a.location.path.iter().zip(&b.location.path) {
            match parts {
                (Part::At(ours), Part::At(theirs)) => differences.push(ours - &other(theirs)),
                (Part::Field(ours), Part::Field(theirs)) if ours != theirs => return None,
                (Part::Field(_), Part::Field(_)) => {}
                _ => break,
            }
        }
        let is_never_zero = |difference: &Polynomial| {
            difference.as_constant().is_some_and(|constant| constant != 0)
                || distinct.as_ref().is_some_and(|distinct| distinct.value == *difference)
        };
        if differences.iter().any(is_never_zero) {
            return None;
        }
        let ours = trace.conditions(a.guard, 0).take(MOST_CONDITIONS).cloned();
        let theirs = trace.conditions(b.guard, 0).take(MOST_CONDITIONS).map(|constraint| constraint.map(other));
        let mut context = ours.chain(theirs).unique().collect_vec();
        let (conditions, equations) = (context.len(), differences.len());
        context.extend(differences.iter().cloned().map(Constraint::zero));
        trace.atoms.add_facts(&mut context, scope);
        context.drain(conditions..conditions + equations);
        context.extend(distinct);
        trace.atoms.sharpen_quotients(&mut context, scope);
        Some(Problem { differences, context })
    }

    /// Equations that follow from equal subscripts if `necessary`, or else from which equal subscripts follow.
    fn equations(&self, trace: &Trace, necessary: bool) -> Vec<Constraint> {
        let mut known = self.context.clone();
        known.extend(self.differences.iter().cloned().map(Constraint::zero));
        let mut pending = self.differences.clone();
        // Where two atoms must be equal, so are their products with anything.
        for position in 0..pending.len() {
            if let [(a, 1 | -1), (b, _)] = pending[position].terms()
                && let (&[a], &[b]) = (&a[..], &b[..])
                && pending[position].substitute(b, &a.into()).is_zero()
            {
                let others = pending.iter_mut().enumerate().filter(|(other, _)| *other != position);
                others.for_each(|(_, other)| *other = other.substitute(b, &a.into()));
            }
        }
        let mut equations = Vec::new();
        while let Some(difference) = pending.pop() {
            // A linearised subscript `n * i + j` is two subscripts, if `j` stays within `n`.
            let separates = |(stride, (_, rest)): &(Polynomial, (Polynomial, Polynomial))| {
                !necessary
                    || [rest.clone(), -rest].iter().all(|rest| solver::implies(&known, &Constraint::less(rest, stride)))
            };
            let splits =
                strides(trace, &difference).into_iter().map(|stride| (stride.clone(), difference.divide(&stride)));
            match splits.filter(|(_, (quotient, _))| !quotient.is_zero()).find(separates) {
                Some((_, (quotient, rest))) if equations.len() + pending.len() < 16 => pending.extend([quotient, rest]),
                _ => equations.push(Constraint::zero(difference)),
            }
        }
        equations
    }
}

/// The factors of loop indices that are not constants, simplest first, each with a positive leading term.
fn strides(trace: &Trace, value: &Polynomial) -> Vec<Polynomial> {
    let is_index = |atom: &Atom| trace.atoms[*atom].variation.scope != 0;
    let factors = value.atoms().filter(is_index).unique().filter_map(|atom| Some(value.split(atom)?.0));
    let factors = factors.filter(|factor| factor.as_constant().is_none());
    let degree = |factor: &Polynomial| factor.terms().iter().map(|(atoms, sign)| (atoms.len(), *sign > 0)).max();
    let positive = factors.map(|factor| if degree(&factor).is_some_and(|(_, up)| up) { factor } else { -&factor });
    // In `i * n`, it is `n` that is the stride, even where it changes in an outer loop.
    positive.unique().sorted_by_key(|factor| (trace.atoms.variation([factor]).scope, degree(factor))).collect()
}
