//! Glue in Fortran.

use super::block::Block;
use super::interfaces::{self, fortran_number, value_type};
use super::labels::Labels;
use super::layout::Code;
use super::names::Names;
use super::{Job, Wording, Wrapper, constants, objects, usage};
use crate::emit::{Options, Purpose};
use crate::front;
use crate::ir::{DataAction, Diagnostic, HostData, HostForm, HostName, Symbol, Type, Unit};
use crate::ir::{ExprKind, RoutineId, Stmt, StmtKind, any_stmt, walk_exprs};
use crate::plan::{Argument, HostCall, Passing};
use crate::source::{Source, words};
use indexmap::IndexMap;
use itertools::Itertools;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

const LARGEST_LABEL: u32 = 99999;

pub struct Fortran<'a> {
    pub source: &'a Source,
    pub unit: &'a Unit,
    options: &'a Options,
    pub module: String,
    /// The names in the module.
    names: Names,
    /// By link name: the name in the module, and the interface body.
    procedures: IndexMap<String, (String, Vec<Code>)>,
    intrinsics: BTreeSet<&'static str>,
    idle: HashMap<(usize, usize), Vec<&'a str>>,
    new: HashMap<(usize, usize), Vec<&'a str>>,
    variables: Names,
    labels: Option<Labels>,
    /// Of the objects whose storage is passed.
    object_ranks: BTreeSet<usize>,
    /// What `host_data` has renamed: where, the designator, and its stand-in.
    pub renamed: Vec<(Range<usize>, String, String)>,
}

impl<'a> Fortran<'a> {
    pub fn new(source: &'a Source, unit: &'a Unit, jobs: &[Job<'a>], options: &'a Options) -> Fortran<'a> {
        let mut names = Names::default();
        let module = names.fresh(&module_name(&options.unit_name));
        let (procedures, intrinsics, labels, renamed) = Default::default();
        Fortran {
            source,
            unit,
            options,
            module,
            names,
            procedures,
            intrinsics,
            idle: usage::idle_names(unit, jobs),
            new: usage::new_names(unit, jobs),
            variables: Names::of(unit.symbols.values().map(|symbol| symbol.name.as_str())),
            labels,
            object_ranks: BTreeSet::new(),
            renamed,
        }
    }

    /// The name in the block of a function, which the module then declares.
    pub fn function(&mut self, block: &mut Block, link_name: &str, body: impl FnOnce(&str) -> Vec<Code>) -> String {
        let (name, _) = self.procedures.entry(link_name.into()).or_insert_with(|| {
            let name = self.names.fresh(link_name);
            let code = body(&name);
            (name, code)
        });
        block.own(name)
    }

    fn question(&mut self, block: &mut Block, link_name: &str) -> String {
        self.function(block, link_name, |name| interfaces::question(name, link_name))
    }

    pub fn open(&mut self, block: Block) -> Vec<Code> {
        self.intrinsics.extend(&block.renamed_intrinsics);
        block.open()
    }

    pub fn close(&mut self, block: Block) -> Vec<Code> {
        self.open(block).into_iter().chain([Code::new(0, "end block")]).collect()
    }

    fn block(&self, job: Job, call: &HostCall) -> Block {
        let own = call.arguments.iter().filter(|argument| !matches!(argument.import, Some(HostName::Module { .. })));
        let names = job
            .glue
            .constants
            .iter()
            .map(|(name, _)| name)
            .chain(call.arguments.iter().flat_map(|argument| &argument.import));
        let names = names.map(|name| match name {
            HostName::Visible(text) | HostName::External(text) | HostName::Module { module: text, .. } => text.as_str(),
        });
        let idle = self.idle.get(&job.glue.construct).into_iter().flatten().copied();
        let texts: Vec<_> =
            own.flat_map(|argument| usage::texts_of(&argument.passing)).chain(names).chain(idle).collect();
        let mut block = Block::new(&self.module, texts.iter().copied());
        block.called =
            texts.iter().flat_map(|text| called_names(text)).filter(|name| !self.variables.has(name)).collect();
        block
    }

