//! Compute constructs.

use super::Generator;
use super::loops::{Body, Span};
use super::scope::{Order, Place, Scope};
use crate::language::{Dialect, Lines, Transfer, Variable, clause, mentions};

impl Generator {
    pub fn any_place(&mut self) -> Place {
        match self.dialect {
            Dialect::OpenMp => Place::Parallel,
            _ => self.dice.one_of([Place::Kernels, Place::Parallel]),
        }
    }

    pub fn any_region(&mut self, scope: &mut Scope) -> Lines {
        let is_serial = self.dialect == Dialect::OpenAcc && self.dice.chance(8);
        let place = match self.any_place() {
            _ if is_serial => Place::Serial,
            _ if scope.has_overlap() => Place::Kernels,
            place => place,
        };
        self.region(scope, place, &mut |this, inner| {
            inner.views.iter_mut().for_each(|view| view.is_writable &= this.dice.chance(75));
            let mut lines = Vec::new();
            for _ in 0..if inner.is_redundant { 1 } else { this.dice.between(1..=2) } {
                if !inner.is_redundant && this.dice.chance(30) {
                    lines.extend(this.statements(inner, 2));
                } else if this.dialect == Dialect::OpenAcc && this.dice.chance(20) {
                    lines.extend(this.part(|this| this.define_scalar(inner)).flatten().unwrap_or_default());
                }
                lines.extend(this.part(|this| this.any_nest(inner)).flatten().unwrap_or_default());
            }
            lines
        })
    }

    /// Nests that follow one another, in one region where the dialect allows it.
    pub fn region_of_nests(&mut self, scope: &mut Scope, count: usize, nest: Body) -> Lines {
        let place = self.any_place();
        let together = if self.dialect == Dialect::OpenAcc && self.dice.chance(55) { count } else { 1 };
        let mut nests = |this: &mut Self, inner: &mut Scope| -> Lines {
            (0..together).flat_map(|_| this.part(|this| nest(this, inner))).flatten().collect()
        };
        (0..count / together).flat_map(|_| self.region(scope, place, &mut nests)).collect()
    }

    pub fn region(&mut self, scope: &mut Scope, place: Place, body: Body) -> Lines {
        let is_one_gang = place == Place::Parallel && self.dialect == Dialect::OpenAcc && self.dice.chance(12);
        let is_redundant = place == Place::Parallel && !is_one_gang;
        let mut inner = Scope { place, is_redundant, jumps: Vec::new(), ..scope.clone() };
        if place != Place::Kernels {
            inner.freeze_scalars();
        }
        self.case.may_be_slow |= place == Place::Serial;
        // The region may change its own copy of this scalar, so the host does not use it afterwards.
        let has_own = !is_redundant && place != Place::Kernels && self.dice.chance(50);
        let own = has_own.then(|| self.keep(&mut inner, &self.language.int(5)));

        let lines = body(self, &mut inner);
        self.case.procedure.private_scalars.clear();
        let has_local_arrays = !std::mem::take(&mut self.case.procedure.private_arrays).is_empty();
        if lines.is_empty() {
            return lines;
        }

        let mut clauses = self.data_clauses(&inner, &lines, has_local_arrays);
        let totals = self.case.totals.iter().map(|total| &total.variable).filter(|total| mentions(&lines, &total.name));
        let totals: Vec<Variable> = totals.cloned().collect();
        if self.case.has_resident_scalars {
            clauses += &self.dialect.transfer(Transfer::Copy, &self.resident_scalars(&lines));
        } else if place != Place::Kernels && (!is_redundant || self.dialect == Dialect::OpenMp || self.dice.chance(50))
        {
            let names: Lines = totals.iter().map(|total| total.name.clone()).collect();
            clauses += &self.dialect.transfer(Transfer::Copy, &names);
        }
        totals.iter().for_each(|total| scope.define_fixed(total));
        let (own, start): (Lines, Lines) = own.into_iter().map(|(own, start)| (own.name, start)).unzip();
        if self.dice.chance(50) {
            clauses += &clause("firstprivate(", &own);
        }
        if !self.case.is_resident && self.dice.chance(8) {
            clauses += " if(n1 > 16)";
        }
        clauses += &if is_one_gang { " num_gangs(1)".to_owned() } else { self.launch_clauses(place) };
        // The host may go on only if the region shares no scalar with it.
        let may_overlap = place != Place::Kernels && (totals.is_empty() || self.case.has_resident_scalars);
        let (before, queue, after) = self.queue(may_overlap);
        clauses += &queue;

        let name = match place {
            Place::Kernels => "kernels",
            Place::Serial => "serial",
            _ => self.dialect.either("parallel", "target teams"),
        };
        [start, before, self.compute_construct(name, &clauses, lines), after].concat()
    }

    /// If the lines are one loop with a directive, the two directives may be combined.
    fn compute_construct(&mut self, name: &str, clauses: &str, mut lines: Lines) -> Lines {
        let is_one_loop = lines[1..].iter().filter(|line| !line.starts_with(' ')).count() == 2;
        let own = lines[0].strip_prefix(&self.directive("")).filter(|text| is_one_loop && !text.starts_with("atomic"));
        let Some(own) = own.filter(|_| self.dialect == Dialect::OpenMp || self.dice.chance(60)) else {
            return self.dialect.construct(self.language, name, clauses, lines);
        };
        lines[0] = self.directive(&format!("{name} {own}{clauses}"));
        lines
    }

    fn launch_clauses(&mut self, place: Place) -> String {
        let mut clauses = String::new();
        for (name, sizes) in [("num_gangs", [2, 7, 64]), ("num_workers", [1, 2, 4]), ("vector_length", [32, 64, 96])] {
            if place != Place::Serial && self.dialect == Dialect::OpenAcc && self.dice.chance(10) {
                clauses += &format!(" {name}({})", self.dice.one_of(sizes));
            }
        }
        clauses
    }

    /// A few steps of a loop that runs in order, on the host or in a region.
    pub fn time_loop(&mut self, scope: &Scope, body: Body) -> Lines {
        let span = Span { high: 0, ..self.plain_span("nc") };
        self.loops(scope, &[span], Order::Sequential, &mut |this, inner| {
            inner.jumps.clear();
            body(this, inner)
        })
    }
}
