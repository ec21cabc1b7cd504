//! Compute constructs.

use super::branches::{into_error, jump_from_outside, labelled_lines};
use super::{Step, Walk};
use crate::front::directive::{self, Directive};
use crate::front::fortran::names::{Home, ScopeKind};
use crate::front::fortran::routines::callee;
use crate::front::fortran::stmt::accesses_in;
use crate::front::fortran::syntax::{Keyword, Line, Node};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{
    Aliasing, ConstructKind, Expr, HostName, Region, Site, Stmt, StmtKind, SymbolId, Variable, walk, walk_exprs,
};
use indexmap::IndexSet;
use std::collections::BTreeMap;

/// The group of the variables that share storage because their COMMON block is declared twice.
const OVERLAID_COMMON: Aliasing = Aliasing::Equivalence(u32::MAX);

/// What a compute construct covers.
struct Extent<'a> {
    nodes: &'a [Node<'a>],
    /// In the clean text, after any end directive.
    end: usize,
}

impl<'a> Lowering<'a> {
    pub(super) fn compute_construct(
        &mut self,
        directive: &Directive,
        line: &Line<'a>,
        rest: &mut &'a [Node<'a>],
        walk: &mut Walk<'a>,
    ) -> Lowered<()> {
        let Extent { nodes, end } = self.extent_of(directive, rest)?;
        if directive.broken {
            return Ok(());
        }
        self.renew_routines_if_commons_differ();
        (self.jumps, self.rebindings) = Default::default();
        let mut construct = directive::construct(directive, &mut self.clauses(line.text.source))?;
        let ConstructKind::Compute(region) = &mut construct.kind else { return Ok(()) };
        self.note_private(&region.private);

        region.body = match directive.name.takes_loop() {
            true => self.directed_loop(directive, line.text.source, &mut &nodes[..])?,
            false => self.statements(nodes)?,
        };
        if let Some(stray) = nodes
            .iter()
            .find(|node| node.line.is_specification() && !matches!(node.line.keyword, Keyword::Format | Keyword::Data))
        {
            return Err(stray.line.text.malformed());
        }
        directive::check_jumps(&region.body)?;
        self.finish_jumps(&mut region.body)?;
        self.finish_rebindings(&mut region.body, &mut region.private)?;
        let statements =
            nodes.iter().filter(|node| !matches!(node.line.keyword, Keyword::Comment | Keyword::Directive));
        if let Some((first, last)) = statements.clone().next().zip(statements.clone().next_back()) {
            region.statements = first.range.start..last.range.end;
        }
        let used = self.outside_symbols(region);
        region.host_names =
            used.iter().filter_map(|&symbol| Some((symbol, self.host_name(symbol)?))).collect::<BTreeMap<_, _>>();
        self.mark_shared_storage(&region.body, &used);
        construct.site = site(directive, nodes, end, walk)?;
        walk.steps.push(Step::Directive(directive.clone().into(), self.scope));
        walk.add(construct);
        Ok(())
    }

    fn extent_of(&mut self, directive: &Directive, rest: &mut &'a [Node<'a>]) -> Lowered<Extent<'a>> {
        let all = *rest;
        let closer = |node: &Node| {
            let is_end = node.line.keyword == Keyword::Directive && node.line.text.starts("end");
            is_end
                .then(|| self.names.directive(&node.line, &mut Vec::new()))
                .flatten()
                .filter(|end| end.closes(directive))
        };
        let (count, closing) = if directive.name.takes_loop() {
            let is_passed = |node: &Node| {
                node.line.keyword == Keyword::Comment
                    || (node.line.keyword == Keyword::Directive && node.line.text.starts("loop"))
            };
            let first = all
                .iter()
                .position(|node| !is_passed(node))
                .filter(|&first| all[first].line.keyword != Keyword::Directive);
            let count = first.ok_or_else(|| directive.misplaced("is not followed by a loop"))? + 1;
            let is_idle = |node: &Node| {
                node.line.keyword == Keyword::Comment
                    || (node.line.keyword == Keyword::Directive && node.line.text.is("endloop"))
            };
            let next = all[count..].iter().position(|node| !is_idle(node)).map(|ahead| count + ahead);
            (count, next.and_then(|next| Some((next, closer(&all[next])?))))
        } else {
            let closing = all.iter().enumerate().find_map(|(position, node)| Some((position, closer(node)?)));
            let closing = closing.ok_or_else(|| directive.misplaced("has no end directive in its block"))?;
            (closing.0, Some(closing))
        };
        *rest = &all[closing.as_ref().map_or(count, |(position, _)| position + 1)..];
        if let Some((position, _)) = &closing {
            self.directive(&all[*position].line)?;
        }
        let end = closing.map_or_else(|| all[count - 1].range.end, |(_, end)| end.range.end);
        Ok(Extent { nodes: &all[..count], end })
    }

    /// The variables and constants of the host that a region or its routines use.
    fn outside_symbols(&self, region: &Region) -> IndexSet<SymbolId> {
        let (mut symbols, mut called) = (IndexSet::new(), Vec::new());
        let reduced = region.reductions.iter().map(|reduction| &reduction.variable);
        region
            .private
            .iter()
            .chain(&region.firstprivate)
            .chain(reduced)
            .for_each(|variable| note_variable(variable, &mut symbols));
        note_statements(&region.body, &mut symbols);
        walk_exprs(&region.body, &mut |expr| called.extend(callee(expr)));
        for routine in self.routines_reached(called) {
            symbols.extend(&self.unit.routines[routine].parameters);
            note_statements(&self.unit.routines[routine].body, &mut symbols);
        }
        let mut next = 0;
        while let Some(&symbol) = symbols.get_index(next) {
            let symbol = &self.unit.symbols[symbol];
            symbol.ty.bounds().into_iter().chain(symbol.constant()).for_each(|expr| note(expr, &mut symbols));
            next += 1;
        }
        symbols.retain(|symbol| match self.homes.get(symbol) {
            Some(home) => !self.is_on_device(home.scope) || self.common_span(*symbol).is_some(),
            None => matches!(self.unit.symbols[*symbol].storage, crate::ir::Storage::Global { .. }),
        });
        symbols
    }

    fn host_name(&mut self, symbol: SymbolId) -> Option<HostName> {
        let home = self.homes.get(&symbol).cloned();
        let member = self.common_span(symbol).cloned().and_then(|span| self.host_member(&span));
        let own = [home.as_ref(), member.as_ref()].into_iter().flatten().map(|home| home.name.clone());
        let spellings: Vec<String> = own.chain(self.spellings.get(&symbol).into_iter().flatten().cloned()).collect();
        if let Some(name) = spellings.into_iter().find(|name| self.symbol_named(name) == Some(symbol)) {
            return Some(HostName::Visible(name));
        }
        let Home { scope, name } = home?;
        let is_reachable = scope.kind == ScopeKind::Module && scope.exports(&name) && scope.parent.is_none();
        // A module cannot use itself.
        let is_own = self.scope.chain().any(|around| around.id == scope.id);
        (is_reachable && !is_own).then(|| HostName::Module { module: scope.name().to_owned(), name })
    }

    /// The symbol that a name of the current scope has been given, if it has been.
    pub(super) fn symbol_named(&mut self, name: &str) -> Option<SymbolId> {
        let found = self.names.find(self.scope, crate::front::fortran::names::Space::Entity, name).homes.pop();
        let key = found.map_or_else(|| (self.implicit_owner(name).id, name.to_owned()), |home| home.key());
        self.variables.get(&key)?.as_ref()?.as_variable()
    }

    /// Two names may be one storage through ASSOCIATE, or through COMMON blocks that procedures divide differently.
    fn mark_shared_storage(&mut self, body: &[Stmt], used: &IndexSet<SymbolId>) {
        let is_suspect = |symbol: &SymbolId| self.selectors.contains_key(symbol) || self.common_span(*symbol).is_some();
        let whole = |symbol: &SymbolId| self.unit.variable(*symbol, &self.unit.symbols[*symbol].place);
        let suspects: Vec<Expr> = used.iter().filter(|symbol| is_suspect(symbol)).map(whole).collect();
        if suspects.is_empty() {
            return;
        }
        let mut parts: IndexSet<(SymbolId, Vec<usize>)> = IndexSet::new();
        let direct = accesses_in(body).into_iter().filter(|part| {
            let access = part.access().filter(|access| used.contains(&access.symbol));
            access.zip(self.member_path(part)).is_some_and(|(access, (_, path))| parts.insert((access.symbol, path)))
        });
        let direct: Vec<Expr> = direct.cloned().collect();
        let of_routines = used.iter().filter(|symbol| !parts.iter().any(|(other, _)| other == *symbol)).map(whole);
        let parts: Vec<Expr> = direct.into_iter().chain(of_routines).collect();
        let (mut groups, mut overlaid) = (Vec::new(), Vec::new());
        for (suspect, part) in itertools::iproduct!(&suspects, &parts) {
            let symbols = [suspect, part].map(|part| part.access().map(|access| access.symbol));
            if let [Some(left), Some(right)] = symbols
                && left != right
                && self.share_a_path(suspect, part)
            {
                match self.common_span(left).and(self.common_span(right)) {
                    Some(_) => overlaid.extend([left, right]),
                    None => groups.extend([left, right]),
                }
            }
        }
        let joined: Vec<Aliasing> = overlaid.iter().map(|symbol| self.unit.symbols[*symbol].aliasing.clone()).collect();
        for symbol in used {
            let aliasing = &mut self.unit.symbols[*symbol].aliasing;
            if overlaid.contains(symbol) || matches!(aliasing, Aliasing::Equivalence(_)) && joined.contains(aliasing) {
                *aliasing = OVERLAID_COMMON;
            }
        }
        for symbol in groups {
            let aliasing = &mut self.unit.symbols[symbol].aliasing;
            *aliasing = if matches!(aliasing, Aliasing::Equivalence(_)) { aliasing.clone() } else { Aliasing::Pointer };
        }
    }
}

