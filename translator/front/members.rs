//! Makes a member that a region reaches by a fixed path, such as `grid%u` or `s->n`, a variable of its own.
//!
//! The host then hands over the member itself. Kernels skip the indirection, analysis tells the members apart,
//! and the layout of the parent does not matter, so it may be polymorphic or absent from the device.

use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet};

pub fn lift(unit: &mut Unit) {
    let repoints = sets_pointer_members(unit);
    let mut procedures = std::mem::take(&mut unit.procedures);
    for procedure in &mut procedures {
        let (outdated, mut subscripts) = (changed_on_device(unit, procedure), Vec::new());
        for position in 0..procedure.constructs.len() {
            let construct = &procedure.constructs[position];
            let in_force = construct.enclosing.iter().map(|&outer| &procedure.constructs[outer]).chain([construct]);
            let on_device = in_force.flat_map(|construct| &construct.data);
            let on_device = on_device.filter(|item| item.action == DataAction::DevicePointer);
            let on_device = on_device.filter_map(|item| item.symbol).collect();
            subscripts.push(lift_in(unit, &mut procedure.constructs[position], on_device, &outdated, repoints));
        }
        for event in std::mem::take(&mut procedure.host) {
            if let HostEvent::Construct(position) = event {
                procedure.host.extend(subscripts.get_mut(position).map(std::mem::take).unwrap_or_default());
            }
            procedure.host.push(event);
        }
    }
    unit.procedures = procedures;
}

/// The integers whose copies on the device may differ from the host's.
fn changed_on_device(unit: &Unit, procedure: &Procedure) -> BTreeSet<SymbolId> {
    let in_clauses = procedure.constructs.iter().flat_map(|construct| &construct.data).filter_map(|item| item.symbol);
    let mapped: BTreeSet<SymbolId> = in_clauses.filter(|symbol| unit.symbols[*symbol].ty.is_integer()).collect();
    let regions = procedure.constructs.iter().filter_map(Construct::region).filter(|_| !mapped.is_empty());
    regions.flat_map(|region| &changing_variables(unit, &region.body, &mut BTreeSet::new()) & &mapped).collect()
}

/// If device code sets such a member, the host's value says nothing about the device's.
fn sets_pointer_members(unit: &Unit) -> bool {
    let bodies = unit.regions().map(|(_, _, region)| &region.body);
    bodies.chain(unit.routines.values().map(|routine| &routine.body)).any(|body| {
        any_stmt(body, &|stmt| {
            matches!(&stmt.kind, StmtKind::Assign { target, .. }
                if target.ty.is_pointer() && matches!(target.kind, ExprKind::Member { .. }))
        })
    })
}

struct Paths<'a> {
    unit: &'a Unit,
    names: &'a BTreeMap<SymbolId, HostName>,
    changing: BTreeSet<SymbolId>,
    /// The longest fixed paths that end in a member, by their root, with their text.
    found: BTreeMap<SymbolId, Vec<(Expr, String)>>,
    /// Roots that are also used in another way, and so stay whole.
    whole: BTreeSet<SymbolId>,
}

