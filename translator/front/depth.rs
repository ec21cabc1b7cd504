//! Refuses device code that nests beyond the limits, before the analyses spend their time on it.

use crate::ir::{Diagnostic, Stmt, StmtKind, Unit};
use crate::source::limits::{DEEPEST_LOOP, DEEPEST_STATEMENT};

pub fn refuse_deep_nests(unit: &mut Unit, found: &mut Vec<Diagnostic>) {
    for body in unit.bodies_mut() {
        if let Err(error) = check(body, 0, 0) {
            found.push(error);
            body.clear();
        }
    }
}

/// `depth` and `loops` count what stands around the body.
fn check(body: &[Stmt], depth: usize, loops: usize) -> Result<(), Diagnostic> {
    for stmt in body {
        let loops = loops + usize::from(matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. }));
        if loops > DEEPEST_LOOP {
            return Err(Diagnostic::beyond_limit(&stmt.place, "this loop is nested too deeply", DEEPEST_LOOP));
        } else if depth > DEEPEST_STATEMENT {
            return Err(Diagnostic::beyond_limit(
                &stmt.place,
                "this statement is nested too deeply",
                DEEPEST_STATEMENT,
            ));
        }
        stmt.parts().1.into_iter().try_for_each(|inner| check(inner, depth + 1, loops))?;
    }
    Ok(())
}
