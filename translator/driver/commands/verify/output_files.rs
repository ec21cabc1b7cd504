//! The files that a program writes: each run finds the user's as they were, and leaves them so.

use crate::driver::failure::{AtPath, Failure, Result};
use crate::driver::system::files;
use glob::{MatchOptions, Pattern};
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A folder beside the user's files, in which they wait while a run has copies in their place.
const SHELTER: &str = ".accport-saved";

/// Where a run's files are kept, by the names that it wrote them under.
pub type Written = BTreeMap<PathBuf, PathBuf>;

pub struct OutputFiles<'a> {
    names: &'a [PathBuf],
    folder: &'a Path,
    /// Each of the user's files, with the time of its last change.
    sheltered: BTreeMap<PathBuf, SystemTime>,
}

fn shelter_of(path: &Path) -> PathBuf {
    files::folder_of(path).join(SHELTER).join(path.file_name().unwrap_or_default())
}

fn modified(path: &Path) -> Result<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).at(path)
}

/// The files that a name, a folder or a pattern stands for. A file and a link to it are one file.
fn matches(folder: &Path, name: &Path) -> Result<BTreeSet<PathBuf>> {
    let pattern = Path::new(&Pattern::escape(&folder.to_string_lossy())).join(name);
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    // A name such as `a[1` is no pattern, and stands only for itself.
    let found = glob::glob_with(&pattern.to_string_lossy(), options).into_iter().flatten().flatten();
    let paths = found.chain([folder.join(name)]).filter(|path| path.is_file() || path.is_dir());
    let all = paths.flat_map(|path| files::walk(&path, |_| true).collect::<Vec<_>>());
    all.map(|path| path.and_then(|path| fs::canonicalize(&path).at(&path))).collect()
}

impl<'a> OutputFiles<'a> {
    fn by_name(&self) -> Result<Vec<BTreeSet<PathBuf>>> {
        self.names.iter().map(|name| matches(self.folder, name)).collect()
    }

    /// Comes before a run. The run gets copies, since it may read them or add to them.
    pub fn set_aside(names: &'a [PathBuf], folder: &'a Path) -> Result<OutputFiles<'a>> {
        let mut outputs = OutputFiles { names, folder, sheltered: BTreeMap::new() };
        for path in outputs.by_name()?.into_iter().flatten().unique() {
            let (shelter, time) = (shelter_of(&path), modified(&path)?);
            if shelter.exists() {
                let (shelter, path) = (shelter.display(), path.display());
                return Err(Failure::Usage(format!(
                    "another `verify` is running, or was killed; your {path} is in {shelter}, so move it back"
                )));
            }
            files::make_folder(files::folder_of(&shelter))?;
            fs::rename(&path, &shelter).at(&path)?;
            outputs.sheltered.insert(path.clone(), time);
            fs::copy(&shelter, &path).and_then(|_| File::open(&path)?.set_modified(time)).at(&path)?;
        }
        Ok(outputs)
    }

    /// Moves what the run has written into `keep`. Also gives the names under which it wrote nothing.
    pub fn collect(self, keep: &Path) -> Result<(Written, Vec<PathBuf>)> {
        let (mut written, folder) = (Written::new(), fs::canonicalize(self.folder).at(self.folder)?);
        let mut by_name = self.by_name()?;
        let is_new = |path: &PathBuf| self.sheltered.get(path).is_none_or(|time| modified(path).ok() != Some(*time));
        by_name.iter_mut().for_each(|paths| paths.retain(is_new));
        let unwritten = self.names.iter().zip(&by_name).filter(|(_, paths)| paths.is_empty());
        let unwritten = unwritten.map(|(name, _)| name.clone()).collect();
        for path in by_name.into_iter().flatten().unique() {
            let name = path.strip_prefix(&folder).unwrap_or(&path);
            let kept = keep.join(name.strip_prefix("/").unwrap_or(name));
            files::make_folder(files::folder_of(&kept))?;
            fs::copy(&path, &kept).and_then(|_| fs::remove_file(&path)).at(&path)?;
            written.insert(name.to_owned(), kept);
        }
        Ok((written, unwritten))
    }
}

impl Drop for OutputFiles<'_> {
    fn drop(&mut self) {
        for path in self.sheltered.keys() {
            let shelter = shelter_of(path);
            if let Err(error) = fs::rename(&shelter, path) {
                eprintln!("accport: your {} is still in {}: {error}", path.display(), shelter.display());
            }
            // This fails while other files wait there.
            let _ = fs::remove_dir(files::folder_of(&shelter));
        }
    }
}
