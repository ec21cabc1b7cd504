//! The files of a program: how each is compiled, and which one defines a module or a procedure.

pub mod flags;
pub mod history;
pub mod input;
pub mod scan;
pub mod selection;
pub mod vendor;
mod view;

pub use view::{Question, View};

use crate::driver::system::files;
use crate::source::Source;
use input::Input;
use rayon::prelude::*;
use scan::Summary;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

pub struct File {
    pub input: Input,
    pub absolute: PathBuf,
    pub summary: Summary,
    /// Kept only for files that others need.
    shared_source: OnceLock<Option<Arc<Source>>>,
}

impl File {
    pub fn new(input: Input) -> Arc<File> {
        let (absolute, summary) = (files::absolute(&input.path), scan::scan(&input));
        Arc::new(File { input, absolute, summary, shared_source: OnceLock::new() })
    }

    /// `None` if the file cannot be loaded, which its own translation reports.
    fn shared_source(&self) -> Option<Arc<Source>> {
        self.shared_source.get_or_init(|| self.input.load().ok()?.ok().map(Arc::new)).clone()
    }
}

/// Files by what they define.
#[derive(Default)]
struct Catalog(HashMap<Question, Vec<Arc<File>>>);

impl Catalog {
    fn new(files: &[Arc<File>]) -> Catalog {
        let mut catalog = Catalog::default();
        for file in files {
            let modules = file.summary.modules.iter().cloned().map(Question::Module);
            let procedures = file.summary.procedures.iter().cloned().map(Question::Procedure);
            for question in modules.chain(procedures) {
                catalog.0.entry(question).or_default().push(file.clone());
            }
        }
        catalog
    }

    fn answers(&self, question: &Question) -> Vec<Arc<File>> {
        self.0.get(question).cloned().unwrap_or_default()
    }
}

/// Where to look for what the given files do not define.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Nowhere: they are the whole program.
    Given,
    /// In each file's folder and on its include path.
    Neighbours,
    /// Also among the files that the build has compiled or may yet compile.
    Build,
}

pub struct Project {
    pub files: Vec<Arc<File>>,
    catalog: Catalog,
    reach: Reach,
    /// The catalogs of the folders that have been searched.
    folders: Mutex<HashMap<PathBuf, Arc<Catalog>>>,
    /// The files that earlier commands compiled.
    remembered: Mutex<HashMap<Input, Arc<File>>>,
}

impl Project {
    pub fn new(inputs: Vec<Input>, reach: Reach) -> Project {
        // `wrap` must not pay for a pool of threads.
        let files = if inputs.len() > 1 {
            inputs.into_par_iter().map(File::new).collect()
        } else {
            inputs.into_iter().map(File::new).collect()
        };
        Project::of(files, reach)
    }

    pub fn of(files: Vec<Arc<File>>, reach: Reach) -> Project {
        Project { catalog: Catalog::new(&files), files, reach, folders: Mutex::default(), remembered: Mutex::default() }
    }

    /// Leaves out the sources that others include, which are not compiled alone.
    pub fn without_included(self) -> Project {
        let includes = self.files.iter().flat_map(|file| &file.summary.includes);
        let included: HashSet<PathBuf> = includes.map(|include| files::absolute(&include.path)).collect();
        Project::of(self.files.into_iter().filter(|file| !included.contains(&file.absolute)).collect(), self.reach)
    }

    pub fn view<'a>(&'a self, file: &'a File) -> View<'a> {
        View::new(self, file)
    }

    /// The given files whose modules this one uses.
    pub fn modules_used_by(&self, file: &File) -> Vec<Arc<File>> {
        let foreign = file.summary.uses.iter().filter(|name| !file.summary.modules.contains(name));
        let nearest = |name: &String| {
            view::nearest_first(self.catalog.answers(&Question::Module(name.clone())), file).into_iter().next()
        };
        foreign.filter_map(nearest).collect()
    }

    /// The files in their own order, but each after those whose modules it uses.
    pub fn in_build_order(&self) -> Vec<Arc<File>> {
        fn visit(project: &Project, file: &Arc<File>, seen: &mut HashSet<PathBuf>, order: &mut Vec<Arc<File>>) {
            if seen.insert(file.absolute.clone()) {
                project.modules_used_by(file).iter().for_each(|used| visit(project, used, seen, order));
                order.push(file.clone());
            }
        }
        let (mut seen, mut order) = (HashSet::new(), Vec::new());
        self.files.iter().for_each(|file| visit(self, file, &mut seen, &mut order));
        order
    }
}
