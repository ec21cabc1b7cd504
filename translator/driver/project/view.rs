//! The rest of the program as one file sees it.

use super::input::Input;
use super::{Catalog, File, Project, Reach, history, selection};
use crate::driver::system::files;
use crate::front;
use crate::source::{Language, Source};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A search of a whole tree stops after this many files.
const MOST_FILES_SEARCHED: usize = 20_000;
const COMPILERS_OWN_MODULES: &[&str] = &[
    "accel_lib",
    "iso_c_binding",
    "iso_fortran_env",
    "ieee_arithmetic",
    "ieee_exceptions",
    "ieee_features",
    "omp_lib",
    "omp_lib_kinds",
    "openacc",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Question {
    Module(String),
    Procedure(String),
}

pub struct View<'a> {
    project: &'a Project,
    file: &'a File,
    /// Set once a file that is not compiled yet is read: its modules may have no `.mod` file either.
    is_ahead_of_build: Cell<bool>,
    /// The likeliest answer to each question that had one.
    answers: RefCell<BTreeMap<Question, Arc<File>>>,
}

/// Leaves out the asking file, and the main programs that cannot be linked with it.
pub(super) fn nearest_first(mut candidates: Vec<Arc<File>>, asking: &File) -> Vec<Arc<File>> {
    candidates
        .retain(|other| other.absolute != asking.absolute && !(other.summary.is_program && asking.summary.is_program));
    candidates.sort_by_key(|other| {
        let shared = files::common_ancestor(&asking.absolute, &other.absolute).as_os_str().len();
        (Reverse(shared), other.absolute.components().count(), other.summary.is_program)
    });
    candidates.into_iter().unique_by(|file| file.absolute.clone()).collect()
}

