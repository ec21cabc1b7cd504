//! The statements of regions and routines.

mod assignment;
mod constructs;
mod forall;
mod jumps;
mod loops;
mod masked;
mod overlap;
mod print;
mod rebinding;

pub use assignment::variation;
pub use jumps::Jumps;
pub use overlap::accesses_in;
pub use rebinding::Rebindings;

use super::syntax::{Keyword, Line, Node, Text};
use super::{Lowered, Lowering};
use crate::front::directive::{self, AtomicForm, Directive, Name};
use crate::ir::{Diagnostic, Expr, Stmt, StmtKind, Type};
use crate::source::limits::DEEPEST_STATEMENT;

/// Statements that run only under a condition, if there is one.
pub fn guarded(condition: Option<Expr>, then: Vec<Stmt>) -> Vec<Stmt> {
    match condition.filter(|_| !then.is_empty()) {
        Some(condition) => {
            let place = condition.place.clone();
            vec![Stmt::new(StmtKind::If { condition, then, otherwise: Vec::new() }, &place)]
        }
        None => then,
    }
}

fn comment(line: &Line) -> Stmt {
    Stmt::new(StmtKind::Comment(line.text.text.trim().to_owned()), &line.text.place())
}

impl<'a> Lowering<'a> {
    /// Faults in the directives of this file are reported; those of other files only stop the lowering.
    pub(super) fn directive(&mut self, line: &Line<'a>) -> Lowered<Directive> {
        let mut found = Vec::new();
        let directive = self.names.directive(line, &mut found).filter(|directive| !directive.broken);
        let error = found.iter().find(|diagnostic| diagnostic.is_error()).cloned();
        if std::ptr::eq(line.text.source, self.source) {
            self.diagnostics.extend(found);
        }
        directive.ok_or_else(|| error.unwrap_or_else(|| line.text.malformed()))
    }

