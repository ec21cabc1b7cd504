//! Gives each thread its own accumulators, and combines them over a team or a whole kernel.

use super::planner::{Planner, when};
use super::split::Piece;
use super::{Topic, private, trips, uses};
use crate::analysis::{LoopFacts, LoopReduction, Order, Symbols, root};
use crate::ir::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// An array with no more elements than this is accumulated in each thread's local memory.
pub const LOCAL_ELEMENTS: i128 = 256;

pub struct KernelReduction {
    pub op: ReductionOp,
    pub symbol: SymbolId,
    /// What the kernel's statements accumulate into: the same symbol for a scalar.
    pub own: SymbolId,
    /// The first row of a C subarray.
    pub first: Option<Expr>,
}

pub fn is_among(reduction: &LoopReduction, facts: &LoopFacts) -> bool {
    let covers = |outer: &LoopReduction| {
        let whole = outer.target.as_variable();
        outer.target == reduction.target || (whole.is_some() && whole == reduction.target.access().map(|a| a.symbol))
    };
    facts.reductions.iter().any(|outer| outer.op == reduction.op && covers(outer))
}

pub fn check(planner: &Planner, counted: &Loop) -> Result<(), String> {
    for reduction in &planner.loops[&counted.id].reductions {
        if elements(planner, reduction, &counted.body).is_none()
            && own_array(planner, reduction, &counted.body).is_none()
        {
            let name = reduction.target.access().map(|access| planner.spelling(access.symbol)).unwrap_or_default();
            return Err(format!("threads cannot each have a copy of the part of `{name}` that it accumulates into"));
        }
    }
    Ok(())
}

/// Whether a loop accumulates, with no clause, into an array that it may also reach under another name.
pub fn is_doubted(planner: &Planner, counted: &Loop) -> bool {
    let Some(LoopFacts { order: Order::Proved { if_disjoint }, reductions, .. }) = planner.loops.get(&counted.id)
    else {
        return false;
    };
    let mut targets = reductions.iter().filter(|reduction| !reduction.declared).filter_map(|it| root(&it.target));
    targets.any(|target| if_disjoint.iter().any(|&(a, b)| a == target || b == target))
}

pub fn any_doubted(planner: &Planner, stmt: &Stmt) -> bool {
    any_stmt(std::slice::from_ref(stmt), &|inner| inner.as_loop().is_some_and(|counted| is_doubted(planner, counted)))
}

/// The scalars that a reduction stands for: its target, or the fixed parts of it that the loop uses.
pub fn elements(planner: &Planner, reduction: &LoopReduction, body: &[Stmt]) -> Option<Vec<Expr>> {
    if reduction.target.ty.is_scalar() && !reduction.target.ty.is_pointer() {
        return Some(vec![reduction.target.clone()]);
    }
    let root = reduction.target.as_variable()?;
    let (mut parts, mut mentions, mut fixed) = (Vec::<Expr>::new(), 0, 0);
    let is_literal = |step: &Step| match step {
        Step::Index(subscripts) => subscripts.iter().all(|s| matches!(s.unconverted().kind, ExprKind::Int(_))),
        Step::Section(_) => false,
        Step::Member(_) => true,
    };
    walk_exprs(body, &mut |expr| {
        mentions += usize::from(expr.as_variable() == Some(root));
        let is_number = expr.ty.is_scalar() && !expr.ty.is_pointer();
        if is_number && expr.access().is_some_and(|a| a.symbol == root && a.path.iter().all(is_literal)) {
            fixed += 1;
            if !parts.contains(expr) {
                parts.push(expr.clone());
            }
        }
    });
    let is_argument =
        |expr: &Expr| matches!(expr.kind, ExprKind::Call { .. } | ExprKind::Address(_)) && expr.mentions(root);
    let escapes = any_expr(body, &is_argument);
    let is_record = matches!(planner.unit.symbols[root].ty, Type::Record(_));
    (mentions == fixed && (is_record || !escapes)).then_some(parts)
}

