//! Whether a region's statements, run in order on the host, must give what the device gives.

use super::planner::Planner;
use super::{Kernel, Launch, Rounding, uses};
use crate::ir::*;
use indexmap::IndexSet;
use std::collections::BTreeMap;

/// Real functions that every library computes exactly, by how their names start.
const EXACT: &[&str] =
    &["abs", "fabs", "sqrt", "sign", "copysign", "floor", "ceil", "trunc", "min", "max", "fmin", "fmax"];

/// The region's statements, and those of each routine that it reaches.
fn bodies<'a>(planner: &'a Planner) -> Vec<&'a [Stmt]> {
    let called = uses::reachable(planner.unit, called_in(&planner.region.body));
    let routines = called.into_iter().map(|routine| &planner.unit.routines[routine].body[..]);
    routines.chain([&planner.region.body[..]]).collect()
}

/// Gives the reason if it need not.
pub fn check(planner: &Planner, kernels: &[Kernel]) -> Result<(), &'static str> {
    let mut reason = None;
    let mut unless = |is_fair: bool, why| reason = reason.or((!is_fair).then_some(why));
    unless(!planner.region.statements.is_empty(), "it has no statements");
    unless(!kernels.iter().any(|kernel| matches!(kernel.launch, Launch::Gangs(_))), "it can tell how many gangs run");
    unless(!planner.unit.has_device_variants, "its file uses `bind` or `omp_is_initial_device`");
    let mut operators = BTreeMap::new();
    for body in bodies(planner) {
        walk(body, &mut |stmt| match &stmt.kind {
            StmtKind::Print { .. } => unless(false, "it prints"),
            StmtKind::Assign { target, .. } => {
                unless(!target.ty.is_pointer() || target.as_variable().is_some(), "it stores pointers")
            }
            StmtKind::Atomic(atomic) => {
                let (op, root) = (commuting_operator(atomic), atomic.target.access().map(|access| access.symbol));
                unless(op.is_some() && *operators.entry(root).or_insert(op) == op, "its atomics depend on their order");
            }
            _ => {}
        });
        walk_exprs(body, &mut |expr| match &expr.kind {
            ExprKind::Intrinsic { name, .. } => unless(!name.starts_with("acc_"), "it asks where it runs"),
            ExprKind::Convert(from) => {
                let is_made = expr.ty.is_pointer() && from.ty.is_integer() && from.constant(planner.unit).is_none();
                unless(!(is_made || from.ty.is_pointer() && expr.ty.is_integer()), "it uses addresses as numbers");
            }
            _ => {}
        });
    }
    let region = planner.region;
    let mut private: Vec<&Variable> = Vec::new();
    walk(&region.body, &mut |stmt| private.extend(stmt.as_loop().into_iter().flat_map(named_private)));
    for symbol in private.iter().filter_map(|variable| variable.base.as_variable()).collect::<IndexSet<_>>() {
        let outside = planner.effects(&without_owners(planner, &region.body, symbol));
        unless(!outside.reads(symbol), "it reads a variable both inside and outside a loop that makes it private");
    }
    for variable in private.into_iter().chain(&region.private).chain(&region.firstprivate) {
        let is_written = variable.base.named().iter().any(|symbol| planner.region_effects.writes(*symbol));
        let is_target = variable.base.ty.is_pointer() && !variable.section.is_empty();
        let is_whole = variable.base.as_variable().is_some() && !is_target;
        unless(is_whole || !is_written, "it writes a private member, or private data behind a pointer");
    }
    reason.map_or(Ok(()), Err)
}

fn named_private(counted: &Loop) -> impl Iterator<Item = &Variable> {
    counted.directive.iter().flat_map(|directive| &directive.private)
}

fn names_private(stmt: &Stmt, symbol: SymbolId) -> bool {
    stmt.as_loop().into_iter().flat_map(named_private).any(|variable| variable.base.as_variable() == Some(symbol))
}

