//! The types that declarations spell, as on a 64-bit Linux host.

mod layout;
mod records;

pub use records::Records;

use super::names::Binding;
use super::syntax::{self as ast, Base, Declaration, Declarator, Derived, Initializer, Operand};
use super::{Lowered, Lowerer, invalid};
use crate::ir::{Diagnostic, Expr, ExprKind, Place, Storage, Symbol, Type};

pub const SIZE: Type = Type::Unsigned(8);

/// A type with what the IR keeps on symbols instead.
#[derive(Clone, Debug)]
pub struct Qualified {
    /// For a function, the type of its result.
    pub ty: Type,
    pub is_function: bool,
    /// For an array, this describes its elements.
    pub is_const: bool,
    pub target_is_const: bool,
    pub is_restrict: bool,
    /// False only if every further pointer that it leads to is `restrict`.
    pub has_shared_rows: bool,
}

/// The type of a variable whose declaration is not understood.
pub fn unknown() -> Type {
    Type::Opaque("unknown".to_owned())
}

pub fn pointer_to(target: Type) -> Type {
    Type::Pointer(Box::new(target))
}

pub fn row(element: Type, length: usize, place: &Place) -> Type {
    Type::Row { element: Box::new(element), length: Some(Box::new(Expr::int(length as i128, Type::LONG, place))) }
}

fn has_word(words: &[String], wanted: &str) -> bool {
    words.iter().any(|word| word.trim_matches('_') == wanted)
}

impl Qualified {
    fn plain(ty: Type) -> Qualified {
        Qualified {
            ty,
            is_function: false,
            is_const: false,
            target_is_const: false,
            is_restrict: false,
            has_shared_rows: false,
        }
    }

    fn qualified(mut self, words: &[String]) -> Qualified {
        self.is_const |= has_word(words, "const");
        self.is_restrict |= has_word(words, "restrict");
        self
    }

    /// A pointer to a function is a pointer to nothing that device code can use.
    fn pointer(self) -> Qualified {
        let has_shared_rows = self.has_shared_rows || self.ty.is_pointer() && !self.is_restrict;
        let target = if self.is_function { Type::Void } else { self.ty };
        Qualified { target_is_const: self.is_const, has_shared_rows, ..Qualified::plain(pointer_to(target)) }
    }

    /// As a parameter.
    pub fn decayed(self) -> Qualified {
        match self.ty {
            _ if self.is_function => self.pointer(),
            Type::Row { element, .. } => {
                Qualified { is_restrict: self.is_restrict, ..Qualified { ty: *element, ..self }.pointer() }
            }
            _ => self,
        }
    }
}

fn keyword_type(words: &[String]) -> Type {
    let has = |wanted| has_word(words, wanted);
    let foreign = ["int128", "int128_t", "uint128_t", "float128", "builtin_va_list", "auto_type"];
    if foreign.into_iter().any(has) {
        return Type::Opaque(words.join(" "));
    }
    let sized = |sizes: [(bool, u8); 3]| sizes.into_iter().find(|(given, _)| *given).map(|(_, bytes)| bytes);
    let real = sized([(has("float"), 4), (has("double") && has("long"), 16), (has("double"), 8)]);
    let integer = sized([(has("char"), 1), (has("short"), 2), (has("long"), 8)]);
    match (has("Complex") || has("complex"), real) {
        (true, Some(bytes)) => Type::Complex(bytes),
        (true, None) if integer.is_some() || has("int") || has("unsigned") => Type::Opaque(words.join(" ")),
        (true, None) => Type::Complex(8),
        (false, Some(bytes)) => Type::Real(bytes),
        _ if has("void") => Type::Void,
        _ if has("Bool") => Type::Bool,
        _ if has("unsigned") => Type::Unsigned(integer.unwrap_or(4)),
        _ if has("char") && !has("signed") => Type::Char,
        _ => Type::Int(integer.unwrap_or(4)),
    }
}

