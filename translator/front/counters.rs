//! Frees the loops of `kernels` regions from running counters, such as the position in a buffer that is being packed.
//!
//! Where each iteration adds the same amount to a counter, the iteration first works out the value that it would have
//! found. That changes no result, but the counter is then no longer carried from one iteration to the next.

use super::members::changing_variables;
use crate::ir::*;
use std::collections::BTreeSet;

pub fn compute_from_indices(unit: &mut Unit) {
    let mut procedures = std::mem::take(&mut unit.procedures);
    for construct in procedures.iter_mut().flat_map(|procedure| &mut procedure.constructs) {
        if let ConstructKind::Compute(region) = &mut construct.kind
            && region.kind == RegionKind::Kernels
            && !any_stmt(&region.body, &renames_number)
        {
            rewrite(unit, &mut region.body);
        }
    }
    unit.procedures = procedures;
}

fn renames_number(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Alias { target, .. } if target.ty.is_integer())
}

fn rewrite(unit: &mut Unit, body: &mut Vec<Stmt>) {
    for mut stmt in std::mem::take(body) {
        if let StmtKind::Loop(counted) = &mut stmt.kind {
            let is_decided = |it: &LoopDirective| {
                it.order.is_some_and(|order| order != LoopOrder::Auto) || it.depth > 1 || !it.reductions.is_empty()
            };
            if counted.directive.as_ref().is_some_and(is_decided) {
                body.push(stmt);
                continue;
            }
            for (counter, offset) in Study::new(unit, counted).map_or(Vec::new(), |study| study.offsets(counted)) {
                let name = format!("{}_first", unit.symbols[counter].name);
                let first = unit.temporary(name, offset.ty.clone(), &stmt.place);
                let [counter, value] = [counter, first].map(|symbol| unit.variable(symbol, &stmt.place));
                body.push(Stmt::new(StmtKind::Declare(first), &stmt.place));
                body.push(Stmt::assign(value.clone(), counter.clone()));
                counted.body.insert(0, Stmt::assign(counter, Expr::binary(BinaryOp::Add, value, offset)));
            }
        }
        stmt.parts_mut().1.into_iter().for_each(|inner| rewrite(unit, inner));
        body.push(stmt);
    }
}

/// The variable and the amount of a statement such as `n = n + 2`.
fn increment(stmt: &Stmt) -> Option<(SymbolId, Expr)> {
    let StmtKind::Assign { target, value } = &stmt.kind else { return None };
    let counter = target.as_variable().filter(|_| matches!(target.ty, Type::Int(4 | 8)))?;
    match &value.kind {
        ExprKind::Binary(BinaryOp::Add, old, amount) | ExprKind::Binary(BinaryOp::Add, amount, old)
            if **old == *target =>
        {
            Some((counter, (**amount).clone()))
        }
        ExprKind::Binary(BinaryOp::Subtract, old, amount) if **old == *target => {
            Some((counter, Expr::unary(UnaryOp::Negate, (**amount).clone())))
        }
        _ => None,
    }
}

struct Study<'a> {
    unit: &'a Unit,
    /// What the loop may change, its own index included.
    changing: BTreeSet<SymbolId>,
}

impl<'a> Study<'a> {
    /// `None` if the loop has no counter, or jumps.
    fn new(unit: &'a Unit, counted: &Loop) -> Option<Study<'a>> {
        let jumps = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Exit(_) | StmtKind::Cycle(_) | StmtKind::Goto(_));
        if !any_stmt(&counted.body, &|stmt| increment(stmt).is_some()) || any_stmt(&counted.body, &jumps) {
            return None;
        }
        let mut changing = changing_variables(unit, &counted.body, &mut BTreeSet::new());
        changing.insert(counted.index);
        Some(Study { unit, changing })
    }

    /// Each counter that goes into a subscript, with how far it has come when an iteration starts.
    fn offsets(&self, counted: &Loop) -> Vec<(SymbolId, Expr)> {
        let (mut counters, mut subscripted) = (BTreeSet::new(), BTreeSet::new());
        walk(&counted.body, &mut |stmt| {
            counters.extend(increment(stmt).map(|(counter, _)| counter));
            // C's `a[n++]` keeps the old value in a temporary.
            if let StmtKind::Assign { target, value } = &stmt.kind
                && target.as_variable().is_some_and(|it| matches!(self.unit.symbols[it].storage, Storage::Temporary))
            {
                subscripted.extend(value.as_variable());
            }
        });
        walk_exprs(&counted.body, &mut |expr| {
            if let ExprKind::Index { subscripts, .. } = &expr.kind {
                subscripts.iter().for_each(|subscript| subscript.add_named(&mut subscripted));
            }
        });
        let mut own = declared_in(&counted.body);
        own.extend(counted.directive.iter().flat_map(|it| &it.private).filter_map(|copy| copy.base.as_variable()));
        let offset = |counter: SymbolId| {
            let growth = self.growth(&counted.body, counter)?;
            let done = self.steps(counted, self.unit.variable(counted.index, &growth.place), 0)?;
            Some((counter, times(done, growth)))
        };
        let candidates = counters.intersection(&subscripted).copied();
        candidates.filter(|counter| self.has_one_name(*counter) && !own.contains(counter)).filter_map(offset).collect()
    }

