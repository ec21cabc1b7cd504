//! The mathematical functions of C's library, from `rules/c_library.toml`.

use super::super::syntax as ast;
use super::super::types::pointer_to;
use super::super::{Lowered, Lowerer, invalid};
use super::conversions::{cast, common_type};
use super::{element, intrinsic};
use crate::ir::{BinaryOp, Expr, ExprKind, Place, Type};
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

#[derive(Deserialize)]
struct Table {
    same: BTreeMap<String, Vec<String>>,
    helpers: BTreeMap<String, BTreeMap<String, String>>,
    storing: BTreeMap<String, Entry>,
}

#[derive(Clone, Deserialize)]
struct Entry {
    signature: String,
    /// The device's function, or an operator.
    result: String,
    /// For each pointer argument, the type of its target and the function that gives the value to store.
    stores: Vec<(String, String)>,
}

/// One precision of an entry.
pub struct Function {
    entry: Entry,
    /// The size of `real`.
    bytes: u8,
}

static FUNCTIONS: LazyLock<HashMap<String, Function>> = LazyLock::new(|| {
    let table: Table =
        toml::from_str(include_str!("../../../../rules/c_library.toml")).expect("a test reads the table");
    let entry =
        |signature: &str, result: &str| Entry { signature: signature.into(), result: result.into(), stores: vec![] };
    let same =
        table.same.iter().flat_map(|(signature, names)| names.iter().map(|name| (name, entry(signature, name), true)));
    let helpers = (table.helpers.iter())
        .flat_map(|(signature, names)| names.iter().map(|(name, helper)| (name, entry(signature, helper), false)));
    let storing = table.storing.iter().map(|(name, entry)| (name, entry.clone(), false));
    let mut functions = HashMap::new();
    for (name, entry, is_same) in same.chain(helpers).chain(storing) {
        let is_family =
            !entry.signature.contains("any") && ["real", "complex"].iter().any(|word| entry.signature.contains(word));
        for (suffix, bytes) in [("", 8), ("f", 4), ("l", 16)].into_iter().take(if is_family { 3 } else { 1 }) {
            let mut entry = entry.clone();
            if is_same && bytes == 4 {
                entry.result.push('f');
            }
            functions.insert(format!("{name}{suffix}"), Function { entry, bytes });
        }
    }
    functions
});

pub fn function(name: &str) -> Option<&'static Function> {
    FUNCTIONS.get(name.strip_prefix("__builtin_").unwrap_or(name))
}

/// Whether a call touches nothing but its arguments.
pub fn is_library_function(name: &str) -> bool {
    function(name).is_some()
}

fn named_type(word: &str, bytes: u8) -> Type {
    match word {
        "real" | "any" => Type::Real(bytes),
        "complex" => Type::Complex(bytes),
        "double" => Type::Real(8),
        "int" => Type::INT,
        "long" => Type::LONG,
        "unsigned" => Type::Unsigned(4),
        "unsigned_long" => Type::Unsigned(8),
        "truth" => Type::Bool,
        _ => Type::Void,
    }
}

/// The real and complex forms of a function, in each precision.
pub fn forms(name: &str) -> Vec<&'static Function> {
    let complex = if name == "fabs" { "cabs".to_owned() } else { format!("c{name}") };
    let suffixed = itertools::iproduct!([name, &complex], ["", "f", "l"]);
    suffixed.filter_map(|(name, suffix)| function(&format!("{name}{suffix}"))).collect()
}

/// To `tgmath.h`, an integer is a `double`.
pub fn fractional(value: &Expr) -> Type {
    match value.ty {
        Type::Real(_) | Type::Complex(_) => value.ty.clone(),
        _ => Type::Real(8),
    }
}

/// The type in which `tgmath.h` computes, given the arguments that count.
fn generic_type<'e>(arguments: impl Iterator<Item = &'e Expr>) -> Option<Type> {
    arguments.map(fractional).reduce(|left, right| common_type(&left, &right))
}

impl Function {
    fn parameters(&self) -> impl Iterator<Item = &str> {
        self.entry.signature.split(' ').skip(1)
    }

    /// Whether `tgmath.h` picks this function for these arguments.
    pub fn suits(&self, arguments: &[Expr]) -> bool {
        let is_generic = |word: &&str| matches!(*word, "real" | "complex");
        let counted = self.parameters().zip(arguments).filter(|(word, _)| is_generic(word)).map(|(_, value)| value);
        generic_type(counted) == self.parameters().find(is_generic).map(|word| named_type(word, self.bytes))
    }
}

impl Lowerer<'_> {
    pub(super) fn values(&mut self, arguments: &[ast::Expr]) -> Lowered<Vec<Expr>> {
        arguments.iter().map(|argument| self.value(argument)).collect()
    }

    pub(super) fn library_call(
        &mut self,
        function: &Function,
        mut arguments: Vec<Expr>,
        place: &Place,
    ) -> Lowered<Expr> {
        let Entry { signature, result, stores } = &function.entry;
        if arguments.len() != function.parameters().count() + stores.len() {
            return Err(invalid(place, "this call has the wrong number of arguments"));
        }
        let pointers = arguments.split_off(arguments.len() - stores.len());
        let open = function.parameters().zip(&arguments).filter(|(word, _)| *word == "any").map(|(_, value)| value);
        let bytes = match generic_type(open) {
            Some(Type::Real(bytes)) => bytes,
            _ => function.bytes,
        };
        let given = function.parameters().zip(arguments).filter(|(word, _)| *word != "text");
        let mut arguments =
            given.map(|(word, value)| self.converted(value, &named_type(word, bytes))).collect::<Lowered<Vec<_>>>()?;
        if !stores.is_empty() {
            arguments = arguments.into_iter().map(|argument| self.settled("argument", argument)).collect();
        }
        for ((word, name), pointer) in stores.iter().zip(pointers) {
            let ty = named_type(word, bytes);
            let target = element(self.converted(pointer, &pointer_to(ty.clone()))?, Expr::int(0, Type::INT, place))?;
            self.assign(target, intrinsic(name, arguments.clone(), ty, place));
        }
        let ty = named_type(signature.split(' ').next().unwrap_or_default(), bytes);
        let value = match (result.as_str(), &arguments[..]) {
            ("fmax" | "fmaxf", [left, right]) => Expr::binary(BinaryOp::Max, left.clone(), right.clone()),
            ("fmin" | "fminf", [left, right]) => Expr::binary(BinaryOp::Min, left.clone(), right.clone()),
            ("<" | "<=" | ">" | ">=", [left, right]) => self.binary(result, left.clone(), right.clone())?,
            ("", _) => Expr::new(ExprKind::Absent, ty, place),
            (_, []) => intrinsic(
                if bytes == 4 { format!("{result}<float>") } else { result.clone() }.as_str(),
                arguments,
                ty,
                place,
            ),
            _ => intrinsic(result, arguments, ty, place),
        };
        Ok(if value.ty == Type::Bool { cast(value, &Type::INT) } else { value })
    }
}
