//! Recognises the tiled loops that the matrix units can run.

use super::Operand;
use super::planner::is_comment;
use crate::ir::*;
use std::collections::BTreeMap;

/// The variable to which the loop adds the product of its two operands, if it does nothing else. If it subtracts the
/// product, an operand takes the sign.
pub fn sum(inner: &Loop, operands: &mut [Operand]) -> Option<SymbolId> {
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
    let adds = products.iter().any(|product| both_orders(BinaryOp::Add, target, product).contains(&value));
    let subtracts =
        products.into_iter().any(|product| Expr::binary(BinaryOp::Subtract, target.clone(), product) == value);
    let are_doubles = [target, &a.value, &b.value].iter().all(|part| part.ty == Type::Real(8));
    let sum = target.as_variable().filter(|_| are_doubles && (adds || subtracts))?;
    if subtracts {
        a.value = Expr::unary(UnaryOp::Negate, a.value.clone());
    }
    Some(sum)
}
