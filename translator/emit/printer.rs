//! The state of printing: the names in scope, the lines so far, and what they need from headers.

use super::layout::{self, Function, Origins};
use crate::ir::*;
use crate::plan::{DeviceRoutine, Gotos, Kernel, Namer, Plan};
use askama::Template;
use indexmap::IndexSet;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// What the functions of one file share.
pub struct File<'a> {
    pub plan: &'a Plan,
    pub names: Namer,
    pub routines: BTreeMap<RoutineId, (String, &'a DeviceRoutine)>,
    pub record_names: BTreeMap<RecordId, String>,
    /// The records that are used, and not just pointed at.
    pub records: IndexSet<RecordId>,
    pub headers: BTreeSet<&'static str>,
    pub origins: Origins,
    /// In a verifying build, how the source spells the members that have become variables.
    pub spellings: HashMap<SymbolId, &'a str>,
}

impl<'a> File<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let mut names = plan.names.clone();
        let name =
            |planned: &'a DeviceRoutine| (planned.id, (names.fresh(&plan.unit.routines[planned.id].name), planned));
        let routines = plan.routines.iter().map(name).collect();
        names.share();
        let (record_names, records, headers, origins) = Default::default();
        File {
            plan,
            names,
            routines,
            record_names,
            records,
            headers,
            origins,
            spellings: super::subscripts::spellings(plan),
        }
    }
}

/// How a variable is held, where that is not as its type suggests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// A `Scalar` of a launcher.
    Moving,
    /// A pointer, null if the variable is absent.
    Optional,
    /// A Fortran array with its own storage.
    Fixed,
    /// The bounds of a Fortran array, without elements.
    Shape,
}

/// A loop being printed, with the statements that leave an iteration or the loop where `continue` and `break` cannot.
pub struct OpenLoop {
    pub ids: Vec<LoopId>,
    pub next: Option<String>,
    pub done: Option<String>,
}

/// Prints one function.
pub struct Printer<'a, 'f> {
    pub file: &'f mut File<'a>,
    pub unit: &'a Unit,
    pub namer: Namer,
    pub kernel: Option<&'a Kernel>,
    /// Those of the launcher being printed.
    pub kernels: Option<&'a [Kernel]>,
    /// The parameters that give arrays of the kernel their storage.
    pub scratch: BTreeMap<SymbolId, String>,
    /// What takes the atomic additions to each variable.
    pub tallies: BTreeMap<SymbolId, String>,
    /// The copies of the private stack that are in scope, each with the depth of its scope.
    stacks: Vec<(usize, String)>,
    pub loops: Vec<OpenLoop>,
    pub gotos: Gotos,
    pub labels: HashMap<Label, String>,
    /// The variables that the function reads.
    pub read: BTreeSet<SymbolId>,
    pub named: BTreeSet<SymbolId>,
    /// Expressions whose values are already in variables.
    pub evaluated: Vec<(Expr, String)>,
    /// Whether elements are printed with a test of their subscripts.
    pub checks_subscripts: bool,
    variables: HashMap<SymbolId, (String, Form)>,
    scopes: Vec<Vec<(Option<SymbolId>, String)>>,
    constants: Vec<String>,
    lines: Vec<String>,
    indent: usize,
    pub place: Place,
}

impl<'a, 'f> Printer<'a, 'f> {
    pub fn new(file: &'f mut File<'a>, body: &[Stmt], place: &Place) -> Self {
        let unit = &file.plan.unit;
        let mut read = BTreeSet::new();
        walk(body, &mut |stmt| match &stmt.kind {
            StmtKind::Assign { target, value } => {
                let subscripts = std::iter::successors(Some(target), |part| part.operands().first().copied());
                let is_pointer = |part: &&Expr| part.ty.is_pointer() && !std::ptr::eq(*part, target);
                for part in subscripts {
                    let used = part.operands().into_iter().skip(1).chain(Some(part).filter(is_pointer));
                    used.for_each(|expr| expr.add_named(&mut read));
                }
                value.add_named(&mut read);
            }
            _ => stmt.parts().0.into_iter().chain(unit.bounds_set_by(stmt)).for_each(|expr| expr.add_named(&mut read)),
        });
        Printer {
            unit,
            namer: file.names.clone(),
            checks_subscripts: file.plan.compares,
            file,
            kernel: None,
            kernels: None,
            scratch: BTreeMap::new(),
            tallies: BTreeMap::new(),
            stacks: Vec::new(),
            loops: Vec::new(),
            gotos: Gotos::of(body),
            labels: HashMap::new(),
            read,
            named: unit.named(body),
            evaluated: Vec::new(),
            variables: HashMap::new(),
            scopes: vec![Vec::new()],
            constants: Vec::new(),
            lines: Vec::new(),
            indent: 2,
            place: place.clone(),
        }
    }

    pub fn line(&mut self, code: impl AsRef<str>) {
        for line in layout::wrap(code.as_ref(), self.indent) {
            self.lines.push(self.file.origins.mark(line, &self.place));
        }
    }

    pub fn comment(&mut self, text: &str) {
        for line in text.lines().map(layout::comment_text).filter(|line| !line.is_empty()) {
            self.lines.push(format!("{:1$}// {line}", "", self.indent));
        }
    }

