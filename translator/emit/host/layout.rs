//! Fits glue to the source form and the line length of a file.

use crate::source::{Form, tokens};

/// Longer lines are broken where they can be.
pub const PREFERRED_WIDTH: usize = 110;
const WIDEST_FORTRAN: usize = 132;
/// Deep nesting must leave room for the statement.
const LEAST_ROOM: usize = 40;

/// A line of glue before it is laid out. The number says how far it is indented.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Code {
    Comment(String),
    /// Fortran is in free form, perhaps with a label.
    Statement(usize, Vec<u8>),
    /// A line for the preprocessor, or another that goes in as it is.
    Verbatim(String),
}

impl Code {
    pub fn new(depth: usize, text: impl Into<Vec<u8>>) -> Code {
        Code::Statement(depth, text.into())
    }

    pub fn indented(self, levels: usize) -> Code {
        match self {
            Code::Statement(depth, text) => Code::Statement(depth + levels, text),
            other => other,
        }
    }

    /// The lines, without endings.
    pub fn lay_out(&self, form: Form, indent: usize) -> Vec<Vec<u8>> {
        let width = match form {
            Form::C => usize::MAX,
            Form::Free { columns } => columns.unwrap_or(WIDEST_FORTRAN).clamp(LEAST_ROOM, WIDEST_FORTRAN),
            Form::Fixed { columns } => columns.unwrap_or(WIDEST_FORTRAN).max(LEAST_ROOM),
        };
        let margin = |depth: usize| {
            let least = if matches!(form, Form::Fixed { .. }) { 6 } else { 0 };
            (indent.max(least) + 2 * depth).min(width.min(PREFERRED_WIDTH) - LEAST_ROOM).max(least)
        };
        match self {
            Code::Verbatim(text) => vec![text.clone().into()],
            Code::Comment(text) => comment(text, form, margin(0), width.min(PREFERRED_WIDTH)),
            Code::Statement(depth, text) => statement(text.trim_ascii(), form, margin(*depth), width),
        }
    }
}

/// Gives each statement of a line of C a line of its own. `depth` counts the open braces.
pub fn c_statements(line: &[u8], depth: &mut usize) -> Vec<Code> {
    let (mut statements, mut start, mut brackets) = (Vec::new(), 0, 0_usize);
    for token in tokens(line) {
        let mark = line[token.start];
        brackets = (brackets + usize::from(mark == b'(')).saturating_sub((mark == b')').into());
        if brackets == 0 && b";{}".contains(&mark) {
            *depth = depth.saturating_sub((mark == b'}').into());
            statements.push(Code::new(*depth, &line[start..token.end]));
            *depth += usize::from(mark == b'{');
            start = token.end;
        }
    }
    statements.extend((!line[start..].trim_ascii().is_empty()).then(|| Code::new(*depth, &line[start..])));
    statements
}

fn comment(text: &str, form: Form, margin: usize, width: usize) -> Vec<Vec<u8>> {
    // C90 has no `//`.
    let (open, close) = if form == Form::C { ("/*", " */") } else { ("!", "") };
    let (mark, width) = (format!("{:margin$}{open}", ""), width - close.len());
    // Nothing in it may open or close a C comment, splice the next line on, or be taken for a trigraph.
    let text = text.replace("/*", "/ *").replace("*/", "* /").replace('\\', "/").replace("??", "? ?");
    let mut lines = vec![mark.clone()];
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < width || *line == mark => *line += &format!(" {word}"),
            _ => lines.push(format!("{mark}     {word}")),
        }
    }
    lines.into_iter().map(|line| (line + close).into_bytes()).collect()
}

fn statement(text: &[u8], form: Form, margin: usize, width: usize) -> Vec<Vec<u8>> {
    let is_fixed = matches!(form, Form::Fixed { .. });
    let digits = if is_fixed { text.iter().take_while(|byte| byte.is_ascii_digit()).count() } else { 0 };
    let (label, text) = (&text[..digits], text[digits..].trim_ascii_start());
    let mut line = [label, &vec![b' '; margin.saturating_sub(digits)]].concat();
    let breaks = breaks(text, form);
    let (mut lines, mut at) = (Vec::new(), 0);
    let tail: &[u8] = if matches!(form, Form::Free { .. }) { b" &" } else { b"" };
    loop {
        let room = |width: usize| at + width.saturating_sub(line.len() + tail.len()).max(1);
        let (preferred, most) = (room(width.min(PREFERRED_WIDTH)), room(width.min(usize::MAX / 2)));
        let ahead = &breaks[breaks.partition_point(|(cut, _)| *cut <= at)..];
        let (near, far) = ahead.split_at(ahead.partition_point(|(cut, _)| *cut <= preferred));
        // Of the places that do not leave the line half empty, the one inside the fewest brackets.
        let best = near.iter().rev().min_by_key(|(cut, depth)| (*cut < at + (preferred - at) / 3, *depth));
        let soft = best.or(far.first().filter(|(cut, _)| *cut <= most)).map(|(cut, _)| *cut);
        if text.len() <= preferred + tail.len() || (soft.is_none() && text.len() <= most + tail.len()) {
            lines.push([&line, &text[at..]].concat());
            return lines;
        }
        let part = &text[at..soft.unwrap_or(most)];
        at += part.len();
        lines.push(match soft {
            Some(_) => [&line, part.trim_ascii_end(), tail].concat(),
            None => [&line, part, tail.trim_ascii()].concat(),
        });
        line = match (is_fixed, soft) {
            (true, _) => b"     &".into(),
            (false, None) => b"&".into(),
            (false, Some(_)) => Vec::new(),
        };
        if soft.is_some() {
            line.resize(margin + 4, b' ');
        }
    }
}

/// The places outside literals before which a line may end, with what it costs to end it there.
fn breaks(text: &[u8], form: Form) -> Vec<(usize, usize)> {
    let (mut found, mut quote, mut depth, mut escaped) = (Vec::new(), None, 0_usize, false);
    for (at, pair) in text.windows(2).enumerate() {
        match (quote, pair[0]) {
            (Some(_), _) if std::mem::take(&mut escaped) => {}
            (Some(_), b'\\') => escaped = form == Form::C,
            (Some(open), byte) => quote = quote.filter(|_| byte != open),
            (None, byte @ (b'"' | b'\'')) => quote = Some(byte),
            (None, b'(' | b'[') => {
                depth += 1;
                found.extend((pair[1] != b'/' && pair[1] != b' ').then_some((at + 1, 2 * depth + 1)));
            }
            (None, b')' | b']') => depth = depth.saturating_sub(1),
            (None, b' ') if pair[1] != b' ' => {
                found.push((at + 1, 2 * depth + if at > 0 && text[at - 1] == b',' { 0 } else { 2 }));
            }
            _ => {}
        }
    }
    found
}
