//! Reads the argument of each clause into the model.

use super::parse::{Clause, suggest};
use super::scan::Text;
use super::table::{self, TABLE};
use super::{AtomicForm, Clauses, DataEntry, Fragment, LevelClause, Name, WaitClause};
use crate::ir::{DataAction, DefaultData, Diagnostic, LoopOrder, ReductionOp};
use crate::source::Form;

/// The spellings in C and in Fortran. Subtraction is an old name for a sum.
const OPERATORS: [(ReductionOp, &str, &str); 12] = [
    (ReductionOp::Sum, "+", "+"),
    (ReductionOp::Sum, "-", "-"),
    (ReductionOp::Product, "*", "*"),
    (ReductionOp::Max, "max", "max"),
    (ReductionOp::Min, "min", "min"),
    (ReductionOp::BitAnd, "&", "iand"),
    (ReductionOp::BitOr, "|", "ior"),
    (ReductionOp::BitXor, "^", "ieor"),
    (ReductionOp::And, "&&", ".and."),
    (ReductionOp::Or, "||", ".or."),
    (ReductionOp::Equivalent, "", ".eqv."),
    (ReductionOp::NotEquivalent, "", ".neqv."),
];

pub fn apply(on: Name, clause: &Clause, all: &mut Clauses) -> Result<(), Diagnostic> {
    let name = clause.name;
    let one = || single(name, required(clause)?);
    let optional = || clause.argument.map(|argument| single(name, argument)).transpose();
    let fragments = || Ok::<Vec<_>, Diagnostic>(list(name, required(clause)?)?.iter().map(Text::fragment).collect());
    if let Some(action) = data_action(on, name) {
        let mut argument = required(clause)?;
        let zero = modifier(name, &mut argument)? == Some("zero");
        let always = on != Name::Update && super::pgi::is_update(clause.keyword);
        all.data.extend(list(name, argument)?.iter().map(|item| DataEntry {
            action,
            zero,
            always,
            item: item.fragment(),
        }));
        return Ok(());
    }
    match name {
        "private" => all.private.extend(fragments()?),
        "firstprivate" => all.firstprivate.extend(fragments()?),
        "reduction" => all.reductions.extend(reduction(required(clause)?)?),
        "if" => all.condition = Some(one()?),
        "self" => all.on_host = Some(optional()?),
        "async" => all.queue = Some(optional()?),
        "wait" => all.waits.push(wait(clause.argument)?),
        "default" => all.default = Some(default(required(clause)?)?),
        "num_gangs" if fragments()?.len() > 3 => {
            return Err(required(clause)?.malformed("gangs have at most three dimensions"));
        }
        "num_gangs" => all.num_gangs = fragments()?,
        "num_workers" => all.num_workers = Some(one()?),
        "vector_length" => all.vector_length = Some(one()?),
        "collapse" => {
            let mut argument = required(clause)?;
            all.force = modifier(name, &mut argument)?.is_some();
            all.collapse = Some(single(name, argument)?);
        }
        "tile" => all.tile = fragments()?.into_iter().map(|size| (size.text != "*").then_some(size)).collect(),
        "gang" => all.gang = Some(level(clause, &mut all.gang_dimension)?),
        "worker" => all.worker = Some(level(clause, &mut None)?),
        "vector" => all.vector = Some(level(clause, &mut None)?),
        "bind" => all.bind = Some(one()?),
        "device_type" => all.device_types.extend(device_types(clause)?),
        "device_num" => all.device_num = Some(one()?),
        "default_async" => all.default_async = Some(one()?),
        _ => return apply_flag(clause, all),
    }
    Ok(())
}

fn apply_flag(clause: &Clause, all: &mut Clauses) -> Result<(), Diagnostic> {
    match clause.name {
        "seq" => all.order = Some(LoopOrder::Seq),
        "independent" => all.order = Some(LoopOrder::Independent),
        "auto" => all.order = Some(LoopOrder::Auto),
        "finalize" => all.finalize = true,
        "if_present" => all.if_present = true,
        "nohost" => all.nohost = true,
        "read" => all.atomic = AtomicForm::Read,
        "write" => all.atomic = AtomicForm::Write,
        "update" => all.atomic = AtomicForm::Update,
        "capture" => all.atomic = AtomicForm::Capture,
        name => return Err(clause.keyword.malformed(format!("accport has no meaning for `{name}`"))),
    }
    clause.argument.map_or(Ok(()), |argument| Err(argument.malformed(format!("`{}` takes no argument", clause.name))))
}

fn data_action(on: Name, name: &str) -> Option<DataAction> {
    Some(match name {
        "copy" => DataAction::Copy,
        "copyin" => DataAction::CopyIn,
        "copyout" => DataAction::CopyOut,
        "create" | "device_resident" => DataAction::Create,
        "present" => DataAction::Present,
        "no_create" => DataAction::NoCreate,
        "deviceptr" => DataAction::DevicePointer,
        "attach" => DataAction::Attach,
        "detach" => DataAction::Detach,
        "delete" => DataAction::Delete,
        "self" | "host" if on == Name::Update => DataAction::UpdateHost,
        "device" => DataAction::UpdateDevice,
        "use_device" => DataAction::UseDevice,
        "link" => DataAction::Link,
        _ => return None,
    })
}

