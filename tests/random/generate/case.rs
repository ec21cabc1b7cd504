//! A case is a procedure with regions, and a caller that makes its arrays and shows them afterwards.

use super::Generator;
use super::data::Clauses;
use super::reductions::Accumulator;
use super::scope::{Scope, Style};
use super::shapes::Shape;
use crate::language::{Array, Dialect, Lines, Storage, Transfer, Type, Variable, mentions};
use std::mem::take;

/// The habits of the case that is being written, and what it has made so far.
#[derive(Default)]
pub struct Case {
    pub types: Vec<Type>,
    pub has_long_indices: bool,
    pub declares_in_blocks: bool,
    pub has_exclusive_limits: bool,
    pub restricts: bool,
    pub usual_clauses: Clauses,
    /// Whether the arrays are on the device from before the first region to after the last.
    pub is_resident: bool,
    /// Whether `results` are there too.
    pub has_resident_scalars: bool,
    pub uses_queues: bool,
    /// Whether arrays overlap. Then the caller puts them on the device.
    pub has_aliases: bool,
    /// Whether a long loop may run on one thread, so that the large sizes are left out.
    pub may_be_slow: bool,
    pub arrays: Vec<Array>,
    pub prologue: Lines,
    pub results: Vec<Variable>,
    /// The reductions whose totals are among `results`.
    pub totals: Vec<Accumulator>,
    pub procedure: Procedure,
}

/// The variables of the procedure that is being written.
#[derive(Default)]
pub struct Procedure {
    pub is_routine: bool,
    /// The scalars that statements have defined. One that is out of scope may be used again.
    pub temporaries: Vec<Variable>,
    /// The names and declarations of the current procedure's variables.
    pub locals: Vec<(String, String)>,
    /// What the next asserted loop to close makes private.
    pub private_scalars: Lines,
    pub private_arrays: Lines,
}

impl Generator {
    /// The host's scope, with the arrays that have been made and two scalars.
    pub fn host_scope(&mut self, style: Style) -> Scope {
        let mut scope = Scope::on_host(&self.case.arrays, style);
        // What pointers lead into is reached only through them.
        let is_target = |name: &str| {
            self.case.arrays.iter().any(|array| matches!(&array.storage, Storage::Alias { of, .. } if of == name))
        };
        scope.views.retain(|view| !is_target(view.array.name()));
        for _ in 0..2 {
            let (ty, constant) = (self.any_type(), self.constant());
            let variable = self.variable("x", ty);
            self.result(&variable, &constant);
            scope.define(&variable);
        }
        scope
    }

    /// Adds a case's procedures, and gives the calls that run it at its small and its large sizes.
    pub fn write_case(&mut self, (shape_name, shape): (&str, Shape)) -> [Lines; 2] {
        let language = self.language;
        let is_resident = self.dice.chance(60);
        self.case = Case {
            types: self.palette(),
            has_long_indices: self.dice.chance(25),
            declares_in_blocks: language.is_c() && self.dice.chance(60),
            has_exclusive_limits: self.dice.chance(70),
            usual_clauses: self.dice.one_of(Clauses::ALL),
            restricts: language.is_c() && self.dice.chance(55),
            has_resident_scalars: is_resident && self.dice.chance(30),
            is_resident,
            uses_queues: is_resident && self.dialect == Dialect::OpenAcc && self.dice.chance(30),
            ..Case::default()
        };
        let (name, first) = (self.name(shape_name), self.procedures.len());
        let mut body = shape(self);
        if self.case.has_aliases {
            body.extend(self.wait());
        } else if self.case.is_resident {
            body = self.resident(body);
        }
        let named = [&body[..], &self.procedures[first..]].concat();
        let has_aliases = self.case.has_aliases;
        self.case.arrays.retain(|array| has_aliases || mentions(&named, array.name()));
        self.write_work(&name, body);
        self.write_caller(&name);

        // Each case has its own value of the constant.
        let constant = format!("nc_{}", self.names);
        self.procedures[first..]
            .iter_mut()
            .for_each(|line| *line = self.constant_name.replace_all(line, &constant).into());
        let value = self.sizes.constant;
        let in_c =
            self.dice.one_of([format!("#define {constant} {value}"), format!("enum {{ {constant} = {value} }};")]);
        self.globals.push(language.either(in_c, format!("integer, parameter :: {constant} = {value}")));

        let large = if self.case.may_be_slow { Vec::new() } else { self.sizes.large.clone() };
        [self.sizes.small.clone(), large].map(|sizes| {
            let call = |size: [usize; 3]| language.call(&format!("run_{name}"), &size.map(|count| count.to_string()));
            sizes.into_iter().flat_map(|size| self.part(|_| call(size))).collect()
        })
    }

    fn write_work(&mut self, name: &str, body: Lines) {
        let language = self.language;
        // A scalar that nothing reads afterwards need not come back from the device.
        let shown = self.case.results.iter().filter(|result| mentions(&body, &result.name) && self.dice.chance(90));
        let epilogue = shown.map(|result| language.show_scalar(result)).collect();
        let body = [take(&mut self.case.prologue), body, epilogue].concat();
        let mut parameters = self.size_parameters();
        let arrays = self.case.arrays.iter().filter(|array| array.is_parameter());
        parameters.extend(arrays.map(|array| (array.name().to_owned(), language.declare_array(array))));
        self.procedures.extend(language.procedure(name, &parameters, None, [self.declarations(&body), body].concat()));
    }

    fn write_caller(&mut self, name: &str) {
        let language = self.language;
        let [mut declarations, mut before, mut after, mut held]: [Lines; 4] = Default::default();
        let mut arguments: Lines = self.size_parameters().into_iter().map(|(name, _)| name).collect();
        for (salt, array) in self.case.arrays.iter().enumerate() {
            let owner = language.owner(array, self.case.has_aliases);
            if array.is_parameter() {
                arguments.push(owner.argument);
            } else {
                self.globals.extend(language.declare_global(array));
            }
            declarations.extend(owner.declaration);
            before.extend(owner.start);
            if !array.is_alias() {
                before.push(language.fill(&array.variable, &owner.memory, &owner.count, 11 * salt + 1));
                after.push(language.show(&array.variable, &owner.memory, &owner.count));
                after.extend(owner.end);
                held.push(owner.whole);
            }
        }
        let mut call = vec![language.call(name, &arguments)];
        if self.case.has_aliases {
            call = self.dialect.construct(
                language,
                &self.dialect.data_directive("data"),
                &self.dialect.transfer(Transfer::Copy, &held),
                call,
            );
        }
        let body = [declarations, vec![language.announce(name)], before, call, after].concat();
        self.procedures.extend(language.procedure(&format!("run_{name}"), &self.size_parameters(), None, body));
    }
}
