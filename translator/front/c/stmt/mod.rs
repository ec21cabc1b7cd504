//! The statements of device code.

mod changes;
mod counted;
mod directives;
mod loops;
mod switch;

use super::expr::zero;
use super::syntax::{self as ast, StmtKind as Kind};
use super::{Lowered, Lowerer, invalid, unsupported};
use crate::ir::{self, Diagnostic, Label, LoopId, Place, Stmt, StmtKind, Type};
use crate::source::limits::DEEPEST_C;
use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

/// Where `break` and `continue` go in one loop or `switch`.
#[derive(Clone, Debug)]
pub struct JumpScope {
    on_break: Jump,
    on_continue: Option<Jump>,
}

#[derive(Clone, Debug)]
enum Jump {
    Exit(LoopId),
    Cycle(LoopId),
    Goto(Label),
}

fn labels(body: &[Stmt]) -> HashSet<&Label> {
    let mut labels = HashSet::new();
    ir::walk(body, &mut |stmt| {
        if let StmtKind::Label(label) = &stmt.kind {
            labels.insert(label);
        }
    });
    labels
}

/// Refuses a `goto` whose label is missing, or stands in a loop that the `goto` is not in.
fn check_gotos<'s>(body: &'s [Stmt], outer: &HashSet<&'s Label>) -> Lowered<()> {
    fn reachable<'s>(body: &'s [Stmt], found: &mut HashSet<&'s Label>) {
        for stmt in body {
            match &stmt.kind {
                StmtKind::Label(label) => drop(found.insert(label)),
                StmtKind::Loop(_) | StmtKind::While { .. } => {}
                _ => stmt.parts().1.into_iter().for_each(|inner| reachable(inner, found)),
            }
        }
    }
    let mut visible = outer.clone();
    reachable(body, &mut visible);
    body.iter().try_for_each(|stmt| match &stmt.kind {
        StmtKind::Goto(label) if !visible.contains(label) => {
            Err(unsupported(&stmt.place, "a `goto` into a loop, or to no label,"))
        }
        _ => stmt.parts().1.into_iter().try_for_each(|inner| check_gotos(inner, &visible)),
    })
}

