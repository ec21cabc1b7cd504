//! `rules/directives.toml`.

use super::Name;
use crate::ir::RegionKind;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("../../../rules/directives.toml")).expect("the table is well formed"));

/// Every name that a clause has in any dialect.
pub static CLAUSE_NAMES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    let lists = TABLE.directives.values().flat_map(|rules| [&rules.clauses, &rules.per_device, &rules.ignored]);
    lists
        .flatten()
        .chain(TABLE.spellings.keys())
        .chain(TABLE.pgi.clauses.keys())
        .chain(&TABLE.pgi.hints)
        .map(String::as_str)
        .collect()
});

pub const NAMES: [Name; 20] = {
    use {Name::*, RegionKind::*};
    [
        Compute(Parallel),
        Compute(Serial),
        Compute(Kernels),
        Combined(Parallel),
        Combined(Serial),
        Combined(Kernels),
        Loop,
        Data,
        HostData,
        EnterData,
        ExitData,
        Update,
        Wait,
        Init,
        Shutdown,
        Set,
        Declare,
        Routine,
        Atomic,
        Cache,
    ]
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub spellings: BTreeMap<String, String>,
    pub modifiers: BTreeMap<String, Vec<String>>,
    directives: BTreeMap<String, Rules>,
    pub pgi: Pgi,
    pub openmp: OpenMp,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    pub clauses: Vec<String>,
    pub per_device: Vec<String>,
    pub tolerated: Vec<String>,
    pub ignored: Vec<String>,
    pub needs: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OpenMp {
    pub hints: Vec<String>,
    pub clauses: BTreeMap<String, Vec<String>>,
}

/// From the older spellings to OpenACC's.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pgi {
    pub hints: Vec<String>,
    pub directives: BTreeMap<String, String>,
    pub clauses: BTreeMap<String, String>,
}

/// The clauses in one of a directive's lists.
pub fn listed(name: Name, list: fn(&Rules) -> &Vec<String>) -> impl Iterator<Item = &'static str> {
    let parts = match name {
        Name::Combined(kind) => [Some(Name::Compute(kind)), Some(Name::Loop)],
        _ => [Some(name), None],
    };
    parts.into_iter().flatten().flat_map(move |part| list(&TABLE.directives[part.spelling()])).map(String::as_str)
}

pub fn legal(name: Name) -> impl Iterator<Item = &'static str> {
    listed(name, |rules| &rules.clauses).chain(listed(name, |rules| &rules.per_device))
}

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.chars().take(40).collect::<String>().to_ascii_lowercase();
    let scored = candidates.map(|candidate| (strsim::damerau_levenshtein(&word, candidate), candidate));
    scored.min().filter(|(distance, _)| *distance <= 1 + word.len() / 5).map(|(_, candidate)| candidate)
}
