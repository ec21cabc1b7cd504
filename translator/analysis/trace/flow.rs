//! Traces statements: branches, loops and jumps.

use super::super::atoms::{Function, Variation};
use super::super::polynomial::Polynomial;
use super::super::solver::Constraint;
use super::super::updates::Update;
use super::{Counted, Guard, Object, Scope, Time, Tracer, Value};
use crate::analysis::Effects;
use crate::ir::{self, Atomic, Expr, Label, Loop, LoopEnd, LoopId, Place, Stmt, StmtKind, SymbolId};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

#[derive(Clone, Default)]
pub struct State {
    /// The scalars that have been assigned: their values, and a time at or after which every path assigns them.
    pub scalars: Rc<BTreeMap<SymbolId, (Rc<Value>, Time)>>,
    pub guard: usize,
    /// No path leads here.
    pub dead: bool,
}

#[derive(Clone, PartialEq)]
pub enum Target {
    Exit(LoopId),
    Cycle(LoopId),
    Label(Label),
    Return,
}

/// The jumps of one region or one call of a routine.
#[derive(Default)]
pub struct Jumps<'a> {
    pending: Vec<(Target, State)>,
    /// How many jumps to each label are still to come.
    to_come: HashMap<&'a Label, usize>,
    passed: Vec<&'a Label>,
    /// What the routine returns.
    pub results: Vec<Value>,
}

impl<'a> Jumps<'a> {
    pub fn new(body: &'a [Stmt]) -> Jumps<'a> {
        let mut jumps = Jumps::default();
        ir::walk(body, &mut |stmt| {
            if let StmtKind::Goto(label) = &stmt.kind {
                *jumps.to_come.entry(label).or_default() += 1;
            }
        });
        jumps
    }
}

/// The first jump that leaves a loop other than by finishing an iteration.
fn early_exit(id: LoopId, body: &[Stmt]) -> Option<&Place> {
    let (mut loops, mut labels, mut jumps) = (Vec::new(), Vec::new(), Vec::new());
    ir::walk(body, &mut |stmt| match &stmt.kind {
        StmtKind::Loop(inner) => loops.push(inner.id),
        StmtKind::While { id, .. } => loops.push(*id),
        StmtKind::Label(label) => labels.push(label),
        StmtKind::Exit(_) | StmtKind::Cycle(_) | StmtKind::Goto(_) | StmtKind::Return(_) => jumps.push(stmt),
        _ => {}
    });
    let leaves = |stmt: &&Stmt| match &stmt.kind {
        StmtKind::Exit(target) => !loops.contains(target),
        StmtKind::Cycle(target) => *target != id && !loops.contains(target),
        StmtKind::Goto(label) => !labels.contains(&label),
        _ => true,
    };
    jumps.into_iter().find(leaves).map(|stmt| &stmt.place)
}

impl<'a> Tracer<'a, '_> {
    fn list(&mut self, body: &'a [Stmt]) {
        let first_cycle = self.trace.cycles.len();
        for (position, stmt) in body.iter().enumerate() {
            self.fuel = self.fuel.saturating_sub(usize::from(!self.calls.is_empty()));
            match &stmt.kind {
                StmtKind::Label(label) => self.label(label, &body[position..]),
                _ => self.statement(stmt),
            }
        }
        let now = self.tick();
        self.trace.cycles[first_cycle..].iter_mut().for_each(|cycle| cycle.end = cycle.end.min(now));
    }

    fn statement(&mut self, stmt: &'a Stmt) {
        let outer_update = self.update.clone();
        self.update = Update::of(stmt).or(self.update.take());
        match &stmt.kind {
            StmtKind::Declare(symbol) => self.declare(*symbol),
            StmtKind::Alias { name, target } => self.alias(*name, target),
            StmtKind::Assign { target, value } => {
                let value = self.value(value);
                self.assign(target, value);
            }
            StmtKind::Block(body) => self.list(body),
            StmtKind::If { condition, then, otherwise } => {
                let truth = self.condition(condition);
                self.branch(&truth, |tracer| tracer.list(then), |tracer| tracer.list(otherwise));
            }
            StmtKind::Loop(counted) => self.counted_loop(counted, stmt),
            StmtKind::While { id, condition, body, step } => self.while_loop(stmt, *id, condition, [body, step]),
            StmtKind::Exit(id) => self.jump(Target::Exit(*id)),
            StmtKind::Cycle(id) => self.jump(Target::Cycle(*id)),
            StmtKind::Goto(label) => {
                self.jumps.to_come.entry(label).and_modify(|count| *count -= 1);
                self.state.dead |= self.jumps.passed.contains(&label);
                self.jump(Target::Label(label.clone()));
            }
            StmtKind::Return(value) => {
                let result = value.as_ref().map(|value| self.value(value));
                self.jumps.results.extend(result);
                self.jump(Target::Return);
            }
            StmtKind::Atomic(atomic) => self.atomic(atomic),
            kind => {
                stmt.parts().0.into_iter().for_each(|expr| _ = self.value(expr));
                if matches!(kind, StmtKind::Print { .. } | StmtKind::Stop { is_check: false, .. }) {
                    self.note_output(&stmt.place);
                }
            }
        }
        self.update = outer_update;
    }

