//! Turns a file as people save it into one clean text that maps back to the original.
//!
//! `lines` runs the preprocessor and follows includes; `c` and `fortran` make the clean text of those lines;
//! `places` and `rows` lead back, for messages and for edits.

mod c;
mod clean;
mod file;
mod fortran;
mod layout;
pub mod limits;
mod lines;
mod macros;
mod openmp;
mod places;
mod rows;
mod spacing;
#[cfg(test)]
mod tests;
mod tokens;

pub use file::{BYTE_ORDER_MARK, Control, File, unindented};
pub use macros::{Macro, Macros, Moment};
pub use rows::{Chunk, Row, Rows};
pub use tokens::{tokens, words};

use regex::bytes::Regex;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Fortran,
    C,
}

/// How the lines of a file are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    C,
    /// `columns` is `None` where lines have no limit.
    Free {
        columns: Option<usize>,
    },
    Fixed {
        columns: Option<usize>,
    },
}

impl Form {
    pub fn language(self) -> Language {
        if self == Form::C { Language::C } else { Language::Fortran }
    }
}

/// The sizes in bytes that Fortran's default kinds have under the user's flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DefaultKinds {
    pub integer: u8,
    pub real: u8,
    pub double: u8,
}

impl Default for DefaultKinds {
    fn default() -> Self {
        DefaultKinds { integer: 4, real: 4, double: 8 }
    }
}

/// What the compiler's command line says about how to read one file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub form: Form,
    pub preprocess: bool,
    /// Searched for Fortran `include` lines, after the folder of the including file.
    pub include_dirs: Vec<PathBuf>,
    pub kinds: DefaultKinds,
    /// Whether `!$` lines are code, as under `-fopenmp`.
    pub openmp: bool,
    /// Whether a file with both kinds of offload directive is read for OpenMP's.
    pub prefers_openmp: bool,
    /// `None` leaves it to the accesses.
    pub pgi_bounds: Option<PgiBounds>,
}

/// What follows the colon of a C subarray in a directive of the PGI Accelerator model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PgiBounds {
    Last,
    Length,
}

impl Options {
    pub fn new(form: Form) -> Options {
        let (include_dirs, kinds) = Default::default();
        Options { form, preprocess: false, include_dirs, kinds, openmp: false, prefers_openmp: false, pgi_bounds: None }
    }
}

/// The file system and the user's preprocessor.
pub trait Files {
    /// Fails with `FileTooLarge` beyond [`limits::MOST_BYTES`].
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>>;
    /// The output of the preprocessor with line markers and macro definitions (`-E -dD`), or its error text.
    /// It may be cut short once it has passed the same limit.
    fn preprocess(&self, path: &Path) -> Result<Vec<u8>, String>;
}

/// A stretch of one line of a file that the user wrote. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub file: Arc<Path>,
    pub line: u32,
    pub column: u32,
    pub length: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}

/// A directive or a comment, taken out of the clean text, where blanks stand in its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extract {
    pub range: Range<usize>,
    /// Without sentinel or comment marks; continuation lines are joined.
    pub text: String,
}

impl Extract {
    /// Those that start in this part of the clean text.
    pub fn within<'a>(extracts: &'a [Extract], range: &Range<usize>) -> &'a [Extract] {
        let [first, last] =
            [range.start, range.end].map(|at| extracts.partition_point(|extract| extract.range.start < at));
        &extracts[first..last.max(first)]
    }
}

/// One file with its includes and macros expanded.
///
/// Fortran is in free form with one statement a line, C has no preprocessor lines, and neither has comments.
#[derive(Debug)]
pub struct Source {
    pub path: Arc<Path>,
    pub options: Options,
    pub text: String,
    /// In order. Byte `k` of a directive's text stands for byte `range.start + k` of the clean text.
    pub directives: Vec<Extract>,
    /// Whether the directives are OpenMP's. Those that host code may have too are then also among the pragmas.
    pub reads_openmp: bool,
    /// OpenMP directives and all other pragmas, in order. Their text starts with `omp`, `pack` or the like.
    pub pragmas: Vec<Extract>,
    /// In order. One that ends a line of code comes before that code, unless the code closes a block.
    pub comments: Vec<Extract>,
    /// Whether host code has OpenMP tasks with dependences.
    pub has_dependent_tasks: bool,
    input: lines::Input,
    map: clean::Map,
}

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The name of a page in `rules/`.
    pub rule: &'static str,
    pub place: Place,
    pub message: String,
}

