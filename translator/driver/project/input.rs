//! One source file with the command that compiles it.

use super::flags::{self, Flag};
use crate::driver::failure::{AtPath, Result};
use crate::driver::runtime_source;
use crate::driver::system::files;
use crate::driver::system::tool::{self, Tool};
use crate::source::limits::MOST_BYTES;
use crate::source::{self, DefaultKinds, Form, Language, Source};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub const DEFINE_OPENACC: &str = "-D_OPENACC=202211";

/// Flags that change types or source lines in a way that kernels would not follow.
const UNFAITHFUL: &[&str] = &[
    "-freal-",
    "-finteger-4-integer-8",
    "-fdefault-real-1",
    "-fpack-derived",
    "-fpack-struct",
    "-fshort-enums",
    "-fsingle-precision-constant",
    "-funsigned-char",
    "-fd-lines-as-code",
    "-m32",
    "-mx32",
    "-mlong-double-",
];

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input {
    pub path: PathBuf,
    /// The value of `-x`, or the one that the extension implies.
    pub dialect: String,
    pub compiler: Tool,
    /// Nothing about outputs, dependency files or linking.
    pub flags: Vec<Flag>,
}

fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

fn has_fixed_extension(path: &Path) -> bool {
    ["f", "for", "ftn", "f77", "fpp"].contains(&&*extension(path).to_lowercase())
}

/// The dialect of a Fortran or C source; `None` for any other file.
pub fn dialect_of(path: &Path, given: Option<&str>) -> Option<&'static str> {
    let dialects = ["c", "cpp-output", "f77", "f77-cpp-input", "f95", "f95-cpp-input"];
    if given.is_some() {
        return dialects.into_iter().find(|dialect| Some(*dialect) == given);
    }
    match extension(path) {
        "c" => Some("c"),
        "i" => Some("cpp-output"),
        "f" | "for" | "ftn" | "f77" | "f90" | "f95" | "f03" | "f08" | "f18" => Some("f95"),
        "F" | "FOR" | "FTN" | "F77" | "fpp" | "FPP" | "F90" | "F95" | "F03" | "F08" | "F18" => Some("f95-cpp-input"),
        _ => None,
    }
}

pub fn language_of(dialect: &str) -> Language {
    if dialect.starts_with('f') { Language::Fortran } else { Language::C }
}

pub fn default_compiler(language: Language) -> Tool {
    match language {
        Language::Fortran => Tool::find("FC", &["gfortran", "flang", "flang-new"]),
        Language::C => Tool::find("CC", &["cc", "gcc", "clang"]),
    }
}

impl Input {
    pub fn language(&self) -> Language {
        language_of(&self.dialect)
    }

    pub fn folder(&self) -> &Path {
        files::folder_of(&self.path)
    }

    /// The same command, valid in any folder.
    pub fn rooted(&self) -> Input {
        let folder = files::current_folder();
        let flags = self.flags.iter().map(|flag| flag.rooted(&folder)).collect();
        Input { path: files::absolute(&self.path), flags, ..self.clone() }
    }

    /// The same flags for another file.
    pub fn for_neighbour(&self, path: &Path) -> Option<Input> {
        let dialect = dialect_of(path, None)?;
        let language = language_of(dialect);
        let is_alike = language == self.language();
        let compiler = if is_alike { self.compiler.clone() } else { default_compiler(language) };
        let carries_over =
            |flag: &&Flag| flag.name != "-fpreprocessed" && (is_alike || flag.is_portable() && flag.suits(language));
        let flags = self.flags.iter().filter(carries_over).cloned().collect();
        Some(Input { path: path.to_owned(), dialect: dialect.to_owned(), compiler, flags })
    }

    pub fn paths_of(&self, names: &[&str]) -> Vec<PathBuf> {
        self.flags.iter().filter(|flag| flag.is(names)).filter_map(|flag| Some(flag.path()?.to_owned())).collect()
    }

    pub fn include_folders(&self) -> Vec<PathBuf> {
        self.paths_of(&["-I", "-iquote", "-isystem", "-idirafter"])
    }

    /// Where the compiler writes `.mod` files.
    pub fn module_folder(&self) -> PathBuf {
        self.paths_of(&["-J", "-module-dir"]).pop().unwrap_or_else(|| ".".into())
    }

