//! A loop that runs in order reads the running total of a reduction.

use super::subject::Subject;
use crate::analysis::Finding;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.findings().filter_map(|(_, finding)| {
        let Finding::RunningTotal { symbol, read } = finding else { return None };
        let name = subject.name(*symbol);
        let diagnostic = Diagnostic::warning("running-total", read, format!("`{name}` is read during its reduction"))
            .help("accport gives the sequential result, in which the total includes the variable's earlier value")
            .help(format!("take `{name}` out of the `reduction` clause, and name it in `copy` if the host needs it"));
        Some(diagnostic)
    });
    found.collect()
}
