//! Lowers C. Only functions that hold directives, and what they name, are parsed and given types.

mod declare_target;
mod expr;
mod file;
mod host;
mod names;
mod routines;
mod stmt;
mod syntax;
#[cfg(test)]
mod tests;
mod types;
mod usage;

use super::{DeviceType, Project};
use crate::ir::{Diagnostic, Label, Language, LoopId, Place, Stmt, SymbolId, Type, Unit};
use crate::source::Source;
use crate::source::limits::DEEPEST_C;
use file::{File, Held};
use itertools::Itertools;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use syntax::{ItemKind, Outline, Parser, Tokens};

type Lowered<T> = Result<T, Diagnostic>;

struct Lowerer<'a> {
    unit: Unit,
    project: &'a dyn Project,
    device: DeviceType,
    parser: Parser,
    /// The file that is translated, then those that its routines come from.
    files: Vec<Rc<File<'a>>>,
    /// One for each file.
    file_scopes: Vec<names::FileScope>,
    /// The variables with external linkage, which all files share.
    externals: HashMap<String, SymbolId>,
    variables: HashMap<SymbolId, names::VariableInfo>,
    records: types::Records,
    routines: routines::Routines,
    diagnostics: Vec<Diagnostic>,
    frame: Frame<'a>,
    /// How many frames wait for this one.
    depth: usize,
}

/// Where lowering stands: in one function, or at the top level of a file.
struct Frame<'a> {
    file: Rc<File<'a>>,
    function: String,
    usage: usage::Usage,
    /// Innermost last.
    scopes: Vec<names::Scope>,
    /// In host code only types and clauses are lowered, and what is not understood there is `Absent`.
    on_device: bool,
    result: Type,
    /// The statement list that is being built.
    out: Vec<Stmt>,
    /// Postfix increments that wait for the next sequence point.
    deferred: Vec<Stmt>,
    in_parameters: bool,
    in_atomic: bool,
    /// How many of the loops that come next a directive covers.
    directed_loops: usize,
    /// Why each `for` that became a `While` did so, unless a directive asks for it to run in order.
    uncounted: HashMap<LoopId, &'static str>,
    jumps: Vec<stmt::JumpScope>,
    labels: HashMap<String, Label>,
    next_comment: usize,
}

impl<'a> Frame<'a> {
    fn new(file: &Rc<File<'a>>) -> Frame<'a> {
        Frame {
            file: Rc::clone(file),
            function: String::new(),
            usage: usage::Usage::default(),
            scopes: Vec::new(),
            on_device: false,
            result: Type::Void,
            out: Vec::new(),
            deferred: Vec::new(),
            in_parameters: false,
            in_atomic: false,
            directed_loops: 0,
            uncounted: HashMap::new(),
            jumps: Vec::new(),
            labels: HashMap::new(),
            next_comment: 0,
        }
    }
}

pub fn lower(source: &Source, project: &dyn Project, device: DeviceType) -> (Unit, Vec<Diagnostic>) {
    if source.directives.is_empty() {
        return (Unit::new(Language::C), Vec::new());
    }
    let file = Rc::new(File::new(0, Held::Borrowed(source), device));
    let mut lowerer = Lowerer {
        unit: Unit::new(Language::C),
        project,
        device,
        parser: Parser::new(),
        files: vec![Rc::clone(&file)],
        file_scopes: vec![names::FileScope::default()],
        externals: HashMap::new(),
        variables: HashMap::new(),
        records: types::Records::default(),
        routines: routines::Routines::default(),
        diagnostics: file.faults.clone(),
        frame: Frame::new(&file),
        depth: 0,
    };
    lowerer.host_file();
    lowerer.blank_foreign_pointers();
    (lowerer.unit, lowerer.diagnostics.into_iter().unique().collect())
}

/// The functions that a file defines for other files to call.
pub fn defined_functions(source: &Source) -> Vec<String> {
    let tokens = Tokens::new(&source.text, 0, &[]);
    let outline = Outline::new(&tokens);
    let definitions = outline.items.iter().filter(|item| matches!(item.kind, ItemKind::Function { .. }));
    let names = definitions.filter_map(|item| item.name).filter(|&at| !source.is_system(tokens.range(at).start));
    names.map(|at| tokens.text(at)).filter(|name| !outline.is_static(name)).map(str::to_owned).collect()
}

impl<'a> Lowerer<'a> {
    fn place(&self, range: &Range<usize>) -> Place {
        self.frame.file.source.place(range.clone())
    }

    /// Whether one more declaration or function may be lowered for the one at hand.
    fn check_depth(&self, file: &File, item: usize) -> Lowered<()> {
        if self.depth < DEEPEST_C {
            return Ok(());
        }
        let place = file.source.place(file.tokens.range(file.outline.items[item].tokens.start));
        Err(Diagnostic::beyond_limit(&place, "declarations or functions depend on each other too deeply", DEEPEST_C))
    }

    /// Does work at the top level of a file, and then comes back.
    fn in_file<T>(&mut self, file: &Rc<File<'a>>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, Frame::new(file));
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        self.frame = outer;
        result
    }
}

/// An error for what no C compiler would accept.
fn invalid(place: &Place, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("syntax-error", place, message)
}

/// An error that reads "WHAT is not supported in device code".
fn unsupported(place: &Place, what: &str) -> Diagnostic {
    Diagnostic::error("unsupported-statement", place, format!("{what} is not supported in device code"))
}
