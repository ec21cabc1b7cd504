//! Prints loops, spread or in order, and the jumps that leave them.

use super::expr::Binding;
use super::kernel::is_template;
use super::printer::{Form, OpenLoop, Printer};
use crate::ir::*;
use crate::plan::{Axis, BlockShape, Kernel, Launch, Parameter, Role, Spread, group_size, range_arguments};

impl Printer<'_, '_> {
    pub fn counted_loop(&mut self, counted: &Loop) {
        let Some(kernel) = self.kernel else { return self.loop_in_order(counted) };
        match (&kernel.launch, kernel.spread.get(&counted.id), kernel.lines.get(&counted.id)) {
            (Launch::Strips { staging, .. }, ..) if staging.inner == counted.id => self.staged_loop(counted, staging),
            (_, Some(spread), _) => self.spread_loop(counted, *spread),
            (Launch::Grid { block: BlockShape::Lines { bytes }, .. }, _, Some(lines)) => {
                self.line_sweep(counted, lines, *bytes)
            }
            _ => self.loop_in_order(counted),
        }
    }

    pub fn range(&mut self, counted: &Loop) -> String {
        self.list(&range_arguments(self.unit, counted), Self::integer)
    }

    fn spread_loop(&mut self, outer: &Loop, spread: Spread) {
        let helper = match spread.axis {
            Axis::X => "along_x",
            Axis::Y => "along_y",
            Axis::Z => "along_z",
            Axis::Teams => "across_teams",
            Axis::Lanes if self.kernel.is_some_and(|kernel| kernel.unrolled.contains(&outer.id)) => {
                return self.each("each_in_team", "8", "", outer, 1);
            }
            Axis::Lanes => "across_lanes",
            Axis::Points => return self.several_points(outer, spread.depth),
            Axis::Strips => return self.strip_loop(outer),
            Axis::Tiles => {
                let Some(Launch::Tiles { tiling, .. }) = self.kernel.map(|kernel| &kernel.launch) else { return };
                return self.tiled_loops(outer, tiling);
            }
        };
        if spread.depth == 1 {
            return self.range_loop(outer, helper);
        }
        let (mut loops, mut body) = (vec![outer], Vec::new());
        while loops.len() < spread.depth
            && let Some(inner) = take_loop(&loops[loops.len() - 1].body, &mut body)
        {
            loops.push(inner);
        }
        body.extend(loops[loops.len() - 1].body.iter().cloned());
        let ranges: Vec<String> = loops.iter().map(|counted| format!("range({})", self.range(counted))).collect();
        self.open_scope();
        let unit = self.unit;
        let wide: Vec<String> =
            loops.iter().map(|l| self.local(&format!("{}_wide", unit.symbols[l.index].name))).collect();
        self.open_brace(&format!("for (auto [{}] : {helper}({}))", wide.join(", "), ranges.join(", ")));
        for (counted, wide) in loops.iter().zip(wide) {
            let index = self.declare_index(counted);
            self.line(format!("{index} = {wide};"));
        }
        self.loop_body(loops.iter().map(|counted| counted.id).collect(), &body, &[]);
    }

    fn several_points(&mut self, outer: &Loop, depth: usize) {
        let Some(kernel @ Kernel { launch: Launch::Grid { points, in_groups, backward, .. }, .. }) = self.kernel else {
            return;
        };
        let reduces =
            |parameter: &Parameter| matches!(parameter.role, Role::Reduction(_) | Role::ArrayReduction { .. });
        let sweep = match backward {
            true => ", Sweep::backward",
            false if kernel.parameters.iter().any(reduces) => ", Sweep::in_rounds",
            false => "",
        };
        // Without `__restrict__` points gain nothing, and one thread must take them in the source's order.
        let points = match (is_template(kernel), kernel.overlap_orders) {
            (true, _) => format!("disjoint ? {points} : 1"),
            (false, true) => "1".to_owned(),
            (false, false) => points.to_string(),
        };
        self.each(if *in_groups { "each_group" } else { "each_point" }, &points, sweep, outer, depth);
    }

