//! Runs a region or a routine once on symbolic values, and lists every access to storage that it makes.
//!
//! Scalars are substituted forward, aliases and pointers are resolved and calls are followed, so that each
//! [`Reference`] names the variable that is really touched, with polynomial subscripts and the conditions under
//! which it happens. Everything else in the analysis reads the trace and not the tree.

mod calls;
mod expressions;
mod flow;
mod storage;
mod views;

use super::atoms::{Atoms, Function};
use super::overlap::Origin;
use super::polynomial::{Atom, Polynomial};
use super::solver::Constraint;
use super::updates::Update;
use super::{Facts, Symbols, overlap};
use crate::ir::{DataItem, Expr, Loop, Place, ReductionOp, RoutineId, Stmt, SymbolId, Type, Unit, Variable};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// Counts references and the ends of loops in the order of the text. Entry is 0.
pub type Time = usize;

/// A variable, or the target that a C pointer has on entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Object {
    pub symbol: SymbolId,
    pub target: bool,
}

impl Object {
    pub fn variable(symbol: SymbolId) -> Object {
        Object { symbol, target: false }
    }

    /// What a data clause moves: a C pointer's target, or any other variable itself.
    pub fn data(unit: &Unit, symbol: SymbolId) -> Object {
        Object { symbol, target: unit.symbols[symbol].ty.is_pointer() }
    }

    /// What a `private` or `reduction` clause names, unless that is a member or an element.
    pub fn named(variable: &Variable) -> Option<Object> {
        let target = variable.base.ty.is_pointer() && !variable.section.is_empty();
        Some(Object { symbol: variable.base.as_variable()?, target })
    }

    /// Whether it is an array, and not a scalar or a record.
    pub fn has_elements(self, unit: &Unit) -> bool {
        self.target || unit.symbols[self.symbol].ty.is_array()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    At(Polynomial),
    Field(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub object: Object,
    /// A path that stops early stands for all that lies below it.
    pub path: Vec<Part>,
    /// The value of the last pointer on the path whose target is not known. Such storage need not be the object's.
    pub pointer: Option<Polynomial>,
    /// How much of the path leads up to that pointer.
    pub pointer_depth: usize,
    /// Only some part of what the path names is meant.
    pub vague: bool,
}

impl Location {
    pub fn subscripts(&self) -> impl DoubleEndedIterator<Item = &Polynomial> {
        self.path.iter().filter_map(|part| if let Part::At(subscript) = part { Some(subscript) } else { None })
    }
}

#[derive(Debug)]
pub struct Reference<'a> {
    pub location: Location,
    /// As written, perhaps in a routine that is called. `None` for a loop's own use of its index.
    pub expr: Option<&'a Expr>,
    pub ty: &'a Type,
    /// In the traced code: for a reference in a routine, the call.
    pub place: &'a Place,
    pub in_call: bool,
    pub write: bool,
    pub stored: Option<Polynomial>,
    pub atomic: bool,
    /// Whether it serves only to choose a branch.
    pub in_condition: bool,
    /// Set for the read and the write of an accumulation.
    pub update: Option<ReductionOp>,
    pub time: Time,
    pub scope: usize,
    pub guard: usize,
    /// For a scalar: on every path here it was assigned at this time or later.
    pub since: Time,
    /// When the alias or pointer that it goes through was bound.
    pub bound: Option<Time>,
    /// The innermost loop whose `private` clause names the variable, or 0.
    pub owner: usize,
}

/// A loop, or at position 0 the whole body. Scopes are numbered in the order of the text.
#[derive(Debug)]
pub struct Scope<'a> {
    pub parent: usize,
    pub depth: usize,
    /// `None` for the whole body and for a `While`.
    pub counted: Option<Counted<'a>>,
    pub in_call: bool,
    /// Just before the loop, at the start of each iteration, and just after the loop.
    pub before: Time,
    pub start: Time,
    pub end: Time,
    pub references: Range<usize>,
    /// Holds at the start of each iteration.
    pub guard: usize,
    /// The scalars that every path through an iteration assigns.
    pub defined: Symbols,
    /// The values that its text assigns, even where constants decide that no path leads.
    pub assigned: Symbols,
    pub early_exit: Option<&'a Place>,
    pub output: Option<&'a Place>,
    /// Whether jumps may repeat any part of an iteration.
    is_tangled: bool,
}

#[derive(Debug)]
pub struct Counted<'a> {
    pub source: &'a Loop,
    pub place: &'a Place,
    /// The index, or a counter from 0 where the step is another constant than 1 or -1.
    pub atom: Atom,
    pub first: Polynomial,
    /// How the atom moves: 1, -1, or 0 if that is not known.
    pub direction: i128,
}

