//! A file as it is on disk, with its preprocessor lines and its C comments.

use super::tokens::{is_word_byte, literal_end};
use super::{Language, Place};
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::sync::Arc;

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Lines count from 1.
#[derive(Debug)]
pub struct File {
    pub path: Arc<Path>,
    pub bytes: Vec<u8>,
    /// In order.
    pub controls: Vec<Control>,
    /// Each conditional, as the positions in `controls` of its `#if`, `#elif`, `#else` and `#endif` lines.
    pub conditionals: Vec<Vec<usize>>,
    pub(super) comments: Vec<Comment>,
    /// The bytes of a C file with its comments blanked.
    code: Option<Vec<u8>>,
    /// Where each line starts, and then where the file ends.
    starts: Vec<usize>,
    /// For each line, whether a backslash or a comment ties it to the one before.
    tied: Vec<bool>,
    /// The true number of each line that follows a `#line` or a line marker, with the name and number that it gives.
    renumbered: Vec<(u32, Arc<Path>, u32)>,
}

/// A preprocessor line.
#[derive(Debug)]
pub struct Control {
    pub lines: RangeInclusive<u32>,
    /// Such as `define`.
    pub keyword: String,
    pub rest: String,
}

impl Control {
    /// The number and the name in `#line 12 "name"` or `# 12 "name"`.
    pub(super) fn renumbering(&self) -> Option<(u32, Option<&str>)> {
        let number = if self.keyword == "line" { self.rest.split_whitespace().next()? } else { &self.keyword };
        Some((number.parse().ok()?, self.rest.split('"').nth(1)))
    }
}

#[derive(Debug)]
pub(super) struct Comment {
    pub offset: usize,
    pub text: String,
}

