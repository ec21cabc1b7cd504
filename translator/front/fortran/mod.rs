//! Lowers Fortran to the IR.
//!
//! `host` walks the procedures that hold directives. It asks `stmt` for the statements of each region, which asks
//! `expr` for values, which asks `names` what each name means. Nothing is parsed or resolved until one of them
//! needs it, so the rest of a file may hold anything.

mod expr;
mod host;
mod names;
mod routines;
mod stmt;
mod syntax;

pub use host::introduce;

use super::{DeviceType, Project};
use crate::ir::{Diagnostic, Expr, Language, Place, RecordId, Stmt, Storage, Symbol, SymbolId, Type, Unit};
use crate::source::Source;
use crate::source::limits::DEEPEST_FORTRAN_DEFINITION;
use itertools::Itertools;
use names::{CommonSpan, Home, Names, RecordDefinition, Scope, Store};
use std::collections::{BTreeSet, HashMap};
use syntax::ExpressionParser;

type Lowered<T> = Result<T, Diagnostic>;

pub fn lower(source: &Source, project: &dyn Project, device: DeviceType) -> (Unit, Vec<Diagnostic>) {
    let store = Store::default();
    let mut lowering = Lowering::new(source, Names::new(&store, source, project, device));
    lowering.sees_declared = project.has_declared_data();
    lowering.file();
    (lowering.unit, lowering.diagnostics.into_iter().unique().collect())
}

struct Lowering<'a> {
    source: &'a Source,
    names: Names<'a>,
    parser: ExpressionParser,
    unit: Unit,
    diagnostics: Vec<Diagnostic>,
    /// The names in force.
    scope: &'a Scope<'a>,
    /// The names in force at the construct that is being lowered.
    host_scope: &'a Scope<'a>,
    /// What each name of each scope stands for. `None` while its declaration is being lowered.
    variables: HashMap<(usize, String), Option<Expr>>,
    homes: HashMap<SymbolId, Home<'a>>,
    /// Why device code cannot use a variable that data clauses may still name.
    faults: HashMap<SymbolId, Diagnostic>,
    /// What stands for each constant within its own value, which may ask about its type, as in `big = huge(big)`.
    stand_ins: Vec<SymbolId>,
    /// Whether any name of the file may be that of a variable in a `declare` directive.
    sees_declared: bool,
    /// Whether the expression at hand is one that the host evaluates, so that faults do not matter.
    is_for_host: bool,
    /// Whether the expression at hand must be a constant, and so can have no loops.
    is_in_constant: bool,
    /// The names by which each variable has been used.
    spellings: HashMap<SymbolId, BTreeSet<String>>,
    /// What each associate name stands for.
    selectors: HashMap<SymbolId, Expr>,
    commons: names::Commons,
    records: HashMap<(usize, String), RecordId>,
    definitions: HashMap<RecordId, RecordDefinition<'a>>,
    routines: routines::Routines<'a>,
    /// Statements that must run before the expression at hand is evaluated.
    pending: Vec<Stmt>,
    jumps: stmt::Jumps,
    rebindings: stmt::Rebindings,
    /// How many declarations and procedures are being lowered for one another.
    depth: usize,
    /// While a statement function is expanded, how many expansions the outermost one has needed.
    expansions: Option<usize>,
}

impl<'a> Lowering<'a> {
    fn new(source: &'a Source, names: Names<'a>) -> Lowering<'a> {
        let scope = names.add_scope(Scope::default());
        Lowering {
            source,
            names,
            parser: ExpressionParser::new(),
            unit: Unit::new(Language::Fortran),
            diagnostics: Vec::new(),
            scope,
            host_scope: scope,
            variables: HashMap::new(),
            homes: HashMap::new(),
            faults: HashMap::new(),
            stand_ins: Vec::new(),
            sees_declared: false,
            is_for_host: false,
            is_in_constant: false,
            spellings: HashMap::new(),
            selectors: HashMap::new(),
            commons: names::Commons::default(),
            records: HashMap::new(),
            definitions: HashMap::new(),
            routines: routines::Routines::default(),
            pending: Vec::new(),
            jumps: stmt::Jumps::default(),
            rebindings: stmt::Rebindings::default(),
            depth: 0,
            expansions: None,
        }
    }

    fn within<T>(&mut self, scope: &'a Scope<'a>, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = lower(self);
        self.scope = outer;
        result
    }

    /// Lowers something that is written elsewhere, on behalf of what is at `place`.
    fn elsewhere<T>(
        &mut self,
        scope: &'a Scope<'a>,
        place: &Place,
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        if self.depth == DEEPEST_FORTRAN_DEFINITION {
            let what = "declarations or procedures depend on each other too deeply";
            return Err(Diagnostic::beyond_limit(place, what, DEEPEST_FORTRAN_DEFINITION));
        }
        self.depth += 1;
        let was_for_host = std::mem::take(&mut self.is_for_host);
        let result = self.within(scope, lower);
        self.is_for_host = was_for_host;
        self.depth -= 1;
        result
    }

    /// Gives the statements that `lower` leaves pending apart from those that are pending already.
    fn apart<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Vec<Stmt>, T)> {
        let outer = std::mem::take(&mut self.pending);
        let result = lower(self);
        let statements = std::mem::replace(&mut self.pending, outer);
        Ok((statements, result?))
    }

    /// A scope inside the current one in which names stand for expressions.
    fn binding(&mut self, bound: Vec<(syntax::Text<'a>, Expr)>) -> &'a Scope<'a> {
        let mut scope = Scope { parent: Some(self.scope), ..Scope::default() };
        bound.iter().for_each(|(name, _)| _ = scope.entity(*name));
        let scope = self.names.add_scope(scope);
        self.variables.extend(bound.into_iter().map(|(name, value)| ((scope.id, name.lower()), Some(value))));
        scope
    }

    fn new_variable(&mut self, name: &str, ty: Type, storage: Storage, place: &Place) -> (SymbolId, Expr) {
        let symbol = self.unit.symbols.alloc(Symbol::new(name, ty, storage, place));
        (symbol, self.unit.variable(symbol, place))
    }

    fn default_integer(&self) -> Type {
        Type::Int(self.source.options.kinds.integer)
    }

    fn common_span(&self, symbol: SymbolId) -> Option<&CommonSpan> {
        self.commons.spans.get(&symbol)
    }
}