/// One more condition on top of its parent's. Position 0 always holds.
#[derive(Debug, Default)]
pub struct Guard {
    pub parent: usize,
    pub constraints: Vec<Constraint>,
    /// For an arm of a branch, its condition and which way that went.
    pub branch: Option<(Polynomial, bool)>,
    /// For the bounds of a counted loop, its scope.
    pub bounds_of: Option<usize>,
}

/// The first and last subscript of one dimension.
pub type Extent = (Polynomial, Polynomial);

pub struct Trace<'a> {
    pub unit: &'a Unit,
    pub atoms: Atoms,
    pub references: Vec<Reference<'a>>,
    /// The positions of each object's references.
    pub objects: BTreeMap<Object, Vec<usize>>,
    pub scopes: Vec<Scope<'a>>,
    pub guards: Vec<Guard>,
    pub declared: HashMap<SymbolId, Time>,
    /// The stretches that a backward `goto` repeats.
    pub cycles: Vec<Range<Time>>,

    /// What the pointers that the code assigns may lead to.
    pub escaped: Origin,
    /// Whether any reference goes through a pointer whose target is not known.
    pub has_indirect: bool,
    /// The dimensions of the arrays that are named, in the order of their subscripts.
    pub shapes: HashMap<SymbolId, Vec<Extent>>,
    /// The same for the subarrays of the data clauses that were handed in.
    pub subarrays: Vec<Option<Vec<Extent>>>,
    /// Unknowns that stand for the subscripts of any element.
    pub probes: Vec<Atom>,
}

/// What is known of the surroundings of the traced code.
#[derive(Clone, Copy)]
pub struct Setting<'a, 'b> {
    pub unit: &'a Unit,
    pub facts: &'b Facts,
    /// Whether a variable has kept its value since its procedure was entered.
    pub is_steady: &'b dyn Fn(SymbolId) -> bool,
    /// The routine whose body it is.
    pub routine: Option<RoutineId>,
    /// Each with whether it is evaluated just before the code runs.
    pub items: &'b [(&'a DataItem, bool)],
}

#[derive(Clone, Debug, PartialEq)]
enum Value {
    Number(Polynomial),
    Pointer(views::View),
}

struct Tracer<'a, 'b> {
    trace: Trace<'a>,
    unit: &'a Unit,
    setting: Setting<'a, 'b>,
    clock: Time,
    scope: usize,
    state: flow::State,
    jumps: flow::Jumps<'a>,
    /// The body of the innermost loop or routine, and the state at its start.
    iteration: (flow::State, &'a [Stmt]),
    memory: storage::Memory,
    /// The routines being followed, and the outermost call.
    calls: Vec<RoutineId>,
    call_site: Option<&'a Place>,
    /// The variables of routines, which no loop of the traced code shares between iterations.
    hidden: Symbols,
    /// How many more statements of routines may be followed.
    fuel: usize,
    update: Option<Update<'a>>,
    atomic: Option<&'a Expr>,
    in_condition: bool,
    /// The variables of the `private` clauses in force, with their loops.
    owners: Vec<(Object, usize)>,
    /// How many loops with a directive are open.
    directives: usize,
}

const MOST_DIMENSIONS: usize = 15;

impl<'a> Trace<'a> {
    pub fn new(body: &'a [Stmt], setting: Setting<'a, '_>) -> Trace<'a> {
        let mut atoms = Atoms::default();
        let probes = (0..MOST_DIMENSIONS).map(|_| atoms.fresh(Function::Index, Default::default())).collect();
        let mut escaped = Origin::default();
        for (pointer, origin) in overlap::origins(setting.unit, body) {
            escaped.add(&origin);
            escaped.variables.insert(pointer);
        }
        let trace = Trace {
            unit: setting.unit,
            atoms,
            references: Vec::new(),
            objects: BTreeMap::new(),
            scopes: vec![Scope::new(0, 0)],
            guards: vec![Guard::default()],
            declared: HashMap::new(),
            cycles: Vec::new(),

            escaped,
            has_indirect: false,
            shapes: HashMap::new(),
            subarrays: Vec::new(),
            probes,
        };
        let mut tracer = Tracer {
            trace,
            unit: setting.unit,
            setting,
            clock: 0,
            scope: 0,
            state: flow::State::default(),
            jumps: flow::Jumps::new(body),
            iteration: Default::default(),
            memory: storage::Memory::default(),
            calls: Vec::new(),
            call_site: None,
            hidden: Symbols::new(),
            fuel: calls::FUEL,
            update: None,
            atomic: None,
            in_condition: false,
            owners: Vec::new(),
            directives: 0,
        };
        // An enclosing data construct may list far more arrays than the body uses.
        let named = setting.facts.effects(setting.unit, body).named;
        let is_used = |item: &DataItem| {
            item.variable.as_ref().and_then(|variable| variable.base.as_variable()).is_some_and(|s| named.contains(&s))
        };
        let extents =
            |&(item, now): &(&'a DataItem, bool)| (now || is_used(item)).then(|| tracer.subarray(item, now))?;
        let subarrays = setting.items.iter().map(extents).collect();
        tracer.trace.subarrays = subarrays;
        tracer.trace.scopes[0].start = tracer.tick();
        tracer.body(body);
        tracer.land(&flow::Target::Return);
        tracer.close_scope();
        let mut trace = tracer.trace;
        for (position, reference) in trace.references.iter().enumerate() {
            trace.objects.entry(reference.location.object).or_default().push(position);
            trace.has_indirect |= reference.location.pointer.is_some();
        }
        trace
    }

    pub fn references_to(&self, object: Object) -> impl DoubleEndedIterator<Item = &Reference<'a>> + Clone {
        self.objects.get(&object).into_iter().flatten().map(|position| &self.references[*position])
    }

    /// A scope and those around it, innermost first, without the whole body.
    pub fn loops_around(&self, scope: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(scope), |scope| Some(self.scopes[*scope].parent)).take_while(|scope| *scope != 0)
    }

