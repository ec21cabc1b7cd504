//! Lines of generated C++: their width, and the source statement that each comes from.

use crate::ir::Place;
use askama::Template;
use std::ops::Range;

const WIDTH: usize = 120;
/// Ends a line while templates lay the file out, before a number that counts in [`Origins`].
const ORIGIN_MARK: char = '\u{1}';
/// Starts the first line of a function, which belongs to the next construct in [`Origins`].
const OWNER_MARK: char = '\u{2}';

#[derive(Template)]
#[template(path = "kernels/function.cpp", escape = "none")]
pub struct Function {
    pub comment: Vec<String>,
    pub template_parameter: Option<&'static str>,
    pub signature: String,
    pub body: Vec<String>,
}

#[derive(Default)]
pub struct Origins {
    places: Vec<Place>,
    owners: Vec<(usize, usize)>,
}

pub struct Unmarked {
    pub text: String,
    pub origins: Vec<Option<Place>>,
    pub constructs: Vec<((usize, usize), Range<usize>)>,
}

impl Origins {
    pub fn mark(&mut self, line: String, place: &Place) -> String {
        if self.places.last() != Some(place) {
            self.places.push(place.clone());
        }
        format!("{line}{ORIGIN_MARK}{}", self.places.len() - 1)
    }

    pub fn own(&mut self, function: String, construct: (usize, usize)) -> String {
        self.owners.push(construct);
        format!("{OWNER_MARK}{function}")
    }

    pub fn unmark(self, marked: &str) -> Unmarked {
        let mut file = Unmarked { text: String::new(), origins: Vec::new(), constructs: Vec::new() };
        let (mut owners, mut owner) = (self.owners.into_iter(), None);
        for (number, line) in marked.lines().enumerate() {
            let unowned = line.strip_prefix(OWNER_MARK).inspect(|_| owner = owners.next()).unwrap_or(line);
            let (text, origin) = unowned.split_once(ORIGIN_MARK).unwrap_or((unowned, ""));
            file.origins.push(origin.parse().ok().and_then(|origin: usize| self.places.get(origin).cloned()));
            file.text += text;
            file.text.push('\n');
            match (owner, file.constructs.last_mut()) {
                (Some(construct), Some((last, lines))) if *last == construct => lines.end = number + 1,
                (Some(construct), _) => file.constructs.push((construct, number..number + 1)),
                (None, _) => {}
            }
            owner = owner.filter(|_| text != "}");
        }
        file
    }
}

/// A user's words as one line of a `//` comment, which a final backslash would continue.
pub fn comment_text(text: &str) -> String {
    let visible: String = text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    visible.trim().trim_end_matches(|c: char| c == '\\' || c.is_whitespace()).replace("??/", "? ?/")
}

pub fn string_literal(bytes: &[u8]) -> String {
    let mut literal = String::from('"');
    for &byte in bytes {
        match byte {
            b'\n' => literal += "\\n",
            b'"' | b'\\' | b'?' => literal.extend(['\\', byte.into()]),
            b' '..=b'~' => literal.push(byte.into()),
            _ => literal += &format!("\\{byte:03o}"),
        }
    }
    literal + "\""
}

/// Breaks a long line of code at its loosest joints.
pub fn wrap(code: &str, indent: usize) -> Vec<String> {
    let (mut lines, mut rest, mut margin) = (Vec::new(), code, indent);
    while margin + rest.len() > WIDTH
        && let Some(joint) = best_joint(rest, WIDTH.saturating_sub(margin))
    {
        lines.push(format!("{:margin$}{}", "", &rest[..joint]));
        (rest, margin) = (&rest[joint + 1..], indent + 4);
    }
    lines.push(format!("{:margin$}{rest}", ""));
    lines
}

/// The blank after a comma or an operator that is least deep in brackets, and furthest right within `room`.
fn best_joint(code: &str, room: usize) -> Option<usize> {
    let bytes = code.as_bytes();
    let (mut depth, mut in_string, mut escaped) = (0i32, false, false);
    let mut best: Option<((bool, i32), usize)> = None;
    for (position, &byte) in bytes.iter().enumerate().skip(1) {
        if position > room && best.is_some() {
            break;
        }
        let spaced = position > 1 && bytes[position - 2] == b' ';
        match (byte, bytes[position - 1]) {
            _ if escaped => escaped = false,
            (b'\\', _) => escaped = true,
            (b'"', _) => in_string = !in_string,
            _ if in_string => {}
            (b'(' | b'[' | b'{', _) => depth += 2,
            (b')' | b']' | b'}', _) => depth -= 2,
            (b'<', before) if before.is_ascii_alphabetic() => depth += 2,
            (b'>', before) if !b" ->".contains(&before) => depth -= 2,
            (b' ', before @ (b',' | b'+' | b'-' | b'?' | b':' | b'|' | b'&' | b'*' | b'/')) => {
                let is_logical = b"|&".contains(&before) && position > 1 && bytes[position - 2] == before;
                if before == b',' || spaced || is_logical {
                    let looseness = if before == b',' { 0 } else { 1 + i32::from(b"*/".contains(&before)) };
                    let rank = (position < room / 3, 2 * depth + looseness);
                    best = best.filter(|(least, _)| *least < rank).or(Some((rank, position)));
                }
            }
            _ => {}
        }
    }
    best.map(|(_, position)| position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lines_break_outside_brackets_and_strings() {
        let term = "f(alpha + beta, \"x, y + z\")";
        let lines = wrap(&format!("total = {};", [term; 6].join(" + ")), 2);
        assert_eq!(lines[0], format!("  total = {} +", [term; 3].join(" + ")));
        assert_eq!(lines[1], format!("      {};", [term; 3].join(" + ")));
    }

    #[test]
    fn users_text_stays_text() {
        assert_eq!(comment_text("see C:\\dir\\ \r"), "see C:\\dir");
        assert_eq!(string_literal(b"a\"b\\\n\xe9"), r#""a\"b\\\n\351""#);
    }
}
