//! A host loop moves the same arrays to and from the device in every pass.

use super::subject::Subject;
use crate::analysis::{Sharing, Symbols, named_by};
use crate::ir::{ConstructKind, DataAction, Diagnostic, HostEvent, Place, Procedure, SymbolId};
use itertools::Itertools;

/// What has happened so far in one host loop.
struct Pass<'a> {
    place: &'a Place,
    moved: Vec<(SymbolId, &'a Place)>,
    used_by_host: Symbols,
}

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let procedures = subject.unit.procedures.iter().enumerate();
    procedures.flat_map(|(index, procedure)| check_procedure(subject, index, procedure)).collect()
}

fn check_procedure(subject: &Subject, index: usize, procedure: &Procedure) -> Vec<Diagnostic> {
    let entering = procedure.constructs.iter().filter(|construct| matches!(construct.kind, ConstructKind::EnterData));
    let mut resident =
        Symbols::from_iter(entering.flat_map(|construct| &construct.data).filter_map(|item| item.symbol));
    let (mut passes, mut found) = (Vec::<Pass>::new(), Vec::new());
    for event in &procedure.host {
        match (event, passes.last_mut()) {
            (HostEvent::LoopStart(place), _) => {
                passes.push(Pass { place, moved: Vec::new(), used_by_host: Symbols::new() })
            }
            (HostEvent::LoopEnd, _) => {
                let Some(pass) = passes.pop() else { continue };
                found.extend(report(subject, &pass));
                passes.last_mut().into_iter().for_each(|outer| outer.used_by_host.extend(&pass.used_by_host));
            }
            (HostEvent::Read(symbol, _) | HostEvent::Write { symbol, .. }, Some(pass)) => {
                _ = pass.used_by_host.insert(*symbol)
            }
            (HostEvent::Call { symbols, .. }, Some(pass)) => pass.used_by_host.extend(symbols),
            (HostEvent::Call { symbols, name, .. }, None) if name.starts_with("acc_") => resident.extend(symbols),
            (HostEvent::Construct(at), Some(pass)) => {
                let Some(construct) = procedure.constructs.get(*at) else { continue };
                let outer = construct.enclosing.iter().flat_map(|outer| &procedure.constructs[*outer].data);
                let held = Symbols::from_iter(outer.filter_map(|item| item.symbol));
                let moves = |action| matches!(action, DataAction::Copy | DataAction::CopyIn | DataAction::CopyOut);
                let named = construct.data.iter().filter(|item| moves(item.action)).filter_map(named_by);
                let variables = subject.facts.regions.get(&(index, *at)).into_iter().flat_map(|facts| &facts.variables);
                let implicit =
                    variables.filter(|(_, facts)| facts.sharing == Sharing::Implicit).map(|(symbol, _)| *symbol);
                let is_moved = |id: &SymbolId| {
                    let symbol = &subject.unit.symbols[*id];
                    symbol.ty.indexed().is_some()
                        && symbol.part_of.is_none()
                        && !symbol.declared
                        && !held.contains(id)
                        && !resident.contains(id)
                };
                pass.moved.extend(named.chain(implicit).filter(is_moved).map(|symbol| (symbol, &construct.place)));
            }
            _ => {}
        }
    }
    found
}

fn report(subject: &Subject, pass: &Pass) -> Option<Diagnostic> {
    let needless = pass.moved.iter().filter(|(symbol, _)| !pass.used_by_host.contains(symbol)).collect_vec();
    let names = needless.iter().map(|(symbol, _)| format!("`{}`", subject.name(*symbol))).unique().join(", ");
    let message = format!("each pass of a host loop moves {names}, unless a caller keeps the data on the device");
    let diagnostic = Diagnostic::note("repeated-transfer", needless.first()?.1, message)
        .related(pass.place, "the host does not use the data in this loop")
        .help(format!("put {} around the loop", subject.directive("data")));
    Some(diagnostic)
}