    /// `-x` with its value, where the extension does not tell the compiler enough.
    pub fn dialect_words(&self) -> Vec<String> {
        let [is_f77, is_f18] = ["f77", "f18"].map(|name| extension(&self.path).eq_ignore_ascii_case(name));
        if dialect_of(&self.path, None) == Some(&self.dialect) && !is_f77 && !is_f18 {
            return Vec::new();
        }
        vec!["-x".to_owned(), if is_f77 { self.dialect.replace("f95", "f77") } else { self.dialect.clone() }]
    }

    pub fn kind_flags(&self) -> Vec<&str> {
        self.flags.iter().map(|flag| flag.name.as_str()).filter(|name| name.starts_with("-fdefault-")).collect()
    }

    /// The flags of a compilation that the link needs too.
    pub fn flags_for_linking(&self) -> impl Iterator<Item = &Flag> {
        self.flags.iter().filter(|flag| flag.starts_with(&["-fopenmp", "-pthread", "-fsanitize", "-mcmodel"]))
    }

    pub fn unfaithful_flag(&self) -> Option<&Flag> {
        self.flags.iter().find(|flag| flag.starts_with(UNFAITHFUL))
    }

    /// The last of two opposite flags decides.
    fn switch(&self, on: &str, off: &[&str]) -> Option<bool> {
        self.flags.iter().rfind(|flag| flag.name == on || flag.is(off)).map(|flag| flag.name == on)
    }

    fn columns(&self, flag_name: &str, default: usize) -> Option<usize> {
        match self.flags.iter().rev().find_map(|flag| flag.name.strip_prefix(flag_name)) {
            Some(value) => value.trim_start_matches(['-', '=']).parse().ok().filter(|&columns| columns > 0),
            None => Some(default),
        }
    }

    pub fn form(&self) -> Form {
        let is_fixed = self.dialect.starts_with("f77") || has_fixed_extension(&self.path);
        if self.language() == Language::C {
            Form::C
        } else if self.switch("-ffixed-form", &["-ffree-form"]).unwrap_or(is_fixed) {
            Form::Fixed { columns: self.columns("-ffixed-line-length", 72) }
        } else {
            Form::Free { columns: self.columns("-ffree-line-length", 132) }
        }
    }

    pub fn is_preprocessed(&self) -> bool {
        self.language() == Language::C
            || self.switch("-cpp", &["-nocpp", "-fpreprocessed"]).unwrap_or(self.dialect.ends_with("cpp-input"))
    }

    /// The value of a macro on the command line. Settings travel as macros because every build system passes those on.
    fn setting(&self, name: &str) -> Option<&str> {
        let definitions =
            self.flags.iter().rev().filter(|flag| flag.name == "-D").filter_map(|flag| flag.value.as_deref());
        let mut pairs = definitions.map(|definition| definition.split_once('=').unwrap_or((definition, "1")));
        pairs.find(|(defined, _)| *defined == name).map(|(_, value)| value)
    }

    fn options(&self, runtime: &Path) -> source::Options {
        let has = |name| self.switch(name, &[]).is_some();
        let real = if has("-fdefault-real-8") { 8 } else { 4 };
        source::Options {
            form: self.form(),
            preprocess: self.is_preprocessed(),
            include_dirs: self.include_folders().into_iter().chain([runtime.to_owned()]).collect(),
            kinds: DefaultKinds {
                integer: if has("-fdefault-integer-8") { 8 } else { 4 },
                real,
                double: if has("-fdefault-double-8") { 8 } else { 2 * real },
            },
            openmp: self.switch("-fopenmp", &["-fno-openmp"]).unwrap_or(false),
            prefers_openmp: self.setting("ACCPORT_PREFER_OPENMP").is_some_and(|value| value != "0"),
            pgi_bounds: match self.setting("ACCPORT_PGI_BOUNDS") {
                Some("last") => Some(source::PgiBounds::Last),
                Some("length") => Some(source::PgiBounds::Length),
                _ => None,
            },
        }
    }

