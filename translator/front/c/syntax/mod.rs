//! From clean text to syntax trees.
//!
//! tree-sitter does not know which names are types, so on raw text it reads `(a)*(b)` as a cast, and it rejects
//! `_Complex`, implicit `int` and most GNU extensions. It is therefore given a *respelling* of the tokens in which
//! nothing is ambiguous, and the leaves of its tree are mapped back. Only the top-level items that lowering asks for
//! are parsed; the *outline* finds them without parsing.

mod ast;
mod outline;
mod respell;
mod scan;
mod tokens;
mod tree;

pub use ast::*;
pub use outline::{Item, ItemKind, Outline};
pub use tokens::{Class, Tokens};
pub use tree::Parser;
