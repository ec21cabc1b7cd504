//! Compute constructs, the data directives around them, and host code between them.

use super::Generator;
use super::loops::{Body, Span};
use super::scope::{Order, Place, Scope};
use crate::language::{Array, Dialect, Lines, Transfer, Variable, clause, mentions};

/// How a region names its arrays, where it can.
#[derive(Clone, Copy, Default)]
pub enum Clauses {
    #[default]
    Copies,
    Implied,
    DefaultPresent,
    Present,
}

impl Clauses {
    pub const ALL: [Clauses; 4] = [Clauses::Copies, Clauses::Implied, Clauses::DefaultPresent, Clauses::Present];
}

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

        let mut lines = body(self, &mut inner);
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
        let is_one_loop = lines[1..].iter().filter(|line| !line.starts_with(' ')).count() == 2;
        let own = lines[0].strip_prefix(&self.directive("")).filter(|text| is_one_loop && !text.starts_with("atomic"));
        if let Some(own) = own.filter(|_| self.dialect == Dialect::OpenMp || self.dice.chance(60)) {
            lines[0] = self.directive(&format!("{name} {own}{clauses}"));
        } else {
            lines = self.dialect.construct(self.language, name, &clauses, lines);
        }
        [start, before, lines, after].concat()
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

    fn named_arrays(&self, lines: &[String]) -> Vec<Array> {
        // A routine may name a global array that its call does not.
        let is_named = |array: &&Array| {
            mentions(lines, array.name()) || (!array.is_parameter() && mentions(&self.procedures, array.name()))
        };
        self.case.arrays.iter().filter(is_named).cloned().collect()
    }

    fn resident_scalars(&self, lines: &[String]) -> Lines {
        let names = self.case.results.iter().map(|result| result.name.clone());
        names.filter(|name| self.case.has_resident_scalars && mentions(lines, name)).collect()
    }

    fn transfer(&self, transfer: Transfer, arrays: &[Array]) -> String {
        self.dialect.transfer(transfer, &arrays.iter().map(|array| self.language.whole(array)).collect::<Lines>())
    }

    fn data_clauses(&mut self, scope: &Scope, lines: &[String], has_local_arrays: bool) -> String {
        let arrays = self.named_arrays(lines);
        let may_be_implied = self.case.is_resident || !self.language.is_c();
        match if self.dice.chance(85) { self.case.usual_clauses } else { self.dice.one_of(Clauses::ALL) } {
            Clauses::Implied if may_be_implied => String::new(),
            Clauses::DefaultPresent if self.case.is_resident && !has_local_arrays => {
                self.dialect.either(" default(present)", "").to_owned()
            }
            Clauses::Present if self.case.is_resident => self.transfer(Transfer::Present, &arrays),
            _ => {
                let is_read_only = |array: &Array| {
                    scope.views.iter().any(|view| view.array.name() == array.name() && !view.is_writable)
                };
                let (read, written): (Vec<Array>, Vec<Array>) = arrays.into_iter().partition(is_read_only);
                self.transfer(Transfer::In, &read) + &self.transfer(Transfer::Copy, &written)
            }
        }
    }

    /// The directives before a region, its clauses and the directives after it. Work that is under way is on queue 1.
    fn queue(&mut self, may_overlap: bool) -> (Lines, String, Lines) {
        if !self.case.uses_queues {
            return Default::default();
        }
        let directive = |text| vec![self.directive(text)];
        let (wait, wait_for_one, join) = (directive("wait"), directive("wait(1)"), directive("wait(2) async(1)"));
        match self.dice.between(0..=4) {
            0 => (wait_for_one, String::new(), Vec::new()),
            1 => (Vec::new(), " wait(1)".into(), Vec::new()),
            2 => (Vec::new(), " wait(1) async(2)".into(), if may_overlap { join } else { wait }),
            _ => (Vec::new(), " async(1)".into(), if may_overlap { Vec::new() } else { wait }),
        }
    }

    pub fn wait(&self) -> Lines {
        self.case.uses_queues.then(|| self.directive("wait")).into_iter().collect()
    }

    /// Puts the arrays on the device for the time of the lines.
    pub fn resident(&mut self, lines: Lines) -> Lines {
        let lines = [lines, self.wait()].concat();
        let arrays = self.named_arrays(&lines).into_iter().map(|array| self.language.whole(&array));
        let all: Lines = arrays.chain(self.resident_scalars(&lines)).collect();
        let [data, enter, exit, update] =
            ["data", "enter data", "exit data", "update"].map(|name| self.dialect.data_directive(name));
        let line =
            |name: &str, transfer| vec![self.directive(&format!("{name}{}", self.dialect.transfer(transfer, &all)))];
        let pair = [line(&enter, Transfer::In), lines.clone(), line(&exit, Transfer::Out)].concat();
        let by_updates = [
            line(&enter, Transfer::Create),
            line(&update, Transfer::UpdateDevice),
            lines.clone(),
            line(&update, Transfer::UpdateHost),
            line(&exit, Transfer::Delete),
        ];
        match self.dice.between(0..=5) {
            _ if all.is_empty() => lines,
            0 => pair,
            1 => by_updates.concat(),
            _ => self.dialect.construct(self.language, &data, &self.dialect.transfer(Transfer::Copy, &all), lines),
        }
    }

    /// Host code that reads and changes what regions use.
    pub fn host_code(&mut self, scope: &mut Scope) -> Lines {
        let language = self.language;
        let mut plain = scope.clone();
        plain.style.variety = 0;
        let (lines, read, written) = if self.dice.chance(50) {
            let lines = self.statements(&mut Scope { room: 1, ..scope.clone() }, 2);
            let arrays: Lines = self.named_arrays(&lines).iter().map(|array| language.whole(array)).collect();
            (lines, arrays.clone(), arrays)
        } else {
            let (Some(source), Some(target)) = (self.any_element(&plain), self.writable_element(&plain)) else {
                return Vec::new();
            };
            let (copy, read) = self.keep(scope, &source);
            let changed = self.arithmetic(&copy.value(), "+", &language.int(1));
            let lines = vec![read, language.assign(&target, &changed)];
            (lines, vec![language.only(&source)], vec![language.only(&target)])
        };
        let scalars = self.resident_scalars(&lines);
        let update = |transfer, list: Lines, queue: &str| -> Lines {
            let list = [list, scalars.clone()].concat();
            let text = self.dialect.data_directive("update") + &self.dialect.transfer(transfer, &list) + queue;
            (self.case.is_resident && !list.is_empty()).then(|| self.directive(&text)).into_iter().collect()
        };
        let queue = if self.case.uses_queues { clause("async(", &["1".to_owned()]) } else { String::new() };
        [update(Transfer::UpdateHost, read, &queue), self.wait(), lines, update(Transfer::UpdateDevice, written, "")]
            .concat()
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
