//! Traces expressions. Integer arithmetic is kept exact; any other operation gives an atom.

use super::super::atoms::{Function, kind};
use super::super::polynomial::Polynomial;
use super::super::solver::Constraint;
use super::{Tracer, Value};
use crate::ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

fn is_truth(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Logical(_))
}

/// Whether a conversion changes no value that a subscript can have.
fn keeps_value(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (_, Type::Int(4..) | Type::Unsigned(4..)) => from.is_integer() || is_truth(from),
        (Type::Int(from), Type::Int(to)) => from <= to,
        _ => is_truth(from) && is_truth(to),
    }
}

impl<'a> Tracer<'a, '_> {
    pub(super) fn number(&mut self, expr: &'a Expr) -> Polynomial {
        let value = self.value(expr);
        self.as_number(value)
    }

    pub(super) fn condition(&mut self, expr: &'a Expr) -> Polynomial {
        let outer = std::mem::replace(&mut self.in_condition, true);
        let truth = self.number(expr);
        self.in_condition = outer;
        truth
    }

    pub(super) fn as_number(&mut self, value: Value) -> Polynomial {
        match value {
            Value::Number(number) => number,
            Value::Pointer(view) => {
                let operands = view.location.subscripts().chain(&view.location.pointer).cloned().collect();
                self.apply(Function::Exists(view.location.object.symbol), operands)
            }
        }
    }

    pub(super) fn value(&mut self, expr: &'a Expr) -> Value {
        let number = match &expr.kind {
            ExprKind::Int(value) => (*value).into(),
            ExprKind::Real(digits) => self.apply(Function::Named(digits.clone(), kind(&expr.ty)), Vec::new()),
            ExprKind::Variable(_) | ExprKind::Index { .. } | ExprKind::Member { .. } | ExprKind::Section { .. } => {
                return self.load(expr);
            }
            ExprKind::Address(operand) => return Value::Pointer(self.address(operand)),
            ExprKind::Convert(operand) if expr.ty.is_pointer() => return self.convert_pointer(operand, &expr.ty),
            ExprKind::Binary(op, left, right) if expr.ty.is_pointer() => return self.move_pointer(*op, left, right),
            ExprKind::Call { routine, arguments } => return self.call(*routine, arguments, expr),
            ExprKind::Bound { which, array, dimension } => self.bound(*which, array, *dimension),
            ExprKind::Exists(operand) => {
                let view = self.view(operand);
                self.as_number(Value::Pointer(view))
            }
            ExprKind::Convert(operand) => {
                let value = self.number(operand);
                self.convert(value, &operand.ty, &expr.ty)
            }
            ExprKind::Unary(op, operand) => {
                let value = self.number(operand);
                match op {
                    UnaryOp::Not => &-&value + 1,
                    UnaryOp::Negate if matches!(expr.ty, Type::Int(_)) => -&value,
                    _ => self.apply(Function::Named(format!("{op:?}"), kind(&expr.ty)), vec![value]),
                }
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => self.logical(*op, left, right),
            ExprKind::Binary(op, left, right) => {
                let operands = [self.number(left), self.number(right)];
                self.binary(*op, operands, &left.ty)
            }
            ExprKind::Select { condition, then, otherwise } => {
                let truth = self.condition(condition);
                match self.branch(&truth, |tracer| tracer.value(then), |tracer| tracer.value(otherwise)) {
                    (Value::Number(a), Value::Number(b)) => self.apply(Function::Select, vec![truth, a, b]),
                    _ => self.fresh(),
                }
            }
            ExprKind::Intrinsic { name, arguments } => {
                let operands = arguments.iter().map(|argument| self.intrinsic_argument(argument)).collect();
                self.apply(Function::Named(name.clone(), kind(&expr.ty)), operands)
            }
            ExprKind::Text(bytes) => self.apply(Function::Named(format!("{bytes:?}"), kind(&expr.ty)), Vec::new()),
            ExprKind::Absent | ExprKind::Aggregate(_) => {
                let operands = expr.operands().into_iter().map(|operand| self.number(operand)).collect();
                self.apply(Function::Named(String::new(), kind(&expr.ty)), operands)
            }
        };
        Value::Number(if number.is_tame() { number } else { self.fresh() })
    }

    fn intrinsic_argument(&mut self, argument: &'a Expr) -> Polynomial {
        match &argument.kind {
            ExprKind::Address(result) => {
                let stored = self.fresh();
                self.assign(result, Value::Number(stored.clone()));
                stored
            }
            _ if argument.ty.is_pointer() => {
                let view = self.pointer(argument);
                self.use_anyhow(view, argument, true);
                self.fresh()
            }
            _ => self.number(argument),
        }
    }

    fn convert(&mut self, value: Polynomial, from: &Type, to: &Type) -> Polynomial {
        let widens_unsigned = matches!((from, to), (Type::Unsigned(4), Type::Int(8) | Type::Unsigned(8)));
        let wraps = value.as_constant().is_some_and(|constant| constant >= 1 << 31) && kind(to).1 <= 4;
        if keeps_value(from, to) && !wraps && (!widens_unsigned || !has_large_factor(&value)) {
            return value;
        }
        if is_truth(to) && from.is_integer() {
            return self.binary(BinaryOp::NotEqual, [value, 0.into()], from);
        }
        self.apply(Function::Convert(kind(to)), vec![value])
    }

    /// Whether a polynomial is the value itself, which for an unsigned type may have wrapped around.
    pub(super) fn is_exact_value(&self, value: &Polynomial, ty: &Type) -> bool {
        !matches!(ty, Type::Unsigned(_))
            || !has_large_factor(value) && self.proves(&Constraint::at_most(&0.into(), value))
    }

    fn logical(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Polynomial {
        let first = self.number(left);
        let both = op == BinaryOp::And;
        let goes_on = if both { first.clone() } else { &-&first + 1 };
        let (second, _) = self.branch(&goes_on, |tracer| tracer.number(right), |_| Polynomial::default());
        let known = [&first, &second].map(|truth| self.trace.atoms.consequences(truth, both)).concat();
        let atom = self.trace.atoms.apply(Function::Integer(op), vec![first, second]);
        self.trace.atoms[atom].cases[usize::from(both)] = Some(known);
        atom.into()
    }

    fn binary(&mut self, op: BinaryOp, [left, right]: [Polynomial; 2], ty: &Type) -> Polynomial {
        use BinaryOp::*;
        let wraps = |value: &Polynomial| matches!(ty, Type::Unsigned(_)) && has_large_factor(value);
        let power_of_two = right.as_constant().filter(|bits| (0..31).contains(bits)).map(|bits| 1 << bits);
        if ty.is_integer() {
            let exact = match (op, power_of_two) {
                (Add, _) => Some(&left + &right),
                (Subtract, _) => Some(&left - &right),
                (Multiply, _) => Some(&left * &right),
                (ShiftLeft, Some(factor)) => Some(&left * factor),
                (Power, Some(4)) => Some(&left * &left),
                _ => None,
            };
            if let Some(exact) = exact.filter(|exact| !wraps(exact)) {
                return exact;
            }
            let is_ordinal = op.is_comparison() || matches!(op, Divide | Remainder | ShiftRight | BitAnd | Max | Min);
            if is_ordinal
                && self.is_exact_value(&left, ty)
                && self.is_exact_value(&right, ty)
                && let Some(result) = self.integer_function(op, &left, &right)
            {
                return result;
            }
        }
        let function = |op: BinaryOp| Function::Binary(op, kind(ty));
        // Under a loop directive, `x <= y` is taken for the opposite of `x > y`, although a NaN fails both.
        let is_ordered = self.directives > 0;
        match op {
            Greater => self.apply(function(Less), vec![right, left]),
            NotEqual => &-&self.apply(function(Equal), vec![left, right]) + 1,
            GreaterEqual if is_ordered => &-&self.apply(function(Less), vec![left, right]) + 1,
            LessEqual if is_ordered => &-&self.apply(function(Less), vec![right, left]) + 1,
            _ => self.apply(function(op), vec![left, right]),
        }
    }

    fn integer_function(&mut self, op: BinaryOp, left: &Polynomial, right: &Polynomial) -> Option<Polynomial> {
        use BinaryOp::*;
        let comparison = match op {
            Less => Constraint::less(left, right),
            LessEqual => Constraint::at_most(left, right),
            Greater => Constraint::less(right, left),
            GreaterEqual => Constraint::at_most(right, left),
            Equal => Constraint::equal(left, right),
            NotEqual => Constraint::equal(left, right).negated(),
            Max | Min => return Some(self.extreme(op, left, right)),
            _ => return self.division(op, left, right),
        };
        if let Some(truth) = comparison.decided() {
            return Some(i128::from(truth).into());
        }
        let atom = self.trace.atoms.apply(Function::Integer(op), vec![left.clone(), right.clone()]);
        self.trace.atoms[atom].cases = [Some(vec![comparison.negated()]), Some(vec![comparison])];
        Some(atom.into())
    }

    fn extreme(&mut self, op: BinaryOp, left: &Polynomial, right: &Polynomial) -> Polynomial {
        if let Some(difference) = (left - right).as_constant() {
            return if (difference > 0) == (op == BinaryOp::Max) { left } else { right }.clone();
        }
        let atom = self.trace.atoms.apply(Function::Integer(op), vec![left.clone(), right.clone()]);
        let result = Polynomial::from(atom);
        let fact = |operand| match op {
            BinaryOp::Max => Constraint::at_most(operand, &result),
            _ => Constraint::at_most(&result, operand),
        };
        self.trace.atoms[atom].facts = vec![fact(left), fact(right)];
        result
    }

    fn division(&mut self, op: BinaryOp, left: &Polynomial, right: &Polynomial) -> Option<Polynomial> {
        let is_natural = |tracer: &Self| tracer.proves(&Constraint::at_most(&0.into(), left));
        let divisor = match (op, right.as_constant()) {
            (BinaryOp::Divide | BinaryOp::Remainder, Some(divisor @ 1..)) => divisor,
            (BinaryOp::ShiftRight, Some(bits @ 0..31)) if is_natural(self) => 1 << bits,
            (BinaryOp::BitAnd, Some(mask @ 0..)) if (mask + 1).count_ones() == 1 && is_natural(self) => mask + 1,
            (BinaryOp::Divide | BinaryOp::Remainder, None) => {
                // The identity lets `(k / n) * n + k % n` cancel, and `a[k / n][k % n]` tell iterations apart.
                let operands = vec![left.clone(), right.clone()];
                let quotient = self.apply(Function::Integer(BinaryOp::Divide), operands);
                return Some(if op == BinaryOp::Divide { quotient } else { left - &(&quotient * right) });
            }
            _ => return None,
        };
        let quotient = match left.as_constant() {
            Some(constant) => (constant / divisor).into(),
            None => {
                let natural = is_natural(self);
                let function = if natural { Function::Quotient } else { Function::Integer(BinaryOp::Divide) };
                let atom = self.trace.atoms.apply(function, vec![left.clone(), divisor.into()]);
                let remainder = left - &(&Polynomial::from(atom) * divisor);
                let least = if natural { 0 } else { 1 - divisor };
                self.trace.atoms[atom].facts =
                    vec![Constraint::at_most(&least.into(), &remainder), Constraint::less(&remainder, &divisor.into())];
                atom.into()
            }
        };
        let wants_quotient = matches!(op, BinaryOp::Divide | BinaryOp::ShiftRight);
        Some(if wants_quotient { quotient } else { left - &(&quotient * divisor) })
    }
}

/// Unsigned arithmetic with such factors is meant to wrap around, as in a hash.
fn has_large_factor(value: &Polynomial) -> bool {
    value.terms().iter().any(|(atoms, factor)| factor.abs() >= if atoms.is_empty() { 1 << 31 } else { 1 << 16 })
}
