//! The warnings and notes that a user has chosen to live with.

use super::Lines;
use crate::driver::failure::{Failure, Result};
use crate::driver::rules;
use crate::ir::{Diagnostic, Place};
use crate::plan::Plan;
use crate::source::Source;
use regex::bytes::Regex;
use std::collections::HashMap;
use std::sync::LazyLock;

static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)accport:\s*(allow|allow-file)\s*\(([^)]*)\)").expect("the pattern is valid"));

/// The rules that flags and settings allow everywhere.
#[derive(Default)]
pub struct Allowed(Vec<String>);

fn names_rule(line: &[u8], keyword: &str, rule: &str) -> bool {
    COMMENT.captures_iter(line).any(|parts| {
        parts[1].eq_ignore_ascii_case(keyword.as_bytes())
            && parts[2].split(|&byte| byte == b',').any(|name| name.trim_ascii().eq_ignore_ascii_case(rule.as_bytes()))
    })
}

/// A comment or a directive, in either language.
fn holds_no_statement(line: &[u8]) -> bool {
    let is_fixed_comment = matches!(line, [b'c' | b'C' | b'*', b' ' | b'$', ..]);
    is_fixed_comment
        || [&b"!"[..], b"//", b"/*", b"#pragma"].iter().any(|mark| line.trim_ascii_start().starts_with(mark))
}

/// Whether a comment on the line, or among the comments and directives just above it, allows the rule.
fn is_allowed_at(lines: &mut Lines, place: &Place, rule: &str) -> bool {
    let Some((own, above)) = lines.of(&place.file).get(..place.line as usize).and_then(<[_]>::split_last) else {
        return false;
    };
    let above = above.iter().rev().take_while(|line| holds_no_statement(line));
    [own].into_iter().chain(above).any(|line| names_rule(line, "allow", rule))
}

/// The directive of the compute construct that holds a place.
fn construct_around<'a>(place: &Place, source: &Source, plan: &'a Plan) -> Option<&'a Place> {
    let before = plan
        .unit
        .regions()
        .filter(|(_, construct, _)| construct.place.file == place.file && construct.place.line <= place.line);
    let (_, construct, _) = before.max_by_key(|(_, construct, _)| construct.place.line)?;
    let end = construct.site.replaced.end;
    (place.line <= source.place(end.saturating_sub(1)..end).line).then_some(&construct.place)
}

impl Allowed {
    pub fn new(names: impl IntoIterator<Item = String>) -> Result<Allowed> {
        let names: Vec<String> = names.into_iter().collect();
        for name in &names {
            if rules::find(name)?.severity() == "error" {
                return Err(Failure::Usage(format!("`{name}` is an error, and errors cannot be allowed")));
            }
        }
        Ok(Allowed(names))
    }

    pub fn filter(&self, mut diagnostics: Vec<Diagnostic>, planned: Option<(&Source, &Plan)>) -> Vec<Diagnostic> {
        let mut lines = Lines::default();
        let mut comments = HashMap::new();
        diagnostics.retain(|Diagnostic { rule, place, severity, .. }| {
            if *severity == crate::ir::Severity::Error {
                return true;
            }
            let comments: &Vec<Vec<u8>> = comments.entry(place.file.clone()).or_insert_with(|| {
                lines
                    .of(&place.file)
                    .iter()
                    .filter(|line| line.contains(&b':') && COMMENT.is_match(line))
                    .cloned()
                    .collect()
            });
            let by_comment = !comments.is_empty() && {
                let construct = planned.and_then(|(source, plan)| construct_around(place, source, plan));
                comments.iter().any(|line| names_rule(line, "allow-file", rule))
                    || [place].into_iter().chain(construct).any(|place| is_allowed_at(&mut lines, place, rule))
            };
            !by_comment && !self.0.iter().any(|name| name == rule)
        });
        diagnostics
    }
}
