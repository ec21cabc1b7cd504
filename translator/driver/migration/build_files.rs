//! The makefile and the CMake file of a translated tree.

use super::{Entry, Migration, RUNTIME_FOLDER};
use crate::driver::build::target::{Target, Tuning};
use crate::driver::build::{host_flags, toolchain};
use crate::driver::failure::{Failure, Result};
use crate::driver::names::unique_names;
use crate::driver::options::Generation;
use crate::driver::project::Project;
use crate::driver::project::flags::Flag;
use crate::driver::project::input::DEFINE_OPENACC;
use crate::driver::system::{files, tool};
use crate::source::Language;
use askama::Template;
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

/// A path or a flag of the user's, which each kind of file must quote in its own way.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Word {
    flag: String,
    text: String,
    /// Whether `text` is a path that starts at the top of the tree.
    is_in_tree: bool,
}

impl Word {
    fn plain(text: &str) -> Word {
        Word { flag: String::new(), text: text.to_owned(), is_in_tree: false }
    }

    fn path(path: &Path) -> Word {
        let text = path.to_string_lossy();
        let text =
            if text.is_empty() || text.starts_with(['-', '@']) { format!("./{text}") } else { text.into_owned() };
        Word { flag: String::new(), text, is_in_tree: path.is_relative() }
    }

    /// For a recipe.
    fn shell(&self) -> String {
        tool::shell_words([&*format!("{}{}", self.flag, self.text)]).replace('$', "$$")
    }

    /// For the value of a variable.
    fn value(&self) -> String {
        self.shell().replace('#', r"\#")
    }

    /// make has no way to quote most marks, but a wildcard matches them.
    fn prerequisite(&self) -> String {
        let is_plain = |c: char| c.is_alphanumeric() || "+,-./_".contains(c);
        self.text.chars().map(|c| if is_plain(c) { c } else { '?' }).collect()
    }

    fn cmake(&self) -> String {
        let top = if self.is_in_tree { "${PROJECT_SOURCE_DIR}/" } else { "" };
        let escape = |c: char| if r#"\"$;"#.contains(c) { format!(r"\{c}") } else { c.to_string() };
        format!("\"{}{top}{}\"", self.flag, self.text.chars().map(escape).join(""))
    }
}

/// One source with its generated companions.
struct Part {
    name: String,
    is_fortran: bool,
    source: Word,
    flags: Vec<Word>,
    includes: Vec<Word>,
    interfaces: Option<Word>,
    kernels: Option<Word>,
    has_kernels: bool,
    /// Names the folder for its `.mod` files, since two folders may define modules of one name.
    modules: String,
    /// The parts whose modules it uses.
    needs: Vec<String>,
    /// The folders of those modules, and of the modules that they use.
    module_path: Vec<String>,
}

/// The sources that serve the same programs.
struct Library {
    name: String,
    parts: Vec<usize>,
    /// The libraries of the folders above, whose modules it may use.
    above: Vec<String>,
}

struct Program {
    name: String,
    main: usize,
    /// The nearest first.
    libraries: Vec<String>,
    is_fortran: bool,
}

struct Build {
    target: Target,
    architectures: String,
    /// For each target, the flags that the options of `translate` add to its compiler.
    kernel_flags: Vec<(Target, Vec<Word>)>,
    fortran_compiler: String,
    c_compiler: String,
    has_fortran: bool,
    uses_mpi: bool,
    kind_flags: String,
    link_flags: Vec<Word>,
    parts: Vec<Part>,
    libraries: Vec<Library>,
    programs: Vec<Program>,
}

#[derive(Template)]
#[template(path = "build/Makefile", escape = "none")]
struct Makefile<'a> {
    build: &'a Build,
}

#[derive(Template)]
#[template(path = "build/CMakeLists.txt", escape = "none")]
struct CMakeLists<'a> {
    build: &'a Build,
}

fn flag_words(migration: &Migration, flag: &Flag) -> Vec<Word> {
    let Some(path) = flag.path().filter(|path| path.exists()) else {
        return flag.words().iter().map(|word| Word::plain(word)).collect();
    };
    vec![Word { flag: flag.name.clone(), ..Word::path(&migration.relative(path)) }]
}

fn parts(migration: &Migration, project: &Project) -> Vec<Part> {
    let paths = migration.entries.iter().map(|entry| entry.file.absolute.as_path()).collect_vec();
    let positions: HashMap<&Path, usize> = paths.iter().copied().zip(0..).collect();
    let folders = paths.iter().map(|path| files::folder_of(path)).unique().collect_vec();
    let folder_names: HashMap<&Path, String> = folders.iter().copied().zip(unique_names(&folders)).collect();
    let mut parts: Vec<Part> = Vec::new();
    for (entry, name) in migration.entries.iter().zip(unique_names(&paths)) {
        let Entry { file, interfaces, kernels, .. } = entry;
        let (input, path) = (&file.input, migration.relative(&file.absolute));
        let flags = if entry.host.is_some() { host_flags(&input.flags, input.language()) } else { input.flags.clone() };
        let flags =
            flags.iter().filter(|flag| !flag.is(&["-J", "-module-dir"])).flat_map(|flag| flag_words(migration, flag));
        let used = project.modules_used_by(file);
        let needs = used.iter().filter_map(|used| parts.get(positions[used.absolute.as_path()])).collect_vec();
        let includes = file.summary.includes.iter().map(|include| migration.relative(&include.path));
        let part = Part {
            name,
            is_fortran: input.language() == Language::Fortran,
            source: Word::path(&path),
            flags: flags.chain(input.dialect_words().iter().map(|word| Word::plain(word))).collect(),
            includes: includes.filter(|path| path.is_relative()).map(|path| Word::path(&path)).collect(),
            interfaces: interfaces.as_ref().map(|companion| Word::path(&path.with_file_name(&companion.name))),
            kernels: kernels.as_ref().map(|companion| Word::path(&path.with_file_name(&companion.name))),
            has_kernels: entry.has_kernels,
            modules: if folders.len() == 1 {
                "modules".to_owned()
            } else {
                format!("modules/{}", folder_names[files::folder_of(&file.absolute)])
            },
            module_path: needs
                .iter()
                .flat_map(|part| [&part.modules].into_iter().chain(&part.module_path))
                .unique()
                .cloned()
                .collect(),
            needs: needs.iter().map(|part| part.name.clone()).unique().collect(),
        };
        parts.push(part);
    }
    parts
}

