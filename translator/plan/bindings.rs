//! Works out how each variable reaches a launcher from the host, and how its value gets back.

use super::arguments::Arguments;
use super::comparison::{self, Comparison};
use super::planner::Planner;
use super::{Binding, Geometry, Handle, Holding, Kernel, Lookup, Mapping, Passing, Role, Start, private, trips, uses};
use crate::analysis::{Effects, Sharing, Symbols};
use crate::ir::*;
use indexmap::IndexSet;

pub fn bind(
    planner: &mut Planner,
    arguments: &mut Arguments,
    body: &[Stmt],
    kernels: &[Kernel],
) -> (Vec<Binding>, Option<Comparison>) {
    let (mut wanted, mut in_memory, mut moved) =
        (IndexSet::new(), uses::beyond_bounds(planner.unit, body), Symbols::new());
    for parameter in kernels.iter().flat_map(|kernel| &kernel.parameters) {
        match parameter.role {
            Role::Scratch { .. } | Role::Tally { .. } => continue,
            Role::Reference { .. } | Role::Reduction(_) => drop(moved.insert(parameter.symbol)),
            Role::Memory { .. } | Role::ArrayReduction { .. } => drop(in_memory.insert(parameter.symbol)),
            Role::Value | Role::Bounds => {}
        }
        wanted.insert(parameter.symbol);
    }
    wanted.extend(planner.unit.named(body));
    wanted.extend(kernels.iter().flat_map(Kernel::launch_exprs).flat_map(Expr::named));
    let effects = planner.region_effects.clone();
    let mut local = declared_in(&planner.region.body);
    local.retain(|symbol| planner.sharing(*symbol).is_none());
    let set_by_launcher = planner.effects(body).values_written;
    let may_write = |role: &Role| !matches!(role, Role::Memory { read_only: true, .. } | Role::Bounds);
    let parameters = kernels.iter().flat_map(|kernel| &kernel.parameters);
    let mut writable: Symbols = parameters.filter(|p| may_write(&p.role)).map(|parameter| parameter.symbol).collect();
    walk(body, &mut |stmt| {
        if let StmtKind::Assign { value, .. } = &stmt.kind {
            value.add_named(&mut writable);
        }
    });
    let runs_once = body.iter().all(|stmt| stmt.parts().1.is_empty());
    let streamed = if let ([only], true) = (kernels, runs_once) { uses::streamed(only) } else { Symbols::new() };
    let mut binder =
        Binder { planner, arguments, effects, local, in_memory, moved, set_by_launcher, writable, streamed };

    // The launcher holds the indices of its own loops like any other variable.
    let mut in_place = declared_in(body);
    walk(body, &mut |stmt| stmt.as_loop().into_iter().for_each(|counted| _ = in_place.remove(&counted.index)));
    let mut bindings = Vec::new();
    // A binding may need further variables, for the bounds of a subarray.
    while let Some(&symbol) = wanted.get_index(bindings.len()) {
        let skipped = in_place.contains(&symbol) || binder.planner.is_fixed(symbol);
        let kind = if skipped { None } else { binder.holding(symbol) };
        wanted.extend(kind.iter().flat_map(Holding::exprs).flat_map(Expr::named));
        let returned_to = if kind.is_some() && binder.is_returned(symbol) { binder.address(symbol) } else { None };
        bindings.push(kind.map(|kind| Binding { symbol, text: binder.planner.spelling(symbol), kind, returned_to }));
    }
    let bindings: Vec<Binding> = bindings.into_iter().flatten().collect();
    let comparison = binder.planner.options.compares.then(|| comparison::plan(&mut binder, &bindings, kernels));
    (bindings, comparison)
}

impl Holding {
    pub fn mapping(&self) -> Option<&Mapping> {
        match self {
            Holding::Mapped(mapping) | Holding::Moving { start: Start::Mapped(mapping), .. } => Some(mapping),
            _ => None,
        }
    }

    pub fn exprs(&self) -> Vec<&Expr> {
        let pair = match (self, self.mapping()) {
            (Holding::Private { rows, .. }, _) => rows.as_deref(),
            (_, Some(Mapping { lookup: Lookup::Implicit { part, .. }, .. })) => part.as_deref(),
            _ => None,
        };
        pair.into_iter().flat_map(|(first, second)| [first, second]).collect()
    }
}

