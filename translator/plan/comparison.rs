//! Plans the comparison of a region with its original statements, for a verifying build.

use super::bindings::Binder;
use super::planner::Planner;
use super::{Binding, Geometry, Handle, Holding, Kernel, Start, fairness};
use crate::analysis::{Sharing, holds_pointer};
use crate::ir::*;
use std::collections::BTreeSet;

#[derive(Debug)]
pub struct Comparison {
    pub variables: Vec<Watched>,
    /// Why the statements need not give the device's result.
    pub excuse: Option<Excuse>,
    pub rounding: Rounding,
    /// The region may rightly give another result on the host.
    pub knows_its_place: bool,
    pub has_atomics: bool,
    /// The pointer and allocatable members that the region goes through.
    pub links: Links,
}

pub type Links = BTreeSet<(RecordId, usize)>;

#[derive(Clone, Copy, Debug)]
pub enum Excuse {
    /// The statements run, and it counts if they agree.
    MayDiffer(&'static str),
    /// What they would change cannot be put back, so only the region's data is watched.
    CannotRun(&'static str),
}

impl Comparison {
    pub fn runs_statements(&self) -> bool {
        !matches!(self.excuse, Some(Excuse::CannotRun(_)))
    }
}

/// Why the device's results may differ from the host's in their last places.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rounding {
    pub by_library: bool,
    pub by_order: bool,
    pub in_single_precision: bool,
}

#[derive(Debug)]
pub struct Watched {
    pub text: String,
    pub watch: Watch,
    pub data: Handle,
    /// `None` for a scalar, of which `data` is the address.
    pub geometry: Option<Geometry>,
    pub ty: Type,
    /// The first row and the count of rows, where the whole region has a private copy of a pointer's target.
    pub rows: Option<Box<(Expr, Expr)>>,
}

/// As in the runtime's `comparison.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    Input,
    Result,
    Update,
    Unordered,
    Temporary,
    Copy,
}

type Fair<T> = Result<T, &'static str>;

const UNNAMED: &str = "it writes a variable that cannot be named there";

pub fn plan(binder: &mut Binder, bindings: &[Binding], kernels: &[Kernel]) -> Comparison {
    let planner = &*binder.planner;
    let (mut excuses, links) = (fairness::excuses(planner, kernels), fairness::links(planner));
    let mut variables = Vec::new();
    let mut add = |found: Fair<Option<Watched>>, excuses: &mut Vec<Excuse>| match found {
        Ok(variable) => variables.extend(variable),
        Err(why) => excuses.push(Excuse::CannotRun(why)),
    };
    let (mut private, unordered) = (Vec::new(), fairness::unordered(planner));
    for &symbol in planner.region_facts.variables.keys() {
        let binding = bindings.iter().find(|binding| binding.symbol == symbol);
        let is_unordered = unordered.as_ref().is_none_or(|unordered| unordered.contains(&symbol));
        let mark = |variable: Watched| match variable.watch {
            Watch::Result | Watch::Update if is_unordered => Watched { watch: Watch::Unordered, ..variable },
            _ => variable,
        };
        add(shared(planner, binding, &links).map(|variable| variable.map(mark)), &mut excuses);
        let is_pointer = planner.unit.symbols[symbol].ty.is_pointer();
        let is_watched = !is_pointer && binding.is_some_and(|binding| is_shared(&binding.kind));
        let effects = &planner.region_effects;
        let is_written = if is_pointer { effects.values_written.contains(&symbol) } else { effects.writes(symbol) };
        private.extend((is_written && !is_watched).then_some((symbol, false)));
        private.extend(fairness::writes_private_target(planner, symbol).then_some((symbol, true)));
    }
    let cannot_run = |excuse: &Excuse| matches!(excuse, Excuse::CannotRun(_));
    for (symbol, is_target) in private {
        if !excuses.iter().any(cannot_run) {
            let rows = bindings.iter().find_map(|binding| match &binding.kind {
                Holding::Private { rows, .. } if is_target && binding.symbol == symbol => rows.clone(),
                _ => None,
            });
            add(private_copy(binder, symbol, is_target).map(|copy| Some(Watched { rows, ..copy })), &mut excuses);
        }
    }
    let planner = &*binder.planner;
    let is_opaque = |variable: &Watched| {
        matches!(variable.watch, Watch::Result | Watch::Update) && holds_opaque(planner.unit, &variable.ty, &links)
    };
    if variables.iter().any(is_opaque) {
        excuses.push(Excuse::MayDiffer("it writes a union, a bit-field or a `long double`"));
    }
    Comparison {
        variables,
        excuse: excuses.iter().copied().find(cannot_run).or(excuses.first().copied()),
        rounding: fairness::rounding(planner),
        knows_its_place: fairness::knows_its_place(planner, kernels),
        has_atomics: fairness::has_atomics(planner),
        links,
    }
}

/// The host variable of a scalar whose value may be the device's.
fn scalar_home(kind: &Holding) -> Option<&Handle> {
    match kind {
        Holding::Moving { home: Some(data), .. }
        | Holding::Moving { start: Start::Current(data), .. }
        | Holding::Value(Start::Current(data)) => Some(data),
        _ => None,
    }
}

fn is_shared(kind: &Holding) -> bool {
    kind.mapping().is_some() || scalar_home(kind).is_some()
}

