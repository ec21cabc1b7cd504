//! Fortran's array syntax. The two sides of an assignment may overlap in any way.

use super::Generator;
use super::scope::{Scope, Section, View};
use crate::language::{Bounds, Extent, Lines, Range, Type, Value, plus};

impl Generator {
    pub fn array_syntax(&mut self, scope: &mut Scope) -> Option<Lines> {
        let language = self.language;
        let candidates = scope.views.iter().filter(|view| !language.is_c() && !language.is_flat(&view.array));
        let view = self.dice.any_of(candidates)?.clone();
        let is_free = |extent: &Extent| scope.can_open(extent) && view.free_dimension(extent).is_some();
        let extents: Vec<Extent> = view.array.dimensions.iter().map(|own| own.extent).filter(is_free).collect();
        let mut inner = scope.clone();
        for extent in extents {
            if inner.sections.is_empty() || self.dice.chance(70) {
                let (margin, step) = (self.dice.between(0..=1), self.dice.one_of(["1", "1", "1", "2"]).to_owned());
                let bounds = Bounds { first: margin.to_string(), last: plus(extent, -margin), step };
                inner.sections.push(Section { extent, margin, bounds });
            }
        }
        let (target, value) = (self.section(&inner, &view)?, self.value(&inner, 2));
        let (masked, level) = (self.section(&inner, &view)?, self.leaf(&inner));
        let mask = language.fit(&self.arithmetic(&masked, "-", &level), Type::Bool, value.range);
        if !view.is_writable || self.dice.chance(20) {
            let total = self.reduced(&inner, &self.arithmetic(&target, "+", &value), &mask);
            return Some(vec![self.keep(scope, &total).1]);
        }
        let assignment = language.assign(&target, &value);
        Some(match self.dice.between(0..=5) {
            0 => vec![format!("where ({}) {assignment}", mask.text)],
            1 => {
                let otherwise = language.assign(&target, &self.value(&inner, 1));
                language.block(
                    &format!("where ({})", mask.text),
                    vec![assignment, "elsewhere".into(), otherwise],
                    "end where",
                )
            }
            _ => vec![assignment],
        })
    }

    fn reduced(&mut self, scope: &Scope, elements: &Value, mask: &Value) -> Value {
        let language = self.language;
        let count = self.sizes.most(&scope.sections.iter().map(|section| section.extent).collect::<Vec<_>>());
        let terms = language.convert(&language.narrow(&language.ordered(elements), Range::whole(97.0)), Type::INT);
        let range = Range::whole(97.0 * count);
        match self.dice.between(0..=4) {
            0 => mask.passed_to(self.dice.one_of(["any", "all"])),
            1 => Value { ty: Type::INT, range, ..mask.passed_to("count") },
            2 => Value::atom(format!("max(-97, maxval({}, mask={}))", terms.text, mask.text), Type::INT, range),
            _ => Value { range, ..terms.passed_to("sum") },
        }
    }

    /// A section that conforms with the assignment that is being written, if there is one.
    pub fn any_section(&mut self, scope: &Scope) -> Option<Value> {
        let views = self.dice.shuffled(scope.views.iter().filter(|_| !scope.sections.is_empty()).collect());
        views.into_iter().find_map(|view| self.section(scope, view))
    }

    fn section(&mut self, scope: &Scope, view: &View) -> Option<Value> {
        let dimensions: Vec<usize> =
            scope.sections.iter().map(|section| view.free_dimension(section.extent)).collect::<Option<_>>()?;
        if dimensions.is_empty() || !dimensions.is_sorted() || self.language.is_flat(&view.array) {
            return None;
        }
        let mut positions = self.positions(scope, view);
        for (dimension, Section { margin, bounds, .. }) in dimensions.into_iter().zip(&scope.sections) {
            let shift = self.dice.between(-margin..=*margin);
            let (first, last) = (plus(&bounds.first, shift), plus(&bounds.last, shift));
            positions[dimension] = match bounds.step.as_str() {
                step if self.dice.chance(10) => format!("{last}:{first}:-{step}"),
                "1" => format!("{first}:{last}"),
                step => format!("{first}:{last}:{step}"),
            };
        }
        Some(self.language.element(&view.array, &positions))
    }
}