fn note(expr: &Expr, symbols: &mut IndexSet<SymbolId>) {
    expr.walk(&mut |part| symbols.extend(part.as_variable()));
}

fn note_variable(variable: &Variable, symbols: &mut IndexSet<SymbolId>) {
    let bounds = variable.section.iter().flat_map(|span| span.first.iter().chain(&span.last));
    bounds.chain([&variable.base]).for_each(|expr| note(expr, symbols));
}

fn note_statements(body: &[Stmt], symbols: &mut IndexSet<SymbolId>) {
    walk(body, &mut |stmt| {
        stmt.parts().0.into_iter().for_each(|expr| note(expr, symbols));
        if let StmtKind::Declare(symbol) = stmt.kind {
            symbols.insert(symbol);
        }
        let Some(counted) = stmt.as_loop() else { return };
        symbols.insert(counted.index);
        let Some(directive) = &counted.directive else { return };
        let reduced = directive.reductions.iter().map(|reduction| &reduction.variable);
        directive.private.iter().chain(reduced).for_each(|variable| note_variable(variable, symbols));
        let sizes =
            [&directive.gang, &directive.worker, &directive.vector].into_iter().flatten().map(|level| &level.size);
        sizes.chain(&directive.tile).flatten().for_each(|size| note(size, symbols));
    });
}

/// Gives back the labels that host code still needs.
fn site(directive: &Directive, nodes: &[Node], end: usize, walk: &Walk) -> Lowered<Site> {
    let mut site = Site { replaced: directive.range.start..end, ..Site::default() };
    let first = nodes.iter().find(|node| !matches!(node.line.keyword, Keyword::Comment | Keyword::Directive));
    for (label, line) in labelled_lines(nodes) {
        let ends_host_loop = walk.terminals.contains(&label);
        match jump_from_outside(label, nodes, walk) {
            _ if line.keyword == Keyword::Format => site.after.push(line.whole.to_string()),
            None if !ends_host_loop => {}
            _ if ends_host_loop && matches!(line.keyword, Keyword::Continue | Keyword::End) => {
                site.after.push(format!("{label} continue"))
            }
            None => site.after.push(format!("{label} continue")),
            Some(_) if first.is_some_and(|first| first.line.label == Some(label)) && !ends_host_loop => {
                site.before.push(format!("{label} continue"))
            }
            Some(jump) => return Err(into_error(jump, label, directive)),
        }
    }
    Ok(site)
}
