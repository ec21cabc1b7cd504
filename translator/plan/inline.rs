//! Puts the bodies of `gang`, `worker` and `vector` routines in the place of their calls.
//!
//! Their loops are then scheduled with the caller's. A call that stays runs on the calling thread alone.

use super::planner::is_comment;
use super::uses;
use crate::analysis::{Facts, LoopFacts, Order, Symbols};
use crate::ir::*;
use std::collections::{BTreeMap, HashMap};

pub fn is_parallel(unit: &Unit, routine: RoutineId) -> bool {
    let has_loops = |routine: &RoutineId| {
        let asks = |counted: &Loop| counted.directive.as_ref().is_some_and(|d| d.order != Some(LoopOrder::Seq));
        any_stmt(&unit.routines[*routine].body, &|stmt| stmt.as_loop().is_some_and(asks))
    };
    unit.routines[routine].level > Some(RoutineLevel::Seq) && uses::reachable(unit, [routine]).iter().any(has_loops)
}

/// `None` if no region calls such a routine.
pub fn parallel_routines(unit: &Unit, facts: &Facts) -> Option<(Unit, Facts)> {
    let calls_one = |region: &Region| called_in(&region.body).into_iter().any(|routine| is_parallel(unit, routine));
    unit.regions().find(|(_, _, region)| calls_one(region))?;
    let mut inliner = Inliner { unit: unit.clone(), facts: facts.clone(), open: Vec::new() };
    let mut procedures = std::mem::take(&mut inliner.unit.procedures);
    for construct in procedures.iter_mut().flat_map(|procedure| &mut procedure.constructs) {
        if let ConstructKind::Compute(region) = &mut construct.kind
            && region.kind != RegionKind::Serial
        {
            inliner.list(&mut region.body);
            inliner.facts.learn_names(&inliner.unit, &region.body);
        }
    }
    inliner.unit.procedures = procedures;
    Some((inliner.unit, inliner.facts))
}

struct Inliner {
    unit: Unit,
    facts: Facts,
    /// The routines being expanded, which recursion must not enter again.
    open: Vec<RoutineId>,
}

impl Inliner {
    fn list(&mut self, body: &mut Vec<Stmt>) {
        for mut stmt in std::mem::take(body) {
            stmt.parts_mut().1.into_iter().for_each(|inner| self.list(inner));
            let is_replaced = match &mut stmt.kind {
                StmtKind::Call(call) => self.expand(call, body),
                StmtKind::Assign { value, .. } => {
                    self.operands(value, body);
                    false
                }
                _ => false,
            };
            body.extend((!is_replaced).then_some(stmt));
        }
    }

    /// Expands the calls that evaluating `expr` is sure to make.
    fn operands(&mut self, expr: &mut Expr, out: &mut Vec<Stmt>) {
        if !matches!(expr.kind, ExprKind::Select { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..)) {
            expr.operands_mut().into_iter().for_each(|operand| self.operands(operand, out));
            self.expand(expr, out);
        }
    }

    /// Adds the routine's statements to `out`, and turns the call into the variable that holds its result.
    fn expand(&mut self, call: &mut Expr, out: &mut Vec<Stmt>) -> bool {
        let ExprKind::Call { routine: id, arguments } = &call.kind else { return false };
        let is_awkward = |parameter: &SymbolId| {
            let Symbol { optional, ty, .. } = &self.unit.symbols[*parameter];
            *optional || ty.has_variable_rows(&self.unit)
        };
        if !is_parallel(&self.unit, *id)
            || self.open.contains(id)
            || self.unit.routines[*id].parameters.iter().any(is_awkward)
        {
            return false;
        }
        let (id, place) = (*id, call.place.clone());
        let Routine { name, parameters, mut body, result, level, .. } = self.unit.routines[id].clone();
        walk_mut(&mut body, &mut |stmt| {
            if let StmtKind::Loop(counted) = &mut stmt.kind
                && let Some(directive) = &mut counted.directive
            {
                directive.within_gang = level <= Some(RoutineLevel::Worker);
            }
        });
        let mut renamed = BTreeMap::new();
        let mut start = vec![Stmt::new(StmtKind::Comment(format!("{name}, inlined")), &place)];
        let mut arrays = Vec::new();
        for (&parameter, argument) in parameters.iter().zip(arguments) {
            let list = if self.unit.symbols[parameter].ty.is_array() { &mut arrays } else { &mut start };
            renamed.insert(parameter, self.bind(parameter, argument, list));
        }
        start.extend(arrays);
        let renamed = self.unit.renew_variables(&mut body, renamed);
        let values = self.unit.as_values(&renamed);
        for fresh in declared_in(&start) {
            self.unit.substitute_bounds(fresh, &values);
        }
        self.renew(&mut body, &renamed, &values);

        let result = (result != Type::Void).then(|| self.unit.temporary(format!("{name}_result"), result, &place));
        out.extend(result.map(|result| Stmt::new(StmtKind::Declare(result), &place)));
        let result = result.map(|result| self.unit.variable(result, &place));
        self.without_returns(&mut body, result.as_ref(), &place);
        self.open.push(id);
        self.list(&mut body);
        self.open.pop();
        out.push(Stmt::new(StmtKind::Block([start, body].concat()), &place));
        *call = result.unwrap_or_else(|| call.clone());
        true
    }

