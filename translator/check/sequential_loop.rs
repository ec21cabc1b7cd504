//! Why a loop that was left to accport stays in order.

use super::subject::{Home, LoopSite, Subject};
use crate::analysis::{Obstacle, Order};
use crate::ir::{Diagnostic, LoopOrder, RegionKind, Unit};

pub fn check(subject: &Subject) -> Vec<Diagnostic> {
    let is_left_open = |site: &&LoopSite| {
        let order = site.source.directive.as_ref().and_then(|directive| directive.order);
        let in_kernels = matches!(site.home, Home::Region(region) if region.kind == RegionKind::Kernels);
        !site.facts.asserted && (in_kernels || order == Some(LoopOrder::Auto))
    };
    let found = subject.loops.iter().filter(is_left_open).filter_map(|site| {
        let Order::Sequential(obstacle) = &site.facts.order else { return None };
        let message = format!("{} runs in order: {}", subject.title(site), describe_obstacle(subject.unit, obstacle));
        let note = Diagnostic::note("sequential-loop", site.place, message);
        Some(match obstacle {
            Obstacle::Requested => return None,
            Obstacle::Jump(place) => note.related(place, "this jump may skip the later iterations"),
            Obstacle::SideEffect(place) => note.related(place, "this must happen in order"),
            Obstacle::Dependence { write, other, certain, .. } => {
                let mut note = note.related(write, "one iteration writes here");
                if other != write {
                    note = note
                        .related(other, if *certain { "another uses that here" } else { "another may use that here" });
                }
                let promise = subject.directive("loop independent");
                if *certain { note } else { note.help(format!("if that cannot happen, say so with {promise}")) }
            }
        })
    });
    found.collect()
}

/// Says in a short phrase why a loop stays in order.
pub fn describe_obstacle(unit: &Unit, obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Requested => "`seq` or `serial` asks for that".into(),
        Obstacle::Jump(place) => format!("the jump on line {} may end it early", place.line),
        Obstacle::SideEffect(place) => {
            format!("line {} prints, stops or writes through an unknown pointer", place.line)
        }
        Obstacle::Dependence { symbol, write, other, certain } => {
            let (name, line) = (&unit.symbols[*symbol].name, write.line);
            let may = if *certain { "" } else { "may " };
            match (write == other, line == other.line) {
                (true, _) => format!("several iterations {may}write `{name}` at the same place on line {line}"),
                (_, true) => format!("on line {line}, iterations {may}use what others write to `{name}`"),
                _ => {
                    format!("on line {}, iterations {may}use what others write to `{name}` on line {line}", other.line)
                }
            }
        }
    }
}
