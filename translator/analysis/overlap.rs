//! Which variables may share storage, and where pointers come from.

use super::Symbols;
use crate::ir::{self, Aliasing, Expr, ExprKind, Language, Layout, Stmt, StmtKind, SymbolId, Type, Unit};
use std::collections::BTreeMap;

/// Whether two variables, or the targets of C pointers, may share storage on entry to a region.
pub fn may_overlap(unit: &Unit, a: SymbolId, b: SymbolId) -> bool {
    if a == b || is_part_of(unit, a, b) || is_part_of(unit, b, a) {
        return true;
    }
    let (first, second) = (&unit.symbols[a], &unit.symbols[b]);
    match (&first.aliasing, &second.aliasing) {
        (Aliasing::Equivalence(one), Aliasing::Equivalence(other)) => one == other,
        (Aliasing::Pointer, Aliasing::Pointer | Aliasing::Target) | (Aliasing::Target, Aliasing::Pointer) => {
            types_may_alias(unit, stored_type(&first.ty), stored_type(&second.ty))
        }
        _ => false,
    }
}

/// Whether `member` is a lifted member of `root`, or of a member of it.
pub fn is_part_of(unit: &Unit, member: SymbolId, root: SymbolId) -> bool {
    with_roots(unit, member).skip(1).any(|whole| whole == root)
}

/// A variable and those that it is a lifted member of.
pub fn with_roots(unit: &Unit, symbol: SymbolId) -> impl Iterator<Item = SymbolId> + '_ {
    std::iter::successors(Some(symbol), |part| unit.symbols[*part].part_of)
}

pub(super) fn stored_type(ty: &Type) -> &Type {
    ty.indexed().map_or(ty, stored_type)
}

/// Both languages forbid reaching a number through a pointer to a number of another kind.
pub(super) fn types_may_alias(unit: &Unit, a: &Type, b: &Type) -> bool {
    use Type::*;
    match (a.element(), b.element()) {
        (Char | Int(1) | Unsigned(1), _) | (_, Char | Int(1) | Unsigned(1)) if unit.language == Language::C => true,
        (Int(a) | Unsigned(a), Int(b) | Unsigned(b)) | (Real(a) | Complex(a), Real(b) | Complex(b)) => a == b,
        (Pointer(_), Pointer(_)) => true,
        (a, b) => a == b || !a.is_scalar() || !b.is_scalar(),
    }
}

/// Whether a value of this type can lead to other storage.
pub fn holds_pointer(unit: &Unit, ty: &Type) -> bool {
    match ty {
        Type::Pointer(_) => true,
        Type::Record(record) => unit.records[*record].fields.iter().any(|field| {
            let layout = field.ty.as_array().map(|array| array.layout);
            field.indirect || layout.is_some_and(|layout| layout != Layout::Explicit) || holds_pointer(unit, &field.ty)
        }),
        _ => ty.is_array() && holds_pointer(unit, ty.element()),
    }
}

/// The variable that a designator or an address starts from.
pub fn root(expr: &Expr) -> Option<SymbolId> {
    match &expr.kind {
        ExprKind::Variable(symbol) => Some(*symbol),
        ExprKind::Index { base, .. }
        | ExprKind::Member { base, .. }
        | ExprKind::Section { base, .. }
        | ExprKind::Address(base)
        | ExprKind::Convert(base) => root(base),
        ExprKind::Binary(_, left, right) if expr.ty.is_pointer() => {
            root(if left.ty.is_pointer() { left } else { right })
        }
        _ => None,
    }
}

/// What a pointer may point into.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Origin {
    pub variables: Symbols,
    /// Those of the variables whose own address is taken, so that their value is reached.
    pub addressed: Symbols,
    pub unknown: bool,
}

impl Origin {
    pub fn add(&mut self, other: &Origin) -> bool {
        let size = |origin: &Origin| (origin.variables.len(), origin.addressed.len(), origin.unknown);
        let before = size(self);
        self.variables.extend(&other.variables);
        self.addressed.extend(&other.addressed);
        self.unknown |= other.unknown;
        before != size(self)
    }

    /// The variables that a pointer expression names as its source.
    pub fn of(unit: &Unit, expr: &Expr) -> Origin {
        let mut origin = Origin::default();
        origin.collect(unit, expr);
        origin
    }