    /// The variable that stands for a parameter.
    fn bind(&mut self, parameter: SymbolId, argument: &Expr, out: &mut Vec<Stmt>) -> SymbolId {
        let Symbol { ty, storage, .. } = &self.unit.symbols[parameter];
        let by_reference = matches!(storage, Storage::ReferenceParameter) || ty.is_array();
        let is_reshaped = ty.sets_lower_bounds();
        if let Some(variable) = argument.as_variable().filter(|_| by_reference && !is_reshaped) {
            return variable;
        }
        let is_alias = ty.is_array() || (by_reference && argument.access().is_some());
        let name = self.unit.copy_of(parameter);
        if is_alias {
            if is_reshaped {
                self.unit.symbols[name].storage = Storage::ReferenceParameter;
            }
            out.push(Stmt::new(StmtKind::Alias { name, target: argument.clone() }, &argument.place));
        } else {
            out.push(Stmt::new(StmtKind::Declare(name), &argument.place));
            out.push(Stmt::assign(self.unit.variable(name, &argument.place), argument.clone()));
        }
        name
    }

    /// Gives a copy of a body its own loops and labels, and its loops their facts.
    fn renew(&mut self, body: &mut [Stmt], renamed: &BTreeMap<SymbolId, SymbolId>, values: &BTreeMap<SymbolId, Expr>) {
        let mut labels = HashMap::new();
        walk_mut(body, &mut |stmt| {
            if let StmtKind::Label(label) | StmtKind::Goto(label) = &mut stmt.kind {
                *label = labels.entry(label.clone()).or_insert_with(|| self.unit.new_label(&label.name)).clone();
            }
        });
        for (old, new) in self.unit.renew_loops(body) {
            let facts = self.facts.loops.get(&old).and_then(|facts| renamed_facts(facts, renamed, values));
            self.facts.loops.extend(facts.map(|facts| (new, facts)));
        }
    }

    fn without_returns(&mut self, body: &mut Vec<Stmt>, result: Option<&Expr>, place: &Place) {
        let store = |value: Option<Expr>| result.cloned().zip(value).map(|(result, value)| Stmt::assign(result, value));
        body.truncate(body.iter().rposition(|stmt| !is_comment(stmt)).map_or(0, |last| last + 1));
        if let Some(Stmt { kind: StmtKind::Return(value), .. }) = body.pop_if(|s| matches!(s.kind, StmtKind::Return(_)))
        {
            body.extend(store(value));
        }
        if !any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Return(_))) {
            return;
        }
        let end = self.unit.new_label("returned");
        walk_mut(body, &mut |stmt| {
            if let StmtKind::Return(value) = &mut stmt.kind {
                let leave = Stmt::new(StmtKind::Goto(end.clone()), &stmt.place);
                stmt.kind = StmtKind::Block(store(value.take()).into_iter().chain([leave]).collect());
            }
        });
        *body = vec![Stmt::new(StmtKind::Block(std::mem::take(body)), place), Stmt::new(StmtKind::Label(end), place)];
    }
}

/// `None` for a loop that is parallel only if parameters do not overlap, which no launcher can test.
fn renamed_facts(
    facts: &LoopFacts,
    renamed: &BTreeMap<SymbolId, SymbolId>,
    values: &BTreeMap<SymbolId, Expr>,
) -> Option<LoopFacts> {
    if matches!(&facts.order, Order::Proved { if_disjoint } if !if_disjoint.is_empty()) {
        return None;
    }
    let mut facts = facts.clone();
    for set in [&mut facts.private, &mut facts.first_values, &mut facts.last_values, &mut facts.shared_scalars] {
        *set = set.iter().map(|symbol| *renamed.get(symbol).unwrap_or(symbol)).collect::<Symbols>();
    }
    for reduction in &mut facts.reductions {
        let spans = reduction.section.iter_mut().flat_map(|span| span.first.iter_mut().chain(&mut span.last));
        spans.chain([&mut reduction.target]).for_each(|expr| expr.substitute(values));
    }
    Some(facts)
}
