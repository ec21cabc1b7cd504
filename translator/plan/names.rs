//! The one place where users' names become C++ names.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

static RESERVED: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let lines = include_str!("../../rules/reserved-names.txt").lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect()
});

/// Hands out names that differ from each other, from C++'s own and from the runtime's.
#[derive(Clone, Debug, Default)]
pub struct Namer {
    /// The names of the whole file, which every function shares.
    outer: Arc<HashSet<String>>,
    taken: HashSet<String>,
}

impl Namer {
    /// Makes later copies of this namer cheap.
    pub fn share(&mut self) {
        Arc::make_mut(&mut self.outer).extend(self.taken.drain());
    }

    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_owned());
    }

    pub fn holds(&self, name: &str) -> bool {
        self.taken.contains(name) || self.outer.contains(name)
    }

    pub fn release(&mut self, name: &str) {
        self.taken.remove(name);
    }

    /// A name as close to `wanted` as is free.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut stem: String = wanted.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'v');
        }
        let is_reserved = RESERVED.contains(stem.as_str()) || ["M_", "ACCPORT_"].iter().any(|p| stem.starts_with(p));
        let mut name = if is_reserved { format!("{stem}_") } else { stem.clone() };
        for number in 2.. {
            if !self.outer.contains(&name) && self.taken.insert(name.clone()) {
                break;
            }
            name = format!("{stem}_{number}");
        }
        name
    }
}
