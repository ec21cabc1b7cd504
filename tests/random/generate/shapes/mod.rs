//! The kinds of case. Most aim at one optimisation, and often just miss what it needs.

mod chains;
mod columns;
mod factors;
mod free;
mod products;
mod stencils;
mod sweeps;
mod teams;
mod triangles;

use super::Generator;
use super::scope::{Order, Scope, Style};
use crate::language::{Dialect, Lines};

/// Chooses the sizes and the arrays, and gives the statements of the case.
pub type Shape = fn(&mut Generator) -> Lines;

impl Generator {
    pub fn any_shape(&mut self) -> (&'static str, Shape) {
        let openacc = usize::from(self.dialect == Dialect::OpenAcc);
        self.dice.weighted(&[
            (6, ("free", Self::free_regions as Shape)),
            (4 * openacc, ("teams", Self::imperfect_nest)),
            (3 * openacc, ("triangles", Self::triangles)),
            (2, ("small_regions", Self::small_regions)),
            (2 * openacc, ("aliases", Self::aliased_pointers)),
            (6, ("chain", Self::chain_of_nests)),
            (4, ("product", Self::product)),
            (2, ("bodies", Self::pairs_of_bodies)),
            (2, ("filter", Self::filter)),
            (3, ("stencil", Self::stencil)),
            (2 * openacc, ("sweep", Self::sweep)),
            (4 * openacc, ("levels", Self::levels)),
            (5 * openacc, ("lines", Self::lines)),
            (2 * openacc, ("wavefront", Self::wavefront)),
        ])
    }

    /// Mostly what optimisations like.
    fn plain_style(&mut self) -> Style {
        Style {
            hazards: self.dice.one_of([0, 0, 0, 6]),
            shifts: self.dice.one_of([0, 0, 8, 25]),
            reductions: self.dice.one_of([0, 0, 30]),
            variety: self.dice.one_of([0, 0, 15]),
        }
    }

    fn parallel_order(&mut self, scope: &Scope) -> Order {
        match self.any_order(scope) {
            Order::Sequential => Order::Automatic,
            order => order,
        }
    }
}
