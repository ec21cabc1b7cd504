//! Prints atomic statements, as the device's own operations where it has them.

use super::printer::Printer;
use crate::ir::*;

impl Printer<'_, '_> {
    pub fn atomic(&mut self, atomic: &Atomic) {
        let Atomic { target, value, capture } = atomic;
        self.file.headers.insert("atomic.h");
        let known = self.evaluated.len();
        // An update may be tried many times, and its operands must be evaluated once.
        let mut operands = Vec::new();
        let captures_new = capture.as_ref().is_some_and(|capture| capture.after_update);
        value.iter().for_each(|value| costly_operands(value, target, captures_new, &mut operands));
        let has_locals = !operands.is_empty() || captures_new;
        if has_locals {
            self.open("");
        }
        for operand in operands {
            let (text, name) = (self.expr(operand), self.local("operand"));
            self.line(format!("const auto {name} = {text};"));
            self.evaluated.push((operand.clone(), name));
        }
        let operation = self.atomic_operation(atomic);
        match (capture, value) {
            (None, _) => self.line(operation + ";"),
            (Some(Capture { into, after_update: true }), Some(value)) => {
                let (place, old) = (self.expr(into), self.local("old"));
                self.line(format!("[[maybe_unused]] const auto {old} = {operation};"));
                self.evaluated.push((target.clone(), old));
                let new = self.expr(&value.clone().convert(&into.ty));
                self.line(format!("{place} = {new};"));
            }
            (Some(Capture { into, .. }), _) => {
                let place = self.expr(into);
                self.evaluated.push((target.clone(), operation));
                let old = self.expr(&target.clone().convert(&into.ty));
                self.line(format!("{place} = {old};"));
            }
        }
        self.evaluated.truncate(known);
        if has_locals {
            self.close();
        }
    }

    /// The call that does the update and gives the old value.
    fn atomic_operation(&mut self, atomic: &Atomic) -> String {
        let Atomic { target, value, .. } = atomic;
        let place = self.expr(target);
        let Some(value) = value else { return format!("atomic_read({place})") };
        if !value.any(&|part| part == target) {
            return format!("atomic_write({place}, {})", self.expr(value));
        }
        if let Some((op, operand)) = atomic.simple_update() {
            let operand = self.expr(&operand);
            return match target.access().and_then(|access| self.tallies.get(&access.symbol)) {
                Some(tally) => format!("{tally}.add({place}, {operand})"),
                None => {
                    format!("atomic_{}({place}, {operand})", operation_name(op))
                }
            };
        }
        let old = self.namer.fresh("before");
        let parameter = self.declaration(&target.ty, &old);
        self.evaluated.push((target.clone(), old.clone()));
        let new = self.expr(value);
        self.evaluated.pop();
        self.namer.release(&old);
        format!("atomic_update({place}, [&]({parameter}) -> {} {{ return {new}; }})", self.type_name(&target.ty))
    }
}

/// The calls in a new value and, if `loads_too`, the elements that it reads.
fn costly_operands<'a>(value: &'a Expr, target: &Expr, loads_too: bool, found: &mut Vec<&'a Expr>) {
    let is_costly =
        matches!(value.kind, ExprKind::Call { .. }) || (loads_too && matches!(value.kind, ExprKind::Index { .. }));
    if is_costly && value.ty.is_scalar() && !value.any(&|part| part == target) {
        found.push(value);
    } else if value != target {
        value.operands().into_iter().for_each(|operand| costly_operands(operand, target, loads_too, found));
    }
}

/// For the operators of `Atomic::simple_update`.
fn operation_name(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Max => "max",
        BinaryOp::Min => "min",
        BinaryOp::BitAnd => "and",
        BinaryOp::BitOr => "or",
        BinaryOp::BitXor => "xor",
        _ => "add",
    }
}
