//! Directives of either language: one parser, one model, and the part of lowering that no language has a say in.
//!
//! A front end calls [`parse`] on each of a source's directives and finds the statements that it covers.
//! It then calls [`construct`], [`loop_directive`] and [`attach`], or [`atomic`], and lends them a [`Scope`].

mod atomic;
mod clauses;
mod construct;
mod legality;
mod loops;
mod model;
mod openmp;
mod parse;
mod pgi;
mod scan;
mod table;
#[cfg(test)]
mod tests;

pub use atomic::atomic;
pub use construct::{check_jumps, construct};
pub use loops::{attach, fit_nests, loop_directive};
pub use model::*;
pub use openmp::{advise_in_openmp, settle_copies, settle_scalars, unfollowed_variant, unread_offload};
pub use parse::parse;
pub use pgi::{declares, settle_bounds};

use crate::ir::{DataAction, DataItem, Diagnostic, Expr, Unit, Variable};

/// The names in force at a directive.
pub trait Scope {
    fn unit(&self) -> &Unit;
    /// An integer expression.
    fn integer(&mut self, text: &Fragment) -> Result<Expr, Diagnostic>;
    /// One entry of a `private`, `firstprivate` or `reduction` clause. A COMMON block gives all its members.
    fn variables(&mut self, text: &Fragment) -> Result<Vec<Variable>, Diagnostic>;
    /// One entry of a data clause. The caller fills in `zero`.
    fn data_items(&mut self, text: &Fragment, action: DataAction) -> Result<Vec<DataItem>, Diagnostic>;
}
