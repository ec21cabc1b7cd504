//! Recognises the `for` loops whose trips can be counted before they start.

use super::super::Lowerer;
use super::super::expr::{calls_routine, cast, intrinsic};
use super::loops::Parts;
use crate::ir::{BinaryOp, Expr, ExprKind, Loop, LoopEnd, Place, Stmt, StmtKind, SymbolId, Type, UnaryOp, walk_exprs};

/// How a loop counts. The index is an integer or a pointer.
pub struct Counting {
    index: SymbolId,
    start: Option<Start>,
    limit: Expr,
    end: LoopEnd,
    step: Expr,
}

fn is_variable(expr: &Expr, symbol: SymbolId) -> bool {
    // Narrowing would change the value.
    let widened = |inner: &Expr| size(&inner.ty) <= size(&expr.ty) || matches!(expr.ty, Type::Real(_));
    match &expr.kind {
        ExprKind::Convert(inner) => widened(inner) && is_variable(inner, symbol),
        _ => expr.as_variable() == Some(symbol),
    }
}

fn size(ty: &Type) -> u8 {
    match ty {
        Type::Int(bytes) | Type::Unsigned(bytes) => *bytes,
        Type::Char | Type::Bool => 1,
        _ => 16,
    }
}

/// The index and what each trip adds to it, as a signed number.
fn stepping(step: &[Stmt]) -> Option<(SymbolId, Expr)> {
    let [Stmt { kind: StmtKind::Assign { target, value }, .. }] = step else { return None };
    let index = target.as_variable().filter(|_| target.ty.is_integer() || target.ty.is_pointer())?;
    let sum = if let ExprKind::Convert(sum) = &value.kind { sum } else { value };
    let ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right) = &sum.kind else { return None };
    let amount = match (is_variable(left, index), is_variable(right, index)) {
        (true, false) => right,
        (false, true) if *op == BinaryOp::Add => left,
        _ => return None,
    };
    let amount = match (&amount.kind, &amount.ty) {
        (_, Type::Int(_)) => (**amount).clone(),
        (ExprKind::Convert(signed), Type::Unsigned(_)) if matches!(signed.ty, Type::Int(_)) => (**signed).clone(),
        (ExprKind::Int(value @ 0..0x8000_0000), _) => Expr::int(*value, Type::INT, &amount.place),
        (ExprKind::Unary(UnaryOp::Negate, _), _) => return None,
        (_, Type::Unsigned(_)) => cast((**amount).clone(), &Type::LONG),
        _ => return None,
    };
    Some(match (op, &amount.kind) {
        (BinaryOp::Add, _) => (index, amount),
        (_, ExprKind::Int(value)) => (index, Expr::int(-value, amount.ty.clone(), &amount.place)),
        _ => (index, Expr::unary(UnaryOp::Negate, amount)),
    })
}

/// The test as `index OP limit`.
fn comparison(test: &Expr, index: SymbolId) -> Option<(BinaryOp, &Expr)> {
    use BinaryOp::*;
    let ExprKind::Binary(op @ (Less | LessEqual | Greater | GreaterEqual | NotEqual), left, right) = &test.kind else {
        return None;
    };
    if is_variable(left, index) {
        return Some((*op, right));
    }
    let mirrored = match op {
        Less => Greater,
        LessEqual => GreaterEqual,
        Greater => Less,
        GreaterEqual => LessEqual,
        _ => NotEqual,
    };
    is_variable(right, index).then_some((mirrored, left))
}

/// Compared as unsigned, a negative index is beyond the limit, so the loop has no trips.
fn none_if_negative(first: &Expr, limit: &Expr) -> Expr {
    let first = cast(first.clone(), &Type::LONG);
    let number = |value: i32| Expr::int(value, Type::LONG, &limit.place);
    let kind = ExprKind::Select {
        condition: Box::new(Expr::binary(BinaryOp::Less, first.clone(), number(0))),
        then: Box::new(Expr::binary(BinaryOp::Subtract, first, number(1))),
        otherwise: Box::new(cast(limit.clone(), &Type::LONG)),
    };
    Expr::new(kind, Type::LONG, &limit.place)
}

/// The statement of a loop's first clause that gives the index its value.
struct Start {
    position: usize,
    value: Expr,
    /// Whether later statements of the clause read the index.
    is_needed: bool,
}

