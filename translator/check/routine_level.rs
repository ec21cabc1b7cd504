//! A routine uses, or is called without, a level of parallelism that is not its own.

use super::subject::{Home, Subject, level_name};
use crate::ir::{Diagnostic, RoutineLevel};

const ACTION: &str = "accport gives the sequential result, but other compilers refuse this";

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let loops = subject.loops.iter().filter_map(|site| {
        let Home::Routine(routine) = site.home else { return None };
        let (allowed, (level, clause)) = (routine.level?, *site.levels().first()?);
        let (name, own) = (level_name(level), level_name(allowed));
        let message = format!("a `{name}` loop may not stand in `{}`, which is a `{own}` routine", routine.name);
        let fix = format!("declare it with {}, or drop the clause", subject.directive(&format!("routine {name}")));
        (level > allowed).then(|| Diagnostic::warning("routine-level", &clause.place, message).help(ACTION).help(fix))
    });
    let calls = subject.calls.iter().filter_map(|call| {
        let needed = call.callee.level.filter(|level| *level != RoutineLevel::Seq)?;
        let mut taken = subject.around(call.parent).flat_map(|site| site.levels().into_iter().rev());
        let (context, place) = match (taken.find(|(level, _)| *level <= needed), call.home) {
            (Some((level, clause)), _) => (format!("a `{}` loop", level_name(level)), &clause.place),
            (None, Home::Routine(caller)) => {
                (format!("a `{}` routine", level_name(caller.level.filter(|level| *level < needed)?)), &caller.place)
            }
            (None, Home::Region(_)) => return None,
        };
        let (name, level) = (&call.callee.name, level_name(needed));
        let message = format!("`{name}` is a `{level}` routine, and may not be called in {context}");
        let diagnostic = Diagnostic::warning("routine-level", call.place, message).related(place, context);
        Some(diagnostic.help(ACTION).help(format!("give `{name}` a narrower level, or the caller a wider one")))
    });
    loops.chain(calls).collect()
}