    fn has_one_name(&self, symbol: SymbolId) -> bool {
        self.unit.symbols[symbol].aliasing == Aliasing::None && !self.unit.symbols[symbol].optional
    }

    /// Whether an expression has one value throughout the loop, and is safe to evaluate at any point of it.
    fn is_fixed(&self, expr: &Expr) -> bool {
        use BinaryOp::{Add, Max, Min, Multiply, Subtract};
        !expr.any(&|part| match &part.kind {
            _ if !matches!(part.ty, Type::Int(_)) => true,
            ExprKind::Variable(symbol) => self.changing.contains(symbol) || !self.has_one_name(*symbol),
            ExprKind::Binary(op, ..) => !matches!(op, Add | Subtract | Multiply | Max | Min),
            kind => !matches!(kind, ExprKind::Int(_) | ExprKind::Convert(_) | ExprKind::Unary(..)),
        })
    }

    /// How many steps of a loop lie between its start and `end`, once that is moved on by `beyond`.
    fn steps(&self, counted: &Loop, end: Expr, beyond: i128) -> Option<Expr> {
        let step = counted.step.constant(self.unit).filter(|step| *step != 0 && self.is_fixed(&counted.start))?;
        let ty = Some(counted.start.ty.clone()).filter(|ty| *ty == end.ty)?;
        let number = |value: i128| Expr::int(value, ty.clone(), &counted.start.place);
        let distance = match counted.start.kind {
            ExprKind::Int(start) => plus(end, beyond - start),
            _ => plus(Expr::binary(BinaryOp::Subtract, end, counted.start.clone()), beyond),
        };
        Some(match step {
            1 => distance,
            -1 => Expr::unary(UnaryOp::Negate, distance),
            _ => Expr::binary(BinaryOp::Divide, distance, number(step)),
        })
    }

    fn trips(&self, counted: &Loop) -> Option<Expr> {
        let last = counted.end.offset();
        let limit = Some(counted.limit.clone()).filter(|limit| self.is_fixed(limit))?;
        let trips = self.steps(counted, limit, last + counted.step.constant(self.unit)?)?;
        let none = Expr::int(0, trips.ty.clone(), &trips.place);
        Some(Expr::binary(BinaryOp::Max, trips, none))
    }

    /// What the statements add to a counter. `None` unless that is something, and always the same.
    fn growth(&self, body: &[Stmt], counter: SymbolId) -> Option<Expr> {
        let mut amounts = Vec::new();
        for stmt in body {
            let mut listed = BTreeSet::new();
            if !changing_variables(self.unit, std::slice::from_ref(stmt), &mut listed).contains(&counter) {
                continue;
            }
            amounts.push(match &stmt.kind {
                _ if listed.contains(&counter) => return None,
                StmtKind::Loop(inner) if inner.index != counter => {
                    times(self.trips(inner)?, self.growth(&inner.body, counter)?)
                }
                StmtKind::Block(inner) => self.growth(inner, counter)?,
                _ => increment(stmt).filter(|(own, amount)| *own == counter && self.is_fixed(amount))?.1,
            });
        }
        amounts.into_iter().reduce(|sum, amount| Expr::binary(BinaryOp::Add, sum, amount))
    }
}

fn plus(value: Expr, constant: i128) -> Expr {
    let op = if constant < 0 { BinaryOp::Subtract } else { BinaryOp::Add };
    let amount = Expr::int(constant.abs(), value.ty.clone(), &value.place);
    if constant == 0 { value } else { Expr::binary(op, value, amount) }
}

/// In the type of the amount.
fn times(count: Expr, amount: Expr) -> Expr {
    let count = count.convert(&amount.ty);
    if amount.kind == ExprKind::Int(1) { count } else { Expr::binary(BinaryOp::Multiply, count, amount) }
}
