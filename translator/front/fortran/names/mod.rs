//! What names mean: declarations, association with modules and hosts, types, and the symbols of variables.

mod common;
mod data;
mod declarations;
mod declare_target;
mod lookup;
mod records;
mod scope;
mod types;
mod variables;

pub use common::{CommonSpan, Commons};
pub use lookup::{Home, Names, Space, Store, missing_module};
pub use records::RecordDefinition;
pub use scope::{Attribute, Entity, Scope, ScopeKind};
