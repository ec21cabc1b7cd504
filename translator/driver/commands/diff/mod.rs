//! `accport diff`.

mod page;
mod patch;

use crate::driver::failure::{AtPath, Result};
use crate::driver::migration::manifest::Manifest;
use crate::driver::migration::{Migration, REPORT_FILE};
use crate::driver::options::{Generation, Sources};
use crate::driver::report::human;
use crate::driver::system::files;
use clap::Args;
use patch::Patch;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    generation: Generation,
    /// Show what translating again would change in this earlier translation, and exit with 1 if anything would
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// Write one self-contained page with each construct beside its kernels
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

/// From the sources to their translations. Paths start at the current folder if the sources are in it.
fn from_sources(migration: &Migration) -> Result<Patch> {
    let mut patch = Patch::new();
    let top = migration.root.strip_prefix(files::current_folder()).unwrap_or(Path::new(""));
    for entry in &migration.entries {
        let path = top.join(migration.relative(&entry.file.absolute));
        if let Some(host) = &entry.host {
            patch.add(&path, Some(&files::read(&entry.file.absolute)?), Some(host));
        }
        for companion in entry.companions() {
            patch.add(&path.with_file_name(&companion.name), None, Some(companion.text.as_bytes()));
        }
    }
    Ok(patch)
}

fn from_earlier(migration: &Migration, folder: &Path) -> Result<Patch> {
    let mut patch = Patch::new();
    let manifest = Manifest::read(folder)?;
    let outdated =
        manifest.paths().filter(|path| !migration.files.contains_key(*path) && *path != Path::new(REPORT_FILE));
    for path in migration.files.keys().map(PathBuf::as_path).chain(outdated) {
        let new = migration.files.get(path).map(|content| content.bytes()).transpose()?;
        let old = Some(folder.join(path)).filter(|path| path.exists()).map(|path| files::read(&path)).transpose()?;
        patch.add(path, old.as_deref(), new.as_deref());
    }
    Ok(patch)
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let Arguments { sources, generation, against, html } = arguments;
    if let Some(folder) = against {
        fs::read_dir(folder).at(folder)?;
    }
    let migration = Migration::new(sources, generation, against.as_deref(), html.is_some())?;
    anstream::eprint!("{}", human::render_findings(migration.diagnostics()));
    if let Some(path) = html {
        let read = migration.entries.iter().flat_map(|entry| {
            entry.file.summary.includes.iter().map(|include| &include.path).chain([&entry.file.absolute])
        });
        if fs::canonicalize(path).is_ok_and(|page| read.flat_map(fs::canonicalize).any(|input| input == page)) {
            return Err("this is an input, and inputs are never written").at(path);
        }
        files::write(path, page::render(&migration))?;
    }
    let would_change = match against {
        Some(folder) => {
            let patch = from_earlier(&migration, folder)?;
            patch.print();
            !patch.is_empty()
        }
        None if html.is_some() => false,
        None => from_sources(&migration).map(|patch| patch.print()).map(|()| false)?,
    };
    Ok((would_change || migration.is_refused()).into())
}
