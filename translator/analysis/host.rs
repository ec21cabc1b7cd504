//! What the host code of a procedure does with the variables of its regions.

use super::liveness::Stretches;
use super::overlap::with_roots;
use crate::ir::{
    Aliasing, ConstructKind, DataAction, DataItem, HostEvent, Language, Place, Procedure, Storage, SymbolId, Unit,
};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// Positions count in the procedure's events, from 1.
pub struct Host<'a> {
    unit: &'a Unit,
    pub procedure: &'a Procedure,
    /// The position of each construct.
    pub positions: Vec<usize>,
    /// The positions of the events that name each variable; for a construct, in its clauses or its region.
    mentions: HashMap<SymbolId, Vec<usize>>,
    /// For each event, the innermost branch or loop around it.
    block_of: Vec<usize>,
    blocks: Vec<Block>,
    labels: Vec<usize>,
    changed: HashSet<SymbolId>,
    passed: HashSet<SymbolId>,
    /// What the data clauses do with each variable that they name.
    actions: HashMap<SymbolId, HashSet<DataAction>>,
    /// The first `enter data` directive that names each variable.
    entered: HashMap<SymbolId, usize>,
}

struct Block {
    parent: usize,
    events: Range<usize>,
    repeats: bool,
}

/// The variable that an entry of a data clause names whole or in part, unless it names only a member of it.
pub fn named_by(item: &DataItem) -> Option<SymbolId> {
    match &item.variable {
        Some(variable) => variable.base.as_variable(),
        None => item.symbol.filter(|_| !item.text.contains(['%', '.']) && !item.text.contains("->")),
    }
}