impl File {
    pub(super) fn new(path: &Path, bytes: Vec<u8>, language: Language) -> File {
        let mut starts = vec![if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }];
        starts.extend((0..bytes.len()).filter(|at| ends_line(&bytes[*at..])).map(|at| at + 1));
        if starts.last() != Some(&bytes.len()) {
            starts.push(bytes.len());
        }
        let tied = vec![false; starts.len() + 1];
        let (controls, conditionals, comments, renumbered) = Default::default();
        let mut file =
            File { path: path.into(), bytes, controls, conditionals, comments, code: None, starts, tied, renumbered };
        if language == Language::C {
            file.take_comments();
        }
        file.find_controls(language);
        file.pair_conditionals();
        file.find_renumberings();
        file
    }

    pub fn line_count(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    /// What precedes the first line: a byte-order mark, or nothing.
    pub fn prefix(&self) -> &[u8] {
        &self.bytes[..self.starts[0]]
    }

    /// A line with its line ending.
    pub fn whole_line(&self, number: u32) -> &[u8] {
        &self.bytes[self.extent(number)]
    }

    /// A line without its ending, and in C without comments.
    pub fn code_line(&self, number: u32) -> &[u8] {
        without_ending(&self.code()[self.extent(number)])
    }

    /// The preprocessor line that this line is part of.
    pub fn control_at(&self, number: u32) -> Option<&Control> {
        let next = self.controls.partition_point(|control| *control.lines.end() < number);
        self.controls.get(next).filter(|control| control.lines.contains(&number))
    }

    /// The name and the number that the compiler gives to a line.
    pub fn presumed(&self, number: u32) -> (&Arc<Path>, u32) {
        match self.renumbered[..self.renumbered.partition_point(|(from, ..)| *from <= number)].last() {
            Some((from, path, first)) => (path, first.saturating_add(number - from)),
            None => (&self.path, number),
        }
    }

    pub(super) fn code(&self) -> &[u8] {
        self.code.as_deref().unwrap_or(&self.bytes)
    }

    pub(super) fn is_tied(&self, number: u32) -> bool {
        self.tied.get(number as usize).is_some_and(|tied| *tied)
    }

    /// Empty for a line that the file does not have.
    pub(super) fn extent(&self, number: u32) -> Range<usize> {
        match number {
            0 => self.starts[0]..self.starts[0],
            _ if number > self.line_count() => self.bytes.len()..self.bytes.len(),
            _ => self.starts[number as usize - 1]..self.starts[number as usize],
        }
    }

    pub(super) fn line_of(&self, offset: usize) -> u32 {
        (self.starts.partition_point(|start| *start <= offset) as u32).min(self.line_count()).max(1)
    }

    /// The part of these bytes that is on their first line.
    pub(super) fn place(&self, range: Range<usize>) -> Place {
        let line = self.line_of(range.start);
        let start = self.extent(line).start;
        let end = range.end.min(start + without_ending(self.whole_line(line)).len());
        let (column, length) = (range.start.saturating_sub(start) + 1, end.saturating_sub(range.start).max(1));
        Place { file: self.path.clone(), line, column: column as u32, length: length as u32 }
    }

    pub(super) fn line_place(&self, number: u32) -> Place {
        let (extent, line) = (self.extent(number), self.code_line(number));
        self.place(extent.start + line.len() - line.trim_ascii_start().len()..extent.end)
    }

    fn take_comments(&mut self) {
        let mut code = self.bytes.clone();
        let mut at = 0;
        while at < code.len() {
            let end = match &code[at..] {
                [b'"' | b'\'', ..] => {
                    at = literal_end(&code, at);
                    continue;
                }
                [b'/', b'*', rest @ ..] => rest.windows(2).position(|w| w == b"*/").map_or(code.len(), |n| at + n + 4),
                [b'/', b'/', ..] => {
                    let mut last = self.line_of(at);
                    while last < self.line_count() && without_ending(self.whole_line(last)).ends_with(b"\\") {
                        last += 1;
                    }
                    self.extent(last).start + without_ending(self.whole_line(last)).len()
                }
                _ => {
                    at += 1;
                    continue;
                }
            };
            self.note_comment(at..end);
            code[at..end].iter_mut().filter(|byte| !b"\r\n".contains(byte)).for_each(|byte| *byte = b' ');
            at = end;
        }
        self.code = Some(code);
    }

    fn note_comment(&mut self, range: Range<usize>) {
        let (first, last) = (self.line_of(range.start), self.line_of(range.end - 1));
        self.tied[first as usize + 1..=last as usize].fill(true);
        let text = String::from_utf8_lossy(&self.bytes[range.start + 2..range.end]);
        let text = text.strip_suffix("*/").unwrap_or(&text);
        for line in text.split(['\r', '\n']) {
            let text = line.trim().trim_start_matches(['*', '/']).trim_end_matches(['*', '\\']).trim();
            if !text.is_empty() {
                self.comments.push(Comment { offset: range.start, text: text.into() });
            }
        }
    }

    fn find_controls(&mut self, language: Language) {
        let mut first = 1;
        while first <= self.line_count() {
            let line = self.code_line(first);
            let is_control = if language == Language::C {
                line.trim_ascii_start().starts_with(b"#")
            } else {
                is_fortran_control(line)
            };
            let mut last = first;
            while last < self.line_count() && (is_control || language == Language::C) {
                if !self.is_tied(last + 1) && !self.code_line(last).trim_ascii_end().ends_with(b"\\") {
                    break;
                }
                last += 1;
                self.tied[last as usize] = true;
            }
            if is_control {
                self.controls.push(self.control(first..=last));
            }
            first = last + 1;
        }
    }

    fn control(&self, lines: RangeInclusive<u32>) -> Control {
        let unspliced = |line| self.code_line(line).strip_suffix(b"\\").unwrap_or(self.code_line(line));
        let text: Vec<u8> = lines.clone().flat_map(unspliced).copied().collect();
        let text = text.trim_ascii_start().get(1..).unwrap_or_default().trim_ascii();
        let (keyword, rest) = text.split_at(text.iter().take_while(|byte| is_word_byte(**byte)).count());
        let [keyword, rest] = [keyword, rest.trim_ascii()].map(|part| String::from_utf8_lossy(part).into_owned());
        Control { lines, keyword, rest }
    }

    fn pair_conditionals(&mut self) {
        let mut open: Vec<Vec<usize>> = Vec::new();
        for (position, control) in self.controls.iter().enumerate() {
            match (control.keyword.as_str(), open.last_mut()) {
                ("if" | "ifdef" | "ifndef", _) => open.push(vec![position]),
                ("elif" | "elifdef" | "elifndef" | "else", Some(group)) => group.push(position),
                ("endif", Some(group)) => {
                    group.push(position);
                    self.conditionals.extend(open.pop());
                }
                _ => {}
            }
        }
    }

    fn find_renumberings(&mut self) {
        for control in &self.controls {
            let Some((number, name)) = control.renumbering() else { continue };
            let path =
                name.map_or_else(|| self.presumed(*control.lines.end()).0.clone(), |name| Path::new(name).into());
            self.renumbered.push((control.lines.end() + 1, path, number));
        }
    }

    /// The line of the first `#if` that is nested deeper than this.
    pub(super) fn conditional_deeper_than(&self, limit: usize) -> Option<u32> {
        let mut depth = 0usize;
        let found = self.controls.iter().find(|control| {
            depth = (depth + usize::from(control.keyword.starts_with("if")))
                .saturating_sub((control.keyword == "endif").into());
            depth > limit
        });
        found.map(|control| *control.lines.start())
    }

    /// The lines of a conditional, from `#if` to `#endif`.
    pub fn conditional_lines(&self, conditional: &[usize]) -> RangeInclusive<u32> {
        let (first, last) = (conditional[0], conditional[conditional.len() - 1]);
        *self.controls[first].lines.start()..=*self.controls[last].lines.end()
    }
}

/// The preprocessor takes a lone carriage return for a line ending, so its line numbers count those too.
fn ends_line(rest: &[u8]) -> bool {
    rest[0] == b'\n' || (rest[0] == b'\r' && rest.get(1) != Some(&b'\n'))
}

pub(super) fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// A Fortran line with the `#` of a preprocessor line in column 1, the only place where gfortran takes it.
pub fn unindented(line: &[u8]) -> &[u8] {
    if is_fortran_control(line) { line.trim_ascii_start() } else { line }
}

/// In fixed form, `#` in column 6 continues a statement.
pub(super) fn is_fortran_control(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"#") && !line.starts_with(b"     #")
}
