//! DO loops.

use super::guarded;
use super::jumps::{Frame, Target};
use crate::front::fortran::expr::{Axis, has_call, invalid};
use crate::front::fortran::syntax::{Keyword, Line, Node, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{Expr, LoopId, Stmt, StmtKind, Storage, SymbolId, Type, UnaryOp};

/// What stands in the parentheses of FORALL and DO CONCURRENT.
pub struct ConcurrentHeader<'a> {
    pub indices: Vec<(SymbolId, Axis)>,
    pub bound: Vec<(Text<'a>, Expr)>,
    pub mask: Option<Text<'a>>,
}

fn concurrent_control<'a>(line: &Line<'a>) -> Option<(Text<'a>, Text<'a>)> {
    line.loop_parts().1.after("concurrent").filter(|_| line.keyword == Keyword::Do)?.group()
}

fn without_type(header: Text) -> (Option<Text>, Text) {
    let typed =
        crate::front::fortran::syntax::split_type(header).and_then(|(ty, rest)| Some((Some(ty), rest.after("::")?)));
    typed.unwrap_or((None, header))
}

/// A directive on DO CONCURRENT covers all of its indices.
pub fn concurrent_indices(line: &Line) -> usize {
    let items = concurrent_control(line).map_or(Vec::new(), |(header, _)| without_type(header).1.list());
    items.into_iter().filter(|item| item.keyword_value().is_some()).count()
}

/// The labels after which an iteration does nothing more.
fn idle_labels(node: &Node) -> Vec<u32> {
    let mut labels = Vec::from_iter(node.end.and_then(|end| end.label));
    for last in node.body.iter().rev() {
        match last.line.keyword {
            Keyword::Continue => labels.extend(last.line.label),
            Keyword::Comment | Keyword::Directive => {}
            keyword => {
                let shared = node
                    .line
                    .loop_parts()
                    .0
                    .filter(|label| keyword == Keyword::Do && idle_labels(last).contains(label));
                labels.extend(shared);
                break;
            }
        }
    }
    labels
}

impl<'a> Lowering<'a> {
    pub(super) fn do_loop(&mut self, node: &'a Node<'a>, following: Option<u32>) -> Lowered<()> {
        let (control, place) = (node.line.loop_parts().1, node.line.text.place());
        if let Some((header, locality)) = concurrent_control(&node.line) {
            return self.do_concurrent(node, header, locality);
        }
        let Some((index, bounds)) = control.keyword_value() else {
            let condition = control.after("while").and_then(Text::group).filter(|(_, rest)| rest.is_empty());
            return match condition {
                None if !control.is_empty() => Err(node.line.text.malformed()),
                _ => self.do_while(node, condition.map(|(condition, _)| condition), following),
            };
        };
        let variable = self.variable(index)?;
        let symbol = variable.as_variable().filter(|_| variable.ty.is_integer());
        let symbol = symbol
            .ok_or_else(|| index.unsupported(format!("a loop whose index `{index}` is not an integer variable")))?;
        self.check_not_saved_constant(symbol, index)?;
        let bounds = self.parser.list(bounds)?;
        let range = self.loop_range(&bounds, control)?;
        let [first, last, step] = [range.first, range.last, range.step].map(|bound| self.repeatable(bound.into()).expr);
        let mut stmt = self.counted_loop(symbol, Axis { first, last, step }, Vec::new(), false, &place);
        if let StmtKind::Loop(counted) = &mut stmt.kind {
            counted.owns_index = false;
            counted.body = self.loop_body(node, counted.id, following)?;
        }
        self.pending.push(stmt);
        Ok(())
    }

    fn loop_body(&mut self, node: &'a Node<'a>, id: LoopId, exit: Option<u32>) -> Lowered<Vec<Stmt>> {
        let target = Target::Loop { id, cycles: idle_labels(node), exit };
        self.jumps.frames.push(Frame { name: node.line.name.map(Text::lower), target });
        let body = self.statements(&node.body);
        self.jumps.frames.pop();
        body
    }

    fn do_while(&mut self, node: &'a Node<'a>, condition: Option<Text<'a>>, following: Option<u32>) -> Lowered<()> {
        let (id, place) = (self.unit.new_loop(), node.line.text.place());
        let always = Expr::int(true, Type::Bool, &place);
        let (mut body, mut condition) =
            self.apart(|this| condition.map_or(Ok(always.clone()), |text| this.condition(text)))?;
        if !body.is_empty() {
            let is_over = Expr::unary(UnaryOp::Not, std::mem::replace(&mut condition, always));
            body.extend(guarded(Some(is_over), vec![Stmt::new(StmtKind::Exit(id), &place)]));
        }
        body.extend(self.loop_body(node, id, following)?);
        self.pending.push(Stmt::new(StmtKind::While { id, condition, body, step: Vec::new() }, &place));
        Ok(())
    }

