//! Statements that analysis could mistake for something simpler.

use super::Generator;
use super::scope::{Order, Place, Position, Scope};
use crate::language::{Lines, Precedence, Range, Type, Value, Variable};

impl Generator {
    /// Whether a scalar that is set here gets to the host, with no asserted loop in the way.
    fn reaches_host(&self, scope: &Scope) -> bool {
        scope.place == Place::Kernels && !scope.is_shared_out && !self.case.procedure.is_routine
    }

    /// Iterations that meet a condition all give a scalar the same value.
    pub fn raise_flag(&mut self, scope: &mut Scope) -> Option<Lines> {
        let language = self.language;
        let flag = self.reaches_host(scope).then(|| self.variable("flag", Type::INT))?;
        self.result(&flag, &language.int(0));
        let both = self.condition(scope).test(language.either("&&", ".and."), Precedence::And, &self.condition(scope));
        Some(language.branch(&both, vec![language.assign(&flag.value(), &language.int(1))], Vec::new()))
    }

    /// The host gets the value of the last iteration that sets the scalar.
    pub fn keep_last_value(&mut self, scope: &mut Scope) -> Option<Lines> {
        let ty = self.reaches_host(scope).then(|| self.any_type())?;
        self.case.may_be_slow = true;
        let (last, value) = (self.variable("last", ty), self.value(scope, 1));
        self.result(&last, &self.language.int(0));
        scope.define(&last);
        Some(vec![self.language.assign(&last.value(), &value)])
    }

    /// Updates that look like a reduction, but whose order matters.
    pub fn false_reduction(&mut self, scope: &mut Scope) -> Option<Lines> {
        let language = self.language;
        if !self.reaches_host(scope) || self.executions(scope) > 1e7 {
            return None;
        }
        self.case.may_be_slow = true;
        let [total, other] = [(); 2].map(|()| Variable { range: Range::whole(1e9), ..self.variable("s", Type::INT) });
        self.result(&total, &language.int(1));
        self.result(&other, &language.int(0));
        let term = self.small_integer(scope, 23.0);
        let (s, x, second) = (&total.name, term.within(Precedence::Atom), &other.name);
        let say = |texts: &[String]| -> Lines { texts.iter().map(|text| language.statement(text)).collect() };
        let (add, larger) = (format!("{s} = {s} + {x}"), language.extreme("max", &total.value(), &term).text);
        let exceeds = language.compare(&term, self.dice.one_of([">", ">="]), &total.value());
        let elsewhere = format!("{second} = {}", self.small_integer(scope, 999.0).text);
        Some(match self.dice.between(0..=8) {
            0 => say(&[format!("{s} = {x} - {s}")]),
            1 => say(&[format!("{s} = {s} + {x} * {}", language.literal(0.75, Type::Real(8)).text)]),
            2 => say(&[add, format!("{s} = {larger}")]),
            3 => say(&[format!("{s} = {s} / 2 + {x}")]),
            4 => language.branch(&exceeds, say(&[add]), Vec::new()),
            5 => language.branch(&exceeds, say(&[format!("{s} = {x}"), elsewhere]), Vec::new()),
            6 => language.branch(&self.condition(scope), say(&[add]), say(&[format!("{s} = 0")])),
            7 => language.branch(&exceeds, say(&[format!("{s} = {x} + 2")]), Vec::new()),
            _ => {
                scope.define_fixed(&total);
                say(&[add])
            }
        })
    }

    /// A loop that counts its iterations, and uses the count as a subscript. A jump may skip the counting.
    pub fn loop_with_counter(&mut self, scope: &mut Scope) -> Option<Lines> {
        let language = self.language;
        let extent = self.dice.any_of(["n1", "n2", "n3"].into_iter().filter(|extent| scope.can_open(extent)))?;
        let counter = Variable { name: self.name("count"), ty: Type::INT, range: Range::whole(1e7) };
        let start = self.first_assignment(&counter, &language.int(0));
        scope.define_fixed(&counter);
        self.case.may_be_slow = true;
        let span = self.any_span(extent);
        let lines = self.nest(scope, &[span], Order::Automatic, &mut |this, inner| {
            let index = inner.indices.last().expect("the loop is open").variable.name.clone();
            for pin in inner.views.iter_mut().flat_map(|view| &mut view.pins).flatten() {
                if pin.position == index && this.dice.chance(70) {
                    pin.position = counter.name.clone();
                }
            }
            inner.positions.push(Position { name: counter.name.clone(), extent });
            let step = vec![language.statement(&format!("{0} = {0} + 1", counter.name))];
            let body = this.body(inner, 2);
            [body, if this.dice.chance(20) { language.branch(&this.condition(inner), step, Vec::new()) } else { step }]
                .concat()
        });
        Some([vec![start], lines].concat())
    }

    /// Puts a subscript in a scalar, which later statements use in its place.
    pub fn name_a_position(&mut self, scope: &mut Scope) -> Option<Lines> {
        let language = self.language;
        let index = self.dice.any_of(&scope.indices)?.clone();
        let variable = Variable { name: self.name("at"), ty: Type::INT, range: index.variable.range };
        let is_plain = self.dice.chance(40);
        let position = if is_plain { index.variable.name.clone() } else { self.distinct_position(&index) };
        let start = Value { text: position.clone(), ..variable.value() };
        let mut lines = vec![self.first_assignment(&variable, &start)];
        let changes = self.dice.chance(30);
        if changes {
            let change = language.statement(&format!("{} = {}", variable.name, self.position(scope, index.extent)));
            lines.extend(language.branch(&self.condition(scope), vec![change], Vec::new()));
        }
        for pin in scope.views.iter_mut().flat_map(|view| &mut view.pins).flatten() {
            let may_be_wrong = pin.order == Order::Automatic && scope.style.hazards > 0;
            if pin.position == position && (!changes || may_be_wrong) {
                pin.position = variable.name.clone();
            }
        }
        scope.positions.push(Position { name: variable.name.clone(), extent: index.extent });
        scope.define_fixed(&variable);
        Some(lines)
    }
}
