//! Makes the threads of a team act as one between their shared loops.
//!
//! All of them run the control flow and the scalar statements, each on its own copies, so all reach every barrier.
//! The leader alone writes memory, and barriers stand between accesses that may conflict.

use super::jumps::Gotos;
use super::planner::{Planner, test_in_body, when};
use super::split::Piece;
use super::{Spread, nest};
use crate::analysis::{Effects, Symbols, may_overlap};
use crate::ir::*;
use std::collections::BTreeMap;

pub fn keep(planner: &mut Planner, piece: &mut Piece, innermost: LoopId) {
    let mut own = declared_in(&piece.body);
    let derived = own.iter().copied().filter(|symbol| !piece.team_arrays.contains(symbol)).collect();
    own.retain(|symbol| planner.is_value(*symbol));
    let accumulators = piece.reductions.iter().map(|reduction| reduction.own).collect();
    let gotos = Gotos::of(&piece.body);
    let mut aliases = Vec::new();
    walk(&piece.body, &mut |stmt| aliases.extend(matches!(stmt.kind, StmtKind::Alias { .. }).then(|| stmt.clone())));
    let mut team = Team {
        aliases,
        planner,
        spread: &piece.spread,
        own,
        derived,
        accumulators,
        gotos,
        told: Symbols::new(),
        out_of_scope: Symbols::new(),
        all: Traffic::default(),
    };
    nest::edit_loop(&mut piece.body, innermost, &mut |stmt| {
        if let StmtKind::Loop(counted) = &mut stmt.kind {
            team.out_of_scope = declared_in(&counted.body);
            counted.body = team.guard(std::mem::take(&mut counted.body));
            start_told_at_zero(&mut counted.body, &team.told, team.planner.unit);
            team.all = team.traffic_of_all(&counted.body);
            // Iterations are independent, but for the arrays that the team uses again.
            let mut pending = Traffic::default();
            if !piece.team_arrays.is_empty() {
                pending = team.all.clone();
            }
            team.separate(&mut counted.body, &mut pending);
        }
        (Vec::new(), Vec::new())
    });
}

struct Team<'a, 'b> {
    planner: &'a mut Planner<'b>,
    spread: &'a BTreeMap<LoopId, Spread>,
    /// The scalars of which each thread has a copy.
    own: Symbols,
    /// Pointers and aliases made in the kernel, which may reach any memory.
    derived: Symbols,
    /// The statements that make those aliases, outermost first.
    aliases: Vec<Stmt>,
    /// The kernel's reductions, to which each thread adds its own share.
    accumulators: Symbols,
    /// The scalars that the leader sets and tells the others.
    told: Symbols,
    /// What is declared after the statement at hand, or in another block. A store through a pointer seems to reach it.
    out_of_scope: Symbols,
    gotos: Gotos,
    all: Traffic,
}

/// Accesses to memory that the team shares.
#[derive(Clone, Default)]
struct Traffic {
    read: Symbols,
    written: Symbols,
    writes_anything: bool,
}

impl Traffic {
    fn add(&mut self, other: &Traffic) {
        self.read.extend(&other.read);
        self.written.extend(&other.written);
        self.writes_anything |= other.writes_anything;
    }

    fn writes(&self) -> bool {
        self.writes_anything || !self.written.is_empty()
    }
}

impl Team<'_, '_> {
    /// An alias may now stand for a private copy, which only its statement tells.
    fn effects_of(&self, stmt: &Stmt) -> Effects {
        let mut body = vec![stmt.clone()];
        let mut named = self.planner.unit.named(&body);
        for alias in self.aliases.iter().rev() {
            if matches!(alias.kind, StmtKind::Alias { name, .. } if named.contains(&name)) {
                named.extend(self.planner.unit.named(std::slice::from_ref(alias)));
                body.insert(0, alias.clone());
            }
        }
        self.planner.effects(&body)
    }

