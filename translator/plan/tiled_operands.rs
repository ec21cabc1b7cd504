//! Chooses what a tiled loop stages: its elements, or whole terms such as `a(k,i) - mean(i)`.
//!
//! A term that depends on the step and on one side of the tile is the same for a whole row or column of points, so
//! staging it computes it once for all of them.

use super::planner::Planner;
use super::{Operand, elements, locality};
use crate::analysis::Symbols;
use crate::ir::*;
use std::collections::BTreeMap;

/// Of a temporary's value, spelt out.
const LARGEST: usize = 64;

type Values = BTreeMap<SymbolId, Expr>;

/// What a point's inner loop can rely on.
pub struct Steady {
    sides: [SymbolId; 2],
    step: SymbolId,
    /// The integers that are computed once, before the loop or at the top of it, from indices and invariants.
    pub indices: Values,
    /// Those, and any other such scalars that depend on one side at most.
    scalars: Values,
    /// What the point declares or changes, but for the indices.
    varying: Symbols,
    /// What the loop does.
    changing: Symbols,
}

impl Steady {
    pub fn of(planner: &Planner, point: &[Stmt], position: usize, sides: [SymbolId; 2]) -> Option<Steady> {
        let counted = point[position].as_loop()?;
        let (effects, step) = (planner.effects(point), counted.index);
        let varying = &(&effects.values_written | &effects.contents_written) | &declared_in(point);
        let mut steady = Steady {
            sides,
            step,
            indices: Values::new(),
            scalars: Values::new(),
            varying: &varying - &[sides[0], sides[1], step].into(),
            changing: &planner.effects(&counted.body).values_written | &declared_in(&counted.body),
        };
        let mut assigned = Vec::new();
        walk(point, &mut |stmt| {
            assigned.extend(planner.effects_of(stmt).values_written.into_iter().filter(|_| stmt.parts().1.is_empty()))
        });
        for (list, scope) in [(&point[..position], point), (&counted.body[..], &counted.body[..])] {
            let declared = declared_in(scope);
            for stmt in list {
                let StmtKind::Assign { target, value } = &stmt.kind else { continue };
                let is_set_once = |symbol: &SymbolId| {
                    declared.contains(symbol) && assigned.iter().filter(|other| *other == symbol).count() == 1
                };
                if let Some(symbol) = target.as_variable().filter(is_set_once) {
                    steady.learn(planner, symbol, value);
                }
            }
        }
        Some(steady)
    }

    fn learn(&mut self, planner: &Planner, symbol: SymbolId, value: &Expr) {
        let (value, Symbol { ty, aliasing, .. }) = (spelt(value, &self.scalars), &planner.unit.symbols[symbol]);
        if *aliasing != Aliasing::None || value.size() > LARGEST || !value.named().is_disjoint(&self.varying) {
            return;
        }
        if ty.is_integer() && planner.host_can_evaluate(&value) {
            self.indices.insert(symbol, value.clone());
        } else if !self.is_of_one_side(&value) || !is_plain(planner, &value) {
            return;
        }
        self.scalars.insert(symbol, value);
    }

    /// Whether this is a number that is the same for a whole row or column of points.
    fn is_of_one_side(&self, value: &Expr) -> bool {
        value.ty.is_number()
            && !self.sides.iter().all(|index| value.mentions(*index))
            && value.named().is_disjoint(&self.varying)
    }
}

pub struct Choice {
    pub body: Vec<Stmt>,
    pub operands: Vec<Operand>,
    /// The parts of the body that are operands, each as it is written there and spelt out.
    pub staged: Vec<(Expr, Expr)>,
    /// Likewise the other elements, which are the same at every step.
    pub fixed: Vec<(Expr, Expr)>,
}

/// Terms, unless they take more room than their elements.
pub fn choose(planner: &Planner, body: &[Stmt], steady: &Steady, may_stage: &dyn Fn(&Expr) -> bool) -> Option<Choice> {
    let is_term = |expr: &Expr| {
        let value = spelt(expr, &steady.scalars);
        let is_worth_it = |part: &Expr| {
            let is_function = matches!(part.kind, ExprKind::Intrinsic { .. }) && !part.ty.is_integer();
            (elements::is_element(part) || is_function) && part.mentions(steady.step)
        };
        value.any(&is_worth_it) && steady.is_of_one_side(&value) && is_plain(planner, &value) && may_stage(&value)
    };
    let is_part = |expr: &Expr| elements::is_element(expr) || is_term(expr);
    let of_elements = parts(planner, body.to_vec(), steady, &steady.indices, &elements::is_element);
    let of_terms = parts(planner, without_temporaries(body, &steady.scalars), steady, &steady.scalars, &is_part);
    let cost = |choice: &Choice| {
        let is_element = |operand: &&Operand| elements::is_element(&operand.value);
        // Widening a float while it is staged repays its room.
        let room: usize = choice.operands.iter().map(|operand| words(&operand.value.ty).max(2)).sum();
        (room, choice.operands.iter().filter(is_element).count())
    };
    let is_allowed = |choice: &Choice| choice.operands.iter().all(|operand| may_stage(&operand.value));
    of_elements.into_iter().chain(of_terms).filter(is_allowed).min_by_key(cost)
}

