//! Recognises a loop that only counts into elements that the data choose, as a histogram does.
//!
//! Whole numbers, or equal terms, give the same bits in any order. The iterations need only add atomically.

use super::effects::has_call;
use super::loops::Study;
use super::overlap::root;
use super::trace::{Object, Reference};
use super::{LoopFacts, Obstacle, Order, Symbols};
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

/// The atomic form of a statement that adds to an element of `array`.
pub fn as_count(stmt: &Stmt, array: SymbolId) -> Option<Atomic> {
    let StmtKind::Assign { target, value } = &stmt.kind else { return None };
    let is_element = |access: Access| access.symbol == array && access.path.iter().all(|s| matches!(s, Step::Index(_)));
    let is_word = matches!(target.ty, Type::Int(4 | 8) | Type::Unsigned(4 | 8) | Type::Real(4 | 8));
    (is_word && target.access().is_some_and(is_element) && !has_call(value)).then_some(())?;
    let atomic = Atomic { target: target.clone(), value: Some(value.clone()), capture: None };
    matches!(atomic.simple_update(), Some((BinaryOp::Add, _))).then_some(atomic)
}

impl Study<'_, '_> {
    pub(super) fn only_counts(&self, object: Object, references: &[&Reference]) -> bool {
        let (unit, array) = (self.trace.unit, object.symbol);
        let is_shared =
            self.context.region.is_some() && !self.trace.declared.contains_key(&array) && !self.is_gang_private(object);
        let is_addition = |used: &&Reference| {
            used.update == Some(ReductionOp::Sum)
                && !used.in_call
                && used.owner == 0
                && used.location.pointer.is_none()
                && used.expr.and_then(root) == Some(array)
        };
        let (mut terms, mut has_other_use) = (Vec::new(), false);
        walk(&self.counted.source.body, &mut |stmt| match as_count(stmt, array) {
            Some(atomic) => terms.extend(atomic.simple_update().map(|(_, term)| term)),
            None => has_other_use |= stmt.parts().0.iter().any(|expr| expr.mentions(array)),
        });
        // The device's atomic addition takes a subnormal `float` for zero, which these terms would hide anyway.
        let is_large_constant = |term: &Expr| match &term.unconverted().kind {
            ExprKind::Real(digits) => digits.parse::<f64>().is_ok_and(|value| value >= 1.0),
            _ => term.unconverted().constant(unit).is_some_and(|value| value != 0),
        };
        let has_one_result =
            |term: &Expr| term.ty.is_integer() || (is_large_constant(term) && terms.iter().all_equal());
        is_shared && !has_other_use && references.iter().all(is_addition) && terms.iter().all(has_one_result)
    }
}

/// Keeps in order the loops that count into an array of which threads may have copies. Those take no atomics.
pub(super) fn exclude_copies(loops: &mut BTreeMap<LoopId, LoopFacts>) {
    if loops.values().all(|facts| facts.counted.is_empty()) {
        return;
    }
    let reduced = loops.values().flat_map(|facts| &facts.reductions).filter_map(|it| it.target.as_variable());
    let copied: Symbols = loops.values().flat_map(|facts| &facts.private).copied().chain(reduced).collect();
    for facts in loops.values_mut().filter(|facts| !matches!(facts.order, Order::Sequential(_))) {
        if let Some((&symbol, place)) = facts.counted.iter().find(|(array, _)| copied.contains(array)) {
            let (write, other) = (place.clone(), place.clone());
            facts.order = Order::Sequential(Obstacle::Dependence { symbol, write, other, certain: false });
        }
    }
}
