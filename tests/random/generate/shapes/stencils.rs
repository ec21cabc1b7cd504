//! Stencils in time loops, with a copy back or a swap of pointers.

use crate::generate::Generator;
use crate::generate::loops::Span;
use crate::generate::scope::{Place, Scope};
use crate::generate::sizes::Sizes;
use crate::language::{Array, Bounds, Dialect, Lines, Precedence, Range, Storage, Type, Value, Variable, plus};

impl Generator {
    pub fn stencil(&mut self) -> Lines {
        let rank = self.dice.weighted(&[(2, 1), (4, 2), (2, 3)]);
        self.sizes = Sizes::for_streaming(&mut self.dice, rank);
        let extents = &["n1", "n2", "n3"][..rank];
        let swaps = self.dice.chance(35);
        let mut old = self.any_array(extents);
        if swaps {
            (old.storage, old.is_restricted) = (self.language.either(Storage::Flat, Storage::Pointer), false);
            self.adopt(old.clone());
            self.case.is_resident = true;
        }
        let variable = Variable { name: self.name("a"), ..old.variable.clone() };
        let new = self.adopt(Array { variable, ..old.clone() });
        self.any_array(extents);
        let margin = self.dice.one_of([1, 1, 2]);
        let spans: Vec<Span> = extents.iter().map(|extent| Span::inside(extent, margin)).collect();
        let style = self.plain_style();
        let mut scope = self.host_scope(style);

        let mut turn = 0;
        let mut nest = |this: &mut Self, scope: &mut Scope| {
            let (from, to) = if turn % 2 == 0 { (&old, &new) } else { (&new, &old) };
            let is_copy = turn % 2 == 1 && this.dice.chance(60);
            turn += 1;
            let (mut outer, order) = (scope.clone(), this.parallel_order(scope));
            outer.write_only(&[to]);
            this.nest(&mut outer, &spans, order, &mut |this, inner| this.stencil_point(inner, from, to, is_copy))
        };
        let count = if swaps { 1 } else { 2 };
        let is_inside = self.dialect == Dialect::OpenAcc && self.dice.chance(35);
        if !is_inside {
            return self.time_loop(&scope, &mut |this, step| {
                let lines = this.region_of_nests(step, count, &mut nest);
                [lines, if swaps { this.swap(&old, &new) } else { Vec::new() }].concat()
            });
        }
        let place = self.any_place();
        let swaps = swaps && self.language.is_c() && place == Place::Kernels;
        self.region(&mut scope, place, &mut |this, inner| {
            // An even number of swaps leaves the pointers as the host has them.
            this.time_loop(inner, &mut |this, step| {
                let mut half =
                    |this: &mut Self| [nest(this, step), if swaps { this.swap(&old, &new) } else { Vec::new() }];
                [half(this).concat(), half(this).concat()].concat()
            })
        })
    }

    fn swap(&mut self, a: &Array, b: &Array) -> Lines {
        let spare = Array { variable: Variable { name: self.name("spare"), ..a.variable.clone() }, ..a.clone() };
        self.case.procedure.locals.push((spare.name().to_owned(), self.language.declare_array(&spare)));
        let point = |(pointer, target): (&Array, &Array)| {
            self.language.statement(&format!(
                "{} {} {}",
                pointer.name(),
                self.language.either("=", "=>"),
                target.name()
            ))
        };
        [(&spare, a), (a, b), (b, &spare)].map(point).into()
    }

    fn stencil_point(&mut self, scope: &mut Scope, from: &Array, to: &Array, is_copy: bool) -> Lines {
        let language = self.language;
        let target = self.element(scope, scope.view(to));
        let mut around = scope.clone();
        around.style.shifts = if is_copy { 0 } else { 60 };
        let mut lines = Vec::new();
        let mut sum = self.element(&around, scope.view(from));
        if !is_copy {
            lines.extend(self.cache(scope, from));
            for _ in 0..self.dice.between(2..=6) {
                let neighbour = self.part(|this| this.element(&around, scope.view(from)));
                let operator = self.dice.one_of(["+", "+", "-"]);
                sum = neighbour.iter().fold(sum, |sum, neighbour| self.arithmetic(&sum, operator, neighbour));
            }
            let extra = if self.dice.chance(25) { self.window(scope, from, &mut lines) } else { self.value(scope, 1) };
            sum = self.arithmetic(&sum, "+", &extra);
        }
        lines.push(language.assign(&target, &sum));
        lines.extend(self.part(|this| this.accumulate(scope)).flatten().unwrap_or_default());
        lines
    }

    /// The positions of the point in each dimension of the array.
    fn centre(scope: &Scope, array: &Array) -> Lines {
        let index = |extent| scope.indices.iter().rfind(|index| index.extent == extent).expect("the loop is open");
        array.dimensions.iter().map(|dimension| index(dimension.extent).variable.name.clone()).collect()
    }

    fn cache(&mut self, scope: &Scope, array: &Array) -> Option<String> {
        let language = self.language;
        let is_wanted = self.dialect == Dialect::OpenAcc && self.dice.chance(30);
        let ranges = Self::centre(scope, array).into_iter().zip(&array.dimensions).map(|(index, dimension)| {
            let [first, last] = [-1, 1].map(|side| plus(&index, dimension.shift + side));
            language.either(format!("[{first}:3]"), format!("{first}:{last}"))
        });
        let ranges: Lines = ranges.collect();
        let section = language.either(ranges.concat(), format!("({})", ranges.join(", ")));
        let has_subscripts = !language.is_flat(array) || (language.is_c() && ranges.len() == 1);
        (is_wanted && has_subscripts)
            .then(|| self.directive(&format!("cache({}{section})", language.designator(array))))
    }

    /// A short inner loop over the neighbours along one dimension.
    fn window(&mut self, scope: &Scope, array: &Array, lines: &mut Lines) -> Value {
        let language = self.language;
        let mut inner = scope.clone();
        let head = self.open_index(&mut inner, &Span::whole("nc"), &Bounds::upward("-1", "1"));
        let offset = inner.indices.last().expect("the loop is open").variable.value();
        let mut positions = Self::centre(scope, array);
        *self.dice.one_of(&mut positions) += &format!(" + {}", offset.text);
        let weight = self.arithmetic(&offset, "+", &language.int(2));
        let term = self.arithmetic(&weight, "*", &language.ordered(&language.element(array, &positions)));
        let term = language.narrow(&term, Range { most: 999_983.0, fraction: 4 });
        let range = Range { most: 3.0 * term.range.most, ..term.range };
        let ty = if term.ty.is_floating() { Type::Real(8) } else { Type::Int(8) };
        let total = Variable { name: self.name("window"), ty, range };
        lines.push(self.first_assignment(&total, &language.int(0)));
        let update = format!("{0} = {0} + {1}", total.name, language.convert(&term, ty).within(Precedence::Product));
        lines.extend(language.counted_loop(&head, "none", vec![language.statement(&update)]));
        total.value()
    }
}
