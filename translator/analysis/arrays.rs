//! What a loop does with an array that it writes: separate elements, a reduction, a temporary, or a dependence.

use super::atoms::Function;
use super::dependence::{When, may_meet, must_meet};
use super::effects::has_call;
use super::liveness::Need;
use super::loops::Study;
use super::polynomial::Polynomial;
use super::scalars::common_update;
use super::trace::{Object, Reference};
use super::{Finding, LoopReduction, Order, Stride};
use crate::ir::{Aliasing, BinaryOp, Expr, Language, Layout};
use itertools::Itertools;

/// Beyond this many pairs of references, a loop is taken to have a dependence that is not certain.
const MOST_PAIRS: usize = 50_000;

struct Conflict<'c, 'a> {
    write: &'c Reference<'a>,
    other: &'c Reference<'a>,
    certain: bool,
}

impl<'c, 'a> Study<'c, 'a> {
    pub(super) fn aggregate(&mut self, object: Object, references: &[&'c Reference<'a>]) {
        let is_reduced = self.clause(object).is_some() || references.iter().any(|r| self.inner_clause(r).is_some());
        let is_decided =
            self.is_requested() || !self.facts.asserted && !self.obstacles.is_empty() && self.is_plainly_blocked();
        if is_decided {
            return;
        }
        if self.are_harmless_atomics(references) {
            self.facts.shared_scalars.extend((!object.has_elements(self.trace.unit)).then_some(object.symbol));
            return self.unprotected_read(references);
        }
        let Some(conflict) = self.conflict(references) else {
            if !object.has_elements(self.trace.unit) {
                self.facts.shared_scalars.insert(object.symbol);
            }
            return;
        };
        let is_temporary = references.iter().any(|r| !r.write) && !references.iter().any(|read| self.is_exposed(read));
        if is_reduced && !is_temporary && self.reduce_variable(object, references) {
            return;
        }
        let (reductions, rest) = self.element_reductions(references);
        let remaining =
            if reductions.is_empty() { Some(&conflict).map(|c| Conflict { ..*c }) } else { self.conflict(&rest) };
        if remaining.as_ref().is_none_or(|remaining| self.facts.asserted && !remaining.certain)
            && !reductions.is_empty()
        {
            return self.facts.reductions.extend(reductions);
        }
        let conflict = remaining.unwrap_or(conflict);
        if !self.privatise(object, references, &conflict) {
            self.settle(object, references, &conflict, is_temporary);
        }
    }

    fn is_plainly_blocked(&self) -> bool {
        self.obstacles.iter().any(|obstacle| !matches!(obstacle, super::Obstacle::Dependence { certain: false, .. }))
    }

    /// Two references that may meet in different iterations; if there are any that must, such a pair.
    fn conflict(&self, references: &[&'c Reference<'a>]) -> Option<Conflict<'c, 'a>> {
        if self.share_a_separating_subscript(references) {
            return None;
        }
        let identity = |r: &&'c Reference<'a>| (&r.location, r.guard, r.write, r.atomic, &r.stored);
        let (writes, reads): (Vec<_>, Vec<_>) = references.iter().copied().unique_by(identity).partition(|r| r.write);
        let with_reads = writes.iter().cartesian_product(&reads);
        let with_writes = writes.iter().enumerate().flat_map(|(at, a)| writes[at..].iter().map(move |b| (a, b)));
        let mut possible = None;
        for (count, (write, other)) in with_reads.chain(with_writes).enumerate() {
            let found = Conflict { write, other, certain: false };
            if count == MOST_PAIRS {
                return possible.or(Some(found));
            }
            let when = When::Across(self.scope);
            if self.is_harmless(write, other) || !may_meet(self.trace, write, other, when) {
                continue;
            }
            if !self.stores_alike(write, other) && must_meet(self.trace, write, other, when) {
                return Some(Conflict { certain: true, ..found });
            }
            possible.get_or_insert(found);
        }
        possible
    }

