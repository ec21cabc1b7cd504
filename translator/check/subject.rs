//! What the rules look at: a unit, its facts, and its loops with their surroundings.

use crate::analysis::{ClauseFault, Facts, Finding, LoopFacts, Order, RegionFacts};
use crate::ir::*;

pub struct Subject<'a> {
    pub unit: &'a Unit,
    pub facts: &'a Facts,
    /// In the order of the text.
    pub loops: Vec<LoopSite<'a>>,
    pub calls: Vec<CallSite<'a>>,
}

#[derive(Clone, Copy)]
pub enum Home<'a> {
    Region(&'a Region),
    Routine(&'a Routine),
}

pub struct LoopSite<'a> {
    pub source: &'a Loop,
    pub place: &'a Place,
    pub facts: &'a LoopFacts,
    pub home: Home<'a>,
    /// The loop around it, counted in the subject's.
    pub parent: Option<usize>,
    /// The position of the first loop after those inside it.
    pub end: usize,
}

pub struct CallSite<'a> {
    pub callee: &'a Routine,
    pub place: &'a Place,
    pub home: Home<'a>,
    pub parent: Option<usize>,
}

impl<'a> Subject<'a> {
    pub fn new(unit: &'a Unit, facts: &'a Facts) -> Subject<'a> {
        let mut subject = Subject { unit, facts, loops: Vec::new(), calls: Vec::new() };
        unit.regions().for_each(|(_, _, region)| subject.gather(&region.body, Home::Region(region), None));
        unit.routines.values().for_each(|routine| subject.gather(&routine.body, Home::Routine(routine), None));
        subject
    }

    fn gather(&mut self, body: &'a [Stmt], home: Home<'a>, parent: Option<usize>) {
        for stmt in body {
            let (exprs, lists) = stmt.parts();
            for expr in exprs {
                expr.walk(&mut |part| {
                    if let ExprKind::Call { routine, .. } = part.kind {
                        self.calls.push(CallSite {
                            callee: &self.unit.routines[routine],
                            place: &part.place,
                            home,
                            parent,
                        });
                    }
                });
            }
            let position = self.loops.len();
            let counted = stmt.as_loop().and_then(|source| Some((source, self.facts.loops.get(&source.id)?)));
            self.loops.extend(counted.map(|(source, facts)| LoopSite {
                source,
                place: &stmt.place,
                facts,
                home,
                parent,
                end: 0,
            }));
            lists.into_iter().for_each(|list| self.gather(list, home, counted.map(|_| position).or(parent)));
            if counted.is_some() {
                self.loops[position].end = self.loops.len();
            }
        }
    }

    /// A loop and those around it, innermost first.
    pub fn around(&self, innermost: Option<usize>) -> impl Iterator<Item = &LoopSite<'a>> {
        std::iter::successors(innermost.map(|at| &self.loops[at]), |site| site.parent.map(|at| &self.loops[at]))
    }

    /// Each parallel loop that has none around it, followed by the loops inside it.
    pub fn nests(&self) -> impl Iterator<Item = &[LoopSite<'a>]> {
        let starts = |site: &LoopSite| {
            matches!(site.home, Home::Region(_))
                && site.is_parallel()
                && !self.around(site.parent).any(LoopSite::is_parallel)
        };
        self.loops.iter().enumerate().filter(move |(_, site)| starts(site)).map(|(at, site)| &self.loops[at..site.end])
    }

    pub fn findings(&self) -> impl Iterator<Item = (&LoopSite<'a>, &'a Finding)> {
        self.loops.iter().flat_map(|site| site.facts.findings.iter().map(move |finding| (site, finding)))
    }

    pub fn constructs(&self) -> impl Iterator<Item = (&'a Procedure, usize, &'a Construct, Option<&'a RegionFacts>)> {
        self.unit.procedures.iter().enumerate().flat_map(|(index, procedure)| {
            let facts = self.facts;
            let constructs = procedure.constructs.iter().enumerate();
            constructs.map(move |(at, construct)| (procedure, at, construct, facts.regions.get(&(index, at))))
        })
    }

    pub fn clause_faults(&self) -> impl Iterator<Item = (&'a DataItem, &'a ClauseFault)> {
        self.constructs().flat_map(|(_, _, construct, facts)| {
            facts.into_iter().flat_map(|facts| &facts.faults).map(|(entry, fault)| (&construct.data[*entry], fault))
        })
    }

    pub fn name(&self, symbol: SymbolId) -> &'a str {
        &self.unit.symbols[symbol].name
    }

    /// Such as "the loop over `i`".
    pub fn title(&self, site: &LoopSite) -> String {
        match &self.unit.symbols[site.source.index] {
            Symbol { storage: Storage::Temporary, .. } => "the loop".into(),
            Symbol { name, .. } => format!("the loop over `{name}`"),
        }
    }

    /// A directive as the unit's language spells it.
    pub fn directive(&self, words: &str) -> String {
        format!("`{} {words}`", if self.unit.language == Language::C { "#pragma acc" } else { "!$acc" })
    }

    pub fn operator(&self, op: ReductionOp) -> &'static str {
        let (c, fortran) = match op {
            ReductionOp::Sum => ("+", "+"),
            ReductionOp::Product => ("*", "*"),
            ReductionOp::Max => ("max", "max"),
            ReductionOp::Min => ("min", "min"),
            ReductionOp::BitAnd => ("&", "iand"),
            ReductionOp::BitOr => ("|", "ior"),
            ReductionOp::BitXor => ("^", "ieor"),
            ReductionOp::And => ("&&", ".and."),
            ReductionOp::Or => ("||", ".or."),
            ReductionOp::Equivalent => ("==", ".eqv."),
            ReductionOp::NotEquivalent => ("^", ".neqv."),
        };
        if self.unit.language == Language::C { c } else { fortran }
    }
}

