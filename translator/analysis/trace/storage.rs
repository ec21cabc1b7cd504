//! Records reads and writes, and keeps track of which values they change.

use super::super::atoms::Function;
use super::super::overlap::{holds_pointer, may_overlap, stored_type, types_may_alias};
use super::super::polynomial::Polynomial;
use super::super::solver::Constraint;
use super::views::View;
use super::{Location, Object, Part, Reference, Tracer, Value};
use crate::analysis::Effects;
use crate::ir::{Aliasing, Expr, Language, Place, SymbolId, Type};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

pub struct Memory {
    /// Of arrays, aliases and the dummy arguments of the calls being followed.
    pub views: HashMap<SymbolId, View>,
    /// Of what C pointers point at on entry.
    targets: HashMap<SymbolId, View>,
    /// An atom for the contents of each object that has been written.
    versions: BTreeMap<Object, Polynomial>,
    /// The same for all that a pointer of unknown target may reach.
    unknown_version: Polynomial,
    /// Stands for storage that no variable leads to.
    pub nowhere: SymbolId,
}

impl Default for Memory {
    fn default() -> Memory {
        Memory {
            views: HashMap::new(),
            targets: HashMap::new(),
            versions: BTreeMap::new(),
            unknown_version: Polynomial::default(),
            nowhere: SymbolId::from_raw(0.into()),
        }
    }
}

/// The operands of an atom that depends on a location.
pub fn key(location: &Location) -> Vec<Polynomial> {
    let parts = location.path.iter().map(|part| match part {
        Part::At(subscript) => subscript.clone(),
        Part::Field(field) => (*field as i128).into(),
    });
    parts.chain(location.pointer.clone()).collect()
}

