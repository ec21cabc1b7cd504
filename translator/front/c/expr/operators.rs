//! The operators that have no side effects of their own.

use super::super::syntax as ast;
use super::super::{Lowered, Lowerer, invalid, unsupported};
use super::conversions::{cast, is_arithmetic, truth};
use super::intrinsic;
use crate::ir::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, Type, UnaryOp};

fn binary_op(operator: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    Some(match operator {
        "+" => Add,
        "-" => Subtract,
        "*" => Multiply,
        "/" => Divide,
        "%" => Remainder,
        "&" => BitAnd,
        "|" => BitOr,
        "^" => BitXor,
        "<<" => ShiftLeft,
        ">>" => ShiftRight,
        "==" => Equal,
        "!=" => NotEqual,
        "<" => Less,
        "<=" => LessEqual,
        ">" => Greater,
        ">=" => GreaterEqual,
        _ => return None,
    })
}

/// The opposite of a condition. Comparisons of order are left alone, because of NaN.
pub fn negated(condition: Expr) -> Expr {
    let kind = match condition.kind {
        ExprKind::Unary(UnaryOp::Not, operand) => return *operand,
        ExprKind::Int(value) => ExprKind::Int((value == 0).into()),
        ExprKind::Binary(BinaryOp::Equal, left, right) => ExprKind::Binary(BinaryOp::NotEqual, left, right),
        ExprKind::Binary(BinaryOp::NotEqual, left, right) => ExprKind::Binary(BinaryOp::Equal, left, right),
        _ => return Expr::unary(UnaryOp::Not, condition),
    };
    Expr { kind, ..condition }
}

impl Lowerer<'_> {
    pub(super) fn unary(&mut self, operator: &str, operand: &ast::Expr) -> Lowered<Expr> {
        let operand = self.value(operand)?;
        if operator == "!" {
            return Ok(cast(negated(truth(operand)?), &Type::INT));
        }
        let (operand, place) = (self.promoted(operand.clone()), operand.place);
        match (operator.trim_matches('_'), operand.ty.clone()) {
            (_, ty) if !is_arithmetic(&ty) => Err(invalid(&place, "a number is needed here")),
            ("-", _) => Ok(Expr::unary(UnaryOp::Negate, operand)),
            ("~", Type::Complex(bytes)) => Ok(intrinsic("conj", vec![operand], Type::Complex(bytes), &place)),
            ("~", Type::Real(_)) => Err(invalid(&place, "an integer is needed here")),
            ("~", _) => Ok(Expr::unary(UnaryOp::BitNot, operand)),
            ("real", Type::Complex(bytes)) => Ok(cast(operand, &Type::Real(bytes))),
            ("imag", Type::Complex(bytes)) => Ok(intrinsic("imag_part", vec![operand], Type::Real(bytes), &place)),
            ("imag", ty) => Ok(cast(Expr::int(0, Type::INT, &place), &ty)),
            _ => Ok(operand),
        }
    }

    pub(super) fn binary_expr(&mut self, operator: &str, left: &ast::Expr, right: &ast::Expr) -> Lowered<Expr> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        self.binary(operator, left, right)
    }

    pub(in crate::front::c) fn binary(&self, operator: &str, left: Expr, right: Expr) -> Lowered<Expr> {
        use BinaryOp::*;
        let place = left.place.clone();
        let misfit = || invalid(&place, format!("`{operator}` does not apply to these operands"));
        let op = binary_op(operator).ok_or_else(misfit)?;
        let (left, right) = match op {
            _ if op.is_comparison() => self.matched(left, right)?,
            Add if right.ty.is_pointer() && !left.ty.is_pointer() => return self.binary(operator, right, left),
            Add | Subtract if left.ty.indexed() == Some(&Type::Void) => {
                return Err(unsupported(&place, "arithmetic on a pointer to `void`"));
            }
            Subtract if left.ty.is_pointer() && right.ty.is_pointer() => {
                let right = cast(right, &left.ty);
                return Ok(Expr { ty: Type::LONG, ..Expr::binary(op, left, right) });
            }
            Add | Subtract if left.ty.is_pointer() => (left, self.promoted(right)),
            ShiftLeft | ShiftRight => (self.promoted(left), self.promoted(right)),
            _ => self.balanced(left, right)?,
        };
        let fits = match op {
            Add | Subtract if left.ty.is_pointer() => right.ty.is_integer(),
            Add | Subtract | Multiply | Divide | Equal | NotEqual => left.ty.is_scalar(),
            _ if op.is_comparison() => left.ty.is_scalar() && !matches!(left.ty, Type::Complex(_)),
            _ => left.ty.is_integer() && right.ty.is_integer(),
        };
        match (fits, Expr::binary(op, left, right)) {
            (false, _) => Err(misfit()),
            (true, result) if op.is_comparison() => Ok(cast(result, &Type::INT)),
            (true, result) => Ok(result),
        }
    }

    pub(super) fn logical(&mut self, operator: &str, left: &ast::Expr, right: &ast::Expr) -> Lowered<Expr> {
        let left = self.condition(left)?;
        let (mut effects, right) = self.collect(|this| this.condition(right))?;
        let op = if operator == "&&" { BinaryOp::And } else { BinaryOp::Or };
        if effects.is_empty() {
            return Ok(cast(Expr::binary(op, left, right), &Type::INT));
        }
        let result = self.temporary("holds", left);
        effects.push(Stmt::assign(result.clone(), right));
        let condition = if op == BinaryOp::And { result.clone() } else { negated(result.clone()) };
        self.branch(condition, effects, Vec::new());
        Ok(cast(result, &Type::INT))
    }

    pub(super) fn conditional(
        &mut self,
        condition: &ast::Expr,
        then: Option<&ast::Expr>,
        otherwise: &ast::Expr,
    ) -> Lowered<Expr> {
        let side = |this: &mut Self, side| this.collect(|this| this.sequenced(|this| this.value(side)));
        let (condition, (mut then_effects, then)) = match then {
            Some(then) => (self.condition(condition)?, side(self, then)?),
            None => {
                let first = self.sequenced(|this| this.value(condition))?;
                let first = self.temporary("first", first);
                (truth(first.clone())?, (Vec::new(), first))
            }
        };
        let (mut other_effects, otherwise) = side(self, otherwise)?;
        let (then, otherwise) = self.matched(then, otherwise)?;
        let (ty, place) = (then.ty.clone(), condition.place.clone());
        if then_effects.is_empty() && other_effects.is_empty() {
            let (condition, then, otherwise) = (Box::new(condition), Box::new(then), Box::new(otherwise));
            return Ok(Expr::new(ExprKind::Select { condition, then, otherwise }, ty, &place));
        }
        let result = self.empty_temporary("chosen", ty, &place);
        then_effects.push(Stmt::assign(result.clone(), then));
        other_effects.push(Stmt::assign(result.clone(), otherwise));
        self.branch(condition, then_effects, other_effects);
        Ok(result)
    }

    pub(in crate::front::c) fn branch(&mut self, condition: Expr, then: Vec<Stmt>, otherwise: Vec<Stmt>) {
        let place = condition.place.clone();
        let kind = match then.is_empty() && !otherwise.is_empty() {
            true => StmtKind::If { condition: negated(condition), then: otherwise, otherwise: then },
            false => StmtKind::If { condition, then, otherwise },
        };
        self.emit(kind, &place);
    }
}
