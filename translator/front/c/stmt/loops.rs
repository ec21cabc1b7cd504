//! `for`, `while` and `do` loops.

use super::super::expr::negated;
use super::super::syntax::{self as ast, For};
use super::super::{Lowered, Lowerer};
use super::Jump;
use crate::ir::{self, Diagnostic, Expr, LoopId, Place, Stmt, StmtKind, Type};

/// A loop with its parts lowered as they are written.
pub struct Parts {
    pub id: LoopId,
    pub start: Vec<Stmt>,
    /// What must run before each test.
    pub before_test: Vec<Stmt>,
    pub test: Expr,
    pub step: Vec<Stmt>,
    pub body: Vec<Stmt>,
}

fn exit_unless(test: Expr, id: LoopId) -> Stmt {
    let place = test.place.clone();
    let then = vec![Stmt::new(StmtKind::Exit(id), &place)];
    Stmt::new(StmtKind::If { condition: negated(test), then, otherwise: Vec::new() }, &place)
}

impl Lowerer<'_> {
    fn loop_parts(
        &mut self,
        start: Vec<Stmt>,
        test: Option<&ast::Expr>,
        step: Option<&ast::Expr>,
        body: &[ast::Stmt],
        place: &Place,
    ) -> Lowered<Parts> {
        let id = self.unit.new_loop();
        let always = Expr::int(1, Type::Bool, place);
        let (before_test, test) = self.collect(|this| test.map_or(Ok(always), |test| this.condition(test)))?;
        let (step, ()) = self.collect(|this| step.map_or(Ok(()), |step| this.effect(step)))?;
        let directed = self.frame.directed_loops;
        self.frame.directed_loops = directed.saturating_sub(1);
        let body = self.with_jumps(Jump::Exit(id), Some(Jump::Cycle(id)), |this| this.body(body));
        self.frame.directed_loops = directed;
        Ok(Parts { id, start, before_test, test, step, body: body? })
    }

    pub(super) fn for_loop(&mut self, each: &For, place: &Place) -> Lowered<()> {
        let list = self.list(|this| {
            let (start, ()) = this.collect(|this| each.start.iter().try_for_each(|start| this.statement(start)))?;
            let parts = this.loop_parts(start, each.condition.as_ref(), each.step.as_ref(), &each.body, place)?;
            let is_directed = this.frame.directed_loops > 0;
            match this.counting(&parts, is_directed) {
                Ok(counting) => this.emit_counted(parts, counting, place),
                Err(why) => {
                    this.frame.uncounted.insert(parts.id, why);
                    this.emit_while(parts, place);
                }
            }
            Ok(())
        })?;
        self.emit_block(list, place);
        Ok(())
    }

    /// Notes each `for` that leaves its part of a region with nothing to run in parallel.
    pub(in crate::front::c) fn note_uncounted(&mut self, body: &[Stmt]) {
        for stmt in body.iter().filter(|stmt| stmt.as_loop().is_none()) {
            let why = match &stmt.kind {
                StmtKind::While { id, body, .. } if !ir::any_stmt(body, &|inner| inner.as_loop().is_some()) => {
                    self.frame.uncounted.get(id)
                }
                _ => None,
            };
            match why {
                Some(why) => {
                    let message = format!("this loop runs on one thread, because {why}");
                    self.diagnostics.push(Diagnostic::note("uncounted-loop", &stmt.place, message));
                }
                None => stmt.parts().1.into_iter().for_each(|inner| self.note_uncounted(inner)),
            }
        }
    }

    pub(super) fn while_loop(&mut self, test: &ast::Expr, body: &[ast::Stmt], place: &Place) -> Lowered<()> {
        let parts = self.loop_parts(Vec::new(), Some(test), None, body, place)?;
        self.emit_while(parts, place);
        Ok(())
    }

    fn emit_while(&mut self, parts: Parts, place: &Place) {
        let Parts { id, start, mut before_test, test, step, body } = parts;
        self.frame.out.extend(start);
        if before_test.is_empty() {
            return self.emit(StmtKind::While { id, condition: test, body, step }, place);
        }
        before_test.push(exit_unless(test, id));
        before_test.extend(body);
        self.emit(StmtKind::While { id, condition: Expr::int(1, Type::Bool, place), body: before_test, step }, place);
    }

    pub(super) fn do_loop(&mut self, body: &[ast::Stmt], test: &ast::Expr, place: &Place) -> Lowered<()> {
        let (id, next) = (self.unit.new_loop(), self.unit.new_label("next"));
        let mut body = self.with_jumps(Jump::Exit(id), Some(Jump::Goto(next.clone())), |this| this.body(body))?;
        let (before_test, test) = self.collect(|this| this.condition(test))?;
        let continues = ir::any_stmt(&body, &|stmt| matches!(&stmt.kind, StmtKind::Goto(label) if *label == next));
        let exits = ir::any_stmt(&body, &|stmt| matches!(stmt.kind, StmtKind::Exit(left) if left == id));
        // Macros wrap their statements in `do ... while (0)`.
        if self.evaluate(&test) == Some(0) && before_test.is_empty() && !continues && !exits {
            self.emit_block(body, place);
            return Ok(());
        }
        if continues {
            body = vec![Stmt::new(StmtKind::Block(body), place), Stmt::new(StmtKind::Label(next), place)];
        }
        body.extend(before_test);
        body.push(exit_unless(test, id));
        self.emit(StmtKind::While { id, condition: Expr::int(1, Type::Bool, place), body, step: Vec::new() }, place);
        Ok(())
    }
}