impl<'a> LoopSite<'a> {
    pub fn is_parallel(&self) -> bool {
        !matches!(self.facts.order, Order::Sequential(_))
    }

    /// Where the loop is said to be independent.
    pub fn claim(&self) -> &'a Place {
        self.source.directive.as_ref().map_or(self.place, |directive| &directive.place)
    }

    /// Its `gang`, `worker` and `vector` clauses, widest first.
    pub fn levels(&self) -> Vec<(RoutineLevel, &'a Level)> {
        let Some(directive) = &self.source.directive else { return Vec::new() };
        let gang = RoutineLevel::Gang { dimension: directive.gang_dimension };
        let levels = [
            (gang, &directive.gang),
            (RoutineLevel::Worker, &directive.worker),
            (RoutineLevel::Vector, &directive.vector),
        ];
        levels.into_iter().filter_map(|(level, clause)| Some((level, clause.as_ref()?))).collect()
    }

    pub fn trips(&self, unit: &Unit) -> Option<i128> {
        let Loop { start, limit, step, end, .. } = self.source;
        let step = step.constant(unit).filter(|step| *step != 0)?;
        let distance = (limit.constant(unit)? - start.constant(unit)?) * step.signum();
        Some(((distance - i128::from(*end != LoopEnd::Inclusive)).div_euclid(step.abs()) + 1).max(0))
    }
}

pub fn level_name(level: RoutineLevel) -> String {
    match level {
        RoutineLevel::Seq => "seq".into(),
        RoutineLevel::Vector => "vector".into(),
        RoutineLevel::Worker => "worker".into(),
        RoutineLevel::Gang { dimension: ..=1 } => "gang".into(),
        RoutineLevel::Gang { dimension } => format!("gang(dim:{dimension})"),
    }
}

pub const CLAIM: &str = "this says that the iterations are independent";
pub const IN_ORDER: &str = "accport runs the loop in order, which gives the sequential result";
