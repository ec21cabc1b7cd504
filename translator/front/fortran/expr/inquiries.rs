//! The intrinsic functions that read no value: bounds, kinds and the numeric model.

use super::constants::real_constant;
use super::intrinsics::Reference;
use super::linear::literal;
use super::value::{array_of, bound, element};
use super::{Value, converted, kind_of};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Bound, Expr, ExprKind, Layout, Stmt, Storage, Type};

/// Each kind with its decimal precision and range.
const REAL_KINDS: [(i128, i128, i128); 4] = [(4, 6, 37), (8, 15, 307), (10, 18, 4931), (16, 33, 4931)];
const INTEGER_KINDS: [(i128, i128); 5] = [(1, 2), (2, 4), (4, 9), (8, 18), (16, 38)];

impl<'a> Lowering<'a> {
    pub(super) fn inquiry(&mut self, mut reference: Reference<'a>) -> Lowered<Value> {
        let (place, result) = (reference.text.place(), self.integer_result(&reference)?);
        if reference.name.starts_with("selected") {
            return Ok(Expr::int(self.selected_kind(&mut reference)?, result, &place).into());
        }
        let subject = reference.next()?;
        let ty = self.stored_type(&subject.expr.ty);
        let bytes = || self.storage_size(&ty).map(|(bytes, _)| bytes).ok_or_else(|| reference.wrong());
        let (kind, is_single) = (i128::from(kind_of(&ty).unwrap_or(0)), kind_of(&ty) == Some(4));
        let by_kind = |single, double| if is_single { single } else { double };
        let real = |single: f32, double: f64| {
            Ok(real_constant(if is_single { single.into() } else { double }, &ty, &place).into())
        };
        let number = match (reference.name, ty.is_integer()) {
            ("size" | "shape" | "lbound" | "ubound", _) => return self.bounds_inquiry(reference, &subject, &result),
            ("present" | "allocated" | "associated", _) => {
                let designator = Box::new(subject.array.unwrap_or(subject.expr));
                designator.access().filter(|_| !self.is_rebound(&designator)).ok_or_else(|| reference.wrong())?;
                return Ok(Expr::new(ExprKind::Exists(designator), Type::Bool, &place).into());
            }
            ("len", _) => {
                return Ok(converted(self.length_of(&subject).ok_or_else(|| reference.wrong())?, &result).into());
            }
            ("new_line", _) => return Ok(super::literals::text_constant(vec![b'\n'], &place).into()),
            ("c_sizeof", _) => {
                return Ok(converted(
                    super::linear::multiply(&self.size(&subject), &literal(bytes()?, &place)),
                    &Type::LONG,
                )
                .into());
            }
            ("huge", true) => return Ok(Expr::int((1i128 << (8 * kind - 1)) - 1, ty, &place).into()),
            ("bit_size", _) => return Ok(Expr::int(8 * kind, ty, &place).into()),
            ("huge", false) => return real(f32::MAX, f64::MAX),
            ("tiny", _) => return real(f32::MIN_POSITIVE, f64::MIN_POSITIVE),
            ("epsilon", _) => return real(f32::EPSILON, f64::EPSILON),
            ("rank", _) => subject.rank() as i128,
            ("kind", _) => kind,
            ("radix", _) => 2,
            ("storage_size", _) => 8 * bytes()?,
            ("digits", true) => 8 * kind - 1,
            ("digits", false) => by_kind(24, 53),
            ("precision", _) => by_kind(6, 15),
            ("range", true) => INTEGER_KINDS.iter().find(|(other, _)| *other == kind).map_or(0, |(_, range)| *range),
            ("range", false) => by_kind(37, 307),
            ("maxexponent", _) => by_kind(128, 1024),
            ("minexponent", _) => by_kind(-125, -1021),
            _ => return Err(reference.wrong()),
        };
        Ok(Expr::int(number, result, &place).into())
    }