/// Returns the reads of subscripts that are now the host's.
fn lift_in(
    unit: &mut Unit,
    construct: &mut Construct,
    on_device: BTreeSet<SymbolId>,
    outdated: &BTreeSet<SymbolId>,
    repoints: bool,
) -> Vec<HostEvent> {
    let ConstructKind::Compute(region) = &mut construct.kind else { return Vec::new() };
    let mut whole = on_device;
    whole.extend(region.private.iter().chain(&region.firstprivate).filter_map(|v| v.base.as_variable()));
    whole.extend(region.reductions.iter().filter_map(|reduction| reduction.variable.base.as_variable()));
    let changing = &changing_variables(unit, &region.body, &mut whole) | outdated;
    let mut paths = Paths { unit, names: &region.host_names, changing, found: BTreeMap::new(), whole };
    walk(&region.body, &mut |stmt| {
        stmt.parts().0.into_iter().chain(unit.bounds_set_by(stmt)).for_each(|expr| paths.collect(expr));
    });
    let Paths { found, whole, .. } = paths;

    let mut lifted: Vec<(Expr, SymbolId)> = Vec::new();
    for (root, mut paths) in found.into_iter().filter(|(root, _)| !whole.contains(root)) {
        // Beside `s->p[i].x`, the path `s->p[0].x` goes through `s->p` too.
        let arrays: Vec<Expr> =
            paths.iter().map(|(path, _)| path.clone()).filter(|path| path.ty.indexed().is_some()).collect();
        paths.retain(|(path, _)| !path.any(&|part| part != path && arrays.contains(part)));
        let twins = |path: &Expr| paths.iter().filter(|(other, _)| related(path, other)).count() > 1;
        let unsafe_to_part = |path: &Expr| {
            (twins(path) && !path.ty.element().is_scalar()) || (twins(path) && path.ty.indexed().is_none())
        };
        if paths.iter().any(|(path, _)| unsafe_to_part(path) || (repoints && path.ty.is_pointer())) {
            continue;
        }
        for (path, text) in &paths {
            let symbol = symbol_for(unit, root, path, text, twins(path));
            region.host_names.insert(symbol, HostName::Visible(text.clone()));
            lifted.push((path.clone(), symbol));
        }
    }
    if lifted.is_empty() {
        return Vec::new();
    }
    let mut replace = |expr: &mut Expr| {
        if let Some((path, symbol)) = lifted.iter().find(|(path, _)| path == expr) {
            *expr = Expr::new(ExprKind::Variable(*symbol), path.ty.clone(), &expr.place);
        }
    };
    for local in declared_in(&region.body) {
        unit.symbols[local].ty.bounds_mut().into_iter().for_each(|bound| bound.rewrite(&mut replace));
    }
    rewrite_exprs(&mut region.body, &mut replace);
    let mut in_clause = |variable: &mut Variable| variable.exprs_mut().for_each(|expr| expr.rewrite(&mut replace));
    walk_mut(&mut region.body, &mut |stmt| {
        if let StmtKind::Loop(counted) = &mut stmt.kind {
            counted.directive.iter_mut().flat_map(LoopDirective::variables_mut).for_each(&mut in_clause);
        }
    });
    region.private.iter_mut().chain(&mut region.firstprivate).for_each(&mut in_clause);
    region.reductions.iter_mut().for_each(|reduction| in_clause(&mut reduction.variable));
    for item in &mut construct.data {
        item.variable.iter_mut().for_each(&mut in_clause);
        item.symbol = item.variable.as_ref().and_then(|variable| variable.base.as_variable()).or(item.symbol);
    }
    let subscripts = lifted.iter().flat_map(|(path, _)| path.named());
    let is_subscript = |symbol: &SymbolId| unit.symbols[*symbol].ty.is_integer();
    subscripts.filter(is_subscript).map(|symbol| HostEvent::Read(symbol, construct.place.clone())).collect()
}

/// The variables whose values the region may change. Adds those that a loop makes private to `whole`.
pub fn changing_variables(unit: &Unit, body: &[Stmt], whole: &mut BTreeSet<SymbolId>) -> BTreeSet<SymbolId> {
    let mut changing = declared_in(body);
    walk(body, &mut |stmt| match &stmt.kind {
        StmtKind::Assign { target, .. } => changing.extend(target.as_variable()),
        StmtKind::Alias { target, .. } => changing.extend(target.as_variable()),
        StmtKind::Atomic(atomic) => {
            changing.extend(atomic.target.as_variable());
            changing.extend(atomic.capture.as_ref().and_then(|capture| capture.into.as_variable()));
        }
        StmtKind::Loop(counted) => {
            changing.insert(counted.index);
            if let Some(directive) = &counted.directive {
                let reduced = directive.reductions.iter().map(|reduction| &reduction.variable);
                whole.extend(directive.private.iter().chain(reduced).filter_map(|v| v.base.as_variable()));
            }
        }
        _ => {}
    });
    walk_exprs(body, &mut |expr| match &expr.kind {
        ExprKind::Address(operand) => changing.extend(operand.as_variable()),
        ExprKind::Call { routine, arguments } => {
            for (argument, &parameter) in arguments.iter().zip(&unit.routines[*routine].parameters) {
                let parameter = &unit.symbols[parameter];
                if matches!(parameter.storage, Storage::ReferenceParameter) && !parameter.read_only {
                    changing.extend(argument.as_variable());
                }
            }
        }
        _ => {}
    });
    changing
}

