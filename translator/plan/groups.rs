//! Takes a thread's points through their inner loops together, as in a convolution.
//!
//! They then load each weight once, share the overlap of their windows, and give the thread independent sums to work
//! on. Each point adds its terms in the source's order.

use super::affine::Affine;
use super::elements::{self, is_jump};
use super::planner::{Planner, is_comment};
use super::split::Piece;
use super::{Launch, Optimisation, interior, nest, points, tidy, trips};
use crate::analysis::{Stride, Symbols, stride};
use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

const POINTS: u64 = 4;
/// Each takes a register or two for each point.
const MOST_HELD: usize = 8;

/// The nest on a grid, with its points in groups.
pub fn kernel(planner: &mut Planner, stmt: &Stmt) -> Option<Piece> {
    let mut piece = nest::on_grid(planner, stmt.clone());
    tidy::narrow_scopes(planner, &mut piece.body, &piece.spread);
    let (x, y) = points::rectangle(planner, &piece)?;
    let grouped = y.unwrap_or(x);
    let own = declared_in(&x.body);
    let is_scalar = |symbol: &SymbolId| {
        let ty = &planner.unit.symbols[*symbol].ty;
        ty.is_scalar() && !ty.is_pointer()
    };
    let is_odd =
        |stmt: &Stmt| matches!(stmt.kind, StmtKind::Label(_) | StmtKind::Alias { .. } | StmtKind::Print { .. });
    if grouped.step.constant(planner.unit) != Some(1)
        || !own.iter().all(is_scalar)
        || any_stmt(&x.body, &is_odd)
        || !called_in(&x.body).is_empty()
        || points::is_heavy(&x.body)
    {
        return None;
    }
    let (x, index, place) = (x.clone(), grouped.index, &stmt.place);
    let (first, is_along_x) = (planner.unit.variable(index, place), y.is_none());
    let spread: Vec<&Loop> = nest::spread_loops(&piece.body, &piece.spread).into_iter().map(|(l, _)| l).collect();
    let inside = planner.applies(Optimisation::Interior).then(|| interior::of(planner, &spread, &x.body)).flatten();
    let together = |planner: &mut Planner, body: &[Stmt]| {
        let mut group = Group::new(planner, &first, is_along_x, body);
        let body = group.interleave(body.to_vec(), x.id)?;
        (group.held.len() <= MOST_HELD).then_some(body)
    };
    let simplest = inside.as_ref().map_or(&x.body, |inside| &inside.body);
    let spelt = elements::spelt_out(planner, simplest);
    Group::new(planner, &first, is_along_x, simplest).shares_loads(&spelt, index).then_some(())?;
    let mut body = together(planner, simplest)?;
    piece.unrolled = windows(planner.unit, &body);
    let ranges = extremes(planner, &x, &first, is_along_x);
    let test = inside.and_then(|inside| interior::test(&inside.margins, &ranges, place));
    let because_they = match test {
        Some(condition) => {
            let mut otherwise = match together(planner, &x.body) {
                Some(body) => body,
                None => Group::new(planner, &first, is_along_x, &[]).for_each_point(x.body.clone(), Some(x.id))?,
            };
            planner.unit.renew_loops(&mut otherwise);
            otherwise.insert(0, Stmt::new(StmtKind::Comment("Near an edge.".to_owned()), place));
            body = vec![Stmt::new(StmtKind::If { condition, then: body, otherwise }, place)];
            "share their inner loops, and test once for edges"
        }
        None => "share their inner loops",
    };
    // Left to itself, nvcc keeps a whole table of weights in registers.
    piece.least_blocks = (!piece.unrolled.is_empty()).then_some(2);
    points::spread_in_runs(planner, &mut piece, POINTS);
    install(&mut piece, x.id, body, because_they);
    Some(piece)
}

/// The least and the greatest value of each index among the points that should take the same branch. A warp that took
/// both would pay for both.
fn extremes(planner: &Planner, x: &Loop, first: &Expr, is_along_x: bool) -> Vec<(Expr, [Affine; 2])> {
    let (index, place) = (planner.unit.variable(x.index, &first.place), &first.place);
    let in_warp = |name| Affine::term(Expr::intrinsic(name, vec![index.clone()], Type::LONG, place));
    let [low, high] = ["first_in_warp", "last_in_warp"].map(in_warp);
    let to_last = Affine::term(group_size(&first.ty, place).convert(&Type::LONG)).plus(-1, &Affine::number(1));
    if is_along_x {
        let distance =
            Expr::binary(BinaryOp::Multiply, to_last.to_expr(&Type::LONG, place), spacing(&Type::LONG, place));
        return vec![(index, [low, high.plus(1, &Affine::term(distance))])];
    }
    let row = Affine::term(first.clone());
    vec![(index, [low, high]), (first.clone(), [row.clone(), row.plus(1, &to_last)])]
}

