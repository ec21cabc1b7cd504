//! Walks host code, to find the constructs and to learn what happens between them.

mod allocation;
mod attach;
mod branches;
mod clauses;
mod declare;
mod events;
mod implicit;
mod regions;

pub use implicit::introduce;

use super::names::{Entity, Scope, ScopeKind};
use super::syntax::{Keyword, Line, Node, ProgramUnit, Text, UnitKind};
use super::{Lowered, Lowering};
use crate::front::directive::{self, Dialect, Directive, Name};
use crate::ir::{Construct, ConstructKind, Diagnostic, HostEvent, Place, Procedure, Site};
use crate::source::Extract;
use crate::source::limits::{DEEPEST_DATA_CONSTRUCT, DEEPEST_FORTRAN_CONSTRUCT};
use events::Step;
use std::collections::{HashMap, HashSet};

/// The state of the walk through one procedure.
#[derive(Default)]
struct Walk<'a> {
    constructs: Vec<Construct>,
    steps: Vec<Step<'a>>,
    /// The data constructs in force.
    enclosing: Vec<usize>,
    /// The labels that end the DO loops around the statement at hand.
    terminals: Vec<u32>,
    /// The statements that jump to each label.
    jumps: HashMap<u32, Vec<Text<'a>>>,
    /// Where glue can go before each jump inside a data construct, by where the jump starts.
    before_jumps: HashMap<usize, Vec<Site>>,
    /// Whether the statement at hand is in a pure procedure, or in a WHERE, FORALL or DO CONCURRENT construct.
    takes_no_calls: bool,
    declarations: declare::Declarations<'a>,
    /// The `loop` directives outside regions, which mean something only in a routine.
    orphans: Vec<Place>,
}

impl Walk<'_> {
    fn add(&mut self, construct: Construct) -> usize {
        self.constructs.push(Construct { enclosing: self.enclosing.clone(), ..construct });
        self.steps.push(Step::Event(HostEvent::Construct(self.constructs.len() - 1)));
        self.constructs.len() - 1
    }
}

/// A `data` or `host_data` construct whose end has not been seen.
struct Open<'a> {
    directive: Directive,
    /// `None` if it has errors.
    construct: Option<usize>,
    /// What follows the directive.
    nodes: &'a [Node<'a>],
}

fn has_own_glue(unit: &ProgramUnit) -> bool {
    let mut is_found = false;
    unit.each_line(&mut |line| {
        let Line { keyword, rest, .. } = line.action();
        is_found |= keyword == Keyword::Directive
            || keyword == Keyword::Call && (rest.starts("acc_attach") || rest.starts("acc_detach"));
    });
    is_found || unit.procedures.iter().any(has_own_glue)
}

impl<'a> Lowering<'a> {
    pub(super) fn file(&mut self) {
        let outline = self.names.main;
        let declares = |directive: &Extract| {
            Line::extract(Keyword::Directive, Text::new(self.source, &directive.text, 0)).is_declare()
        };
        self.sees_declared |= self.source.directives.iter().any(declares);
        if let Some(text) = outline.too_deep {
            let what = "this construct is nested too deeply";
            return self.diagnostics.push(Diagnostic::beyond_limit(&text.place(), what, DEEPEST_FORTRAN_CONSTRUCT));
        }
        let (mut taken, mut routines) = (HashSet::new(), Vec::new());
        outline.units.iter().for_each(|unit| self.program_unit(unit, None, &mut taken, &mut routines));
        for line in &outline.strays {
            let stray = self.directive(line).and_then(|directive| match directive.name {
                Name::Routine => Ok(()),
                _ => Err(directive.misplaced("stands outside any procedure")),
            });
            self.report(stray);
        }
        // For the checks alone: what cannot be lowered matters only to a file whose regions call it.
        for callee in routines {
            self.host_scope = callee.parent.unwrap_or(callee);
            if let Some(header) = callee.header {
                _ = self.within(self.host_scope, |this| this.routine(callee, header.text));
            }
        }
    }

    fn report<T>(&mut self, result: Lowered<T>) -> Option<T> {
        result.map_err(|error| self.diagnostics.push(error)).ok()
    }

