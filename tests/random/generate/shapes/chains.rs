//! Nests that follow one another and share arrays, for fusion.

use crate::generate::Generator;
use crate::generate::data::Clauses;
use crate::generate::loops::Span;
use crate::generate::sizes::Sizes;
use crate::language::{Array, Lines};

impl Generator {
    pub fn chain_of_nests(&mut self) -> Lines {
        let rank = self.dice.weighted(&[(3, 1), (4, 2), (1, 3)]);
        self.sizes = Sizes::for_streaming(&mut self.dice, rank);
        let extents = &["n1", "n2", "n3"][..rank];
        let (ty, has_aliases) = (self.any_type(), self.dice.chance(15));
        if has_aliases {
            self.overlapping_arrays(ty, extents, None);
        }
        (0..if has_aliases { 1 } else { self.dice.between(2..=4) }).for_each(|_| drop(self.any_array(extents)));
        if self.dice.chance(30) {
            self.any_array(&extents[..1]);
        }
        // Only regions that move no data can be joined.
        if self.dice.chance(60) {
            (self.case.is_resident, self.case.has_resident_scalars) = (true, false);
            self.case.usual_clauses = self.dice.one_of([Clauses::Implied, Clauses::DefaultPresent, Clauses::Present]);
        }
        let style = self.plain_style();
        let mut scope = self.host_scope(style);
        let is_plain = self.dice.chance(75);
        let common: Vec<Span> = extents
            .iter()
            .map(|extent| if is_plain { self.plain_span(extent) } else { self.any_span(extent) })
            .collect();
        let (count, differences) = (self.dice.one_of(2..=4), self.dice.one_of([0, 0, 15, 50]));
        self.region_of_nests(&mut scope, count, &mut |this, scope| {
            let vary = |span: &Span| if this.dice.chance(differences) { this.plain_span(span.extent) } else { *span };
            let mut spans: Vec<Span> = common.iter().map(vary).collect();
            if this.dice.chance(differences / 3) {
                spans.reverse();
            }
            // Each nest is free of races, because it uses only one of the pointers.
            let views = scope.views.clone();
            let aliases = views.iter().map(|view| &view.array).filter(|array| array.is_alias());
            let own = this.dice.any_of(aliases).map(Array::name);
            scope.views.retain(|view| !view.array.is_alias() || Some(view.array.name()) == own);
            let between = (!scope.is_redundant && this.dice.chance(8)).then(|| this.statements(scope, 1));
            let order = this.parallel_order(scope);
            let nest = this.nest(scope, &spans, order, &mut |this, inner| this.body(inner, 2));
            scope.views = views;
            [between.unwrap_or_default(), nest].concat()
        })
    }
}
