//! MAXLOC, MINLOC and FINDLOC.

use super::intrinsics::Reference;
use super::linear::{add, integers, literal, multiply, offset};
use super::reductions::{Operands, extreme};
use super::value::{held_as, position};
use super::{Value, converted, has_call, intrinsic, select, zero};
use crate::front::fortran::stmt::guarded;
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{BinaryOp, Expr, ExprKind, Place, Stmt, Type, UnaryOp};

/// An array with no more elements than this is searched in one pass.
const FEW_ELEMENTS: i128 = 64;

struct Search {
    /// `Max` or `Min`; `None` if the elements say whether they are the one.
    wanted: Option<BinaryOp>,
    back: bool,
    /// Of the subscripts.
    ty: Type,
    place: Place,
}

/// Whether an expression has the same bits wherever it is evaluated. A multiply-add may be fused in one place only.
fn is_reproducible(expr: &Expr) -> bool {
    let is_inexact = |part: &Expr| matches!(part.ty, Type::Real(_) | Type::Complex(_));
    let multiplies = |part: &Expr| match &part.kind {
        ExprKind::Binary(op, ..) => matches!(op, BinaryOp::Multiply | BinaryOp::Divide | BinaryOp::Power),
        ExprKind::Intrinsic { name, .. } => name != "abs",
        _ => false,
    } && is_inexact(part);
    let adds = |part: &Expr| match &part.kind {
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, ..) => is_inexact(part),
        _ => matches!(part.ty, Type::Complex(_)),
    };
    !(has_call(expr) || (expr.any(&multiplies) && expr.any(&adds)))
}

impl<'a> Lowering<'a> {
    pub(super) fn location(&mut self, operands: Operands, mut reference: Reference<'a>) -> Lowered<Value> {
        let (place, ty) = (reference.text.place(), self.integer_result(&reference)?);
        let back = reference.optional("back").map_or(Some(0), |back| self.known(&back.expr));
        let wanted = match reference.name {
            "maxloc" => Some(BinaryOp::Max),
            "minloc" => Some(BinaryOp::Min),
            _ => None,
        };
        let search = Search { wanted, back: back.ok_or_else(|| reference.wrong())? != 0, ty, place };
        let Operands { value, mask, along } = &operands;
        let size = value.axes.iter().try_fold(1i128, |size, axis| size.checked_mul(self.known(&axis.count())?));
        let can_repeat = value.setup.is_empty()
            && matches!(value.expr.ty, Type::Int(_) | Type::Real(_))
            && mask.iter().chain([&value.expr]).all(is_reproducible);
        let has_dim = along.is_some();
        if size.is_some_and(|size| size <= FEW_ELEMENTS)
            || (has_dim && value.rank() > 1)
            || (wanted.is_some() && !can_repeat)
        {
            return self.search_in_order(operands, &search);
        }
        let mut found = self.search_by_reductions(operands, &search);
        if has_dim {
            return Ok(found.swap_remove(0).into());
        }
        let list = self.list_of("locations", found, &search.ty, &search.place);
        Ok(self.whole(list))
    }