impl Lowerer<'_> {
    /// The type that the specifiers give. Defines any tag and enumerators in them.
    pub(super) fn base_type(&mut self, declaration: &Declaration) -> Lowered<Qualified> {
        let base = match &declaration.base {
            None => Qualified::plain(keyword_type(&declaration.words)),
            Some(Base::Named(name)) => self.named_type(name),
            Some(Base::Record { is_union, tag, members }) => {
                Qualified::plain(self.record_type(declaration, *is_union, tag.as_deref(), members.as_deref()))
            }
            Some(Base::Enum { tag, values: Some(values) }) => {
                let ty = self.enumeration(declaration, values);
                self.scope().tags.extend(tag.iter().map(|tag| (tag.clone(), ty.clone())));
                Qualified::plain(ty)
            }
            Some(Base::Enum { tag, values: None }) => {
                Qualified::plain(tag.as_ref().and_then(|tag| self.lookup_tag(tag)).unwrap_or_else(unknown))
            }
            Some(Base::TypeOf(operand)) => Qualified::plain(self.operand_type(operand)?),
        };
        if declaration.has("_Atomic") || declaration.has("_Thread_local") || declaration.has("__thread") {
            return Ok(Qualified::plain(Type::Opaque(declaration.words.join(" "))));
        }
        Ok(base.qualified(&declaration.words))
    }

    fn named_type(&mut self, name: &str) -> Qualified {
        match (self.lookup(name), name) {
            (Some(Binding::Type(named)), _) => named,
            (None, "bool") => Qualified::plain(Type::Bool),
            (None, "_Float32") => Qualified::plain(Type::Real(4)),
            (None, "_Float64" | "_Float32x") => Qualified::plain(Type::Real(8)),
            (None, _) if self.frame.file.outline.declarations(name).is_empty() => {
                Qualified::plain(Type::Opaque(name.to_owned()))
            }
            _ => Qualified::plain(unknown()),
        }
    }

    /// As with gcc and clang, an enumeration with no negative value is unsigned.
    fn enumeration(&mut self, declaration: &Declaration, values: &[(ast::Name, Option<ast::Expr>)]) -> Type {
        let (mut next, mut range) = (Some(0), Some((0, 0)));
        for (name, written) in values {
            let value = written.as_ref().map_or(next, |written| self.constant(written));
            next = value.map(|value| value + 1);
            range = range.zip(value).map(|((least, most), value)| (value.min(least), value.max(most)));
            let Some(value) = value.and_then(|value| i32::try_from(value).ok()) else {
                self.declare_unknown(name);
                continue;
            };
            let place = self.place(&name.range);
            let storage = Storage::Constant(Box::new(Expr::int(value, Type::INT, &place)));
            let symbol = self.unit.symbols.alloc(Symbol::new(&name.text, Type::INT, storage, &place));
            self.info(symbol).is_enumerator = true;
            self.bind(&name.text, Binding::Variable(symbol));
        }
        match range {
            _ if self.has_layout_attribute(declaration) => Type::Opaque("enum with a layout attribute".to_owned()),
            Some((0, most)) if u32::try_from(most).is_ok() => Type::Unsigned(4),
            Some((least, most)) if i32::try_from(least).is_ok() && i32::try_from(most).is_ok() => Type::INT,
            _ => Type::Opaque("enum wider than int".to_owned()),
        }
    }

    /// Whether an attribute stands among the specifiers.
    fn has_layout_attribute(&self, declaration: &Declaration) -> bool {
        let first_name = declaration.declarators[0].name.as_ref();
        let end = first_name.map_or(declaration.range.end, |name| name.range.start);
        self.frame.file.attributes(&(declaration.range.start..end)).next().is_some()
    }

    pub(super) fn declared_type(
        &mut self,
        declaration: &Declaration,
        base: &Qualified,
        declarator: &Declarator,
    ) -> Lowered<Qualified> {
        let mut declared = base.clone();
        // Aligning a variable changes nothing that the device sees.
        let matters = |name: &&str| *name != "aligned" || declaration.has("typedef");
        let is_function = matches!(declarator.derived.last(), Some(Derived::Function { .. }));
        // Such a record carries the fault itself, and clauses can still name its members.
        let marks_record = matches!(declaration.base, Some(Base::Record { members: Some(_), .. }))
            && self.has_layout_attribute(declaration);
        if let Some(attribute) = self.frame.file.attributes(&declaration.range).find(matters)
            && !is_function
            && !marks_record
        {
            declared.ty = match declared.ty {
                Type::Pointer(_) | Type::Row { .. } => unknown(),
                _ => Type::Opaque(format!("__attribute__(({attribute}))")),
            };
        }
        if let (true, Some(Initializer::Value(value))) = (declaration.has("__auto_type"), &declarator.initializer) {
            declared.ty = self.unevaluated(|this| this.value(value))?.ty;
        }
        for step in &declarator.derived {
            declared = match step {
                Derived::Pointer { qualifiers } => declared.pointer().qualified(qualifiers),
                Derived::Function { .. } => Qualified { is_function: true, ..Qualified::plain(declared.ty) },
                Derived::Array { length, qualifiers } => {
                    let length = length.as_ref().map(|length| self.length(length).map(Box::new)).transpose()?;
                    let ty = Type::Row { element: Box::new(declared.ty), length };
                    Qualified { ty, is_restrict: has_word(qualifiers, "restrict"), has_shared_rows: true, ..declared }
                }
            };
        }
        Ok(declared)
    }

    /// A length whose value stays what it was at the declaration.
    pub(super) fn fixed_length(&mut self, written: &ast::Expr) -> Option<Expr> {
        let length = self.host_value(written).filter(|length| length.ty.is_integer())?;
        if let Some(value) = self.evaluate(&length) {
            return Some(Expr::int(value, Type::LONG, &length.place));
        }
        self.stays_fixed(&length).then_some(length)
    }

    pub(super) fn stays_fixed(&self, length: &Expr) -> bool {
        let varies = |part: &Expr| match part.kind {
            ExprKind::Variable(symbol) => {
                let hidden = self.local(&self.unit.symbols[symbol].name).is_none()
                    && self.frame.usage.get(&self.unit.symbols[symbol].name).declarations > 0;
                hidden || !self.has(symbol, |info| info.is_fixed || info.is_enumerator)
            }
            ExprKind::Index { .. } | ExprKind::Member { .. } | ExprKind::Call { .. } => true,
            _ => false,
        };
        !length.any(&varies)
    }

    fn length(&mut self, written: &ast::Expr) -> Lowered<Expr> {
        if let Some(length) = self.fixed_length(written) {
            return Ok(length);
        }
        if !self.frame.on_device {
            return Ok(Expr::new(ExprKind::Absent, Type::LONG, &self.place(&written.range)));
        }
        let length = self.sequenced(|this| this.integer(written))?;
        Ok(if self.frame.in_parameters { length } else { self.temporary("length", length) })
    }

    pub(super) fn type_name(&mut self, name: &Declaration) -> Lowered<Type> {
        let base = self.base_type(name)?;
        let declared = self.declared_type(name, &base, &name.declarators[0])?;
        match declared.is_function {
            true => Err(invalid(&self.place(&name.range), "a function type is not allowed here")),
            false => Ok(declared.ty),
        }
    }

    pub(super) fn operand_type(&mut self, operand: &Operand) -> Lowered<Type> {
        match operand {
            Operand::Type(name) => self.type_name(name),
            Operand::Value(value) => Ok(self.unevaluated(|this| this.expr(value))?.ty),
        }
    }

    /// Refuses a type that device code cannot hold. `what` is the variable or the expression that has it.
    pub(super) fn check_type(&self, ty: &Type, what: &str, place: &Place) -> Lowered<()> {
        let Some(fault) = self.type_fault(ty) else { return Ok(()) };
        Err(Diagnostic::error("unsupported-type", place, format!("{what} cannot be used in device code: {fault}")))
    }

    fn type_fault(&self, ty: &Type) -> Option<String> {
        match ty {
            _ if *ty == unknown() => Some("its declaration is not understood".to_owned()),
            Type::Opaque(spelling) => Some(format!("its type is `{spelling}`")),
            Type::Record(record) => self.records.fault(*record),
            Type::Row { length: Some(length), .. } if length.kind == ExprKind::Absent => {
                Some("a length in its type may have changed since the type was declared".to_owned())
            }
            _ => self.type_fault(ty.indexed()?),
        }
    }
}
