//! What accport has to say about a program.

use super::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Advice.
    Note,
    /// Illegal or racy code whose intent is plain. It is translated to give the sequential result.
    Warning,
    /// There is no single safe translation.
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// The name of a page in `rules/`.
    pub rule: &'static str,
    pub severity: Severity,
    pub place: Place,
    pub message: String,
    /// Other places that show the cause.
    pub related: Vec<(Place, String)>,
    /// What accport does about it, and how to mend the source.
    pub help: Vec<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, rule: &'static str, place: &Place, message: impl Into<String>) -> Diagnostic {
        let (place, message) = (place.clone(), message.into());
        Diagnostic { rule, severity, place, message, related: Vec::new(), help: Vec::new() }
    }

    pub fn error(rule: &'static str, place: &Place, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, rule, place, message)
    }

    pub fn warning(rule: &'static str, place: &Place, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Warning, rule, place, message)
    }

    pub fn note(rule: &'static str, place: &Place, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Note, rule, place, message)
    }

    /// `limit` is one of [`crate::source::limits`].
    pub fn beyond_limit(place: &Place, what: &str, limit: usize) -> Diagnostic {
        Diagnostic::error("beyond-limit", place, crate::source::limits::passed(what, limit))
    }

    pub fn related(mut self, place: &Place, label: impl Into<String>) -> Diagnostic {
        self.related.push((place.clone(), label.into()));
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Diagnostic {
        self.help.push(text.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// The start of a text of the user's that may be too long for a message or a comment.
pub fn abridged(text: &str) -> String {
    text.char_indices().nth(80).map_or(text.to_owned(), |(cut, _)| format!("{} ...", &text[..cut]))
}

impl From<crate::source::Error> for Diagnostic {
    fn from(error: crate::source::Error) -> Diagnostic {
        Diagnostic::error(error.rule, &error.place, error.message)
    }
}