impl Lowerer<'_> {
    /// The statements of a region or a routine, which lie in this part of the text.
    pub(super) fn device_body(
        &mut self,
        range: &Range<usize>,
        work: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<Vec<Stmt>> {
        let comments = &self.frame.file.source.comments;
        self.frame.next_comment = comments.partition_point(|comment| comment.range.start < range.start);
        self.frame.labels.clear();
        let on_device = std::mem::replace(&mut self.frame.on_device, true);
        let body = self.list(|this| work(this).map(|()| this.comments_before(range.end)));
        self.frame.on_device = on_device;
        let mut body = body?;
        if let [Stmt { kind: StmtKind::Block(inner), .. }] = &mut body[..] {
            body = std::mem::take(inner);
        }
        if !self.frame.labels.is_empty() {
            check_gotos(&body, &HashSet::new())?;
        }
        Ok(body)
    }

    /// A statement list with a scope of its own.
    fn list(&mut self, work: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<Vec<Stmt>> {
        Ok(self.scoped(|this| this.collect(work))?.0)
    }

    /// The body of a branch or a loop.
    fn body(&mut self, body: &[ast::Stmt]) -> Lowered<Vec<Stmt>> {
        match body {
            [ast::Stmt { kind: Kind::Block(inner), range }] => self.braced(inner, range),
            _ => self.list(|this| this.statements(body)),
        }
    }

    fn braced(&mut self, body: &[ast::Stmt], range: &Range<usize>) -> Lowered<Vec<Stmt>> {
        self.list(|this| this.statements(body).map(|()| this.comments_before(range.end)))
    }

    pub(super) fn block(&mut self, body: &[ast::Stmt], range: &Range<usize>) -> Lowered<()> {
        let list = self.braced(body, range)?;
        self.emit_block(list, &self.place(range));
        Ok(())
    }

    /// Braces are kept only where they hold declarations.
    fn emit_block(&mut self, list: Vec<Stmt>, place: &Place) {
        if list.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare(_))) {
            self.emit(StmtKind::Block(list), place);
        } else {
            self.frame.out.extend(list);
        }
    }

    pub(super) fn statements(&mut self, mut list: &[ast::Stmt]) -> Lowered<()> {
        while let Some((stmt, rest)) = list.split_first() {
            self.comments_of(stmt);
            list = match stmt.kind {
                Kind::Directive(position) => self.directed(position, rest)?,
                _ => self.statement(stmt).map(|()| rest)?,
            };
        }
        Ok(())
    }

    /// A comment that follows a simple statement on its line goes before it.
    fn comments_of(&mut self, stmt: &ast::Stmt) {
        let is_simple = matches!(stmt.kind, Kind::Expr(_) | Kind::Declaration(_) | Kind::Return(_));
        self.comments_before(if is_simple { stmt.range.end } else { stmt.range.start });
        let source = &self.frame.file.source;
        if let Some(next) = source.comments.get(self.frame.next_comment).filter(|_| is_simple) {
            let between = source.text.as_bytes().get(stmt.range.end..next.range.start).unwrap_or_default();
            if between.iter().all(|byte| matches!(byte, b' ' | b'\t')) {
                self.comments_before(next.range.start + 1);
            }
        }
    }

    fn comments_before(&mut self, offset: usize) {
        let file = Rc::clone(&self.frame.file);
        let pending = &file.source.comments[self.frame.next_comment..];
        if self.frame.in_atomic || !self.frame.on_device {
            return;
        }
        for comment in pending.iter().take_while(|comment| comment.range.start < offset) {
            self.frame.next_comment += 1;
            self.emit(StmtKind::Comment(comment.text.clone()), &self.place(&comment.range));
        }
    }

    fn statement(&mut self, stmt: &ast::Stmt) -> Lowered<()> {
        let place = self.place(&stmt.range);
        match &stmt.kind {
            Kind::Empty | Kind::Directive(_) => Ok(()),
            Kind::Declaration(declaration) => self.device_declaration(declaration),
            Kind::Expr(expr) => self.effect(expr),
            Kind::Block(body) => self.block(body, &stmt.range),
            Kind::If { condition, then, otherwise } => {
                let condition = self.condition(condition)?;
                let (then, otherwise) = (self.body(then)?, self.body(otherwise)?);
                self.branch(condition, then, otherwise);
                Ok(())
            }
            Kind::For(each) => self.for_loop(each, &place),
            Kind::While { condition, body } => self.while_loop(condition, body, &place),
            Kind::Do { body, condition } => self.do_loop(body, condition, &place),
            Kind::Switch { value, body } => self.switch(value, body, &place),
            Kind::Case(_) => Err(unsupported(&place, "a `case` label inside another statement")),
            Kind::Unparsed { is_too_deep: true, .. } => {
                Err(Diagnostic::beyond_limit(&place, "this statement is nested too deeply", DEEPEST_C))
            }
            Kind::Unparsed { .. } => Err(invalid(&place, "this statement cannot be parsed")),
            _ => self.jump(&stmt.kind, &place).map(|kind| self.emit(kind, &place)),
        }
    }

    fn jump(&mut self, kind: &Kind, place: &Place) -> Lowered<StmtKind> {
        let jump = match kind {
            Kind::Label(name) => return Ok(StmtKind::Label(self.label(name))),
            Kind::Return(value) => return self.returned(value.as_ref(), place).map(StmtKind::Return),
            Kind::Goto(name) => Some(Jump::Goto(self.label(name))),
            Kind::Break => self.frame.jumps.last().map(|scope| scope.on_break.clone()),
            _ => self.frame.jumps.iter().rev().find_map(|scope| scope.on_continue.clone()),
        };
        Ok(match jump.ok_or_else(|| invalid(place, "this statement is in no loop"))? {
            Jump::Exit(id) => StmtKind::Exit(id),
            Jump::Cycle(id) => StmtKind::Cycle(id),
            Jump::Goto(label) => StmtKind::Goto(label),
        })
    }

    fn returned(&mut self, value: Option<&ast::Expr>, place: &Place) -> Lowered<Option<ir::Expr>> {
        match (value, self.frame.result.clone()) {
            (None, Type::Void) => Ok(None),
            (None, ty) => Ok(Some(zero(&ty, place))),
            (Some(value), Type::Void) => self.effect(value).map(|()| None),
            (Some(value), ty) => {
                self.sequenced(|this| this.value(value).and_then(|value| this.converted(value, &ty))).map(Some)
            }
        }
    }

    fn label(&mut self, name: &str) -> Label {
        self.frame.labels.entry(name.to_owned()).or_insert_with(|| self.unit.new_label(name)).clone()
    }

    fn with_jumps<T>(&mut self, on_break: Jump, on_continue: Option<Jump>, work: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.jumps.push(JumpScope { on_break, on_continue });
        let result = work(self);
        self.frame.jumps.pop();
        result
    }

    fn device_declaration(&mut self, declaration: &ast::Declaration) -> Lowered<()> {
        let base = self.base_type(declaration)?;
        for declarator in &declaration.declarators {
            let Some(symbol) = self.declare(declaration, &base, declarator)? else { continue };
            let ir::Symbol { name, ty, place, .. } = self.unit.symbols[symbol].clone();
            if let Some(initializer) = &declarator.initializer
                && ty.bounds().iter().any(|length| length.kind == ir::ExprKind::Absent)
            {
                // A fault in the initialiser is the likelier cause of the missing length.
                self.initialize(self.unit.variable(symbol, &place), initializer)?;
            }
            self.check_type(&ty, &format!("`{name}`"), &place)?;
            match (declaration.has("static"), &declarator.initializer) {
                (true, Some(initializer)) if self.never_changes(symbol, base.is_const) => {
                    self.make_constant(symbol, initializer)?
                }
                (true, _) => {
                    let error = unsupported(&place, "a `static` variable that is not constant");
                    return Err(error.help("make it `const`, or move it to file scope"));
                }
                // As constants, such sizes let the loops that they bound be written out.
                (false, Some(initializer))
                    if base.is_const
                        && self.unit.symbols[symbol].likely_value.is_some()
                        && !self.frame.usage.get(&name).address_taken
                        && self.make_constant(symbol, initializer).is_ok() => {}
                (false, Some(ast::Initializer::Value(value))) if self.allocate(symbol, value)? => {}
                (false, initializer) => {
                    self.emit(StmtKind::Declare(symbol), &place);
                    let variable = self.unit.variable(symbol, &place);
                    initializer.as_ref().map_or(Ok(()), |initializer| self.initialize(variable, initializer))?;
                }
            }
        }
        Ok(())
    }

    fn never_changes(&self, symbol: ir::SymbolId, is_const: bool) -> bool {
        let symbol = &self.unit.symbols[symbol];
        let uses = self.frame.usage.get(&symbol.name);
        if symbol.ty.is_scalar() {
            !uses.changed && !uses.address_taken || is_const && !symbol.ty.is_pointer()
        } else {
            is_const
        }
    }
}
