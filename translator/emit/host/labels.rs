//! Fortran labels: new ones for glue, and new numbers for those that glue has taken over from kept statements.

use crate::source::Source;
use regex::Regex;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

/// Hands out labels that no statement of the file has.
pub struct Labels {
    taken: HashSet<u32>,
    next: u32,
}

pub fn label_of(statement: &str) -> Option<u32> {
    statement.split_whitespace().next()?.parse().ok()
}

impl Labels {
    /// They count down from `first`.
    pub fn new(source: &Source, first: u32) -> Labels {
        Labels { taken: source.text.lines().filter_map(label_of).collect(), next: first }
    }

    pub fn fresh(&mut self) -> u32 {
        while self.taken.contains(&self.next) && self.next > 1 {
            self.next -= 1;
        }
        self.taken.insert(self.next);
        self.next
    }

    /// Gives `label` a new number where these statements define it or jump to it.
    pub fn renumber(&mut self, source: &Source, statements: Range<usize>, label: u32) -> Vec<(Range<usize>, String)> {
        const USES: &str =
            r"(?im)^\s*(\d+)\s|\bdo\s+(\d+)|\bgo\s*to\s*(\d+|\([\d, ]+\))|\)\s*(\d+\s*,\s*\d+\s*,\s*\d+)$";
        static USE: LazyLock<Regex> = LazyLock::new(|| Regex::new(USES).unwrap());
        static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").unwrap());
        let text = &source.text[statements.clone()];
        if !text.lines().any(|line| label_of(line) == Some(label)) {
            return Vec::new();
        }
        let new = self.fresh().to_string();
        let mut renames = Vec::new();
        for list in USE.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next()) {
            let start = statements.start + list.start();
            let numbers = NUMBER.find_iter(list.as_str()).filter(|number| number.as_str().parse() == Ok(label));
            renames.extend(numbers.map(|number| (start + number.start()..start + number.end(), new.clone())));
        }
        renames
    }
}
