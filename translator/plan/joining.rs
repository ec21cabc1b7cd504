//! Makes one region of two that follow each other directly and move no data, so that their nests can be fused.

use super::planner::is_comment;
use crate::analysis::{Effects, Facts, RegionFacts, Sharing, VariableFacts, with_roots};
use crate::ir::*;

/// A compute construct with its facts.
#[derive(Clone)]
pub struct Joined {
    pub construct: Construct,
    pub facts: RegionFacts,
}

/// The one region that means the same as `first` and then `second`, if there is one.
pub fn join(
    unit: &Unit,
    facts: &Facts,
    first: (&Construct, &RegionFacts),
    second: (&Construct, &RegionFacts),
) -> Option<Joined> {
    let (ours, theirs) = (plain_region(first.0)?, plain_region(second.0).filter(|region| region.follows_region)?);
    let (early, late) = (facts.effects(unit, &ours.body), facts.effects(unit, &theirs.body));
    // The host evaluates the clauses and the paths to members, which might name a result of the first region.
    let needs_result = |symbol: &SymbolId| {
        first.1.variables.get(symbol).is_some_and(|variable| variable.live_out)
            && is_evaluated_by_host(unit, second.0, theirs, *symbol)
    };
    let agrees = ours.kind == theirs.kind
        && [first.1, second.1].into_iter().all(needs_no_repair)
        && first.0.queue == second.0.queue
        && first.0.default == second.0.default
        && second.0.waits.is_empty()
        && first.0.site.after.is_empty()
        && second.0.site.before.is_empty()
        && early.values_written.is_disjoint(&late.values_exposed)
        && !changes_under_another_name(unit, &early, &late)
        && !changes_under_another_name(unit, &late, &early)
        && !early.values_written.iter().any(needs_result);
    if !agrees {
        return None;
    }
    let mut joined = Joined { construct: first.0.clone(), facts: first.1.clone() };
    for (symbol, added) in &second.1.variables {
        let both = joined.facts.variables.get(symbol).map_or(Some(added.clone()), |known| merged(known, added))?;
        joined.facts.variables.insert(*symbol, both);
    }
    for item in &second.0.data {
        match first.0.data.iter().find(|known| known.symbol == item.symbol && known.host.text == item.host.text) {
            Some(known) if known.host != item.host || known.action != item.action => return None,
            Some(_) => {}
            None => joined.construct.data.push(item.clone()),
        }
    }
    let ConstructKind::Compute(region) = &mut joined.construct.kind else { return None };
    region.body.extend(theirs.body.iter().cloned());
    region.statements.end = theirs.statements.end;
    region.cached.extend(theirs.cached.iter().cloned());
    region.host_names.extend(theirs.host_names.clone());
    Some(joined)
}

/// A region that is only loops, and whose clauses neither copy nor make private copies outside them.
fn plain_region(construct: &Construct) -> Option<&Region> {
    let moves_nothing = |item: &DataItem| item.action == DataAction::Present && item.variable.is_some();
    construct.region().filter(|region| {
        construct.condition.is_none()
            && construct.data.iter().all(moves_nothing)
            && region.body.iter().all(|stmt| is_comment(stmt) || stmt.as_loop().is_some())
            && region.private.is_empty()
            && region.firstprivate.is_empty()
            && region.reductions.is_empty()
    })
}

fn needs_no_repair(facts: &RegionFacts) -> bool {
    let RegionFacts { variables, repaired, is_awaited, faults: _, dependent_nests: _, dropped: _ } = facts;
    repaired.is_empty() && !is_awaited && !variables.values().any(|variable| variable.overruns)
}

fn is_evaluated_by_host(unit: &Unit, construct: &Construct, region: &Region, symbol: SymbolId) -> bool {
    let paths = region.host_names.iter().filter_map(|(member, name)| match name {
        HostName::Visible(path) if unit.symbols[*member].part_of.is_some() => Some(path),
        _ => None,
    });
    let mut words = paths.chain([&construct.text]).flat_map(|text| crate::source::words(text));
    words.any(|word| word.eq_ignore_ascii_case(&unit.symbols[symbol].name))
}

/// Each region has variables of its own for the members that it uses, so two of them may be the same storage.
fn changes_under_another_name(unit: &Unit, writer: &Effects, other: &Effects) -> bool {
    let whole = |symbol: SymbolId| with_roots(unit, symbol).last();
    let mut written = writer.values_written.iter().chain(&writer.contents_written);
    written.any(|&ours| other.named.iter().any(|&theirs| ours != theirs && whole(ours) == whole(theirs)))
}

fn merged(ours: &VariableFacts, theirs: &VariableFacts) -> Option<VariableFacts> {
    use Sharing::*;
    let sharing = match (ours.sharing, theirs.sharing) {
        (a, b) if a == b => a,
        (Private, FirstPrivate) | (FirstPrivate, Private) => FirstPrivate,
        _ => return None,
    };
    let ends = |facts: &VariableFacts| facts.section.clone().map(|span| (span.first, span.last));
    let section = ours.section.clone().filter(|_| ends(ours) == ends(theirs));
    // Only an implicit copy needs the section, and there is none that is known to cover both.
    (section.is_some() || sharing != Implicit || (ours.section.is_none() && theirs.section.is_none())).then_some(
        VariableFacts {
            sharing,
            live_in: ours.live_in || theirs.live_in,
            live_out: ours.live_out || theirs.live_out,
            section,
            overruns: false,
            has_unrelated_bound: ours.has_unrelated_bound || theirs.has_unrelated_bound,
        },
    )
}
