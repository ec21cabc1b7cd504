//! What one line of Fortran is, by the rules of its source form.

use super::{Form, Options};
use regex::bytes::Regex;
use std::ops::Range;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Blank,
    Comment,
    OpenAcc,
    OpenMp,
    Code,
    /// Fixed form with something other than a label in the first five columns.
    Malformed,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub kind: Kind,
    /// Fixed form: marked in column 6. A directive of either form: `&` follows the sentinel.
    pub continues: bool,
    /// The label field of fixed form.
    pub label: Range<usize>,
    /// What follows the sentinel, the comment mark or column 6, up to the last column that counts.
    pub body: Range<usize>,
    /// How many blanks fill a fixed-form line up to its last column.
    pub padding: usize,
}

impl Line {
    fn new(kind: Kind, body: Range<usize>) -> Line {
        Line { kind, continues: false, label: 0..0, body, padding: 0 }
    }
}

pub fn classify(text: &[u8], options: &Options) -> Line {
    let Some(first) = text.iter().position(|byte| !byte.is_ascii_whitespace()) else {
        return Line::new(Kind::Blank, 0..0);
    };
    match options.form {
        Form::Fixed { columns } => fixed(text, first, columns, options.openmp),
        _ if text[first] != b'!' => Line::new(Kind::Code, 0..text.len()),
        _ => free_directive(text, first).unwrap_or_else(|| match &text[first..] {
            [b'!', b'$', b' ' | b'\t' | b'&', ..] if options.openmp => Line::new(Kind::Code, first + 2..text.len()),
            _ => Line::new(Kind::Comment, first + 1..text.len()),
        }),
    }
}

fn sentinel(text: &[u8], first: usize) -> Option<Kind> {
    let word = text.get(first + 1..first + 5)?;
    let sentinels = [(b"$acc", Kind::OpenAcc), (b"$omp", Kind::OpenMp)];
    sentinels.into_iter().find(|(spelling, _)| word.eq_ignore_ascii_case(*spelling)).map(|(_, kind)| kind)
}

fn free_directive(text: &[u8], first: usize) -> Option<Line> {
    let kind = sentinel(text, first)?;
    let rest = &text[first + 5..];
    if rest.first().is_some_and(|next| next.is_ascii() && !b" \t&".contains(next)) {
        return None;
    }
    Some(match rest.trim_ascii_start() {
        [b'&', after @ ..] if !after.trim_ascii().is_empty() => {
            Line { continues: true, ..Line::new(kind, text.len() - after.len()..text.len()) }
        }
        _ => Line::new(kind, first + 5..text.len()),
    })
}

fn fixed(text: &[u8], first: usize, columns: Option<usize>, openmp: bool) -> Line {
    let comment = Line::new(Kind::Comment, first + 1..unnumbered(text, columns).max(first + 1));
    match text[first] {
        b'!' | b'c' | b'C' | b'*' if first == 0 => {
            if let Some(kind) = sentinel(text, 0) {
                let continues = text.get(5).is_some_and(|mark| !b" \t0".contains(mark));
                return Line { continues, ..Line::new(kind, text.len().min(6)..unnumbered(text, columns)) };
            }
            let conditional = (openmp && text.get(1) == Some(&b'$')).then(|| fixed_code(text, 2, columns));
            conditional.filter(|line| line.kind != Kind::Malformed).unwrap_or(comment)
        }
        b'd' | b'D' if first == 0 => comment,
        b'!' => match free_directive(&text[..unnumbered(text, columns)], first) {
            Some(directive) => directive,
            None if text.starts_with(b"     !") => fixed_code(text, 0, columns),
            None => comment,
        },
        _ => fixed_code(text, 0, columns),
    }
}

/// Where a directive or a comment ends. Either may run past the last column, but a sequence number is no part of it.
fn unnumbered(text: &[u8], columns: Option<usize>) -> usize {
    let Some((kept, tail)) = columns.filter(|last| *last > 6).and_then(|last| text.split_at_checked(last)) else {
        return text.len();
    };
    let tail = tail.trim_ascii_end();
    let is_number = tail.len() <= 8
        && tail.last().is_some_and(u8::is_ascii_digit)
        && tail.iter().all(|byte| byte.is_ascii_alphanumeric() || b" ._-".contains(byte))
        && (tail.len() == 8 || kept.ends_with(b"  "));
    if is_number { kept.len() } else { text.len() }
}

fn fixed_code(text: &[u8], from: usize, columns: Option<usize>) -> Line {
    let (label, continues, start) = match text.iter().take(6).position(|byte| *byte == b'\t') {
        _ if text[0] == b'&' => (0..0, true, 1),
        Some(tab) if matches!(text.get(tab + 1), Some(b'1'..=b'9')) && text[from..tab].trim_ascii().is_empty() => {
            (0..0, true, tab + 2)
        }
        Some(tab) => (from..tab, false, tab + 1),
        None => (from..text.len().min(5), text.get(5).is_some_and(|mark| !b" 0".contains(mark)), text.len().min(6)),
    };
    let width = columns.map(|last| last.saturating_sub(6));
    let body = start..width.map_or(text.len(), |width| text.len().min(start + width));
    let kind = if !text[label.clone()].iter().all(|byte| byte.is_ascii_digit() || byte.is_ascii_whitespace()) {
        Kind::Malformed
    } else if text[from..body.end].trim_ascii().is_empty() {
        Kind::Blank
    } else {
        Kind::Code
    };
    Line { kind, continues, label, padding: width.map_or(0, |width| width - body.len()), body }
}

/// The file that an `include` line names.
pub fn included_name(text: &[u8], options: &Options) -> Option<String> {
    const PATTERN: &str = r#"(?i-u)^\s*i *n *c *l *u *d *e\s*(?:'([^']+)'|"([^"]+)")\s*(?:!.*)?$"#;
    static INCLUDE: LazyLock<Regex> = LazyLock::new(|| Regex::new(PATTERN).unwrap());
    if !text.iter().any(|byte| b"'\"".contains(byte)) {
        return None;
    }
    let line = classify(text, options);
    let body = match line.kind {
        Kind::Code if !line.continues => &text[line.body],
        _ if matches!(line.kind, Kind::Code | Kind::Malformed) => text,
        _ => return None,
    };
    let found = INCLUDE.captures(body)?;
    Some(String::from_utf8_lossy(found.get(1).or(found.get(2))?.as_bytes()).into())
}
