//! Estimates the memory traffic that results when adjacent threads take adjacent iterations of a loop.

use crate::analysis::{Stride, stride};
use crate::ir::*;
use std::collections::BTreeMap;

/// What a scattered access costs, where a contiguous one costs 1.
const SCATTERED: u64 = 8;
/// The trip count that an inner loop is assumed to have.
const INNER_TRIPS: u64 = 16;

/// An element that a body reads or writes.
pub struct Touch {
    /// The fastest subscript first, with scalar temporaries replaced by their values.
    subscripts: Vec<Expr>,
    weight: u64,
    pub in_inner_loop: bool,
}

pub fn touches(unit: &Unit, body: &[Stmt], is_private: &impl Fn(SymbolId) -> bool) -> Vec<Touch> {
    let mut collector =
        Collector { unit, is_private, values: BTreeMap::new(), starts: BTreeMap::new(), found: Vec::new() };
    collector.list(body, 1);
    collector.found
}

pub fn cost(unit: &Unit, touches: &[Touch], index: SymbolId) -> u64 {
    touches.iter().map(|touch| touch.weight.saturating_mul(touch.cost(unit, index))).fold(0, u64::saturating_add)
}

/// The same for the accesses that also vary with `other`, and so are not shared along it.
pub fn cost_where_unshared(unit: &Unit, touches: &[Touch], index: SymbolId, other: SymbolId) -> u64 {
    touches.iter().filter(|touch| touch.varies_with(other)).map(|touch| touch.cost(unit, index)).sum()
}

/// Whether most of the accesses that move with `index` leave gaps.
pub fn is_scattered(unit: &Unit, touches: &[Touch], index: SymbolId) -> bool {
    let costs: Vec<u64> = touches.iter().map(|touch| touch.cost(unit, index)).filter(|cost| *cost > 0).collect();
    2 * costs.iter().filter(|cost| **cost > SCATTERED / 2).count() > costs.len()
}

/// Whether some access is contiguous along `y` and scattered along `x`.
pub fn crosses(unit: &Unit, touches: &[Touch], x: SymbolId, y: SymbolId) -> bool {
    touches.iter().any(|touch| touch.cost(unit, y) == 1 && touch.cost(unit, x) >= SCATTERED)
}

impl Touch {
    fn cost(&self, unit: &Unit, index: SymbolId) -> u64 {
        let Some(position) = self.subscripts.iter().rposition(|subscript| subscript.mentions(index)) else { return 0 };
        match (position, stride(unit, &self.subscripts[position], index)) {
            (0, Stride::Zero) => 0,
            (0, Stride::Constant(step)) => step.unsigned_abs().min(SCATTERED.into()) as u64,
            // Through an index array, neighbours tend to stay near each other.
            (0, Stride::Unknown) => SCATTERED / 2,
            // The further out the dimension, the further apart the addresses.
            _ => SCATTERED + position as u64,
        }
    }

    pub fn varies_with(&self, index: SymbolId) -> bool {
        self.subscripts.iter().any(|subscript| subscript.mentions(index))
    }
}

/// From one value to the next, a remainder mostly grows by one and a quotient mostly stays.
fn as_between_neighbours(unit: &Unit, part: &mut Expr) {
    match &part.kind {
        _ if !part.ty.is_integer() || part.constant(unit).is_some() => {}
        ExprKind::Binary(BinaryOp::Divide, _, divisor) if divisor.constant(unit).is_none_or(|divisor| divisor > 3) => {
            part.kind = ExprKind::Int(0);
        }
        ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, dividend, _) => *part = (**dividend).clone(),
        ExprKind::Intrinsic { name, arguments } if name == "modulo" => *part = arguments[0].clone(),
        _ => {}
    }
}

/// A window's end is mostly the longer of the two values that a clamp chooses between.
fn away_from_edges(part: &mut Expr) {
    if let ExprKind::Binary(BinaryOp::Min | BinaryOp::Max, a, b) | ExprKind::Select { then: a, otherwise: b, .. } =
        &part.kind
    {
        *part = (**if a.size() < b.size() { b } else { a }).clone();
    }
}

struct Collector<'a, F> {
    unit: &'a Unit,
    is_private: &'a F,
    values: BTreeMap<SymbolId, Expr>,
    /// What the origin of each pointer or alias depends on, and the start of each loop that loads it.
    starts: BTreeMap<SymbolId, Vec<Expr>>,
    found: Vec<Touch>,
}

