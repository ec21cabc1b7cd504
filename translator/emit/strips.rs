//! Prints a nest whose inner loop reads operands that the block has staged.

use super::printer::{OpenLoop, Printer};
use crate::ir::*;
use crate::plan::{Staging, point_runs};
use std::collections::BTreeSet;

impl Printer<'_, '_> {
    pub fn strip_loop(&mut self, outer: &Loop) {
        self.file.headers.insert("strips.h");
        let range = self.range(outer);
        self.open_scope();
        let point = self.local("point");
        self.open_brace(&format!("for (const StripPoint {point} : in_strips(range({range})))"));
        let index = self.declare_index(outer);
        self.line(format!("{index} = {point}.index;"));
        self.evaluated.push((point_runs(&self.place), format!("{point}.runs")));
        self.loop_body(vec![outer.id], &outer.body, &[]);
        self.evaluated.pop();
    }

    pub fn staged_loop(&mut self, inner: &Loop, Staging { operands, .. }: &Staging) {
        let mut names = Vec::new();
        for element in operands {
            let access = element.access();
            let array = access.as_ref().map_or("operand", |access| &self.unit.symbols[access.symbol].name);
            let part = match &element.kind {
                ExprKind::Member { base: parent, field } if let Type::Record(record) = parent.ty => {
                    &self.unit.records[record].fields[*field].name
                }
                _ => &self.unit.symbols[inner.index].name,
            };
            let name = self.local(&format!("{array}_{part}"));
            self.open_scope();
            let (step, load) = (self.index_parameter(inner.index), self.expr(element));
            self.end_scope();
            self.line(format!("const auto {name} = staged([&]({step}) {{ return {load}; }});"));
            names.push(name);
        }
        let (range, runs) = (self.range(inner), self.expr(&point_runs(&self.place)));
        self.open_scope();
        let (slot, known) = (self.local("slot"), self.evaluated.len());
        self.evaluated
            .extend(operands.iter().zip(&names).map(|(element, name)| (element.clone(), format!("{name}[{slot}]"))));
        let names_step = self.named_in_print(&inner.body).contains(&inner.index);
        let step = if names_step { self.index_parameter(inner.index) } else { "long".to_owned() };
        let form = if self.kernel.is_some_and(|kernel| kernel.launch.has_teams()) { "<Steps::shared>" } else { "" };
        self.open_brace(&format!("each_staged{form}(range({range}), {runs}, [&]({step}, int {slot})"));
        self.loops.push(OpenLoop { ids: vec![inner.id], next: Some("return".to_owned()), done: None });
        self.statements(&inner.body);
        self.loops.pop();
        self.evaluated.truncate(known);
        self.close_with(&format!("}}, {});", names.join(", ")));
    }

    /// The variables that `body` names outside the expressions that are already evaluated.
    fn named_in_print(&self, body: &[Stmt]) -> BTreeSet<SymbolId> {
        fn blank(expr: &mut Expr, evaluated: &[(Expr, String)]) {
            match evaluated.iter().any(|(known, _)| known == expr) {
                true => expr.kind = ExprKind::Absent,
                false => expr.operands_mut().into_iter().for_each(|operand| blank(operand, evaluated)),
            }
        }
        let mut bare = body.to_vec();
        walk_mut(&mut bare, &mut |stmt| stmt.parts_mut().0.into_iter().for_each(|expr| blank(expr, &self.evaluated)));
        self.unit.named(&bare)
    }
}
