//! Prints device routines and the calls to them.

use super::expr::Binding;
use super::printer::{File, Form, Printer};
use super::stmt::file_name;
use super::types::flat_element;
use crate::ir::*;
use crate::plan::DeviceRoutine;

/// The definition, and a declaration for calls that come before it.
pub fn routine(file: &mut File, planned: &DeviceRoutine) -> (String, String) {
    let unit = &file.plan.unit;
    let routine = &unit.routines[planned.id];
    let name = file.routines[&planned.id].0.clone();
    let mut printer = Printer::new(file, &routine.body, &routine.place);
    let mut arrays = Vec::new();
    let mut parameters: Vec<(String, String)> = Vec::new();
    for &symbol in &routine.parameters {
        parameters.push(printer.routine_parameter(symbol, planned.read_only.contains(&symbol), &mut arrays));
    }
    if planned.uses_stack {
        let stack = printer.new_stack();
        parameters.push((format!("Stack {stack}"), stack));
    }
    let mut named = printer.named.clone();
    for (symbol, _) in arrays.iter().rev() {
        if named.contains(symbol) {
            unit.symbols[*symbol].ty.bounds().into_iter().for_each(|bound| bound.add_named(&mut named));
        }
    }
    // Bounds may ask about arrays that come later in the list, but only about those that have no such bounds.
    arrays
        .sort_by_key(|(symbol, _)| unit.symbols[*symbol].ty.bounds().iter().any(|b| b.any(&|part| part.ty.is_array())));
    for (symbol, given) in arrays.into_iter().filter(|(symbol, _)| named.contains(symbol)) {
        printer.shape_parameter(symbol, &given, planned.read_only.contains(&symbol));
    }
    printer.statements(&routine.body);
    let head = format!("static __device__ {}", printer.declaration(&routine.result, &name));
    let list: Vec<&str> = parameters.iter().map(|(declaration, _)| declaration.as_str()).collect();
    let declaration = format!("{head}({});", list.join(", "));
    let comment = format!("{} ({})", routine.name, file_name(&routine.place));
    (printer.finish(vec![comment], None, &head, &parameters), declaration)
}

fn by_sequence(array: &ArrayType) -> bool {
    matches!(array.layout, Layout::Explicit | Layout::AssumedSize)
}

impl Printer<'_, '_> {
    /// Adds to `arrays` those that get their shape in the body.
    fn routine_parameter(
        &mut self,
        symbol: SymbolId,
        read_only: bool,
        arrays: &mut Vec<(SymbolId, String)>,
    ) -> (String, String) {
        let Symbol { name, ty, storage, optional, .. } = &self.unit.symbols[symbol];
        let constant = if read_only { "const " } else { "" };
        let reshaped = ty.has_variable_rows(self.unit) && !matches!(storage, Storage::ReferenceParameter)
            || ty
                .as_array()
                .is_some_and(|array| by_sequence(array) || array.dimensions.iter().any(|d| d.lower.is_some()));
        let name = if reshaped {
            let given = self.local(&format!("{name}_given"));
            arrays.push((symbol, given.clone()));
            given
        } else {
            self.introduce(symbol, if *optional && !ty.is_array() { Form::Optional } else { Form::Plain })
        };
        let declaration = match ty {
            Type::Array(array) if by_sequence(array) => {
                format!("Sequence<{constant}{}> {name}", self.type_name(&array.element))
            }
            Type::Array(array) => {
                format!("Strided<{constant}{}, {}> {name}", self.type_name(&array.element), array.dimensions.len())
            }
            _ if reshaped => format!("{constant}{}* {name}", self.type_name(flat_element(ty))),
            _ if ty.has_variable_rows(self.unit) => self.declaration(ty, &name),
            Type::Pointer(_) if matches!(storage, Storage::ReferenceParameter) && !read_only => {
                self.declaration(ty, &format!("&{name}"))
            }
            Type::Pointer(target) | Type::Row { element: target, .. } => self.pointer_to(target, read_only, "", &name),
            _ if *optional => format!("{constant}{}* {name}", self.type_name(ty)),
            _ if matches!(storage, Storage::ReferenceParameter) => format!("{constant}{}& {name}", self.type_name(ty)),
            _ => self.declaration(ty, &name),
        };
        (declaration, name)
    }

