//! A vector length that leaves lanes of an AMD wavefront idle.

use super::nested_vector::vector;
use super::subject::Subject;
use crate::ir::Diagnostic;

const WAVEFRONT: i128 = 64;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let regions = subject.unit.regions().filter(|(_, _, region)| region.num_workers.is_none());
    let of_regions = regions.filter_map(|(_, _, region)| {
        let length = region.vector_length.as_ref()?;
        Some((i128::from(length.constant?), &length.place))
    });
    let of_loops = subject.loops.iter().enumerate().filter_map(|(at, site)| {
        // With workers or nested vector loops, a block has more threads than this.
        let mut nest = subject.around(site.parent).chain(&subject.loops[at + 1..site.end]);
        let directive = site.source.directive.as_ref().filter(|directive| directive.worker.is_none())?;
        let is_alone =
            nest.all(|other| other.source.directive.iter().all(|d| d.worker.is_none()) && vector(other).is_none());
        let clause = directive.vector.as_ref().filter(|_| is_alone)?;
        Some((clause.size.as_ref()?.constant(subject.unit)?, &clause.place))
    });
    let wasteful = of_regions.chain(of_loops).filter(|(length, _)| *length > 1 && length % WAVEFRONT != 0);
    let found = wasteful.map(|(length, place)| {
        let message = format!("a vector length of {length} leaves part of a {WAVEFRONT}-lane AMD wavefront idle");
        Diagnostic::note("wavefront-size", place, message)
            .help("accport takes the length as a hint, unless it is run with `--schedule as-written`")
            .help(format!("use a multiple of {WAVEFRONT}, or leave the length out"))
    });
    found.collect()
}
