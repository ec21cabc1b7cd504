//! Respells a nest so that the passes that stage its operands can see them: functions written out, C's row pointers
//! replaced by the rows, tests of an index made bounds, and a loop that counts through a rectangle made two. The nest's
//! other kernels keep its spelling.

use super::planner::Planner;
use super::{formulas, guards, nest, uses, vector_functions};
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

pub fn of(planner: &mut Planner, stmt: &Stmt) -> Stmt {
    let mut plain = formulas::written_out(planner.unit, std::slice::from_ref(stmt)).swap_remove(0);
    plain.parts_mut().1.into_iter().for_each(|body| vector_functions::write_out(planner, body));
    if planner.unit.language == Language::C {
        drop_row_pointers(planner, &mut plain);
    }
    guards::into_bounds(planner, &mut plain);
    plain
}

fn drop_row_pointers(planner: &Planner, nest: &mut Stmt) {
    let whole = std::slice::from_ref(&*nest);
    let mut targets = Vec::new();
    walk(whole, &mut |stmt| {
        if let StmtKind::Assign { target, .. } = &stmt.kind {
            targets.extend(target.ty.is_pointer().then(|| target.as_variable()));
        }
    });
    let Some(facts) = nest.as_loop().and_then(|outer| planner.loops.get(&outer.id)) else { return };
    let has_labels = any_stmt(whole, &|stmt| matches!(stmt.kind, StmtKind::Label(_)));
    if targets.contains(&None) || has_labels || !called_in(whole).is_empty() {
        return;
    }
    let own = &declared_in(whole) | &(&facts.private - &facts.last_values);
    let is_set_once = |pointer: &SymbolId| targets.iter().filter(|target| **target == Some(*pointer)).count() == 1;
    for pointer in targets.iter().flatten().copied().filter(|p| own.contains(p) && is_set_once(p)).rev().collect_vec() {
        let mut trial = nest.clone();
        walk_mut(std::slice::from_mut(&mut trial), &mut |stmt| {
            stmt.parts_mut().1.into_iter().for_each(|body| replace_pointer(planner, body, pointer));
        });
        let mut is_named = false;
        walk_exprs(std::slice::from_ref(&trial), &mut |expr| is_named |= expr.as_variable() == Some(pointer));
        if !is_named {
            *nest = trial;
        }
    }
}

/// Drops the pointer's declaration and assignment from one list of statements, and respells its later elements.
fn replace_pointer(planner: &Planner, body: &mut Vec<Stmt>, pointer: SymbolId) {
    body.retain(|stmt| !matches!(stmt.kind, StmtKind::Declare(symbol) if symbol == pointer));
    let value_given = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Assign { target, value } if target.as_variable() == Some(pointer) => Some(value.clone()),
        _ => None,
    };
    let Some((position, value)) = body.iter().enumerate().find_map(|(at, stmt)| Some((at, value_given(stmt)?))) else {
        return;
    };
    let later = &mut body[position + 1..];
    if !value.named().is_disjoint(&planner.effects(later).values_written) || !uses::only_indexed(later, pointer) {
        return;
    }
    rewrite_exprs(later, &mut |expr| {
        if let ExprKind::Index { base, subscripts } = &expr.kind
            && base.as_variable() == Some(pointer)
            && let Some(element) = element_after(planner, &value, subscripts[0].clone()).filter(|e| e.ty == expr.ty)
        {
            *expr = Expr { place: expr.place.clone(), ..element };
        }
    });
    body.remove(position);
}

