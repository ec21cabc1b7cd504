//! Inner parallel loops with other statements between them, which the threads of a team must take in step.

use crate::generate::Generator;
use crate::generate::loops::Span;
use crate::generate::scope::{Scope, Style};
use crate::generate::sizes::Sizes;
use crate::language::{Extent, Lines};

impl Generator {
    pub fn imperfect_nest(&mut self) -> Lines {
        let rank = self.dice.one_of([2, 2, 3]);
        self.sizes = Sizes::around_edges(&mut self.dice, rank, 2500, 200_000);
        // So few teams, with loops so long, that each has several blocks.
        if rank == 2 && self.dice.chance(30) {
            self.sizes.small[3] = [self.dice.one_of(1..=2), self.dice.one_of([8200, 13000]), 2];
            self.sizes.large[0] = [self.dice.one_of([3, 70]), 33000, 2];
        }
        let extents = &["n1", "n2", "n3"][..rank];
        let (outer, inner) = (&extents[..rank - 1], extents[rank - 1]);
        for extents in [extents, extents, outer] {
            self.any_array(extents);
        }
        let (hazards, variety) = (self.dice.one_of([0, 0, 4]), self.dice.one_of([10, 30]));
        let mut scope = self.host_scope(Style { hazards, shifts: 45, reductions: 35, variety });
        let spans: Vec<Span> = outer.iter().map(|extent| self.any_span(extent)).collect();
        self.region_of_nests(&mut scope, 1, &mut |this, scope| {
            let order = this.parallel_order(scope);
            this.nest(scope, &spans, order, &mut |this, team| {
                [this.phases(team, inner, 4), this.body(team, 1)].concat()
            })
        })
    }

    fn phases(&mut self, scope: &mut Scope, extent: Extent, most: i32) -> Lines {
        let count = self.dice.between(most / 2..=most);
        (0..count).flat_map(|_| self.part(|this| this.phase(scope, extent))).flatten().collect()
    }

    fn phase(&mut self, scope: &mut Scope, extent: Extent) -> Lines {
        match self.dice.between(0..=13) {
            0..=3 => self.statements(scope, 2),
            4 => self.private_array(scope).unwrap_or_default(),
            5 => self.subroutine_call(scope).unwrap_or_default(),
            6 if scope.room > 1 => {
                let condition = self.condition(scope);
                self.language.branch(&condition, self.phases(&mut scope.inner(), extent, 2), Vec::new())
            }
            7 if scope.room > 1 && scope.can_open("nc") => {
                self.time_loop(&scope.inner(), &mut |this, step| this.phases(step, extent, 3))
            }
            _ => {
                let (span, order) = (self.any_span(extent), self.parallel_order(scope));
                self.nest(scope, &[span], order, &mut |this, inner| this.body(inner, 2))
            }
        }
    }
}
