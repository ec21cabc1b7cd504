//! Directives of either language: one parser, one model, and the part of lowering that no language has a say in.
//!
//! A front end calls [`parse`] on each of a source's directives and finds the statements that it covers.
//! It then calls [`construct`], [`loop_directive`] and [`attach`], or [`atomic`], and lends them a [`Scope`].
#![allow(unused_variables)]

mod model;

pub use model::*;

use super::DeviceType;
use crate::ir::{Construct, DataAction, DataItem, Diagnostic, Expr, LoopDirective, Site, Stmt, Unit, Variable};
use crate::source::{Extract, Source};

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

/// `None` if not even the name is understood. After any other error the directive is `broken`.
pub fn parse(source: &Source, extract: &Extract, device: DeviceType, found: &mut Vec<Diagnostic>) -> Option<Directive> {
    todo!()
}

/// The construct of any directive but `loop`, `routine`, `atomic` and `cache`. Its site is the directive.
///
/// The caller fills in `enclosing` and the ends of `data`, `declare` and `host_data`. For a compute construct it fills
/// in the region's `body`, `statements` and `host_names`, and extends the site.
pub fn construct(directive: &Directive, scope: &mut dyn Scope) -> Result<Construct, Diagnostic> {
    let _ = Site::default();
    todo!()
}

/// A `loop` directive, or the loop's share of a combined one.
pub fn loop_directive(directive: &Directive, scope: &mut dyn Scope) -> Result<LoopDirective, Diagnostic> {
    todo!()
}

/// Puts a directive on its loop and checks the nest. `lowered` is all that the loop statement was lowered to.
pub fn attach(directive: LoopDirective, lowered: &mut [Stmt], unit: &Unit) -> Result<(), Diagnostic> {
    todo!()
}

/// Makes one indivisible statement of all that the statements under `atomic` were lowered to.
pub fn atomic(directive: &Directive, lowered: Vec<Stmt>, unit: &Unit) -> Result<Vec<Stmt>, Diagnostic> {
    todo!()
}

/// Refuses an `Exit`, `Cycle`, `Goto` or `Return` that leaves a region's body.
pub fn check_jumps(body: &[Stmt]) -> Result<(), Diagnostic> {
    todo!()
}
