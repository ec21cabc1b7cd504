//! Works out the facts of a procedure's regions: how each variable gets there, and whether it must come back.

use super::coverage::{self, Read};
use super::host::{Host, named_by};
use super::liveness::{Liveness, Need, Stretches};
use super::loops::{self, Context};
use super::overlap::{root, stored_type, with_roots};
use super::solver::Constraint;
use super::trace::{Object, Part, Setting, Trace};
use super::{
    Effects, Facts, Finding, LoopFacts, RegionFacts, Sharing, Symbols, VariableFacts, coherence, nests, overruns,
    repairs, section,
};
use crate::ir::{self, *};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

/// The regions of one procedure, by the positions of their constructs.
pub struct Regions<'t, 'a> {
    pub unit: &'a Unit,
    pub host: &'t Host<'a>,
    pub effects: &'t BTreeMap<usize, Effects>,
    pub liveness: BTreeMap<usize, Liveness<'t, 'a>>,
    live: RefCell<HashMap<(SymbolId, Need), Stretches>>,
}

/// The data clauses in force at a construct, outermost first, each with its construct and its position there.
pub fn items_in_force(procedure: &Procedure, position: usize) -> impl Iterator<Item = (usize, usize, &DataItem)> {
    let constructs = procedure.constructs[position].enclosing.iter().copied().chain([position]);
    constructs
        .flat_map(|at| procedure.constructs[at].data.iter().enumerate().map(move |(entry, item)| (at, entry, item)))
}

pub fn analyse_procedure(unit: &Unit, facts: &mut Facts, index: usize) {
    let procedure = &unit.procedures[index];
    let computes =
        || procedure.constructs.iter().enumerate().filter_map(|(at, construct)| Some((at, construct.region()?)));
    let effects = BTreeMap::from_iter(computes().map(|(at, region)| (at, facts.effects(unit, &region.body))));
    let host = Host::new(unit, procedure, |at| match effects.get(&at) {
        Some(effects) => [&effects.named, &effects.values_written].map(|set| set.iter().copied().collect()),
        None => Default::default(),
    });
    let traces = BTreeMap::from_iter(computes().map(|(at, region)| {
        let items = Vec::from_iter(items_in_force(procedure, at).map(|(holder, _, item)| (item, holder == at)));
        (
            at,
            Trace::new(
                &region.body,
                Setting { unit, facts, is_steady: &|symbol| host.is_steady(symbol), routine: None, items: &items },
            ),
        )
    }));
    let liveness = traces.iter().map(|(at, trace)| (*at, Liveness::new(trace))).collect();
    let regions = Regions { unit, host: &host, effects: &effects, liveness, live: RefCell::default() };
    for (at, region) in computes() {
        let (mut region_facts, loops) = Construction::new(&regions, at, region).analyse();
        facts.hazards.extend(overruns::find(&regions, at, &mut region_facts));
        facts.regions.insert((index, at), region_facts);
        facts.loops.extend(loops);
    }
    let (hazards, awaited) = coherence::hazards(&regions, |at| facts.regions.get(&(index, at)));
    awaited.into_iter().for_each(|at| facts.regions.entry((index, at)).or_default().is_awaited = true);
    facts.hazards.extend(hazards);
    for (at, entry, repair) in repairs::find(&regions) {
        let region = facts.regions.entry((index, at)).or_default();
        region.repaired.insert(entry, repair.action);
        region.faults.extend(repair.fault.map(|fault| (entry, fault)));
    }
}

impl Regions<'_, '_> {
    /// Whether the host or a region of this procedure reads what a region leaves in a variable, at least this surely.
    fn is_read_after(&self, symbol: SymbolId, position: usize, surely: Need) -> bool {
        with_roots(self.unit, symbol).any(|whole| {
            let reads = |region: &Liveness| region.parts_of(whole).any(|part| region.is_read_on_entry(part, surely));
            let stretches = || self.host.live_stretches(whole, |at| self.liveness.get(&at).is_some_and(reads));
            self.live
                .borrow_mut()
                .entry((whole, surely))
                .or_insert_with(stretches)
                .contains(self.host.positions[position])
        })
    }
}

