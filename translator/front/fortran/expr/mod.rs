//! Expressions, with Fortran's conversions made explicit.

mod arguments;
mod calls;
pub mod characters;
mod constants;
mod constructors;
mod designators;
mod inquiries;
pub mod intrinsics;
pub mod linear;
pub mod literals;
mod locations;
pub mod operators;
mod reductions;
mod reshaping;
pub mod value;

pub use calls::Actual;
pub use value::{Axis, Value};

use super::syntax::{Form, Syntax, Text};
use super::{Lowered, Lowering};
use crate::ir::{Diagnostic, Expr, ExprKind, Place, Type, UnaryOp};

pub fn intrinsic(name: impl Into<String>, arguments: Vec<Expr>, ty: Type, place: &Place) -> Expr {
    Expr::new(ExprKind::Intrinsic { name: name.into(), arguments }, ty, place)
}

pub fn has_call(expr: &Expr) -> bool {
    expr.any(&|part| matches!(part.kind, ExprKind::Call { .. }))
}

/// A small whole number of any numeric or logical type.
pub fn number(value: i128, ty: &Type, place: &Place) -> Expr {
    converted(Expr::int(value, Type::INT, place), ty)
}

pub fn zero(ty: &Type, place: &Place) -> Expr {
    match ty {
        Type::Text(length) => Expr::new(ExprKind::Text(vec![b' '; *length as usize]), ty.clone(), place),
        _ if ty.is_scalar() => number(0, ty, place),
        _ => Expr::new(ExprKind::Aggregate(Vec::new()), ty.clone(), place),
    }
}

pub fn select(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    let (ty, place) = (then.ty.clone(), condition.place.clone());
    let [condition, then, otherwise] =
        [converted(condition, &Type::Bool), then, converted(otherwise, &ty)].map(Box::new);
    Expr::new(ExprKind::Select { condition, then, otherwise }, ty, &place)
}

/// Converts as assignment does. A literal changes its type in place where that is exact.
pub fn converted(expr: Expr, ty: &Type) -> Expr {
    let place = expr.place.clone();
    match (&expr.kind, &expr.ty, ty) {
        (_, from, to) if from == to => expr,
        (ExprKind::Int(value), Type::Int(_), Type::Int(bytes)) if value.unsigned_abs() < 1 << (8 * bytes - 1) => {
            Expr::int(*value, ty.clone(), &place)
        }
        (ExprKind::Int(value @ (0 | 1)), _, Type::Bool | Type::Logical(_)) => Expr::int(*value, ty.clone(), &place),
        (ExprKind::Int(value), Type::Int(_), Type::Real(_)) => {
            let size = Expr::new(ExprKind::Real(format!("{}.0", value.abs())), ty.clone(), &place);
            if *value < 0 { Expr::unary(UnaryOp::Negate, size) } else { size }
        }
        (ExprKind::Convert(operand), Type::Logical(_), Type::Bool) if operand.ty == Type::Bool => (**operand).clone(),
        (ExprKind::Text(bytes), _, Type::Text(length)) => {
            let mut bytes = bytes.clone();
            bytes.resize(*length as usize, b' ');
            Expr::new(ExprKind::Text(bytes), ty.clone(), &place)
        }
        (_, Type::Complex(bytes), Type::Int(_) | Type::Real(_)) => {
            let part = Type::Real(*bytes);
            intrinsic("real_part", vec![expr], part, &place).convert(ty)
        }
        (_, Type::Int(_) | Type::Real(_), Type::Complex(bytes)) => {
            let part = Type::Real(*bytes);
            complex(converted(expr, &part), zero(&part, &place))
        }
        _ => expr.convert(ty),
    }
}

/// Both parts have one real type.
pub fn complex(real: Expr, imaginary: Expr) -> Expr {
    let (bytes, place) = (kind_of(&real.ty).unwrap_or(4), real.place.clone());
    intrinsic("make_complex", vec![real, imaginary], Type::Complex(bytes), &place)
}

pub fn kind_of(ty: &Type) -> Option<u8> {
    match ty {
        Type::Int(kind) | Type::Real(kind) | Type::Complex(kind) | Type::Logical(kind) => Some(*kind),
        Type::Text(_) => Some(1),
        _ => None,
    }
}

pub fn is_numeric(ty: &Type) -> bool {
    matches!(ty, Type::Int(_) | Type::Real(_) | Type::Complex(_))
}

pub fn is_logical(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Logical(_))
}

/// Whether intrinsic assignment converts between these types.
pub fn is_assignable(from: &Type, to: &Type) -> bool {
    from == to
        || (is_numeric(from) && is_numeric(to))
        || (is_logical(from) && is_logical(to))
        || matches!((from, to), (Type::Text(_), Type::Text(_)))
}

