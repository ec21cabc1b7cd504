//! Finds `copyout` and `create` clauses that leave the device without values that the program needs.

use super::coverage::{self, Read};
use super::dependence::{When, may_meet};
use super::host::named_by;
use super::liveness::Liveness;
use super::polynomial::Polynomial;
use super::regions::{Regions, items_in_force};
use super::solver::{self, Constraint};
use super::trace::{Extent, Object, Part, Reference, Trace};
use super::{ClauseFault, with_roots};
use crate::ir::{ConstructKind, DataAction, DataItem, HostEvent, Storage, SymbolId};
use itertools::Itertools;

pub struct Repair {
    pub action: DataAction,
    /// `None` where the data may be present already, so that the clause may be right as it is.
    pub fault: Option<ClauseFault>,
}

/// Each with the positions of its construct and of its entry there.
pub fn find(regions: &Regions) -> Vec<(usize, usize, Repair)> {
    let procedure = regions.host.procedure;
    let mut repairs = Vec::new();
    for (at, construct) in procedure.constructs.iter().enumerate() {
        if !matches!(construct.kind, ConstructKind::Compute(_) | ConstructKind::Data { .. }) {
            continue;
        }
        for (entry, item) in construct.data.iter().enumerate() {
            let action = match item.action {
                DataAction::CopyOut if !item.zero && !item.always => DataAction::Copy,
                DataAction::Create if !item.zero => DataAction::CopyIn,
                _ => continue,
            };
            let Some(symbol) = named_by(item) else { continue };
            let is_named_elsewhere = items_in_force(procedure, at).any(|(holder, position, other)| {
                other.symbol.is_some_and(|other| with_roots(regions.unit, symbol).contains(&other))
                    && (holder, position) != (at, entry)
            });
            let clause = Clause { regions, at, entry, item, symbol };
            if let Some(fault) = (!is_named_elsewhere).then(|| clause.fault()).flatten() {
                repairs.push((
                    at,
                    entry,
                    Repair { action, fault: (!may_be_present(regions, at, symbol)).then_some(fault) },
                ));
            }
        }
    }
    repairs
}

/// Whether a procedure may have put a variable on the device before one of its constructs, by other means.
pub fn may_be_present(regions: &Regions, at: usize, symbol: SymbolId) -> bool {
    let host = regions.host;
    let is_api_call =
        |position: &usize| matches!(host.event(*position), HostEvent::Call { name, .. } if name.starts_with("acc_"));
    regions.unit.symbols[symbol].declared
        || host.is_entered_before(symbol, at)
        || host.mentions(symbol).iter().any(is_api_call)
}

struct Clause<'r, 't, 'a> {
    regions: &'r Regions<'t, 'a>,
    at: usize,
    entry: usize,
    item: &'a DataItem,
    symbol: SymbolId,
}

impl Clause<'_, '_, '_> {
    fn fault(&self) -> Option<ClauseFault> {
        let object = Object::data(self.regions.unit, self.symbol);
        let (users, is_complete) = self.users();
        let mut writers = Vec::new();
        for (at, liveness) in users {
            if writers.is_empty()
                && let Some(read) = read_first(liveness, object)
            {
                return Some(ClauseFault::ReadFirst(read.place.clone()));
            }
            if liveness.is_hidden(object)
                && self.regions.effects[&at].writes(self.symbol)
                && liveness.trace.escaped.variables.contains(&self.symbol)
            {
                return None;
            }
            if liveness.trace.references_to(object).any(|write| write.write && write.owner == 0) {
                writers.push((at, liveness.trace));
            }
        }
        let (_, first) = writers.first().filter(|_| is_complete && self.item.action == DataAction::CopyOut)?;
        let write = first.references_to(object).find(|write| write.write)?;
        if writers.len() == 1 && is_conditional(first, object) {
            return Some(ClauseFault::Conditional(write.place.clone()));
        }
        let gaps = writers.iter().map(|(at, trace)| {
            let position =
                items_in_force(self.regions.host.procedure, *at).position(|i| (i.0, i.1) == (self.at, self.entry));
            position
                .and_then(|position| trace.subarrays[position].as_ref())
                .map_or(0, |extents| gaps(trace, object, extents))
        });
        (gaps.reduce(|a, b| a & b)? != 0).then(|| ClauseFault::PartlyWritten(write.place.clone()))
    }

    /// The regions under the clause that use the variable, up to anything else that may give the device's copy a
    /// value; and whether there is no such thing.
    fn users(&self) -> (Vec<(usize, &Liveness<'_, '_>)>, bool) {
        let (host, liveness) = (self.regions.host, &self.regions.liveness);
        if let Some(own) = liveness.get(&self.at) {
            return (vec![(self.at, own)], true);
        }
        let variable = &self.regions.unit.symbols[self.symbol];
        let is_global = matches!(variable.storage, Storage::Global { .. });
        let mut users = Vec::new();
        for event in host.procedure.host.iter().skip(host.positions[self.at]) {
            match event {
                HostEvent::EndData(end) if *end == self.at => break,
                HostEvent::Label => return (users, false),
                HostEvent::Call { symbols, .. } if is_global || symbols.contains(&self.symbol) => {
                    return (users, false);
                }
                HostEvent::Construct(inner) => {
                    let construct = &host.procedure.constructs[*inner];
                    let hands_over = |item: &DataItem| {
                        item.symbol == Some(self.symbol)
                            && matches!(item.action, DataAction::UpdateDevice | DataAction::UseDevice)
                    };
                    let has_other_name = |other: &SymbolId| {
                        let is_mapped = items_in_force(host.procedure, *inner)
                            .any(|(holder, _, item)| holder <= self.at && item.symbol == Some(*other));
                        *other != self.symbol
                            && !is_mapped
                            && super::may_overlap(self.regions.unit, *other, self.symbol)
                    };
                    let mut written =
                        self.regions.effects.get(inner).into_iter().flat_map(|e| e.contents_written.iter());
                    if construct.data.iter().any(hands_over) || written.any(has_other_name) {
                        return (users, false);
                    }
                    users.extend(liveness.get(inner).map(|own| (*inner, own)));
                }
                _ => {}
            }
        }
        (users, true)
    }
}

