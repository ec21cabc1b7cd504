//! From the paths on the command line to sources with their flags.

use super::flags::{self, Argument, CommandLine, Flag};
use super::input::{self, Input};
use super::scan;
use crate::driver::failure::{AtPath, Failure, Result};
use crate::driver::system::files;
use crate::driver::system::tool::Tool;
use crate::ir::Diagnostic;
use crate::source::Language;
use itertools::Itertools;
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

pub const SETTINGS_FILE: &str = "accport.toml";
/// Marks a folder that `translate` wrote.
pub const MANIFEST_FILE: &str = ".accport-manifest.json";
const DATABASE_FILE: &str = "compile_commands.json";
/// The compilers whose flags accport knows, by a part of their names.
const KNOWN_COMPILERS: &[&str] = &["gfortran", "flang", "gcc", "clang", "mpif", "mpicc"];

/// The contents of `accport.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    flags: Vec<String>,
    fortran_flags: Vec<String>,
    c_flags: Vec<String>,
    fortran_compiler: Option<String>,
    c_compiler: Option<String>,
    exclude: Vec<PathBuf>,
    pub allow: Vec<String>,
    /// More flags for a file or a folder.
    files: BTreeMap<PathBuf, Vec<String>>,
    #[serde(skip)]
    folder: PathBuf,
}

/// The nearest file of one of these names at or above a path.
fn find_above(path: &Path, names: &[&str]) -> Option<PathBuf> {
    files::absolute(path)
        .ancestors()
        .flat_map(|folder| names.iter().map(|name| folder.join(name)))
        .find(|path| path.is_file())
}

impl Settings {
    pub fn for_path(path: &Path) -> Result<Settings> {
        let Some(file) = find_above(path, &[SETTINGS_FILE]) else { return Ok(Settings::default()) };
        let settings = toml::from_str(&files::read_text(&file)?).at(&file)?;
        Ok(Settings { folder: files::folder_of(&file).to_owned(), ..settings })
    }

    fn covers(&self, part: &Path, path: &Path) -> bool {
        files::absolute(path).starts_with(files::absolute(&self.folder.join(part)))
    }

    fn parse<'a>(&self, texts: impl Iterator<Item = &'a String>) -> Result<Vec<Flag>> {
        let line = CommandLine::parse(&texts.cloned().collect_vec(), &self.folder)?;
        if let Some(Argument::File { path, .. }) =
            line.arguments.iter().find(|argument| matches!(argument, Argument::File { .. }))
        {
            return Err(format!("`{}` is not a flag", path.display())).at(&self.folder.join(SETTINGS_FILE));
        }
        refuse_unhonoured(&line)?;
        Ok(line.flags().map(|flag| flag.rooted(&self.folder)).collect())
    }

    fn flags_for(&self, path: &Path, language: Language) -> Result<Vec<Flag>> {
        let of_language = if language == Language::C { &self.c_flags } else { &self.fortran_flags };
        let of_file = self.files.iter().filter(|(part, _)| self.covers(part, path)).flat_map(|(_, flags)| flags);
        self.parse(self.flags.iter().chain(of_language).chain(of_file))
    }

    fn compiler(&self, language: Language) -> Option<Tool> {
        Tool::from_words(if language == Language::C {
            self.c_compiler.as_ref()?
        } else {
            self.fortran_compiler.as_ref()?
        })
    }
}

pub fn refuse_unhonoured(line: &CommandLine) -> Result<()> {
    line.requests.refusals.first().map_or(Ok(()), |refusal| Err(Failure::Usage(refusal.clone())))
}

#[derive(Deserialize)]
struct DatabaseEntry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// The entries of `compile_commands.json`, by absolute path.
#[derive(Default)]
struct Database(HashMap<PathBuf, DatabaseEntry>);

impl Database {
    fn read(path: &Path) -> Result<Database> {
        let entries: Vec<DatabaseEntry> = serde_json::from_slice(&files::read(path)?).at(path)?;
        let rooted = entries.into_iter().rev().map(|mut entry| {
            entry.directory = files::folder_of(path).join(&entry.directory);
            (files::absolute(&entry.directory.join(&entry.file)), entry)
        });
        Ok(Database(rooted.collect()))
    }

