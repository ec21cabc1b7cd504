//! The intrinsic procedures that move elements or bits about.

use super::intrinsics::Reference;
use super::linear::{add, integers, literal, multiply, offset};
use super::value::{array_of, element, held_as, position};
use super::{Axis, Value, converted, intrinsic, is_assignable, is_logical, select, zero};
use crate::front::fortran::stmt::guarded;
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{BinaryOp, Expr, Place, Stmt, Type};

fn positions(rank: usize, place: &Place) -> Vec<Expr> {
    (0..rank).map(|number| position(number, place)).collect()
}

impl<'a> Lowering<'a> {
    pub(super) fn reshaping(&mut self, mut reference: Reference<'a>) -> Lowered<Option<Value>> {
        let (source, place) = (reference.next()?, reference.text.place());
        Ok(Some(match (reference.name, source.rank()) {
            ("trim", 0) => self.trimmed(source),
            ("repeat", 0) => self.repeated(&source, &reference.next()?.expr, reference.text)?,
            ("transfer", 0) => self.transfer(source, reference)?,
            ("mvbits", 0) => return self.move_bits(source, reference).map(|()| None),
            ("transpose", 2) => {
                let axes = vec![source.axes[1].clone(), source.axes[0].clone()];
                Value { axes, ..source.at(&[position(1, &place), position(0, &place)]) }
            }
            ("spread", rank) => {
                let along = self.dimension(&reference.next()?, rank + 1, &reference)?;
                let copies = reference.next().ok().filter(|copies| copies.rank() == 0 && copies.expr.ty.is_integer());
                let copies = self.repeatable(copies.ok_or_else(|| reference.wrong())?).expr;
                let mut kept = positions(rank + 1, &place);
                kept.remove(along);
                let mut spread = self.repeatable(source).at(&kept);
                spread.axes.insert(along, Axis::up_to(copies));
                spread
            }
            ("reshape", 1..) => self.reshape(source, reference)?,
            ("cshift" | "eoshift", 1..) => self.shift(source, reference)?,
            ("pack", 1..) => self.pack(source, reference)?,
            _ => return Err(reference.wrong()),
        }))
    }

    fn transfer(&mut self, source: Value, mut reference: Reference<'a>) -> Lowered<Value> {
        let mold = reference.next()?;
        let (from, to) = (self.stored_type(&source.expr.ty), self.stored_type(&mold.expr.ty));
        let sizes = self.storage_size(&from).zip(self.storage_size(&to));
        if mold.rank() > 0 || sizes.is_none_or(|(from, to)| from.0 < to.0) {
            return Err(reference.wrong());
        }
        let place = reference.text.place();
        Ok(intrinsic("transfer", vec![converted(source.expr, &from), zero(&to, &place)], to, &place).into())
    }

    fn move_bits(&mut self, from: Value, mut reference: Reference<'a>) -> Lowered<()> {
        let rest = std::mem::take(&mut reference.arguments).into_iter().map(|(_, actual)| actual.value);
        let scalars = [from]
            .into_iter()
            .chain(rest)
            .map(|value| (value.rank() == 0 && value.expr.ty.is_integer()).then_some(value.expr));
        let arguments: Vec<Expr> = scalars.collect::<Option<_>>().ok_or_else(|| reference.wrong())?;
        let to = arguments[3].clone();
        let moved = intrinsic("moved_bits", arguments, to.ty.clone(), &reference.text.place());
        let stored = self.store(to, moved).ok_or_else(|| reference.wrong())?;
        self.pending.push(stored);
        Ok(())
    }

