//! Splits clean text into tokens and pairs its brackets. Attributes are noted and left out.

use crate::source::Extract;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Name,
    /// `int`, `long`, `_Complex` and the like.
    Type,
    /// A qualifier or a storage class.
    Modifier,
    /// `struct`, `union` or `enum`.
    Tag,
    TypeOf,
    AlignAs,
    /// Followed by parentheses that hold no expression, as `asm` is.
    Foreign,
    Keyword,
    Number,
    Character,
    Text,
    Punctuation,
    Directive,
    End,
}

#[derive(Clone, Copy, Debug)]
struct Token {
    class: Class,
    start: usize,
    end: usize,
    /// For an opening bracket, the closing one; for a directive, its position among the directives.
    link: usize,
}

#[derive(Debug)]
pub struct Tokens {
    text: String,
    /// Where `text` starts in the clean text.
    origin: usize,
    tokens: Vec<Token>,
    /// The attributes that change the size or the alignment of a type: where each stands, and its name.
    pub layout_attributes: Vec<(usize, &'static str)>,
}

const LAYOUT_ATTRIBUTES: [&str; 7] =
    ["packed", "aligned", "mode", "vector_size", "ext_vector_type", "scalar_storage_order", "ms_struct"];

fn classify(word: &str) -> Class {
    match word {
        "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed" | "__signed" | "__signed__"
        | "unsigned" | "_Bool" | "_Complex" | "__complex" | "__complex__" | "__int128" | "__int128_t"
        | "__uint128_t" | "__float128" | "__builtin_va_list" | "__auto_type" => Class::Type,
        "const" | "__const" | "__const__" | "volatile" | "__volatile" | "__volatile__" | "restrict" | "__restrict"
        | "__restrict__" | "_Atomic" | "_Nonnull" | "_Nullable" | "typedef" | "extern" | "static" | "auto"
        | "register" | "inline" | "__inline" | "__inline__" | "_Noreturn" | "_Thread_local" | "__thread" => {
            Class::Modifier
        }
        "struct" | "union" | "enum" => Class::Tag,
        "typeof" | "__typeof" | "__typeof__" => Class::TypeOf,
        "_Alignas" => Class::AlignAs,
        "asm" | "__asm" | "__asm__" | "_Static_assert" | "__builtin_va_arg" | "__builtin_types_compatible_p" => {
            Class::Foreign
        }
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "break" | "continue" | "goto"
        | "return" | "sizeof" | "_Alignof" | "__alignof" | "__alignof__" | "_Generic" | "__builtin_offsetof"
        | "__real" | "__real__" | "__imag" | "__imag__" => Class::Keyword,
        _ => Class::Name,
    }
}

/// gcc's preprocessor spells a letter beyond ASCII with a backslash.
fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\\' | 0x80..)
}

/// The class and the length of the token at the head of `rest`.
fn measure(rest: &str) -> (Class, usize) {
    let bytes = rest.as_bytes();
    match bytes {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let continues =
                |pair: &[u8]| in_word(pair[1]) || matches!(pair, [_, b'.'] | [b'e' | b'E' | b'p' | b'P', b'+' | b'-']);
            (Class::Number, 1 + bytes.windows(2).take_while(|pair| continues(pair)).count())
        }
        [b'"' | b'\'', ..] => quoted(bytes, 0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => quoted(bytes, 1),
        [b'u', b'8', b'"' | b'\'', ..] => quoted(bytes, 2),
        [first, ..] if in_word(*first) => {
            let length = bytes.iter().take_while(|byte| in_word(**byte)).count();
            (classify(&rest[..length]), length)
        }
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'.', b'.', b'.', ..] => (Class::Punctuation, 3),
        [b'-', b'>', ..]
        | [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', b'=', ..] => {
            (Class::Punctuation, 2)
        }
        [first @ (b'+' | b'-' | b'&' | b'|' | b'<' | b'>'), second, ..] if first == second => (Class::Punctuation, 2),
        _ => (Class::Punctuation, 1),
    }
}

