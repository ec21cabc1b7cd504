//! Plans the comparison of a region with its original statements, for a verifying build.

use super::bindings::Binder;
use super::planner::Planner;
use super::{Binding, Geometry, Handle, Holding, Kernel, Lookup, Start, fairness};
use crate::analysis::Sharing;
use crate::ir::*;

#[derive(Debug)]
pub enum Comparison {
    /// The statements need not give the device's result, for this reason.
    Unfair(&'static str),
    Fair {
        variables: Vec<Watched>,
        rounding: Rounding,
    },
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
}

/// As in the runtime's `comparison.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    Input,
    Result,
    Update,
    Temporary,
    Copy,
}

type Fair<T> = Result<T, &'static str>;

const UNNAMED: &str = "it writes a variable that cannot be named there";

pub fn plan(binder: &mut Binder, bindings: &[Binding], kernels: &[Kernel]) -> Comparison {
    let mut watched = || -> Fair<Vec<Watched>> {
        fairness::check(binder.planner, kernels)?;
        let mut variables = Vec::new();
        for &symbol in binder.planner.region_facts.variables.keys() {
            let binding = bindings.iter().find(|binding| binding.symbol == symbol);
            variables.extend(shared(binder.planner, binding)?);
            let is_pointer = binder.planner.unit.symbols[symbol].ty.is_pointer();
            let is_watched = !is_pointer && binding.is_some_and(|binding| is_shared(&binding.kind));
            let effects = &binder.planner.region_effects;
            let is_written = if is_pointer { effects.values_written.contains(&symbol) } else { effects.writes(symbol) };
            if is_written && !is_watched {
                variables.push(private_copy(binder, symbol)?);
            }
        }
        Ok(variables)
    };
    match watched() {
        Ok(variables) => Comparison::Fair { variables, rounding: fairness::rounding(binder.planner) },
        Err(why) => Comparison::Unfair(why),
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
fn shared(planner: &Planner, binding: Option<&Binding>) -> Fair<Option<Watched>> {
    let Some(Binding { symbol, text, kind, .. }) = binding else { return Ok(None) };
    let (ty, effects) = (planner.unit.symbols[*symbol].ty.clone(), &planner.region_effects);
    let facts = &planner.region_facts.variables[symbol];
    let (data, geometry, is_written, is_kept) = match (kind.mapping(), scalar_home(kind)) {
        (Some(mapping), _) if matches!(mapping.lookup, Lookup::Device) => return Err("it uses `deviceptr` data"),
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
    let watch = match is_written {
        false => Watch::Input,
        _ if !is_kept || fairness::is_privatised(planner, *symbol) => Watch::Temporary,
        _ if is_read => Watch::Update,
        _ => Watch::Result,
    };
    let stored = if geometry.is_some() { pointed_at(&ty).0 } else { &ty };
    if holds_pointer(planner.unit, stored) || (pointed_at(&ty).1 > 0 && ty.indexed().is_some_and(Type::is_array)) {
        return Err("it uses records that have pointer or allocatable members, or nested tables of pointers");
    }
    if matches!(watch, Watch::Result | Watch::Update) && numbers_in(planner.unit, stored).is_none() {
        return Err("it writes a union, a bit-field, a `long double` or an array of records inside a record");
    }
    Ok(Some(Watched { text: text.clone(), watch, data: data.clone(), geometry, ty }))
}

/// What only the statements change, and must get its value back.
fn private_copy(binder: &mut Binder, symbol: SymbolId) -> Fair<Watched> {
    let Symbol { ty, .. } = binder.planner.unit.symbols[symbol].clone();
    if !binder.can_name(symbol) || binder.planner.sharing(symbol) == Some(Sharing::DevicePointer) {
        return Err(UNNAMED);
    }
    let is_open =
        matches!(ty, Type::Row { length: None, .. }) || ty.as_array().is_some_and(|a| a.layout == Layout::AssumedSize);
    if is_open {
        return Err("it writes private data of unknown size");
    }
    let data = if ty.is_array() { binder.data(symbol) } else { binder.address(symbol) }.ok_or(UNNAMED)?;
    if !ty.is_array() && holds_pointer(binder.planner.unit, &ty) && !ty.is_pointer() {
        return Err("it writes a private record that has pointer or allocatable members");
    }
    let geometry = ty.is_array().then(Geometry::default);
    Ok(Watched { text: binder.planner.spelling(symbol), watch: Watch::Copy, data, geometry, ty })
}

/// What an array's elements are or point at, and through how many pointers.
pub fn pointed_at(ty: &Type) -> (&Type, usize) {
    let (mut element, mut levels) = (ty.indexed().unwrap_or(ty).element(), 0);
    while let Type::Pointer(target) = element {
        (element, levels) = (target, levels + 1);
    }
    (element, levels)
}

fn holds_pointer(unit: &Unit, ty: &Type) -> bool {
    ty.is_array() || crate::analysis::holds_pointer(unit, ty)
}

/// Each record on the way to a member, with the position of the field that is taken.
pub type FieldPath = Vec<(RecordId, usize)>;

/// The numbers in a type, each with the fields that lead to it. `None` if some have no fixed place or meaning.
pub fn numbers_in<'a>(unit: &'a Unit, ty: &'a Type) -> Option<Vec<(FieldPath, &'a Type)>> {
    match ty {
        Type::Record(id) if !unit.records[*id].is_union => {
            let mut all = Vec::new();
            for (position, field) in unit.records[*id].fields.iter().enumerate() {
                let is_nested = field.ty.is_array() && matches!(field.ty.element(), Type::Record(_));
                let inner = numbers_in(unit, field.ty.element()).filter(|_| field.bits.is_none() && !is_nested)?;
                all.extend(inner.into_iter().map(|(path, ty)| ([vec![(*id, position)], path].concat(), ty)));
            }
            Some(all)
        }
        Type::Real(16) | Type::Complex(16) | Type::Pointer(_) => None,
        _ => (ty.is_scalar() || matches!(ty, Type::Text(_))).then(|| vec![(Vec::new(), ty)]),
    }
}
