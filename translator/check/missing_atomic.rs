//! Different iterations of an independent loop accumulate into the same elements.

use super::subject::{CLAIM, IN_ORDER, Subject};
use crate::analysis::Finding;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.findings().filter_map(|(site, finding)| {
        let Finding::Collision { symbol, write } = finding else { return None };
        let name = subject.name(*symbol);
        let message = format!("different iterations of {} update the same element of `{name}`", subject.title(site));
        let atomic = subject.directive("atomic update");
        let diagnostic = Diagnostic::warning("missing-atomic", write, message)
            .related(site.claim(), CLAIM)
            .help(IN_ORDER)
            .help(format!("put {atomic} before the statement, or name `{name}` in a `reduction` clause"));
        Some(diagnostic)
    });
    found.collect()
}
