//! Glue in C.

use super::layout::Code;
use super::splice::{Edit, Role};
use super::{Job, Wording, Wrapper, host_data, interfaces, usage};
use crate::emit::{Options, Purpose};
use crate::ir::{self, DataAction, Diagnostic, ExprKind, HostData, HostForm, HostName, Unit};
use crate::plan::{Argument, HostCall, Passing};
use crate::source::{Source, words};
use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

pub struct C<'a> {
    source: &'a Source,
    unit: &'a Unit,
    options: &'a Options,
    idle: HashMap<(usize, usize), Vec<&'a str>>,
    /// The names in `static` declarations that glue has not yet mentioned, with where they first appear.
    statics: HashMap<&'a str, usize>,
    /// What `host_data` has renamed: where, the designator, and its stand-in.
    renamed: Vec<(Range<usize>, String, String)>,
    declarations: IndexMap<String, Vec<Code>>,
    has_glue: bool,
    locals: usize,
}

impl<'a> C<'a> {
    pub fn new(source: &'a Source, unit: &'a Unit, jobs: &[Job<'a>], options: &'a Options) -> C<'a> {
        let mut statics = HashMap::new();
        static_names(source).for_each(|(at, name)| _ = statics.entry(name).or_insert(at));
        let (renamed, declarations) = Default::default();
        let idle = usage::idle_names(unit, jobs);
        let has_glue = !jobs.is_empty();
        C { source, unit, options, idle, statics, renamed, declarations, has_glue, locals: 0 }
    }

    fn local(&mut self, word: &str) -> String {
        self.locals += 1;
        format!("accport_{word}_{}", self.locals)
    }

    /// The call as an expression, and the declarations that it needs.
    fn expression(&mut self, job: Job, call: &HostCall) -> Result<(Vec<Code>, String), Diagnostic> {
        self.declarations.entry(call.function.clone()).or_insert_with(|| vec![interfaces::prototype(call)]);
        let mut needs = Vec::new();
        for argument in &call.arguments {
            if let Some(HostName::External(name)) = &argument.import {
                let declaration = Code::new(1, self.external(job, call, name)?);
                needs.extend((!needs.contains(&declaration)).then_some(declaration));
            }
        }
        let arguments: Vec<_> = call.arguments.iter().map(|argument| self.argument(job, argument)).collect();
        Ok((needs, format!("{}({})", call.function, arguments.join(", "))))
    }

    fn argument(&self, job: Job, argument: &Argument) -> String {
        match &argument.passing {
            Passing::Address { text, .. } => {
                format!("(void*)&{text}")
            }
            Passing::Data { data, .. } => {
                // Inside `host_data`, `deviceptr` means the device's array; any other clause still finds it by the host's.
                let is_device = job
                    .construct
                    .data
                    .iter()
                    .any(|item| item.action == DataAction::DevicePointer && item.host == *data);
                let start = job.construct.site.replaced.start;
                let renamed =
                    self.renamed.iter().rfind(|(body, old, _)| is_device && body.contains(&start) && *old == data.text);
                let text = renamed.map_or(&data.text, |(.., new)| new).clone();
                C::describe(&HostData { text, form: data.form.clone() })
            }
            Passing::Value { text, .. }
            | Passing::Integer(text)
            | Passing::Condition(text)
            | Passing::LowerBounds(text) => text.clone(),
        }
    }

    fn describe(data: &HostData) -> String {
        let text = &data.text;
        let spans = match &data.form {
            HostForm::Subarray(spans) => spans,
            HostForm::Pointer => return format!("ACCPORT_POINTER({text})"),
            HostForm::OpenArray => return format!("ACCPORT_POINTER((__typeof__(&({text})[0])){{{text}}})"),
            _ => return format!("ACCPORT_OBJECT({text})"),
        };
        let mut element = if text.starts_with(['*', '(']) { format!("({text})") } else { text.clone() };
        let spans = spans.iter().map(|span| {
            element += "[0]";
            let step = if span.through_pointer { "THROUGH" } else { "WITHIN" };
            format!("ACCPORT_{step}({}, {}, sizeof {element})", span.start, span.length)
        });
        format!("ACCPORT_SLICE({text}, {})", spans.collect::<Vec<_>>().join(", "))
    }

    /// Declares a variable that only a routine of another file names.
    fn external(&self, job: Job, call: &HostCall, name: &str) -> Result<String, Diagnostic> {
        let own = call.arguments.iter().filter(|argument| argument.import.is_none());
        let is_hidden =
            own.flat_map(|argument| usage::texts_of(&argument.passing)).flat_map(words).any(|word| word == name);
        let mut names = job.construct.region().into_iter().flat_map(|region| &region.host_names);
        let symbol = names.find(|(_, known)| matches!(known, HostName::External(known) if known == name));
        let declaration = symbol
            .filter(|_| !is_hidden)
            .and_then(|(symbol, _)| interfaces::declarator(&self.unit.symbols[*symbol].ty, name, self.unit));
        declaration.map(|declaration| format!("extern {declaration};")).ok_or_else(|| {
            let message = format!("a routine that this region calls uses `{name}`, which cannot be named here");
            let error = Diagnostic::error("unknown-name", &job.construct.place, message);
            error.help(format!(
                "declare `{name}` `extern` in this file and let no local hide it, or name it in a `declare` directive"
            ))
        })
    }

