//! Reads the name of a directive and cuts the rest into clauses.

use super::scan::Text;
use super::table::{self, CLAUSE_NAMES, NAMES, TABLE};
use super::{Clauses, Directive, Name, clauses, legality};
use crate::front::DeviceType;
use crate::ir::Diagnostic;
use crate::source::{Extract, Language, Source, words};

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
    let whole = Text { source, text: &extract.text, offset: extract.range.start }.trimmed();
    let mut rest = whole;
    let (name, is_end) = take_name(&mut rest).map_err(|error| found.push(error)).ok()?;
    let mut directive = Directive {
        name,
        is_end,
        language: source.options.form.language(),
        range: extract.range.clone(),
        place: whole.place(),
        text: whole.text.into(),
        subject: None,
        clauses: Clauses::default(),
        broken: false,
    };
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

fn take_name(rest: &mut Text) -> Result<(Name, bool), Diagnostic> {
    let whole = *rest;
    let is_end = rest.source.options.form.language() == Language::Fortran
        && rest.keyword(["end"].into_iter(), &|_| true).is_some();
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
    let Some(name) = NAMES.into_iter().find(|name| name.spelling() == spelling) else {
        return Err(pgi_spelling(written, &TABLE.pgi.directives[spelling]));
    };
    if is_end && !name.takes_block() && !name.takes_loop() && name != Name::Atomic {
        return Err(Diagnostic::error(
            "unknown-directive",
            &whole.place(),
            format!("`{spelling}` has no end directive"),
        ));
    }
    Ok((name, is_end))
}

pub fn suggest(error: Diagnostic, nearest: Option<&str>) -> Diagnostic {
    nearest.into_iter().fold(error, |error, name| error.help(format!("did you mean `{name}`?")))
}

fn pgi_spelling(written: Text, modern: &str) -> Diagnostic {
    let message = format!("`{}` belongs to the PGI Accelerator model, which accport does not translate", written.text);
    Diagnostic::error("unsupported-dialect", &written.place(), message).help(format!("OpenACC has `{modern}`"))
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
        (Name::Cache, Some(list)) => _ = clauses::list("cache", list)?,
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
        written.extend(take_clause(&mut rest, directive.name, found)?);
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
    if let Some(modern) = TABLE.pgi.clauses.get(name) {
        found.push(pgi_spelling(keyword, modern));
        return Ok(None);
    }
    Ok(Some(Clause { name: TABLE.spellings.get(name).map_or(name, String::as_str), keyword, index, argument }))
}

/// OpenMP's offload directives would be left on the host in silence, unless OpenACC's stand in for them.
pub fn openmp_offload(source: &Source) -> Option<Diagnostic> {
    if !source.options.openmp || !source.directives.is_empty() {
        return None;
    }
    let is_target = |pragma: &&Extract| {
        let mut words = words(&pragma.text);
        words.next() == Some("omp") && words.next().is_some_and(|word| word.eq_ignore_ascii_case("target"))
    };
    let first = source.pragmas.iter().filter(is_target).find(|pragma| !source.is_system(pragma.range.start))?;
    let message = "accport does not translate OpenMP `target` directives";
    let error = Diagnostic::error("unsupported-dialect", &source.place(first.range.clone()), message);
    Some(error.help("write the region in OpenACC, or compile this file without accport to run it on the host"))
}
