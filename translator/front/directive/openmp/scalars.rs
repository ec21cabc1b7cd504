//! Writes out the clauses that OpenMP implies for scalars, where OpenACC implies others.

use crate::ir::{self, Aliasing, Construct, ConstructKind, DataAction, DataItem, HostData, HostForm, HostName};
use crate::ir::{Language, Region, RegionKind, StmtKind, Storage, SymbolId, Unit, Variable};
use std::collections::HashSet;

/// A scalar with no clause on its `target` directive is `firstprivate`, even inside `target data` that maps it.
/// A Fortran scalar that is allocatable or a target is mapped both ways.
pub fn settle_scalars(unit: &mut Unit) {
    let mut procedures = std::mem::take(&mut unit.procedures);
    for constructs in procedures.iter_mut().map(|procedure| &mut procedure.constructs) {
        for position in 0..constructs.len() {
            let outer = constructs[position].enclosing.iter().flat_map(|outer| &constructs[*outer].data);
            let mapped = HashSet::from_iter(outer.filter_map(|item| item.symbol));
            settle(unit, &mut constructs[position], &mapped);
        }
    }
    unit.procedures = procedures;
}

fn settle(unit: &Unit, construct: &mut Construct, mapped: &HashSet<SymbolId>) {
    let ConstructKind::Compute(region) = &mut construct.kind else { return };
    if region.kind == RegionKind::Kernels {
        return;
    }
    let mut listed = in_clauses(region);
    listed.extend(construct.data.iter().filter_map(|item| item.symbol));
    let (mut named, mut assigned) = (HashSet::new(), HashSet::new());
    ir::walk_exprs(&region.body, &mut |expr| named.extend(expr.as_variable()));
    ir::walk(&region.body, &mut |stmt| match &stmt.kind {
        StmtKind::Assign { target, .. } => assigned.extend(target.as_variable()),
        StmtKind::Loop(counted) => _ = listed.insert(counted.index),
        _ => {}
    });
    for (&id, name) in region.host_names.iter().filter(|(id, _)| named.contains(id) && !listed.contains(id)) {
        let symbol = &unit.symbols[id];
        if !symbol.ty.is_scalar() || symbol.ty.is_pointer() || symbol.declared || symbol.constant().is_some() {
            continue;
        }
        let is_allocatable = symbol.optional && !matches!(symbol.storage, Storage::ReferenceParameter);
        let is_shared = unit.language == Language::Fortran && (symbol.aliasing != Aliasing::None || is_allocatable);
        let variable = Variable { base: unit.variable(id, &construct.place), section: Vec::new() };
        match name {
            HostName::Visible(text) if is_shared && assigned.contains(&id) => construct.data.push(DataItem {
                action: DataAction::Copy,
                zero: false,
                always: false,
                place: construct.place.clone(),
                text: text.clone(),
                host: HostData { text: text.clone(), form: HostForm::Fortran { member: None } },
                symbol: Some(id),
                variable: Some(variable),
            }),
            _ if !is_shared && mapped.contains(&id) => region.firstprivate.push(variable),
            _ => {}
        }
    }
}

/// The variables that the region copies, and those that it or any of its loops reduces.
fn in_clauses(region: &Region) -> HashSet<SymbolId> {
    let mut reductions = Vec::from_iter(&region.reductions);
    ir::walk(&region.body, &mut |stmt| {
        let directive = stmt.as_loop().and_then(|counted| counted.directive.as_ref());
        reductions.extend(directive.iter().flat_map(|directive| &directive.reductions));
    });
    let reduced = reductions.into_iter().map(|reduction| &reduction.variable);
    let all = region.private.iter().chain(&region.firstprivate).chain(reduced);
    all.filter_map(|variable| variable.base.as_variable()).collect()
}
