//! Facts about the IR: what code reads and writes, which loops may run in parallel, how data reaches a region.

mod facts;

pub use facts::*;

use crate::ir::Unit;

pub fn analyse(_unit: &Unit) -> Facts {
    todo!()
}
