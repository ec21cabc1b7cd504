//! Diagnostics with the source that they are about.

use super::{Lines, shown};
use crate::ir::{Diagnostic, Place, Severity};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use itertools::Itertools;
use std::ops::Range;

/// Places further apart than this get a snippet each.
const MOST_LINES_BETWEEN: u32 = 200;

/// A place, with its label unless it is the diagnostic's own.
type Mark<'a> = (&'a Place, Option<&'a str>);

/// The text of the lines from the first mark to the last, and the span of each mark in it.
fn excerpt(marks: &[Mark], lines: &mut Lines) -> Option<(String, Vec<Range<usize>>)> {
    let (first, last) = (marks.first()?.0, marks.last()?.0);
    let (mut text, mut spans) = (String::new(), Vec::new());
    for number in first.line..=last.line {
        let line = lines.line(&first.file, number)?;
        let line_text = String::from_utf8_lossy(line);
        let offset = |column: u32| {
            let length = String::from_utf8_lossy(&line[..line.len().min(column.saturating_sub(1) as usize)]).len();
            text.len() + (0..=length).rfind(|&end| line_text.is_char_boundary(end)).unwrap_or(0)
        };
        let on_line = marks.iter().map(|(place, _)| place).filter(|place| place.line == number);
        spans.extend(on_line.map(|place| offset(place.column)..offset(place.column.saturating_add(place.length))));
        text += &line_text;
        text.push('\n');
    }
    Some((text, spans))
}

/// The marks in runs that are near each other, that with the diagnostic's own place first.
fn clusters(diagnostic: &Diagnostic) -> Vec<Vec<Mark<'_>>> {
    let related = diagnostic.related.iter().map(|(place, label)| (place, Some(label.as_str())));
    let marks = [(&diagnostic.place, None)].into_iter().chain(related).sorted().collect_vec();
    let near = marks.chunk_by(|(a, _), (b, _)| a.file == b.file && b.line - a.line <= MOST_LINES_BETWEEN);
    near.map(<[_]>::to_vec).sorted_by_key(|marks| marks.iter().all(|(_, label)| label.is_some())).collect()
}

fn render_one(diagnostic: &Diagnostic, lines: &mut Lines) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let mut group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.rule));
    for marks in clusters(diagnostic) {
        let first = marks[0].0;
        let Some((text, spans)) = excerpt(&marks, lines) else {
            group = group
                .element(Origin::path(shown(&first.file)).line(first.line as usize).char_column(first.column as usize));
            continue;
        };
        let annotations = marks.iter().zip(spans).map(|((_, label), span)| match label {
            Some(label) => AnnotationKind::Context.span(span).label(*label),
            None => AnnotationKind::Primary.span(span),
        });
        group = group.element(
            Snippet::source(text).line_start(first.line as usize).path(shown(&first.file)).annotations(annotations),
        );
    }
    let group = group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
    Renderer::styled().render(&[group]) + "\n\n"
}

/// With colours, which the printing stream removes where they are not wanted.
pub fn render<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> String {
    let mut lines = Lines::default();
    diagnostics.into_iter().map(|diagnostic| render_one(diagnostic, &mut lines)).collect()
}

/// For commands whose job is not checking: errors and warnings, but no notes.
pub fn render_findings<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> String {
    render(diagnostics.into_iter().filter(|diagnostic| diagnostic.severity != Severity::Note).unique())
}
