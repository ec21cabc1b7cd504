//! A region uses elements that its data clause leaves on the host.

use super::subject::Subject;
use crate::analysis::Hazard;
use crate::ir::Diagnostic;
use crate::ir::Severity;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.facts.hazards.iter().filter_map(|hazard| {
        let Hazard::OutsideSubarray { clause, text, reference, is_certain } = hazard else { return None };
        let severity = if *is_certain { Severity::Error } else { Severity::Warning };
        let message = format!("the region uses elements outside `{text}`");
        let diagnostic = Diagnostic::new(severity, "outside-subarray", clause, message)
            .related(reference, "this reaches beyond it")
            .help("only the subarray is on the device, unless a caller has put more there")
            .help("widen the subarray");
        Some(diagnostic)
    });
    found.collect()
}
