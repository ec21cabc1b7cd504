//! What a function does with each name, found from its syntax. Variables that share a name share their entry.

use super::syntax::{self, Declaration, Expr, ExprKind, Function, Initializer, Node, StmtKind};
use std::collections::HashMap;
use std::ops::Range;

#[derive(Debug, Default)]
pub struct Usage {
    names: HashMap<String, Uses>,
    /// The `goto` statements that name each label.
    pub gotos: HashMap<String, Vec<Range<usize>>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Uses {
    pub declarations: u32,
    /// Assigned after its declaration.
    pub changed: bool,
    pub address_taken: bool,
    /// Given a value that is neither null nor fresh from an allocator.
    pub borrows: bool,
    /// As a pointer, it may be copied into another.
    pub copied: bool,
    /// So may one of its elements, which matters where these are arrays.
    pub element_copied: bool,
    pub freed: bool,
}

const ALLOCATORS: [&str; 6] = ["malloc", "calloc", "aligned_alloc", "memalign", "valloc", "acc_malloc"];

impl Usage {
    pub fn of(function: &Function) -> Usage {
        let mut usage = Usage::default();
        function.parameters.iter().for_each(|parameter| usage.declaration(parameter));
        syntax::walk(&function.body, &mut |node| match node {
            Node::Expr(expr) => usage.expr(expr),
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Declaration(declaration) => usage.declaration(declaration),
                StmtKind::Goto(label) => usage.gotos.entry(label.clone()).or_default().push(stmt.range.clone()),
                StmtKind::Return(Some(value)) => usage.copy(value, false),
                StmtKind::Unparsed { names, .. } => usage.anything(names),
                _ => {}
            },
        });
        usage
    }

    pub fn get(&self, name: &str) -> Uses {
        self.names.get(name).copied().unwrap_or_default()
    }

    fn entry(&mut self, name: &str) -> &mut Uses {
        self.names.entry(name.to_owned()).or_default()
    }

    fn anything(&mut self, names: &[syntax::Name]) {
        for name in names {
            let uses = self.entry(&name.text);
            *uses = Uses { changed: true, address_taken: true, borrows: true, copied: true, ..*uses };
        }
    }

    fn declaration(&mut self, declaration: &Declaration) {
        for declarator in &declaration.declarators {
            let Some(name) = &declarator.name else { continue };
            self.entry(&name.text).declarations += 1;
            for value in declarator.initializer.iter().flat_map(Initializer::values) {
                self.entry(&name.text).borrows |= !is_fresh(value);
                self.copy(value, false);
            }
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Assign { operator, target, value } => {
                self.change(target, operator.is_none() && is_fresh(value));
                self.copy(value, false);
            }
            ExprKind::Step { target, .. } => self.change(target, false),
            ExprKind::Address(operand) => {
                operand.as_name().into_iter().for_each(|name| self.entry(name).address_taken = true)
            }
            ExprKind::Call(function, arguments) if function.as_name() == Some("free") => {
                arguments
                    .iter()
                    .flat_map(|each| each.without_casts().as_name())
                    .for_each(|name| self.entry(name).freed = true);
            }
            ExprKind::Foreign(names) => self.anything(names),
            _ => {}
        }
    }

    fn change(&mut self, target: &Expr, fresh: bool) {
        if let Some(name) = target.as_name() {
            self.entry(name).changed = true;
            self.entry(name).borrows |= !fresh;
        }
    }

    /// Notes the pointers that a stored value may be based on.
    fn copy(&mut self, value: &Expr, subscripted: bool) {
        match &value.kind {
            ExprKind::Name(name) if subscripted => self.entry(name).element_copied = true,
            ExprKind::Name(name) => self.entry(name).copied = true,
            ExprKind::Index(base, _) | ExprKind::Dereference(base) | ExprKind::Member(base, _) => self.copy(base, true),
            ExprKind::Address(operand) => Node::Expr(operand).walk(&mut |node| {
                if let Node::Expr(Expr { kind: ExprKind::Name(name), .. }) = node {
                    self.entry(name).copied = true;
                }
            }),
            _ => value.operands().into_iter().for_each(|operand| self.copy(operand, subscripted)),
        }
    }
}

fn is_fresh(value: &Expr) -> bool {
    match &value.without_casts().kind {
        ExprKind::Call(function, _) => function.as_name().is_some_and(|name| ALLOCATORS.contains(&name)),
        ExprKind::Number(digits) => digits == "0",
        _ => false,
    }
}
