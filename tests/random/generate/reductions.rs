//! Reductions and atomics. Their terms are chosen so that the order cannot change the result.

use super::Generator;
use super::scope::{Place, Scope};
use crate::language::{Array, Lines, Precedence, Range, Storage, Type, Value, Variable, mentions};

/// The most statements that are expected to add to one total.
const STATEMENTS: f64 = 8.0;

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Sum,
    Product,
    Extreme(&'static str),
    /// C's spelling, and Fortran's.
    Bitwise(&'static str, &'static str),
    Logical(&'static str, &'static str),
}

/// A scalar or an array that an open loop only accumulates into.
#[derive(Clone)]
pub struct Accumulator {
    pub variable: Variable,
    array: Option<Array>,
    operator: Operator,
}

impl Generator {
    fn accumulator(&mut self, ty: Type) -> Accumulator {
        let logical = [Operator::Logical("&&", ".and."), Operator::Logical("||", ".or.")];
        let equivalences = [Operator::Logical("||", ".eqv."), Operator::Logical("&&", ".neqv.")];
        let bitwise = [Operator::Bitwise("&", "iand"), Operator::Bitwise("|", "ior"), Operator::Bitwise("^", "ieor")];
        let operator = match self.dice.between(0..=9) {
            _ if ty == Type::Bool => self.dice.one_of([logical, equivalences].concat()),
            0 => Operator::Product,
            1..=3 if !ty.is_complex() => Operator::Extreme(self.dice.one_of(["min", "max"])),
            4 | 5 if ty.is_integer() => self.dice.one_of(bitwise),
            _ => Operator::Sum,
        };
        let mut variable = self.variable("s", ty);
        if ty != Type::Bool && !self.language.wraps(ty) && !matches!(operator, Operator::Extreme(_)) {
            variable.range = Range::whole(ty.largest_exact().min(1e15));
        }
        Accumulator { variable, array: None, operator }
    }

    /// Adds accumulators for a loop that is about to open. Gives the statements that start them, and the scalars.
    pub fn start_reductions(&mut self, scope: &mut Scope) -> (Lines, Vec<Variable>) {
        let (mut lines, mut totals) = (Vec::new(), Vec::new());
        let is_outermost = scope.is_redundant || (scope.indices.is_empty() && !self.case.procedure.is_routine);
        while scope.place != Place::Host && totals.len() < 3 && self.dice.chance(scope.style.reductions) {
            let is_idle =
                |old: &&Accumulator| scope.accumulators.iter().all(|open| open.variable.name != old.variable.name);
            let old = self.dice.any_of(self.case.totals.iter().filter(is_idle)).cloned();
            if let Some(old) = old.filter(|_| is_outermost && !scope.is_shared_out && self.dice.chance(40)) {
                scope.scalars.retain(|scalar| scalar.variable.name != old.variable.name);
                totals.push(old.variable.clone());
                scope.accumulators.push(old);
                continue;
            }
            let ty = self.any_type();
            let mut accumulator = self.accumulator(ty);
            let start = self.language.literal(self.dice.one_of([0.0, 1.0, 3.0, -7.0]), ty);
            if is_outermost && !scope.is_shared_out && ty != Type::Bool && self.dice.chance(20) {
                let extent = self.dice.one_of(["nc", "nc", "n3"]);
                let extent = if self.sizes.most(&[extent]) < 600.0 { extent } else { "nc" };
                accumulator.array = Some(self.array_of_totals(&accumulator.variable, extent));
            } else {
                if is_outermost && !scope.is_shared_out {
                    self.result(&accumulator.variable, &start);
                    self.case.totals.push(accumulator.clone());
                } else {
                    lines.push(self.first_assignment(&accumulator.variable, &start));
                }
                totals.push(accumulator.variable.clone());
            }
            scope.accumulators.push(accumulator);
        }
        (lines, totals)
    }

    /// An array that no scope sees.
    fn array_of_totals(&mut self, variable: &Variable, extent: &'static str) -> Array {
        let array =
            Array { variable: variable.clone(), ..self.array_with("h", variable.ty, &[extent], Storage::Shaped) };
        self.case.arrays.push(array.clone());
        array
    }

    pub fn reduction_clauses(&self, scope: &Scope, body: &[String]) -> String {
        let clause = |Accumulator { variable, array, operator }: &Accumulator| {
            let operator = match *operator {
                Operator::Sum => "+",
                Operator::Product => "*",
                Operator::Extreme(name) => name,
                Operator::Bitwise(c, fortran) | Operator::Logical(c, fortran) => self.language.either(c, fortran),
            };
            let entity = array.as_ref().map_or(variable.name.clone(), |array| self.language.whole(array));
            format!(" reduction({operator}:{entity})")
        };
        scope.accumulators.iter().filter(|one| mentions(body, &one.variable.name)).map(clause).collect()
    }

    pub fn accumulate(&mut self, scope: &mut Scope) -> Option<Lines> {
        let accumulator = self.dice.any_of(scope.accumulators.iter().rev().take(3))?;
        let target = self.total(scope, accumulator);
        let term = self.term(scope, accumulator)?;
        if let (Operator::Extreme(name), true) = (accumulator.operator, self.dice.chance(40)) {
            let beats = self.language.compare(&term, if name == "max" { ">" } else { "<" }, &target);
            return Some(self.language.branch(&beats, vec![self.language.assign(&target, &term)], Vec::new()));
        }
        Some(vec![self.update(&target, accumulator.operator, &term)])
    }