/// What the statements must find as the device has it.
fn shared(planner: &Planner, binding: Option<&Binding>, links: &Links) -> Fair<Option<Watched>> {
    let Some(Binding { symbol, text, kind, .. }) = binding else { return Ok(None) };
    let (ty, effects) = (planner.unit.symbols[*symbol].ty.clone(), &planner.region_effects);
    let facts = &planner.region_facts.variables[symbol];
    let (data, geometry, is_written, is_kept) = match (kind.mapping(), scalar_home(kind)) {
        (Some(mapping), _) => {
            let is_named =
                if ty.is_pointer() { effects.contents_written.contains(symbol) } else { effects.writes(*symbol) };
            let is_unknown = effects.writes_unknown && !mapping.read_only && !planner.unit.symbols[*symbol].read_only;
            let data = mapping.geometry.bounds.as_ref().map_or(&mapping.data, |(data, _)| data);
            (data, Some(mapping.geometry.clone()), is_named || is_unknown, facts.live_out || !is_named)
        }
        (_, Some(data)) => (data, None, effects.writes(*symbol), matches!(kind, Holding::Moving { home: Some(_), .. })),
        _ => return Ok(None),
    };
    let is_read = if ty.is_pointer() { effects.contents_read.contains(symbol) } else { effects.reads(*symbol) };
    let stored = if geometry.is_some() { flat(&ty) } else { &ty };
    if !can_follow(planner.unit, stored, links, &mut Vec::new())
        || (geometry.is_none() && holds_pointer(planner.unit, &ty))
    {
        return Err("it follows a chain of records, or copies a record that holds pointers");
    }
    // What a record leads to may be written although the record is not.
    let leads_on = matches!(pointed_at(&ty).0, Type::Record(_)) && holds_pointer(planner.unit, pointed_at(&ty).0);
    let watch = match is_written || leads_on {
        false => Watch::Input,
        _ if fairness::is_privatised(planner, *symbol) || (!is_kept && !leads_on) => Watch::Temporary,
        _ if is_read || leads_on => Watch::Update,
        _ => Watch::Result,
    };
    Ok(Some(Watched { text: text.clone(), watch, data: data.clone(), geometry, ty, rows: None }))
}

/// What only the statements change, and must get its value back: a variable, or the target of a pointer.
fn private_copy(binder: &mut Binder, symbol: SymbolId, is_target: bool) -> Fair<Watched> {
    let Symbol { ty, .. } = binder.planner.unit.symbols[symbol].clone();
    if !binder.can_name(symbol) || binder.planner.sharing(symbol) == Some(Sharing::DevicePointer) {
        return Err(UNNAMED);
    }
    if matches!(ty, Type::Row { length: None, .. }) {
        return Err("it writes private data of unknown size");
    }
    let is_array = ty.is_array() || is_target;
    let data = if is_array { binder.data(symbol) } else { binder.address(symbol) }.ok_or(UNNAMED)?;
    if (is_array || !ty.is_pointer()) && holds_pointer(binder.planner.unit, if is_array { flat(&ty) } else { &ty }) {
        return Err("it writes private data that holds pointers");
    }
    let geometry = is_array.then(Geometry::default);
    Ok(Watched { text: binder.planner.spelling(symbol), watch: Watch::Copy, data, geometry, ty, rows: None })
}

/// The elements of an array, or of a pointer's target.
fn flat(ty: &Type) -> &Type {
    ty.indexed().unwrap_or(ty).element()
}

/// What an array's elements are or point at, and through how many pointers.
pub fn pointed_at(ty: &Type) -> (&Type, usize) {
    let (mut element, mut levels) = (flat(ty), 0);
    while let Type::Pointer(target) = element {
        (element, levels) = (target.element(), levels + 1);
    }
    (element, levels)
}

/// Whether a Fortran member is allocatable or a pointer.
pub fn is_component(field: &Field) -> bool {
    field.indirect || field.ty.as_array().is_some_and(|array| array.layout != Layout::Explicit)
}

/// The members of a record that the region can reach: all that lie in it, and the links that it goes through.
fn reached<'a>(unit: &'a Unit, record: RecordId, links: &'a Links) -> impl Iterator<Item = &'a Field> {
    let is_link = |field: &Field| is_component(field) || field.ty.element().is_pointer();
    let fields = unit.records[record].fields.iter().enumerate();
    fields.filter(move |(at, field)| !is_link(field) || links.contains(&(record, *at))).map(|(_, field)| field)
}

/// Whether the runtime can be told of everything that a value of this type leads to.
fn can_follow(unit: &Unit, ty: &Type, links: &Links, path: &mut Vec<RecordId>) -> bool {
    match ty.element() {
        Type::Pointer(target) => can_follow(unit, target, links, path),
        Type::Record(record) if path.contains(record) => false,
        Type::Record(record) if is_opaque(unit, ty.element()) => !holds_pointer(unit, &Type::Record(*record)),
        Type::Record(record) => {
            path.push(*record);
            let can = reached(unit, *record, links).all(|field| can_follow(unit, &field.ty, links, path));
            path.pop();
            can
        }
        _ => true,
    }
}

/// Whether the bytes of this type can differ where its value does not.
pub fn is_opaque(unit: &Unit, ty: &Type) -> bool {
    match ty {
        Type::Record(record) => {
            unit.records[*record].is_union || unit.records[*record].fields.iter().any(|field| field.bits.is_some())
        }
        _ => matches!(ty, Type::Real(16) | Type::Complex(16)),
    }
}

/// Needs [`can_follow`].
fn holds_opaque(unit: &Unit, ty: &Type, links: &Links) -> bool {
    match pointed_at(ty).0 {
        ty if is_opaque(unit, ty) => true,
        Type::Record(record) => reached(unit, *record, links).any(|field| holds_opaque(unit, &field.ty, links)),
        _ => false,
    }
}
