//! What a piece of code may read and write, by variable.

use super::overlap::{self, Origin, holds_pointer, is_value, root};
use super::{Effects, Facts, Symbols};
use crate::ir::{self, Expr, ExprKind, Label, LoopId, Place, RoutineId, Stmt, StmtKind, Storage, SymbolId, Unit};
use std::collections::{BTreeMap, HashMap};

/// What the rest of a region or a routine says about the names in a part of it.
#[derive(Clone, Debug, Default)]
pub struct Names {
    aliases: HashMap<SymbolId, Expr>,
    /// For each use of a pointer that its region or routine assigns.
    origins: HashMap<(SymbolId, Place), Origin>,
}

impl Names {
    pub(super) fn learn(&mut self, unit: &Unit, body: &[Stmt]) {
        ir::walk(body, &mut |stmt| {
            if let StmtKind::Alias { name, target } = &stmt.kind {
                self.aliases.insert(*name, target.clone());
            }
        });
        let origins = overlap::origins(unit, body);
        if origins.is_empty() {
            return;
        }
        ir::walk_exprs(body, &mut |expr| {
            if let Some((symbol, origin)) = expr.as_variable().and_then(|symbol| origins.get_key_value(&symbol)) {
                self.origins.entry((*symbol, expr.place.clone())).or_default().add(origin);
            }
        });
    }
}

impl Facts {
    /// Takes in the aliases and pointers of a body that has been rewritten since the analysis.
    pub fn learn_names(&mut self, unit: &Unit, body: &[Stmt]) {
        self.names.learn(unit, body);
    }

    /// Leaves out the variables that `body` declares itself. An alias counts as its target.
    pub fn effects(&self, unit: &Unit, body: &[Stmt]) -> Effects {
        let mut walker = Walker::new(self, unit);
        loop {
            walker.defined = Some(Symbols::new());
            walker.passed.clear();
            walker.list(body);
            if !std::mem::take(&mut walker.repeat) {
                return walker.finish();
            }
        }
    }

    pub fn effects_of_expr(&self, unit: &Unit, expr: &Expr) -> Effects {
        let mut walker = Walker::new(self, unit);
        walker.read(expr);
        walker.finish()
    }

    /// Fills in `routines`, callees first, and again for as long as recursion adds something.
    pub(super) fn summarise_routines(&mut self, unit: &Unit) {
        let mut order = Vec::new();
        for (routine, _) in unit.routines.iter() {
            self.order_callees(unit, routine, &mut order);
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for routine in &order {
                let mut effects = self.effects(unit, &unit.routines[*routine].body);
                let bounds = unit.routines[*routine].parameters.iter().flat_map(|p| unit.symbols[*p].ty.bounds());
                for bound in bounds.map(|bound| self.effects_of_expr(unit, bound)) {
                    effects.named.extend(bound.named);
                    effects.values_read.extend(&bound.values_read);
                    effects.values_exposed.extend(bound.values_read);
                }
                // What was exposed stays so, which makes the iteration end.
                effects.values_exposed.extend(&self.routines[routine].values_exposed);
                changed |= self.routines[routine] != effects;
                self.routines.insert(*routine, effects);
            }
        }
    }

    fn order_callees(&mut self, unit: &Unit, routine: RoutineId, order: &mut Vec<RoutineId>) {
        if self.routines.insert(routine, Effects::default()).is_some() {
            return;
        }
        ir::walk_exprs(&unit.routines[routine].body, &mut |expr| {
            if let ExprKind::Call { routine, .. } = expr.kind {
                self.order_callees(unit, routine, order);
            }
        });
        order.push(routine);
    }
}

impl Effects {
    pub fn writes(&self, symbol: SymbolId) -> bool {
        self.values_written.contains(&symbol) || self.contents_written.contains(&symbol)
    }