    pub(super) fn statements(&mut self, nodes: &'a [Node<'a>]) -> Lowered<Vec<Stmt>> {
        // The comments among the specifications are about what is not shown.
        let start = nodes.iter().position(|node| !self.is_declarative(node) && node.line.keyword != Keyword::Comment);
        let comments =
            nodes[..start.unwrap_or(nodes.len())].iter().rev().take_while(|node| node.line.keyword == Keyword::Comment);
        let mut rest = &nodes[start.unwrap_or(nodes.len()) - comments.count()..];
        self.rebindings.depth += 1;
        let body = self.within(self.scope, |this| {
            let mut body = Vec::new();
            while !rest.is_empty() {
                body.extend(this.next_statement(&mut rest)?);
            }
            Ok(body)
        });
        self.rebindings.depth -= 1;
        body
    }

    pub(super) fn is_declarative(&mut self, node: &Node<'a>) -> bool {
        let line = &node.line;
        let is_formula = |this: &mut Self| {
            let formula = line.text.name().and_then(|(name, _)| this.statement_function(&name.lower()));
            formula.is_some_and(|(formula, _)| std::ptr::eq(formula, node))
        };
        line.is_specification()
            || line.is_declarative_directive()
            || (line.keyword == Keyword::Assignment && is_formula(self))
    }

    /// Lowers the first of the nodes, with those that it covers if it is a directive.
    fn next_statement(&mut self, rest: &mut &'a [Node<'a>]) -> Lowered<Vec<Stmt>> {
        let Some(node) = rest.split_off_first() else { return Ok(Vec::new()) };
        match node.line.keyword {
            Keyword::Comment => return Ok(vec![comment(&node.line)]),
            Keyword::Directive => return self.directed(&node.line, rest),
            _ if node.is_unclosed => {
                return Err(node.line.text.error("syntax-error", "this construct has no end"));
            }
            _ if node.arms.len() > DEEPEST_STATEMENT => {
                let place = node.line.text.place();
                return Err(Diagnostic::beyond_limit(
                    &place,
                    "this construct has too many branches",
                    DEEPEST_STATEMENT,
                ));
            }
            _ => {}
        }
        let following = rest.iter().find(|next| next.line.keyword != Keyword::Comment).and_then(|next| next.line.label);
        let (mut lowered, ()) = self.apart(|this| this.construct(node, following))?;
        lowered.splice(0..0, self.label_of(&node.line));
        Ok(lowered)
    }

    fn directed(&mut self, line: &Line<'a>, rest: &mut &'a [Node<'a>]) -> Lowered<Vec<Stmt>> {
        let directive = self.directive(line)?;
        match directive.name {
            Name::Loop | Name::Atomic if directive.is_end => Ok(Vec::new()),
            Name::Loop => self.directed_loop(&directive, line.text.source, rest),
            Name::Atomic => self.atomic(&directive, rest),
            Name::Cache => directive.check_on_device().map(|()| Vec::new()),
            _ if directive.is_end => Err(directive.misplaced("has nothing to close")),
            _ => Err(directive.misplaced("cannot stand in device code")),
        }
    }

    /// Lowers the loop that follows a `loop` directive or a combined one.
    pub(super) fn directed_loop(
        &mut self,
        directive: &Directive,
        source: &'a crate::source::Source,
        rest: &mut &'a [Node<'a>],
    ) -> Lowered<Vec<Stmt>> {
        let mut clauses = directive::loop_directive(directive, &mut self.clauses(source))?;
        self.note_private(&clauses.private);
        let mut lowered = Vec::new();
        while rest.first().is_some_and(|node| node.line.keyword == Keyword::Comment) {
            lowered.extend(self.next_statement(rest)?);
        }
        let line = rest.first().map(|node| node.line);
        let place = line.map_or(directive.place.clone(), |line| line.text.place());
        lowered.extend(self.elsewhere(self.scope, &place, |this| this.next_statement(rest))?);
        let is_loop = line.is_some_and(|line| match line.keyword {
            Keyword::Do | Keyword::Forall | Keyword::ForallStatement => true,
            Keyword::Directive => line.text.starts("loop"),
            _ => line.keyword == Keyword::Assignment && lowered.last().is_some_and(|last| last.as_loop().is_some()),
        });
        if !is_loop {
            return Err(directive.misplaced("is not followed by a loop"));
        }
        clauses.depth = clauses.depth.max(line.map_or(0, |line| loops::concurrent_indices(&line)));
        self.diagnostics.extend(directive::attach(clauses, &mut lowered, &mut self.unit)?);
        Ok(lowered)
    }

    fn atomic(&mut self, directive: &Directive, rest: &mut &'a [Node<'a>]) -> Lowered<Vec<Stmt>> {
        let (mut before, mut assignments) = (Vec::new(), Vec::new());
        let mut wanted = if directive.clauses.atomic == AtomicForm::Capture { 2 } else { 1 };
        while wanted > 0 {
            match rest.split_off_first().map(|node| &node.line) {
                Some(line) if line.keyword == Keyword::Comment => before.push(comment(line)),
                Some(line) if line.keyword == Keyword::Assignment => {
                    before.extend(self.label_of(line));
                    assignments.extend(self.apart(|this| this.assignment(line))?.0);
                    wanted -= 1;
                }
                _ => return Err(directive.misplaced("is not followed by the assignments that it needs")),
            }
        }
        before.extend(directive::atomic(directive, assignments, &self.unit)?);
        Ok(before)
    }

    /// Leaves a statement that has no body pending.
    fn action(&mut self, line: &Line<'a>) -> Lowered<()> {
        match line.keyword {
            Keyword::Assignment => self.assignment(line),
            Keyword::Call => self.call_statement(line.rest),
            Keyword::Goto | Keyword::ArithmeticIf | Keyword::Exit | Keyword::Cycle | Keyword::Return => self.jump(line),
            Keyword::Stop | Keyword::ErrorStop => self.stop(line),
            Keyword::Print | Keyword::Write => self.print(line),
            Keyword::WhereStatement => self.masked_statement(line),
            Keyword::ForallStatement => self.forall(line, &[]),
            Keyword::LogicalIf if self.is_tidying(line) => Ok(()),
            Keyword::LogicalIf => {
                let (condition, action) = line.guarded();
                if action.keyword == Keyword::LogicalIf {
                    return Err(action.text.malformed());
                }
                let condition = self.condition(condition)?;
                let (then, ()) = self.apart(|this| this.action(&action))?;
                self.pending.extend(guarded(Some(condition), then));
                Ok(())
            }
            Keyword::Continue if line.rest.is_empty() => Ok(()),
            Keyword::Format | Keyword::Data => Ok(()),
            Keyword::PointerAssignment | Keyword::Allocate | Keyword::Deallocate => Err(rebinding::refusal(line)),
            Keyword::HostAction | Keyword::SelectType | Keyword::Critical | Keyword::Entry => {
                Err(line.text.unsupported("this statement"))
            }
            _ => Err(line.text.malformed()),
        }
    }

    fn stop(&mut self, line: &Line<'a>) -> Lowered<()> {
        let (place, is_error) = (line.text.place(), line.keyword == Keyword::ErrorStop);
        let mut message = String::from(if is_error { "ERROR STOP" } else { "STOP" });
        let mut status = Expr::int(is_error, Type::INT, &place);
        if let Some(code) = line.rest.list().first().copied().filter(|code: &Text| !code.is_empty()) {
            let value = self.value_of(code)?.expr;
            let shown = match (self.text_constant(&value), self.known(&value)) {
                (Some(bytes), _) => String::from_utf8_lossy(&bytes).into_owned(),
                (_, Some(number)) => number.to_string(),
                _ => code.to_string(),
            };
            message = format!("{message} {shown}");
            if value.ty.is_integer() {
                status = super::expr::converted(value, &Type::INT);
            }
        }
        self.pending.push(Stmt::new(StmtKind::Stop { message, status, is_check: false }, &place));
        Ok(())
    }
}
