//! `loop` directives and the nests that they cover.

use super::construct::{reductions, variables};
use super::{Directive, Fragment, LevelClause, Name, Scope};
use crate::ir::{
    self, Diagnostic, Expr, Level, Loop, LoopDirective, LoopEnd, LoopOrder, Stmt, StmtKind, Storage, Symbol, Type, Unit,
};
use crate::source::limits::DEEPEST_LOOP;
use la_arena::Arena;

/// A `loop` directive, or the loop's share of a combined one.
pub fn loop_directive(directive: &Directive, scope: &mut dyn Scope) -> Result<LoopDirective, Diagnostic> {
    let clauses = &directive.clauses;
    let collapse = clauses
        .collapse
        .as_ref()
        .map(|count| small_constant("collapse", count, DEEPEST_LOOP as i128, scope))
        .transpose()?;
    let dimension =
        clauses.gang_dimension.as_ref().map(|dimension| small_constant("dim", dimension, 3, scope)).transpose()?;
    let copied = if directive.name == Name::Loop { &clauses.firstprivate[..] } else { &[] };
    let tile = clauses.tile.iter().map(|size| size.as_ref().map(|size| scope.integer(size)).transpose());
    Ok(LoopDirective {
        place: directive.place.clone(),
        tile: tile.collect::<Result<_, _>>()?,
        gang: level(&clauses.gang, scope)?,
        worker: level(&clauses.worker, scope)?,
        vector: level(&clauses.vector, scope)?,
        gang_dimension: dimension.unwrap_or(1),
        within_gang: false,
        order: clauses.order,
        depth: usize::from(collapse.unwrap_or(1)).max(clauses.tile.len()),
        force: clauses.force,
        private: variables(&clauses.private, scope)?,
        firstprivate: variables(copied, scope)?,
        lastprivate: variables(&clauses.lastprivate, scope)?,
        reductions: reductions(clauses, scope)?,
    })
}

fn small_constant(clause: &str, text: &Fragment, most: i128, scope: &mut dyn Scope) -> Result<u8, Diagnostic> {
    let value = scope.integer(text)?.constant(scope.unit()).filter(|value| (1..=most).contains(value));
    let message = || format!("`{clause}` needs a constant from 1 to {most}, and `{}` is not one", text.text);
    value.map(|value| value as u8).ok_or_else(|| Diagnostic::error("malformed-directive", &text.place, message()))
}

fn level(clause: &Option<LevelClause>, scope: &mut dyn Scope) -> Result<Option<Level>, Diagnostic> {
    let Some(clause) = clause else { return Ok(None) };
    Ok(Some(Level {
        place: clause.place.clone(),
        size: clause.size.as_ref().map(|size| scope.integer(size)).transpose()?,
    }))
}

/// Puts a directive on its loop and checks the nest. `lowered` is all that the loop statement was lowered to.
/// Gives a warning if the loop must run in order, because its trips cannot be counted.
pub fn attach(
    mut directive: LoopDirective,
    lowered: &mut [Stmt],
    unit: &mut Unit,
) -> Result<Option<Diagnostic>, Diagnostic> {
    let Some(stmt) = last_loop(lowered) else {
        return Err(Diagnostic::error(
            "misplaced-directive",
            &directive.place,
            "this directive is not followed by a loop",
        ));
    };
    let StmtKind::Loop(counted) = &mut stmt.kind else {
        let message = "the trips of this loop cannot be counted before it starts";
        let warning = (directive.order != Some(LoopOrder::Seq)).then(|| {
            Diagnostic::warning("loop-form", &stmt.place, message)
                .related(&directive.place, "this directive needs a counted loop")
                .help("accport runs the loop in order")
                .help("step one integer index by a fixed amount to a fixed limit, or write `seq`")
        });
        if !directive.private.is_empty() || !directive.reductions.is_empty() {
            *stmt = once_under(directive, stmt.clone(), unit);
        }
        return Ok(warning);
    };
    let available = nest_depth(&counted.body) + 1;
    if directive.order == Some(LoopOrder::Seq) {
        directive.depth = directive.depth.min(available);
    } else if available < directive.depth {
        let message = format!(
            "this directive covers {} loops, but the nest of counted loops is {available} deep",
            directive.depth
        );
        return Err(Diagnostic::error("loop-nest-shape", &directive.place, message)
            .related(&stmt.place, "the nest starts here"));
    }
    // `parallel loop` and then `loop vector` on one loop mean what one directive with all the clauses does.
    if let Some(inner) = counted.directive.take() {
        directive = LoopDirective {
            gang_dimension: directive.gang_dimension.max(inner.gang_dimension),
            within_gang: false,
            gang: directive.gang.or(inner.gang),
            worker: directive.worker.or(inner.worker),
            vector: directive.vector.or(inner.vector),
            order: inner.order.filter(|_| directive.order != Some(LoopOrder::Seq)).or(directive.order),
            depth: directive.depth.max(inner.depth),
            force: directive.force || inner.force,
            tile: if inner.tile.is_empty() { directive.tile } else { inner.tile },
            private: [directive.private, inner.private].concat(),
            firstprivate: [directive.firstprivate, inner.firstprivate].concat(),
            lastprivate: [directive.lastprivate, inner.lastprivate].concat(),
            reductions: [directive.reductions, inner.reductions].concat(),
            place: directive.place,
        };
        directive.reductions.dedup_by(|a, b| a.op == b.op && a.variable.base == b.variable.base);
    }
    counted.directive = Some(directive);
    Ok(None)
}