impl<'a> Tracer<'a, '_> {
    /// The scalar that a location is, if its value is followed from statement to statement.
    fn followed(&self, location: &Location) -> Option<SymbolId> {
        let symbol = &self.unit.symbols[location.object.symbol];
        let has_one_name = symbol.ty.is_pointer() || matches!(symbol.aliasing, Aliasing::None | Aliasing::Target);
        let is_variable = !location.object.target && location.pointer.is_none() && symbol.ty.is_scalar();
        (is_variable && has_one_name).then_some(location.object.symbol)
    }

    pub(super) fn entry_value(&mut self, symbol: SymbolId) -> Value {
        let ty = &self.unit.symbols[symbol].ty;
        if ty.is_pointer() {
            let mut view = View::of(Object { symbol, target: true });
            view = self.memory.targets.get(&symbol).cloned().unwrap_or_else(|| self.pointee(view, None));
            self.memory.targets.insert(symbol, view.clone());
            return Value::Pointer(view);
        }
        let atom = self.trace.atoms.apply(Function::Entry(symbol), Vec::new());
        if matches!(ty, Type::Unsigned(_)) {
            self.trace.atoms[atom].facts = vec![Constraint::at_most(&0.into(), &atom.into())];
        }
        Value::Number(atom.into())
    }

    pub(super) fn current_value(&mut self, symbol: SymbolId) -> Value {
        match self.state.scalars.get(&symbol) {
            Some((value, _)) => (**value).clone(),
            None => self.entry_value(symbol),
        }
    }

    /// Changes what is known of a scalar, which is no assignment.
    pub(super) fn set_value(&mut self, name: SymbolId, value: Value) {
        let symbol = self.memory.views.get(&name).map_or(Some(name), |view| self.followed(&view.location));
        let Some(symbol) = symbol else { return };
        let since = self.state.scalars.get(&symbol).map_or(0, |(_, since)| *since);
        Rc::make_mut(&mut self.state.scalars).insert(symbol, (Rc::new(value), since));
    }

    pub(super) fn define(&mut self, symbol: SymbolId, value: Value) {
        Rc::make_mut(&mut self.state.scalars).insert(symbol, (Rc::new(value), self.clock));
    }

    pub(super) fn declare(&mut self, symbol: SymbolId) {
        let now = self.tick();
        self.memory.views.remove(&symbol);
        if self.calls.is_empty() {
            self.trace.declared.insert(symbol, now);
        } else {
            self.hidden.insert(symbol);
        }
        let unknown = self.fresh();
        let ty = &self.unit.symbols[symbol].ty;
        if ty.is_scalar() {
            ty.bounds().into_iter().for_each(|length| _ = self.value(length));
            return self.define(symbol, Value::Number(unknown));
        }
        self.memory.versions.insert(Object::variable(symbol), unknown);
        self.declare_array(symbol);
    }

    pub(super) fn alias(&mut self, name: SymbolId, target: &'a Expr) {
        let mut view = self.view(target);
        let now = self.tick();
        view.bound = view.bound.or(Some(now));
        self.trace.declared.insert(name, now);
        self.memory.views.insert(name, view);
    }

    fn record(
        &mut self,
        view: &View,
        expr: Option<&'a Expr>,
        ty: &'a Type,
        place: &'a Place,
    ) -> Option<&mut Reference<'a>> {
        let time = self.tick();
        let location = &view.location;
        let symbol = location.object.symbol;
        let is_own = self.hidden.contains(&symbol) || self.unit.symbols[symbol].constant().is_some();
        if self.state.dead || is_own && location.pointer.is_none() {
            return None;
        }
        self.trace.references.push(Reference {
            location: location.clone(),
            expr,
            ty,
            place: self.call_site.unwrap_or(place),
            in_call: !self.calls.is_empty(),
            write: false,
            stored: None,
            atomic: expr.is_some() && self.atomic == expr,
            in_condition: self.in_condition,
            update: self.update.as_ref().filter(|update| expr.is_some_and(|e| update.covers(e))).map(|u| u.op),
            time,
            scope: self.scope,
            guard: self.state.guard,
            since: self.followed(location).and_then(|s| self.state.scalars.get(&s)).map_or(0, |(_, since)| *since),
            bound: view.bound,
            owner: self.owners.iter().rev().find(|owner| owner.0 == location.object).map_or(0, |owner| owner.1),
        });
        self.trace.references.last_mut()
    }

    pub(super) fn load(&mut self, expr: &'a Expr) -> Value {
        if let Some(constant) = expr.as_variable().and_then(|symbol| self.unit.symbols[symbol].constant())
            && expr.ty.is_scalar()
        {
            return expr.constant(self.unit).map_or_else(|| self.value(constant), |known| Value::Number(known.into()));
        }
        let mut view = self.view(expr);
        if view.is_array() {
            self.blur_elements(&mut view);
        }
        self.record(&view, Some(expr), &expr.ty, &expr.place);
        let is_shared = self.atomic == Some(expr);
        if let Some(symbol) = self.followed(&view.location).filter(|_| !view.location.vague && !is_shared) {
            return self.current_value(symbol);
        }
        let value = if is_shared { self.fresh() } else { self.loaded(&view.location, &expr.ty) };
        if expr.ty.is_pointer() {
            view.location.object.target |= self.followed(&view.location).is_some();
            let is_own_row = self.is_in_own_table(&view.location) && !is_shared;
            return Value::Pointer(self.pointee(view, (!is_own_row).then_some(value)));
        }
        Value::Number(value)
    }

    /// Whether a location holds a `restrict` pointer to a row, which its subscripts therefore tell from all others.
    fn is_in_own_table(&self, location: &Location) -> bool {
        let symbol = location.object.symbol;
        self.unit.symbols[symbol].has_own_rows
            && location.object.target
            && location.pointer.is_none()
            && !location.vague
            && location.path.iter().all(|part| matches!(part, Part::At(_)))
            && !self.trace.escaped.variables.contains(&symbol)
    }

    /// The value at a location: the same atom until something may have written it.
    pub(super) fn loaded(&mut self, location: &Location, ty: &Type) -> Polynomial {
        if location.vague {
            return self.fresh();
        }
        let object = location.object;
        let mut versions = Vec::from_iter(self.memory.versions.get(&object).cloned());
        if location.pointer.is_some() || self.trace.is_reachable(object) {
            let overlaps = |other: &Object| match location.pointer {
                Some(_) => {
                    self.trace.is_reachable(*other)
                        && types_may_alias(self.unit, ty, stored_type(&self.unit.symbols[other.symbol].ty))
                }
                None => may_overlap(self.unit, object.symbol, other.symbol),
            };
            let others = self.memory.versions.iter().filter(|(other, _)| overlaps(other));
            versions.extend(others.map(|(_, version)| version.clone()).chain([self.memory.unknown_version.clone()]));
        }
        // Atoms are numbered in the order of their making, so the greatest is the latest.
        let mut operands = key(location);
        operands.push(versions.into_iter().max().unwrap_or_default());
        let atom = self.trace.atoms.apply(Function::Load(object.symbol), operands);
        if matches!(ty, Type::Unsigned(_)) {
            self.trace.atoms[atom].facts = vec![Constraint::at_most(&0.into(), &atom.into())];
        }
        atom.into()
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Value) {
        let mut view = self.view(target);
        if view.is_array() {
            view.location.path.truncate(if target.as_variable().is_some() && view.bound.is_none() {
                0
            } else {
                usize::MAX
            });
            if !view.location.path.is_empty() {
                self.blur_elements(&mut view);
            }
        }
        self.store(&view, value, Some(target), &target.ty, &target.place);
    }

    pub(super) fn assign_index(&mut self, index: SymbolId, value: Polynomial, place: &'a Place) {
        let view = self.view_of_variable(index);
        self.store(&view, Value::Number(value), None, &self.unit.symbols[index].ty, place);
    }

    fn store(&mut self, view: &View, value: Value, expr: Option<&'a Expr>, ty: &'a Type, place: &'a Place) {
        let stored = if let Value::Number(number) = &value { Some(number.clone()) } else { None };
        if let Some(reference) = self.record(view, expr, ty, place) {
            (reference.write, reference.stored) = (true, stored);
        }
        match (self.followed(&view.location), value) {
            (Some(_), _) if view.location.vague => self.clobber(&view.location),
            (Some(symbol), Value::Pointer(mut target)) => {
                target.bound = target.bound.or(Some(self.clock));
                self.define(symbol, Value::Pointer(target));
            }
            (Some(symbol), number) => self.define(symbol, number),
            (None, _) => self.clobber(&view.location),
        }
    }

    /// Reads, and perhaps writes, some part of what a view reaches.
    pub(super) fn use_anyhow(&mut self, mut view: View, expr: &'a Expr, write: bool) {
        self.blur_array(&mut view);
        let ty = stored_type(&expr.ty);
        self.record(&view, Some(expr), ty, &expr.place);
        if write {
            let unknown = Value::Number(self.fresh());
            self.store(&view, unknown, Some(expr), ty, &expr.place);
        }
    }

    /// Forgets what was known of the value at a location.
    fn clobber(&mut self, location: &Location) {
        let unknown = self.fresh();
        if let Some(symbol) = self.followed(location) {
            return self.set_value(symbol, Value::Number(unknown));
        }
        self.memory.versions.insert(location.object, unknown);
        if location.pointer.is_some() {
            self.clobber_unknown();
        }
    }

    fn clobber_unknown(&mut self) {
        self.memory.unknown_version = self.fresh();
        for symbol in self.trace.escaped.addressed.clone() {
            let unknown = Value::Number(self.fresh());
            if self.unit.symbols[symbol].ty.is_scalar() {
                self.set_value(symbol, unknown);
            }
        }
    }

    /// Forgets all that code with these effects may change.
    pub(super) fn forget(&mut self, effects: &Effects) {
        let mut anywhere = effects.writes_unknown;
        for symbol in &effects.contents_written {
            let ty = &self.unit.symbols[*symbol].ty;
            let mut view = self.view_of_variable(*symbol);
            anywhere |= holds_pointer(self.unit, ty.indexed().unwrap_or(ty)) && self.unit.language == Language::C;
            anywhere |= holds_pointer(self.unit, ty) && self.unit.language == Language::Fortran;
            if ty.is_pointer() {
                match self.followed(&view.location).map(|pointer| self.current_value(pointer)) {
                    Some(Value::Pointer(target)) => view = target,
                    _ => {
                        anywhere = true;
                        continue;
                    }
                }
            }
            self.clobber(&view.location);
        }
        for symbol in &effects.values_written {
            let view = self.view_of_variable(*symbol);
            self.clobber(&view.location);
        }
        if anywhere {
            self.clobber_unknown();
        }
    }
}
