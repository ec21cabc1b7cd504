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
    match bytes(written, place)?[..] {
        [byte] if byte.is_ascii() => Ok(Expr::int(byte, Type::INT, place)),
        // Whether `char` is signed is for the compiler to say.
        [byte] => Ok(Expr::int(byte, Type::INT, place).convert(&Type::Char).convert(&Type::INT)),
        _ => Err(unsupported(place, "a character constant of several bytes")),
    }
}

pub fn text(parts: &[String], place: &Place) -> Lowered<Expr> {
    let text = parts.iter().map(|part| bytes(part, place)).collect::<Lowered<Vec<_>>>()?.concat();
    let ty = row(Type::Char, text.len() + 1, place);
    Ok(Expr::new(ExprKind::Text(text), ty, place))
}

fn bytes(quoted: &str, place: &Place) -> Lowered<Vec<u8>> {
    let quoted = quoted.strip_prefix("u8").unwrap_or(quoted);
    if !quoted.starts_with(['"', '\'']) {
        return Err(unsupported(place, "a wide character or string"));
    }
    let (mut rest, mut bytes) = (&quoted[1..quoted.len() - 1], Vec::new());
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        rest = escape(escaped, &mut bytes).ok_or_else(|| invalid(place, "this escape sequence is not valid"))?;
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}

/// Decodes what follows a backslash, and gives the text after it.
fn escape<'t>(text: &'t str, bytes: &mut Vec<u8>) -> Option<&'t str> {
    let first = text.chars().next()?;
    let (radix, most, digits) = match first {
        '0'..='7' => (8, 3, text),
        'x' => (16, usize::MAX, &text[1..]),
        'u' => (16, 4, &text[1..]),
        'U' => (16, 8, &text[1..]),
        _ => {
            let control = "abtnvfr".find(first).map(|position| 7 + position as u8);
            bytes.push(control.or((first == 'e').then_some(27)).or(u8::try_from(first).ok())?);
            return Some(&text[first.len_utf8()..]);
        }
    };
    let (digits, rest) = digits.split_at(digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count());
    let code = u32::from_str_radix(digits, radix).ok()?;
    match first {
        'u' | 'U' => bytes.extend(char::from_u32(code)?.to_string().bytes()),
        _ => bytes.push(u8::try_from(code).ok()?),
    }
    Some(rest)
}
