//! A `reduction` clause and its statement disagree.

use super::subject::Subject;
use crate::analysis::Finding;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.findings().filter_map(|(_, finding)| {
        let Finding::WrongOperator { symbol, write, written, used } = finding else { return None };
        let (name, written, used) = (subject.name(*symbol), subject.operator(*written), subject.operator(*used));
        let message = format!("`{name}` is accumulated with `{used}`, but its `reduction` clause says `{written}`");
        let diagnostic = Diagnostic::warning("reduction-operator", write, message)
            .help("accport follows the statement, which gives the sequential result")
            .help(format!("write `reduction({used}:{name})`"));
        Some(diagnostic)
    });
    found.collect()
}
