//! Diagnostics as JSON.

use super::severity_name;
use crate::ir::{Diagnostic, Place};
use serde::Serialize;
use std::path::Path;

#[derive(Serialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub length: u32,
}

#[derive(Serialize)]
struct Related {
    #[serde(flatten)]
    location: Location,
    message: String,
}

#[derive(Serialize)]
pub struct Finding {
    rule: &'static str,
    severity: &'static str,
    #[serde(flatten)]
    location: Location,
    message: String,
    related: Vec<Related>,
    help: Vec<String>,
}

/// `name` spells the paths.
pub fn location(place: &Place, name: impl Fn(&Path) -> String) -> Location {
    Location { file: name(&place.file), line: place.line, column: place.column, length: place.length }
}

pub fn finding(diagnostic: &Diagnostic, name: impl Fn(&Path) -> String) -> Finding {
    let related =
        |(place, message): &(Place, String)| Related { location: location(place, &name), message: message.clone() };
    Finding {
        rule: diagnostic.rule,
        severity: severity_name(diagnostic.severity),
        location: location(&diagnostic.place, &name),
        message: diagnostic.message.clone(),
        related: diagnostic.related.iter().map(related).collect(),
        help: diagnostic.help.clone(),
    }
}

pub fn text(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports hold only text, numbers and lists") + "\n"
}
