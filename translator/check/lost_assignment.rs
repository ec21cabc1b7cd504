//! A region sets its own copy of a scalar whose original is read afterwards.

use super::subject::Subject;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let dropped = subject.constructs().filter_map(|(_, _, _, facts)| facts).flat_map(|facts| &facts.dropped);
    let found = dropped.map(|(symbol, write)| {
        let name = subject.name(*symbol);
        let message = format!("`{name}` is read after the region, which changes only its own copy");
        Diagnostic::note("lost-assignment", write, message)
            .help("in `parallel` and `serial`, a scalar with no clause is `firstprivate`")
            .help(format!("to get the value out, add `copy({name})` or a `reduction` clause"))
    });
    found.collect()
}
