//! Literal constants.

use super::{complex, converted, invalid};
use crate::front::fortran::syntax::{Syntax, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Expr, ExprKind, Type};

pub fn text_constant(bytes: Vec<u8>, place: &crate::ir::Place) -> Expr {
    let ty = Type::Text(bytes.len() as u32);
    Expr::new(ExprKind::Text(bytes), ty, place)
}

/// The characters of a constant that is written with its quotes.
pub fn unquoted(quoted: Text) -> Option<Vec<u8>> {
    let is_statement = quoted.source.text.get(quoted.start..quoted.end()) == Some(quoted.text);
    let bytes = if is_statement { quoted.source.bytes(quoted.start..quoted.end()) } else { quoted.text.into() };
    let [quote @ (b'\'' | b'"'), inside @ .., last] = &bytes[..] else { return None };
    let mut is_doubled = false;
    let once = inside.iter().copied().filter(|byte| {
        is_doubled = byte == quote && !is_doubled;
        !is_doubled
    });
    (last == quote).then(|| once.collect())
}

/// Whether this is a binary, octal or hexadecimal constant, which takes its type from its context.
pub fn is_bit_pattern(text: Text) -> bool {
    matches!(text.text.as_bytes(), [b'b' | b'B' | b'o' | b'O' | b'z' | b'Z' | b'x' | b'X', b'\'' | b'"', ..])
}

impl<'a> Lowering<'a> {
    pub(super) fn literal(&mut self, text: Text<'a>) -> Lowered<Expr> {
        let place = text.place();
        if let Some(quote) = text.text.find(['\'', '"']) {
            let characters = unquoted(text.from(quote)).ok_or_else(|| text.malformed())?;
            if !is_bit_pattern(text) {
                return Ok(text_constant(characters, &place));
            }
            let radix = if text.starts("b") {
                2
            } else if text.starts("o") {
                8
            } else {
                16
            };
            let bits =
                u64::from_str_radix(&String::from_utf8_lossy(&characters), radix).map_err(|_| text.malformed())?;
            return Ok(super::linear::literal((bits as i64).into(), &place));
        }
        let (digits, kind) = match text.split_once("_") {
            Some((digits, kind)) => (digits.lower(), Some(self.kind_suffix(kind)?)),
            None => (text.lower(), None),
        };
        let kinds = self.source.options.kinds;
        if digits == ".true." || digits == ".false." {
            let ty = kind.map_or(Ok(Type::Bool), |kind| self.sized_type("logical", kind, text))?;
            return Ok(Expr::int(digits == ".true.", ty, &place));
        }
        if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            let value: i64 = digits.parse().map_err(|_| invalid(text, "is too large"))?;
            let default = if i32::try_from(value).is_ok() { kinds.integer } else { 8 };
            return Ok(Expr::int(value, self.sized_type("integer", kind.unwrap_or(default.into()), text)?, &place));
        }
        let default = if digits.contains('d') {
            kinds.double
        } else if digits.contains('q') {
            16
        } else {
            kinds.real
        };
        let ty = self.sized_type("real", kind.unwrap_or(default.into()), text)?;
        let (mantissa, exponent) = digits.split_once(['e', 'd']).unwrap_or((&digits, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let [whole, fraction] = [whole, fraction].map(|digits| if digits.is_empty() { "0" } else { digits });
        let spelled = match exponent.parse::<i32>().map_err(|_| text.malformed())? {
            0 => format!("{whole}.{fraction}"),
            exponent => format!("{whole}.{fraction}e{exponent}"),
        };
        spelled.parse::<f64>().map_err(|_| text.malformed())?;
        Ok(Expr::new(ExprKind::Real(spelled), ty, &place))
    }

    fn kind_suffix(&mut self, kind: Text<'a>) -> Lowered<i128> {
        match kind.number() {
            Some((number, rest)) if rest.is_empty() => Ok(number.into()),
            _ if kind.is_name() => self.constant_integer(kind),
            _ => Err(kind.malformed()),
        }
    }

    pub(super) fn complex_literal(&mut self, parts: &[Syntax<'a>], text: Text<'a>) -> Lowered<Expr> {
        let [real, imaginary] = parts else { return Err(text.malformed()) };
        let (real, imaginary) = (self.scalar(real)?, self.scalar(imaginary)?);
        let part = match super::common_type(&real.ty, &imaginary.ty) {
            Some(Type::Int(_)) => self.sized_type("real", self.source.options.kinds.real.into(), text)?,
            Some(ty @ Type::Real(_)) => ty,
            _ => return Err(text.malformed()),
        };
        Ok(complex(converted(real, &part), converted(imaginary, &part)))
    }
}