/// `address[subscript]`, as an element of the array that the address is in.
pub fn element_after(planner: &Planner, address: &Expr, subscript: Expr) -> Option<Expr> {
    let further = |base: &Expr, offset: &Expr, subscript: Expr| {
        let sum = Expr::binary(BinaryOp::Add, offset.clone().convert(&Type::LONG), subscript.convert(&Type::LONG));
        element_after(planner, base, sum).filter(|_| planner.host_can_evaluate(offset))
    };
    match &address.kind {
        ExprKind::Convert(inner) if inner.ty.indexed() == address.ty.indexed() => {
            element_after(planner, inner, subscript)
        }
        ExprKind::Binary(BinaryOp::Add, base, offset) if offset.ty.is_integer() => further(base, offset, subscript),
        ExprKind::Address(first) => match &first.kind {
            ExprKind::Index { base, subscripts } => further(base, &subscripts[0], subscript),
            _ => None,
        },
        _ => {
            let is_fixed = |step: &Step| matches!(step, Step::Index([at]) if planner.host_can_evaluate(at));
            let ty = address.ty.indexed().filter(|_| address.access().is_some_and(|a| a.path.iter().all(is_fixed)))?;
            let kind = ExprKind::Index { base: Box::new(address.clone()), subscripts: vec![subscript] };
            Some(Expr::new(kind, ty.clone(), &address.place))
        }
    }
}

/// Two loops for `for (t = 0; t < rows * columns; t++)`, if its body takes `t` apart. They are the same only where both
/// counts are positive.
pub fn as_rectangle(planner: &mut Planner, stmt: &Stmt) -> Option<Stmt> {
    let flat = stmt.as_loop().filter(|counted| nest::can_spread(planner, counted))?;
    let (index, place) = (planner.unit.variable(flat.index, &stmt.place), &stmt.place);
    let ExprKind::Binary(BinaryOp::Multiply, left, right) = &flat.limit.kind else { return None };
    let part = |op, columns: &Expr| Expr::binary(op, index.clone(), columns.clone());
    let is_used = |wanted: Expr| any_stmt(&flat.body, &|s| s.parts().0.iter().any(|e| e.any(&|part| *part == wanted)));
    let (rows, columns) =
        [(left, right), (right, left)].into_iter().find(|(_, c)| is_used(part(BinaryOp::Divide, c)))?;
    let mut facts = planner.loops[&flat.id].clone();
    let is_plain = matches!(index.ty, Type::Int(4 | 8) | Type::Unsigned(8))
        && index.ty == flat.limit.ty
        && (flat.start.constant(planner.unit), flat.step.constant(planner.unit)) == (Some(0), Some(1))
        && flat.end == LoopEnd::Below
        && facts.last_values.is_empty()
        && planner.host_can_evaluate(&flat.limit)
        && flat.limit.named().is_disjoint(&planner.effects_of(stmt).values_written);
    is_plain.then_some(())?;

    let indices = ["row", "column"].map(|name| planner.unit.temporary(name, index.ty.clone(), place));
    let [row, column] = indices.map(|symbol| planner.unit.variable(symbol, place));
    let (ids, mut body) = ([planner.unit.new_loop(), planner.unit.new_loop()], flat.body.clone());
    rewrite_exprs(&mut body, &mut |expr| match expr {
        _ if *expr == part(BinaryOp::Divide, columns) => *expr = row.clone(),
        _ if *expr == part(BinaryOp::Remainder, columns) => *expr = column.clone(),
        _ => {}
    });
    let whole = Expr::binary(BinaryOp::Add, Expr::binary(BinaryOp::Multiply, row, (**columns).clone()), column);
    planner.unit.substitute(&mut body, &BTreeMap::from([(flat.index, whole)]));
    walk_mut(&mut body, &mut |inner| {
        if matches!(inner.kind, StmtKind::Cycle(id) if id == flat.id) {
            inner.kind = StmtKind::Cycle(ids[1]);
        }
    });
    facts.private.remove(&flat.index);
    for (depth, count) in [rows, columns].into_iter().enumerate().rev() {
        let (id, index, limit) = (ids[depth], indices[depth], (**count).clone());
        planner.loops.insert(id, facts.clone());
        let counted = Loop { id, index, owns_index: true, limit, body, ..flat.clone() };
        body = vec![Stmt::new(StmtKind::Loop(Box::new(counted)), place)];
    }
    body.pop()
}