    /// Hands the body of one or two loops to a helper that runs `count` iterations at a time.
    fn each(&mut self, helper: &str, count: &str, sweep: &str, outer: &Loop, depth: usize) {
        self.file.headers.insert("points.h");
        let mut body = Vec::new();
        let inner = if depth > 1 { take_loop(&outer.body, &mut body) } else { None };
        let loops: Vec<&Loop> = inner.into_iter().chain([outer]).collect();
        body.extend(loops[0].body.iter().cloned());
        let ranges: Vec<String> = loops.iter().map(|counted| format!("range({})", self.range(counted))).collect();
        let index = self.type_name(&self.unit.symbols[outer.index].ty);
        self.open_scope();
        let mut indices: Vec<String> = loops.iter().map(|counted| self.declare_index(counted)).collect();
        let known = self.evaluated.len();
        if helper == "each_group" {
            let size = self.local("points");
            indices.push(format!("auto {size}"));
            self.evaluated.push((group_size(&self.unit.symbols[outer.index].ty, &self.place), size));
        }
        self.open_brace(&format!(
            "{helper}<{count}, {index}{sweep}>({}, [&]({})",
            ranges.join(", "),
            indices.join(", ")
        ));
        self.loops.push(OpenLoop { ids: vec![loops[0].id], next: Some("return".to_owned()), done: None });
        self.statements(&body);
        self.loops.pop();
        self.evaluated.truncate(known);
        self.close_with("});");
    }

    pub fn declare_index(&mut self, counted: &Loop) -> String {
        let name = self.introduce(counted.index, Form::Plain);
        let unused = if self.read.contains(&counted.index) { "" } else { "[[maybe_unused]] " };
        format!("{unused}{}", self.declaration(&self.unit.symbols[counted.index].ty, &name))
    }

    fn range_loop(&mut self, counted: &Loop, helper: &str) {
        let range = self.range(counted);
        self.open_scope();
        let index = self.declare_index(counted);
        self.open_brace(&format!("for ({index} : {helper}({range}))"));
        self.loop_body(vec![counted.id], &counted.body, &[]);
    }

    fn loop_in_order(&mut self, counted: &Loop) {
        let step = counted.step.constant(self.unit);
        let is_plain = step.is_some() && stays_the_same(&counted.limit, counted);
        // A launcher holds all its variables for the whole region.
        let declares = counted.owns_index && self.kernels.is_none();
        if declares && !is_plain {
            return self.range_loop(counted, "in_order");
        }
        let index = self.unit.variable(counted.index, &self.place);
        let name = self.unit.symbols[counted.index].name.clone();
        let outer_evaluated = self.evaluated.len();
        if !is_plain {
            self.open("");
            for (what, bound) in [("limit", &counted.limit), ("step", &counted.step)] {
                if bound.constant(self.unit).is_none() {
                    let (value, held) = (self.expr(bound), self.local(&format!("{name}_{what}")));
                    self.line(format!("const auto {held} = {value};"));
                    self.evaluated.push((bound.clone(), held));
                }
            }
        }
        let (limit, by) = (self.operand(&counted.limit, Binding::Shift), self.operand(&counted.step, Binding::Sum));
        self.evaluated.truncate(outer_evaluated);
        let first = self.integer(&counted.start);
        self.open_scope();
        let start = if declares {
            let name = self.introduce(counted.index, Form::Plain);
            format!("{} = {first}", self.declaration(&index.ty, &name))
        } else if counted.start == index {
            String::new()
        } else {
            self.assignment(&index, &counted.start)
        };
        let (variable, form) = self.variable(counted.index);
        let value = self.expr(&index);
        let test = match (counted.end, step) {
            (LoopEnd::Below, _) => format!("{value} < {limit}"),
            (LoopEnd::Above, _) => format!("{value} > {limit}"),
            (LoopEnd::Inclusive, Some(step)) => format!("{value} {} {limit}", if step < 0 { ">=" } else { "<=" }),
            (LoopEnd::Inclusive, None) => format!("{by} > 0 ? {value} <= {limit} : {value} >= {limit}"),
        };
        let advance = match step {
            _ if form == Form::Moving => format!("{variable}.set({value} + {by})"),
            Some(1) => format!("++{value}"),
            Some(-1) => format!("--{value}"),
            Some(step @ ..=0) => format!("{value} -= {}", -step),
            _ => format!("{value} += {by}"),
        };
        if self.kernel.is_some_and(|kernel| kernel.unrolled.contains(&counted.id)) {
            self.line("ACCPORT_UNROLL_DEEPLY");
        }
        self.open_brace(&format!("for ({start}; {test}; {advance})"));
        self.loop_body(vec![counted.id], &counted.body, &[]);
        if !is_plain {
            self.close();
        }
    }

