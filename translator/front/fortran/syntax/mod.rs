//! Reads the clean text in three steps, each only as far as it is needed.
//!
//! Every line is classified by its first words, the lines are nested into an outline, and tree-sitter parses
//! the expressions of the statements that device code depends on. So a statement that cannot be parsed
//! harms nothing but itself.

mod expression;
mod line;
mod outline;
mod text;

pub use expression::{ExpressionParser, Form, Syntax, spelling};
pub use line::{Keyword, Line, split_type};
pub use outline::{Header, Node, Outline, ProgramUnit, UnitKind};
pub use text::Text;
