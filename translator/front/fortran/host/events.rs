//! What host statements do to the variables that constructs use. It is told from their names alone, without parsing.

use crate::front::directive::Directive;
use crate::front::fortran::Lowering;
use crate::front::fortran::expr::intrinsics::{self, IntrinsicForm};
use crate::front::fortran::names::{Scope, ScopeKind, Space};
use crate::front::fortran::syntax::{Keyword, Line, ProgramUnit, Text};
use crate::ir::{HostEvent, SymbolId};
use indexmap::IndexSet;

/// Statements become events only after the walk, when it is known which variables matter.
pub enum Step<'a> {
    Event(HostEvent),
    Line(Line<'a>, &'a Scope<'a>),
    /// The host evaluates the expressions in its clauses.
    Directive(Box<Directive>, &'a Scope<'a>),
}

struct Events {
    all: Vec<HostEvent>,
    /// The variables that other procedures see through host association, and so any call may use.
    shared: IndexSet<SymbolId>,
    /// Those among them that outlive this procedure.
    outer: Vec<SymbolId>,
}

impl Events {
    fn call(&mut self, name: &str, symbols: impl IntoIterator<Item = SymbolId>, text: Text) {
        let symbols: IndexSet<SymbolId> = symbols.into_iter().chain(self.shared.iter().copied()).collect();
        self.all.push(HostEvent::Call {
            name: name.to_ascii_lowercase(),
            symbols: symbols.into_iter().collect(),
            place: text.place(),
        });
    }

