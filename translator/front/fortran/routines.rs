//! The procedures that device code calls.

use super::names::{Attribute, Home, Scope, ScopeKind, Space, missing_module};
use super::syntax::{Keyword, ProgramUnit, Text};
use super::{Lowered, Lowering};
use crate::front::directive::Directive;
use crate::ir::{Diagnostic, Expr, ExprKind, Routine, RoutineId, Stmt, StmtKind, Storage, SymbolId, Type};
use std::collections::HashMap;

type Lengths = Vec<(String, u32)>;

#[derive(Default)]
pub struct Routines<'a> {
    /// By procedure and the scope around it.
    scopes: HashMap<(*const ProgramUnit<'a>, Option<usize>), &'a Scope<'a>>,
    /// The copies of a scope, by the lengths of the arguments for its `character(*)` dummies.
    instances: HashMap<(usize, Lengths), &'a Scope<'a>>,
    /// By scope and dummy.
    pub lengths: HashMap<(usize, String), u32>,
    lowered: HashMap<usize, Lowered<RoutineId>>,
    /// In the order in which their lowering began.
    begun: Vec<usize>,
    /// Those whose bodies are being lowered.
    unfinished: Vec<RoutineId>,
    /// The local variables of each scope, each after those that its bounds need.
    pub locals: HashMap<usize, Vec<SymbolId>>,
}

impl Routines<'_> {
    pub fn forget(&mut self) {
        self.scopes.clear();
    }
}

impl<'a> Lowering<'a> {
    pub fn routine_scope(&mut self, unit: &'a ProgramUnit<'a>, parent: Option<&'a Scope<'a>>) -> &'a Scope<'a> {
        let key = (std::ptr::from_ref(unit), parent.map(|parent| parent.id));
        self.routines.scopes.entry(key).or_insert_with(|| self.names.unit_scope(unit, parent, ScopeKind::Routine))
    }

    /// The procedure as it is for character arguments of these lengths, by the names of their dummies.
    pub fn instance(&mut self, callee: &'a Scope<'a>, lengths: Lengths) -> &'a Scope<'a> {
        let Some(unit) = callee.unit.filter(|_| !lengths.is_empty()) else { return callee };
        self.routines.instances.entry((callee.id, lengths.clone())).or_insert_with(|| {
            let scope = self.names.unit_scope(unit, callee.parent, ScopeKind::Routine);
            self.routines.lengths.extend(lengths.into_iter().map(|(name, length)| ((scope.id, name), length)));
            scope
        })
    }

    /// The scope of the procedure that a specific name means; that of its interface if it has no source.
    pub fn procedure_named(&mut self, name: &str, text: Text<'a>) -> Lowered<&'a Scope<'a>> {
        let found = self.names.find(self.scope, Space::Entity, name);
        let home = found.homes.first();
        let entity = home.and_then(Home::entity);
        if entity.is_some_and(|entity| entity.is(Attribute::Dummy) || entity.is(Attribute::Pointer)) {
            let message = format!("device code cannot call `{name}`, which is a dummy procedure or a pointer");
            return Err(text.error("unsupported-call", message));
        }
        let declared = home.zip(entity.and_then(|entity| entity.procedure));
        if let Some((home, unit)) = declared.filter(|_| entity.is_some_and(|entity| !entity.is(Attribute::Interface))) {
            return Ok(self.routine_scope(unit, Some(home.scope)));
        }
        if let Some(module) = found.missing.filter(|_| home.is_none()) {
            return Err(missing_module(module, text));
        }
        let global = declared.and_then(|(_, unit)| unit.global_name()).or(home.map(|home| home.name.as_str()));
        match (self.names.definition(global.unwrap_or(name)), declared) {
            (Some((unit, parent)), _) => Ok(self.routine_scope(unit, parent)),
            (None, Some((home, unit))) => Ok(self.routine_scope(unit, Some(home.scope))),
            (None, None) => Err(missing_routine(name, text)),
        }
    }

    fn is_interface(&self, scope: &'a Scope<'a>) -> bool {
        let entity = scope.parent.and_then(|parent| parent.entities.get(scope.name()));
        let body = entity.filter(|entity| entity.is(Attribute::Interface)).and_then(|entity| entity.procedure);
        body.zip(scope.unit).is_some_and(|(body, unit)| std::ptr::eq(body, unit))
    }

