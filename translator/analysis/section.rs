//! The part of an array of unknown size that a region touches.
//!
//! The first and last elements of the result are both really touched, so copying it cannot fault where the
//! program does not. Failing that, they are touched unless the data say otherwise, as in `if (x[i] > 0) y[i] = 0`.

use super::atoms::Function;
use super::liveness::Liveness;
use super::polynomial::{Atom, Polynomial};
use super::solver::{self, Constraint, Relation};
use super::trace::{Guard, Object, Part, Trace};
use crate::ir::{BinaryOp, Expr, ExprKind, Language, Layout, Place, Span, Type};
use itertools::Itertools;
use std::collections::BTreeSet;

/// The least and the greatest subscript of a reference, which is made if all the conditions hold.
#[derive(Clone, PartialEq)]
struct Reach {
    ends: [Expr; 2],
    conditions: Vec<Constraint>,
    /// The ends, where they are polynomials.
    exact: Option<[Polynomial; 2]>,
}

/// The expression for a section doubles with each of these.
const MOST_REACHES: usize = 8;

struct Builder<'t, 'a> {
    trace: &'t Trace<'a>,
    place: &'t Place,
    /// Whether a branch that depends only on data is taken to go either way.
    ignores_data: bool,
}

/// Whether the type does not tell how many elements there are.
pub fn is_open(ty: &Type) -> bool {
    matches!(ty, Type::Pointer(_) | Type::Row { length: None, .. })
        || ty.as_array().is_some_and(|array| array.layout == Layout::AssumedSize)
}

pub fn touched(liveness: &Liveness, object: Object, place: &Place) -> Option<Span> {
    let (trace, symbol) = (liveness.trace, &liveness.trace.unit.symbols[object.symbol]);
    let span = |ignores_data| span_of(liveness, object, Builder { trace, place, ignores_data });
    // A loop that the data may end early, as at the end of a string, need not have a true limit.
    let has_true_limits = || trace.scopes.iter().all(|scope| scope.counted.is_none() || scope.early_exit.is_none());
    let has_no_size = is_open(&symbol.ty) || symbol.has_nominal_bound();
    span(false).or_else(|| (has_no_size && has_true_limits()).then(|| span(true))?)
}

fn span_of(liveness: &Liveness, object: Object, builder: Builder) -> Option<Span> {
    let trace = liveness.trace;
    if liveness.is_hidden(object) && trace.escaped.variables.contains(&object.symbol) {
        return None;
    }
    let slowest = match trace.unit.language {
        Language::C => 0,
        Language::Fortran => trace.shapes.get(&object.symbol)?.len().checked_sub(1)?,
    };
    let mut uses = BTreeSet::new();
    for reference in trace.references_to(object) {
        let Part::At(subscript) = reference.location.path.get(slowest)? else { return None };
        uses.insert((subscript, reference.guard));
    }
    let (mut reaches, mut doubtful) = (Vec::<Reach>::new(), Vec::new());
    for (subscript, guard) in join_arms(trace, uses) {
        match builder.reach(subscript, guard) {
            Some(reach) => add(&mut reaches, reach),
            None => doubtful.push((subscript, guard)),
        }
    }
    let is_inside = |(subscript, guard): &(&Polynomial, usize)| {
        let mut known = trace.conditions(*guard, 0).cloned().collect_vec();
        known.push(Constraint::at_most(subscript, subscript));
        trace.atoms.add_facts(&mut known, 0);
        let follows = |claim: &Constraint| solver::implies(&known, claim);
        let made = || reaches.iter().filter(|r| r.conditions.iter().all(follows)).filter_map(|r| r.exact.as_ref());
        made().any(|[least, _]| follows(&Constraint::at_most(least, subscript)))
            && made().any(|[_, greatest]| follows(&Constraint::at_most(subscript, greatest)))
    };
    (doubtful.iter().all(is_inside) && reaches.len() <= MOST_REACHES).then(|| builder.span(&reaches))?
}

