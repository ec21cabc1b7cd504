//! What accport keeps between runs. Any part of it may be removed at any time between builds.

use super::files;
use crate::driver::failure::{AtPath, Result};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub fn root() -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let root = variable("ACCPORT_CACHE")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("accport")))
        .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".cache/accport"));
    files::absolute(&root)
}

/// The folder for `key`, which `fill` fills the first time. Other processes that need it wait, and none sees it half made.
pub fn folder(kind: &str, key: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let shelf = root().join(kind);
    let folder = shelf.join(key);
    if let Ok(existing) = File::open(&folder) {
        // The time only guides `prune`, so a cache that is shared read-only still serves.
        let _ = existing.set_modified(SystemTime::now());
        return Ok(folder);
    }
    files::make_folder(&shelf)?;
    let lock_path = folder.with_extension("lock");
    let lock = File::create(&lock_path).at(&lock_path)?;
    lock.lock().at(&lock_path)?;
    if !folder.exists() {
        let unfinished = folder.with_extension("unfinished");
        let _ = fs::remove_dir_all(&unfinished);
        files::make_folder(&unfinished)?;
        fill(&unfinished).inspect_err(|_| drop(fs::remove_dir_all(&unfinished)))?;
        fs::rename(&unfinished, &folder).at(&folder)?;
        // Only once the folder exists can no later process take a second lock under the same name.
        let _ = fs::remove_file(&lock_path);
        if key.ends_with("00") {
            prune(&shelf);
        }
    }
    Ok(folder)
}

/// Removes what has long been unused. One new entry in 256 calls this.
fn prune(shelf: &Path) {
    for entry in fs::read_dir(shelf).into_iter().flatten().flatten() {
        let unused =
            entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        if unused > Some(KEPT_UNUSED) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
