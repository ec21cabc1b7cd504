//! Keeps the device copy of a declared variable in step with its allocation.

use super::declare::construct_for;
use crate::front::fortran::names::{Attribute, Entity, Home, Scope, Space};
use crate::front::fortran::syntax::{Keyword, Line, ProgramUnit, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Construct, ConstructKind, DataAction, DataItem};

/// The glue that stands around one statement.
#[derive(Default)]
pub struct Around {
    pub before: Vec<Construct>,
    pub after: Vec<Construct>,
}

/// A variable that a `declare` directive names, as a statement spells it.
struct Declared<'a> {
    name: Text<'a>,
    home: Home<'a>,
    /// Whether its device copy is left to data clauses.
    is_linked: bool,
}

impl Declared<'_> {
    fn is(&self, attribute: Attribute) -> bool {
        self.home.entity().is_some_and(|entity| entity.is(attribute))
    }
}

/// The actual arguments of a CALL statement, without their keywords.
fn arguments<'a>(call: &Line<'a>) -> Vec<Text<'a>> {
    let mut rest = call.rest;
    let mut last = None;
    while let Some((_, after)) = rest.skip("%").name() {
        (last, rest) = after.group().map_or((None, after), |(list, after)| (Some(list), after));
    }
    last.map_or(Vec::new(), Text::list)
        .into_iter()
        .map(|item| item.keyword_value().map_or(item, |(_, it)| it))
        .collect()
}

fn has_changing_dummy(callee: &Scope) -> bool {
    let may_change =
        |entity: &Entity| entity.is(Attribute::Dummy) && entity.is_indirect() && !entity.is(Attribute::IntentIn);
    callee.entities.values().any(may_change)
}

impl<'a> Lowering<'a> {
    pub(super) fn follow_allocation(&mut self, line: &Line<'a>) -> Lowered<Around> {
        match line.keyword {
            _ if !self.sees_declared => Ok(Around::default()),
            Keyword::Allocate | Keyword::Deallocate => self.follow_statement(line),
            Keyword::Assignment => {
                let (target, value) = line.sides();
                let declared = self.declared(target).filter(|declared| declared.is(Attribute::Allocatable));
                let is_array =
                    |declared: &Declared| declared.home.entity().is_some_and(|entity| entity.shape.is_some());
                let is_number = value.skip("-").number().is_some() && !value.text.contains(['(', '[', '+', '*', '/']);
                self.follow_change(Vec::from_iter(declared.filter(|it| !is_number || !is_array(it))), false, line)
            }
            Keyword::PointerAssignment => {
                let declared = line.text.name().filter(|(_, rest)| rest.group().map_or(*rest, |it| it.1).starts("=>"));
                let declared = declared.and_then(|(name, _)| self.declared(name));
                self.follow_change(Vec::from_iter(declared), false, line)
            }
            Keyword::Call => {
                let passed: Vec<_> = arguments(line).into_iter().filter_map(|name| self.declared(name)).collect();
                let moves = line.rest.name().is_some_and(|(name, _)| name.is("move_alloc"));
                match !passed.is_empty() && (moves || self.may_reallocate(line)) {
                    true => self.follow_change(passed, moves, line),
                    false => Ok(Around::default()),
                }
            }
            _ => Ok(Around::default()),
        }
    }

    /// `None` unless the text is the name of a declared variable that is allocatable or a pointer.
    fn declared(&mut self, name: Text<'a>) -> Option<Declared<'a>> {
        let name = Some(name).filter(|name| name.is_name())?;
        let home = self.names.find(self.scope, Space::Entity, &name.lower()).homes.pop()?;
        let action = *home.scope.declared.get(&home.name).filter(|_| home.entity().is_some_and(Entity::is_indirect))?;
        let is_linked = action == DataAction::Link;
        (is_linked || matches!(action, DataAction::Create | DataAction::CopyIn)).then_some(Declared {
            name,
            home,
            is_linked,
        })
    }

    /// A procedure can change an argument's allocation only through an explicit interface.
    fn may_reallocate(&mut self, call: &Line<'a>) -> bool {
        let Some((name, rest)) = call.rest.name() else { return false };
        if rest.group().is_none_or(|(_, rest)| !rest.is_empty()) {
            return true;
        }
        let found = self.names.find(self.scope, Space::Entity, &name.lower());
        let mut callees = found.homes.clone();
        for generic in self.names.find(self.scope, Space::Generic, &name.lower()).homes {
            for specific in &generic.scope.generics[&generic.name] {
                callees.extend(self.names.find(generic.scope, Space::Entity, specific).homes);
            }
        }
        let is_library = ["mpi_", "nf90_", "acc_"].iter().any(|prefix| name.starts(prefix));
        let may_change = |this: &mut Self, home: &Home<'a>, procedure: Option<&'a ProgramUnit<'a>>| {
            procedure.is_none_or(|procedure| has_changing_dummy(this.routine_scope(procedure, Some(home.scope))))
        };
        !is_library
            && (found.missing.is_some() && callees.is_empty()
                || callees.iter().any(|home| may_change(self, home, home.entity().and_then(|it| it.procedure))))
    }

    fn items(&mut self, variables: &[Declared<'a>], action: DataAction) -> Lowered<Vec<DataItem>> {
        let item = |variable: &Declared<'a>| {
            self.data_item(variable.name, if variable.is_linked { DataAction::Link } else { action }).transpose()
        };
        variables.iter().filter_map(item).collect()
    }

    fn follow_statement(&mut self, line: &Line<'a>) -> Lowered<Around> {
        let objects = line.guarded().0;
        let objects = objects.split_once("::").map_or(objects, |(_, objects)| objects).list();
        let whole = |object: Text<'a>| {
            object.name().filter(|(_, rest)| rest.group().map_or(*rest, |(_, rest)| rest).is_empty())
        };
        let declared: Vec<_> = objects.into_iter().filter_map(|object| self.declared(whole(object)?.0)).collect();
        let mut around = Around::default();
        if line.keyword == Keyword::Allocate {
            around.after.extend(construct_for(
                ConstructKind::Declare,
                self.items(&declared, DataAction::Create)?,
                line.text,
            ));
        } else {
            let data = self.items(&declared, DataAction::Delete)?;
            around.before.extend(construct_for(ConstructKind::Undeclare, data, line.text));
        }
        Ok(around)
    }

    /// For a statement that may leave these variables with other storage. With `moves`, the old storage may live on.
    fn follow_change(&mut self, variables: Vec<Declared<'a>>, moves: bool, line: &Line<'a>) -> Lowered<Around> {
        // A pointer's target has a life of its own, so the runtime only learns which one it is.
        let (owners, mut others): (Vec<_>, Vec<_>) =
            variables.into_iter().partition(|variable| variable.is(Attribute::Allocatable) && !variable.is_linked);
        others.iter_mut().for_each(|variable| variable.is_linked = true);
        let watch = construct_for(ConstructKind::Watch, self.items(&owners, DataAction::Delete)?, line.text);
        let follow = construct_for(ConstructKind::Follow, self.items(&owners, DataAction::Create)?, line.text);
        let follow = follow.map(|follow| Construct { finalize: !moves, ..follow });
        let note = construct_for(ConstructKind::Declare, self.items(&others, DataAction::Link)?, line.text);
        Ok(Around { before: Vec::from_iter(watch), after: follow.into_iter().chain(note).collect() })
    }
}
