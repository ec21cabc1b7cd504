//! Writes tokens in a form that tree-sitter can read in only one way.
//!
//! Every type is spelled `int` and every other specifier `const`. A name that could pass for a type becomes `0`.
//! A directive becomes a label, so that it stays with its statement.

use super::scan::{self, IsType, Scanned};
use super::{Class, Tokens};
use std::ops::Range;

/// Written where the grammar needs a type or a name and the source has none.
pub const NO_TYPE: &str = "void";
pub const NO_NAME: &str = "y";
const NAME: &str = "x";

#[derive(Debug)]
pub struct Respelled {
    pub text: String,
    /// The token that each byte of the text stands for.
    pub owners: Vec<usize>,
    /// The tokens of the names that are declared outside records and parameter lists, in order.
    pub declared: Vec<usize>,
}

/// What the tokens are.
#[derive(Clone, Copy)]
pub enum Shape {
    Declaration,
    Function { head_end: usize, body: usize },
    Expression,
}

#[derive(Clone, Default)]
struct Spelling {
    before: Vec<&'static str>,
    own: Option<&'static str>,
}

/// A local declaration that makes a type name or hides one.
struct LocalName<'a> {
    name: &'a str,
    is_type: bool,
    until: usize,
}

struct Respeller<'a> {
    tokens: &'a Tokens,
    range: Range<usize>,
    outer_type: IsType<'a>,
    /// One more than there are tokens.
    spellings: Vec<Spelling>,
    open: Vec<usize>,
    locals: Vec<LocalName<'a>>,
    declared: Vec<usize>,
    /// The parenthesis of a definition's parameters, which stay in scope after it closes.
    parameters: Option<usize>,
}

pub fn respell(tokens: &Tokens, range: Range<usize>, shape: Shape, outer_type: IsType) -> Respelled {
    let mut respeller = Respeller {
        tokens,
        spellings: vec![Spelling::default(); range.len() + 1],
        range: range.clone(),
        outer_type,
        open: Vec::new(),
        locals: Vec::new(),
        declared: Vec::new(),
        parameters: None,
    };
    match shape {
        Shape::Declaration => respeller.declaration(range.start),
        Shape::Function { head_end, body } => respeller.function(head_end, body),
        Shape::Expression => {
            respeller.insert(range.start, "int y = (");
            respeller.insert(range.end, ") ;");
        }
    }
    range.for_each(|at| respeller.token(at));
    respeller.finish()
}

