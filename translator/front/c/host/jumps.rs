//! Refuses jumps into and out of constructs.

use super::super::syntax::{self as ast, Node, StmtKind as Kind};
use super::super::{Lowered, Lowerer};
use crate::front::directive::Directive;
use crate::ir::Diagnostic;
use std::collections::HashSet;
use std::ops::Range;

/// The statements that a jump may belong to without leaving the construct.
#[derive(Clone, Copy, Default)]
struct Within {
    a_loop: bool,
    a_switch: bool,
}

/// The first jump that crosses the edge of the construct, and whether it leads in.
fn crossing<'s>(node: Node<'s>, mut within: Within, labels: &HashSet<&str>) -> Option<(&'s Range<usize>, bool)> {
    if let Node::Stmt(stmt) = node {
        match &stmt.kind {
            Kind::Return(_) => return Some((&stmt.range, false)),
            Kind::Goto(label) if !labels.contains(label.as_str()) => return Some((&stmt.range, false)),
            Kind::Break if !within.a_loop && !within.a_switch => return Some((&stmt.range, false)),
            Kind::Continue if !within.a_loop => return Some((&stmt.range, false)),
            Kind::Case(_) if !within.a_switch => return Some((&stmt.range, true)),
            Kind::For(_) | Kind::While { .. } | Kind::Do { .. } => within.a_loop = true,
            Kind::Switch { .. } => within.a_switch = true,
            _ => {}
        }
    }
    node.children().into_iter().find_map(|child| crossing(child, within, labels))
}

impl Lowerer<'_> {
    pub(super) fn check_edges(
        &self,
        directive: &Directive,
        covered: &[ast::Stmt],
        range: &Range<usize>,
    ) -> Lowered<()> {
        let (mut labels, mut entry) = (HashSet::new(), None);
        ast::walk(covered, &mut |node| {
            if let Node::Stmt(ast::Stmt { kind: Kind::Label(label), .. }) = node {
                labels.insert(label.as_str());
                let mut gotos = self.frame.usage.gotos.get(label).into_iter().flatten();
                entry = entry.or(gotos.find(|goto| !range.contains(&goto.start)).map(|goto| (goto, true)));
            }
        });
        let found = covered.iter().find_map(|stmt| crossing(Node::Stmt(stmt), Within::default(), &labels));
        let Some((jump, leads_in)) = found.or(entry) else { return Ok(()) };
        let (rule, way) = if leads_in { ("branch-into-region", "into") } else { ("branch-out-of-region", "out of") };
        let message = format!("this leads {way} a `{}` construct", directive.name.spelling());
        Err(Diagnostic::error(rule, &self.place(jump), message).related(&directive.place, "the construct starts here"))
    }
}