    /// The `routine` directive of a procedure: its own, its interface's, or one that names it.
    pub fn routine_directive(&mut self, callee: &'a Scope<'a>) -> Option<&'a Directive> {
        let name = callee.name();
        let names = |directive: &&Directive| {
            directive.subject.as_ref().is_some_and(|subject| subject.text.eq_ignore_ascii_case(name))
        };
        let own = |scope: &'a Scope<'a>| {
            scope.routine_directives.iter().find(|directive| directive.subject.is_none() || names(directive))
        };
        own(callee).or_else(|| {
            let home = self.names.find(self.scope, Space::Entity, name).homes.pop();
            let interface =
                home.as_ref().and_then(|home| Some(self.routine_scope(home.entity()?.procedure?, Some(home.scope))));
            let around = self.scope.chain().chain(callee.chain()).chain(home.map(|home| home.scope));
            interface.and_then(own).or_else(|| around.flat_map(|scope| &scope.routine_directives).find(names))
        })
    }

    /// The procedure that device code runs in place of this one.
    pub fn bound_procedure(&mut self, callee: &'a Scope<'a>, text: Text<'a>) -> Lowered<&'a Scope<'a>> {
        let Some(name) = self.routine_directive(callee).and_then(Directive::bound_name) else { return Ok(callee) };
        self.unit.has_device_variants = true;
        let around = callee.parent.filter(|parent| parent.entities.contains_key(&name.to_ascii_lowercase()));
        self.within(around.unwrap_or(self.scope), |this| this.procedure_named(&name.to_ascii_lowercase(), text))
    }

    pub fn routine(&mut self, callee: &'a Scope<'a>, text: Text<'a>) -> Lowered<RoutineId> {
        let called_here = |error: Diagnostic| match error.related.len() {
            0..3 => error.related(&text.place(), format!("`{}` is called from device code here", callee.name())),
            _ => error,
        };
        if let Some(known) = self.routines.lowered.get(&callee.id) {
            return known.clone().map_err(called_here);
        }
        let unit =
            callee.unit.filter(|_| !self.is_interface(callee)).ok_or_else(|| missing_routine(callee.name(), text))?;
        let level = self.routine_directive(callee).map(Directive::routine_level);
        let (name, place) = (unit.header.name.clone(), unit.header.text.place());
        let routine = Routine { name, place, parameters: Vec::new(), result: Type::Void, body: Vec::new(), level };
        let id = self.unit.routines.alloc(routine);
        let earlier = self.routines.begun.len();
        self.routines.begun.push(callee.id);
        self.routines.lowered.insert(callee.id, Ok(id));
        self.routines.unfinished.push(id);
        let outer = (std::mem::take(&mut self.jumps), std::mem::take(&mut self.rebindings));
        let defined = self.elsewhere(callee, &text.place(), |this| this.apart(|this| this.define_routine(id, unit)));
        (self.jumps, self.rebindings) = outer;
        self.routines.unfinished.pop();
        if let Err(error) = defined {
            // Those begun since may call this one.
            self.routines.begun.drain(earlier..).for_each(|scope| _ = self.routines.lowered.remove(&scope));
            self.routines.lowered.insert(callee.id, Err(error.clone()));
            return Err(called_here(error));
        }
        Ok(id)
    }

    pub fn dummies(&mut self, callee: &'a Scope<'a>) -> Lowered<Vec<Expr>> {
        let names = callee.header.map_or(&[][..], |header| &header.dummies);
        let dummy = |name: &Text<'a>| {
            let is_data = callee.entities.get(&name.lower()).is_some_and(|entity| !entity.is_procedure());
            if !is_data {
                return Err(
                    name.error("unsupported-call", "device code cannot pass a procedure or an alternate return")
                );
            }
            self.elsewhere(callee, &name.place(), |this| this.variable(*name))
        };
        names.iter().map(dummy).collect()
    }

    pub fn result_of(&mut self, callee: &'a Scope<'a>) -> Lowered<Option<Expr>> {
        let name = callee.header.and_then(|header| header.result);
        name.map(|name| self.elsewhere(callee, &name.place(), |this| this.variable(name))).transpose()
    }

    fn define_routine(&mut self, id: RoutineId, unit: &'a ProgramUnit<'a>) -> Lowered<()> {
        let (dummies, result) = (self.dummies(self.scope)?, self.result_of(self.scope)?);
        let (array_result, result) =
            if result.as_ref().is_some_and(|result| result.ty.is_array()) { (result, None) } else { (None, result) };
        if let Some(symbol) = array_result.as_ref().and_then(Expr::as_variable) {
            self.unit.symbols[symbol].storage = Storage::ReferenceParameter;
        }
        let routine = &mut self.unit.routines[id];
        routine.parameters = array_result.iter().chain(&dummies).filter_map(Expr::as_variable).collect();
        routine.result = result.as_ref().map_or(Type::Void, |result| result.ty.clone());
        if let Some(entry) = unit.body.iter().find(|node| node.line.keyword == Keyword::Entry) {
            return Err(entry.line.text.unsupported("ENTRY"));
        }
        let end =
            unit.end.ok_or_else(|| unit.header.text.error("syntax-error", "this procedure has no END statement"))?;
        self.jumps.result = result.clone();
        let mut body = self.statements(&unit.body)?;
        body.extend(self.label_of(&end));
        if result.is_some() && !matches!(body.last(), Some(Stmt { kind: StmtKind::Return(_), .. })) {
            body.push(Stmt::new(StmtKind::Return(result), &end.text.place()));
        } else if matches!(body.last(), Some(Stmt { kind: StmtKind::Return(None), .. })) {
            body.pop();
        }
        self.finish_jumps(&mut body)?;
        self.finish_rebindings(&mut body, &mut Vec::new())?;
        let mut start = self.local_declarations()?;
        let outputs = dummies
            .iter()
            .filter(|dummy| self.declaration_of(dummy).is_some_and(|entity| entity.is(Attribute::IntentOut)));
        for output in outputs.chain(&array_result).cloned().collect::<Vec<_>>() {
            let (defaults, ()) = self.apart(|this| this.initialise(&output))?;
            let exists = Expr::new(ExprKind::Exists(Box::new(output.clone())), Type::Bool, &output.place);
            let is_optional = output.as_variable().is_some_and(|symbol| self.unit.symbols[symbol].optional);
            start.extend(super::stmt::guarded(is_optional.then_some(exists), defaults));
        }
        start.extend(body);
        self.unit.routines[id].body = start;
        Ok(())
    }

    /// Declares the variables of the current scope that have been used.
    pub fn local_declarations(&mut self) -> Lowered<Vec<Stmt>> {
        let locals = self.routines.locals.get(&self.scope.id).cloned().unwrap_or_default();
        let declare = |this: &mut Self| {
            for symbol in locals {
                let local = &this.unit.symbols[symbol];
                if matches!(local.storage, Storage::Local) && !this.faults.contains_key(&symbol) {
                    this.pending.push(Stmt::new(StmtKind::Declare(symbol), &local.place));
                    this.initialise(&this.unit.variable(symbol, &local.place))?;
                }
            }
            Ok(())
        };
        Ok(self.apart(declare)?.0)
    }

    /// Gives its default values to each component of a variable that has one.
    pub fn initialise(&mut self, variable: &Expr) -> Lowered<()> {
        if let Some(default) = self.default_value(variable.ty.element())? {
            let target = self.whole(variable.clone());
            let loops = self.over(&target.axes, vec![Stmt::assign(target.expr, default)], true, &variable.place);
            self.pending.extend(loops);
        }
        Ok(())
    }

    /// Whether a call may change the argument of this parameter.
    pub fn may_write(&self, routine: RoutineId, parameter: SymbolId) -> bool {
        let symbol = &self.unit.symbols[parameter];
        if symbol.read_only || matches!(symbol.storage, Storage::ValueParameter) {
            return false;
        }
        if self.routines.unfinished.contains(&routine) {
            return true;
        }
        let is_part = |expr: &Expr| expr.access().is_some_and(|access| access.symbol == parameter);
        let passes_on = |expr: &Expr| match &expr.kind {
            ExprKind::Call { routine, arguments } => {
                let parameters = &self.unit.routines[*routine].parameters;
                arguments
                    .iter()
                    .zip(parameters)
                    .any(|(argument, other)| is_part(argument) && !self.unit.symbols[*other].read_only)
            }
            _ => false,
        };
        let has_internals =
            self.homes.get(&parameter).and_then(|home| home.scope.unit).is_some_and(|unit| !unit.procedures.is_empty());
        has_internals
            || crate::ir::any_stmt(&self.unit.routines[routine].body, &|stmt| match &stmt.kind {
                StmtKind::Assign { target, .. } | StmtKind::Alias { target, .. } if is_part(target) => true,
                StmtKind::Loop(counted) if counted.index == parameter => true,
                StmtKind::Atomic(_) => stmt.parts().0.into_iter().any(is_part),
                _ => stmt.parts().0.into_iter().any(|expr| expr.any(&passes_on)),
            })
    }

    /// The routines that these expressions call, directly or not.
    pub fn routines_reached(&self, mut waiting: Vec<RoutineId>) -> Vec<RoutineId> {
        let mut reached = indexmap::IndexSet::new();
        while let Some(routine) = waiting.pop() {
            if reached.insert(routine) {
                crate::ir::walk_exprs(&self.unit.routines[routine].body, &mut |expr| waiting.extend(callee(expr)));
            }
        }
        reached.into_iter().collect()
    }
}

pub fn callee(expr: &Expr) -> Option<RoutineId> {
    match expr.kind {
        ExprKind::Call { routine, .. } => Some(routine),
        _ => None,
    }
}

fn missing_routine(name: &str, text: Text) -> Diagnostic {
    text.error("missing-routine", format!("device code calls `{name}`, whose source was not found"))
        .help("name the file that defines it too; if it is an array, declare it")
}
