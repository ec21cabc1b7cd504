//! Cuts a region into kernels.
//!
//! Each outermost parallel nest is a kernel. The launcher runs the branches, sequential loops and scalar
//! statements around them, and what else touches device memory runs in kernels of one thread.

use super::fusion::Fused;
use super::jumps::Gotos;
use super::planner::{Planner, is_comment, test_in_body};
use super::{
    Launch, Line, Optimisation, Spread, Topic, fusion, gangs, interchange, likely_sizes, nest, one_team, other_layout,
    overlap, private, reductions, reuse,
};
use crate::analysis::Symbols;
use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet};

/// A scheduled kernel whose parameters are not yet known.
pub struct Piece {
    pub place: Place,
    pub body: Vec<Stmt>,
    pub spread: BTreeMap<LoopId, Spread>,
    pub unrolled: BTreeSet<LoopId>,
    pub lines: BTreeMap<LoopId, Vec<Line>>,
    pub least_blocks: Option<u32>,
    pub launch: Launch,
    pub summary: String,
    pub reductions: Vec<reductions::KernelReduction>,
    /// The scalars to which only the last iteration stores.
    pub results: Symbols,
    pub team_arrays: Symbols,
    /// The launcher has already made sure that no arrays overlap.
    pub arrays_disjoint: bool,
    /// It could hold elements in registers, if that were so.
    pub gains_if_disjoint: bool,
    /// Adjacent threads are far apart in most arrays, so each point already fills the cache with lines.
    pub is_scattered: bool,
}

impl Piece {
    pub fn sequential(body: Vec<Stmt>, place: &Place) -> Piece {
        Piece {
            place: place.clone(),
            body,
            spread: BTreeMap::new(),
            unrolled: BTreeSet::new(),
            lines: BTreeMap::new(),
            least_blocks: None,
            launch: Launch::OneThread,
            summary: "one thread".into(),
            reductions: Vec::new(),
            results: Symbols::new(),
            team_arrays: Symbols::new(),
            arrays_disjoint: false,
            gains_if_disjoint: false,
            is_scattered: false,
        }
    }
}

/// The launcher's statements, and the kernels that they launch.
pub fn split(planner: &mut Planner) -> (Vec<Stmt>, Vec<Piece>) {
    let body = planner.region.body.clone();
    let mut splitter = Splitter {
        gotos: Gotos::of(&body),
        planner,
        pieces: Vec::new(),
        repeated: false,
        has_one_team: false,
        dummies: Vec::new(),
    };
    let mut out = Vec::new();
    if let Some(piece) = gangs::redundant(splitter.planner) {
        splitter.launch(piece, &mut out);
    } else if body.iter().any(|stmt| splitter.has_nest(stmt)) {
        out = splitter.list(body);
    } else {
        splitter.on_one_thread(body, &mut out);
    }
    (out, splitter.pieces)
}

struct Splitter<'a, 'b> {
    planner: &'a mut Planner<'b>,
    gotos: Gotos,
    pieces: Vec<Piece>,
    /// Inside a loop of the launcher, where a launch must be worth its cost many times over.
    repeated: bool,
    /// Inside a loop that also exists as one kernel.
    has_one_team: bool,
    /// The aliases that give the array parameters of inlined routines their shapes.
    dummies: Vec<Stmt>,
}

impl Splitter<'_, '_> {
    fn is_nest(&mut self, stmt: &Stmt, repeated: bool) -> bool {
        stmt.as_loop().is_some_and(|counted| {
            nest::can_spread(self.planner, counted) && !(repeated && nest::is_tiny_nest(self.planner, counted))
        })
    }

    fn has_nest(&mut self, stmt: &Stmt) -> bool {
        self.finds_nest(stmt, self.repeated)
    }