    fn total(&mut self, scope: &Scope, accumulator: &Accumulator) -> Value {
        let Some(array) = &accumulator.array else { return accumulator.variable.value() };
        let extent = array.dimensions[0].extent;
        let at =
            if self.dice.chance(50) { self.computed_position(scope, extent) } else { self.position(scope, extent) };
        self.language.element(array, &[at])
    }

    /// Nothing if so many terms could overflow the total.
    fn term(&mut self, scope: &Scope, accumulator: &Accumulator) -> Option<Value> {
        let language = self.language;
        let Variable { ty, range, .. } = accumulator.variable;
        let value = self.value(scope, 1);
        let exactly = |value: &Value, range| language.convert(&language.fit(value, ty, range), ty);
        Some(match accumulator.operator {
            Operator::Logical(..) => self.condition(scope),
            Operator::Product => {
                let [one, other] = [1, -1].map(|factor| language.int(factor));
                language.select(&self.condition(scope), &one, &other)
            }
            Operator::Extreme(_) => exactly(&value, range),
            Operator::Bitwise(..) => exactly(&value, Range::whole((range.most / 2.0).floor())),
            Operator::Sum if language.wraps(ty) => language.narrow(&language.integer(&value), Range::whole(1e6)),
            Operator::Sum => {
                let most = (range.most / (STATEMENTS * self.executions(scope))).floor();
                let term = language.fit(&value, ty, Range::whole((most >= 2.0).then_some(most)?));
                if term.ty.is_floating() || term.ty.is_unsigned() { language.convert(&term, ty) } else { term }
            }
        })
    }

    fn update(&mut self, total: &Value, operator: Operator, term: &Value) -> String {
        let language = self.language;
        let (symbol, precedence) = match operator {
            Operator::Sum => (self.dice.one_of(["+", "+", "+", "-"]), Precedence::Sum),
            Operator::Product => ("*", Precedence::Product),
            Operator::Logical(c, fortran) => (language.either(c, fortran), Precedence::Atom),
            Operator::Bitwise(c, _) if language.is_c() => (c, Precedence::Atom),
            Operator::Bitwise(_, function) => return format!("{0} = {function}({0}, {1})", total.text, term.text),
            Operator::Extreme(name) => {
                return language.statement(&format!("{} = {}", total.text, language.extreme(name, total, term).text));
            }
        };
        if language.is_c() && symbol.len() == 1 && self.dice.chance(60) {
            return format!("{} {symbol}= {};", total.text, term.text);
        }
        let term = Value::atom(term.within(Precedence::Product), term.ty, term.range);
        let term = if precedence == Precedence::Product { Value { precedence, ..term } } else { term };
        let (left, right) = if symbol != "-" && self.dice.chance(20) { (&term, total) } else { (total, &term) };
        let value = left.infix(symbol, precedence, right, total.ty, total.range);
        language.statement(&format!("{} = {}", total.text, value.text))
    }

    /// Updates a new array that the whole region shares.
    pub fn atomic(&mut self, scope: &mut Scope) -> Option<Lines> {
        let language = self.language;
        let ty = self.any_type();
        if scope.place == Place::Host || self.case.procedure.is_routine || ty == Type::Bool || ty.is_complex() {
            return None;
        }
        let mut accumulator = self.accumulator(ty);
        if language.is_c() && matches!(accumulator.operator, Operator::Extreme(_)) {
            return None;
        }
        let extent = self.dice.one_of(["nc", "n1", "n2"]);
        accumulator.array = Some(self.array_of_totals(&accumulator.variable, extent));
        let (target, term) = (self.total(scope, &accumulator), self.term(scope, &accumulator)?);
        if accumulator.operator == Operator::Sum && ty.is_integer() && self.dice.chance(50) {
            return Some(self.take_ticket(&target));
        }
        let directive = self.dice.one_of(["atomic", "atomic update"]);
        Some(vec![self.directive(directive), self.update(&target, accumulator.operator, &term)])
    }

    /// Whichever iteration gets which number, the same numbers are handed out.
    fn take_ticket(&mut self, counter: &Value) -> Lines {
        let language = self.language;
        let ticket = Variable { range: counter.range, ..self.variable("ticket", counter.ty) };
        let mut lines = vec![self.first_assignment(&ticket, &language.int(0))];
        let (own, counter) = (&ticket.name, &counter.text);
        let pair = [format!("{own} = {counter}"), format!("{counter} = {counter} + 1")];
        let pair = self.dice.shuffled(pair.map(|text| language.statement(&text)).into());
        if language.is_c() && self.dice.chance(50) {
            lines.extend([self.directive("atomic capture"), format!("{own} = {counter}++;")]);
        } else {
            lines.extend(self.dialect.construct(language, "atomic", " capture", pair));
        }
        let tally = Variable { range: Range::whole(1e15), ..self.variable("s", Type::Int(8)) };
        let tally = language.element(&self.array_of_totals(&tally, "nc"), &["0".to_owned()]);
        let term = language.narrow(&ticket.value(), Range::whole(97.0));
        lines.extend([self.directive("atomic"), self.update(&tally, Operator::Sum, &term)]);
        lines
    }
}