    /// The common case, in linear time: one subscript is the index plus the same offset everywhere.
    fn share_a_separating_subscript(&self, references: &[&Reference]) -> bool {
        let Some(first) = references.first() else { return true };
        first.location.path.iter().enumerate().any(|(position, part)| {
            let super::trace::Part::At(subscript) = part else { return false };
            let separates = subscript.split(self.counted.atom).is_some_and(|(factor, rest)| {
                factor.as_constant().is_some_and(|factor| factor != 0)
                    && self.trace.atoms.is_invariant(&rest, self.scope)
            });
            separates && references.iter().all(|other| other.location.path.get(position) == Some(part))
        })
    }

    fn is_harmless(&self, write: &'c Reference<'a>, other: &'c Reference<'a>) -> bool {
        self.are_harmless_atomics(&[write, other]) || other.write && self.is_flag(&[write, other])
    }

    /// Whether neither store depends on the iteration, so that they may well be of one value.
    fn stores_alike(&self, write: &Reference, other: &Reference) -> bool {
        let (Some(a), Some(b)) = (&write.stored, &other.stored) else { return false };
        a == b && self.trace.atoms.variation([a]).depths & self.span().bit() == 0
    }

    /// Accumulations into elements that do not move, and the references that are left.
    fn element_reductions(&self, references: &[&'c Reference<'a>]) -> (Vec<LoopReduction>, Vec<&'c Reference<'a>>) {
        let mut reductions = Vec::new();
        let mut rest = references.to_vec();
        let candidates = references.iter().filter(|write| write.write && write.update.is_some() && !write.atomic);
        for write in candidates.unique_by(|write| &write.location).take(64) {
            let Some(target) = write.expr.filter(|target| self.is_fixed(write, target)) else { continue };
            let is_own = |other: &&Reference| other.expr == Some(target) && !other.in_call && other.update.is_some();
            let (own, others): (Vec<_>, Vec<_>) = references.iter().copied().partition(is_own);
            let when = When::During(self.scope);
            let interferes = |other: &&Reference| {
                let is_same_kind = other.update == write.update && other.expr.is_some_and(|e| self.is_fixed(other, e));
                own.iter().any(|ours| match self.facts.asserted {
                    true => {
                        !is_same_kind && (must_meet(self.trace, ours, other, when) || other.location == ours.location)
                    }
                    false => !is_same_kind && may_meet(self.trace, ours, other, when),
                })
            };
            let Some(op) = common_update(&own).filter(|_| !others.iter().any(interferes)) else { continue };
            let names_it = |clause: &crate::ir::Reduction| clause.variable.base == *target;
            let around =
                self.trace.loops_around(write.scope).filter_map(|scope| self.trace.scopes[scope].counted.as_ref());
            let clauses = around.filter_map(|counted| counted.source.directive.as_ref()).flat_map(|d| &d.reductions);
            let declared =
                clauses.chain(self.context.region.iter().flat_map(|region| &region.reductions)).any(names_it);
            let (target, place) = (target.clone(), write.place.clone());
            reductions.push(LoopReduction { op, target, section: Vec::new(), declared, place });
            rest.retain(|other| !is_own(other));
        }
        (reductions, rest)
    }

    /// Whether a designator names the same element before the loop as in all of it.
    fn is_fixed(&self, reference: &Reference, designator: &Expr) -> bool {
        let location = &reference.location;
        let is_steady = |symbol| {
            let is_written = self.uses.get(&Object::variable(symbol)).is_some_and(|uses| uses.iter().any(|r| r.write));
            let changes = is_written && symbol != location.object.symbol || symbol == self.counted.source.index;
            !changes && !self.trace.is_declared_in(symbol, self.scope)
        };
        !reference.in_call
            && !location.vague
            && location.subscripts().all(|subscript| self.trace.atoms.is_invariant(subscript, self.scope))
            && !has_call(designator)
            && designator.named().into_iter().all(is_steady)
            && designator.as_variable().is_none()
    }

