//! No parallel loop of a nest steps through an array element by element.

use super::subject::Subject;
use crate::analysis::Stride;
use crate::ir::{Diagnostic, Language};
use std::collections::HashSet;

/// Elements this close still share a few cache lines.
const NEAR: i128 = 8;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.nests().filter_map(|nest| {
        let strides = || nest.iter().flat_map(|site| &site.facts.strides);
        let is_near = |stride: Stride| {
            stride == Stride::Unknown || matches!(stride, Stride::Constant(step) if step.abs() <= NEAR)
        };
        let served: HashSet<_> = strides().filter(|(.., stride)| is_near(*stride)).map(|(symbol, ..)| symbol).collect();
        let broadcast: HashSet<_> =
            strides().filter(|(.., stride)| *stride == Stride::Zero).map(|(_, at, _)| at).collect();
        let (symbol, place, _) =
            strides().find(|(symbol, at, _)| !served.contains(symbol) && !broadcast.contains(at))?;
        let fastest = if subject.unit.language == Language::C { "last" } else { "first" };
        let message = format!("neighbouring threads use elements of `{}` that lie far apart", subject.name(*symbol));
        let diagnostic = Diagnostic::note("strided-access", place, message)
            .related(nest[0].place, format!("no parallel loop of this nest moves the {fastest} subscript by one"))
            .help("most of each memory transaction is wasted; transpose the array, or make the other loop parallel");
        Some(diagnostic)
    });
    found.collect()
}
