//! Facts about the IR: what code reads and writes, which loops may run in parallel, how data reaches a region.
#![allow(dead_code)]

mod effects;
mod facts;
mod overlap;
mod polynomial;
mod stride;

pub use facts::*;
pub use overlap::{is_part_of, may_overlap, with_roots};
pub use stride::{Stride, stride};

use crate::ir::Unit;

pub fn analyse(unit: &Unit) -> Facts {
    let mut facts = Facts::default();
    let bodies = unit.routines.values().map(|routine| &routine.body);
    for body in bodies.chain(unit.regions().map(|(_, _, region)| &region.body)) {
        facts.names.learn(unit, body);
    }
    facts.summarise_routines(unit);
    facts
}
