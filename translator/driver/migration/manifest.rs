//! What `translate` has written to a folder, so that it can tell its own files from edited ones.

use crate::driver::failure::{AtPath, Result};
use crate::driver::project::selection::MANIFEST_FILE;
use crate::driver::report::json;
use crate::driver::system::files;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Component, Path};

/// The digests that each file may have. There are two while a run is replacing it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Manifest(BTreeMap<String, Vec<String>>);

impl Manifest {
    pub fn read(folder: &Path) -> Result<Manifest> {
        let path = folder.join(MANIFEST_FILE);
        let mut manifest: Manifest =
            if path.exists() { serde_json::from_slice(&files::read(&path)?).at(&path)? } else { Manifest::default() };
        // Listed files get removed, so none may lie outside the folder.
        manifest.0.retain(|name, _| Path::new(name).components().all(|part| matches!(part, Component::Normal(_))));
        Ok(manifest)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        files::update(&folder.join(MANIFEST_FILE), json::text(self).as_bytes())
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(Path::new)
    }

    pub fn digests(&self, path: &Path) -> &[String] {
        self.0.get(&*path.to_string_lossy()).map_or(&[], Vec::as_slice)
    }

    pub fn add(&mut self, path: &Path, digest: &str) {
        let digests = self.0.entry(path.to_string_lossy().into_owned()).or_default();
        if !digests.iter().any(|known| known == digest) {
            digests.push(digest.to_owned());
        }
    }
}
