//! Numbers, characters and strings.

use super::super::types::row;
use super::super::{Lowered, invalid, unsupported};
use super::intrinsic;
use crate::ir::{Expr, ExprKind, Place, Type};

pub fn number(written: &str, place: &Place) -> Lowered<Expr> {
    let text = written.to_ascii_lowercase();
    let is_real = if text.starts_with("0x") { text.contains('p') } else { text.contains(['.', 'e']) };
    let number = if is_real { real(&text, place) } else { integer(&text, place) };
    number.ok_or_else(|| unsupported(place, &format!("the number `{written}`")))
}

fn real(text: &str, place: &Place) -> Option<Expr> {
    let digits = text.trim_end_matches(['f', 'l', 'i', 'j']);
    let suffix = &text[digits.len()..];
    let bytes = match suffix.trim_matches(['i', 'j']) {
        "" => 8,
        "f" => 4,
        "l" => 16,
        _ => return None,
    };
    if !digits.starts_with("0x") {
        digits.parse::<f64>().ok()?;
    }
    let part = |digits: &str| Expr::new(ExprKind::Real(digits.to_owned()), Type::Real(bytes), place);
    Some(match suffix.contains(['i', 'j']) {
        true => intrinsic("make_complex", vec![part("0.0"), part(digits)], Type::Complex(bytes), place),
        false => part(digits),
    })
}

/// Has the first type that holds it, among those that its base and suffix allow.
fn integer(text: &str, place: &Place) -> Option<Expr> {
    let number = text.trim_end_matches(['u', 'l']);
    let suffix = &text[number.len()..];
    let (radix, digits) = match number.as_bytes() {
        [b'0', b'x', ..] => (16, &number[2..]),
        [b'0', b'b', ..] => (2, &number[2..]),
        [b'0', _, ..] => (8, number),
        _ => (10, number),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let (unsigned, long) = (suffix.contains('u'), suffix.contains('l'));
    let ty = match value {
        0..=0x7fff_ffff if !unsigned && !long => Type::INT,
        0..=0xffff_ffff if !long && (unsigned || radix != 10) => Type::Unsigned(4),
        0..=0x7fff_ffff_ffff_ffff if !unsigned => Type::LONG,
        _ => Type::Unsigned(8),
    };
    Some(Expr::int(value, ty, place))
}

pub fn character(written: &str, place: &Place) -> Lowered<Expr> {
    match bytes(written.as_bytes(), place)?[..] {
        [byte] if byte.is_ascii() => Ok(Expr::int(byte, Type::INT, place)),
        // Whether `char` is signed is for the compiler to say.
        [byte] => Ok(Expr::int(byte, Type::INT, place).convert(&Type::Char).convert(&Type::INT)),
        _ => Err(unsupported(place, "a character constant of several bytes")),
    }
}

pub fn text(parts: impl IntoIterator<Item = Vec<u8>>, place: &Place) -> Lowered<Expr> {
    let text = parts.into_iter().map(|part| bytes(&part, place)).collect::<Lowered<Vec<_>>>()?.concat();
    let ty = row(Type::Char, text.len() + 1, place);
    Ok(Expr::new(ExprKind::Text(text), ty, place))
}

fn bytes(quoted: &[u8], place: &Place) -> Lowered<Vec<u8>> {
    let [b'"' | b'\'', inner @ .., _] = quoted.strip_prefix(b"u8").unwrap_or(quoted) else {
        return Err(unsupported(place, "a wide character or string"));
    };
    let (mut rest, mut bytes) = (inner, Vec::new());
    while let Some(backslash) = rest.iter().position(|byte| *byte == b'\\') {
        bytes.extend(&rest[..backslash]);
        rest = escape(&rest[backslash + 1..], &mut bytes)
            .ok_or_else(|| invalid(place, "this escape sequence is not valid"))?;
    }
    bytes.extend(rest);
    Ok(bytes)
}

/// Decodes what follows a backslash, and gives the text after it.
fn escape<'t>(text: &'t [u8], bytes: &mut Vec<u8>) -> Option<&'t [u8]> {
    let (&first, after) = text.split_first()?;
    let (radix, most, digits) = match first {
        b'0'..=b'7' => (8, 3, text),
        b'x' => (16, usize::MAX, after),
        b'u' => (16, 4, after),
        b'U' => (16, 8, after),
        _ => {
            let control = b"abtnvfr".iter().zip(7..).chain([(&b'e', 27)]).find(|(letter, _)| **letter == first);
            bytes.push(control.map_or(first, |(_, code)| code));
            return Some(after);
        }
    };
    let count = digits.iter().take(most).take_while(|digit| char::from(**digit).is_digit(radix)).count();
    let (digits, rest) = digits.split_at(count);
    let code = u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?;
    match first {
        b'u' | b'U' => bytes.extend(char::from_u32(code)?.to_string().bytes()),
        _ => bytes.push(u8::try_from(code).ok()?),
    }
    Some(rest)
}