    /// Where the recorded compiler is not one that accport can use, only the flags that all compilers share count.
    fn command_for(&self, path: &Path) -> Result<(Option<Tool>, Vec<Flag>)> {
        let Some(entry) = self.0.get(&files::absolute(path)) else { return Ok((None, Vec::new())) };
        let words = match &entry.arguments {
            Some(words) => words.clone(),
            None => flags::split(entry.command.as_deref().unwrap_or_default())?,
        };
        let is_known =
            |word: &&String| KNOWN_COMPILERS.iter().any(|known| files::name_of(Path::new(word)).contains(known));
        let mut leading = words.iter().take_while(|word| !word.starts_with('-'));
        let compiler = leading.find(is_known).map(Tool::new).filter(|tool| tool.path().is_some());
        let line = CommandLine::parse(&words, &entry.directory)?;
        refuse_unhonoured(&line)?;
        let flags = line.compile_flags().into_iter().filter(|flag| !flag.is(&["-J", "-module-dir", "-fpreprocessed"]));
        let flags = flags
            .filter(|flag| compiler.is_some() || flag.is_portable())
            .map(|flag| flag.rooted(&entry.directory))
            .collect();
        Ok((compiler, flags))
    }
}

/// Whether a folder holds the user's own files, and not the work of accport or CMake.
pub fn is_source_folder(folder: &Path) -> bool {
    !folder.join(MANIFEST_FILE).exists() && files::name_of(folder) != "CMakeFiles"
}

/// The sources that a command works on.
#[derive(Default)]
pub struct Selection {
    pub inputs: Vec<Input>,
    /// The other files of the folders that were named.
    pub others: Vec<PathBuf>,
    pub link_flags: Vec<Flag>,
    /// The rules that the settings allow.
    pub allowed: Vec<String>,
}

impl Selection {
    /// The errors of the files that are neither Fortran nor C.
    pub fn foreign_directives(&self) -> Vec<Diagnostic> {
        self.others.iter().filter_map(|path| scan::foreign_directive(path)).collect()
    }

    /// Flags of the command line come last, so they win over those of the settings and of the database.
    pub fn new(paths: &[PathBuf], given_flags: &[Flag], database: Option<&Path>) -> Result<Selection> {
        let mut selection = Selection::default();
        let mut databases = HashMap::new();
        let default_compilers =
            [Language::Fortran, Language::C].map(|language| (language, input::default_compiler(language)));
        let default_compilers = HashMap::from(default_compilers);
        for root in paths {
            let is_folder = root.metadata().at(root)?.is_dir();
            let settings = Settings::for_path(root)?;
            let names = [DATABASE_FILE, &format!("build/{DATABASE_FILE}")];
            let database = match databases.entry(database.map(Path::to_owned).or_else(|| find_above(root, &names))) {
                std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
                std::collections::hash_map::Entry::Vacant(new) => {
                    let database = new.key().as_deref().map(Database::read).transpose()?;
                    new.insert(database.unwrap_or_default())
                }
            };
            for path in files::walk(root, is_source_folder) {
                let path = path?;
                let path = path.strip_prefix(".").unwrap_or(&path).to_owned();
                if is_folder && settings.exclude.iter().any(|part| settings.covers(part, &path)) {
                    continue;
                }
                let Some(dialect) = input::dialect_of(&path, None) else {
                    if !is_folder {
                        let hint =
                            if path.extension() == Some("C".as_ref()) { "; compilers take `.C` for C++" } else { "" };
                        return Err(format!("not a Fortran or C source, by its extension{hint}")).at(&path);
                    }
                    selection.others.push(path);
                    continue;
                };
                let language = input::language_of(dialect);
                let (recorded, mut flags) = database.command_for(&path)?;
                flags.extend(
                    settings
                        .flags_for(&path, language)?
                        .into_iter()
                        .chain(given_flags.iter().cloned())
                        .filter(|flag| flag.suits(language)),
                );
                selection.link_flags.extend(flags.extract_if(.., |flag| flag.is_for_linking()));
                let compiler =
                    settings.compiler(language).or(recorded).unwrap_or_else(|| default_compilers[&language].clone());
                selection.inputs.push(Input { path, dialect: dialect.to_owned(), compiler, flags });
            }
            selection.allowed.extend(settings.allow);
        }
        selection.inputs = selection.inputs.into_iter().unique_by(|input| files::absolute(&input.path)).collect();
        selection.link_flags = selection.link_flags.into_iter().unique().collect();
        if selection.inputs.is_empty() {
            return Err(Failure::Usage(format!(
                "no Fortran or C source in {}",
                paths.iter().map(|path| path.display()).join(", ")
            )));
        }
        Ok(selection)
    }
}
