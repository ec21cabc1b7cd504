//! The state that the planning passes of one region share.

use super::{Optimisation, Options, Remark, Topic};
use crate::analysis::{Effects, Facts, LoopFacts, RegionFacts, Sharing, may_overlap};
use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet};

pub struct Planner<'a> {
    pub unit: &'a mut Unit,
    pub facts: &'a Facts,
    pub options: &'a Options,
    pub position: (usize, usize),
    pub procedure: &'a Procedure,
    pub construct: &'a Construct,
    pub region: &'a Region,
    pub region_facts: &'a RegionFacts,
    /// The facts of the region's loops, kept up to date as reductions are rewritten.
    pub loops: BTreeMap<LoopId, LoopFacts>,
    /// The loops that are now part of others.
    pub fused: BTreeMap<LoopId, LoopId>,
    pub aliases: BTreeSet<SymbolId>,
    /// Of the region as written.
    pub region_effects: Effects,
    /// Why loops that might run in parallel do not.
    pub declined: BTreeMap<LoopId, String>,
    /// Integers that the host evaluates, such as `num_gangs`, by the variable that stands for each.
    pub host_values: BTreeMap<SymbolId, String>,
    /// The routines that need a stack for their automatic arrays.
    pub stack_users: &'a BTreeSet<RoutineId>,
    /// Whether the procedure's last nest ran from its start to its end.
    pub swept_forward: &'a mut bool,
    pub remarks: &'a mut Vec<Remark>,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