    fn effects_of_expr(&self, expr: &Expr) -> Effects {
        self.effects_of(&Stmt::new(StmtKind::Call(expr.clone()), &expr.place))
    }

    fn is_shared_loop(&self, stmt: &Stmt) -> bool {
        stmt.as_loop().is_some_and(|counted| self.spread.contains_key(&counted.id))
    }

    /// Whether threads part ways somewhere in the statement.
    fn diverges(&self, stmt: &Stmt) -> bool {
        any_stmt(std::slice::from_ref(stmt), &|inner| self.is_shared_loop(inner) || is_guard(inner))
    }

    fn traffic(&self, effects: &Effects) -> Traffic {
        let in_memory = |values: &Symbols, contents: &Symbols| &(&(values - &self.own) | contents) - &self.accumulators;
        Traffic {
            read: in_memory(&effects.values_read, &effects.contents_read),
            written: in_memory(&effects.values_written, &effects.contents_written),
            writes_anything: effects.writes_unknown,
        }
    }

    /// Statement by statement, so that the arrays that the body declares are counted.
    fn traffic_of_all(&self, body: &[Stmt]) -> Traffic {
        let mut all = Traffic::default();
        for stmt in body {
            all.add(&self.traffic(&self.effects_of(stmt)));
            if !self.is_shared_loop(stmt) {
                stmt.parts().1.into_iter().for_each(|inner| all.add(&self.traffic_of_all(inner)));
            }
        }
        all
    }

    fn happens_once(&self, effects: &Effects) -> bool {
        let written = &effects.values_written | &effects.contents_written;
        effects.has_output || self.traffic(effects).writes() || !written.is_disjoint(&self.accumulators)
    }

    /// Gives the leader each statement that must happen once, and has it tell the others what changed.
    fn guard(&mut self, body: Vec<Stmt>) -> Vec<Stmt> {
        let (mut out, mut declared): (Vec<Stmt>, Symbols) = Default::default();
        for mut stmt in body {
            if let StmtKind::Declare(symbol) = stmt.kind {
                self.out_of_scope.remove(&symbol);
                declared.insert(symbol);
            }
            let effects = self.effects_of(&stmt);
            let declares_array = any_stmt(
                std::slice::from_ref(&stmt),
                &|inner| matches!(inner.kind, StmtKind::Declare(symbol) if self.planner.unit.symbols[symbol].ty.is_array()),
            );
            let compound = !stmt.parts().1.is_empty();
            let needs_care = self.diverges(&stmt) || self.happens_once(&effects) || (compound && declares_array);
            if self.is_shared_loop(&stmt) || !needs_care {
                out.push(stmt);
            } else if compound && (self.diverges(&stmt) || !self.gotos.is_closed(std::slice::from_ref(&stmt))) {
                self.guard_inside(&mut stmt, &mut out);
                out.push(stmt);
            } else {
                let place = stmt.place.clone();
                match out.last_mut().filter(|last| is_guard(last)) {
                    Some(last) => last.parts_mut().1[0].push(stmt),
                    None => out.push(when(Expr::intrinsic("is_leader", Vec::new(), Type::Bool, &place), vec![stmt])),
                }
                for symbol in &(&effects.values_written & &self.own) - &self.out_of_scope {
                    self.told.insert(symbol);
                    let variable = self.planner.unit.variable(symbol, &place);
                    let told = Expr::intrinsic("from_leader", vec![variable.clone()], variable.ty.clone(), &place);
                    out.push(Stmt::assign(variable, told));
                }
            }
        }
        self.out_of_scope.extend(declared);
        out
    }