/// One compute construct, while its facts are worked out.
struct Construction<'t, 'a> {
    regions: &'t Regions<'t, 'a>,
    unit: &'a Unit,
    position: usize,
    region: &'a Region,
    effects: &'t Effects,
    liveness: &'t Liveness<'t, 'a>,
    /// The scalars of a `parallel` or `serial` region that reach the host although no data clause names them.
    results: Symbols,
    /// The indices of loops that have a directive.
    indices: Symbols,
    /// The variables that only the clauses of loops name.
    in_clauses: Symbols,
}

impl<'t, 'a> Construction<'t, 'a> {
    fn new(regions: &'t Regions<'t, 'a>, position: usize, region: &'a Region) -> Self {
        let (unit, effects, liveness) = (regions.unit, &regions.effects[&position], &regions.liveness[&position]);
        let trace = liveness.trace;
        let mut results = Symbols::from_iter(region.reductions.iter().filter_map(|r| root(&r.variable.base)));
        results.extend(&effects.atomic);
        let (mut indices, mut in_clauses) = (Symbols::new(), Symbols::new());
        let mut copies = Vec::from_iter(region.private.iter().chain(&region.firstprivate));
        copies.retain(|copy| root(&copy.base).is_some_and(|symbol| effects.named.contains(&symbol)));
        copies.extend(region.reductions.iter().map(|reduction| &reduction.variable));
        for (scope, counted) in trace.scopes.iter().enumerate().filter(|(_, scope)| !scope.in_call) {
            let (Some(counted), Some((holder, directive))) = (&counted.counted, loops::directive_of(trace, scope))
            else {
                continue;
            };
            indices.insert(counted.source.index);
            copies.extend(directive.private.iter().chain(directive.reductions.iter().map(|r| &r.variable)));
            let sizes = [&directive.gang, &directive.worker, &directive.vector].into_iter().flatten().map(|l| &l.size);
            sizes.chain(&directive.tile).flatten().for_each(|size| size.add_named(&mut in_clauses));
            let outer = || trace.loops_around(holder).skip(1).filter_map(|outer| loops::directive_of(trace, outer));
            let is_outermost = outer().all(|(_, outer)| outer.order == Some(LoopOrder::Seq));
            for reduction in &directive.reductions {
                let object = Object::named(&reduction.variable);
                let is_total =
                    is_outermost || object.is_some_and(|object| liveness.is_read_on_entry(object, Need::Doubtful));
                results.extend(root(&reduction.variable.base).filter(|_| is_total));
            }
        }
        for copy in copies {
            let spans = copy.section.iter().flat_map(|span| span.first.iter().chain(&span.last));
            spans.chain([&copy.base]).chain(copy.base.ty.bounds()).for_each(|expr| expr.add_named(&mut in_clauses));
        }
        let declared = ir::declared_in(&region.body);
        in_clauses.retain(|symbol| !declared.contains(symbol) && region.host_names.contains_key(symbol));
        Construction { regions, unit, position, region, effects, liveness, results, indices, in_clauses }
    }

    fn analyse(mut self) -> (RegionFacts, BTreeMap<LoopId, LoopFacts>) {
        let trace = self.liveness.trace;
        let mut loops = self.loops();
        let mut more = loops::outermost_results(trace, &loops);
        more.retain(|symbol| {
            self.sharing(*symbol) == Sharing::FirstPrivate && self.host_need(Object::variable(*symbol)) != Need::No
        });
        if !more.is_empty() {
            self.results.extend(more);
            loops = self.loops();
        }
        for finding in loops.values_mut().flat_map(|facts| &mut facts.findings) {
            if let Finding::Carried { symbol, before: before @ None, .. } = finding {
                *before = self.regions.host.last_write(*symbol, self.position).cloned();
            }
        }
        let mut facts = RegionFacts::default();
        for symbol in self.effects.named.union(&self.in_clauses).filter(|s| self.unit.symbols[**s].constant().is_none())
        {
            facts.variables.insert(*symbol, self.variable(*symbol));
            let object = Object::variable(*symbol);
            let is_dropped = self.sharing(*symbol) == Sharing::FirstPrivate
                && !self.indices.contains(symbol)
                && self.copy_clause(*symbol).is_none();
            let write =
                trace.references_to(object).rfind(|write| write.write && write.owner == 0 && write.expr.is_some());
            if let Some(write) =
                write.filter(|_| is_dropped && self.regions.is_read_after(*symbol, self.position, Need::Yes))
            {
                facts.dropped.push((*symbol, write.place.clone()));
            }
        }
        if self.region.kind == RegionKind::Parallel && !self.region.has_one_gang() {
            facts.dependent_nests = nests::dependent_nests(trace, self.region, &loops);
        }
        (facts, loops)
    }

