//! Turns a test of a loop's index that guards its whole body, as in `if (k <= i)`, into a bound of the loop.

use super::affine::Affine;
use super::planner::{Planner, is_comment};
use super::trips;
use crate::analysis::Symbols;
use crate::ir::*;

/// Rewrites the innermost loops of a nest.
pub fn into_bounds(planner: &Planner, nest: &mut Stmt) {
    let mut indices = Symbols::new();
    walk(std::slice::from_ref(nest), &mut |stmt| indices.extend(stmt.as_loop().map(|counted| counted.index)));
    for body in nest.parts_mut().1 {
        walk_mut(body, &mut |stmt| {
            if let Some(counted) = stmt.as_loop().and_then(|counted| narrowed(planner, counted, &indices)) {
                stmt.kind = StmtKind::Loop(Box::new(counted));
            }
        });
    }
}

fn narrowed(planner: &Planner, counted: &Loop, indices: &Symbols) -> Option<Loop> {
    let position = counted.body.iter().position(|stmt| !is_comment(stmt))?;
    let (StmtKind::If { condition, then, otherwise }, rest) =
        (&counted.body[position].kind, &counted.body[position + 1..])
    else {
        return None;
    };
    let skips = matches!(then[..], [Stmt { kind: StmtKind::Cycle(id), .. }] if id == counted.id);
    let is_plain = otherwise.is_empty()
        && (skips || rest.iter().all(is_comment))
        && counted.step.constant(planner.unit) == Some(1)
        && counted.end != LoopEnd::Above
        && !planner.leaves_index(counted)
        && !any_stmt(&counted.body, &|stmt| stmt.as_loop().is_some());
    let margins = margins(is_plain.then_some(condition)?, !skips)?;
    let body = [&counted.body[..position], if skips { &[] } else { then }, rest].concat();
    let index = planner.unit.variable(counted.index, &condition.place);
    let mut changing = &planner.effects(&counted.body).values_written | &declared_in(&counted.body);
    changing.insert(counted.index);
    let mut result = Loop { body, ..counted.clone() };
    for margin in margins {
        let (factor, others) = margin.split(&index);
        let (bound, op, value) = match factor {
            1 => (&mut result.start, BinaryOp::Max, Affine::default().plus(-1, &others)),
            -1 => (&mut result.limit, BinaryOp::Min, others.plus(-1, &Affine::number(counted.end.offset()))),
            _ => return None,
        };
        // Any other variable might hold the largest integer, to stand for no limit, and overflow in a bound.
        let is_steady = |term: &Expr| {
            term.ty == index.ty
                && term.as_variable().is_some_and(|symbol| indices.contains(&symbol))
                && trips::known_at_launch(planner, term, &changing)
        };
        (bound.ty == index.ty && value.terms.iter().all(|(term, _)| is_steady(term))).then_some(())?;
        *bound = Expr::binary(op, bound.clone(), value.to_expr(&index.ty, &index.place));
    }
    Some(result)
}

/// Sums that are all at least zero exactly if the condition has this outcome.
fn margins(condition: &Expr, outcome: bool) -> Option<Vec<Affine>> {
    use BinaryOp::*;
    let ExprKind::Binary(op, left, right) = &condition.kind else { return None };
    let (greater, less) = match (op, outcome) {
        (And, true) | (Or, false) => return Some([margins(left, outcome)?, margins(right, outcome)?].concat()),
        (Greater | GreaterEqual, true) | (Less | LessEqual, false) => (left, right),
        (Less | LessEqual, true) | (Greater | GreaterEqual, false) => (right, left),
        _ => return None,
    };
    let is_strict = matches!(op, Less | Greater) == outcome;
    Some(vec![Affine::of(greater)?.plus(-1, &Affine::of(less)?).plus(-1, &Affine::number(is_strict.into()))])
}
