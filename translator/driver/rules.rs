//! The pages of `rules/`, which the binary carries.

use super::failure::{Failure, Result};
use include_dir::{Dir, include_dir};
use itertools::Itertools;

static RULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/rules");

#[derive(Clone, Copy)]
pub struct Rule {
    pub name: &'static str,
    /// In Markdown.
    pub page: &'static str,
}

/// In alphabetical order.
pub fn all() -> Vec<Rule> {
    let rule = |file: &'static include_dir::File| {
        Some(Rule {
            name: file.path().to_str()?.strip_suffix(".md").filter(|name| *name != "README")?,
            page: file.contents_utf8()?,
        })
    };
    RULES.files().filter_map(rule).sorted_by_key(|rule| rule.name).collect()
}

pub fn find(name: &str) -> Result<Rule> {
    all().into_iter().find(|rule| rule.name == name).ok_or_else(|| {
        let nearest = all().into_iter().map(|rule| (strsim::levenshtein(name, rule.name), rule.name)).min();
        Failure::Usage(match nearest {
            Some((0..=3, other)) => format!("there is no rule `{name}`; did you mean `{other}`?"),
            _ => format!("there is no rule `{name}`; `accport rules` lists them"),
        })
    })
}

impl Rule {
    pub fn severity(&self) -> &'static str {
        self.page.lines().find_map(|line| line.strip_prefix("Severity: ")).unwrap_or_default()
    }

    pub fn summary(&self) -> String {
        self.page.split("\n\n").nth(2).unwrap_or_default().lines().join(" ")
    }
}
