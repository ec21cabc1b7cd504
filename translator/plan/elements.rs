//! Lists the array elements that a body touches, for the passes that move or merge its loads.

use super::planner::Planner;
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

/// An element or a part of one, and whether every pass through the body touches it there.
pub struct Element<'a> {
    pub expr: &'a Expr,
    pub is_certain: bool,
}

/// In order of appearance. An element in the subscripts of another is not listed.
pub fn elements(body: &[Stmt]) -> Vec<Element<'_>> {
    outermost(body, &is_element)
}

pub fn is_element(expr: &Expr) -> bool {
    expr.access().is_some_and(|access| access.path.iter().any(|step| matches!(step, Step::Index(_))))
}

/// Like [`elements`], for any expressions that pass a test.
pub fn outermost<'a>(body: &'a [Stmt], test: &dyn Fn(&Expr) -> bool) -> Vec<Element<'a>> {
    fn visit<'a>(expr: &'a Expr, test: &dyn Fn(&Expr) -> bool, is_certain: bool, found: &mut Vec<Element<'a>>) {
        if test(expr) {
            return found.push(Element { expr, is_certain });
        }
        let branches =
            matches!(expr.kind, ExprKind::Select { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..));
        for (position, operand) in expr.operands().into_iter().enumerate() {
            visit(operand, test, is_certain && !(branches && position > 0), found);
        }
    }
    let (mut found, mut is_reached) = (Vec::new(), true);
    for stmt in body {
        stmt.parts().0.into_iter().for_each(|expr| visit(expr, test, is_reached, &mut found));
        for inner in stmt.parts().1 {
            walk(inner, &mut |stmt| stmt.parts().0.into_iter().for_each(|expr| visit(expr, test, false, &mut found)));
        }
        is_reached &= !any_stmt(std::slice::from_ref(stmt), &is_jump);
    }
    found
}

/// The distinct elements that every pass through the body touches.
pub fn certain(body: &[Stmt]) -> Vec<&Expr> {
    certain_among(&elements(body))
}

pub fn certain_among<'a>(found: &[Element<'a>]) -> Vec<&'a Expr> {
    let mut distinct = Vec::new();
    for &Element { expr, is_certain } in found {
        if is_certain && !distinct.contains(&expr) {
            distinct.push(expr);
        }
    }
    distinct
}

pub fn is_jump(stmt: &Stmt) -> bool {
    use StmtKind::*;
    matches!(stmt.kind, Exit(_) | Cycle(_) | Goto(_) | Label(_) | Return(_) | Stop { .. })
}

/// Whether a body has only assignments and branches.
pub fn is_straight(body: &[Stmt]) -> bool {
    use StmtKind::*;
    let is_plain = |stmt: &Stmt| matches!(stmt.kind, Assign { .. } | Declare(_) | Comment(_) | If { .. } | Block(_));
    !any_stmt(body, &|stmt| !is_plain(stmt)) && called_in(body).is_empty()
}

pub fn is_stored(body: &[Stmt], element: &Expr) -> bool {
    any_stmt(body, &|stmt| matches!(&stmt.kind, StmtKind::Assign { target, .. } if target == element))
}

/// A copy of `body` with integer temporaries replaced by what they were computed from.
/// The bounds of loops stay as they are.
pub fn spelt_out(planner: &Planner, body: &[Stmt]) -> Vec<Stmt> {
    let mut copy = body.to_vec();
    spell_out(planner, &mut copy, BTreeMap::new());
    copy
}

