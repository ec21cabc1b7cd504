//! Sizes, alignments and offsets, by the System V rules.

use super::super::{Lowered, Lowerer};
use super::SIZE;
use crate::ir::{BinaryOp, Diagnostic, Expr, Place, RecordId, Type};

/// In bytes.
#[derive(Clone, Debug)]
pub struct Layout {
    pub size: i128,
    pub alignment: i128,
    /// One for each field of a record.
    pub offsets: Vec<i128>,
}

fn round_up(value: i128, step: i128) -> i128 {
    (value + step - 1) / step * step
}

impl Lowerer<'_> {
    pub(in crate::front::c) fn layout(&self, ty: &Type) -> Option<Layout> {
        let (size, alignment) = match ty {
            Type::Bool | Type::Char => (1, 1),
            Type::Int(bytes) | Type::Unsigned(bytes) | Type::Real(bytes) => (i128::from(*bytes), i128::from(*bytes)),
            Type::Complex(bytes) => (2 * i128::from(*bytes), i128::from(*bytes)),
            Type::Pointer(_) => (8, 8),
            Type::Row { element, length } => {
                let count = length.as_ref().map_or(Some(0), |length| self.evaluate(length))?;
                let element = self.layout(element)?;
                (i64::try_from(element.size.checked_mul(count)?).ok()?.into(), element.alignment)
            }
            Type::Record(record) => return self.record_layout(*record),
            _ => return None,
        };
        Some(Layout { size, alignment, offsets: Vec::new() })
    }

    fn record_layout(&self, record: RecordId) -> Option<Layout> {
        if self.records.fault(record).is_some() || !self.records.is_complete(record) {
            return None;
        }
        let record = &self.unit.records[record];
        let (mut end_bit, mut alignment, mut offsets) = (0, 1, Vec::new());
        for field in &record.fields {
            let own = self.layout(&field.ty)?;
            let (free, unit) = (if record.is_union { 0 } else { end_bit }, 8 * own.alignment);
            let bits = field.bits.map_or(8 * own.size, i128::from);
            let shares_unit = field.bits.is_some() && bits > 0 && free % unit + bits <= unit;
            let start = if shares_unit { free } else { round_up(free, unit) };
            offsets.push(start / 8);
            end_bit = end_bit.max(start + bits);
            if !field.name.is_empty() {
                alignment = alignment.max(own.alignment);
            }
        }
        Some(Layout { size: round_up(end_bit, 8 * alignment) / 8, alignment, offsets })
    }

    pub(in crate::front::c) fn known_layout(&self, ty: &Type, place: &Place) -> Lowered<Layout> {
        self.layout(ty).ok_or_else(|| {
            let fault = self.type_fault(ty).unwrap_or("its type is incomplete".to_owned());
            Diagnostic::error("unsupported-type", place, format!("the size of this operand is not known: {fault}"))
        })
    }

    pub(in crate::front::c) fn size_of(&self, ty: &Type, place: &Place) -> Lowered<Expr> {
        match ty {
            Type::Row { element, length: Some(length) }
                if self.layout(ty).is_none() && self.type_fault(ty).is_none() =>
            {
                let count = self.converted((**length).clone(), &SIZE)?;
                Ok(Expr::binary(BinaryOp::Multiply, count, self.size_of(element, place)?))
            }
            Type::Row { length: None, .. } => {
                Err(Diagnostic::error("unsupported-type", place, "the length of this array is not declared"))
            }
            _ => Ok(Expr::int(self.known_layout(ty, place)?.size, SIZE, place)),
        }
    }
}
