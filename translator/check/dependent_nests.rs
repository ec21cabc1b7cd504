//! One part of a `parallel` region needs what all gangs did in an earlier part.

use super::subject::Subject;
use crate::analysis::DependentNests;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.constructs().filter_map(|(_, _, _, facts)| {
        let DependentNests { symbol, first, second } = facts?.dependent_nests.as_ref()?;
        let verb = |writes: bool| if writes { "writes" } else { "reads" };
        let (name, now, before) = (subject.name(*symbol), verb(second.1), verb(first.1));
        let message = format!("this {now} `{name}` while other gangs may still be in an earlier loop that {before} it");
        let diagnostic = Diagnostic::warning("dependent-nests", &second.0, message)
            .related(&first.0, format!("the earlier loop {before} it here"))
            .help("accport makes a kernel of each nest, which gives the sequential result")
            .help(
                "gangs do not wait for each other within a `parallel` region: give each nest its own, or use `kernels`",
            );
        Some(diagnostic)
    });
    found.collect()
}
