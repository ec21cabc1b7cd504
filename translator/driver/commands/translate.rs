//! `accport translate`.

use crate::driver::failure::{AtPath, Result};
use crate::driver::migration::manifest::Manifest;
use crate::driver::migration::summary::Summary;
use crate::driver::migration::{Content, Migration, REPORT_FILE};
use crate::driver::options::{Format, Generation, Sources};
use crate::driver::report::{self, counted, human, json};
use crate::driver::system::files;
use clap::Args;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    pub sources: Sources,
    /// The folder for the translated tree
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    generation: Generation,
    /// Overwrite generated files that have been edited
    #[arg(long)]
    force: bool,
    /// The form of the report on standard output. The tree holds it as JSON too
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// What a run does to the folder.
#[derive(Default)]
struct Changes<'a> {
    written: Vec<(&'a Path, &'a Content)>,
    removed: Vec<&'a Path>,
    /// The files that would have been written or removed, but for someone's edits.
    kept: Vec<&'a Path>,
    /// The manifest afterwards.
    manifest: Manifest,
}

fn changes<'a>(
    tree: &'a BTreeMap<PathBuf, Content>,
    old: &'a Manifest,
    folder: &Path,
    force: bool,
) -> Result<Changes<'a>> {
    let mut changes = Changes::default();
    let outdated = old.paths().filter(|path| !tree.contains_key(*path)).map(|path| (path, None));
    for (path, content) in tree.iter().map(|(path, content)| (path.as_path(), Some(content))).chain(outdated) {
        let on_disk = folder.join(path);
        let present = if on_disk.exists() { Some(files::digest(&files::read(&on_disk)?)) } else { None };
        let wanted = content.map(|content| content.bytes().map(|bytes| files::digest(&bytes))).transpose()?;
        let is_edited = present.as_ref().is_some_and(|digest| !old.digests(path).contains(digest));
        if present != wanted && is_edited && !force {
            changes.kept.push(path);
            old.digests(path).iter().for_each(|digest| changes.manifest.add(path, digest));
            continue;
        }
        match content {
            _ if present == wanted => {}
            Some(content) => changes.written.push((path, content)),
            None => changes.removed.push(path),
        }
        wanted.iter().for_each(|digest| changes.manifest.add(path, digest));
    }
    Ok(changes)
}

fn apply(changes: &Changes, old: &Manifest, folder: &Path) -> Result<()> {
    // However far an interrupted run gets, the next one knows each file for its own.
    let mut meanwhile = old.clone();
    for (path, _) in &changes.written {
        changes.manifest.digests(path).iter().for_each(|digest| meanwhile.add(path, digest));
    }
    meanwhile.write(folder)?;
    for (path, content) in &changes.written {
        let is_script = matches!(content, Content::Copied(source) if source.metadata().is_ok_and(|data| data.permissions().mode() & 0o100 != 0));
        files::write_with_mode(&folder.join(path), &content.bytes()?, if is_script { 0o777 } else { 0o666 })?;
    }
    for path in changes.removed.iter().map(|path| folder.join(path)) {
        fs::remove_file(&path).at(&path)?;
    }
    changes.manifest.write(folder)
}

/// Not even `--force` lets an output take the place of an input.
fn refuse_overlap(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Ok(real_output) = fs::canonicalize(output) else { return Ok(()) };
    if !real_output.is_dir() {
        return Err("the output must be a folder").at(output);
    }
    match inputs.iter().find(|input| fs::canonicalize(input).is_ok_and(|input| input.starts_with(&real_output))) {
        Some(input) => {
            Err(format!("the output folder holds {}, and inputs are never written", input.display())).at(output)
        }
        None => Ok(()),
    }
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let folder = &arguments.output;
    refuse_overlap(folder, &arguments.sources.paths)?;
    let old = Manifest::read(folder)?;
    let mut migration = Migration::new(&arguments.sources, &arguments.generation, Some(folder), false)?;
    anstream::eprint!("{}", human::render_findings(migration.diagnostics()));
    let summary = Summary::new(&migration);
    report::print(if arguments.format == Format::Json { json::text(&summary) } else { summary.to_string() });
    if migration.entries.iter().all(|entry| entry.is_refused()) && old.paths().next().is_none() {
        return Ok(1);
    }

    migration.files.insert(REPORT_FILE.into(), Content::Made(json::text(&summary).into()));
    let changes = changes(&migration.files, &old, folder, arguments.force)?;
    apply(&changes, &old, folder)?;
    for path in &changes.kept {
        eprintln!(
            "accport: {} has been edited, and is left as it is; `--force` replaces it",
            folder.join(path).display()
        );
    }
    if arguments.format == Format::Human {
        let (written, removed) = (counted(changes.written.len(), "file"), changes.removed.len());
        report::print(format!(
            "\n{}: {written} written, {removed} removed; build it with make or CMake\n",
            folder.display()
        ));
    }
    Ok((migration.is_refused() || !changes.kept.is_empty()).into())
}
