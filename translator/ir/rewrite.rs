//! Changes to the IR that several passes make.

use super::*;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

impl Type {
    pub fn bounds_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Type::Pointer(target) => target.bounds_mut(),
            Type::Row { element, length } => length.as_deref_mut().into_iter().chain(element.bounds_mut()).collect(),
            Type::Array(array) => Arc::make_mut(array)
                .dimensions
                .iter_mut()
                .flat_map(|d| d.lower.iter_mut().chain(&mut d.upper))
                .collect(),
            _ => Vec::new(),
        }
    }
}

impl Type {
    /// Whether this is a C array, or a pointer to one, whose rows have a length that is known only at run time.
    pub fn has_variable_rows(&self, unit: &Unit) -> bool {
        let rows = self.indexed().filter(|rows| matches!(rows, Type::Row { .. }) && self.as_array().is_none());
        rows.is_some_and(|rows| rows.bounds().iter().any(|length| length.constant(unit).is_none()))
    }
}

impl Expr {
    pub fn intrinsic(name: impl Into<String>, arguments: Vec<Expr>, ty: Type, place: &Place) -> Expr {
        Expr::new(ExprKind::Intrinsic { name: name.into(), arguments }, ty, place)
    }

    /// Puts expressions in the place of variables.
    pub fn substitute(&mut self, values: &BTreeMap<SymbolId, Expr>) {
        // An array's type stays shared unless a bound may change, which includes the bounds of an array that it names.
        let is_replaced = |part: &Expr| {
            part.as_variable().is_some_and(|symbol| values.contains_key(&symbol))
                || !part.ty.is_scalar()
                || part.ty.is_pointer()
        };
        self.rewrite(&mut |part| match part.as_variable().and_then(|symbol| values.get(&symbol)) {
            Some(value) => *part = Expr { place: part.place.clone(), ..value.clone() },
            None if part.ty.bounds().into_iter().any(|bound| bound.any(&is_replaced)) => {
                part.ty.bounds_mut().into_iter().for_each(|bound| bound.substitute(values))
            }
            None => {}
        });
    }
}

impl Variable {
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let spans = self.section.iter_mut().flat_map(|span| span.first.iter_mut().chain(&mut span.last));
        std::iter::once(&mut self.base).chain(spans)
    }
}

impl LoopDirective {
    pub fn variables_mut(&mut self) -> impl Iterator<Item = &mut Variable> {
        self.private.iter_mut().chain(self.reductions.iter_mut().map(|reduction| &mut reduction.variable))
    }
}

impl Unit {
    pub fn temporary(&mut self, name: impl Into<String>, ty: Type, place: &Place) -> SymbolId {
        self.symbols.alloc(Symbol::new(name, ty, Storage::Temporary, place))
    }

    /// Puts expressions in the place of variables, also in clauses and in the bounds of what `body` declares.
    /// A loop index can only become another variable.
    pub fn substitute(&mut self, body: &mut [Stmt], values: &BTreeMap<SymbolId, Expr>) {
        walk_mut(body, &mut |stmt| {
            stmt.parts_mut().0.into_iter().for_each(|expr| expr.substitute(values));
            match &mut stmt.kind {
                StmtKind::Declare(symbol) | StmtKind::Alias { name: symbol, .. } => {
                    self.substitute_bounds(*symbol, values)
                }
                StmtKind::Loop(counted) => {
                    counted.index = values.get(&counted.index).and_then(Expr::as_variable).unwrap_or(counted.index);
                    let clauses = counted.directive.iter_mut().flat_map(LoopDirective::variables_mut);
                    clauses.flat_map(Variable::exprs_mut).for_each(|expr| expr.substitute(values));
                }
                _ => {}
            }
        });
    }

    /// Gives a copy of some statements its own variables, and renames others. Returns what stands for each old one.
    pub fn renew_variables(
        &mut self,
        body: &mut [Stmt],
        mut renamed: BTreeMap<SymbolId, SymbolId>,
    ) -> BTreeMap<SymbolId, SymbolId> {
        renamed.extend(declared_in(body).into_iter().map(|local| (local, self.copy_of(local))));
        walk_mut(body, &mut |stmt| {
            if let StmtKind::Declare(symbol) | StmtKind::Alias { name: symbol, .. } = &mut stmt.kind {
                *symbol = renamed[symbol];
            }
        });
        self.substitute(body, &self.as_values(&renamed));
        renamed
    }

