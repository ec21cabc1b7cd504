//! Which of a region's results may depend on the order in which its atomics run.

use super::planner::Planner;
use crate::analysis::{Effects, Symbols};
use crate::ir::*;
use std::collections::BTreeMap;

/// The operator of an update whose order among its like does not matter to its target, but for rounding.
fn commuting_operator(atomic: &Atomic) -> Option<BinaryOp> {
    use BinaryOp::*;
    let value = atomic.value.as_ref()?.unconverted();
    let ExprKind::Binary(op, left, right) = &value.kind else { return None };
    let is_target = |side: &Expr| *side.unconverted() == atomic.target;
    let is_truth = matches!(atomic.target.ty, Type::Bool | Type::Logical(_));
    let commutes = match op {
        Add | Multiply | Max | Min | BitAnd | BitOr | BitXor => !is_truth && (is_target(left) || is_target(right)),
        Subtract => !is_truth && is_target(left),
        And | Or | Equal | NotEqual => is_truth && (is_target(left) || is_target(right)),
        _ => false,
    };
    let truncates = atomic.target.ty.is_integer() && !value.ty.is_integer();
    (commutes && !truncates).then_some(if *op == Subtract { Add } else { *op })
}

/// For each variable that atomics update, the one commuting operator that they all use, if there is one.
type Operators = BTreeMap<Option<SymbolId>, Option<BinaryOp>>;

fn root(atomic: &Atomic) -> Option<SymbolId> {
    atomic.target.access().map(|access| access.symbol)
}

fn atomics<'a>(bodies: &[&'a [Stmt]]) -> Vec<&'a Atomic> {
    let mut atomics = Vec::new();
    for body in bodies {
        walk(body, &mut |stmt| {
            if let StmtKind::Atomic(atomic) = &stmt.kind {
                atomics.push(&**atomic);
            }
        });
    }
    atomics
}

struct Spread<'a> {
    planner: &'a Planner<'a>,
    operators: Operators,
    affected: Symbols,
}

impl Spread<'_> {
    fn uses_affected(&self, exprs: &[&Expr]) -> bool {
        exprs.iter().any(|expr| {
            let Effects { named, values_read, contents_read, .. } =
                self.planner.facts.effects_of_expr(self.planner.unit, expr);
            named.iter().chain(&values_read).chain(&contents_read).any(|symbol| self.affected.contains(symbol))
        })
    }

    /// `None` if anything may be affected from here on.
    fn affect(&mut self, stmt: &Stmt) -> Option<()> {
        let is_jump = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Exit(_) | StmtKind::Cycle(_) | StmtKind::Goto(_));
        let effects = self.planner.effects_of(stmt);
        self.affected.extend(effects.values_written.iter().chain(&effects.contents_written));
        if let StmtKind::Alias { name, .. } | StmtKind::Declare(name) = stmt.kind {
            self.affected.insert(name);
        }
        (!effects.writes_unknown && !any_stmt(std::slice::from_ref(stmt), &is_jump)).then_some(())
    }

    fn through(&mut self, body: &[Stmt]) -> Option<()> {
        for stmt in body {
            let (exprs, inner) = stmt.parts();
            let StmtKind::Atomic(atomic) = &stmt.kind else {
                if self.uses_affected(&exprs) {
                    self.affect(stmt)?;
                }
                inner.into_iter().try_for_each(|body| self.through(body))?;
                continue;
            };
            let assign = |target: &Expr| {
                let kind = StmtKind::Assign { target: target.clone(), value: target.clone() };
                Stmt { kind, place: stmt.place.clone() }
            };
            if let Some(capture) = &atomic.capture {
                self.affect(&assign(&capture.into))?;
            }
            if let Some(value) = &atomic.value
                && (self.operators[&root(atomic)].is_none() || self.uses_affected(&[&atomic.target, value]))
            {
                self.affect(&assign(&atomic.target))?;
            }
        }
        Some(())
    }
}

/// `routines` are the bodies of those that the region reaches. `None` if any result may.
pub fn affected(planner: &Planner, routines: &[&[Stmt]]) -> Option<Symbols> {
    let (own, in_routines) = (atomics(&[&planner.region.body]), atomics(routines));
    let mut operators = Operators::new();
    for atomic in own.iter().chain(&in_routines).filter(|atomic| atomic.value.is_some()) {
        let op = commuting_operator(atomic);
        operators.entry(root(atomic)).and_modify(|known| *known = known.filter(|_| *known == op)).or_insert(op);
    }
    let is_ordered =
        |atomic: &&Atomic| atomic.capture.is_some() || operators.get(&root(atomic)).is_none_or(Option::is_none);
    if in_routines.iter().any(is_ordered) {
        return None;
    }
    let has_any = own.iter().any(is_ordered);
    let mut spread = Spread { planner, operators, affected: Symbols::new() };
    let mut known = has_any.then_some(usize::MAX);
    while known.is_some_and(|known| known != spread.affected.len()) {
        known = Some(spread.affected.len());
        spread.through(&planner.region.body)?;
    }
    Some(spread.affected)
}