/// The type in which an operation on two numbers is done.
pub fn common_type(left: &Type, right: &Type) -> Option<Type> {
    Some(match (left, right) {
        (Type::Int(left), Type::Int(right)) => Type::Int(*left.max(right)),
        (Type::Int(_), other) | (other, Type::Int(_)) if is_numeric(other) => other.clone(),
        (Type::Real(left), Type::Real(right)) => Type::Real(*left.max(right)),
        (Type::Real(left) | Type::Complex(left), Type::Real(right) | Type::Complex(right)) => {
            Type::Complex(*left.max(right))
        }
        _ => return None,
    })
}

/// The error for code that no Fortran compiler would accept.
pub fn invalid(text: Text, why: impl std::fmt::Display) -> Diagnostic {
    text.error("syntax-error", format!("`{text}` {why}"))
}

impl<'a> Lowering<'a> {
    pub(super) fn value_of(&mut self, text: Text<'a>) -> Lowered<Value> {
        let syntax = self.parser.expression(text)?;
        self.value(&syntax)
    }

    pub(super) fn value(&mut self, syntax: &Syntax<'a>) -> Lowered<Value> {
        match &syntax.form {
            Form::Name | Form::Member(..) | Form::Apply(..) => self.designator_or_call(syntax),
            Form::Literal => self.literal(syntax.text).map(Value::from),
            Form::Complex(parts) => self.complex_literal(parts, syntax.text).map(Value::from),
            Form::Operation(operator, operands) => self.operation(operator, operands, syntax.text),
            Form::Parenthesised(inside) => Ok(Value { array: None, is_designator: false, ..self.value(inside)? }),
            Form::Constructor { ty, items } => self.array_constructor(*ty, items, syntax.text),
            Form::ImpliedDo { .. } | Form::Range(_) | Form::Keyword(..) | Form::Star => Err(syntax.text.malformed()),
        }
    }

    pub(super) fn scalar(&mut self, syntax: &Syntax<'a>) -> Lowered<Expr> {
        let value = self.value(syntax)?;
        if value.rank() > 0 {
            Err(invalid(syntax.text, "is an array where a scalar is needed"))
        } else {
            Ok(value.expr)
        }
    }

    pub(super) fn integer(&mut self, syntax: &Syntax<'a>) -> Lowered<Expr> {
        let value = self.scalar(syntax)?;
        match value.ty {
            Type::Int(_) => Ok(value),
            // Old compilers accept real subscripts and loop bounds.
            Type::Real(_) => Ok(value.convert(&self.default_integer())),
            _ => Err(invalid(syntax.text, "is not an integer")),
        }
    }

    pub(super) fn integer_of(&mut self, text: Text<'a>) -> Lowered<Expr> {
        let syntax = self.parser.expression(text)?;
        self.integer(&syntax)
    }

    pub(super) fn mask(&mut self, text: Text<'a>) -> Lowered<Value> {
        let value = self.value_of(text)?;
        if is_logical(&value.expr.ty) {
            Ok(value.map(|expr| converted(expr, &Type::Bool)))
        } else {
            Err(invalid(text, "is not logical"))
        }
    }

    pub(super) fn condition(&mut self, text: Text<'a>) -> Lowered<Expr> {
        let value = self.mask(text)?;
        if value.rank() > 0 { Err(invalid(text, "is an array where a scalar is needed")) } else { Ok(value.expr) }
    }

    /// The type in which a value of this type is stored.
    pub(super) fn stored_type(&self, ty: &Type) -> Type {
        if *ty == Type::Bool { Type::Logical(self.source.options.kinds.integer) } else { ty.clone() }
    }

    /// Applies an operation on scalars to each element of its operands.
    pub(super) fn elemental(
        &mut self,
        operands: Vec<Value>,
        text: Text<'a>,
        apply: impl FnOnce(&mut Self, Vec<Expr>) -> Lowered<Expr>,
    ) -> Lowered<Value> {
        let shaped = operands.iter().filter(|operand| operand.rank() > 0);
        let axes = shaped
            .min_by_key(|operand| !operand.axes.iter().all(Axis::is_dense))
            .map_or(Vec::new(), |first| first.axes.clone());
        let (mut setup, mut elements) = (Vec::new(), Vec::new());
        for mut operand in operands {
            if operand.rank() == 0 && !axes.is_empty() {
                operand = self.repeatable(operand);
            } else if operand.rank() != axes.len() {
                return Err(invalid(text, "has arrays of different rank"));
            }
            setup.extend(operand.setup);
            elements.push(operand.expr);
        }
        if axes.is_empty() {
            return apply(self, elements).map(Value::from);
        }
        let (statements, expr) = self.apart(|this| apply(this, elements))?;
        setup.extend(statements);
        Ok(Value { axes, setup, ..expr.into() })
    }
}
