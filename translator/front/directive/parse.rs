//! Reads the name of a directive and cuts the rest into clauses.

use super::scan::Text;
use super::table::{self, CLAUSE_NAMES, NAMES, TABLE};
use super::{Dialect, Directive, Name, clauses, legality, openmp, pgi};
use crate::front::DeviceType;
use crate::ir::Diagnostic;
use crate::source::{Extract, Language, Source};

/// A clause as it is written, under its modern name.
#[derive(Clone, Copy)]
pub struct Clause<'a> {
    pub name: &'static str,
    pub keyword: Text<'a>,
    /// The `0` of `num_gangs[0](n)`.
    pub index: Option<Text<'a>>,
    pub argument: Option<Text<'a>>,
}

/// `None` if not even the name is understood. After any other error the directive is `broken`.
pub fn parse(source: &Source, extract: &Extract, device: DeviceType, found: &mut Vec<Diagnostic>) -> Option<Directive> {
    if source.reads_openmp {
        return Some(openmp::parse(source, extract, found));
    }
    let mut rest = Text::of(source, extract);
    let mut directive = take_name(&mut rest, extract, found).map_err(|error| found.push(error)).ok()?;
    let known = found.len();
    if let Err(error) = read_clauses(&mut directive, rest, device, found) {
        found.push(error);
    }
    directive.broken = found[known..].iter().any(Diagnostic::is_error);
    Some(directive)
}

fn starts_clause(rest: Text) -> bool {
    rest.ignores_blanks() && CLAUSE_NAMES.iter().any(|name| rest.length_of(name).is_some())
}

fn take_name(rest: &mut Text, extract: &Extract, found: &mut Vec<Diagnostic>) -> Result<Directive, Diagnostic> {
    let whole = *rest;
    let is_end = rest.source.options.form.language() == Language::Fortran
        && rest.keyword(["end"].into_iter(), &|_| true).is_some();
    let from_name = *rest;
    let spellings = || NAMES.iter().map(|name| name.spelling());
    let Some((spelling, written)) =
        rest.keyword(spellings().chain(TABLE.pgi.directives.keys().map(String::as_str)), &starts_clause)
    else {
        if whole.text.starts_with('&') {
            return Err(whole.malformed("this line continues a directive, but none comes before it"));
        }
        let (word, next) = (rest.word(), rest.word());
        let message = match word.is_empty() {
            true => "this directive has no name".into(),
            false => format!("`{}` is not an OpenACC directive", word.text),
        };
        let error =
            Diagnostic::error("unknown-directive", &if word.is_empty() { whole } else { word }.place(), message);
        let two_words =
            table::nearest(&format!("{} {}", word.text, next.text), spellings().filter(|name| name.contains(' ')));
        return Err(suggest(error, table::nearest(word.text, spellings()).or(two_words)));
    };
    let (name, dialect) = match pgi::directive(spelling, written, rest, from_name) {
        Some((name, note)) => {
            found.extend((!is_end).then_some(note));
            (name, Dialect::Pgi)
        }
        None => (NAMES.into_iter().find(|name| name.spelling() == spelling).unwrap_or(Name::Cache), Dialect::OpenAcc),
    };
    if is_end && !name.takes_block() && !name.takes_loop() && name != Name::Atomic {
        return Err(Diagnostic::error(
            "unknown-directive",
            &whole.place(),
            format!("`{spelling}` has no end directive"),
        ));
    }
    Ok(Directive { is_end, spelling: spelling.into(), ..Directive::new(name, dialect, whole, extract) })
}

pub fn suggest(error: Diagnostic, nearest: Option<&str>) -> Diagnostic {
    nearest.into_iter().fold(error, |error, name| error.help(format!("did you mean `{name}`?")))
}

fn read_clauses(
    directive: &mut Directive,
    mut rest: Text,
    device: DeviceType,
    found: &mut Vec<Diagnostic>,
) -> Result<(), Diagnostic> {
    let spelling = directive.name.spelling();
    if directive.is_end && !rest.is_empty() {
        return Err(rest.malformed(format!("`end {spelling}` takes no clauses")));
    } else if directive.is_end {
        return Ok(());
    }
    match (directive.name, rest.bracketed('(')?) {
        (Name::Routine, Some(subject)) => directive.subject = Some(clauses::single("routine", subject)?),
        (Name::Wait, queues) => directive.clauses.waits.push(clauses::wait(queues)?),
        (Name::Cache, Some(mut list)) => {
            list.modifier();
            directive.cached =
                clauses::list("cache", list)?.iter_mut().map(|item| item.word().text.to_owned()).collect();
        }
        (Name::Cache, None) => {
            return Err(Diagnostic::error(
                "malformed-directive",
                &directive.place,
                "`cache` needs a list of variables in parentheses",
            ));
        }
        (_, Some(argument)) => return Err(argument.malformed(format!("`{spelling}` takes no argument"))),
        (_, None) => {}
    }
    let (mut written, known) = (Vec::new(), found.len());
    loop {
        rest.skip(',');
        if rest.is_empty() {
            break;
        }
        let clause = take_clause(&mut rest, directive.name, found)?;
        written.extend(clause.and_then(|clause| pgi::clause(directive, clause, found)));
    }
    if found.len() == known {
        found.extend(legality::missing_clause(directive, &written));
    }
    for clause in legality::in_force(directive.name, &written, device, found) {
        found.extend(clauses::apply(directive.name, &clause, &mut directive.clauses).err());
    }
    legality::settle_variables(directive, found);
    Ok(())
}

/// An unknown clause is reported and passed over.
fn take_clause<'a>(
    rest: &mut Text<'a>,
    on: Name,
    found: &mut Vec<Diagnostic>,
) -> Result<Option<Clause<'a>>, Diagnostic> {
    let known = rest.keyword(CLAUSE_NAMES.iter().copied(), &starts_clause);
    let keyword = known.map_or_else(|| rest.word(), |(_, written)| written);
    if keyword.text == "&" {
        return Err(keyword
            .malformed("the line after this `&` does not continue the directive")
            .help("start it with `!$acc`"));
    } else if !keyword.text.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Err(keyword.malformed(format!("expected a clause, found `{}`", keyword.text)));
    }
    let (index, argument) = (rest.bracketed('[')?, rest.bracketed('(')?);
    let Some((name, _)) = known else {
        let error = Diagnostic::error(
            "unknown-clause",
            &keyword.place(),
            format!("`{}` is not an OpenACC clause", keyword.text),
        );
        let combined = matches!(on, Name::Compute(_)).then_some("loop");
        let nearest = table::nearest(keyword.text, table::legal(on).chain(combined));
        found.push(suggest(error, nearest.or_else(|| table::nearest(keyword.text, CLAUSE_NAMES.iter().copied()))));
        return Ok(None);
    };
    Ok(Some(Clause { name: TABLE.spellings.get(name).map_or(name, String::as_str), keyword, index, argument }))
}
