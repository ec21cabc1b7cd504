//! Works out how each variable reaches a kernel.

use super::planner::Planner;
use super::split::Piece;
use super::{
    Kernel, Launch, Parameter, Restrict, Role, ScratchLayout, ShapeFrom, cache, overlap, tallies, tidy, trips, uses,
};
use crate::analysis::{Effects, Symbols};
use crate::front::changing_variables;
use crate::ir::*;

/// A larger private array goes in pooled scratch, which is sized for the threads that really run.
const LOCAL_ELEMENTS: i128 = 1024;

/// `needed` are the scalars whose values must outlive this kernel.
pub fn kernel(planner: &mut Planner, name: String, mut piece: Piece, needed: &Symbols) -> Kernel {
    let mut effects = planner.effects(&piece.body);
    let mut declared = declared_in(&piece.body);
    // Private copies of pointers hide where they lead, so ask what the region as a whole writes.
    if declared.iter().any(|symbol| planner.unit.symbols[*symbol].ty.is_pointer()) {
        effects.contents_written.extend(&uses::escaping(&piece.body) & &planner.region_effects.contents_written);
    }
    let mut named = planner.unit.named(&piece.body);
    let mut parameters = Vec::new();
    for reduction in &piece.reductions {
        declared.insert(reduction.own);
        let own = &planner.unit.symbols[reduction.own].ty;
        own.bounds().into_iter().for_each(|bound| bound.add_named(&mut named));
        named.extend(reduction.first.iter().flat_map(Expr::named));
        let role = match trips::element_count(own, &piece.place).filter(|_| own.is_array()) {
            None => Role::Reduction(reduction.op),
            Some(count) => {
                let (op, own, first) = (reduction.op, reduction.own, reduction.first.clone().map(Box::new));
                Role::ArrayReduction { op, own, first, count: Box::new(count) }
            }
        };
        parameters.push(Parameter { symbol: reduction.symbol, role });
    }
    let accumulators = std::mem::take(&mut parameters);
    let (used, escaping) = (uses::beyond_bounds(planner.unit, &piece.body), uses::escaping(&piece.body));
    for symbol in in_order_of_use(&piece.body, &(&named - &declared)) {
        if planner.is_fixed(symbol) {
            continue;
        }
        let ty = &planner.unit.symbols[symbol].ty;
        let written = effects.values_written.contains(&symbol);
        let role = if ty.as_array().is_some() && !used.contains(&symbol) {
            Role::Bounds
        } else if ty.is_array() || (ty.is_pointer() && !written) {
            let escapes = ty.as_array().is_none() && escaping.contains(&symbol);
            let read_only = !escapes && !effects.writes_unknown && !effects.contents_written.contains(&symbol);
            Role::Memory { read_only, restrict: Restrict::Always, shape: shape_from(planner, symbol, &parameters) }
        } else if !planner.is_value(symbol) {
            Role::Reference { result: false }
        } else if !written {
            Role::Value
        } else if needed.contains(&symbol) || is_shared(&piece, &effects, symbol) {
            Role::Reference { result: piece.results.contains(&symbol) && !effects.values_read.contains(&symbol) }
        } else if effects.values_exposed.contains(&symbol) {
            Role::Value
        } else {
            piece.body.insert(0, Stmt::new(StmtKind::Declare(symbol), &piece.place));
            continue;
        };
        parameters.push(Parameter { symbol, role });
    }
    refuse_races(planner, &piece, &effects, &parameters);
    parameters.sort_by_key(|parameter| !matches!(parameter.role, Role::Memory { .. }));
    let (may_overlap, overlap_orders) = overlap::settle(planner, &piece, &effects, &mut parameters);
    tallies::add(planner, &mut piece, &mut parameters);
    if !matches!(piece.launch, Launch::Tiles { .. } | Launch::Strips { .. }) {
        tidy::narrow_scopes(planner, &mut piece.body, &piece.spread);
    }
    let mut uses_stack = called_in(&piece.body).iter().any(|routine| planner.stack_users.contains(routine));
    parameters.extend(scratch(planner, &piece, &effects, &mut uses_stack));
    parameters.extend(accumulators);
    let Piece { place, body, spread, unrolled, lines, least_blocks, launch, summary, team_arrays, .. } = piece;
    Kernel {
        name,
        place,
        summary,
        parameters,
        body,
        spread,
        unrolled,
        lines,
        least_blocks,
        launch,
        may_overlap,
        overlap_orders,
        uses_stack,
        team_arrays,
    }
}

