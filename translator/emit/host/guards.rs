//! Makes a kept translation fail to build once a macro that its kernels or its glue hold has changed.

use super::Job;
use super::held::{self, Held};
use super::layout::Code;
use super::splice::{Edit, Role};
use crate::ir::{ConstructKind, Unit};
use crate::source::{Form, Macro, Moment, Rows, Source, words};
use regex::Regex;
use std::sync::LazyLock;

const DEEPEST_DEFINITION: usize = 32;

/// Puts the tests that need a place in a procedure before its glue, and gives those for the end of the file.
pub fn add(source: &Source, rows: &Rows, unit: &Unit, jobs: &[Job], edits: &mut [Edit]) -> Vec<Code> {
    let is_c = source.options.form == Form::C;
    let held = held::macros(source, rows, unit, jobs, edits);
    let is_statement = |edit: &&mut Edit| {
        let kind =
            edit.construct.map(|((procedure, construct), _)| &unit.procedures[procedure].constructs[construct].kind);
        edit.role == Role::Begin && !matches!(kind, Some(ConstructKind::Data { ends, .. }) if ends.is_empty())
    };
    let mut begins: Vec<_> =
        edits.iter_mut().filter(is_statement).map(|edit| (source.moment(edit.range.start), edit)).collect();
    begins.sort_by_key(|(moment, _)| *moment);
    let mut ending = Vec::new();
    for Held { name, definition, moment } in &held {
        let holds_at = |when: Moment| source.macros().get(name, when) == *definition;
        let (mut lines, mut statement) = tests(source, name, *definition, *moment);
        if holds_at(Moment::END) {
            ending.append(&mut lines);
            ending.extend(statement.drain(..if is_c { statement.len() } else { 0 }));
        } else if is_c && !statement.is_empty() {
            // This leaves the glue that follows a single statement.
            statement =
                [quoting().into(), vec![Code::new(0, "if (0) {")], statement, vec![Code::new(0, "} else")]].concat();
        }
        let next = begins.partition_point(|(when, _)| when <= moment);
        let mut nearest = next.saturating_sub(1)..begins.len().min(next + 1);
        if let Some(at) = nearest.find(|at| holds_at(begins[*at].0)) {
            begins[at].1.glue.splice(1..1, lines.into_iter().chain(statement));
        }
    }
    let heading =
        [Code::Verbatim(String::new()), Code::Comment("This translation holds these macros as they were.".into())];
    if ending.iter().any(|code| matches!(code, Code::Statement(..))) {
        ending.splice(0..0, quoting());
    }
    if ending.is_empty() { ending } else { heading.into_iter().chain(ending).collect() }
}

/// Defines a C macro that gives the expansion of its arguments as a string.
fn quoting() -> [Code; 2] {
    ["#define ACCPORT_QUOTE(...) #__VA_ARGS__", "#define ACCPORT_TEXT(...) ACCPORT_QUOTE(__VA_ARGS__)"]
        .map(|line| Code::Verbatim(line.into()))
}

/// The test for the preprocessor, and the one for the compiler where the preprocessor cannot compare the value.
fn tests(source: &Source, name: &str, definition: Option<&Macro>, moment: Moment) -> (Vec<Code>, Vec<Code>) {
    let mut statement = Vec::new();
    let condition = match definition {
        None => format!("defined({name})"),
        Some(known) if known.system || name.starts_with('_') && known.defined_at.is_none() || known.body.is_empty() => {
            format!("!defined({name})")
        }
        Some(known) if is_integer(source, known, moment, 0) => {
            format!("!defined({name}) || ({name}) != ({})", known.body)
        }
        Some(known) => {
            statement = compare_text(source, name, known, moment).unwrap_or_default();
            if source.options.form == Form::C && !statement.is_empty() {
                return (Vec::new(), statement);
            }
            format!("!defined({name})")
        }
    };
    let lines =
        [format!("#if {condition}"), format!("#error \"{name} has changed: run accport again\""), "#endif".into()];
    (lines.map(Code::Verbatim).into(), statement)
}

fn is_integer(source: &Source, definition: &Macro, moment: Moment, depth: usize) -> bool {
    const OPERAND: &str = r"[-+( ]*(0|[1-9][0-9]{0,17}|[A-Za-z_][A-Za-z0-9_]*)[ )]*";
    static ARITHMETIC: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("^{OPERAND}([-+*]{OPERAND})*$")).unwrap());
    let is_integer =
        |name| source.macros().get(name, moment).is_some_and(|inner| is_integer(source, inner, moment, depth + 1));
    let body = &definition.body;
    definition.parameters.is_none()
        && depth < DEEPEST_DEFINITION
        && ARITHMETIC.is_match(body)
        && is_balanced(body)
        && source.macros().expand(body, moment).is_some()
        && words(body).all(is_integer)
}

fn is_balanced(text: &str) -> bool {
    text.chars().try_fold(0_usize, |depth, c| (depth + usize::from(c == '(')).checked_sub((c == ')').into())) == Some(0)
}

/// Blanks count in the strings, so their lines must not be broken.
fn compare_in_c(name: &str, call: &str, body: &str) -> Vec<Code> {
    vec![
        Code::new(0, "__extension__ _Static_assert(0 == __builtin_strcmp("),
        Code::Verbatim(format!("    ACCPORT_TEXT({call}),")),
        Code::Verbatim(format!("    ACCPORT_TEXT({body})), \"{name} has changed: run accport again\");")),
    ]
}

/// Has the compiler expand a use of the macro and its old body, and compare the two as strings.
fn compare_text(source: &Source, name: &str, definition: &Macro, moment: Moment) -> Option<Vec<Code>> {
    let (parameters, body) = definition.sample()?;
    let call = if definition.parameters.is_some() { format!("{name}({})", parameters.join(", ")) } else { name.into() };
    let expanded = source.macros().expand(&call, moment)?;
    let is_plain = is_balanced(&expanded) && source.macros().expand(&body, moment).as_ref() == Some(&expanded);
    if !is_plain
        || definition.is_variadic()
        || words(&expanded).any(|word| word.starts_with("__") || word == "_Pragma")
        || parameters.iter().any(|name| source.macros().knows(name))
    {
        return None;
    }
    let (continuation, ending, width) = match source.options.form {
        Form::C => return Some(compare_in_c(name, &call, &body)),
        Form::Fixed { .. } => ("     &", "", 66),
        Form::Free { .. } => ("&", "&", 100),
    };
    if expanded.len().max(definition.body.len()) > width
        || definition.body.contains(['\'', '"', '#'])
        || expanded.contains(['\'', '"'])
    {
        return None;
    }
    // gfortran's preprocessor cannot quote, but it takes each line of a continued string for code.
    let call = call.replace(", ", ",");
    let inner = [call.as_str(), "') == adjustl('", &definition.body]
        .map(|text| Code::Verbatim(format!("{continuation}{text}{ending}")));
    let opening = [
        Code::Verbatim("#ifdef __GFORTRAN__".into()),
        Code::new(0, "block"),
        Code::new(1, "intrinsic :: merge, adjustl"),
        Code::Verbatim(format!("        integer, parameter :: {ending}")),
        Code::Verbatim(format!("{continuation}macro_changed_run_accport_again = 1 / merge(1, 0, adjustl('{ending}")),
    ];
    let closing =
        [Code::Verbatim(format!("{continuation}'))")), Code::new(0, "end block"), Code::Verbatim("#endif".into())];
    Some(opening.into_iter().chain(inner).chain(closing).collect())
}