/// The top of the project that holds this folder: as far up as its build files go.
fn top_of(folder: &Path) -> PathBuf {
    let has = |folder: &Path, names: &[&str]| names.iter().any(|name| folder.join(name).exists());
    let builds = |folder: &&Path| {
        has(folder, &["Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "meson.build", "configure"])
    };
    let folder = files::absolute(folder);
    let marked = folder.ancestors().find(|folder| has(folder, &[selection::SETTINGS_FILE]));
    let mut top = folder.as_path();
    // A folder of sources may have no build file of its own.
    while let Some(above) = top.ancestors().skip(1).take(2).find(builds).filter(|_| !has(top, &[".git"])) {
        top = above;
    }
    marked.unwrap_or(top).to_owned()
}

impl<'a> View<'a> {
    pub(super) fn new(project: &'a Project, file: &'a File) -> View<'a> {
        View { project, file, is_ahead_of_build: Cell::new(false), answers: RefCell::default() }
    }

    /// Whether the file may need glue: for its directives, or to follow the allocation of a declared variable.
    pub fn may_need_translation(&self) -> bool {
        self.file.summary.may_have_directives || self.needs_glue_without_directives()
    }

    pub fn needs_glue_without_directives(&self) -> bool {
        self.file.summary.attaches || self.uses_declared_data()
    }

    fn uses_declared_data(&self) -> bool {
        let mut pending = self.file.summary.uses.clone();
        let mut seen = HashSet::new();
        while let Some(name) = pending.pop() {
            if seen.insert(name.clone())
                && let Some(module) = self.ask(&Question::Module(name)).first()
            {
                if module.summary.has_declare {
                    return true;
                }
                pending.extend(module.summary.uses.iter().cloned());
            }
        }
        false
    }

    pub fn into_answers(self) -> BTreeMap<Question, Arc<File>> {
        self.answers.into_inner()
    }

    /// The files that may define something, likeliest first.
    pub fn ask(&self, question: &Question) -> Vec<Arc<File>> {
        let given = nearest_first(self.project.catalog.answers(question), self.file);
        match (question, self.project.reach) {
            (_, reach) if !given.is_empty() || reach == Reach::Given => given,
            (Question::Module(name), _) if COMPILERS_OWN_MODULES.contains(&&**name) => Vec::new(),
            // A submodule leaves no file that its users need.
            (Question::Module(name), Reach::Build) if !name.contains('@') => match self.compiled_module(name) {
                Some(path) => match history::maker_of(&path) {
                    Some(input) => vec![self.remembered(input)],
                    None => self.search(question, &self.near_folders()),
                },
                None if self.is_ahead_of_build.get() => self.search_build(question),
                None => Vec::new(),
            },
            (_, Reach::Build) => self.search_build(question),
            _ => self.search(question, &self.near_folders()),
        }
    }

    fn compiled_module(&self, name: &str) -> Option<PathBuf> {
        let input = &self.file.input;
        let mut folders = vec![PathBuf::from("."), input.folder().to_owned()];
        folders.extend(input.include_folders());
        folders.push(input.module_folder());
        folders.extend(self.answers.borrow().values().flat_map(|file| file.input.paths_of(&["-I", "-J"])));
        folders.iter().map(|folder| folder.join(format!("{name}.mod"))).find(|path| path.is_file())
    }

    fn remembered(&self, input: Input) -> Arc<File> {
        let mut remembered = self.project.remembered.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        remembered.entry(input).or_insert_with_key(|input| File::new(input.clone())).clone()
    }

    fn near_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.file.input.folder().to_owned()];
        folders.extend(self.file.input.paths_of(&["-I"]));
        if self.project.reach == Reach::Build {
            folders.push(".".into());
            folders.extend(history::commands_here().iter().map(|input| input.folder().to_owned()));
        }
        folders
    }

    /// Files that the build has compiled come first, with the flags that it gave them.
    fn search_build(&self, question: &Question) -> Vec<Arc<File>> {
        let near = self.near_folders();
        let mut found = self.search(question, &near);
        if found.is_empty() {
            let tops = near.iter().filter(|folder| folder.is_dir()).map(|folder| top_of(folder)).unique();
            let paths = tops.flat_map(|top| {
                files::walk(&top, selection::is_source_folder).take(MOST_FILES_SEARCHED).flatten().collect_vec()
            });
            let folders = paths.map(|path| files::folder_of(&path).to_owned()).unique().collect_vec();
            found = self.search(question, &folders);
        }
        let (compiled, guessed): (Vec<_>, Vec<_>) =
            found.into_iter().partition_map(|file| match history::command_for(&file.absolute) {
                Some(input) => itertools::Either::Left(self.remembered(input)),
                None => itertools::Either::Right(file),
            });
        if compiled.is_empty() && !guessed.is_empty() {
            self.is_ahead_of_build.set(true);
        }
        [compiled, guessed].concat()
    }

    fn search(&self, question: &Question, folders: &[PathBuf]) -> Vec<Arc<File>> {
        let mut catalogs = self.project.folders.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let mut found = Vec::new();
        for folder in folders {
            let catalog = catalogs.entry(files::absolute(folder)).or_insert_with(|| {
                let paths = files::walk(folder, |_| false).flatten();
                let inputs =
                    paths.filter_map(|path| self.file.input.for_neighbour(path.strip_prefix(".").unwrap_or(&path)));
                Arc::new(Catalog::new(&inputs.map(File::new).collect_vec()))
            });
            found.extend(catalog.answers(question));
        }
        nearest_first(found, self.file)
    }

    fn sources(&self, question: Question, wanted: impl Fn(&File) -> bool) -> impl Iterator<Item = Arc<Source>> {
        let mut files = self.ask(&question);
        files.retain(|file| wanted(file));
        if let Some(first) = files.first() {
            self.answers.borrow_mut().insert(question, first.clone());
        }
        files.into_iter().filter_map(|file| file.shared_source())
    }
}

impl front::Project for View<'_> {
    fn module(&self, name: &str) -> Option<Arc<Source>> {
        self.sources(Question::Module(name.to_owned()), |_| true).next()
    }

    fn has_declared_data(&self) -> bool {
        self.uses_declared_data()
    }

    fn definitions(&self, name: &str, language: Language) -> Vec<Arc<Source>> {
        let name = if language == Language::Fortran { name.to_lowercase() } else { name.to_owned() };
        self.sources(Question::Procedure(name), |file| file.input.language() == language).collect()
    }
}
