//! Nests over square matrices, as in factorisations. No loop is asserted, so any dependence may be there.

use crate::generate::Generator;
use crate::generate::loops::{Form, Span};
use crate::generate::scope::{Place, Scope, Style};
use crate::generate::sizes::Sizes;
use crate::language::Lines;

impl Generator {
    pub fn triangles(&mut self) -> Lines {
        let sides = [self.dice.one_of(0..=2), self.dice.one_of(5..=17), self.dice.one_of([32, 33, 33, 66])];
        self.sizes = Sizes { small: sides.map(|side| [side, 2, 2]).into(), large: Vec::new(), constant: 2 };
        let ty = self.any_type();
        for rank in [2, 2, 1].into_iter().chain(self.dice.chance(50).then_some(2)) {
            self.array(ty, &["n1", "n1"][..rank]);
        }
        let shifts = self.dice.one_of([0, 0, 12]);
        let mut scope = self.host_scope(Style { hazards: 0, shifts, reductions: 0, variety: 0 });
        self.region(&mut scope, Place::Kernels, &mut |this, inner| this.triangular_loop(inner))
    }

    fn triangular_loop(&mut self, scope: &Scope) -> Lines {
        let forms = [
            (4, Form::Step(1)),
            (1, Form::Step(-1)),
            (1, Form::FromOuter(0)),
            (3, Form::FromOuter(1)),
            (2, Form::ToOuter),
        ];
        let span = Span { form: self.dice.weighted(&forms), ..self.plain_span("n1") };
        let (bounds, mut inner) = (self.bounds(scope, &span), scope.clone());
        let head = self.open_index(&mut inner, &span, &bounds);
        let count = self.dice.weighted(&[(4, 1), (2, 2), (1, 3)]);
        let body = (0..count).flat_map(|_| self.part(|this| this.triangular_statement(&mut inner))).flatten().collect();
        self.language.counted_loop(&head, "none", body)
    }

    fn triangular_statement(&mut self, scope: &mut Scope) -> Lines {
        if self.dice.chance([80, 55, 0][scope.indices.len() - 1]) {
            return self.triangular_loop(scope);
        } else if self.dice.chance(15) {
            return self.define_scalar(scope).unwrap_or_default();
        }
        // Two different indices let some of the loops run in parallel.
        let indices = self.dice.shuffled(scope.indices.iter().map(|index| index.variable.name.clone()).collect());
        let view = self.dice.one_of(&scope.views);
        let positions: Lines = indices.into_iter().cycle().take(view.pins.len()).collect();
        let target = self.language.element(&view.array, &positions);
        let mut others = scope.clone();
        if self.dice.chance(50) {
            others.views.retain(|other| other.array.name() != view.array.name());
        }
        let (left, right) = (self.leaf(&others), self.leaf(&others));
        let change = self.arithmetic(&left, "*", &right);
        let value = if self.dice.chance(70) { self.arithmetic(&target, "-", &change) } else { change };
        vec![self.language.assign(&target, &value)]
    }
}