    pub(super) fn concurrent_header(&mut self, header: Text<'a>) -> Lowered<ConcurrentHeader<'a>> {
        let (ty, list) = without_type(header);
        let mut lowered = ConcurrentHeader { indices: Vec::new(), bound: Vec::new(), mask: None };
        for item in list.list() {
            let Some((name, range)) = item.keyword_value() else {
                lowered.mask = Some(item);
                continue;
            };
            let bounds: Vec<_> =
                range.split(b':').into_iter().map(|bound| self.parser.expression(bound)).collect::<Lowered<_>>()?;
            let range = self.loop_range(&bounds, item)?;
            // The bounds of the inner loops are evaluated once too.
            let [first, last, step] = [range.first, range.last, range.step].map(|bound| {
                let reads_array = bound.any(&|part| matches!(part.kind, crate::ir::ExprKind::Index { .. }));
                if reads_array || has_call(&bound) { self.stored("bound", bound.into()).expr } else { bound }
            });
            let ty = match ty {
                Some(ty) => self.spelled_type(ty, None)?,
                None => self.index_type(name),
            };
            if !ty.is_integer() {
                return Err(invalid(name, "is not an integer"));
            }
            let (symbol, variable) = self.new_variable(&name.lower(), ty, Storage::Local, &name.place());
            lowered.indices.push((symbol, Axis { first, last, step }));
            lowered.bound.push((name, variable));
        }
        if lowered.indices.is_empty() { Err(header.malformed()) } else { Ok(lowered) }
    }

    fn do_concurrent(&mut self, node: &'a Node<'a>, header: Text<'a>, mut locality: Text<'a>) -> Lowered<()> {
        let place = node.line.text.place();
        let ConcurrentHeader { mut indices, mut bound, mask } = self.concurrent_header(header)?;
        let scope = self.binding(bound.clone());
        let (mut before, mask) =
            self.within(scope, |this| this.apart(|this| mask.map(|mask| this.condition(mask)).transpose()))?;
        let (mut body, mut is_independent) = (Vec::new(), true);
        while !locality.is_empty() {
            let clause = locality.name().and_then(|(word, rest)| Some((word, rest.group()?)));
            let (word, (names, rest)) = clause.ok_or_else(|| locality.malformed())?;
            is_independent &= !word.is("reduce");
            for name in names.list().into_iter().filter(|_| word.starts("local")) {
                let (statements, own) = self.apart(|this| this.local_copy(name, word.is("local_init")))?;
                body.extend(statements);
                bound.push((name, own));
            }
            locality = rest;
        }
        let (index, range) = indices.remove(indices.len() - 1);
        let mut nest = self.counted_loop(index, range, Vec::new(), is_independent, &place);
        if let StmtKind::Loop(counted) = &mut nest.kind {
            let scope = self.binding(bound);
            body.extend(self.within(scope, |this| this.loop_body(node, counted.id, None))?);
            before.extend(guarded(mask, body));
            counted.body = before;
        }
        for (index, range) in indices.into_iter().rev() {
            nest = self.counted_loop(index, range, vec![nest], is_independent, &place);
        }
        self.pending.push(nest);
        Ok(())
    }

    /// A variable of one iteration, like the one outside.
    fn local_copy(&mut self, name: Text<'a>, is_initialised: bool) -> Lowered<Expr> {
        let outer = self.variable(name)?;
        let mut ty = outer.ty.clone();
        if let Type::Array(array) = &mut ty {
            let array = std::sync::Arc::make_mut(array);
            array.layout = crate::ir::Layout::Explicit;
            for (number, dimension) in array.dimensions.iter_mut().enumerate() {
                let axis = self.whole_axis(&outer, number);
                (dimension.lower, dimension.upper) = (Some(axis.first), Some(axis.last));
            }
        }
        let (symbol, own) = self.new_variable(&name.lower(), ty, Storage::Local, &name.place());
        self.pending.push(Stmt::new(StmtKind::Declare(symbol), &name.place()));
        if is_initialised {
            self.assign(self.whole(own.clone()), self.whole(outer), None, name)?;
        }
        Ok(own)
    }
}
