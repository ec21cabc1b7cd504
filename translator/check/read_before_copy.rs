//! A region reads data that `copyout` or `create` has left without values.

use super::subject::Subject;
use crate::analysis::ClauseFault;
use crate::ir::{DataAction, Diagnostic};

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.clause_faults().filter_map(|(item, fault)| {
        let ClauseFault::ReadFirst(read) = fault else { return None };
        let (written, meant) =
            if item.action == DataAction::Create { ("create", "copyin") } else { ("copyout", "copy") };
        let message =
            format!("`{written}` does not send `{}` to the device, which reads it before writing it", item.text);
        let diagnostic = Diagnostic::warning("read-before-copy", &item.place, message)
            .related(read, "it is read here")
            .help(format!("accport treats the clause as `{meant}`"))
            .help(format!("write `{meant}({})`", item.text));
        Some(diagnostic)
    });
    found.collect()
}
