//! Integer arithmetic that simplifies as it goes, so that the subscripts made from array syntax are readable.

use crate::ir::{BinaryOp, Expr, ExprKind, Place, Type, UnaryOp};

/// A sum of multiples of expressions and a constant.
#[derive(Default)]
struct Linear<'e> {
    terms: Vec<(&'e Expr, i128)>,
    constant: i128,
    /// Whether any part was computed in 64 bits.
    is_wide: bool,
}

impl<'e> Linear<'e> {
    fn include(&mut self, expr: &'e Expr, factor: i128) {
        let scaled = |value: i128| factor.checked_mul(value).filter(|product| i64::try_from(*product).is_ok());
        self.is_wide |= expr.ty == Type::LONG && matches!(expr.kind, ExprKind::Int(_) | ExprKind::Binary(..));
        match &expr.kind {
            ExprKind::Int(value) if scaled(*value).is_some() => self.constant += factor * value,
            ExprKind::Convert(operand)
                if expr.ty == Type::LONG && operand.ty == Type::INT && operand.as_variable().is_some() =>
            {
                self.include(operand, factor)
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => self.include(operand, -factor),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right) => {
                self.include(left, factor);
                self.include(right, if *op == BinaryOp::Add { factor } else { -factor });
            }
            ExprKind::Binary(BinaryOp::Multiply, left, right) if as_literal(left).and_then(scaled).is_some() => {
                self.include(right, factor * as_literal(left).unwrap_or(1));
            }
            _ => match self.terms.iter_mut().find(|(term, _)| *term == expr) {
                Some((_, sum)) => *sum += factor,
                None => self.terms.push((expr, factor)),
            },
        }
    }

    fn into_expr(mut self, place: &Place) -> Expr {
        self.terms.retain(|(_, factor)| *factor != 0);
        let is_wide = self.terms.iter().any(|(term, factor)| term.ty == Type::LONG || i32::try_from(*factor).is_err());
        let ty = if is_wide || (self.is_wide && !self.terms.is_empty()) {
            Type::LONG
        } else {
            literal(self.constant, place).ty
        };
        let number = |value: i128| Expr::int(value, ty.clone(), place);
        let multiple = |(term, factor): (&Expr, i128)| match (term.clone().convert(&ty), factor.abs()) {
            (term, 1) => (term, factor > 0),
            (term, size) => (Expr::binary(BinaryOp::Multiply, number(size), term), factor > 0),
        };
        let mut parts: Vec<(Expr, bool)> = self.terms.into_iter().map(multiple).collect();
        if parts.is_empty() {
            return number(self.constant);
        }
        if self.constant != 0 {
            parts.push((number(self.constant.abs()), self.constant > 0));
        }
        let (first, is_positive) = parts.remove(parts.iter().position(|(_, is_positive)| *is_positive).unwrap_or(0));
        let first = if is_positive { first } else { Expr::unary(UnaryOp::Negate, first) };
        parts.into_iter().fold(first, |sum, (part, is_positive)| {
            Expr::binary(if is_positive { BinaryOp::Add } else { BinaryOp::Subtract }, sum, part)
        })
    }
}

/// The sum of multiples of expressions, of which there is at least one.
pub fn combine(terms: &[(&Expr, i128)]) -> Expr {
    let mut sum = Linear::default();
    terms.iter().for_each(|(term, factor)| sum.include(term, *factor));
    sum.into_expr(&terms[0].0.place)
}

/// Of the narrowest type among `int` and `long` that holds it.
pub fn literal(value: i128, place: &Place) -> Expr {
    Expr::int(value, if i32::try_from(value).is_ok() { Type::INT } else { Type::LONG }, place)
}

pub fn as_literal(expr: &Expr) -> Option<i128> {
    match expr.kind {
        ExprKind::Int(value) => Some(value),
        _ => None,
    }
}

pub fn add(left: &Expr, right: &Expr) -> Expr {
    combine(&[(left, 1), (right, 1)])
}

pub fn subtract(left: &Expr, right: &Expr) -> Expr {
    combine(&[(left, 1), (right, -1)])
}

pub fn offset(expr: &Expr, amount: i128) -> Expr {
    add(expr, &literal(amount, &expr.place))
}

pub fn multiply(left: &Expr, right: &Expr) -> Expr {
    match (as_literal(left), as_literal(right)) {
        (Some(factor), _) => combine(&[(right, factor)]),
        (_, Some(factor)) => combine(&[(left, factor)]),
        _ => Expr::binary(BinaryOp::Multiply, left.clone().convert(&Type::LONG), right.clone().convert(&Type::LONG)),
    }
}

/// An operation on two integers, in the wider of their types.
pub fn integers(op: BinaryOp, left: &Expr, right: &Expr) -> Expr {
    let ty = if left.ty == Type::LONG || right.ty == Type::LONG { Type::LONG } else { Type::INT };
    Expr::binary(op, super::converted(left.clone(), &ty), super::converted(right.clone(), &ty))
}