/// The type of each thread's copy of a reduced array, and the first row of a C subarray.
fn own_array(planner: &Planner, reduction: &LoopReduction, body: &[Stmt]) -> Option<(Type, Option<Expr>)> {
    let symbol = reduction.target.as_variable()?;
    let ty = &planner.unit.symbols[symbol].ty;
    let element = ty.indexed()?.element();
    if !element.is_scalar() || element.is_pointer() {
        return None;
    }
    let (mut own, first) = match (ty, &reduction.section[..]) {
        (Type::Array(array), [Span { first: Some(first), last: Some(last) }]) => {
            let dimensions = vec![Dimension { lower: Some(first.clone()), upper: Some(last.clone()) }];
            let own = ArrayType { element: array.element.clone(), dimensions, layout: Layout::Explicit };
            (Type::Array(Arc::new(own)), Some(first.clone()))
        }
        _ => private::copy_type(planner, symbol, reduction.section.first(), &Symbols::new())?,
    };
    let is_small = trips::constant_count(planner.unit, &own).is_some_and(|count| count <= LOCAL_ELEMENTS);
    let interleaves = own.indexed().is_some_and(Type::is_scalar) && uses::only_indexed(body, symbol);
    let inner = &planner.effects(body).values_written | &declared_in(body);
    let sized = own.bounds_mut().into_iter().all(|bound| trips::known_at_launch(planner, bound, &inner));
    (sized && (own.as_array().is_some() || interleaves || (is_small && first.is_none()))).then_some((own, first))
}

fn identity(op: ReductionOp, like: &Expr) -> Expr {
    match op {
        ReductionOp::Sum if !matches!(like.ty, Type::Complex(_)) => {
            Expr::int(0, Type::INT, &like.place).convert(&like.ty)
        }
        _ => Expr::intrinsic(format!("{op:?}::identity"), Vec::new(), like.ty.clone(), &like.place),
    }
}

/// Makes a loop accumulate into new scalars instead of the `chosen` targets.
/// Returns the statements that start them, and those that add them to the targets after `finish`.
fn set_apart(
    planner: &mut Planner,
    stmt: &mut Stmt,
    chosen: impl Fn(&Planner, &LoopReduction) -> bool,
    finish: impl Fn(ReductionOp, &Expr) -> Option<Stmt>,
) -> (Vec<Stmt>, Vec<Stmt>) {
    let (mut before, mut finished, mut after) = (Vec::new(), Vec::new(), Vec::new());
    let StmtKind::Loop(counted) = &mut stmt.kind else { return (before, after) };
    let mut nested = vec![counted.id];
    walk(&counted.body, &mut |inner| nested.extend(inner.as_loop().map(|inner| inner.id)));
    for reduction in planner.loops[&counted.id].reductions.clone() {
        let parts = elements(planner, &reduction, &counted.body).filter(|_| chosen(planner, &reduction));
        let (Some(parts), Some(root)) = (parts, reduction.target.access()) else { continue };
        let (op, name) = (reduction.op, format!("{}_part", planner.unit.symbols[root.symbol].name));
        let mut replacements = Vec::new();
        for target in parts {
            let part = planner.hold(&name, identity(op, &target), &mut before);
            rewrite_exprs(&mut counted.body, &mut |expr| {
                if *expr == target {
                    *expr = Expr { place: expr.place.clone(), ..part.clone() };
                }
            });
            finished.extend(finish(op, &part));
            after.push(add_to(op, &target, &part));
            replacements.push((target, LoopReduction { target: part, section: Vec::new(), ..reduction.clone() }));
        }
        for id in &nested {
            let Some(facts) = planner.loops.get_mut(id) else { continue };
            for old in std::mem::take(&mut facts.reductions) {
                let replaced = |(target, _): &&(Expr, _)| old.target == reduction.target || old.target == *target;
                let new: Vec<_> = replacements.iter().filter(replaced).map(|(_, new)| new.clone()).collect();
                facts.reductions.extend(if new.is_empty() && old.target != reduction.target { vec![old] } else { new });
            }
        }
    }
    finished.extend(after);
    (before, finished)
}

