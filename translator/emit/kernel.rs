//! Prints a kernel: its parameters, the views that it builds from them, and its reductions.

use super::printer::{File, Form, Printer};
use super::stmt::file_name;
use super::types::{c_rank, flat_element};
use crate::ir::*;
use crate::plan::{Kernel, LOCAL_ELEMENTS, Parameter, Restrict, Role, ScratchLayout, ShapeFrom, constant_count};
use std::collections::BTreeMap;

pub fn kernel<'a>(file: &mut File<'a>, kernel: &'a Kernel, procedure: &str) -> String {
    let mut printer = Printer::new(file, &kernel.body, &kernel.place);
    printer.kernel = Some(kernel);
    let mut frame = Frame::default();
    kernel.parameters.iter().for_each(|parameter| printer.kernel_parameter(parameter, &mut frame));
    if kernel.uses_stack {
        let stack = printer.new_stack();
        frame.add("Stack", &stack);
        printer.line(format!("{stack}.start();"));
    }
    printer.statements(&kernel.body);
    printer.place = kernel.place.clone();
    frame.ending.iter().for_each(|line| printer.line(line));
    let comment = format!("{procedure} ({}): {}", file_name(&kernel.place), kernel.summary);
    let blocks = kernel.least_blocks.map(|blocks| format!(", {blocks}")).unwrap_or_default();
    let head = format!("static __global__ void __launch_bounds__(block_threads{blocks}) {}", kernel.name);
    printer.finish(vec![comment], is_template(kernel).then_some("bool disjoint"), &head, &frame.parameters)
}

/// Whether the kernel has one form for arrays that are apart and one for arrays that overlap.
pub fn is_template(kernel: &Kernel) -> bool {
    kernel
        .parameters
        .iter()
        .any(|parameter| matches!(parameter.role, Role::Memory { restrict: Restrict::IfDisjoint, .. }))
}

#[derive(Default)]
struct Frame {
    parameters: Vec<(String, String)>,
    /// The parameters that hold arrays' shapes.
    shapes: BTreeMap<SymbolId, String>,
    ending: Vec<String>,
}

impl Frame {
    fn add(&mut self, ty: &str, name: &str) {
        self.parameters.push((format!("{ty} {name}"), name.to_owned()));
    }
}

impl Printer<'_, '_> {
    fn kernel_parameter(&mut self, Parameter { symbol, role }: &Parameter, frame: &mut Frame) {
        let Symbol { name: wanted, ty, optional, .. } = &self.unit.symbols[*symbol];
        let mut beside = |word: &str| self.local(&format!("{wanted}_{word}"));
        match role {
            Role::Value => {
                let name = self.introduce(*symbol, Form::Plain);
                frame.parameters.push((self.declaration(ty, &name), name));
            }
            Role::Reference { .. } if *optional => {
                let name = self.introduce(*symbol, Form::Optional);
                frame.add(&format!("{}*", self.type_name(ty)), &name);
            }
            Role::Reference { .. } => {
                let (address, name) = (beside("address"), self.introduce(*symbol, Form::Plain));
                frame
                    .parameters
                    .push((self.declaration(&Type::Pointer(Box::new(ty.clone())), &address), address.clone()));
                self.line(format!("auto& {name} = *{address};"));
            }
            Role::Bounds => {
                let name = beside("shape");
                frame.add(&format!("Shape<{}>", ty.as_array().map_or(0, |array| array.dimensions.len())), &name);
                self.bind(*symbol, name, Form::Shape);
            }
            Role::Memory { read_only, restrict, shape } => {
                self.memory_parameter(*symbol, *read_only, *restrict, *shape, frame)
            }
            Role::Reduction(op) => {
                let (total, name, ty) = (beside("total"), self.introduce(*symbol, Form::Plain), self.type_name(ty));
                frame.add(&format!("Reduction<{op:?}, {ty}>"), &total);
                self.line(format!("{ty} {name} = {total}.identity();"));
                frame.ending.push(format!("{total}.combine({name});"));
            }
            Role::ArrayReduction { op, own, first, .. } => {
                let total = beside("total");
                self.array_reduction(*op, *own, first.as_deref(), total, frame);
            }
            Role::Tally { .. } => {
                let (room, tally) = (beside("room"), beside("tally"));
                frame.add(&format!("TallyRoom<{}>", self.type_name(flat_element(ty))), &room);
                let address = if ty.indexed().is_some() { "" } else { "&" };
                let variable = self.data_of(*symbol);
                self.file.headers.insert("tally.h");
                self.line(format!("Tally {tally}({address}{variable}, {room});"));
                frame.ending.push(format!("{tally}.finish();"));
                self.tallies.insert(*symbol, tally);
            }
            Role::Scratch { layout, .. } => {
                let name = beside("scratch");
                let owner =
                    if matches!(layout, ScratchLayout::Team | ScratchLayout::CachedTeam) { "Team" } else { "Thread" };
                frame.add(&format!("{owner}Scratch<{}>", self.type_name(ty.element())), &name);
                self.scratch.insert(*symbol, name);
            }
        }
    }

