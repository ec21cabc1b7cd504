//! Writes out calls of functions that only compute a formula of their arguments, such as an index into a flat array.

use crate::ir::*;
use std::collections::BTreeMap;

/// In operations and operands.
const LARGEST: usize = 64;
const DEEPEST: usize = 4;

pub fn write_out(unit: &Unit, expr: &mut Expr) {
    expand(unit, expr, DEEPEST);
}

pub fn written_out(unit: &Unit, body: &[Stmt]) -> Vec<Stmt> {
    let mut copy = body.to_vec();
    // A call that is a statement has no value to write out.
    let is_call = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Call(_));
    walk_mut(&mut copy, &mut |stmt| {
        if !is_call(stmt) {
            stmt.parts_mut().0.into_iter().for_each(|expr| write_out(unit, expr));
        }
    });
    copy
}

fn expand(unit: &Unit, expr: &mut Expr, depth: usize) {
    expr.operands_mut().into_iter().for_each(|operand| expand(unit, operand, depth));
    if let Some(value) = value_of(unit, expr, depth) {
        *expr = value;
    }
}

fn value_of(unit: &Unit, call: &Expr, depth: usize) -> Option<Expr> {
    let ExprKind::Call { routine, arguments } = &call.kind else { return None };
    let Routine { parameters, body, .. } = &unit.routines[*routine];
    let is_number = |ty: &Type| ty.is_scalar() && !ty.is_pointer();
    let is_pure = |expr: &Expr| !expr.any(&|part| matches!(part.kind, ExprKind::Call { .. } | ExprKind::Address(_)));
    let can_stand_for = |(parameter, argument): (&SymbolId, &Expr)| {
        let Symbol { ty, optional, .. } = &unit.symbols[*parameter];
        is_number(ty) && !optional && *ty == argument.ty && is_pure(argument)
    };
    if depth == 0 || parameters.len() != arguments.len() || !parameters.iter().zip(arguments).all(can_stand_for) {
        return None;
    }
    let mut values: BTreeMap<SymbolId, Expr> = parameters.iter().copied().zip(arguments.iter().cloned()).collect();
    let evaluated = |expr: &Expr, values: &BTreeMap<SymbolId, Expr>| {
        let is_known = |symbol: &SymbolId| values.contains_key(symbol) || unit.symbols[*symbol].constant().is_some();
        let mut value = expr.named().iter().all(is_known).then(|| expr.clone())?;
        expand(unit, &mut value, depth - 1);
        value.substitute(values);
        (is_pure(&value) && is_number(&value.ty) && value.size() <= LARGEST).then_some(value)
    };
    for stmt in body {
        match &stmt.kind {
            StmtKind::Comment(_) => {}
            StmtKind::Declare(symbol) if is_number(&unit.symbols[*symbol].ty) => {}
            StmtKind::Assign { target, value } => {
                let local = target.as_variable().filter(|symbol| declared_in(body).contains(symbol))?;
                values.insert(local, evaluated(value, &values)?);
            }
            StmtKind::Return(Some(value)) => return evaluated(value, &values).filter(|value| value.ty == call.ty),
            _ => return None,
        }
    }
    None
}
