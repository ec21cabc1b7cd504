//! The translated tree, in memory. `translate` writes it and `diff` shows it.

mod build_files;
pub mod manifest;
pub mod review;
pub mod summary;

use super::build::target::Target;
use super::failure::{AtPath, Result};
use super::options::{Generation, Sources};
use super::pipeline::{Outcome, Pipeline};
use super::project::scan::Include;
use super::project::{File, Project, Reach};
use super::system::files;
use super::{report, runtime_source};
use crate::emit::Purpose;
use crate::ir::{Diagnostic, Place};
use itertools::Itertools;
use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub const RUNTIME_FOLDER: &str = "accport-runtime";
pub const REPORT_FILE: &str = "accport-report.json";
/// What earlier builds have left among the sources.
const BUILD_PRODUCTS: &[&str] = &["o", "mod", "smod", "a", "so"];

pub enum Content {
    Made(Vec<u8>),
    /// A file of the user's that needs no change.
    Copied(PathBuf),
}

impl Content {
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        Ok(match self {
            Content::Made(bytes) => bytes.into(),
            Content::Copied(path) => files::read(path)?.into(),
        })
    }
}

/// A generated file that lies beside its source.
pub struct Companion {
    pub name: String,
    pub text: String,
}

/// What became of one source.
pub struct Entry {
    pub file: Arc<File>,
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if the file stays as it is, or is refused.
    pub host: Option<Vec<u8>>,
    pub interfaces: Option<Companion>,
    /// The extension is `cpp` if there is no kernel in it.
    pub kernels: Option<Companion>,
    pub has_kernels: bool,
    /// The directives of the compute constructs.
    pub regions: Vec<Place>,
    pub inactive_directives: Vec<Place>,
    /// Empty unless they were asked for.
    pub reviews: Vec<review::Construct>,
}

impl Entry {
    fn new(file: &Arc<File>, outcome: Outcome, target: Target, wants_reviews: bool) -> Entry {
        let starts_region = |text: &str| {
            let solid = text.replace(' ', "").to_lowercase();
            let starts = |words: &[&str]| words.iter().any(|word| solid.starts_with(word));
            starts(&["parallel", "kernels", "serial", "region", "target"])
                && !starts(&["targetdata", "targetenter", "targetexit", "targetupdate"])
        };
        let regions = outcome.source.iter().flat_map(|source| {
            source
                .directives
                .iter()
                .filter(|directive| starts_region(&directive.text) && !source.is_shared(directive))
                .map(|directive| source.place(directive.range.clone()))
        });
        let mut entry = Entry {
            file: file.clone(),
            host: None,
            interfaces: None,
            kernels: None,
            has_kernels: false,
            regions: regions.collect(),
            inactive_directives: outcome.source.iter().flat_map(|source| source.inactive_directives()).collect(),
            reviews: if wants_reviews { review::constructs(&outcome) } else { Vec::new() },
            diagnostics: outcome.diagnostics,
        };
        if let Some(translation) = outcome.translation {
            let name = translation.interfaces_name(file.input.language());
            entry.has_kernels = translation.kernels.as_ref().is_some_and(|kernels| kernels.has_kernels);
            let kernels_name = format!(
                "{}_kernels.{}",
                translation.unit_name,
                if entry.has_kernels { target.extension() } else { "cpp" }
            );
            entry.kernels = translation.kernels.map(|kernels| Companion { name: kernels_name, text: kernels.text });
            entry.interfaces = translation.host.interfaces.map(|text| Companion { name, text });
            entry.host = Some(translation.host.bytes);
        }
        entry
    }

