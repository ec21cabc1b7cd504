//! What `host_data` needs in both languages: finding a variable in the user's statements.

use super::{Job, file_name};
use crate::ir::DataItem;
use crate::source::{Form, Source, tokens};
use std::ops::Range;

/// `file:line`, for the runtime's messages.
pub fn site(job: Job) -> String {
    format!("{}:{}", file_name(&job.construct.place.file), job.construct.place.line)
}

/// The item's text, fit for a string.
pub fn label(item: &DataItem) -> String {
    item.text.replace(['"', '\'', '\\', '?'], "_")
}

/// With its place in the clean text.
type Token<'a> = (&'a [u8], Range<usize>);

fn tokens_of(source: &Source, range: Range<usize>) -> Vec<Token<'_>> {
    let text = &source.text.as_bytes()[range.clone()];
    tokens(text).map(|token| (&text[token.clone()], range.start + token.start..range.start + token.end)).collect()
}

/// Where a designator is written, other than as the tail of a longer one.
pub fn occurrences(source: &Source, range: Range<usize>, designator: &str) -> Vec<Range<usize>> {
    let wanted: Vec<_> = tokens(designator.as_bytes()).map(|token| &designator.as_bytes()[token]).collect();
    let is_c = source.options.form == Form::C;
    let all = tokens_of(source, range);
    let is_match = |(at, window): &(usize, &[Token])| {
        let token = |at: Option<usize>| at.and_then(|at| all.get(at)).map_or(&b""[..], |(text, _)| text);
        let (before, earlier) = (token(at.checked_sub(1)), token(at.checked_sub(2)));
        let is_member = if is_c { before == b"." || (earlier, before) == (b"-", b">") } else { before == b"%" };
        !is_member
            && window
                .iter()
                .zip(&wanted)
                .all(|((text, _), wanted)| text == wanted || (!is_c && text.eq_ignore_ascii_case(wanted)))
    };
    let found = all.windows(wanted.len().max(1)).enumerate().filter(is_match);
    found.map(|(_, window)| window[0].1.start..window[window.len() - 1].1.end).collect()
}