impl<F: Fn(SymbolId) -> bool> Collector<'_, F> {
    fn list(&mut self, body: &[Stmt], weight: u64) {
        for stmt in body {
            let (exprs, bodies) = stmt.parts();
            exprs.into_iter().for_each(|expr| self.expr(expr, weight));
            let repeats = match &stmt.kind {
                StmtKind::Assign { target, value } => {
                    self.remember(target, value);
                    1
                }
                StmtKind::Alias { name, target } => {
                    self.starts.insert(*name, self.start_of(target));
                    1
                }
                StmtKind::Loop(counted) => {
                    self.remember_start(counted);
                    super::trips::constant(self.unit, counted).unwrap_or(INNER_TRIPS)
                }
                StmtKind::While { .. } => INNER_TRIPS,
                _ => 1,
            };
            bodies.into_iter().for_each(|inner| self.list(inner, weight.saturating_mul(repeats.min(INNER_TRIPS))));
        }
    }

    fn start_of(&self, origin: &Expr) -> Vec<Expr> {
        let variable = |symbol| {
            self.starts.get(&symbol).cloned().unwrap_or_else(|| vec![self.unit.variable(symbol, &origin.place)])
        };
        origin.named().into_iter().flat_map(variable).filter(|part| part.ty.is_integer()).collect()
    }

    /// A loop that starts where an array says, as over a row of a sparse matrix, is somewhere else for each row.
    /// So is one whose two ends move together, as over a window.
    fn remember_start(&mut self, counted: &Loop) {
        let [mut start, mut limit] = [counted.start.clone(), counted.limit.clone()];
        start.substitute(&self.values);
        limit.substitute(&self.values);
        self.values.remove(&counted.index);
        if start.any(&|part| matches!(part.kind, ExprKind::Index { .. })) {
            self.starts.insert(counted.index, vec![start]);
        } else if !start.named().is_disjoint(&limit.named()) {
            start.rewrite(&mut away_from_edges);
            let index = self.unit.variable(counted.index, &start.place);
            self.values.insert(counted.index, Expr::binary(BinaryOp::Add, start.convert(&index.ty), index));
        }
    }

    fn remember(&mut self, target: &Expr, value: &Expr) {
        const LARGEST: usize = 64;
        if let Some(pointer) = target.as_variable().filter(|_| target.ty.is_pointer()) {
            self.starts.insert(pointer, self.start_of(value));
        }
        if let Some(symbol) = target.as_variable().filter(|_| target.ty.is_integer()) {
            let mut value = value.clone();
            value.substitute(&self.values);
            if value.size() <= LARGEST {
                self.values.insert(symbol, value);
            }
        }
    }

    fn expr(&mut self, expr: &Expr, weight: u64) {
        let Some(access) = expr.access() else {
            return expr.operands().into_iter().for_each(|operand| self.expr(operand, weight));
        };
        let mut subscripts = Vec::new();
        for step in access.path.iter().rev() {
            match step {
                Step::Index(list) => subscripts.extend(list.iter().cloned()),
                Step::Section(list) => subscripts.extend(list.iter().map(|subscript| match subscript {
                    Subscript::At(at) => at.clone(),
                    Subscript::Range { first, .. } => (**first).clone(),
                })),
                Step::Member(_) => {}
            }
        }
        subscripts.iter().for_each(|subscript| self.expr(subscript, weight));
        if !subscripts.is_empty() && !(self.is_private)(access.symbol) {
            for subscript in &mut subscripts {
                subscript.substitute(&self.values);
                super::formulas::write_out(self.unit, subscript);
            }
            subscripts
                .iter_mut()
                .for_each(|subscript| subscript.rewrite(&mut |part| as_between_neighbours(self.unit, part)));
            let named: Vec<SymbolId> = subscripts.iter().flat_map(Expr::named).collect();
            let is_index = |symbol: &&SymbolId| self.unit.symbols[**symbol].ty.is_integer();
            for mut start in named
                .iter()
                .filter(is_index)
                .chain([&access.symbol])
                .filter_map(|s| self.starts.get(s))
                .flatten()
                .cloned()
            {
                start.substitute(&self.values);
                subscripts.push(start);
            }
            self.found.push(Touch { subscripts, weight, in_inner_loop: weight > 1 });
        }
    }
}
