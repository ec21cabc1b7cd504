//! Finds references outside the subarray that a data clause has put on the device.

use super::host::named_by;
use super::regions::{Regions, items_in_force};
use super::solver::{self, Constraint};
use super::trace::{Object, Part};
use super::{Hazard, repairs};
use crate::ir::DataAction::{Copy, CopyIn, CopyOut, Create};
use itertools::Itertools;

pub fn find(regions: &Regions, at: usize) -> Vec<Hazard> {
    let trace = regions.liveness[&at].trace;
    let items = items_in_force(regions.host.procedure, at).zip(&trace.subarrays).collect_vec();
    let mut hazards = Vec::new();
    for ((holder, entry, item), extents) in items.iter().unique_by(|((_, _, item), _)| item.symbol) {
        let (Some(symbol), Some(extents), Some(variable)) = (named_by(item), extents, &item.variable) else { continue };
        let is_alone = items.iter().all(|((at, position, other), _)| {
            other.symbol != item.symbol || at > holder || (at, position) == (holder, entry)
        });
        if !is_alone || !matches!(item.action, Copy | CopyIn | CopyOut | Create) {
            continue;
        }
        let references = trace.references_to(Object::data(regions.unit, symbol));
        let references = references.filter(|reference| reference.owner == 0 && !reference.location.vague);
        let outside =
            references.unique_by(|reference| (&reference.location, reference.guard)).take(64).find(|reference| {
                let known = trace.conditions(reference.guard, 0).cloned().collect_vec();
                let is_exact = |atom| trace.atoms.is_exact(atom);
                let is_plain =
                    trace.guards_around(reference.guard).all(|guard| trace.guards[guard].bounds_of.is_some());
                let subscripts = reference.location.path.iter().zip(extents).take(variable.section.len());
                let beyond = subscripts.filter_map(|(part, (first, last))| match part {
                    Part::At(at)
                        if !at
                            .atoms()
                            .any(|atom| trace.atoms.is_exact(atom) && !trace.atoms[atom].facts.is_empty()) =>
                    {
                        Some([Constraint::less(at, first), Constraint::less(last, at)])
                    }
                    _ => None,
                });
                is_plain
                    && beyond
                        .flatten()
                        .any(|beyond| solver::must_hold(&[&known[..], &[beyond]].concat(), &known, 0, &is_exact))
            });
        if let Some(reference) = outside.filter(|_| !repairs::may_be_present(regions, *holder, symbol)) {
            let is_certain = !regions.host.outlives(symbol, false) && !regions.unit.symbols[symbol].ty.is_pointer();
            let (clause, text, reference) = (item.place.clone(), item.text.clone(), reference.place.clone());
            hazards.push(Hazard::OutsideSubarray { clause, text, reference, is_certain });
        }
    }
    hazards
}
