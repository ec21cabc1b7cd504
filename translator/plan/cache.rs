//! Says how each array of a `cache` directive is kept near the threads.
//!
//! Copying a stencil's window to shared memory is slower than reading it through the first-level cache, which is the
//! same hardware. So the directive decides only where a team's own arrays go; the rest follows from the accesses.

use super::planner::Planner;
use super::{Kernel, Launch, Role, ScratchLayout, Topic};
use crate::ir::*;

pub fn is_requested(planner: &Planner, symbol: SymbolId) -> bool {
    planner.region.cached.iter().any(|(name, _)| is_named(planner.unit, symbol, name))
}

fn is_named(unit: &Unit, symbol: SymbolId, name: &str) -> bool {
    let own = &unit.symbols[symbol].name;
    own == name || (unit.language == Language::Fortran && own.eq_ignore_ascii_case(name))
}

pub fn explain(planner: &mut Planner, kernels: &[Kernel]) {
    for (name, place) in &planner.region.cached {
        for kernel in kernels {
            let named = planner.unit.named(&kernel.body);
            let Some(&symbol) = named.iter().find(|symbol| is_named(planner.unit, **symbol, name)) else { continue };
            let text = format!("cache({name}): kernel {} {}", kernel.name, means(kernel, symbol));
            planner.remark(Topic::Data, place, text);
        }
    }
}

fn means(kernel: &Kernel, symbol: SymbolId) -> &'static str {
    let role = kernel.parameters.iter().find(|parameter| parameter.symbol == symbol).map(|parameter| &parameter.role);
    let is_it = |element: &Expr| element.access().is_some_and(|access| access.symbol == symbol);
    match (&kernel.launch, role) {
        (_, Some(Role::Scratch { layout: ScratchLayout::Team | ScratchLayout::CachedTeam, .. })) => {
            "keeps it in shared memory, if it fits"
        }
        (_, None) => "keeps it in each thread's registers or local memory",
        (Launch::Tiles { tiling, .. }, _) if tiling.operands().any(|operand| operand.value.mentions(symbol)) => {
            "stages it in shared memory"
        }
        (Launch::Strips { staging, .. }, _) if staging.operands.iter().any(is_it) => "stages it in shared memory",
        (Launch::Grid { points: 2.., .. }, _) => {
            "holds in registers what a thread's points share, and the rest in the first-level cache"
        }
        _ => "reads it through the first-level cache",
    }
}
