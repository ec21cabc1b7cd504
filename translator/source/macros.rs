//! The macros that the preprocessor reported, and their expansion in pragmas, which preprocessors leave alone.

use super::limits::{DEEPEST_MACRO, MOST_MACRO_TOKENS};
use super::tokens::{is_word_byte, tokens};
use itertools::Itertools;
use std::collections::HashMap;
use std::ptr;
use std::rc::Rc;

/// A point in the preprocessor's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub(super) usize);

impl Moment {
    pub const END: Moment = Moment(usize::MAX);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Macro {
    /// `None` for a macro that takes no arguments.
    pub parameters: Option<Vec<String>>,
    pub body: String,
    /// Defined by the compiler or in a system header.
    pub system: bool,
    /// The position among the source's files and the line, unless it comes from the command line or the system.
    pub defined_at: Option<(usize, u32)>,
}

#[derive(Debug, Default)]
pub struct Macros {
    history: HashMap<String, Vec<(Moment, Option<Macro>)>>,
}

impl Macros {
    /// `text` is what follows `#define`.
    pub(super) fn define(&mut self, text: &str, when: Moment, system: bool, defined_at: Option<(usize, u32)>) {
        let (name, rest) = text.split_at(text.bytes().take_while(|byte| is_word_byte(*byte)).count());
        let (parameters, body) = match rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            Some((list, body)) => {
                (Some(list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect()), body)
            }
            None => (None, rest),
        };
        let definition = Macro { parameters, body: body.trim().into(), system, defined_at };
        self.history.entry(name.into()).or_default().push((when, Some(definition)));
    }

    pub(super) fn undefine(&mut self, name: &str, when: Moment) {
        self.history.entry(name.into()).or_default().push((when, None));
    }

    pub fn get(&self, name: &str, when: Moment) -> Option<&Macro> {
        let history = self.history.get(name)?;
        history[..history.partition_point(|(since, _)| *since <= when)].last()?.1.as_ref()
    }

    /// Whether this name is a macro anywhere.
    pub fn knows(&self, name: &str) -> bool {
        self.history.contains_key(name)
    }

    pub fn is_empty(&self) -> bool {
        self.history.is_empty()
    }

    /// `None` if the expansion is beyond the limits of size or depth.
    pub fn expand(&self, text: &str, when: Moment) -> Option<String> {
        let mut expander = Expander { macros: Some(self), when, budget: MOST_MACRO_TOKENS + text.len() };
        Some(spell(&expander.expand(lex(text), 0)?))
    }
}

impl Macro {
    /// What follows `#define`.
    pub fn definition(&self, name: &str) -> String {
        let parameters = self.parameters.as_ref().map_or(String::new(), |names| format!("({})", names.join(", ")));
        format!("{name}{parameters} {}", self.body)
    }

    /// The body for a call whose arguments are the names of the parameters, with `#` and `##` applied.
    pub fn sample(&self) -> Option<(Vec<&str>, String)> {
        let names: Vec<&str> = self.parameters.iter().flatten().map(|name| name.trim_end_matches("...")).collect();
        let names: Vec<&str> = names.into_iter().map(|name| if name.is_empty() { "rest" } else { name }).collect();
        let arguments: Vec<_> = names.iter().map(|name| lex(name)).collect();
        let mut expander = Expander { macros: None, when: Moment::END, budget: MOST_MACRO_TOKENS };
        Some((names, spell(&expander.substitute(self, &arguments, 0)?)))
    }

    pub fn is_variadic(&self) -> bool {
        self.parameters.iter().flatten().any(|name| name.ends_with("..."))
    }

    fn parameter(&self, name: &str) -> Option<usize> {
        let is_named =
            |own: &String| if own == "..." { name == "__VA_ARGS__" } else { own.trim_end_matches("...") == name };
        self.parameters.as_ref()?.iter().position(is_named)
    }
}

#[derive(Clone)]
struct Token {
    text: String,
    spaced: bool,
    /// First of, or first after, an expansion: it must not run into the token before.
    seam: bool,
    /// The addresses of the macros that made this token, which it does not call again.
    hidden: Rc<Vec<*const Macro>>,
}

fn lex(text: &str) -> Vec<Token> {
    let hidden = Rc::new(Vec::new());
    let token = |range: std::ops::Range<usize>| Token {
        spaced: text.as_bytes()[..range.start].last().is_some_and(u8::is_ascii_whitespace),
        text: String::from_utf8_lossy(&text.as_bytes()[range]).into(),
        seam: false,
        hidden: hidden.clone(),
    };
    tokens(text.as_bytes()).map(token).collect()
}

fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if let (Some(left), Some(right)) = (text.bytes().last(), token.text.bytes().next()) {
            let merges = (is_word_byte(left) && is_word_byte(right)) || (left == right && b"+-&|<>".contains(&left));
            if token.spaced || (token.seam && merges) {
                text.push(' ');
            }
        }
        text += &token.text;
    }
    text
}

struct Expander<'a> {
    macros: Option<&'a Macros>,
    when: Moment,
    budget: usize,
}

impl Expander<'_> {
    fn expand(&mut self, mut pending: Vec<Token>, depth: usize) -> Option<Vec<Token>> {
        if depth > DEEPEST_MACRO {
            return None;
        }
        pending.reverse();
        let mut done = Vec::new();
        while let Some(token) = pending.pop() {
            self.budget = self.budget.checked_sub(1 + token.hidden.len() / 8)?;
            let found = self.macros.and_then(|macros| macros.get(&token.text, self.when));
            let call = found
                .filter(|definition| !token.hidden.contains(&ptr::from_ref(definition)))
                .and_then(|definition| Some((definition, take_arguments(definition, &mut pending)?)));
            let Some((definition, arguments)) = call else {
                done.push(token);
                continue;
            };
            let mut body = self.substitute(definition, &arguments, depth)?;
            let makers = Rc::new([&token.hidden[..], &[ptr::from_ref(definition)]].concat());
            if makers.len() > DEEPEST_MACRO {
                return None;
            }
            for made in &mut body {
                made.hidden = match made.hidden.is_empty() {
                    true => makers.clone(),
                    false => Rc::new(made.hidden.iter().chain(&*makers).copied().unique().collect()),
                };
            }
            pending.last_mut().into_iter().for_each(|next| next.seam = true);
            if let Some(first) = body.first_mut() {
                (first.spaced, first.seam) = (token.spaced, true);
            }
            pending.extend(body.into_iter().rev());
        }
        Some(done)
    }

    fn substitute(&mut self, definition: &Macro, arguments: &[Vec<Token>], depth: usize) -> Option<Vec<Token>> {
        let body = lex(&definition.body);
        let argument = |at: usize| {
            let position = definition.parameter(&body.get(at)?.text)?;
            Some(arguments.get(position).cloned().unwrap_or_default())
        };
        let mut made: Vec<Token> = Vec::new();
        let (mut at, mut pasting, mut left_is_empty) = (0, false, false);
        while let Some(token) = body.get(at) {
            at += 1;
            if token.text == "##" {
                pasting = true;
                continue;
            }
            let is_pasted = pasting || body.get(at).is_some_and(|next| next.text == "##");
            let mut part = match (argument(at - 1), argument(at).filter(|_| token.text == "#")) {
                (_, Some(quoted)) => {
                    at += 1;
                    let text = format!("\"{}\"", spell(&quoted).replace('\\', "\\\\").replace('"', "\\\""));
                    vec![Token { text, ..token.clone() }]
                }
                (Some(given), _) if is_pasted => given,
                (Some(given), _) => self.expand(given, depth + 1)?,
                (None, None) => vec![token.clone()],
            };
            self.budget = self.budget.checked_sub(part.len())?;
            let is_empty = part.is_empty();
            if let Some(first) = part.first_mut() {
                let follows_argument = at >= 2 && definition.parameter(&body[at - 2].text).is_some();
                first.seam = follows_argument || definition.parameter(&token.text).is_some();
                first.spaced = token.spaced;
            }
            match made.last_mut().filter(|_| pasting && !left_is_empty) {
                // GNU C: `, ## __VA_ARGS__` drops the comma if there are no further arguments.
                Some(left) if left.text == "," => made.truncate(made.len() - usize::from(is_empty)),
                Some(left) if !is_empty => left.text += &part.remove(0).text,
                _ => {}
            }
            left_is_empty = is_empty && (left_is_empty || !pasting);
            pasting = false;
            made.extend(part);
        }
        Some(made)
    }
}

/// Takes the arguments of a call off the end of `pending`. `None` if no call follows.
fn take_arguments(definition: &Macro, pending: &mut Vec<Token>) -> Option<Vec<Vec<Token>>> {
    let Some(parameters) = &definition.parameters else { return Some(Vec::new()) };
    pending.last().filter(|next| next.text == "(")?;
    let (mut arguments, mut depth) = (vec![Vec::new()], 0);
    for (at, token) in pending.iter().enumerate().rev().skip(1) {
        match token.text.as_str() {
            ")" if depth == 0 => {
                pending.truncate(at);
                return Some(arguments);
            }
            "," if depth == 0 && !(definition.is_variadic() && arguments.len() == parameters.len()) => {
                arguments.push(Vec::new());
                continue;
            }
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
        arguments.last_mut()?.push(token.clone());
    }
    None
}
