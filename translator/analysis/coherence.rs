//! Follows a procedure's host code to find where it works with a copy of data that is out of date.
//!
//! Only what is plain within one procedure is reported: a call that can reach a variable ends all knowledge of it,
//! and what one arm of a branch did is forgotten after it.

use super::host::named_by;
use super::regions::Regions;
use super::trace::Object;
use super::{Hazard, RegionFacts, Sharing, may_overlap};
use crate::ir::{Aliasing, Construct, ConstructKind, DataAction, DataItem, HostEvent, Place, Storage, SymbolId};
use std::collections::BTreeMap;

/// Something that happened to a variable, and inside how many branches.
#[derive(Clone)]
struct Mark {
    place: Place,
    depth: usize,
}

#[derive(Default)]
struct Copies {
    /// How many data constructs and `enter data` directives hold it on the device.
    holders: usize,
    device_is_newer: Option<Mark>,
    host_is_newer: Option<Mark>,
    in_flight: Option<Mark>,
    /// The constructs whose deliveries are in flight.
    senders: Vec<usize>,
    is_reported: bool,
}

impl Copies {
    /// `start` is `None` if the construct is synchronous.
    fn deliver(&mut self, start: Option<Mark>, construct: usize) {
        if self.in_flight.is_none() {
            self.senders.clear();
        }
        self.senders.extend(start.is_some().then_some(construct));
        self.in_flight = start;
    }

    /// Of a variable that is mapped in a way that is not followed, so that nothing is said about it.
    fn unknown() -> Copies {
        Copies { is_reported: true, ..Copies::default() }
    }
}

struct Walk<'r, 't, 'a> {
    regions: &'r Regions<'t, 'a>,
    copies: BTreeMap<SymbolId, Copies>,
    depth: usize,
    hazards: Vec<Hazard>,
    awaited: Vec<usize>,
}

/// Also gives the constructs whose asynchronous deliveries the host reads too early.
pub fn hazards<'f>(regions: &Regions, facts: impl Fn(usize) -> Option<&'f RegionFacts>) -> (Vec<Hazard>, Vec<usize>) {
    let procedure = regions.host.procedure;
    let mut walk = Walk { regions, copies: BTreeMap::new(), depth: 0, hazards: Vec::new(), awaited: Vec::new() };
    for event in &procedure.host {
        match event {
            HostEvent::Read(symbol, place) => walk.read(*symbol, place),
            HostEvent::Write { symbol, place, .. } => {
                let mark = walk.mark(place);
                if let Some(copies) = walk.copies.get_mut(symbol) {
                    (copies.device_is_newer, copies.host_is_newer) = (None, mark.filter(|_| copies.holders > 0));
                }
            }
            HostEvent::Call { name, symbols, .. } => {
                let is_reached = |symbol: SymbolId| {
                    symbols.contains(&symbol) || matches!(regions.unit.symbols[symbol].storage, Storage::Global { .. })
                };
                walk.forget(|symbol, _| is_reached(symbol));
                if name.starts_with("acc_") {
                    symbols.iter().for_each(|symbol| _ = walk.copies.insert(*symbol, Copies::unknown()));
                }
                if !name.is_empty() {
                    walk.copies.values_mut().for_each(|copies| copies.in_flight = None);
                }
            }
            HostEvent::Construct(at) => walk.construct(*at, facts(*at)),
            HostEvent::EndData(at) => walk.release(*at),
            HostEvent::BranchStart => walk.depth += 1,
            HostEvent::BranchEnd => {
                walk.depth = walk.depth.saturating_sub(1);
                let depth = walk.depth;
                walk.forget(|_, mark| mark.depth > depth);
            }
            HostEvent::Label => walk.forget(|_, _| true),
            HostEvent::LoopStart(_) | HostEvent::LoopEnd | HostEvent::Jump => {}
        }
    }
    (walk.hazards, walk.awaited)
}