impl Paths<'_> {
    fn collect(&mut self, expr: &Expr) {
        if let (ExprKind::Member { base, field }, Some(access)) = (&expr.kind, expr.access())
            && field_of(self.unit, base, *field).is_some_and(|field| field.bits.is_none())
            && let Some(text) = self.text(expr)
        {
            let paths = self.found.entry(access.symbol).or_default();
            if !paths.iter().any(|(path, _)| path == expr) {
                paths.push((expr.clone(), text));
            }
            return;
        }
        self.whole.extend(expr.as_variable());
        expr.operands().into_iter().for_each(|operand| self.collect(operand));
    }

    /// How the host spells an expression, if its value is the same throughout the region.
    fn text(&self, expr: &Expr) -> Option<String> {
        let fortran = self.unit.language == Language::Fortran;
        match &expr.kind {
            ExprKind::Variable(symbol) => {
                let variable = &self.unit.symbols[*symbol];
                let fixed_value = variable.constant().is_some() && !expr.ty.is_integer();
                match self.names.get(symbol)? {
                    _ if self.changing.contains(symbol) || variable.optional || fixed_value => None,
                    HostName::Visible(name) => Some(name.clone()),
                    _ => None,
                }
            }
            ExprKind::Member { base, field } => {
                let Type::Record(record) = base.ty else { return None };
                let record = &self.unit.records[record];
                let name = &record.fields[*field].name;
                if record.is_union || name.is_empty() {
                    return None;
                }
                let parent = self.text(base)?;
                Some(match parent.strip_suffix("[0]") {
                    _ if fortran => format!("{parent}%{name}"),
                    Some(pointer) => format!("{pointer}->{name}"),
                    None => format!("{parent}.{name}"),
                })
            }
            ExprKind::Index { base, subscripts } => {
                let subscripts: Vec<String> = subscripts.iter().map(|s| self.subscript(s)).collect::<Option<_>>()?;
                let (base, subscripts) = (self.text(base)?, subscripts.join(","));
                Some(if fortran { format!("{base}({subscripts})") } else { format!("{base}[{subscripts}]") })
            }
            _ => None,
        }
    }

    /// Only local scalars count, since the device may hold other values of elements and globals than the host.
    fn subscript(&self, expr: &Expr) -> Option<String> {
        if let Some(value) = expr.constant(self.unit) {
            return Some(value.to_string());
        }
        let symbol = expr.unconverted().as_variable()?;
        if self.unit.symbols[symbol].declared { None } else { self.text(expr.unconverted()) }
    }
}

fn field_of<'a>(unit: &'a Unit, base: &Expr, field: usize) -> Option<&'a Field> {
    let Type::Record(record) = base.ty else { return None };
    unit.records[record].fields.get(field)
}

/// Whether one path may lead to the other, or to a part of it.
fn related(a: &Expr, b: &Expr) -> bool {
    let (Some(a), Some(b)) = (a.access(), b.access()) else { return true };
    let literal = |subscript: &Expr| matches!(subscript.unconverted().kind, ExprKind::Int(_));
    a.path.iter().zip(&b.path).all(|steps| match steps {
        (Step::Index(a), Step::Index(b)) => a.iter().zip(*b).all(|(a, b)| a == b || !literal(a) || !literal(b)),
        (a, b) => a == b,
    })
}

fn symbol_for(unit: &mut Unit, root: SymbolId, path: &Expr, text: &str, has_twin: bool) -> SymbolId {
    let (mut through_pointer, mut optional) = (false, false);
    path.walk(&mut |part| {
        let layout = part.ty.as_array().map(|array| array.layout);
        through_pointer |= part.ty.is_pointer() && part.as_variable().is_none();
        through_pointer |= matches!(layout, Some(Layout::Pointer { .. }));
        if let ExprKind::Member { base, field } = &part.kind
            && field_of(unit, base, *field).is_some_and(|field| field.indirect)
        {
            through_pointer = true;
            optional |= std::ptr::eq(part, path);
        }
    });
    let parent = &unit.symbols[root];
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty()).collect();
    // What lies behind a pointer, or in an allocatable member, outlives the variable that leads to it.
    let storage = if parent.ty.is_pointer() { Storage::ReferenceParameter } else { parent.storage.clone() };
    let symbol = Symbol {
        aliasing: if through_pointer || has_twin { Aliasing::Pointer } else { parent.aliasing.clone() },
        read_only: parent.read_only && !through_pointer,
        optional,
        declared: parent.declared,
        part_of: Some(root),
        ..Symbol::new(words.join("_"), path.ty.clone(), storage, &path.place)
    };
    unit.symbols.alloc(symbol)
}
