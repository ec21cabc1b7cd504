//! A region reads the device's copy of data that the host has changed.

use super::subject::Subject;
use crate::analysis::Hazard;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.facts.hazards.iter().filter_map(|hazard| {
        let Hazard::StaleDevice { symbol, write, read } = hazard else { return None };
        let name = subject.name(*symbol);
        let message = format!("the host changes `{name}` after it was put on the device");
        let diagnostic = Diagnostic::warning("stale-device-data", write, message)
            .related(read, "the device reads its own copy here")
            .help("accport moves only what the directives say, so the device sees the old values")
            .help(format!("put {} after the change", subject.directive(&format!("update device({name})"))));
        Some(diagnostic)
    });
    found.collect()
}
