//! Resolves designators, aliases and pointers to the storage that they name.

use super::super::atoms::Function;
use super::super::overlap::root;
use super::super::polynomial::Polynomial;
use super::super::solver::Constraint;
use super::{Extent, Location, Object, Part, Time, Tracer, Value};
use crate::ir::{ArrayType, BinaryOp, Bound, DataItem, Expr, ExprKind, Layout, Subscript, SymbolId, Type};

/// An array, a pointer's target or a single object.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// Of the first element.
    pub location: Location,
    /// What subscripts do, in their order.
    axes: Vec<Axis>,
    /// For an element, the axes of its array, along which its address can be moved.
    home: Vec<Axis>,
    pub bound: Option<Time>,
}

#[derive(Clone, Debug, PartialEq)]
struct Axis {
    /// Which part of the path it moves, where that starts, and how far it goes for one step.
    part: usize,
    first: Polynomial,
    step: Polynomial,
    lower: Polynomial,
    extent: Polynomial,
    spill: Option<Spill>,
}

/// An axis that may be followed beyond the row or column that it started in.
#[derive(Clone, Debug, PartialEq)]
struct Spill {
    within: Extent,
    /// The parts of the path that are unknown once it is.
    parts: Vec<usize>,
}

impl View {
    pub fn of(object: Object) -> View {
        let location = Location { object, path: Vec::new(), pointer: None, pointer_depth: 0, vague: false };
        View { location, axes: Vec::new(), home: Vec::new(), bound: None }
    }

    fn push_axis(&mut self, lower: Polynomial, extent: Polynomial) {
        let part = self.location.path.len();
        self.location.path.push(Part::At(lower.clone()));
        self.axes.push(Axis { part, first: lower.clone(), step: 1.into(), lower, extent, spill: None });
    }

    fn position(&self, axis: &Axis) -> Polynomial {
        match self.location.path.get(axis.part) {
            Some(Part::At(position)) => position.clone(),
            _ => Polynomial::default(),
        }
    }

    fn advance(&mut self, axis: &Axis, steps: &Polynomial) {
        self.location.path[axis.part] = Part::At(&self.position(axis) + &(&axis.step * steps));
    }

    /// Gives up all but the first `parts` of the path.
    pub fn blur(&mut self, parts: usize) {
        self.location.path.truncate(parts);
        self.location.vague = true;
        self.axes.clear();
        self.home.clear();
    }

    pub fn is_array(&self) -> bool {
        !self.axes.is_empty()
    }

    /// Lets an axis run on from the current element, as a C pointer or an explicit-shape dummy does.
    fn continued(&self, axis: &Axis, parts: Vec<usize>) -> Axis {
        let last = &axis.first + &(&(&axis.extent + -1) * &axis.step);
        let spill = (parts.len() > 1).then(|| Spill { within: (axis.first.clone(), last), parts });
        Axis { spill: axis.spill.clone().or(spill), ..axis.clone() }
    }
}

