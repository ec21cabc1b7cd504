//! Decides which of a kernel's pointers may be `__restrict__`, and which must be tested at launch.

use super::planner::{Planner, is_comment};
use super::split::Piece;
use super::{Parameter, Restrict, Role, nest, uses};
use crate::analysis::{Effects, Order, may_overlap};
use crate::ir::*;
use itertools::Itertools;

type Pair = (SymbolId, SymbolId);

/// Returns the pairs to test, and whether the kernel must run in order if one of them overlaps.
pub fn settle(planner: &Planner, piece: &Piece, effects: &Effects, parameters: &mut [Parameter]) -> (Vec<Pair>, bool) {
    let unit = &*planner.unit;
    let in_memory = |parameter: &&Parameter| match parameter.role {
        Role::Memory { .. } => true,
        Role::Reference { .. } => !planner.is_value(parameter.symbol),
        _ => false,
    };
    let memory: Vec<SymbolId> = parameters.iter().filter(in_memory).map(|parameter| parameter.symbol).collect();
    let written = |symbol: &SymbolId| {
        effects.writes_unknown || effects.contents_written.contains(symbol) || effects.values_written.contains(symbol)
    };
    let mut assumed: Vec<Pair> = Vec::new();
    for (counted, _) in nest::spread_loops(&piece.body, &piece.spread) {
        if let Order::Proved { if_disjoint } = &planner.loops[&counted.id].order {
            assumed.extend(if_disjoint.iter().filter(|(a, b)| memory.contains(a) && memory.contains(b)));
        }
    }
    let orders = !assumed.is_empty() && !piece.arrays_disjoint;
    let pairs = memory.iter().copied().array_combinations().map(|[a, b]| (a, b));
    let mut doubted: Vec<Pair> = pairs
        .filter(|&(a, b)| {
            let is_assumed = assumed.contains(&(a, b)) || assumed.contains(&(b, a));
            is_assumed || ((written(&a) || written(&b)) && may_meet(planner, a, b))
        })
        .collect();
    if piece.arrays_disjoint || (!orders && is_one_store(piece)) {
        doubted.clear();
    }
    let follows_pointers = uses::follows_stored_pointers(unit, &piece.body);
    let writes = effects.writes_unknown || !effects.contents_written.is_empty();
    let read_by_team = |symbol| {
        written(&symbol) && ((piece.launch.has_teams() && has_barrier(&piece.body)) || !piece.lines.is_empty())
    };
    let takes_derived = parameters.iter().any(|parameter| planner.is_set_pointer(parameter.symbol))
        && !(only_copies_pointers(planner)
            && parameters.iter().all(|p| memory.contains(&p.symbol) || !planner.is_set_pointer(p.symbol)));
    let mut any_depends = false;
    for parameter in parameters {
        let symbol = parameter.symbol;
        let Role::Memory { restrict, .. } = &mut parameter.role else { continue };
        let reachable_otherwise = follows_pointers && writes && unit.symbols[symbol].aliasing != Aliasing::None;
        if read_by_team(symbol) || (writes && takes_derived) || reachable_otherwise || effects.atomic.contains(&symbol)
        {
            *restrict = Restrict::Never;
        } else if doubted.iter().any(|&(a, b)| a == symbol || b == symbol) {
            *restrict = Restrict::IfDisjoint;
            any_depends = true;
        }
    }
    (if any_depends || orders { doubted } else { Vec::new() }, orders)
}

