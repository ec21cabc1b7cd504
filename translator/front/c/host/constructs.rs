//! Makes the constructs of host code, with sites that keep its syntax whole.

use super::super::syntax::{self as ast, StmtKind as Kind};
use super::super::{Lowered, Lowerer};
use super::jumps::crossing_error;
use super::{Walk, acts_on_host};
use crate::front::directive::{self, Directive, Name};
use crate::front::early_exit;
use crate::ir::{
    Construct, ConstructKind, DataAction, DataItem, HostEvent, Procedure, Region, RegionKind, Site, Storage,
};
use crate::source::limits::DEEPEST_DATA_CONSTRUCT;
use std::ops::Range;
use std::rc::Rc;

impl Lowerer<'_> {
    /// Deals with a directive and what it covers, and gives the statements that are left.
    pub(super) fn host_directive<'s>(
        &mut self,
        position: usize,
        rest: &'s [ast::Stmt],
        braced: bool,
        walk: &mut Walk,
    ) -> &'s [ast::Stmt] {
        let file = Rc::clone(&self.frame.file);
        let length = ast::statement_length(rest);
        let Some(directive) = &file.directives[position] else {
            // It may have been a compute construct, whose loops are then not out of place.
            let end = length.map_or(0, |length| rest[length - 1].range.end);
            let inner = file.directives_in(&(file.source.directives[position].range.start..end));
            walk.seen
                .extend(inner.filter(|&at| file.directives[at].as_ref().is_some_and(|inner| !acts_on_host(inner))));
            return rest;
        };
        if !acts_on_host(directive) {
            return rest;
        }
        walk.seen.insert(position);
        self.clause_events(directive, walk);
        if !directive.name.takes_block() && !directive.name.takes_loop() {
            let result = self.standalone(directive, braced, walk);
            self.report(result);
            return rest;
        }
        let Some((covered, rest)) = length
            .map(|length| rest.split_at(length))
            .filter(|(covered, _)| !matches!(covered[covered.len() - 1].kind, Kind::Declaration(_)))
        else {
            self.diagnostics.push(directive.misplaced("is not followed by a statement"));
            return rest;
        };
        let range = directive.range.end..covered[covered.len() - 1].range.end;
        if directive.name.region().is_none() && walk.enclosing.len() < DEEPEST_DATA_CONSTRUCT {
            self.data_construct(directive, covered, &range, walk);
            return rest;
        }
        walk.seen.extend(file.directives_in(&range));
        if directive.name.region().is_none() {
            self.diagnostics.push(directive.too_deep());
        } else if !directive.broken {
            let construct = self.compute(directive, covered, range, walk);
            if let Some(construct) = self.report(construct) {
                add(construct, walk);
            }
        }
        rest
    }

    fn standalone(&mut self, directive: &Directive, braced: bool, walk: &mut Walk) -> Lowered<()> {
        if directive.broken {
            return Ok(());
        }
        if !braced {
            let error = directive
                .misplaced("cannot be the body of an `if` or a loop, or stand between a directive and its statement");
            return Err(error.help("put braces around it and the statements that belong with it"));
        }
        let mut construct = directive::construct(directive, self)?;
        let is_static_local = |item: &DataItem| {
            item.symbol.map(|symbol| &self.unit.symbols[symbol]).is_some_and(|symbol| {
                matches!(symbol.storage, Storage::Global { .. }) && self.local(&symbol.name).is_some()
            }) && matches!(item.action, DataAction::Create | DataAction::CopyIn)
        };
        if directive.name != Name::Declare {
            add(construct, walk);
        } else if construct.data.iter().all(is_static_local) {
            // The device copy must outlive the call, as the variable does.
            construct.kind = ConstructKind::Declare;
            construct
                .data
                .iter()
                .flat_map(|item| item.symbol)
                .for_each(|symbol| self.unit.symbols[symbol].declared = true);
            add(construct, walk);
        } else {
            construct.kind = ConstructKind::Data { ends: Vec::new(), ends_with_block: true };
            let position = add(construct, walk);
            walk.enclosing.push(position);
        }
        Ok(())
    }

    fn data_construct(&mut self, directive: &Directive, covered: &[ast::Stmt], range: &Range<usize>, walk: &mut Walk) {
        let exit = self.first_exit(directive, covered, range);
        let construct = exit.and_then(|exit| Ok((directive::construct(directive, self)?, exit)));
        let Some((mut construct, exit)) = self.report(construct).filter(|_| !directive.broken) else {
            return self.host_list(covered, false, walk);
        };
        self.diagnostics.extend(exit.as_ref().map(|jump| early_exit::allow(&mut construct, directive, jump)));
        construct.site.before.push("{".to_owned());
        let end = Site { replaced: range.end..range.end, before: Vec::new(), after: vec!["}".to_owned()] };
        let is_data = directive.name == Name::Data;
        construct.kind = match is_data {
            true => ConstructKind::Data { ends: vec![end], ends_with_block: exit.is_some() },
            false => ConstructKind::HostData { end },
        };
        let position = add(construct, walk);
        walk.enclosing.extend(is_data.then_some(position));
        self.host_list(covered, false, walk);
        walk.enclosing.pop_if(|last| *last == position);
        walk.events.push(HostEvent::EndData(position));
    }

    fn compute(
        &mut self,
        directive: &Directive,
        covered: &[ast::Stmt],
        range: Range<usize>,
        walk: &Walk,
    ) -> Lowered<Construct> {
        if let Some(jump) = self.first_exit(directive, covered, &range)? {
            return Err(crossing_error(directive, &jump, false));
        }
        let mut construct = directive::construct(directive, self)?;
        let body = self.device_body(&range, |this| match directive.name {
            Name::Combined(_) => this.directed_loop(directive, covered),
            _ => this.statements(covered),
        })?;
        if directive.name.region() != Some(RegionKind::Serial) {
            self.note_uncounted(&body);
        }
        construct.site.replaced.end = range.end;
        let ConstructKind::Compute(mut region) = std::mem::replace(&mut construct.kind, ConstructKind::Wait) else {
            return Err(directive.misplaced("is no compute construct"));
        };
        (region.body, region.statements) = (body, covered[0].range.start..range.end);
        let around = Vec::from_iter(walk.enclosing.iter().map(|&at| &walk.constructs[at]).chain([&construct]));
        region.host_names = self.host_names(&region, &around, range.start);
        let is_used = |item: &&DataItem| item.symbol.is_some_and(|symbol| region.host_names.contains_key(&symbol));
        construct.data.extend(walk.device_pointers.iter().filter(is_used).cloned());
        self.stand_in_for_registers(&region, &mut construct.site);
        construct.kind = ConstructKind::Compute(region);
        Ok(construct)
    }

    /// Glue takes addresses, which a `register` variable lacks, so a copy with the same name hides it there.
    fn stand_in_for_registers(&self, region: &Region, site: &mut Site) {
        for symbol in region.host_names.keys().filter(|symbol| self.has(**symbol, |info| info.is_register)) {
            let name = &self.unit.symbols[*symbol].name;
            let (ty, held) = (format!("__typeof__({name})"), format!("accport_{name}_held"));
            site.before.push(format!("{{ {ty} {held} = {name}; {{ {ty} {name} = {held};"));
            site.after.push(match self.frame.usage.get(name).changed {
                true => format!("{held} = {name}; }} {name} = {held}; }}"),
                false => "} }".to_owned(),
            });
        }
        site.after.reverse();
    }

    /// A `declare` directive at file scope becomes a function that the runtime calls when it opens a device.
    pub(super) fn file_directive(&mut self, directive: &Directive, device_pointers: &mut Vec<DataItem>) -> Lowered<()> {
        match directive.name {
            Name::Declare if !directive.broken => {}
            _ if directive.broken => return Ok(()),
            Name::Declare | Name::Routine => return Ok(()),
            _ => return Err(directive.misplaced("is outside any function")),
        }
        let file = Rc::clone(&self.frame.file);
        let mut construct = directive::construct(directive, self)?;
        device_pointers.extend(construct.data.extract_if(.., |item| item.action == DataAction::DevicePointer));
        let lasting = [DataAction::Create, DataAction::CopyIn, DataAction::Link];
        if construct.data.iter().any(|item| !lasting.contains(&item.action)) {
            return Err(directive
                .misplaced("at file scope takes only `create`, `copyin`, `deviceptr`, `device_resident` and `link`"));
        }
        let root =
            |item: &DataItem| item.symbol.map(|symbol| self.unit.symbols[symbol].name.clone()).unwrap_or_default();
        construct.data.retain(|item| file.defines_variable(&root(item)));
        let Some(first) = construct.data.first().map(root) else { return Ok(()) };
        let identifier = |text: String| text.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let name = identifier(format!("declare_{first}"));
        let link_name = identifier(format!("accport_{}_{name}", file.name()));
        construct.kind = ConstructKind::Declare;
        construct.site.before = vec![format!("void {link_name}(void);"), format!("void {link_name}(void) {{")];
        construct.site.after = vec!["}".to_owned()];
        let (place, host) = (directive.place.clone(), vec![HostEvent::Construct(0)]);
        if self.unit.procedures.iter().any(|other| other.startup.as_ref() == Some(&link_name)) {
            return Err(directive.misplaced(&format!("names `{first}`, which an earlier one has declared")));
        }
        self.unit.procedures.push(Procedure {
            name,
            place,
            constructs: vec![construct],
            host,
            startup: Some(link_name),
        });
        Ok(())
    }
}

fn add(mut construct: Construct, walk: &mut Walk) -> usize {
    construct.enclosing = walk.enclosing.clone();
    walk.events.push(HostEvent::Construct(walk.constructs.len()));
    walk.constructs.push(construct);
    walk.constructs.len() - 1
}
