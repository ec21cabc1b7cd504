//! A region uses elements that its data clause leaves on the host.

use super::subject::Subject;
use crate::analysis::{Hazard, Rest};
use crate::ir::{Diagnostic, Severity};

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.facts.hazards.iter().filter_map(|hazard| {
        let Hazard::OutsideSubarray { clause, text, reference, rest } = hazard else { return None };
        let (severity, outcome) = match rest {
            Rest::Moved => (Severity::Warning, "accport also moves the other elements that the region uses"),
            Rest::PerhapsPresent => {
                (Severity::Warning, "the result is wrong unless a caller has put them on the device")
            }
            Rest::Absent => (Severity::Error, "only the subarray is on the device"),
        };
        let message = format!("the region uses elements outside `{text}`");
        let diagnostic = Diagnostic::new(severity, "outside-subarray", clause, message)
            .related(reference, "this reaches beyond it")
            .help(outcome)
            .help("widen the subarray");
        Some(diagnostic)
    });
    found.collect()
}