fn add_to(op: ReductionOp, target: &Expr, part: &Expr) -> Stmt {
    let total = match op {
        ReductionOp::Sum if matches!(target.ty, Type::Real(_) | Type::Int(4 | 8)) => {
            Expr::binary(BinaryOp::Add, target.clone(), part.clone())
        }
        _ => {
            Expr::intrinsic(format!("{op:?}::apply"), vec![target.clone(), part.clone()], part.ty.clone(), &part.place)
        }
    };
    let update = Stmt::assign(target.clone(), total);
    if target.as_variable().is_some() {
        return update;
    }
    // The element need not exist if no iteration reached it.
    when(Expr::binary(BinaryOp::NotEqual, part.clone(), identity(op, part)), vec![update])
}

/// Leaves an outermost loop with reductions only into whole variables.
pub fn set_elements_apart(planner: &mut Planner, stmt: &mut Stmt) -> (Vec<Stmt>, Vec<Stmt>) {
    let is_part = |planner: &Planner, reduction: &LoopReduction| {
        let Expr { ty, .. } = &reduction.target;
        !reduction.target.as_variable().is_some_and(|s| ty.is_scalar() && !ty.is_pointer() && planner.is_value(s))
    };
    set_apart(planner, stmt, is_part, |_, _| None)
}

/// Totals what a loop shared by a team's threads accumulates, unless the whole kernel does.
pub fn combine_over_team(planner: &mut Planner, stmt: &mut Stmt, outermost: &Loop) -> (Vec<Stmt>, Vec<Stmt>) {
    let is_own = |planner: &Planner, reduction: &LoopReduction| !is_among(reduction, &planner.loops[&outermost.id]);
    let own =
        stmt.as_loop().iter().flat_map(|counted| planner.loops[&counted.id].reductions.clone()).collect::<Vec<_>>();
    for reduction in own {
        if is_own(planner, &reduction) {
            remark(planner, &reduction, &stmt.place, "the threads of each team");
        }
    }
    set_apart(planner, stmt, is_own, |op, part| {
        let total = Expr::intrinsic(format!("team_total<{op:?}>"), vec![part.clone()], part.ty.clone(), &part.place);
        Some(Stmt::assign(part.clone(), total))
    })
}

pub fn combine_over_kernel(planner: &mut Planner, piece: &mut Piece, outermost: &Loop) {
    let reductions = planner.loops[&outermost.id].reductions.clone();
    combine(planner, piece, &reductions, &outermost.body);
}

pub fn combine(planner: &mut Planner, piece: &mut Piece, reductions: &[LoopReduction], original: &[Stmt]) {
    let named = planner.unit.named(&piece.body);
    for reduction in reductions {
        let Some(symbol) = reduction.target.as_variable().filter(|symbol| named.contains(symbol)) else { continue };
        if piece.reductions.iter().any(|known| known.symbol == symbol) {
            continue;
        }
        remark(planner, reduction, &piece.place, "all threads");
        let (mut own, mut first) = (symbol, None);
        if let Some((ty, from)) = own_array(planner, reduction, original) {
            let name = planner.unit.symbols[symbol].name.clone();
            (own, first) = (planner.unit.temporary(name, ty, &piece.place), from);
            let renamed = BTreeMap::from([(symbol, planner.unit.variable(own, &piece.place))]);
            planner.unit.substitute(&mut piece.body, &renamed);
        } else if !reduction.target.ty.is_scalar() {
            let message =
                format!("`{}` cannot be reduced over gangs that each run the whole region", planner.spelling(symbol));
            planner.diagnostics.push(Diagnostic::error("unsupported-type", &piece.place, message));
        }
        piece.reductions.push(KernelReduction { op: reduction.op, symbol, own, first });
    }
}

fn remark(planner: &mut Planner, reduction: &LoopReduction, place: &Place, over: &str) {
    let name = reduction.target.access().map(|access| planner.spelling(access.symbol)).unwrap_or_default();
    let name = name.strip_suffix("_part").unwrap_or(&name);
    let kind = format!("{:?}", reduction.op).to_lowercase();
    let found = if reduction.declared { "" } else { ", with no clause" };
    planner.remark(Topic::Reduction, place, format!("{name} is a {kind} reduction over {over}{found}"));
}