/// What both arms of a branch touch is touched whichever way it goes.
fn join_arms<'t>(trace: &Trace, mut uses: BTreeSet<(&'t Polynomial, usize)>) -> Vec<(&'t Polynomial, usize)> {
    let mut joined: Vec<(&Polynomial, usize)> = Vec::new();
    while let Some((subscript, guard)) = uses.pop_last() {
        let own = &trace.guards[guard];
        let opposite = own.branch.clone().map(|(truth, holds)| (truth, !holds));
        let is_other_arm = |other: usize| {
            opposite.is_some() && trace.guards[other].parent == own.parent && trace.guards[other].branch == opposite
        };
        if joined.iter().any(|(other, arm)| *other == subscript && is_other_arm(*arm)) {
            uses.insert((subscript, own.parent));
        }
        joined.push((subscript, guard));
    }
    let is_implied = |(subscript, guard): &(&Polynomial, usize)| {
        let mut outer = trace.guards_around(*guard).map(|guard| trace.guards[guard].parent);
        outer.any(|outer| joined.contains(&(subscript, outer)))
    };
    joined.iter().copied().filter(|used| !is_implied(used)).collect()
}

/// Adds a reach, or widens one that is made under the same conditions and whose ends can be compared with its own.
fn add(reaches: &mut Vec<Reach>, new: Reach) {
    let follows = |from: &[Constraint], claims: &[Constraint]| claims.iter().all(|claim| solver::implies(from, claim));
    for known in reaches.iter_mut().filter(|known| follows(&new.conditions, &known.conditions)) {
        let is_alike = follows(&known.conditions, &new.conditions);
        let (Some(ours), Some(theirs)) = (&mut known.exact, &new.exact) else { continue };
        let is_ordered = |a: &Polynomial, b: &Polynomial| solver::implies(&new.conditions, &Constraint::at_most(a, b));
        let is_inside = [is_ordered(&ours[0], &theirs[0]), is_ordered(&theirs[1], &ours[1])];
        let is_outside = [is_ordered(&theirs[0], &ours[0]), is_ordered(&ours[1], &theirs[1])];
        if (0..2).all(|end| is_inside[end] || is_alike && is_outside[end]) {
            for end in (0..2).filter(|end| !is_inside[*end]) {
                (ours[end], known.ends[end]) = (theirs[end].clone(), new.ends[end].clone());
            }
            return;
        }
    }
    if !reaches.contains(&new) {
        reaches.push(new);
    }
}

