//! Gives each iteration of a spread loop its own copies of its private variables.

use super::planner::{Planner, when};
use super::split::Piece;
use super::{Topic, jumps, nest, trips, uses};
use crate::analysis::{Effects, Sharing, Symbols};
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;
use std::sync::Arc;

pub fn check(planner: &Planner, counted: &Loop) -> Result<(), String> {
    let Effects { values_written: written, named, .. } = planner.effects(&counted.body);
    let (facts, spelt) = (&planner.loops[&counted.id], planner.unit.named(&counted.body));
    let reduced = facts.reductions.iter().filter_map(|reduction| reduction.target.as_variable());
    let mut own = facts.private.iter().copied().chain(reduced);
    if let Some(symbol) =
        own.find(|symbol| planner.aliases.contains(symbol) || (named.contains(symbol) && !spelt.contains(symbol)))
    {
        return Err(format!("it reaches `{}` under another name", planner.spelling(symbol)));
    }
    let unsized_copy = |symbol: &&SymbolId| {
        copy_type(planner, **symbol, section_of(planner, Some(counted), **symbol), &written).is_none()
    };
    match planner.loops[&counted.id].private.iter().find(unsized_copy) {
        Some(&symbol) => Err(format!("the size of its private `{}` is not known", planner.spelling(symbol))),
        None => Ok(()),
    }
}

/// The subarray that a `private` clause gives for a variable, preferably on this loop.
pub fn section_of<'a>(planner: &Planner<'a>, counted: Option<&'a Loop>, symbol: SymbolId) -> Option<&'a Span> {
    let ty = &planner.unit.symbols[symbol].ty;
    let is_sized = ty.is_array() && trips::constant_count(planner.unit, ty).is_some();
    if counted.is_some() && (is_sized || !matches!(ty, Type::Pointer(_) | Type::Row { .. })) {
        return None;
    }
    let region = planner.region;
    let mut clauses: Vec<&Variable> = counted.iter().flat_map(|l| &l.directive).flat_map(|d| &d.private).collect();
    walk(&region.body, &mut |stmt| {
        clauses.extend(stmt.as_loop().iter().flat_map(|l| &l.directive).flat_map(|d| &d.private));
    });
    clauses.extend(region.private.iter().chain(&region.firstprivate));
    clauses.into_iter().filter(|v| v.base.as_variable() == Some(symbol)).find_map(|v| v.section.first())
}

/// The first subscript and the length of a C subarray.
pub fn rows(ty: &Type, span: Option<&Span>, place: &Place) -> Option<(Expr, Expr)> {
    let long = |expr: &Expr| expr.clone().convert(&Type::LONG);
    let first = span.and_then(|span| span.first.as_ref()).map_or(Expr::int(0, Type::LONG, place), long);
    let count = match (span.and_then(|span| span.last.as_ref()), ty) {
        (Some(last), _) => Expr::intrinsic("trips", vec![first.clone(), long(last)], Type::LONG, place),
        (None, Type::Row { length: Some(length), .. }) => {
            return Some((Expr::int(0, Type::LONG, place), (**length).clone()));
        }
        _ => return None,
    };
    Some((first, count))
}

/// The type of a private copy and, for a C subarray, its first subscript.
pub fn copy_type(
    planner: &Planner,
    symbol: SymbolId,
    span: Option<&Span>,
    reassigned: &Symbols,
) -> Option<(Type, Option<Expr>)> {
    let Symbol { ty, place, .. } = &planner.unit.symbols[symbol];
    match ty {
        _ if ty.is_array() && trips::constant_count(planner.unit, ty).is_some() => Some((ty.clone(), None)),
        Type::Array(array) if array.layout == Layout::AssumedSize => None,
        Type::Array(array) => {
            let bound = |which, dimension| {
                let array = Box::new(planner.unit.variable(symbol, place));
                Some(Expr::new(ExprKind::Bound { which, array, dimension }, Type::LONG, place))
            };
            let dimensions = (0..array.dimensions.len())
                .map(|d| Dimension { lower: bound(Bound::Lower, d), upper: bound(Bound::Upper, d) })
                .collect();
            let element = array.element.clone();
            Some((Type::Array(Arc::new(ArrayType { element, dimensions, layout: Layout::Explicit })), None))
        }
        Type::Pointer(_) if reassigned.contains(&symbol) => Some((ty.clone(), None)),
        Type::Pointer(element) | Type::Row { element, .. } => {
            let (first, count) = rows(ty, span, place)?;
            let first = Some(first).filter(|first| first.constant(planner.unit) != Some(0));
            Some((Type::Row { element: element.clone(), length: Some(Box::new(count)) }, first))
        }
        _ => Some((ty.clone(), None)),
    }
}