impl Walk<'_, '_, '_> {
    fn mark(&self, place: &Place) -> Option<Mark> {
        Some(Mark { place: place.clone(), depth: self.depth })
    }

    fn forget(&mut self, test: impl Fn(SymbolId, &Mark) -> bool) {
        for (symbol, copies) in &mut self.copies {
            for mark in [&mut copies.device_is_newer, &mut copies.host_is_newer, &mut copies.in_flight] {
                mark.take_if(|mark| test(*symbol, mark));
            }
        }
    }

    fn report(&mut self, symbol: SymbolId, hazard: Hazard) {
        if !std::mem::replace(&mut self.copies.entry(symbol).or_default().is_reported, true) {
            self.hazards.push(hazard);
        }
    }

    fn read(&mut self, symbol: SymbolId, read: &Place) {
        let Some(copies) = self.copies.get_mut(&symbol) else { return };
        if copies.in_flight.is_some() {
            self.awaited.append(&mut copies.senders);
        }
        let (read, is_mapped) = (read.clone(), copies.holders > 0);
        match (copies.device_is_newer.clone(), copies.in_flight.clone()) {
            (Some(write), _) => self.report(symbol, Hazard::StaleHost { symbol, read, write: write.place, is_mapped }),
            (_, Some(start)) => self.report(symbol, Hazard::MissingWait { symbol, read, start: start.place }),
            _ => {}
        }
    }

    fn construct(&mut self, at: usize, facts: Option<&RegionFacts>) {
        let Some(construct) = self.regions.host.procedure.constructs.get(at) else { return };
        if construct.queue.is_none() && (!construct.waits.is_empty() || matches!(construct.kind, ConstructKind::Wait)) {
            self.copies.values_mut().for_each(|copies| copies.in_flight = None);
        }
        for item in &construct.data {
            use DataAction::*;
            self.forget_other_names(construct, item);
            let Some(symbol) = item.symbol else { continue };
            let arrives = self.mark(&item.place).filter(|_| construct.queue.is_some());
            let copies = self.copies.entry(symbol).or_default();
            match item.action {
                _ if construct.condition.is_some() || item.always || named_by(item).is_none() => {
                    *copies = Copies::unknown();
                }
                UpdateHost => {
                    (copies.device_is_newer, copies.host_is_newer) = (None, None);
                    copies.deliver(arrives, at);
                }
                UpdateDevice | UseDevice => (copies.device_is_newer, copies.host_is_newer) = (None, None),
                Copy | CopyIn | CopyOut | Create | Present if !matches!(construct.kind, ConstructKind::ExitData) => {
                    copies.holders += 1;
                }
                _ => {}
            }
        }
        match (&construct.kind, facts) {
            (ConstructKind::Compute(_), Some(facts)) => {
                self.region(at, construct, facts);
                self.release(at);
            }
            (ConstructKind::ExitData, _) => self.release(at),
            _ => {}
        }
    }

    /// A member, or a name that this procedure has not mapped, may stand for data that it has.
    fn forget_other_names(&mut self, construct: &Construct, item: &DataItem) {
        let (unit, named) = (self.regions.unit, named_by(item));
        let is_mapped = named.and_then(|symbol| self.copies.get(&symbol)).is_some_and(|copies| copies.holders > 0);
        let is_first_mention =
            named.is_some() && !matches!(construct.kind, ConstructKind::ExitData | ConstructKind::Update);
        if is_mapped || is_first_mention {
            return;
        }
        for (other, copies) in self.copies.iter_mut().filter(|(other, _)| Some(**other) != named) {
            if named.map_or(unit.symbols[*other].aliasing != Aliasing::None, |named| may_overlap(unit, named, *other)) {
                *copies = Copies::unknown();
            }
        }
    }

    fn region(&mut self, at: usize, construct: &Construct, facts: &RegionFacts) {
        let liveness = &self.regions.liveness[&at];
        for (symbol, variable) in &facts.variables {
            if matches!(variable.sharing, Sharing::Private | Sharing::FirstPrivate | Sharing::DevicePointer) {
                continue;
            }
            let object = Object::data(self.regions.unit, *symbol);
            let references = || liveness.trace.references_to(object).filter(|reference| reference.owner == 0);
            let written = references().find(|write| write.write).and_then(|write| self.mark(write.place));
            let started = self.mark(&construct.place).filter(|_| construct.queue.is_some());
            let is_declared = self.regions.unit.symbols[*symbol].declared;
            let copies = self.copies.entry(*symbol).or_default();
            let stale = copies.host_is_newer.take().filter(|_| construct.condition.is_none());
            if construct.condition.is_some() {
                copies.device_is_newer = None;
            } else if written.is_some() && (copies.holders > 0 || is_declared) {
                copies.device_is_newer = written;
            } else if written.is_some() && variable.live_out && variable.sharing == Sharing::Implicit {
                copies.deliver(started, at);
            }
            let read = || references().find(|read| !read.write && liveness.source(read) == 0);
            if let Some((write, read)) = stale.and_then(|write| Some((write.place, read()?.place.clone()))) {
                self.report(*symbol, Hazard::StaleDevice { symbol: *symbol, write, read });
            }
        }
    }

    /// The end of a construct's data clauses, or an `exit data` directive.
    fn release(&mut self, at: usize) {
        use DataAction::*;
        let Some(construct) = self.regions.host.procedure.constructs.get(at) else { return };
        for item in
            construct.data.iter().filter(|item| !matches!(item.action, Attach | Detach | DevicePointer | NoCreate))
        {
            let arrives = self.mark(&item.place).filter(|_| construct.queue.is_some());
            let Some(copies) = item.symbol.and_then(|symbol| self.copies.get_mut(&symbol)) else { continue };
            copies.holders = if construct.finalize { 0 } else { copies.holders.saturating_sub(1) };
            if copies.holders > 0 {
                continue;
            }
            copies.host_is_newer = None;
            let returns = |other: &DataItem| other.symbol == item.symbol && matches!(other.action, Copy | CopyOut);
            if construct.data.iter().any(returns) && copies.device_is_newer.take().is_some() {
                copies.deliver(arrives, at);
            }
        }
    }
}