pub struct Binder<'a, 'b> {
    pub planner: &'a mut Planner<'b>,
    arguments: &'a mut Arguments,
    /// Of the region as written.
    effects: Effects,
    /// The variables that the region declares.
    local: Symbols,
    in_memory: Symbols,
    /// The scalars that kernels change.
    moved: Symbols,
    set_by_launcher: Symbols,
    writable: Symbols,
    streamed: Symbols,
}

impl Binder<'_, '_> {
    fn variable(&self, symbol: SymbolId) -> &Symbol {
        &self.planner.unit.symbols[symbol]
    }

    fn is_returned(&self, symbol: SymbolId) -> bool {
        self.planner.returns_pointer(symbol) && (self.moved.contains(&symbol) || self.set_by_launcher.contains(&symbol))
    }

    /// `None` after an error.
    fn holding(&mut self, symbol: SymbolId) -> Option<Holding> {
        if let Some(text) = self.planner.host_values.get(&symbol) {
            return Some(Holding::Value(Start::Argument(
                self.arguments.integer(&self.variable(symbol).name.clone(), text),
            )));
        }
        let ty = self.variable(symbol).ty.clone();
        let is_local = self.local.contains(&symbol) || matches!(self.variable(symbol).storage, Storage::Temporary);
        let sharing = match self.planner.sharing(symbol) {
            _ if is_local => Sharing::Private,
            Some(sharing) => sharing,
            None if ty.is_scalar() && !ty.is_pointer() => Sharing::FirstPrivate,
            None => Sharing::Implicit,
        };
        let is_private = matches!(sharing, Sharing::Private | Sharing::FirstPrivate);
        if ty.as_array().is_some() && !self.in_memory.contains(&symbol) {
            let geometry = if is_local { Geometry::default() } else { self.geometry(symbol)? };
            return Some(Holding::Bounds(geometry));
        }
        let span =
            private::section_of(self.planner, None, symbol).filter(|_| !self.effects.values_written.contains(&symbol));
        if is_private && (ty.is_array() || span.is_some()) {
            return self.private(symbol, span, is_local, sharing == Sharing::FirstPrivate);
        }
        if ty.is_pointer() {
            let has_value = !is_local
                && (self.effects.values_exposed.contains(&symbol) || !self.effects.values_written.contains(&symbol));
            let mapping = if has_value { Some(self.mapping(symbol, sharing)?) } else { None };
            let unused = if self.is_returned(symbol) { Start::Host(self.address(symbol)?) } else { Start::Unset };
            return Some(match (mapping, self.moved.contains(&symbol)) {
                (Some(mapping), false) => Holding::Mapped(mapping),
                (mapping, true) => Holding::Moving { home: None, start: mapping.map_or(unused, Start::Mapped) },
                (None, false) => Holding::Value(unused),
            });
        }
        if !self.planner.is_value(symbol) {
            return self.mapping(symbol, sharing).map(Holding::Mapped);
        }
        self.scalar(symbol, sharing)
    }

    fn scalar(&mut self, symbol: SymbolId, sharing: Sharing) -> Option<Holding> {
        let facts = self.planner.region_facts.variables.get(&symbol);
        let (live_in, live_out) = facts.map_or((true, false), |facts| (facts.live_in, facts.live_out));
        let moved = self.moved.contains(&symbol);
        if live_out && (moved || self.set_by_launcher.contains(&symbol)) {
            return Some(Holding::Moving { home: Some(self.address(symbol)?), start: Start::Unset });
        }
        let ty = self.variable(symbol).ty.clone();
        let is_plain_number = ty.is_integer() || matches!(ty, Type::Real(_));
        let start = match sharing {
            Sharing::Private => Start::Unset,
            _ if !live_in && self.effects.values_written.contains(&symbol) => Start::Unset,
            Sharing::FirstPrivate if is_plain_number && self.planner.region.host_names.contains_key(&symbol) => {
                let (text, import) = self.host_name(symbol)?;
                let name = self.variable(symbol).name.clone() + if moved { "_first" } else { "" };
                Start::Argument(self.arguments.add(&name, Passing::Value { text, ty }, import))
            }
            Sharing::FirstPrivate => Start::Host(self.address(symbol)?),
            _ => Start::Current(self.address(symbol)?),
        };
        Some(if moved { Holding::Moving { home: None, start } } else { Holding::Value(start) })
    }

