//! Decides which of a directive's clauses are in force, and says why the others are not.

use super::parse::Clause;
use super::table::{self, NAMES};
use super::{Directive, Fragment, Name};
use crate::front::DeviceType;
use crate::ir::{Diagnostic, Language};
use itertools::Itertools;
use std::collections::HashMap;

const LEVELS: [&str; 3] = ["gang", "worker", "vector"];
/// Most careful first.
const ORDERS: [&str; 3] = ["seq", "auto", "independent"];
const SIZES: [&str; 3] = ["num_gangs", "num_workers", "vector_length"];
const ATOMIC_FORMS: [&str; 4] = ["read", "write", "update", "capture"];
#[rustfmt::skip]
const ONCE: [&str; 14] = [
    "if", "async", "default", "collapse", "tile", "bind", "nohost", "finalize", "if_present", "device_num",
    "default_async", "seq", "auto", "independent",
];

pub fn missing_clause(directive: &Directive, written: &[Clause]) -> Option<Diagnostic> {
    let needs: Vec<_> = table::listed(directive.name, |rules| &rules.needs).collect();
    (!needs.is_empty() && !written.iter().any(|clause| needs.contains(&clause.name))).then(|| {
        let message = format!("this `{}` directive has nothing to act on", directive.name.spelling());
        Diagnostic::warning("missing-clause", &directive.place, message)
            .help(format!("add a clause: `{}`", needs.join("`, `")))
    })
}

pub fn in_force<'a>(
    on: Name,
    written: &[Clause<'a>],
    device: DeviceType,
    found: &mut Vec<Diagnostic>,
) -> Vec<Clause<'a>> {
    let has_groups = !matches!(on, Name::Init | Name::Set | Name::Shutdown);
    let (mut general, mut groups) = (Vec::new(), Vec::<(Vec<String>, Vec<Clause>)>::new());
    for clause in written {
        if !is_kept(on, clause, !groups.is_empty(), found) {
            continue;
        }
        if clause.name == "device_type" && has_groups {
            let types = super::clauses::device_types(clause).map_err(|error| found.push(error)).unwrap_or_default();
            groups.push((types, Vec::new()));
        } else {
            groups.last_mut().map_or(&mut general, |(_, group)| group).push(*clause);
        }
    }
    drop_repeats(on, &mut general, found);
    groups.iter_mut().for_each(|(_, group)| drop_repeats(on, group, found));
    let own = match device {
        DeviceType::Nvidia => "nvidia",
        DeviceType::Radeon => "radeon",
        DeviceType::Emulated => "*",
    };
    let names = |types: &[String], name: &str| types.iter().any(|given| given == name);
    let chosen = if groups.iter().any(|(types, _)| names(types, own)) { own } else { "*" };
    for (_, group) in groups.into_iter().filter(|(types, _)| names(types, chosen)) {
        general.retain(|old| !group.iter().any(|new| new.name == old.name || exclude(on, new.name, old.name)));
        general.extend(group);
    }
    general
}

fn is_kept(on: Name, clause: &Clause, in_group: bool, found: &mut Vec<Diagnostic>) -> bool {
    let (name, spelling) = (clause.name, on.spelling());
    let has = |list| table::listed(on, list).contains(&name);
    let mut warn = |message: String, help: &str| {
        found.push(Diagnostic::warning("nonstandard-clause", &clause.keyword.place(), message).help(help));
    };
    if !table::legal(on).contains(&name) {
        let message = format!("`{name}` is not a clause of `{spelling}`");
        let (is_obeyed, is_ignored) = (has(|rules| &rules.tolerated), has(|rules| &rules.ignored));
        if is_obeyed {
            warn(message, "it is obeyed as on `parallel`; other compilers may refuse it");
        } else if is_ignored {
            warn(message, "it is ignored; remove it");
        } else {
            let homes = NAMES
                .into_iter()
                .filter(|home| !matches!(home, Name::Combined(_)) && table::legal(*home).contains(&name));
            let help = homes.map(|home| format!("`{}`", home.spelling())).reduce(|all, home| format!("{all}, {home}"));
            let mut error = Diagnostic::error("misplaced-clause", &clause.keyword.place(), message);
            error.help.extend(help.map(|homes| format!("it belongs on {homes}")));
            found.push(error);
        }
        return is_obeyed;
    }
    if let Some(index) = clause.index {
        let message = format!("`{name}[{}]` is not OpenACC", index.text);
        if SIZES.contains(&name) {
            warn(message, "it is ignored, and accport chooses the launch shape");
            return false;
        } else if LEVELS.contains(&name) {
            warn(message, &format!("it is read as `{name}`"));
        } else {
            found.push(index.malformed(message));
        }
    }
    if in_group && name != "device_type" && !has(|rules| &rules.per_device) {
        let error = Diagnostic::error(
            "misplaced-clause",
            &clause.keyword.place(),
            format!("`{name}` cannot follow `device_type`"),
        );
        found.push(error.help("it holds for every device, so put it before the first `device_type`"));
        return false;
    }
    true
}

