//! Under `default(none)`, a variable is in no clause.

use super::subject::Subject;
use crate::analysis::{Sharing, Symbols, items_in_force, root, with_roots};
use crate::ir::{self, DefaultData, Diagnostic, Storage};
use itertools::Itertools;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let found = subject.constructs().filter_map(|(procedure, at, construct, facts)| {
        let (unit, region, facts) = (subject.unit, construct.region()?, facts?);
        let outer = construct.enclosing.iter().rev().map(|outer| &procedure.constructs[*outer]);
        std::iter::once(construct).chain(outer).find_map(|c| c.default).filter(|d| *d == DefaultData::None)?;
        let mut listed = Symbols::from_iter(items_in_force(procedure, at).filter_map(|(_, _, item)| item.symbol));
        let mut copies = region.private.iter().chain(&region.firstprivate).collect_vec();
        copies.extend(region.reductions.iter().map(|reduction| &reduction.variable));
        ir::walk(&region.body, &mut |stmt| {
            let Some(counted) = stmt.as_loop() else { return };
            listed.insert(counted.index);
            if let Some(directive) = &counted.directive {
                copies.extend(directive.private.iter().chain(directive.reductions.iter().map(|r| &r.variable)));
            }
        });
        listed.extend(copies.into_iter().filter_map(|copy| root(&copy.base)));
        let mut uses = Vec::new();
        ir::walk_exprs(&region.body, &mut |expr| uses.extend(expr.as_variable().map(|symbol| (symbol, &expr.place))));
        uses.retain(|(symbol, _)| {
            facts.variables.get(symbol).is_some_and(|variable| variable.sharing != Sharing::Clause)
                && !with_roots(unit, *symbol).any(|whole| listed.contains(&whole))
                && !matches!(unit.symbols[*symbol].storage, Storage::Temporary)
        });
        let whole = |symbol| with_roots(unit, symbol).last().unwrap_or(symbol);
        let names = uses.iter().map(|(symbol, _)| format!("`{}`", subject.name(whole(*symbol)))).unique().join(", ");
        let diagnostic =
            Diagnostic::warning("unlisted-variable", uses.first()?.1, format!("no data clause names {names}"))
                .related(&construct.place, "`default(none)` applies to this construct")
                .help("accport applies the usual implicit rules")
                .help("name each variable in a data, `private` or `firstprivate` clause");
        Some(diagnostic)
    });
    found.collect()
}
