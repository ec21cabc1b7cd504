//! The PGI Accelerator model, which came before OpenACC and shares its sentinel.

mod bounds;
mod reach;

pub use bounds::settle_bounds;

use super::parse::Clause;
use super::scan::Text;
use super::table::{NAMES, TABLE};
use super::{Dialect, Directive, Name};
use crate::ir::Diagnostic;

/// The clauses that copy data although it is present.
const UPDATES: [&str; 4] = ["updatein", "updateout", "update device", "update host"];

fn note(written: Text, modern: &str) -> Diagnostic {
    let message = format!("`{}` is the PGI Accelerator model's spelling of `{modern}`", written.text);
    Diagnostic::note("older-spelling", &written.place(), message)
}

/// The directive that an older name stands for. A name that is also its first clause is given back to `rest`.
pub fn directive<'a>(
    spelling: &str,
    written: Text<'a>,
    rest: &mut Text<'a>,
    from_name: Text<'a>,
) -> Option<(Name, Diagnostic)> {
    let modern = TABLE.pgi.directives.get(spelling)?;
    let name =
        NAMES.into_iter().filter(|name| modern.starts_with(name.spelling())).max_by_key(|name| name.spelling())?;
    if name.spelling() != modern {
        *rest = from_name;
    }
    Some((name, note(written, modern)))
}

/// Whether the text of a Fortran directive starts with an older name for `declare`.
pub fn declares(starts: impl Fn(&str) -> bool) -> bool {
    TABLE.pgi.directives.iter().any(|(older, modern)| modern.starts_with("declare") && starts(older))
}

/// The clause under its modern name, or `None` if it only tunes a loop's schedule.
pub fn clause<'a>(on: &Directive, clause: Clause<'a>, found: &mut Vec<Diagnostic>) -> Option<Clause<'a>> {
    let is_older_loop = on.dialect == Dialect::Pgi && on.name.takes_loop();
    let modern = match (clause.name, on.name) {
        // A width cuts the loop into strips, and says nothing of their order.
        ("seq" | "host", _) if is_older_loop && clause.argument.is_some() => return None,
        ("host", _) if is_older_loop => "seq",
        ("vector" | "shortloop", _) if is_older_loop => return None,
        (name, on_name) if on_name.takes_loop() && TABLE.pgi.hints.iter().any(|hint| hint == name) => {
            let message = format!("`{name}` is a hint of the PGI Accelerator model; accport chooses the schedule");
            found
                .extend((!is_older_loop).then(|| Diagnostic::note("older-spelling", &clause.keyword.place(), message)));
            return None;
        }
        ("updatein", Name::Update) => return Some(Clause { name: "device", ..clause }),
        ("updateout", Name::Update) => return Some(Clause { name: "self", ..clause }),
        (name, _) => match TABLE.pgi.clauses.get(name) {
            Some(modern) => modern.as_str(),
            None => return Some(clause),
        },
    };
    if clause.keyword.place().column != on.place.column || clause.keyword.place().line != on.place.line {
        let update = if modern == "copyin" { "update device" } else { "update self" };
        found.push(note(clause.keyword, if UPDATES.contains(&clause.name) { update } else { modern }));
    }
    Some(Clause { name: modern, ..clause })
}

/// Whether a data clause that now has its modern name was written as an update.
pub fn is_update(keyword: Text) -> bool {
    keyword.length_of("update").is_some()
}
