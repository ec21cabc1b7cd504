//! The clean text of C: pragmas are taken out, and comments are fetched back from the user's files.

use super::Error;
use super::clean::{Clean, Mark, marks, trimmed};
use super::file::{Comment, File};
use super::lines::Input;
use super::macros::Moment;
use super::tokens::is_word_byte;

pub fn clean(input: &Input, mut clean: Clean) -> Result<Clean, Error> {
    let mut comments = live_comments(input);
    for (position, line) in input.lines.iter().enumerate() {
        let text = input.text(position);
        let code = text.trim_ascii();
        let column = text.len() - text.trim_ascii_start().len();
        // The remark in `} // rows` is not about what precedes the brace.
        let last = if code.starts_with(b"}") { line.number.saturating_sub(1) } else { line.number };
        while let Some((_, comment)) = comments[line.inclusion].pop_if(|(number, _)| *number <= last) {
            clean.comment(&comment.text, position, column);
        }
        match code.strip_prefix(b"#") {
            None => clean.copy(code, position, column, input.inclusions[line.inclusion].system),
            Some(control) => {
                if let Some(pragma) = after_word(control, b"pragma") {
                    take_pragma(&mut clean, input, position, pragma, column + code.len())?;
                }
            }
        }
    }
    Ok(clean)
}

pub fn after_word<'a>(text: &'a [u8], word: &[u8]) -> Option<&'a [u8]> {
    text.trim_ascii_start()
        .strip_prefix(word)
        .filter(|rest| !rest.first().is_some_and(|next| next.is_ascii() && is_word_byte(*next)))
}

fn take_pragma(clean: &mut Clean, input: &Input, line: usize, pragma: &[u8], end: usize) -> Result<(), Error> {
    let directive = after_word(pragma, b"acc");
    let text = directive.unwrap_or(pragma);
    let mut written: Vec<Mark> = marks(text, line, end - text.len()).collect();
    let is_read = if clean.reads_openmp { after_word(pragma, b"omp") } else { directive }.is_some();
    if is_read && !input.macros.is_empty() {
        let expanded = input.macros.expand(&String::from_utf8_lossy(text), Moment(line));
        let expanded = expanded.ok_or_else(|| input.error("beyond-limit", line, "these macros expand too far"))?;
        written = super::places::carry_marks(&written, expanded.as_bytes());
    }
    clean.directive(trimmed(&written), line..=line, directive.is_some());
    Ok(())
}

/// For each inclusion, last first, the comments that are neither on a preprocessor line nor left out by `#if`.
fn live_comments(input: &Input) -> Vec<Vec<(u32, &Comment)>> {
    let mut live_lines = vec![Vec::new(); input.inclusions.len()];
    input.lines.iter().for_each(|line| live_lines[line.inclusion].push(line.number));
    let comments = live_lines.iter().enumerate().map(|(inclusion, live)| {
        let Some(file) = input.file(inclusion).filter(|_| !live.is_empty()) else { return Vec::new() };
        let dead = dead_lines(file, live);
        let numbered = file.comments.iter().rev().map(|comment| (file.line_of(comment.offset), comment));
        numbered.filter(|(line, _)| !dead[*line as usize] && file.control_at(*line).is_none()).collect()
    });
    comments.collect()
}

/// Marks the branches of conditionals that left no output.
fn dead_lines(file: &File, live: &[u32]) -> Vec<bool> {
    let mut dead = vec![false; file.line_count() as usize + 2];
    for branch in file.conditionals.iter().flat_map(|conditional| conditional.windows(2)) {
        let [from, to] = [branch[0], branch[1]].map(|control| *file.controls[control].lines.start());
        if live.get(live.partition_point(|line| *line < from)).is_none_or(|line| *line > to) {
            dead[from as usize..to as usize].fill(true);
        }
    }
    dead
}
