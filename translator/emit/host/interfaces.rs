//! Declares the functions of the kernel file to the host compiler.

use super::file_name;
use super::layout::Code;
use super::names::Names;
use crate::emit::Options;
use crate::ir::{HostData, HostForm, Layout, Type, Unit};
use crate::plan::{HostCall, Passing};
use crate::source::{Form, Source};
use askama::Template;
use std::collections::BTreeSet;

const FREE_FORM: Form = Form::Free { columns: None };
/// Takes any array or section with no copy, and is null for one that is absent or not allocated.
const DESCRIPTOR: &str = "dimension(..), optional, target, asynchronous";

#[derive(Template)]
#[template(path = "host/interfaces.h", escape = "none")]
struct Header {
    file: String,
    guard: String,
    declarations: Vec<Vec<String>>,
}

#[derive(Template)]
#[template(path = "host/interfaces.f90", escape = "none")]
struct Module<'a> {
    file: String,
    name: &'a str,
    intrinsics: Vec<&'a str>,
    procedures: Vec<Vec<String>>,
    object_ranks: &'a BTreeSet<usize>,
}

impl Module<'_> {
    /// A subscript for each dimension, in which `#` stands for its number.
    fn each(&self, rank: &usize, subscript: &str) -> String {
        let all: Vec<_> = (1..=*rank).map(|dimension| subscript.replace('#', &dimension.to_string())).collect();
        if all.is_empty() { String::new() } else { format!("({})", all.join(", ")) }
    }
}

fn laid_out<'a>(all: impl Iterator<Item = &'a Vec<Code>>, form: Form, indent: usize) -> Vec<Vec<String>> {
    let lines = |code: &Vec<Code>| {
        code.iter()
            .flat_map(|code| code.lay_out(form, indent))
            .map(|line| String::from_utf8_lossy(&line).into())
            .collect()
    };
    all.map(lines).collect()
}

pub fn header<'a>(source: &Source, options: &Options, declarations: impl Iterator<Item = &'a Vec<Code>>) -> String {
    let guard = format!("ACCPORT_{}_KERNELS_H", options.unit_name.to_ascii_uppercase());
    Header { file: file_name(&source.path), guard, declarations: laid_out(declarations, Form::C, 0) }.to_string()
}

pub fn module<'a>(
    source: &Source,
    name: &str,
    intrinsics: Vec<&str>,
    object_ranks: &BTreeSet<usize>,
    procedures: impl Iterator<Item = &'a Vec<Code>>,
) -> String {
    Module {
        file: file_name(&source.path),
        name,
        intrinsics,
        object_ranks,
        procedures: laid_out(procedures, FREE_FORM, 4),
    }
    .to_string()
}

pub fn prototype(call: &HostCall) -> Code {
    let parameters = call.arguments.iter().map(|argument| {
        let ty = match &argument.passing {
            Passing::Value { ty, .. } => c_number(ty).unwrap_or("const void*"),
            Passing::Address { .. } => "void*",
            Passing::Data { .. } => "const accport_data*",
            Passing::LowerBounds(_) => "const long*",
            Passing::Integer(_) => "long",
            Passing::Condition(_) => "_Bool",
        };
        format!("{ty} {}", argument.name)
    });
    let parameters = parameters.reduce(|all, next| format!("{all}, {next}")).unwrap_or("void".into());
    Code::new(0, format!("void {}({parameters});", call.function))
}

fn c_number(ty: &Type) -> Option<&'static str> {
    Some(match ty {
        Type::Bool => "_Bool",
        Type::Char => "char",
        Type::Int(1) => "signed char",
        Type::Int(2) => "short",
        Type::Int(4) => "int",
        Type::Int(8) => "long",
        Type::Int(_) => "__int128",
        Type::Unsigned(1) => "unsigned char",
        Type::Unsigned(2) => "unsigned short",
        Type::Unsigned(4) => "unsigned",
        Type::Unsigned(8) => "unsigned long",
        Type::Unsigned(_) => "unsigned __int128",
        Type::Real(4) => "float",
        Type::Real(8) => "double",
        Type::Real(_) => "long double",
        Type::Complex(4) => "float _Complex",
        Type::Complex(8) => "double _Complex",
        Type::Complex(_) => "long double _Complex",
        _ => return None,
    })
}

/// `None` for a type that C cannot spell without the user's declarations.
pub fn declarator(ty: &Type, name: &str, unit: &Unit) -> Option<String> {
    match ty {
        Type::Pointer(target) if target.is_array() => declarator(target, &format!("(*{name})"), unit),
        Type::Pointer(target) => declarator(target, &format!("*{name}"), unit).or(Some(format!("void *{name}"))),
        Type::Row { element, length } => {
            declarator(element, &format!("{name}[{}]", length.as_ref()?.constant(unit)?), unit)
        }
        _ => Some(format!("{} {name}", c_number(ty)?)),
    }
}