    pub fn reads(&self, symbol: SymbolId) -> bool {
        self.values_read.contains(&symbol) || self.contents_read.contains(&symbol)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// Only the address or the shape.
    Name,
    Read,
    /// A read of what the same call has written.
    Reread,
    MayWrite,
    Define,
    Atomic,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Target {
    Exit(LoopId),
    Cycle(LoopId),
    Label(Label),
    Return,
}

struct Walker<'a> {
    facts: &'a Facts,
    unit: &'a Unit,
    effects: Effects,
    declared: Symbols,
    aliases: BTreeMap<SymbolId, &'a Expr>,
    /// The values written on every path to here; `None` where no path leads.
    defined: Option<Symbols>,
    jumps: HashMap<Target, Symbols>,
    passed: Vec<&'a Label>,
    /// A backward jump has changed what is known at its label.
    repeat: bool,
}

fn meet(left: Option<Symbols>, right: Option<Symbols>) -> Option<Symbols> {
    match (left, right) {
        (Some(left), Some(right)) => Some(&left & &right),
        (left, right) => left.or(right),
    }
}

impl<'a> Walker<'a> {
    fn new(facts: &'a Facts, unit: &'a Unit) -> Walker<'a> {
        Walker {
            facts,
            unit,
            effects: Effects::default(),
            declared: Symbols::new(),
            aliases: BTreeMap::new(),
            defined: Some(Symbols::new()),
            jumps: HashMap::new(),
            passed: Vec::new(),
            repeat: false,
        }
    }

    fn finish(mut self) -> Effects {
        let leaves = |target: &Target| !matches!(target, Target::Label(label) if self.passed.contains(&label));
        let ends = self.jumps.into_iter().filter(|(target, _)| leaves(target)).map(|(_, defined)| Some(defined));
        let e = &mut self.effects;
        e.values_defined = ends.fold(self.defined, meet).unwrap_or_default();
        let values = [&mut e.values_read, &mut e.values_written, &mut e.values_exposed, &mut e.values_defined];
        for set in
            [&mut e.named, &mut e.contents_read, &mut e.contents_written, &mut e.atomic].into_iter().chain(values)
        {
            set.retain(|symbol| !self.declared.contains(symbol));
        }
        self.effects
    }

    fn list(&mut self, body: &'a [Stmt]) {
        body.iter().for_each(|stmt| self.statement(stmt));
    }

    fn jump(&mut self, target: Target) {
        let before = self.jumps.remove(&target);
        let Some(after) = meet(before.clone(), self.defined.take()) else { return };
        if let Target::Label(label) = &target {
            self.repeat |= before.as_ref() != Some(&after) && self.passed.contains(&label);
        }
        self.jumps.insert(target, after);
    }

    fn land(&mut self, target: Target) {
        self.defined = meet(self.defined.take(), self.jumps.remove(&target));
    }

