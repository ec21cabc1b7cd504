//! Makes one assignment of two branches that differ in one operand, as those of a symmetric product do.

use super::planner::is_comment;
use crate::ir::*;
use itertools::Itertools;

/// Merges the branches of each statement of `body` whose condition passes a test.
pub fn merge(body: &mut [Stmt], suits: &impl Fn(&Expr) -> bool) {
    for stmt in body {
        if let StmtKind::If { condition, then, otherwise } = &stmt.kind
            && suits(condition)
            && let Some(((target, chosen), (other_target, other))) =
                sole_assignment(then).zip(sole_assignment(otherwise))
            && target == other_target
            && target.ty.is_scalar()
        {
            stmt.kind = StmtKind::Assign { target: target.clone(), value: either(condition, chosen, other) };
        }
    }
}

fn sole_assignment(body: &[Stmt]) -> Option<(&Expr, &Expr)> {
    match &body.iter().filter(|stmt| !is_comment(stmt)).exactly_one().ok()?.kind {
        StmtKind::Assign { target, value } => Some((target, value)),
        _ => None,
    }
}

/// `condition ? then : otherwise`, with the choice as far inside as it can go.
fn either(condition: &Expr, then: &Expr, otherwise: &Expr) -> Expr {
    use BinaryOp::{Add, Multiply, Subtract};
    let (ours, theirs) = (then.operands(), otherwise.operands());
    let differing = ours.iter().zip(&theirs).positions(|(a, b)| a != b).exactly_one().ok();
    // Other operations, such as a power, may round differently when an operand is no longer a constant.
    let is_arithmetic = matches!(
        then.kind,
        ExprKind::Binary(Add | Subtract | Multiply, ..) | ExprKind::Unary(UnaryOp::Negate, _) | ExprKind::Convert(_)
    );
    if let Some(at) = differing.filter(|at| is_arithmetic && ours[*at].ty.is_number() && ours[*at].ty == theirs[*at].ty)
    {
        let with = |operand: Expr| {
            let mut copy = then.clone();
            *copy.operands_mut()[at] = operand;
            copy
        };
        if with(theirs[at].clone()) == *otherwise {
            return with(either(condition, ours[at], theirs[at]));
        }
    }
    let [condition, then, otherwise] = [condition, then, otherwise].map(|part| Box::new(part.clone()));
    let (ty, place) = (then.ty.clone(), then.place.clone());
    Expr::new(ExprKind::Select { condition, then, otherwise }, ty, &place)
}
