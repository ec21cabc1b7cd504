//! Decides what follows the colon of a C subarray: in the PGI model the last index, and in OpenACC the length.
//!
//! Public code mixes the two, so the accesses of the procedure's regions decide. Subarrays whose bounds are written
//! alike get one meaning.

use super::super::table::TABLE;
use super::reach::{Reach, Sum, reaches};
use crate::ir::{self, BinaryOp, Construct, ConstructKind, DataItem, Diagnostic, Expr, HostForm, HostSpan, Procedure};
use crate::ir::{Span, StmtKind, Type, Unit};
use crate::source::{PgiBounds, Source, words};
use std::collections::HashMap;

/// Whether a directive has a name that only the PGI model has.
fn is_older(text: &str) -> bool {
    let name = Vec::from_iter(words(text).take(2));
    let is_name = |older: &String| older.split(' ').enumerate().all(|(at, word)| name.get(at) == Some(&word));
    TABLE.pgi.directives.keys().any(is_name) && !matches!(name[..], ["parallel" | "kernels", ..])
}

pub fn settle_bounds(source: &Source, unit: &mut Unit, found: &mut Vec<Diagnostic>) {
    if !source.directives.iter().any(|directive| is_older(&directive.text)) {
        return;
    }
    let mut procedures = std::mem::take(&mut unit.procedures);
    for procedure in &mut procedures {
        let given = source.options.pgi_bounds;
        let meanings = if given.is_none() { meanings(procedure, unit) } else { HashMap::new() };
        for construct in &mut procedure.constructs {
            if given != Some(PgiBounds::Length) {
                widen_private_copies(construct);
            }
            let is_doubtful = is_in_doubt(construct);
            for item in construct.data.iter_mut().filter(|_| is_doubtful) {
                for (dimension, key) in open_dimensions(item) {
                    match given.or(meanings.get(&key).copied()) {
                        Some(PgiBounds::Last) => read_as_last(item, dimension),
                        Some(PgiBounds::Length) => {}
                        None => found.push(ambiguous(item)),
                    }
                }
            }
        }
    }
    unit.procedures = procedures;
}

/// Both models have `update`.
fn is_in_doubt(construct: &Construct) -> bool {
    is_older(&construct.text) || matches!(construct.kind, ConstructKind::Update)
}

fn ambiguous(item: &DataItem) -> Diagnostic {
    let message = format!("the accesses do not show whether `{}` gives the last index or the length", item.text);
    Diagnostic::error("ambiguous-subarray", &item.place, message)
        .help("pass -DACCPORT_PGI_BOUNDS=last or -DACCPORT_PGI_BOUNDS=length, or write the directive in OpenACC")
}

/// The dimensions whose two meanings differ, each with its bounds as they are written.
fn open_dimensions(item: &DataItem) -> Vec<(usize, String)> {
    let HostForm::Subarray(spans) = &item.host.form else { return Vec::new() };
    let written = item.text.replace(' ', "");
    let open = |(dimension, HostSpan { start, length, .. }): (usize, &HostSpan)| {
        let end = format!(":{length}]").replace(' ', "");
        (start != "1" && written.contains(&end)).then(|| (dimension, start.replace(' ', "") + &end))
    };
    spans.iter().enumerate().filter_map(open).collect()
}

