//! A `vector` loop inside another.

use super::subject::{LoopSite, Subject};
use crate::ir::{Diagnostic, Level};

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.loops.iter().filter_map(|site| {
        let (inner, outer) = (vector(site)?, subject.around(site.parent).find_map(vector)?);
        let [collapse, tile, gang, vector] =
            ["loop collapse(2)", "loop tile(16,16)", "loop gang worker", "loop vector"];
        let diagnostic = Diagnostic::warning(
            "nested-vector",
            &inner.place,
            "a `vector` loop may not be nested in another",
        )
        .related(&outer.place, "the outer `vector` loop")
        .help("accport spreads both loops over a two-dimensional block of threads; other compilers may use one thread")
        .help(format!(
            "write {} or {} on the outer loop alone, or {} on the outer and {} on the inner",
            subject.directive(collapse),
            subject.directive(tile),
            subject.directive(gang),
            subject.directive(vector)
        ));
        Some(diagnostic)
    });
    found.collect()
}

pub fn vector<'a>(site: &LoopSite<'a>) -> Option<&'a Level> {
    site.source.directive.as_ref()?.vector.as_ref()
}