/// The statements that see the region's own variable, and not a loop's copy of it.
fn without_owners(planner: &Planner, body: &[Stmt], symbol: SymbolId) -> Vec<Stmt> {
    let owns = |stmt: &Stmt| {
        let Some(counted) = stmt.as_loop() else { return false };
        let is_own =
            counted.index == symbol || planner.loops.get(&counted.id).is_some_and(|l| l.private.contains(&symbol));
        names_private(stmt, symbol) || (is_own && !any_stmt(&counted.body, &|inner| names_private(inner, symbol)))
    };
    let outside = |stmt: &Stmt| {
        let mut copy = stmt.clone();
        copy.parts_mut().1.into_iter().for_each(|inner| *inner = without_owners(planner, inner, symbol));
        copy
    };
    body.iter().filter(|stmt| !owns(stmt)).map(outside).collect()
}

/// Whether some loop writes a copy of the variable, where the statements write the variable itself.
pub fn is_privatised(planner: &Planner, symbol: SymbolId) -> bool {
    any_stmt(&planner.region.body, &|stmt| {
        let facts = stmt.as_loop().and_then(|counted| planner.facts.loops.get(&counted.id));
        names_private(stmt, symbol)
            || facts.is_some_and(|l| l.private.contains(&symbol) && !l.last_values.contains(&symbol))
    })
}

/// The operator of an update whose order among its like does not matter, but for rounding.
fn commuting_operator(atomic: &Atomic) -> Option<BinaryOp> {
    use BinaryOp::*;
    let value = atomic.value.as_ref().filter(|_| atomic.capture.is_none())?.unconverted();
    let ExprKind::Binary(op, left, right) = &value.kind else { return None };
    let is_target = |side: &Expr| *side.unconverted() == atomic.target;
    let is_truth = matches!(atomic.target.ty, Type::Bool | Type::Logical(_));
    let commutes = match op {
        Add | Multiply | Max | Min | BitAnd | BitOr | BitXor => !is_truth && (is_target(left) || is_target(right)),
        Subtract => !is_truth && is_target(left),
        And | Or | Equal | NotEqual => is_truth && (is_target(left) || is_target(right)),
        _ => false,
    };
    let truncates = atomic.target.ty.is_integer() && !value.ty.is_integer();
    (commutes && !truncates).then_some(if *op == Subtract { Add } else { *op })
}

pub fn rounding(planner: &Planner) -> Rounding {
    let is_real = |ty: &Type| matches!(ty, Type::Real(_) | Type::Complex(_));
    let mut rounding = Rounding::default();
    for body in bodies(planner) {
        walk(body, &mut |stmt| {
            let facts = stmt.as_loop().and_then(|counted| planner.facts.loops.get(&counted.id));
            let accumulates = facts.into_iter().flat_map(|facts| &facts.reductions).any(|reduction| {
                let element = super::pointed_at(&reduction.target.ty).0;
                matches!(reduction.op, ReductionOp::Sum | ReductionOp::Product) && !element.is_integer()
            });
            rounding.by_order |=
                accumulates || matches!(&stmt.kind, StmtKind::Atomic(atomic) if is_real(&atomic.target.ty));
        });
        walk_exprs(body, &mut |expr| {
            rounding.in_single_precision |= matches!(expr.ty, Type::Real(4) | Type::Complex(4)) && !is_literal(expr);
            rounding.by_library |= matches!(expr.ty, Type::Real(16) | Type::Complex(_))
                || (is_real(&expr.ty)
                    && match &expr.kind {
                        ExprKind::Intrinsic { name, .. } => !EXACT.iter().any(|exact| name.starts_with(exact)),
                        ExprKind::Binary(BinaryOp::Power, _, exponent) => exponent.constant(planner.unit) != Some(2),
                        _ => false,
                    });
        });
    }
    rounding
}

fn is_literal(expr: &Expr) -> bool {
    !expr.any(&|part| matches!(part.kind, ExprKind::Variable(_) | ExprKind::Call { .. }))
}
