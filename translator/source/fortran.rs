//! The clean text of Fortran: continuations are joined, and statements get a line each.

use super::clean::{Clean, Mark, marks, trimmed};
use super::layout::{Kind, Line, classify};
use super::lines::Input;
use super::spacing::Spacer;
use super::{Error, Form, Options};

pub fn clean(input: &Input, options: &Options, clean: Clean) -> Result<Clean, Error> {
    let lines = (0..input.lines.len()).map(|line| classify(input.text(line), options)).collect();
    let fixed = matches!(options.form, Form::Fixed { .. });
    let mut joiner = Joiner { input, lines, fixed, clean, spacer: Spacer::default() };
    let mut next = 0;
    while next < joiner.lines.len() {
        next = 1 + match joiner.lines[next].kind {
            Kind::Code => joiner.statements(next),
            Kind::Malformed => {
                let message = "columns 1 to 5 of fixed form hold only a label; if this is free form, pass -ffree-form";
                return Err(input.error("syntax-error", next, message));
            }
            _ => joiner.remark(next),
        };
    }
    Ok(joiner.clean)
}

struct Joiner<'a> {
    input: &'a Input,
    lines: Vec<Line>,
    fixed: bool,
    clean: Clean,
    spacer: Spacer,
}

/// A logical line as far as it has been read.
#[derive(Default)]
struct Scan {
    marks: Vec<Mark>,
    /// The mark that will close the character constant that is open.
    quote: Option<u8>,
    /// How many characters of a Hollerith constant are still to come.
    hollerith: usize,
    /// The line and the column of each comment that follows code.
    comments: Vec<(usize, usize)>,
}

impl Joiner<'_> {
    /// Takes a line that is no code, with its continuations. Gives the last line taken.
    fn remark(&mut self, first: usize) -> usize {
        match self.lines[first].kind {
            Kind::OpenAcc | Kind::OpenMp => return self.directive(first),
            Kind::Comment => self.comment(first, self.lines[first].body.start),
            _ => {}
        }
        first
    }

    fn comment(&mut self, line: usize, column: usize) {
        let end = self.lines[line].body.end.max(column);
        let end = if self.lines[line].kind == Kind::Code { self.input.text(line).len() } else { end };
        let text = String::from_utf8_lossy(&self.input.text(line)[column..end]);
        let text = text.trim_start_matches(['!', '>', '<']).trim();
        if !text.is_empty() && !text.starts_with('$') {
            self.clean.comment(text, line, column);
        }
    }

    fn directive(&mut self, first: usize) -> usize {
        let kind = self.lines[first].kind;
        let opening = self.input.text(first).trim_ascii_start();
        if self.lines[first].continues && opening[5].is_ascii_alphabetic() {
            // A word such as `c$accuracy`.
            return first;
        }
        let mut scan = Scan::default();
        let prefix = match kind {
            Kind::OpenMp => "omp ",
            _ if self.lines[first].continues => "&",
            _ => "",
        };
        scan.marks.extend(marks(prefix.as_bytes(), first, self.lines[first].body.start.saturating_sub(prefix.len())));
        let mut last = first;
        loop {
            scan.quote = None;
            scan.read(self.input.text(last), last, &self.lines[last], false);
            let ampersand = scan.take_ampersand();
            let next =
                (last + 1..self.lines.len()).find(|at| !matches!(self.lines[*at].kind, Kind::Blank | Kind::Comment));
            match next.filter(|at| self.lines[*at].kind == kind && (ampersand.is_some() || self.lines[*at].continues)) {
                Some(next) => last = next,
                None => {
                    // The directive parser reports a continuation that never comes.
                    scan.marks.extend(ampersand);
                    break;
                }
            }
            if self.fixed || ampersand.is_none() {
                scan.marks.truncate(scan.marks.iter().rposition(|mark| mark.byte != b' ').map_or(0, |at| at + 1));
                scan.marks.extend(marks(b" ", last, self.lines[last].body.start.saturating_sub(1)));
            }
        }
        scan.marks
            .dedup_by(|next, kept| kept.byte.is_ascii_whitespace() && next.byte.is_ascii_whitespace() && !next.quoted);
        self.clean.directive(trimmed(&scan.marks), first..=last, kind == Kind::OpenAcc);
        last
    }

    fn statements(&mut self, first: usize) -> usize {
        let mut scan = Scan::default();
        let mut last = first;
        loop {
            let mut line = self.lines[last].clone();
            let text = self.input.text(last);
            if let [b'&', rest @ ..] = text[line.body.clone()].trim_ascii_start()
                && !self.fixed
                && last > first
            {
                line.body.start = line.body.end - rest.len();
            } else if last > first && !self.fixed && scan.quote.is_none() {
                scan.marks.extend(marks(b" ", last, line.body.start));
            }
            scan.read(text, last, &line, self.fixed);
            let is_open = self.fixed || scan.take_ampersand().is_some();
            let is_code = |at: &usize| matches!(self.lines[*at].kind, Kind::Code | Kind::Malformed);
            let next = if is_open { (last + 1..self.lines.len()).find(is_code) } else { None };
            let continues = |line: &Line| line.kind == Kind::Code && (line.continues || !self.fixed);
            let Some(next) = next.filter(|at| continues(&self.lines[*at])) else { break };
            while last + 1 < next {
                last = self.remark(last + 1);
            }
            last = next;
        }
        self.write(scan, first, last);
        last
    }

    fn write(&mut self, scan: Scan, first: usize, last: usize) {
        let opening = trimmed(&scan.marks).iter().take(3).map(|mark| mark.byte.to_ascii_lowercase());
        let (before, after) = scan.comments.split_at(if opening.eq(*b"end") { 0 } else { scan.comments.len() });
        before.iter().for_each(|(line, column)| self.comment(*line, *column));
        let field = self.lines[first].label.clone();
        let label = marks(&self.input.text(first)[field.clone()], first, field.start);
        let mut label: Vec<Mark> = label.filter(|mark| mark.byte.is_ascii_digit()).collect();
        for statement in scan.marks.split(|mark| mark.byte == b';' && !mark.quoted).map(trimmed) {
            if !self.fixed && !statement.is_empty() {
                self.clean.statement(statement, first..=last);
            } else if let Some(opening) = statement.first() {
                if !label.is_empty() {
                    label.push(Mark { byte: b' ', ..*opening });
                }
                label.extend(self.spacer.respace(statement));
                self.clean.statement(&std::mem::take(&mut label), first..=last);
            }
        }
        after.iter().for_each(|(line, column)| self.comment(*line, *column));
    }
}

