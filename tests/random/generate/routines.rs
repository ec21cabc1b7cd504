//! Routines. Each is made of statements that could have stood at its call, and is handed all that they name.

use super::Generator;
use super::case::Procedure;
use super::scope::{Place, Scope};
use crate::language::{Array, Dialect, Lines, Storage, Value, Variable, mentions};
use itertools::Itertools;
use std::mem::replace;

/// How a routine gives back a scalar.
#[derive(Clone, Copy)]
enum Output<'a> {
    None,
    Returned(&'a Variable),
    ByReference(&'a Variable),
}

impl Generator {
    /// A function without side effects.
    pub fn function_call(&mut self, scope: &Scope) -> Value {
        let mut inner = Scope { place: Place::Routine, room: scope.room.min(2), ..scope.clone() };
        inner.write_only(&[]);
        let ty = self.any_type();
        let result = self.variable("r", ty);
        let (name, arguments) = self.routine(&inner, "seq", Output::Returned(&result), |this, inner| {
            let statements = this.statements(inner, 2);
            this.declare_scalar(&result);
            [statements, vec![this.language.assign(&result.value(), &this.value(inner, 2))]].concat()
        });
        Value { text: format!("{name}({})", arguments.join(", ")), ..result.value() }
    }

    pub fn subroutine_call(&mut self, scope: &mut Scope) -> Option<Lines> {
        if scope.place == Place::Host {
            return None;
        }
        let may_spread = scope.place == Place::Parallel && scope.is_shared_out && self.dialect == Dialect::OpenAcc;
        let (level, place, levels) = match scope.levels {
            1 if may_spread && self.dice.chance(25) => ("worker", Place::Parallel, 1),
            1 | 2 if may_spread && self.dice.chance(70) => ("vector", Place::Parallel, 2),
            _ => ("seq", Place::Routine, 3),
        };
        let (language, ty) = (self.language, self.any_type());
        let result = self.dice.chance(50).then(|| self.variable("r", ty));
        let output = result.as_ref().map_or(Output::None, Output::ByReference);
        let (name, arguments) =
            self.routine(&Scope { place, levels, ..scope.clone() }, level, output, |this, inner| {
                let nest = this.part(|this| this.any_nest(inner)).flatten().unwrap_or_default();
                let leave = this.language.statement("return");
                inner.jumps.push(leave);
                let body = this.body(inner, 2);
                let set = |result: &Variable| {
                    language.either("*", "").to_owned() + &language.assign(&result.value(), &this.value(inner, 1))
                };
                [nest, body, result.iter().map(set).collect()].concat()
            });
        let start = result.iter().map(|result| self.first_assignment(result, &language.int(1))).collect();
        result.iter().for_each(|result| scope.define(result));
        Some([start, vec![language.call(&name, &arguments)]].concat())
    }

    /// Gives the routine's name and the arguments of its call.
    fn routine(
        &mut self,
        scope: &Scope,
        level: &str,
        output: Output,
        write: impl FnOnce(&mut Self, &mut Scope) -> Lines,
    ) -> (String, Lines) {
        let language = self.language;
        let mut inner = Scope { accumulators: Vec::new(), jumps: Vec::new(), is_redundant: false, ..scope.inner() };
        inner.freeze_scalars();
        inner.scalars.retain(|scalar| !scalar.variable.name.ends_with(']'));
        inner.views.retain(|view| view.array.storage != Storage::Member);
        let scalars = inner.scalars.clone();
        let caller = replace(&mut self.case.procedure, Procedure { is_routine: true, ..Procedure::default() });
        let body = write(self, &mut inner);
        let declarations = self.declarations(&body);
        self.case.procedure = caller;

        let mut parameters = self.size_parameters();
        let indices = scope.indices.iter().map(|index| &index.variable);
        for variable in indices.chain(scalars.iter().map(|scalar| &scalar.variable)).unique_by(|it| &it.name) {
            let attribute = self.dice.one_of(["", ", value", ", intent(in)"]);
            let declaration = language.declare(variable.ty, &variable.name).replace(" ::", &format!("{attribute} ::"));
            parameters.extend(mentions(&body, &variable.name).then(|| (variable.name.clone(), declaration)));
        }
        for array in scope.views.iter().map(|view| &view.array).filter(|array| array.is_parameter()) {
            let has_descriptor = matches!(array.storage, Storage::Allocatable | Storage::Pointer);
            let storage = if has_descriptor { Storage::AssumedShape(1) } else { array.storage.clone() };
            let declaration = language.declare_array(&Array { storage, ..array.clone() });
            parameters.extend(mentions(&body, array.name()).then(|| (array.name().to_owned(), declaration)));
        }
        let mut arguments: Lines = parameters.iter().map(|(name, _)| name.clone()).collect();
        if let Output::ByReference(Variable { name, ty, .. }) = output {
            parameters.push((name.clone(), language.declare(*ty, &format!("{}{name}", language.either("*", "")))));
            arguments.push(format!("{}{name}", language.either("&", "")));
        }
        let result = if let Output::Returned(result) = output { Some(result) } else { None };
        let name = self.name("routine");
        let is_marked = self.dialect == Dialect::OpenAcc && (level != "seq" || self.dice.chance(70));
        let directive: Lines = is_marked.then(|| self.directive(&format!("routine {level}"))).into_iter().collect();
        let (before, within) = language.either((directive.clone(), Vec::new()), (Vec::new(), directive));
        self.procedures.extend(before);
        self.procedures.extend(language.procedure(&name, &parameters, result, [declarations, within, body].concat()));
        (name, arguments)
    }
}