    /// A guard and those around it, innermost first, without the one that always holds.
    pub fn guards_around(&self, guard: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(guard), |guard| Some(self.guards[*guard].parent)).take_while(|guard| *guard != 0)
    }

    /// The constraints of those guards around `guard` that came after `outer`.
    pub fn conditions(&self, guard: usize, outer: usize) -> impl Iterator<Item = &Constraint> {
        let inside = self.guards_around(guard).take_while(move |guard| *guard > outer);
        inside.flat_map(|guard| &self.guards[guard].constraints)
    }

    /// The innermost guard around both.
    pub fn common_guard(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = (a.min(b), self.guards[a.max(b)].parent);
        }
        a
    }

    pub fn is_declared_in(&self, symbol: SymbolId, scope: usize) -> bool {
        self.declared.get(&symbol).is_some_and(|time| self.scopes[scope].contains(*time))
    }

    /// Whether a pointer whose target is not known may reach an object.
    pub fn is_reachable(&self, object: Object) -> bool {
        let symbol = &self.unit.symbols[object.symbol];
        let is_c_scalar = !object.target && symbol.ty.is_scalar() && self.unit.language == crate::ir::Language::C;
        if is_c_scalar {
            return self.escaped.addressed.contains(&object.symbol);
        }
        symbol.aliasing != crate::ir::Aliasing::None || self.escaped.variables.contains(&object.symbol)
    }
}

impl Scope<'_> {
    fn new(parent: usize, depth: usize) -> Self {
        Scope {
            parent,
            depth,
            counted: None,
            in_call: false,
            before: 0,
            start: 0,
            end: Time::MAX,
            references: 0..0,
            guard: 0,
            defined: Symbols::new(),
            assigned: Symbols::new(),
            early_exit: None,
            output: None,
            is_tangled: false,
        }
    }

    pub fn contains(&self, time: Time) -> bool {
        (self.start..self.end).contains(&time)
    }

    /// This loop's bit in [`super::atoms::Variation::depths`].
    pub fn bit(&self) -> u64 {
        1 << self.depth.min(63)
    }
}

impl Tracer<'_, '_> {
    fn tick(&mut self) -> Time {
        self.clock += 1;
        self.clock
    }

    /// A value about which nothing is known.
    fn fresh(&mut self) -> Polynomial {
        let depths = (self.trace.scopes[self.scope].bit() - 1) << 1;
        self.trace.atoms.fresh(Function::Fresh, super::atoms::Variation { scope: self.scope, depths }).into()
    }

    fn apply(&mut self, function: Function, operands: Vec<Polynomial>) -> Polynomial {
        self.trace.atoms.apply(function, operands).into()
    }

    /// Whether a claim follows from the conditions that hold here.
    fn proves(&self, claim: &Constraint) -> bool {
        claim.decided().unwrap_or_else(|| {
            let mut system = Vec::from_iter(self.trace.conditions(self.state.guard, 0).take(32).cloned());
            system.push(claim.negated());
            self.trace.atoms.add_facts(&mut system, 0);
            !super::solver::may_hold(&system)
        })
    }
}
