//! What each OpenMP clause means in the model.

use super::super::clauses::{self, list, required};
use super::super::parse::Clause;
use super::super::scan::Text;
use super::super::table::TABLE;
use super::super::{DataEntry, Name};
use super::{Reading, refuse};
use crate::ir::{DataAction, Diagnostic, RegionKind};

impl<'a> Reading<'a> {
    pub(super) fn read_clauses(&mut self) -> Result<(), Diagnostic> {
        if self.directive.name == Name::Declare
            && let Some(names) = self.rest.bracketed('(')?
        {
            self.add_data(DataAction::CopyIn, false, "declare target", names)?;
        }
        let table = &TABLE.openmp;
        let names = || table.clauses.keys().chain(&table.hints).map(String::as_str);
        loop {
            self.rest.skip(',');
            if self.rest.is_empty() {
                return self.settle_device_addresses();
            }
            let known = self.rest.keyword(names(), &|next| next.ignores_blanks());
            let Some((name, keyword)) = known else {
                let word = self.rest.word();
                return Err(refuse(word, format_args!("`{}` on `{}`", word.text, self.directive.spelling)));
            };
            let clause = Clause { name, keyword, index: None, argument: self.rest.bracketed('(')? };
            match table.clauses.get(name) {
                Some(homes) if homes.iter().any(|home| self.leaves.contains(&home.as_str())) => self.apply(&clause)?,
                Some(_) => {
                    let message = format!("`{name}` is not a clause of `{}`", self.directive.spelling);
                    return Err(Diagnostic::error("misplaced-clause", &keyword.place(), message));
                }
                None => {}
            }
        }
    }

    fn apply(&mut self, clause: &Clause<'a>) -> Result<(), Diagnostic> {
        let (on, name) = (self.directive.name, clause.name);
        let action = match name {
            "map" => return self.map(required(clause)?),
            "to" | "enter" if on == Name::Declare => DataAction::CopyIn,
            "link" => DataAction::Link,
            "to" => DataAction::UpdateDevice,
            "from" => DataAction::UpdateHost,
            "is_device_ptr" | "has_device_addr" => DataAction::DevicePointer,
            "use_device_ptr" | "use_device_addr" => DataAction::UseDevice,
            "if" => return self.condition(required(clause)?),
            "defaultmap" => return self.default_map(required(clause)?),
            "device" => return self.device(required(clause)?),
            "lastprivate" => return self.last_private(required(clause)?),
            "default" | "depend" => return check_harmless(clause, required(clause)?),
            // Only statements outside loops can tell how many teams or threads there are.
            "num_teams" | "num_threads" if on.takes_loop() => return Ok(()),
            "num_threads" => {
                let error = refuse(clause.keyword, "`num_threads` on a block of device code");
                return Err(error.help("remove it if the statements outside the block's loops need run only once"));
            }
            "num_teams" => {
                let most = required(clause)?.split(':').pop();
                self.directive.clauses.num_gangs = Vec::from_iter(most.map(|most| most.fragment()));
                return Ok(());
            }
            _ => return clauses::apply(on, clause, &mut self.directive.clauses),
        };
        let (modifiers, items) = modifiers_and_items(required(clause)?);
        match modifiers.iter().find(|modifier| modifier.folded() != "present") {
            Some(modifier) => Err(refuse(*modifier, format_args!("`{}` in `{name}`", modifier.text))),
            None => self.add_data(action, false, name, items),
        }
    }

    fn add_data(&mut self, action: DataAction, always: bool, clause: &str, items: Text) -> Result<(), Diagnostic> {
        let entry = |item: &Text| DataEntry { action, zero: false, always, item: item.fragment() };
        self.directive.clauses.data.extend(list(clause, items)?.iter().map(entry));
        Ok(())
    }

    fn map(&mut self, argument: Text) -> Result<(), Diagnostic> {
        let (modifiers, items) = modifiers_and_items(argument);
        let (mut kind, mut always, mut is_present) = (None, false, false);
        for modifier in modifiers {
            match modifier.folded().as_str() {
                "always" => always = true,
                "present" => is_present = true,
                "close" => {}
                word @ ("to" | "from" | "tofrom" | "alloc" | "release" | "delete") => kind = Some(word.to_owned()),
                _ => return Err(refuse(modifier, format_args!("`{}` in `map`", modifier.text))),
            }
        }
        let (is_entry, is_exit) = (self.directive.name == Name::EnterData, self.directive.name == Name::ExitData);
        let (action, always) = match kind.as_deref().unwrap_or("tofrom") {
            "release" if is_exit => (DataAction::Delete, false),
            "delete" if is_exit => (DataAction::Delete, true),
            "from" | "tofrom" if is_exit => (DataAction::CopyOut, always),
            "to" | "tofrom" if is_entry => (DataAction::CopyIn, always),
            "alloc" if !is_exit => (DataAction::Create, false),
            "to" if !is_exit => (DataAction::CopyIn, always),
            "from" if !is_entry => (DataAction::CopyOut, always),
            "tofrom" => (DataAction::Copy, always),
            kind => return Err(argument.malformed(format!("`{}` cannot map `{kind}`", self.directive.spelling))),
        };
        let only_finds = is_present && !always && !is_entry && !is_exit;
        self.add_data(if only_finds { DataAction::Present } else { action }, always, "map", items)
    }