    fn finds_nest(&mut self, stmt: &Stmt, repeated: bool) -> bool {
        let inside = repeated || matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. });
        self.is_nest(stmt, repeated) || stmt.parts().1.into_iter().flatten().any(|s| self.finds_nest(s, inside))
    }

    fn list(&mut self, body: Vec<Stmt>) -> Vec<Stmt> {
        let (mut out, mut run) = (Vec::new(), Vec::new());
        let body = self.without_aliases(body);
        let body = match self.planner.applies(Optimisation::Fusion) {
            true => fusion::adjacent(self.planner, body),
            false => body.into_iter().map(|stmt| Fused { stmt, parts: Vec::new() }).collect(),
        };
        for Fused { stmt, parts } in body {
            if let StmtKind::Declare(symbol) = stmt.kind {
                self.declare(symbol, stmt, &mut run, &mut out);
            } else if !parts.is_empty() && self.is_nest(&stmt, self.repeated) {
                self.flush(&mut run, &mut out);
                out.push(self.fused_unless_overlapping(stmt, parts));
            } else if !parts.is_empty() {
                run.extend(parts);
            } else if self.is_nest(&stmt, self.repeated) {
                match self.test_for_reductions(&stmt) {
                    Some(condition) => {
                        self.flush(&mut run, &mut out);
                        out.push(self.in_order_if_overlapping(condition, stmt));
                    }
                    None => self.nest(stmt, false, &mut run, &mut out),
                }
            } else if self.has_nest(&stmt) {
                self.flush(&mut run, &mut out);
                self.with_loop_innermost(stmt, &mut out);
            } else {
                run.push(stmt);
            }
        }
        self.flush(&mut run, &mut out);
        out
    }

    fn fused_unless_overlapping(&mut self, fused: Stmt, parts: Vec<Stmt>) -> Stmt {
        let place = fused.place.clone();
        let condition = overlap::test(self.planner, &fused).unwrap_or_else(|| Expr::int(1, Type::Bool, &place));
        let (then, otherwise) = (self.nests(vec![fused], true), self.nests(parts, false));
        Stmt::new(StmtKind::If { condition, then, otherwise }, &place)
    }

    /// The test for overlap, if the nest's kernel would total an element late that another name may read meanwhile.
    fn test_for_reductions(&mut self, stmt: &Stmt) -> Option<Expr> {
        let mut needs_test = reductions::is_doubted(self.planner, stmt.as_loop()?);
        if !needs_test && reductions::any_doubted(self.planner, stmt) {
            let said = (self.planner.remarks.len(), self.planner.diagnostics.len());
            let trial = self.planner.one_form(stmt, |planner| nest::schedule(planner, stmt, false));
            self.planner.remarks.truncate(said.0);
            self.planner.diagnostics.truncate(said.1);
            let spread = nest::spread_loops(&trial.body, &trial.spread);
            needs_test = spread.iter().any(|(counted, _)| reductions::is_doubted(self.planner, counted));
        }
        needs_test.then(|| overlap::test(self.planner, stmt))?
    }

    fn in_order_if_overlapping(&mut self, condition: Expr, stmt: Stmt) -> Stmt {
        let (place, are_disjoint) = (stmt.place.clone(), overlap::can_test(self.planner, &stmt));
        let then = self.nests(vec![stmt.clone()], are_disjoint);
        let note = Expr::intrinsic("note_overlap", Vec::new(), Type::Void, &place);
        let mut otherwise = vec![Stmt::new(StmtKind::Call(note), &place)];
        self.on_one_thread(vec![stmt], &mut otherwise);
        self.pieces.last_mut().into_iter().for_each(|piece| piece.summary += ", if the arrays overlap");
        Stmt::new(StmtKind::If { condition, then, otherwise }, &place)
    }

    fn nests(&mut self, nests: Vec<Stmt>, are_disjoint: bool) -> Vec<Stmt> {
        let (mut run, mut out) = (Vec::new(), Vec::new());
        for stmt in nests {
            if is_comment(&stmt) { run.push(stmt) } else { self.nest(stmt, are_disjoint, &mut run, &mut out) }
        }
        self.flush(&mut run, &mut out);
        out
    }

    fn nest(&mut self, mut stmt: Stmt, are_disjoint: bool, run: &mut Vec<Stmt>, out: &mut Vec<Stmt>) {
        let (before, after) = reductions::set_elements_apart(self.planner, &mut stmt);
        run.extend(before.into_iter().filter(|stmt| !matches!(stmt.kind, StmtKind::Declare(_))));
        let heading = run.split_off(run.iter().rposition(|stmt| !is_comment(stmt)).map_or(0, |last| last + 1));
        self.flush(run, out);
        run.extend(nest::final_index(self.planner, &stmt));
        run.extend(after);
        let Some((sized, condition)) = likely_sizes::assumed(self.planner, &stmt) else {
            return out.extend(self.best_form(&stmt, are_disjoint, heading));
        };
        let (then, mut otherwise) = (self.best_form(&sized, are_disjoint, heading), Vec::new());
        let mut piece = self.planner.one_form(&stmt, |planner| nest::schedule(planner, &stmt, are_disjoint));
        piece.summary += ", if the inner loops have other lengths than the source gives";
        self.launch(piece, &mut otherwise);
        out.push(Stmt::new(StmtKind::If { condition, then, otherwise }, &stmt.place));
    }

    /// Chooses among a nest's kernels at launch.
    fn best_form(&mut self, stmt: &Stmt, are_disjoint: bool, heading: Vec<Stmt>) -> Vec<Stmt> {
        let mut piece = self.planner.one_form(stmt, |planner| nest::schedule(planner, stmt, are_disjoint));
        let mut alternatives = reuse::alternatives(self.planner, stmt, &mut piece);
        if !alternatives.iter().flat_map(|other| &other.pieces).any(|other| other.launch.has_teams()) {
            alternatives.extend(other_layout::alternative(self.planner, stmt, &piece));
        }
        piece.body.splice(0..0, heading);
        let mut otherwise = Vec::new();
        self.launch(piece, &mut otherwise);
        for reuse::Alternative { condition, pieces } in alternatives.into_iter().rev() {
            let mut then = Vec::new();
            pieces.into_iter().for_each(|piece| self.launch(piece, &mut then));
            otherwise = vec![Stmt::new(StmtKind::If { condition, then, otherwise }, &stmt.place)];
        }
        otherwise
    }

    /// Values and arrays of fixed size become variables of the whole launcher; other arrays are sized in place.
    fn declare(&mut self, symbol: SymbolId, stmt: Stmt, run: &mut Vec<Stmt>, out: &mut Vec<Stmt>) {
        let mut ty = self.planner.unit.symbols[symbol].ty.clone();
        if !ty.is_array() || ty.bounds().iter().all(|bound| bound.constant(self.planner.unit).is_some()) {
            return;
        }
        self.flush(run, out);
        ty.bounds_mut().into_iter().for_each(|bound| self.fetch("bound", bound, out));
        self.planner.unit.symbols[symbol].ty = ty;
        out.push(stmt);
    }

    /// An alias cannot pass from kernel to kernel, so its target takes its place, or each kernel repeats it.
    fn without_aliases(&mut self, mut body: Vec<Stmt>) -> Vec<Stmt> {
        while let Some(position) = body.iter().position(|stmt| matches!(stmt.kind, StmtKind::Alias { .. })) {
            let mut rest = body.split_off(position + 1);
            if let Some(Stmt { kind: StmtKind::Alias { name, mut target }, place }) = body.pop() {
                self.fix_subscripts(&mut target, &mut body);
                if self.planner.unit.is_reshaping(name) {
                    self.dummies.push(Stmt { kind: StmtKind::Alias { name, target }, place });
                } else {
                    self.planner.unit.substitute(&mut rest, &BTreeMap::from([(name, target)]));
                }
            }
            body.extend(rest);
        }
        body
    }

    fn fix_subscripts(&mut self, target: &mut Expr, out: &mut Vec<Stmt>) {
        let mut operands = target.operands_mut().into_iter();
        if let Some(base) = operands.next() {
            self.fix_subscripts(base, out);
        }
        for subscript in operands {
            if subscript.constant(self.planner.unit).is_none() {
                *subscript = self.planner.hold("subscript", subscript.clone(), out);
            }
        }
    }

    /// Places a statement that holds nests. If it is a loop that can move inside them, it does.
    fn with_loop_innermost(&mut self, stmt: Stmt, out: &mut Vec<Stmt>) {
        let may_sink = self.planner.applies(Optimisation::Interchange);
        let Some(sunk) = may_sink.then(|| interchange::sink(self.planner, &stmt)).flatten() else {
            return self.around_nests(stmt, out);
        };
        let (condition, place) = (overlap::test(self.planner, &sunk), stmt.place.clone());
        let unless = if condition.is_some() { ", unless the arrays overlap" } else { "" };
        self.planner.remark(Topic::Kernel, &place, format!("this loop moves inside the parallel ones{unless}"));
        let mut then = self.nests(vec![sunk], true);
        then.extend(nest::final_index(self.planner, &stmt));
        let Some(condition) = condition else { return out.extend(then) };
        let mut otherwise = Vec::new();
        self.control(stmt, &mut otherwise);
        out.push(Stmt::new(StmtKind::If { condition, then, otherwise }, &place));
    }

    fn around_nests(&mut self, stmt: Stmt, out: &mut Vec<Stmt>) {
        let is_loop = matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. });
        let may_stay = is_loop
            && !self.has_one_team
            && self.planner.applies(Optimisation::OneTeam)
            && self.gotos.is_closed(std::slice::from_ref(&stmt));
        let Some((condition, piece)) =
            may_stay.then(|| self.planner.one_form(&stmt, |planner| one_team::alternative(planner, &stmt))).flatten()
        else {
            return self.control(stmt, out);
        };
        let (mut then, mut otherwise, place) = (Vec::new(), Vec::new(), stmt.place.clone());
        self.launch(piece, &mut then);
        self.has_one_team = true;
        self.control(stmt, &mut otherwise);
        self.has_one_team = false;
        out.push(Stmt::new(StmtKind::If { condition, then, otherwise }, &place));
    }

    /// Keeps a branch or a loop in the launcher.
    fn control(&mut self, mut stmt: Stmt, out: &mut Vec<Stmt>) {
        let outside = self.repeated;
        match &mut stmt.kind {
            StmtKind::While { id, condition, body, .. } if !self.planner.host_can_evaluate(condition) => {
                test_in_body(*id, condition, body);
            }
            StmtKind::If { condition, .. } => self.fetch("condition", condition, out),
            _ => stmt.parts_mut().0.into_iter().for_each(|bound| self.fetch("bound", bound, out)),
        }
        self.repeated |= matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. });
        let swept_forward = *self.planner.swept_forward;
        for body in stmt.parts_mut().1.into_iter().filter(|body| !body.is_empty()) {
            *self.planner.swept_forward = swept_forward;
            *body = self.list(std::mem::take(body));
        }
        self.repeated = outside;
        match stmt.kind {
            StmtKind::Block(body) => out.extend(body),
            _ => out.push(stmt),
        }
    }

    /// Has the device evaluate an expression that the launcher needs and cannot.
    fn fetch(&mut self, name: &str, expr: &mut Expr, out: &mut Vec<Stmt>) {
        if !self.planner.host_can_evaluate(expr) {
            let mut evaluation = Vec::new();
            *expr = self.planner.hold(name, expr.clone(), &mut evaluation);
            self.on_one_thread(evaluation.split_off(1), out);
        }
    }

    /// Places a run of statements that holds no parallel nest.
    fn flush(&mut self, run: &mut Vec<Stmt>, out: &mut Vec<Stmt>) {
        let run = std::mem::take(run);
        if self.gotos.is_closed(&run) {
            return self.place(run, out);
        }
        let mut closed = Vec::new();
        for stmt in run {
            if self.gotos.is_closed(std::slice::from_ref(&stmt)) {
                closed.push(stmt);
            } else {
                self.place(std::mem::take(&mut closed), out);
                self.control(stmt, out);
            }
        }
        self.place(closed, out);
    }

    /// The launcher runs the scalar statements at either end of a run, unless that would cost a round trip.
    fn place(&mut self, mut run: Vec<Stmt>, out: &mut Vec<Stmt>) {
        let first = run.iter().position(|stmt| !self.host_can_run(stmt)).unwrap_or(run.len());
        let mut on_device = run.split_off(first);
        out.extend(run);
        let last = on_device.iter().rposition(|stmt| !self.host_can_run(stmt)).map_or(0, |last| last + 1);
        let written = self.planner.effects(&on_device[..last]).values_written;
        let independent = self.planner.unit.named(&on_device[last..]).is_disjoint(&written);
        let after = if independent { on_device.split_off(last) } else { Vec::new() };
        self.on_one_thread(on_device, out);
        out.extend(after);
    }

    fn host_can_run(&self, stmt: &Stmt) -> bool {
        let (exprs, bodies) = stmt.parts();
        let simple = match &stmt.kind {
            StmtKind::Assign { target, .. } => target.as_variable().is_some(),
            StmtKind::Comment(_) | StmtKind::If { .. } | StmtKind::Block(_) | StmtKind::Stop { .. } => true,
            _ => false,
        };
        simple
            && exprs.into_iter().all(|expr| self.planner.host_can_evaluate(expr))
            && bodies.into_iter().flatten().all(|inner| self.host_can_run(inner))
    }

    fn on_one_thread(&mut self, mut body: Vec<Stmt>, out: &mut Vec<Stmt>) {
        private::privatise_in_order(self.planner, &mut body);
        if let Some(place) = body.iter().find(|stmt| !is_comment(stmt)).map(|stmt| stmt.place.clone()) {
            self.launch(Piece::sequential(body, &place), out);
        }
    }

    fn launch(&mut self, mut piece: Piece, out: &mut Vec<Stmt>) {
        for alias in self.dummies.iter().rev() {
            if !declared_in(std::slice::from_ref(alias)).is_disjoint(&self.planner.unit.named(&piece.body)) {
                piece.body.insert(0, alias.clone());
            }
        }
        out.push(Stmt::new(StmtKind::Launch(self.pieces.len()), &piece.place));
        self.pieces.push(piece);
    }
}
