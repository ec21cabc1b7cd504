//! The `declare` directive, and the statements at which it has glue.

use super::{Step, Walk};
use crate::front::directive;
use crate::front::fortran::names::{Attribute, Space};
use crate::front::fortran::syntax::{Keyword, Line, ProgramUnit, Text, UnitKind};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Construct, ConstructKind, DataAction, DataItem, HostEvent, Site, Storage};
use std::hash::{DefaultHasher, Hash, Hasher};

const LONGEST_NAME: usize = 63;

/// The `declare` directives of one procedure.
#[derive(Default)]
pub struct Declarations<'a> {
    lines: Vec<Line<'a>>,
    /// The data construct that lasts for the call.
    data: Option<usize>,
    /// Drops the device copies of the allocatable variables that die with the call.
    release: Option<Construct>,
}

impl Declarations<'_> {
    pub fn holds(&self, line: &Line) -> bool {
        self.lines.iter().any(|own| own.text.start == line.text.start)
    }
}

fn insertion(at: usize) -> Site {
    Site { replaced: at..at, ..Site::default() }
}

fn construct_for(kind: ConstructKind, data: Vec<DataItem>, statement: Text) -> Construct {
    let names: Vec<&str> = data.iter().map(|item| item.text.as_str()).collect();
    Construct {
        finalize: matches!(kind, ConstructKind::ExitData),
        kind,
        place: statement.place(),
        text: format!("declare create({})", names.join(", ")),
        site: Site::default(),
        enclosing: Vec::new(),
        data,
        condition: None,
        queue: None,
        waits: Vec::new(),
        default: None,
        if_present: false,
    }
}

/// The sites of `count` pieces of glue that run just before, or just after, the action of a statement.
fn sites_around(line: &Line, count: usize, are_before: bool, walk: &Walk) -> Lowered<Vec<Site>> {
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let ends_loop = line.label.is_some_and(|label| walk.terminals.contains(&label));
    if ends_loop && line.label.is_some_and(|label| walk.jumps.contains_key(&label)) {
        let message = "a `declare` directive needs glue at this statement, which both ends a loop and is jumped to";
        return Err(line
            .text
            .error("unsupported-statement", message)
            .help("end the loop with a `continue` of its own"));
    }
    let label = line.label.map(|label| format!("{label} continue"));
    before.extend(label.clone().filter(|_| !ends_loop));
    if line.keyword == Keyword::LogicalIf {
        before.push(format!("if ({}) then", line.guarded().0));
    }
    (if are_before { &mut after } else { &mut before }).push(line.action().text.to_string());
    after.extend((line.keyword == Keyword::LogicalIf).then(|| "end if".to_owned()));
    after.extend(label.filter(|_| ends_loop));
    let mut sites = vec![insertion(line.whole.start); count];
    sites[0].before = before;
    sites[count - 1].after = after;
    sites[count - 1].replaced.end = line.whole.end();
    Ok(sites)
}

impl<'a> Lowering<'a> {
    /// Adds the constructs that start a call or, for a module, gives the name of the procedure that holds them.
    pub(super) fn begin_declarations(
        &mut self,
        unit: &'a ProgramUnit<'a>,
        is_routine: bool,
        walk: &mut Walk<'a>,
    ) -> Option<String> {
        let is_passed = |this: &mut Self, node| {
            this.is_declarative(node) || matches!(node.line.keyword, Keyword::Comment | Keyword::Unknown)
        };
        let first = unit.body.iter().position(|node| !is_passed(self, node));
        let lines = unit.body[..first.unwrap_or(unit.body.len())].iter().map(|node| node.line);
        walk.declarations.lines =
            lines.filter(Line::is_declare).filter(|_| unit.header.kind != UnitKind::BlockData).collect();
        let mut merged: Option<Construct> = None;
        for line in walk.declarations.lines.clone() {
            let lowered = self.directive(&line).and_then(|mut directive| {
                self.scope.fit_declare_target(&mut directive)?;
                directive::construct(&directive, &mut self.clauses(line.text.source))
            });
            match (self.report(lowered), &mut merged) {
                (Some(construct), Some(merged)) => merged.data.extend(construct.data),
                (construct, None) => merged = construct,
                _ => {}
            }
        }
        // The variables of a routine are the device's already.
        let merged = merged.filter(|merged| !is_routine && !merged.data.is_empty())?;
        let end = self.report(
            unit.end.ok_or_else(|| unit.header.text.error("syntax-error", "this program unit has no END statement")),
        )?;
        if unit.is_module() {
            let name = startup_name(&unit.header.name);
            let mut site = insertion(end.whole.start);
            site.before.extend(unit.contains.is_none().then(|| "contains".to_owned()));
            site.before.push(format!("subroutine {name}() bind(c)"));
            site.after.push("end subroutine".to_owned());
            walk.add(Construct { kind: ConstructKind::Declare, site, ..merged });
            return Some(name);
        }
        let start = first.map_or(unit.contains.unwrap_or(end).whole.start, |first| unit.body[first].range.start);
        self.declare_for_call(Construct { site: insertion(start), ..merged }, unit.header.text, walk);
        None
    }

