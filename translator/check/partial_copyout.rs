//! `copyout` overwrites elements that the device has never written.

use super::subject::Subject;
use crate::analysis::ClauseFault;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.clause_faults().filter_map(|(item, fault)| {
        let (write, label) = match fault {
            ClauseFault::PartlyWritten(write) => (write, "this leaves out elements at an edge, or in between"),
            ClauseFault::Conditional(write) => (write, "this runs only where its condition holds"),
            ClauseFault::ReadFirst(_) => return None,
        };
        let message = format!("`copyout` overwrites all of `{}`, but the device writes only part of it", item.text);
        let diagnostic = Diagnostic::warning("partial-copyout", &item.place, message)
            .related(write, label)
            .help("accport treats the clause as `copy`, so the other elements keep their values")
            .help(format!("write `copy({})`, or name only the part that is written", item.text));
        Some(diagnostic)
    });
    found.collect()
}
