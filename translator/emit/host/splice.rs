//! Works out which of the user's lines an edit of the clean text removes, and what goes between the others.

use super::layout::{Code, PREFERRED_WIDTH, c_statements};
use crate::ir::Diagnostic;
use crate::source::{Chunk, Extract, Form, Moment, Row, Rows, Source, words};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Edit {
    /// Empty for an insertion.
    pub range: Range<usize>,
    pub role: Role,
    pub before: Vec<Code>,
    pub glue: Vec<Code>,
    pub after: Vec<Code>,
    /// The construct's position, and where it starts in the clean text.
    pub construct: Option<((usize, usize), usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Begin,
    End,
    /// Puts this text for part of a statement.
    Rename(String),
    /// Takes out a pragma, unless another edit does.
    Remove,
    /// The same, but not worth expanding an include or a macro for.
    Tidy,
}

impl Edit {
    pub fn new(range: Range<usize>, role: Role, glue: Vec<Code>) -> Edit {
        Edit { range, role, before: Vec::new(), glue, after: Vec::new(), construct: None }
    }
}

/// A laid-out statement or comment.
pub struct Insertion {
    pub lines: Vec<Vec<u8>>,
    /// The row that it stands for.
    pub origin: Option<usize>,
}

/// What happens at one row.
#[derive(Default)]
pub struct Fate {
    /// Goes before the row.
    pub inserted: Vec<Insertion>,
    pub dropped: bool,
    /// Whether the change must be made even if the row is in an included file.
    pub essential: bool,
}

pub struct Spliced {
    /// One for each row, and one for the end of the file.
    pub fates: Vec<Fate>,
    pub review: BTreeMap<(usize, usize), String>,
}

pub fn splice(source: &Source, rows: &Rows, edits: Vec<Edit>) -> Result<Spliced, Diagnostic> {
    let fates = std::iter::repeat_with(Fate::default).take(rows.rows.len() + 1).collect();
    let mut splicer = Splicer { source, rows, depth: 0, spliced: Spliced { fates, review: BTreeMap::new() } };
    let edits = in_order(source, edits)?;
    let mut next = 0;
    while let Some(edit) = edits.get(next) {
        let mut touched = touched(&rows.chunks, &edit.range);
        if touched.is_empty() {
            splicer.insert(edit, splicer.boundary(touched.start, edit.range.start), true);
            next += 1;
            continue;
        }
        // Edits that share a line are made together.
        let first = next;
        next += 1;
        while let Some(more) =
            edits.get(next).map(|edit| self::touched(&rows.chunks, &edit.range)).filter(|more| more.start < touched.end)
        {
            touched.end = touched.end.max(more.end);
            next += 1;
        }
        splicer.rewrite(&rows.chunks[touched], &edits[first..next])?;
    }
    Ok(splicer.spliced)
}

/// Sorts the edits so that constructs nest, and leaves out what another edit covers.
fn in_order(source: &Source, mut edits: Vec<Edit>) -> Result<Vec<Edit>, Diagnostic> {
    edits.sort_by_key(|edit| {
        let position = edit.construct.map(|(position, _)| position);
        let rank = match edit.role {
            Role::Begin => (0, position, Reverse(None)),
            Role::End => (1, None, Reverse(position)),
            Role::Rename(_) | Role::Remove => (2, None, Reverse(None)),
            Role::Tidy => (3, None, Reverse(None)),
        };
        (edit.range.start, !edit.range.is_empty(), rank)
    });
    let mut kept: Vec<Edit> = Vec::new();
    for edit in edits {
        match kept.last_mut() {
            // Several constructs start or end at one statement, which must be given back only once.
            Some(last)
                if last.range == edit.range
                    && last.role == edit.role
                    && (&last.before, &last.after) == (&edit.before, &edit.after)
                    && !edit.range.is_empty() =>
            {
                last.glue.extend(edit.glue)
            }
            Some(last) if edit.range.start < last.range.end => {
                if !matches!(edit.role, Role::Tidy | Role::Remove | Role::Rename(_)) {
                    let message = "accport cannot put glue here, because it overlaps that of another directive";
                    return Err(Diagnostic::error("misplaced-directive", &source.place(edit.range), message));
                }
            }
            _ => kept.push(edit),
        }
    }
    Ok(kept)
}

/// The chunks that a range overlaps, or that an empty one is strictly inside. If none, the place between two.
pub fn touched(chunks: &[Chunk], range: &Range<usize>) -> Range<usize> {
    let first = chunks.partition_point(|chunk| chunk.text.end <= range.start);
    first..chunks.partition_point(|chunk| chunk.text.start < range.end).max(first)
}

/// The lines that hide from the preprocessor the macros that `text` names, and those that bring them back.
pub fn hiding(source: &Source, text: &str, moment: Moment) -> [Vec<Code>; 2] {
    let names: BTreeSet<_> = words(text).collect();
    let lines = names.into_iter().filter_map(|name| {
        let definition = source.macros().get(name, moment)?.definition(name);
        Some((Code::Verbatim(format!("#undef {name}")), Code::Verbatim(format!("#define {definition}"))))
    });
    lines.collect::<(Vec<_>, Vec<_>)>().into()
}

struct Splicer<'a> {
    source: &'a Source,
    rows: &'a Rows,
    /// How many braces are open in the macro expansion that is being written out.
    depth: usize,
    spliced: Spliced,
}

