//! Array reductions, as loops that accumulate into a temporary.

use super::constants::real_constant;
use super::intrinsics::Reference;
use super::operators::apply_binary;
use super::value::position;
use super::{Value, common_type, converted, intrinsic, is_assignable, is_logical, number, zero};
use crate::front::fortran::stmt::guarded;
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{BinaryOp, Expr, Place, Stmt, Type};

/// The elements to reduce.
#[derive(Clone)]
pub(super) struct Operands {
    pub value: Value,
    /// In the same positions as the value.
    pub mask: Option<Expr>,
    /// The one axis to reduce along, if not all.
    pub along: Option<usize>,
}

pub(super) fn extreme(op: BinaryOp, ty: &Type, place: &Place) -> Expr {
    let sign = if op == BinaryOp::Max { -1 } else { 1 };
    match ty {
        Type::Int(bytes) => Expr::int(sign * (1i128 << (8 * bytes - 1)) - i128::from(sign > 0), ty.clone(), place),
        Type::Real(4) => real_constant(f64::from(f32::MAX) * sign as f64, ty, place),
        _ => real_constant(f64::MAX * sign as f64, ty, place),
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn reduction(&mut self, mut reference: Reference<'a>) -> Lowered<Value> {
        let place = reference.text.place();
        let mut value = reference.next()?;
        if matches!(reference.name, "dot_product" | "matmul") {
            return self.product_of(value, reference);
        }
        let ty = value.expr.ty.clone();
        if reference.name == "findloc" {
            let wanted =
                reference.next().ok().filter(|wanted| wanted.rank() == 0 && is_assignable(&wanted.expr.ty, &ty));
            let wanted = self.repeatable(wanted.ok_or_else(|| reference.wrong())?).expr;
            value = value.map(|element| apply_binary(BinaryOp::Equal, element, wanted));
        }
        let mut operands = self.operands(value, &mut reference)?;
        let (op, start) = match reference.name {
            "maxloc" | "minloc" | "findloc" => return self.location(operands, reference),
            "sum" => (BinaryOp::Add, zero(&ty, &place)),
            "product" => (BinaryOp::Multiply, number(1, &ty, &place)),
            "maxval" => (BinaryOp::Max, extreme(BinaryOp::Max, &ty, &place)),
            "minval" => (BinaryOp::Min, extreme(BinaryOp::Min, &ty, &place)),
            "iall" => (BinaryOp::BitAnd, number(-1, &ty, &place)),
            "iany" => (BinaryOp::BitOr, zero(&ty, &place)),
            "iparity" => (BinaryOp::BitXor, zero(&ty, &place)),
            "all" => (BinaryOp::And, number(1, &Type::Bool, &place)),
            "any" => (BinaryOp::Or, zero(&Type::Bool, &place)),
            "parity" => (BinaryOp::NotEqual, zero(&Type::Bool, &place)),
            "count" => {
                let ty = self.integer_result(&reference)?;
                operands.mask =
                    Some(converted(std::mem::replace(&mut operands.value.expr, number(1, &ty, &place)), &Type::Bool));
                (BinaryOp::Add, zero(&ty, &place))
            }
            _ => return self.norm(operands, &reference),
        };
        self.accumulate(operands, op, start, &reference)
    }

    fn operands(&mut self, value: Value, reference: &mut Reference<'a>) -> Lowered<Operands> {
        let along = reference.optional("dim").map(|dim| self.dimension(&dim, value.rank(), reference)).transpose()?;
        let (mut mask, mut parts) = (None, vec![value]);
        parts.extend(reference.optional("mask"));
        if parts[0].rank() == 0 || parts[1..].iter().any(|mask| !is_logical(&mask.expr.ty)) {
            return Err(reference.wrong());
        }
        let value = self.elemental(parts, reference.text, |_, mut elements| {
            mask = elements.drain(1..).next().map(|mask| converted(mask, &Type::Bool));
            Ok(elements.remove(0))
        })?;
        Ok(Operands { along: along.filter(|_| value.rank() > 1 || reference.name.ends_with("loc")), value, mask })
    }

    /// The axis that a `dim` argument names.
    pub(super) fn dimension(&self, dim: &Value, rank: usize, reference: &Reference) -> Lowered<usize> {
        let known = if rank == 1 { Some(1) } else { self.known(&dim.expr) };
        let known = known.ok_or_else(|| reference.text.unsupported("a `dim` argument that is not a constant"))?;
        (1..=rank as i128).contains(&known).then_some(known as usize - 1).ok_or_else(|| reference.wrong())
    }

    /// Runs `body` over the axes that are reduced. The result's elements are `result` after `before` and that loop.
    pub(super) fn reduce(&mut self, operands: Operands, before: Vec<Stmt>, body: Vec<Stmt>, result: Expr) -> Value {
        let Operands { value: Value { mut axes, mut setup, .. }, mask, along } = operands;
        let place = result.place.clone();
        setup.extend(guarded(mask, body));
        let loops = match along {
            None => self.over(&std::mem::take(&mut axes), setup, false, &place),
            Some(along) => {
                let (index, range, inner) = self.index_along(&axes.remove(along), axes.len(), &place);
                let mut positions: Vec<Expr> = (0..axes.len()).map(|number| position(number, &place)).collect();
                positions.insert(along, inner);
                let body = Value { setup, ..result.clone().into() }.at(&positions).setup;
                vec![self.counted_loop(index, range, body, false, &place)]
            }
        };
        let mut setup = [before, loops].concat();
        if axes.is_empty() {
            self.pending.append(&mut setup);
        }
        Value { axes, setup, ..result.into() }
    }

    fn accumulate(
        &mut self,
        operands: Operands,
        op: BinaryOp,
        start: Expr,
        reference: &Reference<'a>,
    ) -> Lowered<Value> {
        if self.is_in_constant && operands.mask.is_none() && operands.along.is_none() {
            let elements = self.elements(&operands.value, reference.text)?.ok_or_else(|| reference.wrong())?;
            return Ok(elements
                .into_iter()
                .fold(start, |total, element| self.evaluated(apply_binary(op, total, element)))
                .into());
        }
        let (mut before, total) = self
            .apart(|this| Ok(this.temporary(&format!("{}_value", reference.name), start.ty.clone(), &start.place)))?;
        before.push(Stmt::assign(total.clone(), start));
        let step = Stmt::assign(total.clone(), apply_binary(op, total.clone(), operands.value.expr.clone()));
        Ok(self.reduce(operands, before, vec![step], total))
    }

    /// Squares are summed in double precision where that is wider, so that they do not overflow.
    fn norm(&mut self, mut operands: Operands, reference: &Reference<'a>) -> Lowered<Value> {
        let (ty, wide, place) = (operands.value.expr.ty.clone(), Type::Real(8), reference.text.place());
        operands.value = operands
            .value
            .map(|element| apply_binary(BinaryOp::Power, converted(element, &wide), number(2, &Type::INT, &place)));
        let squares = self.accumulate(operands, BinaryOp::Add, zero(&wide, &place), reference)?;
        Ok(squares.map(|sum| converted(intrinsic("sqrt", vec![sum], wide, &place), &ty)))
    }

    fn product_of(&mut self, left: Value, mut reference: Reference<'a>) -> Lowered<Value> {
        let (right, place) = (reference.next()?, reference.text.place());
        let are_logical = is_logical(&left.expr.ty) && is_logical(&right.expr.ty);
        let ty = common_type(&left.expr.ty, &right.expr.ty)
            .or(are_logical.then_some(Type::Bool))
            .ok_or_else(|| reference.wrong())?;
        let (times, plus) =
            if are_logical { (BinaryOp::And, BinaryOp::Or) } else { (BinaryOp::Multiply, BinaryOp::Add) };
        let (mut left, mut right) = match (reference.name, left.rank(), right.rank()) {
            ("dot_product", 1, 1) if matches!(left.expr.ty, Type::Complex(_)) => {
                (left.map(|element| intrinsic("conj", vec![element.clone()], element.ty, &place)), right)
            }
            ("dot_product", 1, 1) => (left, right),
            ("matmul", 2, 1 | 2) | ("matmul", 1, 2) => (self.repeatable(left), self.repeatable(right)),
            _ => return Err(reference.wrong()),
        };
        // The axes of the product are the left's, and then the right's second.
        let shared = left.rank() - 1;
        left.axes.extend(right.axes.drain(1..));
        let right = right.at(&[position(shared, &place), position(shared + 1, &place)]);
        left.setup.extend(right.setup);
        let value = left.map(|left| apply_binary(times, left, right.expr));
        let along = (value.rank() > 1).then_some(shared);
        self.accumulate(Operands { value, mask: None, along }, plus, zero(&ty, &place), &reference)
    }
}