impl Scan {
    fn read(&mut self, text: &[u8], position: usize, line: &Line, fixed: bool) {
        for mark in marks(&text[line.body.clone()], position, line.body.start) {
            if mark.byte == b'!' && self.quote.is_none() && self.hollerith == 0 {
                self.comments.push((position, mark.column as usize + 1));
                return;
            }
            self.push(mark, fixed);
        }
        for column in line.body.end..line.body.end + line.padding {
            if self.quote.is_some() || self.hollerith > 0 {
                self.push(Mark { byte: b' ', line: position as u32, column: column as u32, quoted: true }, fixed);
            }
        }
    }

    fn push(&mut self, mark: Mark, fixed: bool) {
        let quote_mark = Mark { byte: b'\'', quoted: true, ..mark };
        if self.hollerith > 0 {
            self.hollerith -= 1;
            self.marks.push(Mark { quoted: true, ..mark });
            self.marks.extend((mark.byte == b'\'').then_some(quote_mark));
            self.marks.extend((self.hollerith == 0).then_some(quote_mark));
        } else if self.quote.is_some() || b"'\"".contains(&mark.byte) {
            self.quote = if self.quote == Some(mark.byte) { None } else { self.quote.or(Some(mark.byte)) };
            self.marks.push(Mark { quoted: true, ..mark });
        } else if let Some((start, count)) =
            (fixed && b"hH".contains(&mark.byte)).then(|| self.hollerith_count()).flatten()
        {
            self.marks.truncate(start);
            self.marks.push(quote_mark);
            self.hollerith = count;
        } else {
            self.marks.push(mark);
        }
    }

    /// If an `H` here would start a Hollerith constant, where its count starts and what it is.
    fn hollerith_count(&self) -> Option<(usize, usize)> {
        let before =
            self.marks.iter().rposition(|mark| mark.quoted || !(mark.byte.is_ascii_digit() || mark.byte == b' '))?;
        let solid = |marks: &[Mark], most| -> String {
            marks
                .iter()
                .filter(|mark| mark.byte > b' ')
                .take(most)
                .map(|mark| mark.byte.to_ascii_lowercase() as char)
                .collect()
        };
        let count = solid(&self.marks[before + 1..], 9).parse().ok().filter(|count| *count > 0)?;
        let opening = solid(&self.marks, 7);
        let is_constant = match self.marks[before].byte {
            b'(' | b',' | b'/' | b'=' | b'.' => true,
            b'*' => opening.starts_with("data"),
            _ => opening == "format(",
        };
        is_constant.then_some((before + 1, count))
    }

    fn take_ampersand(&mut self) -> Option<Mark> {
        let last = self.marks.iter().rposition(|mark| !mark.byte.is_ascii_whitespace())?;
        let mark = Some(self.marks[last]).filter(|mark| mark.byte == b'&')?;
        self.marks.truncate(last);
        Some(mark)
    }
}
