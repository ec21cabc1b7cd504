//! Just enough of a lexer to compare lines and to expand macros.

use std::ops::Range;

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}

/// The runs of letters, digits and underscores that start with no digit, also inside strings.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}

/// Where the C literal that opens at `start` ends. One that is not closed ends with its line.
pub fn literal_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' if bytes[at..].starts_with(b"\\\r\n") => at += 3,
            b'\\' => at += 2,
            b'\n' | b'\r' => return at,
            _ if byte == bytes[start] => return at + 1,
            _ => at += 1,
        }
    }
    bytes.len()
}

/// Names, numbers, literals, `##` and single marks.
pub fn tokens(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(|byte| !byte.is_ascii_whitespace() && *byte != b'\\')?;
        let run = |test: fn(u8) -> bool| start + bytes[start..].iter().take_while(|byte| test(**byte)).count();
        at = match bytes[start] {
            b'"' | b'\'' => literal_end(bytes, start),
            b'0'..=b'9' => run(|byte| is_word_byte(byte) || byte == b'.'),
            b'#' if bytes[start..].starts_with(b"##") => start + 2,
            byte if is_word_byte(byte) => run(is_word_byte),
            _ => start + 1,
        };
        Some(start..at)
    })
}
