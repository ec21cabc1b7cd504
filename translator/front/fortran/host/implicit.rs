//! gfortran takes an undeclared variable that is first named inside a BLOCK for a local of that block,
//! and glue is made of blocks. So such variables are named just before.

use crate::front::fortran::Lowering;
use crate::front::fortran::names::Space;
use crate::front::fortran::syntax::{Keyword, Line, Node, Text};
use indexmap::IndexSet;
use itertools::Itertools;

/// Statements that name these variables and do nothing.
pub fn introduce<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let list = names.into_iter().map(|name| format!("{name} => {name}")).join(", ");
    if list.is_empty() { Vec::new() } else { vec![format!("associate ({list})"), "end associate".into()] }
}

impl<'a> Lowering<'a> {
    /// For the statements of `host_data`, which end up inside a block.
    pub(super) fn introduce_undeclared(&mut self, nodes: &[Node<'a>]) -> Vec<String> {
        let (mut names, mut own) = (IndexSet::new(), IndexSet::new());
        for node in nodes {
            node.each_line(&mut |line| {
                names.extend(definable(line).iter().map(|name| name.lower()));
                if line.is_specification() || matches!(line.keyword, Keyword::Associate | Keyword::SelectType) {
                    own.extend(line.rest.names().map(|(name, _)| name.lower()));
                }
            });
        }
        names.retain(|name| {
            let is_typed = self.scope.implicit_type(name).is_some();
            is_typed && !own.contains(name) && self.names.find(self.scope, Space::Entity, name).homes.is_empty()
        });
        introduce(names.iter().map(String::as_str))
    }
}

/// The scalars that a statement may give a value to.
fn definable<'a>(line: &Line<'a>) -> Vec<Text<'a>> {
    let is_scalar = |(_, rest): &(Text, Text)| !rest.starts("(") && !rest.starts("%");
    let is_operand = |found: &(Text, Text)| is_scalar(found) && (!found.1.starts("=") || found.1.starts("=="));
    let (target, operands) = match line.keyword {
        Keyword::LogicalIf => {
            return definable(&line.action())
                .into_iter()
                .chain(line.guarded().0.names().filter(is_operand).map(|(name, _)| name))
                .collect();
        }
        Keyword::Assignment => (line.text.name(), line.sides().1),
        Keyword::Do => (line.loop_parts().1.name(), line.rest.part(0..0)),
        Keyword::Call => (None, line.rest.name().map_or(line.rest, |(_, arguments)| arguments)),
        Keyword::If | Keyword::ElseIf => (None, line.guarded().0),
        Keyword::HostAction | Keyword::Write | Keyword::Allocate | Keyword::Deallocate => (None, line.rest),
        _ => return Vec::new(),
    };
    target.filter(is_scalar).into_iter().chain(operands.names().filter(is_operand)).map(|(name, _)| name).collect()
}
