//! What `verify` concludes about one program.

use super::regions::Regions;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Equivalent,
    /// The translation exited with status 0, and there was no original to compare its output with.
    Passed,
    Different,
    /// The results agree, but only by luck or by accport's leniency.
    Mistake,
    Failed,
    Refused,
    NotBuilt,
    OutOfTime,
    /// Nothing was learnt about the translation.
    Inconclusive,
}

impl Kind {
    pub fn is_good(self) -> bool {
        matches!(self, Kind::Equivalent | Kind::Passed)
    }

    pub fn name(self) -> &'static str {
        match self {
            Kind::Equivalent => "equivalent",
            Kind::Passed => "passed",
            Kind::Different => "different",
            Kind::Mistake => "mistake",
            Kind::Failed => "failed",
            Kind::Refused => "refused",
            Kind::NotBuilt => "not built",
            Kind::OutOfTime => "out of time",
            Kind::Inconclusive => "inconclusive",
        }
    }
}

#[derive(Serialize)]
pub struct Verdict {
    #[serde(rename = "verdict")]
    pub kind: Kind,
    /// One line.
    pub reason: String,
    pub details: String,
    /// `None` unless regions were compared.
    pub regions: Option<Regions>,
}

pub fn verdict(kind: Kind, reason: impl Into<String>, details: impl Into<String>) -> Verdict {
    Verdict { kind, reason: reason.into(), details: details.into(), regions: None }
}

/// Lines for a verdict's details.
pub fn indented(lines: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    lines.into_iter().map(|line| format!("  {line}\n")).collect()
}