/// A read that, the first time it is made, comes before any write of its element.
fn read_first<'t, 'a>(liveness: &Liveness<'t, 'a>, object: Object) -> Option<&'t Reference<'a>> {
    let trace = liveness.trace;
    let is_sure = |read: &&Reference| {
        let is_plain = trace.guards_around(read.guard).all(|guard| trace.guards[guard].bounds_of.is_some());
        (is_plain || read.update.is_some())
            && !read.write
            && !read.ty.is_pointer()
            && read.owner == 0
            && !read.location.vague
            && read.location.pointer.is_none()
    };
    let reads = trace.references_to(object).filter(is_sure).unique_by(|read| (&read.location, read.guard));
    reads.take(64).find(|read| {
        let loops = trace.loops_around(read.scope).filter_map(|scope| trace.scopes[scope].counted.as_ref());
        let mut first_time = loops.map(|counted| Constraint::equal(&counted.atom.into(), &counted.first)).collect_vec();
        first_time.extend(trace.conditions(read.guard, 0).cloned());
        let mut earlier = trace.references_to(object).take_while(|write| write.time < read.time).filter(|w| w.write);
        let comes_first = |write: &Reference| {
            let equal =
                write.location.subscripts().zip(read.location.subscripts()).map(|(a, b)| Constraint::equal(a, b));
            let system = equal.chain(trace.conditions(write.guard, 0).cloned()).chain(first_time.clone());
            may_meet(trace, write, read, When::Together(None)) && solver::may_hold(&system.collect_vec())
        };
        solver::may_hold(&first_time) && !earlier.any(comes_first) && liveness.source(read) == 0
    })
}

/// Whether the one statement that writes an array runs only where the data allow.
fn is_conditional(trace: &Trace, object: Object) -> bool {
    let Ok(write) = trace.references_to(object).filter(|write| write.write).exactly_one() else { return false };
    let Some(outermost) = trace.loops_around(write.scope).last() else { return false };
    let guard = &trace.guards[write.guard];
    let mut atoms = guard.constraints.iter().flat_map(|constraint| constraint.value.atoms());
    let moves_with_loop =
        write.location.subscripts().flat_map(Polynomial::atoms).any(|atom| trace.atoms.is_exact(atom));
    let anyway = Read { guard: guard.parent, time: write.time + 1, ..Read::of(write) };
    guard.branch.is_some()
        && moves_with_loop
        && atoms.any(|atom| !trace.atoms.is_exact(atom) && trace.atoms.varies(atom, outermost))
        && !coverage::is_covered(trace, &anyway, write.ty, 1)
}

/// One bit for each edge of a subarray that is never written: its first, second or last subscript in a dimension.
fn gaps(trace: &Trace, object: Object, extents: &[Extent]) -> u64 {
    let edges = extents.iter().take(20).enumerate().flat_map(|(dimension, (first, last))| {
        [first.clone(), first + 1, last.clone()].map(|edge| (dimension, edge, last))
    });
    let is_gap = |(dimension, edge, last): &(usize, Polynomial, &Polynomial)| {
        let reaches = |write: &Reference| {
            let Some(Part::At(subscript)) = write.location.path.get(*dimension) else { return true };
            let mut system = trace.conditions(write.guard, 0).cloned().collect_vec();
            system.push(Constraint::equal(subscript, edge));
            trace.atoms.add_facts(&mut system, 0);
            solver::may_hold(&system)
        };
        Constraint::at_most(edge, last).decided() != Some(false)
            && !trace.references_to(object).filter(|write| write.write).any(reaches)
    };
    edges.enumerate().filter(|(_, edge)| is_gap(edge)).fold(0, |gaps, (bit, _)| gaps | 1 << bit)
}