/// A loop of one trip that holds the clauses of a directive, for a loop that cannot hold them itself.
fn once_under(directive: LoopDirective, stmt: Stmt, unit: &mut Unit) -> Stmt {
    let place = stmt.place.clone();
    let one = Expr::int(1, Type::INT, &place);
    let (gang, worker, vector, tile) = Default::default();
    let in_order = LoopDirective { gang, worker, vector, tile, order: Some(LoopOrder::Seq), depth: 1, ..directive };
    let once = Loop {
        id: unit.new_loop(),
        index: unit.symbols.alloc(Symbol::new("once", Type::INT, Storage::Temporary, &place)),
        owns_index: true,
        start: one.clone(),
        limit: one.clone(),
        end: LoopEnd::Inclusive,
        step: one,
        body: vec![stmt],
        directive: Some(in_order),
        concurrent: false,
    };
    Stmt::new(StmtKind::Loop(Box::new(once)), &place)
}

fn last_loop(lowered: &mut [Stmt]) -> Option<&mut Stmt> {
    lowered.iter_mut().rev().find_map(|stmt| match stmt.kind {
        StmtKind::Loop(_) | StmtKind::While { .. } => Some(stmt),
        StmtKind::Block(_) => last_loop(stmt.parts_mut().1.pop()?),
        _ => None,
    })
}

fn nest_depth(body: &[Stmt]) -> usize {
    let depth = |stmt: &Stmt| {
        stmt.parts().1.into_iter().map(|inner| nest_depth(inner)).max().unwrap_or(0)
            + usize::from(stmt.as_loop().is_some())
    };
    body.iter().map(depth).max().unwrap_or(0)
}

/// Makes each `collapse` and `tile` cover only loops that form one iteration space, and warns of the others.
pub fn fit_nests(unit: &mut Unit, found: &mut Vec<Diagnostic>) {
    let symbols = std::mem::take(&mut unit.symbols);
    for body in unit.bodies_mut() {
        ir::walk_mut(body, &mut |stmt| {
            let StmtKind::Loop(outer) = &mut stmt.kind else { return };
            let Some(mut directive) = outer.directive.take() else { return };
            if let Err((depth, warning)) = check_nest(outer, &mut directive, &symbols) {
                directive.tile.drain(..directive.tile.len().saturating_sub(depth));
                directive.depth = depth;
                let outer = if depth == 1 { "the outer loop".into() } else { format!("the outer {depth} loops") };
                found.push(
                    warning
                        .related(&directive.place, "the directive")
                        .help(format!("the directive covers only {outer}")),
                );
            }
            outer.directive = Some(directive);
        });
    }
    unit.symbols = symbols;
}

/// On failure, gives the depth down to which the nest is sound.
fn check_nest(outer: &Loop, directive: &mut LoopDirective, symbols: &Arena<Symbol>) -> Result<(), (usize, Diagnostic)> {
    let (mut indices, mut current) = (vec![outer.index], outer);
    let was_forced = directive.force;
    while indices.len() < directive.depth {
        let depth = indices.len();
        let warn =
            |stmt: &Stmt, message: &str| Err((depth, Diagnostic::warning("loose-loop-nest", &stmt.place, message)));
        let mut statements = Vec::new();
        flatten(&current.body, &mut statements);
        statements
            .retain(|stmt| !matches!(stmt.kind, StmtKind::Comment(_) | StmtKind::Label(_) | StmtKind::Declare(_)));
        let loops: Vec<_> = statements.iter().filter_map(|stmt| Some((*stmt, stmt.as_loop()?))).collect();
        // Array assignments between forced loops have become loops too.
        let written = loops.iter().filter(|(_, inner)| !inner.concurrent || loops.len() == 1);
        let Some((stmt, inner)) = written.max_by_key(|(_, inner)| nest_depth(&inner.body)).copied() else {
            return statements
                .first()
                .map_or(Ok(()), |stmt| warn(stmt, "the next loop of a collapsed or tiled nest must stand here"));
        };
        let is_made_by_lowering = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Assign { target, .. } => {
                target.as_variable().is_some_and(|id| matches!(symbols[id].storage, Storage::Temporary))
            }
            _ => false,
        };
        directive.force |= statements.len() > 1;
        let mut between = statements.iter().filter(|other| !std::ptr::eq(**other, stmt) && !is_made_by_lowering(other));
        if let Some(other) = between.find(|other| !was_forced || other.as_loop().is_some_and(|other| !other.concurrent))
        {
            return warn(other, "this statement stands between loops that are collapsed or tiled");
        } else if inner.directive.is_some() {
            return warn(
                stmt,
                "this loop has a directive of its own, but is also collapsed or tiled with the one outside it",
            );
        } else if indices.iter().any(|index| stmt.parts().0.iter().any(|bound| bound.mentions(*index))) {
            return warn(
                stmt,
                "the bounds of this loop depend on the index of a loop that it is collapsed or tiled with",
            );
        }
        indices.push(inner.index);
        current = inner;
    }
    Ok(())
}

fn flatten<'a>(body: &'a [Stmt], all: &mut Vec<&'a Stmt>) {
    for stmt in body {
        match &stmt.kind {
            StmtKind::Block(inner) => flatten(inner, all),
            _ => all.push(stmt),
        }
    }
}
