//! `present` or `update` names a local variable that nothing can have put on the device.

use super::subject::Subject;
use crate::analysis::{Symbols, named_by, with_roots};
use crate::ir::{Aliasing, DataAction, DataItem, Diagnostic, HostEvent, Procedure, Storage};
use itertools::Itertools;

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    subject.unit.procedures.iter().flat_map(|procedure| check_procedure(subject, procedure)).collect()
}

fn check_procedure(subject: &Subject, procedure: &Procedure) -> Vec<Diagnostic> {
    use DataAction::*;
    let symbols = &subject.unit.symbols;
    let items = || procedure.constructs.iter().flat_map(|construct| &construct.data);
    let maps = |item: &&DataItem| matches!(item.action, Copy | CopyIn | CopyOut | Create | Link);
    let mapped = items().filter(maps).filter_map(|item| item.symbol);
    let mut reached = Symbols::from_iter(mapped.flat_map(|symbol| with_roots(subject.unit, symbol)));
    let through_alias =
        items().filter(maps).any(|item| item.symbol.is_none_or(|s| symbols[s].aliasing == Aliasing::Pointer));
    for event in &procedure.host {
        if let HostEvent::Call { symbols, .. } = event {
            reached.extend(symbols);
        }
    }
    let unconditional = procedure.constructs.iter().filter(|c| c.condition.is_none() && !c.if_present);
    let demands =
        unconditional.flat_map(|c| &c.data).filter(|item| matches!(item.action, Present | UpdateHost | UpdateDevice));
    let absent = demands.filter_map(|item| Some((named_by(item)?, item))).filter(|(id, _)| {
        let symbol = &symbols[*id];
        let has_one_name = symbol.aliasing == Aliasing::None || symbol.aliasing == Aliasing::Target && !through_alias;
        matches!(symbol.storage, Storage::Local)
            && has_one_name
            && !symbol.ty.is_pointer()
            && !symbol.declared
            && !with_roots(subject.unit, *id).any(|whole| reached.contains(&whole))
    });
    let found = absent.unique_by(|(symbol, _)| *symbol).map(|(symbol, item)| {
        let name = if symbols[symbol].part_of.is_some() { item.text.clone() } else { subject.name(symbol).to_string() };
        Diagnostic::error(
            "absent-data",
            &item.place,
            format!("`{name}` must be on the device here, but nothing puts it there"),
        )
        .help(format!("name it in a `data` construct around this, or in {}", subject.directive("enter data")))
    });
    found.collect()
}
