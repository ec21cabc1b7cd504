//! What a loop does with a scalar that it writes: a temporary, a reduction, a flag, or a value that it carries.

use super::atoms::Function;
use super::liveness::Need;
use super::loops::Study;
use super::trace::{Object, Reference};
use super::{Finding, LoopReduction};
use crate::ir::{Aliasing, Expr, Reduction, ReductionOp};
use itertools::Itertools;
use std::collections::HashMap;

type References<'r, 'c, 'a> = &'r [&'c Reference<'a>];

impl<'c, 'a> Study<'c, 'a> {
    pub(super) fn listed_private(&mut self, object: Object, references: References<'_, 'c, 'a>) {
        self.facts.private.insert(object.symbol);
        let writes = references.iter().copied().filter(|reference| reference.write).collect_vec();
        if object.has_elements(self.trace.unit) && !writes.is_empty() {
            return;
        }
        let exposed = references.iter().copied().filter(|read| self.is_exposed(read)).collect_vec();
        if !exposed.is_empty() && self.trace.unit.symbols[object.symbol].ty.is_scalar() {
            self.facts.first_values.insert(object.symbol);
            let write = writes.last().copied();
            if let Some((write, read)) =
                write.zip(exposed.into_iter().find(|read| self.is_surely_carried(read, &writes)))
            {
                self.carried(write, read);
            }
        }
    }

    pub(super) fn scalar(&mut self, object: Object, references: References<'_, 'c, 'a>) {
        let symbol = object.symbol;
        let (writes, reads): (Vec<_>, Vec<_>) = references.iter().copied().partition(|reference| reference.write);
        let exposed = reads.iter().copied().filter(|read| self.is_exposed(read)).collect_vec();
        let last = writes[writes.len() - 1];
        if self.are_harmless_atomics(references) && (!exposed.is_empty() || references.iter().all(|r| r.atomic)) {
            self.facts.shared_scalars.insert(symbol);
            return self.unprotected_read(references);
        }
        if references.iter().all(|reference| reference.atomic) && !exposed.is_empty() {
            return self.block(last, exposed[0], true);
        }
        if !references.iter().all(|reference| self.is_direct(reference)) {
            return self.aggregate(object, references);
        }
        let is_equivalenced = matches!(self.trace.unit.symbols[symbol].aliasing, Aliasing::Equivalence(_));
        if let Some(other) = self.other_name(object).filter(|_| is_equivalenced) {
            let (write, other_writes) = (last.place.clone(), other.write);
            self.report(Finding::Dependence { symbol, write, other: other.place.clone(), other_writes });
            return self.block(last, other, false);
        }
        let is_defined = self.context.liveness.is_defined_in(object, self.scope);
        let is_reset =
            exposed.is_empty() && (is_defined || self.clause(object).is_none_or(|(_, own)| !own) && !reads.is_empty());
        // Adding up the threads' copies of a flag would count the threads.
        let sums = self.clause(object).is_some_and(|(clause, _)| clause.op == ReductionOp::Sum);
        let is_summed_flag = sums && reads.is_empty() && self.is_flag(&writes);
        if !is_reset && !is_summed_flag && self.reduce_variable(object, references) {
            return;
        }
        if self.is_requested() && self.clause(object).is_some() && writes.iter().all(|write| write.update.is_some()) {
            let total = reads.iter().find(|read| read.update.is_none());
            self.facts.findings.extend(total.map(|read| Finding::RunningTotal { symbol, read: read.place.clone() }));
        }
        // If every iteration takes the same way to the writes, either all have set the variable or none ever does.
        let is_uniform = writes.iter().all(|write| self.is_uniform(write));
        let is_settled = |read: &Reference| {
            let in_same_inner_loop = |write: &&Reference| self.inner_loop_around(write, read).is_some();
            is_uniform && last.time < read.time && !writes.iter().any(in_same_inner_loop)
                || self.facts.asserted && writes.iter().any(|write| write.time < read.time && self.is_uniform(write))
        };
        let open = exposed.iter().copied().filter(|read| !is_settled(read)).collect_vec();
        if let Some(read) = open.iter().find(|read| self.is_surely_carried(read, &writes)) {
            if self.facts.asserted
                && self.is_flag(&writes)
                && reads.iter().all(|read| self.only_guards_writes(read, references))
            {
                self.facts.shared_scalars.insert(symbol);
                return;
            }
            return self.carried(last, read);
        }
        if let Some(read) = open.first() {
            if !self.facts.asserted {
                return self.block(last, read, false);
            }
            self.report(Finding::PossiblyCarried { symbol, write: writes[0].place.clone(), read: read.place.clone() });
        }
        // A directive is taken to mean that nothing relies on what inner loops leave in their indices.
        let is_index = writes.iter().all(|write| write.expr.is_none());
        let tolerated = if is_index { Need::Unseen } else { Need::Doubtful };
        let has_last_value = is_defined || is_uniform;
        let is_needed = self.need(object) > if self.facts.asserted && !has_last_value { tolerated } else { Need::No };
        if is_needed && !has_last_value {
            if reads.is_empty() && self.is_flag(&writes) && (self.facts.asserted || self.is_result(object)) {
                self.facts.shared_scalars.insert(symbol);
            } else {
                self.report(Finding::LastValue { symbol, write: last.place.clone() });
                self.block(last, last, self.facts.asserted);
            }
            return;
        }
        self.facts.private.insert(symbol);
        self.facts.last_values.extend(is_needed.then_some(symbol));
        self.facts.first_values.extend((!exposed.is_empty() || is_needed && !is_defined).then_some(symbol));
    }

