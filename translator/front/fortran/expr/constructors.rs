//! Array and structure constructors.

use super::linear::{add, literal, multiply, offset};
use super::value::{array_of, element};
use super::{Actual, Axis, Value, converted, invalid, is_assignable, zero};
use crate::front::fortran::syntax::{Form, Syntax, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Expr, ExprKind, RecordId, Stmt, Storage, SymbolId, Type};

/// The most elements of an implied DO that are written out, unless a constant is needed.
const MOST_WRITTEN_OUT: i128 = 16;

enum Piece {
    Values(Value),
    Repeated { index: SymbolId, range: Axis, before: Vec<Stmt>, pieces: Vec<Piece> },
}

impl Piece {
    fn first_type(pieces: &[Piece]) -> Option<&Type> {
        pieces.iter().find_map(|piece| match piece {
            Piece::Values(value) => Some(&value.expr.ty),
            Piece::Repeated { pieces, .. } => Piece::first_type(pieces),
        })
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn array_constructor(
        &mut self,
        ty: Option<Text<'a>>,
        items: &[Syntax<'a>],
        text: Text<'a>,
    ) -> Lowered<Value> {
        let place = text.place();
        let mut pieces = self.pieces(items)?;
        let ty = match ty {
            Some(name) if name.is_name() && self.names_type(name) => self.record_type(name)?,
            Some(spec) => self.spelled_type(spec, None)?,
            None => self.stored_type(Piece::first_type(&pieces).unwrap_or(&Type::INT)),
        };
        if let Some(elements) = self.constant_elements(&pieces, text)? {
            let elements = elements.into_iter().map(|element| converted(element, &ty)).collect();
            let table = self.list_of("values", elements, &ty, &place);
            return Ok(self.whole(table));
        }
        if let [Piece::Repeated { index, range, before, pieces }] = pieces.as_mut_slice()
            && let [Piece::Values(value)] = pieces.as_mut_slice()
            && value.rank() == 0
        {
            // `[(f(i), i = 1, n)]` needs no storage.
            let subscript = super::value::held_as(range.subscript(0), &self.unit.symbols[*index].ty);
            let mut replace = |part: &mut Expr| {
                if part.as_variable() == Some(*index) {
                    *part = subscript.clone();
                }
            };
            value.expr.rewrite(&mut replace);
            crate::ir::rewrite_exprs(before, &mut replace);
            return Ok(Value {
                axes: vec![range.clone()],
                setup: std::mem::take(before),
                ..converted(value.expr.clone(), &ty).into()
            });
        }
        let size = self.size_of_pieces(&pieces, text)?;
        let array = self.temporary("values", array_of(ty, [size]), &place);
        let filling = self.fill(&array, literal(1, &place), pieces, text)?;
        self.pending.extend(filling);
        Ok(self.whole(array))
    }

    fn pieces(&mut self, items: &[Syntax<'a>]) -> Lowered<Vec<Piece>> {
        let mut pieces = Vec::new();
        for item in items {
            let Form::ImpliedDo { items, index, bounds } = &item.form else {
                pieces.push(Piece::Values(self.value(item)?));
                continue;
            };
            let (range, ty) = (self.loop_range(bounds, item.text)?, self.index_type(*index));
            let is_short = |count: &i128| self.is_in_constant || *count <= MOST_WRITTEN_OUT;
            let count = self.known(&range.count()).filter(is_short);
            if let (Some(count), Some(first), Some(step)) = (count, self.known(&range.first), self.known(&range.step)) {
                for number in 0..self.checked_count(count, item.text)? {
                    let scope = self
                        .binding(vec![(*index, Expr::int(first + number as i128 * step, ty.clone(), &index.place()))]);
                    pieces.extend(self.within(scope, |this| this.pieces(items))?);
                    self.checked_count(pieces.len() as i128, item.text)?;
                }
                continue;
            }
            let (symbol, variable) = self.new_variable(&index.lower(), ty, Storage::Local, &index.place());
            let scope = self.binding(vec![(*index, variable)]);
            let (before, inner) = self.within(scope, |this| this.apart(|this| this.pieces(items)))?;
            pieces.push(Piece::Repeated { index: symbol, range, before, pieces: inner });
        }
        Ok(pieces)
    }

    pub fn loop_range(&mut self, bounds: &[Syntax<'a>], text: Text<'a>) -> Lowered<Axis> {
        let ([first, last] | [first, last, _]) = bounds else { return Err(text.malformed()) };
        let range = Axis::between(self.integer(first)?, self.integer(last)?);
        Ok(match bounds.get(2) {
            Some(step) => Axis { step: self.integer(step)?, ..range },
            None => range,
        })
    }

    /// An index of an implied DO, a FORALL or a DO CONCURRENT has the type of the variable of its name.
    pub fn index_type(&mut self, index: Text<'a>) -> Type {
        let found = self.names.find(self.scope, crate::front::fortran::names::Space::Entity, &index.lower());
        let declared = found.homes.first().and_then(|home| self.variable_at(home).ok());
        declared.map(|variable| variable.ty).filter(Type::is_integer).unwrap_or_else(|| self.default_integer())
    }

    fn constant_elements(&self, pieces: &[Piece], text: Text) -> Lowered<Option<Vec<Expr>>> {
        let mut all = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Values(value) if self.is_constant(&value.expr) => match self.elements(value, text)? {
                    Some(elements) => all.extend(elements),
                    None => return Ok(None),
                },
                _ => return Ok(None),
            }
            self.checked_count(all.len() as i128, text)?;
        }
        Ok(Some(all))
    }

    pub fn size(&self, value: &Value) -> Expr {
        value.axes.iter().fold(literal(1, &value.expr.place), |size, axis| multiply(&size, &self.extent(axis)))
    }

    fn size_of_pieces(&self, pieces: &[Piece], text: Text) -> Lowered<Expr> {
        let mut total = literal(0, &text.place());
        for piece in pieces {
            let size = match piece {
                Piece::Values(value) => self.size(value),
                Piece::Repeated { index, range, before, pieces } => {
                    let each = self.size_of_pieces(pieces, text)?;
                    if each.mentions(*index) || (!before.is_empty() && self.known(&each).is_none()) {
                        return Err(text.unsupported("an implied DO whose items differ in size"));
                    }
                    multiply(&self.extent(range), &each)
                }
            };
            total = add(&total, &size);
        }
        Ok(total)
    }

    /// How many elements precede the one at the current positions, in storage order.
    pub(super) fn rank_in_storage(&self, axes: &[Axis], place: &crate::ir::Place) -> Expr {
        axes.iter().enumerate().rev().fold(literal(0, place), |outer, (number, axis)| {
            add(&multiply(&outer, &self.extent(axis)), &super::value::position(number, place))
        })
    }

    fn fill(&mut self, array: &Expr, mut next: Expr, pieces: Vec<Piece>, text: Text<'a>) -> Lowered<Vec<Stmt>> {
        let (mut statements, place) = (Vec::new(), text.place());
        for piece in pieces {
            let size = self.size_of_pieces(std::slice::from_ref(&piece), text)?;
            match piece {
                Piece::Values(mut value) => {
                    let target = element(array.clone(), vec![add(&next, &self.rank_in_storage(&value.axes, &place))]);
                    if !is_assignable(&value.expr.ty, &target.ty) {
                        return Err(invalid(text, "has items of different types"));
                    }
                    value.setup.push(Stmt::assign(target.clone(), converted(value.expr, &target.ty)));
                    statements.extend(self.over(&value.axes, value.setup, true, &place));
                }
                Piece::Repeated { index, range, mut before, pieces } => {
                    let done = Axis { last: self.unit.variable(index, &place), ..range.clone() }.count();
                    let first = add(&next, &multiply(&offset(&done, -1), &self.size_of_pieces(&pieces, text)?));
                    before.extend(self.fill(array, first, pieces, text)?);
                    statements.push(self.counted_loop(index, range, before, true, &place));
                }
            }
            next = add(&next, &size);
        }
        Ok(statements)
    }

    pub(super) fn structure_constructor(
        &mut self,
        ty: &Type,
        actuals: Vec<Actual<'a>>,
        text: Text<'a>,
    ) -> Lowered<Value> {
        let record = self.complete_record(ty).ok_or_else(|| text.malformed())?;
        let mut actuals = actuals.into();
        let value = self.structure(record, &mut actuals, text)?;
        if actuals.is_empty() { Ok(value.into()) } else { Err(invalid(text, "has values for no component")) }
    }

    fn structure(
        &mut self,
        record: RecordId,
        actuals: &mut std::collections::VecDeque<Actual<'a>>,
        text: Text<'a>,
    ) -> Lowered<Expr> {
        let (mut values, place) = (Vec::new(), text.place());
        for (position, field) in self.unit.records[record].fields.clone().into_iter().enumerate() {
            let parent = self.definitions[&record].parent.filter(|_| position == 0);
            let is_next = |actual: &Actual| parent.is_none() || actual.value.expr.ty == field.ty;
            let found = actuals.iter().enumerate().position(|(number, actual)| match actual.keyword {
                Some(keyword) => keyword.is(&field.name),
                None => number == 0 && is_next(actual),
            });
            if self.component(record, position).is_some_and(|entity| entity.is_indirect()) {
                return Err(text.unsupported("a constructor of a type with allocatable or pointer components"));
            }
            values.push(match (found.and_then(|found| actuals.remove(found)), parent) {
                (Some(actual), _) => self.component_value(actual, &field.ty)?,
                (None, Some(parent)) => self.structure(parent, actuals, text)?,
                (None, None) => self.default_of_field(record, position)?.unwrap_or_else(|| zero(&field.ty, &place)),
            });
        }
        Ok(Expr::new(ExprKind::Aggregate(values), Type::Record(record), &place))
    }

    fn component_value(&mut self, actual: Actual<'a>, ty: &Type) -> Lowered<Expr> {
        if !is_assignable(&actual.value.expr.ty, ty.element()) || (actual.value.rank() > 0 && !ty.is_array()) {
            return Err(invalid(actual.text, "has the wrong type"));
        }
        let value = actual.value.map(|expr| converted(expr, ty.element()));
        let Some(bounds) = self.constant_bounds(ty).filter(|bounds| !bounds.is_empty()) else { return Ok(value.expr) };
        let axes = bounds
            .into_iter()
            .map(|(lower, upper)| Axis::up_to(literal(upper - lower + 1, &value.expr.place)))
            .collect();
        let value = Value { axes, ..self.repeatable(value) };
        let elements = self.elements(&value, actual.text)?.unwrap_or_default();
        Ok(Expr::new(ExprKind::Aggregate(elements), ty.clone(), &value.expr.place))
    }
}
