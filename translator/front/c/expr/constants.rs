//! Integer constant expressions.

use super::super::Lowerer;
use super::super::syntax as ast;
use crate::ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

impl Lowerer<'_> {
    pub(in crate::front::c) fn constant(&mut self, written: &ast::Expr) -> Option<i128> {
        self.host_value(written).and_then(|value| self.evaluate(&value))
    }

    /// The value of arithmetic on constants and on variables that keep their first value.
    pub(in crate::front::c) fn likely_value(&mut self, written: &ast::Expr) -> Option<i128> {
        fn is_arithmetic(expr: &ast::Expr) -> bool {
            use ast::ExprKind::*;
            matches!(expr.kind, Name(_) | Number(_) | Unary(..) | Binary(..))
                && expr.operands().into_iter().all(is_arithmetic)
        }
        let mut value = is_arithmetic(written).then(|| self.host_value(written))??;
        value.rewrite(&mut |part| {
            if let Some(number) = part.as_variable().and_then(|symbol| self.unit.symbols[symbol].likely_value) {
                part.kind = ExprKind::Int(number);
            }
        });
        self.evaluate(&value)
    }

    /// Knows conditions and casts of real literals, which [`Expr::constant`] does not.
    pub(in crate::front::c) fn evaluate(&self, expr: &Expr) -> Option<i128> {
        let literal = |operand: &Expr| Some(Expr::int(self.evaluate(operand)?, operand.ty.clone(), &expr.place));
        let kind = match &expr.kind {
            _ if !expr.ty.is_integer() && expr.ty != Type::Bool => return None,
            ExprKind::Int(value) => return Some(*value),
            ExprKind::Select { condition, then, otherwise } => {
                return self.evaluate(if self.evaluate(condition)? != 0 { then } else { otherwise });
            }
            ExprKind::Unary(UnaryOp::Not, operand) => return Some((self.evaluate(operand)? == 0).into()),
            ExprKind::Binary(op, left, right) if expr.ty == Type::Bool => return self.decide(*op, left, right),
            ExprKind::Convert(operand) => match &operand.kind {
                ExprKind::Real(digits) if operand.ty == Type::Real(8) => {
                    ExprKind::Int(digits.parse::<f64>().ok()? as i128)
                }
                _ if expr.ty == Type::Char => return self.evaluate(operand).filter(|value| (0..128).contains(value)),
                _ => ExprKind::Int(self.evaluate(operand)?),
            },
            ExprKind::Unary(op, operand) => ExprKind::Unary(*op, Box::new(literal(operand)?)),
            ExprKind::Binary(op, left, right) => {
                ExprKind::Binary(*op, Box::new(literal(left)?), Box::new(literal(right)?))
            }
            ExprKind::Variable(_) => expr.kind.clone(),
            _ => return None,
        };
        Expr::new(kind, expr.ty.clone(), &expr.place).constant(&self.unit)
    }

    fn decide(&self, op: BinaryOp, left: &Expr, right: &Expr) -> Option<i128> {
        let (left, right) = (self.evaluate(left)?, || self.evaluate(right));
        let holds = match op {
            BinaryOp::And => left != 0 && right()? != 0,
            BinaryOp::Or => left != 0 || right()? != 0,
            BinaryOp::Equal => left == right()?,
            BinaryOp::NotEqual => left != right()?,
            BinaryOp::Less => left < right()?,
            BinaryOp::LessEqual => left <= right()?,
            BinaryOp::Greater => left > right()?,
            BinaryOp::GreaterEqual => left >= right()?,
            _ => return None,
        };
        Some(holds.into())
    }

    /// A literal if the value is known.
    pub(in crate::front::c) fn folded(&self, expr: Expr) -> Expr {
        match self.evaluate(&expr) {
            Some(value) => Expr::int(value, expr.ty, &expr.place),
            None => expr,
        }
    }
}
