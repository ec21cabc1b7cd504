//! The host reads what an asynchronous operation has yet to deliver.

use super::subject::Subject;
use crate::analysis::Hazard;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.facts.hazards.iter().filter_map(|hazard| {
        let Hazard::MissingWait { symbol, read, start } = hazard else { return None };
        let message = format!("the host reads `{}` without waiting for it", subject.name(*symbol));
        let diagnostic = Diagnostic::warning("missing-wait", read, message)
            .related(start, "this delivers it asynchronously")
            .help("accport waits for the copy where it is started; other compilers give the old values or the new")
            .help(format!("put {} before the read", subject.directive("wait")));
        Some(diagnostic)
    });
    found.collect()
}
