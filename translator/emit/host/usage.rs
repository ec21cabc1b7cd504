//! What becomes of variables once the regions that name them are gone: some seem unused, and some are not yet known.

use super::Job;
use super::names::Names;
use crate::ir::{HostData, HostEvent, HostForm, HostName, Storage, SymbolId, Unit};
use crate::plan::{HostCall, Passing};
use std::collections::{HashMap, HashSet};

/// The user's texts in a call.
pub fn texts(call: &HostCall) -> Vec<&str> {
    let mut texts = Vec::new();
    for argument in &call.arguments {
        texts.extend(texts_of(&argument.passing));
    }
    texts
}

pub fn texts_of(passing: &Passing) -> Vec<&str> {
    match passing {
        Passing::Data { data: HostData { text, form: HostForm::Subarray(spans) }, .. } => {
            spans.iter().flat_map(|span| [&span.start, &span.length]).chain([text]).map(String::as_str).collect()
        }
        Passing::Data { data: HostData { text, .. }, .. }
        | Passing::Value { text, .. }
        | Passing::Address { text, .. }
        | Passing::LowerBounds(text)
        | Passing::Integer(text)
        | Passing::Condition(text) => vec![text],
    }
}

/// For each construct, the names that its glue should mention. Each is given to the first region that has it.
pub fn idle_names<'a>(unit: &Unit, jobs: &[Job<'a>]) -> HashMap<(usize, usize), Vec<&'a str>> {
    let mut idle = HashMap::new();
    for jobs in jobs.chunk_by(|one, other| one.glue.construct.0 == other.glue.construct.0) {
        let passed = Names::of(jobs.iter().flat_map(|job| &job.glue.call).flat_map(texts));
        let mut used = HashSet::<SymbolId>::new();
        for event in &jobs[0].procedure.host {
            match event {
                HostEvent::Read(symbol, _) => used.extend([symbol]),
                HostEvent::Call { symbols, .. } => used.extend(symbols),
                _ => {}
            }
        }
        for job in jobs {
            let names = job.construct.region().into_iter().flat_map(|region| &region.host_names);
            let unused = names.filter_map(|(id, name)| {
                let (HostName::Visible(name), symbol) = (name, &unit.symbols[*id]) else { return None };
                let is_own =
                    matches!(symbol.storage, Storage::Local | Storage::ValueParameter | Storage::ReferenceParameter);
                (is_own
                    && !symbol.implicit
                    && symbol.part_of.is_none()
                    && symbol.ty.element().is_scalar()
                    && !passed.has(name)
                    && used.insert(*id))
                .then_some(name.as_str())
            });
            idle.insert(job.glue.construct, unused.collect());
        }
    }
    idle
}

/// For each construct, the undeclared variables in its call that no statement before it is sure to have named.
pub fn new_names<'a>(unit: &'a Unit, jobs: &[Job<'a>]) -> HashMap<(usize, usize), Vec<&'a str>> {
    let mut new = HashMap::new();
    for jobs in jobs.chunk_by(|one, other| one.glue.construct.0 == other.glue.construct.0) {
        let mut named = HashSet::new();
        for event in &jobs[0].procedure.host {
            match event {
                HostEvent::Write { symbol, .. } => named.extend([*symbol]),
                HostEvent::Construct(position) => {
                    let Ok(job) = jobs.binary_search_by_key(position, |job| job.glue.construct.1).map(|at| jobs[at])
                    else {
                        continue;
                    };
                    let passed = Names::of(job.glue.call.iter().flat_map(texts));
                    let in_region =
                        job.construct.region().into_iter().flat_map(|region| region.host_names.keys().copied());
                    let symbols = job.construct.data.iter().filter_map(|item| item.symbol).chain(in_region);
                    let is_new = |id: &SymbolId| {
                        let symbol = &unit.symbols[*id];
                        symbol.implicit && (job.glue.call.is_none() || passed.has(&symbol.name)) && named.insert(*id)
                    };
                    new.insert(
                        job.glue.construct,
                        symbols.filter(is_new).map(|id| unit.symbols[id].name.as_str()).collect(),
                    );
                }
                _ => {}
            }
        }
    }
    new
}
