//! Trip counts, exact where they are constants and otherwise as a launcher can estimate them.

use super::planner::Planner;
use crate::analysis::Symbols;
use crate::ir::*;
use std::collections::BTreeMap;

pub fn constant(unit: &Unit, counted: &Loop) -> Option<u64> {
    let (start, step) = (counted.start.constant(unit)?, counted.step.constant(unit)?);
    let last = counted.limit.constant(unit)? + counted.end.offset();
    (last - start + step).checked_div(step)?.max(0).try_into().ok()
}

/// The first value, the last and, unless it is 1, the step: the arguments of the runtime's range helpers.
pub fn range_arguments(unit: &Unit, counted: &Loop) -> Vec<Expr> {
    let beside = |name| Expr::intrinsic(name, vec![counted.limit.clone()], Type::LONG, &counted.limit.place);
    let last = match counted.end {
        LoopEnd::Inclusive => counted.limit.clone(),
        LoopEnd::Below => beside("below"),
        LoopEnd::Above => beside("above"),
    };
    let step = Some(counted.step.clone()).filter(|step| step.constant(unit) != Some(1));
    [counted.start.clone(), last].into_iter().chain(step).collect()
}

pub fn range_call(unit: &Unit, name: &str, counted: &Loop) -> Expr {
    Expr::intrinsic(name, range_arguments(unit, counted), Type::LONG, &counted.start.place)
}

/// Whether a launcher can safely evaluate `expr` ahead of a kernel that gives values to `inner`.
pub fn known_at_launch(planner: &Planner, expr: &Expr, inner: &Symbols) -> bool {
    let may_trap = |part: &Expr| {
        matches!(&part.kind, ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, divisor)
            if part.ty.is_integer() && divisor.constant(planner.unit).is_none())
    };
    planner.host_can_evaluate(expr) && expr.named().is_disjoint(inner) && !expr.any(&may_trap)
}

/// The most iterations that a loop is likely to have, inside the `outer` loops.
pub fn estimate(planner: &Planner, counted: &Loop, outer: &[&Loop], inner: &Symbols) -> Expr {
    let exact = range_call(planner.unit, "trips", counted);
    let mut ends = [exact.clone(), exact];
    for around in outer.iter().rev() {
        for (estimate, end) in ends.iter_mut().zip([&around.start, &around.limit]) {
            *estimate = at_index(planner.unit, estimate, around.index, end);
        }
    }
    let [at_start, at_limit] = ends;
    if let Some(offset) = fixed_length(planner.unit, counted) {
        Expr::int(offset, Type::LONG, &at_start.place)
    } else if !known_at_launch(planner, &at_start, inner) || !known_at_launch(planner, &at_limit, inner) {
        many(&at_start.place)
    } else if at_start == at_limit {
        at_start
    } else {
        Expr::binary(BinaryOp::Max, at_start, at_limit)
    }
}

/// An expression for one value of an index, with the sums of literals that this makes worked out.
pub fn at_index(unit: &Unit, expr: &Expr, index: SymbolId, value: &Expr) -> Expr {
    let mut result = expr.clone();
    result.substitute(&BTreeMap::from([(index, value.clone())]));
    result.rewrite(&mut |part| {
        if let Some(number) = part.constant(unit).filter(|_| part.named().is_empty()) {
            part.kind = ExprKind::Int(number);
        }
    });
    result
}

pub fn many(place: &Place) -> Expr {
    Expr::intrinsic("many", Vec::new(), Type::LONG, place)
}

/// The length of a loop such as `do i = k, k + 3`.
fn fixed_length(unit: &Unit, counted: &Loop) -> Option<i128> {
    match &counted.limit.kind {
        ExprKind::Binary(BinaryOp::Add, from, length) if **from == counted.start => Some(length.constant(unit)? + 1),
        _ => None,
    }
    .filter(|_| counted.start.constant(unit).is_none())
}

pub fn product(factors: impl IntoIterator<Item = Expr>, place: &Place) -> Expr {
    let mut factors: Vec<Expr> = factors.into_iter().map(|factor| factor.convert(&Type::LONG)).collect();
    if let Some(unknown) = factors.iter().position(|factor| *factor == many(place)) {
        return factors.swap_remove(unknown);
    }
    factors
        .into_iter()
        .reduce(|a, b| Expr::binary(BinaryOp::Multiply, a, b))
        .unwrap_or_else(|| Expr::int(1, Type::LONG, place))
}

/// The number of elements of an array type, if all its bounds are known.
pub fn element_count(ty: &Type, place: &Place) -> Option<Expr> {
    let mut extents = Vec::new();
    let mut level = ty;
    while let Type::Row { element, length } = level {
        extents.push((**length.as_ref()?).clone());
        level = element;
    }
    for dimension in ty.as_array().iter().flat_map(|array| &array.dimensions) {
        let (lower, upper) = (dimension.lower.clone()?, dimension.upper.clone()?);
        extents.push(Expr::intrinsic("trips", vec![lower, upper], Type::LONG, place));
    }
    Some(product(extents, place))
}

pub fn constant_count(unit: &Unit, ty: &Type) -> Option<i128> {
    match ty {
        Type::Row { element, length } => length.as_ref()?.constant(unit)?.checked_mul(constant_count(unit, element)?),
        Type::Array(array) if array.layout == Layout::Explicit => {
            array.dimensions.iter().try_fold(1i128, |count, d| {
                count.checked_mul((d.upper.as_ref()?.constant(unit)? - d.lower.as_ref()?.constant(unit)? + 1).max(0))
            })
        }
        Type::Array(_) => None,
        _ => Some(1),
    }
}
