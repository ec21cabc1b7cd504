//! What the runtime has found by comparing each region with its original statements.

use crate::driver::report::counted;
use itertools::Itertools;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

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
    #[serde(skip)]
    suspects: Vec<Suspect>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub place: String,
    pub message: String,
    pub details: Vec<String>,
}

/// A data mistake, if the program depends on it. The runtime can repair it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Suspect {
    kind: String,
    place: String,
    variable: String,
}

impl Suspect {
    /// Its line of `ACCPORT_REPAIR`.
    pub fn request(&self) -> String {
        format!("{}\t{}\t{}\n", self.kind, self.place, self.variable)
    }

    pub fn describe(&self) -> String {
        let Suspect { place, variable, .. } = self;
        match &*self.kind {
            "stale-host" => format!(
                "{place}: the host uses a stale copy of '{variable}' after this region has changed it on the device; \
                 an `update self` or a `copyout` is missing"
            ),
            "stale-device" => format!(
                "{place}: this region reads a stale copy of '{variable}', which the host has changed; \
                 an `update device` is missing"
            ),
            _ => format!(
                "{place}: the host uses '{variable}' before this asynchronous copy has arrived; a `wait` is missing"
            ),
        }
    }
}

impl Regions {
    /// Reads the records of `ACCPORT_COMPARE_FILE`, to which every rank appends.
    pub fn parse(records: &str) -> Regions {
        let mut regions = Regions::default();
        let number = |text: &str| text.parse::<u64>().unwrap_or(0);
        for record in records.lines() {
            match record.split('\t').collect_vec()[..] {
                ["agreed", place, count] => *regions.agreed.entry(place.into()).or_default() += number(count),
                ["skipped", place, why, count] => {
                    *regions.not_compared.entry(place.into()).or_default().entry(why.into()).or_default() +=
                        number(count)
                }
                ["rounded", count] => regions.rounded += number(count),
                ["warning", place, text] => _ = regions.warnings.insert(format!("{place}: warning: {text}")),
                ["suspect", kind, place, variable] => {
                    regions.suspects.push(Suspect { kind: kind.into(), place: place.into(), variable: variable.into() })
                }
                ["different", place, message, ref details @ ..] if regions.difference.is_none() => {
                    let details = details.iter().map(|&detail| detail.into()).collect();
                    regions.difference = Some(Difference { place: place.into(), message: message.into(), details });
                }
                _ => {}
            }
        }
        regions.suspects = regions.suspects.into_iter().unique().collect();
        regions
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
            let reasons = reasons.iter().map(|(why, count)| (why, counted(*count as usize, "execution")));
            lines.extend(reasons.map(|(why, executions)| format!("{place}: not compared in {executions}: {why}")));
        }
        lines.iter().chain(&self.warnings).map(|line| format!("  {line}\n")).collect()
    }

    /// Suspects whose repair makes the program right, none of which can be left out. Empty if there are no such.
    pub fn culprits<E>(&self, mut is_right_with: impl FnMut(&[Suspect]) -> Result<bool, E>) -> Result<Vec<Suspect>, E> {
        let mut needed = self.suspects.clone();
        if needed.is_empty() || !is_right_with(&needed)? {
            return Ok(Vec::new());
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
