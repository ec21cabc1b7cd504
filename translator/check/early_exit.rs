//! A jump leaves an independent loop.

use super::subject::{CLAIM, IN_ORDER, Subject};
use crate::analysis::{Obstacle, Order};
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.loops.iter().filter(|site| site.facts.asserted).filter_map(|site| {
        let Order::Sequential(Obstacle::Jump(jump)) = &site.facts.order else { return None };
        let message = "whether an iteration runs depends on this jump in an earlier one";
        let diagnostic = Diagnostic::warning("early-exit", jump, message).related(site.claim(), CLAIM);
        Some(diagnostic.help(IN_ORDER).help("mark the loop `seq`, or run all iterations and reduce a flag or an index"))
    });
    found.collect()
}