impl<'a> Tracer<'a, '_> {
    pub(super) fn view(&mut self, expr: &'a Expr) -> View {
        match &expr.kind {
            ExprKind::Variable(symbol) => self.view_of_variable(*symbol),
            ExprKind::Index { base, subscripts } => {
                let mut view = if base.ty.is_pointer() { self.pointer(base) } else { self.view(base) };
                let subscripts = Vec::from_iter(subscripts.iter().map(|subscript| self.number(subscript)));
                self.index(&mut view, &subscripts);
                self.open(&mut view, &expr.ty);
                view
            }
            ExprKind::Section { base, subscripts } => self.section(base, subscripts),
            ExprKind::Member { base, field } => {
                let mut view = self.view(base);
                let Type::Record(record) = base.ty.element() else { return self.lost(expr) };
                let record = &self.unit.records[*record];
                let member = &record.fields[*field];
                let layout = member.ty.as_array().map(|array| array.layout);
                if record.is_union || member.bits.is_some() {
                    self.blur_elements(&mut view);
                } else if !view.location.vague {
                    view.location.path.push(Part::Field(*field));
                    view.home.clear();
                }
                if member.indirect || matches!(layout, Some(Layout::Pointer { .. })) {
                    view.location.pointer = Some(self.loaded(&view.location, &member.ty));
                    view.location.pointer_depth = view.location.path.len();
                }
                self.open(&mut view, &member.ty);
                view
            }
            _ => {
                self.value(expr);
                let mut view = self.lost(expr);
                view.location.pointer = view.location.pointer.filter(|_| root(expr).is_some());
                view
            }
        }
    }

    /// Storage about which nothing is known.
    pub(super) fn lost(&mut self, expr: &Expr) -> View {
        let mut named = None;
        expr.walk(&mut |part| named = named.or(part.as_variable()));
        let symbol = root(expr).or(named).unwrap_or(self.memory.nowhere);
        let mut view = View::of(Object { symbol, target: true });
        view.location.pointer = Some(self.fresh());
        view.blur(0);
        view
    }

    pub(super) fn view_of_variable(&mut self, symbol: SymbolId) -> View {
        if let Some(view) = self.memory.views.get(&symbol) {
            return view.clone();
        }
        let mut view = View::of(Object::variable(symbol));
        self.open(&mut view, &self.unit.symbols[symbol].ty);
        if view.is_array() {
            self.remember_shape(symbol, &view);
        }
        view
    }

    fn remember_shape(&mut self, symbol: SymbolId, view: &View) {
        let mut shape = Vec::from_iter(view.axes.iter().map(|a| (a.lower.clone(), &(&a.lower + &a.extent) + -1)));
        let mut row = self.unit.symbols[symbol].ty.indexed();
        while let Some(Type::Row { element, length }) = row {
            let length = self.declared_bound(length.as_deref()).unwrap_or_else(|| self.unchanging());
            shape.push((0.into(), &length + -1));
            row = Some(element);
        }
        self.trace.shapes.insert(symbol, shape);
        self.memory.views.insert(symbol, view.clone());
    }

    fn unchanging(&mut self) -> Polynomial {
        self.trace.atoms.fresh(Function::Fresh, Default::default()).into()
    }

    /// The value of a bound in a declaration outside the traced code, if it can still be had.
    fn declared_bound(&mut self, bound: Option<&'a Expr>) -> Option<Polynomial> {
        let bound = bound?;
        let unsteady = |part: &Expr| match part.kind {
            ExprKind::Variable(symbol) => {
                self.unit.symbols[symbol].constant().is_none() && !(self.setting.is_steady)(symbol)
            }
            _ => matches!(part.kind, ExprKind::Call { .. } | ExprKind::Index { .. } | ExprKind::Bound { .. }),
        };
        (!bound.any(&unsteady)).then(|| self.value_on_entry(bound))
    }

    /// Evaluates an expression with no call in it, and leaves no reference behind.
    fn value_on_entry(&mut self, expr: &'a Expr) -> Polynomial {
        let (state, references) = (std::mem::take(&mut self.state), self.trace.references.len());
        let value = self.number(expr);
        self.trace.references.truncate(references);
        self.state = state;
        value
    }

    /// The bounds of a data clause's entry. They were evaluated on entry to the traced code if `now`, or else earlier.
    pub(super) fn subarray(&mut self, item: &'a DataItem, now: bool) -> Option<Vec<Extent>> {
        let variable = item.variable.as_ref()?;
        let symbol = variable.base.as_variable()?;
        self.view_of_variable(symbol);
        let whole = self.trace.shapes.get(&symbol).cloned().unwrap_or_default();
        let mut extents = Vec::new();
        for (dimension, span) in variable.section.iter().enumerate() {
            let mut bound = |written: &'a Option<Expr>, declared: Option<&Polynomial>| match written {
                Some(bound) if now && !super::super::effects::has_call(bound) => Some(self.value_on_entry(bound)),
                Some(bound) => self.declared_bound(Some(bound)),
                None => declared.cloned(),
            };
            let (zero, declared) = (Polynomial::default(), whole.get(dimension));
            let first = bound(&span.first, Some(declared.map_or(&zero, |extent| &extent.0)));
            let last = bound(&span.last, declared.map(|extent| &extent.1));
            extents.push((first.unwrap_or_else(|| self.unchanging()), last.unwrap_or_else(|| self.unchanging())));
        }
        extents.extend(whole.into_iter().skip(extents.len()));
        Some(extents)
    }

    /// Adds the axes of an array type to the view of such an array.
    fn open(&mut self, view: &mut View, ty: &'a Type) {
        if view.location.vague {
            return;
        }
        match ty {
            Type::Row { length, .. } => {
                let extent = self.declared_bound(length.as_deref()).unwrap_or_else(|| self.unchanging());
                view.push_axis(0.into(), extent);
            }
            Type::Array(array) => {
                let whole = view.location.clone();
                for (dimension, declared) in array.dimensions.iter().enumerate() {
                    let [lower, upper] =
                        [(Bound::Lower, &declared.lower), (Bound::Upper, &declared.upper)].map(|(which, bound)| {
                            self.declared_bound(bound.as_ref()).unwrap_or_else(|| {
                                self.apply(
                                    Function::Bound(which, whole.object.symbol, dimension),
                                    super::storage::key(&whole),
                                )
                            })
                        });
                    view.push_axis(lower.clone(), &(&upper - &lower) + 1);
                }
            }
            _ => {}
        }
    }

    /// Gives an array that the traced code declares the bounds that it has here.
    pub(super) fn declare_array(&mut self, symbol: SymbolId) {
        let ty = &self.unit.symbols[symbol].ty;
        let mut view = View::of(Object::variable(symbol));
        match ty {
            Type::Array(array) => {
                self.bounds_here(array, &[]).into_iter().for_each(|(lower, extent)| view.push_axis(lower, extent));
            }
            _ => {
                ty.bounds().into_iter().for_each(|length| _ = self.value(length));
                self.open(&mut view, ty);
            }
        }
        self.memory.views.insert(symbol, view);
    }

    /// Lower bounds and extents, evaluated now. Those that are not declared come from `actual`.
    fn bounds_here(&mut self, array: &'a ArrayType, actual: &[Axis]) -> Vec<(Polynomial, Polynomial)> {
        let dimensions = array.dimensions.iter().enumerate().map(|(dimension, declared)| {
            let actual = actual.get(dimension);
            let lower = match (&declared.lower, actual, array.layout) {
                (Some(lower), ..) => self.number(lower),
                (None, Some(axis), Layout::Allocatable | Layout::Pointer { .. }) => axis.lower.clone(),
                _ => self.fresh(),
            };
            let extent = match (&declared.upper, actual) {
                (Some(upper), _) => &(&self.number(upper) - &lower) + 1,
                (None, Some(axis)) if array.layout != Layout::AssumedSize => axis.extent.clone(),
                _ => self.fresh(),
            };
            (lower, extent)
        });
        dimensions.collect()
    }

    /// Leaves unknown which of the elements of a view is meant, and which part of it.
    pub(super) fn blur_elements(&mut self, view: &mut View) {
        for axis in std::mem::take(&mut view.axes) {
            for part in axis.spill.map_or(vec![axis.part], |spill| spill.parts) {
                view.location.path[part] = Part::At(self.fresh());
            }
        }
        view.blur(usize::MAX);
    }

    /// Leaves unknown where in its array an element or a pointer leads.
    pub(super) fn blur_array(&mut self, view: &mut View) {
        if view.axes.is_empty() {
            view.axes = std::mem::take(&mut view.home);
        }
        self.blur_elements(view);
    }

    fn index(&mut self, view: &mut View, subscripts: &[Polynomial]) {
        if view.location.vague || view.axes.is_empty() && subscripts.iter().all(Polynomial::is_zero) {
            return;
        }
        if view.axes.len() != subscripts.len() {
            return view.blur(0);
        }
        let axes = view.axes.clone();
        axes.iter().zip(subscripts).for_each(|(axis, subscript)| view.advance(axis, &(subscript - &axis.lower)));
        let stays_inside = |axis: &Axis| {
            let position = view.position(axis);
            position.is_tame()
                && axis.spill.as_ref().is_none_or(|Spill { within: (first, last), .. }| {
                    self.proves(&Constraint::at_most(first, &position))
                        && self.proves(&Constraint::at_most(&position, last))
                })
        };
        if axes.iter().all(stays_inside) {
            view.home = std::mem::take(&mut view.axes);
        } else {
            self.blur_elements(view);
        }
    }

    fn section(&mut self, base: &'a Expr, subscripts: &'a [Subscript]) -> View {
        let mut view = self.view(base);
        let is_plain = view.axes.len() == subscripts.len() && view.axes.iter().all(|axis| axis.spill.is_none());
        if !is_plain {
            self.blur_elements(&mut view);
        }
        let mut axes = std::mem::take(&mut view.axes).into_iter();
        for subscript in subscripts {
            let (first, range) = match subscript {
                Subscript::At(at) => (self.number(at), None),
                Subscript::Range { first, last, step } => {
                    (self.number(first), Some((self.number(last), self.number(step))))
                }
            };
            let Some(axis) = axes.next() else { continue };
            view.advance(&axis, &(&first - &axis.lower));
            if let Some((last, step)) = range {
                let extent = if step == 1.into() { &(&last - &first) + 1 } else { self.fresh() };
                let (first, step) = (view.position(&axis), &axis.step * &step);
                view.axes.push(Axis { part: axis.part, first, step, lower: 1.into(), extent, spill: None });
            }
        }
        view
    }

    pub(super) fn bound(&mut self, which: Bound, array: &'a Expr, dimension: usize) -> Polynomial {
        let view = self.view(array);
        let Some(axis) = view.axes.get(dimension) else { return self.fresh() };
        match which {
            Bound::Lower => axis.lower.clone(),
            Bound::Upper => &(&axis.lower + &axis.extent) + -1,
            Bound::Extent => axis.extent.clone(),
        }
    }

    /// The view that a Fortran dummy array has of its actual argument.
    pub(super) fn associate(&mut self, mut view: View, dummy: &'a ArrayType) -> View {
        let is_element = view.axes.is_empty();
        let actual = if is_element { view.home.clone() } else { view.axes.clone() };
        let bounds = self.bounds_here(dummy, &actual);
        let in_sequence = matches!(dummy.layout, Layout::Explicit | Layout::AssumedSize);
        let rank = bounds.len();
        let lines_up = |(axis, (_, extent)): (&Axis, &(Polynomial, Polynomial))| {
            axis.extent == *extent && view.position(axis) == axis.first
        };
        let fits = (1..=actual.len()).contains(&rank)
            && if in_sequence { actual.iter().zip(&bounds).take(rank - 1).all(lines_up) } else { rank == actual.len() };
        if !fits {
            self.blur_array(&mut view);
            return view;
        }
        let mut axes = actual[..rank].to_vec();
        if rank < actual.len() {
            axes[rank - 1] = view.continued(&axes[rank - 1], actual.iter().map(|axis| axis.part).collect());
        }
        for (axis, (lower, extent)) in axes.iter_mut().zip(bounds) {
            (axis.first, axis.lower, axis.extent) = (view.position(axis), lower, extent);
        }
        View { axes, ..view }
    }

    /// C's `&`, or the decay of an array if `decays`.
    fn point_at(&mut self, mut view: View, decays: bool) -> View {
        if !decays {
            // The address of a row moves in steps of whole rows.
            view.location.path.truncate(view.axes.first().map_or(usize::MAX, |axis| axis.part));
            view.axes = std::mem::take(&mut view.home);
        }
        if let [axis] = &view.axes[..] {
            let rows = (0..=axis.part).rev().take_while(|part| matches!(view.location.path[*part], Part::At(_)));
            view.axes = vec![view.continued(axis, rows.collect())];
        }
        view.bound = view.bound.or(Some(self.clock));
        view
    }

    pub(super) fn address(&mut self, operand: &'a Expr) -> View {
        let view = self.view(operand);
        self.point_at(view, false)
    }

    pub(super) fn pointer(&mut self, expr: &'a Expr) -> View {
        match self.value(expr) {
            Value::Pointer(view) => view,
            Value::Number(identity) => {
                let mut view = self.lost(expr);
                view.location.path = vec![Part::At(identity.clone())];
                view.location.vague = false;
                self.pointee(view, Some(identity))
            }
        }
    }

    /// The target of the pointer that is stored at a location.
    pub(super) fn pointee(&mut self, mut view: View, identity: Option<Polynomial>) -> View {
        (view.location.pointer, view.location.pointer_depth) = (identity, view.location.path.len());
        if !view.location.vague {
            let extent = self.unchanging();
            view.push_axis(0.into(), extent);
        }
        view
    }

    pub(super) fn convert_pointer(&mut self, operand: &'a Expr, to: &Type) -> Value {
        let mut view = match &operand.ty {
            _ if matches!(operand.kind, ExprKind::Text(_)) => return Value::Number(self.fresh()),
            Type::Row { .. } => {
                let view = self.view(operand);
                self.point_at(view, true)
            }
            Type::Pointer(_) => self.pointer(operand),
            _ => return Value::Number(self.number(operand)),
        };
        if !self.same_layout(operand.ty.indexed(), to.indexed()) {
            view.blur(0);
        }
        Value::Pointer(view)
    }

    /// Whether two element types divide storage in the same way.
    pub(super) fn same_layout(&self, a: Option<&Type>, b: Option<&Type>) -> bool {
        match (a, b) {
            (Some(Type::Row { element: a, length: m }), Some(Type::Row { element: b, length: n })) => {
                let constant =
                    |length: &Option<Box<Expr>>| length.as_ref().and_then(|length| length.constant(self.unit));
                (m == n || constant(m).is_some() && constant(m) == constant(n)) && self.same_layout(Some(a), Some(b))
            }
            _ => a == b,
        }
    }

    pub(super) fn move_pointer(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Value {
        let (pointer, steps) = if left.ty.is_pointer() { (left, right) } else { (right, left) };
        let mut view = self.pointer(pointer);
        let steps = &self.number(steps) * if op == BinaryOp::Subtract { -1 } else { 1 };
        match view.axes.first().cloned() {
            Some(axis) if (&view.position(&axis) + &steps).is_tame() => view.advance(&axis, &steps),
            _ if view.location.vague => {}
            _ => view.blur(0),
        }
        Value::Pointer(view)
    }
}
