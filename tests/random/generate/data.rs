//! Data clauses and directives, queues, and host code between regions.

use super::Generator;
use super::scope::Scope;
use crate::language::{Array, Lines, Transfer, clause, mentions};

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
    fn named_arrays(&self, lines: &[String]) -> Vec<Array> {
        // A routine may name a global array that its call does not.
        let is_named = |array: &&Array| {
            mentions(lines, array.name()) || (!array.is_parameter() && mentions(&self.procedures, array.name()))
        };
        self.case.arrays.iter().filter(is_named).cloned().collect()
    }

    pub fn resident_scalars(&self, lines: &[String]) -> Lines {
        let names = self.case.results.iter().map(|result| result.name.clone());
        names.filter(|name| self.case.has_resident_scalars && mentions(lines, name)).collect()
    }

    fn transfer(&self, transfer: Transfer, arrays: &[Array]) -> String {
        self.dialect.transfer(transfer, &arrays.iter().map(|array| self.language.whole(array)).collect::<Lines>())
    }

    pub fn data_clauses(&mut self, scope: &Scope, lines: &[String], has_local_arrays: bool) -> String {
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
    pub fn queue(&mut self, may_overlap: bool) -> (Lines, String, Lines) {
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
}