    pub(super) fn note_output(&mut self, place: &'a Place) {
        for scope in Vec::from_iter(self.trace.loops_around(self.scope)) {
            self.trace.scopes[scope].output.get_or_insert(self.call_site.unwrap_or(place));
        }
    }

    fn atomic(&mut self, atomic: &'a Atomic) {
        self.atomic = Some(&atomic.target);
        if atomic.capture.is_some() {
            self.value(&atomic.target);
        }
        if let Some(value) = &atomic.value {
            self.value(value);
            let stored = Value::Number(self.fresh());
            self.assign(&atomic.target, stored);
        }
        self.atomic = None;
        if let Some(capture) = &atomic.capture {
            let captured = Value::Number(self.fresh());
            self.assign(&capture.into, captured);
        }
    }

    fn add_guard(&mut self, guard: Guard) {
        self.trace.guards.push(Guard { parent: self.state.guard, ..guard });
        self.state.guard = self.trace.guards.len() - 1;
    }

    /// What follows may or may not run.
    fn add_unknown_guard(&mut self) {
        let truth = self.fresh();
        self.add_guard(Guard { constraints: self.trace.atoms.consequences(&truth, true), ..Guard::default() });
    }

    fn assume(&mut self, truth: &Polynomial, holds: bool) {
        let constraints = self.trace.atoms.consequences(truth, holds);
        self.state.dead |= constraints.iter().any(|constraint| constraint.decided() == Some(false));
        self.add_guard(Guard { constraints, branch: Some((truth.clone(), holds)), ..Guard::default() });
    }

    pub(super) fn branch<T>(
        &mut self,
        truth: &Polynomial,
        then: impl FnOnce(&mut Self) -> T,
        otherwise: impl FnOnce(&mut Self) -> T,
    ) -> (T, T) {
        let before = self.state.clone();
        self.assume(truth, true);
        let first = then(self);
        let after_then = std::mem::replace(&mut self.state, before);
        self.assume(truth, false);
        let second = otherwise(self);
        self.merge(after_then);
        (first, second)
    }

    /// Joins another path with the current one.
    fn merge(&mut self, other: State) {
        if other.dead {
            return;
        }
        if self.state.dead {
            self.state = other;
            return;
        }
        let guards = &self.trace.guards;
        let common = self.trace.common_guard(self.state.guard, other.guard);
        let arm =
            |guard: usize| guards[guard].branch.clone().filter(|_| guard != common && guards[guard].parent == common);
        let choice = match (arm(self.state.guard), arm(other.guard)) {
            (Some((truth, holds)), Some((same, opposite))) if truth == same && holds != opposite => {
                Some((truth, holds))
            }
            _ => None,
        };
        let either_holds = [self.state.guard, other.guard].contains(&common);
        if !Rc::ptr_eq(&self.state.scalars, &other.scalars) {
            let ours = self.state.scalars.clone();
            let symbols = ours.keys().chain(other.scalars.keys().filter(|symbol| !ours.contains_key(symbol)));
            let is_in_scope = |symbol: &&SymbolId| {
                let is_local = self.hidden.contains(symbol) || self.trace.declared.contains_key(symbol);
                !is_local || ours.contains_key(symbol) && other.scalars.contains_key(symbol)
            };
            let merged = Vec::from_iter(symbols.filter(is_in_scope)).into_iter().map(|symbol| {
                let [(a, a_since), (b, b_since)] = [&ours, &other.scalars].map(|scalars| {
                    scalars.get(symbol).cloned().unwrap_or_else(|| (Rc::new(self.entry_value(*symbol)), 0))
                });
                let value = match (&*a, &*b, &choice) {
                    _ if Rc::ptr_eq(&a, &b) || a == b => a.clone(),
                    (Value::Number(a), Value::Number(b), Some((truth, holds))) => {
                        let (then, otherwise) = if *holds { (a, b) } else { (b, a) };
                        let operands = vec![truth.clone(), then.clone(), otherwise.clone()];
                        Rc::new(Value::Number(self.apply(Function::Select, operands)))
                    }
                    _ => Rc::new(Value::Number(self.fresh())),
                };
                (*symbol, (value, a_since.min(b_since)))
            });
            self.state.scalars = Rc::new(merged.collect());
        }
        self.state.guard = common;
        if choice.is_none() && !either_holds {
            self.add_unknown_guard();
        }
    }