/// Whether two different clauses cannot both hold.
fn exclude(on: Name, one: &str, other: &str) -> bool {
    let both = |set: &[&str]| set.contains(&one) && set.contains(&other);
    let seq_and_level = [(one, other), (other, one)].iter().any(|(seq, level)| *seq == "seq" && LEVELS.contains(level));
    both(&ORDERS)
        || seq_and_level
        || (on == Name::Routine && both(&LEVELS))
        || (on == Name::Atomic && both(&ATOMIC_FORMS))
}

fn drop_repeats(on: Name, clauses: &mut Vec<Clause>, found: &mut Vec<Diagnostic>) {
    let is_hint = |name| LEVELS.contains(&name) || SIZES.contains(&name) || name == "tile";
    let is_single =
        |name| ONCE.contains(&name) || is_hint(name) || on == Name::Atomic || (name == "self" && on != Name::Update);
    let (mut singles, mut others) = (Vec::<Clause>::new(), Vec::new());
    for clause in clauses.drain(..) {
        if !is_single(clause.name) {
            others.push(clause);
            continue;
        }
        let Some(earlier) =
            singles.iter().find(|old| old.name == clause.name || exclude(on, old.name, clause.name)).copied()
        else {
            singles.push(clause);
            continue;
        };
        let [argument, earlier_argument] = [clause, earlier].map(|clause| clause.argument.map(|text| text.folded()));
        let is_repeat = earlier.name == clause.name;
        let message = match is_repeat {
            true => format!("`{}` is given twice", clause.name),
            false => format!("`{}` contradicts `{}`", clause.name, earlier.name),
        };
        let place = clause.keyword.place();
        let care = |clause: &Clause| ORDERS.iter().position(|order| *order == clause.name).unwrap_or(ORDERS.len());
        let diagnostic = if is_repeat && (argument == earlier_argument || is_hint(clause.name)) {
            Diagnostic::warning("redundant-clause", &place, message).help("the first one is used")
        } else if !is_repeat && on.takes_loop() {
            let kept = if care(&clause) < care(&earlier) { clause } else { earlier };
            singles.retain(|old| old.name != kept.name && !exclude(on, old.name, kept.name));
            singles.push(kept);
            Diagnostic::warning("redundant-clause", &place, message)
                .help(format!("`{}` is used, as the safer one", kept.name))
        } else {
            Diagnostic::error("conflicting-clauses", &place, message).help("remove one of them")
        };
        found.push(diagnostic.related(&earlier.keyword.place(), "the other one"));
    }
    *clauses = others.into_iter().chain(singles).collect();
}

/// Leaves each variable in only one of `reduction`, `firstprivate` and `private`: the one that keeps the most.
pub fn settle_variables(directive: &mut Directive, found: &mut Vec<Diagnostic>) {
    let is_fortran = directive.language == Language::Fortran;
    let is_combined = matches!(directive.name, Name::Combined(_));
    let mut seen = HashMap::new();
    let mut is_first = |item: &Fragment, clause: &'static str, op| {
        let text = item.text.replace(' ', "");
        let key = if is_fortran { text.to_ascii_lowercase() } else { text };
        let Some((place, kept, kept_op)) = seen.get(&key).cloned() else {
            return seen.insert(key, (item.place.clone(), clause, op)).is_none();
        };
        // On a combined directive, `firstprivate` belongs to the region and the others to its loop.
        if is_combined && clause != kept && [clause, kept].contains(&"firstprivate") {
            return true;
        }
        let name = &item.text;
        let diagnostic = if clause == kept && op != kept_op {
            Diagnostic::error("conflicting-clauses", &item.place, format!("`{name}` is reduced with two operators"))
        } else if clause == kept {
            return false;
        } else {
            let message = format!("`{name}` is in both `{kept}` and `{clause}`");
            Diagnostic::warning("redundant-clause", &item.place, message).help(format!("`{kept}` is used"))
        };
        found.push(diagnostic.related(&place, "the other one"));
        false
    };
    let clauses = &mut directive.clauses;
    clauses.reductions.retain(|(op, item)| is_first(item, "reduction", Some(*op)));
    clauses.firstprivate.retain(|item| is_first(item, "firstprivate", None));
    clauses.private.retain(|item| is_first(item, "private", None));
}
