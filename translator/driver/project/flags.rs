//! Compiler command lines, as gcc, gfortran, clang and flang spell them.

use super::vendor::{self, Requests};
use crate::driver::failure::{Failure, Result};
use crate::driver::system::files;
use crate::source::Language;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// Flags whose value is a file or a folder that is read.
const TAKES_PATH: &[&str] =
    &["-I", "-J", "-L", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-module-dir"];
/// Other flags whose value is joined to them or is the next word.
const TAKES_TEXT: &[&str] = &["-D", "-U", "-l", "-o", "-x", "-MF", "-MT", "-MQ"];
/// Flags whose value is the next word.
const TAKES_WORD: &[&str] = &[
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "-Xclang",
    "-Xflang",
    "-mllvm",
    "-mmlir",
    "--param",
    "-isysroot",
    "--sysroot",
    "-iprefix",
    "-iwithprefix",
    "-iwithprefixbefore",
    "-imultilib",
    "-target",
    "-u",
    "-z",
    "-T",
    "-e",
    "-B",
    "-rpath",
    "-aux-info",
    "-dumpbase",
    "-dumpbase-ext",
    "-dumpdir",
    "-fintrinsic-modules-path",
    "-include-pch",
    "-h",
    "-module",
    "-tp",
    "-ta",
    "-gpu",
];
const FORTRAN_ONLY: &[&str] = &[
    "-ffixed-form",
    "-ffixed-line-length",
    "-ffree-form",
    "-ffree-line-length",
    "-fdefault-",
    "-cpp",
    "-nocpp",
    "-J",
    "-module-dir",
    "-std=f",
    "-std=legacy",
    "-fallow-argument-mismatch",
    "-fallow-invalid-boz",
    "-fimplicit-none",
    "-fno-automatic",
    "-frecursive",
    "-fcheck=",
    "-fconvert=",
    "-fcray-pointer",
    "-fbacktrace",
    "-fno-range-check",
];
const C_ONLY: &[&str] = &[
    "-std=c",
    "-std=gnu1",
    "-std=gnu2",
    "-std=gnu8",
    "-std=gnu9",
    "-std=iso",
    "-ansi",
    "-fgnu89-inline",
    "-fcommon",
    "-include",
    "-imacros",
    "-iquote",
];
/// What decides how a source is read, and is understood by every compiler.
const READING: &[&str] = &["-I", "-D", "-U", "-isystem", "-idirafter", "-fopenmp"];

/// One option with its value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flag {
    pub name: String,
    pub value: Option<String>,
}

impl Flag {
    pub fn plain(name: &str) -> Flag {
        Flag { name: name.to_owned(), value: None }
    }

    pub fn with_value(name: &str, value: impl Into<String>) -> Flag {
        Flag { name: name.to_owned(), value: Some(value.into()) }
    }

    /// Reads the flag that starts with `word`, taking its value from `rest` if need be.
    pub fn parse(word: &str, rest: &mut impl Iterator<Item = String>) -> Result<Flag> {
        let joinable = || TAKES_PATH.iter().chain(TAKES_TEXT);
        if TAKES_WORD.iter().chain(joinable()).any(|name| *name == word) {
            let value = rest.next().ok_or_else(|| Failure::Usage(format!("`{word}` needs a value")))?;
            return Ok(Flag::with_value(word, value));
        }
        let joined = joinable().find_map(|name| Some(Flag::with_value(name, word.strip_prefix(name)?)));
        Ok(joined.unwrap_or_else(|| Flag::plain(word)))
    }

    pub fn words(&self) -> Vec<String> {
        match &self.value {
            Some(value) if ["-I", "-J", "-L", "-D", "-U", "-l"].contains(&&*self.name) && !value.is_empty() => {
                vec![format!("{}{value}", self.name)]
            }
            value => [&self.name].into_iter().chain(value).cloned().collect(),
        }
    }

    pub fn is(&self, names: &[&str]) -> bool {
        names.contains(&&*self.name)
    }

