//! Labels and the statements that jump.

use crate::front::fortran::expr::{invalid, number};
use crate::front::fortran::stmt::guarded;
use crate::front::fortran::syntax::{Keyword, Line, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{BinaryOp, Diagnostic, Expr, Label, LoopId, Stmt, StmtKind, Type, walk, walk_mut};
use std::collections::{HashMap, HashSet};

/// The state of one region or routine.
#[derive(Default)]
pub struct Jumps {
    labels: HashMap<u32, Label>,
    /// The constructs around the statement at hand, outermost first.
    pub(super) frames: Vec<Frame>,
    /// What RETURN returns.
    pub result: Option<Expr>,
}

pub(super) struct Frame {
    pub name: Option<String>,
    pub target: Target,
}

pub(super) enum Target {
    /// With the labels to which a jump ends an iteration, and the label of the statement after the loop.
    Loop { id: LoopId, cycles: Vec<u32>, exit: Option<u32> },
    /// The end of another construct.
    End(Label),
}

impl<'a> Lowering<'a> {
    fn label(&mut self, number: u32) -> Label {
        self.jumps.labels.entry(number).or_insert_with(|| self.unit.new_label(number.to_string())).clone()
    }

    pub fn label_of(&mut self, line: &Line) -> Option<Stmt> {
        let label = self.label(line.label?);
        Some(Stmt::new(StmtKind::Label(label), &line.whole.place()))
    }

    fn go_to(&mut self, number: u32, text: Text) -> Stmt {
        let structured = self.jumps.frames.iter().rev().find_map(|frame| match &frame.target {
            Target::Loop { id, cycles, .. } if cycles.contains(&number) => Some(StmtKind::Cycle(*id)),
            Target::Loop { id, exit, .. } if *exit == Some(number) => Some(StmtKind::Exit(*id)),
            _ => None,
        });
        Stmt::new(structured.unwrap_or_else(|| StmtKind::Goto(self.label(number))), &text.place())
    }

    pub(super) fn jump(&mut self, line: &Line<'a>) -> Lowered<()> {
        let (place, targets) = (line.text.place(), line.targets());
        let kind = match (line.keyword, line.rest.group(), &targets[..]) {
            (Keyword::Return, ..) if line.rest.is_empty() => StmtKind::Return(self.jumps.result.clone()),
            (Keyword::Return, ..) => return Err(line.text.unsupported("an alternate return")),
            (Keyword::Exit | Keyword::Cycle, ..) => self.leave(line)?,
            (Keyword::Goto, None, [target]) if line.rest.number().is_some_and(|(_, rest)| rest.is_empty()) => {
                self.go_to(*target, line.text).kind
            }
            (Keyword::Goto, Some((_, choice)), _) => {
                let choice = self.integer_of(choice.skip(","))?;
                let choice = self.repeatable(choice.into()).expr;
                for (position, &target) in (1..).zip(&targets) {
                    let is_chosen = Expr::binary(BinaryOp::Equal, choice.clone(), number(position, &choice.ty, &place));
                    let jump = self.go_to(target, line.text);
                    self.pending.extend(guarded(Some(is_chosen), vec![jump]));
                }
                return Ok(());
            }
            (Keyword::ArithmeticIf, Some((value, _)), &[negative, zero, positive]) => {
                let value = self.value_of(value).and_then(|lowered| match lowered.expr.ty {
                    Type::Int(_) | Type::Real(_) if lowered.rank() == 0 => Ok(lowered),
                    _ => Err(invalid(value, "is not a number")),
                })?;
                let value = self.repeatable(value).expr;
                for (op, target) in [(BinaryOp::Less, negative), (BinaryOp::Equal, zero)] {
                    let test = Expr::binary(op, value.clone(), number(0, &value.ty, &place));
                    let jump = self.go_to(target, line.text);
                    self.pending.extend(guarded(Some(test), vec![jump]));
                }
                self.go_to(positive, line.text).kind
            }
            (Keyword::Goto, None, []) => return Err(line.text.unsupported("an assigned GO TO")),
            _ => return Err(line.text.malformed()),
        };
        self.pending.push(Stmt::new(kind, &place));
        Ok(())
    }

    fn leave(&self, line: &Line<'a>) -> Lowered<StmtKind> {
        let is_meant = |frame: &&Frame| match line.rest.is_empty() {
            true => matches!(frame.target, Target::Loop { .. }),
            false => frame.name.as_ref().is_some_and(|name| line.rest.is(name)),
        };
        match (self.jumps.frames.iter().rev().find(is_meant).map(|frame| &frame.target), line.keyword) {
            (Some(Target::Loop { id, .. }), Keyword::Cycle) => Ok(StmtKind::Cycle(*id)),
            (Some(Target::Loop { id, .. }), _) => Ok(StmtKind::Exit(*id)),
            (Some(Target::End(label)), Keyword::Exit) => Ok(StmtKind::Goto(label.clone())),
            (Some(Target::End(_)), _) => Err(line.text.malformed()),
            (None, _) => Err(line
                .text
                .error("branch-out-of-region", "this jump belongs to a construct outside the compute region")
                .help("set a flag, with a reduction, and test it after the region")),
        }
    }

    /// Drops the labels that nothing jumps to, and refuses a jump into a construct.
    pub fn finish_jumps(&mut self, body: &mut Vec<Stmt>) -> Lowered<()> {
        let mut wanted = HashSet::new();
        walk(body, &mut |stmt| {
            if let StmtKind::Goto(label) = &stmt.kind {
                wanted.insert(label.clone());
            }
        });
        let is_kept = |stmt: &Stmt| !matches!(&stmt.kind, StmtKind::Label(label) if !wanted.contains(label));
        body.retain(is_kept);
        walk_mut(body, &mut |stmt| stmt.parts_mut().1.into_iter().for_each(|inner| inner.retain(is_kept)));
        if wanted.is_empty() { Ok(()) } else { check_reach(body, &mut HashSet::new()) }
    }
}

fn check_reach<'s>(body: &'s [Stmt], in_reach: &mut HashSet<&'s Label>) -> Lowered<()> {
    let labels =
        body.iter().filter_map(|stmt| if let StmtKind::Label(label) = &stmt.kind { Some(label) } else { None });
    in_reach.extend(labels.clone());
    for stmt in body {
        if let StmtKind::Goto(label) = &stmt.kind
            && !in_reach.contains(label)
        {
            let message =
                format!("label `{}` is missing, or is inside a construct that this statement is not in", label.name);
            return Err(Diagnostic::error("unsupported-statement", &stmt.place, message));
        }
        stmt.parts().1.into_iter().try_for_each(|inner| check_reach(inner, in_reach))?;
    }
    labels.for_each(|label| _ = in_reach.remove(label));
    Ok(())
}