    fn carried(&mut self, write: &Reference, read: &Reference) {
        let object = write.location.object;
        let before = self.trace.references_to(object).rfind(|other| other.write && other.time < self.span().start);
        self.report(Finding::Carried {
            symbol: object.symbol,
            write: write.place.clone(),
            read: read.place.clone(),
            before: before.map(|before| before.place.clone()),
        });
        self.block(write, read, true);
    }

    /// Whether the host gets the variable, which therefore lives in memory that all threads see.
    fn is_result(&self, object: Object) -> bool {
        self.context.region.is_some()
            && !self.trace.declared.contains_key(&object.symbol)
            && (self.context.need)(object) != Need::No
    }

    /// Whether the order of atomic accesses is the program's own business, or cannot matter.
    pub(super) fn are_harmless_atomics(&self, references: References) -> bool {
        if self.facts.asserted {
            return references.iter().all(|reference| reference.atomic || !reference.write);
        }
        // Outside `kernels`, a loop with no directive runs in order, and the order decides how reals are rounded.
        let may_reorder = self.directive.is_some() || self.context.region.is_some() && !self.context.trusts_directives;
        let rounds = |op| {
            matches!(op, ReductionOp::Sum | ReductionOp::Product)
                && references.iter().any(|reference| !reference.ty.is_integer())
        };
        references.iter().all(|reference| reference.atomic)
            && common_update(references).is_some_and(|op| may_reorder || !rounds(op))
    }

    /// Keeps the loop in order if it uses a plain read of what all its iterations change atomically.
    ///
    /// A read in a condition is let be: programs test first to save themselves the atomic.
    pub(super) fn unprotected_read(&mut self, references: References) {
        let is_common = |write: &&&Reference| {
            let location = &write.location;
            !location.vague
                && location
                    .subscripts()
                    .chain(&location.pointer)
                    .all(|at| self.trace.atoms.is_invariant(at, self.scope))
        };
        let writes: HashMap<_, _> =
            references.iter().filter(|write| write.write).filter(is_common).map(|w| (&w.location, w)).collect();
        let mut plain = references.iter().filter(|read| !read.atomic && !read.in_condition);
        if let Some((write, read)) = plain.find_map(|read| Some((writes.get(&read.location)?, read))) {
            let symbol = write.location.object.symbol;
            self.report(Finding::UnprotectedRead { symbol, write: write.place.clone(), read: read.place.clone() });
            self.block(write, read, true);
        }
    }

    /// Whether all writes store one and the same value.
    pub(super) fn is_flag(&self, writes: References) -> bool {
        let stored = writes.iter().map(|write| write.stored.as_ref()).all_equal_value().ok().flatten();
        stored.is_some_and(|stored| self.trace.atoms.is_invariant(stored, self.scope))
    }

    /// Whether nothing else in the loop is written after a read, as in `if (.not. found .and. c) found = .true.`
    fn only_guards_writes(&self, read: &Reference, own: References) -> bool {
        let others = &self.trace.references[self.span().references.clone()];
        let is_own = |other: &Reference| other.location.object == own[0].location.object;
        others.iter().all(|other| !other.write || is_own(other) || other.time < read.time && other.scope == self.scope)
    }

    /// Whether a reference reaches the same storage in every iteration, or is made in none.
    fn is_uniform(&self, reference: &Reference) -> bool {
        let atoms = &self.trace.atoms;
        let is_alike = |atom| {
            !atoms.varies(atom, self.scope) || atoms[atom].function == Function::Index && atom != self.counted.atom
        };
        let moves = |part: &Expr| part.as_variable().is_some_and(|symbol| symbol != reference.location.object.symbol);
        let is_fixed =
            !reference.location.vague || !reference.in_call && reference.expr.is_some_and(|expr| !expr.any(&moves));
        is_fixed
            && self.trace.conditions(reference.guard, self.span().guard).flat_map(|c| c.value.atoms()).all(is_alike)
    }