/// The Fortran type of an interoperable number, and the name of its kind.
pub fn fortran_number(ty: &Type) -> Option<(&'static str, &'static str)> {
    Some(match ty {
        Type::Int(1) => ("integer", "c_int8_t"),
        Type::Int(2) => ("integer", "c_int16_t"),
        Type::Int(4) => ("integer", "c_int"),
        Type::Int(8) => ("integer", "c_long"),
        Type::Real(4) => ("real", "c_float"),
        Type::Real(8) => ("real", "c_double"),
        Type::Complex(4) => ("complex", "c_float_complex"),
        Type::Complex(8) => ("complex", "c_double_complex"),
        _ => return None,
    })
}

/// Few logical kinds are interoperable, so a truth value crosses as the integer of its size.
pub fn value_type(ty: &Type) -> Type {
    match ty {
        Type::Logical(bytes) => Type::Int(*bytes),
        Type::Bool => Type::Int(1),
        other => other.clone(),
    }
}

/// The interface body of a function that Fortran knows as `name`.
/// `layouts` has that of each optional array argument. One that is allocatable or a pointer may be absent only if the dummy
/// is such too.
pub fn interface(name: &str, call: &HostCall, layouts: &[Option<Layout>]) -> Vec<Code> {
    let typed = |ty: Option<&Type>| {
        ty.and_then(fortran_number).map_or("type(*)".into(), |(word, kind)| format!("{word}({kind})"))
    };
    let bounds = || "integer(c_long), dimension(*), intent(in)".to_owned();
    let mut dummies = Vec::new();
    for (argument, layout) in call.arguments.iter().zip(layouts) {
        let mut add =
            |suffix: &str, declaration: String| dummies.push((format!("{}{suffix}", argument.name), declaration));
        match &argument.passing {
            Passing::Value { ty, .. } => add("", format!("{}, value", typed(Some(&value_type(ty))))),
            Passing::Address { ty, .. } => add("", format!("{}, optional, target, asynchronous", typed(Some(ty)))),
            Passing::Data { data, element } => {
                let attributes = match layout.filter(|_| element.as_ref().and_then(fortran_number).is_some()) {
                    Some(Layout::Allocatable) => format!("allocatable, {DESCRIPTOR}"),
                    Some(Layout::Pointer { .. }) => DESCRIPTOR.replace("target", "pointer"),
                    _ => DESCRIPTOR.into(),
                };
                add("", format!("{}, {attributes}", typed(element.as_ref())));
                if let HostData { form: HostForm::Fortran { member: Some(_) }, .. } = data {
                    add("_whole", format!("type(*), {DESCRIPTOR}"));
                    add("_parent", format!("type(*), {DESCRIPTOR}"));
                    add("_lower", bounds());
                }
            }
            Passing::LowerBounds(_) => add("", bounds()),
            Passing::Integer(_) => add("", "integer(c_long), value".into()),
            Passing::Condition(_) => add("", "logical(c_bool), value".into()),
        }
    }
    let mut names = Names::of(
        dummies.iter().map(|(_, declaration)| declaration.split(", ").next().unwrap_or_default()).chain([name]),
    );
    let dummies: Vec<_> = dummies.iter().map(|(wanted, declaration)| (names.fresh(wanted), declaration)).collect();
    let list: Vec<_> = dummies.iter().map(|(name, _)| name.as_str()).collect();
    let mut code =
        vec![Code::new(0, format!("subroutine {name}({}) {}", list.join(", "), binding(name, &call.function)))];
    code.extend((!dummies.is_empty()).then(|| Code::new(1, "import")));
    for group in dummies.chunk_by(|(_, one), (_, other)| one == other) {
        let list: Vec<_> = group.iter().map(|(name, _)| name.as_str()).collect();
        code.push(Code::new(1, format!("{} :: {}", group[0].1, list.join(", "))));
    }
    code.push(Code::new(0, "end subroutine"));
    code
}

fn binding(name: &str, function: &str) -> String {
    if name.to_ascii_lowercase() == function { "bind(c)".into() } else { format!("bind(c, name='{function}')") }
}

/// A function of the runtime that takes nothing and answers with an `int`.
pub fn question(name: &str, link_name: &str) -> Vec<Code> {
    let head = format!("function {name}() {}", binding(name, link_name));
    vec![
        Code::new(0, head),
        Code::new(1, "import"),
        Code::new(1, format!("integer(c_int) :: {name}")),
        Code::new(0, "end function"),
    ]
}

pub fn use_device(name: &str) -> Vec<Code> {
    vec![
        Code::new(
            0,
            format!(
                "function {name}(data, wanted, if_present, name, site) {}",
                binding(name, "accport_use_device_fortran")
            ),
        ),
        Code::new(1, "import"),
        Code::new(1, format!("type(*), {DESCRIPTOR} :: data")),
        Code::new(1, "integer(c_int), value :: wanted, if_present"),
        Code::new(1, "character(kind=c_char), dimension(*), intent(in) :: name, site"),
        Code::new(1, format!("type(c_ptr) :: {name}")),
        Code::new(0, "end function"),
    ]
}
