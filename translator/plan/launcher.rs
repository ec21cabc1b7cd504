//! Plans one compute region: its kernels, and the launcher that runs them.

use super::arguments::Arguments;
use super::planner::Planner;
use super::split::{self, Piece};
use super::{Awaited, Holding, Kernel, Launch, Launcher, Optimisation, Role, bindings, explain, parameters, waits};
use crate::analysis::Symbols;
use crate::ir::*;

pub fn plan(
    planner: &mut Planner,
    arguments: &mut Arguments,
    joined: usize,
    mut next_name: impl FnMut() -> String,
) -> Launcher {
    let (body, pieces) = split::split(planner);
    let needed = needed_after(planner, &body, &pieces);
    let kernels: Vec<Kernel> = pieces
        .into_iter()
        .zip(&needed)
        .map(|(piece, needed)| parameters::kernel(planner, next_name(), piece, needed))
        .collect();
    let (variables, comparison) = bindings::bind(planner, arguments, &body, &kernels);
    let returns_values = variables.iter().any(|binding| matches!(binding.kind, Holding::Moving { home: Some(_), .. }));
    let may_go_on = planner.applies(Optimisation::LateWaits)
        && planner.construct.queue.is_none()
        && !returns_values
        && !planner.region_effects.has_output;
    let awaited = match may_go_on {
        true if waits::is_awaited_later(planner.procedure, planner.position.1 + joined) => Awaited::Later,
        true => Awaited::UnlessBrief,
        _ => Awaited::AtOnce,
    };
    let launcher = Launcher { variables, body, kernels, awaited, comparison };
    explain::region(planner, &launcher);
    launcher
}

/// For each kernel, the scalars that something may read after it.
fn needed_after(planner: &Planner, body: &[Stmt], pieces: &[Piece]) -> Vec<Symbols> {
    let outlasts = planner.region_facts.variables.iter().filter(|(_, facts)| facts.live_out);
    let mut always: Symbols = outlasts.map(|(symbol, _)| *symbol).collect();
    always.extend(planner.region_effects.values_written.iter().filter(|symbol| planner.returns_pointer(**symbol)));
    always.extend(planner.effects(body).values_read);
    let repeats =
        any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::Label(_)));
    let exposed: Vec<Symbols> = pieces.iter().map(|piece| planner.effects(&piece.body).values_exposed).collect();
    let needed = |position: usize| {
        let later = if repeats { &exposed[..] } else { &exposed[position + 1..] };
        always.iter().chain(later.iter().flatten()).copied().collect()
    };
    (0..pieces.len()).map(needed).collect()
}

impl Kernel {
    /// What the launcher evaluates to launch this kernel.
    pub fn launch_exprs(&self) -> Vec<&Expr> {
        let (mut exprs, hints): (Vec<&Expr>, _) = match &self.launch {
            Launch::OneThread => (Vec::new(), None),
            Launch::Grid { trips, hints, .. } => (trips.iter().collect(), Some(hints)),
            Launch::Teams { outer, inner, hints, .. } => (vec![outer, inner], Some(hints)),
            Launch::Tiles { trips, .. } | Launch::Strips { trips, .. } => (trips.iter().collect(), None),
            Launch::Gangs(count) => (vec![count], None),
        };
        exprs.extend(hints.into_iter().flat_map(|hints| hints.gangs.iter().chain(&hints.threads)));
        for parameter in &self.parameters {
            match &parameter.role {
                Role::ArrayReduction { first, count, .. } => {
                    exprs.extend(first.as_deref().into_iter().chain([&**count]))
                }
                Role::Scratch { count, .. } => exprs.push(count),
                _ => {}
            }
        }
        exprs
    }
}
