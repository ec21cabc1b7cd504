//! Turns facts into diagnostics, one file a rule.

use crate::analysis::Facts;
use crate::ir::{Diagnostic, Unit};

pub fn check(_unit: &Unit, _facts: &Facts) -> Vec<Diagnostic> {
    Vec::new()
}
