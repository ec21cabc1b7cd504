//! Finds the products in a tile's inner loop: factors that can be applied while staging, and sums for the matrix units.

use super::planner::{Planner, is_comment};
use super::{Operand, trips};
use crate::analysis::Symbols;
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

/// `alpha * element`, if that is all that `body` does with a real element. It is then computed once for a whole row.
pub fn scaled(planner: &Planner, body: &[Stmt], element: &Expr, varying: &Symbols) -> Option<Expr> {
    let (mut uses, mut products) = (0, Vec::new());
    walk_exprs(body, &mut |expr| {
        uses += usize::from(expr == element);
        if let ExprKind::Binary(BinaryOp::Multiply, left, right) = &expr.kind {
            let scales = |a: &Expr, b: &Expr| a == element && trips::known_at_launch(planner, b, varying);
            products.extend((scales(left, right) || scales(right, left)).then_some(expr));
        }
    });
    let is_all = matches!(element.ty, Type::Real(_)) && products.len() == uses;
    products.into_iter().all_equal_value().ok().filter(|_| is_all).cloned()
}

/// The variable to which the loop adds the product of its two operands, if it does nothing else.
pub fn sum(inner: &Loop, operands: &[Operand]) -> Option<SymbolId> {
    let [a, b] = operands else { return None };
    let does_work = |stmt: &&Stmt| !is_comment(stmt) && !matches!(stmt.kind, StmtKind::Declare(_));
    let (own, mut copies, mut update) = (declared_in(&inner.body), BTreeMap::new(), None);
    for stmt in inner.body.iter().filter(does_work) {
        let (StmtKind::Assign { target, value }, None) = (&stmt.kind, &update) else { return None };
        let mut value = value.clone();
        value.substitute(&copies);
        match target.as_variable().filter(|symbol| own.contains(symbol)) {
            Some(copy) => _ = copies.insert(copy, value),
            None => update = Some((target, value)),
        }
    }
    let (target, value) = update?;
    let both_orders =
        |op, a: &Expr, b: &Expr| [Expr::binary(op, a.clone(), b.clone()), Expr::binary(op, b.clone(), a.clone())];
    let products = both_orders(BinaryOp::Multiply, &a.value, &b.value);
    let is_it = products.iter().any(|product| both_orders(BinaryOp::Add, target, product).contains(&value));
    target.as_variable().filter(|_| is_it && [target, &a.value, &b.value].iter().all(|part| part.ty == Type::Real(8)))
}
