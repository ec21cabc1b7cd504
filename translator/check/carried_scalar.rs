//! A scalar passes from one iteration of an independent loop to the next.

use super::subject::{CLAIM, IN_ORDER, Subject};
use crate::analysis::Finding;
use crate::ir::Diagnostic;
use itertools::Itertools;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.findings().filter_map(|(site, finding)| {
        let Finding::Carried { symbol, write, read, before } = finding else { return None };
        let name = subject.name(*symbol);
        let message = format!("`{name}` is carried from one iteration of {} to the next", subject.title(site));
        let mut diagnostic = Diagnostic::warning("carried-scalar", read, message)
            .related(write, "one iteration sets it here, and the next reads that value")
            .related(site.claim(), CLAIM);
        if let Some(before) = before {
            diagnostic = diagnostic.related(before, "only the first iteration sees the value that it gets here");
        }
        let fix = format!(
            "to run it in parallel, compute `{name}` from the index, or set it at the start of each iteration, \
             which may change the answer; otherwise mark the loop `seq`"
        );
        Some(diagnostic.help(IN_ORDER).help(fix))
    });
    found.unique_by(|diagnostic| diagnostic.place.clone()).collect()
}