    fn memory_parameter(
        &mut self,
        symbol: SymbolId,
        read_only: bool,
        restrict: Restrict,
        shape: ShapeFrom,
        frame: &mut Frame,
    ) {
        let Symbol { name: wanted, ty, .. } = &self.unit.symbols[symbol];
        let is_viewed = ty.as_array().is_some() || ty.has_variable_rows(self.unit);
        let (data, target) = match is_viewed {
            true => (self.local(&format!("{wanted}_data")), flat_element(ty)),
            false => (self.introduce(symbol, Form::Plain), ty.indexed().unwrap_or(ty)),
        };
        let constant = if read_only && !target.element().is_pointer() { "const " } else { "" };
        let declaration = match restrict {
            Restrict::Always => self.pointer_to(target, read_only, "__restrict__ ", &data),
            Restrict::Never => self.pointer_to(target, read_only, "", &data),
            Restrict::IfDisjoint => format!("Pointer<{constant}{}, disjoint> {data}", self.type_name(target)),
        };
        frame.parameters.push((declaration, data.clone()));
        if !is_viewed {
            return;
        }
        let (kind, shape) = match (ty.as_array(), shape) {
            (Some(array), ShapeFrom::Declaration) => ("View".to_owned(), self.shape(array)),
            (Some(_), ShapeFrom::Twin(twin)) => ("View".to_owned(), frame.shapes[&twin].clone()),
            (Some(array), ShapeFrom::Launcher) => {
                let name = self.local(&format!("{wanted}_shape"));
                frame.add(&format!("Shape<{}>", array.dimensions.len()), &name);
                frame.shapes.insert(symbol, name.clone());
                (if array.layout.is_contiguous() { "View" } else { "Strided" }.to_owned(), name)
            }
            (None, _) => {
                let name = self.local(&format!("{wanted}_extents"));
                frame.add(&format!("Extents<{}>", c_rank(ty) - 1), &name);
                (format!("Rows<{constant}{}, {}>", self.type_name(target), c_rank(ty)), name)
            }
        };
        let name = self.introduce(symbol, Form::Plain);
        self.line(format!("const {kind} {name}({data}, {shape});"));
    }

    fn array_reduction(
        &mut self,
        op: ReductionOp,
        own: SymbolId,
        first: Option<&Expr>,
        total: String,
        frame: &mut Frame,
    ) {
        let ty = &self.unit.symbols[own].ty;
        let element = self.type_name(ty.element());
        frame.add(&format!("ArrayReduction<{op:?}, {element}>"), &total);
        let offset = first.filter(|_| ty.as_array().is_none());
        let Some(count) = constant_count(self.unit, ty).filter(|count| *count <= LOCAL_ELEMENTS && offset.is_none())
        else {
            let shift = offset.map(|first| format!(" + {}", self.expr(&Expr::unary(UnaryOp::Negate, first.clone()))));
            return self.declare_over(own, &format!("{total}.own(){}", shift.unwrap_or_default()), true);
        };
        let (local, element_name) =
            (self.local(&format!("{}_own", self.unit.symbols[own].name)), self.local("element"));
        self.line(format!("{element} {local}[{}];", count.max(1)));
        self.line(format!("for (auto& {element_name} : {local}) {element_name} = {op:?}::identity<{element}>();"));
        self.declare_over(own, &format!("&{local}[0]"), false);
        frame.ending.push(format!("{total}.combine({local});"));
    }
}
