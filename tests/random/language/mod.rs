//! How C and Fortran spell the pieces of a program, and what values those pieces can have. Nothing here is random.

mod arithmetic;
mod arrays;
mod directives;
mod harness;
mod statements;
mod types;

pub use arithmetic::{Precedence, Value};
pub use arrays::{Array, Dimension, Extent, Storage};
pub use directives::{Dialect, Transfer, clause};
pub use statements::{Bounds, Lines, Variable, mentions, plus};
pub use types::{Range, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Fortran,
}

impl Language {
    pub fn either<T>(self, c: T, fortran: T) -> T {
        if self == Language::C { c } else { fortran }
    }

    pub fn is_c(self) -> bool {
        self == Language::C
    }
}
