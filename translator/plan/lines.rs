//! Stages in shared memory the lines along which threads sweep, as in a tridiagonal solve along the stride-1 dimension.
//!
//! Adjacent threads are a whole line apart there, so each load or store would move a sector for one element. Staged, a
//! warp moves adjacent elements. The result equals the original only if the arrays overlap no others.

use super::elements::{self, split_offset, track_of};
use super::planner::Planner;
use super::split::Piece;
use super::{Axis, BlockShape, Flow, Launch, Line, locality, nest, points, tidy, trips, uses};
use crate::analysis::{Stride, Symbols, stride};
use crate::ir::*;
use itertools::Itertools;
use std::collections::BTreeMap;

/// Of the elements that one step stages. This and the next are bounded by shared memory.
const MOST_BYTES: u32 = 64;
const WIDEST_WINDOW: i128 = 4;
const FEWEST_STEPS: u64 = 32;

/// The kernel, and the condition under which it pays.
pub fn kernel(planner: &mut Planner, stmt: &Stmt) -> Option<(Piece, Expr)> {
    let mut piece = nest::on_grid(planner, stmt.clone());
    tidy::narrow_scopes(planner, &mut piece.body, &piece.spread);
    let spread = nest::spread_loops(&piece.body, &piece.spread);
    let own = &planner.effects(&piece.body).values_written | &declared_in(&piece.body);
    let x = spread.iter().find(|(_, axis)| *axis == Axis::X)?.0.index;
    let nest = Nest { planner, x, indices: spread.iter().map(|(counted, _)| counted.index).collect(), own };
    if any_stmt(&piece.body, &|stmt| matches!(stmt.kind, StmtKind::Label(_))) {
        return None;
    }
    // So few threads fit on a processor that they could not hide the latency of the maths library.
    if !piece.is_scattered || points::is_heavy(&piece.body) || !called_in(&piece.body).is_empty() {
        return None;
    }
    let mut sweeps = Vec::new();
    walk(&elements::spelt_out(planner, &piece.body), &mut |stmt| {
        let counted = stmt.as_loop().filter(|counted| spread.iter().all(|(other, _)| other.id != counted.id));
        sweeps.extend(counted.and_then(|counted| Some((counted.clone(), nest.lines(counted)?))));
    });
    let steps = trips::range_call(planner.unit, "trips", &sweeps.first()?.0);
    let bytes = sweeps.iter().map(|(_, lines)| bytes_per_step(lines)).max()?;
    let arrays = sweeps.iter().flat_map(|(_, lines)| lines).filter_map(|line| Some(line.element.access()?.symbol));
    let names = arrays.unique().map(|array| planner.spelling(array)).join(", ");
    piece.summary += &format!(", with lines of {names} staged in shared memory");
    for (spelt, lines) in sweeps {
        nest::edit_loop(&mut piece.body, spelt.id, &mut |stmt| {
            *stmt.parts_mut().1[0] = spelt.body.clone();
            Default::default()
        });
        piece.lines.insert(spelt.id, lines);
    }
    tidy::drop_idle_integers(planner, &mut piece.body);
    let Launch::Grid { trips: counts, block, .. } = &mut piece.launch else { return None };
    *block = BlockShape::Lines { bytes };
    let pays = Expr::intrinsic("lines_pay", [vec![steps], counts.clone()].concat(), Type::Bool, &stmt.place);
    Some((piece, pays))
}

fn bytes_per_step(lines: &[Line]) -> u32 {
    lines.iter().filter_map(|line| size_of(&line.element.ty)).sum()
}

fn size_of(ty: &Type) -> Option<u32> {
    match *ty {
        Type::Real(bytes @ (4 | 8)) | Type::Int(bytes @ (4 | 8)) | Type::Unsigned(bytes @ (4 | 8)) => {
            Some(bytes.into())
        }
        Type::Complex(bytes @ (4 | 8)) => Some(2 * u32::from(bytes)),
        _ => None,
    }
}

struct Nest<'a, 'b> {
    planner: &'a Planner<'b>,
    /// The index on adjacent threads, and those of all the parallel loops.
    x: SymbolId,
    indices: Symbols,
    /// What the kernel declares or sets.
    own: Symbols,
}

