//! `switch` as a chain of `if` statements, with jumps only where cases fall through or break early.

use super::super::expr::cast;
use super::super::syntax::{self as ast, ExprKind, StmtKind as Kind};
use super::super::{Lowered, Lowerer};
use super::Jump;
use crate::ir::{self, BinaryOp, Expr, Label, Place, Stmt, StmtKind, Type};

/// The statements from one run of `case` labels to the next.
struct Arm {
    test: Option<Expr>,
    is_default: bool,
    body: Vec<Stmt>,
}

fn last_statement(body: &[Stmt]) -> Option<usize> {
    body.iter().rposition(|stmt| !matches!(stmt.kind, StmtKind::Comment(_)))
}

fn falls_through(body: &[Stmt]) -> bool {
    use StmtKind::*;
    last_statement(body).is_none_or(|last| match &body[last].kind {
        Block(inner) => falls_through(inner),
        kind => !matches!(kind, Goto(_) | Exit(_) | Cycle(_) | Return(_) | Stop { .. }),
    })
}

/// Drops the `break` statements after which nothing would run anyway.
fn drop_last_break(body: &mut Vec<Stmt>, end: &Label) {
    let Some(last) = last_statement(body) else { return };
    match &mut body[last].kind {
        StmtKind::Goto(label) if label == end => drop(body.remove(last)),
        StmtKind::Block(inner) => drop_last_break(inner, end),
        StmtKind::If { then, otherwise, .. } => {
            [then, otherwise].into_iter().for_each(|side| drop_last_break(side, end))
        }
        _ => {}
    }
}

fn chain(arms: Vec<Arm>, default: Vec<Stmt>) -> Vec<Stmt> {
    arms.into_iter().rev().fold(default, |otherwise, arm| match arm.test {
        Some(condition) => {
            let place = condition.place.clone();
            vec![Stmt::new(StmtKind::If { condition, then: arm.body, otherwise }, &place)]
        }
        None => otherwise,
    })
}

impl Lowerer<'_> {
    pub(super) fn switch(&mut self, value: &ast::Expr, body: &[ast::Stmt], place: &Place) -> Lowered<()> {
        let list = self.list(|this| {
            let value = this.sequenced(|this| this.integer(value))?;
            let value = this.settled("selector", value);
            let end = this.unit.new_label("end_switch");
            let mut arms = this.with_jumps(Jump::Goto(end.clone()), None, |this| this.arms(&value, body))?;
            // A variable that one case declares is in scope in the later ones.
            for arm in &mut arms {
                let is_plain = |symbol: ir::SymbolId| {
                    this.unit.symbols[symbol].ty.bounds().iter().all(|length| this.evaluate(length).is_some())
                };
                let declarations = Vec::from_iter(
                    arm.body.extract_if(.., |stmt| matches!(stmt.kind, StmtKind::Declare(symbol) if is_plain(symbol))),
                );
                this.frame.out.extend(declarations);
            }
            arms.retain(|arm| arm.test.is_some() || arm.is_default || !super::labels(&arm.body).is_empty());
            let is_plain = arms.iter().rev().skip(1).all(|arm| !falls_through(&arm.body))
                && arms.iter().all(|arm| arm.test.is_some() || arm.is_default);
            let list = if is_plain { Self::branches(arms, &end) } else { this.jump_table(arms, &end, place) };
            let breaks = ir::any_stmt(&list, &|stmt| matches!(&stmt.kind, StmtKind::Goto(label) if *label == end));
            this.frame.out.extend(list);
            if breaks {
                this.emit(StmtKind::Label(end), place);
            }
            Ok(())
        })?;
        self.emit_block(list, place);
        Ok(())
    }

    fn arms(&mut self, value: &Expr, body: &[ast::Stmt]) -> Lowered<Vec<Arm>> {
        let is_case = |stmt: &ast::Stmt| matches!(stmt.kind, Kind::Case(_));
        let mut arms = Vec::new();
        for run in body.chunk_by(|before, after| is_case(before) || !is_case(after)) {
            let (labels, statements) = run.split_at(run.iter().take_while(|stmt| is_case(stmt)).count());
            let mut arm = Arm { test: None, is_default: false, body: Vec::new() };
            for label in labels {
                let Kind::Case(Some(written)) = &label.kind else {
                    arm.is_default = true;
                    continue;
                };
                let test = self.case_test(value, written)?;
                arm.test =
                    Some(arm.test.into_iter().fold(test, |test, earlier| Expr::binary(BinaryOp::Or, earlier, test)));
            }
            arm.body = self.collect(|this| this.statements(statements))?.0;
            arms.push(arm);
        }
        Ok(arms)
    }

    fn case_test(&mut self, value: &Expr, written: &ast::Expr) -> Lowered<Expr> {
        let mut compare = |op, written| {
            let case = cast(self.integer(written)?, &value.ty);
            Ok(Expr { place: case.place.clone(), ty: Type::Bool, ..Expr::binary(op, value.clone(), case) })
        };
        match &written.kind {
            ExprKind::Binary("...", first, last) => Ok(Expr::binary(
                BinaryOp::And,
                compare(BinaryOp::GreaterEqual, first)?,
                compare(BinaryOp::LessEqual, last)?,
            )),
            _ => compare(BinaryOp::Equal, written),
        }
    }

    fn branches(mut arms: Vec<Arm>, end: &Label) -> Vec<Stmt> {
        arms.iter_mut().for_each(|arm| drop_last_break(&mut arm.body, end));
        let default = arms.iter().position(|arm| arm.is_default).map(|at| arms.remove(at).body);
        chain(arms, default.unwrap_or_default())
    }

    fn jump_table(&mut self, mut arms: Vec<Arm>, end: &Label, place: &Place) -> Vec<Stmt> {
        let goto = |label: &Label| vec![Stmt::new(StmtKind::Goto(label.clone()), place)];
        let (mut default, mut bodies) = (goto(end), Vec::new());
        for (arm, number) in arms.iter_mut().zip(1..) {
            let label = self.unit.new_label(format!("case_{number}"));
            if arm.is_default {
                (default, arm.test) = (goto(&label), None);
            }
            if arm.is_default || arm.test.is_some() {
                bodies.push(Stmt::new(StmtKind::Label(label.clone()), place));
            }
            bodies.extend(std::mem::replace(&mut arm.body, goto(&label)));
        }
        drop_last_break(&mut bodies, end);
        chain(arms, default).into_iter().chain(bodies).collect()
    }
}
