//! Collects the clean text and the origin of each of its bytes.

use super::lines::Input;
use super::openmp::{self, Role};
use super::{Extract, Options, Source};
use std::ops::{Range, RangeInclusive};

/// A byte of an input line. Columns count from 0.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub byte: u8,
    pub line: u32,
    pub column: u32,
    /// Part of a character constant.
    pub quoted: bool,
}

/// From `start` on, the clean text is a copy of an input line from `column` on.
#[derive(Debug)]
pub struct Piece {
    pub start: usize,
    pub line: u32,
    pub column: u32,
}

/// A Fortran statement, a line of C or a directive, with the input lines that it comes from.
#[derive(Debug)]
pub struct Span {
    pub range: Range<usize>,
    pub lines: RangeInclusive<usize>,
}

#[derive(Debug, Default)]
pub struct Map {
    pub pieces: Vec<Piece>,
    pub spans: Vec<Span>,
    pub system: Vec<Range<usize>>,
    /// The bytes that are not UTF-8, by their offsets.
    pub foreign_bytes: Vec<(usize, u8)>,
}

#[derive(Default)]
pub struct Clean {
    pub reads_openmp: bool,
    text: Vec<u8>,
    map: Map,
    directives: Vec<Extract>,
    pragmas: Vec<Extract>,
    comments: Vec<Extract>,
}

pub fn marks(text: &[u8], line: usize, column: usize) -> impl Iterator<Item = Mark> {
    (column as u32..).zip(text).map(move |(column, byte)| Mark {
        byte: *byte,
        line: line as u32,
        column,
        quoted: false,
    })
}

pub fn trimmed(marks: &[Mark]) -> &[Mark] {
    let is_code = |mark: &Mark| !mark.byte.is_ascii_whitespace();
    &marks[marks.iter().position(is_code).unwrap_or(0)..marks.iter().rposition(is_code).map_or(0, |last| last + 1)]
}

impl Clean {
    pub fn new(reads_openmp: bool) -> Clean {
        Clean { reads_openmp, ..Clean::default() }
    }

    pub fn statement(&mut self, marks: &[Mark], lines: RangeInclusive<usize>) {
        let start = self.text.len();
        self.push(marks);
        self.end_span(start, lines);
    }

    pub fn copy(&mut self, text: &[u8], line: usize, column: usize, system: bool) {
        let start = self.text.len();
        self.map.pieces.push(Piece { start, line: line as u32, column: column as u32 });
        self.text.extend_from_slice(text);
        self.end_span(start, line..=line);
        match self.map.system.last_mut() {
            _ if !system => {}
            Some(last) if last.end == start => last.end = self.text.len(),
            _ => self.map.system.push(start..self.text.len()),
        }
    }

    /// `marks` start after the sentinel. The span of an empty directive is one blank.
    pub fn directive(&mut self, marks: &[Mark], lines: RangeInclusive<usize>, is_openacc: bool) {
        let (role, marks) = match (self.reads_openmp, is_openacc) {
            (true, false) => openmp::classify(marks),
            (false, true) => (Role::Offload, marks),
            _ => (Role::Host, marks),
        };
        let start = self.text.len();
        self.push(marks);
        let mut bytes = self.text.split_off(start);
        bytes.iter_mut().filter(|byte| byte.is_ascii_whitespace()).for_each(|byte| *byte = b' ');
        if bytes.is_empty() {
            self.map.pieces.push(Piece { start, line: *lines.start() as u32, column: 0 });
        }
        self.text.resize(start + bytes.len().max(1), b' ');
        let extract = Extract { range: start..self.text.len(), text: into_text(bytes, &mut Vec::new()) };
        let with_sentinel = |word| Extract { text: format!("{word} {}", extract.text), ..extract.clone() };
        match role {
            Role::Host if is_openacc => self.pragmas.push(with_sentinel("acc")),
            Role::Host => self.pragmas.push(extract),
            Role::Shared => {
                self.pragmas.push(with_sentinel("omp"));
                self.directives.push(extract);
            }
            Role::Offload => self.directives.push(extract),
        }
        self.end_span(start, lines);
    }

    pub fn comment(&mut self, text: &str, line: usize, column: usize) {
        let start = self.text.len();
        self.map.pieces.push(Piece { start, line: line as u32, column: column as u32 });
        self.text.extend_from_slice(b" \n");
        self.comments.push(Extract { range: start..start + 1, text: text.into() });
    }

    pub fn finish(mut self, input: Input, options: &Options) -> Source {
        let text = into_text(self.text, &mut self.map.foreign_bytes);
        let Clean { reads_openmp, map, directives, pragmas, comments, .. } = self;
        let path = input.files[0].path.clone();
        let (options, has_dependent_tasks) = (options.clone(), pragmas.iter().any(openmp::is_dependent_task));
        Source { path, options, text, directives, reads_openmp, pragmas, comments, has_dependent_tasks, input, map }
    }

    fn push(&mut self, marks: &[Mark]) {
        let mut expected = None;
        for mark in marks {
            if expected != Some((mark.line, mark.column)) {
                self.map.pieces.push(Piece { start: self.text.len(), line: mark.line, column: mark.column });
            }
            expected = Some((mark.line, mark.column + 1));
            self.text.push(mark.byte);
        }
    }

    fn end_span(&mut self, start: usize, lines: RangeInclusive<usize>) {
        self.map.spans.push(Span { range: start..self.text.len(), lines });
        self.text.push(b'\n');
    }
}

/// Keeps offsets, by putting `?` for each byte that is not UTF-8.
fn into_text(bytes: Vec<u8>, foreign: &mut Vec<(usize, u8)>) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        for byte in chunk.invalid() {
            foreign.push((text.len(), *byte));
            text.push('?');
        }
    }
    text
}
