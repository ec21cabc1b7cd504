//! Has each block gather in shared memory its atomic additions to a small variable, as in a histogram.
//!
//! Atomic instructions on the same few addresses run one after another. No thread can tell that the additions
//! arrive late and in bulk, provided that the kernel does nothing else with the variable.

use super::planner::Planner;
use super::split::Piece;
use super::{Launch, Optimisation, Parameter, Role, overlap};
use crate::analysis::Symbols;
use crate::ir::*;
use itertools::Itertools;

/// The variables to which a kernel only adds, atomically.
pub fn candidates(planner: &Planner, piece: &Piece) -> Symbols {
    let (mut added, mut otherwise_used) = (Symbols::new(), declared_in(&piece.body));
    if !planner.applies(Optimisation::Tallies) || !matches!(piece.launch, Launch::Grid { .. } | Launch::Teams { .. }) {
        return added;
    }
    walk(&piece.body, &mut |stmt| match addition(planner.unit, stmt) {
        Some((symbol, operands)) => {
            added.insert(symbol);
            operands.iter().for_each(|operand| operand.add_named(&mut otherwise_used));
        }
        None => stmt.parts().0.into_iter().for_each(|expr| expr.add_named(&mut otherwise_used)),
    });
    // Reals that the source adds one by one, and not atomically, must not be rounded in other groups.
    let is_real = |symbol: &SymbolId| {
        let ty = &planner.unit.symbols[*symbol].ty;
        !ty.indexed().unwrap_or(ty).element().is_integer()
    };
    added.retain(|symbol| !is_real(symbol) || planner.loops.values().all(|facts| !facts.counted.contains_key(symbol)));
    &added - &otherwise_used
}

/// The variable that a statement adds to, with the subscripts and the term.
fn addition(unit: &Unit, stmt: &Stmt) -> Option<(SymbolId, Vec<Expr>)> {
    let StmtKind::Atomic(atomic) = &stmt.kind else { return None };
    let (BinaryOp::Add, term) = atomic.simple_update()? else { return None };
    let access = atomic.target.access()?;
    let mut operands = vec![term];
    for step in &access.path {
        let Step::Index(subscripts) = step else { return None };
        operands.extend(subscripts.iter().cloned());
    }
    let (whole, element) = (&unit.symbols[access.symbol].ty, &atomic.target.ty);
    let is_word = matches!(element, Type::Int(4 | 8) | Type::Unsigned(4 | 8) | Type::Real(4 | 8))
        && whole.indexed().unwrap_or(whole).element() == element;
    (is_word && atomic.capture.is_none()).then_some((access.symbol, operands))
}

/// Adds a parameter for each tally, after those that the kernel has.
pub fn add(planner: &Planner, piece: &mut Piece, parameters: &mut Vec<Parameter>) {
    let added = candidates(planner, piece);
    if added.is_empty() || !overlap::can_test(planner, &Stmt::new(StmtKind::Block(piece.body.clone()), &piece.place)) {
        return;
    }
    let tally = |Parameter { symbol, role }: &Parameter| {
        let mut namesakes = parameters.iter().filter(|other| {
            let is_in_memory = matches!(other.role, Role::Memory { .. }) || !planner.is_value(other.symbol);
            other.symbol != *symbol && is_in_memory && overlap::may_meet(planner, *symbol, other.symbol)
        });
        let others = match role {
            Role::Memory { .. } => {
                let is_array = |other: &Parameter| matches!(other.role, Role::Memory { .. }).then_some(other.symbol);
                namesakes.map(is_array).collect::<Option<_>>()?
            }
            Role::Reference { .. } if planner.is_value(*symbol) || namesakes.next().is_none() => Vec::new(),
            _ => return None,
        };
        Some(Parameter { symbol: *symbol, role: Role::Tally { others } })
    };
    let suits =
        |parameter: &&Parameter| added.contains(&parameter.symbol) && !planner.unit.symbols[parameter.symbol].optional;
    let tallies = parameters.iter().filter(suits).filter_map(tally).collect_vec();
    if !tallies.is_empty() {
        let names = tallies.iter().map(|tally| planner.spelling(tally.symbol)).join(", ");
        piece.summary += &format!(", tallying {names} in each block if there is room");
    }
    parameters.extend(tallies);
}
