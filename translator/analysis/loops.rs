//! Decides for each loop whether its iterations may run at once, and what they must not share.

use super::liveness::{Liveness, Need};
use super::overlap::{is_part_of, may_overlap, root, stored_type, types_may_alias};
use super::trace::{Counted, Location, Object, Part, Reference, Scope, Trace};
use super::{Finding, LoopFacts, Obstacle, Order, Symbols};
use crate::ir::{Aliasing, Language, LoopDirective, LoopId, LoopOrder, Reduction, Region, RegionKind, SymbolId};
use crate::ir::{Stmt, StmtKind, any_stmt};
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};

/// What surrounds the loops of one trace.
pub struct Context<'c, 'a> {
    pub liveness: &'c Liveness<'c, 'a>,
    /// `None` in a routine.
    pub region: Option<&'a Region>,
    /// Whether a `loop` directive with no clause promises independence.
    pub trusts_directives: bool,
    pub need: &'c dyn Fn(Object) -> Need,
    /// Whether no pointer from outside can lead to a variable.
    pub is_confined: &'c dyn Fn(SymbolId) -> bool,
}

/// One loop, while its facts are worked out.
pub struct Study<'c, 'a> {
    pub context: &'c Context<'c, 'a>,
    pub trace: &'c Trace<'a>,
    pub scope: usize,
    pub counted: &'c Counted<'a>,
    /// Its own directive, or the one that takes it in.
    pub directive: Option<&'a LoopDirective>,
    /// What the loop does to each object that it does not declare.
    pub uses: &'c Uses<'c, 'a>,
    pub facts: LoopFacts,
    pub obstacles: Vec<Obstacle>,
}

pub type Uses<'c, 'a> = BTreeMap<Object, Vec<&'c Reference<'a>>>;

pub fn study_loops(context: &Context) -> BTreeMap<LoopId, LoopFacts> {
    let trace = context.liveness.trace;
    let scopes = trace.scopes.iter().enumerate().filter(|(_, scope)| !scope.in_call);
    let loops = scopes.filter_map(|(position, scope)| Some((position, scope.counted.as_ref()?)));
    let mut facts = loops.map(|(scope, counted)| (counted.source.id, study(context, scope, counted))).collect();
    super::counts::exclude_copies(&mut facts);
    facts
}

/// The directive that covers a loop, and the scope that it is written on.
pub fn directive_of<'a>(trace: &Trace<'a>, scope: usize) -> Option<(usize, &'a LoopDirective)> {
    let loops =
        trace.loops_around(scope).map_while(|scope| Some((scope, trace.scopes[scope].counted.as_ref()?.source)));
    let (distance, (holder, directive)) =
        loops.enumerate().find_map(|(distance, (at, source))| Some((distance, (at, source.directive.as_ref()?))))?;
    let is_own_nest = |inner: usize| {
        // Under `collapse(force:)`, other loops may stand beside the one that is taken in.
        let siblings = trace.scopes.iter().enumerate().skip(trace.scopes[inner].parent + 1);
        let siblings = siblings.take_while(|(_, other)| other.depth >= trace.scopes[inner].depth);
        siblings.filter(|(_, other)| other.depth == trace.scopes[inner].depth && !other.in_call).count() == 1
    };
    let nest = trace.loops_around(scope).take(distance);
    (distance < directive.depth.max(1) && (!directive.force || { nest }.all(is_own_nest)))
        .then_some((holder, directive))
}

fn study<'a>(context: &Context<'_, 'a>, scope: usize, counted: &Counted<'a>) -> LoopFacts {
    let trace = context.liveness.trace;
    let directive = directive_of(trace, scope).map(|(_, directive)| directive);
    let is_serial = context.region.is_some_and(|region| region.kind == RegionKind::Serial);
    let is_requested = is_serial || directive.is_some_and(|directive| directive.order == Some(LoopOrder::Seq));
    let promises = |directive: &LoopDirective| match directive.order {
        Some(order) => order == LoopOrder::Independent,
        None => context.trusts_directives,
    };
    let asserted = !is_requested && (counted.source.concurrent || directive.is_some_and(promises));

    let mut uses = Uses::new();
    for reference in &trace.references[trace.scopes[scope].references.clone()] {
        let location = &reference.location;
        if location.pointer.is_some() || !trace.is_declared_in(location.object.symbol, scope) {
            uses.entry(location.object).or_default().push(reference);
        }
    }
    let facts = LoopFacts { asserted, ..LoopFacts::default() };
    let obstacles = Vec::from_iter(is_requested.then_some(Obstacle::Requested));
    let mut study = Study { context, trace, scope, counted, directive, uses: &uses, facts, obstacles };
    study.control();
    study.index();
    for (object, references) in &uses {
        study.object(*object, references);
    }
    study.unreachable_assignments();
    let if_disjoint = if asserted || !study.obstacles.is_empty() { Vec::new() } else { study.overlaps() };
    let is_certain = |obstacle: &Obstacle| !matches!(obstacle, Obstacle::Dependence { certain: false, .. });
    study.facts.order = match study.obstacles.iter().find_or_first(|obstacle| is_certain(obstacle)) {
        Some(obstacle) => Order::Sequential(obstacle.clone()),
        None if asserted => Order::Asserted,
        None => Order::Proved { if_disjoint },
    };
    study.note_strides();
    study.facts
}

