//! Shrinks a failing program by making it again without some of its parts. Every attempt is a valid program.

use crate::generate::{self, Program};
use std::collections::BTreeSet;

/// `fails` says whether a program still shows the fault.
pub fn smallest(seed: u64, fails: impl Fn(&Program) -> bool) -> Program {
    let (mut omitted, mut tried) = (BTreeSet::new(), BTreeSet::new());
    let mut best = generate::program(seed, &omitted);
    while let Some(&part) = best.parts.iter().find(|part| !tried.contains(*part)) {
        tried.insert(part);
        omitted.insert(part);
        let attempt = generate::program(seed, &omitted);
        if attempt.text.len() < best.text.len() && fails(&attempt) {
            best = attempt;
        } else {
            omitted.remove(&part);
        }
    }
    best
}