    /// Only the condition of `target` decides where a region runs; the others are about the number of threads.
    fn condition(&mut self, argument: Text) -> Result<(), Diagnostic> {
        let (modifiers, rest) = modifiers_and_items(argument);
        let condition = match String::from_iter(modifiers.iter().map(Text::folded)).as_str() {
            "parallel" | "simd" | "teams" => return Ok(()),
            "target" | "targetdata" | "targetenterdata" | "targetexitdata" | "targetupdate" => rest,
            _ => argument,
        };
        if self.directive.spelling.starts_with("target") {
            self.directive.clauses.condition = Some(clauses::single("if", condition)?);
        }
        Ok(())
    }

    fn device(&mut self, argument: Text) -> Result<(), Diagnostic> {
        let (modifiers, number) = modifiers_and_items(argument);
        let number = match &modifiers.iter().map(Text::folded).collect::<String>()[..] {
            "ancestor" => return Err(refuse(argument, "`device(ancestor: ...)`")),
            "device_num" => number,
            _ => argument,
        };
        if number.folded() != "omp_get_default_device()" {
            self.directive.clauses.device_num = Some(clauses::single("device", number)?);
        }
        Ok(())
    }

    /// A variable with no clause keeps the value of the last iteration anyway, and `target` must then map it.
    fn last_private(&mut self, argument: Text) -> Result<(), Diagnostic> {
        let (_conditional, items) = modifiers_and_items(argument);
        self.directive.clauses.lastprivate.extend(list("lastprivate", items)?.iter().map(Text::fragment));
        Ok(())
    }

    /// `kernels` differs from `parallel` in just this: it copies scalars both ways.
    fn default_map(&mut self, argument: Text) -> Result<(), Diagnostic> {
        let folded = argument.folded();
        match folded.split_once(':').unwrap_or((&folded, "all")) {
            ("tofrom", "scalar") if self.directive.name.takes_loop() => {
                self.directive.name = Name::Combined(RegionKind::Kernels);
            }
            ("tofrom", "scalar") => self.directive.name = Name::Compute(RegionKind::Kernels),
            ("none" | "default", _) | ("firstprivate", "scalar") => {}
            ("tofrom" | "present", "aggregate" | "allocatable") => {}
            _ => return Err(refuse(argument, format_args!("`defaultmap({})`", argument.text))),
        }
        Ok(())
    }

    /// `target data` is two directives of OpenACC.
    fn settle_device_addresses(&mut self) -> Result<(), Diagnostic> {
        let data = &self.directive.clauses.data;
        let Some(address) = data.iter().find(|entry| entry.action == DataAction::UseDevice) else { return Ok(()) };
        if data.iter().any(|entry| entry.action != DataAction::UseDevice) {
            let message = "accport cannot map data and use its device address in one directive";
            return Err(Diagnostic::error("unsupported-dialect", &address.item.place, message)
                .help("put this clause on a second `target data` directive, inside this one"));
        }
        if let Some(number) = &self.directive.clauses.device_num {
            let message = "accport gives device addresses only on the default device";
            return Err(Diagnostic::error("unsupported-dialect", &number.place, message)
                .help("call `omp_set_default_device` instead"));
        }
        self.directive.name = Name::HostData;
        Ok(())
    }
}

/// The words before a colon, and what follows it.
fn modifiers_and_items(argument: Text) -> (Vec<Text>, Text) {
    let [head, items] = argument.split(':')[..] else { return (Vec::new(), argument) };
    let mut modifiers = Vec::new();
    for mut part in head.split(',') {
        while !part.is_empty() {
            modifiers.push(part.word());
        }
    }
    (modifiers, items)
}

/// For clauses that mean nothing with some arguments, and cannot be followed with others.
fn check_harmless(clause: &Clause, argument: Text) -> Result<(), Diagnostic> {
    let help = match (clause.name, argument.folded().as_str()) {
        ("default", "none" | "shared") => return Ok(()),
        // Offloaded work is complete when its directive is, so only the host's tasks can still be running.
        ("depend", _) if !argument.source.has_dependent_tasks => return Ok(()),
        ("depend", _) => "it would have to wait for this file's host tasks: put `taskwait` before it instead",
        _ => "name the variables in clauses",
    };
    Err(refuse(clause.keyword, format_args!("`{}({})`", clause.name, argument.text)).help(help))
}
