//! Prints array elements with a test of their subscripts, for a verifying build.

use super::entry::quoted;
use super::expr::Binding;
use super::printer::Printer;
use super::stmt::site;
use crate::ir::*;
use crate::plan::Plan;
use std::collections::HashMap;

pub fn spellings(plan: &Plan) -> HashMap<SymbolId, &str> {
    let regions = plan.unit.regions().filter(|_| plan.compares);
    let names = regions.flat_map(|(_, _, region)| &region.host_names);
    names
        .filter_map(|(symbol, name)| match name {
            HostName::Visible(text) if plan.unit.symbols[*symbol].part_of.is_some() => Some((*symbol, text.as_str())),
            _ => None,
        })
        .collect()
}

/// C may name the element after the last, as long as it only takes its address.
pub fn takes_address(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Address(_) => true,
        ExprKind::Convert(operand) => operand.ty.is_array() && expr.ty.is_pointer(),
        _ => false,
    }
}

impl Printer<'_, '_> {
    pub fn is_checked(&self, base: &Expr) -> bool {
        self.checks_subscripts && self.array_name(base).is_some()
    }

    /// As in the source, with the subscripts on the way left out. `None` for what the source does not name.
    fn array_name(&self, array: &Expr) -> Option<String> {
        let is_c = self.unit.language == Language::C;
        match &array.kind {
            ExprKind::Variable(symbol) => {
                let Symbol { name, storage, .. } = &self.unit.symbols[*symbol];
                let spelling = self.file.spellings.get(symbol).copied().unwrap_or(name);
                (!matches!(storage, Storage::Temporary) || is_c).then(|| spelling.to_owned())
            }
            ExprKind::Member { base, field } => {
                let Type::Record(record) = base.ty.element() else { return None };
                let member = &self.unit.records[*record].fields[*field].name;
                Some(format!("{}{}{member}", self.array_name(base)?, if is_c { '.' } else { '%' }))
            }
            ExprKind::Index { base, .. } => Some(self.array_name(base)? + if is_c { "[]" } else { "()" }),
            ExprKind::Convert(pointer) | ExprKind::Binary(_, pointer, _) if pointer.ty.indexed().is_some() => {
                self.array_name(pointer)
            }
            _ => None,
        }
    }

    pub fn checked(&mut self, element: &Expr, base: &Expr, subscripts: &[Expr]) -> String {
        self.file.headers.insert("checked.h");
        let name = self.array_name(base).unwrap_or_default();
        let mention = format!("{{{}, {}}}", site(&element.place), quoted(&name));
        let is_touched = !element.ty.is_array() && !matches!(element.ty, Type::Record(_));
        let mut list = self.list(subscripts, Self::integer);
        if let Some(array) = base.ty.as_array() {
            let free: u32 = (0..subscripts.len()).map(|d| u32::from(self.is_free(array, subscripts, d)) << d).sum();
            return format!("accport::checked_element<{is_touched}, {free}>({mention}, {}, {list})", self.view(base));
        }
        if let Some(length) = self.row_length(base) {
            list = format!("accport::checked_subscript({mention}, {list}, {length})");
        }
        format!("accport::checked_item<{is_touched}>({mention}, {}, {list})", self.operand(base, Binding::Postfix))
    }

    /// Old programs write `a(1)` for `a(*)`, and run through several dimensions with `a(i, 1, 1)`.
    fn is_free(&self, array: &ArrayType, subscripts: &[Expr], d: usize) -> bool {
        let constant = |bound: &Option<Expr>| bound.as_ref().and_then(|bound| bound.constant(self.unit));
        let Dimension { lower, upper } = &array.dimensions[d];
        match array.dimensions.get(d + 1) {
            Some(next) => {
                let is_literal = matches!(subscripts[d + 1].unconverted().kind, ExprKind::Int(_));
                let first = constant(&next.lower).unwrap_or(1);
                is_literal && array.layout.is_contiguous() && subscripts[d + 1].constant(self.unit) == Some(first)
            }
            None => {
                let is_one = upper.as_ref().is_some_and(|upper| upper.unconverted().kind == ExprKind::Int(1));
                array.layout == Layout::AssumedSize || (is_one && constant(lower).is_none_or(|lower| lower >= 0))
            }
        }
    }

    /// `None` also where C programs go past the end on purpose: in `a[0][i]`, and in a last member `data[1]`.
    fn row_length(&self, row: &Expr) -> Option<i128> {
        let Type::Row { length, .. } = &row.ty else { return None };
        let is_first =
            matches!(&row.kind, ExprKind::Index { subscripts, .. } if subscripts[0].constant(self.unit) == Some(0));
        length.as_ref()?.constant(self.unit).filter(|length| *length > 1 && !is_first)
    }
}
