//! Compares all that two runs leave behind: their streams and their files.

use super::Arguments;
use super::binary;
use super::compare::{Agreement, Comparison, Mismatch, Tolerance};
use super::execution::Execution;
use super::verdict::indented;
use crate::driver::failure::Result;
use crate::driver::system::files;
use itertools::Itertools;
use std::path::Path;

pub struct Outputs<'a> {
    pub arguments: &'a Arguments,
    pub tolerance: Tolerance,
}

pub struct Disagreement {
    /// Such as `line 3 of standard output`.
    pub place: String,
    pub details: String,
}

pub type Compared<T> = std::result::Result<T, Disagreement>;

fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

impl Outputs<'_> {
    /// `name` is what the details call the other run.
    pub fn compare(&self, original: &Execution, other: &Execution, name: &str) -> Result<Compared<Agreement>> {
        let mut agreement = Agreement::default();
        let streams = [("output", &original.stdout, &other.stdout), ("error", &original.stderr, &other.stderr)];
        for (stream, expected, found) in streams {
            if let Err(mismatch) = self.compare_stream(expected, found, &mut agreement) {
                return Ok(Err(self.describe(&mismatch, &format!("standard {stream}"), name)));
            }
        }
        let lines = agreement.lines;
        for file in original.files.keys().merge(other.files.keys()).dedup() {
            let compared = match (original.files.get(file), other.files.get(file)) {
                (Some(expected), Some(found)) => {
                    self.compare_file(file, [&files::read(expected)?, &files::read(found)?], name, &mut agreement)
                }
                (expected, _) => Err(Disagreement {
                    place: file.display().to_string(),
                    details: format!("  only the {} wrote it\n", if expected.is_some() { "original" } else { name }),
                }),
            };
            if let Err(disagreement) = compared {
                return Ok(Err(disagreement));
            }
        }
        Ok(Ok(Agreement { lines, ..agreement }))
    }

    fn text(&self) -> Comparison<'_> {
        Comparison { tolerance: self.tolerance, ignored: &self.arguments.ignore }
    }

    /// The lines of several ranks arrive in any order.
    fn compare_stream(
        &self,
        expected: &str,
        found: &str,
        agreement: &mut Agreement,
    ) -> std::result::Result<(), Mismatch> {
        let before = agreement.clone();
        self.text().compare(expected, found, agreement).or_else(|mismatch| {
            let [expected, found] = [expected, found].map(|text| text.lines().sorted().join("\n"));
            *agreement = before;
            let agree = self.arguments.launcher.is_some() && self.text().compare(&expected, &found, agreement).is_ok();
            if agree { Ok(()) } else { Err(mismatch) }
        })
    }

    fn compare_file(&self, file: &Path, pair: [&[u8]; 2], name: &str, agreement: &mut Agreement) -> Compared<()> {
        let file = file.display().to_string();
        if let [Some(expected), Some(found)] = pair.map(as_text) {
            return self
                .text()
                .compare(expected, found, agreement)
                .map_err(|mismatch| self.describe(&mismatch, &file, name));
        }
        binary::compare(pair[0], pair[1], self.arguments.binary_as, self.tolerance, agreement).map_err(|mismatch| {
            Disagreement { place: format!("{} of {file}", mismatch.place), details: indented(mismatch.details) }
        })
    }

    fn describe(&self, mismatch: &Mismatch, source: &str, name: &str) -> Disagreement {
        let side = |name: &str, line: &Option<String>| {
            format!("{:12} {}", format!("{name}:"), line.as_deref().unwrap_or("(the output has ended)"))
        };
        let mut lines = vec![side("original", &mismatch.expected), side(name, &mismatch.found)];
        if let Some((absolute, relative)) = mismatch.difference {
            let allowed = self.tolerance.relative;
            lines.push(format!(
                "they differ by {absolute:.1e}, or {relative:.1e} of their size; the tolerance is {allowed:.0e}"
            ));
            lines.push("if that is rounding, see `--tolerance`, `--absolute-tolerance` and `--no-fma`".into());
        }
        Disagreement { place: format!("line {} of {source}", mismatch.line), details: indented(lines) }
    }
}
