//! How large and how deeply nested a source may be. `rules/beyond-limit.md` states these to users.
//!
//! They bound the depth of every recursion and the time of every stage, and lie far above real code.

/// Of a file with its includes and macros expanded.
pub const MOST_BYTES: usize = 512 << 20;
pub const MOST_INCLUSIONS: usize = 100_000;
pub const DEEPEST_INCLUDE: usize = 200;
pub const DEEPEST_CONDITIONAL: usize = 1000;
/// Of the macros in one directive.
pub const MOST_MACRO_TOKENS: usize = 200_000;
pub const DEEPEST_MACRO: usize = 200;

pub const DEEPEST_DATA_CONSTRUCT: usize = 1000;
pub const DEEPEST_LOOP: usize = 64;
/// Each `else if` lies inside the branch before it.
pub const DEEPEST_STATEMENT: usize = 2000;

pub const DEEPEST_FORTRAN_CONSTRUCT: usize = 250;
pub const DEEPEST_FORTRAN_BRACKETS: usize = 200;
pub const MOST_FORTRAN_OPERANDS: usize = 4000;
/// Declarations and procedures that need one another.
pub const DEEPEST_FORTRAN_DEFINITION: usize = 200;
/// For one reference to a statement function.
pub const MOST_FORTRAN_EXPANSIONS: usize = 2000;

/// Statements and expressions in one another; also declarations and functions that need one another.
pub const DEEPEST_C: usize = 2000;

/// The message for something that has passed its limit.
pub fn passed(what: &str, limit: usize) -> String {
    format!("{what}; the limit is {limit}")
}
