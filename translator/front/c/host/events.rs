//! What host statements do to variables.

use super::super::Lowerer;
use super::super::expr::is_library_function;
use super::super::names::Binding;
use super::super::syntax::{self as ast, ExprKind, Initializer, Node, StmtKind as Kind, Tokens};
use super::Walk;
use crate::front::directive::Directive;
use crate::ir::{Construct, HostEvent, Place, SymbolId, Type};
use std::collections::HashSet;
use std::ops::Range;

/// What an expression does with the object that it designates.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Write,
    Update,
    Address,
}

/// The variable that an expression is a part of, and the type of that part if it is known.
struct Part {
    symbol: SymbolId,
    ty: Option<Type>,
    is_whole: bool,
}

impl Lowerer<'_> {
    pub(super) fn host_statement(&mut self, stmt: &ast::Stmt, walk: &mut Walk) {
        match &stmt.kind {
            Kind::Empty | Kind::Directive(_) => {}
            Kind::Declaration(declaration) => self.declaration_events(declaration, walk),
            Kind::Expr(expr) => self.evaluate_on_host(expr, walk),
            Kind::Block(body) => self.host_body(body, true, walk),
            Kind::If { condition, then, otherwise } => {
                self.evaluate_on_host(condition, walk);
                for side in [then, otherwise].into_iter().filter(|side| !side.is_empty()) {
                    self.perhaps(walk, |this, walk| this.host_body(side, false, walk));
                }
            }
            Kind::For(each) => self.scoped(|this| {
                each.start.iter().for_each(|start| this.host_statement(start, walk));
                this.loop_events(&stmt.range, each.condition.as_ref(), &each.body, each.step.as_ref(), walk);
            }),
            Kind::While { condition, body } => self.loop_events(&stmt.range, Some(condition), body, None, walk),
            Kind::Do { body, condition } => self.loop_events(&stmt.range, None, body, Some(condition), walk),
            Kind::Switch { value, body } => {
                self.evaluate_on_host(value, walk);
                walk.events.push(HostEvent::Jump);
                self.perhaps(walk, |this, walk| this.host_body(body, true, walk));
                walk.events.push(HostEvent::Label);
            }
            Kind::Case(_) | Kind::Label(_) => walk.events.push(HostEvent::Label),
            Kind::Goto(_) | Kind::Break | Kind::Continue | Kind::Return(None) => walk.events.push(HostEvent::Jump),
            Kind::Return(Some(value)) => {
                self.evaluate_on_host(value, walk);
                walk.events.push(HostEvent::Jump);
            }
            Kind::Unparsed { names, declared, .. } => {
                walk.events.push(HostEvent::Label);
                self.unknown_event(names, &stmt.range, walk);
                walk.events.push(HostEvent::Jump);
                declared.iter().for_each(|name| self.declare_unknown(name));
            }
        }
    }

    fn perhaps(&mut self, walk: &mut Walk, work: impl FnOnce(&mut Self, &mut Walk)) {
        walk.events.push(HostEvent::BranchStart);
        work(self, walk);
        walk.events.push(HostEvent::BranchEnd);
    }

    fn loop_events(
        &mut self,
        range: &Range<usize>,
        test: Option<&ast::Expr>,
        body: &[ast::Stmt],
        step: Option<&ast::Expr>,
        walk: &mut Walk,
    ) {
        test.into_iter().for_each(|test| self.evaluate_on_host(test, walk));
        walk.events.push(HostEvent::LoopStart(self.place(range)));
        let mut continues = false;
        ast::walk(body, &mut |node| continues |= matches!(node, Node::Stmt(ast::Stmt { kind: Kind::Continue, .. })));
        // The step and the test are reached even where `continue` skips a part of the body.
        if continues {
            self.perhaps(walk, |this, walk| this.host_body(body, false, walk));
        } else {
            self.host_body(body, false, walk);
        }
        step.into_iter().chain(test).for_each(|expr| self.evaluate_on_host(expr, walk));
        walk.events.push(HostEvent::LoopEnd);
    }

    fn declaration_events(&mut self, declaration: &ast::Declaration, walk: &mut Walk) {
        declaration
            .declarators
            .iter()
            .flat_map(ast::Declarator::lengths)
            .for_each(|length| self.evaluate_on_host(length, walk));
        self.host_declaration(declaration);
        for declarator in &declaration.declarators {
            declarator
                .initializer
                .iter()
                .flat_map(Initializer::values)
                .for_each(|value| self.evaluate_on_host(value, walk));
            if let (Some(name), Some(_), false) = (&declarator.name, &declarator.initializer, declaration.has("static"))
                && let Some(symbol) = self.host_variable(&name.text)
            {
                self.write_event(&Part { symbol, ty: None, is_whole: true }, self.place(&name.range), walk);
            }
        }
    }

    fn host_variable(&mut self, name: &str) -> Option<SymbolId> {
        match self.lookup(name)? {
            Binding::Variable(symbol) => Some(symbol),
            _ => None,
        }
    }

    fn unknown_event(&mut self, names: &[ast::Name], range: &Range<usize>, walk: &mut Walk) {
        let symbols = names.iter().filter_map(|name| self.host_variable(&name.text)).collect();
        walk.events.push(HostEvent::Call { name: String::new(), symbols, place: self.place(range) });
    }

    /// The host evaluates the bounds and the other expressions of a directive.
    pub(super) fn clause_events(&mut self, directive: &Directive, walk: &mut Walk) {
        let clauses = &directive.clauses;
        let items = clauses.data.iter().map(|entry| &entry.item).chain(&clauses.private).chain(&clauses.firstprivate);
        let waits = clauses.waits.iter().flat_map(|wait| wait.queues.iter().chain(&wait.device));
        let optional = [
            &clauses.condition,
            &clauses.num_workers,
            &clauses.vector_length,
            &clauses.device_num,
            &clauses.default_async,
        ];
        let nested = [&clauses.on_host, &clauses.queue].into_iter().flatten();
        let values = optional.into_iter().chain(nested).flatten().chain(&clauses.num_gangs).chain(waits);
        for (fragment, first) in items.map(|item| (item, 1)).chain(values.map(|value| (value, 0))) {
            let tokens = Tokens::new(&fragment.text, fragment.offset, &[]);
            for at in tokens.names(first..tokens.len()) {
                let symbol =
                    self.host_variable(tokens.text(at)).filter(|symbol| self.unit.symbols[*symbol].ty.is_integer());
                walk.events.extend(symbol.map(|symbol| HostEvent::Read(symbol, fragment.place.clone())));
            }
        }
    }

    /// Evaluates an expression whose value may be stored, so that an address in it escapes.
    fn evaluate_on_host(&mut self, expr: &ast::Expr, walk: &mut Walk) {
        let mut escaping = Vec::new();
        self.use_expr(expr, Use::Read, &mut escaping, walk);
        if !escaping.is_empty() {
            walk.events.push(HostEvent::Call {
                name: String::new(),
                symbols: escaping,
                place: self.place(&expr.range),
            });
        }
    }

    fn use_expr(&mut self, expr: &ast::Expr, how: Use, escaping: &mut Vec<SymbolId>, walk: &mut Walk) {
        match &expr.kind {
            ExprKind::Name(_) | ExprKind::Index(..) | ExprKind::Member(..) | ExprKind::Dereference(_) => {
                let Some(part) = self.host_part(expr, escaping, walk) else { return };
                let holds_address = part
                    .ty
                    .as_ref()
                    .is_none_or(|ty| ty.is_array() || matches!(ty, Type::Opaque(_)) || self.holds_pointers(ty));
                if how == Use::Address || holds_address && how != Use::Write {
                    escaping.push(part.symbol);
                } else if how != Use::Write {
                    walk.events.push(HostEvent::Read(part.symbol, self.place(&expr.range)));
                }
                if matches!(how, Use::Write | Use::Update) {
                    self.write_event(&part, self.place(&expr.range), walk);
                }
            }
            ExprKind::Address(operand) => self.use_expr(operand, Use::Address, escaping, walk),
            ExprKind::Step { target, .. } => self.use_expr(target, Use::Update, escaping, walk),
            ExprKind::Assign { operator, target, value } => {
                self.evaluate_on_host(value, walk);
                self.use_expr(target, if operator.is_some() { Use::Update } else { Use::Write }, escaping, walk);
            }
            ExprKind::Call(function, arguments) => {
                let mut symbols = Vec::new();
                arguments
                    .iter()
                    .chain([&**function])
                    .for_each(|part| self.use_expr(part, Use::Read, &mut symbols, walk));
                let name = function.as_name().unwrap_or_default();
                if !symbols.is_empty()
                    || !is_library_function(name)
                    || self.frame.file.outline.definition(name).is_some()
                {
                    walk.events.push(HostEvent::Call {
                        name: name.to_owned(),
                        symbols,
                        place: self.place(&expr.range),
                    });
                }
            }
            ExprKind::Binary("&&" | "||", ..) | ExprKind::Conditional { .. } | ExprKind::Generic(..) => {
                for (position, operand) in expr.operands().into_iter().enumerate() {
                    match position == 0 && !matches!(expr.kind, ExprKind::Generic(..)) {
                        true => self.use_expr(operand, Use::Read, escaping, walk),
                        false => self.perhaps(walk, |this, walk| this.use_expr(operand, Use::Read, escaping, walk)),
                    }
                }
            }
            ExprKind::Statements(body) => self.host_body(body, true, walk),
            ExprKind::Foreign(names) => self.unknown_event(names, &expr.range, walk),
            ExprKind::Unary(..) if how != Use::Read => {
                expr.operands().into_iter().for_each(|operand| self.use_expr(operand, Use::Address, escaping, walk));
            }
            _ => expr.operands().into_iter().for_each(|operand| self.use_expr(operand, Use::Read, escaping, walk)),
        }
    }

    /// Evaluates the subscripts on the way. What the path starts at escapes if it is no variable.
    fn host_part(&mut self, expr: &ast::Expr, escaping: &mut Vec<SymbolId>, walk: &mut Walk) -> Option<Part> {
        let (base, member) = match &expr.kind {
            ExprKind::Name(name) => {
                let symbol = self.host_variable(name)?;
                return Some(Part { symbol, ty: Some(self.unit.symbols[symbol].ty.clone()), is_whole: true });
            }
            ExprKind::Index(base, subscript) => {
                self.use_expr(subscript, Use::Read, escaping, walk);
                (base, None)
            }
            ExprKind::Dereference(base) => (base, None),
            ExprKind::Member(base, name) => (base, Some(name)),
            _ => {
                self.use_expr(expr, Use::Read, escaping, walk);
                return None;
            }
        };
        let outer = self.host_part(base, escaping, walk)?;
        let ty = outer.ty.and_then(|ty| match member {
            Some(name) => Some(self.member_path(&ty, name)?.pop()?.1),
            None => ty.indexed().cloned(),
        });
        Some(Part { symbol: outer.symbol, ty, is_whole: false })
    }

    /// A pointer's symbol also stands for its target, of which a new value for the pointer says nothing.
    fn write_event(&self, part: &Part, place: Place, walk: &mut Walk) {
        let symbol = part.symbol;
        walk.events.push(match part.is_whole && self.holds_pointers(&self.unit.symbols[symbol].ty) {
            true => HostEvent::Call { name: String::new(), symbols: vec![symbol], place },
            false => HostEvent::Write { symbol, whole: part.is_whole, place },
        });
    }

    /// Leaves out the variables that no construct uses.
    pub(super) fn relevant_events(&self, mut events: Vec<HostEvent>, constructs: &[Construct]) -> Vec<HostEvent> {
        let named =
            constructs.iter().filter_map(Construct::region).flat_map(|region| region.host_names.keys().copied());
        let moved = constructs.iter().flat_map(|construct| &construct.data).filter_map(|item| item.symbol);
        let used: HashSet<SymbolId> = named.chain(moved).collect();
        // What the host does through another pointer, it may do to any of them.
        let is_alias = |symbol: SymbolId| self.unit.symbols[symbol].ty.is_pointer();
        events.retain_mut(|event| match event {
            HostEvent::Read(symbol, _) | HostEvent::Write { symbol, .. } => used.contains(symbol) || is_alias(*symbol),
            HostEvent::Call { symbols, .. } => {
                symbols.retain(|symbol| used.contains(symbol) || is_alias(*symbol));
                true
            }
            _ => true,
        });
        events
    }
}
