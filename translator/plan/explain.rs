//! Says what was decided for each region, in the words that `explain` prints.

use super::planner::Planner;
use super::{Awaited, Axis, BlockShape, Holding, Kernel, Launch, Launcher, Lookup, Start, Topic, cache, nest};
use crate::analysis::{Order, Sharing};
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

pub fn region(planner: &mut Planner, launcher: &Launcher) {
    data(planner, launcher);
    cache::explain(planner, &launcher.kernels);
    let going_on = match launcher.awaited {
        Awaited::AtOnce => None,
        Awaited::UnlessBrief => Some("if it is brief and copies no data, the host goes on meanwhile: its clocks wait"),
        Awaited::Later => Some("unless it copies data, the host goes on meanwhile: it waits again before any call"),
    };
    if let Some(text) = going_on {
        planner.remark(Topic::Data, &planner.construct.place, text.to_owned());
    }
    let mut spread = BTreeMap::new();
    for kernel in &launcher.kernels {
        let text = format!("kernel {}: {}{}", kernel.name, kernel.summary, shape(planner, kernel));
        planner.remark(Topic::Kernel, &kernel.place, text);
        spread.extend(nest::spread_loops(&kernel.body, &kernel.spread).into_iter().map(|(l, axis)| (l.id, axis)));
    }
    walk_exprs(&planner.region.body, &mut |expr| {
        if let ExprKind::Call { routine, .. } = expr.kind
            && planner.region.kind != RegionKind::Serial
            && super::inline::is_parallel(planner.unit, routine)
        {
            let message = format!(
                "the loops of `{}` run in order, on the thread that calls it",
                planner.unit.routines[routine].name
            );
            planner.remark(Topic::SequentialLoop, &expr.place, message.clone());
            let help =
                "call it in a statement of its own, without recursion, optional arguments or variable-length rows";
            planner.diagnostics.push(Diagnostic::note("loop-not-spread", &expr.place, message).help(help));
        }
    });
    for (absorbed, into) in &planner.fused {
        spread.extend(spread.get(into).map(|axis| (*absorbed, *axis)));
    }
    let mut on_host = Vec::new();
    walk(&launcher.body, &mut |stmt| on_host.extend(stmt.as_loop().map(|counted| counted.id)));
    walk(&planner.region.body, &mut |stmt| {
        if let Some(counted) = stmt.as_loop() {
            describe_loop(planner, counted, &stmt.place, &spread, on_host.contains(&counted.id));
        }
    });
}

fn describe_loop(planner: &mut Planner, counted: &Loop, place: &Place, spread: &BTreeMap<LoopId, Axis>, on_host: bool) {
    let index = &planner.unit.symbols[counted.index];
    let subject = match index.storage {
        Storage::Temporary => "loop over elements".to_owned(),
        _ => format!("loop over {}", index.name),
    };
    let order = planner.loops.get(&counted.id).map(|facts| &facts.order);
    if let Some(axis) = spread.get(&counted.id) {
        let across = match axis {
            Axis::X => "adjacent threads (x)",
            Axis::Strips => "strips",
            Axis::Y => "the grid (y)",
            Axis::Z => "the grid (z)",
            Axis::Points
                if counted.body.iter().any(|stmt| stmt.as_loop().is_some_and(|l| spread.contains_key(&l.id))) =>
            {
                "the grid (y)"
            }
            Axis::Points => "adjacent threads (x)",
            Axis::Tiles => "tiles",
            Axis::Teams => "teams of threads",
            Axis::Lanes => "the threads of each team",
        };
        let counts = planner.loops.get(&counted.id).into_iter().flat_map(|facts| facts.counted.keys());
        let grounds = match counts.map(|array| planner.spelling(*array)).join(", ") {
            _ if matches!(order, Some(Order::Asserted)) => "as asserted".to_owned(),
            arrays if arrays.is_empty() => "proved independent".to_owned(),
            arrays => format!("proved independent but for its counts in {arrays}, which it adds atomically"),
        };
        return planner.remark(
            Topic::ParallelLoop,
            place,
            format!("{subject} runs in parallel across {across}, {grounds}"),
        );
    }
    let declined = planner.declined.get(&counted.id).cloned();
    let reason = match (order, &declined) {
        (Some(Order::Sequential(obstacle)), _) => crate::check::describe_obstacle(planner.unit, obstacle),
        (_, Some(reason)) => reason.clone(),
        _ if planner.region.kind == RegionKind::Serial => "the region is serial".to_owned(),
        _ if on_host => "it is too short to spread".to_owned(),
        _ => "it could run in parallel, but is faster within a thread".to_owned(),
    };
    let runs = if on_host { "runs in order on the host, launching the kernels inside it" } else { "runs in order" };
    if let Some(reason) = declined.filter(|_| counted.directive.is_some()) {
        let note = Diagnostic::note("loop-not-spread", place, format!("this loop runs in order, because {reason}"));
        planner.diagnostics.push(note);
    }
    planner.remark(Topic::SequentialLoop, place, format!("{subject} {runs}: {reason}"));
}

