//! `firstprivate` and `lastprivate` on a loop in device code.
//!
//! Neither needs copies of its own: a scalar that the loop only reads can be shared, and the analysis keeps the last
//! value of any variable that is needed afterwards.

use crate::ir::{self, Diagnostic, Expr, ExprKind, Language, LoopOrder, Stmt, StmtKind, Unit, Variable};
use std::mem::take;

pub fn settle_copies(unit: &mut Unit, found: &mut Vec<Diagnostic>) {
    let language = unit.language;
    let mut refuse = |copy: &Variable, message, help| {
        found.push(Diagnostic::error("unsupported-dialect", &copy.base.place, message).help(help));
    };
    for body in unit.bodies_mut() {
        ir::walk_mut(body, &mut |stmt| {
            let StmtKind::Loop(counted) = &mut stmt.kind else { return };
            let Some(directive) = &mut counted.directive else { return };
            let (first, last) = (take(&mut directive.firstprivate), take(&mut directive.lastprivate));
            // Whether iterations share the elements of an array would otherwise be taken on trust.
            if last.iter().any(|copy| !copy.base.ty.is_scalar() || !copy.section.is_empty()) {
                directive.order = Some(LoopOrder::Auto);
            }
            for copy in first.iter().filter(|copy| may_change(copy, &counted.body, language)) {
                let message =
                    "inside a region, accport follows `firstprivate` only for scalars that the loop does not change";
                refuse(copy, message, "set the variable in each iteration, and make it `private`");
            }
            for copy in last.iter().filter(|copy| ir::any_stmt(std::slice::from_ref(stmt), &|stmt| counts(stmt, copy)))
            {
                let message = "accport does not follow `lastprivate` for the index of a loop";
                refuse(copy, message, "work out its last value from the loop's bounds");
            }
        });
    }
}

fn counts(stmt: &Stmt, copy: &Variable) -> bool {
    stmt.as_loop().is_some_and(|counted| copy.base.as_variable() == Some(counted.index))
}

fn may_change(copy: &Variable, body: &[Stmt], language: Language) -> bool {
    let is_copy = |expr: &Expr| *expr == copy.base;
    let mut is_lent = false;
    ir::walk_exprs(body, &mut |expr| {
        is_lent |= match &expr.kind {
            ExprKind::Address(operand) => is_copy(operand),
            ExprKind::Call { arguments, .. } => language == Language::Fortran && arguments.iter().any(is_copy),
            _ => false,
        }
    });
    let assigns = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Assign { target, .. } | StmtKind::Alias { target, .. } => is_copy(target),
        StmtKind::Atomic(_) => stmt.parts().0.into_iter().any(is_copy),
        _ => counts(stmt, copy),
    };
    !copy.base.ty.is_scalar() || is_lent || ir::any_stmt(body, &assigns)
}
