//! The user's files laid end to end as the compiler meets them, and the clean text that each stretch gave.

use super::file::File;
use super::tokens::tokens;
use super::{Form, Source};
use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

/// A line of one of the user's files.
#[derive(Clone, Debug)]
pub struct Row {
    /// Counts in the source's files.
    pub file: usize,
    pub number: u32,
    /// The row that includes its file.
    pub parent: Option<usize>,
    /// False in a file that a Fortran `include` line names.
    pub preprocessed: bool,
    /// For a line that includes one of the user's files, the rows of that file, which follow at once.
    pub includes: Option<Range<usize>>,
}

/// The fewest rows that can be rewritten together: a statement with its continuations, a macro call, a directive.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// Empty for what the command line includes.
    pub rows: Range<usize>,
    pub text: Range<usize>,
    /// False if some of the text comes from a file that has no rows.
    pub editable: bool,
}

#[derive(Debug, Default)]
pub struct Rows {
    pub rows: Vec<Row>,
    /// In the order of both their rows and their text.
    pub chunks: Vec<Chunk>,
}

impl Source {
    pub fn rows(&self) -> Rows {
        let inclusions = &self.input.inclusions;
        let children = inclusions.iter().enumerate().filter_map(|(child, inclusion)| Some((inclusion.parent?, child)));
        let mut layout =
            Layout { source: self, children: children.collect(), rows: Vec::new(), row_of: HashMap::new() };
        layout.add(0, None);
        let groups: Vec<_> = self.input.files.iter().map(|file| self.line_groups(file)).collect();
        let mut chunks: Vec<Chunk> = Vec::new();
        for span in &self.map.spans {
            let [first, last] = [span.lines.start(), span.lines.end()].map(|line| layout.locate(*line, &groups));
            let rows = first.0.start..last.0.end.max(first.0.start);
            let mut chunk = Chunk { rows, text: span.range.clone(), editable: first.1 && last.1 };
            while let Some(earlier) =
                chunks.pop_if(|earlier| earlier.rows.end > chunk.rows.start || earlier.rows == chunk.rows)
            {
                chunk.rows = earlier.rows.start.min(chunk.rows.start)..earlier.rows.end.max(chunk.rows.end);
                chunk.text.start = earlier.text.start;
                chunk.editable &= earlier.editable;
            }
            chunks.push(chunk);
        }
        Rows { rows: layout.rows, chunks }
    }

    /// For each line of a file, the lines that a backslash, a comment or a macro call ties it to.
    fn line_groups(&self, file: &File) -> Vec<RangeInclusive<u32>> {
        let mut tied: Vec<bool> = (0..=file.line_count()).map(|number| file.is_tied(number)).collect();
        if self.options.form == Form::C {
            self.tie_macro_calls(file, &mut tied);
        }
        let mut groups = Vec::with_capacity(tied.len());
        for group in tied.chunk_by(|_, next_is_tied| *next_is_tied) {
            let first = groups.len() as u32;
            groups.extend(std::iter::repeat_n(first..=first + group.len() as u32 - 1, group.len()));
        }
        groups
    }

    fn tie_macro_calls(&self, file: &File, tied: &mut [bool]) {
        // The line of the macro's name, and how many parentheses are open after it.
        let mut call: Option<(u32, usize)> = None;
        let mut branch = 0;
        for number in 1..=file.line_count() {
            if let Some(control) = file.control_at(number) {
                // The other branch of a conditional opens the same call again.
                call = call.filter(|(first, _)| !control.keyword.starts_with("el") || *first < branch);
                branch = if control.keyword.starts_with("if") { number } else { branch };
                continue;
            }
            let line = file.code_line(number);
            for token in tokens(line).map(|token| &line[token]) {
                call = match (call, token) {
                    (Some((first, depth)), b"(") => Some((first, depth + 1)),
                    (Some((first, 1)), b")") => {
                        tied[first as usize + 1..=number as usize].fill(true);
                        None
                    }
                    (Some((first, depth @ 2..)), b")") => Some((first, depth - 1)),
                    (Some((_, 1..)), _) => call,
                    _ => str::from_utf8(token)
                        .is_ok_and(|name| self.macros().knows(name) || name == "_Pragma")
                        .then_some((number, 0)),
                };
            }
        }
    }
}

struct Layout<'a> {
    source: &'a Source,
    /// The inclusion that starts at a line of another.
    children: HashMap<(usize, u32), usize>,
    rows: Vec<Row>,
    /// For each inclusion that has rows, the row of each line.
    row_of: HashMap<usize, Vec<usize>>,
}

impl Layout<'_> {
    fn add(&mut self, inclusion: usize, parent: Option<usize>) {
        let input = &self.source.input;
        let Some(file) = input.inclusions[inclusion].file else { return };
        let mut row_of = Vec::new();
        for number in 1..=input.files[file].line_count() {
            let row = self.rows.len();
            row_of.push(row);
            self.rows.push(Row {
                file,
                number,
                parent,
                preprocessed: input.inclusions[inclusion].preprocessed,
                includes: None,
            });
            if let Some(&child) = self.children.get(&(inclusion, number)).filter(|child| input.file(**child).is_some())
            {
                self.add(child, Some(row));
                self.rows[row].includes = Some(row + 1..self.rows.len());
            }
        }
        self.row_of.insert(inclusion, row_of);
    }

    /// The rows that an input line comes from, and whether they hold it themselves and do not just include it.
    fn locate(&self, line: usize, groups: &[Vec<RangeInclusive<u32>>]) -> (Range<usize>, bool) {
        let input = &self.source.input;
        let own = (input.lines[line].inclusion, input.lines[line].number);
        let mut chain = std::iter::successors(Some(own), |(inclusion, _)| input.inclusions[*inclusion].parent);
        let rows = chain.find_map(|(inclusion, number)| {
            let rows = self.row_of.get(&inclusion).filter(|_| number > 0)?;
            let group = groups[input.inclusions[inclusion].file?].get(number as usize)?;
            Some((rows[*group.start() as usize - 1]..rows[*group.end() as usize - 1] + 1, inclusion == own.0))
        });
        rows.unwrap_or((0..0, false))
    }
}
