//! Writes the edited file: the user's bytes, the insertions, and the includes that had to change.

use super::layout::Code;
use super::splice::{Spliced, hiding};
use crate::emit::Purpose;
use crate::source::{Control, File, Form, Row, Rows, Source, line_marker, unindented};
use std::path::Path;

/// Pragmas that outlast the statement after them.
const LASTING_PRAGMAS: [&str; 6] = ["pack", "push_macro", "pop_macro", "GCC diagnostic", "clang diagnostic", "STDC"];

/// `ends` are what the file starts and ends with.
pub fn write(source: &Source, rows: &Rows, spliced: &Spliced, ends: [&[Code]; 2], purpose: Purpose) -> Vec<u8> {
    let main = &source.files()[0];
    let newline: &[u8] = if main.whole_line(1).ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
    let (inlined, omitted) = inlined_includes(source, rows, spliced);
    let marks_lines = purpose == Purpose::Compile;
    let mut writer = Writer {
        source,
        rows,
        spliced,
        inlined,
        omitted,
        newline,
        marks_lines,
        bytes: main.prefix().into(),
        next: None,
    };
    writer.omit_empty_conditionals();
    writer.code(ends[0]);
    writer.rows(0, rows.rows.len());
    writer.insertions(rows.rows.len());
    writer.code(ends[1]);
    writer.bytes
}

/// For each row, whether it is an include that gives way to its file, and whether it is left out.
fn inlined_includes(source: &Source, all: &Rows, spliced: &Spliced) -> (Vec<bool>, Vec<bool>) {
    let rows = &all.rows;
    let (mut inlined, mut omitted) = (vec![false; rows.len()], vec![false; rows.len()]);
    let file = |row: usize| &*source.files()[rows[row].file];
    let inline_around = |row: usize, inlined: &mut [bool]| {
        let mut next = rows[row].parent;
        while let Some(including) = next.filter(|including| !inlined[*including]) {
            inlined[including] = true;
            next = rows[including].parent;
        }
    };
    (0..rows.len()).filter(|row| spliced.fates[*row].essential).for_each(|row| inline_around(row, &mut inlined));
    let mut changed = inlined.contains(&true);
    while std::mem::take(&mut changed) {
        let first_rows = (0..rows.len())
            .filter(|row| inlined[*row] && rows[*row].includes.as_ref().is_some_and(|own| !own.is_empty()));
        let read_once: Vec<_> =
            first_rows.map(|row| file(row + 1)).filter(|file| file.controls.iter().any(is_once)).collect();
        for (position, row) in rows.iter().enumerate() {
            // An inlined file no longer finds what lies beside it.
            let folder = file(position).path.parent().filter(|folder| {
                row.parent.is_some_and(|including| inlined[including]) && Some(*folder) != source.path.parent()
            });
            if let Some(own) = &row.includes {
                let is_beside =
                    folder.is_some_and(|folder| !own.is_empty() && file(own.start).path.starts_with(folder));
                changed |= is_beside && !std::mem::replace(&mut inlined[position], true);
            } else if let Some(name) = file(position).control_at(row.number).and_then(included_name) {
                let was_read =
                    folder.is_some_and(|folder| source.files().iter().any(|known| *known.path == folder.join(name)));
                let is_repeat = read_once.iter().any(|once| once.path.ends_with(name.file_name().unwrap_or_default()));
                if (was_read || is_repeat) && !std::mem::replace(&mut omitted[position], true) {
                    inline_around(position, &mut inlined);
                    changed = true;
                }
            }
        }
    }
    (inlined, omitted)
}

fn is_once(control: &Control) -> bool {
    control.keyword == "pragma" && control.rest == "once"
}

fn included_name(control: &Control) -> Option<&Path> {
    (control.keyword == "include").then(|| Path::new(control.rest.trim_matches(['"', '<', '>'])))
}

struct Writer<'a> {
    source: &'a Source,
    rows: &'a Rows,
    spliced: &'a Spliced,
    inlined: Vec<bool>,
    omitted: Vec<bool>,
    newline: &'a [u8],
    marks_lines: bool,
    bytes: Vec<u8>,
    /// The file and the line that the compiler takes the next line for, if that is known.
    next: Option<(usize, u32)>,
}

