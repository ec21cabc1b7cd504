//! Prints plans as text: the kernel file, and the edited host file with its interfaces.

mod atomic;
mod comparison;
mod entry;
mod expr;
pub mod host;
mod kernel;
mod launcher;
mod layout;
mod lines;
mod loops;
mod printer;
mod routine;
mod stmt;
mod strips;
mod subscripts;
mod tiles;
mod types;

use crate::ir::{RecordId, Type, called_in};
use crate::plan::{Plan, Work};
use crate::source::Place;
use askama::Template;
use printer::{File, Printer};
use std::ops::Range;
use types::RecordText;

#[derive(Clone, Debug)]
pub struct Options {
    /// As in [`crate::plan::Options`]. The interfaces are `<unit_name>_kernels.f90` or `.h`.
    pub unit_name: String,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// People keep the output, so it must fail to build once a macro or constant that it holds has changed.
    Keep,
    /// The output is compiled at once, so line markers lead back to the original.
    Compile,
}

/// The C++ file of one unit.
#[derive(Clone, Debug)]
pub struct KernelFile {
    pub text: String,
    /// If not, a plain C++ compiler can build the file for any target.
    pub has_kernels: bool,
    /// The lines of `text`, counted from 0, that belong to each construct.
    pub constructs: Vec<((usize, usize), Range<usize>)>,
    /// For each line of `text`, the statement that it comes from.
    pub origins: Vec<Option<Place>>,
}

#[derive(Template)]
#[template(path = "kernels/file.cpp", escape = "none")]
struct FileText<'a> {
    unit_name: &'a str,
    headers: Vec<&'static str>,
    startups: Vec<&'a str>,
    declared_records: Vec<String>,
    records: Vec<RecordText>,
    functions: Vec<String>,
}

pub fn kernel_file(plan: &Plan, options: &Options) -> KernelFile {
    let mut file = File::new(plan);
    let mut functions = routines(&mut file);
    file.headers.extend(plan.compares.then_some("verifying.h"));
    for entry in &plan.entries {
        let procedure = &plan.unit.procedures[entry.construct.0].name;
        let kernels = if let Work::Compute(launcher) = &entry.work { &launcher.kernels[..] } else { &[] };
        let mut texts: Vec<String> = kernels.iter().map(|k| kernel::kernel(&mut file, k, procedure)).collect();
        texts.push(entry::entry(&mut file, entry));
        functions.extend(texts.into_iter().map(|text| file.origins.own(text, entry.construct)));
    }
    let (declared_records, records) = records(&mut file);
    let has_kernels = plan.entries.iter().any(|entry| matches!(entry.work, Work::Compute(_)));
    let headers = [if has_kernels { "kernels.h" } else { "directive.h" }].into_iter().chain(file.headers).collect();
    let startups = plan.unit.procedures.iter().filter_map(|procedure| procedure.startup.as_deref()).collect();
    let text = FileText { unit_name: &options.unit_name, headers, startups, declared_records, records, functions };
    let layout::Unmarked { text, origins, constructs } = file.origins.unmark(&text.render().unwrap_or_default());
    KernelFile { text, has_kernels, constructs, origins }
}

/// The routines, after declarations of those that recursion calls before they are defined.
fn routines(file: &mut File) -> Vec<String> {
    let plan = file.plan;
    let (mut declarations, mut definitions) = (Vec::new(), Vec::new());
    let mut called = Vec::new();
    for planned in &plan.routines {
        let (definition, declaration) = routine::routine(file, planned);
        declarations.extend(called.contains(&planned.id).then_some(declaration));
        called.extend(called_in(&plan.unit.routines[planned.id].body));
        definitions.push(definition);
    }
    declarations.extend(definitions);
    declarations
}

/// The records that are pointed at before they are defined, and the definitions, members' types first.
fn records(file: &mut File) -> (Vec<String>, Vec<RecordText>) {
    fn define(printer: &mut Printer, record: RecordId, done: &mut Vec<RecordId>, texts: &mut Vec<RecordText>) {
        if done.contains(&record) {
            return;
        }
        done.push(record);
        for field in printer.unit.records[record].fields.iter().filter(|field| !field.indirect) {
            let is_inline = field.ty.as_array().is_none_or(|array| array.layout == crate::ir::Layout::Explicit);
            if let (Type::Record(inner), true) = (field.ty.element(), is_inline) {
                define(printer, *inner, done, texts);
            }
        }
        texts.push(printer.record(record));
    }
    let Some(place) = file.plan.unit.procedures.first().map(|procedure| &procedure.place) else {
        return Default::default();
    };
    let mut printer = Printer::new(file, &[], place);
    let (mut done, mut texts) = (Vec::new(), Vec::new());
    for record in printer.file.records.clone() {
        define(&mut printer, record, &mut done, &mut texts);
    }
    let named: Vec<RecordId> = printer.file.record_names.keys().copied().collect();
    let declared =
        named.into_iter().filter(|record| done != [*record]).map(|record| printer.record_head(record)).collect();
    (declared, texts)
}
