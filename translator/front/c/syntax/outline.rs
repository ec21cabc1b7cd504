//! The top-level items of a file and the names that each declares.

use super::scan::{self, Scanned};
use super::{Class, Tokens};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// Keywords for some compilers, and typedefs or ordinary names for others.
const BUILT_IN_TYPES: [&str; 7] = ["bool", "_Float16", "_Float32", "_Float32x", "_Float64", "_Float64x", "_Float128"];

#[derive(Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub tokens: Range<usize>,
    /// The token of the first name that it declares.
    pub name: Option<usize>,
    /// The tokens of the variables that it declares.
    pub variables: Vec<usize>,
    pub is_static: bool,
    pub is_extern: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Declaration,
    Prototype,
    /// A definition. An old-style one declares its parameters between the end of its head and its body.
    Function {
        head_end: usize,
        body: usize,
    },
    /// Counts in the directives of the source.
    Directive(usize),
}

#[derive(Debug, Default)]
pub struct Outline {
    pub items: Vec<Item>,
    /// The items that declare each variable, function, type name and enumerator.
    names: HashMap<String, Vec<usize>>,
    /// The item that defines each tag.
    tags: HashMap<String, usize>,
    type_names: HashSet<String>,
}

impl Outline {
    pub fn new(tokens: &Tokens) -> Outline {
        let mut outline = Outline::default();
        let mut at = 0;
        while at < tokens.len() {
            let item = outline.item(tokens, at);
            at = item.tokens.end;
            outline.items.push(item);
        }
        outline
    }

    fn item(&mut self, tokens: &Tokens, start: usize) -> Item {
        if let Some(directive) = tokens.directive(start) {
            let kind = ItemKind::Directive(directive);
            return Item {
                kind,
                tokens: start..start + 1,
                name: None,
                variables: Vec::new(),
                is_static: false,
                is_extern: false,
            };
        }
        let scanned = scan::declaration(tokens, start, false, &|name| self.is_type(name));
        let is_typedef = scanned.has(tokens, "typedef");
        self.note_names(tokens, &scanned, is_typedef);
        let is_function = !is_typedef && scan::parameter_list(tokens, &scanned.declarators[0]).is_some();
        let stop = tokens.skip_to(scanned.end, &[";", "{"]);
        let old_style = is_function && stop > scanned.end;
        let stop = if old_style { tokens.skip_to(stop, &["{"]) } else { stop };
        let kind = match (is_function, tokens.text(stop)) {
            (true, "{") => ItemKind::Function { head_end: scanned.end, body: stop },
            (true, _) => ItemKind::Prototype,
            (false, _) => ItemKind::Declaration,
        };
        let variables =
            scanned.declarators.iter().filter(|one| !is_typedef && scan::parameter_list(tokens, one).is_none());
        Item {
            kind,
            variables: variables.filter_map(|declarator| declarator.name).collect(),
            tokens: start..tokens.after(stop).min(tokens.len()),
            name: scanned.declarators[0].name,
            is_static: scanned.has(tokens, "static"),
            is_extern: scanned.has(tokens, "extern"),
        }
    }

    fn note_names(&mut self, tokens: &Tokens, scanned: &Scanned, is_typedef: bool) {
        let item = self.items.len();
        let mut names = Vec::from_iter(scanned.declarators.iter().filter_map(|declarator| declarator.name));
        if is_typedef {
            self.type_names.extend(names.iter().map(|&at| tokens.text(at).to_owned()));
        }
        for at in scanned.specifiers.clone().filter(|&at| tokens.class(at) == Class::Tag) {
            let open = if tokens.class(at + 1) == Class::Name { at + 2 } else { at + 1 };
            if tokens.text(open) != "{" {
                continue;
            }
            if open == at + 2 {
                self.tags.insert(tokens.text(at + 1).to_owned(), item);
            }
            if tokens.text(at) == "enum" {
                names.extend(scan::enumerators(tokens, open));
            }
        }
        for at in names {
            self.names.entry(tokens.text(at).to_owned()).or_default().push(item);
        }
    }

    pub fn is_type(&self, name: &str) -> bool {
        self.type_names.contains(name) || BUILT_IN_TYPES.contains(&name) && !self.names.contains_key(name)
    }

    pub fn declarations(&self, name: &str) -> &[usize] {
        self.names.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn tag(&self, name: &str) -> Option<usize> {
        self.tags.get(name).copied()
    }

    pub fn is_static(&self, name: &str) -> bool {
        self.declarations(name).iter().any(|&item| self.items[item].is_static)
    }

    pub fn definition(&self, name: &str) -> Option<usize> {
        let defines = |item: &usize| matches!(self.items[*item].kind, ItemKind::Function { .. });
        self.declarations(name).iter().copied().rfind(defines)
    }
}
