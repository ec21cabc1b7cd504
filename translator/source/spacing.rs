//! Blanks mean nothing in fixed form. This puts them where free form needs them, and nowhere that it forbids them.

use super::clean::Mark;

#[rustfmt::skip]
const TYPES: &[&str] = &[
    "integer", "real", "double precision", "double complex", "complex", "logical", "character", "byte", "type(", "class(",
];
const PREFIXES: &[&str] = &["recursive", "non_recursive", "pure", "impure", "elemental"];
/// A procedure may start after these.
#[rustfmt::skip]
const BETWEEN_UNITS: &[&str] = &[
    "end", "end subroutine", "end function", "end program", "end module", "end submodule", "end procedure",
    "end block data", "contains", "interface", "abstract interface", "module procedure",
];
#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "allocatable", "allocate(", "assign", "associate(", "asynchronous", "automatic", "backspace", "bind(", "block",
    "block data", "call", "case(", "case default", "class default", "class is(", "close(", "common", "contiguous",
    "continue", "critical", "cycle", "data", "deallocate(", "dimension", "do", "else", "else if(", "else where",
    "end associate", "end block", "end critical", "end do", "end enum", "endfile", "end forall", "end if",
    "end interface", "end select", "end type", "end where", "entry", "enum", "enumerator", "equivalence", "error stop",
    "exit", "external", "final", "flush", "forall(", "format(", "function", "generic", "goto", "if(", "implicit",
    "import", "inquire(", "intent(", "intrinsic", "module", "module function", "module subroutine", "namelist",
    "nullify(", "open(", "optional", "parameter", "pause", "pointer", "print", "private", "procedure", "program",
    "protected", "public", "read", "return", "rewind", "save", "select case(", "select rank(", "select type(",
    "sequence", "stop", "submodule(", "subroutine", "target", "then", "type", "type is(", "use", "value", "volatile",
    "where(", "write(",
];
/// `if (a) if (b) ...` nests no deeper in any valid program.
const MOST_CLAUSES: usize = 8;

#[derive(Default)]
pub struct Spacer {
    /// Whether `real function f(n)` would declare an array, and not start a function.
    inside_unit: bool,
}

/// A statement without blanks, in lower case, with `'` for each character of a constant.
struct Squeezed {
    text: Vec<u8>,
    blank_before: Vec<bool>,
}

impl Spacer {
    pub fn respace(&mut self, statement: &[Mark]) -> Vec<Mark> {
        let solid: Vec<usize> =
            (0..statement.len()).filter(|at| statement[*at].quoted || statement[*at].byte > b' ').collect();
        let letter = |at: &usize| if statement[*at].quoted { b'\'' } else { statement[*at].byte.to_ascii_lowercase() };
        let mut squeezed =
            Squeezed { text: solid.iter().map(letter).collect(), blank_before: vec![false; solid.len() + 1] };
        let Some(keyword) = squeezed.split(!self.inside_unit) else { return statement.to_vec() };
        self.inside_unit = !BETWEEN_UNITS.contains(&keyword);
        squeezed.space_operators();
        let mut spaced = Vec::with_capacity(statement.len());
        for (position, at) in solid.into_iter().enumerate() {
            if position > 0 && squeezed.blank_before[position] {
                spaced.push(Mark { byte: b' ', column: statement[at].column.saturating_sub(1), ..statement[at] });
            }
            spaced.push(statement[at]);
        }
        spaced
    }
}

