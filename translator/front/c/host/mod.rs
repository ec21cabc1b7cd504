//! Host code: finds each directive's construct, with the names in force there.

mod clauses;
mod constructs;
mod events;
mod jumps;
mod reach;

use super::syntax::{self as ast, ItemKind, StmtKind as Kind};
use super::{Lowered, Lowerer, invalid};
use crate::front::directive::{Directive, Name};
use crate::ir::{Construct, DataItem, HostEvent, Procedure};
use std::collections::HashSet;
use std::rc::Rc;

/// What a walk over one function has found so far.
#[derive(Default)]
struct Walk {
    constructs: Vec<Construct>,
    events: Vec<HostEvent>,
    /// The data constructs and `declare` directives in force.
    enclosing: Vec<usize>,
    /// The directives that have been dealt with.
    seen: HashSet<usize>,
    /// From the file's own `declare deviceptr` directives.
    device_pointers: Vec<DataItem>,
}

/// Whether a directive does something when the host reaches it.
fn acts_on_host(directive: &Directive) -> bool {
    !matches!(directive.name, Name::Loop | Name::Atomic | Name::Cache | Name::Routine)
}

impl Lowerer<'_> {
    pub(super) fn host_file(&mut self) {
        let file = Rc::clone(&self.frame.file);
        let (mut device_pointers, mut loose_loops) = (Vec::new(), Vec::new());
        for (position, item) in file.outline.items.iter().enumerate() {
            let mut own = file.directives_in(&file.item_range(position));
            let result = match item.kind {
                ItemKind::Directive(directive) => match &file.directives[directive] {
                    Some(directive) => self.file_directive(directive, &mut device_pointers),
                    None => Ok(()),
                },
                ItemKind::Function { .. } => {
                    let seen = self.host_function(position, &device_pointers);
                    seen.map(|seen| loose_loops.extend(own.filter(|at| !seen.contains(at)).map(|at| (position, at))))
                }
                _ => match own.find_map(|at| file.directives[at].as_ref()) {
                    Some(directive) => Err(directive.misplaced("stands inside a declaration")),
                    None => Ok(()),
                },
            };
            self.report(result);
        }
        loose_loops.into_iter().for_each(|(item, directive)| self.check_unseen(item, directive));
        self.lower_uncalled_routines();
    }

    fn report<T>(&mut self, result: Lowered<T>) -> Option<T> {
        result.map_err(|error| self.diagnostics.push(error)).ok()
    }

    fn function_name(&self, item: usize) -> &str {
        let file = &self.frame.file;
        file.outline.items[item].name.map_or("", |at| file.tokens.text(at))
    }

    /// No directive may be dropped in silence.
    fn check_unseen(&mut self, item: usize, position: usize) {
        let file = Rc::clone(&self.frame.file);
        let Some(directive) = &file.directives[position] else { return };
        let name = self.function_name(item);
        let is_routine =
            file.routine_directive(name).is_some() || self.routines.called.contains(&item) || file.is_bound(name);
        if acts_on_host(directive) {
            self.diagnostics
                .push(invalid(&directive.place, "the statement that holds this directive cannot be parsed"));
        } else if directive.name == Name::Loop && !is_routine && !file.source.reads_openmp {
            let error = directive.misplaced("is outside any compute construct");
            self.diagnostics.push(error.help("write `parallel loop`, or give the function a `routine` directive"));
        }
    }

    /// They are checked with their own file, but what the device cannot do in them matters only to a caller.
    fn lower_uncalled_routines(&mut self) {
        let file = Rc::clone(&self.frame.file);
        for (position, item) in file.outline.items.iter().enumerate() {
            let directive = file.routine_directive(self.function_name(position));
            if matches!(item.kind, ItemKind::Function { .. }) && directive.is_some_and(|own| own.bound_name().is_none())
            {
                drop(self.routine(&file, position, None));
            }
        }
    }

    /// Gives the directives that it has dealt with.
    fn host_function(&mut self, item: usize, device_pointers: &[DataItem]) -> Lowered<HashSet<usize>> {
        let file = Rc::clone(&self.frame.file);
        let own = &file.directives[file.directives_in(&file.item_range(item))];
        if !own.iter().any(|directive| directive.as_ref().is_none_or(acts_on_host)) {
            return Ok(HashSet::new());
        }
        let function = self.parse_function(&file, item)?;
        let mut walk = Walk { device_pointers: device_pointers.to_vec(), ..Walk::default() };
        let (name, place) = self.in_file(&file, |this| {
            let place = this.enter_function(&function);
            for parameter in &function.parameters {
                if let (Err(_), Some(name)) = (this.parameter(parameter), &parameter.declarators[0].name) {
                    this.declare_unknown(name);
                }
            }
            this.host_list(&function.body, true, &mut walk);
            (this.frame.function.replace('$', "_"), place)
        });
        if !walk.constructs.is_empty() {
            let host = self.relevant_events(walk.events, &walk.constructs);
            self.unit.procedures.push(Procedure { name, place, constructs: walk.constructs, host, startup: None });
        }
        Ok(walk.seen)
    }

    /// `braced` is false for the single statement that is the body of another.
    fn host_list(&mut self, mut list: &[ast::Stmt], braced: bool, walk: &mut Walk) {
        let outer = walk.enclosing.len();
        while let Some((stmt, rest)) = list.split_first() {
            list = rest;
            match stmt.kind {
                Kind::Directive(position) => list = self.host_directive(position, rest, braced, walk),
                _ => self.host_statement(stmt, walk),
            }
        }
        let ended = walk.enclosing.split_off(outer);
        walk.events.extend(ended.into_iter().rev().map(HostEvent::EndData));
    }

    fn host_body(&mut self, body: &[ast::Stmt], braced: bool, walk: &mut Walk) {
        self.scoped(|this| this.host_list(body, braced, walk));
    }
}