    fn program_unit(
        &mut self,
        unit: &'a ProgramUnit<'a>,
        parent: Option<&'a Scope<'a>>,
        taken: &mut HashSet<String>,
        routines: &mut Vec<&'a Scope<'a>>,
    ) {
        if !self.sees_declared && !has_own_glue(unit) {
            return;
        }
        let module = unit.is_module().then(|| self.names.module(&unit.header.name)).flatten();
        let module = module.filter(|module| module.unit.is_some_and(|other| std::ptr::eq(other, unit)));
        let kind = if unit.is_module() { ScopeKind::Module } else { ScopeKind::Host };
        let scope = module.unwrap_or_else(|| self.names.unit_scope(unit, parent, kind));
        (self.scope, self.host_scope) = (scope, scope);
        let is_procedure = matches!(unit.header.kind, UnitKind::Subroutine | UnitKind::Function | UnitKind::Separate);
        let is_routine = is_procedure && self.routine_directive(scope).is_some();
        if is_routine {
            routines.push(self.routine_scope(unit, parent));
        }
        let mut walk = Walk { takes_no_calls: scope.is_pure(), ..Walk::default() };
        unit.each_line(&mut |line| {
            line.action().targets().into_iter().for_each(|label| walk.jumps.entry(label).or_default().push(line.text));
        });
        let startup = self.begin_declarations(unit, is_routine, &mut walk);
        self.host_statements(&unit.body, &mut walk);
        self.end_declarations(unit, &mut walk);
        if !is_routine && (!is_procedure || !walk.constructs.is_empty()) {
            self.diagnostics.extend(walk.orphans.iter().map(|place| {
                Diagnostic::warning("orphan-loop", place, "this `loop` directive is outside any compute region")
                    .help("the loop runs on the host; write `parallel loop` to run it on the device")
            }));
        }
        if !walk.constructs.is_empty() {
            let base = unit.header.name.replace(['@', '$'], "_");
            let mut names = [base.clone()].into_iter().chain((2..).map(|number| format!("{base}_v{number}")));
            let name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
            let (place, host) = (unit.header.text.place(), self.host_events(unit, walk.steps));
            self.unit.procedures.push(Procedure { name, place, constructs: walk.constructs, host, startup });
        }
        unit.procedures.iter().for_each(|procedure| self.program_unit(procedure, Some(scope), taken, routines));
    }

