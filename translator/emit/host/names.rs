//! Names for glue that are none of the user's.

use crate::source::words;
use std::collections::HashSet;

/// Fortran's limit.
const LONGEST: usize = 63;

/// Ignores letter case.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
}

impl Names {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Names {
        Names { taken: texts.into_iter().flat_map(words).map(str::to_ascii_lowercase).collect() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.taken.contains(&name.to_ascii_lowercase())
    }

    /// A long name loses its middle, since both its ends tell it from others.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut stem = wanted.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'x');
        }
        let mut attempt = 1;
        loop {
            let mut name = if attempt == 1 { stem.clone() } else { format!("{stem}_{attempt}") };
            if name.len() > LONGEST {
                name.replace_range(LONGEST / 3..name.len() - (LONGEST - LONGEST / 3), "");
            }
            if self.taken.insert(name.to_ascii_lowercase()) {
                return name;
            }
            attempt += 1;
        }
    }
}
