//! Hides the routines of module `openacc` that a program declares for itself.
//!
//! Other compilers' modules lack some of them, so programs carry their own declarations, which ours would clash with.

use super::splice::{Edit, Role};
use crate::source::{Source, tokens};
use itertools::Itertools;
use regex::Regex;
use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

const MODULE: [&str; 2] = [
    include_str!("../../../templates/runtime/accport/openacc_common.inc"),
    include_str!("../../../templates/runtime/openacc_lib.h"),
];

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?im){text}")).expect("the pattern is valid")
}

static ROUTINES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let heading = pattern(r"(?:function|subroutine|interface) (acc_\w+)");
    MODULE
        .iter()
        .flat_map(|text| heading.captures_iter(text))
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect()
});

pub fn edits(source: &Source) -> Vec<Edit> {
    static USE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ *use(?: *:: *| +)(openacc) *$"));
    let uses = USE.captures_iter(&source.text).filter_map(|found| found.get(1));
    uses.filter_map(|module| {
        let names = declared(&source.text[module.end()..]);
        let renames = names.iter().map(|name| format!(", unused_{name} => {name}")).join("");
        let role = Role::Rename(format!("{}{renames}", module.as_str()));
        (!names.is_empty()).then(|| Edit::new(module.range(), role, Vec::new()))
    })
    .collect()
}

/// The module's routines that are declared between the start of `text` and the end of that scope.
fn declared(text: &str) -> BTreeSet<&'static str> {
    static INTERFACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(end *|abstract +)?interface\b[\w ]*($|\(.*\)$)"));
    static END: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(contains$|end *($|(subroutine|function|program|module|block)\b))"));
    static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:function|subroutine) +(acc_\w+)"));
    static TYPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(integer|logical|external)\b"));
    let routine = |name: &str| ROUTINES.get(&*name.to_ascii_lowercase()).copied();
    let (mut names, mut interfaces) = (BTreeSet::new(), 0_usize);
    for line in text.lines().map(str::trim) {
        if let Some(found) = INTERFACE.captures(line) {
            let closes = found.get(1).is_some_and(|word| word.as_str().starts_with(['e', 'E']));
            interfaces = if closes { interfaces.saturating_sub(1) } else { interfaces + 1 };
        } else if interfaces > 0 {
            names.extend(HEADING.captures(line).and_then(|found| routine(&found[1])));
        } else if END.is_match(line) {
            break;
        } else if TYPED.is_match(line) {
            // In a declaration, only a call has a parenthesis after the name of a routine.
            let is_bare = |end: usize| !line[end..].trim_start().starts_with('(');
            let bare = tokens(line.as_bytes()).filter(|token| line.get(token.clone()).is_some() && is_bare(token.end));
            names.extend(bare.filter_map(|token| routine(&line[token])));
        }
    }
    names
}