    /// The innermost loop inside this one that holds both references.
    fn inner_loop_around(&self, a: &Reference, b: &Reference) -> Option<usize> {
        let mut inner = self.trace.loops_around(a.scope).take_while(|scope| *scope > self.scope);
        inner.find(|scope| self.trace.scopes[*scope].contains(b.time))
    }

    /// Whether the code makes no sense unless an exposed read sees what an earlier iteration wrote.
    fn is_surely_carried(&self, read: &Reference, writes: References) -> bool {
        let trace = self.trace;
        let reaches = |write: &&&Reference| write.location.path.iter().zip(&read.location.path).all(|(a, b)| a == b);
        let (earlier, later): (Vec<&Reference>, Vec<_>) =
            writes.iter().filter(reaches).partition(|w| w.time < read.time);
        let Some(first) = earlier.first() else {
            // A write later in an inner loop may come first all the same, if a condition holds the read back.
            let is_held_back = |scope: usize| {
                let guards = trace.guards_around(read.guard).take_while(|guard| *guard > trace.scopes[scope].guard);
                read.update.is_none() && { guards }.any(|guard| trace.guards[guard].branch.is_some())
            };
            let is_repeated =
                trace.cycles.iter().any(|cycle| cycle.contains(&read.time)) && read.guard > self.span().guard;
            return later.iter().any(|write| !self.inner_loop_around(write, read).is_some_and(is_held_back))
                && (!is_repeated || read.update.is_some());
        };
        // One `if` sets the variable, and the read does not depend on it.
        earlier.iter().all(|write| write.guard == first.guard && trace.scopes[write.scope].contains(read.time))
            && trace.common_guard(first.guard, read.guard) == read.guard
            && read.guard <= trace.scopes[first.scope].guard
            && !self.is_uniform(first)
    }

    /// Makes a reduction of a whole variable, or of the part that a clause names, if it is one.
    pub(super) fn reduce_variable(&mut self, object: Object, references: References<'_, 'c, 'a>) -> bool {
        let (unit, symbol) = (self.trace.unit, object.symbol);
        let recognised = common_update(references);
        let outer = self.clause(object);
        let inner = references.iter().find_map(|reference| self.inner_clause(reference));
        let clause = outer.map(|(clause, _)| clause).or(inner);
        let write =
            references.iter().find_or_first(|reference| reference.write).map_or(self.counted.place, |w| w.place);
        let op = match (recognised, clause) {
            (Some(op), None) if unit.symbols[symbol].ty.is_scalar() && !object.target => op,
            (Some(op), Some(clause)) => {
                if !is_alike(op, clause.op) {
                    self.report(Finding::WrongOperator { symbol, write: write.clone(), written: clause.op, used: op });
                }
                op
            }
            (None, Some(clause)) if self.trusts(clause, outer, references) => clause.op,
            _ => return false,
        };
        if !references.iter().all(|reference| self.is_direct(reference)) {
            return false;
        }
        let reduction = LoopReduction {
            op,
            target: clause.map_or_else(|| unit.variable(symbol, write), |clause| clause.variable.base.clone()),
            section: clause.map(|clause| clause.variable.section.clone()).unwrap_or_default(),
            declared: clause.is_some(),
            place: write.clone(),
        };
        self.facts.reductions.push(reduction);
        true
    }

    /// Whether a clause vouches for statements that do not look like its operation.
    fn trusts(&self, clause: &Reduction, outer: Option<(&Reduction, bool)>, references: References) -> bool {
        let sums = |reference: &&Reference| matches!(reference.update, Some(ReductionOp::Sum | ReductionOp::Product));
        let (writes, reads): (Vec<&Reference>, Vec<_>) = references.iter().partition(|reference| reference.write);
        let reads_running_total = writes.iter().all(sums) && !reads.iter().all(sums);
        let is_vouched_for = |reference: &&Reference| {
            reference.update == Some(clause.op)
                || self.inner_clause(reference).is_some_and(|inner| inner.op == clause.op)
        };
        let is_trusted =
            outer.is_some_and(|(_, own)| own || self.facts.asserted) || references.iter().all(is_vouched_for);
        is_trusted && !reads_running_total
    }
}

/// The operation with which all the references accumulate.
pub fn common_update(references: References) -> Option<ReductionOp> {
    references.iter().map(|reference| reference.update).all_equal_value().ok().flatten()
}

/// On truth values, the bitwise operators are the logical ones.
fn is_alike(a: ReductionOp, b: ReductionOp) -> bool {
    use ReductionOp::*;
    a == b || matches!((a, b), (And, BitAnd) | (BitAnd, And) | (Or, BitOr) | (BitOr, Or))
}
