//! Passes arguments to a procedure.

use super::calls::{associate, dummy_names};
use super::value::array_of;
use super::{Actual, Axis, Value, converted, intrinsic, invalid, is_logical};
use crate::front::fortran::names::Scope;
use crate::front::fortran::syntax::Text;
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Bound, Diagnostic, Expr, ExprKind, Layout, RoutineId, Stmt, StmtKind, Type, UnaryOp};

fn mismatch(actual: &Actual, dummy: &str, why: &str) -> Diagnostic {
    actual
        .text
        .error("unsupported-call", format!("`{}` cannot be passed to the dummy argument `{dummy}`: {why}", actual.text))
}

impl<'a> Lowering<'a> {
    /// Gives the result of a function. The statement that calls a subroutine is left pending.
    pub(super) fn call(
        &mut self,
        callee: &'a Scope<'a>,
        actuals: &[Actual<'a>],
        text: Text<'a>,
    ) -> Lowered<Option<Value>> {
        let slots = associate(&dummy_names(callee), actuals);
        let slots = slots.ok_or_else(|| {
            text.error("unsupported-call", format!("`{}` does not take these arguments", callee.name()))
        })?;
        let is_elemental = callee.is_elemental() && actuals.iter().any(|actual| actual.value.rank() > 0);
        let callee = self.bound_procedure(callee, text)?;
        let mut lengths = Vec::new();
        for (name, actual) in dummy_names(callee).into_iter().map(str::to_ascii_lowercase).zip(&slots) {
            if callee.entities.get(&name).is_some_and(|entity| entity.assumes_length()) {
                let length = actual.as_ref().map_or(Some(0), |actual| self.known(&self.length_of(&actual.value)?));
                let length =
                    length.ok_or_else(|| text.unsupported("a character argument whose length is not a constant"))?;
                lengths.push((name, length as u32));
            }
        }
        let callee = self.instance(callee, lengths);
        let routine = self.routine(callee, text)?;
        if !is_elemental {
            return self.call_routine(callee, routine, slots, text);
        }
        let operands = slots.iter().flatten().map(|actual| actual.value.clone()).collect();
        let mut is_function = false;
        let each = self.elemental(operands, text, |this, elements| {
            let mut elements = elements.into_iter();
            let slots = slots
                .into_iter()
                .map(|slot| slot.and_then(|actual| Some(Actual { value: elements.next()?.into(), ..actual })));
            let result = this.call_routine(callee, routine, slots.collect(), text)?;
            is_function = result.is_some();
            Ok(result.map_or_else(|| Expr::new(ExprKind::Absent, Type::Void, &text.place()), |result| result.expr))
        })?;
        if is_function {
            return Ok(Some(each));
        }
        let loops = self.over(&each.axes, each.setup, callee.is_pure(), &text.place());
        self.pending.extend(loops);
        Ok(None)
    }

    fn call_routine(
        &mut self,
        callee: &'a Scope<'a>,
        routine: RoutineId,
        slots: Vec<Option<Actual<'a>>>,
        text: Text<'a>,
    ) -> Lowered<Option<Value>> {
        let place = text.place();
        let (dummies, result) = (self.dummies(callee)?, self.result_of(callee)?);
        if dummies.len() != slots.len() {
            return Err(invalid(text, format!("needs {} arguments", dummies.len())));
        }
        let (mut arguments, mut afterwards) = (Vec::new(), Vec::new());
        for (dummy, slot) in dummies.iter().zip(&slots) {
            let symbol = dummy.as_variable().ok_or_else(|| text.malformed())?;
            arguments.push(match slot {
                Some(actual) => self.pass(actual, dummy, self.may_write(routine, symbol), &mut afterwards)?,
                None if self.unit.symbols[symbol].optional => Expr::new(ExprKind::Absent, dummy.ty.clone(), &place),
                None => return Err(invalid(text, format!("has no argument for `{}`", self.unit.symbols[symbol].name))),
            });
        }
        let mut value = None;
        if let Some(result) = result.as_ref().filter(|result| result.ty.is_array()) {
            let ty = self.result_type(result, &dummies, &slots, &arguments, text)?;
            let array = self.temporary("result", ty, &place);
            arguments.insert(0, array.clone());
            value = Some(self.whole(array));
        }
        let ty = self.unit.routines[routine].result.clone();
        let call = Expr::new(ExprKind::Call { routine, arguments }, ty, &place);
        if call.ty == Type::Void {
            self.pending.push(Stmt::new(StmtKind::Call(call), &place));
        } else {
            value = Some(if afterwards.is_empty() { call.into() } else { self.stored("result", call.into()) });
        }
        self.pending.extend(afterwards);
        Ok(value)
    }

    /// The type of an array result, with its bounds in the caller's terms.
    fn result_type(
        &mut self,
        result: &Expr,
        dummies: &[Expr],
        slots: &[Option<Actual<'a>>],
        arguments: &[Expr],
        text: Text<'a>,
    ) -> Lowered<Type> {
        let mut extents = Vec::new();
        for dimension in result.ty.as_array().map_or(&[][..], |array| &array.dimensions) {
            let bounds = dimension.lower.clone().zip(dimension.upper.clone());
            let (lower, upper) =
                bounds.ok_or_else(|| text.unsupported("a function whose result has no explicit shape"))?;
            let mut count = Axis::between(lower, upper).count();
            let mut is_understood = true;
            self.substitute_arguments(&mut count, dummies, slots, arguments, &mut is_understood);
            if !is_understood {
                return Err(
                    text.unsupported("a function whose result's shape depends on the bounds of a dummy argument")
                );
            }
            extents.push(self.extent(&Axis::up_to(count)));
        }
        Ok(array_of(result.ty.element().clone(), extents))
    }

    fn substitute_arguments(
        &self,
        expr: &mut Expr,
        dummies: &[Expr],
        slots: &[Option<Actual<'a>>],
        arguments: &[Expr],
        is_understood: &mut bool,
    ) {
        let position = |wanted: &Expr| dummies.iter().position(|dummy| dummy == wanted);
        if let ExprKind::Bound { which, array, dimension } = &expr.kind
            && let (Some(position), Some(ty)) = (position(array), array.ty.as_array())
        {
            let declared = &ty.dimensions[*dimension];
            let given = slots[position].as_ref().and_then(|actual| actual.value.axes.get(*dimension));
            let count = match (&declared.lower, &declared.upper, given) {
                (Some(lower), Some(upper), _) => Some(Axis::between(lower.clone(), upper.clone()).count()),
                (_, None, Some(axis)) if ty.layout != Layout::AssumedSize => Some(axis.count()),
                _ => None,
            };
            let starts_at_one = declared.lower.as_ref().and_then(|lower| self.known(lower)) == Some(1);
            match count.filter(|_| *which == Bound::Extent || (*which == Bound::Upper && starts_at_one)) {
                Some(mut count) => {
                    if declared.upper.is_some() {
                        self.substitute_arguments(&mut count, dummies, slots, arguments, is_understood);
                    }
                    *expr = converted(self.extent(&Axis::up_to(count)), &Type::LONG);
                }
                None => *is_understood = false,
            }
        } else if let Some(position) = position(expr) {
            *is_understood &= !expr.ty.is_array() && !super::has_call(&arguments[position]);
            *expr = arguments[position].clone();
        } else {
            for operand in expr.operands_mut() {
                self.substitute_arguments(operand, dummies, slots, arguments, is_understood);
            }
        }
    }

    /// The argument for one dummy. Statements that copy it back are added to `afterwards`.
    fn pass(
        &mut self,
        actual: &Actual<'a>,
        dummy: &Expr,
        is_written: bool,
        afterwards: &mut Vec<Stmt>,
    ) -> Lowered<Expr> {
        let name = dummy.as_variable().map_or(String::new(), |symbol| self.unit.symbols[symbol].name.clone());
        let mut value = actual.value.clone();
        let root = value.expr.access().map(|access| access.symbol).filter(|_| actual.is_designator);
        let is_variable = root.is_some_and(|root| self.unit.symbols[root].constant().is_none());
        if let Some(root) = root.filter(|_| is_written) {
            self.check_not_saved_constant(root, actual.text)?;
        }
        if self.declaration_of(dummy).is_some_and(|entity| entity.is_indirect())
            && self.is_rebound(value.array.as_ref().unwrap_or(&value.expr))
        {
            return Err(mismatch(actual, &name, "it is allocated, or given a target, in device code"));
        }
        let wanted = dummy.ty.element();
        if self.declaration_of(dummy).is_some_and(|entity| entity.is_polymorphic()) && value.rank() == 0 {
            for record in self.lineage(&value.expr.ty).into_iter().take_while(|record| Type::Record(*record) != *wanted)
            {
                if self.definitions[&record].parent.is_some() {
                    value.expr = self.field(value.expr, record, 0);
                }
            }
        }
        if value.expr.ty != *wanted {
            let are_texts = matches!((&value.expr.ty, wanted), (Type::Text(_), Type::Text(_)));
            if !(value.expr.ty == Type::Bool && is_logical(wanted) || are_texts && !is_written) {
                return Err(mismatch(actual, &name, "their types differ"));
            }
            value = value.map(|expr| converted(expr, wanted));
        }
        let Some(array) = dummy.ty.as_array() else {
            if value.rank() > 0 {
                return Err(mismatch(actual, &name, "the dummy is a scalar"));
            }
            let is_copied = !is_variable && value.expr.access().is_some() && (is_written || root.is_none());
            let is_stored_in_part =
                is_written && actual.is_designator && matches!(value.expr.kind, ExprKind::Intrinsic { .. });
            if !is_copied && !is_stored_in_part {
                return Ok(value.expr);
            }
            let copy = self.stored(&name, value.clone()).expr;
            afterwards.extend(is_stored_in_part.then(|| self.store(value.expr, copy.clone())).flatten());
            return Ok(copy);
        };
        let takes_sequence = matches!(array.layout, Layout::Explicit | Layout::AssumedSize);
        if value.rank() == 0 && takes_sequence && matches!(value.expr.kind, ExprKind::Index { .. }) {
            return Ok(value.expr);
        } else if value.rank() == 0 || (!takes_sequence && value.rank() != array.dimensions.len()) {
            return Err(mismatch(actual, &name, "their ranks differ"));
        }
        match value.array.clone() {
            Some(whole) if !takes_sequence || value.rank() == 1 || self.is_contiguous(&whole) => Ok(whole),
            Some(whole) if self.is_contiguous_if_its_base_is(&whole) => {
                self.require_even_strides(&whole, actual.text);
                Ok(whole)
            }
            _ => {
                let copy = self.stored(&name, value.clone());
                if is_written && actual.is_designator && (is_variable || root.is_none()) {
                    let back = [value.setup, Vec::from_iter(self.store(value.expr, copy.expr))].concat();
                    afterwards.extend(self.over(&value.axes, back, true, &actual.text.place()));
                }
                copy.array.ok_or_else(|| actual.text.malformed())
            }
        }
    }

    fn is_contiguous_if_its_base_is(&self, array: &Expr) -> bool {
        match &array.kind {
            ExprKind::Section { base, subscripts } => self.keeps_adjacency(base, subscripts),
            ExprKind::Member { base, .. } if base.ty.is_array() => self.is_contiguous_if_its_base_is(base),
            _ => true,
        }
    }

    /// A copy for each thread would be slow, and would undo the other threads' writes.
    fn require_even_strides(&mut self, array: &Expr, text: Text<'a>) {
        let place = text.place();
        let is_even = intrinsic("is_evenly_strided", vec![array.clone()], Type::Bool, &place);
        let message = format!("`{text}` is not contiguous, and is passed to an array of explicit shape in device code");
        self.stop_if(Expr::unary(UnaryOp::Not, is_even), message);
    }
}