    /// The statements of a call, with the checks and mentions that stand for the region.
    fn statements(&mut self, job: Job, call: &HostCall, mentions: bool) -> Result<Vec<Code>, Diagnostic> {
        let (mut code, expression) = self.expression(job, call)?;
        for (name, symbol) in job.glue.constants.iter().filter(|_| self.options.purpose == Purpose::Keep) {
            let value = self.unit.symbols[*symbol].constant().and_then(|value| value.constant(self.unit));
            if let (HostName::Visible(name), Some(value)) = (name, value) {
                code.push(static_assert(&format!("{name} == {value}"), name).indented(1));
            }
        }
        code.push(Code::new(1, expression + ";"));
        let unused = if mentions { self.unused(job) } else { Vec::new() };
        if !unused.is_empty() {
            code.push(Code::new(1, format!("(void){};", unused.join(", (void)"))));
        }
        Ok(code)
    }

    fn unused(&mut self, job: Job) -> Vec<&'a str> {
        let mut names = self.idle.remove(&job.glue.construct).unwrap_or_default();
        let Some(region) = job.construct.region() else { return names };
        let written: HashSet<_> = words(&self.source.text[region.statements.clone()]).collect();
        let mut note = |name: &str| {
            let is_visible =
                written.contains(name) && self.statics.get(name).is_some_and(|at| *at < region.statements.start);
            names.extend(is_visible.then(|| self.statics.remove_entry(name)).flatten().map(|(name, _)| name));
        };
        ir::walk_exprs(&region.body, &mut |expr| match &expr.kind {
            ExprKind::Call { routine, .. } => note(&self.unit.routines[*routine].name),
            ExprKind::Variable(symbol) if self.unit.symbols[*symbol].constant().is_some() => {
                note(&self.unit.symbols[*symbol].name)
            }
            _ => {}
        });
        names
    }
}

/// The words in the user's `static` declarations, with their places.
fn static_names(source: &Source) -> impl Iterator<Item = (usize, &str)> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u:\b)static(?-u:\b)[^;{()]*").unwrap());
    let found = DECLARATION.find_iter(&source.text).filter(|found| !source.is_system(found.start()));
    found.flat_map(|found| words(found.as_str()).map(move |word| (found.start(), word)))
}

/// A comparison takes the address of each variable that its region writes, so none of those may be `register`.
pub fn without_register(source: &Source, jobs: &[Job]) -> Vec<Edit> {
    static DECLARATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u:\b)(register)\s+(\w+\s*[;,=])?[^;{\x22]*").unwrap());
    let ends = jobs.iter().filter(|job| job.construct.region().is_some()).flat_map(|job| &job.glue.end);
    let passed: HashSet<&str> = ends.flat_map(usage::texts).flat_map(words).collect();
    let mut edits = Vec::new();
    let mut next = if passed.is_empty() { source.text.len() } else { 0 };
    while let Some(found) = DECLARATION.captures_at(&source.text, next) {
        let Some(keyword) = found.get(1) else { break };
        next = keyword.end();
        let starts_declaration = source.text[..keyword.start()].trim_end().ends_with([';', '{', '}', '(', ')', ',']);
        if starts_declaration && !source.is_system(next) && words(&found[0]).any(|word| passed.contains(word)) {
            let implied = if found.get(2).is_some() { "int" } else { "" };
            edits.push(Edit::new(keyword.range(), Role::Rename(implied.into()), Vec::new()));
        }
    }
    edits
}

fn static_assert(test: &str, name: &str) -> Code {
    Code::new(0, format!("__extension__ _Static_assert({test}, \"{name} has changed: run accport again\");"))
}

/// When a region runs on the device.
fn condition(job: Job, ask_runtime: bool) -> String {
    match (&job.construct.condition, ask_runtime) {
        (Some(condition), true) => format!("({condition}) && accport_on_device()"),
        (Some(condition), false) => condition.clone(),
        (None, true) => "accport_on_device()".into(),
        (None, false) => "1".into(),
    }
}

fn braced(opening: &str, body: Vec<Code>, closing: &str) -> Vec<Code> {
    [Code::new(0, opening)].into_iter().chain(body).chain([Code::new(0, closing)]).collect()
}

