//! Lays a nest over the three axes of a grid, with the stride-1 loop on adjacent threads.

use super::planner::Planner;
use super::split::Piece;
use super::{Axis, BlockShape, Hints, Launch, Schedule, Spread, locality, nest, private, reductions, trips};
use crate::analysis::Symbols;
use crate::ir::*;
use std::ops::Range;

pub fn apply(planner: &mut Planner, piece: &mut Piece, chain: &[&Loop], inner: &Symbols) {
    let touches = touches(planner, chain);
    let axes = choose_axes(planner, chain, &touches);
    let mut counts = Vec::new();
    let mut words = Vec::new();
    for (axis, loops) in [Axis::X, Axis::Y, Axis::Z].into_iter().zip(&axes) {
        piece.spread.insert(chain[loops.start].id, Spread { axis, depth: loops.len() });
        let estimates = loops.clone().map(|depth| trips::estimate(planner, chain[depth], &chain[..depth], inner));
        counts.push(trips::product(estimates, &piece.place));
        let across = if axis == Axis::X { "threads" } else { "blocks" };
        words.push(format!("{} across {across}", nest::index_names(planner, &chain[loops.clone()])));
    }
    piece.summary = words.join(", ");
    let shared_along = |loops: &Range<usize>| {
        touches.iter().any(|touch| touch.in_inner_loop && !touch.varies_with(chain[loops.start].index))
    };
    let block = match &axes[..] {
        [x, y, ..] if shared_along(x) && shared_along(y) => BlockShape::Reuse,
        [x, y, ..] if locality::crosses(planner.unit, &touches, chain[x.start].index, chain[y.start].index) => {
            BlockShape::Crosswise
        }
        _ => BlockShape::Rows,
    };
    piece.is_scattered =
        block != BlockShape::Crosswise && locality::is_scattered(planner.unit, &touches, chain[axes[0].start].index);
    let leading: Vec<&Loop> = axes.iter().map(|loops| chain[loops.start]).collect();
    piece.launch = Launch::Grid {
        trips: counts,
        block,
        points: 1,
        in_groups: false,
        backward: false,
        hints: hints(planner, &leading),
    };

    let spread: Vec<&Loop> =
        (0..chain.len()).filter(|depth| axes.iter().any(|l| l.contains(depth))).map(|depth| chain[depth]).collect();
    private::privatise_nest(planner, piece, &spread, true);
    reductions::combine_over_kernel(planner, piece, chain[0]);
}

/// The accesses of the innermost body, those to private arrays aside.
pub fn touches(planner: &Planner, chain: &[&Loop]) -> Vec<locality::Touch> {
    let local = declared_in(&chain[0].body);
    let is_private = |symbol| {
        let own = local.contains(&symbol) || chain.iter().any(|l| planner.loops[&l.id].private.contains(&symbol));
        own && planner.unit.symbols[symbol].ty.is_array()
    };
    // Scalars that the outer levels compute may be part of the subscripts.
    let is_naming = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Assign { target, .. } => target.as_variable().is_some(),
        kind => matches!(kind, StmtKind::Alias { .. }),
    };
    let mut body = Vec::new();
    for counted in &chain[..chain.len() - 1] {
        let in_blocks =
            counted.body.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Block(_))).flat_map(|stmt| stmt.parts().1);
        body.extend(counted.body.iter().chain(in_blocks.flatten()).filter(|stmt| is_naming(stmt)).cloned());
    }
    let head = |counted: &&Loop| {
        Stmt::new(StmtKind::Loop(Box::new(Loop { body: Vec::new(), ..(*counted).clone() })), &counted.start.place)
    };
    body.extend(chain[1..].iter().filter(|counted| counted.start.constant(planner.unit).is_none()).map(head));
    body.extend(chain[chain.len() - 1].body.iter().cloned());
    locality::touches(planner.unit, &body, &is_private)
}

/// The positions in the chain of the loops on each axis.
fn choose_axes(planner: &Planner, chain: &[&Loop], touches: &[locality::Touch]) -> Vec<Range<usize>> {
    let mut order: Vec<usize> = (0..chain.len()).rev().collect();
    if planner.options.schedule == Schedule::Tuned {
        let cost = |depth: &usize| {
            let index = chain[*depth].index;
            // A loop that no subscript depends on gains nothing from adjacent threads.
            (!touches.iter().any(|touch| touch.varies_with(index)), locality::cost(planner.unit, touches, index))
        };
        order.sort_by_cached_key(cost);
    }
    let mut axes: Vec<Range<usize>> = order.iter().take(2).map(|&depth| depth..depth + 1).collect();
    let rest = &order[axes.len()..];
    let run = |&start: &usize| {
        let free = (start..chain.len()).take_while(|depth| rest.contains(depth)).count();
        start..start + nest::collapsible(planner, &chain[start..start + free])
    };
    axes.extend(rest.iter().map(run).max_by_key(|run| (run.len(), std::cmp::Reverse(run.start))));
    // The outermost loop carries the facts of the whole kernel, so it is always spread.
    if !axes.iter().any(|loops| loops.start == 0) {
        axes[2] = run(&0);
    }
    axes
}

/// The sizes that clauses give to the loops on each axis, innermost first.
pub fn hints(planner: &mut Planner, loops: &[&Loop]) -> Hints {
    if planner.options.schedule == Schedule::Tuned {
        return Hints::default();
    }
    let region = planner.region;
    let directives: Vec<Option<&LoopDirective>> = loops.iter().map(|counted| counted.directive.as_ref()).collect();
    let constant = |planner: &Planner, size: &Option<Expr>| {
        size.as_ref().and_then(|size| Some(Expr::int(size.constant(planner.unit)?, Type::LONG, &size.place)))
    };
    let size = |planner: &Planner, level: &Option<Level>| constant(planner, &level.as_ref()?.size);
    let tile = directives.iter().flatten().map(|directive| &directive.tile).find(|tile| !tile.is_empty());
    let mut threads = Vec::new();
    for (axis, directive) in directives.iter().enumerate() {
        let own = directive.and_then(|d| size(planner, &d.vector).or_else(|| size(planner, &d.worker)));
        let tiled = tile.and_then(|tile| constant(planner, tile.get(axis)?));
        let of_region = [("vector_length", &region.vector_length), ("num_workers", &region.num_workers)];
        let of_region = of_region.get(axis).and_then(|(name, value)| Some(planner.host_value(name, value.as_ref()?)));
        let Some(count) = own.or(tiled).or(of_region) else { break };
        threads.push(count);
    }
    let gangs = directives.iter().flatten().find_map(|directive| size(planner, &directive.gang));
    let gangs = gangs.or_else(|| Some(planner.host_value("num_gangs", region.num_gangs.first()?)));
    Hints { gangs, threads }
}