impl Builder<'_, '_> {
    fn reach(&self, subscript: &Polynomial, guard: usize) -> Option<Reach> {
        let atoms = &self.trace.atoms;
        let guards = self.trace.guards_around(guard).map(|guard| &self.trace.guards[guard]);
        let counted = guards.flat_map(|guard| guard.constraints.iter().filter(|it| !self.is_ignored(guard, it)));
        let mut system = counted.cloned().collect_vec();
        let mut ends = [subscript.clone(), subscript.clone()];
        let mut inexact = None;
        let moving = system.iter().map(|c| &c.value).chain([subscript]).flat_map(Polynomial::atoms);
        let indices = moving.filter(|atom| atoms[*atom].variation.scope != 0).sorted().rev().dedup().collect_vec();
        for index in indices {
            if atoms[index].function != Function::Index || inexact.is_some() {
                return None;
            }
            let known = system.clone();
            let (bounds, rest): (Vec<_>, Vec<_>) = system.into_iter().partition(|c| c.value.mentions(index));
            system = rest;
            let (mut lower, mut upper) = (Vec::new(), Vec::new());
            for bound in bounds {
                let (factor, rest) = bound.value.split(index)?;
                match (factor.as_constant()?, bound.relation) {
                    (1, Relation::NotNegative) => lower.push(-&rest),
                    (step, Relation::NotNegative) if step < 0 => upper.push((rest, -step)),
                    (sign @ (1 | -1), Relation::Zero) => {
                        lower.push(&rest * -sign);
                        upper.push((&rest * -sign, 1));
                    }
                    _ => return None,
                }
            }
            for (low, (high, step)) in lower.iter().cartesian_product(&upper) {
                system.push(Constraint::at_most(&(low * *step), high));
            }
            let follows = |claim: Constraint| solver::implies(&system, &claim);
            let low = lower.iter().find(|low| lower.iter().all(|other| follows(Constraint::at_most(other, low))));
            let is_least = |(high, step): &&(Polynomial, i128)| {
                upper.iter().all(|(other, by)| follows(Constraint::at_most(&(high * *by), &(other * *step))))
            };
            let high = upper.iter().find(is_least);
            for (end, wants_greatest) in [(0, false), (1, true)] {
                let (factor, rest) = ends[end].split(index)?;
                if factor.is_zero() {
                    continue;
                }
                let rises = [true, false].into_iter().find(|up| {
                    solver::implies(&known, &Constraint::at_most(&0.into(), &(&factor * if *up { 1 } else { -1 })))
                })?;
                match (rises == wants_greatest, high) {
                    (false, _) => ends[end] = ends[end].substitute(index, low?),
                    (true, Some((high, 1))) => ends[end] = ends[end].substitute(index, high),
                    // The outermost loop may have a longer step, or several limits.
                    (true, _) if low?.as_constant().is_some_and(|low| low >= 0) || upper.iter().all(|u| u.1 == 1) => {
                        let limit = |(high, step): &(Polynomial, i128)| Some(self.divided(self.expr(high)?, *step));
                        let limits: Vec<Expr> = upper.iter().map(limit).collect::<Option<_>>()?;
                        let limit = limits.into_iter().reduce(|a, b| Expr::binary(BinaryOp::Min, a, b))?;
                        let term = Expr::binary(BinaryOp::Multiply, self.expr(&factor)?, limit);
                        inexact = Some((end, Expr::binary(BinaryOp::Add, term, self.expr(&rest)?)));
                    }
                    _ => return None,
                }
            }
            system.retain(|constraint| constraint.decided() != Some(true));
        }
        let mut conditions: Vec<Constraint> = Vec::new();
        for (position, condition) in system.iter().enumerate() {
            if !solver::implies(&[&conditions[..], &system[position + 1..]].concat(), condition) {
                self.expr(&condition.value)?;
                conditions.push(condition.clone());
            }
        }
        let end = |end: usize| match &inexact {
            Some((which, expr)) if *which == end => Some(expr.clone()),
            _ => self.expr(&ends[end]),
        };
        Some(Reach { ends: [end(0)?, end(1)?], conditions, exact: inexact.is_none().then_some(ends) })
    }

    fn is_ignored(&self, guard: &Guard, condition: &Constraint) -> bool {
        self.ignores_data
            && guard.branch.is_some()
            && self.expr(&condition.value).is_none()
            && self.is_data(&condition.value)
    }

    /// Whether a value depends on loop indices only through the elements that it reads.
    fn is_data(&self, value: &Polynomial) -> bool {
        let (mut waiting, mut seen) = (Vec::from_iter(value.atoms()), BTreeSet::new());
        while let Some(atom) = waiting.pop() {
            let meaning = &self.trace.atoms[atom];
            match meaning.function {
                Function::Index => return false,
                Function::Load(_) => {}
                _ if seen.insert(atom) => waiting.extend(meaning.operands.iter().flat_map(Polynomial::atoms)),
                _ => {}
            }
        }
        true
    }

    /// From the least to the greatest subscript of the references that are made; empty if none is.
    fn span(&self, reaches: &[Reach]) -> Option<Span> {
        let join = |op: BinaryOp| move |a: Expr, b: Expr| if a == b { a } else { Expr::binary(op, a, b) };
        let extremes = [join(BinaryOp::Min), join(BinaryOp::Max)];
        let tests = reaches.iter().map(|reach| self.all(&reach.conditions)).collect_vec();
        let (mut any, mut ends) = (tests.first()?.clone(), reaches[0].ends.clone());
        for (reach, test) in reaches.iter().zip(tests).skip(1) {
            for (end, extreme) in extremes.iter().enumerate() {
                let (old, new) = (ends[end].clone(), reach.ends[end].clone());
                ends[end] = extreme(old.clone(), new.clone());
                if test != any {
                    ends[end] = self.select(&test, self.select(&any, ends[end].clone(), new), old);
                }
            }
            any = any.zip(test).map(|(any, test)| join(BinaryOp::Or)(any, test));
        }
        let [first, last] = ends;
        let before = match first.kind {
            ExprKind::Int(first) => self.int(first - 1),
            _ => Expr::binary(BinaryOp::Subtract, first.clone(), self.int(1)),
        };
        Some(Span { first: Some(first), last: Some(self.select(&any, last, before)) })
    }

