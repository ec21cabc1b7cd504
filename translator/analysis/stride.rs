//! How a subscript moves with a loop index.

use super::polynomial::Polynomial;
use crate::ir::{BinaryOp, Expr, ExprKind, SymbolId, UnaryOp, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Zero,
    Constant(i128),
    /// Linear in the index, with a factor that is known only at run time.
    Symbolic,
    Unknown,
}

impl Stride {
    /// The stride of a value in which the index has this factor.
    pub(super) fn of_factor(factor: &Polynomial) -> Stride {
        factor.as_constant().map_or(Stride::Symbolic, Stride::constant)
    }

    fn constant(value: i128) -> Stride {
        if value == 0 { Stride::Zero } else { Stride::Constant(value) }
    }

    fn plus(self, other: Stride) -> Stride {
        match (self, other) {
            (Stride::Zero, only) | (only, Stride::Zero) => only,
            (Stride::Unknown, _) | (_, Stride::Unknown) => Stride::Unknown,
            (Stride::Constant(left), Stride::Constant(right)) => Stride::constant(left.saturating_add(right)),
            _ => Stride::Symbolic,
        }
    }

    fn times(self, factor: Option<i128>) -> Stride {
        match (self, factor) {
            (Stride::Constant(stride), Some(factor)) => Stride::constant(stride.saturating_mul(factor)),
            (Stride::Constant(_), None) => Stride::Symbolic,
            _ => self,
        }
    }
}

/// How much `subscript` grows when `index` grows by one and every other variable keeps its value.
pub fn stride(unit: &Unit, subscript: &Expr, index: SymbolId) -> Stride {
    let of = |operand: &Expr| stride(unit, operand, index);
    match &subscript.kind {
        ExprKind::Variable(symbol) if *symbol == index => Stride::Constant(1),
        ExprKind::Convert(operand) if operand.ty.is_integer() => of(operand),
        ExprKind::Unary(UnaryOp::Negate, operand) => of(operand).times(Some(-1)),
        ExprKind::Binary(BinaryOp::Add, left, right) => of(left).plus(of(right)),
        ExprKind::Binary(BinaryOp::Subtract, left, right) => of(left).plus(of(right).times(Some(-1))),
        ExprKind::Binary(BinaryOp::Multiply, left, right) => match (of(left), of(right)) {
            (moving, Stride::Zero) => moving.times(right.constant(unit)),
            (Stride::Zero, moving) => moving.times(left.constant(unit)),
            _ => Stride::Unknown,
        },
        _ if subscript.mentions(index) => Stride::Unknown,
        _ => Stride::Zero,
    }
}
