//! Prints a tiled nest: each inner loop with its operands, and the statements around them.

use super::printer::{Form, OpenLoop, Printer};
use crate::ir::*;
use crate::plan::{Operand, TiledLoop, Tiling, replace_outermost, words};
use itertools::{Itertools, izip};

impl Printer<'_, '_> {
    /// `outer` holds the other parallel loop and nothing else.
    pub fn tiled_loops(&mut self, outer: &Loop, tiling: &Tiling) {
        let Some(point) = outer.body.iter().find_map(Stmt::as_loop) else { return };
        let is_tiled = |stmt: &Stmt| stmt.as_loop().is_some_and(|l| tiling.loops.iter().any(|inner| inner.id == l.id));
        let is_held = |stmt: &&Stmt| matches!(stmt.kind, StmtKind::Declare(symbol) if tiling.held.contains(&symbol));
        let mut between =
            point.body.split(is_tiled).map(|part| part.iter().filter(|stmt| !is_held(stmt)).cloned().collect_vec());
        self.file.headers.insert("tiles.h");
        let [x, y] =
            if outer.index == tiling.x { [outer, point] } else { [point, outer] }.map(|counted| self.range(counted));
        let Some(widest) = tiling.operands().max_by_key(|operand| words(&operand.value.ty)) else { return };
        let widest = if tiling.has_products() { "Products".to_owned() } else { self.type_name(&widest.value.ty) };
        let order = if tiling.loops.iter().all(|inner| inner.grows) { ", Sweep::backward" } else { "" };
        self.open_scope();
        let (patch, at) = (self.local("patch"), self.local("at"));
        self.open_brace(&format!("for (auto {patch} : patches<{widest}{order}>(range({x}), range({y})))"));
        for &symbol in &tiling.held {
            let Symbol { name, ty, .. } = &self.unit.symbols[symbol];
            let (name, ty) = (self.local(name), self.type_name(ty));
            self.line(format!("PerPoint<{ty}> {name};"));
            self.bind(symbol, format!("{name}[{at}]"), Form::Plain);
        }
        let sides = [(tiling.x, "x"), (tiling.y, "y")];
        let (runs, before) = (self.local("runs"), between.next().unwrap_or_default());
        let head = format!("const bool {runs} = {patch}.begin(");
        self.per_point(&head, &at, &sides, &before, (point.id, "return false"));
        self.line("return true;");
        self.close_with("});");
        self.line(format!("if (!{runs}) continue;"));
        let loops = point.body.iter().filter(|stmt| is_tiled(stmt)).filter_map(Stmt::as_loop);
        for (inner, plan, after) in izip!(loops, &tiling.loops, between) {
            self.tiled_loop(inner, plan, tiling, (&patch, &at));
            if !after.is_empty() {
                self.per_point(&format!("{patch}.for_each("), &at, &sides, &after, (point.id, "return"));
                self.close_with("});");
            }
        }
        self.close();
    }

    fn tiled_loop(&mut self, inner: &Loop, plan: &TiledLoop, tiling: &Tiling, (patch, at): (&str, &str)) {
        let operands = plan.operands.iter().map(|operand| self.staged(operand, tiling, inner.index)).collect_vec();
        let steps =
            if plan.is_ragged { self.own_steps(inner, tiling) } else { format!("range({})", self.range(inner)) };
        if let Some(sum) = plan.sum_of_products {
            self.file.headers.insert("products.h");
            let sum = self.variable(sum).0;
            let sum = sum.trim_end_matches(&format!("[{at}]"));
            let [x, y] = if plan.operands[0].by_x { [0, 1] } else { [1, 0] }.map(|number| &operands[number]);
            self.line(format!("add_products({patch}, {steps}, {sum}, {x}, {y});"));
        } else {
            // Printing takes some terms apart, so each gives way to a leaf first.
            let (known, mut body, mut leaves) = (self.evaluated.len(), inner.body.clone(), Vec::new());
            for (Operand { value, .. }, name) in plan.operands.iter().zip(&operands) {
                let leaf = Expr::intrinsic(name, Vec::new(), value.ty.clone(), &value.place);
                self.evaluated.push((leaf.clone(), format!("{name}({at})")));
                leaves.push((value, leaf));
            }
            replace_outermost(&mut body, &leaves);
            let indices = [(tiling.x, "x"), (tiling.y, "y"), (inner.index, "step")];
            self.per_point(&format!("{patch}.sweep({steps}, "), at, &indices, &body, (inner.id, "return"));
            self.close_with(&format!("}}, {});", operands.join(", ")));
            self.evaluated.truncate(known);
        }
    }

    /// Opens a lambda and prints `body` in it. `cycle` is the loop whose iteration it ends, and how.
    fn per_point(
        &mut self,
        head: &str,
        at: &str,
        indices: &[(SymbolId, &str)],
        body: &[Stmt],
        cycle: (LoopId, &'static str),
    ) {
        let named = self.unit.named(body);
        let unused = if body.is_empty() { "[[maybe_unused]] " } else { "" };
        self.open(&format!("{head}[&]({unused}const Point& {at})"));
        for (index, field) in indices.iter().filter(|(index, _)| named.contains(index)) {
            let index = self.index_parameter(*index);
            self.line(format!("const {index} = {at}.{field};"));
        }
        self.loops.push(OpenLoop { ids: vec![cycle.0], next: Some(cycle.1.to_owned()), done: None });
        self.statements(body);
        self.loops.pop();
    }

    pub fn index_parameter(&mut self, index: SymbolId) -> String {
        let name = self.introduce(index, Form::Plain);
        self.declaration(&self.unit.symbols[index].ty, &name)
    }

    /// Declares the function that gives a point's range of the inner loop, and returns its name.
    fn own_steps(&mut self, inner: &Loop, tiling: &Tiling) -> String {
        let name = self.local(&format!("{}_range", self.unit.symbols[inner.index].name));
        self.open_scope();
        let is_used = |index: SymbolId| inner.start.mentions(index) || inner.limit.mentions(index);
        let [x, y] = [tiling.x, tiling.y]
            .map(|index| if is_used(index) { self.index_parameter(index) } else { "long".to_owned() });
        let range = self.range(inner);
        self.end_scope();
        self.line(format!("const auto {name} = [&]({x}, {y}) {{ return range({range}); }};"));
        name
    }

    fn staged(
        &mut self,
        Operand { array, value, by_x, steps_adjacent }: &Operand,
        tiling: &Tiling,
        step: SymbolId,
    ) -> String {
        let (index, helper) = if *by_x { (tiling.x, "by_x") } else { (tiling.y, "by_y") };
        let array = array.map_or("factor", |array| &self.unit.symbols[array].name);
        let name = self.local(&format!("{array}_{}", self.unit.symbols[index].name));
        self.open_scope();
        let line = if value.mentions(index) { self.index_parameter(index) } else { "long".to_owned() };
        let (step, load) = (self.index_parameter(step), self.expr(value));
        self.end_scope();
        let adjacent = if *steps_adjacent { "steps" } else { "points" };
        self.line(format!("auto {name} = {helper}<Adjacent::{adjacent}>([&]({step}, {line}) {{ return {load}; }});"));
        name
    }
}
