//! Rebuilds the binary when an embedded folder changes, and names this version of the runtime for the cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn hash_folder(folder: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        path.hash(hasher);
        if path.is_dir() { hash_folder(&path, hasher)? } else { fs::read(&path)?.hash(hasher) }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    println!("cargo::rerun-if-changed=templates/runtime");
    let mut hasher = DefaultHasher::new();
    hash_folder(Path::new("templates/runtime"), &mut hasher)?;
    println!("cargo::rustc-env=ACCPORT_RUNTIME_VERSION={:016x}", hasher.finish());
    Ok(())
}