    fn selected_kind(&self, reference: &mut Reference) -> Lowered<i128> {
        let mut wanted = |keyword| reference.optional(keyword).map_or(Some(0), |value| self.known(&value.expr));
        let (precision, range) = wanted("p").zip(wanted("r")).ok_or_else(|| reference.wrong())?;
        let kind = match reference.name {
            "selected_int_kind" => INTEGER_KINDS.iter().find(|(_, has)| *has >= range).map(|found| found.0),
            _ => REAL_KINDS.iter().find(|(_, digits, has)| *digits >= precision && *has >= range).map(|found| found.0),
        };
        Ok(kind.unwrap_or(-1))
    }

    fn bounds_inquiry(&mut self, mut reference: Reference<'a>, subject: &Value, result: &Type) -> Lowered<Value> {
        let answer = |dimension| converted(self.bound_of(reference.name, subject, dimension), result);
        let mut answers: Vec<Expr> = (0..subject.rank()).map(answer).collect();
        let dim = reference.optional("dim");
        let fixed = dim.as_ref().and_then(|dim| self.known(&dim.expr));
        let is_unbounded = subject
            .array
            .as_ref()
            .and_then(|array| array.ty.as_array())
            .is_some_and(|ty| ty.layout == Layout::AssumedSize);
        if is_unbounded
            && reference.name != "lbound"
            && dim.as_ref().is_none_or(|_| fixed == Some(subject.rank() as i128))
        {
            return Err(reference.wrong());
        }
        match (dim, fixed) {
            (None, _) if reference.name == "size" => Ok(converted(self.size(subject), result).into()),
            (_, Some(dim)) if (1..=answers.len() as i128).contains(&dim) => {
                Ok(answers.swap_remove(dim as usize - 1).into())
            }
            (_, Some(_)) => Err(reference.wrong()),
            (dim, None) => {
                let list = self.list_of("bounds", answers, result, &reference.text.place());
                Ok(dim.map_or_else(|| self.whole(list.clone()), |dim| element(list.clone(), vec![dim.expr]).into()))
            }
        }
    }

    /// Only a whole array has bounds of its own; those of a section or an expression start at one.
    fn bound_of(&self, function: &str, subject: &Value, dimension: usize) -> Expr {
        let axis = &subject.axes[dimension];
        let extent = self.extent(axis);
        let is_whole = |array: &&Expr| match &array.kind {
            ExprKind::Variable(symbol) => {
                self.homes.contains_key(symbol)
                    || !matches!(self.unit.symbols[*symbol].storage, Storage::Temporary | Storage::Constant(_))
            }
            ExprKind::Member { base, .. } => !base.ty.is_array(),
            _ => false,
        };
        let whole = subject.array.as_ref().filter(is_whole).filter(|_| self.known(&extent) != Some(0));
        let is_fixed = self.known(&extent).is_some() || self.known(&axis.first) == Some(1);
        match (function, whole) {
            ("lbound", None) => literal(1, &extent.place),
            ("lbound", Some(_)) if is_fixed => axis.first.clone(),
            ("ubound", Some(_)) if is_fixed => axis.last.clone(),
            ("lbound", Some(array)) => bound(Bound::Lower, array, dimension),
            ("ubound", Some(array)) => bound(Bound::Upper, array, dimension),
            _ => extent,
        }
    }

    /// An array of these scalars.
    pub(super) fn list_of(&mut self, name: &str, items: Vec<Expr>, ty: &Type, place: &crate::ir::Place) -> Expr {
        let ty = array_of(ty.clone(), [literal(items.len() as i128, place)]);
        if items.iter().all(|item| self.is_constant(item)) {
            let items = items.into_iter().map(|item| self.folded(item)).collect();
            let table = Box::new(Expr::new(ExprKind::Aggregate(items), ty.clone(), place));
            return self.new_variable(name, ty, Storage::Constant(table), place).1;
        }
        let list = self.temporary(name, ty, place);
        for (number, item) in (1..).zip(items) {
            self.pending.push(Stmt::assign(element(list.clone(), vec![literal(number, place)]), item));
        }
        list
    }
}
