//! Evaluates constant expressions.

use super::linear::literal;
use super::value::array_of;
use super::{Value, converted, invalid, is_assignable};
use crate::front::fortran::syntax::Text;
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{BinaryOp, Expr, ExprKind, Layout, Type, UnaryOp};
use std::cmp::Ordering;

/// The most elements of a constant array.
const LONGEST: i128 = 1 << 20;

/// Truth values are integers.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Number {
    Int(i128),
    Real(f64),
}

use Number::{Int, Real};
use std::sync::Arc;

impl Number {
    fn real(self) -> f64 {
        match self {
            Int(value) => value as f64,
            Real(value) => value,
        }
    }

    fn to(self, ty: &Type) -> Option<Number> {
        Some(match (self, ty) {
            (_, Type::Real(4)) => Real((self.real() as f32).into()),
            (_, Type::Real(_)) => Real(self.real()),
            (Int(value), Type::Int(bytes)) => Int(value << (128 - 8 * bytes) >> (128 - 8 * bytes)),
            (Real(value), Type::Int(_)) => Int(value as i128).to(ty)?,
            (Int(value), Type::Bool | Type::Logical(_)) => Int((value != 0).into()),
            _ => return None,
        })
    }
}

fn binary(op: BinaryOp, left: Number, right: Number) -> Option<Number> {
    use BinaryOp::*;
    if op.is_comparison() {
        return Some(Int(match left.partial_cmp(&right)? {
            Ordering::Less => matches!(op, Less | LessEqual | NotEqual),
            Ordering::Equal => matches!(op, Equal | LessEqual | GreaterEqual),
            Ordering::Greater => matches!(op, Greater | GreaterEqual | NotEqual),
        }
        .into()));
    }
    Some(match (op, left, right) {
        (Max, ..) => {
            if left > right {
                left
            } else {
                right
            }
        }
        (Min, ..) => {
            if left < right {
                left
            } else {
                right
            }
        }
        (_, Int(left), Int(right)) => Int(match op {
            Add => left.checked_add(right)?,
            Subtract => left.checked_sub(right)?,
            Multiply => left.checked_mul(right)?,
            Divide => left.checked_div(right)?,
            Remainder => left.checked_rem(right)?,
            Power => left.checked_pow(right.try_into().ok()?)?,
            And | BitAnd => left & right,
            Or | BitOr => left | right,
            BitXor => left ^ right,
            _ => return None,
        }),
        (Add, ..) => Real(left.real() + right.real()),
        (Subtract, ..) => Real(left.real() - right.real()),
        (Multiply, ..) => Real(left.real() * right.real()),
        (Divide, ..) => Real(left.real() / right.real()),
        (Power, ..) => Real(left.real().powf(right.real())),
        _ => return None,
    })
}

fn function(name: &str, arguments: &[Number], bits: u32) -> Option<Number> {
    let unsigned = |value: i128| value & ((1 << bits) - 1);
    let count = |count: i128| u32::try_from(count).ok().filter(|count| *count <= bits);
    Some(match (name, arguments) {
        ("abs", &[Int(x)]) => Int(x.abs()),
        ("modulo", &[Int(x), Int(y)]) => Int((x.checked_rem(y)? + y) % y),
        ("sign", &[Int(x), Int(y)]) => Int(if y < 0 { -x.abs() } else { x.abs() }),
        ("ishft" | "shiftl", &[Int(x), Int(by)]) if by >= 0 => Int(x << count(by)?),
        ("ishft", &[Int(x), Int(by)]) => Int(unsigned(x) >> count(-by)?),
        ("shiftr", &[Int(x), Int(by)]) => Int(unsigned(x) >> count(by)?),
        ("ibset", &[Int(x), Int(bit)]) => Int(x | 1 << count(bit)?),
        ("sign", &[Real(x), Real(y)]) => Real(x.copysign(y)),
        ("atan2", &[Real(y), Real(x)]) => Real(y.atan2(x)),
        ("fmod", &[Real(x), Real(y)]) => Real(x % y),
        (_, &[Real(x)]) => Real(match name {
            "abs" => x.abs(),
            "sqrt" => x.sqrt(),
            "exp" => x.exp(),
            "log" => x.ln(),
            "log10" => x.log10(),
            "sin" => x.sin(),
            "cos" => x.cos(),
            "tan" => x.tan(),
            "asin" => x.asin(),
            "acos" => x.acos(),
            "atan" => x.atan(),
            "sinh" => x.sinh(),
            "cosh" => x.cosh(),
            "tanh" => x.tanh(),
            "floor" => x.floor(),
            "ceil" => x.ceil(),
            "round" => x.round(),
            "trunc" => x.trunc(),
            _ => return None,
        }),
        _ => return None,
    })
}