    pub fn while_loop(&mut self, id: LoopId, condition: &Expr, body: &[Stmt], step: &[Stmt]) {
        let condition = self.condition(condition);
        let is_assignment = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Assign { .. });
        let advance: Option<Vec<String>> =
            step.iter().map(|stmt| self.simple(Some(stmt).filter(|s| is_assignment(s))?)).collect();
        match advance.filter(|advance| !advance.is_empty()) {
            Some(advance) => {
                self.open(&format!("for (; {condition}; {})", advance.join(", ")));
                self.loop_body(vec![id], body, &[]);
            }
            None => {
                self.open(&format!("while ({condition})"));
                self.loop_body(vec![id], body, step);
            }
        }
    }

    /// Prints the body of a loop whose head is open, and closes it.
    pub fn loop_body(&mut self, ids: Vec<LoopId>, body: &[Stmt], step: &[Stmt]) {
        let place = self.place.clone();
        let is_cycle = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Cycle(id) if ids.contains(id));
        let is_exit = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Exit(id) if ids.contains(id));
        let from_inner_loop = |is_jump: &dyn Fn(&Stmt) -> bool| {
            let is_loop = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. });
            any_stmt(body, &|stmt| is_loop(stmt) && any_stmt(std::slice::from_ref(stmt), &is_jump))
        };
        let needs_next = from_inner_loop(&is_cycle) || (!step.is_empty() && any_stmt(body, &is_cycle));
        let next = needs_next.then(|| self.namer.fresh("next_iteration"));
        let done = from_inner_loop(&is_exit).then(|| self.namer.fresh("after_loop"));
        let goto = |label: &String| format!("goto {label}");
        self.loops.push(OpenLoop { ids, next: next.as_ref().map(goto), done: done.as_ref().map(goto) });
        match next {
            Some(next) => {
                self.block("", body);
                self.line(format!("{next}:;"));
            }
            None => self.statements(body),
        }
        self.statements(step);
        self.loops.pop();
        self.place = place;
        self.close();
        done.into_iter().for_each(|done| self.line(format!("{done}:;")));
    }

    pub fn jump(&mut self, id: LoopId, exits: bool) -> String {
        let target = self.loops.iter().rfind(|open| open.ids.contains(&id));
        match target.and_then(|open| if exits { open.done.as_ref() } else { open.next.as_ref() }) {
            Some(jump) => jump.clone(),
            None => (if exits { "break" } else { "continue" }).to_owned(),
        }
    }
}

/// The loop of a tight nest. Copies the comments and declarations around it to `rest`.
fn take_loop<'a>(body: &'a [Stmt], rest: &mut Vec<Stmt>) -> Option<&'a Loop> {
    let mut found = None;
    for stmt in body {
        match &stmt.kind {
            StmtKind::Loop(inner) => found = Some(&**inner),
            StmtKind::Block(inner) => found = take_loop(inner, rest).or(found),
            _ => rest.push(stmt.clone()),
        }
    }
    found
}

/// Whether a bound can be evaluated again in each iteration.
fn stays_the_same(bound: &Expr, counted: &Loop) -> bool {
    let named = bound.named();
    let is_named = |expr: &Expr| expr.as_variable().is_some_and(|symbol| named.contains(&symbol));
    let reads_memory = bound
        .any(&|part| matches!(part.kind, ExprKind::Index { .. } | ExprKind::Member { .. } | ExprKind::Call { .. }));
    let may_change = |stmt: &Stmt| {
        let hands_over = |expr: &Expr| {
            matches!(expr.kind, ExprKind::Call { .. } | ExprKind::Address(_))
                && expr.operands().into_iter().any(is_named)
        };
        let assigns = match &stmt.kind {
            StmtKind::Assign { target, .. } | StmtKind::Alias { target, .. } => is_named(target),
            StmtKind::Loop(inner) => named.contains(&inner.index),
            StmtKind::Atomic(_) => stmt.parts().0.into_iter().any(is_named),
            StmtKind::Launch(_) => !named.is_empty(),
            _ => false,
        };
        assigns || stmt.parts().0.iter().any(|expr| expr.any(&hands_over))
    };
    !reads_memory && !named.contains(&counted.index) && !any_stmt(&counted.body, &may_change)
}
