//! The highest subscript that regions give each dimension of a C array.

use crate::ir::{BinaryOp, Expr, ExprKind, Loop, LoopEnd, Stmt, StmtKind, Unit};
use crate::ir::{SymbolId, UnaryOp};
use itertools::iproduct;
use std::collections::BTreeMap;

const MOST_TERMS: usize = 32;

/// A sum of products of variables, with their coefficients. Variables are taken to be sizes, so not negative.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum(BTreeMap<Vec<SymbolId>, i128>);

impl Sum {
    pub fn number(value: i128) -> Sum {
        Sum(BTreeMap::from_iter((value != 0).then_some((Vec::new(), value))))
    }

    /// `None` for anything but sums and products of integers.
    pub fn of(expr: &Expr, unit: &Unit) -> Option<Sum> {
        let part = |part| Sum::of(part, unit);
        match &expr.kind {
            _ if !expr.ty.is_integer() => None,
            _ if expr.constant(unit).is_some() => expr.constant(unit).map(Sum::number),
            ExprKind::Variable(id) => Some(Sum([(vec![*id], 1)].into())),
            ExprKind::Convert(inner) => part(inner),
            ExprKind::Unary(UnaryOp::Negate, inner) => Sum::default().plus(-1, &part(inner)?),
            ExprKind::Binary(BinaryOp::Add, left, right) => part(left)?.plus(1, &part(right)?),
            ExprKind::Binary(BinaryOp::Subtract, left, right) => part(left)?.plus(-1, &part(right)?),
            ExprKind::Binary(BinaryOp::Multiply, left, right) => part(left)?.times(&part(right)?),
            _ => None,
        }
    }

    pub fn plus(mut self, factor: i128, other: &Sum) -> Option<Sum> {
        for (term, coefficient) in &other.0 {
            let total = self.0.entry(term.clone()).or_default();
            *total = total.checked_add(factor.checked_mul(*coefficient)?)?;
        }
        self.0.retain(|_, coefficient| *coefficient != 0);
        (self.0.len() <= MOST_TERMS).then_some(self)
    }

    fn times(&self, other: &Sum) -> Option<Sum> {
        iproduct!(&self.0, &other.0).try_fold(Sum::default(), |total, ((left, factor), (right, coefficient))| {
            let term = itertools::sorted(left.iter().chain(right).copied()).collect();
            total.plus(*factor, &Sum([(term, *coefficient)].into()))
        })
    }

    pub fn as_number(&self) -> Option<i128> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    /// The greatest value over a loop that counts by one.
    fn highest_over(self, counted: &Loop, unit: &Unit) -> Option<Sum> {
        let (moving, fixed): (BTreeMap<_, _>, _) =
            self.0.into_iter().partition(|(term, _)| term.contains(&counted.index));
        let Some(rises) = moving.values().next().map(|coefficient| *coefficient > 0) else { return Some(Sum(fixed)) };
        let step = counted.step.constant(unit).filter(|step| step.abs() == 1)?;
        let short = if counted.end == LoopEnd::Inclusive { 0 } else { step };
        let end = match rises == (step > 0) {
            true => Sum::of(&counted.limit, unit)?.plus(-1, &Sum::number(short))?,
            false => Sum::of(&counted.start, unit)?,
        };
        moving.into_iter().try_fold(Sum(fixed), |total, (mut term, coefficient)| {
            term.remove(term.iter().position(|factor| *factor == counted.index)?);
            let is_linear = !term.contains(&counted.index) && (coefficient > 0) == rises;
            total.plus(coefficient, &Sum([(term, 1)].into()).times(&end).filter(|_| is_linear)?)
        })
    }
}

/// One subscript in a region.
pub struct Reach<'a> {
    pub array: &'a Expr,
    pub dimension: usize,
    /// `None` where it is not understood, or a condition may keep the subscript lower.
    pub highest: Option<Sum>,
}

struct Walk<'a> {
    unit: &'a Unit,
    loops: Vec<&'a Loop>,
    conditions: Vec<&'a Expr>,
    found: Vec<Reach<'a>>,
}

pub fn reaches<'a>(body: &'a [Stmt], unit: &'a Unit) -> Vec<Reach<'a>> {
    let mut walk = Walk { unit, loops: Vec::new(), conditions: Vec::new(), found: Vec::new() };
    walk.statements(body);
    walk.found
}

/// Whether a condition is about an index itself, and not about the elements that it picks.
fn tests(condition: &Expr, index: SymbolId) -> bool {
    match condition.kind {
        ExprKind::Variable(id) => id == index,
        ExprKind::Index { .. } => false,
        _ => condition.operands().into_iter().any(|operand| tests(operand, index)),
    }
}

impl<'a> Walk<'a> {
    fn statements(&mut self, body: &'a [Stmt]) {
        let outer = self.conditions.len();
        for stmt in body {
            let (exprs, bodies) = stmt.parts();
            exprs.iter().for_each(|expr| self.expression(expr));
            let (loops, conditions) = (self.loops.len(), self.conditions.len());
            match &stmt.kind {
                StmtKind::Loop(counted) => self.loops.push(counted),
                _ if !bodies.is_empty() => self.conditions.extend(exprs),
                _ => {}
            }
            bodies.iter().for_each(|inner| self.statements(inner));
            self.loops.truncate(loops);
            // After `if (i == n) continue;` the condition still holds sway.
            let jumps = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Exit(_) | StmtKind::Cycle(_) | StmtKind::Goto(_));
            if !bodies.iter().any(|inner| inner.iter().any(jumps)) {
                self.conditions.truncate(conditions);
            }
        }
        self.conditions.truncate(outer);
    }

    fn expression(&mut self, expr: &'a Expr) {
        let outer = self.conditions.len();
        match &expr.kind {
            ExprKind::Select { condition, .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, condition, _) => {
                self.conditions.push(condition);
            }
            ExprKind::Index { base, subscripts } => {
                let highest = subscripts.first().and_then(|subscript| self.highest(subscript));
                let (mut array, mut dimension) = (base.unconverted(), 0);
                self.found.push(Reach { array, dimension, highest: highest.clone() });
                while let ExprKind::Index { base, .. } = &array.kind {
                    (array, dimension) = (base.unconverted(), dimension + 1);
                    self.found.push(Reach { array, dimension, highest: highest.clone() });
                }
            }
            // The routine may reach any element.
            ExprKind::Call { arguments, .. } => {
                let passed = arguments.iter().map(Expr::unconverted);
                self.found.extend(passed.map(|array| Reach { array, dimension: 0, highest: None }));
            }
            _ => {}
        }
        expr.operands().into_iter().for_each(|operand| self.expression(operand));
        self.conditions.truncate(outer);
    }

    fn highest(&self, subscript: &Expr) -> Option<Sum> {
        self.loops.iter().rev().try_fold(Sum::of(subscript, self.unit)?, |sum, counted| {
            let is_guarded = self.conditions.iter().any(|condition| tests(condition, counted.index));
            let moves = sum.0.keys().any(|term| term.contains(&counted.index));
            (!(is_guarded && moves)).then(|| sum.highest_over(counted, self.unit))?
        })
    }
}