pub fn real_constant(value: f64, ty: &Type, place: &crate::ir::Place) -> Expr {
    let digits = if *ty == Type::Real(4) { format!("{:?}", value.abs() as f32) } else { format!("{:?}", value.abs()) };
    let size = Expr::new(ExprKind::Real(digits), ty.clone(), place);
    if value.is_sign_negative() { Expr::unary(UnaryOp::Negate, size) } else { size }
}

impl<'a> Lowering<'a> {
    /// The value of a constant integer or logical expression.
    pub fn known(&self, expr: &Expr) -> Option<i128> {
        match self.evaluate(expr)? {
            Int(value) => Some(value),
            Real(_) => None,
        }
    }

    fn evaluate(&self, expr: &Expr) -> Option<Number> {
        let value = match &expr.kind {
            ExprKind::Int(value) => Int(*value),
            ExprKind::Real(digits) if expr.ty == Type::Real(4) => Real(digits.parse::<f32>().ok()?.into()),
            ExprKind::Real(digits) => Real(digits.parse().ok()?),
            ExprKind::Variable(_) | ExprKind::Index { .. } | ExprKind::Member { .. } => {
                self.evaluate(self.constant_part(expr)?)?
            }
            ExprKind::Convert(operand) => self.evaluate(operand)?,
            ExprKind::Unary(op, operand) => match (op, self.evaluate(operand)?) {
                (UnaryOp::Negate, Int(value)) => Int(-value),
                (UnaryOp::Not, Int(value)) => Int(1 - value),
                (UnaryOp::BitNot, Int(value)) => Int(!value),
                (_, Real(value)) => Real(-value),
            },
            ExprKind::Binary(op, left, right) => binary(*op, self.evaluate(left)?, self.evaluate(right)?)?,
            ExprKind::Select { condition, then, otherwise } => {
                self.evaluate(if self.known(condition)? != 0 { then } else { otherwise })?
            }
            ExprKind::Intrinsic { name, arguments } => {
                let arguments: Vec<Number> =
                    arguments.iter().map(|argument| self.evaluate(argument)).collect::<Option<_>>()?;
                function(name, &arguments, 8 * u32::from(super::kind_of(&expr.ty)?))?
            }
            _ => return None,
        };
        value.to(&expr.ty)
    }

    /// The expression that a named constant, or an element or a component of one, stands for.
    pub(super) fn constant_part<'e>(&'e self, designator: &'e Expr) -> Option<&'e Expr> {
        let (base, position) = match &designator.kind {
            ExprKind::Variable(symbol) => return self.unit.symbols[*symbol].constant(),
            ExprKind::Member { base, field } => (base, *field),
            ExprKind::Index { base, subscripts } => {
                let mut position = 0;
                for (subscript, (lower, upper)) in subscripts.iter().zip(self.constant_bounds(&base.ty)?).rev() {
                    let subscript = self.known(subscript).filter(|subscript| (lower..=upper).contains(subscript))?;
                    position = position * (upper - lower + 1) + subscript - lower;
                }
                (base, position as usize)
            }
            _ => return None,
        };
        let mut whole = &**base;
        loop {
            match &whole.kind {
                ExprKind::Aggregate(parts) => return parts.get(position),
                _ => whole = self.constant_part(whole)?,
            }
        }
    }

    pub fn is_constant(&self, expr: &Expr) -> bool {
        !expr.any(&|part| match part.kind {
            ExprKind::Variable(symbol) => self.unit.symbols[symbol].constant().is_none(),
            ExprKind::Call { .. } => true,
            _ => false,
        })
    }

    /// Works out the parts of a constant that a C++ compiler could not, or not to the same bits. Names are kept.
    pub fn folded(&self, mut expr: Expr) -> Expr {
        expr.rewrite(&mut |part| {
            if matches!(part.kind, ExprKind::Index { .. } | ExprKind::Member { .. }) {
                if let Some(value) = self.constant_part(part).filter(|value| !value.ty.is_array()) {
                    *part = value.clone();
                }
                return;
            }
            let is_plain = match &part.kind {
                ExprKind::Intrinsic { .. } | ExprKind::Select { .. } => false,
                ExprKind::Binary(BinaryOp::Power | BinaryOp::Max | BinaryOp::Min, ..) => false,
                _ => !part.ty.is_integer() || part.constant(&self.unit).is_some(),
            };
            if !is_plain {
                *part = self.evaluated(part.clone());
            }
        });
        expr
    }