    fn loops(&self) -> BTreeMap<LoopId, LoopFacts> {
        let trusts_directives = self.region.kind == RegionKind::Parallel;
        let (need, is_confined) = (&|object| self.need(object), &|symbol| self.regions.host.is_confined(symbol));
        loops::study_loops(&Context {
            liveness: self.liveness,
            region: Some(self.region),
            trusts_directives,
            need,
            is_confined,
        })
    }

    fn copy_clause(&self, symbol: SymbolId) -> Option<Sharing> {
        let names = |copies: &[Variable]| {
            copies.iter().any(|copy| with_roots(self.unit, symbol).any(|whole| copy.base.as_variable() == Some(whole)))
        };
        let first = names(&self.region.firstprivate).then_some(Sharing::FirstPrivate);
        first.or(names(&self.region.private).then_some(Sharing::Private))
    }

    fn sharing(&self, symbol: SymbolId) -> Sharing {
        let (procedure, variable) = (self.regions.host.procedure, &self.unit.symbols[symbol]);
        let is_pointer = variable.ty.is_pointer();
        let has_subarray = |copy: &Variable| copy.base.as_variable() == Some(symbol) && !copy.section.is_empty();
        let copies_target = self.region.private.iter().chain(&self.region.firstprivate).any(has_subarray);
        let uses_value = || self.liveness.is_exposed(Object::variable(symbol));
        match self.copy_clause(symbol) {
            Some(Sharing::Private) if variable.ty.is_scalar() && !is_pointer && uses_value() => {
                return Sharing::FirstPrivate;
            }
            // A bare pointer's copy still points at shared data.
            Some(_) if is_pointer && !copies_target && uses_value() => {}
            Some(sharing) => return sharing,
            None => {}
        }
        let items = items_in_force(procedure, self.position).map(|(_, _, item)| item);
        let items =
            items.filter(|item| named_by(item).is_some_and(|named| with_roots(self.unit, symbol).any(|s| s == named)));
        let actions = Vec::from_iter(items.map(|item| item.action).filter(|action| *action != DataAction::Attach));
        let construct = &procedure.constructs[self.position];
        let outer = construct.enclosing.iter().rev().map(|outer| &procedure.constructs[*outer]);
        let default = std::iter::once(construct).chain(outer).find_map(|construct| construct.default);
        let is_aggregate = !variable.ty.is_scalar() && !matches!(variable.ty, Type::Text(_))
            || is_pointer
            || variable.part_of.is_some();
        let has_other_name = matches!(variable.aliasing, Aliasing::Equivalence(_) | Aliasing::Pointer);
        if actions.contains(&DataAction::DevicePointer) {
            Sharing::DevicePointer
        } else if !actions.is_empty() || variable.declared {
            Sharing::Clause
        } else if is_pointer
            && !uses_value()
            && !self.in_clauses.contains(&symbol)
            && self.effects.values_written.contains(&symbol)
        {
            Sharing::Private
        } else if is_aggregate
            && default == Some(DefaultData::Present)
            && variable.part_of.is_none_or(|_| !variable.ty.is_scalar() || is_pointer)
        {
            Sharing::Present
        } else if is_aggregate
            || has_other_name
            || self.region.kind == RegionKind::Kernels
            || self.results.contains(&symbol)
        {
            Sharing::Implicit
        } else {
            Sharing::FirstPrivate
        }
    }

