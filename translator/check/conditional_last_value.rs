//! Some iterations of an independent loop set a scalar that is needed afterwards.

use super::subject::{CLAIM, IN_ORDER, Subject};
use crate::analysis::Finding;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.findings().filter_map(|(site, finding)| {
        let Finding::LastValue { symbol, write } = finding else { return None };
        let name = subject.name(*symbol);
        let message = format!("`{name}` is needed after the loop, and depends on which iteration sets it last");
        let diagnostic = Diagnostic::warning("conditional-last-value", write, message)
            .related(site.claim(), CLAIM)
            .help(IN_ORDER)
            .help(format!(
                "find the value with a `max` or `min` reduction; if it is not needed, add `private({name})`"
            ));
        Some(diagnostic)
    });
    found.collect()
}