    /// Gives each iteration its own copy of a temporary, where that keeps the meaning.
    fn privatise(&mut self, object: Object, references: &[&'c Reference<'a>], conflict: &Conflict) -> bool {
        let symbol = &self.trace.unit.symbols[object.symbol];
        let is_gang_private = self.is_gang_private(object);
        let layout = symbol.ty.as_array().map(|array| array.layout);
        let has_known_size = !object.target && layout != Some(Layout::AssumedSize) && !symbol.optional;
        let has_one_name =
            matches!(symbol.aliasing, Aliasing::None | Aliasing::Target) && self.other_name(object).is_none();
        // A part of a larger array that belongs to an outer iteration is no temporary to copy whole.
        let outer_loops = (self.span().bit() << 1).wrapping_sub(1);
        let is_scratch = |reference: &&Reference| {
            let mut atoms = reference.location.subscripts().flat_map(|subscript| subscript.atoms());
            atoms.all(|atom| {
                !self.trace.atoms.is_exact(atom) || self.trace.atoms[atom].variation.depths & outer_loops == 0
            })
        };
        let is_possible = (is_gang_private || has_known_size && has_one_name && references.iter().all(is_scratch))
            && references.iter().all(|reference| self.is_direct(reference));
        if !is_possible {
            return false;
        }
        let is_exposed = references.iter().any(|read| self.is_exposed(read));
        if is_gang_private && self.facts.asserted && self.is_outermost_parallel() {
            let is_carried = is_exposed && conflict.certain && !conflict.other.write && self.is_exposed(conflict.other);
            let is_read_later = self.trace.references_to(object).any(|read| {
                !read.write && read.time > self.span().end && self.context.liveness.source(read) < self.span().end
            });
            if is_carried && self.has_value_on_entry(object) || is_read_later {
                return false;
            }
            self.facts.first_values.extend((is_exposed && self.has_value_on_entry(object)).then_some(object.symbol));
        } else {
            let tolerated = if self.facts.asserted { Need::Unseen } else { Need::No };
            let is_pointless = self.facts.asserted && !conflict.certain && !self.is_rewritten(references);
            if is_exposed || is_pointless || self.need(object) > tolerated {
                return false;
            }
            let write = conflict.write.place.clone();
            self.report(Finding::SharedTemporary { symbol: object.symbol, write, privatised: true });
        }
        self.facts.private.insert(object.symbol);
        true
    }

    /// Whether iterations read back what they wrote at subscripts that have nothing to do with the iteration.
    fn is_rewritten(&self, references: &[&Reference]) -> bool {
        let subscripts = references.iter().flat_map(|reference| reference.location.subscripts());
        references.iter().any(|reference| !reference.write)
            && self.trace.atoms.variation(subscripts).depths & self.span().bit() == 0
            && references.iter().all(|reference| !reference.location.vague)
    }

    /// Whether a clause of the region gives each gang a copy.
    pub(super) fn is_gang_private(&self, object: Object) -> bool {
        let mut copies =
            self.context.region.iter().flat_map(|region| region.private.iter().chain(&region.firstprivate));
        copies.any(|variable| Object::named(variable) == Some(object))
    }

    fn has_value_on_entry(&self, object: Object) -> bool {
        let mut copies = self.context.region.iter().flat_map(|region| &region.firstprivate);
        copies.any(|variable| Object::named(variable) == Some(object))
            || self.trace.references_to(object).any(|write| write.write && write.time < self.span().start)
    }

    /// Whether this loop is the one that is shared among gangs.
    fn is_outermost_parallel(&self) -> bool {
        let holder = super::loops::directive_of(self.trace, self.scope).map_or(self.scope, |(holder, _)| holder);
        let outer =
            self.trace.loops_around(holder).skip(1).filter_map(|scope| self.trace.scopes[scope].counted.as_ref());
        let mut directives = outer.filter_map(|counted| counted.source.directive.as_ref());
        self.directive.is_some_and(|own| own.gang.is_some())
            || self.directive.is_some_and(|own| own.worker.is_none() && own.vector.is_none())
                && directives.all(|directive| directive.order == Some(crate::ir::LoopOrder::Seq))
    }

