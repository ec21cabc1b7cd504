//! Whether a region's statements, run in order on the host, must give what the device gives.

use super::comparison::{Excuse, Links, is_component};
use super::planner::Planner;
use super::{Kernel, Launch, Rounding, order, uses};
use crate::analysis::{Symbols, holds_pointer};
use crate::ir::*;
use indexmap::IndexSet;

/// Real functions that every library computes exactly, by how their names start.
const EXACT: &[&str] =
    &["abs", "fabs", "sqrt", "sign", "copysign", "floor", "ceil", "trunc", "min", "max", "fmin", "fmax"];

/// The region's statements, and those of each routine that it reaches.
fn bodies<'a>(planner: &'a Planner) -> Vec<&'a [Stmt]> {
    let called = uses::reachable(planner.unit, called_in(&planner.region.body));
    let routines = called.into_iter().map(|routine| &planner.unit.routines[routine].body[..]);
    routines.chain([&planner.region.body[..]]).collect()
}

fn counts_gangs(kernels: &[Kernel]) -> bool {
    kernels.iter().any(|kernel| matches!(kernel.launch, Launch::Gangs(_)))
}

fn asks_where_it_runs(planner: &Planner) -> bool {
    let mut asks = false;
    for body in bodies(planner) {
        walk_exprs(body, &mut |expr| {
            asks |= matches!(&expr.kind, ExprKind::Intrinsic { name, .. } if name.starts_with("acc_"));
        });
    }
    asks
}

pub fn knows_its_place(planner: &Planner, kernels: &[Kernel]) -> bool {
    counts_gangs(kernels) || asks_where_it_runs(planner) || planner.unit.has_device_variants
}

pub fn has_atomics(planner: &Planner) -> bool {
    bodies(planner).into_iter().any(|body| any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Atomic(_))))
}

/// The variables whose final values may depend on the order of atomics; `None` if all may.
pub fn unordered(planner: &Planner) -> Option<Symbols> {
    order::affected(planner, bodies(planner).split_last().map_or(&[], |(_, routines)| routines))
}

pub fn links(planner: &Planner) -> Links {
    let mut links = Links::new();
    for body in bodies(planner) {
        walk_exprs(body, &mut |expr| {
            if let ExprKind::Member { base, field } = &expr.kind
                && let Type::Record(record) = *base.ty.element()
                && let Some(member) = planner.unit.records[record].fields.get(*field)
                && (is_component(member) || member.ty.element().is_pointer())
            {
                links.insert((record, *field));
            }
        });
    }
    links
}

/// All the reasons why it need not.
pub fn excuses(planner: &Planner, kernels: &[Kernel]) -> Vec<Excuse> {
    use Excuse::*;
    let mut excuses = Vec::new();
    let mut unless = |is_fair: bool, excuse| excuses.extend((!is_fair).then_some(excuse));
    unless(!planner.region.statements.is_empty(), CannotRun("it has no statements"));
    unless(!planner.unit.has_device_variants, CannotRun("its file uses `bind`"));
    unless(!counts_gangs(kernels), MayDiffer("it can tell how many gangs run"));
    // Its statements may print or stop only where they find themselves on the host.
    let asks = if planner.region_effects.has_output { CannotRun } else { MayDiffer };
    unless(!asks_where_it_runs(planner), asks("it asks where it runs"));
    for body in bodies(planner) {
        walk(body, &mut |stmt| {
            if let StmtKind::Assign { target, .. } = &stmt.kind {
                let is_plain = target.ty.is_pointer() && target.as_variable().is_some();
                unless(is_plain || !holds_pointer(planner.unit, &target.ty), CannotRun("it stores pointers"))
            }
        });
        walk_exprs(body, &mut |expr| {
            if let ExprKind::Convert(from) = &expr.kind {
                let is_made = expr.ty.is_pointer() && from.ty.is_integer() && from.constant(planner.unit).is_none();
                unless(!is_made, CannotRun("it uses addresses as numbers"));
                unless(!(from.ty.is_pointer() && expr.ty.is_integer()), MayDiffer("it uses addresses as numbers"));
            }
        });
    }
    let in_loops = private_in_loops(planner);
    for symbol in in_loops.iter().filter_map(|variable| variable.base.as_variable()).collect::<IndexSet<_>>() {
        let outside = planner.effects(&without_owners(planner, &planner.region.body, symbol));
        let why = "it reads a variable both inside and outside a loop that makes it private";
        unless(!outside.reads(symbol), MayDiffer(why));
    }
    for variable in all_private(planner) {
        let is_written = variable.base.named().iter().any(|symbol| planner.region_effects.writes(*symbol));
        unless(variable.base.as_variable().is_some() || !is_written, CannotRun("it writes a private member"));
    }
    excuses
}

fn private_in_loops<'a>(planner: &'a Planner) -> Vec<&'a Variable> {
    let mut private = Vec::new();
    walk(&planner.region.body, &mut |stmt| private.extend(stmt.as_loop().into_iter().flat_map(named_private)));
    private
}

fn all_private<'a>(planner: &'a Planner) -> impl Iterator<Item = &'a Variable> {
    private_in_loops(planner).into_iter().chain(&planner.region.private).chain(&planner.region.firstprivate)
}

/// Whether the kernels write a copy of what this C pointer points at.
pub fn writes_private_target(planner: &Planner, symbol: SymbolId) -> bool {
    let is_target = |variable: &Variable| variable.base.as_variable() == Some(symbol) && !variable.section.is_empty();
    planner.unit.symbols[symbol].ty.is_pointer()
        && planner.region_effects.writes(symbol)
        && all_private(planner).any(is_target)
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