    fn declare_for_call(&mut self, mut construct: Construct, header: Text<'a>, walk: &mut Walk<'a>) {
        let entity = |item: &DataItem| self.homes.get(&item.symbol?)?.entity();
        let is_in_common = |item: &mut DataItem| {
            entity(item).is_some_and(|entity| entity.common.is_some()) && item.action != DataAction::Present
        };
        let lasting: Vec<DataItem> = construct.data.extract_if(.., is_in_common).collect();
        if !lasting.is_empty() {
            walk.add(Construct { kind: ConstructKind::Declare, data: lasting, ..construct.clone() });
        }
        let dies = |item: &&DataItem| {
            let is_local =
                item.symbol.is_some_and(|symbol| matches!(self.unit.symbols[symbol].storage, Storage::Local));
            is_local && entity(item).is_some_and(|entity| entity.is(Attribute::Allocatable))
        };
        let dying =
            construct.data.iter().filter(dies).map(|item| DataItem { action: DataAction::Delete, ..item.clone() });
        let dying: Vec<DataItem> = dying.collect();
        walk.declarations.release = (!dying.is_empty()).then(|| construct_for(ConstructKind::ExitData, dying, header));
        if !construct.data.is_empty() {
            let position = walk.add(construct);
            walk.declarations.data = Some(position);
            walk.enclosing.push(position);
        }
    }

    pub(super) fn end_declarations(&mut self, unit: &'a ProgramUnit<'a>, walk: &mut Walk<'a>) {
        let (Some(position), Some(last)) = (walk.declarations.data, unit.contains.or(unit.end)) else { return };
        let mut sites = vec![insertion(last.whole.start); 1 + usize::from(walk.declarations.release.is_some())];
        let jumped_to = unit.end.and_then(|end| end.label).filter(|label| walk.jumps.contains_key(label));
        let entry = unit.body.iter().find(|node| node.line.keyword == Keyword::Entry).map(|node| node.line);
        if let Some(line) = entry.or(jumped_to.and(unit.end).filter(|_| unit.contains.is_some())) {
            let message = "a jump to this statement would skip the glue of a `declare` directive";
            self.diagnostics.push(line.text.error("branch-into-region", message));
        } else if let (Some(label), Some(site)) = (jumped_to, sites.last_mut()) {
            site.replaced.end = last.whole.end();
            site.after.push(last.text.to_string());
            sites[0].before.push(format!("{label} continue"));
            walk.steps.push(Step::Event(HostEvent::Label));
        }
        Self::end_call(sites, walk);
        walk.steps.push(Step::Event(HostEvent::EndData(position)));
    }

    fn end_call(mut sites: Vec<Site>, walk: &mut Walk<'a>) {
        if let Some(release) = walk.declarations.release.clone() {
            walk.add(Construct { site: sites.remove(0), ..release });
        }
        if let Some(ConstructKind::Data { ends }) =
            walk.declarations.data.map(|position| &mut walk.constructs[position].kind)
        {
            ends.extend(sites);
        }
    }

    /// A host statement that has no body.
    pub(super) fn host_action(&mut self, line: &Line<'a>, walk: &mut Walk<'a>) -> Lowered<()> {
        let action = line.action();
        walk.steps.push(Step::Line(*line, self.scope));
        let is_guarded = line.keyword == Keyword::LogicalIf;
        walk.steps.extend(is_guarded.then_some(Step::Event(HostEvent::BranchStart)));
        match action.keyword {
            Keyword::Return if walk.declarations.data.is_some() => {
                let sites = sites_around(line, 1 + usize::from(walk.declarations.release.is_some()), true, walk)?;
                Self::end_call(sites, walk);
            }
            Keyword::Allocate | Keyword::Deallocate => {
                let constructs = self.follow_allocation(&action)?;
                if !constructs.is_empty() {
                    let sites = sites_around(line, constructs.len(), action.keyword == Keyword::Deallocate, walk)?;
                    constructs
                        .into_iter()
                        .zip(sites)
                        .for_each(|(construct, site)| _ = walk.add(Construct { site, ..construct }));
                }
            }
            _ => {}
        }
        if is_guarded {
            walk.steps.extend([Step::Line(action, self.scope), Step::Event(HostEvent::BranchEnd)]);
        }
        Ok(())
    }

    /// What makes or drops the device copies of the declared variables in an ALLOCATE or DEALLOCATE statement.
    fn follow_allocation(&mut self, line: &Line<'a>) -> Lowered<Vec<Construct>> {
        let (objects, allocates) = (line.guarded().0, line.keyword == Keyword::Allocate);
        let (mut globals, mut locals) = (Vec::new(), Vec::new());
        for object in objects.split_once("::").map_or(objects, |(_, objects)| objects).list() {
            let whole = object.name().filter(|(_, rest)| rest.group().map_or(*rest, |(_, rest)| rest).is_empty());
            let Some((name, _)) = whole else { continue };
            let Some(home) = self.names.find(self.scope, Space::Entity, &name.lower()).homes.pop() else { continue };
            let action = match home.scope.declared.get(&home.name) {
                Some(DataAction::Link) => DataAction::Link,
                Some(DataAction::Create | DataAction::CopyIn) if allocates => DataAction::Create,
                Some(DataAction::Create | DataAction::CopyIn) => DataAction::Delete,
                _ => continue,
            };
            let is_global = home.scope.unit.is_some_and(ProgramUnit::is_module);
            (if is_global { &mut globals } else { &mut locals }).extend(self.data_item(name, action)?);
        }
        let kinds = match allocates {
            true => [ConstructKind::Declare, ConstructKind::EnterData],
            false => [ConstructKind::Undeclare, ConstructKind::ExitData],
        };
        let needed = kinds.into_iter().zip([globals, locals]).filter(|(_, data)| !data.is_empty());
        Ok(needed.map(|(kind, data)| construct_for(kind, data, line.text)).collect())
    }
}

fn startup_name(module: &str) -> String {
    let name = format!("accport_declare_{}", module.replace(['@', '$'], "_"));
    if name.len() <= LONGEST_NAME {
        return name;
    }
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    format!("{}_{:08x}", &name[..LONGEST_NAME - 9], hasher.finish() as u32)
}
