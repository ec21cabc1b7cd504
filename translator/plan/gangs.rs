//! Runs a whole region once in each gang, where the program can tell how many there are.

use super::planner::Planner;
use super::split::Piece;
use super::{Axis, Launch, Spread, nest, private, reductions, trips};
use crate::analysis::{LoopReduction, Sharing, Symbols};
use crate::ir::*;

/// `None` unless `num_gangs` is given and code outside the region's loops counts, prints or updates atomically.
pub fn redundant(planner: &mut Planner) -> Option<Piece> {
    let region = planner.region;
    if region.kind != RegionKind::Parallel || region.num_gangs.iter().all(|count| count.constant == Some(1)) {
        return None;
    }
    let mut shared_loops = Vec::new();
    let outside = without_shared_loops(&region.body, &mut shared_loops);
    let effects = planner.effects(&outside);
    let written = &effects.values_written | &effects.contents_written;
    let counts = region.reductions.iter().any(|r| r.variable.base.named().iter().any(|s| written.contains(s)));
    let prints = any_stmt(&outside, &|stmt| matches!(stmt.kind, StmtKind::Print { .. }));
    if !(counts || prints || !effects.atomic.is_empty()) {
        return None;
    }
    let place = &planner.construct.place;
    let mut piece = Piece::sequential(region.body.clone(), place);
    let mut sums: Vec<LoopReduction> = Vec::new();
    for Reduction { op, variable } in &region.reductions {
        let (target, section) = (variable.base.clone(), variable.section.clone());
        sums.push(LoopReduction { op: *op, target, section, declared: true, place: place.clone() });
    }
    for counted in shared_loops {
        if nest::can_spread(planner, counted) {
            piece.spread.insert(counted.id, Spread { axis: Axis::Teams, depth: 1 });
            private::privatise_nest(planner, &mut piece, &[counted], true);
            let is_shared = |sum: &&LoopReduction| {
                let symbol = sum.target.as_variable();
                !matches!(symbol.and_then(|symbol| planner.sharing(symbol)), None | Some(Sharing::Private))
            };
            sums.extend(planner.loops[&counted.id].reductions.iter().filter(is_shared).cloned());
        } else {
            nest::edit_loop(&mut piece.body, counted.id, &mut |stmt| {
                let first = Expr::intrinsic("is_first_team", Vec::new(), Type::Bool, place);
                *stmt = super::planner::when(first, vec![stmt.clone()]);
                (Vec::new(), Vec::new())
            });
        }
    }
    private::privatise_in_order(planner, &mut piece.body);
    reductions::combine(planner, &mut piece, &sums, &region.body);
    let summed: Symbols = piece.reductions.iter().map(|reduction| reduction.symbol).collect();
    private::privatise_region(planner, &mut piece.body, &summed);
    let counts: Vec<Expr> = region.num_gangs.iter().map(|count| planner.host_value("num_gangs", count)).collect();
    piece.launch = Launch::Gangs(Box::new(trips::product(counts, place)));
    piece.summary = "once in each gang, which is one thread".into();
    Some(piece)
}

/// The outermost loop that could have a `gang` clause has one implicitly, even beside `worker` or `vector`.
fn is_across_gangs(counted: &Loop) -> bool {
    let says_gang = |counted: &Loop| counted.directive.as_ref().is_some_and(|directive| directive.gang.is_some());
    let could_say_it = counted.directive.as_ref().is_some_and(|d| d.order != Some(LoopOrder::Seq) && !d.within_gang);
    says_gang(counted) || (could_say_it && !any_stmt(&counted.body, &|stmt| stmt.as_loop().is_some_and(says_gang)))
}

fn without_shared_loops<'a>(body: &'a [Stmt], shared: &mut Vec<&'a Loop>) -> Vec<Stmt> {
    let mut rest = Vec::new();
    for stmt in body {
        if stmt.as_loop().is_some_and(is_across_gangs) {
            shared.extend(stmt.as_loop());
            continue;
        }
        let mut copy = stmt.clone();
        for (inner, original) in copy.parts_mut().1.into_iter().zip(stmt.parts().1) {
            *inner = without_shared_loops(original, shared);
        }
        rest.push(copy);
    }
    rest
}