    fn settle(&mut self, object: Object, references: &[&'c Reference<'a>], conflict: &Conflict, is_temporary: bool) {
        let Conflict { write, other, certain } = *conflict;
        let (symbol, place) = (object.symbol, write.place.clone());
        if !self.facts.asserted {
            if certain || self.scattered_update(references).is_none() || !self.only_counts(object, references) {
                return self.block(write, other, certain);
            }
            self.facts.counted.insert(symbol, place);
            return;
        }
        if self.is_gang_private(object) && self.is_outermost_parallel() {
            return self.block(write, other, certain);
        }
        if certain || is_temporary && self.is_rewritten(references) {
            self.report(if is_temporary && self.is_rewritten(references) {
                Finding::SharedTemporary { symbol, write: place, privatised: false }
            } else if write.update.is_some() && write.update == other.update {
                Finding::Collision { symbol, write: place }
            } else {
                Finding::Dependence { symbol, write: place, other: other.place.clone(), other_writes: other.write }
            });
            return self.block(write, other, true);
        }
        self.facts.shared_scalars.extend((!object.has_elements(self.trace.unit)).then_some(symbol));
        if let Some(write) = self.scattered_update(references) {
            self.report(Finding::IndexArray { symbol, write: write.place.clone() });
        }
    }

    /// An accumulation into an element that the data choose.
    fn scattered_update(&self, references: &[&'c Reference<'a>]) -> Option<&'c Reference<'a>> {
        let atoms = &self.trace.atoms;
        // Dividing by the step, as in `(i - 1) / width + 1`, numbers the iterations.
        let is_block_number = |atom| {
            let step = self.counted.source.step.unconverted().as_variable().map(Function::Entry);
            atoms[atom].function == Function::Integer(BinaryOp::Divide)
                && atoms[atom].operands[1]
                    .as_atom()
                    .is_some_and(|divisor| Some(&atoms[divisor].function) == step.as_ref())
        };
        let is_data = |atom| atoms.varies(atom, self.scope) && !atoms.is_exact(atom) && !is_block_number(atom);
        let is_scattered = |write: &&&Reference| {
            write.update.is_some()
                && !write.atomic
                && write.location.subscripts().flat_map(Polynomial::atoms).any(is_data)
        };
        references.iter().find(is_scattered).copied()
    }

    /// Records how far apart neighbouring iterations reach in each array that the loop steps through.
    pub(super) fn note_strides(&mut self) {
        if matches!(self.facts.order, Order::Sequential(_)) {
            return;
        }
        let (atom, atoms, scope) = (self.counted.atom, &self.trace.atoms, self.scope);
        let is_irregular = |other| atoms.varies(other, scope) && atoms[other].function != super::atoms::Function::Index;
        for reference in self.uses.values().flatten().filter(|reference| !reference.in_call) {
            let location = &reference.location;
            let mut subscripts = location.subscripts();
            let fastest =
                if self.trace.unit.language == Language::C { subscripts.next_back() } else { subscripts.next() };
            let Some(fastest) = fastest.filter(|_| location.path.len() == location.subscripts().count()) else {
                continue;
            };
            let moves_elsewhere = subscripts.any(|subscript| subscript.mentions(atom));
            let stride = match fastest.split(atom).map(|(factor, _)| Stride::of_factor(&factor)) {
                _ if fastest.atoms().any(is_irregular) => Stride::Unknown,
                _ if moves_elsewhere => Stride::Symbolic,
                Some(stride) => stride,
                None => Stride::Unknown,
            };
            if !self.facts.private.contains(&location.object.symbol) {
                self.facts.strides.push((location.object.symbol, reference.place.clone(), stride));
            }
        }
    }
}
