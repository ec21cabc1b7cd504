//! The factors of a sum's terms: elements with some arithmetic on them, and elements of a sliding window.

use crate::generate::Generator;
use crate::generate::scope::Scope;
use crate::language::{Array, Dimension, Lines, Precedence, Range, Type, Value, Variable};

impl Generator {
    /// Mostly the element itself. Adds any statement that the value needs to `before`.
    pub(super) fn as_term(&mut self, scope: &Scope, element: Value, before: &mut Lines) -> Value {
        let language = self.language;
        let term = match self.dice.between(0..=11) {
            0 => self.arithmetic(&element, "-", &language.int(3)),
            1 if element.ty.is_floating() => language.convert(&element, Type::Real(8)),
            2 => {
                let [step, other] = [scope.indices.last(), self.dice.any_of(&scope.indices)]
                    .map(|index| language.convert(&index.expect("loops are open").variable.value(), Type::INT));
                language.select(&language.compare(&step, "<=", &other), &element, &language.negate(&element))
            }
            _ => element,
        };
        if !self.dice.chance(15) {
            return term;
        }
        let copy = Variable { name: self.name("factor"), ty: term.ty, range: term.range };
        before.push(self.first_assignment(&copy, &term));
        copy.value()
    }

    /// The loops over the points are open, and then those over the window. Also gives any test that must guard it.
    pub(super) fn in_window(&mut self, scope: &Scope, signal: &Array, crosses_edges: bool) -> (Value, Option<Value>) {
        let language = self.language;
        let (points, window) = scope.indices.split_at(signal.dimensions.len());
        let mut tests = Vec::new();
        let position = |dimension: &Dimension| {
            let (point, term) =
                points.iter().zip(window).find(|(point, _)| point.extent == dimension.extent).expect("it is open");
            if crosses_edges {
                let [point, term] = [point, term].map(|index| language.convert(&index.variable.value(), Type::INT));
                return self.near_edges(format!("{} + {} - 1", point.text, term.text), dimension, &mut tests);
            }
            let reversed = if self.dice.chance(25) { format!("{} - ", term.extent) } else { String::new() };
            format!("{} + {reversed}{}", point.variable.name, term.variable.name)
        };
        let element = language.element(signal, &signal.dimensions.iter().map(position).collect::<Lines>());
        let both = language.either("&&", ".and.");
        (element, tests.into_iter().reduce(|all, next| all.test(both, Precedence::And, &next)))
    }

    /// Skips, clamps or wraps a position that may be -1, or beyond the last.
    fn near_edges(&mut self, position: String, dimension: &Dimension, tests: &mut Vec<Value>) -> String {
        let language = self.language;
        let sum = |text| Value::computed(text, Precedence::Sum, Type::INT, Range::whole(1e7));
        let (at, first) = (sum(position), language.int(0));
        let last = Value::atom(dimension.extent, Type::INT, Range::whole(1e7));
        let inside = match self.dice.between(0..=2) {
            0 => {
                tests.extend([language.compare(&at, ">=", &first), language.compare(&at, "<=", &last)]);
                at
            }
            1 => language.extreme("min", &language.extreme("max", &at, &first), &last),
            _ => {
                let period = sum(format!("{} + 1", last.text));
                language.remainder(&sum(format!("{} + {}", at.text, period.text)), &period)
            }
        };
        inside.within(Precedence::Sum)
    }
}
