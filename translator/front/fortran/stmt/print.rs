//! PRINT and WRITE to standard output, as `printf`. The numbers are Fortran's, though not always their spacing.

use crate::front::fortran::expr::literals::unquoted;
use crate::front::fortran::expr::{Value, converted, intrinsic, invalid, select};
use crate::front::fortran::syntax::{Form, Keyword, Line, Syntax, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Expr, Place, Stmt, StmtKind, Storage, Type};
use std::collections::VecDeque;

/// CUDA's limit for one call.
const MOST_ARGUMENTS: usize = 32;
const LONGEST_FORMAT: usize = 10_000;

#[derive(Clone)]
enum Edit {
    Literal(Vec<u8>),
    /// The letters of a data edit descriptor, its width and its digits.
    Data(String, Option<u32>, Option<u32>),
    Colon,
}

/// A format with its repeat counts written out.
struct Format {
    left: VecDeque<Edit>,
    /// What a further record takes.
    reversion: Vec<Edit>,
}

#[derive(Default)]
struct Output {
    /// `None` for list-directed output.
    format: Option<Format>,
    text: Vec<u8>,
    arguments: Vec<Expr>,
    follows_text: bool,
}

/// Gives the edits, and where the last group among them starts.
fn edits(mut text: Text, depth: usize) -> Option<(Vec<Edit>, usize)> {
    let (mut all, mut last_group) = (Vec::new(), 0);
    while !text.is_empty() {
        let (count, rest) = text.number().or(text.after("*").map(|rest| (64, rest))).unwrap_or((1, text));
        let (once, rest) = match rest.text.bytes().next()? {
            b',' => (Vec::new(), rest.from(1)),
            b'/' => (vec![Edit::Literal(vec![b'\n'])], rest.from(1)),
            b':' => (vec![Edit::Colon], rest.from(1)),
            b'x' | b'X' => (vec![Edit::Literal(vec![b' '])], rest.from(1)),
            // A scale factor of one moves the point of E and D, which are printed that way regardless.
            b'p' | b'P' if count == 1 && !rest.text.contains(['f', 'F']) => (Vec::new(), rest.from(1)),
            b'\'' | b'"' => {
                let (quoted, rest) = rest.quoted()?;
                (vec![Edit::Literal(unquoted(quoted)?)], rest)
            }
            b'(' if depth < 16 => {
                let (inside, rest) = rest.group()?;
                last_group = all.len();
                (edits(inside, depth + 1)?.0, rest)
            }
            _ => {
                let (letters, rest) = ["es", "e", "d", "f", "g", "i", "a", "l"]
                    .iter()
                    .find_map(|letters| Some((letters, rest.after(letters)?)))?;
                let (width, rest) = rest.number().map_or((None, rest), |(width, rest)| (Some(width), rest));
                let (digits, rest) =
                    rest.after(".").and_then(Text::number).map_or((None, rest), |(digits, rest)| (Some(digits), rest));
                let rest =
                    rest.after("e").and_then(Text::number).filter(|_| digits.is_some()).map_or(rest, |(_, rest)| rest);
                (vec![Edit::Data((*letters).to_owned(), width, digits)], rest)
            }
        };
        (all.len() + once.len() * count as usize <= LONGEST_FORMAT).then_some(())?;
        all.extend(std::iter::repeat_n(once, count as usize).flatten());
        text = rest;
    }
    Some((all, last_group))
}

impl Output {
    fn write(&mut self, bytes: &[u8]) {
        self.text.extend(bytes.iter().flat_map(|&byte| std::iter::repeat_n(byte, if byte == b'%' { 2 } else { 1 })));
    }

    fn convert(&mut self, conversion: String, argument: Expr) {
        self.text.extend(conversion.bytes());
        self.arguments.push(argument);
    }