    fn collect(&mut self, unit: &Unit, expr: &Expr) {
        match &expr.kind {
            ExprKind::Variable(symbol) => _ = self.variables.insert(*symbol),
            ExprKind::Index { base, .. } | ExprKind::Member { base, .. } | ExprKind::Section { base, .. } => {
                self.collect(unit, base)
            }
            ExprKind::Address(operand) => {
                if is_value(unit, operand) {
                    self.addressed.extend(root(operand));
                }
                self.collect(unit, operand);
            }
            ExprKind::Convert(operand) if operand.ty.is_integer() => self.unknown |= operand.constant(unit).is_none(),
            ExprKind::Convert(operand) if operand.ty.is_array() && is_value(unit, operand) => {
                self.addressed.extend(root(operand));
                self.collect(unit, operand);
            }
            _ => {
                if let ExprKind::Call { routine, arguments } = &expr.kind {
                    let routine = &unit.routines[*routine];
                    self.unknown |= returns_other_storage(unit, routine);
                    // A C routine's global variables arrive by reference, so it may return their addresses.
                    for (argument, parameter) in arguments.iter().zip(&routine.parameters) {
                        let ir::Symbol { storage, aliasing, ty, .. } = &unit.symbols[*parameter];
                        let is_global =
                            matches!(storage, ir::Storage::ReferenceParameter) && unit.language == Language::C;
                        if is_global && *aliasing == Aliasing::Target && ty.indexed().is_none() {
                            self.addressed.extend(root(argument));
                            self.variables.extend(root(argument));
                        }
                    }
                }
                let sources = expr.operands().into_iter().filter(|e| e.ty.is_array() || holds_pointer(unit, &e.ty));
                sources.for_each(|operand| self.collect(unit, operand));
            }
        }
    }
}

/// Whether a routine may return a pointer that does not come from its arguments.
fn returns_other_storage(unit: &Unit, routine: &ir::Routine) -> bool {
    let mut foreign = false;
    ir::walk_exprs(&routine.body, &mut |expr| {
        let global = |symbol: SymbolId| matches!(unit.symbols[symbol].storage, ir::Storage::Global { .. });
        foreign |= expr.ty.is_pointer() && root(expr).is_none_or(global) && !matches!(expr.kind, ExprKind::Int(_));
    });
    foreign
}

/// Whether a designator lies in the value of its variable, and not in its contents.
pub(super) fn is_value(unit: &Unit, expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Variable(_) => !expr.ty.is_array(),
        ExprKind::Index { base, .. } | ExprKind::Section { base, .. } => base.ty.is_array() && is_value(unit, base),
        ExprKind::Member { base, field } => {
            let indirect = matches!(base.ty, Type::Record(record) if unit.records[record].fields[*field].indirect);
            let inline = expr.ty.as_array().is_none_or(|array| array.layout == Layout::Explicit);
            inline && !indirect && is_value(unit, base)
        }
        _ => false,
    }
}

/// For each variable that `body` stores a pointer in, all that the pointer may lead to, whatever the order of events.
pub(super) fn origins(unit: &Unit, body: &[Stmt]) -> BTreeMap<SymbolId, Origin> {
    let mut stores = Vec::new();
    ir::walk(body, &mut |stmt| match &stmt.kind {
        StmtKind::Assign { target, value } if holds_pointer(unit, &target.ty) => {
            stores.extend(root(target).map(|holder| (holder, !is_value(unit, target), Origin::of(unit, value))));
        }
        _ => {}
    });
    ir::walk_exprs(body, &mut |expr| {
        // A routine that can reach a pointer may point it at any of its arguments.
        let ExprKind::Call { arguments, .. } = &expr.kind else { return };
        let reaches_pointer = |e: &&Expr| matches!(&e.ty, Type::Pointer(target) if holds_pointer(unit, target));
        for holder in arguments.iter().filter(reaches_pointer) {
            let Some(symbol) = root(holder) else { return };
            let others = arguments.iter().filter(|other| other.ty.is_pointer() && *other != holder);
            stores.extend(others.map(|other| (symbol, true, Origin::of(unit, other))));
        }
    });
    let mut origins = BTreeMap::<SymbolId, Origin>::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (holder, through_pointer, source) in &stores {
            let mut reached = source.clone();
            source.variables.iter().filter_map(|symbol| origins.get(symbol)).for_each(|next| _ = reached.add(next));
            let mut holders = vec![*holder];
            if *through_pointer {
                holders.extend(origins.get(holder).into_iter().flat_map(|origin| &origin.addressed));
            }
            for holder in holders {
                changed |= origins.entry(holder).or_default().add(&reached);
            }
        }
    }
    origins
}