    /// Finds the best value and then where it is, in loops that can run in parallel. Gives the subscripts.
    fn search_by_reductions(&mut self, mut operands: Operands, search: &Search) -> Vec<Expr> {
        let Search { wanted, back, ty, place } = search;
        operands.along = None;
        let (element, axes) = (operands.value.expr.clone(), operands.value.axes.clone());
        let extents: Vec<Expr> = axes.iter().map(|axis| converted(self.extent(axis), &Type::LONG)).collect();
        let mut positions = (0..axes.len()).rev().map(|number| (number, held_as(position(number, place), &Type::LONG)));
        let last = positions.next().map_or(literal(0, place), |(_, last)| last);
        let counted = positions.fold(last, |outer, (number, own)| add(&multiply(&outer, &extents[number]), &own));
        let counted = held_as(counted, &Type::LONG);

        let mut is_it = element.clone();
        if let Some(op) = *wanted {
            let worst = intrinsic(format!("{op:?}::identity"), Vec::new(), element.ty.clone(), place);
            let best = self.stored("best", worst.into()).expr;
            let step = Stmt::assign(best.clone(), Expr::binary(op, best.clone(), element.clone()));
            self.reduce(operands.clone(), Vec::new(), vec![step], best.clone());
            is_it = Expr::binary(BinaryOp::Equal, element.clone(), best);
        }
        let mut keep = |name, op| {
            let none = extreme(op, &Type::LONG, place);
            let kept = self.stored(name, none.clone().into()).expr;
            let step = Stmt::assign(kept.clone(), Expr::binary(op, kept.clone(), counted.clone()));
            (Expr::binary(BinaryOp::NotEqual, kept.clone(), none), kept, step)
        };
        let (is_found, found, step) = keep("found", if *back { BinaryOp::Max } else { BinaryOp::Min });
        let (mut body, mut otherwise) = (guarded(Some(is_it), vec![step]), Expr::int(-1, Type::LONG, place));
        // If every element is a NaN, the first is taken.
        if wanted.is_some() && matches!(element.ty, Type::Real(_)) {
            let (is_any, first, step) = keep("first", BinaryOp::Min);
            body.push(step);
            otherwise = select(is_any, first, otherwise);
        }
        self.reduce(operands, Vec::new(), body, found.clone());

        let mut rest = self.stored("element", select(is_found, found, otherwise).into()).expr;
        let exists = Expr::binary(BinaryOp::GreaterEqual, rest.clone(), zero(&Type::LONG, place));
        let mut subscripts = Vec::new();
        for (number, extent) in extents.iter().enumerate() {
            let own =
                if number + 1 < extents.len() { integers(BinaryOp::Remainder, &rest, extent) } else { rest.clone() };
            let subscript = select(exists.clone(), converted(offset(&own, 1), ty), zero(ty, place));
            subscripts.push(self.stored("location", subscript.into()).expr);
            rest = integers(BinaryOp::Divide, &rest, extent);
        }
        subscripts
    }

    fn search_in_order(&mut self, operands: Operands, search: &Search) -> Lowered<Value> {
        let (&Search { wanted, back, .. }, ty, place) = (search, search.ty.clone(), search.place.clone());
        let numbers: Vec<usize> = operands.along.map_or((0..operands.value.rank()).collect(), |along| vec![along]);
        let element = operands.value.expr.clone();
        let (before, (found, best)) = self.apart(|this| {
            let start = |this: &mut Self, name, ty: &Type| this.stored(name, zero(ty, &place).into()).expr;
            let found: Vec<Expr> = numbers.iter().map(|_| start(this, "location", &ty)).collect();
            Ok((found, wanted.is_some().then(|| start(this, "best", &element.ty))))
        })?;
        let is_first = Expr::binary(BinaryOp::Equal, found[0].clone(), zero(&ty, &place));
        let mut body: Vec<Stmt> = found
            .iter()
            .zip(&numbers)
            .map(|(found, &number)| Stmt::assign(found.clone(), held_as(offset(&position(number, &place), 1), &ty)))
            .collect();
        let is_better = match best {
            None if back => element,
            None => Expr::binary(BinaryOp::And, is_first, element),
            Some(best) => {
                let ops = if back {
                    [BinaryOp::GreaterEqual, BinaryOp::LessEqual]
                } else {
                    [BinaryOp::Greater, BinaryOp::Less]
                };
                let mut beats =
                    Expr::binary(ops[usize::from(wanted == Some(BinaryOp::Min))], element.clone(), best.clone());
                if let Type::Real(_) = best.ty {
                    // Any number beats a NaN.
                    let is_nan = |value: &Expr| intrinsic("ieee_is_nan", vec![value.clone()], Type::Bool, &place);
                    beats = select(is_nan(&best), Expr::unary(UnaryOp::Not, is_nan(&element)), beats);
                }
                body.push(Stmt::assign(best, element));
                Expr::binary(BinaryOp::Or, is_first, beats)
            }
        };
        let has_dim = operands.along.is_some();
        let first = self.reduce(operands, before, guarded(Some(is_better), body), found[0].clone());
        if has_dim {
            return Ok(first);
        }
        let list = self.list_of("locations", found, &ty, &place);
        Ok(self.whole(list))
    }
}
