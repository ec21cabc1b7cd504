//! C's promotions and conversions.

use super::super::types::pointer_to;
use super::super::{Lowered, Lowerer, invalid};
use super::intrinsic;
use crate::ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

pub fn is_arithmetic(ty: &Type) -> bool {
    ty.is_scalar() && !ty.is_pointer()
}

/// The usual arithmetic conversions, for promoted operands.
pub fn common_type(left: &Type, right: &Type) -> Type {
    use Type::{Complex, Int, Real, Unsigned};
    match (left, right) {
        (Complex(a), Complex(b) | Real(b)) | (Real(a), Complex(b)) => Complex(*a.max(b)),
        (Real(a), Real(b)) => Real(*a.max(b)),
        (Complex(_) | Real(_), _) => left.clone(),
        (_, Complex(_) | Real(_)) => right.clone(),
        (Int(a), Int(b)) => Int(*a.max(b)),
        (Int(signed), Unsigned(unsigned)) | (Unsigned(unsigned), Int(signed)) if signed > unsigned => Int(*signed),
        (Int(a) | Unsigned(a), Int(b) | Unsigned(b)) => Unsigned(*a.max(b)),
        _ => left.clone(),
    }
}

pub fn decayed(value: Expr) -> Expr {
    let Type::Row { element, .. } = &value.ty else { return value };
    let ty = pointer_to((**element).clone());
    if matches!(value.kind, ExprKind::Text(_)) { Expr { ty, ..value } } else { value.convert(&ty) }
}

/// Whether a scalar differs from zero.
pub fn truth(value: Expr) -> Lowered<Expr> {
    if !value.ty.is_scalar() {
        return Err(invalid(&value.place, "a number or a pointer is needed here"));
    }
    Ok(cast(value, &Type::Bool))
}

fn holds(ty: &Type, value: i128) -> bool {
    match ty {
        Type::Int(bytes) => value.unsigned_abs() < 1 << (8 * bytes - 1),
        Type::Unsigned(bytes) => (0..1 << (8 * bytes)).contains(&value),
        Type::Char => (0..128).contains(&value),
        Type::Pointer(_) => value == 0,
        _ => false,
    }
}

/// Converts between scalar types. A literal simply takes the new type where that keeps its value.
pub fn cast(value: Expr, ty: &Type) -> Expr {
    let place = value.place.clone();
    let literal = |kind| Expr::new(kind, ty.clone(), &place);
    match (&value.kind, &value.ty, ty) {
        (_, from, _) if from == ty => value,
        (ExprKind::Convert(operand), Type::Int(_), _) if operand.ty == Type::Bool && is_arithmetic(ty) => {
            cast((**operand).clone(), ty)
        }
        (ExprKind::Int(number), _, Type::Bool) => literal(ExprKind::Int((*number != 0).into())),
        (ExprKind::Int(number), ..) if holds(ty, *number) => literal(ExprKind::Int(*number)),
        (ExprKind::Int(number @ 0..0x100_0000), _, Type::Real(_)) => literal(ExprKind::Real(format!("{number}.0"))),
        // gcc spells the limits of `double` as `long double` literals with a cast.
        (ExprKind::Real(digits), Type::Real(16), Type::Real(8)) => literal(ExprKind::Real(digits.clone())),
        (ExprKind::Unary(UnaryOp::Negate, operand), Type::Int(4), Type::Real(_) | Type::Int(8))
            if matches!(operand.kind, ExprKind::Int(1..)) =>
        {
            Expr::unary(UnaryOp::Negate, cast((**operand).clone(), ty))
        }
        (_, from, Type::Bool) => {
            let zero = cast(Expr::int(0, Type::INT, &place), from);
            Expr::binary(BinaryOp::NotEqual, value, zero)
        }
        (_, Type::Complex(_), Type::Complex(_)) => value.convert(ty),
        (_, Type::Complex(bytes), _) => {
            cast(intrinsic("real_part", vec![value.clone()], Type::Real(*bytes), &place), ty)
        }
        (_, _, Type::Complex(bytes)) => cast(value, &Type::Real(*bytes)).convert(ty),
        _ => value.convert(ty),
    }
}

impl Lowerer<'_> {
    /// As by assignment or by a cast.
    pub(in crate::front::c) fn converted(&self, value: Expr, ty: &Type) -> Lowered<Expr> {
        let fractional = |ty: &Type| matches!(ty, Type::Real(_) | Type::Complex(_));
        let mixes = value.ty.is_pointer() && fractional(ty) || fractional(&value.ty) && ty.is_pointer();
        if value.ty == *ty || value.ty.is_scalar() && ty.is_scalar() && !mixes {
            return Ok(cast(value, ty));
        }
        self.check_type(&value.ty, "this value", &value.place)?;
        Err(invalid(&value.place, "this value cannot be converted to the type that is needed"))
    }

    pub(in crate::front::c) fn bit_width(&self, value: &Expr) -> Option<u32> {
        let ExprKind::Member { base, field } = &value.kind else { return None };
        let Type::Record(record) = base.ty else { return None };
        self.unit.records[record].fields[*field].bits
    }

    pub(in crate::front::c) fn promoted(&self, value: Expr) -> Expr {
        let narrow = matches!(value.ty, Type::Bool | Type::Char | Type::Int(..4) | Type::Unsigned(..4));
        if narrow || self.bit_width(&value).is_some_and(|bits| bits < 32) { cast(value, &Type::INT) } else { value }
    }

    /// The value of a bit-field as one that is no longer promoted for its width.
    pub(super) fn without_width(&self, value: Expr) -> Expr {
        if self.bit_width(&value).is_some() { self.promoted(value) } else { value }
    }

    /// Brings two numbers to their common type.
    pub(in crate::front::c) fn balanced(&self, left: Expr, right: Expr) -> Lowered<(Expr, Expr)> {
        if let Some(other) = [&left, &right].into_iter().find(|operand| !is_arithmetic(&operand.ty)) {
            return Err(invalid(&other.place, "a number is needed here"));
        }
        let (left, right) = (self.promoted(left), self.promoted(right));
        let ty = common_type(&left.ty, &right.ty);
        Ok((cast(left, &ty), cast(right, &ty)))
    }

    /// Brings the operands of a comparison, or the sides of `?:`, to one type.
    pub(super) fn matched(&self, left: Expr, right: Expr) -> Lowered<(Expr, Expr)> {
        let is_null = |operand: &Expr| operand.kind == ExprKind::Int(0);
        let ty = match (left.ty.is_pointer(), right.ty.is_pointer()) {
            (false, false) if is_arithmetic(&left.ty) => return self.balanced(left, right),
            (true, true) if is_null(&left) || right.ty.indexed() == Some(&Type::Void) && !is_null(&right) => {
                right.ty.clone()
            }
            (false, true) => right.ty.clone(),
            _ => left.ty.clone(),
        };
        Ok((self.converted(left, &ty)?, self.converted(right, &ty)?))
    }
}