    /// Declares a pointer to `target`, with `qualifier` on the pointer itself.
    pub fn pointer_to(&mut self, target: &Type, read_only: bool, qualifier: &str, name: &str) -> String {
        let constant = if read_only && !target.element().is_pointer() { "const " } else { "" };
        let declaration = self.declaration(&Type::Pointer(Box::new(target.clone())), &format!("{qualifier}{name}"));
        format!("{constant}{declaration}")
    }

    fn shape_parameter(&mut self, symbol: SymbolId, given: &str, read_only: bool) {
        let ty = &self.unit.symbols[symbol].ty;
        let value = match ty.as_array() {
            Some(array) if by_sequence(array) => return self.declare_over(symbol, given, true),
            Some(array) => {
                let lower = |d: &Dimension| d.lower.clone().unwrap_or_else(|| Expr::int(1, Type::INT, &self.place));
                let lower: Vec<Expr> = array.dimensions.iter().map(lower).collect();
                format!("{given}.rebased({})", self.list(&lower, Self::integer))
            }
            None => {
                let rows = self.type_name(ty).replacen('<', if read_only { "<const " } else { "<" }, 1);
                format!("{rows}({given}, {})", self.extents(ty))
            }
        };
        let name = self.introduce(symbol, Form::Plain);
        self.line(format!("const auto {name} = {value};"));
    }

    /// The array parameter of an inlined routine.
    pub fn dummy_alias(&mut self, symbol: SymbolId, target: &Expr) {
        let mut given = self.argument(target, symbol, false);
        if target.ty.is_array() && self.unit.symbols[symbol].ty.as_array().is_some_and(by_sequence) {
            self.file.headers.insert("array.h");
            given = format!("sequence({given})");
        }
        if self.named.contains(&symbol) {
            self.shape_parameter(symbol, &given, false);
        }
    }

    pub fn call(&mut self, routine: RoutineId, arguments: &[Expr]) -> String {
        let (name, planned) = self.file.routines[&routine].clone();
        let parameters = &self.unit.routines[routine].parameters;
        let pass = |(argument, &parameter)| self.argument(argument, parameter, planned.read_only.contains(&parameter));
        let mut arguments: Vec<String> = arguments.iter().zip(parameters).map(pass).collect();
        arguments.extend(planned.uses_stack.then(|| self.stack()));
        format!("{name}({})", arguments.join(", "))
    }

    fn argument(&mut self, argument: &Expr, parameter: SymbolId, read_only: bool) -> String {
        let Symbol { ty, storage, optional, .. } = &self.unit.symbols[parameter];
        let is_variable = argument.access().is_some_and(|access| self.unit.symbols[access.symbol].constant().is_none());
        let by_reference = matches!(storage, Storage::ReferenceParameter);
        match (&argument.kind, ty) {
            (ExprKind::Absent, _) => self.expr(argument),
            (ExprKind::Index { base, subscripts }, Type::Array(_)) if !argument.ty.is_array() => {
                format!("{}.from({})", self.view(base), self.list(subscripts, Self::integer))
            }
            (_, Type::Array(_)) if !argument.ty.is_array() => {
                format!("Sequence<{}>{{&{}, 1}}", self.type_name(&argument.ty), self.lvalue(argument, is_variable))
            }
            (_, Type::Array(_)) => self.view(argument),
            _ if ty.has_variable_rows(self.unit) && !by_reference => {
                format!("({}*){}", self.type_name(flat_element(ty)), self.flat_pointer(argument.unconverted()))
            }
            _ if *optional => match argument.as_variable().map(|symbol| self.variable(symbol)) {
                Some((name, Form::Optional)) => name,
                _ => format!("&{}", self.lvalue(argument, is_variable)),
            },
            _ if by_reference && !read_only && !ty.is_array() => self.lvalue(argument, is_variable),
            _ => self.expr(argument),
        }
    }

    fn lvalue(&mut self, argument: &Expr, is_variable: bool) -> String {
        if is_variable {
            return self.operand(argument, Binding::Prefix);
        }
        let value = self.expr(argument);
        format!("temporary({})", self.cast(&argument.ty, &value))
    }
}
