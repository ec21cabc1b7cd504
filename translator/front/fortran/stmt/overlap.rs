//! Whether a store to one element of an array assignment may change what another element reads.

use super::assignment::whole_of_part;
use crate::front::fortran::Lowering;
use crate::front::fortran::expr::linear::subtract;
use crate::front::fortran::routines::callee;
use crate::ir::{Aliasing, Expr, ExprKind, Step, Stmt, SymbolId, Type, walk, walk_exprs};

/// Visits the variables and parts of variables whose values an expression reads, and its calls.
pub fn each_read<'e>(expr: &'e Expr, visit: &mut impl FnMut(&'e Expr)) {
    if expr.access().is_some() || callee(expr).is_some() {
        visit(expr);
    }
    match &expr.kind {
        ExprKind::Bound { array: inquired, .. } | ExprKind::Exists(inquired) => each_subscript_read(inquired, visit),
        _ if expr.access().is_some() => each_subscript_read(expr, visit),
        _ => expr.operands().into_iter().for_each(|operand| each_read(operand, visit)),
    }
}

fn each_subscript_read<'e>(designator: &'e Expr, visit: &mut impl FnMut(&'e Expr)) {
    if let Some((base, subscripts)) = designator.operands().split_first() {
        each_subscript_read(base, visit);
        subscripts.iter().for_each(|subscript| each_read(subscript, visit));
    }
}

/// What statements read or write, and their calls.
pub fn accesses_in(body: &[Stmt]) -> Vec<&Expr> {
    let mut all = Vec::new();
    walk(body, &mut |stmt| stmt.parts().0.into_iter().for_each(|expr| each_read(expr, &mut |read| all.push(read))));
    all
}

impl Lowering<'_> {
    /// The variable behind any associate names, and the components that lead from it to this part.
    pub fn member_path(&self, designator: &Expr) -> Option<(SymbolId, Vec<usize>)> {
        let access = designator.access()?;
        let selected = self.selectors.get(&access.symbol).and_then(|selector| self.member_path(selector));
        let (root, mut path) = selected.unwrap_or((access.symbol, Vec::new()));
        path.extend(
            access.path.iter().filter_map(|step| if let Step::Member(field) = step { Some(*field) } else { None }),
        );
        Some((root, path))
    }

    /// Whether these are, without regard to subscripts, the same part of one variable, or one holds the other.
    pub fn share_a_path(&self, left: &Expr, right: &Expr) -> bool {
        self.member_path(left).zip(self.member_path(right)).is_some_and(|((left, left_path), (right, right_path))| {
            let spans = self.common_span(left).zip(self.common_span(right)).filter(|_| left != right);
            spans.is_some_and(|(left, right)| left.overlaps(right))
                || (left == right && left_path.iter().zip(&right_path).all(|(left, right)| left == right))
        })
    }

    fn aliasing_of(&self, designator: &Expr) -> Aliasing {
        match designator.access() {
            _ if self.passes_pointer(designator) => Aliasing::Pointer,
            Some(access) => match self.selectors.get(&access.symbol) {
                Some(selector) => self.aliasing_of(selector),
                None => self.unit.symbols[access.symbol].aliasing.clone(),
            },
            None => Aliasing::None,
        }
    }

    /// Whether two parts of variables, or a part and what a call uses, may share storage.
    pub(super) fn may_overlap(&self, target: &Expr, read: &Expr) -> bool {
        if let Some(routine) = callee(read) {
            let mut overlaps = false;
            for routine in self.routines_reached(vec![routine]) {
                let own = &self.unit.routines[routine].parameters;
                walk_exprs(&self.unit.routines[routine].body, &mut |expr| {
                    overlaps |= expr
                        .as_variable()
                        .is_some_and(|symbol| !own.contains(&symbol) && self.may_overlap(target, expr));
                });
            }
            return overlaps;
        }
        let types = [target.ty.element(), read.ty.element()];
        let may_be_one_type = types[0] == types[1]
            || types.iter().any(|ty| matches!(ty, Type::Record(_) | Type::Complex(_) | Type::Text(_)));
        self.share_a_path(target, read)
            || match (self.aliasing_of(target), self.aliasing_of(read)) {
                (Aliasing::Equivalence(left), Aliasing::Equivalence(right)) => left == right,
                (Aliasing::Pointer, Aliasing::Pointer | Aliasing::Target) | (Aliasing::Target, Aliasing::Pointer) => {
                    may_be_one_type
                }
                _ => false,
            }
    }

    /// The subscripts of the two side by side, if they lead the same way through one variable.
    pub(super) fn paired_subscripts<'e>(&self, target: &'e Expr, read: &'e Expr) -> Option<Vec<(&'e Expr, &'e Expr)>> {
        let (left, right) = (target.access()?, read.access()?);
        if left.symbol != right.symbol || read.ty.is_array() {
            return None;
        }
        let (mut pairs, mut outer_differ) = (Vec::new(), false);
        for steps in left.path.iter().zip(&right.path) {
            match steps {
                (Step::Index(left), Step::Index(right)) => pairs.extend(left.iter().zip(*right)),
                (Step::Member(left), Step::Member(right)) if left == right => {
                    outer_differ |= pairs.iter().any(|(left, right)| left != right)
                }
                _ => return None,
            }
        }
        // The pointers of different elements may have one target.
        (!outer_differ || !self.passes_pointer(target)).then_some(pairs)
    }

    pub(super) fn surely_differ(&self, left: &Expr, right: &Expr) -> bool {
        self.known(&subtract(left, right)).is_some_and(|difference| difference != 0)
    }

    /// `varies` tells the subscripts that differ from one element of the assignment to another.
    pub(super) fn interferes(&self, target: &Expr, read: &Expr, varies: &impl Fn(&Expr) -> bool) -> bool {
        let target = whole_of_part(target).unwrap_or(target);
        if !self.may_overlap(target, read) {
            return false;
        }
        let Some(pairs) = self.paired_subscripts(target, read) else { return true };
        let are_fixed = |(left, right): &(&Expr, &Expr)| !varies(left) && !varies(right);
        let are_apart = pairs.iter().any(|pair| are_fixed(pair) && self.surely_differ(pair.0, pair.1));
        let follows_target = varies(read) && pairs.iter().all(|pair| pair.0 == pair.1 || are_fixed(pair));
        !are_apart && !follows_target
    }
}