fn spacing(ty: &Type, place: &Place) -> Expr {
    Expr::intrinsic("point_spacing", Vec::new(), Type::INT, place).convert(ty)
}

/// The body of loop `x` for points that are neighbours along `y`: all run `first`, and then all run `rest`.
pub fn in_two_phases(
    planner: &mut Planner,
    [x, y]: [&Loop; 2],
    first: Vec<Stmt>,
    rest: Vec<Stmt>,
) -> Option<Vec<Stmt>> {
    let index = planner.unit.variable(y.index, &y.start.place);
    let mut group = Group::new(planner, &index, false, &[]);
    let (mut out, mut run) = (Vec::new(), Vec::new());
    for stmt in first {
        match stmt.kind {
            StmtKind::Declare(symbol) => out.push(Stmt::new(StmtKind::Declare(group.hold(symbol)), &stmt.place)),
            _ => run.push(stmt),
        }
    }
    out.extend(group.for_each_point(run, None)?);
    out.extend(group.for_each_point(rest, Some(x.id))?);
    Some(out)
}

/// Gives a nest with several points a thread this body, which takes them together.
pub fn install(piece: &mut Piece, x: LoopId, body: Vec<Stmt>, because_they: &str) {
    nest::edit_loop(&mut piece.body, x, &mut |stmt| {
        *stmt.parts_mut().1[0] = body.clone();
        Default::default()
    });
    if let Launch::Grid { in_groups, .. } = &mut piece.launch {
        *in_groups = true;
    }
    piece.summary += &format!(" that {because_they}");
}

/// The loops over windows of constant size. Written out, neighbouring points share their loads.
pub fn windows(unit: &Unit, body: &[Stmt]) -> BTreeSet<LoopId> {
    const SIZES: RangeInclusive<u64> = 16..=256;
    let mut found = BTreeSet::new();
    walk(body, &mut |stmt| {
        let Some(rows) = stmt.as_loop() else { return };
        for columns in rows.body.iter().filter_map(Stmt::as_loop) {
            let size = trips::constant(unit, rows).zip(trips::constant(unit, columns));
            if size.is_some_and(|(high, wide)| high.max(wide) <= 32 && SIZES.contains(&(high * wide))) {
                found.extend([rows.id, columns.id]);
            }
        }
    });
    found
}

struct Group<'a, 'b> {
    planner: &'a mut Planner<'b>,
    /// The index of the group's first point.
    first: Expr,
    is_along_x: bool,
    /// What differs between the points.
    varying: Symbols,
    /// For each scalar that outlasts a run of statements, the array with each point's value.
    held: BTreeMap<SymbolId, SymbolId>,
}

impl<'a, 'b> Group<'a, 'b> {
    fn new(planner: &'a mut Planner<'b>, first: &Expr, is_along_x: bool, body: &[Stmt]) -> Self {
        let mut varying = planner.effects(body).values_written;
        walk(body, &mut |stmt| {
            if let StmtKind::Declare(symbol) = stmt.kind {
                varying.insert(symbol);
            }
        });
        varying.extend(first.as_variable());
        Group { planner, first: first.clone(), is_along_x, varying, held: BTreeMap::new() }
    }

