//! Simplifies a point's statements for the points whose window lies wholly inside the data.
//!
//! A convolution skips, clamps or wraps what lies beyond the edges. Most points never get there, so one test for all of
//! their window can stand for a test of each element. Which way a test goes in the interior is only a guess; the
//! margins that the kernel then checks make any guess safe.

use super::affine::Affine;
use super::planner::Planner;
use super::{tidy, trips};
use crate::analysis::Symbols;
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

/// What an extent and a radius are taken to be, if only the running program knows.
const LARGE: i128 = 1 << 14;
const SMALL: i128 = 4;

pub struct Interior {
    pub body: Vec<Stmt>,
    /// The body is right for a point at which none of these is negative.
    pub margins: Vec<Affine>,
}

/// The least and the greatest value of an index.
struct Span {
    index: Expr,
    low: Affine,
    high: Affine,
}

type Known = BTreeMap<SymbolId, Affine>;

/// `points` are the parallel loops around `body`, which has no labels and no calls. `None` if nothing changes.
pub fn of(planner: &mut Planner, points: &[&Loop], body: &[Stmt]) -> Option<Interior> {
    let is_address = |expr: &Expr| matches!(expr.kind, ExprKind::Address(_));
    if any_expr(body, &is_address) {
        return None;
    }
    let mut varying = &planner.effects(body).values_written | &declared_in(body);
    varying.extend(points.iter().map(|counted| counted.index));
    let points = points.iter().filter_map(|counted| span(planner.unit, counted, Affine::of)).collect_vec();
    let extents = extents(planner.unit, &points, body);
    let mut pass =
        Pass { planner, varying, points, extents, windows: Vec::new(), margins: Vec::new(), has_shifted: false };
    let mut body = pass.list(body.to_vec(), &mut Known::new());
    let margins = (pass.has_shifted || !pass.margins.is_empty()).then_some(pass.margins)?;
    tidy::drop_idle_integers(planner, &mut body);
    tidy::narrow_scopes(planner, &mut body, &BTreeMap::new());
    planner.unit.renew_variables(&mut body, BTreeMap::new());
    Some(Interior { body, margins })
}

fn span(unit: &Unit, counted: &Loop, as_sum: impl Fn(&Expr) -> Option<Affine>) -> Option<Span> {
    let index = unit.variable(counted.index, &counted.start.place);
    let short_of_limit = counted.end.offset();
    let (first, last) = (as_sum(&counted.start)?, as_sum(&counted.limit)?.plus(1, &Affine::number(short_of_limit)));
    let (low, high) = if counted.step.constant(unit)? > 0 { (first, last) } else { (last, first) };
    Affine::of(&index).is_some().then_some(Span { index, low, high })
}

/// The terms that make the parallel loops long: of `n + taps - 1`, the one that bounds no inner loop.
fn extents(unit: &Unit, points: &[Span], body: &[Stmt]) -> Affine {
    let mut limits = Vec::new();
    walk(body, &mut |stmt| limits.extend(stmt.as_loop().and_then(|inner| span(unit, inner, Affine::of))));
    points.iter().fold(Affine::default(), |all, point| {
        let added = point.high.only(|_, factor| factor > 0);
        let own = added.only(|term, _| !limits.iter().any(|inner| inner.high.has(term)));
        all.plus(1, if own.terms.is_empty() { &added } else { &own })
    })
}

struct Pass<'a, 'b> {
    planner: &'a mut Planner<'b>,
    varying: Symbols,
    points: Vec<Span>,
    extents: Affine,
    /// The open inner loops, outermost first.
    windows: Vec<Span>,
    margins: Vec<Affine>,
    has_shifted: bool,
}

impl Pass<'_, '_> {
    fn list(&mut self, body: Vec<Stmt>, known: &mut Known) -> Vec<Stmt> {
        let mut out = Vec::new();
        for mut stmt in body {
            let written = self.planner.effects_of(&stmt).values_written;
            let forget = |known: &mut Known| known.retain(|symbol, _| !written.contains(symbol));
            if !matches!(stmt.kind, StmtKind::While { .. } | StmtKind::Atomic(_)) {
                stmt.parts_mut().0.into_iter().for_each(|expr| expr.rewrite(&mut |part| self.simplify(part, known)));
            }
            match &mut stmt.kind {
                StmtKind::Assign { target, value } if target.as_variable().is_some() => {
                    let sum = self.sum(value, known);
                    forget(known);
                    known.extend(target.as_variable().filter(|symbol| self.planner.is_value(*symbol)).zip(sum));
                }
                StmtKind::If { condition: Expr { kind: ExprKind::Int(truth), .. }, then, otherwise } => {
                    out.extend(self.list(std::mem::take(if *truth != 0 { then } else { otherwise }), known));
                    continue;
                }
                StmtKind::Loop(counted) => {
                    let window = self.window(counted, known);
                    forget(known);
                    let depth = self.windows.len();
                    self.windows.extend(window);
                    counted.body = self.list(std::mem::take(&mut counted.body), &mut known.clone());
                    self.windows.truncate(depth);
                }
                _ => {
                    forget(known);
                    for inner in stmt.parts_mut().1 {
                        *inner = self.list(std::mem::take(inner), &mut known.clone());
                    }
                }
            }
            out.push(stmt);
        }
        out
    }

