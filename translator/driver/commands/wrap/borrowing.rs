//! Keeps the routines that a kernel file borrows from other sources up to date.
//!
//! A makefile does not know that the caller's object holds a copy of the callee, and a callee that is compiled later
//! has been read with the caller's flags. So the object carries a note of what it borrowed, which the link checks.

use crate::driver::pipeline::Outcome;
use crate::driver::project::input::Input;
use crate::driver::project::{File, Project, Question, Reach, history};
use crate::driver::system::files;
use itertools::Itertools;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::path::{Path, PathBuf};

const MARK: &[u8] = b"accport borrows ";
/// The names that a shared library exports lie near its start.
const SYMBOL_TABLE_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
pub struct Note {
    /// Where the borrowing file was compiled.
    pub folder: PathBuf,
    pub input: Input,
    loans: Vec<Loan>,
}

#[derive(Serialize, Deserialize)]
struct Loan {
    question: Question,
    lender: Input,
    fingerprint: String,
}

/// Changes when the file would be read differently.
fn fingerprint(file: &File) -> String {
    let paths = [&file.absolute].into_iter().chain(file.summary.includes.iter().map(|include| &include.path));
    let contents = paths.map(|path| files::read(path).unwrap_or_default()).collect_vec();
    let flags = file.input.flags.iter().filter(|flag| flag.is_portable() && flag.path().is_none()).collect_vec();
    files::key((contents, flags))
}

impl Note {
    /// `None` if every routine of the kernels is the file's own.
    pub fn of(file: &File, outcome: &Outcome) -> Option<Note> {
        let mut routines = outcome.plan.as_ref()?.unit.routines.values();
        if outcome.consulted.is_empty() || routines.all(|routine| files::absolute(&routine.place.file) == file.absolute)
        {
            return None;
        }
        let loan = |(question, lender): (&Question, &std::sync::Arc<File>)| Loan {
            question: question.clone(),
            lender: lender.input.rooted(),
            fingerprint: fingerprint(lender),
        };
        Some(Note {
            folder: files::current_folder(),
            input: file.input.rooted(),
            loans: outcome.consulted.iter().map(loan).collect(),
        })
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.loans.iter().map(|loan| loan.lender.path.clone()).unique().collect()
    }

    pub fn bytes(&self) -> Vec<u8> {
        [MARK, &serde_json::to_vec(self).expect("command lines are text"), b"\n"].concat()
    }

    /// A lender that the build now reads differently, or has replaced by another file.
    fn changed_lender(&self, linked: &Project) -> Option<PathBuf> {
        let borrower = File::new(self.input.clone());
        self.loans.iter().find_map(|loan| {
            let candidates = match loan.question {
                Question::Procedure(_) => linked.view(&borrower).ask(&loan.question),
                Question::Module(_) => Vec::new(),
            };
            let lender = candidates.into_iter().find(|file| file.input.language() == loan.lender.language());
            let lender = lender
                .unwrap_or_else(|| File::new(history::command_for(&loan.lender.path).unwrap_or(loan.lender.clone())));
            if let Question::Procedure(name) = &loan.question
                && history::command_for(&lender.absolute).is_none()
            {
                let (borrower, lender) = (self.input.path.display(), lender.absolute.display());
                eprintln!(
                    "accport: the kernels of {borrower} take `{name}` from {lender}, which this build has not compiled"
                );
            }
            (lender.absolute.exists() && fingerprint(&lender) != loan.fingerprint).then(|| lender.absolute.clone())
        })
    }
}

/// The notes in a linked file that no longer hold, each with the source that has changed.
pub fn stale(output: &Path, linked: impl Fn() -> Vec<Input>) -> Vec<(Note, PathBuf)> {
    let bytes = if output.is_file() { files::read(output).unwrap_or_default() } else { Vec::new() };
    let parse =
        |start: usize| serde_json::from_slice(bytes[start + MARK.len()..].split(|&byte| byte == b'\n').next()?).ok();
    // The sources of an installed library are gone, and cannot have changed.
    let notes =
        memmem::find_iter(&bytes, MARK).filter_map(parse).filter(|note: &Note| note.input.path.exists()).collect_vec();
    if notes.is_empty() {
        return Vec::new();
    }
    let linked = Project::new(linked(), Reach::Build);
    notes.into_iter().filter_map(|note| note.changed_lender(&linked).map(|changed| (note, changed))).collect()
}

pub fn holds_runtime(library: &Path) -> bool {
    let mut bytes = Vec::new();
    let _ = std::fs::File::open(library).and_then(|file| file.take(SYMBOL_TABLE_BYTES).read_to_end(&mut bytes));
    memmem::find(&bytes, b"accport").is_some()
}