/// A last defence against a fault in planning: threads on a grid never update a shared scalar without a reason.
fn refuse_races(planner: &mut Planner, piece: &Piece, effects: &Effects, parameters: &[Parameter]) {
    let is_meant = |symbol: &SymbolId| {
        let is_flag = piece.spread.keys().any(|id| planner.loops[id].shared_scalars.contains(symbol));
        is_flag
            || piece.results.contains(symbol)
            || effects.atomic.contains(symbol)
            || !planner.unit.symbols[*symbol].ty.is_scalar()
    };
    let shared =
        parameters.iter().filter(|p| matches!(p.role, Role::Reference { .. })).map(|parameter| parameter.symbol);
    // A store through a pointer only seems to reach a scalar whose address was taken outside the kernel.
    let set_here = changing_variables(planner.unit, &piece.body, &mut Symbols::new());
    let mut updated = shared.filter(|symbol| {
        set_here.contains(symbol) && effects.values_written.contains(symbol) && effects.values_read.contains(symbol)
    });
    if let (Launch::Grid { .. } | Launch::Tiles { .. } | Launch::Strips { .. }, Some(symbol)) =
        (&piece.launch, updated.find(|s| !is_meant(s)))
    {
        let message = format!("the threads of this loop's kernel would race on `{}`", planner.spelling(symbol));
        planner.diagnostics.push(Diagnostic::error("internal-error", &piece.place, message));
    }
}

/// Whether the threads of a kernel must see each other's stores to a scalar.
fn is_shared(piece: &Piece, effects: &Effects, symbol: SymbolId) -> bool {
    !matches!(piece.launch, Launch::OneThread)
        && (effects.values_read.contains(&symbol) || effects.atomic.contains(&symbol))
        || piece.launch.has_teams()
}

fn in_order_of_use(body: &[Stmt], symbols: &Symbols) -> Vec<SymbolId> {
    let mut order = indexmap::IndexSet::new();
    walk_exprs(body, &mut |expr| order.extend(expr.as_variable().filter(|symbol| symbols.contains(symbol))));
    order.extend(symbols);
    order.into_iter().collect()
}

fn shape_from(planner: &Planner, symbol: SymbolId, earlier: &[Parameter]) -> ShapeFrom {
    let variable = &planner.unit.symbols[symbol];
    let Some(array) = variable.ty.as_array().filter(|array| array.layout == Layout::Explicit && !variable.optional)
    else {
        return ShapeFrom::Launcher;
    };
    if trips::constant_count(planner.unit, &variable.ty).is_some() {
        return ShapeFrom::Declaration;
    }
    let is_twin = |other: &&Parameter| {
        let twin = &planner.unit.symbols[other.symbol];
        let both_dummies =
            [twin, variable].iter().all(|s| matches!(s.storage, Storage::ReferenceParameter) && !s.optional);
        both_dummies
            && matches!(other.role, Role::Memory { shape: ShapeFrom::Launcher, .. })
            && twin
                .ty
                .as_array()
                .is_some_and(|twin| twin.layout == Layout::Explicit && twin.dimensions == array.dimensions)
    };
    let bounds_known = array.dimensions.iter().all(|dimension| dimension.lower.is_some() && dimension.upper.is_some());
    earlier
        .iter()
        .find(is_twin)
        .filter(|_| bounds_known)
        .map_or(ShapeFrom::Launcher, |twin| ShapeFrom::Twin(twin.symbol))
}

/// Storage for the kernel's arrays that are shared by a team, large or of run-time size.
fn scratch(planner: &Planner, piece: &Piece, effects: &Effects, uses_stack: &mut bool) -> Vec<Parameter> {
    let inner = &declared_in(&piece.body) | &effects.values_written;
    let mut arrays = Vec::new();
    walk(&piece.body, &mut |stmt| {
        if let StmtKind::Declare(symbol) = stmt.kind {
            arrays.extend(Some(symbol).filter(|symbol| planner.unit.symbols[*symbol].ty.is_array()));
        }
    });
    let mut parameters = Vec::new();
    for symbol in arrays {
        let Symbol { ty, place, .. } = &planner.unit.symbols[symbol];
        let of_team = piece.team_arrays.contains(&symbol);
        if !of_team && trips::constant_count(planner.unit, ty).is_some_and(|count| count <= LOCAL_ELEMENTS) {
            continue;
        }
        let interleaves =
            ty.as_array().is_some() || (ty.indexed() == Some(ty.element()) && uses::only_indexed(&piece.body, symbol));
        let layout = match (of_team, interleaves) {
            (true, _) if cache::is_requested(planner, symbol) => ScratchLayout::CachedTeam,
            (true, _) => ScratchLayout::Team,
            (false, true) => ScratchLayout::Interleaved,
            (false, false) => ScratchLayout::Contiguous,
        };
        match trips::element_count(ty, place).filter(|count| trips::known_at_launch(planner, count, &inner)) {
            Some(count) => {
                parameters.push(Parameter { symbol, role: Role::Scratch { count: Box::new(count), layout } })
            }
            None => *uses_stack = true,
        }
    }
    parameters
}