    fn jump(&mut self, target: Target) {
        if !self.state.dead {
            self.jumps.pending.push((target, self.state.clone()));
        }
        self.state.dead = true;
    }

    /// Latest first, so that the arms of each branch meet.
    pub(super) fn land(&mut self, target: &Target) {
        while let Some(position) = self.jumps.pending.iter().rposition(|(pending, _)| pending == target) {
            let (_, state) = self.jumps.pending.remove(position);
            self.merge(state);
        }
    }

    /// `rest` starts with the label.
    fn label(&mut self, label: &'a Label, rest: &'a [Stmt]) {
        self.land(&Target::Label(label.clone()));
        if self.jumps.to_come.get(label).is_none_or(|count| *count == 0) {
            return;
        }
        self.jumps.passed.push(label);
        // The statements up to `last` are repeated, by jumps to this label or to others among them.
        let (mut labels, mut gotos, mut last) = (Vec::new(), Vec::new(), 0);
        for (position, stmt) in rest.iter().enumerate() {
            ir::walk(std::slice::from_ref(stmt), &mut |stmt| match &stmt.kind {
                StmtKind::Label(passed) => labels.push((passed, position)),
                StmtKind::Goto(target) => {
                    gotos.push(target);
                    if labels.iter().any(|(passed, at)| *passed == target && *at <= last) {
                        last = position;
                    }
                }
                _ => {}
            });
        }
        let is_repeated = |target: &Label| labels.iter().any(|(label, at)| *label == target && *at <= last);
        let expected = self.jumps.to_come.iter().filter(|(label, _)| is_repeated(label)).map(|(_, count)| count);
        if expected.sum::<usize>() > gotos.into_iter().filter(|target| is_repeated(target)).count() {
            return self.enter_from_anywhere();
        }
        let enters = |(target, _): &&(Target, State)| matches!(target, Target::Label(to) if is_repeated(to));
        for (_, state) in Vec::from_iter(self.jumps.pending.iter().filter(enters).cloned()) {
            self.merge(state);
        }
        let now = self.tick();
        self.trace.cycles.push(now..Time::MAX);
        self.forget(&self.setting.facts.effects(self.unit, &rest[..=last]));
    }

    /// At a label that a jump from some later block reaches, only what held when the iteration began is known.
    fn enter_from_anywhere(&mut self) {
        let (start, body) = self.iteration.clone();
        self.state = start;
        self.add_unknown_guard();
        self.forget(&self.setting.facts.effects(self.unit, body));
        for symbol in ir::declared_in(body).into_iter().filter(|s| self.unit.symbols[*s].ty.is_scalar()) {
            let unknown = Value::Number(self.fresh());
            self.set_value(symbol, unknown);
        }
        self.trace.scopes[self.scope].is_tangled = true;
    }

    /// Traces the body of a loop, a routine or a region.
    pub(super) fn body(&mut self, body: &'a [Stmt]) {
        let outer = std::mem::replace(&mut self.iteration, (self.state.clone(), body));
        self.list(body);
        self.iteration = outer;
    }

    /// Starts a loop whose body has these effects, and returns the state before it.
    fn open_scope(&mut self, effects: &Effects, early_exit: Option<&'a Place>) -> State {
        let before = self.state.clone();
        let mut scope = Scope::new(self.scope, self.trace.scopes[self.scope].depth + 1);
        (scope.before, scope.start) = (self.tick(), self.tick());
        (scope.in_call, scope.early_exit) = (!self.calls.is_empty(), early_exit);
        scope.references.start = self.trace.references.len();
        scope.assigned = effects.values_written.clone();
        self.scope = self.trace.scopes.len();
        self.trace.scopes.push(scope);
        self.forget(effects);
        before
    }

    pub(super) fn close_scope(&mut self) {
        let end = self.tick();
        let scope = &mut self.trace.scopes[self.scope];
        let assigned = self.state.scalars.iter().filter(|(_, (_, since))| *since >= scope.start);
        scope.defined = assigned.map(|(symbol, _)| *symbol).collect();
        (scope.end, scope.references.end) = (end, self.trace.references.len());
        self.trace.cycles.extend(scope.is_tangled.then_some(scope.start + 1..end));
        self.scope = scope.parent;
    }

