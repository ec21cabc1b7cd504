//! OpenMP's `declare target`, which lists or encloses both functions and variables.

use super::file::File;
use super::syntax::ItemKind;
use crate::front::directive::{DataEntry, Fragment, Name};
use crate::ir::DataAction;
use std::collections::HashSet;

impl File<'_> {
    /// Makes each directive list its variables, each once, and no function, which goes wherever it is called.
    pub(super) fn fit_declare_targets(&mut self) {
        let mut open: Vec<Vec<DataEntry>> = Vec::new();
        for item in &self.outline.items {
            if let ItemKind::Directive(position) = item.kind {
                match self.directives[position].as_mut().filter(|directive| directive.name == Name::Declare) {
                    // Glue must follow the declarations that it names.
                    Some(directive) if directive.is_end => {
                        (directive.is_end, directive.clauses.data) = (false, open.pop().unwrap_or_default());
                    }
                    Some(directive) if directive.clauses.data.is_empty() => open.push(Vec::new()),
                    _ => {}
                }
            } else if let Some(enclosed) = open.last_mut() {
                enclosed.extend(item.variables.iter().map(|&at| {
                    let (text, range) = (self.tokens.text(at).to_owned(), self.tokens.range(at));
                    let item = Fragment { text, offset: range.start, place: self.source.place(range) };
                    DataEntry { action: DataAction::CopyIn, zero: false, always: false, item }
                }));
            }
        }
        let is_function = |name: &str| {
            let kinds = self.outline.declarations(name).iter().map(|&item| self.outline.items[item].kind);
            kinds.into_iter().any(|kind| kind != ItemKind::Declaration)
        };
        let mut seen = HashSet::new();
        for directive in self.directives.iter_mut().flatten().filter(|directive| directive.name == Name::Declare) {
            directive
                .clauses
                .data
                .retain(|entry| !is_function(&entry.item.text) && seen.insert(entry.item.text.clone()));
        }
    }
}
