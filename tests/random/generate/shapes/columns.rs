//! A loop in order along one dimension and parallel loops over the others, nested either way round.

use crate::generate::Generator;
use crate::generate::loops::{Form, Span};
use crate::generate::scope::{Order, Scope};
use crate::generate::sizes::Sizes;
use crate::language::Lines;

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
        let (mut scope, steps, points) = self.columns_of_arrays();
        self.region_of_nests(&mut scope, 1, &mut |this, outer| {
            let order = this.parallel_order(outer);
            this.nest(outer, &points, order, &mut |this, point| {
                let mut lines = Vec::new();
                for _ in 0..this.dice.between(1..=2) {
                    let steps = Span { form: Form::Step(this.dice.one_of([1, -1])), ..steps };
                    let sweep = this.part(|this| {
                        this.loops(point, &[steps], Order::Sequential, &mut |this, step| {
                            step.jumps.clear();
                            this.body(step, 2)
                        })
                    });
                    lines.extend(sweep.unwrap_or_default());
                }
                lines
            })
        })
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
