//! `memcpy` and `memset` as loops, over elements where the types allow it, and `malloc` as an array.

use super::super::names::{Binding, VariableInfo};
use super::super::syntax as ast;
use super::super::types::pointer_to;
use super::super::{Lowered, Lowerer};
use super::conversions::{cast, decayed, is_arithmetic};
use super::{calls_routine, element};
use crate::ir::{Aliasing, BinaryOp, Expr, ExprKind, Loop, LoopEnd, Place, Stmt, StmtKind, Symbol, SymbolId, Type};

const BYTE: Type = Type::Unsigned(1);

impl Lowerer<'_> {
    pub(super) fn copy_memory(
        &mut self,
        target: &ast::Expr,
        source: &ast::Expr,
        bytes: &ast::Expr,
        place: &Place,
    ) -> Lowered<()> {
        let (target, source) = (self.repeatable(target)?, self.repeatable(source)?);
        let ty = target.ty.indexed().filter(|ty| source.ty.indexed() == Some(ty) && !ty.is_array()).cloned();
        let (ty, count) = self.elements(ty, bytes)?;
        let source = self.converted(source, &pointer_to(ty.clone()))?;
        self.fill(target, ty, count, place, |index| element(source, index))
    }

    pub(super) fn set_memory(
        &mut self,
        target: &ast::Expr,
        byte: &ast::Expr,
        bytes: &ast::Expr,
        place: &Place,
    ) -> Lowered<()> {
        let (target, byte) = (self.repeatable(target)?, self.integer(byte)?);
        let byte = self.settled("byte", byte);
        let ty = target.ty.indexed().filter(|ty| is_arithmetic(ty) && byte.kind == ExprKind::Int(0)).cloned();
        let (ty, count) = self.elements(ty, bytes)?;
        self.fill(target, ty.clone(), count, place, |_| Ok(cast(byte, &ty)))
    }

    /// Declares an array for `T *p = malloc(...)` where the function frees `p` and neither changes nor copies it.
    pub(in crate::front::c) fn allocate(&mut self, symbol: SymbolId, value: &ast::Expr) -> Lowered<bool> {
        let Symbol { name, ty, place, .. } = self.unit.symbols[symbol].clone();
        let uses = self.frame.usage.get(&name);
        let stays = uses.freed && !uses.changed && !uses.copied && !uses.address_taken;
        let (ast::ExprKind::Call(function, arguments), Type::Pointer(element), true) =
            (&value.without_casts().kind, ty, stays)
        else {
            return Ok(false);
        };
        let size = self
            .layout(&element)
            .map(|layout| layout.size)
            .filter(|size| *size > 0 && (element.is_scalar() || !uses.element_copied));
        let (bytes, size, zeroed) = match (function.as_name().filter(|name| !self.is_users(name)), &arguments[..], size)
        {
            (Some("malloc"), [bytes], Some(size)) => (self.sequenced(|this| this.integer(bytes))?, size, false),
            (Some("calloc"), [count, each], Some(size)) if is_arithmetic(&element) => {
                (self.sequenced(|this| this.binary_expr("*", count, each))?, size, true)
            }
            _ => return Ok(false),
        };
        let rounded_down = || Expr::binary(BinaryOp::Divide, bytes.clone(), Expr::int(size, bytes.ty.clone(), &place));
        let mut length = self.folded(self.divided(&bytes, size).unwrap_or_else(rounded_down));
        if !self.stays_fixed(&length) {
            length = self.temporary("length", length);
        }
        let length = cast(length, &Type::LONG);
        self.unit.symbols[symbol].ty = Type::Row { element: element.clone(), length: Some(Box::new(length.clone())) };
        self.unit.symbols[symbol].aliasing = Aliasing::Target;
        *self.info(symbol) = VariableInfo { is_allocation: true, ..VariableInfo::default() };
        self.emit(StmtKind::Declare(symbol), &place);
        if zeroed {
            let (array, zero) =
                (decayed(self.unit.variable(symbol, &place)), cast(Expr::int(0, Type::INT, &place), &element));
            self.fill(array, *element, length, &place, |_| Ok(zero))?;
        }
        Ok(true)
    }

    pub(super) fn is_allocation(&mut self, pointer: &ast::Expr) -> bool {
        let binding = pointer.without_casts().as_name().and_then(|name| self.lookup(name));
        matches!(binding, Some(Binding::Variable(symbol)) if self.has(symbol, |info| info.is_allocation))
    }

    /// A pointer that the loop can evaluate on each trip.
    fn repeatable(&mut self, written: &ast::Expr) -> Lowered<Expr> {
        let pointer = self.value(written)?;
        let reads_memory = |part: &Expr| matches!(part.kind, ExprKind::Index { .. }) && part.ty.is_integer();
        let inner_reads = pointer.any(&|part| match &part.kind {
            ExprKind::Address(object) => object.operands().into_iter().any(|operand| operand.any(&reads_memory)),
            _ => part.operands().into_iter().any(reads_memory),
        });
        Ok(if calls_routine(&pointer) || inner_reads { self.temporary("start", pointer) } else { pointer })
    }

    /// The type to move and how many of it.
    fn elements(&mut self, ty: Option<Type>, bytes: &ast::Expr) -> Lowered<(Type, Expr)> {
        let bytes = self.integer(bytes)?;
        let size = ty.as_ref().and_then(|ty| self.layout(ty)).map(|layout| layout.size).filter(|size| *size > 0);
        let (ty, count) = ty.zip(size.and_then(|size| self.divided(&bytes, size))).unwrap_or((BYTE, bytes));
        Ok((ty, cast(count, &Type::LONG)))
    }

    /// `None` unless the division is plainly exact.
    fn divided(&self, bytes: &Expr, size: i128) -> Option<Expr> {
        if let Some(value) = self.evaluate(bytes) {
            return (value % size == 0).then(|| Expr::int(value / size, bytes.ty.clone(), &bytes.place));
        }
        let ExprKind::Binary(BinaryOp::Multiply, left, right) = &bytes.kind else { return None };
        let with = |factor: &Expr, other: &Expr| match self.divided(factor, size)? {
            Expr { kind: ExprKind::Int(1), .. } => Some(other.clone()),
            rest => Some(Expr::binary(BinaryOp::Multiply, other.clone(), rest)),
        };
        with(right, left).or_else(|| with(left, right))
    }

    fn fill(
        &mut self,
        target: Expr,
        ty: Type,
        limit: Expr,
        place: &Place,
        value: impl FnOnce(Expr) -> Lowered<Expr>,
    ) -> Lowered<()> {
        let index = self.new_temporary("k", Type::LONG, place);
        let target = element(self.converted(target, &pointer_to(ty))?, self.unit.variable(index, place))?;
        let counted = Loop {
            id: self.unit.new_loop(),
            index,
            owns_index: true,
            start: Expr::int(0, Type::LONG, place),
            limit,
            end: LoopEnd::Below,
            step: Expr::int(1, Type::LONG, place),
            body: vec![Stmt::assign(target, value(self.unit.variable(index, place))?)],
            directive: None,
            concurrent: false,
        };
        self.emit(StmtKind::Loop(Box::new(counted)), place);
        Ok(())
    }
}