    /// Makes the current state, and those of the jumps that left the loop, valid outside it.
    fn leave_loop(&mut self, effects: &Effects, before: &State, jumps_before: usize) {
        let mut escapes = self.jumps.pending.split_off(jumps_before.min(self.jumps.pending.len()));
        let left = self.fresh();
        let after = self.state.clone();
        for (_, state) in &mut escapes {
            self.state = State { guard: before.guard, ..state.clone() };
            self.assume(&left, true);
            self.add_unknown_guard();
            self.forget(effects);
            *state = self.state.clone();
        }
        if let [(_, only)] = &mut escapes[..] {
            only.guard = self.trace.guards[only.guard].parent;
        }
        self.state = State { guard: before.guard, ..after };
        if !escapes.is_empty() {
            self.assume(&left, false);
        }
        self.forget(effects);
        self.jumps.pending.extend(escapes);
    }

    fn while_loop(&mut self, stmt: &'a Stmt, id: LoopId, condition: &'a Expr, [body, step]: [&'a [Stmt]; 2]) {
        let effects = self.setting.facts.effects(self.unit, std::slice::from_ref(stmt));
        let jumps_before = self.jumps.pending.len();
        let before = self.open_scope(&effects, None);
        self.add_unknown_guard();
        self.trace.scopes[self.scope].guard = self.state.guard;
        let truth = self.condition(condition);
        self.branch(&truth, |_| (), |tracer| tracer.jump(Target::Exit(id)));
        self.body(body);
        self.land(&Target::Cycle(id));
        self.list(step);
        self.state.dead = true;
        self.land(&Target::Exit(id));
        self.close_scope();
        self.leave_loop(&effects, &before, jumps_before);
    }

    fn counted_loop(&mut self, source: &'a Loop, stmt: &'a Stmt) {
        let [start, limit, step] = [&source.start, &source.limit, &source.step].map(|bound| self.number(bound));
        let limit_is_exact = self.is_exact_value(&limit, &source.limit.ty);
        let start_is_exact = self.is_exact_value(&start, &source.start.ty);
        if source.owns_index {
            self.declare(source.index);
        }
        let unknown = self.fresh();
        self.assign_index(source.index, unknown, &stmt.place);
        let mut effects = self.setting.facts.effects(self.unit, &source.body);
        let jumps_before = self.jumps.pending.len();
        let early_exit = early_exit(source.id, &source.body);
        let before = self.open_scope(&effects, early_exit);

        let variation = Variation { scope: self.scope, depths: self.trace.scopes[self.scope].bit() };
        let atom = self.trace.atoms.fresh(Function::Index, variation);
        let step = step.as_constant().filter(|step| *step != 0);
        let counts = step.is_some_and(|step| step.abs() > 1);
        let (index, first) = match step {
            Some(step) if counts => (&start + &(&Polynomial::from(atom) * step), 0.into()),
            _ => (atom.into(), start),
        };
        let direction = if counts { 1 } else { step.unwrap_or(0) };
        let mut constraints = Vec::new();
        if let Some(step) = step.filter(|_| limit_is_exact && start_is_exact) {
            constraints.push(Constraint::at_most(&(&first * direction), &(&Polynomial::from(atom) * direction)));
            let margin = i128::from(source.end != LoopEnd::Inclusive);
            constraints.push(Constraint::at_most(&(&(&index * step.signum()) + margin), &(&limit * step.signum())));
        }
        let is_bounded = !constraints.is_empty();
        self.add_guard(Guard { constraints, bounds_of: Some(self.scope), ..Guard::default() });
        if early_exit.is_some() || !is_bounded {
            self.add_unknown_guard();
        }
        let scope = &mut self.trace.scopes[self.scope];
        scope.guard = self.state.guard;
        scope.counted = Some(Counted { source, place: &stmt.place, atom, first, direction });
        self.set_value(source.index, Value::Number(index));

        let (owners, directives) = (self.owners.len(), self.directives);
        if let Some(directive) = &source.directive {
            let named = directive.private.iter().filter_map(Object::named);
            self.owners.extend(named.map(|object| (object, self.scope)));
            self.directives += 1;
        }
        self.body(&source.body);
        self.owners.truncate(owners);
        self.directives = directives;

        self.land(&Target::Cycle(source.id));
        self.close_scope();
        self.jumps.pending.retain(|(target, _)| *target != Target::Exit(source.id));
        self.state = before.clone();
        effects.values_written.insert(source.index);
        self.leave_loop(&effects, &before, jumps_before);
    }
}
