//! An iteration of an independent loop reads, without `atomic`, what the others change atomically.

use super::subject::{CLAIM, IN_ORDER, Subject};
use crate::analysis::Finding;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.findings().filter_map(|(site, finding)| {
        let Finding::UnprotectedRead { symbol, write, read } = finding else { return None };
        let message = format!("`{}` is read here while other iterations change it", subject.name(*symbol));
        let (capture, atomic_read) = (subject.directive("atomic capture"), subject.directive("atomic read"));
        let diagnostic = Diagnostic::warning("unprotected-read", read, message)
            .related(write, "only this statement is atomic")
            .related(site.claim(), CLAIM)
            .help(IN_ORDER)
            .help(format!("take the value with {capture}, or with {atomic_read} if any recent one will do"));
        Some(diagnostic)
    });
    found.collect()
}