    fn push_call(&mut self, block: &mut Block, depth: usize, job: Job, call: &HostCall) {
        let optional_layout = |argument: &Argument| {
            let Passing::Data { data, .. } = &argument.passing else { return None };
            let symbol =
                self.symbol(job, &data.text).filter(|symbol| symbol.optional && !data.text.contains(['%', '(']))?;
            Some(symbol.ty.as_array()?.layout)
        };
        let layouts: Vec<_> = call.arguments.iter().map(optional_layout).collect();
        let name = self.function(block, &call.function, |name| interfaces::interface(name, call, &layouts));
        let arguments = call.arguments.iter().map(|argument| self.argument(block, depth, job, argument)).join(", ");
        if job.construct.region().is_some_and(|region| self.prints(&region.body, &mut BTreeSet::new())) {
            // What the host has printed must come first.
            block.push(depth, "flush (6)");
        }
        block.push(depth, format!("call {name}({arguments})"));
    }

    fn prints(&self, body: &[Stmt], seen: &mut BTreeSet<RoutineId>) -> bool {
        let mut prints = any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Print { .. }));
        walk_exprs(body, &mut |expr| {
            if let ExprKind::Call { routine, .. } = expr.kind {
                prints = prints || (seen.insert(routine) && self.prints(&self.unit.routines[routine].body, seen));
            }
        });
        prints
    }

    fn argument(&mut self, block: &mut Block, depth: usize, job: Job, argument: &Argument) -> String {
        let imported = match &argument.import {
            Some(HostName::Module { module, name }) => Some((name, block.import(module, name))),
            _ => None,
        };
        let named = |text: &str| match &imported {
            Some((name, local)) => text.get(name.len()..).map_or(local.clone(), |rest| format!("{local}{rest}")),
            None => text.to_owned(),
        };
        match &argument.passing {
            Passing::Value { text, ty: ty @ (Type::Logical(_) | Type::Bool) } => {
                let kind = block.own(fortran_number(&value_type(ty)).map_or("c_int", |(_, kind)| kind));
                format!("{}(1_{kind}, 0_{kind}, {})", block.intrinsic("merge"), named(text))
            }
            Passing::Value { text, .. } => named(text),
            Passing::Address { text, .. } => self.storage(block, job, text, named(text)),
            Passing::Integer(text) => format!("{}({}, {})", block.intrinsic("int"), named(text), block.own("c_long")),
            Passing::Condition(text) => {
                format!("{}({}, {})", block.intrinsic("logical"), named(text), block.own("c_bool"))
            }
            Passing::LowerBounds(text) => {
                self.lower_bounds(block, depth, job, &self.device_name(job, text).unwrap_or_else(|| named(text)))
            }
            Passing::Data { data: HostData { text, form: HostForm::Fortran { member: Some(member) } }, .. } => {
                let (whole, parent) = (named(&member.whole), named(&member.parent));
                let lower =
                    if member.rank == 0 { format!("[1_{}]", block.own("c_long")) } else { lbound(block, &whole) };
                let part = self.device_name(job, text).unwrap_or_else(|| named(text));
                let designators = [(text, part), (&member.whole, whole), (&member.parent, parent)];
                format!(
                    "{}, {lower}",
                    designators.map(|(text, named)| self.storage(block, job, text, named)).join(", ")
                )
            }
            Passing::Data { data: HostData { text, .. }, .. } => {
                self.storage(block, job, text, self.device_name(job, text).unwrap_or_else(|| named(text)))
            }
        }
    }

    /// What to pass for the designator `text`, which the block spells `named`.
    fn storage(&mut self, block: &mut Block, job: Job, text: &str, named: String) -> String {
        let root = words(text).next().and_then(|name| self.symbol(job, name));
        let Some(rank) = root.and_then(|root| objects::rank_of_object(text, &root.ty, self.unit)) else { return named };
        self.object_ranks.insert(rank);
        format!("{}({named})", block.own(&format!("accport_storage_{rank}")))
    }

    /// Inside `host_data`, `deviceptr` means the device's array; any other clause still finds it by the host's.
    fn device_name(&self, job: Job, text: &str) -> Option<String> {
        let start = job.construct.site.replaced.start;
        let (.., new) =
            self.renamed.iter().rfind(|(body, old, _)| body.contains(&start) && old.eq_ignore_ascii_case(text))?;
        job.construct
            .data
            .iter()
            .any(|item| item.action == DataAction::DevicePointer && item.host.text == text)
            .then(|| new.clone())
    }

    /// An absent argument has no bounds to ask for.
    fn lower_bounds(&self, block: &mut Block, depth: usize, job: Job, text: &str) -> String {
        let lower = lbound(block, text);
        let Some(rank) = self
            .symbol(job, text)
            .filter(|symbol| symbol.optional && !text.contains('%'))
            .and_then(|symbol| Some(symbol.ty.as_array()?.dimensions.len()))
        else {
            return lower;
        };
        let (local, long, present) =
            (block.local(&format!("{text}_lower")), block.own("c_long"), block.intrinsic("present"));
        block.declarations.push(Code::new(1, format!("integer({long}) :: {local}({rank})")));
        block.push(depth, format!("{local} = 1"));
        block.push(depth, format!("if ({present}({text})) {local} = {lower}"));
        local
    }

    fn symbol(&self, job: Job, text: &str) -> Option<&'a Symbol> {
        let names = job.construct.region().into_iter().flat_map(|region| &region.host_names);
        let mut in_region =
            names.filter(|(_, name)| matches!(name, HostName::Visible(name) | HostName::Module { name, .. } if name.eq_ignore_ascii_case(text)));
        let in_clause = || {
            job.construct
                .data
                .iter()
                .find(|item| words(&item.host.text).next().is_some_and(|name| name.eq_ignore_ascii_case(text)))?
                .symbol
        };
        Some(&self.unit.symbols[in_region.next().map(|(symbol, _)| *symbol).or_else(in_clause)?])
    }

    /// A kind that does not exist stops every compiler, which then shows the line.
    fn check_constants(&self, block: &mut Block, job: Job) {
        for (name, symbol) in job.glue.constants.iter().filter(|_| self.options.purpose == Purpose::Keep) {
            if self.unit.symbols[*symbol].name.starts_with("acc_") {
                continue;
            }
            let Some(mut test) =
                self.unit.symbols[*symbol].constant().and_then(|value| constants::fortran_test("@", value, self.unit))
            else {
                continue;
            };
            for intrinsic in constants::INTRINSICS.into_iter().filter(|_| !test.contains('\'')).collect_vec() {
                if test.contains(&format!("{intrinsic}(")) {
                    test = test.replace(&format!("{intrinsic}("), &format!("{}(", block.intrinsic(intrinsic)));
                }
            }
            let name = match name {
                HostName::Module { module, name } => block.import(module, name),
                HostName::Visible(text) | HostName::External(text) => text.clone(),
            };
            let (merge, kind) = (block.intrinsic("merge"), block.own("c_bool"));
            let alarm = block.local(&format!("{name}_changed_run_accport_again"));
            let test = test.replacen('@', &name, 1);
            block
                .declarations
                .push(Code::new(1, format!("logical({merge}({kind}, -1, {test})), parameter :: {alarm} = .false.")));
        }
    }
}

