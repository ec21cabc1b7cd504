//! Array values, held as the expression of one element, and the loops that run over them.
//!
//! In that expression a *position* stands wherever a subscript varies: `first + step * p`, where `p` counts the
//! elements along one axis of the value from zero. Making a loop puts its index in place of `p`.

use super::linear::{add, as_literal, combine, integers, literal, multiply, offset, subtract};
use crate::front::fortran::Lowering;
use crate::ir::{ArrayType, BinaryOp, Bound, Dimension, Expr, ExprKind, Layout, Loop, LoopEnd, Place};
use crate::ir::{Stmt, StmtKind, Storage, SymbolId, Type, rewrite_exprs};
use std::sync::Arc;

const POSITION: &str = "#position";

#[derive(Clone)]
pub struct Value {
    /// The value itself if it is a scalar, and otherwise one element.
    pub expr: Expr,
    pub axes: Vec<Axis>,
    /// Statements to run for each element, before `expr` is evaluated.
    pub setup: Vec<Stmt>,
    /// The variable or the section, if an array value is one.
    pub array: Option<Expr>,
    /// The length of a character value, if it is less than its type's at run time. Blanks fill the rest.
    pub length: Option<Expr>,
    /// Whether it is written as a variable or a part of one, which `(x)` and `real(x)` are not.
    pub is_designator: bool,
}

/// The subscripts that a loop over one dimension of a value had best take.
#[derive(Clone, PartialEq)]
pub struct Axis {
    pub first: Expr,
    pub last: Expr,
    pub step: Expr,
}

impl From<Expr> for Value {
    fn from(expr: Expr) -> Value {
        Value { expr, axes: Vec::new(), setup: Vec::new(), array: None, length: None, is_designator: false }
    }
}

impl Value {
    pub fn rank(&self) -> usize {
        self.axes.len()
    }

    pub fn map(self, change: impl FnOnce(Expr) -> Expr) -> Value {
        Value { expr: change(self.expr), array: None, ..self }
    }

    /// The element whose position along each axis is given. Axes are left as they are.
    pub fn at(mut self, positions: &[Expr]) -> Value {
        self.expr.rewrite(&mut |part| place_at(part, positions));
        rewrite_exprs(&mut self.setup, &mut |part| place_at(part, positions));
        Value { array: None, ..self }
    }
}

impl Axis {
    pub fn between(first: Expr, last: Expr) -> Axis {
        Axis { step: literal(1, &first.place), first, last }
    }

    pub fn up_to(last: Expr) -> Axis {
        Axis::between(literal(1, &last.place), last)
    }

    pub fn is_dense(&self) -> bool {
        as_literal(&self.step) == Some(1)
    }

    /// The number of elements, or anything below one if there are none.
    pub fn count(&self) -> Expr {
        if let ExprKind::Bound { which: Bound::Upper, array, dimension } = &self.last.kind {
            let lower = array.ty.as_array().and_then(|ty| ty.dimensions[*dimension].lower.as_ref());
            let is_whole = self.first == bound(Bound::Lower, array, *dimension)
                || (as_literal(&self.first) == Some(1) && lower == Some(&self.first));
            if is_whole && self.is_dense() {
                return bound(Bound::Extent, array, *dimension);
            }
        }
        let sign = if as_literal(&self.step).is_some_and(|step| step < 0) { -1 } else { 1 };
        let span = combine(&[(&self.last, sign), (&self.first, -sign), (&self.step, sign)]);
        let stride = combine(&[(&self.step, sign)]);
        if as_literal(&stride) == Some(1) { span } else { integers(BinaryOp::Divide, &span, &stride) }
    }

    /// The subscript of this axis, if it is the value's axis `number`.
    pub fn subscript(&self, number: usize) -> Expr {
        let arguments = vec![literal(number as i128, &self.first.place), self.first.clone(), self.step.clone()];
        super::intrinsic(POSITION, arguments, Type::LONG, &self.first.place)
    }
}

/// Counts along an axis from zero.
pub fn position(number: usize, place: &Place) -> Expr {
    Axis::between(literal(0, place), literal(0, place)).subscript(number)
}

fn as_position(expr: &Expr) -> Option<(usize, &Expr, &Expr)> {
    match &expr.kind {
        ExprKind::Intrinsic { name, arguments } if name == POSITION => {
            Some((as_literal(&arguments[0])? as usize, &arguments[1], &arguments[2]))
        }
        _ => None,
    }
}

