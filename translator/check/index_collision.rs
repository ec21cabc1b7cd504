//! An independent loop accumulates into elements that the data choose.

use super::subject::Subject;
use crate::analysis::Finding;
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.findings().filter_map(|(_, finding)| {
        let Finding::IndexArray { symbol, write } = finding else { return None };
        let message =
            format!("this update of `{}` is lost if two iterations have the same subscript", subject.name(*symbol));
        let diagnostic = Diagnostic::note("index-collision", write, message)
            .help("the loop is said to be independent, so accport runs it in parallel")
            .help(format!("if subscripts can repeat, put {} before the statement", subject.directive("atomic update")));
        Some(diagnostic)
    });
    found.collect()
}