    /// A loop with the same iterations for all points.
    fn common_loop<'s>(&self, stmt: &'s Stmt) -> Option<&'s Loop> {
        let is_common =
            |bound: &&Expr| self.planner.host_can_evaluate(bound) && bound.named().is_disjoint(&self.varying);
        stmt.as_loop().filter(|counted| counted.owns_index && stmt.parts().0.iter().all(is_common))
    }

    /// Whether some innermost loop loads what all points need, and what each needs follows on from its neighbour's.
    fn shares_loads(&self, body: &[Stmt], index: SymbolId) -> bool {
        let unit = &*self.planner.unit;
        body.iter().filter_map(|stmt| self.common_loop(stmt)).any(|counted| {
            let loads = elements::elements(&counted.body);
            let stepping = || loads.iter().map(|load| load.expr).filter(|load| load.mentions(counted.index));
            let is_shared = |load: &Expr| load.named().is_disjoint(&self.varying);
            let slides = |subscript: &Expr| {
                subscript.ty.is_integer()
                    && [index, counted.index]
                        .iter()
                        .all(|along| matches!(stride(unit, subscript, *along), Stride::Constant(1 | -1)))
            };
            let is_window = |load: &Expr| load.any(&slides);
            let has_own_rows = self.is_along_x && stepping().any(|load| !is_shared(load) && !is_window(load));
            (stepping().any(|load| is_shared(load) || is_window(load)) && !has_own_rows)
                || self.shares_loads(&counted.body, index)
        })
    }

    /// Puts each run of statements between the common loops in a loop over the points. `None` if a jump forbids it.
    fn interleave(&mut self, body: Vec<Stmt>, around: LoopId) -> Option<Vec<Stmt>> {
        let (mut out, mut run) = (Vec::new(), Vec::new());
        let last_loop = body.iter().rposition(|stmt| self.common_loop(stmt).is_some());
        for (position, mut stmt) in body.into_iter().enumerate() {
            match stmt.kind {
                StmtKind::Declare(symbol) if last_loop.is_some_and(|last| position < last) => {
                    out.push(Stmt::new(StmtKind::Declare(self.hold(symbol)), &stmt.place));
                }
                _ if self.common_loop(&stmt).is_some() => {
                    out.extend(self.for_each_point(std::mem::take(&mut run), None)?);
                    let id = stmt.as_loop()?.id;
                    let inner = stmt.parts_mut().1.pop()?;
                    *inner = self.interleave(std::mem::take(inner), id)?;
                    out.push(stmt);
                }
                _ => run.push(stmt),
            }
        }
        out.extend(self.for_each_point(run, Some(around))?);
        Some(out)
    }

    fn hold(&mut self, symbol: SymbolId) -> SymbolId {
        let Symbol { name, ty, place, .. } = self.planner.unit.symbols[symbol].clone();
        let length = Some(Box::new(Expr::int(POINTS, Type::INT, &place)));
        let array = self.planner.unit.temporary(name, Type::Row { element: Box::new(ty), length }, &place);
        self.held.insert(symbol, array);
        array
    }

    /// `ended` is the loop whose body the run ends, and whose iteration it may therefore leave.
    fn for_each_point(&mut self, mut run: Vec<Stmt>, ended: Option<LoopId>) -> Option<Vec<Stmt>> {
        let Some(place) = run.iter().find(|stmt| !is_comment(stmt)).map(|stmt| stmt.place.clone()) else {
            return Some(run);
        };
        let unit = &mut *self.planner.unit;
        let (id, ty) = (unit.new_loop(), self.first.ty.clone());
        let mut inside = vec![id];
        walk_mut(&mut run, &mut |stmt| match &mut stmt.kind {
            StmtKind::Cycle(target) if Some(*target) == ended => *target = id,
            StmtKind::Loop(counted) => inside.push(counted.id),
            StmtKind::While { id, .. } => inside.push(*id),
            _ => {}
        });
        let escapes = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Cycle(target) | StmtKind::Exit(target) => !inside.contains(target),
            StmtKind::Loop(counted) => self.held.contains_key(&counted.index),
            _ => is_jump(stmt),
        };
        if any_stmt(&run, &escapes) {
            return None;
        }
        let index = unit.temporary("p", ty.clone(), &place);
        let point = unit.variable(index, &place);
        let mut distance = point.clone();
        if self.is_along_x {
            distance = Expr::binary(BinaryOp::Multiply, distance, spacing(&ty, &place));
        }
        let mut values =
            BTreeMap::from([(self.first.as_variable()?, Expr::binary(BinaryOp::Add, self.first.clone(), distance))]);
        for (&symbol, &array) in &self.held {
            let element =
                ExprKind::Index { base: Box::new(unit.variable(array, &place)), subscripts: vec![point.clone()] };
            values.insert(symbol, Expr::new(element, unit.symbols[symbol].ty.clone(), &place));
        }
        unit.substitute(&mut run, &values);
        let counted = Loop {
            id,
            index,
            owns_index: true,
            start: Expr::int(0, ty.clone(), &place),
            limit: group_size(&ty, &place),
            end: LoopEnd::Below,
            step: Expr::int(1, Type::INT, &place),
            body: run,
            directive: None,
            concurrent: false,
        };
        Some(vec![Stmt::new(StmtKind::Loop(Box::new(counted)), &place)])
    }
}

/// Stands for the number of points in a group, which is less at the edge of the nest.
pub fn group_size(ty: &Type, place: &Place) -> Expr {
    Expr::intrinsic("group_size", Vec::new(), ty.clone(), place)
}
