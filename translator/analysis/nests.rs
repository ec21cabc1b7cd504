//! Finds parts of one `parallel` region that need a barrier between all gangs, which OpenACC does not have.

use super::dependence::{When, may_meet, must_meet};
use super::loops::directive_of;
use super::trace::{Object, Reference, Trace};
use super::{DependentNests, LoopFacts};
use crate::ir::{LoopId, Region};
use itertools::Itertools;
use std::collections::BTreeMap;

const MOST_PAIRS: usize = 5_000;

pub fn dependent_nests(trace: &Trace, region: &Region, loops: &BTreeMap<LoopId, LoopFacts>) -> Option<DependentNests> {
    let gang_loop = |scope: usize| {
        let (counted, (holder, directive)) = (trace.scopes[scope].counted.as_ref()?, directive_of(trace, scope)?);
        let has_gangs = directive.gang.is_some() || directive.worker.is_none() && directive.vector.is_none();
        (holder == scope && has_gangs && loops.get(&counted.source.id)?.asserted).then_some(counted)
    };
    let nest_of = Vec::from_iter((0..trace.scopes.len()).map(|at| trace.loops_around(at).filter_map(gang_loop).last()));
    let is_copied = |object: &Object| {
        let mut copies = region.private.iter().chain(&region.firstprivate);
        trace.declared.contains_key(&object.symbol) || copies.any(|copy| Object::named(copy) == Some(*object))
    };
    let mut budget = MOST_PAIRS;
    for object in trace.objects.keys().filter(|object| !is_copied(object)) {
        let shared = trace.references_to(*object).filter(|reference| reference.owner == 0);
        let references = shared.unique_by(|r| (&r.location, r.guard, r.write)).collect_vec();
        let is_array = object.has_elements(trace.unit);
        for (position, first) in references.iter().enumerate() {
            let Some(nest) = nest_of[first.scope] else { continue };
            let facts = &loops[&nest.source.id];
            let is_total = facts.reductions.iter().any(|total| total.target.as_variable() == Some(object.symbol));
            if facts.private.contains(&object.symbol) || !is_array && !is_total {
                continue;
            }
            let is_later = |second: &&&Reference| nest_of[second.scope].is_none_or(|n| n.source.id != nest.source.id);
            for second in references[position..].iter().skip_while(|second| !is_later(second)) {
                budget = budget.checked_sub(1)?;
                let later = nest_of[second.scope];
                let is_private = later.is_some_and(|later| loops[&later.source.id].private.contains(&object.symbol));
                let commute = first.update.is_some() && first.update == second.update && (is_total || first.atomic);
                if !first.write && !second.write || is_private || commute || first.atomic && second.atomic {
                    continue;
                }
                // Loops over one range give each gang the same iterations, in every compiler.
                let when = When::Together(later.map(|later| (nest.atom, later.atom)));
                let meets = match is_array {
                    true => may_meet(trace, first, second, when) && must_meet(trace, first, second, when),
                    false => first.write && !second.write && second.since <= first.time,
                };
                if meets {
                    let [first, second] = [first, second].map(|reference| (reference.place.clone(), reference.write));
                    return Some(DependentNests { symbol: object.symbol, first, second });
                }
            }
        }
    }
    None
}
