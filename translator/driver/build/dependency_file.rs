//! Makes the dependency file of a translated copy speak of the original.

use super::Job;
use crate::driver::failure::Result;
use crate::driver::system::files;
use itertools::Itertools;
use regex::{NoExpand, Regex};
use std::path::{Path, PathBuf};

/// A path as compilers write it for make.
fn escaped(path: &Path) -> String {
    path.to_string_lossy().replace('$', "$$").replace(' ', r"\ ").replace('#', r"\#")
}

fn path_of(job: &Job) -> Option<PathBuf> {
    let flags = &job.dependency_flags;
    let named = flags.iter().rev().find_map(|flag| match flag.name.split(',').collect_vec()[..] {
        ["-MF"] => flag.value.as_deref(),
        ["-Wp", "-MD" | "-MMD", path, ..] => Some(path),
        _ => None,
    });
    let is_wanted = flags.iter().any(|flag| flag.is(&["-MD", "-MMD"]));
    named.map(PathBuf::from).or_else(|| is_wanted.then(|| job.object.with_extension("d")))
}

/// `work` is the folder of the copy and of the other generated files, which will not last.
pub fn restore(job: &Job, work: &Path) -> Result<()> {
    let Some(path) = path_of(job).filter(|path| path.is_file()) else { return Ok(()) };
    let original = &job.file.input.path;
    let prerequisites = [original].into_iter().chain(&job.borrowed).map(|path| escaped(path)).join(" ");
    let text = files::read_text(&path)?.replacen(&escaped(&work.join(files::name_of(original))), &prerequisites, 1);
    let generated =
        Regex::new(&format!(r"{}/(\\.|\S)*", regex::escape(&escaped(work)))).expect("the pattern is escaped");
    let mut text = generated.replace_all(&text, NoExpand("")).into_owned();
    if job.dependency_flags.iter().any(|flag| flag.name == "-MP") {
        text.extend(job.borrowed.iter().map(|path| format!("{}:\n", escaped(path))));
    }
    files::write(&path, text)
}
