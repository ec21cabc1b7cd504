//! Second names for variables: C pointers, and the names of ASSOCIATE.

use super::Generator;
use super::scope::{Order, Place, Scalar, Scope, View};
use crate::language::{Array, Dimension, Lines, Storage, Variable};

impl Generator {
    /// Statements that reach a scalar under another name.
    pub fn rename_a_scalar(&mut self, scope: &mut Scope) -> Option<Lines> {
        let language = self.language;
        let mut inner = (scope.place != Place::Host).then(|| scope.inner())?;
        let is_temporary =
            |scalar: &&mut Scalar| scalar.variable.name.starts_with("t_") && scalar.crosses == Order::Sequential;
        let variable = &mut self.dice.any_of(inner.scalars.iter_mut().filter(is_temporary))?.variable;
        let (name, target) = (self.name("other"), variable.name.clone());
        variable.name = language.either(format!("{name}[0]"), name.clone());
        let pointer = language.declare(variable.ty, &format!("*{name}"));
        let other = variable.value();
        inner.renamed.push(target.clone());
        let value = self.value(&inner, 1);
        let change = language.assign(&other, &self.arithmetic(&other, "+", &value));
        let body = [vec![change], self.body(&mut inner, 2)].concat();
        Some(language.associate(&pointer, &name, &target, body))
    }

    /// Statements that reach part of an array under another name.
    pub fn name_a_row(&mut self, scope: &mut Scope) -> Option<Lines> {
        let language = self.language;
        let has_rows = |view: &&View| !view.array.is_alias() && (language.is_c() || !language.is_flat(&view.array));
        let view = self
            .dice
            .any_of(scope.views.iter().rev().filter(has_rows).take(4))
            .filter(|_| scope.place != Place::Host)?;
        let along = language.either(view.pins.len() - 1, self.dice.one_of(0..view.pins.len()));
        let (Dimension { extent, shift, lower }, mut positions) =
            (view.array.dimensions[along].clone(), self.positions(scope, view));
        positions[along] = language.either((-shift).to_string(), format!("0:{extent}"));
        let (name, part) = (self.name("row"), language.subscripted(&view.array, &positions));
        let array = Array {
            variable: Variable { name: name.clone(), ..view.array.variable.clone() },
            dimensions: vec![
                language.either(Dimension { extent, shift, lower }, Dimension { extent, shift: 1, lower: 1 }),
            ],
            storage: language.either(Storage::Flat, Storage::AssumedShape(1)),
            is_restricted: false,
            ..view.array.clone()
        };
        let pointer = language.declare_array(&array);
        let mut inner = scope.inner();
        inner.views.retain(|other| other.array.name() != view.array.name());
        let row = View { array, pins: vec![view.pins[along].clone()], is_writable: view.is_writable };
        inner.views.push(row);
        let rest = self.part(|this| this.any_nest(&mut inner)).flatten().unwrap_or_default();
        let body = [rest, self.body(&mut inner, 2)].concat();
        Some(language.associate(&pointer, &name, &part, body))
    }
}