/// Keeps the type of an expression of positions, whatever takes their place.
pub fn held_as(expr: Expr, ty: &Type) -> Expr {
    let place = expr.place.clone();
    Expr::new(ExprKind::Convert(Box::new(expr)), ty.clone(), &place)
}

pub fn has_position(expr: &Expr) -> bool {
    expr.any(&|part| as_position(part).is_some())
}

/// A position is a `long`. What takes its place may be narrower, so the arithmetic around it is typed anew.
fn place_at(part: &mut Expr, positions: &[Expr]) {
    if let Some((number, first, step)) = as_position(part) {
        let Some(new) = positions.get(number) else { return };
        *part = match as_position(new) {
            Some((number, zero, one)) if (as_literal(zero), as_literal(one)) == (Some(0), Some(1)) => {
                Axis { first: first.clone(), last: first.clone(), step: step.clone() }.subscript(number)
            }
            _ => add(first, &multiply(step, new)),
        };
    } else if let ExprKind::Binary(op, left, right) = &part.kind
        && left.ty != right.ty
        && left.ty.is_integer()
        && right.ty.is_integer()
        && !matches!(op, BinaryOp::Power | BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
    {
        *part = match op {
            BinaryOp::Add => add(left, right),
            BinaryOp::Subtract => subtract(left, right),
            _ => integers(*op, left, right),
        };
    } else {
        match &mut part.kind {
            ExprKind::Binary(BinaryOp::Add, left, right)
                if as_literal(right).is_some()
                    && matches!(&left.kind, ExprKind::Binary(_, _, inner) if as_literal(inner).is_some()) =>
            {
                *part = add(left, right);
            }
            ExprKind::Binary(op, left, _) if !op.is_comparison() => part.ty = left.ty.clone(),
            ExprKind::Unary(_, operand) => part.ty = operand.ty.clone(),
            ExprKind::Convert(operand) if operand.ty == part.ty && !has_position(operand) => {
                *part = (**operand).clone()
            }
            _ => {}
        }
    }
}

pub fn bound(which: Bound, array: &Expr, dimension: usize) -> Expr {
    Expr::new(ExprKind::Bound { which, array: Box::new(array.clone()), dimension }, Type::LONG, &array.place)
}

pub fn element(array: Expr, subscripts: Vec<Expr>) -> Expr {
    let (ty, place) = (array.ty.element().clone(), array.place.clone());
    Expr::new(ExprKind::Index { base: Box::new(array), subscripts }, ty, &place)
}

pub fn array_of(element: Type, extents: impl IntoIterator<Item = Expr>) -> Type {
    let dimension = |extent: Expr| Dimension { lower: Some(literal(1, &extent.place)), upper: Some(extent) };
    let dimensions = extents.into_iter().map(dimension).collect();
    Type::Array(Arc::new(ArrayType { element, dimensions, layout: Layout::Explicit }))
}

impl Lowering<'_> {
    /// All subscripts of one dimension of an array. Declared bounds that may have changed since are not used.
    pub fn whole_axis(&self, array: &Expr, dimension: usize) -> Axis {
        let declared = array.ty.as_array().map(|ty| &ty.dimensions[dimension]);
        let fixed = |bound: &Option<Expr>| bound.clone().filter(|bound| self.known(bound).is_some());
        match declared.map_or((None, None), |declared| (fixed(&declared.lower), fixed(&declared.upper))) {
            (Some(lower), Some(upper)) => Axis::between(lower, upper),
            (Some(lower), None) if as_literal(&lower) == Some(1) => {
                Axis::between(lower, bound(Bound::Upper, array, dimension))
            }
            (Some(lower), None) => {
                Axis::between(lower.clone(), offset(&add(&bound(Bound::Extent, array, dimension), &lower), -1))
            }
            (None, _) => Axis::between(bound(Bound::Lower, array, dimension), bound(Bound::Upper, array, dimension)),
        }
    }

    /// The value of a variable or a part of one, which may be an array.
    pub fn whole(&self, designator: Expr) -> Value {
        let Some(ty) = designator.ty.as_array() else { return designator.into() };
        let axes: Vec<Axis> =
            (0..ty.dimensions.len()).map(|dimension| self.whole_axis(&designator, dimension)).collect();
        let subscripts = axes.iter().enumerate().map(|(number, axis)| axis.subscript(number)).collect();
        Value { axes, array: Some(designator.clone()), ..element(designator, subscripts).into() }
    }

    /// The number of elements along an axis, which is never negative.
    pub fn extent(&self, axis: &Axis) -> Expr {
        let count = axis.count();
        match self.known(&count) {
            Some(known) if known < 0 => literal(0, &count.place),
            Some(_) => count,
            None if matches!(count.kind, ExprKind::Bound { .. }) => count,
            None => integers(BinaryOp::Max, &count, &literal(0, &count.place)),
        }
    }

    pub fn counted_loop(
        &mut self,
        index: SymbolId,
        axis: Axis,
        body: Vec<Stmt>,
        concurrent: bool,
        place: &Place,
    ) -> Stmt {
        let ty = &self.unit.symbols[index].ty;
        let [start, limit, step] = [axis.first, axis.last, axis.step].map(|bound| super::converted(bound, ty));
        let (id, end) = (self.unit.new_loop(), LoopEnd::Inclusive);
        let counted = Loop { id, index, owns_index: true, start, limit, end, step, body, directive: None, concurrent };
        Stmt::new(StmtKind::Loop(Box::new(counted)), place)
    }

    /// A new index for a loop along an axis, its range, and the position that it stands for.
    pub fn index_along(&mut self, axis: &Axis, number: usize, place: &Place) -> (SymbolId, Axis, Expr) {
        let range = if axis.is_dense() { axis.clone() } else { Axis::up_to(axis.count()) };
        let ty = if range.first.ty == Type::LONG || range.last.ty == Type::LONG { Type::LONG } else { Type::INT };
        let (index, variable) = self.new_variable(&format!("i{}", number + 1), ty, Storage::Temporary, place);
        let position = subtract(&variable, &range.first);
        (index, range, position)
    }

    /// Runs statements for each position, with the outermost loop over the last axis.
    pub fn over(&mut self, axes: &[Axis], mut body: Vec<Stmt>, concurrent: bool, place: &Place) -> Vec<Stmt> {
        let indices: Vec<_> =
            axes.iter().enumerate().map(|(number, axis)| self.index_along(axis, number, place)).collect();
        let positions: Vec<Expr> = indices.iter().map(|(_, _, position)| position.clone()).collect();
        rewrite_exprs(&mut body, &mut |part| place_at(part, &positions));
        for (index, range, _) in indices {
            body = vec![self.counted_loop(index, range, body, concurrent, place)];
        }
        body
    }

    /// Makes a variable for the rest of the statement list.
    pub fn temporary(&mut self, name: &str, ty: Type, place: &Place) -> Expr {
        let (symbol, variable) = self.new_variable(name, ty, Storage::Temporary, place);
        self.pending.push(Stmt::new(StmtKind::Declare(symbol), place));
        variable
    }

    pub fn temporary_like(&mut self, name: &str, element: Type, axes: &[Axis], place: &Place) -> Value {
        if axes.is_empty() {
            return self.temporary(name, element, place).into();
        }
        let ty = array_of(element, axes.iter().map(|axis| self.extent(axis)));
        let array = self.temporary(name, ty, place);
        self.whole(array)
    }

    /// Evaluates a scalar or an array now, into a temporary.
    pub fn stored(&mut self, name: &str, value: Value) -> Value {
        let place = value.expr.place.clone();
        let copy = self.temporary_like(name, value.expr.ty.clone(), &value.axes, &place);
        let mut body = value.setup;
        body.push(Stmt::assign(copy.expr.clone(), value.expr));
        let loops = self.over(&value.axes, body, true, &place);
        self.pending.extend(loops);
        Value { length: value.length, ..copy }
    }

    /// A value whose elements cost little to evaluate again.
    pub fn repeatable(&mut self, value: Value) -> Value {
        if value.setup.is_empty() && !super::has_call(&value.expr) { value } else { self.stored("value", value) }
    }

    /// The type of a name that stands for a value.
    pub fn alias_type(&self, value: &Value, element: Type, layout: Layout) -> Type {
        let dimensions = match value.array.as_ref().and_then(|array| array.ty.as_array()) {
            Some(array) => {
                let fixed = |bound: &Option<Expr>| bound.clone().filter(|bound| self.known(bound).is_some());
                array
                    .dimensions
                    .iter()
                    .map(|dimension| Dimension { lower: fixed(&dimension.lower), upper: None })
                    .collect()
            }
            None => vec![Dimension { lower: Some(literal(1, &value.expr.place)), upper: None }; value.rank()],
        };
        if value.axes.is_empty() { element } else { Type::Array(Arc::new(ArrayType { element, dimensions, layout })) }
    }
}
