//! Chooses elements that are within bounds, and that no other iteration of an asserted loop writes.

use super::Generator;
use super::scope::{Index, Order, Pin, Scope, View};
use crate::language::{Dimension, Extent, Range, Type, Value, plus};

impl Generator {
    /// An element of some array, most often one whose dimensions have open loops.
    pub fn any_element(&mut self, scope: &Scope) -> Option<Value> {
        let view = self.fitting_view(scope, scope.views.iter().collect())?;
        Some(self.element(scope, view))
    }

    pub fn writable_element(&mut self, scope: &Scope) -> Option<Value> {
        let view = self.fitting_view(scope, scope.views.iter().filter(|view| view.is_writable).collect())?;
        Some(self.element(scope, view))
    }

    fn fitting_view<'a>(&mut self, scope: &Scope, views: Vec<&'a View>) -> Option<&'a View> {
        let is_open = |extent| scope.indices.iter().any(|index| index.extent == extent);
        let misfits = |view: &&View| view.array.dimensions.iter().filter(|own| !is_open(own.extent)).count();
        (0..3).filter_map(|_| self.dice.any_of(views.iter().copied())).min_by_key(misfits)
    }

    pub fn element(&mut self, scope: &Scope, view: &View) -> Value {
        let positions = self.positions(scope, view);
        self.language.element(&view.array, &positions)
    }

    pub fn positions(&mut self, scope: &Scope, view: &View) -> Vec<String> {
        let position = |(dimension, pin): (&Dimension, &Option<Pin>)| match pin {
            Some(pin) if pin.order == Order::Asserted || !self.dice.chance(scope.style.hazards) => pin.position.clone(),
            Some(_) => self.odd_position(scope, dimension.extent),
            None => self.position(scope, dimension.extent),
        };
        view.array.dimensions.iter().zip(&view.pins).map(position).collect()
    }

    pub fn position(&mut self, scope: &Scope, extent: Extent) -> String {
        let named = self.dice.any_of(scope.positions.iter().filter(|position| position.extent == extent));
        if let Some(position) = named.filter(|_| self.dice.chance(50)) {
            return position.name.clone();
        }
        match self.dice.any_of(scope.indices.iter().filter(|index| index.extent == extent)) {
            Some(index) if !self.dice.chance(scope.style.shifts) => index.variable.name.clone(),
            _ => self.odd_position(scope, extent),
        }
    }

    fn odd_position(&mut self, scope: &Scope, extent: Extent) -> String {
        let index = self.dice.any_of(scope.indices.iter().filter(|index| index.extent == extent));
        match index {
            Some(index) if self.dice.chance(75) => self.distinct_position(index),
            _ if self.dice.chance(scope.style.variety / 2) => self.computed_position(scope, extent),
            Some(index) if self.dice.chance(50) => format!("{} / 2", index.variable.name),
            _ => self.dice.one_of(["0".to_owned(), extent.to_owned(), format!("{extent} / 2")]),
        }
    }

    /// A position that differs for each value of the index.
    pub fn distinct_position(&mut self, index: &Index) -> String {
        let name = &index.variable.name;
        match self.dice.any_of((-index.low..=index.high).filter(|shift| *shift != 0)) {
            Some(shift) if self.dice.chance(85) => plus(name, shift),
            _ if self.dice.chance(60) => format!("{} - {name}", index.extent),
            _ => self.language.either(
                format!("({name} + 1) % ({} + 1)", index.extent),
                format!("mod({name} + 1, {} + 1)", index.extent),
            ),
        }
    }

    /// A position that depends on the data.
    pub fn computed_position(&mut self, scope: &Scope, extent: Extent) -> String {
        let language = self.language;
        let value = self.leaf(&Scope { sections: Vec::new(), ..scope.clone() });
        let value = language.narrow(&language.integer(&value), Range::whole(1e6));
        let size = language.absolute(&language.convert(&value, Type::INT)).text;
        language.either(format!("{size} % ({extent} + 1)"), format!("mod({size}, {extent} + 1)"))
    }

    /// Shares out among a new loop's iterations some of the arrays that may be written. It may only read the others.
    pub fn pin_arrays(&mut self, scope: &mut Scope, index: &Index, order: Order) {
        let is_candidate = |view: &&View| view.is_writable && view.free_dimension(index.extent).is_some();
        let candidates: Vec<&View> = scope.views.iter().filter(is_candidate).collect();
        let deepest = (0..2).filter_map(|_| self.dice.any_of(&candidates)).max_by_key(|view| view.pins.len());
        let surely = scope.favourite.clone().or(deepest.map(|view| view.array.name().to_owned()));
        for view in scope.views.iter_mut().filter(|view| view.is_writable) {
            let is_kept = self.dice.chance(65) || surely.as_deref() == Some(view.array.name());
            match view.free_dimension(index.extent).filter(|_| is_kept) {
                Some(dimension) => {
                    let is_shifted = self.dice.chance(scope.style.shifts / 2);
                    let position = if is_shifted { self.distinct_position(index) } else { index.variable.name.clone() };
                    view.pins[dimension] = Some(Pin { position, order });
                }
                None => view.is_writable = order == Order::Automatic && self.dice.chance(scope.style.hazards),
            }
        }
    }
}
