//! The values that DATA statements give to a variable.

use super::scope::initialises;
use super::{Entity, Home};
use crate::front::fortran::expr::{invalid, zero};
use crate::front::fortran::syntax::{Form, Syntax, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Expr, ExprKind, Type};

/// What each value of a set goes to: an element of the wanted variable, counted in storage order, or another object.
type Slots = Vec<Option<usize>>;

fn element_count(bounds: &[(i128, i128)]) -> i128 {
    bounds.iter().fold(1, |count: i128, (lower, upper)| count.saturating_mul((upper - lower + 1).max(0)))
}

impl<'a> Lowering<'a> {
    /// `None` if no DATA statement names the variable. Elements that none names are zero.
    pub(super) fn data_value(&mut self, home: &Home<'a>, ty: &Type) -> Lowered<Option<Expr>> {
        let is_about = |(objects, _): &&(Text, Text)| objects.list().iter().any(|it| initialises(*it, &home.name));
        let sets: Vec<_> = home.scope.data.iter().filter(is_about).collect();
        let Some((first, _)) = sets.first() else { return Ok(None) };
        let count = element_count(&self.constant_bounds(ty).ok_or_else(|| first.malformed())?);
        let mut elements = vec![zero(ty.element(), &first.place()); self.checked_count(count, *first)?];
        for &&(objects, values) in &sets {
            let mut slots = Slots::new();
            for object in self.parser.list(objects)? {
                self.add_slots(home, &object, &mut slots)?;
            }
            let values = self.repeated_values(values)?;
            if values.len() < slots.len() {
                return Err(objects.unsupported("DATA with too few values"));
            }
            for (slot, value) in slots.into_iter().zip(values).filter_map(|(slot, value)| Some((slot?, value))) {
                elements[slot] = self.constant_value(value, ty.element())?;
            }
        }
        Ok(match ty.is_array() {
            true => Some(Expr::new(ExprKind::Aggregate(elements), ty.clone(), &first.place())),
            false => elements.pop(),
        })
    }

    fn repeated_values(&mut self, values: Text<'a>) -> Lowered<Vec<Text<'a>>> {
        let mut all = Vec::new();
        for value in values.list() {
            let (repeat, value) = match value.split_once("*") {
                Some((repeat, value)) => (self.constant_integer(repeat)?, value),
                None => (1, value),
            };
            all.extend(std::iter::repeat_n(value, self.checked_count(repeat, value)?));
        }
        Ok(all)
    }

    fn add_slots(&mut self, home: &Home<'a>, object: &Syntax<'a>, slots: &mut Slots) -> Lowered<()> {
        self.checked_count(slots.len() as i128, object.text)?;
        let (name, subscripts) = match &object.form {
            Form::Name => (object.text, None),
            Form::Apply(base, list) if matches!(base.form, Form::Name) => (base.text, Some(list)),
            Form::ImpliedDo { items, index, bounds } => {
                let range = self.loop_range(bounds, object.text)?;
                let known = [&range.count(), &range.first, &range.step].map(|bound| self.known(bound));
                let [Some(count), Some(first), Some(step)] = known else { return Err(object.text.malformed()) };
                for number in 0..self.checked_count(count.max(0), object.text)? as i128 {
                    let value = Expr::int(first + number * step, self.default_integer(), &index.place());
                    let scope = self.binding(vec![(*index, value)]);
                    self.within(scope, |this| items.iter().try_for_each(|item| this.add_slots(home, item, slots)))?;
                }
                return Ok(());
            }
            _ => return Err(object.text.unsupported("DATA for a component")),
        };
        let entity = home.scope.entities.get(&name.lower()).cloned().unwrap_or_else(|| Entity::new(name));
        let ty = self.within(home.scope, |this| this.declared_type(&entity).ty);
        let bounds = self.constant_bounds(&ty).ok_or_else(|| object.text.malformed())?;
        self.checked_count(element_count(&bounds), object.text)?;
        if subscripts.is_some_and(|list| list.len() != bounds.len()) {
            return Err(object.text.unsupported("DATA for a substring"));
        }
        let (mut offsets, mut stride) = (vec![0], 1);
        for (dimension, &(lower, upper)) in bounds.iter().enumerate() {
            let chosen = self.chosen(subscripts.map(|list| &list[dimension]), lower, upper)?;
            let pairs = itertools::iproduct!(chosen, offsets);
            offsets = pairs.map(|(at, offset)| offset + (at - lower) as usize * stride).collect();
            stride *= (upper - lower + 1).max(0) as usize;
        }
        slots.extend(offsets.into_iter().map(|offset| name.is(&home.name).then_some(offset)));
        Ok(())
    }

    /// The values of a constant subscript or triplet.
    fn chosen(&mut self, subscript: Option<&Syntax<'a>>, lower: i128, upper: i128) -> Lowered<Vec<i128>> {
        let Some(subscript) = subscript else { return Ok((lower..=upper).collect()) };
        let mut triplet = [lower, upper, 1];
        if let Form::Range(written) = &subscript.form {
            for (value, written) in triplet.iter_mut().zip(written) {
                *value = written.as_ref().map_or(Ok(*value), |written| self.constant_of(written))?;
            }
        } else {
            triplet[..2].fill(self.constant_of(subscript)?);
        }
        let [first, last, step] = triplet;
        let count = (last - first + step).checked_div(step).ok_or_else(|| subscript.text.malformed())?;
        let values = (0..count).map(|number| Some(first + number * step).filter(|at| (lower..=upper).contains(at)));
        values.collect::<Option<_>>().ok_or_else(|| invalid(subscript.text, "is outside the array"))
    }
}