impl Lowerer<'_> {
    /// `None` unless the value is still the same when the loop starts.
    fn start_of(&self, clause: &[Stmt], index: &Expr) -> Option<Start> {
        let (position, value) = clause.iter().enumerate().rev().find_map(|(position, stmt)| match &stmt.kind {
            StmtKind::Assign { target, value } if target == index => Some((position, value.clone())),
            _ => None,
        })?;
        let rest = &clause[position + 1..];
        let mut is_needed = false;
        walk_exprs(rest, &mut |part| is_needed |= part == index);
        let changes = self.changes(rest, false);
        let differs =
            changes.reach(self, &value) || changes.reach(self, index) || !rest.is_empty() && calls_routine(&value);
        let would_repeat = is_needed && value.any(&|part| part == index);
        (!differs && !would_repeat).then_some(Start { position, value, is_needed })
    }
    /// Under a directive, the user has promised that the loop ends and that its bounds do not change.
    pub(super) fn counting(&self, parts: &Parts, is_directed: bool) -> Result<Counting, &'static str> {
        use BinaryOp::*;
        let (index, step) = stepping(&parts.step).ok_or("its third clause does not just add to an integer index")?;
        let (op, limit) = (comparison(&parts.test, index).filter(|_| parts.before_test.is_empty()))
            .ok_or("its test does not just compare the index with a limit")?;
        let variable = self.unit.variable(index, &limit.place);
        if limit.mentions(index) || step.mentions(index) {
            return Err("its limit or its step depends on the index");
        }
        let changes = self.changes(&parts.body, is_directed);
        if changes.reach(self, &variable) {
            return Err("its body may change the index");
        }
        if [limit, &step].iter().any(|bound| changes.reach(self, bound) || !is_directed && self.calls_writer(bound)) {
            return Err("its body may change the limit or the step");
        }
        let upwards = match (op, self.evaluate(&step).map(i128::signum)) {
            (Less | LessEqual, Some(1) | None) | (NotEqual, Some(1)) => true,
            (Greater | GreaterEqual, Some(-1) | None) | (NotEqual, Some(-1)) => false,
            _ => return Err("its step does not plainly lead towards the limit"),
        };
        let start = self.start_of(&parts.start, &variable);
        let first =
            start.as_ref().map(|start| &start.value).filter(|first| !calls_routine(first) && !first.mentions(index));
        let compares_unsigned = matches!((&variable.ty, &limit.ty), (Type::Int(_) | Type::Char, Type::Unsigned(_)));
        let is_exact = match (&variable.ty, &limit.ty) {
            (Type::Pointer(_), _) if !is_directed => return Err("its index is a pointer"),
            (_, Type::Real(bytes)) => *bytes == 8 && op != NotEqual,
            _ if compares_unsigned => {
                matches!(op, Less | LessEqual) && first.is_some_and(|first| !changes.reach(self, first))
            }
            // An unsigned index that passes zero wraps round.
            (Type::Unsigned(_), _) if !upwards => {
                self.evaluate(&step) == Some(-1)
                    && (op != GreaterEqual || self.evaluate(limit).is_some_and(|last| last > 0))
            }
            (Type::Unsigned(..8), _) => op != NotEqual,
            _ => true,
        };
        if !is_exact && !is_directed {
            return Err("its index may wrap round");
        }
        let end = match (op, upwards) {
            (LessEqual | GreaterEqual, _) => LoopEnd::Inclusive,
            (_, true) => LoopEnd::Below,
            (_, false) => LoopEnd::Above,
        };
        let may_be_negative = |first: &&Expr| self.evaluate(first).is_none_or(|value| value < 0);
        let limit = match (&limit.kind, first.filter(may_be_negative)) {
            (_, Some(first)) if compares_unsigned && !is_directed => none_if_negative(first, limit),
            _ if matches!(limit.ty, Type::Real(_)) => {
                let rounding = if upwards == (end == LoopEnd::Inclusive) { "floor" } else { "ceil" };
                cast(intrinsic(rounding, vec![limit.clone()], limit.ty.clone(), &limit.place), &Type::LONG)
            }
            (ExprKind::Convert(inner), _) if inner.ty == Type::INT && limit.ty == Type::LONG => (**inner).clone(),
            _ => limit.clone(),
        };
        Ok(Counting { index, start, limit, end, step })
    }

    pub(super) fn emit_counted(&mut self, parts: Parts, counting: Counting, place: &Place) {
        let Parts { id, start: mut before, body, .. } = parts;
        let Counting { index, start, limit, end, step } = counting;
        let variable = self.unit.variable(index, place);
        let mut counted = Loop {
            id,
            index,
            owns_index: false,
            start: variable.clone(),
            limit,
            end,
            step,
            body,
            directive: None,
            concurrent: false,
        };
        if let Some(Start { position, value, is_needed }) = start {
            counted.start = value;
            if !is_needed {
                before.remove(position);
                let declares = |stmt: &mut Stmt| matches!(stmt.kind, StmtKind::Declare(own) if own == index);
                counted.owns_index = before.extract_if(.., declares).count() > 0;
            }
        }
        self.frame.out.extend(before);
        if variable.ty.is_pointer() {
            self.count_offsets(&mut counted, variable);
        }
        self.emit(StmtKind::Loop(Box::new(counted)), place);
    }

    /// Makes a loop over a pointer count its distance from the start.
    fn count_offsets(&mut self, counted: &mut Loop, pointer: Expr) {
        let place = &pointer.place.clone();
        let varies = counted.start.mentions(counted.index) || self.assigns_to(&counted.body, &counted.start);
        let first = if varies || calls_routine(&counted.start) {
            self.temporary("first", counted.start.clone())
        } else {
            counted.start.clone()
        };
        let offset = self.new_temporary("offset", Type::LONG, place);
        let position = Expr::binary(BinaryOp::Add, first.clone(), self.unit.variable(offset, place));
        let declaration = counted.owns_index.then(|| Stmt::new(StmtKind::Declare(counted.index), place));
        counted.body.splice(0..0, declaration.into_iter().chain([Stmt::assign(pointer, position)]));
        counted.limit = Expr { ty: Type::LONG, ..Expr::binary(BinaryOp::Subtract, counted.limit.clone(), first) };
        (counted.index, counted.owns_index, counted.start) = (offset, true, Expr::int(0, Type::LONG, place));
    }
}
