//! The source of the run-time library, which the binary carries.

use super::failure::Result;
use super::system::{cache, files};
use include_dir::{Dir, DirEntry, include_dir};
use std::path::{Path, PathBuf};

static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/runtime");

/// Changes whenever a file does.
pub const VERSION: &str = env!("ACCPORT_RUNTIME_VERSION");

/// Each file, by its path in the runtime's folder.
pub fn contents() -> Vec<(&'static Path, &'static [u8])> {
    fn collect(folder: &'static Dir) -> Vec<(&'static Path, &'static [u8])> {
        let entry = |entry: &'static DirEntry| match entry {
            DirEntry::Dir(inner) => collect(inner),
            DirEntry::File(file) => vec![(file.path(), file.contents())],
        };
        folder.entries().iter().flat_map(entry).collect()
    }
    collect(&RUNTIME)
}

/// A copy on disk, for the include path.
pub fn folder() -> Result<PathBuf> {
    cache::folder("runtime", VERSION, |folder| {
        contents().into_iter().try_for_each(|(path, bytes)| files::write(&folder.join(path), bytes))
    })
}