    fn host_need(&self, object: Object) -> Need {
        let (host, symbol) = (self.regions.host, object.symbol);
        let outlives = with_roots(self.unit, symbol).any(|whole| host.outlives(whole, object.target));
        let is_moved = host.has_action(symbol, |action| !matches!(action, DataAction::Create | DataAction::Delete));
        let is_read = |surely| self.regions.is_read_after(symbol, self.position, surely);
        if outlives && is_moved || is_read(Need::Yes) {
            Need::Yes
        } else if outlives && !self.indices.contains(&symbol) {
            Need::Unseen
        } else if is_read(Need::Doubtful) {
            Need::Doubtful
        } else {
            Need::No
        }
    }

    fn need(&self, object: Object) -> Need {
        let is_pointer_itself = !object.target && self.unit.symbols[object.symbol].ty.is_pointer();
        let is_private_index = self.indices.contains(&object.symbol) && self.unit.language == Language::C;
        let is_copy = matches!(self.sharing(object.symbol), Sharing::Private | Sharing::FirstPrivate);
        if is_copy || is_private_index || is_pointer_itself && self.region.kind != RegionKind::Kernels {
            Need::No
        } else {
            self.host_need(object)
        }
    }

    fn variable(&self, symbol: SymbolId) -> VariableFacts {
        let (trace, ty) = (self.liveness.trace, &self.unit.symbols[symbol].ty);
        let (object, sharing) = (Object::data(self.unit, symbol), self.sharing(symbol));
        let is_copy = matches!(sharing, Sharing::Private | Sharing::FirstPrivate);
        let only_copies =
            trace.references_to(object).all(|reference| reference.owner != 0) && !self.liveness.is_hidden(object);
        let is_written = match object.target {
            true => self.effects.contents_written.contains(&symbol),
            false => self.effects.writes(symbol),
        };
        let is_plain_scalar = ty.is_scalar() && !object.target && sharing != Sharing::Clause;
        let live_out = is_written && !is_copy && !only_copies && (!is_plain_scalar || self.need(object) != Need::No);
        let is_read = self.liveness.is_exposed(object) || self.liveness.is_exposed(Object::variable(symbol));
        let has_unrelated_bound = sharing == Sharing::Implicit
            && !self.in_clauses.contains(&symbol)
            && overruns::has_unrelated_bound(trace, object);
        let is_open = section::is_open(ty) || has_unrelated_bound;
        let leads_on = super::overlap::holds_pointer(self.unit, stored_type(ty))
            || self.in_clauses.contains(&symbol) && ty.is_scalar();
        VariableFacts {
            sharing,
            live_in: sharing != Sharing::Private
                && (is_read || leads_on || live_out && (is_open || !self.fills(object))),
            live_out,
            has_unrelated_bound,
            overruns: false,
            section: is_open
                .then(|| section::touched(self.liveness, object, &self.unit.symbols[symbol].place))
                .flatten(),
        }
    }

    /// Whether the region gives a value to all of a variable.
    fn fills(&self, object: Object) -> bool {
        let trace = self.liveness.trace;
        let Some(shape) = trace.shapes.get(&object.symbol).filter(|shape| shape.len() <= trace.probes.len()) else {
            return self.liveness.is_defined_in(object, 0);
        };
        let mut read = Read::at_end(trace, object, 0);
        for ((first, last), probe) in shape.iter().zip(&trace.probes) {
            read.given
                .extend([Constraint::at_most(first, &(*probe).into()), Constraint::at_most(&(*probe).into(), last)]);
            read.path.push(Part::At((*probe).into()));
        }
        trace.references_to(object).all(|reference| reference.owner == 0)
            && coverage::is_covered(trace, &read, self.unit.symbols[object.symbol].ty.element(), trace.scopes[0].start)
    }
}

impl Region {
    pub fn has_one_gang(&self) -> bool {
        !self.num_gangs.is_empty() && self.num_gangs.iter().all(|count| count.constant == Some(1))
    }
}
