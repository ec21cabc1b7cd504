//! A nest has few parallel iterations, each with a long loop of its own.

use super::subject::{LoopSite, Subject};
use crate::ir::Diagnostic;

/// Fewer iterations than this leave nearly all of a GPU idle.
const FEW: i128 = 256;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.nests().filter_map(|nest| {
        let trips = |site: &LoopSite| site.trips(subject.unit);
        let width = |site: &LoopSite| {
            let mut parallel = std::iter::once(site).chain(subject.around(site.parent)).filter(|s| s.is_parallel());
            parallel.try_fold(1, |product: i128, site| product.checked_mul(trips(site)?))
        };
        let widest = nest.iter().map(width).collect::<Option<Vec<_>>>()?.into_iter().max().filter(|w| *w < FEW)?;
        let long = nest.iter().find(|site| !site.is_parallel() && trips(site).is_none_or(|trips| trips > FEW))?;
        let message = format!("this nest has only {widest} iterations that can run at once");
        let diagnostic = Diagnostic::note("little-parallelism", nest[0].place, message)
            .related(long.place, "each of them runs this loop in order")
            .help(
                "a GPU needs tens of thousands; make the inner loop parallel, or move a parallel loop into the region",
            );
        Some(diagnostic)
    });
    found.collect()
}
