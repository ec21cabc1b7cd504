//! IF, SELECT CASE, BLOCK and ASSOCIATE.

use super::jumps::{Frame, Target};
use crate::front::fortran::expr::operators::apply_binary;
use crate::front::fortran::expr::{invalid, is_assignable};
use crate::front::fortran::syntax::{Form, Keyword, Node, Syntax, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{BinaryOp, Expr, Layout, Stmt, StmtKind, Storage};

/// One arm of a chain of conditions, with the statements that its condition needs.
struct Arm {
    before: Vec<Stmt>,
    condition: Option<Expr>,
    body: Vec<Stmt>,
}

fn chain(arms: Vec<Arm>) -> Vec<Stmt> {
    arms.into_iter().rev().fold(Vec::new(), |otherwise, Arm { mut before, condition, body }| {
        match condition {
            Some(condition) => {
                let place = condition.place.clone();
                before.push(Stmt::new(StmtKind::If { condition, then: body, otherwise }, &place));
            }
            None => before.extend(body),
        }
        before
    })
}

impl<'a> Lowering<'a> {
    /// Leaves any statement pending. `following` is the label of the next one.
    pub(super) fn construct(&mut self, node: &'a Node<'a>, following: Option<u32>) -> Lowered<()> {
        let line = &node.line;
        if line.keyword == Keyword::Do {
            return self.do_loop(node, following);
        }
        let end = line.name.map(|name| self.unit.new_label(format!("end_{}", name.lower())));
        let outer = self.jumps.frames.len();
        self.jumps
            .frames
            .extend(end.clone().map(|end| Frame { name: line.name.map(Text::lower), target: Target::End(end) }));
        match line.keyword {
            Keyword::If => self.if_construct(node),
            Keyword::SelectCase => self.select_case(node),
            Keyword::Block => self.block(node),
            Keyword::Associate => self.associate(node),
            Keyword::Where => self.masked_construct(node),
            Keyword::Forall => self.forall(line, &node.body),
            Keyword::PointerAssignment | Keyword::Allocate | Keyword::Deallocate => self.rebind(line),
            _ => self.action(line),
        }?;
        self.jumps.frames.truncate(outer);
        self.pending.extend(end.map(|end| Stmt::new(StmtKind::Label(end), &line.text.place())));
        let end_label = node.end.and_then(|end| self.label_of(&end));
        self.pending.extend(end_label);
        Ok(())
    }

    fn if_construct(&mut self, node: &'a Node<'a>) -> Lowered<()> {
        let mut arms = Vec::new();
        for arm in [node].into_iter().chain(&node.arms) {
            let (before, condition) = self.apart(|this| match arm.line.keyword {
                Keyword::Else => Ok(None),
                _ => this.condition(arm.line.guarded().0).map(Some),
            })?;
            arms.push(Arm { before, condition, body: self.statements(&arm.body)? });
        }
        self.pending.extend(chain(arms));
        Ok(())
    }

    fn select_case(&mut self, node: &'a Node<'a>) -> Lowered<()> {
        let selector = self.parser.expression(node.line.guarded().0)?;
        let mut selector = self.scalar(&selector)?;
        if selector.as_variable().is_none() {
            selector = self.stored("selector", selector.into()).expr;
        }
        let comments = self.statements(&node.body)?;
        self.pending.extend(comments);
        let mut arms = Vec::new();
        for arm in &node.arms {
            let mut condition = None;
            if !arm.line.rest.starts("default") {
                let tests = self.parser.list(arm.line.guarded().0)?;
                let tests: Vec<Expr> =
                    tests.iter().map(|test| self.case_test(&selector, test)).collect::<Lowered<_>>()?;
                let any = tests.into_iter().reduce(|left, right| Expr::binary(BinaryOp::Or, left, right));
                condition =
                    Some(Expr { place: arm.line.text.place(), ..any.ok_or_else(|| arm.line.text.malformed())? });
            }
            arms.push(Arm { before: Vec::new(), condition, body: self.statements(&arm.body)? });
        }
        arms.sort_by_key(|arm| arm.condition.is_none());
        self.pending.extend(chain(arms));
        Ok(())
    }

    fn case_test(&mut self, selector: &Expr, case: &Syntax<'a>) -> Lowered<Expr> {
        let comparisons = match &case.form {
            Form::Range([first, last, _]) => {
                [(BinaryOp::GreaterEqual, first.as_deref()), (BinaryOp::LessEqual, last.as_deref())]
            }
            _ => [(BinaryOp::Equal, Some(case)), (BinaryOp::Equal, None)],
        };
        let mut tests = Vec::new();
        for (op, bound) in comparisons {
            let Some(bound) = bound else { continue };
            let value = self.scalar(bound)?;
            if !is_assignable(&value.ty, &selector.ty) {
                return Err(invalid(bound.text, "does not have the selector's type"));
            }
            tests.push(apply_binary(op, selector.clone(), value));
        }
        tests
            .into_iter()
            .reduce(|left, right| Expr::binary(BinaryOp::And, left, right))
            .ok_or_else(|| case.text.malformed())
    }

    fn block(&mut self, node: &'a Node<'a>) -> Lowered<()> {
        let scope = self.names.block_scope(&node.body, self.scope);
        let body = self.within(scope, |this| {
            let body = this.statements(&node.body)?;
            Ok::<_, crate::ir::Diagnostic>([this.local_declarations()?, body].into_iter().flatten().collect())
        })?;
        self.pending.push(Stmt::new(StmtKind::Block(body), &node.line.text.place()));
        Ok(())
    }

    fn associate(&mut self, node: &'a Node<'a>) -> Lowered<()> {
        let association = |this: &mut Self, item: Text<'a>| {
            let (name, selector) =
                item.split_once("=>").filter(|(name, _)| name.is_name()).ok_or_else(|| item.malformed())?;
            Ok((name, this.alias(name, selector)?))
        };
        let items = node.line.guarded().0.list();
        let (mut body, bound) = self.apart(|this| items.into_iter().map(|item| association(this, item)).collect())?;
        let scope = self.binding(bound);
        body.extend(self.within(scope, |this| this.statements(&node.body))?);
        self.pending.push(Stmt::new(StmtKind::Block(body), &node.line.text.place()));
        Ok(())
    }

    pub(super) fn alias(&mut self, name: Text<'a>, selector: Text<'a>) -> Lowered<Expr> {
        let (value, place) = (self.value_of(selector)?, name.place());
        let is_designator = value.is_designator;
        let target = if value.rank() > 0 { value.array.clone() } else { Some(value.expr.clone()) };
        let Some(target) = target.filter(|target| is_designator && target.access().is_some()) else {
            if is_designator {
                return Err(selector.unsupported(format!("another name for `{selector}`, which is no plain section,")));
            }
            let copy = self.stored(&name.lower(), value);
            return Ok(copy.array.unwrap_or(copy.expr));
        };
        if self.is_constant(&target) && target.as_variable().is_some() {
            return Ok(target);
        }
        let ty = self.alias_type(
            &value,
            value.expr.ty.clone(),
            Layout::AssumedShape { contiguous: self.is_contiguous(&target) },
        );
        let (symbol, variable) = self.new_variable(&name.lower(), ty, Storage::Local, &place);
        self.selectors.insert(symbol, target.clone());
        self.pending.push(Stmt::new(StmtKind::Alias { name: symbol, target }, &place));
        Ok(variable)
    }
}
