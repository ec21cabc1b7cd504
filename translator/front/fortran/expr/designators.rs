//! Variables and their parts: elements, sections, components and substrings.

use super::linear::{as_literal, literal};
use super::value::element;
use super::{Axis, Value, intrinsic, invalid};
use crate::front::fortran::names::{Attribute, Entity};
use crate::front::fortran::stmt::variation;
use crate::front::fortran::syntax::{Form, Syntax, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{ArrayType, Dimension, Expr, ExprKind, Layout, Subscript, Type};
use std::sync::Arc;

fn section_type(element: &Type, rank: usize, contiguous: bool, like: &Expr) -> Type {
    let dimensions = vec![Dimension { lower: Some(literal(1, &like.place)), upper: None }; rank];
    Type::Array(Arc::new(ArrayType {
        element: element.clone(),
        dimensions,
        layout: Layout::AssumedShape { contiguous },
    }))
}

impl<'a> Lowering<'a> {
    pub(super) fn designator_or_call(&mut self, syntax: &Syntax<'a>) -> Lowered<Value> {
        let part = self.part(syntax)?;
        let value = self.expanded(part, syntax.text)?;
        Ok(if value.is_designator && value.rank() > 0 { self.with_calls_made(value) } else { value })
    }

    /// A function in a scalar subscript of a section is called once, and not for each element.
    fn with_calls_made(&mut self, mut section: Value) -> Value {
        let mut results: Vec<(Expr, Expr)> = Vec::new();
        let varies = variation(&[&section.setup]);
        let mut replace = |part: &mut Expr| {
            if !matches!(part.kind, ExprKind::Call { .. }) || varies(part) {
                return;
            }
            if !results.iter().any(|(call, _)| call == part) {
                results.push((part.clone(), self.stored("subscript", part.clone().into()).expr));
            }
            *part = results.iter().find(|(call, _)| call == part).map_or(part.clone(), |(_, result)| result.clone());
        };
        let bounds = section.axes.iter_mut().flat_map(|axis| [&mut axis.first, &mut axis.last]);
        [&mut section.expr].into_iter().chain(&mut section.array).chain(bounds).for_each(|it| it.rewrite(&mut replace));
        section
    }

    fn expanded(&mut self, part: Value, text: Text<'a>) -> Lowered<Value> {
        match (part.expr.ty.is_array(), part.rank()) {
            (false, _) => Ok(part),
            (true, 0) => Ok(Value { is_designator: part.is_designator, ..self.whole(part.expr) }),
            (true, _) => Err(invalid(text, "has two parts that are arrays")),
        }
    }

    /// Like a value, save that the expression of a whole array is the array.
    pub fn part(&mut self, syntax: &Syntax<'a>) -> Lowered<Value> {
        let mut part = match &syntax.form {
            Form::Name => self.variable(syntax.text)?.into(),
            Form::Member(base, name) => {
                let base = self.value(base)?;
                self.member(base, *name)?
            }
            Form::Apply(base, list) => {
                let part = match &base.form {
                    Form::Name if !self.is_subscriptable(base.text, list)? => {
                        let result = self.function_reference(base.text, list, syntax.text)?;
                        return Ok(Value { is_designator: false, ..result });
                    }
                    Form::Member(object, name) => {
                        let value = self.value(object)?;
                        if self.has_binding(&value.expr.ty, &name.lower()) {
                            return self.bound_call(super::Actual::new(object, value), *name, list, syntax.text);
                        }
                        self.member(value, *name)?
                    }
                    _ => self.part(base)?,
                };
                self.subscripted(part, list, syntax.text)?
            }
            _ => return self.value(syntax),
        };
        (part.expr.place, part.is_designator) = (syntax.text.place(), true);
        Ok(part)
    }

    /// Whether `name(list)` is part of a variable, and not a reference to a function.
    fn is_subscriptable(&mut self, name: Text<'a>, list: &[Syntax<'a>]) -> Lowered<bool> {
        let found = self.names.find(self.scope, crate::front::fortran::names::Space::Entity, &name.lower());
        let is_substring = matches!(list, [Syntax { form: Form::Range(_), .. }]);
        let Some(home) = found.homes.first() else { return Ok(is_substring) };
        let is_bound = home.scope.unit.is_none() && self.variables.contains_key(&home.key());
        let is_doubted = home.scope.doubts.contains_key(&home.name);
        let is_array = |entity: &Entity| entity.shape.is_some() || entity.selector.is_some();
        Ok(is_substring || is_bound || is_doubted || home.entity().is_some_and(is_array))
    }

    fn member(&mut self, base: Value, name: Text<'a>) -> Lowered<Value> {
        if let (Type::Complex(kind), true) = (&base.expr.ty, name.is("re") || name.is("im")) {
            let (function, ty) = (if name.is("re") { "real_part" } else { "imag_part" }, Type::Real(*kind));
            return Ok(base.map(|whole| intrinsic(function, vec![whole], ty, &name.place())));
        }
        let path = self.component_path(&base.expr.ty, &name.lower());
        let mut part = base;
        for (record, field) in
            path.ok_or_else(|| name.error("unknown-name", format!("there is no component `{name}`")))?
        {
            if let Some(fault) = self.definitions[&record].faults.get(&field).filter(|_| !self.is_for_host) {
                let mut error = fault.clone();
                error
                    .related
                    .push((std::mem::replace(&mut error.place, name.place()), format!("`{name}` depends on this")));
                return Err(error);
            }
            let rank = part.rank();
            part.expr = self.field(part.expr, record, field);
            part.array = part.array.filter(|_| !part.expr.ty.is_array()).map(|array| {
                let ty = section_type(&part.expr.ty, rank, false, &array);
                Expr { ty, ..self.field(array, record, field) }
            });
        }
        Ok(part)
    }

    fn subscripted(&mut self, part: Value, list: &[Syntax<'a>], text: Text<'a>) -> Lowered<Value> {
        let Some(ty) = part.expr.ty.as_array() else {
            return match (&part.expr.ty, list) {
                (Type::Text(_), [Syntax { form: Form::Range(range), .. }]) => self.substring(part, range, text),
                _ => Err(invalid(text, "has subscripts but is not an array")),
            };
        };
        if ty.dimensions.len() != list.len() {
            return Err(invalid(text, format!("needs {} subscripts", ty.dimensions.len())));
        }
        let Value { expr: array, axes: outer, mut setup, .. } = part;
        let (mut axes, mut subscripts, mut section) = (Vec::new(), Vec::new(), Some(Vec::new()));
        for (dimension, syntax) in list.iter().enumerate() {
            let (subscript, written) = if let Form::Range(range) = &syntax.form {
                let axis = self.triplet(&array, dimension, range)?;
                let subscript = axis.subscript(axes.len());
                let [first, last, step] = [&axis.first, &axis.last, &axis.step].map(|bound| Box::new(bound.clone()));
                axes.push(axis);
                (subscript, Some(Subscript::Range { first, last, step }))
            } else {
                let value = self.subscript(syntax)?;
                let at = (value.rank() == 0).then(|| Subscript::At(value.expr.clone()));
                let number = axes.len();
                let value =
                    if at.is_some() { value } else { value.at(&[super::value::position(number, &array.place)]) };
                axes.extend(value.axes);
                setup.extend(value.setup);
                (value.expr, at)
            };
            subscripts.push(subscript);
            section = section.zip(written).map(|(section, written)| [section, vec![written]].concat());
        }
        if axes.is_empty() {
            return Ok(Value { axes: outer, setup, ..element(array, subscripts).into() });
        } else if !outer.is_empty() {
            return Err(invalid(text, "has two parts that are arrays"));
        }
        let section = section.map(|subscripts| {
            let contiguous = self.is_contiguous(&array) && self.keeps_adjacency(&array, &subscripts);
            let ty = section_type(array.ty.element(), axes.len(), contiguous, &array);
            Expr::new(ExprKind::Section { base: Box::new(array.clone()), subscripts }, ty, &text.place())
        });
        Ok(Value { axes, setup, array: section, ..element(array, subscripts).into() })
    }

    fn subscript(&mut self, syntax: &Syntax<'a>) -> Lowered<Value> {
        let value = self.value(syntax)?;
        match (&value.expr.ty, value.rank()) {
            (Type::Int(_), 0 | 1) => Ok(value),
            (Type::Real(_), 0) => Ok(value.map(|real| real.convert(&self.default_integer()))),
            _ => Err(invalid(syntax.text, "is not a subscript")),
        }
    }

    fn triplet(&mut self, array: &Expr, dimension: usize, range: &[Option<Box<Syntax<'a>>>; 3]) -> Lowered<Axis> {
        let mut axis = self.whole_axis(array, dimension);
        for (bound, syntax) in [&mut axis.first, &mut axis.last, &mut axis.step].into_iter().zip(range) {
            if let Some(syntax) = syntax {
                let written = self.integer(syntax)?;
                *bound = self.repeatable(written.into()).expr;
            }
        }
        Ok(axis)
    }

    /// Whether a section of a contiguous array is contiguous.
    pub fn keeps_adjacency(&self, array: &Expr, subscripts: &[Subscript]) -> bool {
        let Some(last_range) = subscripts.iter().rposition(|subscript| matches!(subscript, Subscript::Range { .. }))
        else {
            return true;
        };
        subscripts[..=last_range].iter().enumerate().all(|(dimension, subscript)| match subscript {
            Subscript::Range { first, last, step } => {
                let whole = self.whole_axis(array, dimension);
                let is_same = |left: &Expr, right: &Expr| {
                    left == right || self.known(left).is_some_and(|left| Some(left) == self.known(right))
                };
                as_literal(step) == Some(1)
                    && (dimension == last_range || (is_same(first, &whole.first) && is_same(last, &whole.last)))
            }
            Subscript::At(_) => false,
        })
    }

    pub fn is_contiguous(&self, array: &Expr) -> bool {
        array.ty.as_array().is_none_or(|ty| ty.layout.is_contiguous())
    }

    /// The declaration of the variable or the component that an expression is.
    pub fn declaration_of(&self, expr: &Expr) -> Option<&'a Entity<'a>> {
        match &expr.kind {
            ExprKind::Variable(symbol) => self.homes.get(symbol)?.entity(),
            ExprKind::Member { base, field } => self.component(self.complete_record(base.ty.element())?, *field),
            _ => None,
        }
    }

    /// Whether a pointer component lies on the way to this part of a variable.
    pub fn passes_pointer(&self, designator: &Expr) -> bool {
        match &designator.kind {
            ExprKind::Member { base, .. } => {
                self.declaration_of(designator).is_some_and(|entity| entity.is(Attribute::Pointer))
                    || self.passes_pointer(base)
            }
            ExprKind::Index { base, .. } | ExprKind::Section { base, .. } => self.passes_pointer(base),
            _ => false,
        }
    }

    /// Whether the type of an object at run time may extend the declared one.
    pub fn is_polymorphic(&self, object: &Expr) -> bool {
        match &object.kind {
            ExprKind::Index { base, .. } | ExprKind::Section { base, .. } => self.is_polymorphic(base),
            ExprKind::Variable(symbol) if self.selectors.contains_key(symbol) => {
                self.is_polymorphic(&self.selectors[symbol])
            }
            _ => self.declaration_of(object).is_some_and(Entity::is_polymorphic),
        }
    }
}
