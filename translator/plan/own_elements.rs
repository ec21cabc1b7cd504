//! Whether each point of a parallel nest keeps to its own elements of an array, so that loops may be joined or swapped.

use super::elements;
use super::planner::Planner;
use crate::analysis::{Stride, Symbols, stride};
use crate::ir::*;

/// Statements that run at the points of a nest, with their subscripts spelt out in its indices.
pub struct Part {
    pub body: Vec<Stmt>,
    /// Whether it runs at every point, and its points are independent.
    pub is_whole: bool,
}

/// `varying` is what may change within a point, or from one part to the next.
pub fn are_apart(planner: &Planner, indices: &[SymbolId], parts: &[Part], array: SymbolId, varying: &Symbols) -> bool {
    let unit = &*planner.unit;
    let mut elements: Vec<&Expr> = Vec::new();
    for part in parts {
        walk_exprs(&part.body, &mut |expr| {
            let is_element = expr.ty.indexed().is_none() && expr.access().is_some_and(|access| access.symbol == array);
            elements.extend(Some(expr).filter(|expr| is_element && !elements.contains(expr)));
        });
    }
    let has_members = |element: &&Expr| {
        element.access().is_some_and(|access| access.path.iter().any(|step| !matches!(step, Step::Index(_))))
    };
    let [element, others @ ..] = &elements[..] else { return false };
    if !others.is_empty() && elements.iter().any(has_members) {
        return false;
    }
    let subscripts = elements::subscripts(element);
    let is_fixed = |subscript: &Expr| planner.host_can_evaluate(subscript) && subscript.named().is_disjoint(varying);
    let tells_apart = |index: &SymbolId| {
        subscripts.iter().enumerate().any(|(position, subscript)| {
            is_fixed(subscript)
                && matches!(stride(unit, subscript, *index), Stride::Constant(_))
                && indices.iter().all(|other| other == index || !subscript.mentions(*other))
                && others.iter().all(|other| elements::subscripts(other).get(position) == Some(subscript))
        })
    };
    // Independent iterations that all store to `a[j*n + i]` must store to different elements.
    let always_stores = |part: &Part| {
        let is_the_store = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Assign { target, .. } if target == *element);
        part.is_whole && !any_stmt(&part.body, &elements::is_jump) && part.body.iter().any(is_the_store)
    };
    let moves_with = |index: &SymbolId| {
        subscripts.iter().any(|s| matches!(stride(unit, s, *index), Stride::Constant(_) | Stride::Symbolic))
    };
    indices.iter().all(tells_apart)
        || (others.is_empty()
            && subscripts.iter().all(|subscript| is_fixed(subscript))
            && indices.iter().all(moves_with)
            && parts.iter().any(always_stores))
}
