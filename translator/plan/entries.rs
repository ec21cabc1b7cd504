//! Plans the functions that stand for a construct: their arguments, queues and data clauses.

use super::arguments::Arguments;
use super::names::Namer;
use super::{Argument, Clause, Comparison, Entry, Handle, HostCall, Launcher, Passing, Registration, Work};
use crate::analysis::RegionFacts;
use crate::ir::*;

/// The word that tells a construct's function from the others of its procedure.
pub fn kind_word(kind: &ConstructKind) -> &'static str {
    match kind {
        ConstructKind::Compute(_) => "region",
        ConstructKind::Data { .. } => "data",
        ConstructKind::HostData { .. } => "host_data",
        ConstructKind::Declare => "declare",
        ConstructKind::Undeclare => "undeclare",
        ConstructKind::Watch => "watch",
        ConstructKind::Follow => "follow",
        ConstructKind::EnterData => "enter",
        ConstructKind::ExitData => "exit",
        ConstructKind::Update => "update",
        ConstructKind::Wait => "wait",
        ConstructKind::Init(_) => "init",
        ConstructKind::Shutdown(_) => "shutdown",
        ConstructKind::Set { .. } => "set",
    }
}

pub fn clauses(
    unit: &Unit,
    construct: &Construct,
    facts: Option<&RegionFacts>,
    arguments: &mut Arguments,
) -> Vec<Clause> {
    let items = construct.data.iter().enumerate().filter(|(_, item)| item.action != DataAction::DevicePointer);
    let clause = |(position, item): (usize, &DataItem)| {
        let repaired = facts.and_then(|facts| facts.repaired.get(&position).copied());
        let action = match repaired.unwrap_or(item.action) {
            // The host may hold such data in read-only memory, and the device cannot have changed it.
            DataAction::Copy if is_constant(unit, item) => DataAction::CopyIn,
            action => action,
        };
        Clause {
            action,
            zero: item.zero,
            always: item.always,
            text: item.text.clone(),
            data: arguments.item(unit, item),
        }
    };
    items.map(clause).collect()
}

fn is_constant(unit: &Unit, item: &DataItem) -> bool {
    let symbol = item.variable.as_ref().and_then(|variable| variable.base.as_variable()).map(|s| &unit.symbols[s]);
    symbol.is_some_and(|symbol| {
        symbol.constant().is_some()
            || (symbol.read_only && !symbol.ty.is_pointer() && symbol.aliasing != Aliasing::Pointer)
    })
}

/// `None` for a construct that the host handles alone.
pub fn work(unit: &Unit, construct: &Construct, launcher: Option<Launcher>, arguments: &mut Arguments) -> Option<Work> {
    let mut device = |choice: &DeviceChoice| DeviceChoice {
        types: choice.types.clone(),
        number: choice.number.as_ref().map(|number| arguments.integer("device", number)),
    };
    Some(match &construct.kind {
        ConstructKind::Compute(_) => Work::Compute(launcher?),
        ConstructKind::HostData { .. } => return None,
        ConstructKind::Data { .. } => {
            let wanted = |text: &String| arguments.add("wanted", Passing::Condition(text.clone()), None);
            Work::BeginData { condition: construct.condition.as_ref().map(wanted) }
        }
        ConstructKind::Declare => Work::Declare(registrations(unit, construct, true, arguments)),
        ConstructKind::Undeclare => Work::Undeclare(registrations(unit, construct, false, arguments)),
        ConstructKind::Watch => Work::Watch,
        ConstructKind::Follow => Work::Follow(registrations(unit, construct, true, arguments)),
        ConstructKind::EnterData => Work::EnterData,
        ConstructKind::ExitData => Work::ExitData,
        ConstructKind::Update => Work::Update,
        ConstructKind::Wait => Work::Wait,
        ConstructKind::Init(choice) => Work::Init(device(choice)),
        ConstructKind::Shutdown(choice) => Work::Shutdown(device(choice)),
        ConstructKind::Set { device: choice, default_queue } => Work::Set {
            device: device(choice),
            default_queue: default_queue.as_ref().map(|queue| arguments.integer("queue", queue)),
        },
    })
}

