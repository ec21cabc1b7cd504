//! What is known of a file before any of it is parsed.

use super::syntax::{Class, ItemKind, Outline, Tokens};
use crate::front::DeviceType;
use crate::front::directive::{self, Directive, Name};
use crate::ir::{DataAction, Diagnostic};
use crate::source::Source;
use std::collections::{HashMap, HashSet};
use std::ops::{Deref, Range};
use std::sync::Arc;

pub enum Held<'a> {
    Borrowed(&'a Source),
    Shared(Arc<Source>),
}

impl Deref for Held<'_> {
    type Target = Source;

    fn deref(&self) -> &Source {
        match self {
            Held::Borrowed(source) => source,
            Held::Shared(source) => source,
        }
    }
}

pub struct File<'a> {
    pub id: usize,
    pub source: Held<'a>,
    pub tokens: Tokens,
    pub outline: Outline,
    /// One for each of the source's.
    pub directives: Vec<Option<Directive>>,
    /// What is wrong with the directives.
    pub faults: Vec<Diagnostic>,
    /// The position of each function's `routine` directive.
    routines: HashMap<String, usize>,
    /// The variables in the file's own `declare` directives.
    pub declared: HashSet<String>,
    /// The names that follow an `&`.
    pub addressed: HashSet<String>,
    /// Where `#pragma pack` changes, and whether it is in force from there on.
    packing: Vec<(usize, bool)>,
}

impl<'a> File<'a> {
    pub fn new(id: usize, source: Held<'a>, device: DeviceType) -> File<'a> {
        let tokens = Tokens::new(&source.text, 0, &source.directives);
        let mut faults = Vec::new();
        let parse = |extract| directive::parse(&source, extract, device, &mut faults);
        let mut file = File {
            id,
            outline: Outline::new(&tokens),
            directives: source.directives.iter().map(parse).collect(),
            faults,
            routines: HashMap::new(),
            declared: HashSet::new(),
            addressed: addressed_names(&tokens),
            packing: packing(&source),
            tokens,
            source,
        };
        file.find_routines();
        if file.source.reads_openmp {
            file.fit_declare_targets();
        }
        file.declared = file.declared_names();
        file
    }

    fn find_routines(&mut self) {
        for (position, directive) in self.directives.iter().enumerate() {
            let Some(directive) = directive.as_ref().filter(|directive| directive.name == Name::Routine) else {
                continue;
            };
            let named = directive.subject.as_ref().map(|subject| subject.text.as_str());
            match named.or_else(|| function_after(&self.tokens, &self.outline, directive.range.end)) {
                Some(name) => drop(self.routines.entry(name.to_owned()).or_insert(position)),
                None => self.faults.push(directive.misplaced("names no function and is not followed by one")),
            }
        }
    }

    fn declared_names(&self) -> HashSet<String> {
        let directives = self.outline.items.iter().filter_map(|item| match item.kind {
            ItemKind::Directive(position) => self.directives[position].as_ref(),
            _ => None,
        });
        directives
            .filter(|directive| directive.name == Name::Declare)
            .flat_map(|directive| &directive.clauses.data)
            .filter(|entry| entry.action != DataAction::DevicePointer)
            .map(|entry| Tokens::new(&entry.item.text, 0, &[]).text(0).to_owned())
            .collect()
    }

    /// Without its folder, which depends on where the build runs.
    pub fn name(&self) -> String {
        self.source.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A part of the clean text, on one line.
    pub fn text(&self, range: &Range<usize>) -> String {
        self.source.text[range.clone()].replace('\n', " ")
    }

    pub fn routine_directive(&self, name: &str) -> Option<&Directive> {
        self.directives[*self.routines.get(name)?].as_ref()
    }

    /// Whether a `bind` clause names this function.
    pub fn is_bound(&self, name: &str) -> bool {
        self.routines.values().flat_map(|&at| &self.directives[at]).any(|routine| routine.bound_name() == Some(name))
    }

    /// The positions of the directives in a part of the text.
    pub fn directives_in(&self, range: &Range<usize>) -> Range<usize> {
        let before = |offset| self.source.directives.partition_point(|extract| extract.range.start < offset);
        before(range.start)..before(range.end)
    }

    pub fn item_range(&self, item: usize) -> Range<usize> {
        self.tokens.span(&self.outline.items[item].tokens)
    }

    /// The layout attributes in a part of the text or just before it.
    pub fn attributes(&self, range: &Range<usize>) -> impl Iterator<Item = &'static str> {
        let first = self.tokens.at_offset(range.start);
        let start = first.checked_sub(1).map_or(0, |previous| self.tokens.range(previous).end);
        let all = &self.tokens.layout_attributes;
        let before = |offset| all.partition_point(|(at, _)| *at < offset);
        all[before(start)..before(range.end.max(start))].iter().map(|(_, name)| *name)
    }

    pub fn is_packed_at(&self, offset: usize) -> bool {
        self.packing.iter().rfind(|(at, _)| *at < offset).is_some_and(|(_, packed)| *packed)
    }

    /// Whether the file gives a variable its storage, and does not merely declare it `extern`.
    pub fn defines_variable(&self, name: &str) -> bool {
        self.outline
            .declarations(name)
            .iter()
            .map(|&item| &self.outline.items[item])
            .any(|item| !item.is_extern || item.tokens.clone().any(|at| self.tokens.text(at) == "="))
    }
}

fn function_after<'t>(tokens: &'t Tokens, outline: &Outline, offset: usize) -> Option<&'t str> {
    let start = tokens.at_offset(offset);
    let head = (start..tokens.len()).take_while(|&at| !matches!(tokens.text(at), ";" | "{" | "="));
    let mut names = head.filter(|&at| tokens.class(at) == Class::Name && !outline.is_type(tokens.text(at)));
    names.find(|&at| matches!(tokens.text(at + 1), "(" | ")")).map(|at| tokens.text(at))
}

fn addressed_names(tokens: &Tokens) -> HashSet<String> {
    let operand = |at: usize| (at + 1..).find(|&next| tokens.text(next) != "(");
    let operands = (0..tokens.len()).filter(|&at| tokens.text(at) == "&").filter_map(operand);
    operands.filter(|&at| !matches!(tokens.text(at + 1), "[" | "->")).map(|at| tokens.text(at).to_owned()).collect()
}

fn packing(source: &Source) -> Vec<(usize, bool)> {
    let (mut saved, mut packed, mut changes) = (Vec::new(), false, Vec::new());
    for pragma in source.pragmas.iter().filter(|pragma| pragma.text.trim_start().starts_with("pack")) {
        let has_size = pragma.text.contains(|c: char| c.is_ascii_digit());
        if pragma.text.contains("push") {
            saved.push(packed);
            packed |= has_size;
        } else if pragma.text.contains("pop") {
            packed = saved.pop().unwrap_or(false);
        } else {
            packed = has_size;
        }
        changes.push((pragma.range.start, packed));
    }
    changes
}