/// The test that a launcher must pass before it takes the arrays of a statement to be apart, if it needs one.
pub fn test(planner: &Planner, stmt: &Stmt) -> Option<Expr> {
    let effects = planner.effects_of(stmt);
    let (mut arrays, mut assumed) = (&effects.contents_read | &effects.contents_written, Vec::new());
    if let Some(counted) = stmt.as_loop() {
        arrays = &arrays - &planner.loops[&counted.id].private;
    }
    walk(std::slice::from_ref(stmt), &mut |inner| {
        if let Some(Order::Proved { if_disjoint }) =
            inner.as_loop().and_then(|l| planner.loops.get(&l.id)).map(|facts| &facts.order)
        {
            assumed.extend(if_disjoint.iter().flat_map(|&(a, b)| [(a, b), (b, a)]));
        }
    });
    let is_doubted = |&[a, b]: &[SymbolId; 2]| {
        let written = effects.contents_written.contains(&a) || effects.contents_written.contains(&b);
        assumed.contains(&(a, b)) || (written && may_meet(planner, a, b))
    };
    let test = |pair: [SymbolId; 2]| {
        let arrays = pair.map(|array| planner.unit.variable(array, &stmt.place));
        Expr::intrinsic("disjoint", arrays.into(), Type::Bool, &stmt.place)
    };
    arrays
        .into_iter()
        .array_combinations()
        .filter(is_doubted)
        .map(test)
        .reduce(|all, next| Expr::binary(BinaryOp::And, all, next))
}

/// Whether that test covers all that the statement touches.
pub fn can_test(planner: &Planner, stmt: &Stmt) -> bool {
    let (body, effects) = (std::slice::from_ref(stmt), planner.effects_of(stmt));
    let is_pointer = |symbol: &SymbolId| planner.unit.symbols[*symbol].ty.is_pointer();
    let arrays = &effects.contents_read | &effects.contents_written;
    let is_in_array = |scalar: &SymbolId| {
        !planner.is_value(*scalar) && arrays.iter().any(|array| array != scalar && may_meet(planner, *array, *scalar))
    };
    !effects.writes_unknown
        && !effects.values_read.iter().chain(&effects.values_written).any(is_in_array)
        && (!effects.named.iter().any(|symbol| planner.is_set_pointer(*symbol)) || only_copies_pointers(planner))
        && !declared_in(body).iter().chain(&effects.values_written).any(is_pointer)
        && !any_stmt(body, &|inner| matches!(inner.kind, StmtKind::Alias { .. }))
        && !uses::follows_stored_pointers(planner.unit, body)
}

/// A pointer that the region sets may lead anywhere, whatever its declaration says.
pub fn may_meet(planner: &Planner, a: SymbolId, b: SymbolId) -> bool {
    may_overlap(planner.unit, a, b) || planner.is_set_pointer(a) || planner.is_set_pointer(b)
}

/// Whether the region sets no pointer other than to another's value, as a swap does. Only such can be tested at launch.
fn only_copies_pointers(planner: &Planner) -> bool {
    !any_stmt(&planner.region.body, &|stmt| match &stmt.kind {
        StmtKind::Assign { target, value } => target.ty.is_pointer() && value.unconverted().as_variable().is_none(),
        _ => stmt
            .parts()
            .0
            .iter()
            .any(|expr| expr.any(&|part| matches!(&part.kind, ExprKind::Address(of) if of.ty.is_pointer()))),
    })
}

fn has_barrier(body: &[Stmt]) -> bool {
    any_stmt(body, &|stmt| matches!(&stmt.kind, StmtKind::Call(Expr { kind: ExprKind::Intrinsic { .. }, .. })))
}

/// If independent iterations are one assignment each, all loads feed the store, and no reordering can harm.
fn is_one_store(piece: &Piece) -> bool {
    let mut body = &piece.body[..];
    let mut spread_levels = 0;
    loop {
        let Ok(stmt) = body.iter().filter(|stmt| !is_comment(stmt)).exactly_one() else { return false };
        match &stmt.kind {
            StmtKind::Loop(counted) => {
                spread_levels += piece.spread.get(&counted.id).map_or(0, |spread| spread.depth);
                let bounds_load = stmt.parts().0.iter().any(|b| b.any(&|e| matches!(e.kind, ExprKind::Index { .. })));
                if spread_levels == 0 || bounds_load {
                    return false;
                }
                spread_levels -= 1;
                body = &counted.body;
            }
            StmtKind::Block(inner) => body = inner,
            StmtKind::Assign { .. } => return called_in(body).is_empty() && !piece.spread.is_empty(),
            _ => return false,
        }
    }
}
