//! The types of declared entities.

use super::{Attribute, Entity, Space, missing_module};
use crate::front::fortran::expr::linear::literal;
use crate::front::fortran::syntax::{Form, Syntax, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{ArrayType, Diagnostic, Dimension, Expr, Layout, Type};
use std::sync::Arc;

/// A declared type, and why device code cannot use an entity that has it.
pub struct Declared {
    pub ty: Type,
    pub fault: Option<Diagnostic>,
}

pub fn unsupported_type(text: Text, what: impl std::fmt::Display) -> Diagnostic {
    text.error("unsupported-type", format!("device code cannot hold {what}"))
}

impl<'a> Lowering<'a> {
    /// The type of an entity of the current scope.
    pub fn declared_type(&mut self, entity: &Entity<'a>) -> Declared {
        let (element, fault) = match self.element_type(entity) {
            Ok(element) => (element, None),
            Err(fault) => (Type::Opaque(entity.ty.map_or("unknown".into(), Text::lower)), Some(fault)),
        };
        if let (Type::Record(record), true) = (&element, entity.is_polymorphic()) {
            self.unit.objects.insert(*record);
        }
        let Some(shape) = entity.shape else { return Declared { ty: element, fault } };
        match self.array_type(entity, shape, element) {
            Ok(array) => Declared { fault: fault.or(array.fault), ..array },
            Err(fault) => Declared { ty: Type::Opaque(format!("dimension({shape})")), fault: Some(fault) },
        }
    }

    fn element_type(&mut self, entity: &Entity<'a>) -> Lowered<Type> {
        let name = entity.name.lower();
        if let Some(doubt) = self.scope.doubts.get(&name) {
            let message = format!("cannot parse this statement, which may declare `{name}`");
            return Err(doubt.error("syntax-error", message));
        }
        if entity.is(Attribute::Foreign) {
            return Err(unsupported_type(
                entity.name,
                format!("`{name}`, which has an attribute that accport does not know"),
            ));
        }
        if let Some(&length) =
            self.routines.lengths.get(&(self.scope.id, name.clone())).filter(|_| entity.is(Attribute::Dummy))
        {
            return Ok(Type::Text(length));
        }
        let spec = match entity.ty {
            Some(spec) => Some(spec),
            None => self.implicit_spec(entity.name)?,
        };
        match spec {
            Some(spec) => self.spelled_type(spec, entity.length),
            None if matches!(name.as_bytes()[0], b'i'..=b'n') => Ok(self.default_integer()),
            None => self.sized_type("real", self.source.options.kinds.real.into(), entity.name),
        }
    }

    fn implicit_spec(&self, name: Text<'a>) -> Lowered<Option<Text<'a>>> {
        if let Some(doubt) = self.scope.chain().find_map(|scope| scope.doubt_on_all) {
            return Err(
                doubt.error("syntax-error", format!("cannot parse this statement, which may give `{name}` its type"))
            );
        }
        let implicit = self.scope.implicit_type(&name.lower());
        implicit.ok_or_else(|| name.error("unknown-name", format!("`{name}` is not declared")))
    }

    /// The type that `real(8)` or `type(cell)` stands for. `length` is that of `name*length`.
    pub fn spelled_type(&mut self, spec: Text<'a>, length: Option<Text<'a>>) -> Lowered<Type> {
        let kinds = self.source.options.kinds;
        if let Some((name, _)) = spec.after("type").or(spec.after("class")).and_then(Text::group) {
            return if name.is_name() && self.names_type(name) {
                self.record_type(name)
            } else {
                self.type_in_parentheses(name)
            };
        }
        if let Some(selector) = spec.after("character") {
            return self.character_type(selector, length);
        }
        let defaults = [
            ("integer", "integer", kinds.integer),
            ("real", "real", kinds.real),
            ("doubleprecision", "real", kinds.double),
            ("logical", "logical", kinds.integer),
            ("complex", "complex", kinds.real),
            ("doublecomplex", "complex", kinds.double),
            ("byte", "integer", 1),
            ("enum,bind(c)", "integer", 4),
        ];
        let found = defaults.into_iter().find_map(|(word, class, kind)| Some((spec.after(word)?, class, kind)));
        let (selector, class, default) = found.ok_or_else(|| spec.malformed())?;
        let kind = match (length.or(selector.after("*")), selector.group()) {
            (Some(bytes), _) => self.constant_integer(bytes)? / if class == "complex" { 2 } else { 1 },
            (None, Some((kind, _))) => self.constant_integer(kind.keyword_value().map_or(kind, |(_, value)| value))?,
            (None, None) => default.into(),
        };
        self.sized_type(class, kind, spec)
    }

    pub fn names_type(&mut self, name: Text<'a>) -> bool {
        !self.names.find(self.scope, Space::Type, &name.lower()).homes.is_empty()
    }

    fn type_in_parentheses(&mut self, inside: Text<'a>) -> Lowered<Type> {
        if crate::front::fortran::syntax::split_type(inside).is_some_and(|(_, rest)| rest.is_empty()) {
            return self.spelled_type(inside, None);
        }
        match self.names.find(self.scope, Space::Type, &inside.lower()).missing {
            Some(module) if inside.is_name() => Err(missing_module(module, inside)),
            _ => Err(unsupported_type(inside, format!("a value of type `{inside}`"))),
        }
    }

    pub fn sized_type(&self, class: &str, kind: i128, text: Text) -> Lowered<Type> {
        match (class, kind) {
            ("integer", 1 | 2 | 4 | 8) => Ok(Type::Int(kind as u8)),
            ("logical", 1 | 2 | 4 | 8) => Ok(Type::Logical(kind as u8)),
            ("real", 4 | 8) => Ok(Type::Real(kind as u8)),
            ("complex", 4 | 8) => Ok(Type::Complex(kind as u8)),
            _ => Err(unsupported_type(text, format!("a value of type `{class}({kind})`"))),
        }
    }

    fn character_type(&mut self, selector: Text<'a>, own_length: Option<Text<'a>>) -> Lowered<Type> {
        let mut length = selector.after("*");
        for (position, item) in selector.group().map_or(Vec::new(), |(inside, _)| inside.list()).into_iter().enumerate()
        {
            let (is_kind, value) =
                item.keyword_value().map_or((position == 1, item), |(key, value)| (key.is("kind"), value));
            if !is_kind {
                length = Some(value);
            } else if self.constant_integer(value)? != 1 {
                return Err(unsupported_type(value, "wide characters"));
            }
        }
        let Some(length) = own_length.or(length) else { return Ok(Type::Text(1)) };
        let refusal = || unsupported_type(length, "characters whose length is not a constant");
        let count = self.constant_integer(length).map_err(|_| refusal())?;
        Ok(Type::Text(count.max(0).try_into().map_err(|_| refusal())?))
    }

    fn array_type(&mut self, entity: &Entity<'a>, shape: Text<'a>, element: Type) -> Lowered<Declared> {
        if shape.is("..") {
            return Err(unsupported_type(shape, "an array of assumed rank"));
        }
        // Routines take any strides, so that their callers need make no copy.
        let contiguous = entity.is(Attribute::Contiguous) && !self.is_on_device(self.scope);
        let (mut layout, mut dimensions, mut fault) = (Layout::Explicit, Vec::new(), None);
        for bounds in self.parser.list(shape)? {
            let (lower, upper) = match &bounds.form {
                Form::Range([lower, upper, _]) => (lower.as_deref(), upper.as_deref()),
                _ => (None, Some(&bounds)),
            };
            let mut bound = |syntax| self.bound(syntax).map_err(|error| fault = Some(error)).ok();
            let one = (!entity.is_indirect()).then(|| literal(1, &bounds.text.place()));
            let lower = lower.map_or(one, &mut bound);
            let upper = match upper {
                None => {
                    layout = Layout::AssumedShape { contiguous };
                    None
                }
                Some(Syntax { form: Form::Star, .. }) => {
                    layout = Layout::AssumedSize;
                    None
                }
                Some(upper) => bound(upper),
            };
            dimensions.push(Dimension { lower, upper });
        }
        if dimensions.is_empty() {
            return Err(shape.malformed());
        }
        if entity.is(Attribute::Allocatable) {
            layout = Layout::Allocatable;
        } else if entity.is(Attribute::Pointer) {
            layout = Layout::Pointer { contiguous };
        }
        // Glue hands over the bounds of the host's arrays, so only the device's own need be understood.
        let fault = fault.filter(|_| self.is_on_device(self.scope) || entity.is(Attribute::Parameter));
        Ok(Declared { ty: Type::Array(Arc::new(ArrayType { element, dimensions, layout })), fault })
    }

    fn bound(&mut self, syntax: &Syntax<'a>) -> Lowered<Expr> {
        let (statements, bound) = self.apart(|this| this.integer(syntax))?;
        let has_call = bound.any(&|part| matches!(part.kind, crate::ir::ExprKind::Call { .. }));
        if !statements.is_empty() || (has_call && !self.is_on_device(self.scope)) {
            return Err(syntax.text.unsupported(format!("the array bound `{}`", syntax.text)));
        }
        Ok(self.folded(bound))
    }

    pub fn constant_integer(&mut self, text: Text<'a>) -> Lowered<i128> {
        let syntax = self.parser.expression(text)?;
        self.constant_of(&syntax)
    }

    pub fn constant_of(&mut self, syntax: &Syntax<'a>) -> Lowered<i128> {
        let (_, value) = self.apart(|this| this.integer(syntax))?;
        self.known(&value)
            .ok_or_else(|| syntax.text.unsupported(format!("`{}`, which is not a constant,", syntax.text)))
    }

    /// The size and the alignment of a type in bytes, if they are known.
    pub fn storage_size(&self, ty: &Type) -> Option<(i128, i128)> {
        match ty {
            Type::Int(bytes) | Type::Real(bytes) | Type::Logical(bytes) => Some(((*bytes).into(), (*bytes).into())),
            Type::Complex(bytes) => Some((2 * i128::from(*bytes), (*bytes).into())),
            Type::Text(length) => Some(((*length).into(), 1)),
            Type::Array(array) => {
                let (size, alignment) = self.storage_size(&array.element)?;
                let extents = self.constant_bounds(ty)?.into_iter().map(|(lower, upper)| (upper - lower + 1).max(0));
                Some((extents.into_iter().try_fold(size, i128::checked_mul)?, alignment))
            }
            Type::Record(record) => {
                let (mut size, mut widest) = (0u128, 1);
                for field in &self.unit.records[*record].fields {
                    let (bytes, alignment) = (!field.indirect).then(|| self.storage_size(&field.ty))??;
                    size = size.next_multiple_of(alignment as u128).checked_add(bytes as u128)?;
                    widest = widest.max(alignment);
                }
                Some((size.next_multiple_of(widest as u128) as i128, widest))
            }
            _ => None,
        }
    }

    /// The lower and upper bounds of an array, if all are constants. A scalar has none.
    pub fn constant_bounds(&self, ty: &Type) -> Option<Vec<(i128, i128)>> {
        let dimensions = ty.as_array().map_or(&[][..], |array| &array.dimensions);
        let known = |bound: &Option<Expr>| self.known(bound.as_ref()?);
        dimensions.iter().map(|dimension| Some((known(&dimension.lower)?, known(&dimension.upper)?))).collect()
    }
}