    fn reshape(&mut self, source: Value, mut reference: Reference<'a>) -> Lowered<Value> {
        let place = reference.text.place();
        let shape = reference.next()?;
        let shape = self.repeatable(shape);
        let extents = self.elements(&shape, reference.text)?.filter(|_| shape.expr.ty.is_integer());
        let extents = extents.filter(|extents| !extents.is_empty()).ok_or_else(|| reference.wrong())?;
        let mut order: Vec<usize> = (0..extents.len()).collect();
        if let Some(given) = reference.optional("order") {
            let given = self.elements(&given, reference.text)?.unwrap_or_default();
            let numbers = given.iter().filter_map(|dim| usize::try_from(self.known(dim)? - 1).ok());
            order = numbers.filter(|&number| number < extents.len()).collect();
        }
        if order.len() != extents.len() || reference.optional("pad").is_some() {
            return Err(reference.wrong());
        }
        let mut rest = order.into_iter().rev().fold(literal(0, &place), |outer, number| {
            add(&multiply(&outer, &extents[number]), &position(number, &place))
        });
        let source = self.repeatable(source);
        let mut inner = Vec::new();
        for axis in &source.axes[..source.rank() - 1] {
            inner.push(integers(BinaryOp::Remainder, &rest, &axis.count()));
            rest = integers(BinaryOp::Divide, &rest, &axis.count());
        }
        inner.push(rest);
        Ok(Value { axes: extents.into_iter().map(Axis::up_to).collect(), ..source.at(&inner) })
    }

    fn shift(&mut self, source: Value, mut reference: Reference<'a>) -> Lowered<Value> {
        let place = reference.text.place();
        let amount =
            reference.next().ok().filter(|amount| amount.expr.ty.is_integer()).ok_or_else(|| reference.wrong())?;
        let along = reference.optional("dim").map_or(Ok(0), |dim| self.dimension(&dim, source.rank(), &reference))?;
        let boundary = reference.optional("boundary").unwrap_or_else(|| zero(&source.expr.ty, &place).into());
        let ranks = [0, source.rank() - 1];
        if !ranks.contains(&amount.rank())
            || !ranks.contains(&boundary.rank())
            || !is_assignable(&boundary.expr.ty, &source.expr.ty)
        {
            return Err(reference.wrong());
        }
        let mut moved = positions(source.rank(), &place);
        let own = moved.remove(along);
        let [amount, boundary] = [amount, boundary].map(|value| self.repeatable(value).at(&moved).expr);
        let (source, shifted) = (self.repeatable(source), add(&own, &amount));
        let count = source.axes[along].count();
        if reference.name == "cshift" {
            let arguments = vec![held_as(shifted, &Type::LONG), converted(count, &Type::LONG)];
            moved.insert(along, intrinsic("modulo", arguments, Type::LONG, &place));
            return Ok(source.at(&moved));
        }
        let is_after_start = integers(BinaryOp::GreaterEqual, &shifted, &literal(0, &place));
        let is_inside = Expr::binary(BinaryOp::And, is_after_start, integers(BinaryOp::Less, &shifted, &count));
        moved.insert(along, shifted);
        Ok(source.at(&moved).map(|element| select(is_inside, element, boundary)))
    }

    fn pack(&mut self, source: Value, mut reference: Reference<'a>) -> Lowered<Value> {
        let place = reference.text.place();
        let mask = reference.next().ok().filter(|mask| is_logical(&mask.expr.ty)).ok_or_else(|| reference.wrong())?;
        let packed = self.temporary("packed", array_of(source.expr.ty.clone(), [self.size(&source)]), &place);
        let count = self.stored("count", zero(&Type::LONG, &place).into()).expr;
        let each = self.elemental(vec![source, mask], reference.text, |this, elements| {
            let target = element(packed.clone(), vec![count.clone()]);
            let append =
                vec![Stmt::assign(count.clone(), offset(&count, 1)), Stmt::assign(target, elements[0].clone())];
            this.pending.extend(guarded(Some(converted(elements[1].clone(), &Type::Bool)), append));
            Ok(count.clone())
        })?;
        let loops = self.over(&each.axes, each.setup, false, &place);
        self.pending.extend(loops);
        let axis = Axis::up_to(count);
        Ok(Value { axes: vec![axis.clone()], ..element(packed, vec![axis.subscript(0)]).into() })
    }
}
