//! A scalar of an independent loop is set on some of the paths to a read.

use super::subject::Subject;
use crate::analysis::Finding;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.findings().filter_map(|(_, finding)| {
        let Finding::PossiblyCarried { symbol, write, read } = finding else { return None };
        let name = subject.name(*symbol);
        let message = format!("an iteration may read `{name}` without having set it");
        let diagnostic = Diagnostic::note("possibly-carried-scalar", read, message)
            .related(write, "it is set here, on some paths")
            .help("the loop is said to be independent, so each iteration starts with the value from before the loop")
            .help(format!(
                "set `{name}` at the start of each iteration; if it is meant to carry over, mark the loop `seq`"
            ));
        Some(diagnostic)
    });
    found.collect()
}
