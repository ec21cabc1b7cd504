//! From a directive to a construct of the IR.

use super::{Clauses, Dialect, Directive, Fragment, Name, Scope};
use crate::ir::{
    self, Construct, ConstructKind, DeviceChoice, Diagnostic, HostValue, Language, LoopId, Queue, Reduction,
};
use crate::ir::{Region, RegionKind, Site, Stmt, StmtKind, Variable, Wait};
use std::collections::HashSet;

/// The construct of any directive but `loop`, `routine`, `atomic` and `cache`. Its site is the directive.
///
/// The caller fills in `enclosing` and the ends of `data`, `declare` and `host_data`. For a compute construct it fills
/// in the region's `body`, `statements` and `host_names`, and extends the site.
pub fn construct(directive: &Directive, scope: &mut dyn Scope) -> Result<Construct, Diagnostic> {
    let clauses = &directive.clauses;
    let device = || DeviceChoice { types: clauses.device_types.clone(), number: text(&clauses.device_num) };
    let kind = match directive.name {
        _ if directive.is_end => return Err(directive.misplaced("has nothing to close")),
        Name::Compute(kind) | Name::Combined(kind) => ConstructKind::Compute(Box::new(region(kind, directive, scope)?)),
        Name::Data | Name::Declare => ConstructKind::Data { ends: Vec::new(), ends_with_block: false },
        Name::HostData => ConstructKind::HostData { end: Site::default() },
        Name::EnterData => ConstructKind::EnterData,
        Name::ExitData => ConstructKind::ExitData,
        Name::Update => ConstructKind::Update,
        Name::Wait => ConstructKind::Wait,
        Name::Init => ConstructKind::Init(device()),
        Name::Shutdown => ConstructKind::Shutdown(device()),
        Name::Set => ConstructKind::Set { device: device(), default_queue: text(&clauses.default_async) },
        Name::Loop | Name::Routine | Name::Atomic | Name::Cache => return Err(directive.misplaced("cannot stand here")),
    };
    let mut data = Vec::new();
    for entry in &clauses.data {
        data.extend(scope.data_items(&entry.item, entry.action)?.into_iter().map(|item| ir::DataItem {
            zero: entry.zero,
            always: entry.always,
            ..item
        }));
    }
    Ok(Construct {
        kind,
        place: directive.place.clone(),
        text: directive.text.clone(),
        site: Site { replaced: directive.range.clone(), ..Site::default() },
        enclosing: Vec::new(),
        data,
        condition: condition(clauses, directive.language),
        device: text(&clauses.device_num).filter(|_| directive.dialect == Dialect::OpenMp),
        queue: clauses.queue.as_ref().map(|queue| text(queue).map_or(Queue::Default, Queue::Numbered)),
        waits: waits(clauses),
        default: clauses.default,
        finalize: clauses.finalize,
        if_present: clauses.if_present,
    })
}

fn text(fragment: &Option<Fragment>) -> Option<String> {
    fragment.as_ref().map(|fragment| fragment.text.clone())
}

fn condition(clauses: &Clauses, language: Language) -> Option<String> {
    let (never, not, and) = if language == Language::C { ("0", "!", "&&") } else { (".false.", ".not. ", ".and.") };
    match (text(&clauses.condition), clauses.on_host.as_ref().map(text)) {
        (condition, None) => condition,
        (_, Some(None)) => Some(never.into()),
        (None, Some(Some(on_host))) => Some(format!("{not}({on_host})")),
        (Some(condition), Some(Some(on_host))) => Some(format!("({condition}) {and} {not}({on_host})")),
    }
}

fn waits(clauses: &Clauses) -> Vec<Wait> {
    let mut waits = Vec::new();
    for clause in &clauses.waits {
        let queues =
            clause.queues.iter().map(|queue| Some(queue.text.clone())).chain(clause.queues.is_empty().then_some(None));
        waits.extend(queues.map(|queue| Wait { queue, device: text(&clause.device) }));
    }
    waits
}

fn region(kind: RegionKind, directive: &Directive, scope: &mut dyn Scope) -> Result<Region, Diagnostic> {
    let clauses = &directive.clauses;
    let is_combined = directive.name.takes_loop();
    Ok(Region {
        kind,
        body: Vec::new(),
        statements: directive.range.end..directive.range.end,
        num_gangs: clauses.num_gangs.iter().map(|size| host_value(size, scope)).collect(),
        num_workers: clauses.num_workers.as_ref().map(|size| host_value(size, scope)),
        vector_length: clauses.vector_length.as_ref().map(|size| host_value(size, scope)),
        private: if is_combined { Vec::new() } else { variables(&clauses.private, scope)? },
        firstprivate: variables(&clauses.firstprivate, scope)?,
        reductions: if is_combined { Vec::new() } else { reductions(clauses, scope)? },
        host_names: Default::default(),
        cached: Vec::new(),
        follows_region: false,
    })
}

/// The host evaluates it, so it need not be understood.
fn host_value(size: &Fragment, scope: &mut dyn Scope) -> HostValue {
    let constant = scope.integer(size).ok().and_then(|value| value.constant(scope.unit())?.try_into().ok());
    HostValue { text: size.text.clone(), constant, place: size.place.clone() }
}

pub fn variables(items: &[Fragment], scope: &mut dyn Scope) -> Result<Vec<Variable>, Diagnostic> {
    Ok(items.iter().map(|item| scope.variables(item)).collect::<Result<Vec<_>, _>>()?.concat())
}

pub fn reductions(clauses: &Clauses, scope: &mut dyn Scope) -> Result<Vec<Reduction>, Diagnostic> {
    let mut reductions = Vec::new();
    for (op, item) in &clauses.reductions {
        reductions.extend(scope.variables(item)?.into_iter().map(|variable| Reduction { op: *op, variable }));
    }
    Ok(reductions)
}

/// Refuses an `Exit`, `Cycle`, `Goto` or `Return` that leaves a region's body.
pub fn check_jumps(body: &[Stmt]) -> Result<(), Diagnostic> {
    let (mut loops, mut labels) = (HashSet::<LoopId>::new(), HashSet::new());
    ir::walk(body, &mut |stmt| match &stmt.kind {
        StmtKind::Loop(counted) => _ = loops.insert(counted.id),
        StmtKind::While { id, .. } => _ = loops.insert(*id),
        StmtKind::Label(label) => _ = labels.insert(label),
        _ => {}
    });
    let mut first = None;
    ir::walk(body, &mut |stmt| {
        let message = match &stmt.kind {
            StmtKind::Exit(id) | StmtKind::Cycle(id) if !loops.contains(id) => {
                "this jump belongs to a loop outside the compute region".into()
            }
            StmtKind::Goto(label) if !labels.contains(label) => {
                format!("label `{}` is outside the compute region", label.name)
            }
            StmtKind::Return(_) => "this `return` leaves the compute region".into(),
            _ => return,
        };
        first.get_or_insert(Diagnostic::error("branch-out-of-region", &stmt.place, message));
    });
    first.map_or(Ok(()), |error| Err(error.help("set a flag, with a reduction, and test it after the region")))
}
