//! Cases of any statements.

use crate::generate::Generator;
use crate::generate::scope::{Scope, Style};
use crate::generate::sizes::Sizes;
use crate::language::{Array, Extent, Lines, Variable};

impl Generator {
    pub fn free_regions(&mut self) -> Lines {
        self.sizes = Sizes::around_edges(&mut self.dice, 3, 2500, 100_000);
        let shapes: [&[Extent]; 6] =
            [&["n1"], &["n1", "n2"], &["n1", "n2", "n3"], &["n2"], &["n2", "n3"], &["n1", "nc"]];
        for (extents, count) in shapes.into_iter().zip([2, 2, 2, 1, 1, 1]) {
            (0..self.dice.between(count - 1..=count)).for_each(|_| drop(self.any_array(extents)));
        }
        let hazards = self.dice.one_of([0, 3, 10]);
        let mut scope = self.host_scope(Style { hazards, shifts: 25, reductions: 30, variety: 50 });
        let count = self.dice.between(1..=2);
        self.regions_and_host_code(&mut scope, count, 25)
    }

    /// The host has little to wait for, and must still see every result.
    pub fn small_regions(&mut self) -> Lines {
        self.sizes = Sizes::around_edges(&mut self.dice, 1, 1100, 40000);
        (0..4).for_each(|_| drop(self.any_array(&["n1"])));
        let mut scope = self.host_scope(Style { hazards: 0, shifts: 25, reductions: 20, variety: 5 });
        scope.room = 1;
        if self.dice.chance(50) {
            return self.time_loop(&scope, &mut |this, inner| this.regions_and_host_code(inner, 3, 50));
        }
        self.regions_and_host_code(&mut scope, 4, 50)
    }

    /// Pointers that are equal, overlap or lie apart, depending on the size.
    pub fn aliased_pointers(&mut self) -> Lines {
        self.sizes = Sizes::around_edges(&mut self.dice, 2, 5000, 5000);
        let (ty, rank) = (self.any_type(), self.dice.one_of(1..=2));
        let like = self.overlapping_arrays(ty, &["n1", "n2"][..rank], None);
        let variable = Variable { name: self.name("a"), ..like.variable.clone() };
        self.adopt(Array { variable, ..like });
        let style = self.plain_style();
        let mut scope = self.host_scope(style);
        self.regions_and_host_code(&mut scope, 2, 20)
    }

    fn regions_and_host_code(&mut self, scope: &mut Scope, regions: i32, host_chance: u32) -> Lines {
        let mut lines = Vec::new();
        for _ in 0..regions {
            lines.extend(self.part(|this| this.any_region(scope)).unwrap_or_default());
            if self.dice.chance(host_chance) {
                lines.extend(self.part(|this| this.host_code(scope)).unwrap_or_default());
            }
        }
        lines
    }
}
