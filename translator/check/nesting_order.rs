//! Levels of parallelism must get narrower inwards: gang, worker, vector.

use super::nested_vector::vector;
use super::subject::{Subject, level_name};
use crate::ir::Diagnostic;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.loops.iter().filter_map(|site| {
        let (level, clause) = *site.levels().first()?;
        if vector(site).is_some() && subject.around(site.parent).any(|outer| vector(outer).is_some()) {
            return None;
        }
        let mut outer_levels = subject.around(site.parent).flat_map(|outer| outer.levels().into_iter().rev());
        let (outer, outer_clause) = outer_levels.find(|(outer, _)| *outer <= level)?;
        let (level, outer) = (level_name(level), level_name(outer));
        let message = format!("a `{level}` loop may not be nested in a `{outer}` loop");
        let diagnostic = Diagnostic::warning("nesting-order", &clause.place, message)
            .related(&outer_clause.place, format!("the outer `{outer}` loop"))
            .help("accport takes both loops to be independent, and chooses their threads itself")
            .help("nest the levels in the order `gang`, `worker`, `vector`, each once; or use `collapse` on the outer loop");
        Some(diagnostic)
    });
    found.collect()
}
