//! Finds jumps into and out of constructs.

use super::super::syntax::{self as ast, Node, StmtKind as Kind};
use super::super::{Lowered, Lowerer};
use crate::front::directive::Directive;
use crate::ir::{Diagnostic, Place};
use std::collections::HashSet;
use std::ops::Range;

/// The statements that a jump may belong to without leaving the construct.
#[derive(Clone, Copy, Default)]
struct Within {
    a_loop: bool,
    a_switch: bool,
}

/// Adds the jumps that cross the edge of the construct, each with whether it leads in.
fn crossings<'s>(
    node: Node<'s>,
    mut within: Within,
    labels: &HashSet<&str>,
    found: &mut Vec<(&'s Range<usize>, bool)>,
) {
    if let Node::Stmt(stmt) = node {
        match &stmt.kind {
            Kind::Return(_) => found.push((&stmt.range, false)),
            Kind::Goto(label) if !labels.contains(label.as_str()) => found.push((&stmt.range, false)),
            Kind::Break if !within.a_loop && !within.a_switch => found.push((&stmt.range, false)),
            Kind::Continue if !within.a_loop => found.push((&stmt.range, false)),
            Kind::Case(_) if !within.a_switch => found.push((&stmt.range, true)),
            Kind::For(_) | Kind::While { .. } | Kind::Do { .. } => within.a_loop = true,
            Kind::Switch { .. } => within.a_switch = true,
            _ => {}
        }
    }
    node.children().into_iter().for_each(|child| crossings(child, within, labels, found));
}

pub fn crossing_error(directive: &Directive, jump: &Place, leads_in: bool) -> Diagnostic {
    let (rule, way) = if leads_in { ("branch-into-region", "into") } else { ("branch-out-of-region", "out of") };
    let message = format!("this leads {way} a `{}` construct", directive.name.spelling());
    Diagnostic::error(rule, jump, message).related(&directive.place, "the construct starts here")
}

impl Lowerer<'_> {
    /// The first jump out of a construct. One into it is an error.
    pub(super) fn first_exit(
        &self,
        directive: &Directive,
        covered: &[ast::Stmt],
        range: &Range<usize>,
    ) -> Lowered<Option<Place>> {
        let (mut labels, mut entry) = (HashSet::new(), None);
        ast::walk(covered, &mut |node| {
            if let Node::Stmt(ast::Stmt { kind: Kind::Label(label), .. }) = node {
                labels.insert(label.as_str());
                let mut gotos = self.frame.usage.gotos.get(label).into_iter().flatten();
                entry = entry.or(gotos.find(|goto| !range.contains(&goto.start)).map(|goto| (goto, true)));
            }
        });
        let mut found = Vec::from_iter(entry);
        covered.iter().for_each(|stmt| crossings(Node::Stmt(stmt), Within::default(), &labels, &mut found));
        match found.iter().find(|(_, leads_in)| *leads_in) {
            Some((jump, _)) => Err(crossing_error(directive, &self.place(jump), true)),
            None => Ok(found.first().map(|(jump, _)| self.place(jump))),
        }
    }
}
