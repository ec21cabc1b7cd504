//! A signed integer as a sum of terms with constant factors.

use crate::ir::*;
use itertools::Itertools;

#[derive(Clone, Default, PartialEq)]
pub struct Affine {
    /// Each is a variable, or anything else that is not such a sum. No factor is zero.
    pub terms: Vec<(Expr, i128)>,
    pub constant: i128,
}

impl Affine {
    /// `None` for a type in which sums wrap around.
    pub fn of(expr: &Expr) -> Option<Affine> {
        let Type::Int(bytes @ (4 | 8)) = expr.ty else { return None };
        let sum = match &expr.kind {
            ExprKind::Int(value) => Some(Affine::number(*value)),
            ExprKind::Convert(operand) if matches!(operand.ty, Type::Int(from) if from <= bytes) => Affine::of(operand),
            ExprKind::Unary(UnaryOp::Negate, operand) => Some(Affine::default().plus(-1, &Affine::of(operand)?)),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply), left, right) => {
                let (left, right) = (Affine::of(left)?, Affine::of(right)?);
                match op {
                    BinaryOp::Add => Some(left.plus(1, &right)),
                    BinaryOp::Subtract => Some(left.plus(-1, &right)),
                    _ if left.terms.is_empty() => Some(Affine::default().plus(left.constant, &right)),
                    _ => right.terms.is_empty().then(|| Affine::default().plus(right.constant, &left)),
                }
            }
            _ => None,
        };
        Some(sum.filter(Affine::is_small).unwrap_or_else(|| Affine::term(expr.clone())))
    }

    pub fn number(constant: i128) -> Affine {
        Affine { terms: Vec::new(), constant }
    }

    pub fn term(expr: Expr) -> Affine {
        Affine { terms: vec![(expr, 1)], constant: 0 }
    }

    pub fn is_small(&self) -> bool {
        self.constant.abs() < 1 << 30 && self.terms.iter().all(|(_, factor)| factor.abs() < 1 << 10)
    }

    pub fn plus(mut self, times: i128, other: &Affine) -> Affine {
        self.constant = self.constant.saturating_add(times.saturating_mul(other.constant));
        for (term, factor) in &other.terms {
            let added = times.saturating_mul(*factor);
            match self.terms.iter_mut().find(|(known, _)| known == term) {
                Some((_, total)) => *total = total.saturating_add(added),
                None => self.terms.push((term.clone(), added)),
            }
        }
        self.terms.retain(|(_, factor)| *factor != 0);
        self
    }

    /// Puts sums in the place of terms. `value` is given each term and its factor.
    pub fn replaced(&self, value: impl Fn(&Expr, i128) -> Option<Affine>) -> Affine {
        self.terms.iter().fold(Affine::number(self.constant), |sum, (term, factor)| {
            sum.plus(*factor, &value(term, *factor).unwrap_or_else(|| Affine::term(term.clone())))
        })
    }

    /// The terms that pass a test, without the constant.
    pub fn only(&self, test: impl Fn(&Expr, i128) -> bool) -> Affine {
        Affine { terms: self.terms.iter().filter(|(term, factor)| test(term, *factor)).cloned().collect(), constant: 0 }
    }

    /// The factor of one term, and the rest.
    pub fn split(&self, wanted: &Expr) -> (i128, Affine) {
        let factor = self.terms.iter().find(|(term, _)| term == wanted).map_or(0, |(_, factor)| *factor);
        (factor, self.clone().plus(-factor, &Affine::term(wanted.clone())))
    }

    pub fn has(&self, wanted: &Expr) -> bool {
        self.terms.iter().any(|(term, _)| term == wanted)
    }

    pub fn differs_by_constant(&self, other: &Affine) -> bool {
        self.clone().plus(-1, other).terms.is_empty()
    }

    pub fn to_expr(&self, ty: &Type, place: &Place) -> Expr {
        let number = |value: i128| Expr::int(value.abs(), ty.clone(), place);
        let scaled = |(term, factor): &(Expr, i128)| match term.clone().convert(ty) {
            term if factor.abs() == 1 => (term, *factor > 0),
            term => (Expr::binary(BinaryOp::Multiply, number(*factor), term), *factor > 0),
        };
        let constant = (self.constant != 0).then(|| (number(self.constant), self.constant > 0));
        let mut parts = self.terms.iter().map(scaled).chain(constant).collect_vec();
        let first = match parts.iter().position(|(_, is_added)| *is_added) {
            Some(position) => parts.remove(position).0,
            None if self.terms.is_empty() => return Expr::int(self.constant, ty.clone(), place),
            None => Expr::unary(UnaryOp::Negate, parts.remove(0).0),
        };
        parts.into_iter().fold(first, |sum, (part, is_added)| {
            Expr::binary(if is_added { BinaryOp::Add } else { BinaryOp::Subtract }, sum, part)
        })
    }
}
