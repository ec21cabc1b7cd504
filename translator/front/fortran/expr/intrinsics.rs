//! The table of intrinsic procedures, and the elemental ones among them.

use super::calls::associate;
use super::literals::{is_bit_pattern, text_constant};
use super::operators::apply_binary;
use super::{
    Actual, Value, common_type, complex, converted, intrinsic, invalid, is_assignable, is_logical, kind_of, select,
    zero,
};
use crate::front::fortran::syntax::Text;
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{BinaryOp, Expr, Type, UnaryOp};
use std::collections::HashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IntrinsicForm {
    Same,
    First,
    Integer,
    Logical,
    Part,
    Operator,
    Inquiry,
    Reduction,
    Reshaping,
}

/// An entry of `rules/fortran_intrinsics.toml`.
#[derive(Clone, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Intrinsic {
    #[serde(skip)]
    name: String,
    keywords: String,
    #[serde(default)]
    aliases: String,
    takes: Option<String>,
    pub form: IntrinsicForm,
    calls: Option<String>,
}

pub fn named(name: &str) -> Option<&'static Intrinsic> {
    static TABLE: LazyLock<HashMap<String, Intrinsic>> = LazyLock::new(|| {
        let entries: HashMap<String, Intrinsic> =
            toml::from_str(include_str!("../../../../rules/fortran_intrinsics.toml")).expect("the table is valid");
        let mut table = HashMap::new();
        for (name, entry) in entries {
            for spelling in entry.aliases.split_whitespace().chain([name.as_str()]) {
                table.insert(spelling.to_owned(), Intrinsic { name: name.clone(), ..entry.clone() });
            }
        }
        table
    });
    TABLE.get(name)
}

/// A reference to an intrinsic procedure.
pub struct Reference<'a> {
    pub name: &'static str,
    pub text: Text<'a>,
    /// In the order of the dummies, without `kind` and those that are left out.
    pub arguments: Vec<(String, Actual<'a>)>,
    pub kind: Option<i128>,
}

impl<'a> Reference<'a> {
    pub fn optional(&mut self, keyword: &str) -> Option<Value> {
        let position = self.arguments.iter().position(|(name, _)| name == keyword)?;
        Some(self.arguments.remove(position).1.value)
    }

    /// Takes the first of the arguments that are left.
    pub fn next(&mut self) -> Lowered<Value> {
        if self.arguments.is_empty() { Err(self.wrong()) } else { Ok(self.arguments.remove(0).1.value) }
    }

    pub fn wrong(&self) -> crate::ir::Diagnostic {
        self.text.error("unsupported-call", format!("`{}` does not take these arguments in device code", self.name))
    }
}

fn type_letter(ty: &Type) -> char {
    match ty {
        Type::Int(_) => 'I',
        Type::Real(_) => 'R',
        Type::Complex(_) => 'C',
        Type::Bool | Type::Logical(_) => 'L',
        Type::Text(_) => 'T',
        _ => '?',
    }
}

fn unified(arguments: Vec<Expr>) -> Option<Vec<Expr>> {
    let ty = arguments.iter().try_fold(arguments.first()?.ty.clone(), |ty, argument| common_type(&ty, &argument.ty))?;
    Some(arguments.into_iter().map(|argument| converted(argument, &ty)).collect())
}

impl<'a> Lowering<'a> {
    pub(super) fn intrinsic_call(
        &mut self,
        entry: &'static Intrinsic,
        actuals: Vec<Actual<'a>>,
        text: Text<'a>,
    ) -> Lowered<Option<Value>> {
        let mut reference = self.reference(entry, actuals, text)?;
        let value = match entry.form {
            IntrinsicForm::Inquiry => self.inquiry(reference)?,
            IntrinsicForm::Reduction => self.reduction(reference)?,
            IntrinsicForm::Reshaping => return self.reshaping(reference),
            _ => {
                let operands: Vec<Value> = reference.arguments.drain(..).map(|(_, actual)| actual.value).collect();
                let lengths: Vec<Expr> = operands.iter().filter_map(|operand| self.length_of(operand)).collect();
                let length = operands[0].length.clone().filter(|_| entry.name.starts_with("adjust"));
                let result = self.elemental(operands, text, |this, arguments| match entry.form {
                    IntrinsicForm::Operator => this.operator_intrinsic(&reference, arguments, lengths),
                    _ => this.library_intrinsic(entry, &reference, arguments),
                })?;
                Value { length, ..result }
            }
        };
        Ok(Some(value))
    }

