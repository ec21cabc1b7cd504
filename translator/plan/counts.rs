//! Makes atomic the additions of loops that only count, so that their iterations may run at once.

use super::{Optimisation, Options};
use crate::analysis::{Facts, LoopFacts, Order, as_count};
use crate::ir::*;

/// `--schedule as-written` does not bear on which loops are proved parallel.
pub fn are_wanted(options: &Options) -> bool {
    !options.skipped.contains(&Optimisation::Counts)
}

/// `None` if no loop needs it.
pub fn made_atomic(unit: &Unit, facts: &Facts, options: &Options) -> Option<Unit> {
    let counts = |facts: &&LoopFacts| !facts.counted.is_empty() && !matches!(facts.order, Order::Sequential(_));
    facts.loops.values().find(counts).filter(|_| are_wanted(options))?;
    let mut unit = unit.clone();
    for construct in unit.procedures.iter_mut().flat_map(|procedure| &mut procedure.constructs) {
        let ConstructKind::Compute(region) = &mut construct.kind else { continue };
        walk_mut(&mut region.body, &mut |stmt| {
            let StmtKind::Loop(counted) = &mut stmt.kind else { return };
            for array in facts.loops.get(&counted.id).filter(counts).iter().flat_map(|facts| facts.counted.keys()) {
                make_atomic(&mut counted.body, *array);
            }
        });
    }
    Some(unit)
}

fn make_atomic(body: &mut [Stmt], array: SymbolId) {
    walk_mut(body, &mut |stmt| {
        if let Some(atomic) = as_count(stmt, array) {
            stmt.kind = StmtKind::Atomic(Box::new(atomic));
        }
    });
}
