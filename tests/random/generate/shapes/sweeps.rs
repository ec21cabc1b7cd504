//! Long loops that must run in order around parallel ones: for one team, and as wavefronts.

use crate::generate::Generator;
use crate::generate::loops::Span;
use crate::generate::scope::{Order, Place, Scope};
use crate::generate::sizes::Sizes;
use crate::language::{Array, Bounds, Lines, Range, Type, Variable, plus};

impl Generator {
    /// Steps whose parallel loops are shorter or longer than one team should take.
    pub fn sweep(&mut self) -> Lines {
        let mut size = |steps: [usize; 2], widths: [usize; 3]| [self.dice.one_of(steps), self.dice.one_of(widths), 2];
        let small = vec![size([0, 3], [0, 1, 2]), size([9, 33], [31, 65, 257]), size([2, 3], [4094, 4097, 4100])];
        self.sizes = Sizes { small, large: vec![size([40, 65], [1023, 4096, 9000])], constant: 2 };
        for extents in [&["n1", "n2"][..], &["n1", "n2"], &["n2"], &["n2"], &["n1"]] {
            self.any_array(extents);
        }
        let style = self.plain_style();
        let mut scope = self.host_scope(style);
        scope.style.shifts = 40;
        scope.room = 2;
        let (place, steps) = (self.any_place(), self.any_span("n1"));
        self.region(&mut scope, place, &mut |this, outer| {
            this.loops(outer, &[steps], Order::Sequential, &mut |this, step| {
                let mut lines = Vec::new();
                for _ in 0..this.dice.between(1..=3) {
                    if !step.is_redundant && this.dice.chance(40) {
                        lines.extend(this.statements(step, 2));
                    }
                    let (span, order) = (this.any_span("n2"), this.parallel_order(step));
                    let nest =
                        this.part(|this| this.nest(step, &[span], order, &mut |this, inner| this.body(inner, 2)));
                    lines.extend(nest.unwrap_or_default());
                }
                lines
            })
        })
    }

    /// Each point needs its neighbours' new values. The source goes by rows, or by diagonals.
    pub fn wavefront(&mut self) -> Lines {
        let rank = self.dice.one_of([2, 2, 3]);
        self.sizes = Sizes::around_edges(&mut self.dice, rank, 4500, 20000);
        let extents = &["n1", "n2", "n3"][..rank];
        let field = self.any_array(extents);
        self.any_array(extents);
        let style = self.plain_style();
        let mut scope = self.host_scope(style);
        if rank == 2 && self.dice.chance(50) {
            return self.diagonals(&mut scope, &field);
        }
        let mut spans: Vec<Span> = extents.iter().map(|extent| self.any_span(extent)).collect();
        spans.iter_mut().for_each(|span| (span.low, span.high) = (1, 1));
        self.region(&mut scope, Place::Kernels, &mut |this, outer| {
            let mut inner = outer.clone();
            let mut heads = Vec::new();
            for span in &spans {
                let bounds = this.bounds(&inner, span);
                heads.push(this.open_index(&mut inner, span, &bounds));
            }
            // Along one loop only, it is a recurrence in each row or column.
            let only = this.dice.chance(50).then(|| this.dice.one_of(0..rank));
            let shifts: Vec<Vec<i32>> =
                (0..this.dice.between(1..=3))
                    .map(|_| {
                        (0..rank)
                            .map(|depth| {
                                if only.is_none_or(|only| only == depth) { this.dice.one_of([-1, -1, 0, 1]) } else { 0 }
                            })
                            .collect()
                    })
                    .collect();
            let point = this.relax(&inner, &field, &shifts);
            heads.iter().rev().fold(point, |lines, head| this.language.counted_loop(head, "none", lines))
        })
    }

    fn diagonals(&mut self, scope: &mut Scope, field: &Array) -> Lines {
        let language = self.language;
        self.sizes.small.retain(|size| size[0] + size[1] < 600);
        let diagonal = Variable { name: self.name("wave"), ty: Type::INT, range: Range::whole(1e6) };
        self.declare_scalar(&diagonal);
        let waves = language.loop_head(&diagonal.name, &Bounds::upward("2", "n1 + n2"), None, false);
        let mut wave = |this: &mut Self, outer: &mut Scope| {
            let mut inner = outer.clone();
            let reach = this.arithmetic(&diagonal.value(), "-", &this.extent_value("n2"));
            let first = language.extreme("max", &language.int(1), &reach);
            let last = this.arithmetic(&diagonal.value(), "-", &language.int(1));
            let last = language.extreme("min", &this.extent_value("n1"), &last);
            let bounds = Bounds::upward(format!("({})", first.text), format!("({})", last.text));
            let head = this.open_index(&mut inner, &Span { high: 0, ..Span::inside("n1", 1) }, &bounds);
            this.open_index(&mut inner, &Span { high: 0, ..Span::inside("n2", 1) }, &bounds);
            let [row, column] = [0, 1].map(|at| inner.indices[at].variable.clone());
            let across = language.statement(&format!("{} = {} - {}", column.name, diagonal.name, row.name));
            let across = if this.case.declares_in_blocks { language.declare(column.ty, &across) } else { across };
            let body = [vec![across], this.relax(&inner, field, &[vec![-1, 0], vec![0, -1], vec![-1, -1]])].concat();
            let is_asserted = outer.place == Place::Parallel || this.dice.chance(50);
            let directive = is_asserted.then(|| this.directive("loop independent"));
            directive.into_iter().chain(language.counted_loop(&head, "none", body)).collect()
        };
        let place = self.any_place();
        if self.case.is_resident && !self.case.uses_queues && self.dice.chance(50) {
            return language.counted_loop(&waves, "none", self.region(scope, place, &mut wave));
        }
        self.region(scope, place, &mut |this, outer| language.counted_loop(&waves, "none", wave(this, outer)))
    }

    /// Updates the point of the open loops from its neighbours. Each has a shift for each loop.
    pub(super) fn relax(&mut self, scope: &Scope, field: &Array, neighbours: &[Vec<i32>]) -> Lines {
        let language = self.language;
        let at = |shifts: &[i32]| {
            let position = |extent| {
                let depth = scope.indices.iter().position(|index| index.extent == extent).expect("the loop is open");
                plus(&scope.indices[depth].variable.name, shifts[depth])
            };
            language.element(field, &field.dimensions.iter().map(|own| position(own.extent)).collect::<Lines>())
        };
        let mut others = Scope { room: 0, ..scope.clone() };
        others.views.retain(|view| view.array.name() != field.name());
        let source = self.value(&others, 1);
        let sum = neighbours.iter().fold(source, |sum, shifts| self.arithmetic(&sum, "+", &at(shifts)));
        vec![language.assign(&at(&[0; 3]), &sum)]
    }
}