fn registrations(unit: &Unit, construct: &Construct, is_begun: bool, arguments: &mut Arguments) -> Vec<Registration> {
    let register = |item: &DataItem| {
        let symbol = item.symbol.map(|symbol| &unit.symbols[symbol]);
        let key = match symbol.map(|symbol| &symbol.storage) {
            Some(Storage::Global { key }) => key.clone(),
            _ => format!("{}:{}", item.place.file.display(), item.text),
        };
        let data = arguments.item(unit, item);
        let lower = symbol.filter(|symbol| is_begun && symbol.ty.as_array().is_some()).map(|symbol| {
            arguments.add(&format!("{}_lower", symbol.name), Passing::LowerBounds(item.host.text.clone()), None)
        });
        Registration { key, data, lower }
    };
    // Nothing looks up a procedure's own variable, and its copy must not become permanent: a caller may delete it.
    let is_own = |item: &&DataItem| {
        is_begun && item.symbol.is_some_and(|symbol| !matches!(unit.symbols[symbol].storage, Storage::Global { .. }))
    };
    construct.data.iter().filter(|item| !is_own(item)).map(register).collect()
}

pub fn entry(
    unit: &Unit,
    position: (usize, usize),
    function: String,
    mut arguments: Arguments,
    clauses: Vec<Clause>,
    work: Work,
) -> Entry {
    let construct = &unit.procedures[position.0].constructs[position.1];
    let queue = construct.queue.as_ref().map(|queue| match queue {
        Queue::Default => Queue::Default,
        Queue::Numbered(number) => Queue::Numbered(arguments.integer("queue", number)),
    });
    let wait = |wait: &Wait| Wait {
        queue: wait.queue.as_ref().map(|queue| arguments.integer("awaited", queue)),
        device: wait.device.as_ref().map(|device| arguments.integer("device", device)),
    };
    let waits = construct.waits.iter().map(wait).collect();
    let is_global =
        |item: &DataItem| item.symbol.is_some_and(|s| matches!(unit.symbols[s].storage, Storage::Global { .. }));
    let finish_copies = unit.language == Language::Fortran
        && queue.is_some()
        && (construct.region().is_some() || !construct.data.iter().all(is_global));
    let device = construct.device.as_ref().map(|number| arguments.integer("device", number));
    Entry {
        construct: position,
        call: arguments.into_call(function),
        device,
        queue,
        waits,
        finish_copies,
        clauses,
        work,
    }
}

/// Fortran compilers must see the variables that the end of a data construct changes, so it is handed them again.
pub fn data_end(unit: &Unit, begin: &Entry, names: &Namer) -> Entry {
    let construct = &unit.procedures[begin.construct.0].constructs[begin.construct.1];
    let mut arguments = Arguments::new(names);
    let copied_back = construct.data.iter().filter(|item| {
        unit.language == Language::Fortran && matches!(item.action, DataAction::Copy | DataAction::CopyOut)
    });
    for item in copied_back {
        let text = &item.host.text;
        let whole = if text.contains('%') { text } else { text.split('(').next().unwrap_or(text) };
        let host = HostData { text: whole.trim().to_owned(), form: HostForm::Fortran { member: None } };
        arguments.item(unit, &DataItem { host, ..item.clone() });
    }
    Entry {
        construct: begin.construct,
        call: arguments.into_call(format!("{}_end", begin.call.function)),
        device: None,
        queue: None,
        waits: Vec::new(),
        finish_copies: false,
        clauses: Vec::new(),
        work: Work::EndData,
    }
}

/// The same holds for the variables that a comparison reads and restores.
pub fn comparison_end(region: &Entry) -> Option<Entry> {
    let Work::Compute(Launcher { comparison, .. }) = &region.work else { return None };
    let Comparison { variables, .. } = comparison.as_ref().filter(|comparison| comparison.runs_statements())?;
    let is_watched = |argument: &&Argument| {
        let is_slice =
            matches!(&argument.passing, Passing::Data { data, .. } if matches!(data.form, HostForm::Subarray(_)));
        !is_slice && variables.iter().any(|variable| variable.data == Handle::Argument(argument.name.clone()))
    };
    let arguments = region.call.arguments.iter().filter(is_watched).cloned().collect();
    Some(Entry {
        construct: region.construct,
        call: HostCall { function: format!("{}_end", region.call.function), arguments },
        device: None,
        queue: None,
        waits: Vec::new(),
        finish_copies: false,
        clauses: Vec::new(),
        work: Work::EndComparison,
    })
}