fn spell_out(planner: &Planner, body: &mut [Stmt], mut known: BTreeMap<SymbolId, Expr>) {
    const LARGEST: usize = 32;
    for stmt in body {
        if any_stmt(std::slice::from_ref(stmt), &|inner| matches!(inner.kind, StmtKind::Label(_))) {
            known.clear();
        }
        let written = planner.effects_of(stmt).values_written;
        let forget = |known: &mut BTreeMap<SymbolId, Expr>| {
            known.retain(|symbol, value| !written.contains(symbol) && value.named().is_disjoint(&written))
        };
        if let StmtKind::Assign { target, value } = &mut stmt.kind
            && let Some(symbol) = target.as_variable()
        {
            value.substitute(&known);
            forget(&mut known);
            let is_plain = planner.is_value(symbol) && planner.host_can_evaluate(value) && !value.mentions(symbol);
            if target.ty.is_integer() && is_plain && value.size() <= LARGEST {
                known.insert(symbol, value.clone());
            }
            continue;
        }
        forget(&mut known);
        let is_loop = stmt.as_loop().is_some();
        let (exprs, bodies) = stmt.parts_mut();
        exprs.into_iter().filter(|_| !is_loop).for_each(|expr| expr.substitute(&known));
        bodies.into_iter().for_each(|inner| spell_out(planner, inner, known.clone()));
    }
}

/// An integer expression as a part that is not constant, if it has one, plus a number.
pub fn split_offset<'a>(unit: &Unit, expr: &'a Expr) -> (Option<&'a Expr>, i128) {
    let plus = |rest: &'a Expr, number: i128| {
        let (base, offset) = split_offset(unit, rest);
        match expr.ty {
            // C converts the -1 of `k + -1` to the largest value of an unsigned `k`.
            Type::Unsigned(4) => (base, ((offset + number) as i32).into()),
            Type::Unsigned(8) => (base, ((offset + number) as i64).into()),
            _ => (base, offset + number),
        }
    };
    if let Some(number) = expr.constant(unit) {
        return (None, number);
    }
    let ExprKind::Binary(op, left, right) = &expr.kind else { return (Some(expr), 0) };
    match (op, left.constant(unit), right.constant(unit)) {
        (BinaryOp::Add, _, Some(number)) => plus(left, number),
        (BinaryOp::Add, Some(number), _) => plus(right, number),
        (BinaryOp::Subtract, _, Some(number)) => plus(left, -number),
        _ => (Some(expr), 0),
    }
}

pub fn with_offset(expr: Expr, offset: i128) -> Expr {
    let number = Expr::int(offset.abs(), expr.ty.clone(), &expr.place);
    match offset {
        0 => expr,
        1.. => Expr::binary(BinaryOp::Add, expr, number),
        _ => Expr::binary(BinaryOp::Subtract, expr, number),
    }
}

pub fn subscripts(element: &Expr) -> Vec<&Expr> {
    let path = element.access().map(|access| access.path).unwrap_or_default();
    path.into_iter().flat_map(|step| if let Step::Index(list) = step { list } else { &[] }).collect()
}

/// `a(k + 2)` is `a(k)` at an offset of 2. An element with several offsets is a track of its own.
pub fn track_of(unit: &Unit, element: &Expr, index: &Expr) -> (Expr, i128) {
    fn strip(unit: &Unit, expr: &mut Expr, index: &Expr, offsets: &mut Vec<i128>) {
        match split_offset(unit, expr) {
            (Some(base), offset) if base == index => {
                offsets.push(offset);
                *expr = index.clone();
            }
            _ => expr.operands_mut().into_iter().for_each(|operand| strip(unit, operand, index, offsets)),
        }
    }
    let (mut track, mut offsets) = (element.clone(), Vec::new());
    strip(unit, &mut track, index, &mut offsets);
    offsets.into_iter().all_equal_value().map_or((element.clone(), 0), |offset| (track, offset))
}

/// Puts variables in place of elements. `spelt` is `expr` with its subscripts spelt out, and so tells which they are.
pub fn replace(expr: &mut Expr, spelt: &Expr, variables: &[(&Expr, Expr)]) {
    match variables.iter().find(|(element, _)| *element == spelt) {
        Some((_, variable)) => *expr = Expr { place: expr.place.clone(), ..variable.clone() },
        None => expr.operands_mut().into_iter().zip(spelt.operands()).for_each(|(a, b)| replace(a, b, variables)),
    }
}

/// Puts the second of each pair in the place of the first, but not within another.
pub fn replace_outermost(body: &mut [Stmt], pairs: &[(&Expr, Expr)]) {
    walk_mut(body, &mut |stmt| stmt.parts_mut().0.into_iter().for_each(|expr| replace(expr, &expr.clone(), pairs)));
}
