//! Whether statements may change the value of an expression, by C's rules of aliasing.

use super::super::Lowerer;
use super::super::expr::calls_routine;
use crate::ir::{self, Aliasing, Expr, ExprKind, Stmt, StmtKind, Storage, SymbolId, Type};

/// An object that is read or written.
struct Touch<'e> {
    object: &'e Expr,
    /// `None` where the path starts at a computed pointer.
    root: Option<SymbolId>,
    /// How many pointers the path follows.
    pointers: usize,
    in_union: bool,
}

pub struct Changes<'e> {
    writes: Vec<Touch<'e>>,
    indices: Vec<SymbolId>,
    /// A routine is called that may write anything that is not private.
    anything: bool,
    /// Only assignments to a scalar by its own name count.
    only_plain: bool,
}

impl Lowerer<'_> {
    fn touch<'e>(&self, object: &'e Expr) -> Touch<'e> {
        let mut touch = Touch { object, root: None, pointers: 0, in_union: false };
        let mut part = object;
        while let ExprKind::Index { base, .. } | ExprKind::Member { base, .. } = &part.kind {
            touch.pointers += usize::from(base.ty.is_pointer());
            touch.in_union |= matches!(base.ty, Type::Record(record) if self.unit.records[record].is_union);
            part = base;
        }
        Touch { root: part.as_variable(), ..touch }
    }

    pub(super) fn changes<'e>(&self, body: &'e [Stmt], only_plain: bool) -> Changes<'e> {
        let mut changes = Changes { writes: Vec::new(), indices: Vec::new(), anything: false, only_plain };
        ir::walk(body, &mut |stmt| {
            changes.anything |= stmt.parts().0.into_iter().any(|expr| self.calls_writer(expr));
            match &stmt.kind {
                StmtKind::Assign { target, .. } => changes.writes.push(self.touch(target)),
                StmtKind::Loop(counted) => changes.indices.push(counted.index),
                StmtKind::Atomic(atomic) => {
                    let updated = atomic.value.as_ref().map(|_| &atomic.target);
                    let targets = updated.into_iter().chain(atomic.capture.as_ref().map(|capture| &capture.into));
                    changes.writes.extend(targets.map(|target| self.touch(target)));
                }
                _ => {}
            }
        });
        changes
    }

    /// Whether the body of a routine may write more than its own variables, or print.
    pub(in crate::front::c) fn writes_outside(&self, body: &[Stmt]) -> bool {
        self.changes(body, false).leave_function(self)
            || ir::any_stmt(body, &|stmt| matches!(stmt.kind, StmtKind::Print { .. }))
    }

    /// Whether statements assign, by name, a scalar that an expression reads.
    pub(in crate::front::c) fn assigns_to(&self, body: &[Stmt], expr: &Expr) -> bool {
        self.changes(body, true).reach(self, expr)
    }

    fn is_global(&self, symbol: SymbolId) -> bool {
        matches!(self.unit.symbols[symbol].storage, Storage::Global { .. })
    }

    fn may_overlap(&self, one: &Touch, other: &Touch) -> bool {
        if !(one.in_union || other.in_union || may_share(one.object, other.object)) {
            return false;
        }
        // What the storage is known as: a variable, or the target of a pointer that nothing else points to.
        let known = |touch: &Touch| {
            let symbol = &self.unit.symbols[touch.root?];
            let is_target = touch.pointers == 1 && symbol.ty.is_pointer() && symbol.aliasing != Aliasing::Pointer;
            (touch.pointers == 0 || is_target).then_some((touch.root, touch.pointers))
        };
        let is_hidden = |touch: &Touch| {
            known(touch).is_some()
                && touch.root.is_some_and(|root| {
                    self.unit.symbols[root].aliasing == Aliasing::None
                        || touch.pointers == 0 && self.has(root, |info| info.is_private)
                })
        };
        match (known(one), known(other)) {
            (Some(one), Some(other)) => one == other,
            _ => !is_hidden(one) && !is_hidden(other),
        }
    }
}

/// Whether the types and the members allow two objects to overlap.
fn may_share(one: &Expr, other: &Expr) -> bool {
    if let (ExprKind::Member { base: a, field: first }, ExprKind::Member { base: b, field: second }) =
        (&one.kind, &other.kind)
        && a.ty == b.ty
    {
        return first == second;
    }
    let covers_all = |ty: &Type| !ty.is_scalar() || matches!(ty, Type::Char | Type::Int(1) | Type::Unsigned(1));
    match (&one.ty, &other.ty) {
        (Type::Int(a) | Type::Unsigned(a), Type::Int(b) | Type::Unsigned(b)) if a == b => true,
        (Type::Real(a) | Type::Complex(a), Type::Real(b) | Type::Complex(b)) => a == b,
        (a, b) => a == b || a.is_pointer() && b.is_pointer() || covers_all(a) || covers_all(b),
    }
}

impl Changes<'_> {
    fn leave_function(&self, lowerer: &Lowerer) -> bool {
        let outside = |touch: &Touch| touch.pointers > 0 || touch.root.is_none_or(|root| lowerer.is_global(root));
        self.anything || self.writes.iter().any(outside) || self.indices.iter().any(|index| lowerer.is_global(*index))
    }

    pub fn reach(&self, lowerer: &Lowerer, expr: &Expr) -> bool {
        let is_private = |touch: &Touch| {
            touch.pointers == 0
                && touch.root.is_some_and(|root| lowerer.has(root, |info| info.is_private || info.is_enumerator))
        };
        let changed = |part: &Expr| {
            if let Some(symbol) = part.as_variable().filter(|_| part.ty.is_scalar())
                && (self.indices.contains(&symbol)
                    || self.writes.iter().any(|write| write.object.as_variable() == Some(symbol)))
            {
                return true;
            }
            let is_read = matches!(part.kind, ExprKind::Variable(_) | ExprKind::Index { .. } | ExprKind::Member { .. });
            if self.only_plain || !is_read || !part.ty.is_scalar() {
                return false;
            }
            let read = lowerer.touch(part);
            let is_const = part.as_variable().is_some_and(|symbol| lowerer.has(symbol, |info| info.is_fixed));
            !is_const
                && !is_private(&read)
                && (self.anything || self.writes.iter().any(|write| lowerer.may_overlap(&read, write)))
        };
        // A routine may read whatever is not private.
        let feeds_call = !self.only_plain
            && calls_routine(expr)
            && (self.leave_function(lowerer) || !self.writes.iter().all(is_private));
        feeds_call || expr.any(&changed)
    }
}
