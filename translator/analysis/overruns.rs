//! Finds references outside the subarray that a data clause has put on the device, or outside a declared bound.

use super::host::named_by;
use super::regions::{Regions, items_in_force};
use super::solver::{self, Constraint};
use super::trace::{Object, Part, Reference, Trace};
use super::{Hazard, RegionFacts, Rest, repairs, section};
use crate::ir::DataAction::{Copy, CopyIn, CopyOut, Create};
use crate::ir::Language;
use itertools::Itertools;

/// Whether an array's storage may have another size than is declared, and its subscripts are not tied to that size.
pub fn has_unrelated_bound(trace: &Trace, object: Object) -> bool {
    let symbol = &trace.unit.symbols[object.symbol];
    let Some(shape) = trace.shapes.get(&object.symbol).filter(|_| symbol.unchecked_bound().is_some()) else {
        return false;
    };
    let slowest = if trace.unit.language == Language::C { 0 } else { shape.len() - 1 };
    let may_exceed = |reference: &Reference| match reference.location.path.get(slowest) {
        Some(Part::At(at)) => {
            let mut known = trace.conditions(reference.guard, 0).cloned().collect_vec();
            known.push(Constraint::less(&shape[slowest].1, at));
            trace.atoms.add_facts(&mut known, 0);
            solver::may_hold(&known)
        }
        _ => false,
    };
    trace.references_to(object).unique_by(|reference| (&reference.location, reference.guard)).take(64).any(may_exceed)
}

/// Marks the variables whose other elements the region can move by itself.
pub fn find(regions: &Regions, at: usize, facts: &mut RegionFacts) -> Vec<Hazard> {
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
        if let Some(reference) = outside {
            let ty = &regions.unit.symbols[symbol].ty;
            let is_open = section::is_open(ty);
            let rest = match facts.variables.get_mut(&symbol) {
                Some(variable) if *holder == at && (variable.section.is_some() || !is_open) => {
                    variable.overruns = true;
                    Rest::Moved
                }
                _ if regions.host.outlives(symbol, false) || ty.is_pointer() => Rest::PerhapsPresent,
                _ => Rest::Absent,
            };
            let (clause, text, reference) = (item.place.clone(), item.text.clone(), reference.place.clone());
            let is_sure = !repairs::may_be_present(regions, *holder, symbol);
            hazards.extend(is_sure.then_some(Hazard::OutsideSubarray { clause, text, reference, rest }));
        }
    }
    hazards
}
