//! Decides how each construct runs: its kernels, their schedules and its transfers.

mod affine;
mod arguments;
mod bindings;
mod branches;
mod cache;
mod call;
mod comparison;
mod counts;
mod elements;
mod entries;
mod explain;
mod fairness;
mod formulas;
mod fusion;
mod gangs;
mod grid;
mod groups;
mod guards;
mod in_place;
mod inline;
mod interchange;
mod interior;
mod joining;
mod jumps;
mod launcher;
mod likely_sizes;
mod lines;
mod locality;
mod lockstep;
mod model;
mod names;
mod nest;
mod one_team;
mod order;
mod other_layout;
mod overlap;
mod own_elements;
mod parameters;
mod plain_form;
mod planner;
mod points;
mod prefetch;
mod private;
mod reductions;
mod registers;
mod reorder;
mod reuse;
mod routines;
mod short_loops;
mod split;
mod strips;
mod support;
mod tallies;
mod teams;
mod tidy;
mod tiled_loop;
mod tiled_operands;
mod tiled_point;
mod tiled_products;
mod tiling;
mod trips;
mod uses;
mod vector_functions;
mod waits;

pub use call::*;
pub use comparison::{Comparison, Excuse, Links, Rounding, Watch, Watched, is_component, is_opaque, pointed_at};
pub use elements::{replace_outermost, with_offset};
pub use groups::group_size;
pub use jumps::Gotos;
pub use model::*;
pub use names::Namer;
pub use reductions::LOCAL_ELEMENTS;
pub use strips::point_runs;
pub use tiled_operands::words;
pub use trips::{constant_count, element_count, range_arguments};

use crate::analysis::{Facts, RegionFacts};
use crate::ir::*;
use arguments::Arguments;
use itertools::Itertools;
use planner::Planner;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Schedule {
    /// Tuning clauses are hints.
    #[default]
    Tuned,
    AsWritten,
}

/// A pass that `--schedule as-written` leaves out, and that can be turned off alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optimisation {
    Tiling,
    Fusion,
    Points,
    Registers,
    Prefetch,
    Tallies,
    OneTeam,
    WideTeams,
    Interchange,
    Interior,
    OtherLayout,
    LikelySizes,
    Counts,
    LateWaits,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// An identifier for the file that is unique in its program. Link names start with it.
    pub unit_name: String,
    pub schedule: Schedule,
    pub skipped: Vec<Optimisation>,
    /// Whether each region is compared with its original statements as it runs.
    pub compares: bool,
}

impl Options {
    pub fn applies(&self, optimisation: Optimisation) -> bool {
        self.schedule == Schedule::Tuned && !self.skipped.contains(&optimisation)
    }
}

