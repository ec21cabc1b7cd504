//! Writes out calls of functions that loop over vectors and only return a value, such as a dot product or a distance.

use super::affine::Affine;
use super::plain_form;
use super::planner::{Planner, is_comment};
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

pub fn write_out(planner: &mut Planner, body: &mut Vec<Stmt>) {
    for mut stmt in std::mem::take(body) {
        stmt.parts_mut().1.into_iter().for_each(|inner| write_out(planner, inner));
        if let StmtKind::Assign { value, .. } = &mut stmt.kind
            && calls(value) == 1
        {
            expand(planner, value, body);
        }
        body.push(stmt);
    }
}

fn calls(expr: &Expr) -> usize {
    let mut count = 0;
    expr.walk(&mut |part| count += usize::from(matches!(part.kind, ExprKind::Call { .. })));
    count
}

/// Adds the statements of a call that evaluating `expr` is sure to make to `out`.
fn expand(planner: &mut Planner, expr: &mut Expr, out: &mut Vec<Stmt>) {
    match &expr.kind {
        ExprKind::Select { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => {}
        ExprKind::Call { routine, arguments } => {
            let routine = planner.unit.routines[*routine].clone();
            if let Some((statements, value)) = written_out(planner, routine, arguments).filter(|it| it.1.ty == expr.ty)
            {
                out.extend(statements);
                *expr = value;
            }
        }
        _ => expr.operands_mut().into_iter().for_each(|operand| expand(planner, operand, out)),
    }
}

fn written_out(planner: &mut Planner, routine: Routine, arguments: &[Expr]) -> Option<(Vec<Stmt>, Expr)> {
    let Routine { parameters, mut body, .. } = routine;
    body.retain(|stmt| !is_comment(stmt));
    let is_given = |symbol: &SymbolId| !planner.unit.symbols[*symbol].optional;
    let suits = parameters.len() == arguments.len() && parameters.iter().all(is_given);
    (suits && only_computes(planner.unit, &body, &parameters)).then_some(())?;
    planner.unit.renew_variables(&mut body, BTreeMap::new());
    planner.unit.renew_loops(&mut body);

    let can_stand_for = |(parameter, argument): &(SymbolId, Expr)| match &planner.unit.symbols[*parameter].ty {
        ty @ Type::Array(_) => argument.as_variable().is_some() && (!ty.sets_lower_bounds() || *ty == argument.ty),
        Type::Pointer(_) | Type::Row { .. } | Type::Record(_) | Type::Text(_) => false,
        ty => *ty == argument.ty,
    };
    let (values, arrays): (BTreeMap<_, _>, BTreeMap<_, _>) =
        parameters.iter().copied().zip(arguments.iter().cloned()).partition(can_stand_for);
    let bound_to = |array: &Expr| arrays.get(&array.as_variable()?);
    rewrite_exprs(&mut body, &mut |expr| {
        let plain = match &expr.kind {
            ExprKind::Index { base, subscripts } => {
                bound_to(base).and_then(|to| element(planner, base, to, subscripts))
            }
            ExprKind::Bound { which, array, .. } => bound_to(array).and_then(|to| bound(planner, array, to, *which)),
            _ => None,
        };
        let plain = plain.filter(|plain| plain.ty == expr.ty || matches!(expr.kind, ExprKind::Bound { .. }));
        if let Some(plain) = plain {
            *expr = plain.convert(&expr.ty);
        }
    });
    planner.unit.substitute(&mut body, &values);
    parameters.iter().all(|parameter| !planner.unit.named(&body).contains(parameter)).then_some(())?;
    let StmtKind::Return(Some(value)) = body.pop()?.kind else { return None };
    Some((body, value))
}

/// Whether a body has a loop, changes only its own numbers, and returns only at its end.
fn only_computes(unit: &Unit, body: &[Stmt], parameters: &[SymbolId]) -> bool {
    let own = declared_in(body);
    let is_plain = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Assign { target, .. } => target.as_variable().is_some_and(|symbol| own.contains(&symbol)),
        StmtKind::Declare(symbol) => unit.symbols[*symbol].ty.is_scalar() && !unit.symbols[*symbol].ty.is_pointer(),
        StmtKind::Loop(counted) => own.contains(&counted.index),
        kind => matches!(kind, StmtKind::Comment(_) | StmtKind::Block(_) | StmtKind::If { .. }),
    };
    let is_known = |symbol: &SymbolId| {
        own.contains(symbol) || parameters.contains(symbol) || unit.symbols[*symbol].constant().is_some()
    };
    let is_address = |expr: &Expr| matches!(expr.kind, ExprKind::Address(_));
    body.split_last().is_some_and(|(_, rest)| !any_stmt(rest, &|stmt| !is_plain(stmt)))
        && any_stmt(body, &|stmt| stmt.as_loop().is_some())
        && !any_expr(body, &is_address)
        && called_in(body).is_empty()
        && unit.named(body).iter().all(is_known)
}

/// An element of a dummy array or a pointer, as an element of what was passed for it.
fn element(planner: &Planner, dummy: &Expr, argument: &Expr, subscripts: &[Expr]) -> Option<Expr> {
    if dummy.ty.as_array().is_none() {
        return plain_form::element_after(planner, argument, subscripts[0].clone());
    }
    let (Vector { base, all, lower, .. }, [position]) = (Vector::of(planner, dummy, argument)?, subscripts) else {
        return None;
    };
    let from_lower = Affine::of(position)?.plus(-lower, &Affine::number(1));
    let at = |subscript: &Subscript| match subscript {
        Subscript::At(at) => Some(at.clone()),
        Subscript::Range { first, step, .. } => {
            let ty = if first.ty == position.ty { &first.ty } else { &Type::LONG };
            Some(Affine::of(first)?.plus(step.constant(planner.unit)?, &from_lower).to_expr(ty, &position.place))
        }
    };
    let kind = ExprKind::Index { base: Box::new(base.clone()), subscripts: all.iter().map(at).collect::<Option<_>>()? };
    Some(Expr::new(kind, base.ty.element().clone(), &position.place))
}

fn bound(planner: &Planner, dummy: &Expr, argument: &Expr, which: Bound) -> Option<Expr> {
    let Vector { range, lower, .. } = Vector::of(planner, dummy, argument)?;
    (lower == 1 && matches!(dummy.ty.as_array()?.layout, Layout::AssumedShape { .. })).then_some(())?;
    let extent = Expr::intrinsic("trips", range.map(Expr::clone).into(), Type::LONG, &argument.place);
    Some(if which == Bound::Lower { Expr::int(1, Type::LONG, &argument.place) } else { extent })
}

/// A Fortran section of one dimension that is passed for a dummy of one.
struct Vector<'a> {
    base: &'a Expr,
    all: &'a [Subscript],
    range: [&'a Expr; 3],
    /// The dummy's lower bound.
    lower: i128,
}

impl<'a> Vector<'a> {
    fn of(planner: &Planner, dummy: &Expr, argument: &'a Expr) -> Option<Vector<'a>> {
        let ExprKind::Section { base, subscripts: all } = &argument.kind else { return None };
        let range = |subscript: &'a Subscript| match subscript {
            Subscript::Range { first, last, step } => Some([&**first, last, step]),
            Subscript::At(_) => None,
        };
        let range = all.iter().filter_map(range).exactly_one().ok()?;
        let lower =
            dummy.ty.as_array()?.dimensions.iter().exactly_one().ok()?.lower.as_ref()?.constant(planner.unit)?;
        base.as_variable().map(|_| Vector { base, all, range, lower })
    }
}