impl<'c, 'a> Study<'c, 'a> {
    pub fn span(&self) -> &'c Scope<'a> {
        &self.trace.scopes[self.scope]
    }

    pub fn is_requested(&self) -> bool {
        matches!(self.obstacles.first(), Some(Obstacle::Requested))
    }

    fn control(&mut self) {
        self.obstacles.extend(self.span().early_exit.cloned().map(Obstacle::Jump));
        if !self.facts.asserted {
            self.obstacles.extend(self.span().output.cloned().map(Obstacle::SideEffect));
        }
    }

    fn index(&mut self) {
        let source = self.counted.source;
        if !source.owns_index
            && !self.is_listed(Object::variable(source.index))
            && self.is_needed(Object::variable(source.index))
        {
            self.facts.last_values.insert(source.index);
        }
    }

    fn object(&mut self, object: Object, references: &[&'c Reference<'a>]) {
        if object == Object::variable(self.counted.source.index) {
            return;
        }
        let (owned, outer): (Vec<_>, Vec<_>) = references.iter().copied().partition(|used| used.owner > self.scope);
        let is_written = outer.iter().any(|reference| reference.write);
        if self.is_listed(object) {
            self.listed_private(object, &outer);
        } else if is_written && self.is_followed(object, &outer) {
            self.scalar(object, &outer);
        } else if is_written {
            self.aggregate(object, &outer);
        } else if !owned.is_empty() && (outer.is_empty() || !object.has_elements(self.trace.unit)) {
            self.facts.private.insert(object.symbol);
            if !object.has_elements(self.trace.unit) && references.iter().any(|read| self.is_exposed(read)) {
                self.facts.first_values.insert(object.symbol);
            }
        }
    }

    /// An assignment that never runs is printed all the same, so its variable is treated as a temporary.
    fn unreachable_assignments(&mut self) {
        for symbol in &self.span().assigned {
            let object = Object::variable(*symbol);
            let uses = self.uses.get(&object).map_or(&[][..], Vec::as_slice);
            let is_plain = (uses.is_empty() || !self.context.liveness.is_hidden(object))
                && uses.iter().all(|read| !read.write && self.is_direct(read));
            if is_plain && !self.trace.is_declared_in(*symbol, self.scope) {
                self.facts.private.insert(*symbol);
                self.facts.first_values.extend((!uses.is_empty()).then_some(symbol));
            }
        }
    }

    /// Whether an object is a scalar, or a record that is used as one.
    fn is_followed(&self, object: Object, references: &[&Reference]) -> bool {
        let is_fixed = |reference: &&Reference| reference.location.subscripts().all(|at| at.as_constant().is_some());
        !object.has_elements(self.trace.unit)
            && references.iter().all(|reference| reference.location.pointer.is_none())
            && (self.trace.unit.symbols[object.symbol].ty.is_scalar()
                || references.iter().all(is_fixed) && references.iter().all(|reference| reference.update.is_none()))
    }

    /// Whether the loop's `private` clause names it.
    pub fn is_listed(&self, object: Object) -> bool {
        self.directive.is_some_and(|directive| directive.private.iter().any(|v| Object::named(v) == Some(object)))
    }

    pub fn is_exposed(&self, reference: &Reference) -> bool {
        !reference.write && self.context.liveness.source(reference) < self.span().start
    }

    /// Whether a reference would reach a private copy, and not go round it through a name that is bound outside.
    pub fn is_direct(&self, reference: &Reference) -> bool {
        reference.location.pointer.is_none() && reference.bound.is_none_or(|time| time >= self.span().start)
    }

    pub fn need(&self, object: Object) -> Need {
        let is_owned = self.uses.get(&object).is_some_and(|uses| uses.iter().all(|reference| reference.owner != 0));
        let mut inside = [Need::Yes, Need::Doubtful].into_iter();
        let inside = inside.find(|surely| self.context.liveness.is_read_after(object, self.scope, *surely));
        let is_local = is_owned || !object.target && self.trace.declared.contains_key(&object.symbol);
        match inside.unwrap_or(Need::No) {
            need if is_local || need == Need::Yes => need,
            need => need.max((self.context.need)(object)),
        }
    }

