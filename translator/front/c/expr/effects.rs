//! Assignments and the order of side effects.

use super::super::syntax::{self as ast, ExprKind as Kind};
use super::super::{Lowered, Lowerer, unsupported};
use super::intrinsic;
use crate::ir::{Aliasing, Expr, ExprKind, Place, Stmt, StmtKind, Storage, Symbol, SymbolId, Type};
use std::mem::{replace, take};

pub fn calls_routine(expr: &Expr) -> bool {
    expr.any(&|part| matches!(part.kind, ExprKind::Call { .. }))
}

impl Lowerer<'_> {
    pub(in crate::front::c) fn emit(&mut self, kind: StmtKind, place: &Place) {
        self.frame.out.push(Stmt::new(kind, place));
    }

    pub(in crate::front::c) fn assign(&mut self, target: Expr, value: Expr) {
        self.frame.out.push(Stmt::assign(target, value));
    }

    /// Builds a statement list of its own.
    pub(in crate::front::c) fn collect<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<(Vec<Stmt>, T)> {
        let outer = (take(&mut self.frame.out), take(&mut self.frame.deferred));
        let result = work(self);
        let mut list = replace(&mut self.frame.out, outer.0);
        list.extend(replace(&mut self.frame.deferred, outer.1));
        Ok((list, result?))
    }

    /// Emits a statement and then its postfix increments.
    pub(in crate::front::c) fn full<T>(&mut self, work: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let (list, result) = self.collect(work)?;
        self.frame.out.extend(list);
        Ok(result)
    }

    /// A value with a sequence point after it.
    pub(in crate::front::c) fn sequenced(&mut self, work: impl FnOnce(&mut Self) -> Lowered<Expr>) -> Lowered<Expr> {
        self.full(|this| {
            let value = work(this)?;
            Ok(if this.frame.deferred.is_empty() { value } else { this.temporary("value", value) })
        })
    }

    fn detached<T>(&mut self, work: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Vec<Stmt>, T)> {
        let on_device = replace(&mut self.frame.on_device, false);
        let result = self.collect(work);
        self.frame.on_device = on_device;
        result
    }

    /// Lowers for the type alone.
    pub(in crate::front::c) fn unevaluated<T>(&mut self, work: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        Ok(self.detached(work)?.1)
    }

    /// An expression with no side effect and no call of the user's functions.
    pub(in crate::front::c) fn host_value(&mut self, expr: &ast::Expr) -> Option<Expr> {
        let (effects, value) = self.detached(|this| this.value(expr)).ok()?;
        let is_plain = effects.is_empty() && !value.any(&|part| part.kind == ExprKind::Absent);
        is_plain.then(|| self.promoted(value))
    }

    pub(in crate::front::c) fn new_temporary(&mut self, name: &str, ty: Type, place: &Place) -> SymbolId {
        let mut symbol = Symbol::new(name, ty, Storage::Temporary, place);
        let is_scalar = symbol.ty.is_scalar();
        symbol.aliasing = match symbol.ty {
            Type::Pointer(_) => Aliasing::Pointer,
            _ if is_scalar => Aliasing::None,
            _ => Aliasing::Target,
        };
        let symbol = self.unit.symbols.alloc(symbol);
        self.info(symbol).is_private = is_scalar;
        symbol
    }

    pub(in crate::front::c) fn empty_temporary(&mut self, name: &str, ty: Type, place: &Place) -> Expr {
        let symbol = self.new_temporary(name, ty, place);
        self.emit(StmtKind::Declare(symbol), place);
        self.unit.variable(symbol, place)
    }

    pub(in crate::front::c) fn temporary(&mut self, name: &str, value: Expr) -> Expr {
        let variable = self.empty_temporary(name, value.ty.clone(), &value.place);
        self.assign(variable.clone(), value);
        variable
    }

    /// A value that may be used more than once, and after other statements.
    pub(in crate::front::c) fn settled(&mut self, name: &str, value: Expr) -> Expr {
        let is_literal = matches!(value.kind, ExprKind::Int(_) | ExprKind::Real(_));
        if is_literal || self.is_private(&value) { value } else { self.temporary(name, value) }
    }

    fn is_private(&self, expr: &Expr) -> bool {
        expr.as_variable().is_some_and(|symbol| self.has(symbol, |info| info.is_private))
    }

    /// Lowers an expression whose value is not used.
    pub(in crate::front::c) fn effect(&mut self, expr: &ast::Expr) -> Lowered<()> {
        let place = self.place(&expr.range);
        let side = |this: &mut Self, side: Option<&ast::Expr>| -> Lowered<Vec<Stmt>> {
            Ok(this.collect(|this| side.map_or(Ok(()), |side| this.effect(side)))?.0)
        };
        self.full(|this| {
            match &expr.kind {
                Kind::Assign { operator, target, value } => {
                    let value = this.value(value)?;
                    let (target, value) = match &target.kind {
                        Kind::Unary(part, whole) if part.starts_with("__") => {
                            this.stored_part(*operator, part, whole, value)
                        }
                        _ => this.stored(*operator, target, value),
                    }?;
                    this.assign(target, value);
                }
                Kind::Step { operator, target, .. } => {
                    let (target, value) = this.stored(Some(operator), target, Expr::int(1, Type::INT, &place))?;
                    this.assign(target, value);
                }
                Kind::Comma(first, second) => this.effect(first).and_then(|()| this.effect(second))?,
                Kind::Cast(_, operand) => this.effect(operand)?,
                Kind::SizeOf(_) => {}
                Kind::Conditional { condition, then, otherwise } => {
                    let condition = this.condition(condition)?;
                    let (then, otherwise) = (side(this, then.as_deref())?, side(this, Some(otherwise))?);
                    this.branch(condition, then, otherwise);
                }
                Kind::Binary(operator @ ("&&" | "||"), left, right) => {
                    let (condition, effects) = (this.condition(left)?, side(this, Some(right))?);
                    let (then, otherwise) =
                        if *operator == "&&" { (effects, Vec::new()) } else { (Vec::new(), effects) };
                    this.branch(condition, then, otherwise);
                }
                Kind::Statements(body) => this.block(body, &expr.range)?,
                Kind::Call(function, arguments) => this.call_statement(function, arguments, &place)?,
                _ => this.value(expr).map(|value| this.discard(value))?,
            }
            Ok(())
        })
    }

    pub(super) fn discard(&mut self, value: Expr) {
        match value.kind {
            ExprKind::Call { .. } => self.emit(StmtKind::Call(value.clone()), &value.place),
            _ if calls_routine(&value) => drop(self.temporary("unused", value)),
            _ => {}
        }
    }

    /// The target of an assignment, and its new value.
    fn stored(&mut self, operator: Option<&str>, target: &ast::Expr, mut value: Expr) -> Lowered<(Expr, Expr)> {
        let mut target = self.expr(target)?;
        let is_object = matches!(target.kind, ExprKind::Variable(_) | ExprKind::Index { .. } | ExprKind::Member { .. });
        let is_constant = target.access().is_some_and(|access| self.unit.symbols[access.symbol].constant().is_some());
        if !is_object || is_constant || target.ty.is_array() {
            return Err(unsupported(&target.place, "assignment to this kind of target"));
        }
        if let Some(operator) = operator {
            if !self.frame.in_atomic {
                self.call_once(&mut target);
                // The call might change the target, which C reads after it.
                if !self.is_private(&target) && self.calls_writer(&value) {
                    value = self.temporary("operand", value);
                }
            }
            value = self.binary(operator, target.clone(), value)?;
        }
        let value = self.converted(value, &target.ty)?;
        Ok((target, value))
    }

    /// The same for `__real__ z` or `__imag__ z`, as an assignment to all of `z`.
    fn stored_part(
        &mut self,
        operator: Option<&str>,
        part: &str,
        whole: &ast::Expr,
        value: Expr,
    ) -> Lowered<(Expr, Expr)> {
        let mut value = if calls_routine(&value) { self.temporary("operand", value) } else { value };
        let (mut target, _) = self.stored(None, whole, value.clone())?;
        self.call_once(&mut target);
        let Type::Complex(bytes) = target.ty else {
            return Err(unsupported(&target.place, "assignment to a part of a number that is not complex"));
        };
        let mut parts = ["real_part", "imag_part"]
            .map(|name| intrinsic(name, vec![target.clone()], Type::Real(bytes), &target.place));
        let changed = &mut parts[usize::from(part.contains("imag"))];
        if let Some(operator) = operator {
            value = self.binary(operator, changed.clone(), value)?;
        }
        *changed = self.converted(value, &Type::Real(bytes))?;
        let value = intrinsic("make_complex", parts.into(), target.ty.clone(), &target.place);
        Ok((target, value))
    }

    /// Takes the calls out of a target that is named more than once.
    fn call_once(&mut self, target: &mut Expr) {
        let is_path = matches!(target.kind, ExprKind::Index { .. } | ExprKind::Member { .. });
        if is_path && calls_routine(target) {
            target.operands_mut().into_iter().for_each(|operand| self.call_once(operand));
        } else if calls_routine(target) {
            *target = self.temporary("at", target.clone());
        }
    }

    /// Stores a value and gives it, without reading memory that another thread or the store itself may change.
    fn store_value(&mut self, mut target: Expr, value: Expr) -> Expr {
        if self.frame.in_atomic || self.is_private(&target) {
            self.assign(target.clone(), value);
            return target;
        }
        if self.bit_width(&target).is_some() {
            self.call_once(&mut target);
            self.assign(target.clone(), value);
            let kept = self.promoted(target);
            return self.temporary("stored", kept);
        }
        let value = self.settled("stored", value);
        self.assign(target, value.clone());
        value
    }

    pub(super) fn assignment_value(
        &mut self,
        operator: Option<&str>,
        target: &ast::Expr,
        value: &ast::Expr,
    ) -> Lowered<Expr> {
        let value = self.value(value)?;
        let (target, value) = self.stored(operator, target, value)?;
        Ok(self.store_value(target, value))
    }

    pub(super) fn step_value(&mut self, operator: &str, postfix: bool, target: &ast::Expr) -> Lowered<Expr> {
        let one = Expr::int(1, Type::INT, &self.place(&target.range));
        let (target, value) = self.stored(Some(operator), target, one)?;
        if !postfix {
            return Ok(self.store_value(target, value));
        }
        if self.frame.in_atomic || self.is_private(&target) {
            self.frame.deferred.push(Stmt::assign(target.clone(), value));
            return Ok(target);
        }
        let old = self.temporary("old", self.without_width(target.clone()));
        self.assign(target, value);
        Ok(old)
    }

    /// The value of `({ ... })` is that of its last statement.
    pub(super) fn statements_value(&mut self, body: &[ast::Stmt], place: &Place) -> Lowered<Expr> {
        let Some((ast::Stmt { kind: ast::StmtKind::Expr(last), .. }, rest)) = body.split_last() else {
            return Err(unsupported(place, "a statement expression that ends in no value"));
        };
        let (mut list, value) = self.scoped(|this| {
            this.collect(|this| this.statements(rest).and_then(|()| this.sequenced(|this| this.value(last))))
        })?;
        let result = self.empty_temporary("result", value.ty.clone(), place);
        list.push(Stmt::assign(result.clone(), value));
        self.emit(StmtKind::Block(list), place);
        Ok(result)
    }
}
