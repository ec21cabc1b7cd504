//! How glue at a compute construct can name what its region uses.

use super::super::Lowerer;
use super::super::names::Binding;
use crate::ir::{
    self, Construct, Expr, ExprKind, HostName, Region, RoutineId, Stmt, StmtKind, SymbolId, Unit, Variable,
};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Gathers the symbols that code names, in its routines and in the lengths of its types too.
struct Named<'u> {
    unit: &'u Unit,
    symbols: BTreeSet<SymbolId>,
    routines: HashSet<RoutineId>,
}

impl Named<'_> {
    fn symbol(&mut self, symbol: SymbolId) {
        if self.symbols.insert(symbol) {
            let symbol = &self.unit.symbols[symbol];
            symbol.ty.bounds().into_iter().chain(symbol.constant()).for_each(|expr| self.expr(expr));
        }
    }

    fn expr(&mut self, expr: &Expr) {
        expr.walk(&mut |part| match part.kind {
            ExprKind::Variable(symbol) => self.symbol(symbol),
            ExprKind::Convert(_) => part.ty.bounds().into_iter().for_each(|length| self.expr(length)),
            ExprKind::Call { routine, .. } if self.routines.insert(routine) => {
                let routine = &self.unit.routines[routine];
                routine.parameters.iter().for_each(|parameter| self.symbol(*parameter));
                self.body(&routine.body);
            }
            _ => {}
        });
    }

    fn variables<'v>(&mut self, variables: impl Iterator<Item = &'v Variable>) {
        for variable in variables {
            let bounds = variable.section.iter().flat_map(|span| span.first.iter().chain(&span.last));
            bounds.chain([&variable.base]).for_each(|expr| self.expr(expr));
        }
    }

    fn body(&mut self, body: &[Stmt]) {
        ir::walk(body, &mut |stmt| {
            stmt.parts().0.into_iter().for_each(|expr| self.expr(expr));
            match &stmt.kind {
                StmtKind::Declare(symbol) => self.symbol(*symbol),
                StmtKind::Loop(counted) => {
                    self.symbol(counted.index);
                    let Some(clauses) = &counted.directive else { return };
                    self.variables(clauses.private.iter().chain(clauses.reductions.iter().map(|each| &each.variable)));
                    let levels = [&clauses.gang, &clauses.worker, &clauses.vector].into_iter().flatten();
                    levels.map(|level| &level.size).chain(&clauses.tile).flatten().for_each(|size| self.expr(size));
                }
                _ => {}
            }
        });
    }
}

impl Lowerer<'_> {
    /// `around` holds the construct itself and those that enclose it.
    pub(super) fn host_names(
        &mut self,
        region: &Region,
        around: &[&Construct],
        offset: usize,
    ) -> BTreeMap<SymbolId, HostName> {
        let mut named = Named { unit: &self.unit, symbols: BTreeSet::new(), routines: HashSet::new() };
        named.body(&region.body);
        named.variables(region.private.iter().chain(&region.firstprivate));
        named.variables(region.reductions.iter().map(|each| &each.variable));
        let used = named.symbols.clone();
        let items = around.iter().flat_map(|construct| &construct.data);
        named.variables(
            items.filter(|item| item.symbol.is_some_and(|root| used.contains(&root))).flat_map(|item| &item.variable),
        );
        let symbols = named.symbols;
        symbols.into_iter().filter_map(|symbol| Some((symbol, self.host_name(symbol, offset)?))).collect()
    }

    fn host_name(&mut self, symbol: SymbolId, offset: usize) -> Option<HostName> {
        let info = self.variables.get(&symbol)?.clone();
        if let Some(measure) = info.measure {
            return Some(HostName::Visible(measure));
        }
        let name = self.unit.symbols[symbol].name.clone();
        if self.unit.symbols[symbol].constant().is_some() && !info.is_enumerator {
            return None;
        }
        let file = &self.frame.file;
        let in_scope = self.local(&name).is_some()
            || file.outline.declarations(&name).first().is_some_and(|&item| file.item_range(item).start < offset);
        match in_scope {
            true => matches!(self.lookup(&name), Some(Binding::Variable(found)) if found == symbol)
                .then_some(HostName::Visible(name)),
            false => info.is_external.then_some(HostName::External(name)),
        }
    }
}
