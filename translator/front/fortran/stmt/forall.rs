//! FORALL.

use super::assignment::whole_of_part;
use super::guarded;
use super::loops::ConcurrentHeader;
use super::overlap::accesses_in;
use crate::front::fortran::expr::value::{held_as, position};
use crate::front::fortran::expr::{Axis, Value};
use crate::front::fortran::syntax::{Keyword, Line, Node, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Expr, Stmt, StmtKind, Storage, SymbolId, rewrite_exprs, walk};

type Indices = [(SymbolId, Axis)];

impl<'a> Lowering<'a> {
    /// `body` is empty for a FORALL statement.
    pub(super) fn forall(&mut self, line: &Line<'a>, body: &'a [Node<'a>]) -> Lowered<()> {
        let (header, action) = line.guarded();
        let ConcurrentHeader { indices, bound, mask } = self.concurrent_header(header)?;
        let scope = self.binding(bound);
        self.within(scope, |this| {
            let (mut nest, ()) = this.apart(|this| {
                let mask = mask.map(|mask| this.condition(mask)).transpose()?;
                let inner = if line.keyword == Keyword::Forall {
                    this.statements(body)?
                } else {
                    this.apart(|this| this.action(&action))?.0
                };
                this.pending.extend(guarded(mask, inner));
                Ok(())
            })?;
            if this.iterations_meet(&indices, &nest) {
                let lines = if line.keyword == Keyword::Forall {
                    body.iter().map(|node| node.line).collect()
                } else {
                    vec![action]
                };
                return this.forall_in_steps(&indices, mask, &lines);
            }
            for (index, range) in indices {
                nest = vec![this.counted_loop(index, range, nest, true, &line.text.place())];
            }
            this.pending.extend(nest);
            Ok(())
        })
    }

    /// Whether one iteration may touch what another assigns.
    fn iterations_meet(&self, indices: &Indices, body: &[Stmt]) -> bool {
        let mut targets = Vec::new();
        let mut varying: Vec<SymbolId> = indices.iter().map(|(index, _)| *index).collect();
        walk(body, &mut |stmt| match &stmt.kind {
            StmtKind::Assign { target, .. } => targets.push(target),
            StmtKind::Call(call) => targets.extend(call.operands().first()),
            StmtKind::Declare(symbol) => varying.push(*symbol),
            StmtKind::Loop(counted) => varying.push(counted.index),
            _ => {}
        });
        let (own, inner) = varying.split_at(indices.len());
        let mentions = |expr: &Expr, symbols: &[SymbolId]| symbols.iter().any(|symbol| expr.mentions(*symbol));
        let stays_apart = |target: &Expr, other: &Expr| {
            let Some(pairs) = self.paired_subscripts(target, other) else { return false };
            let is_pinned = |index: &SymbolId| {
                pairs.iter().any(|(left, right)| {
                    left == right && {
                        let rest = crate::front::fortran::expr::linear::subtract(
                            left,
                            &self.unit.variable(*index, &left.place),
                        );
                        !mentions(&rest, &varying)
                    }
                })
            };
            (target == other && !mentions(target, inner))
                || own.iter().all(is_pinned)
                || pairs.iter().any(|(left, right)| !mentions(left, &varying) && self.surely_differ(left, right))
        };
        let accesses = accesses_in(body);
        let is_temporary = |target: &Expr| {
            target.access().is_none_or(|access| matches!(self.unit.symbols[access.symbol].storage, Storage::Temporary))
        };
        targets.into_iter().filter(|target| !is_temporary(target)).any(|target| {
            accesses.iter().any(|&other| {
                !std::ptr::eq(target, other) && self.may_overlap(target, other) && !stays_apart(target, other)
            })
        })
    }

    /// Makes each assignment an array assignment, whose last axes are the indices.
    fn forall_in_steps(&mut self, indices: &Indices, mask: Option<Text<'a>>, lines: &[Line<'a>]) -> Lowered<()> {
        let mask = match mask {
            Some(text) => {
                let (setup, mask) = self.apart(|this| this.condition(text))?;
                let mask = self.along_indices(Value { setup, ..mask.into() }, &[], indices);
                Some(self.stored("mask", mask))
            }
            None => None,
        };
        for line in lines.iter().filter(|line| line.keyword != Keyword::Comment) {
            let refusal =
                || line.text.unsupported("this statement, in a FORALL whose iterations read what others assign,");
            let (before, sides) =
                self.apart(|this| if line.keyword == Keyword::Assignment { this.sides(line) } else { Ok(None) })?;
            let (target, mut value) = sides.ok_or_else(refusal)?;
            let (axes, place) = (target.axes.clone(), line.text.place());
            let varies = |axis: &Axis| indices.iter().any(|(index, _)| axis.count().mentions(*index));
            let needs_setup = |expr: &Expr| {
                before.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare(symbol) if expr.mentions(symbol)))
            };
            if axes.iter().any(varies) || needs_setup(whole_of_part(&target.expr).unwrap_or(&target.expr)) {
                return Err(refusal());
            }
            value.setup.splice(0..0, before);
            let axes: Vec<Axis> = axes
                .into_iter()
                .map(|axis| {
                    if indices.iter().any(|(index, _)| axis.first.mentions(*index)) {
                        Axis::up_to(axis.count())
                    } else {
                        axis
                    }
                })
                .collect();
            let [target, value] = [target, value].map(|side| self.along_indices(side, &axes, indices));
            let positions: Vec<Expr> = (0..indices.len()).map(|number| position(axes.len() + number, &place)).collect();
            let mask = mask.clone().map(|mask| Value { axes: target.axes.clone(), ..mask.at(&positions) });
            self.assign(target, value, mask, line.text)?;
        }
        Ok(())
    }

    fn along_indices(&self, mut value: Value, axes: &[Axis], indices: &Indices) -> Value {
        let mut replace = |part: &mut Expr| {
            if let Some(number) = indices.iter().position(|(index, _)| part.as_variable() == Some(*index)) {
                *part = held_as(indices[number].1.subscript(axes.len() + number), &part.ty);
            }
        };
        value.expr.rewrite(&mut replace);
        rewrite_exprs(&mut value.setup, &mut replace);
        let axes = axes.iter().chain(indices.iter().map(|(_, range)| range)).cloned().collect();
        Value { axes, array: None, ..value }
    }
}