    /// A reference of the loop to another variable that may be the same storage.
    pub fn other_name(&self, object: Object) -> Option<&'c Reference<'a>> {
        if !self.has_other_names(object) {
            return None;
        }
        let overlaps =
            |other: &Object| *other != object && self.has_other_names(*other) && self.may_overlap(object, *other);
        self.uses.iter().find(|(other, _)| overlaps(other)).and_then(|(_, uses)| uses.first().copied())
    }

    pub fn is_needed(&self, object: Object) -> bool {
        self.need(object) != Need::No
    }

    /// The clause that makes a reduction of an object here, and whether it is the loop's own.
    pub fn clause(&self, object: Object) -> Option<(&'a Reduction, bool)> {
        let names =
            |reduction: &&Reduction| Object::named(&reduction.variable).map(|o| o.symbol) == Some(object.symbol);
        let own = self.directive.and_then(|directive| directive.reductions.iter().find(names));
        let around = self.trace.loops_around(self.scope).filter_map(|scope| self.own_directive(scope));
        let mut outer =
            around.flat_map(|d| &d.reductions).chain(self.context.region.iter().flat_map(|r| &r.reductions));
        own.map(|clause| (clause, true)).or_else(|| outer.find(names).map(|clause| (clause, false)))
    }

    /// The clause of a loop inside this one under which a reference stands.
    pub fn inner_clause(&self, reference: &Reference) -> Option<&'a Reduction> {
        let inner = self.trace.loops_around(reference.scope).take_while(|scope| *scope > self.scope);
        let mut clauses = inner.filter_map(|scope| self.own_directive(scope)).flat_map(|d| &d.reductions);
        clauses.find(|clause| clause.variable.base.as_variable() == Some(reference.location.object.symbol))
    }

    fn own_directive(&self, scope: usize) -> Option<&'a LoopDirective> {
        self.trace.scopes[scope].counted.as_ref()?.source.directive.as_ref()
    }

    pub fn block(&mut self, write: &Reference, other: &Reference, certain: bool) {
        let symbol = write.location.object.symbol;
        let (write, other) = (write.place.clone(), other.place.clone());
        self.obstacles.push(Obstacle::Dependence { symbol, write, other, certain });
    }

    /// Reports a fault or a doubt, which only a loop that is said to be independent can have.
    pub fn report(&mut self, finding: Finding) {
        if self.facts.asserted {
            self.facts.findings.push(finding);
        }
    }

    fn is_reassigned(&self, object: Object) -> bool {
        object.target && self.trace.references_to(Object::variable(object.symbol)).any(|used| used.write)
    }

    fn has_other_names(&self, object: Object) -> bool {
        let (unit, symbol) = (self.trace.unit, &self.trace.unit.symbols[object.symbol]);
        let is_c_scalar = unit.language == Language::C && !object.target && symbol.ty.is_scalar();
        (symbol.aliasing != Aliasing::None || self.is_swapped(object))
            && !is_c_scalar
            && !self.trace.declared.contains_key(&object.symbol)
            && !(self.context.is_confined)(object.symbol)
            && !self.is_gang_private(object)
    }

    fn may_overlap(&self, a: Object, b: Object) -> bool {
        let unit = self.trace.unit;
        // No array pointer can point at a scalar.
        let is_apart = |scalar: Object, array: Object| {
            let symbol = &unit.symbols[scalar.symbol];
            symbol.ty.is_scalar() && !scalar.target && symbol.aliasing == Aliasing::Target && array.has_elements(unit)
        };
        // A pointer may have taken the place of one that is not `restrict`.
        let may_have_moved = a.target && b.target && (self.is_swapped(a) || self.is_swapped(b));
        !is_apart(a, b) && !is_apart(b, a) && (may_overlap(unit, a.symbol, b.symbol) || may_have_moved)
    }

    /// Looks for storage that has two names. Returns the pairs of variables that a test at launch can tell apart.
    fn overlaps(&mut self) -> Vec<(SymbolId, SymbolId)> {
        let unit = self.trace.unit;
        self.unknown_pointers();
        let named = self.uses.iter().filter(|(object, _)| self.has_other_names(**object));
        let named = named.map(|(object, uses)| (*object, uses.iter().copied().find_or_first(|used| used.write)));
        let named = named.filter_map(|(object, used)| Some((object, used?))).collect_vec();
        let mut pairs = BTreeSet::new();
        for [(a, first), (b, second)] in named.into_iter().array_combinations() {
            if !first.write && !second.write || !self.may_overlap(a, b) {
                continue;
            }
            let is_testable = |object: Object| {
                let is_equivalenced = matches!(unit.symbols[object.symbol].aliasing, Aliasing::Equivalence(_));
                let is_followed = !self.is_reassigned(object) || self.is_swapped(object);
                self.context.region.is_some() && object.has_elements(unit) && is_followed && !is_equivalenced
            };
            let is_nested = is_part_of(unit, a.symbol, b.symbol) || is_part_of(unit, b.symbol, a.symbol);
            if is_testable(a) && is_testable(b) && !is_nested {
                pairs.insert((a.symbol, b.symbol));
            } else if first.write {
                self.block(first, second, false);
            } else {
                self.block(second, first, false);
            }
        }
        pairs.into_iter().collect()
    }

    /// Whether the loop reaches an object only through its own pointer, which loops around this one do no more than
    /// swap with others. Those loops run in order in the launcher, which therefore knows the pointer's value.
    fn is_swapped(&self, object: Object) -> bool {
        let (Some(region), Some(uses)) = (self.context.region, self.uses.get(&object)) else { return false };
        let is_direct = |used: &&Reference| {
            let Location { path, pointer, pointer_depth, .. } = &used.location;
            let is_variable = pointer.as_ref().is_none_or(|it| *pointer_depth == 1 && path[0] == Part::At(it.clone()));
            !used.in_call && is_variable && used.expr.and_then(root) == Some(object.symbol)
        };
        let is_carried = |used: &&Reference| !used.write && used.owner == 0 && self.context.liveness.source(used) == 0;
        let is_computed = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Assign { target, value } if target.ty.is_pointer() => {
                [target, value.unconverted()].iter().any(|side| side.as_variable().is_none())
            }
            _ => false,
        };
        let is_only_copied = |other: &Object| {
            other.has_elements(self.trace.unit)
                && self.trace.escaped.variables.contains(&other.symbol)
                && !self.is_reassigned(*other)
        };
        self.is_reassigned(object)
            && uses.iter().all(is_direct)
            && !self.uses.keys().any(is_only_copied)
            && self.uses.get(&Object::variable(object.symbol)).is_some_and(|uses| uses.iter().all(is_carried))
            && self.trace.escaped.addressed.is_empty()
            && !any_stmt(&region.body, &is_computed)
    }

    /// What lies behind a pointer of unknown target may be anything else that a pointer can reach.
    fn unknown_pointers(&mut self) {
        let (trace, unit) = (self.trace, self.trace.unit);
        let all = || self.uses.values().flatten().copied();
        let kinds =
            |r: &&'c Reference<'a>| (r.location.object, r.location.pointer.clone(), r.write, super::atoms::kind(r.ty));
        let mut hidden = all().filter(|reference| reference.location.pointer.is_some()).unique_by(kinds).collect_vec();
        hidden.retain(|reference| !self.is_swapped(reference.location.object));
        if hidden.is_empty() {
            return;
        }
        let reachable = all().filter(|r| r.location.pointer.is_some() || trace.is_reachable(r.location.object));
        for (a, b) in hidden.into_iter().cartesian_product(reachable.unique_by(kinds).collect_vec()) {
            let same_pointer = a.location.object == b.location.object
                && a.location.pointer == b.location.pointer
                && a.location.pointer.iter().all(|pointer| trace.atoms.is_invariant(pointer, self.scope));
            let stored = |reference: &Reference<'a>| {
                if reference.ty.is_array() { stored_type(reference.ty) } else { reference.ty }
            };
            if (a.write || b.write) && !same_pointer && types_may_alias(unit, stored(a), stored(b)) {
                return if a.write { self.block(a, b, false) } else { self.block(b, a, false) };
            }
        }
    }
}

/// The variables that some loop accumulates into or carries, where no parallel loop is around it.
pub fn outermost_results(trace: &Trace, loops: &BTreeMap<LoopId, LoopFacts>) -> Symbols {
    let facts = |scope: usize| trace.scopes[scope].counted.as_ref().and_then(|counted| loops.get(&counted.source.id));
    let mut results = Symbols::new();
    for scope in (1..trace.scopes.len()).filter(|scope| !trace.scopes[*scope].in_call) {
        let Some(own) = facts(scope).filter(|own| own.asserted) else { continue };
        if trace.loops_around(scope).skip(1).filter_map(facts).all(|outer| !outer.asserted) {
            results.extend(own.reductions.iter().filter_map(|reduction| super::overlap::root(&reduction.target)));
            results.extend(own.findings.iter().filter_map(|finding| match finding {
                Finding::Carried { symbol, .. } => Some(*symbol),
                _ => None,
            }));
        }
    }
    results
}