impl Splicer<'_> {
    /// The row before which to insert at `offset`, just before chunk `next`: outside includes if that can be.
    fn boundary(&self, next: usize, offset: usize) -> usize {
        let Rows { rows, chunks } = self.rows;
        let previous = next.checked_sub(1).map(|previous| &chunks[previous]);
        let low = previous.map_or(0, |chunk| chunk.rows.end);
        let high = chunks.get(next).map_or(rows.len(), |chunk| chunk.rows.start);
        let parent = |row: usize| rows.get(row)?.parent;
        if previous.is_some_and(|chunk| offset <= chunk.text.end) {
            let end_of_include =
                |row: &usize| Some(rows[parent(*row)?].includes.as_ref()?.end).filter(|end| *end <= high);
            std::iter::successors(Some(low), end_of_include).last().unwrap_or(low)
        } else {
            std::iter::successors(Some(high), |row| parent(*row).filter(|including| *including >= low))
                .last()
                .unwrap_or(high)
        }
    }

    fn rewrite(&mut self, chunks: &[Chunk], edits: &[Edit]) -> Result<(), Diagnostic> {
        let (first, last) = (&chunks[0], &chunks[chunks.len() - 1]);
        let essential = edits.iter().any(|edit| edit.role != Role::Tidy);
        let fixed = chunks.iter().find(|chunk| !chunk.editable);
        if !essential && (fixed.is_some() || edits[0].range != (first.text.start..last.text.end)) {
            return Ok(());
        } else if let Some(chunk) = fixed {
            let message = "accport must change this line, but it is in a system header or in a file that the command line includes";
            let error = Diagnostic::error("misplaced-directive", &self.source.place(chunk.text.clone()), message);
            return Err(error.help("include the file with `#include`, from a folder named with -I"));
        }
        if let Some(chunk) = chunks.iter().find(|chunk| !self.is_where_it_was_written(chunk)) {
            let message =
                "the preprocessor's line numbers do not lead back to this directive, so accport cannot edit it";
            let error = Diagnostic::error("preprocessor-error", &self.source.place(chunk.text.clone()), message);
            return Err(error.help("remove the `#line` directives before it"));
        }
        for fate in &mut self.spliced.fates[first.rows.start..last.rows.end] {
            fate.dropped = true;
            fate.essential |= essential;
        }
        let (mut cursor, mut text) = (first.text.start, Vec::new());
        for edit in edits {
            // Preprocessor lines between the chunks stay, so each part goes where its own chunk was.
            let row = self.row_at(edit.range.start).unwrap_or(first.rows.start);
            self.copy(cursor..edit.range.start, &mut text, row);
            cursor = cursor.max(edit.range.end);
            match &edit.role {
                Role::Rename(new) => text.extend(new.bytes()),
                _ => {
                    self.flush(&mut text, edit.range.start, row);
                    self.insert(edit, row, essential);
                }
            }
        }
        self.copy(cursor..last.text.end, &mut text, last.rows.start);
        self.flush(&mut text, last.text.start, last.rows.start);
        self.depth = 0;
        Ok(())
    }

    /// Whether the rows of a chunk can have given its directives. Editing any others would change the program.
    fn is_where_it_was_written(&self, chunk: &Chunk) -> bool {
        let may_give_directive = |row: &Row| {
            let line = String::from_utf8_lossy(self.source.files()[row.file].code_line(row.number));
            line.to_ascii_lowercase().contains(self.source.sentinel())
                || words(&line).any(|word| self.source.macros().knows(word))
        };
        Extract::within(&self.source.directives, &chunk.text).is_empty()
            || self.rows.rows[chunk.rows.clone()].iter().any(may_give_directive)
    }

    /// Adds clean text that no edit covers to `text`, and gives back the pragmas in it.
    fn copy(&mut self, mut range: Range<usize>, text: &mut Vec<u8>, row: usize) {
        for pragma in Extract::within(&self.source.pragmas, &range) {
            text.extend(self.source.bytes(range.start..pragma.range.start));
            self.flush(text, pragma.range.start, row);
            let code = match self.source.options.form {
                Form::C => Code::Verbatim(format!("#pragma {}", pragma.text)),
                _ => Code::Comment(pragma.text.clone()),
            };
            self.put(&code, 0, row, None);
            range.start = pragma.range.end;
        }
        text.extend(self.source.bytes(range.start.min(range.end)..range.end));
    }

    fn flush(&mut self, text: &mut Vec<u8>, offset: usize, row: usize) {
        let (indent, origin) = (self.indent(offset), self.row_at(offset));
        for line in std::mem::take(text).split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty()) {
            let is_expansion = self.source.options.form == Form::C && (self.depth > 0 || line.len() > PREFERRED_WIDTH);
            let statements = if is_expansion { c_statements(line, &mut self.depth) } else { vec![Code::new(0, line)] };
            statements.iter().for_each(|code| _ = self.put_expanded(code, offset, indent, row, origin));
        }
    }

    fn insert(&mut self, edit: &Edit, row: usize, essential: bool) {
        let start = edit.construct.map_or(edit.range.start, |(_, start)| start);
        let origin = self.row_at(if edit.range.is_empty() { start } else { edit.range.start });
        let indent = self.indent(start) + 2 * self.depth;
        self.spliced.fates[row].essential |=
            essential && self.rows.rows.get(row).is_some_and(|row| row.parent.is_some());
        let (comments, glue) =
            edit.glue.split_at(edit.glue.iter().take_while(|code| matches!(code, Code::Comment(_))).count());
        for code in comments.iter().chain(&edit.before).chain(glue).chain(&edit.after) {
            let text = self.put_expanded(code, edit.range.start, indent, row, origin);
            if let Some((position, _)) = edit.construct {
                *self.spliced.review.entry(position).or_default() += &text;
            }
        }
    }

    /// Glue and clean text have been through the preprocessor, so no macro may act on them again.
    fn put_expanded(&mut self, code: &Code, offset: usize, indent: usize, row: usize, origin: Option<usize>) -> String {
        let (macros, moment) = (self.source.macros(), self.source.moment(offset));
        // What ends a construct of an included file may land after that file.
        let is_preprocessed = |row: usize| self.rows.rows.get(row).is_some_and(|row| row.preprocessed);
        let text = match code {
            Code::Statement(_, text)
                if origin.is_some_and(|origin| is_preprocessed(origin) || is_preprocessed(row)) =>
            {
                String::from_utf8_lossy(text)
            }
            _ => "".into(),
        };
        let solid = |text: &str| text.replace([' ', '\t', '\\'], "");
        let is_exposed = words(&text).any(|word| macros.knows(word))
            && macros.expand(&text, moment).is_none_or(|again| solid(&again) != solid(&text));
        let [hide, restore] = hiding(self.source, if is_exposed { &text } else { "" }, moment);
        hide.iter().chain([code]).chain(&restore).map(|code| self.put(code, indent, row, origin)).collect()
    }

    /// Gives the text as well.
    fn put(&mut self, code: &Code, indent: usize, row: usize, origin: Option<usize>) -> String {
        let lines = code.lay_out(self.source.options.form, indent);
        let text = lines.iter().map(|line| String::from_utf8_lossy(line) + "\n").collect();
        let origin = origin.filter(|_| matches!(code, Code::Statement(..)));
        self.spliced.fates[row].inserted.push(Insertion { lines, origin });
        text
    }

    /// The chunks from this byte of the clean text on.
    fn chunks_from(&self, offset: usize) -> &[Chunk] {
        &self.rows.chunks[self.rows.chunks.partition_point(|chunk| chunk.text.end <= offset)..]
    }

    fn row_at(&self, offset: usize) -> Option<usize> {
        self.chunks_from(offset)
            .first()
            .or(self.rows.chunks.last())
            .map(|chunk| chunk.rows.start)
            .filter(|row| *row < self.rows.rows.len())
    }

    /// That of the line, or of the next statement if the line is a directive at the left margin.
    fn indent(&self, offset: usize) -> usize {
        let indent = |chunk: &Chunk| {
            let row = self.rows.rows.get(chunk.rows.start)?;
            let line = self.source.files()[row.file].code_line(row.number);
            let margin = line.iter().take_while(|byte| b" \t0123456789".contains(byte));
            let width = margin.fold(0, |width, byte| if *byte == b'\t' { width / 8 * 8 + 8 } else { width + 1 });
            (width > 0 || !self.source.text[chunk.text.clone()].trim_start().is_empty()).then_some(width)
        };
        self.chunks_from(offset).iter().take(8).find_map(indent).unwrap_or(0)
    }
}
