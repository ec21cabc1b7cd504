//! Finds and lowers the functions that device code calls.

use super::expr::{calls_routine, zero};
use super::file::{File, Held};
use super::names::Binding;
use super::syntax::Function;
use super::usage::Usage;
use super::{Lowered, Lowerer, invalid, unsupported};
use crate::front::directive::Directive;
use crate::ir::{Diagnostic, Expr, ExprKind, Language, Place, Routine, RoutineId, RoutineLevel, Type};
use crate::ir::{Stmt, StmtKind, Storage, Symbol, SymbolId, any_stmt};
use crate::source::Source;
use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

#[derive(Debug, Default)]
pub struct Routines {
    /// By file and item, in the order in which their lowering began.
    lowered: IndexMap<(usize, usize), Lowered<RoutineId>>,
    /// Where functions of other files were found.
    found: HashMap<String, Option<(usize, usize)>>,
    /// The routines that write nothing but their own variables.
    harmless: HashSet<RoutineId>,
    /// The items of the translated file that device code calls.
    pub called: HashSet<usize>,
}

pub enum Callee {
    Routine(RoutineId),
    /// The user's files do not define it.
    Library(String),
}

fn may_reach_end(body: &[Stmt]) -> bool {
    match body.iter().map(|stmt| &stmt.kind).rfind(|kind| !matches!(kind, StmtKind::Comment(_))) {
        Some(StmtKind::Return(_) | StmtKind::Stop { .. } | StmtKind::Goto(_)) => false,
        Some(StmtKind::Block(inner)) => may_reach_end(inner),
        Some(StmtKind::If { then, otherwise, .. }) => may_reach_end(then) || may_reach_end(otherwise),
        Some(StmtKind::While { id, condition, body, .. }) if condition.kind == ExprKind::Int(1) => {
            any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Exit(left) if left == *id))
        }
        _ => true,
    }
}

impl<'a> Lowerer<'a> {
    /// The definition of a function in a file, unless it is the inline version that a system header gives.
    fn own_definition(file: &File, name: &str) -> Option<usize> {
        let from_library = |item: usize| file.source.is_system(file.item_range(item).start);
        let item = file.outline.definition(name)?;
        (!from_library(item) || file.outline.is_static(name) && !name.starts_with("__")).then_some(item)
    }

    fn definition(&mut self, name: &str) -> Option<(usize, usize)> {
        let file = Rc::clone(&self.frame.file);
        if let Some(item) = Self::own_definition(&file, name) {
            return Some((file.id, item));
        }
        let from_library = |&item: &usize| file.source.is_system(file.item_range(item).start);
        if name.starts_with("__builtin_")
            || name == "acc_on_device"
            || file.outline.declarations(name).iter().any(from_library)
        {
            return None;
        }
        if let Some(found) = self.routines.found.get(name) {
            return *found;
        }
        let exported = |file: &File| {
            Self::own_definition(file, name).filter(|_| !file.outline.is_static(name)).map(|item| (file.id, item))
        };
        let found = exported(&self.files[0]).or_else(|| {
            let sources = self.project.definitions(name, Language::C);
            sources.into_iter().find_map(|source| exported(&self.other_file(source)))
        });
        self.routines.found.insert(name.to_owned(), found);
        found
    }