    /// Prints `head {` and starts a scope, unless [`Self::open_scope`] has.
    pub fn open(&mut self, head: &str) {
        self.open_scope();
        self.open_brace(head);
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(Vec::new());
    }

    pub fn open_brace(&mut self, head: &str) {
        self.line(format!("{head} {{").trim_start());
        self.indent += 2;
    }

    pub fn close_scope(&mut self) {
        self.indent -= 2;
        self.end_scope();
    }

    /// Ends a scope that has no braces of its own.
    pub fn end_scope(&mut self) {
        self.stacks.pop_if(|(depth, _)| *depth == self.scopes.len());
        for (symbol, name) in self.scopes.pop().unwrap_or_default() {
            self.namer.release(&name);
            symbol.map(|symbol| self.variables.remove(&symbol));
        }
    }

    pub fn close(&mut self) {
        self.close_with("}");
    }

    pub fn close_with(&mut self, text: &str) {
        self.close_scope();
        self.line(text);
    }

    /// A name of the current scope that stands for no symbol.
    pub fn local(&mut self, wanted: &str) -> String {
        let name = self.namer.fresh(wanted);
        self.scopes.last_mut().into_iter().for_each(|scope| scope.push((None, name.clone())));
        name
    }

    pub fn new_stack(&mut self) -> String {
        let name = self.local("stack");
        self.stacks.push((self.scopes.len(), name.clone()));
        name
    }

    pub fn stack(&self) -> String {
        self.stacks.last().map(|(_, name)| name.clone()).unwrap_or_default()
    }

    /// A stack that the current scope may push on: its end then frees what it pushed.
    pub fn own_stack(&mut self) -> String {
        if self.stacks.last().is_some_and(|(depth, _)| *depth < self.scopes.len()) {
            let (outer, name) = (self.stack(), self.new_stack());
            self.line(format!("Stack {name} = {outer};"));
        }
        self.stack()
    }

    pub fn introduce(&mut self, symbol: SymbolId, form: Form) -> String {
        let name = self.namer.fresh(&self.unit.symbols[symbol].name);
        self.bind(symbol, name.clone(), form);
        name
    }

    pub fn bind(&mut self, symbol: SymbolId, name: String, form: Form) {
        let hides = self.variables.insert(symbol, (name.clone(), form)).is_some();
        if let Some(scope) = self.scopes.last_mut().filter(|_| !hides) {
            scope.push((Some(symbol), name));
        }
    }

    /// A constant is declared at the top of the function when it is first named.
    pub fn variable(&mut self, symbol: SymbolId) -> (String, Form) {
        if let Some(known) = self.variables.get(&symbol) {
            return known.clone();
        }
        let unit = self.unit;
        let Symbol { name, ty, .. } = &unit.symbols[symbol];
        let Some(value) = unit.symbols[symbol].constant() else {
            // The C++ compiler reports this, at the user's line.
            return (format!("accport_has_no_value_for_{name}"), Form::Plain);
        };
        let (storage, text) = match value.constant(unit) {
            Some(number) => ("constexpr", self.expr(&Expr::int(number, ty.clone(), &value.place))),
            None if ty.is_scalar() || !is_literal(unit, value) => ("const", self.initialiser(value)),
            None => ("static const", self.initialiser(value)),
        };
        let name = self.namer.fresh(name);
        let declaration = self.declaration(ty, &name);
        self.constants.extend(layout::wrap(&format!("{storage} {declaration} = {text};"), 2));
        let form = if ty.as_array().is_some() { Form::Fixed } else { Form::Plain };
        self.variables.entry(symbol).insert_entry((name, form)).get().clone()
    }

    /// Each parameter is its declaration and its name.
    pub fn finish(
        self,
        comment: Vec<String>,
        template_parameter: Option<&'static str>,
        head: &str,
        parameters: &[(String, String)],
    ) -> String {
        let body: Vec<String> = self.constants.into_iter().chain(self.lines).collect();
        let code =
            body.iter().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| line.split('"').step_by(2));
        let words: BTreeSet<&str> =
            code.flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
        let declare = |(declaration, name): &(String, String)| {
            let unused = if words.contains(name.as_str()) { "" } else { "[[maybe_unused]] " };
            format!("{unused}{declaration}")
        };
        let list: Vec<String> = parameters.iter().map(declare).collect();
        let signature = layout::wrap(&format!("{head}({})", list.join(", ")), 0).join("\n");
        let comment = comment.iter().map(|line| layout::comment_text(line)).collect();
        Function { comment, template_parameter, signature, body }.render().unwrap_or_default()
    }
}

/// Whether C++ can evaluate a value while it compiles.
fn is_literal(unit: &Unit, value: &Expr) -> bool {
    !value.any(&|part| match &part.kind {
        ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::Aggregate(_) | ExprKind::Unary(..) => false,
        ExprKind::Convert(_) => matches!(part.ty, Type::Complex(_) | Type::Text(_)),
        ExprKind::Binary(op, ..) => matches!(op, BinaryOp::Power | BinaryOp::Max | BinaryOp::Min),
        _ => part.constant(unit).is_none(),
    })
}
