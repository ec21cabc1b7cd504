//! Has a thread's points, which lie in neighbouring rows, all load from the arrays that they update before any stores.
//!
//! The C++ compiler cannot tell that rows differ, so each point's load would wait for the last one's store.

use super::elements::{self, is_jump};
use super::planner::Planner;
use super::split::Piece;
use super::{groups, overlap, tidy, uses};
use crate::analysis::Symbols;
use crate::ir::*;

/// Each takes a register or two for each point.
const MOST_EARLY_LOADS: usize = 4;

/// The new body of loop `x`, with that loop's identity.
pub fn with_loads_first(planner: &mut Planner, piece: &Piece, x: &Loop, y: &Loop) -> Option<(LoopId, Vec<Stmt>)> {
    let effects = planner.effects(&x.body);
    if y.step.constant(planner.unit) != Some(1) || effects.contents_read.is_disjoint(&effects.contents_written) {
        return None;
    }
    let (mut body, local) = (x.body.clone(), &effects.values_written | &declared_in(&x.body));
    let (mut loads, mut known, mut stored) = (Vec::new(), Vec::<(Expr, Expr)>::new(), Symbols::new());
    for (stmt, spelt) in body.iter_mut().zip(elements::spelt_out(planner, &x.body)) {
        let own = planner.effects_of(stmt);
        if own.writes_unknown || any_stmt(std::slice::from_ref(stmt), &is_jump) {
            break;
        }
        if let (StmtKind::Assign { value, .. }, StmtKind::Assign { value: plain, .. }) = (&mut stmt.kind, &spelt.kind) {
            for element in elements::certain(&[Stmt::new(StmtKind::Call(plain.clone()), &spelt.place)]) {
                let array = element.access()?.symbol;
                let may_change = |other: &SymbolId| {
                    *other == array || (!piece.arrays_disjoint && overlap::may_meet(planner, *other, array))
                };
                let is_early = effects.contents_written.contains(&array)
                    // A thread's points all add to its one copy of a reduced array.
                    && piece.reductions.iter().all(|reduction| reduction.own != array)
                    && !stored.iter().any(may_change)
                    && element.ty.is_number()
                    && element.named().is_disjoint(&local)
                    && elements::subscripts(element).into_iter().all(|at| planner.host_can_evaluate(at));
                if !is_early {
                    continue;
                }
                let position = known.iter().position(|(other, _)| other == element).unwrap_or_else(|| {
                    let name = format!("{}_old", planner.unit.symbols[array].name);
                    known.push((element.clone(), planner.hold(&name, element.clone(), &mut loads)));
                    known.len() - 1
                });
                elements::replace(value, plain, &[(element, known[position].1.clone())]);
            }
        }
        stored.extend(own.contents_written);
        stored.extend(own.values_written.into_iter().filter(|symbol| !planner.is_value(*symbol)));
    }
    if !(1..=MOST_EARLY_LOADS).contains(&known.len()) || uses::follows_stored_pointers(planner.unit, &body) {
        return None;
    }
    tidy::drop_idle_integers(planner, &mut body);
    Some((x.id, groups::in_two_phases(planner, [x, y], loads, body)?))
}

/// Whether a body loads from an array that it stores to, other than what it has itself just stored.
pub fn is_update(planner: &Planner, body: &[Stmt]) -> bool {
    let written = planner.effects(body).contents_written;
    let is_old = |position: usize, element: &Expr| {
        element.access().is_some_and(|access| written.contains(&access.symbol))
            && !elements::is_stored(&body[..position], element)
    };
    body.iter().enumerate().any(|(position, stmt)| {
        any_stmt(std::slice::from_ref(stmt), &|inner| {
            let stores = usize::from(matches!(inner.kind, StmtKind::Assign { .. }));
            let is_load = |part: &Expr| matches!(part.kind, ExprKind::Index { .. }) && part.ty.is_scalar();
            inner.parts().0.iter().skip(stores).any(|expr| expr.any(&|part| is_load(part) && is_old(position, part)))
        })
    })
}