    fn host_statements(&mut self, mut rest: &'a [Node<'a>], walk: &mut Walk<'a>) {
        let mut open = Vec::new();
        while let Some(node) = rest.split_off_first() {
            match node.line.keyword {
                Keyword::Comment => {}
                Keyword::Directive => {
                    let done = self.host_directive(&node.line, &mut rest, &mut open, walk);
                    self.report(done);
                }
                _ => {
                    let outer = walk.takes_no_calls;
                    self.host_statement(node, walk);
                    walk.takes_no_calls = outer;
                }
            }
        }
        for unclosed in open {
            self.diagnostics.push(unclosed.directive.misplaced("has no end directive in its block"));
            walk.enclosing.retain(|position| Some(*position) != unclosed.construct);
        }
    }

    fn host_directive(
        &mut self,
        line: &Line<'a>,
        rest: &mut &'a [Node<'a>],
        open: &mut Vec<Open<'a>>,
        walk: &mut Walk<'a>,
    ) -> Lowered<()> {
        let Some(directive) = self.names.directive(line, &mut self.diagnostics) else { return Ok(()) };
        match directive.name {
            Name::Routine => Ok(()),
            Name::Declare if walk.declarations.holds(line) => Ok(()),
            Name::Declare => Err(directive.misplaced("must stand among the specifications of a procedure or a module")),
            // The host runs a routine as if it had no directives, and one thread needs no atomic operations.
            Name::Atomic | Name::Cache => Ok(()),
            Name::Loop => {
                let is_orphan = !directive.is_end && directive.dialect != Dialect::OpenMp;
                walk.orphans.extend(is_orphan.then_some(directive.place));
                Ok(())
            }
            _ if directive.is_end => match open.pop_if(|last| directive.closes(&last.directive)) {
                Some(opened) => self.close(opened, line, rest.len() + 1, walk),
                None => Err(directive.misplaced("has nothing to close")),
            },
            _ if self.scope.kind == ScopeKind::Module => Err(directive.misplaced("stands outside any procedure")),
            Name::Compute(_) | Name::Combined(_) => self.compute_construct(&directive, line, rest, walk),
            name => {
                let has_room = walk.enclosing.len() < DEEPEST_DATA_CONSTRUCT || name != Name::Data;
                if !has_room && open.last().is_none_or(|last| last.construct.is_some()) {
                    self.diagnostics.push(directive.too_deep());
                }
                let lowered = (!directive.broken && has_room)
                    .then(|| directive::construct(&directive, &mut self.clauses(line.text.source)));
                let construct = lowered.and_then(|lowered| self.report(lowered)).map(|construct| {
                    walk.steps.push(Step::Directive(directive.clone().into(), self.scope));
                    walk.add(construct)
                });
                if name.takes_block() {
                    walk.enclosing.extend(construct.filter(|_| name == Name::Data));
                    open.push(Open { directive, construct, nodes: rest });
                }
                Ok(())
            }
        }
    }

    /// `left` counts the nodes from the end directive on.
    fn close(&mut self, opened: Open<'a>, line: &Line<'a>, left: usize, walk: &mut Walk<'a>) -> Lowered<()> {
        let Some(position) = opened.construct else { return Ok(()) };
        let site = Site { replaced: self.directive(line)?.range, ..Site::default() };
        let (construct, nodes) = (&mut walk.constructs[position], &opened.nodes[..opened.nodes.len() - left]);
        match &mut construct.kind {
            ConstructKind::Data { ends, .. } => ends.push(site),
            ConstructKind::HostData { end } => (*end, construct.site.before) = (site, self.introduce_undeclared(nodes)),
            _ => {}
        }
        walk.enclosing.retain(|other| *other != position);
        walk.steps.push(Step::Event(HostEvent::EndData(position)));
        self.diagnostics.extend(branches::close_exits(nodes, &opened.directive, position, walk)?);
        Ok(())
    }

    fn host_statement(&mut self, node: &'a Node<'a>, walk: &mut Walk<'a>) {
        let line = &node.line;
        if line.label.is_some_and(|label| walk.jumps.contains_key(&label)) || line.keyword == Keyword::Entry {
            walk.steps.push(Step::Event(HostEvent::Label));
        }
        match line.keyword {
            Keyword::Interface | Keyword::TypeDefinition | Keyword::Structure | Keyword::Enum => {
                let mut check = |line: &Line| {
                    if line.keyword == Keyword::Directive
                        && let Some(directive) = self.names.directive(line, &mut self.diagnostics)
                        && !line.is_declarative_directive()
                    {
                        self.diagnostics.push(directive.misplaced("cannot stand in an interface or a type"));
                    }
                };
                node.each_line(&mut check);
                node.interfaces.iter().for_each(|body| body.each_line(&mut check));
            }
            Keyword::Do => {
                walk.takes_no_calls |= line.loop_parts().1.starts("concurrent(");
                walk.steps
                    .extend([Step::Line(*line, self.scope), Step::Event(HostEvent::LoopStart(line.text.place()))]);
                let outer = walk.terminals.len();
                walk.terminals.extend(line.loop_parts().0);
                self.host_statements(&node.body, walk);
                walk.terminals.truncate(outer);
                self.end_label(node, walk);
                if line.loop_parts().1.starts("while") {
                    walk.steps.push(Step::Line(*line, self.scope));
                }
                walk.steps.push(Step::Event(HostEvent::LoopEnd));
            }
            Keyword::If | Keyword::SelectCase | Keyword::SelectType | Keyword::Where | Keyword::Forall => {
                walk.takes_no_calls |= matches!(line.keyword, Keyword::Where | Keyword::Forall);
                for arm in [node].into_iter().chain(&node.arms) {
                    walk.steps.extend([Step::Line(arm.line, self.scope), Step::Event(HostEvent::BranchStart)]);
                    self.host_block(self.scope_of_arm(node, arm), &arm.body, walk);
                    walk.steps.push(Step::Event(HostEvent::BranchEnd));
                }
                self.end_label(node, walk);
            }
            Keyword::Block | Keyword::Associate | Keyword::Critical => {
                walk.steps.push(Step::Line(*line, self.scope));
                let scope = if line.keyword == Keyword::Block {
                    self.names.block_scope(&node.body, self.scope)
                } else {
                    self.scope_of_arm(node, node)
                };
                self.host_block(scope, &node.body, walk);
                walk.steps.push(Step::Line(*line, self.scope));
                self.end_label(node, walk);
            }
            _ => {
                let done = self.host_action(line, walk);
                self.report(done);
            }
        }
    }

    /// An EXIT may also land at the end of a construct that has a name.
    fn end_label(&self, node: &Node, walk: &mut Walk<'a>) {
        let is_named = node.line.name.is_some() && node.line.keyword != Keyword::Do;
        if is_named || node.end.and_then(|end| end.label).is_some_and(|label| walk.jumps.contains_key(&label)) {
            walk.steps.push(Step::Event(HostEvent::Label));
        }
    }

    fn host_block(&mut self, scope: &'a Scope<'a>, body: &'a [Node<'a>], walk: &mut Walk<'a>) {
        let outer = std::mem::replace(&mut self.host_scope, scope);
        self.within(scope, |this| this.host_statements(body, walk));
        self.host_scope = outer;
    }

    /// The scope of the names that ASSOCIATE or SELECT TYPE binds.
    fn scope_of_arm(&self, node: &'a Node<'a>, arm: &'a Node<'a>) -> &'a Scope<'a> {
        if !matches!(node.line.keyword, Keyword::Associate | Keyword::SelectType) {
            return self.scope;
        }
        let guard = arm.line.text.after("typeis").or(arm.line.text.after("classis")).and_then(Text::group);
        let mut scope = Scope { parent: Some(self.scope), ..Scope::default() };
        for item in node.line.guarded().0.list() {
            let (name, selector) = item.split_once("=>").unwrap_or((item, item));
            *scope.entity(name) = Entity::associated(name, selector, guard.map(|(ty, _)| ty));
        }
        self.names.add_scope(scope)
    }
}
