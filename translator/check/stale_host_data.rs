//! The host reads its own copy of data that a region has changed on the device.

use super::subject::Subject;
use crate::analysis::Hazard;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.facts.hazards.iter().filter_map(|hazard| {
        let Hazard::StaleHost { symbol, read, write, is_mapped } = hazard else { return None };
        let name = subject.name(*symbol);
        let fix = match is_mapped {
            true => format!("put {} before the read", subject.directive(&format!("update self({name})"))),
            false => format!("bring `{name}` back with `copy`, `copyout` or `update self`"),
        };
        let message = format!("the host reads `{name}`, but its new values are only on the device");
        let diagnostic = Diagnostic::warning("stale-host-data", read, message)
            .related(write, "the device's copy changes here")
            .help("accport moves only what the directives say, so the host sees the old values");
        Some(diagnostic.help(fix))
    });
    found.collect()
}