impl Planner<'_> {
    pub fn applies(&self, optimisation: Optimisation) -> bool {
        self.options.applies(optimisation)
    }

    /// Schedules one of several forms of the same loops. What it rewrites in their facts holds only for that form.
    pub fn one_form<T>(&mut self, stmt: &Stmt, schedule: impl FnOnce(&mut Self) -> T) -> T {
        let mut loops = Vec::new();
        walk(std::slice::from_ref(stmt), &mut |inner| {
            loops.extend(inner.as_loop().and_then(|counted| Some((counted.id, self.loops.get(&counted.id)?.clone()))));
        });
        let result = schedule(self);
        self.loops.extend(loops);
        result
    }

    /// The same for a form that may fail, and then leaves no remarks.
    pub fn attempt<T>(&mut self, stmt: &Stmt, schedule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let remarks = self.remarks.len();
        let result = self.one_form(stmt, schedule);
        if result.is_none() {
            self.remarks.truncate(remarks);
        }
        result
    }

    pub fn effects(&self, body: &[Stmt]) -> Effects {
        self.facts.effects(self.unit, body)
    }

    pub fn effects_of(&self, stmt: &Stmt) -> Effects {
        self.effects(std::slice::from_ref(stmt))
    }

    pub fn remark(&mut self, topic: Topic, place: &Place, text: String) {
        self.remarks.push(Remark { construct: self.position, place: place.clone(), topic, text });
    }

    /// The variable as the user spells it.
    pub fn spelling(&self, symbol: SymbolId) -> String {
        match self.region.host_names.get(&symbol) {
            Some(HostName::Visible(text)) => text.clone(),
            _ => self.unit.symbols[symbol].name.clone(),
        }
    }

    pub fn sharing(&self, symbol: SymbolId) -> Option<Sharing> {
        self.region_facts.variables.get(&symbol).map(|variable| variable.sharing)
    }

    /// Whether the launcher can hold the variable's value. Anything else lives in device memory.
    pub fn is_value(&self, symbol: SymbolId) -> bool {
        let variable = &self.unit.symbols[symbol];
        let shared = !matches!(self.sharing(symbol), None | Some(Sharing::Private | Sharing::FirstPrivate));
        match variable.ty {
            Type::Array(_) | Type::Row { .. } => false,
            _ if variable.optional
                || self.aliases.contains(&symbol)
                || matches!(variable.aliasing, Aliasing::Equivalence(_)) =>
            {
                false
            }
            _ if self.is_pointed_at(symbol) => false,
            Type::Record(_) => !shared,
            _ => true,
        }
    }

    /// Whether anything may need the value that a loop leaves in its index.
    pub fn leaves_index(&self, counted: &Loop) -> bool {
        !counted.owns_index
            && self.loops.get(&counted.id).is_none_or(|facts| facts.last_values.contains(&counted.index))
    }

    /// Whether this is a C pointer that gets a value in the region.
    pub fn is_set_pointer(&self, symbol: SymbolId) -> bool {
        self.unit.symbols[symbol].ty.is_pointer()
            && (self.region_effects.values_written.contains(&symbol) || self.sharing(symbol).is_none())
    }

    /// Whether this is a C pointer whose new value the host must see, as `kernels` copies its scalars back.
    pub fn returns_pointer(&self, symbol: SymbolId) -> bool {
        let host_uses = |event: &HostEvent| match event {
            HostEvent::Read(read, _) => *read == symbol,
            HostEvent::Call { symbols, .. } => symbols.contains(&symbol),
            _ => false,
        };
        let outlives = !matches!(self.unit.symbols[symbol].storage, Storage::Local | Storage::ValueParameter);
        self.region.kind == RegionKind::Kernels
            && self.unit.symbols[symbol].ty.is_pointer()
            && !self.unit.symbols[symbol].ty.has_variable_rows(self.unit)
            && self.region_effects.values_written.contains(&symbol)
            && match self.sharing(symbol) {
                None | Some(Sharing::FirstPrivate) => false,
                Some(Sharing::Private) => outlives || self.procedure.host.iter().any(host_uses),
                Some(_) => true,
            }
    }

    /// Whether the region may reach the device copy of a scalar through a pointer, too.
    fn is_pointed_at(&self, symbol: SymbolId) -> bool {
        let Effects { contents_read, contents_written, values_written, .. } = &self.region_effects;
        let may_point = |pointer: &SymbolId| *pointer != symbol && may_overlap(self.unit, *pointer, symbol);
        let is_target =
            self.unit.symbols[symbol].aliasing == Aliasing::Target && !self.unit.symbols[symbol].ty.is_pointer();
        is_target
            && self.sharing(symbol) == Some(Sharing::Clause)
            && (contents_written.iter().any(may_point)
                || (values_written.contains(&symbol) && contents_read.iter().any(may_point)))
    }

    /// Whether kernels hold the symbol as a constant. One that a library function computes comes from the host
    /// instead, so that it has the host's very bits.
    pub fn is_fixed(&self, symbol: SymbolId) -> bool {
        let Some(value) = self.unit.symbols[symbol].constant() else { return false };
        !(matches!(value.ty, Type::Real(_)) && self.region.host_names.contains_key(&symbol) && self.is_computed(value))
    }

    fn is_computed(&self, value: &Expr) -> bool {
        value.any(&|part| match &part.kind {
            ExprKind::Intrinsic { .. } | ExprKind::Binary(BinaryOp::Power, ..) => true,
            ExprKind::Variable(other) => self.unit.symbols[*other].constant().is_some_and(|v| self.is_computed(v)),
            _ => false,
        })
    }

    /// Whether the launcher can evaluate an expression without the device.
    pub fn host_can_evaluate(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Variable(symbol) => self.is_value(*symbol) || self.unit.symbols[*symbol].constant().is_some(),
            ExprKind::Bound { array, .. } => array.as_variable().is_some_and(|array| !self.aliases.contains(&array)),
            ExprKind::Index { base, .. } if base.ty.is_pointer() => false,
            ExprKind::Member { base, .. } if !expr.ty.is_scalar() || base.as_variable().is_none() => false,
            ExprKind::Call { .. } | ExprKind::Address(_) | ExprKind::Exists(_) | ExprKind::Section { .. } => false,
            ExprKind::Intrinsic { name, .. } if name == "acc_on_device" => false,
            _ => expr.operands().into_iter().all(|operand| self.host_can_evaluate(operand)),
        }
    }

    /// A variable that holds what the host makes of `value`.
    pub fn host_value(&mut self, name: &str, value: &HostValue) -> Expr {
        let known = self.host_values.iter().find(|(_, text)| **text == value.text).map(|(symbol, _)| *symbol);
        let symbol = known.unwrap_or_else(|| self.unit.temporary(name, Type::LONG, &value.place));
        self.host_values.insert(symbol, value.text.clone());
        self.unit.variable(symbol, &value.place)
    }

    /// A new variable that holds `value` from the statements added to `out` on.
    pub fn hold(&mut self, name: &str, value: Expr, out: &mut Vec<Stmt>) -> Expr {
        let symbol = self.unit.temporary(name, value.ty.clone(), &value.place);
        let variable = self.unit.variable(symbol, &value.place);
        out.push(Stmt::new(StmtKind::Declare(symbol), &value.place));
        out.push(Stmt::assign(variable.clone(), value));
        variable
    }
}

pub fn when(condition: Expr, then: Vec<Stmt>) -> Stmt {
    let place = condition.place.clone();
    Stmt { kind: StmtKind::If { condition, then, otherwise: Vec::new() }, place }
}

pub fn is_comment(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Comment(_))
}

/// Turns `while (c)` into a loop that tests `c` in a statement of its body.
pub fn test_in_body(id: LoopId, condition: &mut Expr, body: &mut Vec<Stmt>) {
    let test = std::mem::replace(condition, Expr::int(1, Type::Bool, &condition.place));
    let exit = Stmt::new(StmtKind::Exit(id), &test.place);
    body.insert(0, when(Expr::unary(UnaryOp::Not, test), vec![exit]));
}