/// The names that a parenthesis follows, in lower case.
fn called_names(text: &str) -> impl Iterator<Item = String> {
    let heads = text.split_inclusive('(').filter_map(|part| part.strip_suffix('('));
    heads
        .filter_map(|head| head.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_' && c != '%').next())
        .map(str::to_ascii_lowercase)
}

fn lbound(block: &mut Block, array: &str) -> String {
    format!("{}({array}, kind={})", block.intrinsic("lbound"), block.own("c_long"))
}

/// A name that is too long for Fortran keeps a checksum of itself, as other files' modules are not known here.
fn module_name(unit_name: &str) -> String {
    let checksum = unit_name.bytes().fold(0_u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    if unit_name.len() <= 55 { format!("accport_{unit_name}") } else { format!("accport_{unit_name}_{checksum:x}") }
}

impl Wording for Fortran<'_> {
    fn call(&mut self, job: Job, call: &HostCall, condition: Option<&str>) -> Result<Vec<Code>, Diagnostic> {
        let mut block = self.block(job, call);
        self.push_call(&mut block, 0, job, call);
        self.check_constants(&mut block, job);
        if let Some(idle) = self.idle.remove(&job.glue.construct).filter(|idle| !idle.is_empty()) {
            let kind = block.intrinsic("kind");
            let kinds = idle.iter().map(|name| format!("{kind}({name})")).join(", ");
            block.push(0, format!("associate (used_only_in_kernels => [{kinds}])"));
            block.push(0, "end associate");
        }
        let code = self.close(block);
        let Some(condition) = condition else { return Ok(code) };
        let body = code.into_iter().map(|code| code.indented(1));
        Ok([Code::new(0, format!("if ({condition}) then"))]
            .into_iter()
            .chain(body)
            .chain([Code::new(0, "end if")])
            .collect())
    }

    fn end_call(&mut self, job: Job, call: &HostCall) -> Result<Vec<Code>, Diagnostic> {
        let mut block = self.block(job, call);
        self.push_call(&mut block, 0, job, call);
        Ok(self.close(block))
    }

    fn call_or_statements(&mut self, job: Job, call: &HostCall, ask_runtime: bool) -> Result<Wrapper, Diagnostic> {
        let mut block = self.block(job, call);
        let mut close = Vec::new();
        if ask_runtime {
            // Only the block can ask, and the user's statements must stay out of it.
            let label = self.labels.get_or_insert_with(|| Labels::new(self.source, LARGEST_LABEL)).fresh();
            let on_device = self.question(&mut block, "accport_on_device");
            block.push(0, format!("if ({on_device}() /= 0) then"));
            self.push_call(&mut block, 1, job, call);
            block.push(1, format!("goto {label}"));
            block.push(0, "end if");
            close.push(Code::new(0, format!("{label} continue")));
        } else {
            self.push_call(&mut block, 0, job, call);
            close.push(Code::new(0, "end if"));
        }
        self.check_constants(&mut block, job);
        let mut open = self.close(block);
        if let Some(condition) = &job.construct.condition {
            let body = open.into_iter().map(|code| code.indented(1));
            let last = Code::new(0, if ask_runtime { "end if" } else { "else" });
            open = [Code::new(0, format!("if ({condition}) then"))].into_iter().chain(body).chain([last]).collect();
        }
        Ok(Wrapper { open, close, ..Wrapper::default() })
    }

    fn call_and_statements(
        &mut self,
        job: Job,
        [call, end]: [&HostCall; 2],
        ask_runtime: bool,
    ) -> Result<Wrapper, Diagnostic> {
        let mut block = self.block(job, call);
        let label = self.labels.get_or_insert_with(|| Labels::new(self.source, LARGEST_LABEL)).fresh();
        if ask_runtime {
            let on_device = self.question(&mut block, "accport_on_device");
            block.push(0, format!("if ({on_device}() /= 0) then"));
        }
        self.push_call(&mut block, 0, job, call);
        let replays = self.question(&mut block, "accport_replays");
        block.push(0, format!("if ({replays}() == 0) goto {label}"));
        if ask_runtime {
            block.push(0, "end if");
        }
        let mut open = self.close(block);
        if let Some(condition) = &job.construct.condition {
            open.insert(0, Code::new(0, format!("if ({condition}) then")));
            open.push(Code::new(0, "end if"));
        }
        let again = self.labels.get_or_insert_with(|| Labels::new(self.source, LARGEST_LABEL)).fresh();
        open.push(Code::new(0, format!("{again} continue")));
        let mut block = self.block(job, end);
        self.push_call(&mut block, 0, job, end);
        let replays = self.question(&mut block, "accport_replays");
        block.push(0, format!("if ({replays}() /= 0) goto {again}"));
        let mut close = self.close(block);
        close.push(Code::new(0, format!("{label} continue")));
        Ok(Wrapper { open, close, ..Wrapper::default() })
    }

    /// No Fortran construct ends with its block.
    fn call_until_block_ends(&mut self, job: Job, call: &HostCall, _: &HostCall) -> Result<Vec<Code>, Diagnostic> {
        self.call(job, call, None)
    }

    fn host_data(&mut self, job: Job, body: Range<usize>) -> Result<Wrapper, Diagnostic> {
        super::fortran_host_data::wrap(self, job, body)
    }

    fn preamble(&mut self, job: Job) -> Vec<Code> {
        let names = self.new.remove(&job.glue.construct).unwrap_or_default();
        front::fortran::introduce(names).into_iter().map(|statement| Code::new(0, statement)).collect()
    }

    fn prelude(&self) -> Vec<Code> {
        Vec::new()
    }

    fn interfaces(&self) -> Option<String> {
        let procedures = self.procedures.values().map(|(_, code)| code);
        let intrinsics = self.intrinsics.iter().copied().collect();
        let object_ranks = &self.object_ranks;
        (!self.procedures.is_empty())
            .then(|| interfaces::module(self.source, &self.module, intrinsics, object_ranks, procedures))
    }
}