fn meanings(procedure: &Procedure, unit: &Unit) -> HashMap<String, PgiBounds> {
    let mut by_array = HashMap::<_, Vec<Reach>>::new();
    let regions = procedure.constructs.iter().filter_map(Construct::region);
    for reach in regions.flat_map(|region| reaches(&region.body, unit)) {
        by_array.entry(reach.array.access().map(|access| access.symbol)).or_default().push(reach);
    }
    let mut verdicts = HashMap::<String, Vec<Verdict>>::new();
    for item in procedure.constructs.iter().filter(|construct| is_in_doubt(construct)).flat_map(|held| &held.data) {
        let Some(variable) = &item.variable else { continue };
        for (dimension, key) in open_dimensions(item) {
            let all = by_array.get(&item.symbol).into_iter().flatten();
            let own = all.filter(|reach| *reach.array == variable.base && reach.dimension == dimension);
            let row = (0..dimension).try_fold(&variable.base.ty, |ty, _| ty.indexed());
            let verdict = variable.section.get(dimension).and_then(|span| verdict(span, row, own.collect(), unit));
            verdicts.entry(key).or_default().extend(verdict);
        }
    }
    let agreed = |mut verdicts: Vec<Verdict>| {
        let any_forced = verdicts.iter().any(|verdict| verdict.is_forced);
        verdicts.retain(|verdict| verdict.is_forced == any_forced);
        let first = verdicts.first()?.meaning;
        verdicts.iter().all(|verdict| verdict.meaning == first).then_some(first)
    };
    verdicts.into_iter().filter_map(|(key, verdicts)| Some((key, agreed(verdicts)?))).collect()
}

struct Verdict {
    meaning: PgiBounds,
    /// The other meaning would make the program wrong.
    is_forced: bool,
}

/// `span` has been lowered as a start and a length.
fn verdict(span: &Span, row: Option<&Type>, reaches: Vec<&Reach>, unit: &Unit) -> Option<Verdict> {
    let (first, last) = (Sum::of(span.first.as_ref()?, unit)?, Sum::of(span.last.as_ref()?, unit)?);
    let written = last.clone().plus(-1, &first)?.plus(1, &Sum::number(1))?;
    let past = |value: &Sum, end: &Sum| value.clone().plus(-1, end)?.as_number();
    if let Some(Type::Row { length: Some(length), .. }) = row
        && Sum::of(length, unit).is_some_and(|length| past(&written, &length) == Some(0))
    {
        return Some(Verdict { meaning: PgiBounds::Length, is_forced: true });
    }
    let (mut wide, mut narrow) = ((PgiBounds::Length, last), (PgiBounds::Last, written));
    if first.as_number().is_some_and(|first| first < 1) {
        std::mem::swap(&mut wide, &mut narrow);
    }
    let distances = |end: &Sum| Vec::from_iter(reaches.iter().map(|reach| past(reach.highest.as_ref()?, end)));
    if distances(&wide.1).contains(&Some(0)) {
        return Some(Verdict { meaning: wide.0, is_forced: true });
    }
    let all: Vec<_> = distances(&narrow.1).into_iter().collect::<Option<_>>()?;
    (all.into_iter().max() == Some(0)).then_some(Verdict { meaning: narrow.0, is_forced: false })
}

fn read_as_last(item: &mut DataItem, dimension: usize) {
    if let HostForm::Subarray(spans) = &mut item.host.form {
        let HostSpan { start, length, .. } = &mut spans[dimension];
        *length = if start == "0" { format!("({length}) + 1") } else { format!("({length}) - ({start}) + 1") };
    }
    if let Some(Span { first: Some(first), last: Some(last) }) =
        item.variable.as_mut().and_then(|variable| variable.section.get_mut(dimension))
    {
        *last = one_more(Expr::binary(BinaryOp::Subtract, last.clone(), first.clone()));
    }
}

fn one_more(value: Expr) -> Expr {
    let one = Expr::int(1, value.ty.clone(), &value.place);
    Expr::binary(BinaryOp::Add, value, one)
}

/// Nothing is copied to or from a private subarray, so it can be long enough for either meaning.
fn widen_private_copies(construct: &mut Construct) {
    let ConstructKind::Compute(region) = &mut construct.kind else { return };
    let widen = |copies: &mut [ir::Variable]| {
        let outermost =
            copies.iter_mut().filter(|copy| copy.base.ty.is_pointer()).flat_map(|copy| copy.section.first_mut());
        outermost.for_each(|span| span.last = span.last.take().map(one_more));
    };
    widen(&mut region.private);
    ir::walk_mut(&mut region.body, &mut |stmt| {
        if let StmtKind::Loop(counted) = &mut stmt.kind
            && let Some(directive) = &mut counted.directive
        {
            widen(&mut directive.private);
        }
    });
}