/// A source with no main program serves the programs of the nearest folder, at or above its own, that has any under it.
fn link_plan(migration: &Migration, parts: &[Part]) -> (Vec<Library>, Vec<Program>) {
    let paths = migration.entries.iter().map(|entry| migration.relative(&entry.file.absolute)).collect_vec();
    let (mains, others): (Vec<usize>, Vec<usize>) =
        (0..paths.len()).partition(|&index| migration.entries[index].file.summary.is_program);
    let with_programs: HashSet<&Path> = mains.iter().flat_map(|&main| paths[main].ancestors().skip(1)).collect();
    let mut groups: BTreeMap<&Path, Vec<usize>> = BTreeMap::new();
    for index in others {
        let home = paths[index].ancestors().skip(1).find(|folder| with_programs.contains(folder));
        groups.entry(home.unwrap_or(Path::new(""))).or_default().push(index);
    }
    let homes =
        groups.keys().map(|home| if home.as_os_str().is_empty() { Path::new("common") } else { home }).collect_vec();
    let names: HashMap<&Path, String> = groups.keys().copied().zip(unique_names(&homes)).collect();
    let top_names: HashSet<_> = migration.files.keys().filter_map(|path| path.iter().next()).collect();
    let program = |&main: &usize| {
        let homes = paths[main].ancestors().filter(|folder| groups.contains_key(folder)).collect_vec();
        let name = &parts[main].name;
        let is_taken = ["all", "build", "clean", "install", "test", "help", "runtime"].contains(&&**name)
            || top_names.contains(std::ffi::OsStr::new(name));
        Program {
            name: if is_taken { format!("{name}.exe") } else { name.clone() },
            main,
            libraries: homes.iter().map(|home| names[home].clone()).collect(),
            is_fortran: homes
                .iter()
                .flat_map(|home| &groups[home])
                .chain([&main])
                .any(|&index| parts[index].is_fortran),
        }
    };
    let programs = mains.iter().map(program).collect();
    let library = |(home, parts): (&&Path, &Vec<usize>)| Library {
        name: names[home].clone(),
        parts: parts.clone(),
        above: home.ancestors().skip(1).filter_map(|folder| names.get(folder).cloned()).collect(),
    };
    (groups.iter().map(library).collect(), programs)
}

pub fn render(
    migration: &Migration,
    project: &Project,
    generation: &Generation,
    tuning: Tuning,
    link_flags: &[Flag],
) -> Result<[(&'static str, String); 2]> {
    let parts = parts(migration, project);
    let (libraries, programs) = link_plan(migration, &parts);
    let inputs = || migration.entries.iter().map(|entry| &entry.file.input);
    let fortran = inputs().find(|input| input.language() == Language::Fortran);
    let uses_mpi = migration.entries.iter().any(|entry| entry.file.summary.needs_mpi)
        && project.files.iter().all(|file| !file.summary.modules.iter().any(|name| name == "mpi"));
    let compiler = |language, plain: &str, for_mpi: &str| {
        let name = inputs()
            .find(|input| input.language() == language)
            .map_or(plain.to_owned(), |input| input.compiler.to_string());
        (if uses_mpi && name == plain { for_mpi } else { &name }).replace('$', "$$").replace('#', r"\#")
    };
    let extra = generation.extra_kernel_flags()?;
    let kernel_flags = [Target::Cuda, Target::Hip, Target::Cpu].map(|target| {
        let extra = extra.iter().map(String::as_str).filter(|_| target == migration.target);
        (target, target.tuning_flags(tuning).into_iter().chain(extra).map(Word::plain).collect_vec())
    });
    let build = Build {
        target: migration.target,
        architectures: toolchain::architectures_or_default(migration.target, &generation.arch).join(" "),
        kernel_flags: kernel_flags.to_vec(),
        fortran_compiler: compiler(Language::Fortran, "gfortran", "mpif90"),
        c_compiler: compiler(Language::C, "cc", "mpicc"),
        has_fortran: fortran.is_some(),
        uses_mpi,
        kind_flags: fortran.map(|input| input.kind_flags().join(" ")).unwrap_or_default(),
        link_flags: link_flags
            .iter()
            .chain(inputs().flat_map(|input| input.flags_for_linking()).unique())
            .flat_map(|flag| flag_words(migration, flag))
            .collect(),
        parts,
        libraries,
        programs,
    };
    let words =
        build.parts.iter().flat_map(|part| [&part.source].into_iter().chain(&part.flags)).chain(&build.link_flags);
    if let Some(word) =
        words.chain(kernel_flags.iter().flat_map(|(_, words)| words)).find(|word| word.text.contains(char::is_control))
    {
        return Err(Failure::Usage(format!("{:?} holds a control character, which a makefile cannot", word.text)));
    }
    let text = |result: askama::Result<String>| result.expect("the templates print only text") + "\n";
    Ok([
        ("Makefile", text(Makefile { build: &build }.render())),
        ("CMakeLists.txt", text(CMakeLists { build: &build }.render())),
    ])
}
