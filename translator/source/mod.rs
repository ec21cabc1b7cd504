//! Turns a file as people save it into one clean text that maps back to the original.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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
}

/// The file system and the user's preprocessor.
pub trait Files {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>>;
    /// The output of the preprocessor with line markers and macro definitions (`-E -dD`), or its error text.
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
    /// In order.
    pub comments: Vec<Extract>,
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
    pub fn load(_path: &Path, _options: &Options, _files: &dyn Files) -> Result<Source, Error> {
        todo!()
    }

    /// Where the user wrote this part of the clean text.
    pub fn place(&self, _range: Range<usize>) -> Place {
        todo!()
    }
}

impl Source {
    /// A source of this text, as if it were the file `name`, with no preprocessor. The extension gives the form.
    pub fn from_text(_name: &str, _text: &str) -> Source {
        todo!()
    }

    /// The stretches of the clean text that come from system headers, in order.
    pub fn system_ranges(&self) -> &[Range<usize>] {
        todo!()
    }

    /// Whether this byte of the clean text comes from a system header.
    pub fn is_system(&self, _offset: usize) -> bool {
        todo!()
    }

    /// The directives that the preprocessor left out, because they are in a branch of `#if` that is not taken.
    pub fn inactive_directives(&self) -> Vec<Place> {
        todo!()
    }
}

/// Whether the bytes of a file may hold a directive. Includes and macros may bring in others.
pub fn may_hold_directives(_bytes: &[u8]) -> bool {
    todo!()
}