    /// A copy of a Fortran file whose preprocessor lines are indented, as nvfortran and flang allow and gfortran does not.
    ///
    /// The copy is alone in its folder, so the compiler must be told where the original's includes are.
    pub fn unindented_copy(&self) -> Result<Option<(TempDir, PathBuf)>> {
        if self.language() == Language::C || !self.is_preprocessed() {
            return Ok(None);
        }
        let bytes = std::fs::read(&self.path).at(&self.path)?;
        let bytes = bytes.strip_prefix(source::BYTE_ORDER_MARK).unwrap_or(&bytes);
        let lines: Vec<_> = bytes.split_inclusive(|byte| *byte == b'\n').map(source::unindented).collect();
        if lines.iter().map(|line| line.len()).sum::<usize>() == bytes.len() {
            return Ok(None);
        }
        let folder = files::scratch()?;
        let copy = folder.path().join(files::name_of(&self.path));
        let marker = source::line_marker(self.form(), &self.path, 1) + "\n";
        files::write(&copy, [marker.as_bytes(), &lines.concat()].concat())?;
        Ok(Some((folder, copy)))
    }

    /// The outer error is a missing tool; the inner one is in the source.
    pub fn load(&self) -> Result<std::result::Result<Source, source::Error>> {
        let runtime = runtime_source::folder()?;
        let mut options = self.options(&runtime);
        if options.preprocess {
            self.compiler.require()?;
        }
        // The file may include `mpif.h`, whose folder only the MPI wrapper knows.
        if self.language() == Language::Fortran
            && files::name_of(Path::new(&self.compiler.to_string())).starts_with("mpi")
        {
            let shown = tool::output(self.compiler.command().arg("-show")).unwrap_or_default();
            options
                .include_dirs
                .extend(shown.split_whitespace().filter_map(|word| word.strip_prefix("-I")).map(PathBuf::from));
        }
        Ok(Source::load(&self.path, &options, &Disk { input: self, runtime }))
    }
}

struct Disk<'a> {
    input: &'a Input,
    runtime: PathBuf,
}

impl Disk<'_> {
    fn preprocessor(&self) -> Result<Command> {
        let Input { compiler, flags, .. } = self.input;
        if self.input.language() == Language::Fortran && compiler.version().contains("flang") {
            return self.preprocessor_for_flang();
        }
        let mut command = compiler.command();
        let is_left_out = |flag: &Flag| {
            flag.is(&["-J", "-P", "-v", "-pedantic-errors"]) || flag.starts_with(&["-Werror", "-save-temps"])
        };
        command.args(flags.iter().filter(|flag| !is_left_out(flag)).flat_map(Flag::words));
        match self.input.language() {
            Language::Fortran => command.arg("-cpp").args(self.input.dialect_words()),
            // gcc prints nothing for a file that it takes to be preprocessed already.
            Language::C => command.args(["-x", "c"]),
        };
        Ok(command)
    }

    /// flang's `-E` rewrites every line and cannot list macros, so the C preprocessor runs with flang's macros.
    fn preprocessor_for_flang(&self) -> Result<Command> {
        let scratch = files::scratch()?;
        files::write(&scratch.path().join("empty.F90"), "")?;
        let macros =
            tool::output(self.input.compiler.command().current_dir(&scratch).args(["-E", "-dM", "empty.F90"]))?;
        let mut command = default_compiler(Language::C).command();
        command.args(["-traditional-cpp", "-undef", "-nostdinc", "-w", "-x", "c"]);
        for line in macros.lines() {
            if let Some((name, value)) = line.strip_prefix("#define ").and_then(|rest| rest.split_once(' '))
                && value.parse::<i64>().is_ok()
            {
                command.arg(format!("-D{name}={value}"));
            }
        }
        let shared: Vec<Flag> =
            self.input.flags.iter().filter(|flag| flag.is(&["-I", "-D", "-U", "-fopenmp"])).cloned().collect();
        command.args(flags::words(&shared));
        Ok(command)
    }
}

impl source::Files for Disk<'_> {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        files::read_source(path)
    }

    fn preprocess(&self, path: &Path) -> std::result::Result<Vec<u8>, String> {
        let mut command = self.preprocessor().map_err(|failure| failure.to_string())?;
        let copy = self.input.unindented_copy().map_err(|failure| failure.to_string())?;
        if copy.is_some() {
            command.arg("-iquote").arg(self.input.folder());
        }
        let path = copy.as_ref().map_or(path, |(_, copy)| copy);
        command.args(["-E", "-dD", DEFINE_OPENACC, "-I"]).arg(&self.runtime).arg(path).env("LC_ALL", "C");
        tool::output_up_to(&mut command, MOST_BYTES).unwrap_or_else(|error| Err(error.to_string()))
    }
}
