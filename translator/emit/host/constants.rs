//! Tests that the host compiler can make of a named constant whose value a kernel holds.

use crate::ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp, Unit};

/// Longer arrays are tested by their sum, since a statement has only so many lines.
const MOST_ELEMENTS: usize = 200;

/// A Fortran constant expression that is true while `name` has this value. It may call the intrinsics in `INTRINSICS`.
pub fn fortran_test(name: &str, value: &Expr, unit: &Unit) -> Option<String> {
    if let ExprKind::Aggregate(elements) = &resolved(value, unit).kind {
        let numbers: Vec<f64> = elements.iter().map(|element| number(element, unit)).collect::<Option<_>>()?;
        let tolerance = tolerance(value.ty.element()).filter(|_| !numbers.is_empty())?;
        let largest = numbers.iter().fold(0.0, |largest: f64, number| largest.max(number.abs()));
        if numbers.len() > MOST_ELEMENTS {
            let slack = largest * numbers.len() as f64 * tolerance.max(1e-14);
            return Some(format!("abs(sum(dble({name})) - ({})) <= {}", double(numbers.iter().sum()), double(slack)));
        }
        let list = numbers.iter().map(|number| double(*number)).collect::<Vec<_>>().join(", ");
        return Some(format!("all(abs(dble([{name}]) - [{list}]) <= {})", double(largest * tolerance)));
    }
    match (&value.ty, &resolved(value, unit).unconverted().kind) {
        (Type::Int(bytes), _) => {
            // The most negative integer of a kind has no literal.
            let value = value.constant(unit).filter(|value| value.unsigned_abs() < 1 << (8 * (*bytes).min(8) - 1))?;
            Some(format!("{name} == {value}{}", if i32::try_from(value).is_ok() { "" } else { "_8" }))
        }
        (Type::Logical(_) | Type::Bool, ExprKind::Int(truth)) => {
            Some(format!("{}{name}", if *truth == 0 { ".not. " } else { "" }))
        }
        (Type::Text(_), ExprKind::Text(text))
            if text.iter().all(|byte| (b' '..=b'~').contains(byte) && *byte != b'\\') =>
        {
            Some(format!("{name} == '{}'", String::from_utf8_lossy(text).replace('\'', "''")))
        }
        (ty, _) => {
            let value = number(value, unit)?;
            Some(format!("abs({name} - ({})) <= {}", double(value), double(value.abs() * tolerance(ty)?)))
        }
    }
}

pub const INTRINSICS: [&str; 4] = ["abs", "all", "dble", "sum"];

/// The compiler may round a constant expression differently from `number`.
fn tolerance(ty: &Type) -> Option<f64> {
    match ty {
        Type::Int(_) => Some(0.0),
        Type::Real(4) => Some(1e-6),
        Type::Real(_) => Some(1e-14),
        _ => None,
    }
}

fn double(number: f64) -> String {
    let number = if number.is_normal() { number } else { 0.0 };
    format!("{number:e}").replace('e', "d")
}

fn resolved<'a>(value: &'a Expr, unit: &'a Unit) -> &'a Expr {
    value.as_variable().and_then(|symbol| unit.symbols[symbol].constant()).map_or(value, |value| resolved(value, unit))
}

fn number(value: &Expr, unit: &Unit) -> Option<f64> {
    if value.ty.is_integer() {
        return Some(value.constant(unit)? as f64);
    }
    let exact = match &resolved(value, unit).kind {
        _ if !matches!(value.ty, Type::Real(_)) => return None,
        ExprKind::Real(digits) => digits.parse().ok()?,
        ExprKind::Convert(operand) => number(operand, unit)?,
        ExprKind::Unary(UnaryOp::Negate, operand) => -number(operand, unit)?,
        ExprKind::Binary(op, left, right) => operate(*op, number(left, unit)?, number(right, unit)?)?,
        ExprKind::Intrinsic { name, arguments } if arguments.len() == 1 => {
            function(name)?(number(&arguments[0], unit)?)
        }
        _ => return None,
    };
    Some(if value.ty == Type::Real(4) { f64::from(exact as f32) } else { exact })
        .filter(|number| number.is_normal() || *number == 0.0)
}

fn operate(op: BinaryOp, left: f64, right: f64) -> Option<f64> {
    Some(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        BinaryOp::Divide => left / right,
        BinaryOp::Power => left.powf(right),
        BinaryOp::Max => left.max(right),
        BinaryOp::Min => left.min(right),
        _ => return None,
    })
}

fn function(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name.trim_end_matches('f') {
        "abs" | "fabs" => f64::abs,
        "acos" => f64::acos,
        "asin" => f64::asin,
        "atan" => f64::atan,
        "cos" => f64::cos,
        "exp" => f64::exp,
        "log" => f64::ln,
        "sin" => f64::sin,
        "sqrt" => f64::sqrt,
        "tan" => f64::tan,
        _ => return None,
    })
}
