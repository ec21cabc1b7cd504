//! Prints a sweep whose lines are staged in shared memory.

use super::printer::Printer;
use crate::ir::*;
use crate::plan::{Flow, Line, with_offset};

impl Printer<'_, '_> {
    pub fn line_sweep(&mut self, counted: &Loop, lines: &[Line], bytes: u32) {
        self.file.headers.insert("lines.h");
        let names: Vec<String> = lines.iter().map(|line| self.declare_line(line, counted.index)).collect();
        let (range, known) = (self.range(counted), self.evaluated.len());
        self.open_scope();
        let step = self.index_parameter(counted.index);
        let index = self.unit.variable(counted.index, &self.place);
        for (line, name) in lines.iter().zip(&names) {
            for (element, offset) in &line.uses {
                let subscript = self.expr(&with_offset(index.clone(), *offset));
                self.evaluated.push((element.clone(), format!("{name}[{subscript}]")));
            }
        }
        self.open_brace(&format!("along_lines<{bytes}>(range({range}), [&]({step})"));
        self.statements(&counted.body);
        self.evaluated.truncate(known);
        self.close_with(&format!("}}, {});", names.join(", ")));
    }

    fn declare_line(&mut self, Line { element, lowest, highest, flow, .. }: &Line, step: SymbolId) -> String {
        let array = element.access().map_or("array", |access| &self.unit.symbols[access.symbol].name);
        let name = self.local(&format!("{array}_line"));
        let (way, stored) = match flow {
            Flow::In => ("in", 0),
            Flow::Out(stored) => ("out", *stored),
            Flow::Both(stored) => ("both", *stored),
        };
        let offsets = match (lowest, highest, stored) {
            (0, 0, 0) => String::new(),
            (_, _, 0) => format!(", {lowest}, {highest}"),
            _ => format!(", {lowest}, {highest}, {stored}"),
        };
        self.open_scope();
        let (step, element) = (self.index_parameter(step), self.expr(element));
        self.end_scope();
        self.line(format!(
            "auto {name} = staged_line<Flow::{way}{offsets}>([&]({step}) -> auto& {{ return {element}; }});"
        ));
        name
    }
}
