//! `memcpy` and `memset` as loops: over elements where the types allow it, else over bytes.

use super::super::syntax as ast;
use super::super::types::pointer_to;
use super::super::{Lowered, Lowerer};
use super::conversions::{cast, is_arithmetic};
use super::{calls_routine, element};
use crate::ir::{BinaryOp, Expr, ExprKind, Loop, LoopEnd, Place, Stmt, StmtKind, Type};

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