fn quoted(bytes: &[u8], open: usize) -> (Class, usize) {
    let class = if bytes[open] == b'"' { Class::Text } else { Class::Character };
    let mut at = open + 1;
    while at < bytes.len() && bytes[at] != b'\n' {
        if bytes[at] == bytes[open] {
            return (class, at + 1);
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (Class::Punctuation, open + 1)
}

impl Tokens {
    pub fn new(text: &str, origin: usize, directives: &[Extract]) -> Tokens {
        let mut tokens = Vec::with_capacity(text.len() / 4);
        let mut directives = directives.iter().enumerate().peekable();
        let mut at = 0;
        loop {
            at += text.as_bytes()[at..].iter().take_while(|byte| **byte <= b' ').count();
            while let Some((link, extract)) = directives.next_if(|(_, extract)| extract.range.start <= at) {
                tokens.push(Token {
                    class: Class::Directive,
                    start: extract.range.start,
                    end: extract.range.end,
                    link,
                });
            }
            if at == text.len() {
                break;
            }
            let (class, length) = measure(&text[at..]);
            tokens.push(Token { class, start: at, end: at + length, link: 0 });
            at += length;
        }
        let mut tokens = Tokens { text: text.to_owned(), origin, tokens, layout_attributes: Vec::new() };
        tokens.pair_brackets();
        tokens.drop_attributes();
        tokens.pair_brackets();
        tokens
    }

    /// A bracket that is never closed reaches to the last token.
    fn pair_brackets(&mut self) {
        let mut open = Vec::new();
        for at in 0..self.len() {
            match self.punctuation(at) {
                "(" | "[" | "{" => {
                    self.tokens[at].link = self.len() - 1;
                    open.push(at);
                }
                ")" | "]" | "}" => {
                    if let Some(opening) = open.pop() {
                        self.tokens[opening].link = at;
                    }
                }
                _ => {}
            }
        }
    }

    fn drop_attributes(&mut self) {
        let mut kept = Vec::with_capacity(self.len());
        let mut at = 0;
        while at < self.len() {
            let end = match self.text(at) {
                "__attribute__" | "__attribute" if self.text(at + 1) == "(" => self.after(at + 1),
                "[" if self.text(at + 1) == "[" => self.after(at),
                "__extension__" => at + 1,
                _ => at,
            };
            if end == at {
                kept.push(self.tokens[at]);
            }
            for inner in at..end {
                let word = self.text(inner).trim_matches('_');
                if let Some(name) = LAYOUT_ATTRIBUTES.into_iter().find(|name| *name == word) {
                    self.layout_attributes.push((self.range(at).start, name));
                }
            }
            at = end.max(at + 1);
        }
        self.tokens = kept;
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn class(&self, at: usize) -> Class {
        self.tokens.get(at).map_or(Class::End, |token| token.class)
    }

    /// Empty for a directive and beyond the end.
    pub fn text(&self, at: usize) -> &str {
        match self.tokens.get(at) {
            Some(token) if token.class != Class::Directive => &self.text[token.start..token.end],
            _ => "",
        }
    }

    fn punctuation(&self, at: usize) -> &str {
        if self.class(at) == Class::Punctuation { self.text(at) } else { "" }
    }

    /// The text of the token before this one.
    pub fn previous(&self, at: usize) -> &str {
        self.text(at.wrapping_sub(1))
    }

    pub fn range(&self, at: usize) -> Range<usize> {
        let local = self.tokens.get(at).map_or(self.text.len()..self.text.len(), |token| token.start..token.end);
        self.origin + local.start..self.origin + local.end
    }

    pub fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        self.range(tokens.start).start..self.range(tokens.end.max(tokens.start + 1) - 1).end
    }

    /// The first token that starts at this offset or later.
    pub fn at_offset(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| self.origin + token.start < offset)
    }

    /// The token after this one or, for an opening bracket, after its partner.
    pub fn after(&self, at: usize) -> usize {
        if matches!(self.punctuation(at), "(" | "[" | "{") { self.tokens[at].link + 1 } else { at + 1 }
    }

    pub fn directive(&self, at: usize) -> Option<usize> {
        (self.class(at) == Class::Directive).then(|| self.tokens[at].link)
    }

    /// The first of `stops`, or the bracket that closes the enclosing group.
    pub fn skip_to(&self, mut at: usize, stops: &[&str]) -> usize {
        while at < self.len() && !stops.contains(&self.text(at)) && !matches!(self.text(at), ")" | "]" | "}") {
            at = self.after(at);
        }
        at
    }

    /// The positions of the names that are neither members nor tags.
    pub fn names(&self, tokens: Range<usize>) -> impl Iterator<Item = usize> {
        tokens.filter(|&at| {
            self.class(at) == Class::Name
                && !matches!(self.previous(at), "." | "->" | "struct" | "union" | "enum" | "goto")
        })
    }
}