    /// Makes a loop such as `do x = i - r, i + r` count from the point, so that all points have the same bounds.
    fn window(&mut self, counted: &mut Loop, known: &Known) -> Option<Span> {
        let whole = span(self.planner.unit, counted, |bound| self.sum(bound, known)).filter(|_| counted.owns_index)?;
        let centre = self.of_points(&whole.low);
        let (ty, place) = (whole.index.ty.clone(), whole.index.place.clone());
        let is_moved = |bound: &Expr| {
            let sum = self.sum(bound, known)?.plus(-1, &centre);
            let fits = sum.terms.iter().chain(&centre.terms).all(|(term, _)| term.ty == ty || ty == Type::LONG);
            (fits && self.of_points(&sum).terms.is_empty()).then(|| sum.to_expr(&ty, &place))
        };
        let Some((start, limit)) = is_moved(&counted.start).zip(is_moved(&counted.limit)) else { return Some(whole) };
        (counted.start, counted.limit) = (start, limit);
        if centre.terms.is_empty() {
            return Some(whole);
        }
        let unit = &mut *self.planner.unit;
        let offset = unit.temporary(format!("{}_offset", unit.symbols[counted.index].name), ty.clone(), &place);
        let value = centre.plus(1, &Affine::term(unit.variable(offset, &place))).to_expr(&ty, &place);
        unit.substitute(&mut counted.body, &BTreeMap::from([(counted.index, value)]));
        (counted.index, self.has_shifted) = (offset, true);
        self.varying.insert(offset);
        span(self.planner.unit, counted, Affine::of)
    }

    /// In terms of indices, and of what the body does not change and may evaluate at its top.
    fn sum(&self, expr: &Expr, known: &Known) -> Option<Affine> {
        let sum = Affine::of(expr)?.replaced(|term, _| known.get(&term.as_variable()?).cloned());
        let is_steady = |term: &Expr| {
            self.points.iter().chain(&self.windows).any(|span| span.index == *term)
                || (trips::known_at_launch(self.planner, term, &self.varying)
                    && !term.any(&|part| matches!(part.kind, ExprKind::Intrinsic { .. })))
        };
        (sum.is_small() && sum.terms.iter().all(|(term, _)| is_steady(term))).then_some(sum)
    }

    fn of_points(&self, sum: &Affine) -> Affine {
        sum.only(|term, _| self.points.iter().any(|point| point.index == *term))
    }

    fn simplify(&mut self, expr: &mut Expr, known: &Known) {
        if let Some(simpler) = self.simpler(expr, known) {
            *expr = simpler;
        }
    }

    fn simpler(&mut self, expr: &Expr, known: &Known) -> Option<Expr> {
        use BinaryOp::*;
        let truth = |value: bool| Expr::int(value, Type::Bool, &expr.place);
        let decided = |expr: &Expr| match expr.kind {
            ExprKind::Int(value) if expr.ty == Type::Bool => Some(value != 0),
            _ => None,
        };
        match &expr.kind {
            ExprKind::Binary(op @ (Less | GreaterEqual), left, right) => {
                Some(truth(self.is_at_least(left, right, known)? == (*op == GreaterEqual)))
            }
            ExprKind::Binary(op @ (Greater | LessEqual), left, right) => {
                Some(truth(self.is_at_least(right, left, known)? == (*op == LessEqual)))
            }
            ExprKind::Binary(op @ (Min | Max), left, right) => {
                Some(*if self.is_at_least(left, right, known)? == (*op == Max) { left } else { right }.clone())
            }
            ExprKind::Binary(Remainder, value, period) => self.unwrapped(value, period, known),
            ExprKind::Intrinsic { name, arguments } if name == "modulo" => {
                self.unwrapped(&arguments[0], &arguments[1], known).filter(|value| value.ty == expr.ty)
            }
            ExprKind::Binary(op @ (And | Or), left, right) => match (decided(left), decided(right)) {
                (Some(value), _) => Some(*if value == (*op == And) { right } else { left }.clone()),
                (_, value) => (value? == (*op == And)).then(|| (**left).clone()),
            },
            ExprKind::Unary(UnaryOp::Not, operand) => Some(truth(!decided(operand)?)),
            ExprKind::Select { condition, then, otherwise } => {
                Some(*if decided(condition)? { then } else { otherwise }.clone()).filter(|side| side.ty == expr.ty)
            }
            ExprKind::Binary(Add | Subtract, ..) if self.planner.host_can_evaluate(expr) => {
                Some(Affine::of(expr)?.to_expr(&expr.ty, &expr.place)).filter(|sum| leaves(sum) < leaves(expr))
            }
            _ => None,
        }
    }

