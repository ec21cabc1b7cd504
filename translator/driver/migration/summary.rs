//! The report of a migration.

use super::{Entry, Migration};
use crate::driver::build::target::Target;
use crate::driver::report::counted;
use crate::driver::report::json::{self, Finding, Location};
use crate::driver::rules;
use itertools::Itertools;
use serde::Serialize;
use std::cmp::Reverse;
use std::fmt;
use std::path::Path;

const INACTIVE_DIRECTIVES_SHOWN: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Translated,
    Unchanged,
    Refused,
}

impl Status {
    pub fn of(entry: &Entry) -> Status {
        match entry.host {
            _ if entry.is_refused() => Status::Refused,
            Some(_) => Status::Translated,
            None => Status::Unchanged,
        }
    }
}

#[derive(Serialize)]
struct FileSummary {
    path: String,
    status: Status,
    /// They are translated or refused with their file.
    regions: Vec<Location>,
    diagnostics: Vec<Finding>,
}

#[derive(Serialize)]
struct Reason {
    rule: &'static str,
    count: usize,
}

#[derive(Serialize)]
pub struct Summary {
    target: Target,
    regions_translated: usize,
    regions_refused: usize,
    /// The commonest first.
    reasons: Vec<Reason>,
    inactive_directives: Vec<Location>,
    files: Vec<FileSummary>,
}

impl Summary {
    pub fn new(migration: &Migration) -> Summary {
        let name = |path: &Path| migration.relative(path).to_string_lossy().into_owned();
        let file = |entry: &Entry| FileSummary {
            path: name(&entry.file.absolute),
            status: Status::of(entry),
            regions: entry.regions.iter().map(|place| json::location(place, name)).collect(),
            diagnostics: entry.diagnostics.iter().map(|diagnostic| json::finding(diagnostic, name)).collect(),
        };
        let files = migration.entries.iter().map(file).sorted_by(|a, b| a.path.cmp(&b.path)).collect_vec();
        let regions = |status| files.iter().filter(|file| file.status == status).map(|file| file.regions.len()).sum();
        let counts =
            migration.diagnostics().filter(|diagnostic| diagnostic.is_error()).counts_by(|diagnostic| diagnostic.rule);
        let reasons = counts.into_iter().sorted_by_key(|&(rule, count)| (Reverse(count), rule));
        let inactive = migration.entries.iter().flat_map(|entry| &entry.inactive_directives).sorted().dedup();
        Summary {
            target: migration.target,
            regions_translated: regions(Status::Translated),
            regions_refused: regions(Status::Refused),
            reasons: reasons.map(|(rule, count)| Reason { rule, count }).collect(),
            inactive_directives: inactive.map(|place| json::location(place, name)).collect(),
            files,
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let having = |status| self.files.iter().filter(move |file| file.status == status);
        let [translated, unchanged, refused] =
            [Status::Translated, Status::Unchanged, Status::Refused].map(|status| having(status).count());
        writeln!(f, "files:   {translated} translated, {unchanged} unchanged, {refused} refused")?;
        writeln!(f, "regions: {} translated, {} in refused files", self.regions_translated, self.regions_refused)?;
        if refused > 0 {
            writeln!(f, "\nrefused:\n{}", having(Status::Refused).map(|file| format!("  {}", file.path)).join("\n"))?;
        }
        if !self.reasons.is_empty() {
            writeln!(f, "\nreasons:")?;
        }
        for Reason { rule, count } in &self.reasons {
            writeln!(f, "{count:5}  {rule}: {}", rules::find(rule).map(|rule| rule.summary()).unwrap_or_default())?;
        }
        if !self.inactive_directives.is_empty() {
            let count = counted(self.inactive_directives.len(), "directive");
            writeln!(f, "\n{count} in inactive #if branches, not translated:")?;
        }
        for Location { file, line, .. } in self.inactive_directives.iter().take(INACTIVE_DIRECTIVES_SHOWN) {
            writeln!(f, "  {file}:{line}")?;
        }
        if self.inactive_directives.len() > INACTIVE_DIRECTIVES_SHOWN {
            writeln!(f, "  and more, which the JSON report lists")?;
        }
        Ok(())
    }
}
