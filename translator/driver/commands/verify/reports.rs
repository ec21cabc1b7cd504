//! The verdicts for people, for programs and for CI servers.

use super::verdict::{Kind, Verdict};
use crate::driver::build::target::Target;
use crate::driver::report::counted;
use anstyle::AnsiColor;
use askama::Template;
use itertools::Itertools;
use serde::Serialize;

#[derive(Serialize)]
pub struct Row {
    pub program: String,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// Of building and running; only JUnit has it, so that the other forms are the same each time.
    #[serde(skip)]
    pub seconds: f64,
}

fn coloured(kind: Kind, width: usize) -> String {
    let style = if kind.is_good() { AnsiColor::Green } else { AnsiColor::Red }.on_default().bold();
    format!("{style}{:width$}{style:#}", kind.name())
}

pub fn in_full(verdict: &Verdict) -> String {
    format!("{}: {}\n{}", coloured(verdict.kind, 0), verdict.reason, verdict.details)
}

pub fn table(rows: &[Row]) -> String {
    let width = rows.iter().map(|row| row.program.chars().count()).max().unwrap_or(0);
    let lines = rows.iter().map(|Row { program, verdict, .. }| {
        format!("{program:width$}  {}  {}\n", coloured(verdict.kind, 12), verdict.reason)
    });
    let counts = rows.iter().counts_by(|row| row.verdict.kind).into_iter().sorted();
    let counts = counts.map(|(kind, count)| format!("{count} {}", kind.name())).join(", ");
    format!("{}\n{}: {counts}\n", lines.collect::<String>(), counted(rows.len(), "program"))
}

#[derive(Template)]
#[template(path = "verify/junit.xml")]
struct Junit<'a> {
    target: Target,
    rows: &'a [Row],
}

impl Junit<'_> {
    /// JUnit has a failure where a test finds a fault, and an error where it could not be made.
    fn element(kind: &Kind) -> &'static str {
        match kind {
            Kind::Equivalent | Kind::Passed => "system-out",
            Kind::Different | Kind::Mistake | Kind::Failed | Kind::OutOfTime => "failure",
            Kind::Refused | Kind::NotBuilt | Kind::Inconclusive => "error",
        }
    }

    fn count(&self, element: &str) -> usize {
        self.rows.iter().filter(|row| Junit::element(&row.verdict.kind) == element).count()
    }
}

pub fn junit(target: Target, rows: &[Row]) -> String {
    // XML cannot hold these characters even when they are escaped.
    let is_forbidden = |c: char| (c < ' ' && !"\t\n\r".contains(c)) || matches!(c, '\u{fffe}' | '\u{ffff}');
    Junit { target, rows }.render().unwrap_or_default().replace(is_forbidden, "\u{fffd}") + "\n"
}