/// How many registers a scalar takes.
pub fn words(ty: &Type) -> usize {
    match ty {
        Type::Bool | Type::Char | Type::Int(..=4) | Type::Unsigned(..=4) | Type::Real(..=4) => 1,
        Type::Complex(8..) => 4,
        _ => 2,
    }
}

/// `None` unless every step evaluates each part, and both rows and columns share one.
fn parts(
    planner: &Planner,
    body: Vec<Stmt>,
    steady: &Steady,
    known: &Values,
    is_part: &dyn Fn(&Expr) -> bool,
) -> Option<Choice> {
    let found = elements::outermost(&body, is_part);
    let certain = elements::certain_among(&found);
    found.iter().all(|part| certain.contains(&part.expr)).then_some(())?;
    let pairs = certain.into_iter().map(|part| (part.clone(), spelt(part, known)));
    let (staged, fixed): (Vec<_>, Vec<_>) = pairs.partition(|(_, value)| value.mentions(steady.step));
    let mut operands: Vec<Operand> = Vec::new();
    for (_, value) in &staged {
        if operands.iter().all(|known| known.value != *value) {
            operands.push(steady.is_of_one_side(value).then(|| operand(planner.unit, value, steady))?);
        }
    }
    let is_sound = steady.sides.iter().all(|index| operands.iter().any(|operand| operand.value.mentions(*index)))
        && fixed.iter().all(|(_, element)| element.named().is_disjoint(&steady.changing));
    is_sound.then_some(Choice { body, operands, staged, fixed })
}

fn operand(unit: &Unit, value: &Expr, Steady { sides: [x, y], step, .. }: &Steady) -> Operand {
    let (by_x, alone) = (value.mentions(*x), [Stmt::new(StmtKind::Call(value.clone()), &value.place)]);
    let line = if by_x { *x } else { *y };
    let touches = locality::touches(unit, &alone, &|_| false);
    let steps_adjacent = locality::cost(unit, &touches, *step) < locality::cost(unit, &touches, line);
    let stepping = elements::elements(&alone).into_iter().map(|found| found.expr).filter(|e| e.mentions(*step));
    let array = stepping.min_by_key(|element| !element.mentions(line)).and_then(|e| Some(e.access()?.symbol));
    Operand { array, steps_adjacent, by_x, value: value.clone() }
}

/// Whether a value depends only on elements, and on scalars that no store can reach.
fn is_plain(planner: &Planner, value: &Expr) -> bool {
    !value.any(&|part| match part.kind {
        ExprKind::Variable(_) => part.ty.is_scalar() && !part.ty.is_pointer() && !planner.host_can_evaluate(part),
        ExprKind::Member { .. } => !elements::is_element(part) && !planner.host_can_evaluate(part),
        ExprKind::Call { .. } | ExprKind::Address(_) | ExprKind::Section { .. } => true,
        _ => false,
    })
}

fn spelt(expr: &Expr, known: &Values) -> Expr {
    let mut copy = expr.clone();
    copy.substitute(known);
    copy
}

/// The body with values in the place of its own temporaries.
fn without_temporaries(body: &[Stmt], known: &Values) -> Vec<Stmt> {
    let declared = declared_in(body);
    let mut own = known.clone();
    own.retain(|symbol, _| declared.contains(symbol));
    let is_needed = |stmt: &&Stmt| match &stmt.kind {
        StmtKind::Declare(symbol) => !own.contains_key(symbol),
        StmtKind::Assign { target, .. } => target.as_variable().is_none_or(|symbol| !own.contains_key(&symbol)),
        _ => true,
    };
    let mut rest: Vec<Stmt> = body.iter().filter(is_needed).cloned().collect();
    walk_mut(&mut rest, &mut |stmt| stmt.parts_mut().0.into_iter().for_each(|expr| expr.substitute(&own)));
    rest
}
