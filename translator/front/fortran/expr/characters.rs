//! Character values. One whose length is known only at run time has the type of the longest it can be.

use super::linear::{add, literal};
use super::{Axis, Value, intrinsic, invalid};
use crate::front::fortran::syntax::{Syntax, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{BinaryOp, Expr, ExprKind, Type};

pub const SUBSTRING: &str = "substring";

fn capacity(ty: &Type) -> Option<u32> {
    match ty {
        Type::Text(length) => Some(*length),
        _ => None,
    }
}

impl<'a> Lowering<'a> {
    /// `None` unless the value is of type character.
    pub fn length_of(&self, value: &Value) -> Option<Expr> {
        let capacity = capacity(&value.expr.ty)?;
        Some(value.length.clone().unwrap_or_else(|| literal(capacity.into(), &value.expr.place)))
    }

    pub(super) fn substring(
        &mut self,
        whole: Value,
        range: &[Option<Box<Syntax<'a>>>; 3],
        text: Text<'a>,
    ) -> Lowered<Value> {
        let place = text.place();
        let (Some(longest), Some(end), None) = (capacity(&whole.expr.ty), self.length_of(&whole), &range[2]) else {
            return Err(text.malformed());
        };
        let first = range[0].as_ref().map_or(Ok(literal(1, &place)), |first| self.integer(first))?;
        let last = range[1].as_ref().map_or(Ok(end), |last| self.integer(last))?;
        let length = self.extent(&Axis::between(first.clone(), last.clone()));
        let fixed =
            self.known(&length).and_then(|length| u32::try_from(length).ok()).filter(|length| *length <= longest);
        let ty = Type::Text(fixed.unwrap_or(longest));
        let name = format!("{SUBSTRING}<{}>", fixed.unwrap_or(longest));
        let part = whole.map(|whole| intrinsic(name, vec![whole, first, last], ty, &place));
        Ok(Value { length: fixed.is_none().then_some(length), ..part })
    }

    pub(super) fn concatenation(&mut self, operands: Vec<Value>, text: Text<'a>) -> Lowered<Value> {
        let lengths: Vec<Expr> = operands.iter().filter_map(|operand| self.length_of(operand)).collect();
        let [left_length, right_length] = &lengths[..] else { return Err(text.malformed()) };
        let length = operands.iter().any(|operand| operand.length.is_some()).then(|| add(left_length, right_length));
        let joined = self.elemental(operands, text, |this, parts| {
            let total = parts.iter().filter_map(|part| capacity(&part.ty)).try_fold(0u32, u32::checked_add);
            let ty = Type::Text(total.ok_or_else(|| invalid(text, "is too long"))?);
            let constants = parts.iter().map(|part| this.text_constant(part)).collect::<Option<Vec<_>>>();
            Ok(match constants.filter(|_| length.is_none()) {
                Some(constants) => Expr::new(ExprKind::Text(constants.concat()), ty, &text.place()),
                None => intrinsic("joined", [parts, vec![left_length.clone()]].concat(), ty, &text.place()),
            })
        })?;
        Ok(Value { length, ..joined })
    }

    pub fn text_constant(&self, expr: &Expr) -> Option<Vec<u8>> {
        match &expr.kind {
            ExprKind::Text(bytes) => Some(bytes.clone()),
            _ => self.text_constant(self.constant_part(expr)?),
        }
    }

    pub(super) fn trimmed(&mut self, string: Value) -> Value {
        let place = string.expr.place.clone();
        match self.text_constant(&string.expr) {
            Some(bytes) => super::literals::text_constant(bytes.trim_ascii_end().to_vec(), &place).into(),
            None => {
                let string = self.repeatable(string);
                Value { length: Some(intrinsic("len_trim", vec![string.expr.clone()], Type::INT, &place)), ..string }
            }
        }
    }

    pub(super) fn repeated(&mut self, string: &Value, times: &Expr, text: Text<'a>) -> Lowered<Value> {
        let parts = self.text_constant(&string.expr).zip(self.known(times));
        let (bytes, times) = parts.ok_or_else(|| text.unsupported("REPEAT of what is not constant"))?;
        self.checked_count(times.saturating_mul(bytes.len() as i128), text)?;
        Ok(super::literals::text_constant(bytes.repeat(self.checked_count(times, text)?), &text.place()).into())
    }

    /// `lge` and its kin. Characters are in ASCII order anyway.
    pub(super) fn lexical_comparison(name: &str, left: Expr, right: Expr) -> Expr {
        let op = match name {
            "lge" => BinaryOp::GreaterEqual,
            "lgt" => BinaryOp::Greater,
            "lle" => BinaryOp::LessEqual,
            _ => BinaryOp::Less,
        };
        super::operators::apply_binary(op, left, right)
    }
}
