//! The page for review.

use crate::driver::migration::Migration;
use crate::driver::migration::review::Construct;
use crate::driver::migration::summary::Status;
use crate::driver::report::{counted, human, severity_name};
use crate::driver::system::files;
use crate::ir::Diagnostic;
use askama::Template;
use itertools::Itertools;
use regex::Regex;
use std::sync::LazyLock;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let keywords = "__global__|__device__|__restrict__|extern|const|constexpr|static|auto|void|bool|int|long|unsigned|float|double|\
        struct|for|while|do|if|then|else|end|enddo|endif|switch|case|break|continue|return|goto|call|block|use|cycle|exit";
    Regex::new(&format!(
        r#"(?i)(?<directive>^\s*(?:[!c*]\$acc|#\s*pragma).*)|(?<comment>//.*|/\*.*?\*/|(?:^|\s)!\s.*)|(?<text>"[^"]*")|(?<keyword>\b(?:{keywords})\b)"#
    ))
    .expect("the pattern is valid")
});

/// A line in pieces, each with the class that colours it. The template escapes them.
fn pieces(line: &str) -> Vec<(&'static str, &str)> {
    let (mut pieces, mut position) = (Vec::new(), 0);
    for found in TOKEN.captures_iter(line) {
        let classes = ["directive", "comment", "text", "keyword"].into_iter();
        if let Some((class, token)) = classes.filter_map(|class| Some((class, found.name(class)?))).next() {
            pieces.extend([("", &line[position..token.start()]), (class, token.as_str())]);
            position = token.end();
        }
    }
    pieces.push(("", &line[position..]));
    pieces
}

struct Finding {
    severity: &'static str,
    text: String,
}

struct Section<'a> {
    construct: &'a Construct,
    findings: Vec<Finding>,
}

struct Chapter<'a> {
    path: String,
    is_refused: bool,
    regions: String,
    kernels_name: &'a str,
    sections: Vec<Section<'a>>,
    /// Those that belong to no construct.
    findings: Vec<Finding>,
}

#[derive(Template)]
#[template(path = "review/page.html")]
struct Page<'a> {
    title: String,
    target: String,
    unchanged: usize,
    chapters: Vec<Chapter<'a>>,
}

fn findings(diagnostics: Option<Vec<&Diagnostic>>) -> Vec<Finding> {
    let finding = |diagnostic: &Diagnostic| Finding {
        severity: severity_name(diagnostic.severity),
        text: anstream::adapter::strip_str(human::render([diagnostic]).trim_end()).to_string(),
    };
    diagnostics.into_iter().flatten().map(finding).collect()
}

pub fn render(migration: &Migration) -> String {
    let (unchanged, changed): (Vec<_>, Vec<_>) =
        migration.entries.iter().partition(|entry| Status::of(entry) == Status::Unchanged);
    let chapters = changed.into_iter().map(|entry| {
        let mut by_construct = entry.diagnostics.iter().into_group_map_by(|Diagnostic { place, .. }| {
            let before = entry.reviews.partition_point(|construct| construct.first_line <= place.line).checked_sub(1);
            before.filter(|&index| {
                place.line <= entry.reviews[index].last_line && files::absolute(&place.file) == entry.file.absolute
            })
        });
        let section = |(index, construct)| Section { construct, findings: findings(by_construct.remove(&Some(index))) };
        Chapter {
            path: migration.relative(&entry.file.absolute).to_string_lossy().into_owned(),
            is_refused: entry.is_refused(),
            regions: counted(entry.regions.len(), "region"),
            kernels_name: entry.kernels.as_ref().map_or("", |kernels| &kernels.name),
            sections: entry.reviews.iter().enumerate().map(section).collect(),
            findings: findings(by_construct.remove(&None)),
        }
    });
    let page = Page {
        title: files::name_of(&migration.root),
        target: migration.target.to_string(),
        unchanged: unchanged.len(),
        chapters: chapters.sorted_by(|a, b| a.path.cmp(&b.path)).collect(),
    };
    page.render().expect("the template prints only text")
}