pub fn required<'a>(clause: &Clause<'a>) -> Result<Text<'a>, Diagnostic> {
    clause
        .argument
        .ok_or_else(|| clause.keyword.malformed(format!("`{}` needs an argument in parentheses", clause.name)))
}

pub fn list<'a>(name: &str, argument: Text<'a>) -> Result<Vec<Text<'a>>, Diagnostic> {
    let items = argument.split(',');
    match items.iter().find(|item| item.is_empty()) {
        Some(empty) if items.len() == 1 => Err(empty.malformed(format!("the parentheses of `{name}` are empty"))),
        Some(empty) => Err(empty.malformed(format!("the list of `{name}` has an empty entry"))),
        None => Ok(items),
    }
}

pub fn single(name: &str, argument: Text) -> Result<Fragment, Diagnostic> {
    match list(name, argument)?[..] {
        [only] => Ok(only.fragment()),
        _ => Err(argument.malformed(format!("`{name}` takes one argument"))),
    }
}

fn modifier(name: &str, argument: &mut Text) -> Result<Option<&'static str>, Diagnostic> {
    let Some(written) = argument.modifier() else { return Ok(None) };
    let known = || TABLE.modifiers.get(name).into_iter().flatten().map(String::as_str);
    let error = || written.malformed(format!("`{}` is not a modifier of `{name}`", written.text));
    known()
        .find(|known| *known == written.folded())
        .map(Some)
        .ok_or_else(|| suggest(error(), table::nearest(written.text, known())))
}

fn default(argument: Text) -> Result<DefaultData, Diagnostic> {
    match argument.folded().as_str() {
        "none" => Ok(DefaultData::None),
        "present" => Ok(DefaultData::Present),
        _ => Err(argument.malformed("`default` takes `none` or `present`")),
    }
}

fn reduction(argument: Text) -> Result<Vec<(ReductionOp, Fragment)>, Diagnostic> {
    let [operator, variables] = argument.split(':')[..] else {
        return Err(
            argument.malformed("`reduction` takes an operator, a colon and variables, as in `reduction(+:total)`")
        );
    };
    let is_c = argument.source.options.form == Form::C;
    let known = OPERATORS.iter().map(|(op, c, fortran)| (*op, if is_c { *c } else { *fortran }));
    let known: Vec<_> = known.filter(|(_, spelling)| !spelling.is_empty()).collect();
    let Some((op, _)) = known.iter().find(|(_, spelling)| *spelling == operator.folded()) else {
        let spellings: Vec<_> =
            known.iter().map(|(_, spelling)| *spelling).filter(|spelling| *spelling != "-").collect();
        let error = operator.malformed(format!("`{}` is not a reduction operator", operator.text));
        return Err(error.help(format!("the operators are `{}`", spellings.join("`, `"))));
    };
    Ok(list("reduction", variables)?.iter().map(|variable| (*op, variable.fragment())).collect())
}

/// `[devnum: n :] [queues:] q, ...`
pub fn wait(argument: Option<Text>) -> Result<WaitClause, Diagnostic> {
    let mut clause = WaitClause::default();
    let Some(mut rest) = argument else { return Ok(clause) };
    let mut modifier = rest.modifier();
    if modifier.is_some_and(|name| name.folded() == "devnum") {
        let device = rest.split(':')[0];
        clause.device = Some(single("devnum", device)?);
        rest.take(device.text.len());
        rest.skip(':');
        if rest.is_empty() {
            return Ok(clause);
        }
        modifier = rest.modifier();
    }
    if let Some(name) = modifier.filter(|name| name.folded() != "queues") {
        return Err(name.malformed("`wait` takes `devnum: n :` and then `queues:`, or just the queues"));
    }
    clause.queues = list("wait", rest)?.iter().map(Text::fragment).collect();
    Ok(clause)
}

fn level(clause: &Clause, dimension: &mut Option<Fragment>) -> Result<LevelClause, Diagnostic> {
    let mut level = LevelClause { place: clause.keyword.place(), size: None };
    for mut part in clause.argument.map(|argument| list(clause.name, argument)).transpose()?.unwrap_or_default() {
        let slot = match modifier(clause.name, &mut part)? {
            // Which gang runs which iteration is nothing that a program can tell.
            Some("static") => &mut None,
            Some("dim") => &mut *dimension,
            _ => &mut level.size,
        };
        if slot.replace(single(clause.name, part)?).is_some() {
            return Err(part.malformed(format!("`{}` has this argument twice", clause.name)));
        }
    }
    Ok(level)
}

pub fn device_types(clause: &Clause) -> Result<Vec<String>, Diagnostic> {
    let name = |given: &Text| given.folded().to_ascii_lowercase().trim_start_matches("acc_device_").to_owned();
    Ok(list(clause.name, required(clause)?)?.iter().map(name).collect())
}