fn shape(planner: &Planner, kernel: &Kernel) -> String {
    let mut text = match &kernel.launch {
        Launch::OneThread | Launch::Gangs(_) => "",
        Launch::Strips { .. } => "; up to 128 points a block, chosen at launch if the nest is large enough",
        Launch::Grid { block: BlockShape::Crosswise, .. } => "; square blocks, as some array is stride-1 along y",
        Launch::Grid { block: BlockShape::Reuse, .. } => "; squarish blocks of up to 256 threads, which share operands",
        Launch::Grid { block: BlockShape::Lines { .. }, .. } => {
            "; one warp a block, chosen at launch if the nest is large enough"
        }
        Launch::Grid { .. } => "; blocks of up to 256 threads, shaped by the trip counts",
        Launch::Tiles { .. } => "; 64 x 64 points a block, chosen at launch if the nest is large enough",
        Launch::Teams { may_be_wide: true, .. } => "; teams of one thread to many blocks, sized by the trip counts",
        Launch::Teams { .. } => "; teams of 1 to 256 threads, sized by the trip counts",
    }
    .to_owned();
    if !kernel.may_overlap.is_empty() {
        let names =
            kernel.may_overlap.iter().flat_map(|&(a, b)| [a, b]).unique().map(|s| planner.spelling(s)).join(", ");
        let then = if kernel.overlap_orders { "runs on one thread" } else { "assumes less" };
        text += &format!("; tests {names} for overlap at launch, and then {then}");
    }
    text
}

fn data(planner: &mut Planner, launcher: &Launcher) {
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for binding in &launcher.variables {
        let in_clause = planner.sharing(binding.symbol) == Some(Sharing::Clause);
        let how = match (&binding.kind, binding.kind.mapping().map(|mapping| &mapping.lookup)) {
            _ if in_clause || !planner.region.host_names.contains_key(&binding.symbol) => continue,
            (_, Some(Lookup::Implicit { written: true, .. })) => "implicitly copied in and out, unless present",
            (_, Some(Lookup::Implicit { .. })) => "implicitly copied in, unless present",
            (_, Some(Lookup::Present)) => "must be present",
            (Holding::Moving { home: Some(_), .. }, _) => "copied back to the host, unless present",
            (Holding::Value(Start::Current(_)), _) => "passed by value, from the device if present",
            (Holding::Value(Start::Argument(_) | Start::Host(_)), _) => "passed by value",
            (Holding::Private { copy_of: Some(_), .. }, _) => "copied for the region alone",
            _ => continue,
        };
        groups.entry(how).or_default().push(&binding.text);
    }
    for (how, names) in groups {
        planner.remark(Topic::Data, &planner.construct.place, format!("{how}: {}", names.join(", ")));
    }
}

/// The remarks on a construct's own data clauses.
pub fn clauses(clauses: &[super::Clause]) -> Vec<String> {
    let by_action = clauses.iter().into_group_map_by(|clause| clause.action);
    let describe = |action: DataAction| {
        let how = match action {
            DataAction::Copy => "copied in and out, unless present",
            DataAction::CopyIn => "copied in, unless present",
            DataAction::CopyOut => "copied out by its last user",
            DataAction::Create => "allocated, unless present",
            DataAction::Present => "must be present",
            DataAction::NoCreate => "used if present",
            DataAction::Attach => "attached",
            DataAction::Detach => "detached",
            DataAction::Delete => "released",
            DataAction::UpdateHost => "copied to the host",
            DataAction::UpdateDevice => "copied to the device",
            DataAction::DevicePointer | DataAction::UseDevice | DataAction::Link => "not moved",
        };
        format!("{how}: {}", by_action[&action].iter().map(|clause| &clause.text).join(", "))
    };
    clauses.iter().map(|clause| clause.action).unique().map(describe).collect()
}