    fn private(&mut self, symbol: SymbolId, span: Option<&Span>, is_local: bool, filled: bool) -> Option<Holding> {
        let Symbol { ty, place, .. } = self.variable(symbol).clone();
        let is_fixed = trips::constant_count(self.planner.unit, &ty).is_some() && ty.is_array();
        let geometry = if is_local || (is_fixed && !filled) { Geometry::default() } else { self.geometry(symbol)? };
        if let Type::Array(array) = &ty {
            if array.layout == Layout::AssumedSize {
                return self.refuse(symbol, "cannot be private, because its size is not known");
            }
            let copy_of = geometry.bounds.as_ref().map(|(data, _)| data.clone()).filter(|_| filled);
            return Some(Holding::Private { copy_of, rows: None, geometry });
        }
        let Some(rows) = private::rows(&ty, span.filter(|_| !is_fixed), &place) else {
            return self.refuse(symbol, "cannot be private, because its size is not known");
        };
        let copy_of = if filled {
            let (text, import) = self.host_name(symbol)?;
            let passing = Passing::Address { text: format!("{text}[0]"), ty: Type::Void };
            Some(Handle::Argument(self.arguments.add(&self.host_argument(symbol), passing, import)))
        } else {
            None
        };
        Some(Holding::Private { copy_of, rows: Some(Box::new(rows)), geometry })
    }

    fn mapping(&mut self, symbol: SymbolId, sharing: Sharing) -> Option<Mapping> {
        let is_about = |item: &&DataItem| item.variable.as_ref().is_some_and(|v| v.base.as_variable() == Some(symbol));
        let construct = self.planner.construct;
        let clause = construct.data.iter().filter(|item| item.action != DataAction::Attach).find(is_about);
        let mut enclosing = construct.enclosing.iter().map(|&outer| &self.planner.procedure.constructs[outer]);
        let is_held = enclosing.any(|outer| {
            let holds =
                |item: &DataItem| is_about(&item) && !matches!(item.action, DataAction::NoCreate | DataAction::Attach);
            outer.condition.is_none() && outer.data.iter().any(holds)
        });
        let written = self.effects.writes_unknown
            || self.effects.contents_written.contains(&symbol)
            || (self.effects.values_written.contains(&symbol) && !self.variable(symbol).ty.is_pointer());
        let facts = self.planner.region_facts.variables.get(&symbol);
        let clause = clause.filter(|_| !facts.is_some_and(|facts| facts.overruns));
        let lacks_size =
            facts.is_some_and(|facts| facts.has_unrelated_bound) && self.variable(symbol).has_nominal_bound();
        let lookup = match sharing {
            Sharing::DevicePointer => Lookup::Device,
            Sharing::Present => Lookup::Present,
            _ if clause.is_some() || is_held => Lookup::Present,
            _ if lacks_size && self.part(symbol).is_none() => Lookup::Present,
            _ => Lookup::Implicit { written: written && !self.variable(symbol).read_only, part: self.part(symbol) },
        };
        let (read_only, streamed) = (
            !self.writable.contains(&symbol),
            !is_held
                && self.streamed.contains(&symbol)
                && !clause.is_some_and(|item| item.action == DataAction::Present),
        );
        let data = match clause.filter(|item| matches!(item.host.form, HostForm::Subarray(_))) {
            Some(item) if !matches!(lookup, Lookup::Device) => self.arguments.item(self.planner.unit, item),
            _ => self.data(symbol)?,
        };
        Some(Mapping { data, geometry: self.geometry(symbol)?, lookup, read_only, streamed })
    }

    /// The subscripts that the region may reach, if the launcher knows them on entry.
    fn part(&self, symbol: SymbolId) -> Option<Box<(Expr, Expr)>> {
        let reductions = self.planner.loops.values().flat_map(|facts| &facts.reductions);
        let reduced = reductions.filter(|r| r.target.as_variable() == Some(symbol)).find_map(|r| r.section.last());
        let reduced = reduced.filter(|_| self.variable(symbol).ty.is_pointer());
        let Span { first, last } =
            reduced.or(self.planner.region_facts.variables.get(&symbol)?.section.as_ref())?.clone();
        let last = last?;
        let first = first.or_else(|| reduced.map(|_| Expr::int(0, Type::LONG, &last.place)))?;
        let changing = &self.effects.values_written | &self.local;
        let is_known = |end: &Expr| {
            let has_bounds = end.any(&|part| matches!(part.kind, ExprKind::Bound { .. }) || part.ty.is_pointer());
            !has_bounds && trips::known_at_launch(self.planner, end, &changing)
        };
        (is_known(&first) && is_known(&last)).then(|| Box::new((first, last)))
    }

