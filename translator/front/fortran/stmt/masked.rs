//! WHERE.

use super::comment;
use crate::front::fortran::expr::{Value, invalid};
use crate::front::fortran::syntax::{Keyword, Line, Node, Text};
use crate::front::fortran::{Lowered, Lowering};
use crate::ir::{BinaryOp, Expr, Stmt, StmtKind, UnaryOp};

enum Masked<'a> {
    /// What the next mask or assignment needs first; the mask does not apply to it.
    Whole(Vec<Stmt>),
    Comment(Stmt),
    Assign {
        target: Box<Value>,
        value: Value,
        text: Text<'a>,
    },
    Branch {
        mask: Value,
        then: Vec<Masked<'a>>,
        otherwise: Vec<Masked<'a>>,
    },
}

#[derive(Default)]
struct Parts<'m> {
    targets: Vec<&'m Value>,
    values: Vec<&'m Value>,
    has_whole: bool,
}

impl<'m> Parts<'m> {
    fn gather(&mut self, items: &'m [Masked]) {
        for item in items {
            match item {
                Masked::Whole(statements) => self.has_whole |= !statements.is_empty() && !self.values.is_empty(),
                Masked::Comment(_) => {}
                Masked::Assign { target, value, .. } => {
                    self.targets.push(target);
                    self.values.extend([&**target, value]);
                }
                Masked::Branch { mask, then, otherwise } => {
                    self.values.push(mask);
                    self.gather(then);
                    self.gather(otherwise);
                }
            }
        }
    }
}

fn both(control: Option<&Value>, mask: Value) -> Value {
    let Some(control) = control else { return mask };
    mask.map(|mask| Expr::binary(BinaryOp::And, control.expr.clone(), mask))
}

impl<'a> Lowering<'a> {
    pub(super) fn masked_statement(&mut self, line: &Line<'a>) -> Lowered<()> {
        let items = self.masked_line(line)?;
        self.run_masked(items, line.text)
    }

    pub(super) fn masked_construct(&mut self, node: &'a Node<'a>) -> Lowered<()> {
        let items = self.masked_arms(node, &node.arms)?;
        self.run_masked(items, node.line.text)
    }

    fn masked_line(&mut self, line: &Line<'a>) -> Lowered<Vec<Masked<'a>>> {
        Ok(match line.keyword {
            Keyword::Comment => vec![Masked::Comment(comment(line))],
            Keyword::Assignment => {
                let (before, sides) = self.apart(|this| {
                    let sides =
                        this.sides(line)?.ok_or_else(|| line.text.unsupported("a defined assignment under WHERE"))?;
                    Ok((sides.0, if sides.1.rank() == 0 { this.repeatable(sides.1) } else { sides.1 }))
                })?;
                vec![Masked::Whole(before), Masked::Assign { target: sides.0.into(), value: sides.1, text: line.text }]
            }
            Keyword::WhereStatement if line.guarded().1.keyword == Keyword::Assignment => {
                let (before, mask) = self.apart(|this| this.mask(line.guarded().0))?;
                let then = self.masked_line(&line.guarded().1)?;
                vec![Masked::Whole(before), Masked::Branch { mask, then, otherwise: Vec::new() }]
            }
            _ => return Err(invalid(line.text, "cannot stand under WHERE")),
        })
    }

    fn masked_arms(&mut self, arm: &'a Node<'a>, later: &'a [Node<'a>]) -> Lowered<Vec<Masked<'a>>> {
        let mask = arm.line.rest.group().map(|(mask, _)| self.apart(|this| this.mask(mask))).transpose()?;
        let mut then = Vec::new();
        for node in &arm.body {
            let is_construct = node.line.keyword == Keyword::Where && !node.is_unclosed;
            then.extend(if is_construct { self.masked_arms(node, &node.arms) } else { self.masked_line(&node.line) }?);
        }
        let Some((before, mask)) = mask else { return Ok(then) };
        let otherwise = later.split_first().map_or(Ok(Vec::new()), |(next, later)| self.masked_arms(next, later))?;
        Ok(vec![Masked::Whole(before), Masked::Branch { mask, then, otherwise }])
    }

    /// One nest of loops does it all, unless an element depends on what is stored to another.
    fn run_masked(&mut self, items: Vec<Masked<'a>>, text: Text<'a>) -> Lowered<()> {
        let mut parts = Parts::default();
        parts.gather(&items);
        let Some(axes) = parts.targets.first().map(|first| first.axes.clone()) else { return Ok(()) };
        let is_shaped = |value: &&Value| value.rank() == axes.len();
        if axes.is_empty()
            || !parts.targets.iter().all(is_shaped)
            || !parts.values.iter().all(|value| value.rank() == 0 || is_shaped(value))
        {
            return Err(invalid(text, "has arrays of different rank"));
        }
        let is_tangled = |target: &&Value| parts.values.iter().any(|value| self.is_disturbed(target, value));
        if parts.has_whole || parts.targets.iter().any(is_tangled) {
            return self.one_by_one(items, None);
        }
        let body = self.fused(items)?;
        let loops = self.over(&axes, body, true, &text.place());
        self.pending.extend(loops);
        Ok(())
    }

    fn fused(&mut self, items: Vec<Masked<'a>>) -> Lowered<Vec<Stmt>> {
        let mut body = Vec::new();
        for item in items {
            match item {
                Masked::Whole(statements) => self.pending.extend(statements),
                Masked::Comment(comment) => body.push(comment),
                Masked::Assign { target, value, text } => body.extend(self.element_assignment(*target, value, text)?),
                Masked::Branch { mask, then, otherwise } => {
                    let (then, otherwise, place) = (self.fused(then)?, self.fused(otherwise)?, mask.expr.place.clone());
                    body.extend(mask.setup);
                    body.push(Stmt::new(StmtKind::If { condition: mask.expr, then, otherwise }, &place));
                }
            }
        }
        Ok(body)
    }

    fn one_by_one(&mut self, items: Vec<Masked<'a>>, control: Option<&Value>) -> Lowered<()> {
        for item in items {
            match item {
                Masked::Whole(statements) => self.pending.extend(statements),
                Masked::Comment(comment) => self.pending.push(comment),
                Masked::Assign { target, value, text } => self.assign(*target, value, control.cloned(), text)?,
                Masked::Branch { mask, then, otherwise } => {
                    let chosen = self.stored("mask", both(control, mask));
                    self.one_by_one(then, Some(&chosen))?;
                    let rest = both(control, chosen.map(|chosen| Expr::unary(UnaryOp::Not, chosen)));
                    self.one_by_one(otherwise, Some(&rest))?;
                }
            }
        }
        Ok(())
    }
}
