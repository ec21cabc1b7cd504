//! Calls: of the user's functions, and of those that print or stop.

use super::super::names::Binding;
use super::super::routines::Callee;
use super::super::syntax::{self as ast, ExprKind as Kind};
use super::super::{Lowered, Lowerer, invalid};
use super::conversions::cast;
use super::library;
use crate::ir::{Diagnostic, Expr, ExprKind, Place, RoutineId, StmtKind, SymbolId, Type};
use regex::bytes::Regex;
use std::collections::HashMap;
use std::sync::LazyLock;

fn refusal(place: &Place, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("unsupported-call", place, message)
}

/// The device's `printf` lacks the lengths `z`, `t` and `j`, which all mean `l` here.
fn device_format(format: &[u8]) -> Vec<u8> {
    static WIDE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"%%|%[-+ #0-9.*]*[ztj]").expect("the pattern is valid"));
    let respell = |found: &regex::bytes::Captures| match &found[0] {
        b"%%" => b"%%".to_vec(),
        [head @ .., _] => [head, b"l"].concat(),
        [] => Vec::new(),
    };
    WIDE.replace_all(format, respell).into_owned()
}

/// Puts arguments in place of the parameters that the lengths in a type name.
fn substitute(ty: &mut Type, arguments: &HashMap<SymbolId, Expr>) {
    match ty {
        Type::Pointer(target) => substitute(target, arguments),
        Type::Row { element, length } => {
            if let Some(length) = length {
                length.rewrite(&mut |part| {
                    if let Some(argument) = part.as_variable().and_then(|symbol| arguments.get(&symbol)) {
                        *part = argument.clone();
                    }
                });
            }
            substitute(element, arguments);
        }
        _ => {}
    }
}