    fn other_file(&mut self, source: Arc<Source>) -> Rc<File<'a>> {
        if let Some(known) = self.files.iter().find(|file| file.source.path == source.path) {
            return Rc::clone(known);
        }
        let file = Rc::new(File::new(self.files.len(), Held::Shared(source), self.device));
        self.files.push(Rc::clone(&file));
        self.file_scopes.push(Default::default());
        file
    }

    /// Whether the program defines a function itself.
    pub(super) fn is_users(&mut self, name: &str) -> bool {
        self.frame.file.routine_directive(name).is_some_and(|directive| directive.bound_name().is_some())
            || self.definition(name).is_some()
    }

    pub(super) fn result_type(&mut self, name: &str, place: &Place) -> Lowered<Type> {
        if let Some(Binding::Function(result)) = self.lookup(name) {
            return Ok(result);
        }
        let Some(item) = self.frame.file.outline.definition(name) else { return Ok(Type::INT) };
        let file = Rc::clone(&self.frame.file);
        let function = self.parse_function(&file, item).map_err(|error| error.related(place, "called here"))?;
        self.in_file(&file, |this| this.declared_result(&function))
    }

    fn declared_result(&mut self, function: &Function) -> Lowered<Type> {
        let base = self.base_type(&function.head)?;
        Ok(self.declared_type(&function.head, &base, &function.head.declarators[0])?.ty)
    }

    pub(super) fn callee(&mut self, name: &str, place: &Place) -> Lowered<Callee> {
        let caller = Rc::clone(&self.frame.file);
        let home = self.definition(name).map(|(file, _)| Rc::clone(&self.files[file]));
        let directives = [Some(&caller), home.as_ref()]
            .map(|file| file.and_then(|file| Some((file, file.routine_directive(name)?))));
        let level = directives.iter().flatten().last().map(|(_, directive)| directive.routine_level());
        let bound = directives.iter().flatten().find_map(|(file, directive)| Some((*file, directive.bound_name()?)));
        self.unit.has_device_variants |= bound.is_some();
        let (file, name) = bound.unwrap_or((&caller, name));
        let Some((file, item)) = self.in_file(file, |this| this.definition(name)) else {
            return Ok(Callee::Library(name.to_owned()));
        };
        if file == 0 {
            self.routines.called.insert(item);
        }
        let routine = self.routine(&Rc::clone(&self.files[file]), item, level);
        let called = |error: Diagnostic| {
            if error.related.is_empty() { error.related(place, "device code calls it here") } else { error }
        };
        routine.map(Callee::Routine).map_err(called)
    }

    /// `level` applies where the function has no `routine` directive of its own.
    pub(super) fn routine(
        &mut self,
        file: &Rc<File<'a>>,
        item: usize,
        level: Option<RoutineLevel>,
    ) -> Lowered<RoutineId> {
        if let Some(known) = self.routines.lowered.get(&(file.id, item)) {
            return known.clone();
        }
        self.check_depth(file, item)?;
        let earlier = self.routines.lowered.len();
        let routine = self.in_file(file, |this| this.lower_routine(item, level));
        if routine.is_err() {
            // Those lowered since may call this one.
            self.routines.lowered.truncate(earlier);
            self.routines.lowered.insert((file.id, item), routine.clone());
        }
        routine
    }

    pub(super) fn parse_function(&mut self, file: &File, item: usize) -> Lowered<Function> {
        let item = &file.outline.items[item];
        self.parser.function(&file.tokens, item, &|name| file.outline.is_type(name)).ok_or_else(|| {
            let name = item.name.unwrap_or(item.tokens.start);
            let message = format!("the function `{}` cannot be parsed", file.tokens.text(name));
            invalid(&file.source.place(file.tokens.range(name)), message)
        })
    }

    /// Starts on a function of the present file, and gives the place of its name.
    pub(super) fn enter_function(&mut self, function: &Function) -> Place {
        let name = function.head.declarators[0].name.as_ref();
        self.frame.function = name.map(|name| name.text.clone()).unwrap_or_default();
        self.frame.usage = Usage::of(function);
        self.frame.scopes.push(Default::default());
        self.place(name.map_or(&function.range, |name| &name.range))
    }

    fn lower_routine(&mut self, item: usize, level: Option<RoutineLevel>) -> Lowered<RoutineId> {
        let file = Rc::clone(&self.frame.file);
        let function = self.parse_function(&file, item)?;
        let result = self.declared_result(&function)?;
        let place = self.enter_function(&function);
        if function.variadic {
            return Err(unsupported(&place, "a function with a variable argument list"));
        }
        self.check_type(&result, "the result", &place)?;
        (self.frame.on_device, self.frame.result) = (true, result.clone());
        let parameters = self.routine_parameters(&function)?;
        let name = self.frame.function.clone();
        let level = file.routine_directive(&name).map(Directive::routine_level).or(level);
        let routine = self.unit.routines.alloc(Routine { name, place, parameters, result, body: Vec::new(), level });
        self.routines.lowered.insert((file.id, item), Ok(routine));
        let parameters = self.unit.routines[routine].parameters.clone();
        let lengths = Vec::from_iter(parameters.iter().flat_map(|each| self.unit.symbols[*each].ty.bounds()).cloned());
        let mut body = self.device_body(&function.range, |this| {
            parameters.iter().for_each(|parameter| this.keep_length(*parameter, &lengths));
            this.statements(&function.body)
        })?;
        if let Some(length) = lengths.iter().find(|length| calls_routine(length) || self.assigns_to(&body, length)) {
            return Err(unsupported(&length.place, "an array parameter whose length may change during the call"));
        }
        // C lets a function end without giving its value, but C++ does not.
        let Routine { result, place, .. } = &self.unit.routines[routine];
        if *result != Type::Void && may_reach_end(&body) {
            body.push(Stmt::new(StmtKind::Return(Some(zero(result, place))), place));
        }
        if !self.writes_outside(&body) {
            self.routines.harmless.insert(routine);
        }
        self.unit.routines[routine].body = body;
        Ok(routine)
    }

    fn routine_parameters(&mut self, function: &Function) -> Lowered<Vec<SymbolId>> {
        let mut parameters = Vec::new();
        self.frame.in_parameters = true;
        for parameter in &function.parameters {
            parameters.extend(self.parameter(parameter)?);
        }
        self.frame.in_parameters = false;
        for symbol in parameters.iter().map(|parameter| &self.unit.symbols[*parameter]) {
            self.check_type(&symbol.ty, &format!("`{}`", symbol.name), &symbol.place)?;
        }
        match self.frame.out.first() {
            Some(effect) => Err(unsupported(&effect.place, "a side effect in the length of a parameter")),
            None => Ok(parameters),
        }
    }

    /// Gives the body a copy of a parameter that it changes, if the lengths of other parameters depend on it.
    fn keep_length(&mut self, parameter: SymbolId, lengths: &[Expr]) {
        let original = self.unit.symbols[parameter].clone();
        let uses = self.frame.usage.get(&original.name);
        if (uses.changed || uses.address_taken) && lengths.iter().any(|length| length.mentions(parameter)) {
            let copy = self.unit.symbols.alloc(Symbol { storage: Storage::Local, ..original.clone() });
            *self.info(copy) = self.info(parameter).clone();
            self.bind(&original.name, Binding::Variable(copy));
            self.emit(StmtKind::Declare(copy), &original.place);
            self.assign(self.unit.variable(copy, &original.place), self.unit.variable(parameter, &original.place));
        }
    }

    /// Whether an expression calls a routine that may write more than its own variables.
    pub(super) fn calls_writer(&self, expr: &Expr) -> bool {
        expr.any(
            &|part| matches!(part.kind, ExprKind::Call { routine, .. } if !self.routines.harmless.contains(&routine)),
        )
    }
}
