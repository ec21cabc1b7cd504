//! Finds the jumps into and out of the block of a construct, which would skip its glue.

use super::Walk;
use crate::front::directive::Directive;
use crate::front::early_exit;
use crate::front::fortran::Lowered;
use crate::front::fortran::syntax::{Keyword, Line, Node, Text};
use crate::ir::{ConstructKind, Diagnostic};
use std::collections::HashSet;

pub fn labelled_lines<'a>(nodes: &[Node<'a>]) -> Vec<(u32, Line<'a>)> {
    let mut all = Vec::new();
    nodes.iter().for_each(|node| node.each_line(&mut |line| all.extend(line.label.map(|label| (label, *line)))));
    all
}

/// A statement outside the nodes that jumps to this label.
pub fn jump_from_outside<'a>(label: u32, nodes: &[Node], walk: &Walk<'a>) -> Option<Text<'a>> {
    let inside = nodes.first()?.range.start..nodes.last()?.range.end;
    walk.jumps.get(&label)?.iter().find(|jump| !inside.contains(&jump.start)).copied()
}

pub fn into_error(jump: Text, label: u32, directive: &Directive) -> Diagnostic {
    let message = format!("this jumps to label `{label}`, which is inside a `{}` construct", directive.name.spelling());
    jump.error("branch-into-region", message)
        .related(&directive.place, "the construct starts here")
        .help("put the label on a `continue` before the directive")
}

/// Ends a `data` or `host_data` construct at each jump out of it too, and gives a warning if there is one.
pub fn close_exits(nodes: &[Node], directive: &Directive, at: usize, walk: &mut Walk) -> Lowered<Option<Diagnostic>> {
    let labels: HashSet<u32> = labelled_lines(nodes).into_iter().map(|(label, _)| label).collect();
    if walk.terminals.iter().any(|terminal| labels.contains(terminal)) {
        return Err(directive.misplaced("ends after the last statement of the loop that it starts in"));
    }
    let mut entries =
        labels.iter().filter_map(|&label| Some((jump_from_outside(label, nodes, walk)?, label))).collect::<Vec<_>>();
    entries.sort_by_key(|(jump, label)| (jump.start, *label));
    if let Some(&(jump, label)) = entries.first() {
        return Err(into_error(jump, label, directive));
    }
    let (mut exits, construct) = (Vec::new(), &mut walk.constructs[at]);
    find_exits(nodes, &labels, &mut Vec::new(), &mut exits);
    if let ConstructKind::Data { ends, .. } = &mut construct.kind {
        for jump in &exits {
            let sites = walk.before_jumps.get(&jump.start).ok_or_else(|| {
                jump.error("branch-out-of-region", "this leaves a `data` construct before its end")
                    .related(&directive.place, "the construct starts here")
                    .help("jump to a label just before the end directive instead")
            })?;
            ends.extend_from_slice(sites);
        }
    }
    Ok(exits.first().map(|jump| early_exit::allow(construct, directive, &jump.place())))
}

fn find_exits<'a>(nodes: &[Node<'a>], labels: &HashSet<u32>, around: &mut Vec<Line<'a>>, exits: &mut Vec<Text<'a>>) {
    for node in nodes {
        let action = node.line.action();
        let is_meant = |construct: &Line| match action.rest.is_empty() {
            true => construct.keyword == Keyword::Do,
            false => construct.name.is_some_and(|name| name.text.eq_ignore_ascii_case(action.rest.text)),
        };
        let leaves = match action.keyword {
            Keyword::Return => true,
            Keyword::Exit | Keyword::Cycle => !around.iter().any(is_meant),
            _ => action.targets().iter().any(|target| !labels.contains(target)),
        };
        exits.extend(leaves.then_some(action.text));
        around.push(node.line);
        [&node.body, &node.arms].into_iter().for_each(|inner| find_exits(inner, labels, around, exits));
        around.pop();
    }
}
