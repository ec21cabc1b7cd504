//! Turns facts into diagnostics, one file a rule.

use crate::analysis::{Facts, Obstacle};
use crate::ir::{Diagnostic, Unit};

pub fn check(_unit: &Unit, _facts: &Facts) -> Vec<Diagnostic> {
    Vec::new()
}

/// Says in a short phrase why a loop stays in order.
pub fn describe_obstacle(unit: &Unit, obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Requested => "as requested".into(),
        Obstacle::Dependence { symbol, .. } => format!("it carries `{}`", unit.symbols[*symbol].name),
        Obstacle::Jump(place) => format!("line {} leaves it early", place.line),
        Obstacle::SideEffect(place) => format!("line {} has a side effect", place.line),
    }
}