#[derive(Debug)]
pub struct Plan {
    /// The unit with the variables that planning has added.
    pub unit: Unit,
    pub compares: bool,
    pub glue: Vec<Glue>,
    pub entries: Vec<Entry>,
    /// Callees first.
    pub routines: Vec<DeviceRoutine>,
    /// Holds the names of the kernels and of the functions that device code calls in the runtime.
    pub names: Namer,
    intrinsics: Namer,
    /// What was decided and why, for `explain`.
    pub remarks: Vec<Remark>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Remark {
    /// The positions of the procedure in the unit and of the construct in the procedure.
    pub construct: (usize, usize),
    pub place: Place,
    pub topic: Topic,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Data,
    Kernel,
    ParallelLoop,
    SequentialLoop,
    Private,
    Reduction,
}

pub fn plan(unit: &Unit, facts: &Facts, options: &Options) -> Plan {
    let inlined = inline::parallel_routines(unit, facts);
    let (unit, facts) = inlined.as_ref().map_or((unit, facts), |(unit, facts)| (unit, facts));
    let counting = counts::made_atomic(unit, facts, options);
    let unit = counting.as_ref().unwrap_or(unit);
    let intrinsics = intrinsic_names(unit);
    let mut plan = Plan {
        unit: unit.clone(),
        compares: options.compares,
        glue: Vec::new(),
        entries: Vec::new(),
        routines: Vec::new(),
        names: intrinsics.clone(),
        intrinsics: intrinsics.clone(),
        remarks: Vec::new(),
        diagnostics: Vec::new(),
    };
    let stack_users = routines::stack_users(unit);
    for (number, procedure) in unit.procedures.iter().enumerate() {
        let mut progress = Progress::default();
        let mut constructs = procedure.constructs.iter().enumerate();
        while let Some((position, construct)) = constructs.next() {
            let job = Job {
                region_facts: facts.regions.get(&(number, position)),
                joined: 0,
                procedure,
                construct,
                position: (number, position),
                facts,
                options,
                stack_users: &stack_users,
                intrinsics: &intrinsics,
            };
            let Some((whole, joined)) = job.join_following(&mut plan) else {
                job.run(&mut plan, &mut progress);
                continue;
            };
            plan.unit.procedures[number].constructs[position] = whole.construct.clone();
            Job { construct: &whole.construct, region_facts: Some(&whole.facts), joined, ..job }
                .run(&mut plan, &mut progress);
            for (position, absorbed) in constructs.by_ref().take(joined) {
                let (place, text) =
                    (absorbed.place.clone(), format!("part of the region at line {}", construct.place.line));
                plan.remarks.push(Remark { construct: (number, position), place, topic: Topic::Kernel, text });
            }
        }
    }
    let called = plan.kernels().flat_map(|kernel| called_in(&kernel.body)).collect();
    plan.routines = routines::plan(&mut plan.unit, facts, called, &stack_users);
    plan.remarks = plan.remarks.into_iter().unique_by(|remark| (remark.place.clone(), remark.text.clone())).collect();
    plan.remarks.sort_by_key(|remark| (remark.construct, remark.place.line));
    plan
}

impl Plan {
    /// Whether an intrinsic belongs to the source language, and is not one that planning has added.
    pub fn calls_library(&self, name: &str) -> bool {
        self.intrinsics.holds(name.split('<').next().unwrap_or(name))
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.entries.iter().flat_map(|entry| match &entry.work {
            Work::Compute(launcher) => &launcher.kernels[..],
            _ => &[],
        })
    }
}

/// No variable may hide a function that device code calls.
fn intrinsic_names(unit: &Unit) -> Namer {
    let mut names = Namer::default();
    let mut reserve = |expr: &Expr| {
        if let ExprKind::Intrinsic { name, .. } = &expr.kind {
            names.reserve(name.split('<').next().unwrap_or(name));
        }
    };
    let regions = unit.regions().map(|(_, _, region)| &region.body);
    regions.chain(unit.routines.values().map(|routine| &routine.body)).for_each(|body| walk_exprs(body, &mut reserve));
    unit.symbols.values().filter_map(Symbol::constant).for_each(|value| value.walk(&mut reserve));
    names
}

/// What the earlier constructs of a procedure mean for the later ones.
#[derive(Default)]
struct Progress {
    /// Numbers the kernels, and the constructs of each kind.
    counts: BTreeMap<&'static str, usize>,
    swept_forward: bool,
}

/// The planning of one construct.
#[derive(Clone, Copy)]
struct Job<'a> {
    procedure: &'a Procedure,
    construct: &'a Construct,
    region_facts: Option<&'a RegionFacts>,
    /// How many of the regions that follow are part of `construct`.
    joined: usize,
    position: (usize, usize),
    facts: &'a Facts,
    options: &'a Options,
    stack_users: &'a BTreeSet<RoutineId>,
    intrinsics: &'a Namer,
}

impl<'a> Job<'a> {
    /// This region and as many of those after it as make one nest with it, and how many those are.
    fn join_following(&self, plan: &mut Plan) -> Option<(joining::Joined, usize)> {
        // A verifying build names the region that differs, so each must have its own.
        if self.options.compares || !self.options.applies(Optimisation::Fusion) {
            return None;
        }
        let (procedure, own) = self.position;
        let mut longest: Option<(joining::Joined, usize)> = None;
        for (count, next) in (1..).zip(&self.procedure.constructs[own + 1..]) {
            let first = longest
                .as_ref()
                .map_or((self.construct, self.region_facts?), |(whole, _)| (&whole.construct, &whole.facts));
            let facts = self.facts.regions.get(&(procedure, own + count));
            let Some(whole) = facts.and_then(|facts| joining::join(&plan.unit, self.facts, first, (next, facts)))
            else {
                break;
            };
            let trial = Job { construct: &whole.construct, region_facts: Some(&whole.facts), ..*self };
            let (region, mut unheard) = (whole.construct.region()?, Default::default());
            let mut planner = trial.planner(&mut plan.unit, region, &mut unheard)?;
            let nests = fusion::adjacent(&mut planner, region.body.clone());
            if nests.iter().filter(|nest| nest.stmt.as_loop().is_some()).count() != 1
                || support::check(&plan.unit, region).is_some()
            {
                break;
            }
            longest = Some((whole, count));
        }
        longest
    }

