//! Recognises statements that accumulate into a variable or an element.

use super::effects::has_call;
use crate::ir::{BinaryOp, Expr, ExprKind, ReductionOp, Stmt, StmtKind, Type};

/// An accumulation, with the occurrences of its target that belong to it.
#[derive(Clone)]
pub struct Update<'a> {
    pub op: ReductionOp,
    occurrences: Vec<&'a Expr>,
}

impl<'a> Update<'a> {
    pub fn covers(&self, expr: &Expr) -> bool {
        self.occurrences.iter().any(|occurrence| std::ptr::eq(*occurrence, expr))
    }

    pub fn of(stmt: &'a Stmt) -> Option<Update<'a>> {
        match &stmt.kind {
            StmtKind::Assign { target, value } => Update::of_assignment(target, value),
            StmtKind::Atomic(atomic) if atomic.capture.is_none() => {
                Update::of_assignment(&atomic.target, atomic.value.as_ref()?)
            }
            StmtKind::If { condition, then, otherwise } if otherwise.is_empty() => {
                let mut statements = then.iter().filter(|stmt| !matches!(stmt.kind, StmtKind::Comment(_)));
                let (StmtKind::Assign { target, value }, None) = (&statements.next()?.kind, statements.next()) else {
                    return None;
                };
                let mut update = extreme(condition, target, value, true)?;
                update.occurrences.push(target);
                Some(update)
            }
            _ => None,
        }
    }

    fn of_assignment(target: &'a Expr, value: &'a Expr) -> Option<Update<'a>> {
        if !target.ty.is_scalar() || target.ty.is_pointer() {
            return None;
        }
        let mut occurrences = vec![target];
        let op = chain(value, target, &mut occurrences)??;
        Some(Update { op, occurrences })
    }
}

/// Finds the target among the operands of one associative operator. `Some(None)` is the target itself.
fn chain<'a>(value: &'a Expr, target: &Expr, found: &mut Vec<&'a Expr>) -> Option<Option<ReductionOp>> {
    if value == target {
        found.push(value);
        return Some(None);
    }
    let (op, operands) = match &value.kind {
        ExprKind::Convert(operand) => {
            let op = chain(operand, target, found)?;
            let logical = op.is_none_or(is_logical) && (is_truth(&value.ty) || is_truth(&operand.ty));
            return (logical || same_class(&value.ty, &operand.ty)).then_some(op);
        }
        // C's `x != 0` as an operand of `&&`.
        ExprKind::Binary(BinaryOp::NotEqual, left, right) if right.unconverted().kind == ExprKind::Int(0) => {
            if left.unconverted() != target || left.ty == Type::Bool {
                return None;
            }
            return chain(left, target, found);
        }
        ExprKind::Binary(op, left, right) => {
            let operands = if *op == BinaryOp::Subtract { vec![&**left] } else { vec![&**left, &**right] };
            (operator(*op, &left.ty)?, operands)
        }
        ExprKind::Intrinsic { name, arguments } => match name.trim_end_matches(['f', 'l']) {
            "fmax" => (ReductionOp::Max, arguments.iter().collect()),
            "fmin" => (ReductionOp::Min, arguments.iter().collect()),
            _ => return None,
        },
        ExprKind::Select { condition, then, otherwise } => return choice(condition, [then, otherwise], target, found),
        _ => return None,
    };
    let fits = match op {
        _ if is_logical(op) => !has_call(value),
        ReductionOp::Max | ReductionOp::Min => operands.iter().all(|operand| keeps_order(operand, target)),
        _ => same_class(&value.ty, &target.ty),
    };
    let holds_target = |operand: &&&Expr| operand.any(&|part| part == target);
    let inner = chain(operands.iter().find(holds_target)?, target, found)?;
    (fits && inner.is_none_or(|inner| inner == op)).then_some(Some(op))
}

/// `a > m ? a : m`, or `c ? s + x : s`.
fn choice<'a>(
    condition: &'a Expr,
    [then, otherwise]: [&'a Expr; 2],
    target: &Expr,
    found: &mut Vec<&'a Expr>,
) -> Option<Option<ReductionOp>> {
    for (kept, candidate, taken_if) in [(otherwise, then, true), (then, otherwise, false)] {
        if kept.unconverted() == target
            && let Some(update) = extreme(condition, target, candidate, taken_if)
        {
            found.extend(update.occurrences);
            found.push(kept.unconverted());
            return Some(Some(update.op));
        }
    }
    match (chain(then, target, found)?, chain(otherwise, target, found)?) {
        (Some(first), Some(second)) if first != second => None,
        (first, second) => first.or(second).map(Some),
    }
}

/// Whether `target` takes the value of `candidate` only when that is the larger, or only when it is the smaller.
fn extreme<'a>(condition: &'a Expr, target: &Expr, candidate: &Expr, taken_if: bool) -> Option<Update<'a>> {
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    let left_is_larger = match op {
        BinaryOp::Greater | BinaryOp::GreaterEqual => taken_if,
        BinaryOp::Less | BinaryOp::LessEqual => !taken_if,
        BinaryOp::And if taken_if && !has_call(right) => {
            return extreme(right, target, candidate, true).or_else(|| extreme(left, target, candidate, true));
        }
        _ => return None,
    };
    let (old, new, takes_larger) =
        if right.unconverted() == target { (right, left, left_is_larger) } else { (left, right, !left_is_larger) };
    let same_value = **new == *candidate || new.unconverted() == candidate.unconverted() && keeps_order(new, target);
    let fits = same_value && keeps_order(new, target) && !target.ty.is_pointer() && old.unconverted() == target;
    let op = if takes_larger { ReductionOp::Max } else { ReductionOp::Min };
    fits.then(|| Update { op, occurrences: vec![old.unconverted()] })
}

/// Whether converting an operand to the target's type leaves the larger of two values the larger.
fn keeps_order(operand: &Expr, target: &Expr) -> bool {
    let reals = matches!((&operand.ty, &target.ty), (Type::Real(_), Type::Real(_)));
    reals || operand.ty == target.ty || operand.unconverted().ty == target.ty
}

fn operator(op: BinaryOp, operands: &Type) -> Option<ReductionOp> {
    Some(match op {
        BinaryOp::Add | BinaryOp::Subtract => ReductionOp::Sum,
        BinaryOp::Multiply => ReductionOp::Product,
        BinaryOp::Max => ReductionOp::Max,
        BinaryOp::Min => ReductionOp::Min,
        BinaryOp::BitAnd => ReductionOp::BitAnd,
        BinaryOp::BitOr => ReductionOp::BitOr,
        BinaryOp::BitXor => ReductionOp::BitXor,
        BinaryOp::And => ReductionOp::And,
        BinaryOp::Or => ReductionOp::Or,
        BinaryOp::Equal if *operands == Type::Bool => ReductionOp::Equivalent,
        BinaryOp::NotEqual if *operands == Type::Bool => ReductionOp::NotEquivalent,
        _ => return None,
    })
}

fn is_logical(op: ReductionOp) -> bool {
    matches!(op, ReductionOp::And | ReductionOp::Or | ReductionOp::Equivalent | ReductionOp::NotEquivalent)
}

fn is_truth(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Logical(_))
}

fn same_class(a: &Type, b: &Type) -> bool {
    a.is_integer() && b.is_integer() || std::mem::discriminant(a) == std::mem::discriminant(b) && !is_truth(a)
}
