//! Intrinsic and defined operators.

use super::{Actual, Value, common_type, converted, invalid, is_logical, is_numeric};
use crate::front::fortran::syntax::{Syntax, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp};
use itertools::Itertools;

fn binary_op(operator: &str) -> Option<BinaryOp> {
    Some(match operator {
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Subtract,
        "*" => BinaryOp::Multiply,
        "/" => BinaryOp::Divide,
        "**" => BinaryOp::Power,
        "==" | ".eqv." => BinaryOp::Equal,
        "/=" | ".neqv." | ".xor." => BinaryOp::NotEqual,
        "<" => BinaryOp::Less,
        "<=" => BinaryOp::LessEqual,
        ">" => BinaryOp::Greater,
        ">=" => BinaryOp::GreaterEqual,
        ".and." => BinaryOp::And,
        ".or." => BinaryOp::Or,
        _ => return None,
    })
}

fn is_intrinsic(operator: &str, operands: &[Value]) -> bool {
    let all = |test: fn(&Type) -> bool| operands.iter().all(|operand| test(&operand.expr.ty));
    let are_texts = all(|ty| matches!(ty, Type::Text(_)));
    let conform = operands.iter().map(Value::rank).filter(|&rank| rank > 0).all_equal();
    conform
        && match (operator, operands.len()) {
            ("+" | "-", _) | ("*" | "/" | "**", 2) => all(is_numeric),
            ("==" | "/=", 2) => all(is_numeric) || are_texts,
            ("<" | "<=" | ">" | ">=", 2) => all(|ty| matches!(ty, Type::Int(_) | Type::Real(_))) || are_texts,
            (".not.", 1) | (".and." | ".or." | ".eqv." | ".neqv." | ".xor.", 2) => all(is_logical),
            ("//", 2) => are_texts,
            _ => false,
        }
}

/// An intrinsic operation on two scalars that have types for which it is defined.
pub fn apply_binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    // `x**2.0` is one multiplication, rounded as `pow` rounds it.
    if op == BinaryOp::Power
        && matches!(&right.kind, ExprKind::Real(digits) if digits.parse() == Ok(2.0))
        && let Some(ty @ Type::Real(_)) = common_type(&left.ty, &right.ty)
    {
        return Expr::binary(op, converted(left, &ty), Expr::int(2, Type::INT, &right.place));
    }
    let ty = match (&left.ty, &right.ty) {
        (Type::Text(left), Type::Text(right)) => Type::Text(*left.max(right)),
        (Type::Real(_) | Type::Complex(_), Type::Int(_)) if op == BinaryOp::Power => {
            return Expr::binary(op, left, right);
        }
        (left, right) => common_type(left, right).unwrap_or(Type::Bool),
    };
    Expr::binary(op, converted(left, &ty), converted(right, &ty))
}

fn apply_unary(operator: &str, operand: Expr) -> Expr {
    match (operator, &operand.kind) {
        ("-", ExprKind::Int(value)) => Expr { kind: ExprKind::Int(-value), ..operand },
        ("-", _) => Expr::unary(UnaryOp::Negate, operand),
        ("+", _) => operand,
        _ => Expr::unary(UnaryOp::Not, converted(operand, &Type::Bool)),
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn operation(&mut self, operator: &str, operands: &[Syntax<'a>], text: Text<'a>) -> Lowered<Value> {
        let mut values = Vec::new();
        for operand in operands {
            values.push(self.value(operand)?);
        }
        self.operate(operator, operands, values, text)
    }

    fn operate(
        &mut self,
        operator: &str,
        operands: &[Syntax<'a>],
        values: Vec<Value>,
        text: Text<'a>,
    ) -> Lowered<Value> {
        if !is_intrinsic(operator, &values) {
            let actuals: Vec<Actual> =
                operands.iter().zip(values).map(|(syntax, value)| Actual::new(syntax, value)).collect();
            let called = self.defined_operation(&format!("operator({operator})"), &actuals, text)?;
            return called.ok_or_else(|| invalid(text, format!("has operands for which `{operator}` is not defined")));
        }
        if operator == "//" {
            return self.concatenation(values, text);
        }
        self.elemental(values, text, |_, mut elements| {
            let mut result = match (elements.pop(), elements.pop(), binary_op(operator)) {
                (Some(right), Some(left), Some(op)) => apply_binary(op, left, right),
                (Some(operand), None, _) => apply_unary(operator, operand),
                _ => return Err(text.malformed()),
            };
            result.place = text.place();
            Ok(result)
        })
    }
}
