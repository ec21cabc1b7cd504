//! Pointer assignment and ALLOCATE, where they can be a new variable for the rest of their block.
//!
//! That holds for a thread's own variable, if it is given a target or allocated in the block that holds all its uses.

use crate::front::fortran::expr::invalid;
use crate::front::fortran::expr::linear::literal;
use crate::front::fortran::names::Attribute;
use crate::front::fortran::syntax::{Form, Keyword, Line, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{ArrayType, Diagnostic, Dimension, Expr, Layout, Stmt, StmtKind, Storage, SymbolId, Type, Variable};
use crate::ir::{any_stmt, walk_exprs, walk_mut};
use std::sync::Arc;

#[derive(Default)]
pub struct Rebindings {
    /// The variables of `private` clauses.
    private: Vec<SymbolId>,
    /// Each declared variable that has been replaced, with the statement that did it.
    replaced: Vec<(SymbolId, Diagnostic)>,
    /// The new variables, with the depth of the block that made each.
    made: Vec<(SymbolId, usize)>,
    /// How many blocks are around the statement at hand.
    pub(super) depth: usize,
}

pub fn refusal(line: &Line) -> Diagnostic {
    let what = if line.keyword == Keyword::PointerAssignment { "this pointer assignment" } else { "this allocation" };
    line.text.unsupported(what).help(
        "it must be unconditional in the block that holds every later use, and the variable local to a routine or `private`",
    )
}

impl<'a> Lowering<'a> {
    pub fn note_private(&mut self, variables: &[Variable]) {
        self.rebindings.private.extend(variables.iter().filter_map(|variable| variable.base.as_variable()));
    }

    /// Changes the current scope.
    pub(super) fn rebind(&mut self, line: &Line<'a>) -> Lowered<()> {
        let mut bound = Vec::new();
        if line.keyword == Keyword::PointerAssignment {
            let (name, target) = line.text.split_once("=>").ok_or_else(|| line.text.malformed())?;
            let old = self.replaceable(name, line)?;
            let new = self.alias(name, target)?;
            let is_alias = new.as_variable().is_some_and(|symbol| self.selectors.contains_key(&symbol));
            if !is_alias || new.ty.element() != old.ty.element() {
                return Err(refusal(line));
            }
            bound.push((name, new));
        } else {
            for object in line.guarded().0.list() {
                if let Some((key, status)) = object.keyword_value().filter(|(key, _)| key.is("stat")) {
                    // A thread that runs out of room stops the program.
                    let status = self.value_of(status)?.expr;
                    let success = self.store(status, literal(0, &key.place()));
                    self.pending.push(success.ok_or_else(|| object.malformed())?);
                    continue;
                }
                let (name, rest) =
                    object.name().filter(|_| object.keyword_value().is_none()).ok_or_else(|| refusal(line))?;
                let old = self.replaceable(name, line)?;
                if line.keyword == Keyword::Allocate {
                    bound.push((name, self.allocated(name, &old, rest)?));
                } else if !rest.is_empty() {
                    return Err(refusal(line));
                }
            }
        }
        let depth = self.rebindings.depth;
        self.rebindings.made.extend(bound.iter().filter_map(|(_, new)| Some((new.as_variable()?, depth))));
        self.scope = self.binding(bound);
        Ok(())
    }

    /// Whether this is `if (allocated(w)) deallocate(w)` for a variable that goes with its block anyway.
    pub(super) fn is_tidying(&mut self, line: &Line<'a>) -> bool {
        let (condition, action) = line.guarded();
        let name = action.guarded().0;
        action.keyword == Keyword::Deallocate
            && name.is_name()
            && condition.is(&format!("allocated({})", name.lower()))
            && self.variable(name).is_ok_and(|variable| self.is_rebound(&variable))
    }

    /// What the name stands for so far.
    fn replaceable(&mut self, name: Text<'a>, line: &Line<'a>) -> Lowered<Expr> {
        let home = self.home_of(Some(name).filter(|name| name.is_name()).ok_or_else(|| refusal(line))?)?;
        let old = self.variable_at(&home)?;
        let symbol = old.as_variable().ok_or_else(|| refusal(line))?;
        if let Some((_, depth)) = self.rebindings.made.iter().find(|(made, _)| *made == symbol) {
            return if *depth == self.rebindings.depth || line.keyword == Keyword::Deallocate {
                Ok(old)
            } else {
                Err(refusal(line))
            };
        }
        let entity = home
            .entity()
            .filter(|entity| entity.is_indirect() && !entity.is_polymorphic() && !entity.is(Attribute::Result));
        let is_local = matches!(self.unit.symbols[symbol].storage, Storage::Local)
            && home.scope.program_unit().id == self.scope.program_unit().id;
        let is_own = (is_local && self.is_on_device(home.scope)) || self.rebindings.private.contains(&symbol);
        if entity.is_none()
            || !is_own
            || matches!(old.ty.element(), Type::Opaque(_))
            || line.keyword != Keyword::PointerAssignment && self.why_not_plain(&old.ty).is_some()
        {
            return Err(refusal(line));
        }
        self.rebindings.replaced.push((symbol, refusal(line)));
        Ok(old)
    }

    fn allocated(&mut self, name: Text<'a>, old: &Expr, shape: Text<'a>) -> Lowered<Expr> {
        let mut ty = old.ty.element().clone();
        if let Some(array) = old.ty.as_array() {
            let mut dimensions = Vec::new();
            let list = shape.group().filter(|(_, rest)| rest.is_empty()).ok_or_else(|| shape.malformed())?.0;
            for bounds in self.parser.list(list)? {
                let (lower, upper) = match &bounds.form {
                    Form::Range([Some(lower), Some(upper), None]) => (self.integer(lower)?, self.integer(upper)?),
                    _ => (literal(1, &name.place()), self.integer(&bounds)?),
                };
                let [lower, upper] = [lower, upper].map(|bound| Some(self.repeatable(bound.into()).expr));
                dimensions.push(Dimension { lower, upper });
            }
            if dimensions.len() != array.dimensions.len() {
                return Err(invalid(shape, "has the wrong rank"));
            }
            ty = Type::Array(Arc::new(ArrayType { element: ty, dimensions, layout: Layout::Explicit }));
        }
        let (symbol, new) = self.new_variable(&name.lower(), ty, Storage::Local, &name.place());
        self.pending.push(Stmt::new(StmtKind::Declare(symbol), &name.place()));
        self.initialise(&new)?;
        Ok(new)
    }

    /// Whether this is a variable that stands for a pointer or an allocatable one.
    pub fn is_rebound(&self, variable: &Expr) -> bool {
        self.rebindings.made.iter().any(|(made, _)| variable.as_variable() == Some(*made))
    }

    /// Checks that no statement can see a replaced variable, and takes those out of `private` clauses.
    pub fn finish_rebindings(&mut self, body: &mut [Stmt], private: &mut Vec<Variable>) -> Lowered<()> {
        let Rebindings { replaced, made, .. } = std::mem::take(&mut self.rebindings);
        let Some((_, first)) = replaced.first() else { return Ok(()) };
        let (mut used, mut called) = (Vec::new(), Vec::new());
        walk_exprs(body, &mut |expr| {
            used.extend(expr.as_variable());
            called.extend(crate::front::fortran::routines::callee(expr));
        });
        for routine in self.routines_reached(called) {
            walk_exprs(&self.unit.routines[routine].body, &mut |expr| used.extend(expr.as_variable()));
        }
        let jumps = any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Goto(_)));
        if let Some((_, refusal)) = replaced.iter().find(|(symbol, _)| used.contains(symbol)) {
            return Err(refusal.clone());
        } else if jumps {
            return Err(first.clone());
        }
        let is_kept = |variable: &Variable| {
            let symbol = variable.base.as_variable();
            !replaced.iter().any(|(old, _)| symbol == Some(*old))
                && !made.iter().any(|(new, _)| symbol == Some(*new) && self.selectors.contains_key(new))
        };
        private.retain(is_kept);
        walk_mut(body, &mut |stmt| {
            if let StmtKind::Loop(counted) = &mut stmt.kind {
                counted.directive.iter_mut().for_each(|directive| directive.private.retain(is_kept));
            }
        });
        Ok(())
    }
}
