//! Prints statements.

use super::expr::{Binding, operator, widened};
use super::layout::string_literal;
use super::printer::{Form, Printer};
use super::types::flat_element;
use crate::ir::*;
use crate::plan::{Role, ScratchLayout, element_count};

impl Printer<'_, '_> {
    pub fn statements(&mut self, body: &[Stmt]) {
        // C++ lets no jump pass an initialisation, so a label's variables are declared first and assigned later.
        let last_label = body.iter().rposition(|stmt| {
            any_stmt(
                std::slice::from_ref(stmt),
                &|inner| matches!(&inner.kind, StmtKind::Label(l) if self.gotos.aim_at(l)),
            )
        });
        let mut position = 0;
        while let Some(stmt) = body.get(position) {
            self.place = stmt.place.clone();
            position += 1;
            let StmtKind::Declare(symbol) = stmt.kind else {
                self.statement(stmt);
                continue;
            };
            let value = match body.get(position).map(|next| (&next.kind, &next.place)) {
                Some((StmtKind::Assign { target, value }, place))
                    if target.as_variable() == Some(symbol)
                        && !value.mentions(symbol)
                        && last_label.is_none_or(|label| label < position)
                        && !self.needs_storage(symbol) =>
                {
                    self.place = place.clone();
                    position += 1;
                    Some(value)
                }
                _ => None,
            };
            self.declare_variable(symbol, value);
        }
    }