    /// Writes the literals before the next data edit descriptor, and takes it.
    fn next_edit(&mut self, is_last: bool) -> Option<(String, Option<u32>, Option<u32>)> {
        loop {
            let format = self.format.as_mut()?;
            match format.left.pop_front() {
                Some(Edit::Literal(bytes)) => self.write(&bytes),
                Some(Edit::Data(letters, width, digits)) => return Some((letters, width, digits)),
                Some(Edit::Colon) if !is_last => {}
                None if !is_last && format.reversion.iter().any(|edit| matches!(edit, Edit::Data(..))) => {
                    format.left.extend(format.reversion.clone());
                    self.text.push(b'\n');
                }
                _ => return None,
            }
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn print(&mut self, line: &Line<'a>) -> Lowered<()> {
        let (format, items, advances) = match line.keyword {
            Keyword::Print => line
                .rest
                .split_once(",")
                .map_or((line.rest, line.rest.part(0..0), true), |(format, items)| (format, items, true)),
            _ => self.write_controls(line)?,
        };
        let mut output = Output { format: self.format(format)?, ..Output::default() };
        let items = self.parser.list(items)?;
        self.print_items(&items, &mut output)?;
        output.next_edit(true);
        output.text.extend(advances.then_some(b'\n'));
        self.flush(&mut output, &line.text.place());
        Ok(())
    }

    /// The format and the items of a WRITE, and whether it ends the line.
    fn write_controls(&mut self, line: &Line<'a>) -> Lowered<(Text<'a>, Text<'a>, bool)> {
        let refusal = || line.text.unsupported("output other than formatted output to the standard unit");
        let (controls, items) = line.rest.group().ok_or_else(|| line.text.malformed())?;
        let (mut format, mut advances) = (None, true);
        for (position, control) in controls.list().into_iter().enumerate() {
            let named = control.keyword_value().map(|(key, value)| (key.lower(), value));
            let (key, value) =
                named.unwrap_or_else(|| (if position == 0 { "unit" } else { "fmt" }.to_owned(), control));
            match key.as_str() {
                "unit" if value.is("*") || self.constant_integer(value) == Ok(6) => {}
                "fmt" => format = Some(value),
                "advance" => advances = !unquoted(value).ok_or_else(refusal)?.eq_ignore_ascii_case(b"no"),
                _ => return Err(refusal()),
            }
        }
        Ok((format.ok_or_else(refusal)?, items.skip(","), advances))
    }

    fn format(&mut self, format: Text<'a>) -> Lowered<Option<Format>> {
        if format.is("*") {
            return Ok(None);
        }
        let mut written = None;
        if let Some((label, _)) = format.number() {
            self.scope.program_unit().unit.into_iter().for_each(|unit| {
                unit.each_line(&mut |line| {
                    if line.keyword == Keyword::Format && line.label == Some(label) {
                        written = Some(line.rest);
                    }
                });
            });
        } else {
            let value = self.value_of(format)?;
            let bytes = self.text_constant(&value.expr);
            written = bytes.map(|bytes| self.names.text(format.source, &String::from_utf8_lossy(&bytes), format.start));
        }
        let edits = written.and_then(|written| edits(written.group()?.0, 0));
        let (edits, last_group) = edits.ok_or_else(|| format.unsupported("this format").help("print with `*`"))?;
        Ok(Some(Format { reversion: edits[last_group..].to_vec(), left: edits.into() }))
    }

    fn flush(&mut self, output: &mut Output, place: &Place) {
        let (format, arguments) = (std::mem::take(&mut output.text), std::mem::take(&mut output.arguments));
        if !format.is_empty() {
            self.pending.push(Stmt::new(StmtKind::Print { format, arguments }, place));
        }
    }

    fn print_items(&mut self, items: &[Syntax<'a>], output: &mut Output) -> Lowered<()> {
        for item in items {
            let place = item.text.place();
            let is_formatted = output.format.is_some();
            let unknown_count = || {
                item.text
                    .unsupported("formatted output of a number of items that is not constant")
                    .help("print with `*`")
            };
            if let Form::ImpliedDo { items, index, bounds } = &item.form {
                let (range, ty) = (self.loop_range(bounds, item.text)?, self.index_type(*index));
                if is_formatted {
                    let known = [&range.count(), &range.first, &range.step].map(|bound| self.known(bound));
                    let [Some(count), Some(first), Some(step)] = known else { return Err(unknown_count()) };
                    for number in 0..self.checked_count(count, item.text)? as i128 {
                        let scope = self.binding(vec![(*index, Expr::int(first + number * step, ty.clone(), &place))]);
                        self.within(scope, |this| this.print_items(items, output))?;
                    }
                    continue;
                }
                self.flush(output, &place);
                let (symbol, variable) = self.new_variable(&index.lower(), ty, Storage::Local, &place);
                let scope = self.binding(vec![(*index, variable)]);
                let (body, ()) = self.within(scope, |this| {
                    this.apart(|this| this.print_items(items, output).map(|()| this.flush(output, &place)))
                })?;
                let each = self.counted_loop(symbol, range, body, false, &place);
                self.pending.push(each);
                continue;
            }
            let value = self.value(item)?;
            let value = self.repeatable(value);
            if is_formatted || self.known(&self.size(&value)).is_some_and(|size| size <= MOST_ARGUMENTS as i128) {
                for element in self.elements(&value, item.text)?.ok_or_else(unknown_count)? {
                    self.print_scalar(Value { length: value.length.clone(), ..element.into() }, item.text, output)?;
                }
            } else {
                self.flush(output, &place);
                let element = Value { length: value.length, ..value.expr.into() };
                let (body, ()) = self
                    .apart(|this| this.print_scalar(element, item.text, output).map(|()| this.flush(output, &place)))?;
                let loops = self.over(&value.axes, body, false, &place);
                self.pending.extend(loops);
            }
        }
        Ok(())
    }

    fn print_scalar(&mut self, value: Value, text: Text<'a>, output: &mut Output) -> Lowered<()> {
        let (place, expr) = (text.place(), value.expr.clone());
        if output.arguments.len() + 2 > MOST_ARGUMENTS {
            self.flush(output, &place);
        }
        let is_listed = output.format.is_none();
        if let Type::Complex(kind) = expr.ty {
            let parts =
                ["real_part", "imag_part"].map(|name| intrinsic(name, vec![expr.clone()], Type::Real(kind), &place));
            if is_listed {
                let digits = if kind == 4 { 9 } else { 17 };
                output.text.extend(format!(" (%#.{digits}G,%#.{digits}G)").bytes());
                output.arguments.extend(parts.map(|part| part.convert(&Type::Real(8))));
                output.follows_text = false;
                return Ok(());
            }
            return parts.into_iter().try_for_each(|part| self.print_scalar(part.into(), text, output));
        }
        let is_text = matches!(expr.ty, Type::Text(_));
        if is_listed && !(std::mem::replace(&mut output.follows_text, is_text) && is_text) {
            output.text.push(b' ');
        }
        let edit = if is_listed { Some((String::new(), None, None)) } else { output.next_edit(false) };
        let (letters, width, digits) = edit.ok_or_else(|| invalid(text, "has no edit descriptor"))?;
        let field = width.filter(|width| *width > 0).map_or(String::new(), |width| width.to_string());
        match (letters.as_str(), &expr.ty) {
            ("", Type::Int(kind)) => {
                output.convert(format!("%{}ld", if *kind == 8 { 20 } else { 11 }), converted(expr, &Type::LONG))
            }
            ("i" | "g", Type::Int(_)) => {
                let least = digits.filter(|_| letters == "i").unwrap_or(1);
                output.convert(format!("%{field}.{least}ld"), converted(expr, &Type::LONG));
            }
            ("" | "f" | "es" | "e" | "d" | "g", Type::Real(kind)) => {
                let digits = digits.unwrap_or(if *kind == 4 { 9 } else { 17 });
                let conversion = match letters.as_str() {
                    "f" => format!("%#{field}.{digits}f"),
                    "es" => format!("%{field}.{digits}E"),
                    "e" | "d" => format!("%{field}.{}E", digits.saturating_sub(1)),
                    _ => format!("%#{field}.{digits}G"),
                };
                output.convert(conversion, expr.convert(&Type::Real(8)));
            }
            ("" | "l" | "g", Type::Bool | Type::Logical(_)) => {
                let [yes, no] = b"TF".map(|letter| Expr::int(letter, Type::INT, &place));
                output.convert(format!("%{field}c"), select(expr, yes, no));
            }
            ("" | "a" | "g", Type::Text(_)) => {
                match self.text_constant(&expr).filter(|_| field.is_empty() && value.length.is_none()) {
                    Some(bytes) => output.write(&bytes),
                    None => {
                        let arguments = [expr].into_iter().chain(self.length_of(&value)).collect();
                        let string = intrinsic("c_string", arguments, Type::Pointer(Box::new(Type::Char)), &place);
                        output
                            .convert(if field.is_empty() { "%s".into() } else { format!("%{field}.{field}s") }, string);
                    }
                }
            }
            _ => return Err(text.unsupported(format!("output of `{text}` in this format"))),
        }
        Ok(())
    }
}