    fn reference(
        &mut self,
        entry: &'static Intrinsic,
        mut actuals: Vec<Actual<'a>>,
        text: Text<'a>,
    ) -> Lowered<Reference<'a>> {
        let mut reference = Reference { name: &entry.name, text, arguments: Vec::new(), kind: None };
        let mut keywords: Vec<String> = entry.keywords.split(' ').map(str::to_owned).collect();
        let listed = keywords.iter().filter(|keyword| *keyword != "...").count();
        if keywords.pop_if(|last| last == "...").is_some() {
            keywords.extend((3..=actuals.len()).map(|number| format!("a{number}")));
        }
        // `sum(array, mask)` leaves `dim` out.
        if let Some(dim) = keywords.windows(2).position(|pair| pair == ["dim?", "mask?"])
            && actuals.get(dim).is_some_and(|actual| actual.keyword.is_none() && is_logical(&actual.value.expr.ty))
        {
            keywords.remove(dim);
        }
        let widest =
            actuals.iter().find(|actual| !is_bit_pattern(actual.text)).map(|actual| actual.value.expr.ty.clone());
        if let Some(ty @ Type::Int(_)) = widest.filter(|_| entry.name != "int" && entry.name != "real") {
            for pattern in actuals.iter_mut().filter(|actual| is_bit_pattern(actual.text)) {
                pattern.value.expr = converted(pattern.value.expr.clone(), &ty);
            }
        } else if entry.name != "int"
            && actuals.iter().any(|actual| is_bit_pattern(actual.text))
            && entry.takes.as_deref() != Some("I")
        {
            return Err(text.unsupported("a bit pattern that stands for a real number"));
        }
        let names: Vec<&str> = keywords.iter().map(|keyword| keyword.trim_end_matches('?')).collect();
        let slots = associate(&names, &actuals).ok_or_else(|| reference.wrong())?;
        for (position, ((keyword, name), slot)) in keywords.iter().zip(names).zip(slots).enumerate() {
            match slot {
                Some(actual) if name == "kind" => {
                    reference.kind =
                        Some(self.known(&actual.value.expr).ok_or_else(|| invalid(actual.text, "is not a constant"))?);
                }
                Some(actual) if (keyword.ends_with('?') || position >= listed) && self.may_be_absent(&actual) => {
                    return Err(actual.text.unsupported("an optional dummy as an optional argument of an intrinsic"));
                }
                Some(actual) => reference.arguments.push((name.to_owned(), actual)),
                None if keyword.ends_with('?') => {}
                None => return Err(reference.wrong()),
            }
        }
        let first = reference.arguments.first().map(|(_, actual)| type_letter(&actual.value.expr.ty));
        match (&entry.takes, first) {
            (Some(takes), Some(first)) if !takes.contains(first) => Err(reference.wrong()),
            _ => Ok(reference),
        }
    }

    fn may_be_absent(&self, actual: &Actual) -> bool {
        let designator = actual.value.array.as_ref().unwrap_or(&actual.value.expr);
        let is_optional = |entity: &crate::front::fortran::names::Entity| {
            entity.is(crate::front::fortran::names::Attribute::Optional)
        };
        actual.is_designator && self.declaration_of(designator).is_some_and(is_optional)
    }

    /// The integer type of a result.
    pub(super) fn integer_result(&self, reference: &Reference) -> Lowered<Type> {
        self.sized_type("integer", reference.kind.unwrap_or(self.source.options.kinds.integer.into()), reference.text)
    }

    fn library_intrinsic(
        &mut self,
        entry: &Intrinsic,
        reference: &Reference,
        mut arguments: Vec<Expr>,
    ) -> Lowered<Expr> {
        if entry.form == IntrinsicForm::Same {
            arguments = unified(arguments).ok_or_else(|| reference.wrong())?;
        }
        let (computed, result) = match (entry.form, arguments[0].ty.clone()) {
            (IntrinsicForm::Integer, _) => (Type::INT, Some(self.integer_result(reference)?)),
            (IntrinsicForm::Logical, _) => (Type::Bool, None),
            (IntrinsicForm::Part, Type::Complex(kind)) => (Type::Real(kind), None),
            (_, ty) => (ty, reference.kind.map(|kind| self.sized_type("real", kind, reference.text)).transpose()?),
        };
        let call = intrinsic(
            entry.calls.as_deref().unwrap_or(reference.name),
            arguments,
            computed.clone(),
            &reference.text.place(),
        );
        Ok(converted(call, &result.unwrap_or(computed)))
    }

    fn operator_intrinsic(
        &mut self,
        reference: &Reference<'a>,
        arguments: Vec<Expr>,
        lengths: Vec<Expr>,
    ) -> Lowered<Expr> {
        let (name, place, kinds) = (reference.name, reference.text.place(), self.source.options.kinds);
        let sized =
            |class, default: u8| self.sized_type(class, reference.kind.unwrap_or(default.into()), reference.text);
        let (first, integer) = (arguments[0].clone(), self.integer_result(reference));
        let library = |name: &str, arguments: Vec<Expr>| {
            let arguments = unified(arguments).ok_or_else(|| reference.wrong())?;
            Ok::<_, crate::ir::Diagnostic>(intrinsic(name, arguments.clone(), arguments[0].ty.clone(), &place))
        };
        let chain = |op, arguments| {
            let arguments = unified(arguments).ok_or_else(|| reference.wrong())?;
            arguments.into_iter().reduce(|left, right| Expr::binary(op, left, right)).ok_or_else(|| reference.wrong())
        };
        let mut result = match name {
            "max" => chain(BinaryOp::Max, arguments)?,
            "min" => chain(BinaryOp::Min, arguments)?,
            "amax0" => converted(chain(BinaryOp::Max, arguments)?, &sized("real", kinds.real)?),
            "amin0" => converted(chain(BinaryOp::Min, arguments)?, &sized("real", kinds.real)?),
            "max1" => converted(chain(BinaryOp::Max, arguments)?, &integer?),
            "min1" => converted(chain(BinaryOp::Min, arguments)?, &integer?),
            "iand" => chain(BinaryOp::BitAnd, arguments)?,
            "ior" => chain(BinaryOp::BitOr, arguments)?,
            "ieor" => chain(BinaryOp::BitXor, arguments)?,
            "not" => Expr::unary(UnaryOp::BitNot, first),
            "mod" if arguments.iter().all(|argument| argument.ty.is_integer()) => {
                chain(BinaryOp::Remainder, arguments)?
            }
            "mod" => library("fmod", arguments)?,
            "atan" => library(if arguments.len() == 1 { "atan" } else { "atan2" }, arguments)?,
            "nint" => converted(library("round", arguments)?, &integer?),
            "floor" => converted(library("floor", arguments)?, &integer?),
            "ceiling" => converted(library("ceil", arguments)?, &integer?),
            "int" => converted(first, &integer?),
            "int8" => converted(first, &Type::LONG),
            "real" => {
                let default = if let Type::Complex(kind) = first.ty { kind } else { kinds.real };
                converted(first, &sized("real", default)?)
            }
            "dble" => converted(first, &sized("real", kinds.double)?),
            "logical" => converted(first, &sized("logical", kinds.integer)?),
            "dprod" => {
                apply_binary(BinaryOp::Multiply, converted(first, &sized("real", kinds.double)?), arguments[1].clone())
            }
            "cmplx" | "dcmplx" => {
                let ty = sized("complex", if name == "cmplx" { kinds.real } else { kinds.double })?;
                let part = Type::Real(kind_of(&ty).unwrap_or(4));
                match arguments.get(1) {
                    Some(imaginary) if super::is_numeric(&imaginary.ty) => {
                        complex(converted(first, &part), converted(imaginary.clone(), &part))
                    }
                    Some(_) => return Err(reference.wrong()),
                    None => converted(first, &ty),
                }
            }
            "complex" => {
                let parts = unified([arguments, vec![zero(&Type::Real(4), &place)]].concat());
                let parts =
                    parts.filter(|parts| matches!(parts[0].ty, Type::Real(_))).ok_or_else(|| reference.wrong())?;
                complex(parts[0].clone(), parts[1].clone())
            }
            "bessel_jn" | "bessel_yn" if matches!(arguments[1].ty, Type::Real(_)) => {
                let (order, x) = (converted(first, &Type::INT), arguments[1].clone().convert(&Type::Real(8)));
                intrinsic(name.trim_start_matches("bessel_"), vec![order, x], Type::Real(8), &place)
                    .convert(&arguments[1].ty)
            }
            "merge" if is_logical(&arguments[2].ty) && is_assignable(&arguments[1].ty, &first.ty) => {
                select(arguments[2].clone(), first, arguments[1].clone())
            }
            "maskl" | "maskr" => {
                let ty = integer?;
                intrinsic(name, vec![first, zero(&ty, &place)], ty, &place)
            }
            "acc_on_device" => intrinsic(name, vec![converted(first, &Type::INT)], Type::Bool, &place),
            _ => self.character_intrinsic(reference, arguments, lengths)?,
        };
        result.place = place;
        Ok(result)
    }

    fn character_intrinsic(
        &mut self,
        reference: &Reference<'a>,
        arguments: Vec<Expr>,
        lengths: Vec<Expr>,
    ) -> Lowered<Expr> {
        let (name, place, first) = (reference.name, reference.text.place(), arguments[0].clone());
        Ok(match (name, lengths.len()) {
            ("char", _) => match self.known(&first) {
                Some(code) => text_constant(vec![code as u8], &place),
                None => intrinsic("achar", vec![first], Type::Text(1), &place),
            },
            ("ichar", _) => {
                let constant = self.text_constant(&first).and_then(|bytes| bytes.first().copied());
                let code = constant.map_or_else(
                    || intrinsic(name, vec![first], Type::INT, &place),
                    |code| Expr::int(code, Type::INT, &place),
                );
                converted(code, &self.integer_result(reference)?)
            }
            ("adjustr", _) => intrinsic(name, [arguments, lengths].concat(), first.ty, &place),
            ("index" | "scan" | "verify", 2) => {
                let back = arguments
                    .get(2)
                    .map_or_else(|| zero(&Type::Bool, &place), |back| converted(back.clone(), &Type::Bool));
                let arguments = vec![first, lengths[0].clone(), arguments[1].clone(), lengths[1].clone(), back];
                converted(
                    intrinsic(format!("text_{name}"), arguments, Type::INT, &place),
                    &self.integer_result(reference)?,
                )
            }
            ("lge" | "lgt" | "lle" | "llt", 2) => Self::lexical_comparison(name, first, arguments[1].clone()),
            _ => return Err(reference.wrong()),
        })
    }
}
