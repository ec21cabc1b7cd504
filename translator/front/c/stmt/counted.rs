//! Recognises the `for` loops whose trips can be counted before they start.

use super::super::Lowerer;
use super::super::expr::{calls_routine, cast, intrinsic};
use super::loops::Parts;
use crate::ir::{BinaryOp, Expr, ExprKind, Loop, LoopEnd, Place, Stmt, StmtKind, SymbolId, Type, UnaryOp};

/// How a loop counts. The index is an integer or a pointer.
pub struct Counting {
    index: SymbolId,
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

/// The position of the last statement of the loop's first clause, if it gives the index its value.
fn start_of(start: &[Stmt], index: SymbolId) -> Option<(usize, &Expr)> {
    let at = start.iter().rposition(
        |stmt| matches!(&stmt.kind, StmtKind::Assign { target, .. } if target.as_variable() == Some(index)),
    )?;
    let StmtKind::Assign { value, .. } = &start[at].kind else { return None };
    Some((at, value))
}

impl Lowerer<'_> {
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
            return Err("its body changes the index");
        }
        if [limit, &step].iter().any(|bound| changes.reach(self, bound) || !is_directed && self.calls_writer(bound)) {
            return Err("its body changes the limit or the step");
        }
        let upwards = match (op, self.evaluate(&step).map(i128::signum)) {
            (Less | LessEqual, Some(1) | None) | (NotEqual, Some(1)) => true,
            (Greater | GreaterEqual, Some(-1) | None) | (NotEqual, Some(-1)) => false,
            _ => return Err("its step does not plainly lead towards the limit"),
        };
        let start = start_of(&parts.start, index).and_then(|(_, start)| self.evaluate(start));
        let is_exact = match (&variable.ty, &limit.ty) {
            (Type::Pointer(_), _) => false,
            (_, Type::Real(bytes)) => *bytes == 8 && op != NotEqual,
            (Type::Int(_) | Type::Char, Type::Unsigned(_)) => upwards && start.is_some_and(|start| start >= 0),
            // An unsigned index that passes zero wraps round.
            (Type::Unsigned(_), _) if !upwards => {
                self.evaluate(&step) == Some(-1)
                    && (op != GreaterEqual || self.evaluate(limit).is_some_and(|last| last > 0))
            }
            (Type::Unsigned(..8), _) => op != NotEqual,
            _ => true,
        };
        if !is_exact && !is_directed || calls_routine(limit) && variable.ty.is_pointer() {
            return Err("its index may wrap round");
        }
        let end = match (op, upwards) {
            (LessEqual | GreaterEqual, _) => LoopEnd::Inclusive,
            (_, true) => LoopEnd::Below,
            (_, false) => LoopEnd::Above,
        };
        let limit = match &limit.kind {
            _ if matches!(limit.ty, Type::Real(_)) => {
                let rounding = if upwards == (end == LoopEnd::Inclusive) { "floor" } else { "ceil" };
                cast(intrinsic(rounding, vec![limit.clone()], limit.ty.clone(), &limit.place), &Type::LONG)
            }
            ExprKind::Convert(inner) if inner.ty == Type::INT && limit.ty == Type::LONG => (**inner).clone(),
            _ => limit.clone(),
        };
        Ok(Counting { index, limit, end, step })
    }

    pub(super) fn emit_counted(&mut self, parts: Parts, counting: Counting, place: &Place) {
        let Parts { id, start: mut before, body, .. } = parts;
        let Counting { index, limit, end, step } = counting;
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
        if let Some((at, start)) = start_of(&before, index) {
            let rest = &before[at + 1..];
            let mut names_index = false;
            crate::ir::walk_exprs(rest, &mut |part| names_index |= part.as_variable() == Some(index));
            if !names_index
                && !self.changes(rest, false).reach(self, start)
                && (rest.is_empty() || !calls_routine(start))
            {
                counted.start = start.clone();
                before.remove(at);
                let declaration =
                    before.iter().position(|stmt| matches!(stmt.kind, StmtKind::Declare(own) if own == index));
                counted.owns_index = declaration.map(|at| before.remove(at)).is_some();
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
        let first = if counted.start.mentions(counted.index) || calls_routine(&counted.start) {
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
