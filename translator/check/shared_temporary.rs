//! All iterations of an independent loop use one scratch array.

use super::subject::{CLAIM, IN_ORDER, Subject};
use crate::analysis::Finding;
use crate::ir::Diagnostic;
use itertools::Itertools;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.findings().filter_map(|(site, finding)| {
        let Finding::SharedTemporary { symbol, write, privatised } = finding else { return None };
        let name = subject.name(*symbol);
        let message = format!("every iteration of {} writes the same part of `{name}`", subject.title(site));
        let action = match *privatised && site.is_parallel() {
            true => format!("accport gives each iteration its own `{name}`, and leaves the shared one as it was"),
            false => IN_ORDER.into(),
        };
        let diagnostic = Diagnostic::warning("shared-temporary", write, message).related(site.claim(), CLAIM);
        Some(diagnostic.help(action).help(format!("add `private({name})` to the loop's directive, or use a scalar")))
    });
    found.unique_by(|diagnostic| diagnostic.place.clone()).collect()
}
