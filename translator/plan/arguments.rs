//! Collects the arguments of one call from the host file, each once.

use super::names::Namer;
use super::{Argument, Handle, HostCall, Passing};
use crate::ir::*;

pub struct Arguments {
    list: Vec<Argument>,
    names: Namer,
}

impl Arguments {
    pub fn new(names: &Namer) -> Arguments {
        Arguments { list: Vec::new(), names: names.clone() }
    }

    /// The name under which the function receives it.
    pub fn add(&mut self, wanted: &str, passing: Passing, import: Option<HostName>) -> String {
        let is_same = |known: &&Argument| {
            known.import == import
                && match (&known.passing, &passing) {
                    (Passing::Data { data: a, .. }, Passing::Data { data: b, .. }) => {
                        let in_any_case =
                            matches!(a.form, HostForm::Fortran { .. }) && a.text.eq_ignore_ascii_case(&b.text);
                        a.form == b.form && (a.text == b.text || in_any_case)
                    }
                    (a, b) => a == b,
                }
        };
        if let Some(known) = self.list.iter().find(is_same) {
            return known.name.clone();
        }
        let name = self.names.fresh(wanted);
        self.list.push(Argument { name: name.clone(), passing, import });
        name
    }

    pub fn integer(&mut self, wanted: &str, text: &str) -> String {
        self.add(wanted, Passing::Integer(text.to_owned()), None)
    }

    pub fn item(&mut self, unit: &Unit, item: &DataItem) -> Handle {
        let element = item.variable.as_ref().map(|variable| variable.base.ty.element().clone());
        let name = self.add(
            &format!("{}_host", item_name(unit, item)),
            Passing::Data { data: item.host.clone(), element },
            None,
        );
        match item.host.form {
            HostForm::Fortran { member: Some(_) } => Handle::Member(name),
            _ => Handle::Argument(name),
        }
    }

    pub fn into_call(self, function: String) -> HostCall {
        HostCall { function, arguments: self.list }
    }
}

/// The last name in an item that is not part of a subscript: `h` for `p(b)%h(1:n)`.
fn item_name(unit: &Unit, item: &DataItem) -> String {
    if let Some(symbol) = item.variable.as_ref().and_then(|variable| variable.base.as_variable()) {
        return unit.symbols[symbol].name.clone();
    }
    let mut depth = 0;
    let outside_brackets = |c: &char| {
        depth += i32::from("([".contains(*c)) - i32::from(")]".contains(*c));
        depth == 0
    };
    let path: String = item.host.text.chars().filter(outside_brackets).collect();
    let last = path.rsplit(|c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty());
    last.unwrap_or("data").to_lowercase()
}
