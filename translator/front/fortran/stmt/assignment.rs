//! Assignment of scalars and arrays.

use super::guarded;
use super::overlap::{accesses_in, each_read};
use crate::front::fortran::expr::characters::SUBSTRING;
use crate::front::fortran::expr::linear::integers;
use crate::front::fortran::expr::value::has_position;
use crate::front::fortran::expr::{Actual, Value, complex, converted, intrinsic, invalid, is_assignable};
use crate::front::fortran::syntax::{Line, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{BinaryOp, Expr, ExprKind, Layout, Stmt, StmtKind, SymbolId, Type, walk};

/// The variable of which this is a substring, or the real or imaginary part.
pub fn whole_of_part(part: &Expr) -> Option<&Expr> {
    match &part.kind {
        ExprKind::Intrinsic { name, arguments }
            if name.starts_with(SUBSTRING) || name == "real_part" || name == "imag_part" =>
        {
            arguments.first().filter(|whole| whole.access().is_some())
        }
        _ => None,
    }
}

/// Tells whether an expression depends on the element at hand, or on the statements that are run for it.
pub fn variation(setup: &[&[Stmt]]) -> impl Fn(&Expr) -> bool + use<> {
    let mut own = Vec::new();
    for statements in setup {
        walk(statements, &mut |stmt| match &stmt.kind {
            StmtKind::Declare(symbol) => own.push(*symbol),
            StmtKind::Loop(counted) => own.push(counted.index),
            _ => {}
        });
    }
    move |expr| has_position(expr) || own.iter().any(|symbol| expr.mentions(*symbol))
}

/// All that one element of a value reads.
pub fn reads(value: &Value) -> Vec<&Expr> {
    let mut all = accesses_in(&value.setup);
    let bounds = value.axes.iter().flat_map(|axis| [&axis.first, &axis.last, &axis.step]);
    bounds.chain([&value.expr]).for_each(|expr| each_read(expr, &mut |read| all.push(read)));
    all
}

impl<'a> Lowering<'a> {
    pub(super) fn assignment(&mut self, line: &Line<'a>) -> Lowered<()> {
        match self.sides(line)? {
            Some((target, value)) => {
                self.forbid_reallocation(&target, &value, line.sides().0);
                self.assign(target, value, None, line.text)
            }
            None => Ok(()),
        }
    }

    /// The host would give a whole allocatable array the shape of its new value, which the device cannot do.
    fn forbid_reallocation(&mut self, target: &Value, value: &Value, text: Text<'a>) {
        let is_allocatable = |array: &Expr| {
            let is_new = self.is_rebound(array) && self.is_contiguous(array);
            is_new || array.ty.as_array().is_some_and(|ty| ty.layout == Layout::Allocatable)
        };
        if !target.array.as_ref().is_some_and(is_allocatable) {
            return;
        }
        let extents = target.axes.iter().zip(&value.axes).map(|(own, new)| (self.extent(own), self.extent(new)));
        let tests = extents.filter(|(own, new)| own != new).map(|(own, new)| integers(BinaryOp::NotEqual, &own, &new));
        if let Some(differs) = tests.reduce(|left, right| Expr::binary(BinaryOp::Or, left, right)) {
            self.stop_if(differs, format!("`{text}` would be reallocated by an assignment in device code"));
        }
    }

    pub fn stop_if(&mut self, condition: Expr, message: String) {
        let status = Expr::int(1, Type::INT, &condition.place);
        let stop = Stmt::new(StmtKind::Stop { message, status, is_check: true }, &condition.place);
        self.pending.extend(guarded(Some(condition), vec![stop]));
    }

    /// The target and the value, converted to its type. `None` if a defined assignment was left pending instead.
    pub(super) fn sides(&mut self, line: &Line<'a>) -> Lowered<Option<(Value, Value)>> {
        let (left, right) = line.sides();
        let (left, right) = (self.parser.expression(left)?, self.parser.expression(right)?);
        let (target, value) = (self.value(&left)?, self.value(&right)?);
        let variable = whole_of_part(&target.expr).unwrap_or(&target.expr).access().filter(|_| target.is_designator);
        let symbol = variable.ok_or_else(|| invalid(left.text, "is not a variable"))?.symbol;
        self.check_not_saved_constant(symbol, left.text)?;
        let is_intrinsic = is_assignable(&value.expr.ty, &target.expr.ty) && [0, target.rank()].contains(&value.rank());
        if !is_intrinsic || matches!(target.expr.ty, Type::Record(_)) {
            // The right side is a value: the procedure must not see it change.
            let is_shared =
                value.rank() > 0 || value.expr.access().is_some_and(|_| self.may_overlap(&target.expr, &value.expr));
            let source = Actual { is_designator: false, ..Actual::new(&right, value.clone()) };
            let (statements, called) = self.apart(|this| {
                let overlaps = is_shared && reads(&value).into_iter().any(|read| this.may_overlap(&target.expr, read));
                let source =
                    if overlaps { Actual { value: this.stored("value", value.clone()), ..source } } else { source };
                this.defined_call("assignment(=)", &[Actual::new(&left, target.clone()), source], line.text)
            })?;
            if called.is_some() {
                self.pending.extend(statements);
                return Ok(None);
            }
        }
        let is_legacy = matches!(
            (&target.expr.ty, &value.expr.ty),
            (Type::Int(_), Type::Bool | Type::Logical(_)) | (Type::Logical(_), Type::Int(_))
        );
        if !(is_intrinsic || (is_legacy && value.rank() == 0)) {
            return Err(invalid(right.text, format!("cannot be assigned to `{}`", left.text)));
        }
        if let Some(why) = self.why_not_plain(&target.expr.ty).or_else(|| self.assigned_by_procedure(&target.expr.ty)) {
            return Err(line.text.unsupported(format!("this assignment, as {why},")));
        }
        if self.is_polymorphic(&target.expr) {
            return Err(line.text.unsupported("assignment to a polymorphic variable"));
        }
        let value = if is_legacy { value.map(|expr| converted(expr, &Type::Bool)) } else { value };
        let value = value.map(|expr| converted(expr, &target.expr.ty));
        Ok(Some((target, value)))
    }

    /// Intrinsic assignment of a derived type uses the type-bound assignments of its components.
    fn assigned_by_procedure(&self, ty: &Type) -> Option<String> {
        let fields = &self.unit.records[self.complete_record(ty.element())?].fields;
        fields.iter().filter(|field| !field.indirect && self.constant_bounds(&field.ty).is_some()).find_map(|field| {
            let is_defined = self.has_binding(field.ty.element(), "assignment(=)");
            is_defined
                .then(|| format!("component `{}` has a defined assignment", field.name))
                .or_else(|| self.assigned_by_procedure(&field.ty))
        })
    }

    pub fn check_not_saved_constant(&self, symbol: SymbolId, text: Text) -> Lowered<()> {
        let is_parameter = self
            .homes
            .get(&symbol)
            .and_then(|home| home.entity())
            .is_some_and(|entity| entity.is(crate::front::fortran::names::Attribute::Parameter));
        match self.unit.symbols[symbol].constant() {
            Some(_) if self.homes.contains_key(&symbol) && !is_parameter => {
                Err(text.unsupported(format!("a change to `{text}`, which is saved between calls,"))
                    .help("a variable with an initial value is saved; set it with an assignment instead, or move it to a module"))
            }
            _ => Ok(()),
        }
    }

    /// `None` if the target is no variable.
    pub fn store(&self, target: Expr, value: Expr) -> Option<Stmt> {
        let (value, place) = (converted(value, &target.ty), target.place.clone());
        let (Some(whole), ExprKind::Intrinsic { name, arguments }) = (whole_of_part(&target), &target.kind) else {
            return target.access().is_some().then(|| Stmt::assign(target, value));
        };
        let part = |name| intrinsic(name, vec![whole.clone()], target.ty.clone(), &place);
        let changed = match name.as_str() {
            "real_part" => complex(value, part("imag_part")),
            "imag_part" => complex(part("real_part"), value),
            _ => intrinsic("with_substring", [&arguments[..], &[value]].concat(), whole.ty.clone(), &place),
        };
        Some(Stmt::assign(Expr { place, ..whole.clone() }, changed))
    }

    /// The statements that assign one element.
    pub(super) fn element_assignment(&self, target: Value, value: Value, text: Text<'a>) -> Lowered<Vec<Stmt>> {
        let store = self.store(target.expr, value.expr).ok_or_else(|| text.malformed())?;
        Ok([target.setup, value.setup, vec![store]].into_iter().flatten().collect())
    }

    /// Leaves an assignment pending. It has the effect of evaluating everything before anything is stored.
    pub(super) fn assign(
        &mut self,
        mut target: Value,
        mut value: Value,
        mut mask: Option<Value>,
        text: Text<'a>,
    ) -> Lowered<()> {
        let place = text.place();
        if target.rank() > 0 {
            if value.rank() == 0 {
                value = self.repeatable(value);
            }
            self.read_scalars_first(&mut target, &mut value, &mut mask);
            if self.subscripts_are_disturbed(&target) {
                return Err(text.unsupported("an assignment that changes its own vector subscript"));
            }
            mask = mask.map(|mask| if self.is_disturbed(&target, &mask) { self.stored("mask", mask) } else { mask });
            if self.is_disturbed(&target, &value) {
                let copy = self.temporary_like("saved", value.expr.ty.clone(), &target.axes, &place);
                let body = self.element_assignment(copy.clone(), value, text)?;
                mask = mask.map(|mask| self.repeatable(mask));
                self.masked_loops(&target, mask.clone(), body, text);
                value = copy;
            }
        }
        let body = self.element_assignment(target.clone(), value, text)?;
        self.masked_loops(&target, mask, body, text);
        Ok(())
    }

    fn masked_loops(&mut self, target: &Value, mask: Option<Value>, body: Vec<Stmt>, text: Text<'a>) {
        let (mut setup, condition) = mask.map_or((Vec::new(), None), |mask| (mask.setup, Some(mask.expr)));
        setup.extend(guarded(condition, body));
        let loops = self.over(&target.axes, setup, true, &text.place());
        self.pending.extend(loops);
    }

    /// Whether storing the elements of `target` one by one would change `value`.
    pub(super) fn is_disturbed(&self, target: &Value, value: &Value) -> bool {
        let varies = variation(&[&target.setup, &value.setup]);
        reads(value).into_iter().any(|read| self.interferes(&target.expr, read, &varies))
    }

    pub(super) fn subscripts_are_disturbed(&self, target: &Value) -> bool {
        let whole = whole_of_part(&target.expr).unwrap_or(&target.expr);
        reads(target).into_iter().any(|read| !std::ptr::eq(read, whole) && self.may_overlap(whole, read))
    }

    /// Reads each scalar that the assignment may change, such as `c(0)` in `c = c - c(0)`, into a temporary.
    fn read_scalars_first(&mut self, target: &mut Value, value: &mut Value, mask: &mut Option<Value>) {
        let varies = variation(&[&target.setup, &value.setup, mask.as_ref().map_or(&[], |mask| &mask.setup)]);
        // What is evaluated under a mask may be out of bounds elsewhere.
        let unmasked = [Some(&*target), mask.as_ref().or(Some(value))].into_iter().flatten().flat_map(reads);
        let is_early =
            |read: &&Expr| !read.ty.is_array() && !varies(read) && self.interferes(&target.expr, read, &varies);
        let mut scalars: Vec<Expr> = Vec::new();
        for read in unmasked.filter(is_early) {
            if !scalars.contains(read) {
                scalars.push(read.clone());
            }
        }
        for scalar in scalars {
            let copy = self.stored("before", scalar.clone().into()).expr;
            let mut replace = |part: &mut Expr| {
                if *part == scalar {
                    *part = copy.clone();
                }
            };
            for side in [&mut *target, &mut *value].into_iter().chain(mask.as_mut()) {
                let bounds = side.axes.iter_mut().flat_map(|axis| [&mut axis.first, &mut axis.last, &mut axis.step]);
                bounds.chain([&mut side.expr]).for_each(|expr| expr.rewrite(&mut replace));
                crate::ir::rewrite_exprs(&mut side.setup, &mut replace);
            }
        }
    }
}
