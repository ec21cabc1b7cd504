//! Finds out whether control enters or leaves a run of statements other than at its ends.

use crate::ir::*;
use std::collections::{HashMap, HashSet};

/// How many `goto`s aim at each label of a body.
pub struct Gotos(HashMap<Label, usize>);

impl Gotos {
    pub fn of(body: &[Stmt]) -> Gotos {
        let mut counts = HashMap::new();
        walk(body, &mut |stmt| {
            if let StmtKind::Goto(label) = &stmt.kind {
                *counts.entry(label.clone()).or_default() += 1;
            }
        });
        Gotos(counts)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn aim_at(&self, label: &Label) -> bool {
        self.0.contains_key(label)
    }

    /// Whether `part` of the body is entered only at its start and left only at its end.
    pub fn is_closed(&self, part: &[Stmt]) -> bool {
        let own = Gotos::of(part);
        let (mut loops, mut labels, mut closed) = (HashSet::new(), 0, true);
        walk(part, &mut |stmt| match &stmt.kind {
            StmtKind::Loop(counted) => drop(loops.insert(counted.id)),
            StmtKind::While { id, .. } => drop(loops.insert(*id)),
            StmtKind::Exit(id) | StmtKind::Cycle(id) => closed &= loops.contains(id),
            StmtKind::Return(_) => closed = false,
            StmtKind::Label(label) => {
                closed &= own.0.get(label) == self.0.get(label);
                labels += usize::from(own.aim_at(label));
            }
            _ => {}
        });
        closed && labels == own.0.len()
    }
}

/// Makes every iteration reach the end of the loop's body, so that statements can be added there.
pub fn cycle_to_end(unit: &mut Unit, counted: &mut Loop, place: &Place) {
    let id = counted.id;
    let is_cycle = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Cycle(target) if target == id);
    if !any_stmt(&counted.body, &is_cycle) {
        return;
    }
    let label = unit.new_label("iteration_end");
    walk_mut(&mut counted.body, &mut |stmt| {
        if is_cycle(stmt) {
            stmt.kind = StmtKind::Goto(label.clone());
        }
    });
    let body = StmtKind::Block(std::mem::take(&mut counted.body));
    counted.body = vec![Stmt::new(body, place), Stmt::new(StmtKind::Label(label), place)];
}