    pub fn starts_with(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.name.starts_with(prefix))
    }

    pub fn path(&self) -> Option<&Path> {
        self.value.as_deref().filter(|_| self.is(TAKES_PATH)).map(Path::new)
    }

    /// The flag as it must be spelled outside the folder where it was given.
    pub fn rooted(&self, folder: &Path) -> Flag {
        match self.path().map(|path| files::absolute(&folder.join(path))) {
            // A forced include that is not in the folder is looked for on the include path.
            Some(path) if path.exists() || !self.is(&["-include", "-imacros"]) => {
                Flag::with_value(&self.name, path.to_string_lossy())
            }
            _ => self.clone(),
        }
    }

    pub fn is_for_dependencies(&self) -> bool {
        self.is(&["-M", "-MM", "-MD", "-MMD", "-MP", "-MG", "-MF", "-MT", "-MQ"]) || self.starts_with(&["-Wp,-M"])
    }

    pub fn is_for_linking(&self) -> bool {
        self.is(&[
            "-l",
            "-L",
            "-Xlinker",
            "-shared",
            "-rdynamic",
            "-pie",
            "-no-pie",
            "-s",
            "-u",
            "-z",
            "-T",
            "-e",
            "-rpath",
        ]) || self.starts_with(&["-Wl,", "-static", "-fuse-ld="])
    }

    pub fn suits(&self, language: Language) -> bool {
        match language {
            Language::Fortran => !self.starts_with(C_ONLY),
            Language::C => !self.starts_with(FORTRAN_ONLY) && self.name != "-std=gnu",
        }
    }

    /// Whether the flag still has a meaning when another compiler stands in for the one it was written for.
    pub fn is_portable(&self) -> bool {
        self.is(READING) || self.starts_with(FORTRAN_ONLY) || self.starts_with(C_ONLY)
    }
}

pub fn words(flags: &[Flag]) -> Vec<String> {
    flags.iter().flat_map(Flag::words).collect()
}

#[derive(Clone, Debug)]
pub enum Argument {
    Flag(Flag),
    /// A source, an object or a library, with the language that `-x` gives it.
    File {
        path: PathBuf,
        language: Option<String>,
    },
}

/// A command line with the flags of other vendors respelled.
#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    pub arguments: Vec<Argument>,
    pub requests: Requests,
}

impl CommandLine {
    /// Response files are looked for in `folder`.
    pub fn parse(words: &[String], folder: &Path) -> Result<CommandLine> {
        let mut expanded = Vec::new();
        for word in words {
            match word.strip_prefix('@').map(|name| folder.join(name)).filter(|path| path.is_file()) {
                Some(path) => expanded.extend(split(&files::read_text(&path)?)?),
                None => expanded.push(word.clone()),
            }
        }
        let mut line = CommandLine::default();
        let mut language = None;
        let mut words = expanded.into_iter();
        while let Some(word) = words.next() {
            if word == "-" || !word.starts_with('-') {
                line.arguments.push(Argument::File { path: word.into(), language: language.clone() });
                continue;
            }
            let flag = Flag::parse(&word, &mut words)?;
            if flag.name == "-x" {
                language = flag.value.filter(|value| value != "none");
            } else {
                line.arguments.extend(vendor::respell(flag, &mut line.requests).into_iter().map(Argument::Flag));
            }
        }
        Ok(line)
    }

    pub fn flags(&self) -> impl Iterator<Item = &Flag> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Flag(flag) => Some(flag),
            Argument::File { .. } => None,
        })
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.flags().any(|flag| flag.is(names))
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.flags().filter(|flag| flag.name == name).last()?.value.as_deref()
    }

    /// The flags that say how each source is compiled, whatever is made of it.
    pub fn compile_flags(&self) -> Vec<Flag> {
        let is_about_output = |flag: &Flag| flag.is(&["-o", "-c", "-S", "-E", "-fsyntax-only"]);
        self.flags()
            .filter(|flag| !is_about_output(flag) && !flag.is_for_dependencies() && !flag.is_for_linking())
            .cloned()
            .collect()
    }
}

impl Argument {
    pub fn words(&self) -> Vec<String> {
        match self {
            Argument::Flag(flag) => flag.words(),
            Argument::File { path, language: None } => vec![path.to_string_lossy().into_owned()],
            Argument::File { path, language: Some(language) } => {
                ["-x", language, &path.to_string_lossy(), "-x", "none"].map(str::to_owned).to_vec()
            }
        }
    }
}

/// Splits a text into words as a shell does.
pub fn split(text: &str) -> Result<Vec<String>> {
    shlex::split(text).ok_or_else(|| Failure::Usage(format!("a quote is not closed in `{}`", text.trim())))
}
