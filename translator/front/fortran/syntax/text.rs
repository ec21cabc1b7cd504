//! A stretch of a statement that knows where it was written.

use crate::ir::{Diagnostic, Place};
use crate::source::Source;
use std::fmt;
use std::ops::Range;

/// Has no blank at either end.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub source: &'a Source,
    pub text: &'a str,
    /// In the clean text.
    pub start: usize,
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// The end of the character constant that starts at `at`.
pub fn string_end(bytes: &[u8], at: usize) -> usize {
    let mut next = at + 1;
    while next < bytes.len() {
        if bytes[next] == bytes[at] {
            if bytes.get(next + 1) != Some(&bytes[at]) {
                return next + 1;
            }
            next += 1;
        }
        next += 1;
    }
    bytes.len()
}

/// The end of the word between dots, such as `.and.`, that starts at `at`.
pub fn dotted_end(bytes: &[u8], at: usize) -> Option<usize> {
    let letters = bytes[at + 1..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    (letters > 0 && bytes.get(at + 1 + letters) == Some(&b'.')).then_some(at + letters + 2)
}

impl<'a> Text<'a> {
    pub fn new(source: &'a Source, text: &'a str, start: usize) -> Text<'a> {
        let rest = text.trim_ascii_start();
        Text { source, text: rest.trim_ascii_end(), start: start + text.len() - rest.len() }
    }

    pub fn part(self, range: Range<usize>) -> Text<'a> {
        Text::new(self.source, self.text.get(range.clone()).unwrap_or(""), self.start + range.start)
    }

    pub fn from(self, at: usize) -> Text<'a> {
        self.part(at..self.text.len())
    }

    /// What precedes `later`, which is a part of this text.
    pub fn before(self, later: Text) -> Text<'a> {
        self.part(0..(later.start - self.start).min(self.text.len()))
    }

    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_empty(self) -> bool {
        self.text.is_empty()
    }

    pub fn lower(self) -> String {
        self.text.to_ascii_lowercase()
    }

    /// In lower case and without blanks.
    pub fn squeezed(self) -> String {
        self.text.chars().filter(|letter| !letter.is_whitespace()).map(|letter| letter.to_ascii_lowercase()).collect()
    }

    pub fn place(self) -> Place {
        self.source.place(self.start..self.end())
    }

    pub fn error(self, rule: &'static str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(rule, &self.place(), message)
    }

    pub fn malformed(self) -> Diagnostic {
        let message = if self.is_empty() {
            "something is missing here".into()
        } else {
            format!("cannot parse `{}`", crate::ir::abridged(self.text))
        };
        self.error("syntax-error", message)
    }

    pub fn unsupported(self, what: impl fmt::Display) -> Diagnostic {
        self.error("unsupported-statement", format!("{what} is not supported in device code"))
    }

    /// What follows `word`, which is in lower case. Blanks do not count, as in fixed form.
    pub fn after(self, word: &str) -> Option<Text<'a>> {
        let mut letters = self.text.bytes().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace());
        let mut end = 0;
        for wanted in word.bytes() {
            end = letters.next().filter(|(_, byte)| byte.to_ascii_lowercase() == wanted)?.0 + 1;
        }
        Some(self.from(end))
    }

    pub fn starts(self, word: &str) -> bool {
        self.after(word).is_some()
    }

    pub fn is(self, word: &str) -> bool {
        self.after(word).is_some_and(Text::is_empty)
    }

    /// What follows `word` if it is there, and otherwise everything.
    pub fn skip(self, word: &str) -> Text<'a> {
        self.after(word).unwrap_or(self)
    }

    /// The leading name and what follows it.
    pub fn name(self) -> Option<(Text<'a>, Text<'a>)> {
        self.text.bytes().next().filter(u8::is_ascii_alphabetic)?;
        let length = self.text.bytes().take_while(|&byte| is_name_byte(byte)).count();
        Some((self.part(0..length), self.from(length)))
    }

    pub fn is_name(self) -> bool {
        self.name().is_some_and(|(_, rest)| rest.is_empty())
    }

    /// The leading digits and what follows them.
    pub fn number(self) -> Option<(u32, Text<'a>)> {
        let length = self.text.bytes().take_while(u8::is_ascii_digit).count();
        Some((self.text[..length].parse().ok()?, self.from(length)))
    }

    /// The inside of the leading parentheses and what follows them.
    pub fn group(self) -> Option<(Text<'a>, Text<'a>)> {
        self.enclosed(b'(')
    }

    /// The leading character constant, with its quotes, and what follows it.
    pub fn quoted(self) -> Option<(Text<'a>, Text<'a>)> {
        let end = self.text.starts_with(['"', '\'']).then(|| string_end(self.text.as_bytes(), 0))?;
        Some((self.part(0..end), self.from(end)))
    }

    pub fn enclosed(self, opener: u8) -> Option<(Text<'a>, Text<'a>)> {
        self.text.bytes().next().filter(|&byte| byte == opener)?;
        let close = self.outermost().nth(1)?;
        Some((self.part(1..close), self.from(close + 1)))
    }

    /// The offsets of the bytes outside character constants and brackets, with the outermost brackets themselves.
    fn outermost(self) -> impl Iterator<Item = usize> {
        let bytes = self.text.as_bytes();
        let (mut next, mut depth) = (0, 0);
        std::iter::from_fn(move || {
            loop {
                let at = next;
                next += 1;
                match *bytes.get(at)? {
                    b'\'' | b'"' => next = string_end(bytes, at),
                    b'(' | b'[' => {
                        depth += 1;
                        if depth == 1 {
                            return Some(at);
                        }
                    }
                    byte => {
                        depth -= i32::from(matches!(byte, b')' | b']'));
                        if depth == 0 {
                            return Some(at);
                        }
                    }
                }
            }
        })
    }

    /// The two sides of the first `mark` outside brackets.
    pub fn split_once(self, mark: &str) -> Option<(Text<'a>, Text<'a>)> {
        let at = self.outermost().find(|&at| self.text.as_bytes()[at..].starts_with(mark.as_bytes()))?;
        Some((self.part(0..at), self.from(at + mark.len())))
    }

    pub fn split(self, mark: u8) -> Vec<Text<'a>> {
        let marks = self.outermost().filter(|&at| self.text.as_bytes()[at] == mark);
        let mut start = 0;
        marks.chain([self.text.len()]).map(|end| self.part(std::mem::replace(&mut start, end + 1)..end)).collect()
    }

    /// The entries between commas.
    pub fn list(self) -> Vec<Text<'a>> {
        if self.is_empty() { Vec::new() } else { self.split(b',') }
    }

    /// The two sides of `name = value`.
    pub fn keyword_value(self) -> Option<(Text<'a>, Text<'a>)> {
        let (name, rest) = self.name()?;
        let value = rest.after("=")?;
        (!value.starts("=") && !value.starts(">")).then_some((name, value))
    }

    /// What follows the leading variable, with its subscripts and members.
    pub fn after_designator(self) -> Option<Text<'a>> {
        let mut rest = self.name()?.1;
        loop {
            rest = match rest.text.bytes().next() {
                Some(opener @ (b'(' | b'[')) => rest.enclosed(opener)?.1,
                Some(b'%') => rest.from(1).name()?.1,
                _ => return Some(rest),
            };
        }
    }

    /// Each name that is not a member's, with what follows it.
    pub fn names(self) -> impl Iterator<Item = (Text<'a>, Text<'a>)> {
        let bytes = self.text.as_bytes();
        let (mut next, mut is_member) = (0, false);
        std::iter::from_fn(move || {
            loop {
                let at = next;
                next += 1;
                match *bytes.get(at)? {
                    b'\'' | b'"' => next = string_end(bytes, at),
                    b'.' => next = dotted_end(bytes, at).unwrap_or(next),
                    b'%' => is_member = true,
                    byte if is_name_byte(byte) => {
                        next += bytes[next..].iter().take_while(|&&byte| is_name_byte(byte)).count();
                        if !std::mem::take(&mut is_member) && byte.is_ascii_alphabetic() {
                            return Some((self.part(at..next), self.from(next)));
                        }
                    }
                    _ => {}
                }
            }
        })
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text)
    }
}
