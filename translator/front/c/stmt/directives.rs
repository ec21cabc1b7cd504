//! The directives inside device code.

use super::super::syntax::{self as ast, StmtKind as Kind};
use super::super::{Lowered, Lowerer, invalid};
use crate::front::directive::{self, Directive, Name};
use crate::ir::{self, LoopOrder, StmtKind};
use std::rc::Rc;

impl Lowerer<'_> {
    /// Lowers a directive with what it covers, and gives the statements that are left.
    pub(super) fn directed<'s>(&mut self, position: usize, rest: &'s [ast::Stmt]) -> Lowered<&'s [ast::Stmt]> {
        let file = Rc::clone(&self.frame.file);
        let Some(directive) = file.directives[position].as_ref().filter(|directive| !directive.broken) else {
            let place = self.place(&file.source.directives[position].range);
            let own = file
                .faults
                .iter()
                .find(|fault| fault.is_error() && fault.place.file == place.file && fault.place.line >= place.line);
            return Err(own.cloned().unwrap_or_else(|| invalid(&place, "this directive is not understood")));
        };
        let covered = || {
            let length =
                ast::statement_length(rest).ok_or_else(|| directive.misplaced("is not followed by a statement"));
            length.map(|length| rest.split_at(length))
        };
        match directive.name {
            Name::Cache | Name::Routine => directive.check_on_device().map(|()| rest),
            Name::Loop => covered().and_then(|(own, rest)| self.directed_loop(directive, own).map(|()| rest)),
            Name::Atomic => covered().and_then(|(own, rest)| self.atomic(directive, own).map(|()| rest)),
            _ => Err(directive.misplaced("is not allowed in device code")),
        }
    }

    pub(in crate::front::c) fn directed_loop(&mut self, directive: &Directive, covered: &[ast::Stmt]) -> Lowered<()> {
        let body = match covered {
            [ast::Stmt { kind: Kind::Block(inner), .. }]
                if matches!(inner[..], [ast::Stmt { kind: Kind::For(_), .. }]) =>
            {
                inner
            }
            _ => covered,
        };
        // A variable that the loop itself declares is private anyway.
        let mut known = directive.clone();
        known
            .clauses
            .private
            .retain(|item| self.lookup(&item.text).is_some() || self.frame.usage.get(&item.text).declarations == 0);
        let clauses = directive::loop_directive(&known, self)?;
        let only_in_order = clauses.order == Some(LoopOrder::Seq);
        match body.last().map(|stmt| &stmt.kind) {
            Some(Kind::For(_) | Kind::While { .. } | Kind::Do { .. } | Kind::Unparsed { .. }) => {}
            _ => return Err(directive.misplaced("is not followed by a loop")),
        }
        let outer = std::mem::replace(&mut self.frame.directed_loops, if only_in_order { 0 } else { clauses.depth });
        let lowered = self.collect(|this| this.statements(body));
        self.frame.directed_loops = outer;
        let (mut lowered, ()) = lowered?;
        let last = lowered.iter_mut().rfind(|stmt| !matches!(stmt.kind, StmtKind::Comment(_)));
        let warning = match last.map(|stmt| &mut stmt.kind) {
            Some(StmtKind::Block(inner)) => directive::attach(clauses, inner, &mut self.unit),
            _ => directive::attach(clauses, &mut lowered, &mut self.unit),
        };
        // Any statement can run in order, such as the `do ... while (0)` of a macro.
        let mut warning = if only_in_order { None } else { warning? };
        ir::walk(&lowered, &mut |stmt| {
            let own = warning.as_mut().filter(|warning| warning.place == stmt.place);
            if let (StmtKind::While { id, .. }, true) = (&stmt.kind, only_in_order || own.is_some()) {
                let why = self.frame.uncounted.remove(id);
                own.zip(why).into_iter().for_each(|(warning, why)| warning.message += &format!(": {why}"));
            }
        });
        self.diagnostics.extend(warning);
        self.frame.out.extend(lowered);
        Ok(())
    }

    fn atomic(&mut self, directive: &Directive, covered: &[ast::Stmt]) -> Lowered<()> {
        let outer = std::mem::replace(&mut self.frame.in_atomic, true);
        let lowered = self.body(covered);
        self.frame.in_atomic = outer;
        let atomic = directive::atomic(directive, lowered?, &self.unit)?;
        self.frame.out.extend(atomic);
        Ok(())
    }
}
