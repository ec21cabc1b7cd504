//! Plans the routines that kernels call.

use super::{DeviceRoutine, tidy, trips, uses};
use crate::analysis::Facts;
use crate::ir::*;
use std::collections::BTreeSet;

/// The routines that have automatic arrays, or call one that has.
pub fn stack_users(unit: &Unit) -> BTreeSet<RoutineId> {
    let is_automatic = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare(symbol) if trips::constant_count(unit, &unit.symbols[symbol].ty).is_none());
    let direct: BTreeSet<RoutineId> =
        unit.routines.iter().filter(|(_, routine)| any_stmt(&routine.body, &is_automatic)).map(|(id, _)| id).collect();
    let all = unit.routines.iter().map(|(id, _)| id).filter(|_| !direct.is_empty());
    all.filter(|&id| uses::reachable(unit, [id]).iter().any(|callee| direct.contains(callee))).collect()
}

pub fn plan(
    unit: &mut Unit,
    facts: &Facts,
    roots: Vec<RoutineId>,
    stack_users: &BTreeSet<RoutineId>,
) -> Vec<DeviceRoutine> {
    let mut planned: Vec<DeviceRoutine> = Vec::new();
    for id in uses::reachable(unit, roots) {
        let mut body = unit.routines[id].body.clone();
        let effects = facts.effects(unit, &body);
        let escaping = uses::escaping(&body);
        let mut addressed = BTreeSet::new();
        walk_exprs(&body, &mut |expr| {
            if let ExprKind::Address(operand) | ExprKind::Convert(operand) = &expr.kind {
                addressed.extend(operand.access().map(|access| access.symbol).filter(|_| expr.ty.is_pointer()));
            }
        });
        // A callee that takes the address of a global variable gets it as a reference that is not const.
        walk_exprs(&body, &mut |expr| {
            let ExprKind::Call { routine, arguments } = &expr.kind else { return };
            let Some(callee) = planned.iter().find(|callee| callee.id == *routine) else { return };
            for (argument, parameter) in arguments.iter().zip(&unit.routines[*routine].parameters) {
                let by_reference = matches!(unit.symbols[*parameter].storage, Storage::ReferenceParameter);
                addressed
                    .extend(argument.as_variable().filter(|_| by_reference && !callee.read_only.contains(parameter)));
            }
        });
        let is_read_only = |symbol: &SymbolId| {
            let ty = &unit.symbols[*symbol].ty;
            let is_c_memory = ty.indexed().is_some() && ty.as_array().is_none();
            let written = effects.contents_written.contains(symbol) || effects.values_written.contains(symbol);
            !(written
                || effects.writes_unknown
                || addressed.contains(symbol)
                || (is_c_memory && escaping.contains(symbol)))
        };
        let read_only = unit.routines[id].parameters.iter().copied().filter(is_read_only).collect();
        tidy::narrow(unit, facts, &mut body, &|_| false);
        unit.routines[id].body = body;
        planned.push(DeviceRoutine { id, read_only, uses_stack: stack_users.contains(&id) });
    }
    planned
}