    /// A constant as a literal, if its value can be worked out.
    pub(super) fn evaluated(&self, expr: Expr) -> Expr {
        match self.evaluate(&expr) {
            Some(Int(value)) => Expr { kind: ExprKind::Int(value), ..expr },
            Some(Real(value)) if value.is_finite() => real_constant(value, &expr.ty, &expr.place),
            _ => expr,
        }
    }

    pub fn checked_count(&self, count: i128, text: Text) -> Lowered<usize> {
        if count > LONGEST {
            return Err(text.unsupported(format!("a constant array of more than {LONGEST} elements")));
        }
        Ok(count.max(0) as usize)
    }

    /// The elements of a value in storage order, if its shape is constant and they need no statements.
    pub fn elements(&self, value: &Value, text: Text) -> Lowered<Option<Vec<Expr>>> {
        let extents: Option<Vec<i128>> = value.axes.iter().map(|axis| self.known(&self.extent(axis))).collect();
        let Some(extents) = extents.filter(|_| value.setup.is_empty()) else { return Ok(None) };
        let count = self.checked_count(extents.iter().fold(1, |count, extent| extent.saturating_mul(count)), text)?;
        let place = &value.expr.place;
        let element = |number: usize| {
            let positions = extents.iter().scan(number as i128, |rest, extent| {
                let position = *rest % extent;
                *rest /= extent;
                Some(literal(position, place))
            });
            self.folded(Value::from(value.expr.clone()).at(&positions.collect::<Vec<_>>()).expr)
        };
        Ok(Some((0..count).map(element).collect()))
    }

    /// The value of a constant of a declared type, whose length or last bounds may be left to the value.
    pub fn constant_value(&mut self, text: Text<'a>, declared: &Type) -> Lowered<Expr> {
        let was_constant = std::mem::replace(&mut self.is_in_constant, true);
        let lowered = self.apart(|this| this.value_of(text));
        self.is_in_constant = was_constant;
        let (statements, value) = lowered?;
        if self.stand_ins.iter().any(|constant| value.expr.mentions(*constant)) {
            return Err(invalid(text, "makes a constant depend on itself"));
        }
        let element = match declared.element() {
            Type::Opaque(_) => self
                .length_of(&value)
                .and_then(|length| self.known(&length))
                .map_or(value.expr.ty.clone(), |length| Type::Text(length as u32)),
            element => element.clone(),
        };
        if !is_assignable(&value.expr.ty, &element) {
            return Err(invalid(text, "has the wrong type"));
        }
        let value = value.map(|expr| converted(expr, &element));
        let refusal = || text.unsupported(format!("the constant `{text}`"));
        let elements = self.elements(&value, text)?.filter(|_| statements.is_empty() && self.is_constant(&value.expr));
        let mut elements = elements.ok_or_else(refusal)?;
        let Some(array) = declared.as_array() else {
            return elements.pop().filter(|_| value.rank() == 0).ok_or_else(refusal);
        };
        let mut array = array.clone();
        if array.layout == Layout::AssumedSize {
            let Type::Array(shaped) = array_of(element.clone(), value.axes.iter().map(|axis| self.extent(axis))) else {
                return Err(refusal());
            };
            for (dimension, given) in array.dimensions.iter_mut().zip(shaped.dimensions.iter().cloned()) {
                let ends = dimension.lower.as_ref().zip(given.upper.as_ref());
                dimension.upper =
                    ends.map(|(lower, extent)| super::linear::offset(&super::linear::add(lower, extent), -1));
            }
        }
        let ty = Type::Array(Arc::new(crate::ir::ArrayType { element, layout: Layout::Explicit, ..array }));
        let bounds = self.constant_bounds(&ty).ok_or_else(refusal)?;
        let count = bounds.iter().fold(1i128, |count, (lower, upper)| count.saturating_mul((upper - lower + 1).max(0)));
        let count = self.checked_count(count, text)?;
        if value.rank() == 0 {
            elements = vec![elements.remove(0); count];
        } else if elements.len() != count {
            return Err(invalid(text, "has the wrong shape"));
        }
        Ok(Expr::new(ExprKind::Aggregate(elements), ty, &text.place()))
    }
}