/// Privatises the loops of a nest, innermost first, so that each variable ends up as deep as it can.
/// `outermost` says that the nest is the kernel's own, whose last values are the kernel's results.
pub fn privatise_nest(planner: &mut Planner, piece: &mut Piece, loops: &[&Loop], outermost: bool) {
    let mut stored = Symbols::new();
    let mut names = Vec::new();
    for (depth, original) in loops.iter().enumerate().rev() {
        let facts = planner.loops[&original.id].clone();
        nest::edit_loop(&mut piece.body, original.id, &mut |stmt| {
            let after = Vec::from_iter(if depth > 0 { nest::final_index(planner, stmt) } else { None });
            let place = stmt.place.clone();
            let StmtKind::Loop(counted) = &mut stmt.kind else { return (Vec::new(), after) };
            let wanted = &(&facts.private - &stored) & &planner.unit.named(&counted.body);
            let mut wanted = &wanted - &declared_in(&counted.body);
            // An array that an inner loop has copied is left only in the bounds of that copy.
            let used = uses::beyond_bounds(planner.unit, &counted.body);
            wanted.retain(|symbol| used.contains(symbol) || !planner.unit.symbols[*symbol].ty.is_array());
            let effects = planner.effects(&counted.body);
            wanted.retain(|symbol| effects.writes(*symbol) || !facts.first_values.contains(symbol));
            let last: Symbols = (&facts.last_values & &wanted).into_iter().filter(|s| *s != counted.index).collect();
            if !last.is_empty() {
                jumps::cycle_to_end(planner.unit, counted, &place);
            }
            let sections = wanted.iter().filter(|symbol| **symbol != counted.index);
            let sections = sections.map(|&symbol| (symbol, section_of(planner, Some(original), symbol).cloned()));
            let sections: Vec<_> = sections.collect();
            let copies = make_copies(planner, &mut counted.body, &sections, &facts.first_values, &place);
            names.extend(copies.keys().copied());
            if !last.is_empty() {
                let stores = last.iter().map(|s| Stmt::assign(planner.unit.variable(*s, &place), copies[s].clone()));
                let stores: Vec<Stmt> = stores.collect();
                match is_last(planner, &loops[..=depth], &place) {
                    Some(is_last) => counted.body.push(when(is_last, stores)),
                    None => counted.body.extend(stores),
                }
                stored.extend(last);
            }
            own_index(planner, counted, &place);
            (Vec::new(), after)
        });
    }
    if outermost {
        piece.results.extend(stored);
    }
    names.retain(|symbol| !matches!(planner.unit.symbols[*symbol].storage, Storage::Temporary));
    if !names.is_empty() {
        let text = names.iter().map(|symbol| planner.spelling(*symbol)).sorted().dedup().join(", ");
        planner.remark(Topic::Private, &loops[0].start.place, format!("each iteration has its own {text}"));
    }
}

/// Gives each gang its own copies of what the region keeps private and writes.
pub fn privatise_region(planner: &mut Planner, body: &mut Vec<Stmt>, except: &Symbols) {
    let effects = planner.effects(body);
    let mut written = effects.values_written;
    written.extend(effects.contents_written);
    let is_private = |s: &SymbolId| matches!(planner.sharing(*s), Some(Sharing::Private | Sharing::FirstPrivate));
    let wanted: Symbols = (&written - except).into_iter().filter(is_private).collect();
    let first = wanted.iter().copied().filter(|s| planner.sharing(*s) == Some(Sharing::FirstPrivate)).collect();
    let sections: Vec<_> = wanted.iter().map(|&symbol| (symbol, section_of(planner, None, symbol).cloned())).collect();
    make_copies(planner, body, &sections, &first, &planner.construct.place.clone());
}

/// A loop that stays on one thread still leaves the variables of its `private` clause as they were.
pub fn privatise_in_order(planner: &mut Planner, body: &mut [Stmt]) {
    walk_mut(body, &mut |stmt| {
        let StmtKind::Loop(counted) = &mut stmt.kind else { return };
        let Some(facts) = planner.loops.get(&counted.id) else { return };
        let effects = planner.effects(&counted.body);
        let needs_copy = |symbol: &SymbolId| {
            let written = effects.values_written.contains(symbol) || effects.contents_written.contains(symbol);
            written && facts.private.contains(symbol) && !facts.last_values.contains(symbol) && *symbol != counted.index
        };
        let named = counted.directive.iter().flat_map(|directive| &directive.private);
        let copies: Vec<_> = named
            .filter_map(|v| Some((v.base.as_variable().filter(needs_copy)?, v.section.first().cloned())))
            .collect();
        let first_values = facts.first_values.clone();
        make_copies(planner, &mut counted.body, &copies, &first_values, &stmt.place);
    });
}