    fn all(&self, conditions: &[Constraint]) -> Option<Expr> {
        let tests = conditions.iter().filter_map(|condition| {
            let op = match condition.relation {
                Relation::NotNegative => BinaryOp::GreaterEqual,
                Relation::Zero => BinaryOp::Equal,
                Relation::NotZero => BinaryOp::NotEqual,
            };
            let (left, right): (Vec<_>, Vec<_>) = condition.value.terms().iter().cloned().partition(|term| term.1 > 0);
            let right = -&Polynomial::from_iter(right);
            Some(Expr::binary(op, self.expr(&left.into_iter().collect())?, self.expr(&right)?))
        });
        tests.reduce(|a, b| Expr::binary(BinaryOp::And, a, b))
    }

    fn int(&self, value: i128) -> Expr {
        Expr::int(value, Type::LONG, self.place)
    }

    fn divided(&self, value: Expr, divisor: i128) -> Expr {
        if divisor == 1 { value } else { Expr::binary(BinaryOp::Divide, value, self.int(divisor)) }
    }

    /// No condition is one that always holds.
    fn select(&self, condition: &Option<Expr>, then: Expr, otherwise: Expr) -> Expr {
        let Some(condition) = condition.clone().filter(|_| then != otherwise) else { return then };
        let [condition, then, otherwise] = [condition, then, otherwise].map(Box::new);
        Expr::new(ExprKind::Select { condition, then, otherwise }, Type::LONG, self.place)
    }

    /// `None` unless the host can compute it from the values of scalars on entry.
    fn expr(&self, value: &Polynomial) -> Option<Expr> {
        let mut sum: Option<Expr> = None;
        for (atoms, factor) in value.terms().iter().rev().sorted_by_key(|(_, factor)| *factor < 0) {
            let magnitude = if sum.is_some() { factor.abs() } else { *factor };
            let constant = (magnitude != 1 || atoms.is_empty()).then(|| Some(self.int(magnitude)));
            let factors: Vec<Expr> =
                constant.into_iter().chain(atoms.iter().map(|atom| self.atom(*atom))).collect::<Option<_>>()?;
            let term = factors.into_iter().reduce(|a, b| Expr::binary(BinaryOp::Multiply, a, b))?;
            let op = if *factor < 0 { BinaryOp::Subtract } else { BinaryOp::Add };
            sum = Some(sum.map_or(term.clone(), |sum| Expr::binary(op, sum, term)));
        }
        Some(sum.unwrap_or_else(|| self.int(0)))
    }

    fn atom(&self, atom: Atom) -> Option<Expr> {
        let (unit, meaning) = (self.trace.unit, &self.trace.atoms[atom]);
        let op = match meaning.function {
            Function::Entry(symbol) => {
                let variable = &unit.symbols[symbol];
                let is_number = variable.ty.is_integer() || matches!(variable.ty, Type::Bool | Type::Logical(_));
                return (is_number && !variable.optional)
                    .then(|| unit.variable(symbol, self.place).convert(&Type::LONG));
            }
            Function::Bound(which, symbol, dimension) if meaning.operands.is_empty() => {
                let array = Box::new(unit.variable(symbol, self.place));
                return Some(Expr::new(ExprKind::Bound { which, array, dimension }, Type::LONG, self.place));
            }
            Function::Quotient => BinaryOp::Divide,
            Function::Integer(BinaryOp::Divide) if meaning.operands[1].as_constant().is_some() => BinaryOp::Divide,
            Function::Integer(op @ (BinaryOp::Max | BinaryOp::Min)) => op,
            _ => return None,
        };
        Some(Expr::binary(op, self.expr(&meaning.operands[0])?, self.expr(&meaning.operands[1])?))
    }
}