    /// How `left >= right` comes out in the interior, if it depends on the point.
    fn is_at_least(&mut self, left: &Expr, right: &Expr, known: &Known) -> Option<bool> {
        let (left, right) = (self.sum(left, known)?, self.sum(right, known)?);
        let (moving, other) = if self.of_points(&left).terms.is_empty() { (&right, &left) } else { (&left, &right) };
        let centre = self.of_points(moving);
        // The `n` of `i + x < n` or of `x < n - i` is an extent, but the `taps` of `min(i, taps)` is not.
        let far = match centre.terms.first()? {
            (_, ..0) => moving.only(|_, factor| factor > 0),
            _ if centre.differs_by_constant(moving) => Affine::default(),
            _ => other.only(|term, factor| factor > 0 && !self.points.iter().any(|point| point.low.has(term))),
        };
        let excess = left.clone().plus(-1, &right);
        let shortfall = Affine::number(-1).plus(-1, &excess);
        [(true, excess), (false, shortfall)].into_iter().find_map(|(outcome, margin)| {
            self.expect(&[margin], &far)?;
            Some(outcome)
        })
    }

    /// A remainder, for a value that stays within the first period or the second.
    fn unwrapped(&mut self, value: &Expr, period: &Expr, known: &Known) -> Option<Expr> {
        let (sum, length) = (self.sum(value, known)?, self.sum(period, known)?);
        let far = length.only(|_, factor| factor > 0);
        [0, 1].into_iter().find_map(|periods| {
            let rest = sum.clone().plus(-periods, &length);
            let room = length.clone().plus(-1, &rest).plus(-1, &Affine::number(1));
            self.expect(&[rest, room], &far)?;
            Some(Affine::of(value)?.plus(-periods, &Affine::of(period)?).to_expr(&value.ty, &value.place))
        })
    }

    /// Takes on these margins, if each depends on the point and is likely to hold throughout the open windows.
    fn expect(&mut self, margins: &[Affine], far: &Affine) -> Option<()> {
        let least = |margin: &Affine| {
            self.windows.iter().rev().fold(margin.clone(), |sum, Span { index, low, high }| {
                sum.replaced(|term, factor| (term == index).then(|| if factor > 0 { low } else { high }.clone()))
            })
        };
        let margins = margins.iter().map(least).collect_vec();
        let holds = |sum: &Affine| sum.is_small() && !self.of_points(sum).terms.is_empty() && self.guess(sum, far) >= 0;
        margins.iter().all(holds).then_some(())?;
        for margin in margins {
            match self.margins.iter_mut().find(|other| other.differs_by_constant(&margin)) {
                Some(other) => other.constant = other.constant.min(margin.constant),
                None => self.margins.push(margin),
            }
        }
        Some(())
    }

    /// The value at a point a quarter of the way along each loop.
    fn guess(&self, sum: &Affine, far: &Affine) -> i128 {
        let of_size = |term: &Expr| {
            let is_large = self.extents.has(term) || far.has(term);
            term.constant(self.planner.unit).unwrap_or(if is_large { LARGE } else { SMALL })
        };
        let total = |sum: &Affine, value: &dyn Fn(&Expr) -> i128| {
            sum.replaced(|term, _| Some(Affine::number(value(term)))).constant
        };
        total(sum, &|term| match self.points.iter().find(|point| point.index == *term) {
            Some(point) => (3 * total(&point.low, &of_size) + total(&point.high, &of_size)) / 4,
            None => of_size(term),
        })
    }
}

fn leaves(expr: &Expr) -> usize {
    let mut count = 0;
    expr.walk(&mut |part| count += usize::from(part.operands().is_empty()));
    count
}

/// The test that no margin is negative while each of these indices is anywhere between two values.
pub fn test(margins: &[Affine], ranges: &[(Expr, [Affine; 2])], place: &Place) -> Option<Expr> {
    let holds = |margin: &Affine| {
        let least = margin.replaced(|term, factor| {
            ranges.iter().find(|(index, _)| index == term).map(|(_, ends)| ends[usize::from(factor < 0)].clone())
        });
        let gains = least.only(|_, factor| factor > 0);
        let needs = gains.clone().plus(-1, &least);
        let [gains, needs] = [gains, needs].map(|side| side.to_expr(&Type::LONG, place));
        Expr::binary(BinaryOp::GreaterEqual, gains, needs)
    };
    // A `long` that stands for no limit would overflow in these sums.
    let terms = margins.iter().flat_map(|margin| &margin.terms).map(|(term, _)| term);
    let mut wide: Vec<Expr> = Vec::new();
    for term in terms.filter(|term| term.ty == Type::LONG && ranges.iter().all(|(index, _)| index != *term)) {
        wide.extend((!wide.contains(term)).then(|| term.clone()));
    }
    let is_modest = |term: Expr| Expr::intrinsic("is_modest", vec![term], Type::Bool, place);
    wide.into_iter()
        .map(is_modest)
        .chain(margins.iter().map(holds))
        .reduce(|all, next| Expr::binary(BinaryOp::And, all, next))
}