impl<'a> Writer<'a> {
    fn file(&self, row: &Row) -> &'a File {
        &self.source.files()[row.file]
    }

    /// Drops each conditional that has lost all its contents.
    fn omit_empty_conditionals(&mut self) {
        // Where each open conditional starts, and whether it is still empty.
        let mut open: Vec<(usize, bool)> = Vec::new();
        for (position, row) in self.rows.rows.iter().enumerate() {
            let control = self.file(row).control_at(row.number).filter(|control| *control.lines.start() == row.number);
            let keyword = control.map_or("", |control| &control.keyword);
            if keyword.starts_with("if") {
                open.push((position, true));
            }
            let fate = &self.spliced.fates[position];
            let is_structure = keyword.starts_with("if") || keyword.starts_with("el") || keyword == "endif";
            let stays = !fate.dropped || !fate.inserted.is_empty() || (control.is_some_and(survives) && !is_structure);
            if stays {
                open.iter_mut().rev().take_while(|(_, is_empty)| *is_empty).for_each(|(_, is_empty)| *is_empty = false);
            }
            if let Some(((first, true), control)) = open.pop_if(|_| keyword == "endif").zip(control) {
                let last = position + (control.lines.end() - control.lines.start()) as usize;
                self.omitted[first..=last].fill(true);
            }
        }
    }

    fn rows(&mut self, mut position: usize, end: usize) {
        while position < end {
            let row = &self.rows.rows[position];
            let control = self.file(row).control_at(row.number);
            self.insertions(position);
            // An `#include` may take several lines, and its file follows the last.
            let last = position + control.map_or(0, |control| control.lines.end() - row.number) as usize;
            if self.inlined[position] {
                self.inline(position);
            } else if self.inlined[last.min(end - 1)]
                || self.omitted[position]
                || (row.parent.is_some() && control.is_some_and(is_once))
            {
                self.next = None;
            } else if !self.spliced.fates[position].dropped {
                self.mark(row);
                self.copy(row);
            } else if control.is_some_and(survives) {
                // This may be a branch that is not taken, where a marker would count for nothing.
                self.next = None;
                self.copy(row);
            }
            position = row.includes.as_ref().map_or(position + 1, |own| own.end);
        }
    }

    fn copy(&mut self, row: &Row) {
        let line = self.file(row).whole_line(row.number);
        self.line(if row.preprocessed && self.source.options.form != Form::C { unindented(line) } else { line });
    }

    fn inline(&mut self, position: usize) {
        let row = &self.rows.rows[position];
        let Some(own) = row.includes.clone().filter(|own| !own.is_empty()) else { return };
        let first = &self.rows.rows[own.start];
        let name = super::file_name(&self.file(first).path);
        let [mut hide, mut restore] = Default::default();
        if row.preprocessed && !first.preprocessed {
            // The preprocessor never saw what a Fortran `include` line brought in.
            let chunks = &self.rows.chunks;
            let next = chunks.get(chunks.partition_point(|chunk| chunk.rows.end <= position));
            let moment = self.source.moment(next.map_or(self.source.text.len(), |chunk| chunk.text.start));
            let glue =
                self.spliced.fates[own.clone()].iter().flat_map(|fate| &fate.inserted).flat_map(|new| &new.lines);
            let text: Vec<&[u8]> = glue.chain([&self.file(first).bytes]).map(Vec::as_slice).collect();
            [hide, restore] = hiding(self.source, &String::from_utf8_lossy(&text.join(&b'\n')), moment);
        }
        self.code(&[Code::Comment(format!("start of {name}, which accport has edited"))]);
        self.code(&hide);
        self.rows(own.start, own.end);
        self.code(&restore);
        self.code(&[Code::Comment(format!("end of {name}"))]);
    }

    fn insertions(&mut self, position: usize) {
        for insertion in &self.spliced.fates[position].inserted {
            if let Some(origin) = insertion.origin {
                self.mark(&self.rows.rows[origin]);
            }
            insertion.lines.iter().for_each(|line| self.new_line(line));
        }
    }

    fn code(&mut self, code: &[Code]) {
        code.iter().flat_map(|code| code.lay_out(self.source.options.form, 0)).for_each(|line| self.new_line(&line));
    }

    fn mark(&mut self, row: &Row) {
        if self.marks_lines && self.next != Some((row.file, row.number)) {
            let (path, number) = self.file(row).presumed(row.number);
            self.new_line(line_marker(self.source.options.form, path, number).as_bytes());
            self.next = Some((row.file, row.number));
        }
    }

    fn new_line(&mut self, text: &[u8]) {
        self.line(&[text, self.newline].concat());
    }

    fn line(&mut self, bytes: &[u8]) {
        if self.bytes.len() > self.source.files()[0].prefix().len() && !matches!(self.bytes.last(), Some(b'\n' | b'\r'))
        {
            self.bytes.extend(self.newline);
        }
        self.bytes.extend(bytes);
        self.next = self.next.map(|(file, number)| (file, number + 1));
    }
}

/// Whether a preprocessor line stays when the code around it goes.
fn survives(control: &Control) -> bool {
    control.keyword != "pragma" || LASTING_PRAGMAS.iter().any(|lasting| control.rest.starts_with(lasting))
}