    pub fn block(&mut self, head: &str, body: &[Stmt]) {
        let place = self.place.clone();
        self.open(head);
        self.statements(body);
        self.place = place;
        self.close();
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Comment(text) => self.comment(text),
            StmtKind::Declare(symbol) => self.declare_variable(*symbol, None),
            StmtKind::Alias { name, target } if self.unit.is_reshaping(*name) => self.dummy_alias(*name, target),
            StmtKind::Alias { name, target } => {
                let (kind, target) = match target.ty.as_array() {
                    Some(_) => ("const auto", self.view(target)),
                    None => ("auto&&", self.expr(target)),
                };
                let name = self.introduce(*name, Form::Plain);
                self.line(format!("[[maybe_unused]] {kind} {name} = {target};"));
            }
            StmtKind::Assign { target, value: Expr { kind: ExprKind::Aggregate(parts), .. } }
                if target.ty.is_array() =>
            {
                self.assign_elements(target, parts);
            }
            StmtKind::Block(body) => self.block("", body),
            StmtKind::If { condition, then, otherwise } => self.branches(condition, then, otherwise),
            StmtKind::Loop(counted) => self.counted_loop(counted),
            StmtKind::While { id, condition, body, step } => self.while_loop(*id, condition, body, step),
            StmtKind::Label(label) if self.gotos.aim_at(label) => {
                let name = self.label(label);
                self.line(format!("{name}:;"));
            }
            StmtKind::Label(_) => {}
            StmtKind::Atomic(atomic) => self.atomic(atomic),
            StmtKind::Launch(kernel) => self.launch(*kernel),
            _ => {
                let text = self.simple(stmt).unwrap_or_default();
                self.line(text + ";");
            }
        }
    }

    /// A statement that is one line, without its semicolon.
    pub fn simple(&mut self, stmt: &Stmt) -> Option<String> {
        Some(match &stmt.kind {
            StmtKind::Assign { target, value } if !target.ty.is_array() => self.assignment(target, value),
            StmtKind::Call(call) => self.expr(call),
            StmtKind::Exit(id) => self.jump(*id, true),
            StmtKind::Cycle(id) => self.jump(*id, false),
            StmtKind::Goto(label) => format!("goto {}", self.label(label)),
            StmtKind::Return(None) => "return".to_owned(),
            StmtKind::Return(Some(value)) => format!("return {}", self.expr(value)),
            StmtKind::Print { format, arguments } => {
                let arguments: String = arguments.iter().map(|argument| format!(", {}", self.expr(argument))).collect();
                format!("printf({}{arguments})", string_literal(format))
            }
            StmtKind::Stop { message, status, .. } => {
                format!("stop({}, {}, {})", string_literal(message.as_bytes()), self.integer(status), site(&stmt.place))
            }
            _ => return None,
        })
    }

    pub fn assignment(&mut self, target: &Expr, value: &Expr) -> String {
        if let Some((name, Form::Moving)) = target.as_variable().map(|symbol| self.variable(symbol)) {
            return format!("{name}.set({})", self.expr(value));
        }
        let place = self.expr(target);
        let value = &widened(value).unwrap_or_else(|| value.clone());
        if let ExprKind::Binary(op, left, right) = &value.kind
            && **left == *target
            && let (symbol, Binding::Sum | Binding::Product | Binding::Bits | Binding::Shift) = operator(*op)
        {
            return format!("{place} {symbol}= {}", self.integer(right));
        }
        format!("{place} = {}", self.expr(value))
    }

    fn assign_elements(&mut self, target: &Expr, parts: &[Expr]) {
        let constant = |bound: &Expr| bound.constant(self.unit).unwrap_or(1);
        let ranges: Vec<(i128, i128)> = match &target.ty {
            Type::Row { length, .. } => vec![(0, length.as_deref().map_or(parts.len() as i128, constant))],
            ty => {
                ty.bounds().chunks(2).map(|b| (constant(b[0]), constant(b[b.len() - 1]) - constant(b[0]) + 1)).collect()
            }
        };
        let ty = target.ty.indexed().cloned().unwrap_or(Type::Void);
        let zero = Expr::new(
            if ty.is_scalar() { ExprKind::Int(0) } else { ExprKind::Aggregate(Vec::new()) },
            ty,
            &target.place,
        );
        for position in 0..ranges.iter().map(|(_, extent)| extent.max(&0)).product::<i128>() {
            let mut rest = position;
            let subscript = |&(lower, extent): &(i128, i128)| {
                let subscript = lower + rest % extent;
                rest /= extent;
                Expr::int(subscript, Type::LONG, &target.place)
            };
            let element =
                ExprKind::Index { base: Box::new(target.clone()), subscripts: ranges.iter().map(subscript).collect() };
            let value = parts.get(position as usize).unwrap_or(&zero).clone();
            self.statement(&Stmt::assign(Expr::new(element, zero.ty.clone(), &target.place), value));
        }
    }

    fn branches(&mut self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        let mut head = format!("if ({})", self.condition(condition));
        if let ([only], []) = (then, otherwise)
            && only.place.line == self.place.line
            && let Some(text) = self.simple(only).filter(|text| head.len() + text.len() < 100)
        {
            return self.line(format!("{head} {text};"));
        }
        let (mut then, mut otherwise) = (then, otherwise);
        loop {
            self.open(&head);
            self.statements(then);
            let [Stmt { kind: StmtKind::If { condition, then: next, otherwise: rest }, place }] = otherwise else {
                break;
            };
            self.close_scope();
            self.place = place.clone();
            head = format!("}} else if ({})", self.condition(condition));
            (then, otherwise) = (next, rest);
        }
        if !otherwise.is_empty() {
            self.close_scope();
            self.open("} else");
            self.statements(otherwise);
        }
        self.close();
    }

    fn label(&mut self, label: &Label) -> String {
        let is_number = label.name.starts_with(|c: char| c.is_ascii_digit());
        let wanted = if is_number { format!("label_{}", label.name) } else { label.name.clone() };
        self.labels.entry(label.clone()).or_insert_with(|| self.namer.fresh(&wanted)).clone()
    }

    /// Whether an array lives somewhere else than in the function's own frame.
    fn needs_storage(&self, symbol: SymbolId) -> bool {
        let ty = &self.unit.symbols[symbol].ty;
        let is_fixed = crate::plan::constant_count(self.unit, ty).is_some();
        ty.is_array() && (self.kernels.is_some() || self.scratch.contains_key(&symbol) || !is_fixed)
    }

    fn declare_variable(&mut self, symbol: SymbolId, value: Option<&Expr>) {
        let ty = &self.unit.symbols[symbol].ty;
        if self.needs_storage(symbol) {
            return self.declare_array(symbol);
        }
        let value =
            value.map(|value| format!(" = {}", self.initialiser(&widened(value).unwrap_or_else(|| value.clone()))));
        let name = self.introduce(symbol, if ty.as_array().is_some() { Form::Fixed } else { Form::Plain });
        let unused = if self.read.contains(&symbol) { "" } else { "[[maybe_unused]] " };
        let declaration = self.declaration(ty, &name);
        self.line(format!("{unused}{declaration}{};", value.unwrap_or_default()));
    }

    /// An array in scratch, on the private stack or, in a launcher, in device memory.
    pub fn declare_array(&mut self, symbol: SymbolId) {
        let Symbol { ty, name, place, .. } = &self.unit.symbols[symbol];
        let roles = self.kernel.iter().flat_map(|kernel| &kernel.parameters).filter(|p| p.symbol == symbol);
        let layout = roles.map(|parameter| &parameter.role).find_map(|role| match role {
            Role::Scratch { layout, .. } => Some(*layout),
            _ => None,
        });
        let storage = match (layout, self.scratch.get(&symbol).cloned()) {
            (Some(ScratchLayout::Contiguous), Some(scratch)) => format!("{scratch}.own_block()"),
            (_, Some(scratch)) => format!("{scratch}.own()"),
            _ => {
                let element = self.type_name(ty.element());
                let count = element_count(ty, place).map(|count| self.expr(&count)).unwrap_or_default();
                match self.kernels {
                    Some(_) => format!("region.temporary<{element}>({count})"),
                    None => {
                        let pushed = format!(
                            "{}.push<{element}>({count}, {}, {})",
                            self.own_stack(),
                            string_literal(name.as_bytes()),
                            site(place)
                        );
                        let of_team = self.kernel.is_some_and(|kernel| kernel.team_arrays.contains(&symbol));
                        if of_team { format!("from_leader({pushed})") } else { pushed }
                    }
                }
            }
        };
        self.declare_over(symbol, &storage, layout == Some(ScratchLayout::Interleaved));
    }

    /// Declares an array over `storage`, which is a pointer to its elements or, if `interleaved`, a `Sequence`.
    pub fn declare_over(&mut self, symbol: SymbolId, storage: &str, interleaved: bool) {
        let ty = &self.unit.symbols[symbol].ty;
        let (kind, value) = match ty {
            Type::Array(array) => {
                (if interleaved { "Strided" } else { "View" }, format!("({storage}, {})", self.shape(array)))
            }
            _ if ty.has_variable_rows(self.unit) => {
                ("auto", format!(" = {}({storage}, {})", self.type_name(ty), self.extents(ty)))
            }
            Type::Row { element, .. } if **element != *flat_element(ty) => {
                ("auto", format!(" = reinterpret_cast<{}>({storage})", self.type_name(&Type::Pointer(element.clone()))))
            }
            _ => ("auto", format!(" = {storage}")),
        };
        let name = self.introduce(symbol, Form::Plain);
        self.line(format!("const {kind} {name}{value};"));
    }
}

/// A place as the runtime's messages give it. The folder is left out, so that output does not depend on it.
pub fn site(place: &Place) -> String {
    string_literal(format!("{}:{}", file_name(place), place.line).as_bytes())
}

pub fn file_name(place: &Place) -> String {
    place.file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