impl Nest<'_, '_> {
    /// The lines of a loop whose subscripts are spelt out, if most of what it streams through can be staged.
    fn lines(&self, counted: &Loop) -> Option<Vec<Line>> {
        let (planner, body) = (self.planner, &counted.body);
        let step = counted.step.constant(planner.unit).filter(|step| step.abs() == 1)?;
        let is_sweep = counted.owns_index
            && planner.unit.symbols[counted.index].ty.never_wraps()
            && elements::is_straight(body)
            && trips::constant(planner.unit, counted).is_none_or(|count| count >= FEWEST_STEPS)
            && trips::known_at_launch(planner, &trips::range_call(planner.unit, "trips", counted), &self.own);
        is_sweep.then_some(())?;
        let effects = planner.effects(body);
        let (changing, escaping) = (&effects.values_written | &declared_in(body), uses::escaping(body));
        let index = planner.unit.variable(counted.index, &counted.start.place);
        let mut by_array: BTreeMap<SymbolId, Vec<&Expr>> = BTreeMap::new();
        walk_exprs(body, &mut |expr| {
            if let Some(access) = expr.access().filter(|access| expr.ty.is_scalar() && !access.path.is_empty()) {
                let known = by_array.entry(access.symbol).or_default();
                known.extend(Some(expr).filter(|expr| !known.contains(expr)));
            }
        });
        let (mut lines, mut unstaged) = (Vec::new(), 0);
        for (array, elements) in by_array {
            let is_private = self.own.contains(&array) || planner.unit.symbols[array].constant().is_some();
            let tracks = tracks(planner.unit, &elements, &index);
            // Two lines of one array might share elements.
            let stands_alone = tracks.len() == 1 || !effects.contents_written.contains(&array);
            for (element, uses) in tracks.into_iter().filter(|(element, _)| element.mentions(counted.index)) {
                let is_own = !self.indices.is_disjoint(&element.named());
                let suits = stands_alone
                    && !is_private
                    && !escaping.contains(&array)
                    && self.is_line(&element, counted.index, &changing);
                match line(body, element, uses, step).filter(|_| suits) {
                    Some(line) if bytes_per_step(&lines) + size_of(&line.element.ty)? <= MOST_BYTES => lines.push(line),
                    _ => unstaged += usize::from(is_own && !is_private),
                }
            }
        }
        (lines.len() > unstaged).then_some(lines)
    }

    /// Whether each thread has its own run of adjacent elements here, far from its neighbour's.
    fn is_line(&self, element: &Expr, step: SymbolId, changing: &Symbols) -> bool {
        let unit = &*self.planner.unit;
        let Some(access) = element.access() else { return false };
        let touches =
            locality::touches(unit, &[Stmt::new(StmtKind::Call(element.clone()), &element.place)], &|_| false);
        let is_linear = |subscript: &Expr| {
            self.planner.host_can_evaluate(subscript)
                && subscript.named().is_disjoint(changing)
                && matches!(stride(unit, subscript, step), Stride::Zero | Stride::Constant(1 | -1))
        };
        size_of(&element.ty).is_some()
            && !matches!(unit.symbols[access.symbol].storage, Storage::Temporary)
            && access.path.iter().all(|step| matches!(step, Step::Index(_)))
            && elements::subscripts(element).into_iter().all(is_linear)
            && self.indices.is_subset(&element.named())
            && locality::cost(unit, &touches, step) == 1
            && locality::is_scattered(unit, &touches, self.x)
    }
}

/// Groups the elements that follow each other along `index`, each with its offset from its group's.
fn tracks(unit: &Unit, elements: &[&Expr], index: &Expr) -> Vec<(Expr, Vec<(Expr, i128)>)> {
    let mut tracks: Vec<(Expr, Vec<(Expr, i128)>)> = Vec::new();
    for &element in elements {
        let (mut track, mut offset) = track_of(unit, element, index);
        // In C, `a[row + i - 1]` has its offset at the end.
        if let (ExprKind::Index { subscripts, .. }, Some(step)) = (&mut track.kind, index.as_variable())
            && let (Some(base), more) = split_offset(unit, &subscripts[0])
            && stride(unit, base, step) == Stride::Constant(1)
        {
            (subscripts[0], offset) = (base.clone(), offset + more);
        }
        match tracks.iter_mut().find(|(known, _)| *known == track) {
            Some((_, uses)) => uses.push((element.clone(), offset)),
            None => tracks.push((track, vec![(element.clone(), offset)])),
        }
    }
    tracks
}

/// `None` unless every step touches each of the elements, and surely stores to at most one.
fn line(body: &[Stmt], element: Expr, uses: Vec<(Expr, i128)>, step: i128) -> Option<Line> {
    let (lowest, highest) = uses.iter().map(|(_, offset)| *offset).minmax().into_option()?;
    let certain = elements::certain(body);
    let is_sure = |offset| uses.iter().any(|(used, own)| *own == offset && certain.contains(&used));
    let stores = uses.iter().filter(|(used, _)| elements::is_stored(body, used)).at_most_one().ok()?;
    if highest - lowest > WIDEST_WINDOW || lowest.abs() > 64 || !is_sure(lowest) || !is_sure(highest) {
        return None;
    }
    let Some((target, stored)) = stores else {
        return Some(Line { element, uses, lowest, highest, flow: Flow::In });
    };
    let first_store =
        body.iter().position(|stmt| matches!(&stmt.kind, StmtKind::Assign { target: t, .. } if t == target))?;
    let mut touches = 0;
    walk_exprs(&body[..=first_store], &mut |expr| {
        touches += uses.iter().filter(|(used, offset)| used == expr && offset == stored).count()
    });
    let is_in_front = *stored == if step > 0 { highest } else { lowest };
    let flow = if is_in_front && touches == 1 { Flow::Out(*stored) } else { Flow::Both(*stored) };
    Some(Line { element, uses, lowest, highest, flow })
}
