//! An independent loop accumulates into something that no `reduction` clause names.

use super::subject::{CLAIM, Subject};
use crate::analysis::root;
use crate::ir::{Diagnostic, Storage};

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let asserted = subject.loops.iter().filter(|site| site.facts.asserted);
    let reductions = asserted.flat_map(|site| site.facts.reductions.iter().map(move |reduction| (site, reduction)));
    let found = reductions.filter(|(_, reduction)| !reduction.declared).filter_map(|(site, reduction)| {
        let symbol =
            root(&reduction.target).filter(|s| !matches!(subject.unit.symbols[*s].storage, Storage::Temporary))?;
        let (name, op) = (subject.name(symbol), subject.operator(reduction.op));
        let (target, fix) = match reduction.target.as_variable() {
            Some(_) => (format!("`{name}`"), format!("add `reduction({op}:{name})` to the loop's directive")),
            None => (
                format!("one element of `{name}`"),
                format!("accumulate into a scalar with `reduction({op}:...)`, and store it after the loop"),
            ),
        };
        let message = format!("all iterations accumulate into {target}, which no `reduction` clause names");
        let diagnostic =
            Diagnostic::warning("missing-reduction", &reduction.place, message).related(site.claim(), CLAIM);
        Some(diagnostic.help("accport makes it a reduction").help(fix))
    });
    found.collect()
}