    fn run(&self, plan: &mut Plan, Progress { counts, swept_forward }: &mut Progress) {
        let Job { procedure, construct, position, .. } = *self;
        let mut next = |word| *counts.entry(word).and_modify(|count| *count += 1).or_insert(1);
        let word = entries::kind_word(&construct.kind);
        let function = format!("{}_{}_{word}_{}", self.options.unit_name, procedure.name, next(word));
        let mut arguments = Arguments::new(self.intrinsics);
        let clauses = entries::clauses(&plan.unit, construct, self.region_facts, &mut arguments);
        for text in explain::clauses(&clauses) {
            plan.remarks.push(Remark { construct: position, place: construct.place.clone(), topic: Topic::Data, text });
        }
        let launcher = construct
            .region()
            .and_then(|region| self.region(plan, region, &mut arguments, swept_forward, || next("kernel")));
        let mut glue = Glue { construct: position, call: None, end: None, joined: self.joined, constants: Vec::new() };
        if let (Some(region), Some(launcher)) = (construct.region(), &launcher) {
            let is_passed = |symbol: SymbolId| launcher.variables.iter().any(|binding| binding.symbol == symbol);
            let held = region
                .host_names
                .iter()
                .filter(|(s, _)| plan.unit.symbols[**s].constant().is_some() && !is_passed(**s));
            glue.constants = held.map(|(symbol, name)| (name.clone(), *symbol)).collect();
        }
        if let Some(work) = entries::work(&plan.unit, construct, launcher, &mut arguments) {
            let mut entry = entries::entry(&plan.unit, position, function, arguments, clauses, work);
            entry.finish_copies |= self.facts.regions.get(&position).is_some_and(|facts| facts.is_awaited);
            let end = matches!(entry.work, Work::BeginData { .. })
                .then(|| entries::data_end(&plan.unit, &entry, self.intrinsics))
                .or_else(|| entries::comparison_end(&entry));
            glue.call = Some(entry.call.clone());
            glue.end = end.as_ref().map(|end| end.call.clone());
            plan.entries.extend([entry].into_iter().chain(end));
        }
        plan.glue.push(glue);
    }

    fn region(
        &self,
        plan: &mut Plan,
        region: &Region,
        arguments: &mut Arguments,
        swept_forward: &mut bool,
        mut next_number: impl FnMut() -> usize,
    ) -> Option<Launcher> {
        if let Some(fault) = support::check(&plan.unit, region) {
            plan.diagnostics.push(fault);
            return None;
        }
        let mut notes = (*swept_forward, std::mem::take(&mut plan.remarks), std::mem::take(&mut plan.diagnostics));
        let next_name = || plan.names.fresh(&format!("{}_{}", self.procedure.name, next_number()));
        let planner = self.planner(&mut plan.unit, region, &mut notes);
        let launcher = planner.map(|mut planner| launcher::plan(&mut planner, arguments, self.joined, next_name));
        (*swept_forward, plan.remarks, plan.diagnostics) = notes;
        launcher
    }

    fn planner<'b>(
        &self,
        unit: &'b mut Unit,
        region: &'b Region,
        (swept_forward, remarks, diagnostics): &'b mut (bool, Vec<Remark>, Vec<Diagnostic>),
    ) -> Option<Planner<'b>>
    where
        'a: 'b,
    {
        let (mut loops, mut aliases) = (BTreeMap::new(), BTreeSet::new());
        walk(&region.body, &mut |stmt| match &stmt.kind {
            StmtKind::Loop(counted) => {
                loops.extend(self.facts.loops.get(&counted.id).map(|facts| (counted.id, facts.clone())))
            }
            StmtKind::Alias { name, .. } => drop(aliases.insert(*name)),
            _ => {}
        });
        Some(Planner {
            aliases,
            region_effects: self.facts.effects(unit, &region.body),
            unit,
            facts: self.facts,
            options: self.options,
            position: self.position,
            procedure: self.procedure,
            construct: self.construct,
            region,
            region_facts: self.region_facts?,
            loops,
            declined: BTreeMap::new(),
            fused: BTreeMap::new(),
            host_values: BTreeMap::new(),
            stack_users: self.stack_users,
            swept_forward,
            remarks,
            diagnostics,
        })
    }
}