impl Squeezed {
    /// Separates the keywords and gives the first, or nothing for an assignment. `None` for an unknown statement.
    fn split(&mut self, mut may_start_unit: bool) -> Option<&'static str> {
        let mut at = self.after_construct_name();
        let mut first = None;
        for _ in 0..MOST_CLAUSES {
            if self.is_assignment(at) {
                return first.or(Some(""));
            }
            let Some(keyword) = self.keyword(at, &[TYPES, PREFIXES, BETWEEN_UNITS, OTHERS]) else { break };
            first.get_or_insert(keyword);
            at = self.take(at, keyword);
            match keyword {
                "if(" | "where(" | "forall(" => at = self.after_group(at),
                "do" => self.separate(self.after_digits(at)),
                "assign" => {
                    self.take(self.after_digits(at), "to");
                    self.separate(self.after_digits(at));
                }
                "implicit" => _ = self.keyword(at, &[TYPES]).map(|name| self.take(at, name)),
                _ if PREFIXES.contains(&keyword) => may_start_unit = true,
                _ if TYPES.contains(&keyword) => at = self.after_selector(at),
                _ => {}
            }
            let starts_function = may_start_unit && TYPES.contains(&keyword) && self.starts_function(at);
            if !starts_function && !PREFIXES.contains(&keyword) && !["if(", "where(", "forall("].contains(&keyword) {
                break;
            }
        }
        first
    }

    /// The longest phrase that starts here.
    fn keyword(&self, at: usize, tables: &[&[&'static str]]) -> Option<&'static str> {
        let rest = &self.text[at..];
        let starts = |phrase: &&str| {
            let mut given = rest.iter();
            phrase.bytes().filter(|byte| *byte != b' ').all(|byte| given.next() == Some(&byte))
        };
        tables.iter().flat_map(|table| table.iter().copied()).filter(starts).max_by_key(|phrase| phrase.len())
    }

    /// Separates the words of a phrase, and gives the place after them.
    fn take(&mut self, mut at: usize, phrase: &str) -> usize {
        for word in phrase.trim_end_matches('(').split(' ') {
            at = self.text.len().min(at + word.len());
            self.separate(at);
        }
        at
    }

    fn separate(&mut self, at: usize) {
        self.blank_before[at] = self.text.get(at).is_some_and(|next| !b",(".contains(next));
    }

    fn after_selector(&mut self, at: usize) -> usize {
        let mut end = at;
        if self.text.get(at) == Some(&b'*') {
            self.blank_before[at] = false;
            end = self.after_digits(at + 1);
        }
        end = if end <= at + 1 { self.after_group(end) } else { end };
        self.separate(end);
        end
    }

    fn starts_function(&self, mut at: usize) -> bool {
        while let Some(prefix) = self.keyword(at, &[PREFIXES]) {
            at += prefix.len();
        }
        let (name, end) = (at + "function".len(), self.after_name(at));
        self.text[at..].starts_with(b"function")
            && end > name
            && matches!(self.text[end..], [b'(', next, ..] if !next.is_ascii_digit())
    }

    fn after_construct_name(&mut self) -> usize {
        let end = self.after_name(0);
        if !matches!(self.text[end..], [b':', next, ..] if next.is_ascii_alphabetic()) {
            return 0;
        }
        self.separate(end + 1);
        end + 1
    }

    /// `DO10I=1.5` is one and `DO10I=1,5` is not.
    fn is_assignment(&self, start: usize) -> bool {
        let mut at = self.after_name(start);
        loop {
            at = match self.text.get(at) {
                Some(b'(' | b'[') => self.after_group(at),
                Some(b'%' | b'.') => self.after_name(at + 1),
                Some(b'=') => break,
                _ => return false,
            };
        }
        while self.text.get(at).is_some_and(|byte| *byte != b',') {
            at = self.after_group(at).max(at + 1);
        }
        at == self.text.len()
    }

    fn after_name(&self, at: usize) -> usize {
        at + self.text[at..].iter().take_while(|byte| super::tokens::is_word_byte(**byte)).count()
    }

    fn after_digits(&self, at: usize) -> usize {
        at + self.text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    /// The place after the brackets that open here, if any do.
    fn after_group(&self, start: usize) -> usize {
        let mut depth = 0;
        for (at, byte) in self.text.iter().enumerate().skip(start) {
            match byte {
                b'(' | b'[' => depth += 1,
                _ if depth == 0 => return start,
                b')' | b']' if depth == 1 => return at + 1,
                b')' | b']' => depth -= 1,
                _ => {}
            }
        }
        self.text.len()
    }

    /// For the reader, and so that the `1.e` of `1.eq.n` is not taken for a number.
    fn space_operators(&mut self) {
        let mut at = 0;
        while at < self.text.len() {
            let letters = || self.text[at + 1..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
            let end = match self.text[at..] {
                [b'.', ..] if letters() > 1 && self.text.get(at + 1 + letters()) == Some(&b'.') => at + 2 + letters(),
                [b'=' | b'<' | b'>' | b'/', b'=', ..] | [b'=', b'>', ..] => at + 2,
                [b'=', ..] => at + 1,
                _ => {
                    let pair = (self.text[at], self.text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric));
                    self.blank_before[at + 1] |= matches!(pair, (b',', _) | (b')', true));
                    at += 1;
                    continue;
                }
            };
            if !matches!(&self.text[at..end], b".true." | b".false.") {
                self.blank_before[at] = true;
                self.blank_before[end] = true;
            }
            at = end;
        }
    }
}