/// `None` if there is only one iteration.
fn is_last(planner: &Planner, loops: &[&Loop], place: &Place) -> Option<Expr> {
    let at_end = |counted: &&Loop| {
        let index = planner.unit.variable(counted.index, place).convert(&Type::LONG);
        Expr::binary(BinaryOp::Equal, index, trips::range_call(planner.unit, "last_index", counted))
    };
    let repeated = loops.iter().filter(|counted| trips::constant(planner.unit, counted) != Some(1));
    repeated.map(at_end).reduce(|a, b| Expr::binary(BinaryOp::And, a, b))
}

fn own_index(planner: &mut Planner, counted: &mut Loop, place: &Place) {
    if !counted.owns_index {
        let Symbol { name, ty, .. } = planner.unit.symbols[counted.index].clone();
        let index = planner.unit.temporary(name, ty, place);
        let renamed = BTreeMap::from([(counted.index, planner.unit.variable(index, place))]);
        planner.unit.substitute(&mut counted.body, &renamed);
        (counted.index, counted.owns_index) = (index, true);
    }
}

/// Declares copies at the start of `body` and makes it use them.
fn make_copies(
    planner: &mut Planner,
    body: &mut Vec<Stmt>,
    variables: &[(SymbolId, Option<Span>)],
    first_values: &Symbols,
    place: &Place,
) -> BTreeMap<SymbolId, Expr> {
    let reassigned = planner.effects(body).values_written;
    let (mut copies, mut start) = (BTreeMap::new(), Vec::new());
    for (symbol, span) in variables {
        let Some((ty, first)) = copy_type(planner, *symbol, span.as_ref(), &reassigned) else { continue };
        let name = planner.unit.symbols[*symbol].name.clone();
        let original = planner.unit.variable(*symbol, place);
        let storage =
            planner.unit.temporary(if first.is_some() { format!("{name}_part") } else { name.clone() }, ty, place);
        start.push(Stmt::new(StmtKind::Declare(storage), place));
        let mut copy = planner.unit.variable(storage, place);
        if first_values.contains(symbol) {
            start.push(assign_all(planner, copy.clone(), original.clone(), first.as_ref()));
        }
        if let (Some(first), Some(element)) = (first, original.ty.indexed()) {
            let pointer = copy.convert(&Type::Pointer(Box::new(element.clone())));
            copy = planner.hold(&name, Expr::binary(BinaryOp::Subtract, pointer, first), &mut start);
        }
        copies.insert(*symbol, copy);
    }
    planner.unit.substitute(body, &copies);
    body.splice(0..0, start);
    copies
}

/// Copies a value, element by element if it is an array. `offset` is added to the source's first subscript.
fn assign_all(planner: &mut Planner, target: Expr, source: Expr, offset: Option<&Expr>) -> Stmt {
    let place = target.place.clone();
    let ranges: Vec<(Expr, Expr, LoopEnd)> = match &target.ty {
        Type::Row { length: Some(length), .. } => {
            vec![(Expr::int(0, Type::LONG, &place), (**length).clone(), LoopEnd::Below)]
        }
        Type::Array(array) => array
            .dimensions
            .iter()
            .filter_map(|d| Some((d.lower.clone()?, d.upper.clone()?, LoopEnd::Inclusive)))
            .collect(),
        _ => return Stmt::assign(target, source),
    };
    let indices: Vec<SymbolId> = ranges.iter().map(|_| planner.unit.temporary("k", Type::LONG, &place)).collect();
    let element = |array: Expr, offset: Option<&Expr>| {
        let index = |&index| planner.unit.variable(index, &place);
        let shifted = |at| offset.iter().fold(at, |at, &offset| Expr::binary(BinaryOp::Add, at, offset.clone()));
        let (ty, subscripts) = (array.ty.indexed().cloned(), indices.iter().map(index).map(shifted).collect());
        Expr::new(ExprKind::Index { base: Box::new(array), subscripts }, ty.unwrap_or(Type::Void), &place)
    };
    let (target, source) = (element(target, None), element(source, offset));
    let mut stmt = assign_all(planner, target, source, None);
    for (index, (start, limit, end)) in indices.into_iter().zip(ranges) {
        let (id, step) = (planner.unit.new_loop(), Expr::int(1, Type::LONG, &place));
        let body = vec![stmt];
        let counted =
            Loop { id, index, owns_index: true, start, limit, end, step, body, directive: None, concurrent: false };
        stmt = Stmt::new(StmtKind::Loop(Box::new(counted)), &place);
    }
    stmt
}
