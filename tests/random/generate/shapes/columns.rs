//! A loop in order along one dimension and parallel loops over the others, nested either way round.

use crate::generate::Generator;
use crate::generate::loops::{Form, Span};
use crate::generate::scope::{Order, Scope};
use crate::generate::sizes::Sizes;
use crate::language::{Array, Lines, Type};

impl Generator {
    /// The loop in order is outermost, and may move inside.
    pub fn levels(&mut self) -> Lines {
        let (mut scope, steps, points) = self.columns_of_arrays();
        let place = self.any_place();
        self.region(&mut scope, place, &mut |this, outer| {
            this.loops(outer, &[steps], Order::Sequential, &mut |this, level| {
                level.jumps.retain(|_| this.dice.chance(20));
                let has_scalar = this.dice.chance(30);
                let mut lines = has_scalar.then(|| this.part(|this| this.define_scalar(level))).flatten().flatten();
                for _ in 0..this.dice.one_of([1, 1, 2, 3]) {
                    let order = this.parallel_order(level);
                    let nest = this.part(|this| this.nest(level, &points, order, &mut |this, at| this.body(at, 2)));
                    lines.get_or_insert_default().extend(nest.unwrap_or_default());
                }
                lines.unwrap_or_default()
            })
        })
    }

    /// Each point sweeps along its own line, which may be staged.
    pub fn lines(&mut self) -> Lines {
        // Reals are kept small by library calls, which rule staging out.
        self.case.types = vec![Type::INT, Type::Int(8)];
        let (mut scope, steps, points) = self.columns_of_arrays();
        let fields: Vec<Array> = scope.views[1..].iter().map(|view| view.array.clone()).collect();
        scope.write_only(&fields.iter().collect::<Vec<_>>());
        let dimensions = &fields[0].dimensions;
        let stride_one = self.language.either(dimensions.last(), dimensions.first()).map(|own| own.extent);
        let mut spans = [points, vec![steps]].concat();
        let along = spans.iter().position(|span| Some(span.extent) == stride_one);
        let steps = spans.remove(along.unwrap_or(0));
        self.region_of_nests(&mut scope, 1, &mut |this, outer| {
            let order = this.parallel_order(outer);
            this.nest(outer, &spans, order, &mut |this, point| {
                point.views.truncate(usize::from(this.dice.chance(50)));
                let mut lines = Vec::new();
                for _ in 0..this.dice.between(1..=2) {
                    let steps = Span { form: Form::Step(this.dice.one_of([1, -1])), ..steps };
                    lines.extend(this.loops(point, &[steps], Order::Sequential, &mut |this, step| {
                        fields.iter().flat_map(|field| this.recurrence(step, field)).collect()
                    }));
                }
                lines
            })
        })
    }

    /// Updates an element from its neighbours along the innermost loop.
    fn recurrence(&mut self, scope: &Scope, field: &Array) -> Lines {
        let mut neighbours = vec![vec![0; scope.indices.len()]; self.dice.one_of(0..=2)];
        neighbours.iter_mut().for_each(|shifts| shifts[scope.indices.len() - 1] = self.dice.between(-2..=2));
        self.relax(scope, field, &neighbours)
    }

    /// Gives the span of the loop in order, and those of the parallel ones.
    fn columns_of_arrays(&mut self) -> (Scope, Span, Vec<Span>) {
        let rank = self.dice.one_of([2, 2, 3]);
        self.sizes = Sizes::around_edges(&mut self.dice, rank, 4500, 1_600_000);
        let extents = &["n1", "n2", "n3"][..rank];
        for _ in 0..self.dice.between(2..=3) {
            self.any_array(extents);
        }
        let style = self.plain_style();
        let mut scope = self.host_scope(style);
        (scope.room, scope.style.shifts, scope.style.reductions) = (2, 45, style.reductions / 3);
        let mut spans: Vec<Span> = extents.iter().map(|extent| Span::inside(extent, 2)).collect();
        let steps = spans.remove(self.dice.one_of([0, rank - 1]));
        (scope, steps, spans)
    }
}