impl Respeller<'_> {
    fn spelling(&mut self, at: usize) -> &mut Spelling {
        &mut self.spellings[at.min(self.range.end) - self.range.start]
    }

    fn spell(&mut self, at: usize, text: &'static str) {
        self.spelling(at).own = Some(text);
    }

    fn insert(&mut self, at: usize, text: &'static str) {
        self.spelling(at).before.push(text);
    }

    fn is_type(&self, name: &str) -> bool {
        let local = self.locals.iter().rfind(|local| local.name == name);
        local.map_or_else(|| (self.outer_type)(name), |local| local.is_type)
    }

    /// The declarations of an old-style definition become the head of a block around its body.
    fn function(&mut self, head_end: usize, body: usize) {
        let tokens = self.tokens;
        let scanned = scan::declaration(tokens, self.range.start, true, self.outer_type);
        self.parameters = scan::parameter_list(tokens, &scanned.declarators[0]);
        self.mark(&scanned, None);
        if let Some(open) = self.parameters {
            for at in scan::steps(tokens, open + 1..tokens.after(open)) {
                let alone = matches!(tokens.previous(at), "(" | ",") && matches!(tokens.text(at + 1), ")" | ",");
                if alone && tokens.class(at) == Class::Name && !self.is_type(tokens.text(at)) {
                    self.insert(at, NO_TYPE);
                    self.spell(at, NAME);
                }
            }
        }
        if head_end < body {
            self.insert(head_end, "{");
            self.insert(self.range.end, "}");
        }
    }

    fn token(&mut self, at: usize) {
        let tokens = self.tokens;
        while self.open.last().is_some_and(|&open| tokens.after(open) <= at) {
            self.open.pop();
        }
        while self.locals.last().is_some_and(|local| local.until <= at) {
            self.locals.pop();
        }
        if self.spelling(at).own.is_none() {
            self.choose(at);
        }
        if tokens.after(at) > at + 1 {
            self.open.push(at);
        }
    }

    fn choose(&mut self, at: usize) {
        let tokens = self.tokens;
        let (previous, next) = (tokens.previous(at), tokens.text(at + 1));
        let in_brackets = self.open.last().is_some_and(|&open| tokens.text(open) == "[");
        match (tokens.class(at), tokens.text(at)) {
            (Class::Name, _) if matches!(previous, "." | "->" | "goto") => self.spell(at, NAME),
            (Class::Name, _) if next == ":" && matches!(previous, ";" | "}" | "") => self.spell(at, NAME),
            (Class::Modifier, _) if in_brackets => self.spell(at, "const"),
            _ if scan::starts_declaration(tokens, at, &|name| self.is_type(name)) => self.declaration(at),
            (Class::Name, _) => self.spell(at, if matches!(next, "(" | ")" | "[" | "*") { "0" } else { NAME }),
            (Class::Number | Class::Character, _) => self.spell(at, "0"),
            (Class::Text, _) => self.spell(at, "\"\""),
            (Class::Directive, _) => self.spell(at, if next == "}" { "x : ;" } else { "x :" }),
            (Class::Foreign, _) => self.foreign(at),
            (_, "goto") if next == "*" => self.spell(at, "return"),
            (_, "&&") if matches!(previous, "{" | "," | "=" | "(" | "?" | ":" | "*") => self.spell(at, "+"),
            (_, "[") if tokens.text(tokens.skip_to(at + 1, &[","])) == "," => {
                self.spell(at, "[ (");
                self.spell(tokens.after(at) - 1, ") ]");
            }
            (_, ":") if next == "}" => self.spell(at, ": ;"),
            (_, "...") if next != ")" && !in_brackets => self.spell(at, "||"),
            (_, "__real" | "__real__" | "__imag" | "__imag__") => self.spell(at, "~"),
            (_, "_Alignof" | "__alignof" | "__alignof__") => self.spell(at, "sizeof"),
            (_, "default") if previous == "," => self.spell(at, NO_TYPE),
            (_, "__builtin_offsetof") => {
                // As a cast in parentheses: `((type) member)`.
                self.spell(at, "(");
                self.spell(tokens.skip_to(at + 2, &[","]), ")");
            }
            (_, ";") if matches!(previous, "{" | ";") && self.open.last().is_some_and(|&open| self.is_record(open)) => {
                self.spell(at, "");
            }
            _ => {}
        }
    }

    /// Becomes one operand that reaches from its keyword to its closing parenthesis.
    fn foreign(&mut self, at: usize) {
        let end = self.tokens.after(self.tokens.skip_to(at, &["(", ";"]));
        (at..end).for_each(|inner| self.spell(inner, ""));
        if self.open.last().is_some_and(|&open| self.is_record(open)) {
            return self.spell(end, "");
        }
        self.spell(at, "( 0");
        self.spell(end - 1, ")");
    }

    fn is_record(&self, open: usize) -> bool {
        let tag = |back: usize| self.tokens.class(open.wrapping_sub(back)) == Class::Tag;
        self.tokens.text(open) == "{" && (tag(1) || tag(2) && self.tokens.class(open - 1) == Class::Name)
    }

    fn declaration(&mut self, start: usize) {
        let tokens = self.tokens;
        let around = self.open.last().copied();
        let single = around.is_some_and(|open| tokens.text(open) == "(" && tokens.previous(open) != "for");
        let scanned = scan::declaration(tokens, start, single, &|name| self.is_type(name));
        self.mark(&scanned, Some(single));
        if around.is_some_and(|open| self.is_record(open)) {
            return;
        }
        let is_type = scanned.has(tokens, "typedef");
        let until = around.filter(|_| around != self.parameters).map_or(self.range.end, |open| tokens.after(open));
        for at in scanned.declarators.iter().filter_map(|declarator| declarator.name) {
            if is_type || self.is_type(tokens.text(at)) {
                self.locals.push(LocalName { name: tokens.text(at), is_type, until });
            }
            if !single {
                self.declared.push(at);
            }
        }
    }

    /// Spells the specifiers and the declarators, but not what they hold in brackets.
    fn mark(&mut self, scanned: &Scanned, single: Option<bool>) {
        let tokens = self.tokens;
        for at in scan::steps(tokens, scanned.specifiers.clone()) {
            let spelling = match (tokens.class(at), tokens.text(at)) {
                (Class::Tag, "struct") => "struct",
                (Class::Tag, "union") => "union",
                (Class::Tag, _) => "enum",
                _ if Some(at) == scanned.type_word => "int",
                (Class::Name, _) => NAME,
                (Class::TypeOf | Class::AlignAs, _) => "alignas",
                (_, "_Atomic") if tokens.text(at + 1) == "(" => "alignas",
                (Class::Punctuation, _) => continue,
                _ => "const",
            };
            self.spell(at, spelling);
        }
        if scanned.type_word.is_none() {
            self.insert(scanned.specifiers.end, NO_TYPE);
        }
        for declarator in &scanned.declarators {
            let Range { start, end } = declarator.tokens;
            for at in (start..end)
                .take_while(|&at| matches!(tokens.text(at), "*" | "(") || tokens.class(at) == Class::Modifier)
            {
                if tokens.class(at) == Class::Modifier && tokens.previous(at) != "(" {
                    self.spell(at, "const");
                }
            }
            match declarator.name {
                Some(name) => self.spell(name, NAME),
                None if single == Some(false) && start == end => self.insert(start, NO_NAME),
                None => {}
            }
            if tokens.class(end) == Class::Foreign {
                (end..tokens.after(end + 1)).for_each(|label| self.spell(label, ""));
            }
        }
    }

    fn finish(mut self) -> Respelled {
        self.declared.sort_unstable();
        let mut respelled = Respelled { text: String::new(), owners: Vec::new(), declared: self.declared };
        for (spelling, at) in self.spellings.iter().zip(self.range.start..) {
            let own = self.range.contains(&at).then(|| spelling.own.unwrap_or(self.tokens.text(at)));
            for word in spelling.before.iter().copied().chain(own) {
                respelled.text.push_str(word);
                respelled.text.push(' ');
            }
            respelled.owners.resize(respelled.text.len(), at.min(self.range.end.saturating_sub(1)));
        }
        respelled
    }
}
