//! Diagnostics and remarks, for people and for programs.

pub mod allow;
pub mod human;
pub mod json;
pub mod remarks;
pub mod sarif;

use super::system::files;
use crate::ir::{Diagnostic, Severity};
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

pub fn severity_name(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

/// Such as "1 file" or "3 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as "1 error, 2 notes".
pub fn tally(diagnostics: &[Diagnostic]) -> String {
    let counts = diagnostics.iter().counts_by(|diagnostic| diagnostic.severity);
    counts.into_iter().sorted().rev().map(|(severity, count)| counted(count, severity_name(severity))).join(", ")
}

/// A path as it is shown: from the current folder if it lies in it.
pub fn shown(path: &Path) -> String {
    let absolute = files::absolute(path);
    absolute.strip_prefix(files::current_folder()).unwrap_or(path).to_string_lossy().into_owned()
}

/// Writes to standard output, with colours only on a terminal.
pub fn print(text: impl AsRef<[u8]>) {
    // A reader such as `head` may have left, which changes nothing about the result.
    let _ = anstream::stdout().write_all(text.as_ref());
}

/// Shown only on a terminal.
pub fn progress(length: usize, verb: &'static str) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{prefix} [{bar:30}] {pos}/{len} {wide_msg}").expect("the template is valid");
    ProgressBar::new(length as u64).with_style(style.progress_chars("=> ")).with_prefix(verb)
}

/// The lines of users' files, each file read once.
#[derive(Default)]
pub struct Lines(HashMap<Box<Path>, Vec<Vec<u8>>>);

impl Lines {
    /// Empty if the file cannot be read.
    pub fn of(&mut self, path: &Path) -> &[Vec<u8>] {
        self.0.entry(path.into()).or_insert_with(|| {
            let bytes = files::read_source(path).unwrap_or_default();
            bytes.split_inclusive(|&byte| byte == b'\n').map(|line| line.trim_ascii_end().to_vec()).collect()
        })
    }

    /// `number` counts from 1.
    pub fn line(&mut self, path: &Path, number: u32) -> Option<&[u8]> {
        self.of(path).get(number.checked_sub(1)? as usize).map(Vec::as_slice)
    }
}
