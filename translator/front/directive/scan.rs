//! Cuts the text of a directive into keywords and bracketed arguments.

use super::Fragment;
use crate::ir::{Diagnostic, Place};
use crate::source::{Extract, Form, Source};

/// A stretch of a directive.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub source: &'a Source,
    pub text: &'a str,
    /// In the clean text.
    pub offset: usize,
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl<'a> Text<'a> {
    pub fn of(source: &'a Source, extract: &'a Extract) -> Text<'a> {
        Text { source, text: &extract.text, offset: extract.range.start }.trimmed()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn place(&self) -> Place {
        self.source.place(self.offset..self.offset + self.text.len())
    }

    pub fn malformed(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error("malformed-directive", &self.place(), message)
    }

    pub fn fragment(&self) -> Fragment {
        let mut text = self.text.to_owned();
        if self.ignores_blanks() && !text.contains(['"', '\'']) {
            text.retain(|c| c != ' ');
        }
        Fragment { text, offset: self.offset, place: self.place() }
    }

    /// As a keyword is compared: in lower case for Fortran.
    pub fn folded(&self) -> String {
        let solid = self.text.replace(' ', "");
        if self.source.options.form == Form::C { solid } else { solid.to_ascii_lowercase() }
    }

    /// Takes the first `length` bytes, and the blanks after them.
    pub fn take(&mut self, length: usize) -> Text<'a> {
        let (taken, rest) = self.text.split_at(length);
        let taken = Text { text: taken, ..*self }.trimmed();
        *self = Text { text: rest, offset: self.offset + length, ..*self }.trimmed();
        taken
    }

    pub fn skip(&mut self, mark: char) -> bool {
        self.text.starts_with(mark) && !self.take(1).is_empty()
    }

    /// Takes a name, or else one character.
    pub fn word(&mut self) -> Text<'a> {
        let length = self.text.find(|c| !is_word(c)).unwrap_or(self.text.len());
        self.take(length.max(self.text.chars().next().map_or(0, char::len_utf8)))
    }

    /// Takes the longest of these phrases. In fixed form it may run straight into anything that `may_follow` accepts.
    pub fn keyword<'k>(
        &mut self,
        phrases: impl Iterator<Item = &'k str>,
        may_follow: &dyn Fn(Text) -> bool,
    ) -> Option<(&'k str, Text<'a>)> {
        let found = phrases.filter_map(|phrase| Some((self.length_of(phrase)?, phrase))).filter(|(length, _)| {
            let rest = Text { text: &self.text[*length..], ..*self };
            !rest.text.starts_with(is_word) || may_follow(rest)
        });
        let (length, phrase) = found.max()?;
        Some((phrase, self.take(length)))
    }

    /// How long the phrase is here, if the text starts with it.
    pub fn length_of(&self, phrase: &str) -> Option<usize> {
        let (bytes, is_c) = (self.text.as_bytes(), self.source.options.form == Form::C);
        let mut at = 0;
        for wanted in phrase.bytes() {
            while (wanted == b' ' || self.ignores_blanks()) && bytes.get(at) == Some(&b' ') {
                at += 1;
            }
            if wanted != b' ' {
                bytes.get(at).filter(|byte| **byte == wanted || (!is_c && byte.to_ascii_lowercase() == wanted))?;
                at += 1;
            }
        }
        Some(at)
    }

    pub fn ignores_blanks(&self) -> bool {
        matches!(self.source.options.form, Form::Fixed { .. })
    }

    /// Takes the brackets that open here, and gives what is between them.
    pub fn bracketed(&mut self, open: char) -> Result<Option<Text<'a>>, Diagnostic> {
        if !self.text.starts_with(open) {
            return Ok(None);
        }
        let close = if open == '(' { ')' } else { ']' };
        let end = self.marks().find(|(_, mark, depth)| *depth == 0 && ")]}".contains(*mark));
        let Some((end, ..)) = end.filter(|(_, mark, _)| *mark == close) else {
            return Err(self.malformed(format!("this `{open}` is not closed by a `{close}`")));
        };
        self.take(1);
        Ok(Some(self.take_to(end)))
    }

    /// The parts between the separators that are in no brackets.
    pub fn split(mut self, separator: char) -> Vec<Text<'a>> {
        let cuts: Vec<_> = self.marks().filter(|(_, mark, depth)| *depth == 0 && *mark == separator).collect();
        let mut parts: Vec<_> = cuts.into_iter().map(|(end, ..)| self.take_to(end)).collect();
        parts.push(self);
        parts
    }

    /// Takes `name:` off the front.
    pub fn modifier(&mut self) -> Option<Text<'a>> {
        let mut rest = *self;
        let name = rest.word();
        let is_modifier = name.text.starts_with(|c: char| c.is_ascii_alphabetic()) && rest.skip(':');
        is_modifier.then(|| *self = rest).map(|()| name)
    }

    /// Takes all before the mark at this offset, and drops the mark.
    fn take_to(&mut self, offset: usize) -> Text<'a> {
        let taken = self.take(offset - self.offset);
        self.take(1);
        taken
    }

    pub fn trimmed(self) -> Text<'a> {
        let text = self.text.trim_start_matches(' ');
        Text { offset: self.offset + self.text.len() - text.len(), text: text.trim_end_matches(' '), ..self }
    }

    /// The characters outside literals, with their offsets in the clean text and the brackets open after them.
    fn marks(self) -> impl Iterator<Item = (usize, char, usize)> {
        let (mut depth, mut quote, mut escaped) = (0_usize, None, false);
        self.text.char_indices().filter_map(move |(at, mark)| {
            match (quote, mark) {
                (Some(_), _) if std::mem::take(&mut escaped) => {}
                (Some(_), '\\') => escaped = self.source.options.form == Form::C,
                (Some(open), _) => quote = quote.filter(|_| mark != open),
                (None, '"' | '\'') => quote = Some(mark),
                (None, _) => {
                    depth = (depth + usize::from("([{".contains(mark))).saturating_sub(")]}".contains(mark).into());
                    return Some((self.offset + at, mark, depth));
                }
            }
            None
        })
    }
}