    /// The procedure around this one may do anything before and after it.
    fn meet_caller(&mut self, text: Text) {
        if !self.outer.is_empty() {
            self.all.push(HostEvent::Call {
                name: "the host procedure".into(),
                symbols: self.outer.clone(),
                place: text.place(),
            });
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn host_events(&mut self, unit: &'a ProgramUnit<'a>, steps: Vec<Step<'a>>) -> Vec<HostEvent> {
        let mut events = Events { all: Vec::new(), shared: IndexSet::new(), outer: Vec::new() };
        for host in self.scope.chain().skip(1).filter(|host| host.kind == ScopeKind::Host) {
            events.outer.extend(self.routines.locals.get(&host.id).into_iter().flatten());
        }
        events.shared.extend(&events.outer);
        for procedure in unit.procedures.iter().filter(|_| !unit.is_module()) {
            let scope = self.routine_scope(procedure, Some(self.scope));
            procedure.each_line(&mut |line| {
                if line.keyword != Keyword::Comment {
                    let seen = self.within(scope, |this| this.symbols_in(line.rest));
                    events
                        .shared
                        .extend(seen.into_iter().filter(|symbol| {
                            self.homes.get(symbol).is_some_and(|home| home.scope.id == self.scope.id)
                        }));
                }
            });
        }
        events.meet_caller(unit.header.text);
        for step in steps {
            match step {
                Step::Event(event) => events.all.push(event),
                Step::Line(line, scope) => self.within(scope, |this| this.line_events(&line, &mut events)),
                Step::Directive(directive, scope) => {
                    self.within(scope, |this| this.directive_events(&directive, &mut events))
                }
            }
        }
        events.meet_caller(unit.end.map_or(unit.header.text, |end| end.text));
        events.all
    }

    fn directive_events(&mut self, directive: &Directive, events: &mut Events) {
        let clauses = &directive.clauses;
        let optional = [&clauses.on_host, &clauses.queue].into_iter().flatten();
        let single = [
            &clauses.condition,
            &clauses.num_workers,
            &clauses.vector_length,
            &clauses.device_num,
            &clauses.default_async,
        ];
        let waits = clauses.waits.iter().flat_map(|wait| wait.queues.iter().chain(&wait.device));
        for fragment in optional.chain(single).flatten().chain(&clauses.num_gangs).chain(waits) {
            self.reads(self.names.text(self.source, &fragment.text, fragment.offset), events);
        }
        for entry in &clauses.data {
            let item = self.names.text(self.source, &entry.item.text, entry.item.offset);
            item.name().into_iter().for_each(|(_, subscripts)| self.reads(subscripts, events));
        }
    }

    fn line_events(&mut self, line: &Line<'a>, events: &mut Events) {
        use Keyword::*;
        match line.keyword {
            Assignment => self.assignment_events(line, true, events),
            WhereStatement | ForallStatement => {
                let (guard, action) = line.guarded();
                self.reads(guard, events);
                self.assignment_events(&action, false, events);
            }
            If | ElseIf | LogicalIf | SelectCase | Where | ElseWhere | Forall => self.reads(line.guarded().0, events),
            Do => match line.loop_parts().1.keyword_value() {
                Some((index, bounds)) => {
                    self.reads(bounds, events);
                    self.write(index, true, events);
                }
                None => line.loop_parts().1.name().into_iter().for_each(|(_, control)| self.reads(control, events)),
            },
            Call => {
                let symbols = self.symbols_in(line.rest);
                events.call(line.rest.name().map_or("", |(name, _)| name.text), symbols, line.text);
            }
            Print | Write | Stop | ErrorStop => {
                let (controls, items) =
                    line.rest.group().filter(|_| line.keyword == Write).unwrap_or((line.rest.part(0..0), line.rest));
                // A control may be an internal file, a namelist or a status.
                let symbols = self.symbols_in(controls);
                if !symbols.is_empty() {
                    events.all.push(HostEvent::Call { name: "write".into(), symbols, place: line.text.place() });
                }
                self.reads(items, events);
            }
            Allocate | Deallocate => {
                for object in line.guarded().0.list() {
                    match (object.keyword_value(), object.name()) {
                        (Some((key, source)), _) if key.is("source") => self.reads(source, events),
                        (Some((key, status)), _) if !key.is("mold") => self.write(status, false, events),
                        (None, Some((name, bounds))) => {
                            self.reads(bounds, events);
                            if line.rest.squeezed().contains("source=") {
                                self.write(name, false, events);
                            }
                        }
                        _ => {}
                    }
                }
            }
            Goto | ArithmeticIf | Exit | Cycle | Return => {
                if !matches!(line.keyword, Exit | Cycle) {
                    self.reads(line.rest, events);
                }
                if line.keyword == Return {
                    events.meet_caller(line.text);
                }
                events.all.push(HostEvent::Jump);
            }
            Declaration if self.scope.kind == ScopeKind::Construct => {
                line.rest
                    .names()
                    .filter_map(|(_, rest)| rest.group())
                    .for_each(|(bounds, _)| self.reads(bounds, events));
            }
            PointerAssignment | Associate | SelectType | HostAction | Unknown => {
                let symbols = self.symbols_in(line.rest);
                events.call(line.text.name().map_or("", |(name, _)| name.text), symbols, line.text);
            }
            _ => {}
        }
    }

    fn assignment_events(&mut self, line: &Line<'a>, may_be_whole: bool, events: &mut Events) {
        let (target, value) = line.sides();
        let Some((name, part)) = target.name().filter(|(name, _)| self.statement_function(&name.lower()).is_none())
        else {
            return;
        };
        self.reads(value, events);
        self.reads(part, events);
        let takes_all = |(subscripts, rest): (Text, Text)| {
            rest.is_empty() && subscripts.list().iter().all(|subscript| subscript.is(":"))
        };
        self.write(name, may_be_whole && (part.is_empty() || part.group().is_some_and(takes_all)), events);
    }

    fn write(&mut self, name: Text<'a>, whole: bool, events: &mut Events) {
        for (position, symbol) in self.symbols_of(name).into_iter().enumerate() {
            let is_own = position == 0 && self.symbol_named(&name.lower()) == Some(symbol);
            events.all.push(HostEvent::Write { symbol, whole: whole && is_own, place: name.place() });
        }
    }

    fn reads(&mut self, text: Text<'a>, events: &mut Events) {
        let mut resume = text.start;
        for (name, rest) in text.names() {
            let is_keyword = rest.starts("=") && !rest.starts("==");
            if name.start < resume || is_keyword {
                continue;
            }
            let arguments = rest.group().filter(|_| self.is_function(name)).map(|(arguments, _)| arguments);
            match (arguments, arguments.and_then(|_| self.intrinsic_form(name))) {
                (Some(arguments), Some(IntrinsicForm::Inquiry)) => {
                    resume = arguments.name().map_or(resume, |(subject, _)| subject.end())
                }
                (Some(arguments), None) if self.statement_function(&name.lower()).is_none() => {
                    let symbols = self.symbols_in(arguments);
                    events.call(name.text, symbols, name);
                    resume = arguments.end();
                }
                _ => events
                    .all
                    .extend(self.symbols_of(name).into_iter().map(|symbol| HostEvent::Read(symbol, name.place()))),
            }
        }
    }

    /// Whether a name that is followed by parentheses is not a variable's.
    fn is_function(&mut self, name: Text<'a>) -> bool {
        let home = self.names.find(self.scope, Space::Entity, &name.lower()).homes.pop();
        let entity = home.and_then(|home| home.entity());
        entity.is_none_or(|entity| {
            let is_string = entity.ty.is_some_and(|ty| ty.starts("character")) && !entity.is_procedure();
            entity.shape.is_none() && entity.selector.is_none() && !is_string
        })
    }

    fn intrinsic_form(&mut self, name: Text<'a>) -> Option<IntrinsicForm> {
        let home = self.names.find(self.scope, Space::Entity, &name.lower()).homes.pop();
        let is_users = home.and_then(|home| home.entity()).is_some_and(|entity| entity.is_users_procedure());
        intrinsics::named(&name.lower()).filter(|_| !is_users).map(|intrinsic| intrinsic.form)
    }

    pub(super) fn references_function(&mut self, text: Text<'a>) -> bool {
        text.names()
            .skip(1)
            .any(|(name, rest)| rest.group().is_some() && self.is_function(name) && self.intrinsic_form(name).is_none())
    }

    fn symbols_in(&mut self, text: Text<'a>) -> Vec<SymbolId> {
        text.names().flat_map(|(name, _)| self.symbols_of(name)).collect()
    }

    /// The variable of a name, and those behind it if it is an associate name, a namelist or a statement function.
    fn symbols_of(&mut self, name: Text<'a>) -> Vec<SymbolId> {
        let mut symbols = IndexSet::new();
        let mut waiting = vec![(name.lower(), self.scope)];
        let mut seen = std::collections::HashSet::new();
        while let Some((name, scope)) = waiting.pop() {
            if !seen.insert((name.clone(), scope.id)) {
                continue;
            }
            symbols.extend(
                self.within(scope, |this| this.symbol_named(&name))
                    .filter(|symbol| self.unit.symbols[*symbol].constant().is_none()),
            );
            for around in scope.chain() {
                let listed = around.namelists.get(&name).into_iter().flatten();
                let joined = around.equivalences.iter().filter(|group| group.contains(&name)).flatten();
                waiting.extend(listed.chain(joined).map(|member| (member.clone(), around)));
                let selector = around.entities.get(&name).and_then(|entity| entity.selector?.name());
                waiting.extend(selector.zip(around.parent).map(|((root, _), outer)| (root.lower(), outer)));
                if around.formulas.contains_key(&name)
                    && let Some((formula, _)) = self.within(scope, |this| this.statement_function(&name))
                {
                    waiting.extend(formula.line.sides().1.names().map(|(used, _)| (used.lower(), around)));
                }
            }
        }
        symbols.into_iter().collect()
    }
}