impl Wording for C<'_> {
    fn call(&mut self, job: Job, call: &HostCall, condition: Option<&str>) -> Result<Vec<Code>, Diagnostic> {
        Ok(match (self.statements(job, call, true)?, condition) {
            (body, Some(condition)) => braced(&format!("{{ if ({condition}) {{"), body, "} }"),
            (body, None) => match &body[..] {
                [Code::Statement(_, only)] => vec![Code::new(0, only.clone())],
                _ => braced("{", body, "}"),
            },
        })
    }

    fn end_call(&mut self, job: Job, call: &HostCall) -> Result<Vec<Code>, Diagnostic> {
        Ok(vec![Code::new(0, self.expression(job, call)?.1 + ";")])
    }

    fn call_or_statements(&mut self, job: Job, call: &HostCall, ask_runtime: bool) -> Result<Wrapper, Diagnostic> {
        let condition = condition(job, ask_runtime);
        let open = braced(&format!("{{ if ({condition}) {{"), self.statements(job, call, false)?, "} else {");
        Ok(Wrapper { open, close: vec![Code::new(0, "} }")], ..Wrapper::default() })
    }

    fn call_and_statements(
        &mut self,
        job: Job,
        [call, end]: [&HostCall; 2],
        ask_runtime: bool,
    ) -> Result<Wrapper, Diagnostic> {
        let (condition, runs) = (condition(job, ask_runtime), self.local("runs"));
        let mut body = self.statements(job, call, false)?;
        let ask = Code::new(1, format!("{runs} = accport_replays();"));
        body.push(ask.clone());
        let mut ending = self.statements(job, end, false)?;
        ending.push(ask);
        let open =
            braced(&format!("{{ int {runs} = 1; if ({condition}) {{"), body, &format!("}} while ({runs}) {{ {{"));
        Ok(Wrapper { open, close: braced("}", ending, "} }"), ..Wrapper::default() })
    }

    fn call_until_block_ends(&mut self, job: Job, call: &HostCall, end: &HostCall) -> Result<Vec<Code>, Diagnostic> {
        let (begin, end) = (self.expression(job, call)?.1, self.expression(job, end)?.1);
        let cleanup = format!("{}_cleanup", call.function);
        let definition = braced(
            &format!("static __inline__ void {cleanup}(int* scope) {{"),
            vec![Code::new(1, "(void)scope;"), Code::new(1, end + ";")],
            "}",
        );
        self.declarations.insert(cleanup.clone(), definition);
        let variable = self.local("scope");
        Ok(vec![Code::new(0, format!("__attribute__((cleanup({cleanup}), unused)) int {variable} = ({begin}, 0);"))])
    }

    /// The construct's sites put braces around all this.
    fn host_data(&mut self, job: Job, body: Range<usize>) -> Result<Wrapper, Diagnostic> {
        let mut wrapper = Wrapper::default();
        let mut wanted = "1".to_owned();
        if let Some(condition) = &job.construct.condition {
            wanted = self.local("wanted");
            wrapper.open.push(Code::new(0, format!("const int {wanted} = !!({condition});")));
        }
        let mut shadows = Vec::new();
        for item in job.construct.data.iter().unique_by(|item| &item.host.text) {
            let text = &item.host.text;
            let is_pointer = match &item.host.form {
                HostForm::Subarray(spans) => spans.first().is_some_and(|span| span.through_pointer),
                form => *form == HostForm::Pointer,
            };
            let is_name = words(text).next() == Some(text);
            let (device, data) = (self.local("device"), C::describe(&item.host));
            let (present, label, site) =
                (u8::from(job.construct.if_present), host_data::label(item), host_data::site(job));
            let lookup = format!("accport_use_device({data}, {wanted}, {present}, \"{label}\", \"{site}\")");
            let star = if is_pointer { "" } else { "*" };
            wrapper
                .open
                .push(Code::new(0, format!("__typeof__({text}){star} {device} __attribute__((unused)) = {lookup};")));
            if is_pointer && is_name {
                shadows.push(Code::new(0, format!("__typeof__({device}) {text} __attribute__((unused)) = {device};")));
                continue;
            }
            // No declaration can give an array, a structure or a member another address.
            let stand_in = if is_pointer { device } else { format!("(*{device})") };
            wrapper.renames.extend(
                host_data::occurrences(self.source, body.clone(), text)
                    .into_iter()
                    .map(|range| (range, stand_in.clone())),
            );
            self.renamed.push((body.clone(), text.clone(), stand_in));
        }
        wrapper.open.extend(shadows);
        Ok(wrapper)
    }

    fn prelude(&self) -> Vec<Code> {
        Vec::from_iter(
            self.has_glue.then(|| Code::Verbatim(format!("#include \"{}_kernels.h\"", self.options.unit_name))),
        )
    }

    fn interfaces(&self) -> Option<String> {
        self.has_glue.then(|| interfaces::header(self.source, self.options, self.declarations.values()))
    }
}