    pub fn as_values(&self, renamed: &BTreeMap<SymbolId, SymbolId>) -> BTreeMap<SymbolId, Expr> {
        renamed.iter().map(|(old, new)| (*old, self.variable(*new, &self.symbols[*new].place))).collect()
    }

    pub fn copy_of(&mut self, symbol: SymbolId) -> SymbolId {
        self.symbols.alloc(Symbol { storage: Storage::Temporary, ..self.symbols[symbol].clone() })
    }

    /// Gives the loops in a copy of some statements their own identities. Returns the new one for each old one.
    pub fn renew_loops(&mut self, body: &mut [Stmt]) -> BTreeMap<LoopId, LoopId> {
        let mut renewed = BTreeMap::new();
        walk_mut(body, &mut |stmt| {
            let mut renew = |id: &mut LoopId| *id = *renewed.entry(*id).or_insert_with(|| self.new_loop());
            match &mut stmt.kind {
                StmtKind::Loop(counted) => renew(&mut counted.id),
                StmtKind::While { id, .. } => renew(id),
                StmtKind::Exit(id) | StmtKind::Cycle(id) => *id = *renewed.get(id).unwrap_or(id),
                _ => {}
            }
        });
        renewed
    }

    pub fn substitute_bounds(&mut self, symbol: SymbolId, values: &BTreeMap<SymbolId, Expr>) {
        self.symbols[symbol].ty.bounds_mut().into_iter().for_each(|bound| bound.substitute(values));
    }

    /// The bounds that a declaration, or an alias with a shape of its own, evaluates.
    pub fn bounds_set_by(&self, stmt: &Stmt) -> Vec<&Expr> {
        match stmt.kind {
            StmtKind::Declare(symbol) => self.symbols[symbol].ty.bounds(),
            StmtKind::Alias { name, .. } if self.is_reshaping(name) => self.symbols[name].ty.bounds(),
            _ => Vec::new(),
        }
    }

    /// Whether an alias is the dummy argument of an inlined routine, which lays its own bounds over its target.
    pub fn is_reshaping(&self, alias: SymbolId) -> bool {
        matches!(self.symbols[alias].storage, Storage::ReferenceParameter)
    }

    /// Every variable and constant that `body` names, those in the bounds of its declarations included.
    pub fn named(&self, body: &[Stmt]) -> BTreeSet<SymbolId> {
        let mut named = BTreeSet::new();
        walk(body, &mut |stmt| {
            let mut exprs = stmt.parts().0;
            exprs.extend(self.bounds_set_by(stmt));
            named.extend(stmt.as_loop().map(|counted| counted.index));
            exprs.into_iter().for_each(|expr| expr.add_named(&mut named));
        });
        named
    }
}

impl Expr {
    pub fn add_named(&self, named: &mut BTreeSet<SymbolId>) {
        self.walk(&mut |part| match &part.kind {
            ExprKind::Variable(symbol) => drop(named.insert(*symbol)),
            ExprKind::Convert(_) => part.ty.bounds().into_iter().for_each(|bound| bound.add_named(named)),
            _ => {}
        });
    }

    pub fn named(&self) -> BTreeSet<SymbolId> {
        let mut named = BTreeSet::new();
        self.add_named(&mut named);
        named
    }
}

/// The variables that `body` declares, at any depth.
pub fn declared_in(body: &[Stmt]) -> BTreeSet<SymbolId> {
    let mut declared = BTreeSet::new();
    walk(body, &mut |stmt| match &stmt.kind {
        StmtKind::Declare(symbol) | StmtKind::Alias { name: symbol, .. } => drop(declared.insert(*symbol)),
        StmtKind::Loop(counted) if counted.owns_index => drop(declared.insert(counted.index)),
        _ => {}
    });
    declared
}

/// The routines that `body` calls directly, in order of first call.
pub fn called_in(body: &[Stmt]) -> Vec<RoutineId> {
    let mut called = Vec::new();
    walk_exprs(body, &mut |expr| {
        if let ExprKind::Call { routine, .. } = expr.kind
            && !called.contains(&routine)
        {
            called.push(routine);
        }
    });
    called
}
