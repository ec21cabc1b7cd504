//! Expressions. Their side effects become statements of the list that is being built.

mod calls;
mod constants;
mod conversions;
mod effects;
mod initializers;
mod library;
mod literals;
mod memory;
mod operators;

pub use conversions::cast;
pub use effects::calls_routine;
pub use initializers::zero;
pub use library::is_library_function;
pub use operators::negated;

use super::names::Binding;
use super::syntax::{self as ast, ExprKind as Kind};
use super::types::{SIZE, pointer_to};
use super::{Lowered, Lowerer, invalid, unsupported};
use crate::ir::{BinaryOp, Diagnostic, Expr, ExprKind, Place, Type};

impl Lowerer<'_> {
    /// An array stays an array.
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Lowered<Expr> {
        let place = self.place(&expr.range);
        let mut lowered = match &expr.kind {
            Kind::Name(name) => self.name(name, &place),
            Kind::Binary(operator @ ("&&" | "||"), left, right) => self.logical(operator, left, right),
            Kind::Binary(operator, left, right) => self.binary_expr(operator, left, right),
            _ => self.other_expr(expr, &place),
        }?;
        lowered.place = place;
        Ok(lowered)
    }

    /// Kept apart so that a long chain of operators needs little stack.
    fn other_expr(&mut self, expr: &ast::Expr, place: &Place) -> Lowered<Expr> {
        match &expr.kind {
            Kind::Number(text) => literals::number(text, place),
            Kind::Character(text) => literals::character(text, place),
            Kind::Text(parts) => literals::text(parts.iter().map(|part| self.written_bytes(part)), place),
            Kind::Unary(operator, operand) => self.unary(operator, operand),
            Kind::Dereference(pointer) => element(self.value(pointer)?, Expr::int(0, Type::INT, place)),
            Kind::Address(operand) => address(self.expr(operand)?),
            Kind::Index(base, subscript) => {
                let (base, subscript) = (self.value(base)?, self.value(subscript)?);
                let (base, subscript) = if base.ty.is_pointer() { (base, subscript) } else { (subscript, base) };
                element(base, self.promoted(subscript))
            }
            Kind::Member(base, name) => self.expr(base).and_then(|base| self.member(base, name, place)),
            Kind::Step { operator, postfix, target } => self.step_value(operator, *postfix, target),
            Kind::Assign { operator, target, value } => self.assignment_value(*operator, target, value),
            Kind::Conditional { condition, then, otherwise } => self.conditional(condition, then.as_deref(), otherwise),
            Kind::Comma(first, second) => self.effect(first).and_then(|()| self.value(second)),
            Kind::Cast(name, operand) => {
                let (ty, operand) = (self.device_type_name(name, place)?, self.value(operand)?);
                self.converted(self.without_width(operand), &ty)
            }
            Kind::CompoundLiteral(name, initializer) => self.compound_literal(name, initializer, place),
            Kind::SizeOf(operand) => self.operand_type(operand).and_then(|ty| self.size_of(&ty, place)),
            Kind::AlignOf(operand) => {
                let ty = self.operand_type(operand)?;
                Ok(Expr::int(self.known_layout(ty.element(), place)?.alignment, SIZE, place))
            }
            Kind::OffsetOf(name, member) => Ok(self.type_name(name).and_then(|ty| self.offset_of(&ty, member))?.0),
            Kind::Call(function, arguments) => self.call(function, arguments, place),
            Kind::Generic(control, choices) => {
                self.generic(control, choices, place).and_then(|chosen| self.expr(chosen))
            }
            Kind::Statements(body) => self.statements_value(body, place),
            _ => Err(unsupported(place, "assembly or a variable argument list")),
        }
    }

    /// An array becomes a pointer to its first element.
    pub(super) fn value(&mut self, expr: &ast::Expr) -> Lowered<Expr> {
        self.expr(expr).map(conversions::decayed)
    }

    pub(super) fn integer(&mut self, expr: &ast::Expr) -> Lowered<Expr> {
        let value = self.value(expr).map(|value| self.promoted(value))?;
        if value.ty.is_integer() { Ok(value) } else { Err(invalid(&value.place, "an integer is needed here")) }
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Lowered<Expr> {
        self.sequenced(|this| this.value(expr).and_then(conversions::truth))
    }

    fn name(&mut self, name: &str, place: &Place) -> Lowered<Expr> {
        match (self.lookup(name), name) {
            (Some(Binding::Variable(symbol)), _) => {
                if self.frame.on_device {
                    self.check_type(&self.unit.symbols[symbol].ty, &format!("`{name}`"), place)?;
                }
                let variable = self.unit.variable(symbol, place);
                Ok(if self.has(symbol, |info| info.is_allocation) { conversions::decayed(variable) } else { variable })
            }
            (Some(Binding::Type(_)), _) => Err(invalid(place, format!("`{name}` is a type, where a value is needed"))),
            (None, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                literals::text([format!("\"{}\"", self.frame.function).into_bytes()], place)
            }
            (None, "nullptr") => Ok(Expr::int(0, pointer_to(Type::Void), place)),
            (None, "true" | "false") => Ok(Expr::int(name == "true", Type::Bool, place)),
            (None, _) if self.frame.file.outline.declarations(name).is_empty() => {
                Err(Diagnostic::error("unknown-name", place, format!("`{name}` is not declared")))
            }
            (None, _) if self.frame.file.outline.definition(name).is_none() => {
                Err(invalid(place, format!("the declaration of `{name}` is not understood")))
            }
            _ => Err(unsupported(place, &format!("a pointer to the function `{name}`"))),
        }
    }

    /// The clean text lacks the bytes that are not UTF-8, and holds blanks in place of a directive.
    fn written_bytes(&self, token: &ast::Name) -> Vec<u8> {
        let source = &self.frame.file.source;
        match source.text.get(token.range.clone()) == Some(&token.text) {
            true => source.bytes(token.range.clone()),
            false => token.text.clone().into_bytes(),
        }
    }

    fn device_type_name(&mut self, name: &ast::Declaration, place: &Place) -> Lowered<Type> {
        let ty = self.type_name(name)?;
        if self.frame.on_device {
            self.check_type(&ty, "this value", place)?;
        }
        Ok(ty)
    }

    fn member(&self, base: Expr, name: &str, place: &Place) -> Lowered<Expr> {
        if matches!(base.ty, Type::Opaque(_)) {
            self.check_type(&base.ty, "this object", &base.place)?;
        }
        let path = self.member_path(&base.ty, name).ok_or_else(|| no_member(name, place))?;
        let select = |base, (field, ty)| Expr::new(ExprKind::Member { base: Box::new(base), field }, ty, place);
        let member = path.into_iter().fold(base, select);
        if self.frame.on_device {
            self.check_type(&member.ty, &format!("`{name}`"), place)?;
        }
        Ok(member)
    }

    /// The offset and the type of the part of a record that `member` designates.
    fn offset_of(&mut self, record: &Type, member: &ast::Expr) -> Lowered<(Expr, Type)> {
        let place = self.place(&member.range);
        let ((mut offset, mut ty), name) = match &member.kind {
            Kind::Name(name) => ((Expr::int(0, SIZE, &place), record.clone()), name),
            Kind::Member(base, name) => (self.offset_of(record, base)?, name),
            Kind::Index(base, subscript) => {
                let (offset, ty) = self.offset_of(record, base)?;
                let element = ty.indexed().ok_or_else(|| invalid(&place, "this member is no array"))?;
                let count = self.integer(subscript)?.convert(&SIZE);
                let bytes = Expr::binary(BinaryOp::Multiply, count, self.size_of(element, &place)?);
                return Ok((Expr::binary(BinaryOp::Add, offset, bytes), element.clone()));
            }
            _ => return Err(invalid(&place, "a member is needed here")),
        };
        for (field, inner) in self.member_path(&ty, name).ok_or_else(|| no_member(name, &place))? {
            let bytes = Expr::int(self.known_layout(&ty, &place)?.offsets[field], SIZE, &place);
            (offset, ty) = (self.folded(Expr::binary(BinaryOp::Add, offset, bytes)), inner);
        }
        Ok((offset, ty))
    }

    /// Types lack their qualifiers here, and `long long` is `long`, so some choices cannot be made.
    fn generic<'e>(
        &mut self,
        control: &ast::Expr,
        choices: &'e [(Option<ast::Declaration>, ast::Expr)],
        place: &Place,
    ) -> Lowered<&'e ast::Expr> {
        let ty = self.unevaluated(|this| this.value(control))?.ty;
        let mut matching = Vec::new();
        for (name, value) in choices {
            if name.as_ref().map(|name| self.type_name(name)).transpose()?.is_some_and(|named| named == ty) {
                matching.push(value);
            }
        }
        let default = choices.iter().find(|(name, _)| name.is_none()).map(|(_, value)| value);
        let is_vague = matches!(ty, Type::Pointer(_) | Type::Int(8) | Type::Unsigned(8));
        match (&matching[..], default) {
            ([only], _) if !is_vague || default.is_none() => Ok(only),
            ([], Some(default)) => Ok(default),
            _ => Err(unsupported(place, "a `_Generic` choice that rests on `long long` or on qualifiers")),
        }
    }
}