impl Source {
    pub fn load(path: &Path, options: &Options, files: &dyn Files) -> Result<Source, Error> {
        let input = lines::read(path, options, files)?;
        let read = |input: lines::Input, reads_openmp| {
            let clean = match options.form {
                Form::C => c::clean(&input, clean::Clean::new(reads_openmp))?,
                _ => fortran::clean(&input, options, clean::Clean::new(reads_openmp))?,
            };
            Ok(clean.finish(input, options))
        };
        let source = read(input, false)?;
        if source.unread_offload().is_some() && (source.directives.is_empty() || options.prefers_openmp) {
            return read(source.input, true);
        }
        Ok(source)
    }

    /// A source of this text, as if it were the file `name`, with no preprocessor. The extension gives the form.
    ///
    /// # Panics
    /// If the text cannot be read, so this is for tests.
    pub fn from_text(name: &str, text: &str) -> Source {
        struct Text<'a>(&'a Path, &'a str);
        impl Files for Text<'_> {
            fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
                if path == self.0 { Ok(self.1.into()) } else { Err(std::io::ErrorKind::NotFound.into()) }
            }

            fn preprocess(&self, _: &Path) -> Result<Vec<u8>, String> {
                Err("there is no preprocessor".into())
            }
        }
        let form = match name.to_ascii_lowercase().rsplit('.').next() {
            Some("c" | "h") => Form::C,
            Some("f" | "for") => Form::Fixed { columns: Some(72) },
            _ => Form::Free { columns: Some(132) },
        };
        Source::load(Path::new(name), &Options::new(form), &Text(Path::new(name), text))
            .expect("the text is well formed")
    }

    /// Whether this byte of the clean text comes from a system header.
    pub fn is_system(&self, offset: usize) -> bool {
        let next = self.map.system.partition_point(|range| range.end <= offset);
        self.map.system.get(next).is_some_and(|range| range.contains(&offset))
    }

    /// Part of the clean text with the user's bytes where `text` has `?` for one that is not UTF-8.
    pub fn bytes(&self, range: Range<usize>) -> Vec<u8> {
        let mut bytes = self.text.as_bytes()[range.clone()].to_vec();
        let first = self.map.foreign_bytes.partition_point(|(at, _)| *at < range.start);
        for (at, byte) in self.map.foreign_bytes[first..].iter().take_while(|(at, _)| *at < range.end) {
            bytes[at - range.start] = *byte;
        }
        bytes
    }

    /// The file itself and then all that it includes, other than system headers.
    pub fn files(&self) -> &[Arc<File>] {
        &self.input.files
    }

    pub fn macros(&self) -> &Macros {
        &self.input.macros
    }
}

/// The line that tells the compiler where the next one comes from.
pub fn line_marker(form: Form, path: &Path, number: u32) -> String {
    let name = path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"").replace(['\n', '\r'], " ");
    let keyword = if form == Form::C { "#line" } else { "#" };
    format!("{keyword} {} \"{name}\"", number.max(1))
}

/// Whether the bytes of a file may hold a directive. Includes and macros may bring in others.
pub fn may_hold_directives(bytes: &[u8]) -> bool {
    // UTF-16 hides its directives, so it is passed on to be refused.
    const PATTERN: &str = r#"(?i-u)\$acc|(pragma|["(]|\*/)[\s\\]*acc\b|omp[\s\\&]+((\S?\$omp&?|begin|declare)[\s\\&]*)*target|\$omp.*(shared_memory|:\s*target)|omp\s+(requires|metadirective)|^(\xff\xfe|\xfe\xff)"#;
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| Regex::new(PATTERN).unwrap());
    DIRECTIVE.is_match(bytes)
}
