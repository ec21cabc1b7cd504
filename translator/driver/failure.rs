//! The ways in which a command stops early, each with its exit status.

use std::path::Path;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// Wrong usage, a missing tool, or a file that cannot be read or written.
    #[error("{0}")]
    Usage(String),
    /// The source has errors, which have been reported.
    #[error("{0}")]
    Refused(String),
    /// A compiler or another tool failed.
    #[error("{message}")]
    Tool { message: String, status: u8 },
}

impl Failure {
    pub fn status(&self) -> u8 {
        match self {
            Failure::Usage(_) => 2,
            Failure::Refused(_) => 1,
            Failure::Tool { status, .. } => *status,
        }
    }
}

/// Says which file an operation failed on.
pub trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: std::fmt::Display> AtPath<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Failure::Usage(format!("{}: {error}", path.display())))
    }
}