fn no_member(name: &str, place: &Place) -> Diagnostic {
    Diagnostic::error("unknown-name", place, format!("there is no member `{name}` here"))
}

pub fn intrinsic(name: &str, arguments: Vec<Expr>, ty: Type, place: &Place) -> Expr {
    Expr::new(ExprKind::Intrinsic { name: name.to_owned(), arguments }, ty, place)
}

/// Two offsets from one pointer as one. C adds them to the address, where they cannot overflow as `int` may.
fn offset_sum(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    match (op, &left.kind, &right.kind) {
        (BinaryOp::Add, ExprKind::Int(0), _) => right,
        (_, _, ExprKind::Int(0)) => left,
        _ => Expr::binary(op, conversions::cast(left, &Type::LONG), conversions::cast(right, &Type::LONG)),
    }
}

/// `pointer[subscript]`, with pointer arithmetic moved into the subscript so that the array is plain to see.
pub fn element(pointer: Expr, subscript: Expr) -> Lowered<Expr> {
    let place = pointer.place.clone();
    let ty = match pointer.ty.indexed() {
        Some(Type::Void) => {
            return Err(unsupported(&place, "following a pointer to `void`"));
        }
        Some(ty) if subscript.ty.is_integer() => ty.clone(),
        _ => return Err(invalid(&place, "a pointer or an array, and an integer subscript, are needed here")),
    };
    let base = match pointer.kind {
        ExprKind::Convert(array) if array.ty.is_array() && array.ty.indexed() == Some(&ty) => *array,
        ExprKind::Binary(BinaryOp::Add, base, offset) => {
            return element(*base, offset_sum(BinaryOp::Add, *offset, subscript));
        }
        ExprKind::Binary(BinaryOp::Subtract, base, offset) => {
            return element(*base, offset_sum(BinaryOp::Subtract, subscript, *offset));
        }
        ExprKind::Address(object) if subscript.kind == ExprKind::Int(0) => return Ok(*object),
        kind => Expr { kind, ..pointer },
    };
    Ok(Expr::new(ExprKind::Index { base: Box::new(base), subscripts: vec![subscript] }, ty, &place))
}

fn address(object: Expr) -> Lowered<Expr> {
    let (ty, place) = (pointer_to(object.ty.clone()), object.place.clone());
    match object.kind {
        ExprKind::Variable(_) | ExprKind::Index { .. } | ExprKind::Member { .. } => {
            Ok(Expr::new(ExprKind::Address(Box::new(object)), ty, &place))
        }
        _ => Err(unsupported(&place, "the address of a value that is no variable")),
    }
}
