//! The `declare` directive, and the statements at which it has glue.

use super::allocation::Around;
use super::{Step, Walk};
use crate::front::directive;
use crate::front::fortran::names::Attribute;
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

/// The glue of a statement that is no directive. `None` if there is no data.
pub fn construct_for(kind: ConstructKind, data: Vec<DataItem>, statement: Text) -> Option<Construct> {
    let names: Vec<&str> = data.iter().map(|item| item.text.as_str()).collect();
    let text = format!("declare create({})", names.join(", "));
    (!data.is_empty()).then(|| Construct {
        finalize: false,
        kind,
        place: statement.place(),
        text,
        site: Site::default(),
        enclosing: Vec::new(),
        data,
        condition: None,
        device: None,
        queue: None,
        waits: Vec::new(),
        default: None,
        if_present: false,
    })
}

/// The sites of `count` pieces of glue at the action of a statement. The action follows the first `kept_after` of
/// them; with `None` it is left out.
fn sites_around(line: &Line, count: usize, kept_after: Option<usize>, walk: &Walk) -> Lowered<Vec<Site>> {
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let ends_loop = line.label.is_some_and(|label| walk.terminals.contains(&label));
    if ends_loop && line.label.is_some_and(|label| walk.jumps.contains_key(&label)) {
        let message = "this statement needs glue, but both ends a loop and is jumped to";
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
    after.extend((line.keyword == Keyword::LogicalIf).then(|| "end if".to_owned()));
    after.extend(label.filter(|_| ends_loop));
    let mut sites = vec![insertion(line.whole.start); count];
    sites[0].before = before;
    let action = line.action().text.to_string();
    match kept_after {
        Some(0) => sites[0].before.push(action),
        Some(earlier) => sites[earlier - 1].after.push(action),
        None => {}
    }
    sites[count - 1].after.extend(after);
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
        walk.declarations.release = construct_for(ConstructKind::Undeclare, dying.collect(), header);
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
        if let Some(ConstructKind::Data { ends, .. }) =
            walk.declarations.data.map(|position| &mut walk.constructs[position].kind)
        {
            ends.extend(sites);
        }
    }

    /// OpenMP allows only assignments there, and they do not reallocate.
    fn is_in_workshare(&self, line: &Line) -> bool {
        let pragmas = &self.source.pragmas;
        let last = pragmas[..pragmas.partition_point(|pragma| pragma.range.start < line.text.start)].last();
        last.map(|last| last.text.to_ascii_lowercase())
            .is_some_and(|it| it.contains("workshare") && !it.contains("end"))
    }

    /// A host statement that has no body.
    pub(super) fn host_action(&mut self, line: &Line<'a>, walk: &mut Walk<'a>) -> Lowered<()> {
        let action = line.action();
        walk.steps.push(Step::Line(*line, self.scope));
        let is_guarded = line.keyword == Keyword::LogicalIf;
        walk.steps.extend(is_guarded.then_some(Step::Event(HostEvent::BranchStart)));
        let is_plain_jump = matches!(action.keyword, Keyword::Return | Keyword::Exit | Keyword::Cycle)
            || action.keyword == Keyword::Goto && action.rest.number().is_some();
        if is_plain_jump && !walk.enclosing.is_empty() {
            walk.before_jumps.extend(sites_around(line, 1, Some(1), walk).ok().map(|sites| (action.text.start, sites)));
        }
        if action.keyword == Keyword::Return && walk.declarations.data.is_some() {
            let count = 1 + usize::from(walk.declarations.release.is_some());
            Self::end_call(sites_around(line, count, Some(count), walk)?, walk);
        } else if let Some(construct) = self.attachment(&action)? {
            walk.add(Construct { site: sites_around(line, 1, None, walk)?.remove(0), ..construct });
        } else if !walk.takes_no_calls && !self.is_in_workshare(line) {
            let Around { before, after } = self.follow_allocation(&action)?;
            if let count @ 1.. = before.len() + after.len() {
                let sites = sites_around(line, count, Some(before.len()), walk)?;
                for (construct, site) in before.into_iter().chain(after).zip(sites) {
                    walk.add(Construct { site, ..construct });
                }
            }
        }
        if is_guarded {
            walk.steps.extend([Step::Line(action, self.scope), Step::Event(HostEvent::BranchEnd)]);
        }
        Ok(())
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
