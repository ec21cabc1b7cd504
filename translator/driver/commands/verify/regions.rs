//! What the runtime has found by comparing each region with its original statements.

use super::verdict::indented;
use crate::driver::report::counted;
use itertools::Itertools;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// The program is run at most this often to find which suspects matter.
const MOST_REPAIR_RUNS: usize = 40;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Regions {
    /// For each region, by its `file:line`, how many executions agreed with the original.
    pub agreed: BTreeMap<String, u64>,
    /// For each region and each reason, how many were not compared.
    pub not_compared: BTreeMap<String, BTreeMap<String, u64>>,
    /// How many numbers differed by rounding.
    pub rounded: u64,
    pub difference: Option<Difference>,
    pub warnings: BTreeSet<String>,
    /// In the order in which they were made.
    pub mistakes: Vec<Mistake>,
    /// The first difference of each region that is allowed to differ.
    #[serde(skip)]
    pub excused: Vec<String>,
    /// Where the program first learnt something that is otherwise in the original.
    #[serde(skip)]
    pub probe: Option<String>,
    #[serde(skip)]
    suspects: Vec<Suspect>,
    /// Outdated copies, each with the line of the host that read it.
    #[serde(skip)]
    reads: Vec<(Suspect, String)>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub place: String,
    pub message: String,
    pub details: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Mistake {
    pub place: String,
    pub message: String,
    #[serde(skip)]
    pub is_missing_wait: bool,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message)
    }
}

/// A data mistake, if the program depends on it. The runtime can repair it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Suspect {
    kind: String,
    place: String,
    variable: String,
}

impl Suspect {
    /// Its line of `ACCPORT_REPAIR_FILE`.
    pub fn request(&self) -> String {
        format!("{}\t{}\t{}\n", self.kind, self.place, self.variable)
    }

    pub fn is_read_by_host(&self) -> bool {
        ["stale-host", "missing-wait"].contains(&&*self.kind)
    }

    /// `reader` is the host's line, where that is known.
    pub fn describe(&self, reader: Option<&str>) -> Mistake {
        let Suspect { kind, place, variable } = self;
        let which = |what: &str| reader.map_or(format!("this {what}"), |_| format!("the {what} at {place}"));
        let message = match &**kind {
            "stale-host" => format!(
                "the host uses a stale copy of '{variable}' after {} has changed it on the device; \
                 an `update self` or a `copyout` is missing",
                which("region")
            ),
            "stale-device" => format!(
                "this region reads a stale copy of '{variable}', which the host has changed; \
                 an `update device` is missing"
            ),
            "unfilled" => format!(
                "this directive gives '{variable}' device memory that is used before it is written; \
                 a `copyin` or an `update device` is missing"
            ),
            "private" => format!(
                "the original goes on with the value that '{variable}' gets in this region, \
                 but the region changes only a private copy"
            ),
            _ => format!(
                "the host uses '{variable}' before {} has arrived; a `wait` is missing",
                which("asynchronous copy")
            ),
        };
        Mistake { place: reader.unwrap_or(place).to_owned(), message, is_missing_wait: kind == "missing-wait" }
    }
}

fn is_for_time(why: &str) -> bool {
    why.contains("ACCPORT_COMPARE_BYTES")
}

impl Regions {
    /// Reads the records of `ACCPORT_COMPARE_FILE`, to which every rank appends.
    pub fn parse(records: &str) -> Regions {
        let mut regions = Regions::default();
        let number = |text: &str| text.parse::<u64>().unwrap_or(0);
        let suspect = |kind: &str, place: &str, variable: &str| Suspect {
            kind: kind.into(),
            place: place.into(),
            variable: variable.into(),
        };
        for record in records.lines() {
            match record.split('\t').collect_vec()[..] {
                ["agreed", place, count] => *regions.agreed.entry(place.into()).or_default() += number(count),
                ["skipped", place, why, count] => {
                    *regions.not_compared.entry(place.into()).or_default().entry(why.into()).or_default() +=
                        number(count)
                }
                ["rounded", count] => regions.rounded += number(count),
                ["warning", place, text] => _ = regions.warnings.insert(format!("{place}: warning: {text}")),
                ["mistake", kind, place, text] => regions.mistakes.push(Mistake {
                    place: place.into(),
                    message: text.into(),
                    is_missing_wait: kind == "race",
                }),
                ["excused", place, text] => regions.excused.push(format!("{place}: {text}")),
                ["probe", place] => _ = regions.probe.get_or_insert(place.into()),
                ["suspect", kind, place, variable] => regions.suspects.push(suspect(kind, place, variable)),
                ["read", kind, place, variable, reader] => {
                    regions.reads.push((suspect(kind, place, variable), reader.into()))
                }
                ["different", place, message, ref details @ ..] if regions.difference.is_none() => {
                    let details = details.iter().map(|&detail| detail.into()).collect();
                    regions.difference = Some(Difference { place: place.into(), message: message.into(), details });
                }
                _ => {}
            }
        }
        regions.suspects = regions.suspects.into_iter().unique().collect();
        regions.mistakes = regions.mistakes.into_iter().unique().collect();
        regions
    }