    fn guard_inside(&mut self, stmt: &mut Stmt, out: &mut Vec<Stmt>) {
        if let StmtKind::While { id, condition, body, .. } = &mut stmt.kind
            && !self.planner.host_can_evaluate(condition) | !condition.named().is_subset(&self.own)
        {
            test_in_body(*id, condition, body);
        }
        for expr in stmt.parts_mut().0 {
            if self.happens_once(&self.effects_of_expr(expr)) {
                let mut evaluation = Vec::new();
                *expr = self.planner.hold("outcome", expr.clone(), &mut evaluation);
                self.own.extend(expr.as_variable());
                out.extend(self.guard(evaluation));
            }
        }
        for body in stmt.parts_mut().1 {
            *body = self.guard(std::mem::take(body));
        }
    }

    /// Adds barriers. `pending` is what may have happened since the last one.
    fn separate(&self, body: &mut Vec<Stmt>, pending: &mut Traffic) {
        for mut stmt in std::mem::take(body) {
            let descend = !self.is_shared_loop(&stmt) && !is_guard(&stmt) && self.diverges(&stmt);
            let mut own = Traffic::default();
            if descend {
                for expr in stmt.parts().0 {
                    own.add(&self.traffic(&self.effects_of_expr(expr)));
                }
            } else {
                own = self.traffic(&self.effects_of(&stmt));
            }
            if self.conflict(pending, &own) || self.conflict(&own, pending) {
                let barrier = Expr::intrinsic("team_barrier", Vec::new(), Type::Void, &stmt.place);
                body.push(Stmt::new(StmtKind::Call(barrier), &stmt.place));
                *pending = Traffic::default();
            }
            pending.add(&own);
            if descend {
                self.separate_inside(&mut stmt, pending);
            }
            if any_stmt(std::slice::from_ref(&stmt), &|inner| matches!(inner.kind, StmtKind::Label(_))) {
                pending.add(&self.all);
            }
            body.push(stmt);
        }
    }

    fn separate_inside(&self, stmt: &mut Stmt, pending: &mut Traffic) {
        if matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. }) {
            pending.add(&self.traffic_of_all(std::slice::from_ref(stmt)));
        }
        let entry = pending.clone();
        for inner in stmt.parts_mut().1 {
            let mut after = entry.clone();
            self.separate(inner, &mut after);
            pending.add(&after);
        }
    }

    /// Whether `writer` may change what `other` reads or writes.
    fn conflict(&self, writer: &Traffic, other: &Traffic) -> bool {
        let unit = &*self.planner.unit;
        let is_memory = |symbol: SymbolId| !self.planner.is_value(symbol) || unit.symbols[symbol].ty.is_pointer();
        let overlap = |a: SymbolId, b: SymbolId| {
            let made_here = self.derived.contains(&a) || self.derived.contains(&b);
            a == b
                || (is_memory(a) && is_memory(b) && may_overlap(unit, a, b))
                || (made_here && is_memory(a) | is_memory(b))
        };
        let touched = &other.read | &other.written;
        (writer.writes_anything && (other.writes_anything || !touched.is_empty()))
            || writer.written.iter().any(|&a| touched.iter().any(|&b| overlap(a, b)))
    }
}

/// The other threads pass `from_leader` their own copies, which must therefore have values.
fn start_told_at_zero(body: &mut Vec<Stmt>, told: &Symbols, unit: &Unit) {
    for position in (0..body.len()).rev() {
        body[position].parts_mut().1.into_iter().for_each(|inner| start_told_at_zero(inner, told, unit));
        let StmtKind::Declare(symbol) = body[position].kind else { continue };
        let variable = unit.variable(symbol, &body[position].place);
        let is_set = body
            .get(position + 1)
            .is_some_and(|next| matches!(&next.kind, StmtKind::Assign { target, .. } if *target == variable));
        if told.contains(&symbol) && !is_set {
            let kind = if variable.ty.is_scalar() { ExprKind::Int(0) } else { ExprKind::Aggregate(Vec::new()) };
            body.insert(position + 1, Stmt::assign(variable.clone(), Expr { kind, ..variable }));
        }
    }
}

fn is_guard(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::If { condition: Expr { kind: ExprKind::Intrinsic { name, .. }, .. }, .. }
        if name == "is_leader")
}
