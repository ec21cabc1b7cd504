//! How a body uses the arrays and pointers that it names.

use crate::analysis::Symbols;
use crate::ir::*;

/// Whether `body` only reads and writes single elements of a C array, and never takes an address in it.
pub fn only_indexed(body: &[Stmt], symbol: SymbolId) -> bool {
    !escaping(body).contains(&symbol)
}

/// The C arrays and pointers that are used as values, or in which an address is taken.
pub fn escaping(body: &[Stmt]) -> Symbols {
    fn visit(expr: &Expr, as_address: bool, found: &mut Symbols) {
        let Some(access) = expr.access() else {
            let as_address = matches!(expr.kind, ExprKind::Address(_));
            return expr.operands().into_iter().for_each(|operand| visit(operand, as_address, found));
        };
        if as_address || access.path.is_empty() || expr.ty.is_array() {
            found.insert(access.symbol);
        }
        for step in access.path {
            if let Step::Index(subscripts) = step {
                subscripts.iter().for_each(|subscript| visit(subscript, false, found));
            }
        }
    }
    let mut found = Symbols::new();
    walk(body, &mut |stmt| stmt.parts().0.into_iter().for_each(|expr| visit(expr, false, &mut found)));
    found
}

/// The variables that `body` names other than to ask for their bounds.
pub fn beyond_bounds(unit: &Unit, body: &[Stmt]) -> Symbols {
    fn visit(expr: &Expr, found: &mut Symbols) {
        match &expr.kind {
            ExprKind::Bound { array, .. } if array.as_variable().is_some() => {}
            ExprKind::Variable(symbol) => drop(found.insert(*symbol)),
            _ => expr.operands().into_iter().for_each(|operand| visit(operand, found)),
        }
    }
    let mut found = Symbols::new();
    walk(body, &mut |stmt| {
        stmt.parts().0.into_iter().for_each(|expr| visit(expr, &mut found));
        unit.bounds_set_by(stmt).into_iter().for_each(|bound| visit(bound, &mut found));
    });
    found
}

/// Whether `body`, or a routine that it calls, goes through a pointer that it loads from memory.
pub fn follows_stored_pointers(unit: &Unit, body: &[Stmt]) -> bool {
    let is_stored = |expr: &Expr| {
        let points =
            expr.ty.is_pointer() || expr.ty.as_array().is_some_and(|a| matches!(a.layout, Layout::Pointer { .. }));
        match &expr.kind {
            ExprKind::Member { base, field } => {
                points || matches!(base.ty, Type::Record(record) if unit.records[record].fields[*field].indirect)
            }
            ExprKind::Index { .. } => points,
            ExprKind::Convert(from) => points && from.ty.is_integer() && from.constant(unit).is_none(),
            _ => false,
        }
    };
    let routines = reachable(unit, called_in(body));
    let mut bodies = routines.iter().map(|routine| &unit.routines[*routine].body[..]).chain([body]);
    bodies.any(|body| any_expr(body, &is_stored))
}

/// These routines and all that they call, callees first.
pub fn reachable(unit: &Unit, roots: impl IntoIterator<Item = RoutineId>) -> Vec<RoutineId> {
    fn visit(unit: &Unit, routine: RoutineId, seen: &mut Vec<RoutineId>, order: &mut Vec<RoutineId>) {
        if !seen.contains(&routine) {
            seen.push(routine);
            called_in(&unit.routines[routine].body).into_iter().for_each(|callee| visit(unit, callee, seen, order));
            order.push(routine);
        }
    }
    let (mut seen, mut order) = (Vec::new(), Vec::new());
    roots.into_iter().for_each(|root| visit(unit, root, &mut seen, &mut order));
    order
}

/// The arrays of which each thread of a kernel touches its own few elements.
pub fn streamed(kernel: &super::Kernel) -> Symbols {
    let loops = super::nest::spread_loops(&kernel.body, &kernel.spread);
    let spread: Symbols = loops.into_iter().map(|(counted, _)| counted.index).collect();
    let varying = &declared_in(&kernel.body) - &spread;
    let (mut found, mut reused) = (Symbols::new(), escaping(&kernel.body));
    walk_exprs(&kernel.body, &mut |expr| {
        if let Some(access) = expr.access().filter(|access| !access.path.is_empty() && !expr.ty.is_array()) {
            let named = expr.named();
            let is_own = !spread.is_empty() && spread.is_subset(&named) && named.is_disjoint(&varying);
            if is_own { &mut found } else { &mut reused }.insert(access.symbol);
        }
    });
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Atomic(atomic) = &stmt.kind {
            atomic.target.add_named(&mut reused);
        }
    });
    &found - &reused
}
