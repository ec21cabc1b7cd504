//! Follows calls into the bodies of routines, or falls back on their summaries.

use super::super::overlap::{holds_pointer, origins};
use super::flow::{Jumps, Target};
use super::views::View;
use super::{Tracer, Value};
use crate::ir::{Expr, RoutineId, Storage, SymbolId, Type};

/// How many statements of routines one call in the traced code may follow.
pub const FUEL: usize = 3000;

enum Argument {
    Copy(Value),
    Reference(View),
}

impl<'a> Tracer<'a, '_> {
    pub(super) fn call(&mut self, id: RoutineId, arguments: &'a [Expr], call: &'a Expr) -> Value {
        let routine = &self.unit.routines[id];
        let passed = routine.parameters.iter().zip(arguments).map(|(parameter, argument)| {
            let symbol = &self.unit.symbols[*parameter];
            let by_reference = matches!(symbol.storage, Storage::ReferenceParameter) || symbol.ty.is_array();
            let is_variable = argument.access().is_some_and(|a| self.unit.symbols[a.symbol].constant().is_none());
            let passed = match by_reference && is_variable {
                true => Argument::Reference(self.view(argument)),
                false => Argument::Copy(self.value(argument)),
            };
            (*parameter, argument, passed)
        });
        let passed = Vec::from_iter(passed);
        let outer_site = self.call_site;
        if outer_site.is_none() {
            (self.call_site, self.fuel) = (Some(&call.place), FUEL);
        }
        let context = (self.update.take(), self.atomic.take());
        let result = if self.fuel == 0 || self.calls.contains(&id) || self.setting.routine == Some(id) {
            self.summarise(id, passed, call);
            None
        } else {
            self.follow(id, passed)
        };
        (self.update, self.atomic) = context;
        self.call_site = outer_site;
        result.unwrap_or_else(|| Value::Number(self.fresh()))
    }

    fn follow(&mut self, id: RoutineId, mut passed: Vec<(SymbolId, &'a Expr, Argument)>) -> Option<Value> {
        let body = &self.unit.routines[id].body;
        let origins = origins(self.unit, body);
        origins.values().for_each(|origin| _ = self.trace.escaped.add(origin));
        let keeps_pointers = !origins.is_empty();
        self.calls.push(id);
        // The bounds of arrays depend on the scalars.
        passed.sort_by_key(|(parameter, ..)| self.unit.symbols[*parameter].ty.is_array());
        for (parameter, argument, passed) in passed {
            let ty = &self.unit.symbols[parameter].ty;
            match passed {
                Argument::Copy(mut value) => {
                    self.declare(parameter);
                    if let Value::Pointer(view) = &mut value {
                        if !self.same_layout(argument.ty.indexed(), ty.indexed()) {
                            view.blur(0);
                        }
                        if keeps_pointers {
                            self.escape(view);
                        }
                    }
                    if ty.is_scalar() {
                        self.define(parameter, value);
                    }
                }
                Argument::Reference(mut view) => {
                    if ty.element() != argument.ty.element() && !ty.is_pointer() {
                        self.blur_array(&mut view);
                    } else if let Type::Array(dummy) = ty {
                        view = self.associate(view, dummy);
                    }
                    if keeps_pointers {
                        self.escape(&view);
                    }
                    self.memory.views.insert(parameter, view);
                }
            }
        }
        let outer_jumps = std::mem::replace(&mut self.jumps, Jumps::new(body));
        let (guard, dead, scopes) = (self.state.guard, self.state.dead, self.trace.scopes.len());
        self.body(body);
        self.land(&Target::Return);
        (self.state.guard, self.state.dead) = (guard, dead);
        let mut results = std::mem::replace(&mut self.jumps, outer_jumps).results;
        self.calls.pop();
        let has_loops = scopes != self.trace.scopes.len();
        match results.pop().filter(|_| results.is_empty())? {
            Value::Number(value) if has_loops && !self.trace.atoms.is_invariant(&value, scopes) => None,
            Value::Pointer(_) if has_loops => None,
            result => Some(result),
        }
    }

    /// Notes that a pointer which is no longer followed may lead into a view.
    fn escape(&mut self, view: &View) {
        let object = view.location.object;
        self.trace.escaped.variables.insert(object.symbol);
        if !object.has_elements(self.unit) {
            self.trace.escaped.addressed.insert(object.symbol);
        }
    }

    fn summarise(&mut self, id: RoutineId, passed: Vec<(SymbolId, &'a Expr, Argument)>, call: &'a Expr) {
        let effects = &self.setting.facts.routines[&id];
        if effects.has_output || effects.writes_unknown {
            self.note_output(&call.place);
        }
        for (parameter, argument, passed) in passed {
            let contents_written = effects.contents_written.contains(&parameter);
            let uses_contents = contents_written || effects.contents_read.contains(&parameter);
            let (mut view, written) = match passed {
                Argument::Reference(view) => (view, effects.writes(parameter)),
                Argument::Copy(Value::Pointer(view)) => (view, contents_written),
                Argument::Copy(Value::Number(_)) if holds_pointer(self.unit, &argument.ty) && uses_contents => {
                    (self.lost(argument), contents_written)
                }
                Argument::Copy(_) => continue,
            };
            let ty = &self.unit.symbols[parameter].ty;
            if ty.is_scalar() && !ty.is_pointer() {
                self.blur_elements(&mut view);
            }
            self.use_anyhow(view, argument, written);
            if uses_contents && holds_pointer(self.unit, ty) && (!ty.is_pointer() || self.reaches_further(parameter)) {
                let beyond = self.lost(argument);
                self.use_anyhow(beyond, argument, contents_written);
            }
        }
    }

    /// Whether a pointer parameter leads to storage besides the target of its argument's value.
    fn reaches_further(&self, parameter: SymbolId) -> bool {
        let symbol = &self.unit.symbols[parameter];
        matches!(symbol.storage, Storage::ReferenceParameter)
            || symbol.ty.indexed().is_some_and(|target| holds_pointer(self.unit, target))
    }
}
