//! An iteration of an independent loop uses an element that another one writes.

use super::subject::{CLAIM, IN_ORDER, Subject};
use crate::analysis::Finding;
use crate::ir::Diagnostic;
use itertools::Itertools;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.findings().filter_map(|(site, finding)| {
        let Finding::Dependence { symbol, write, other, other_writes } = finding else { return None };
        let (name, title) = (subject.name(*symbol), subject.title(site));
        let verb = if *other_writes { "writes" } else { "reads" };
        let message = format!("one iteration of {title} writes an element of `{name}` that another {verb}");
        let mut diagnostic = Diagnostic::warning("loop-dependence", write, message);
        if other != write {
            diagnostic = diagnostic.related(other, format!("the other iteration {verb} it here"));
        }
        let fix = "mark the loop `seq`, or write the results to another array";
        Some((site.source.id, diagnostic.related(site.claim(), CLAIM).help(IN_ORDER).help(fix)))
    });
    found.unique_by(|(id, _)| *id).map(|(_, diagnostic)| diagnostic).collect()
}
