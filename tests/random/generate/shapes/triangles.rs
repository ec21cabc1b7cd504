//! Nests over square matrices, as in factorisations. No loop is asserted, so any dependence may be there.

use crate::generate::Generator;
use crate::generate::loops::{Form, Span};
use crate::generate::scope::{Place, Scope, Style};
use crate::generate::sizes::Sizes;
use crate::language::{Lines, Range, Type};

impl Generator {
    pub fn triangles(&mut self) -> Lines {
        let is_product = self.dice.chance(35);
        let sides = [self.dice.one_of(0..=2), self.dice.one_of(5..=17), if is_product { 66 } else { 33 }];
        self.sizes = Sizes { small: sides.map(|side| [side, 2, 2]).into(), large: Vec::new(), constant: 2 };
        // These stay in range with no integer remainder, which would keep a product from being tiled.
        let ty = self.dice.one_of([Type::Real(8), Type::Real(4), self.language.either(Type::Unsigned(4), Type::INT)]);
        let range = Range::whole(if ty.is_unsigned() { ty.largest() } else { 97.0 });
        if self.dice.chance(25) {
            self.overlapping_arrays(ty, &["n1", "n1"], Some(range));
        } else {
            for rank in [2, 2, if is_product { 2 } else { 1 }] {
                let mut array = self.array(ty, &["n1", "n1"][..rank]);
                array.variable.range = range;
                self.adopt(array);
            }
        }
        let shifts = self.dice.one_of([0, 0, 12]);
        let mut scope = self.host_scope(Style { hazards: 0, shifts, reductions: 0, variety: 0 });
        self.region(&mut scope, Place::Kernels, &mut |this, inner| {
            if is_product {
                this.square_product(inner)
            } else {
                this.triangular_loop(inner, Self::triangular_statements)
            }
        })
    }

    /// A product with its loops in any order, whose result may be an operand too.
    fn square_product(&mut self, scope: &mut Scope) -> Lines {
        if scope.indices.len() < 3 {
            return self.triangular_loop(scope, Self::square_product);
        }
        let [row, column, term] = self.dice.one_of([[0, 1, 2], [0, 1, 2], [0, 1, 2], [1, 0, 2], [0, 2, 1], [1, 2, 0]]);
        let (views, is_apart) = (self.dice.shuffled(scope.views.clone()), self.dice.chance(65));
        let [target, left, right] = [(0, [row, column]), (1, [row, term]), (2, [term, column])].map(|(own, depths)| {
            let view = if is_apart { &views[own] } else { self.dice.one_of(&views) };
            let positions = depths.map(|depth| scope.indices[depth].variable.name.clone()).into();
            self.language.element(&view.array, &self.dice.shuffled(positions))
        });
        vec![self.language.assign(&target, &self.arithmetic(&target, "+", &self.arithmetic(&left, "*", &right)))]
    }

    fn triangular_loop(&mut self, scope: &Scope, body: fn(&mut Self, &mut Scope) -> Lines) -> Lines {
        let forms = [
            (6, Form::Step(1)),
            (1, Form::Step(-1)),
            (1, Form::FromOuter(0)),
            (3, Form::FromOuter(1)),
            (2, Form::ToOuter),
        ];
        let span = Span { form: self.dice.weighted(&forms), ..self.plain_span("n1") };
        let (bounds, mut inner) = (self.bounds(scope, &span), scope.clone());
        let head = self.open_index(&mut inner, &span, &bounds);
        self.language.counted_loop(&head, "none", body(self, &mut inner))
    }

    fn triangular_statements(&mut self, scope: &mut Scope) -> Lines {
        let count = self.dice.weighted(&[(4, 1), (2, 2), (1, 3)]);
        (0..count).flat_map(|_| self.part(|this| this.triangular_statement(scope))).flatten().collect()
    }

    fn triangular_statement(&mut self, scope: &mut Scope) -> Lines {
        if self.dice.chance([80, 55, 0][scope.indices.len() - 1]) {
            return self.triangular_loop(scope, Self::triangular_statements);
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