impl<'a> Host<'a> {
    /// `regions` gives, for a construct, the variables that its region names and those that it may change.
    pub fn new(unit: &'a Unit, procedure: &'a Procedure, regions: impl Fn(usize) -> [Vec<SymbolId>; 2]) -> Host<'a> {
        let mut host = Host {
            unit,
            procedure,
            positions: vec![0; procedure.constructs.len()],
            mentions: HashMap::new(),
            block_of: vec![0],
            blocks: vec![Block { parent: 0, events: 0..usize::MAX, repeats: false }],
            labels: Vec::new(),
            changed: HashSet::new(),
            passed: HashSet::new(),
            actions: HashMap::new(),
            entered: HashMap::new(),
        };
        let mut block = 0;
        for (position, event) in (1..).zip(&procedure.host) {
            let mut named = Vec::new();
            match event {
                HostEvent::Read(symbol, _) => named.push(*symbol),
                HostEvent::Write { symbol, .. } => {
                    named.push(*symbol);
                    host.changed.insert(*symbol);
                }
                HostEvent::Call { symbols, .. } => {
                    named.extend(symbols);
                    host.changed.extend(symbols);
                    host.passed.extend(symbols);
                }
                HostEvent::Construct(construct) => {
                    let Some(at) = host.positions.get_mut(*construct) else { continue };
                    *at = position;
                    let [in_region, changed] = regions(*construct);
                    named.extend(in_region.into_iter().flat_map(|symbol| with_roots(unit, symbol)));
                    host.changed.extend(changed);
                }
                HostEvent::LoopStart(_) | HostEvent::BranchStart => {
                    let repeats = matches!(event, HostEvent::LoopStart(_));
                    host.blocks.push(Block { parent: block, events: position..usize::MAX, repeats });
                    block = host.blocks.len() - 1;
                }
                HostEvent::LoopEnd | HostEvent::BranchEnd if block != 0 => {
                    host.blocks[block].events.end = position;
                    block = host.blocks[block].parent;
                }
                HostEvent::Label => host.labels.push(position),
                _ => {}
            }
            named.into_iter().for_each(|symbol| host.mentions.entry(symbol).or_default().push(position));
            host.block_of.resize(position + 1, block);
        }
        for (at, construct) in procedure.constructs.iter().enumerate() {
            for (symbol, action) in construct.data.iter().filter_map(|item| Some((item.symbol?, item.action))) {
                host.actions.entry(symbol).or_default().insert(action);
                if matches!(construct.kind, ConstructKind::EnterData) {
                    host.entered.entry(symbol).or_insert(at);
                }
            }
        }
        host
    }

    pub fn event(&self, position: usize) -> &'a HostEvent {
        &self.procedure.host[position - 1]
    }

    pub fn mentions(&self, symbol: SymbolId) -> &[usize] {
        self.mentions.get(&symbol).map_or(&[], Vec::as_slice)
    }

    /// Whether the data clauses of the procedure do anything with a variable that passes a test.
    pub fn has_action(&self, symbol: SymbolId, test: impl Fn(DataAction) -> bool) -> bool {
        with_roots(self.unit, symbol).filter_map(|s| self.actions.get(&s)).flatten().any(|action| test(*action))
    }

    pub fn is_entered_before(&self, symbol: SymbolId, construct: usize) -> bool {
        with_roots(self.unit, symbol).any(|whole| self.entered.get(&whole).is_some_and(|at| *at < construct))
    }

    /// Whether a variable has one value from the procedure's entry on.
    pub fn is_steady(&self, symbol: SymbolId) -> bool {
        let variable = &self.unit.symbols[symbol];
        let is_argument = matches!(variable.storage, Storage::ValueParameter | Storage::ReferenceParameter);
        variable.read_only && !variable.ty.is_pointer() || is_argument && !self.changed.contains(&symbol)
    }

    /// Whether a C procedure keeps the address of a local variable, or of a fresh allocation, to itself.
    pub fn is_confined(&self, symbol: SymbolId) -> bool {
        let is_kept = |whole: SymbolId| {
            let variable = &self.unit.symbols[whole];
            matches!(variable.storage, Storage::Local)
                && variable.aliasing == Aliasing::Target
                && !self.passed.contains(&whole)
        };
        self.unit.language == Language::C && with_roots(self.unit, symbol).all(is_kept)
    }

    /// The host's last assignment to a variable in the text before a construct.
    pub fn last_write(&self, symbol: SymbolId, construct: usize) -> Option<&'a Place> {
        let earlier = self.mentions(symbol).iter().rev().filter(|position| **position < self.positions[construct]);
        earlier.map(|position| self.event(*position)).find_map(|event| match event {
            HostEvent::Write { place, .. } => Some(place),
            _ => None,
        })
    }

    /// Whether code that cannot be seen here may read a variable, or a pointer's target, later.
    pub fn outlives(&self, symbol: SymbolId, target: bool) -> bool {
        let variable = &self.unit.symbols[symbol];
        let is_shared = variable.aliasing != Aliasing::None && !variable.ty.is_pointer() && !self.is_confined(symbol);
        target || is_shared || matches!(variable.storage, Storage::ReferenceParameter | Storage::Global { .. })
    }

    fn blocks_around(&self, position: usize) -> impl Iterator<Item = &Block> {
        let innermost = self.block_of.get(position).copied().unwrap_or(0);
        let blocks = std::iter::successors(Some(innermost), |block| Some(self.blocks[*block].parent));
        blocks.take_while(|block| *block != 0).map(|block| &self.blocks[block])
    }

    /// Whether the event at `earlier` has happened whenever the one at `later` does.
    pub fn dominates(&self, earlier: usize, later: usize) -> bool {
        let next_label = self.labels.get(self.labels.partition_point(|label| *label < earlier));
        self.blocks[self.block_of[earlier]].events.contains(&later) && next_label.is_none_or(|label| *label > later)
    }

    /// The positions after which the value of a variable may be read. `reads` says whether a construct does so.
    pub fn live_stretches(&self, symbol: SymbolId, reads: impl Fn(usize) -> bool) -> Stretches {
        // A host assignment does not replace the device's copy, nor a pointer's target.
        let can_be_killed = !self.has_action(symbol, |_| true) && !self.unit.symbols[symbol].ty.is_pointer();
        let mut kills: Vec<usize> = Vec::new();
        let mut stretches = Vec::new();
        for position in self.mentions(symbol).iter().copied() {
            while kills.last().is_some_and(|kill| !self.dominates(*kill, position)) {
                kills.pop();
            }
            match self.event(position) {
                HostEvent::Write { whole, .. } => kills.extend((*whole && can_be_killed).then_some(position)),
                HostEvent::Construct(construct) if !reads(*construct) => {}
                _ => {
                    let kill = kills.last().copied().unwrap_or(0);
                    let loops = self.blocks_around(position).filter(|block| block.repeats && block.events.start > kill);
                    let follows_label = kill == 0 && self.labels.first().is_some_and(|label| *label < position);
                    let end = if follows_label { usize::MAX } else { loops.last().map_or(position, |l| l.events.end) };
                    stretches.push(kill..end);
                }
            }
        }
        stretches.into_iter().collect()
    }
}