    fn statement(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Comment(_) | StmtKind::Launch(_) => {}
            StmtKind::Declare(symbol) => {
                self.declared.insert(*symbol);
                self.unit.symbols[*symbol].ty.bounds().into_iter().for_each(|bound| self.read(bound));
            }
            StmtKind::Alias { name, target } => {
                self.touch(target, Use::Name);
                self.declared.insert(*name);
                self.aliases.insert(*name, target);
            }
            StmtKind::Assign { target, value } => {
                self.read(value);
                self.touch(target, Use::Define);
            }
            StmtKind::Call(call) => self.read(call),
            StmtKind::Block(body) => self.list(body),
            StmtKind::If { condition, then, otherwise } => {
                self.read(condition);
                let before = self.defined.clone();
                self.list(then);
                let after_then = std::mem::replace(&mut self.defined, before);
                self.list(otherwise);
                self.defined = meet(self.defined.take(), after_then);
            }
            StmtKind::Loop(counted) => {
                [&counted.start, &counted.limit, &counted.step].into_iter().for_each(|bound| self.read(bound));
                if counted.owns_index {
                    self.declared.insert(counted.index);
                }
                self.variable(counted.index, Use::Define);
                self.repeated(counted.id, &counted.body, &[]);
            }
            StmtKind::While { id, condition, body, step } => {
                self.read(condition);
                self.repeated(*id, body, step);
            }
            StmtKind::Exit(id) => self.jump(Target::Exit(*id)),
            StmtKind::Cycle(id) => self.jump(Target::Cycle(*id)),
            StmtKind::Goto(label) => self.jump(Target::Label(label.clone())),
            StmtKind::Label(label) => {
                self.passed.push(label);
                self.defined = meet(self.defined.take(), self.jumps.get(&Target::Label(label.clone())).cloned());
            }
            StmtKind::Return(value) => {
                value.iter().for_each(|value| self.read(value));
                self.jump(Target::Return);
            }
            StmtKind::Atomic(atomic) => {
                if atomic.capture.is_some() {
                    self.read(&atomic.target);
                }
                self.touch(&atomic.target, Use::Atomic);
                if let Some(value) = &atomic.value {
                    self.read(value);
                    self.touch(&atomic.target, Use::MayWrite);
                }
                atomic.capture.iter().for_each(|capture| self.touch(&capture.into, Use::Define));
            }
            StmtKind::Stop { is_check: true, .. } => {}
            StmtKind::Print { .. } | StmtKind::Stop { .. } => {
                self.effects.has_output = true;
                stmt.parts().0.into_iter().for_each(|argument| self.read(argument));
            }
        }
    }

    fn repeated(&mut self, id: LoopId, body: &'a [Stmt], step: &'a [Stmt]) {
        let before = self.defined.clone();
        self.list(body);
        self.land(Target::Cycle(id));
        self.list(step);
        self.defined = meet(self.defined.take(), before);
        self.land(Target::Exit(id));
    }

    fn read(&mut self, expr: &'a Expr) {
        self.touch(expr, Use::Read);
    }

    /// Evaluates an expression; if it is a designator, `how` is what happens to the storage that it names.
    fn touch(&mut self, expr: &'a Expr, how: Use) {
        match &expr.kind {
            ExprKind::Variable(_) | ExprKind::Index { .. } | ExprKind::Member { .. } | ExprKind::Section { .. } => {
                self.address(expr);
                self.storage(expr, how);
            }
            ExprKind::Address(operand) | ExprKind::Bound { array: operand, .. } | ExprKind::Exists(operand) => {
                self.touch(operand, Use::Name)
            }
            ExprKind::Convert(operand) if operand.ty.is_array() && expr.ty.is_pointer() => {
                self.touch(operand, Use::Name)
            }
            ExprKind::Call { routine, arguments } => self.call(*routine, arguments),
            ExprKind::Intrinsic { arguments, .. } => {
                // Such as `frexp` and `modf`, which store through a pointer.
                for argument in arguments {
                    self.read(argument);
                    if argument.ty.is_pointer() {
                        let whole = matches!(argument.kind, ExprKind::Address(_));
                        self.pointee(argument, if whole { Use::Define } else { Use::MayWrite });
                    }
                }
            }
            ExprKind::Select { .. } | ExprKind::Binary(ir::BinaryOp::And | ir::BinaryOp::Or, ..) => {
                for (position, operand) in expr.operands().into_iter().enumerate() {
                    let before = (position > 0 && has_call(operand)).then(|| self.defined.clone());
                    self.read(operand);
                    if let Some(before) = before {
                        self.defined = before;
                    }
                }
            }
            _ => expr.each_operand(|operand| self.read(operand)),
        }
        if matches!(expr.kind, ExprKind::Convert(_)) {
            expr.ty.bounds().into_iter().for_each(|bound| self.read(bound));
        }
    }

    /// Evaluates the subscripts and pointers that lead to a designator.
    fn address(&mut self, designator: &'a Expr) {
        if let Some(symbol) = designator.as_variable() {
            self.effects.named.insert(symbol);
        }
        for (position, operand) in designator.operands().into_iter().enumerate() {
            if position > 0 || operand.ty.is_pointer() || root(operand).is_none() {
                self.read(operand);
            } else {
                self.address(operand);
                if is_value(self.unit, operand) && !is_value(self.unit, designator) {
                    self.storage(operand, Use::Read);
                }
            }
        }
    }

    fn storage(&mut self, designator: &'a Expr, how: Use) {
        let partial = if how == Use::Define { Use::MayWrite } else { how };
        if let Some(target) = root(designator).and_then(|symbol| self.alias_target(symbol)) {
            self.effects.named.extend(root(target));
            let whole = designator.as_variable().is_some();
            self.storage(target, if whole { how } else { partial });
            if !whole && !is_value(self.unit, designator) && holds_pointer(self.unit, &target.ty) {
                self.contents(target, partial);
            }
        } else if let Some(symbol) = designator.as_variable() {
            self.variable(symbol, how);
        } else if let Some(symbol) = root(designator).filter(|_| is_value(self.unit, designator)) {
            self.variable(symbol, partial);
        } else {
            self.contents(designator, partial);
        }
    }

    fn alias_target(&self, symbol: SymbolId) -> Option<&'a Expr> {
        self.aliases.get(&symbol).copied().or_else(|| self.facts.names.aliases.get(&symbol))
    }

    fn variable(&mut self, symbol: SymbolId, how: Use) {
        self.effects.named.insert(symbol);
        if let Some(target) = self.alias_target(symbol) {
            return self.storage(target, how);
        }
        if self.unit.symbols[symbol].ty.is_array() {
            return self.elements(symbol, how);
        }
        match how {
            Use::Name => {}
            Use::Atomic => _ = self.effects.atomic.insert(symbol),
            Use::Read | Use::Reread => {
                self.effects.values_read.insert(symbol);
                if how == Use::Read && self.defined.as_ref().is_some_and(|defined| !defined.contains(&symbol)) {
                    self.effects.values_exposed.insert(symbol);
                }
            }
            Use::MayWrite | Use::Define => {
                self.effects.values_written.insert(symbol);
                if let (Use::Define, Some(defined)) = (how, &mut self.defined) {
                    defined.insert(symbol);
                }
            }
        }
    }

    fn elements(&mut self, symbol: SymbolId, how: Use) {
        match how {
            Use::Name => false,
            Use::Atomic => self.effects.atomic.insert(symbol),
            Use::Read | Use::Reread => self.effects.contents_read.insert(symbol),
            Use::MayWrite | Use::Define => self.effects.contents_written.insert(symbol),
        };
    }

    /// Uses whatever an array or a pointer expression leads to.
    fn contents(&mut self, expr: &'a Expr, how: Use) {
        let mut origin = Origin::of(self.unit, expr);
        if !self.facts.names.origins.is_empty() {
            let named = origin.variables.clone();
            expr.walk(&mut |part| {
                let symbol = part.as_variable().filter(|symbol| named.contains(symbol));
                let known = symbol.and_then(|symbol| self.facts.names.origins.get(&(symbol, part.place.clone())));
                known.into_iter().for_each(|known| _ = origin.add(known));
            });
        }
        self.effects.writes_unknown |= origin.unknown && how == Use::MayWrite;
        for symbol in origin.variables {
            let addressed = origin.addressed.contains(&symbol);
            if addressed {
                self.variable(symbol, how);
            }
            if let Some(target) = self.alias_target(symbol) {
                self.contents(target, how);
            } else if !addressed || holds_pointer(self.unit, &self.unit.symbols[symbol].ty) {
                self.elements(symbol, how);
            }
        }
    }

    fn pointee(&mut self, pointer: &'a Expr, how: Use) {
        match &pointer.kind {
            ExprKind::Address(target) if !holds_pointer(self.unit, &target.ty) => self.storage(target, how),
            _ => self.contents(pointer, if how == Use::Define { Use::MayWrite } else { how }),
        }
    }

    fn call(&mut self, routine: RoutineId, arguments: &'a [Expr]) {
        let Some(callee) = self.facts.routines.get(&routine) else { return };
        let parameters = &self.unit.routines[routine].parameters;
        let by_reference = |parameter: SymbolId| {
            let symbol = &self.unit.symbols[parameter];
            matches!(symbol.storage, Storage::ReferenceParameter) || symbol.ty.as_array().is_some()
        };
        let bound: Vec<_> = parameters.iter().zip(arguments).map(|(p, a)| (*p, a, by_reference(*p))).collect();
        for (_, argument, by_reference) in &bound {
            self.touch(argument, if *by_reference { Use::Name } else { Use::Read });
        }
        self.effects.named.extend(callee.named.iter().filter(|symbol| !parameters.contains(symbol)));
        let values = [
            (&callee.values_exposed, Use::Read),
            (&callee.values_read, Use::Reread),
            (&callee.values_written, Use::MayWrite),
        ];
        let contents = [
            (&callee.contents_read, Use::Read),
            (&callee.contents_written, Use::MayWrite),
            (&callee.atomic, Use::Atomic),
        ];
        let uses = values.map(|set| (set, true)).into_iter().chain(contents.map(|set| (set, false)));
        for ((symbols, how), of_value) in uses.chain([((&callee.values_defined, Use::Define), true)]) {
            for symbol in symbols {
                match bound.iter().find(|(parameter, ..)| parameter == symbol) {
                    None if of_value => self.variable(*symbol, how),
                    None => self.elements(*symbol, how),
                    Some((_, argument, true)) if argument.access().is_some() => {
                        let leads_on = !of_value && holds_pointer(self.unit, &argument.ty);
                        if !leads_on || !is_value(self.unit, argument) {
                            self.storage(argument, how);
                        }
                        if leads_on {
                            self.contents(argument, how);
                        }
                    }
                    Some((_, argument, false)) if !of_value => self.pointee(argument, how),
                    Some(_) => {}
                }
            }
        }
        self.effects.writes_unknown |= callee.writes_unknown;
        self.effects.has_output |= callee.has_output;
    }
}

pub(super) fn has_call(expr: &Expr) -> bool {
    expr.any(&|part| matches!(part.kind, ExprKind::Call { .. } | ExprKind::Address(_)))
}
