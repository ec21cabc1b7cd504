//! Finds the names that a declaration declares, from its tokens alone.

use super::{Class, Tokens};
use std::ops::Range;

pub type IsType<'a> = &'a dyn Fn(&str) -> bool;

/// Positions count tokens.
#[derive(Debug)]
pub struct Scanned {
    pub specifiers: Range<usize>,
    /// The first type keyword, tag keyword or type name.
    pub type_word: Option<usize>,
    pub declarators: Vec<ScannedDeclarator>,
    /// The first token that is no part of the declaration, such as its `;` or a function's `{`.
    pub end: usize,
}

#[derive(Debug)]
pub struct ScannedDeclarator {
    /// Without any initialiser or width.
    pub tokens: Range<usize>,
    pub name: Option<usize>,
}

impl Scanned {
    pub fn has(&self, tokens: &Tokens, word: &str) -> bool {
        steps(tokens, self.specifiers.clone()).any(|at| tokens.text(at) == word)
    }
}

/// The tokens of a range that are not inside its brackets.
pub fn steps(tokens: &Tokens, range: Range<usize>) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(range.start), |&at| Some(tokens.after(at))).take_while(move |&at| at < range.end)
}

/// Two names in a row can only be a type, perhaps one built into the compiler, and a declarator.
fn names_type(tokens: &Tokens, at: usize, is_type: IsType) -> bool {
    is_type(tokens.text(at)) || tokens.class(at + 1) == Class::Name
}

pub fn starts_declaration(tokens: &Tokens, at: usize, is_type: IsType) -> bool {
    match tokens.class(at) {
        Class::Type | Class::Modifier | Class::Tag | Class::TypeOf | Class::AlignAs => true,
        Class::Name => names_type(tokens, at, is_type),
        _ => false,
    }
}

/// With `single`, as for a parameter or a type name, a comma ends the declaration.
pub fn declaration(tokens: &Tokens, start: usize, single: bool, is_type: IsType) -> Scanned {
    let (mut at, type_word) = specifiers(tokens, start, is_type);
    let mut scanned = Scanned { specifiers: start..at, type_word, declarators: Vec::new(), end: at };
    loop {
        let found = declarator(tokens, at, is_type);
        at = found.tokens.end;
        scanned.declarators.push(found);
        if !single && (matches!(tokens.text(at), "=" | ":") || tokens.class(at) == Class::Foreign) {
            at = tokens.skip_to(at, &[",", ";"]);
        }
        if single || tokens.text(at) != "," {
            scanned.end = at;
            return scanned;
        }
        at += 1;
    }
}

fn specifiers(tokens: &Tokens, mut at: usize, is_type: IsType) -> (usize, Option<usize>) {
    let (mut type_word, mut typed) = (None, false);
    loop {
        match tokens.class(at) {
            Class::TypeOf => (typed, at) = (true, tokens.after(at + 1)),
            Class::AlignAs => at = tokens.after(at + 1),
            Class::Modifier if tokens.text(at) == "_Atomic" && tokens.text(at + 1) == "(" => {
                (typed, at) = (true, tokens.after(at + 1));
            }
            Class::Modifier => at += 1,
            Class::Type => (typed, type_word, at) = (true, type_word.or(Some(at)), at + 1),
            Class::Name if !typed && names_type(tokens, at, is_type) => {
                (typed, type_word, at) = (true, Some(at), at + 1)
            }
            Class::Tag => {
                (typed, type_word) = (true, Some(at));
                at += if tokens.class(at + 1) == Class::Name { 2 } else { 1 };
                if tokens.text(at) == "{" {
                    at = tokens.after(at);
                }
            }
            _ => return (at, type_word),
        }
    }
}

fn declarator(tokens: &Tokens, start: usize, is_type: IsType) -> ScannedDeclarator {
    let groups = |at: usize| {
        matches!(tokens.text(at + 1), "*" | "(" | "[")
            || tokens.class(at + 1) == Class::Name && !names_type(tokens, at + 1, is_type)
    };
    let (mut at, mut depth) = (start, 0);
    loop {
        match tokens.text(at) {
            "(" if groups(at) => depth += 1,
            "*" => {}
            _ if tokens.class(at) == Class::Modifier => {}
            _ => break,
        }
        at += 1;
    }
    let name = (tokens.class(at) == Class::Name).then_some(at);
    at += usize::from(name.is_some());
    loop {
        match tokens.text(at) {
            "(" | "[" => at = tokens.after(at),
            ")" if depth > 0 => (depth, at) = (depth - 1, at + 1),
            _ => return ScannedDeclarator { tokens: start..at, name },
        }
    }
}

/// The opening parenthesis of the parameters, if the declarator declares a function.
pub fn parameter_list(tokens: &Tokens, declarator: &ScannedDeclarator) -> Option<usize> {
    let name = declarator.name?;
    let wrapped = (1..).take_while(|&k| tokens.text(name + k) == ")" && tokens.text(name.wrapping_sub(k)) == "(");
    let next = name + 1 + wrapped.count();
    (tokens.text(next) == "(").then_some(next)
}

/// The enumerators between the braces that open at `open`.
pub fn enumerators(tokens: &Tokens, open: usize) -> impl Iterator<Item = usize> {
    steps(tokens, open + 1..tokens.after(open))
        .filter(|&at| tokens.class(at) == Class::Name && matches!(tokens.previous(at), "{" | ","))
}
