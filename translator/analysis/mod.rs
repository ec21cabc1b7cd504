//! Facts about the IR: what code reads and writes, which loops may run in parallel, how data reaches a region.
//!
//! `effects` sums code up by variable. Everything finer starts from a `trace`, which lists each access with
//! symbolic subscripts. `dependence` and `coverage` put questions about those to the `solver`, and `loops`
//! (with `scalars` and `arrays`) and `regions` turn the answers into [`Facts`].

mod arrays;
mod atoms;
mod coherence;
mod counts;
mod coverage;
mod dependence;
mod effects;
mod facts;
mod host;
mod liveness;
mod loops;
mod nests;
mod overlap;
mod overruns;
mod polynomial;
mod regions;
mod repairs;
mod scalars;
mod section;
mod solver;
mod stride;
mod trace;
mod updates;

pub use counts::as_count;
pub use facts::*;
pub use host::named_by;
pub use overlap::{holds_pointer, is_part_of, may_overlap, root, with_roots};
pub use regions::items_in_force;
pub use stride::{Stride, stride};

use crate::ir::{RoutineId, RoutineLevel, Storage, Unit};
use liveness::Need;
use trace::{Object, Setting, Trace};

pub fn analyse(unit: &Unit) -> Facts {
    let mut facts = Facts::default();
    let bodies = unit.routines.values().map(|routine| &routine.body);
    for body in bodies.chain(unit.regions().map(|(_, _, region)| &region.body)) {
        facts.names.learn(unit, body);
    }
    facts.summarise_routines(unit);
    unit.routines.iter().for_each(|(id, _)| analyse_routine(unit, &mut facts, id));
    (0..unit.procedures.len()).for_each(|procedure| regions::analyse_procedure(unit, &mut facts, procedure));
    facts
}

fn analyse_routine(unit: &Unit, facts: &mut Facts, id: RoutineId) {
    let routine = &unit.routines[id];
    if !crate::ir::any_stmt(&routine.body, &|stmt| stmt.as_loop().is_some()) {
        return;
    }
    let trace = Trace::new(&routine.body, Setting { unit, facts, is_steady: &|_| true, routine: Some(id), items: &[] });
    let need = &|object: Object| match unit.symbols[object.symbol].storage {
        Storage::ValueParameter | Storage::Local | Storage::Temporary if !object.target => Need::No,
        _ => Need::Yes,
    };
    let trusts_directives = routine.level.is_some_and(|level| level > RoutineLevel::Seq);
    let (liveness, is_confined) = (&liveness::Liveness::new(&trace), &|_| false);
    facts.loops.extend(loops::study_loops(&loops::Context {
        liveness,
        region: None,
        trusts_directives,
        need,
        is_confined,
    }));
}

#[cfg(test)]
mod tests;