    fn geometry(&mut self, symbol: SymbolId) -> Option<Geometry> {
        let Symbol { name, ty, .. } = self.variable(symbol).clone();
        let mut geometry = Geometry::default();
        if ty.as_array().is_some() {
            let data = self.data(symbol)?;
            let lower = match data {
                Handle::Registered(_) => None,
                _ => {
                    let (text, import) = self.host_name(symbol)?;
                    Some(self.arguments.add(&format!("{name}_lower"), Passing::LowerBounds(text), import))
                }
            };
            geometry.bounds = Some((data, lower));
        } else if ty.has_variable_rows(self.planner.unit) {
            let (mut row, import) = self.host_name(symbol)?;
            let mut level = ty.indexed();
            while let Some(Type::Row { element, .. }) = level {
                row += "[0]";
                let extent = Passing::Integer(format!("sizeof {row} / sizeof {row}[0]"));
                geometry.extents.push(self.arguments.add(&format!("{name}_extent"), extent, import.clone()));
                level = Some(element);
            }
        }
        Some(geometry)
    }

    fn host_argument(&self, symbol: SymbolId) -> String {
        format!("{}_host", self.variable(symbol).name)
    }

    fn registered(&self, symbol: SymbolId) -> Option<Handle> {
        let variable = self.variable(symbol);
        let Storage::Global { key } = &variable.storage else { return None };
        let by_name = self.planner.region.host_names.contains_key(&symbol);
        (variable.declared && !by_name).then(|| Handle::Registered(key.clone()))
    }

    pub fn can_name(&self, symbol: SymbolId) -> bool {
        self.planner.region.host_names.contains_key(&symbol) || self.registered(symbol).is_some()
    }

    pub fn data(&mut self, symbol: SymbolId) -> Option<Handle> {
        if let Some(handle) = self.registered(symbol) {
            return Some(handle);
        }
        let (text, import) = self.host_name(symbol)?;
        let ty = &self.variable(symbol).ty;
        let form = match self.planner.unit.language {
            Language::Fortran => HostForm::Fortran { member: None },
            Language::C => HostForm::of_c(ty),
        };
        let passing = Passing::Data { data: HostData { text, form }, element: Some(ty.element().clone()) };
        Some(Handle::Argument(self.arguments.add(&self.host_argument(symbol), passing, import)))
    }

    pub fn address(&mut self, symbol: SymbolId) -> Option<Handle> {
        if let Some(handle) = self.registered(symbol) {
            return Some(handle);
        }
        let (text, import) = self.host_name(symbol)?;
        let Symbol { name, ty, .. } = self.variable(symbol).clone();
        Some(Handle::Argument(self.arguments.add(&format!("{name}_address"), Passing::Address { text, ty }, import)))
    }

    fn host_name(&mut self, symbol: SymbolId) -> Option<(String, Option<HostName>)> {
        match self.planner.region.host_names.get(&symbol) {
            Some(HostName::Visible(text)) => Some((text.clone(), None)),
            Some(import @ (HostName::Module { name, .. } | HostName::External(name))) => {
                Some((name.clone(), Some(import.clone())))
            }
            None => {
                let Symbol { name, place, .. } = self.variable(symbol);
                let message = format!("device code uses `{name}`, which this region cannot reach");
                let error = Diagnostic::error("undeclared-global", &self.planner.construct.place, message)
                    .related(place, "declared here")
                    .help(format!("name `{name}` in a `declare` directive, or pass it as an argument"));
                self.planner.diagnostics.push(error);
                None
            }
        }
    }

    fn refuse<T>(&mut self, symbol: SymbolId, why: &str) -> Option<T> {
        let message = format!("`{}` {why}", self.planner.spelling(symbol));
        self.planner.diagnostics.push(Diagnostic::error("unsupported-type", &self.planner.construct.place, message));
        None
    }
}