    /// How many executions were not compared only to save time.
    pub fn passed_over(&self) -> u64 {
        self.not_compared.values().flatten().filter(|(why, _)| is_for_time(why)).map(|(_, count)| count).sum()
    }

    pub fn has_asynchronous_copies(&self) -> bool {
        self.suspects.iter().any(|suspect| suspect.kind == "missing-wait")
    }

    /// Takes as mistakes the reads of a run that watched only asynchronous copies.
    pub fn add_mistakes(&mut self, watched: Regions) {
        let line = |reader: &'_ String| Some(reader.clone()).filter(|reader| !reader.is_empty());
        self.mistakes
            .extend(watched.reads.iter().map(|(copy, reader)| copy.describe(line(reader).as_deref())).unique());
    }

    /// Another region may have changed the same variable since, so its read is the next best.
    pub fn reader_of(&self, culprit: &Suspect) -> Option<&str> {
        let is_related = |(read, reader): &&(Suspect, String)| {
            read.kind == culprit.kind && read.variable == culprit.variable && !reader.is_empty()
        };
        let (_, reader) = self.reads.iter().filter(is_related).min_by_key(|(read, _)| read != culprit)?;
        Some(reader)
    }

    /// Indented lines for a verdict's details.
    pub fn summary(&self) -> String {
        let mut lines = Vec::new();
        if !self.agreed.is_empty() {
            let executions = counted(self.agreed.values().sum::<u64>() as usize, "execution");
            let rounding = match self.rounded {
                0 => String::new(),
                count => format!(", but for rounding in {}", counted(count as usize, "number")),
            };
            lines.push(format!(
                "{executions} of {} agreed with the original statements{rounding}",
                counted(self.agreed.len(), "region")
            ));
        }
        for (place, reasons) in &self.not_compared {
            let reasons = reasons.iter().filter(|(why, _)| !is_for_time(why));
            let reasons = reasons.map(|(why, count)| (why, counted(*count as usize, "execution")));
            lines.extend(reasons.map(|(why, executions)| format!("{place}: not compared in {executions}: {why}")));
        }
        if let count @ 1.. = self.passed_over() {
            let executions = counted(count as usize, "execution");
            lines.push(format!("{executions} passed over to save time; `--every-execution` compares all"));
        }
        indented(lines.iter().chain(&self.warnings))
    }

    /// Suspects whose repair makes the program right, none of which can be left out. Empty if there are no such.
    pub fn culprits<E>(&self, mut is_right_with: impl FnMut(&[Suspect]) -> Result<bool, E>) -> Result<Vec<Suspect>, E> {
        // Private variables are many, and seldom to blame.
        let mut needed = self.suspects.iter().filter(|suspect| suspect.kind != "private").cloned().collect_vec();
        if needed.is_empty() || !is_right_with(&needed)? {
            if needed.len() == self.suspects.len() || !is_right_with(&self.suspects)? {
                return Ok(Vec::new());
            }
            needed = self.suspects.clone();
        }
        let (mut runs, mut width) = (1, needed.len());
        loop {
            width = width.div_ceil(2);
            let mut start = 0;
            while start < needed.len() {
                let rest = [&needed[..start], &needed[(start + width).min(needed.len())..]].concat();
                runs += 1;
                if runs > MOST_REPAIR_RUNS {
                    return Ok(Vec::new());
                } else if !rest.is_empty() && is_right_with(&rest)? {
                    needed = rest;
                } else {
                    start += width;
                }
            }
            if width == 1 {
                return Ok(needed);
            }
        }
    }
}