    pub fn is_refused(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn companions(&self) -> impl Iterator<Item = &Companion> {
        self.interfaces.iter().chain(&self.kernels)
    }
}

pub struct Migration {
    /// The folder that the tree mirrors.
    pub root: PathBuf,
    pub target: Target,
    /// Each after those whose modules it uses.
    pub entries: Vec<Entry>,
    /// The errors of files in other languages, which are copied and not built.
    foreign: Vec<Diagnostic>,
    /// By their paths in the tree.
    pub files: BTreeMap<PathBuf, Content>,
}

/// The tree grows upwards until it holds what its own files include by a relative path.
fn root_of(paths: &[PathBuf], includes: &[&Include]) -> PathBuf {
    let folders = paths.iter().map(|path| files::absolute(if path.is_dir() { path } else { files::folder_of(path) }));
    let mut root = folders.reduce(|a, b| files::common_ancestor(&a, &b).to_owned()).unwrap_or_default();
    let pairs = includes.iter().filter_map(|include| Some([include.beside.as_ref()?, &include.path]));
    let pairs = pairs.unique().map(|pair| pair.map(|path| files::absolute(path))).collect_vec();
    while let Some([_, outside]) = pairs.iter().find(|[by, path]| by.starts_with(&root) && !path.starts_with(&root)) {
        root = files::common_ancestor(&root, outside).to_owned();
    }
    root
}

impl Migration {
    /// Sources in the folder `output` are passed over.
    pub fn new(
        sources: &Sources,
        generation: &Generation,
        output: Option<&Path>,
        wants_reviews: bool,
    ) -> Result<Migration> {
        let (mut selection, allowed) = sources.select(&sources.paths)?;
        let is_output =
            |path: &Path| output.is_some_and(|output| files::absolute(path).starts_with(files::absolute(output)));
        selection.inputs.retain(|input| !is_output(&input.path));
        selection.others.retain(|path| !is_output(path));
        let foreign = selection.foreign_directives();
        let project = Project::new(selection.inputs, Reach::Neighbours).without_included();
        let project = Project::of(project.in_build_order(), Reach::Neighbours);
        let target = generation.target()?.unwrap_or(Target::Cuda);
        let (device, planning) = (target.device(), &generation.planning);
        let pipeline = Pipeline { project: &project, allowed: &allowed, device, planning, purpose: Purpose::Keep };
        let progress = report::progress(project.files.len(), "translating");
        let entries = pipeline.run_all(&progress, |file, outcome| Entry::new(file, outcome, target, wants_reviews))?;

        let includes = project.files.iter().flat_map(|file| &file.summary.includes).collect_vec();
        let root = root_of(&sources.paths, &includes);
        let mut migration = Migration { root, target, entries, foreign, files: BTreeMap::new() };

        let is_product = |path: &&PathBuf| {
            path.extension().is_some_and(|extension| BUILD_PRODUCTS.iter().any(|product| extension == *product))
        };
        let copied = selection
            .others
            .iter()
            .filter(|path| !is_product(path))
            .chain(includes.iter().map(|include| &include.path));
        for path in copied.map(|path| files::absolute(path)) {
            if let Ok(relative) = path.strip_prefix(&migration.root) {
                migration.files.insert(relative.to_owned(), Content::Copied(path));
            }
        }
        migration.add_sources()?;
        for (path, bytes) in runtime_source::contents() {
            migration.files.insert(Path::new(RUNTIME_FOLDER).join(path), Content::Made(bytes.to_vec()));
        }
        let tuning = generation.tuning(&sources.compiler_flags);
        for (name, text) in build_files::render(&migration, &project, generation, tuning, &selection.link_flags)? {
            if let Some(users_own) = migration.files.insert(name.into(), Content::Made(text.into())) {
                migration.files.insert(format!("{name}.original").into(), users_own);
            }
        }
        // make would prefer these to ours.
        for name in ["makefile", "GNUmakefile"] {
            if let Some(users_own) = migration.files.remove(Path::new(name)) {
                migration.files.insert(format!("{name}.original").into(), users_own);
            }
        }
        Ok(migration)
    }

    fn add_sources(&mut self) -> Result<()> {
        let sources: HashSet<PathBuf> = self.entries.iter().map(|entry| self.relative(&entry.file.absolute)).collect();
        for entry in self.entries.iter().filter(|entry| !entry.is_refused()) {
            let path = self.relative(&entry.file.absolute);
            for Companion { name, text } in entry.companions() {
                let path = path.with_file_name(name);
                if sources.contains(&path)
                    || self.files.insert(path.clone(), Content::Made(text.clone().into())).is_some()
                {
                    return Err("a generated file would take the name of this one; rename it")
                        .at(&self.root.join(path));
                }
            }
            self.files
                .insert(path, entry.host.clone().map_or(Content::Copied(entry.file.absolute.clone()), Content::Made));
        }
        Ok(())
    }

    /// The path in the tree, or the absolute one of a file outside it.
    pub fn relative(&self, path: &Path) -> PathBuf {
        let path = files::absolute(path);
        path.strip_prefix(&self.root).unwrap_or(&path).to_owned()
    }

    pub fn is_refused(&self) -> bool {
        self.diagnostics().any(Diagnostic::is_error)
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.entries.iter().flat_map(|entry| &entry.diagnostics).chain(&self.foreign).unique()
    }
}
