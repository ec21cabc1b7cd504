//! Leads from the clean text back to what the user wrote.

use super::clean::Mark;
use super::file::File;
use super::layout::{self, Kind};
use super::macros::Moment;
use super::tokens::tokens;
use super::{Form, Place, Source};
use similar::{Algorithm, DiffOp};
use std::collections::HashSet;
use std::ops::Range;

/// Comparing takes quadratic time at worst, so longer lines are matched only from their ends.
const MOST_COMPARED_TOKENS: usize = 600;

/// Pairs the tokens of an expanded text with those of the text as written.
#[derive(Debug, Default)]
pub struct Alignment {
    /// Empty if the texts are the same.
    pairs: Vec<(Range<usize>, Range<usize>)>,
}

impl Alignment {
    fn new(expanded: &[u8], written: &[u8]) -> Alignment {
        if written.starts_with(expanded) {
            return Alignment::default();
        }
        let [new, old] = [expanded, written].map(|text| tokens(text).collect::<Vec<_>>());
        let new_text: Vec<_> = new.iter().map(|token| &expanded[token.clone()]).collect();
        let old_text: Vec<_> = old.iter().map(|token| &written[token.clone()]).collect();
        let mut pairs = Vec::new();
        for change in changes(&old_text, &new_text) {
            let (from, to) = (change.old_range(), change.new_range());
            if matches!(change, DiffOp::Equal { .. }) {
                pairs.extend(new[to].iter().cloned().zip(old[from].iter().cloned()));
            } else if let Some(nearest) = old.get(from.start).or(old.last()) {
                let end = old[from].last().map_or(nearest.end, |last| last.end);
                pairs.extend(new[to].iter().map(|token| (token.clone(), nearest.start..end)));
            }
        }
        Alignment { pairs }
    }

    /// The written bytes that the expanded byte at `column` stands for.
    fn written(&self, column: usize) -> Range<usize> {
        let next = self.pairs.partition_point(|(expanded, _)| expanded.end <= column);
        let Some((expanded, written)) = self.pairs.get(next).or(self.pairs.last()) else { return column..column + 1 };
        if expanded.len() != written.len() {
            return written.clone();
        }
        let at = written.start + column.saturating_sub(expanded.start).min(written.len() - 1);
        at..at + 1
    }
}

fn changes(old: &[&[u8]], new: &[&[u8]]) -> Vec<DiffOp> {
    if old.len() + new.len() <= MOST_COMPARED_TOKENS {
        return similar::capture_diff_slices(Algorithm::Myers, old, new);
    }
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (old_len, new_len) = (old.len() - head - tail, new.len() - head - tail);
    vec![
        DiffOp::Equal { old_index: 0, new_index: 0, len: head },
        DiffOp::Replace { old_index: head, old_len, new_index: head, new_len },
        DiffOp::Equal { old_index: head + old_len, new_index: head + new_len, len: tail },
    ]
}

/// Gives each byte of an expansion the origin of what it was expanded from.
pub fn carry_marks(written: &[Mark], expanded: &[u8]) -> Vec<Mark> {
    let alignment = Alignment::new(expanded, &written.iter().map(|mark| mark.byte).collect::<Vec<_>>());
    let carry = |(at, byte): (usize, &u8)| {
        Some(Mark { byte: *byte, ..*written.get(alignment.written(at).start).or(written.last())? })
    };
    expanded.iter().enumerate().filter_map(carry).collect()
}

impl Source {
    /// Where the user wrote this part of the clean text.
    pub fn place(&self, range: Range<usize>) -> Place {
        let Some((line, column)) = self.origin(range.start) else { return self.input.place(0, 1) };
        let inclusion = self.input.lines[line].inclusion;
        let Some(file) = self.input.file(inclusion) else {
            let length = range.len().min(self.input.text(line).len().saturating_sub(column)).max(1) as u32;
            return Place {
                column: column as u32 + 1,
                length,
                ..self.input.place(inclusion, self.input.lines[line].number)
            };
        };
        let first = self.written(file, line, column);
        let end = match self.origin(range.end.saturating_sub(1).max(range.start)) {
            Some((last_line, last)) if last_line == line => self.written(file, line, last).end.max(first.end),
            _ => usize::MAX,
        };
        let place = file.place(first.start..end);
        if self.options.preprocess {
            return place;
        }
        // A build system has run the preprocessor already, and its markers name what the user wrote.
        let (path, line) = file.presumed(place.line);
        Place { file: path.clone(), line: line.max(1), ..place }
    }

    /// The state of the macros at this byte of the clean text.
    pub fn moment(&self, offset: usize) -> Moment {
        Moment(self.origin(offset).map_or(0, |(line, _)| line))
    }

    /// The directives that the preprocessor left out, because they are in a branch of `#if` that is not taken.
    pub fn inactive_directives(&self) -> Vec<Place> {
        let input = &self.input;
        let live: HashSet<_> =
            input.lines.iter().map(|line| (input.inclusions[line.inclusion].file, line.number)).collect();
        let mut places = Vec::new();
        for (position, file) in input.files.iter().enumerate().filter(|(_, file)| !file.conditionals.is_empty()) {
            let is_live = |number| live.contains(&(Some(position), number));
            if self.options.form == Form::C {
                let pragmas = file.controls.iter().filter(|control| control.keyword == "pragma");
                let directives =
                    pragmas.filter(|pragma| super::c::after_word(pragma.rest.as_bytes(), b"acc").is_some());
                let dead = directives.filter(|directive| !directive.lines.clone().any(is_live));
                places.extend(dead.map(|directive| file.line_place(*directive.lines.start())));
                continue;
            }
            let mut continued = false;
            for number in (1..=file.line_count()).filter(|number| !is_live(*number)) {
                let text = file.code_line(number);
                let line = layout::classify(text, &self.options);
                if line.kind == Kind::OpenAcc && !line.continues && !continued {
                    places.push(file.line_place(number));
                }
                continued = line.kind == Kind::OpenAcc && text.trim_ascii_end().ends_with(b"&");
            }
        }
        places
    }

    /// The input line and the column in it.
    fn origin(&self, offset: usize) -> Option<(usize, usize)> {
        let pieces = &self.map.pieces;
        let piece = pieces[..pieces.partition_point(|piece| piece.start <= offset)].last()?;
        Some((piece.line as usize, piece.column as usize + offset - piece.start))
    }

    /// The bytes of the file that a byte of an input line stands for.
    fn written(&self, file: &File, position: usize, column: usize) -> Range<usize> {
        let line = &self.input.lines[position];
        let lines = file.control_at(line.number).map_or(line.number..=line.number, |control| control.lines.clone());
        let extent = file.extent(*lines.start()).start..file.extent(*lines.end()).end;
        let alignment =
            line.alignment.get_or_init(|| Alignment::new(self.input.text(position), &file.code()[extent.clone()]));
        let found = alignment.written(column);
        (extent.start + found.start).min(extent.end.saturating_sub(1)).max(extent.start)..extent.start + found.end
    }
}
