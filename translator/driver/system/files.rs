//! Paths, and reading and writing whole files.

use crate::driver::failure::{AtPath, Result};
use crate::source::limits::MOST_BYTES;
use std::fs::{self, Permissions};
use std::hash::Hash;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use tempfile::TempDir;
use walkdir::WalkDir;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).at(path)
}

/// Reads nothing of a file that is too large, or that is a device or a pipe and may never end.
pub fn read_source(path: &Path) -> io::Result<Vec<u8>> {
    match path.metadata()? {
        file if !file.is_file() => Err(io::Error::other("it is not a regular file")),
        file if file.len() > MOST_BYTES as u64 => Err(io::ErrorKind::FileTooLarge.into()),
        _ => fs::read(path),
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read(path)?).into_owned())
}

/// Writes the whole file or nothing, and makes its folder.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with_mode(path, bytes.as_ref(), 0o666)
}

/// Leaves a file alone that holds these bytes already.
pub fn update(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) { Ok(()) } else { write(path, bytes) }
}

pub fn write_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let folder = folder_of(path);
    make_folder(folder)?;
    let permissions = Permissions::from_mode(mode);
    let mut file =
        tempfile::Builder::new().prefix(".accport-").permissions(permissions).tempfile_in(folder).at(path)?;
    file.write_all(bytes).at(path)?;
    file.persist(path).at(path)?;
    Ok(())
}

pub fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).at(folder)
}

/// A folder that is removed when it is dropped.
pub fn scratch() -> Result<TempDir> {
    let parent = absolute(&std::env::temp_dir());
    TempDir::with_prefix_in("accport-", &parent).at(&parent)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn stem_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The path from the root, with no `.` or `..`. Symbolic links stay, unless a `..` leads out of one.
pub fn absolute(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if part == Component::ParentDir {
            if result.is_symlink() {
                result = fs::canonicalize(&result).unwrap_or(result);
            }
            result.pop();
        } else {
            result.push(part);
        }
    }
    result
}

pub fn current_folder() -> PathBuf {
    absolute(Path::new("."))
}

/// The deepest folder that holds both absolute paths.
pub fn common_ancestor<'a>(first: &'a Path, second: &Path) -> &'a Path {
    first.ancestors().find(|ancestor| second.starts_with(ancestor)).unwrap_or(Path::new("/"))
}

/// The files under a folder in alphabetical order, leaving out hidden ones and the folders that `enter` rejects.
pub fn walk(root: &Path, enter: impl Fn(&Path) -> bool) -> impl Iterator<Item = Result<PathBuf>> {
    let folder = root.to_owned();
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    walk.filter_entry(move |entry| {
        entry.depth() == 0 || !entry.is_hidden() && (!entry.file_type().is_dir() || enter(entry.path()))
    })
    .filter_map(move |entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        // A loop of links, or a link to nothing, hides no file.
        Err(error) if error.loop_ancestor().is_some() || error.path().is_some_and(Path::is_symlink) => None,
        Err(error) => Some(Err(error).at(&folder)),
    })
}

/// Stable from one version of accport to the next.
pub fn digest(bytes: &[u8]) -> String {
    format!("{:032x}", xxh3_128(bytes))
}

/// A file name that stands for a value in the cache.
pub fn key(value: impl Hash) -> String {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    format!("{:032x}", hasher.digest128())
}

pub fn enter(folder: &Path) -> Result<()> {
    std::env::set_current_dir(folder).at(folder)
}