impl Lowerer<'_> {
    fn callee_name<'e>(&mut self, function: &'e ast::Expr, place: &Place) -> Lowered<&'e str> {
        let name = match &function.kind {
            Kind::Generic(control, choices) => self.generic(control, choices, place)?.as_name(),
            _ => function.as_name(),
        };
        name.filter(|name| !matches!(self.lookup(name), Some(Binding::Variable(_))))
            .ok_or_else(|| refusal(place, "a call through a function pointer is not supported in device code"))
    }

    pub(super) fn call(&mut self, function: &ast::Expr, arguments: &[ast::Expr], place: &Place) -> Lowered<Expr> {
        let name = self.callee_name(function, place)?;
        match (name, arguments) {
            ("__builtin_expect" | "__builtin_assume_aligned", [value, ..]) => return self.value(value),
            // The `tgmath.h` of gcc lists the candidates and then the arguments; that of clang overloads one name.
            ("__builtin_tgmath", _) => {
                let named = arguments.iter().map_while(|part| part.as_name().filter(|name| self.local(name).is_none()));
                let candidates = Vec::from_iter(named.map_while(library::function));
                return self.generic_call(&candidates, &arguments[candidates.len()..], place);
            }
            ("omp_is_initial_device", []) if self.frame.on_device => {
                return Ok(Expr::is_on_host(place).convert(&Type::INT));
            }
            ("__tg_promote", [value]) => {
                return self.value(value).map(|value| cast(value.clone(), &library::fractional(&value)));
            }
            _ if name.starts_with("__tg_") => {
                return self.generic_call(&library::forms(&name["__tg_".len()..]), arguments, place);
            }
            _ => {}
        }
        if !self.frame.on_device && (library::function(name).is_none() || self.is_users(name)) {
            return self.result_type(name, place).map(|ty| Expr::new(ExprKind::Absent, ty, place));
        }
        match self.callee(name, place)? {
            Callee::Routine(routine) => self.routine_call(routine, arguments, place),
            Callee::Library(name) => {
                let function = library::function(&name).ok_or_else(|| self.missing(&name, place))?;
                let arguments = self.values(arguments)?;
                self.library_call(function, arguments, place)
            }
        }
    }

    fn generic_call(
        &mut self,
        candidates: &[&library::Function],
        arguments: &[ast::Expr],
        place: &Place,
    ) -> Lowered<Expr> {
        let arguments = self.values(arguments)?;
        // A real argument also suits a function that has only complex forms.
        let widened = Vec::from_iter(arguments.iter().map(|value| match value.ty {
            Type::Real(bytes) => cast(value.clone(), &Type::Complex(bytes)),
            _ => cast(value.clone(), &Type::Complex(8)),
        }));
        let suited = |arguments: &[Expr]| candidates.iter().find(|function| function.suits(arguments));
        let function = suited(&arguments).or_else(|| suited(&widened));
        self.library_call(
            function.ok_or_else(|| refusal(place, "no form of this function suits its arguments"))?,
            arguments,
            place,
        )
    }

    fn routine_call(&mut self, routine: RoutineId, written: &[ast::Expr], place: &Place) -> Lowered<Expr> {
        let callee = &self.unit.routines[routine];
        let (parameters, result) = (callee.parameters.clone(), callee.result.clone());
        if parameters.len() != written.len() {
            let message = format!("`{}` takes {} arguments, not {}", callee.name, parameters.len(), written.len());
            return Err(invalid(place, message).related(&callee.place, "defined here"));
        }
        let (mut arguments, mut given) = (Vec::new(), HashMap::new());
        for (parameter, written) in parameters.iter().zip(written) {
            let mut ty = self.unit.symbols[*parameter].ty.clone();
            substitute(&mut ty, &given);
            let mut argument = self.value(written).and_then(|value| self.converted(value, &ty))?;
            let in_length = |other: &SymbolId| {
                self.unit.symbols[*other].ty.bounds().iter().any(|length| length.mentions(*parameter))
            };
            if super::calls_routine(&argument) && parameters.iter().any(in_length) {
                argument = self.temporary("length", argument);
            }
            given.insert(*parameter, argument.clone());
            arguments.push(argument);
        }
        Ok(Expr::new(ExprKind::Call { routine, arguments }, result, place))
    }

    pub(super) fn call_statement(
        &mut self,
        function: &ast::Expr,
        arguments: &[ast::Expr],
        place: &Place,
    ) -> Lowered<()> {
        let name = self.callee_name(function, place)?;
        let known = if self.is_users(name) { "" } else { name.strip_prefix("__builtin_").unwrap_or(name) };
        match (known, arguments) {
            ("printf", [format, rest @ ..]) | ("__printf_chk", [_, format, rest @ ..]) => self.print(format, rest)?,
            ("fprintf", [stream, format, rest @ ..]) | ("__fprintf_chk", [stream, _, format, rest @ ..]) => {
                if stream.as_name() != Some("stdout") {
                    return Err(refusal(place, "device code can print only to standard output").help("use `printf`"));
                }
                self.print(format, rest)?;
            }
            ("puts", [_]) => self.print_as(b"%s\n", arguments, place)?,
            ("putchar", [_]) => self.print_as(b"%c", arguments, place)?,
            ("fflush" | "prefetch", _) => {}
            ("exit" | "_Exit" | "_exit", [status]) => {
                let status = cast(self.integer(status)?, &Type::INT);
                self.emit(StmtKind::Stop { message: String::new(), status, is_check: false }, place);
            }
            ("abort" | "trap" | "unreachable", []) => self.emit(StmtKind::abort("aborted".into(), place), place),
            ("__assert_fail", [text, ..]) => {
                let message = format!("assertion `{}` failed", String::from_utf8_lossy(&self.string(text)?));
                self.emit(StmtKind::abort(message, place), place);
            }
            ("free", [pointer]) if self.is_allocation(pointer) => {}
            ("memcpy", [target, source, bytes]) => self.copy_memory(target, source, bytes, place)?,
            ("memset", [target, byte, bytes]) => self.set_memory(target, byte, bytes, place)?,
            _ => self.call(function, arguments, place).map(|value| self.discard(value))?,
        }
        Ok(())
    }

    fn string(&mut self, written: &ast::Expr) -> Lowered<Vec<u8>> {
        match self.value(written)? {
            Expr { kind: ExprKind::Text(bytes), .. } => Ok(bytes),
            other => Err(refusal(&other.place, "in device code the format must be a string literal")),
        }
    }

    fn print(&mut self, format: &ast::Expr, arguments: &[ast::Expr]) -> Lowered<()> {
        let text = device_format(&self.string(format)?);
        self.print_as(&text, arguments, &self.place(&format.range))
    }

    fn print_as(&mut self, format: &[u8], arguments: &[ast::Expr], place: &Place) -> Lowered<()> {
        let values = self.values(arguments)?;
        let promote =
            |value: Expr| if value.ty == Type::Real(4) { cast(value, &Type::Real(8)) } else { self.promoted(value) };
        let arguments = values.into_iter().map(promote).collect();
        self.emit(StmtKind::Print { format: format.to_vec(), arguments }, place);
        Ok(())
    }

    fn missing(&self, name: &str, place: &Place) -> Diagnostic {
        let file = &self.frame.file;
        let in_system = |&item: &usize| file.source.is_system(file.item_range(item).start);
        if name.starts_with("__builtin_") || file.outline.declarations(name).iter().any(in_system) {
            return match name {
                "printf" | "puts" | "putchar" | "memcpy" | "memset" => {
                    refusal(place, format!("the result of `{name}` cannot be used in device code"))
                }
                "malloc" | "calloc" | "free" => {
                    let help = "allocate in the pointer's declaration, free it there too, and do not change or copy it";
                    refusal(place, format!("this use of `{name}` is not supported in device code")).help(help)
                }
                _ => refusal(place, format!("the library function `{name}` has no version for the device")),
            };
        }
        Diagnostic::error("missing-routine", place, format!("device code calls `{name}`, whose source was not found"))
            .help("give accport the file that defines it")
    }
}
