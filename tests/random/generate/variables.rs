//! New scalars and arrays, and their declarations.

use super::Generator;
use super::scope::Scope;
use crate::language::{Array, Dimension, Extent, Lines, Range, Storage, Type, Value, Variable, mentions};

impl Generator {
    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}_{}", self.names)
    }

    /// The few types that one case mixes.
    pub fn palette(&mut self) -> Vec<Type> {
        use Type::*;
        let in_c = usize::from(self.language.is_c());
        let types = [(5, Int(4)), (3, Int(8)), (1, Int(2)), (1, Int(1)), (4, Real(4)), (6, Real(8)), (2, Bool)];
        let rare = [(1, Complex(4)), (1, Complex(8))];
        let unsigned = [(in_c, Unsigned(1)), (in_c, Unsigned(2)), (2 * in_c, Unsigned(4)), (in_c, Unsigned(8))];
        let all = [&types[..], &rare, &unsigned].concat();
        (0..self.dice.between(1..=4)).map(|_| self.dice.weighted(&all)).collect()
    }

    pub fn any_type(&mut self) -> Type {
        self.dice.one_of(self.case.types.iter().copied())
    }

    pub fn variable(&mut self, stem: &str, ty: Type) -> Variable {
        let most: f64 = self.dice.one_of([12.0, 97.0, 97.0, 30011.0, 999_983.0, 4e12]);
        let range = match ty {
            _ if self.language.wraps(ty) => Range::whole(ty.largest() + 1.0),
            Type::Real(_) if self.dice.chance(if self.may_fuse { 10 } else { 60 }) => {
                Range { most: most.max(97.0), fraction: Range::ROUNDED }
            }
            Type::Real(_) | Type::Complex(_) => Range { most: most.min(999_983.0), fraction: self.dice.one_of([2, 4]) },
            _ => Range::whole(if most > ty.largest() { ty.largest().min(97.0) } else { most }),
        };
        Variable { name: self.name(stem), ty, range }
    }

    pub fn array_with(&mut self, stem: &str, ty: Type, extents: &[Extent], storage: Storage) -> Array {
        let bounds: &[_] =
            self.language.either(&[(9, (0, 0)), (1, (1, 0))], &[(6, (0, 0)), (2, (1, 1)), (2, (0, -2)), (1, (-4, -4))]);
        let dimension = |&extent| {
            let (shift, lower) = self.dice.weighted(bounds);
            Dimension { extent, shift, lower }
        };
        let dimensions = extents.iter().map(dimension).collect();
        Array { variable: self.variable(stem, ty), dimensions, storage, is_restricted: false, has_records: false }
    }

    /// An array that the case's caller fills and shows. Its dimensions are in either order.
    pub fn array(&mut self, ty: Type, extents: &[Extent]) -> Array {
        use Storage::*;
        let rows = usize::from(extents.len() == 2 && self.sizes.most(extents) < 20000.0);
        let in_c = [(8, Shaped), (5, Flat), (rows, Rows), (1, Global), (1, Member)];
        let assumed = [(3, AssumedShape(1)), (1, AssumedShape(2)), (1, AssumedShape(-1))];
        let others = [(9, Shaped), (1, Flat), (2, Allocatable), (1, Pointer), (1, Global), (1, Member)];
        let storage = self.dice.weighted(&self.language.either(in_c.to_vec(), [&assumed[..], &others].concat()));
        let mut extents = extents.to_vec();
        if self.dice.chance(25) {
            extents = self.dice.shuffled(extents);
        } else if !self.language.is_c() {
            extents.reverse();
        }
        let is_restricted = self.case.restricts && matches!(storage, Shaped | Flat);
        let has_records = storage != Rows && ty != Type::Bool && self.dice.chance(7);
        let array = self.array_with("a", ty, &extents, storage);
        self.adopt(Array { is_restricted, has_records, ..array })
    }

    pub fn any_array(&mut self, extents: &[Extent]) -> Array {
        let ty = self.any_type();
        self.array(ty, extents)
    }

    /// Three pointers into one array, which is returned. They are equal, overlap or lie apart, depending on the size.
    pub fn overlapping_arrays(&mut self, ty: Type, extents: &[Extent], range: Option<Range>) -> Array {
        (self.case.has_aliases, self.case.is_resident, self.case.has_resident_scalars) = (true, true, false);
        let extents = self.language.either(extents.to_vec(), extents.iter().rev().copied().collect());
        let mut base = self.array_with("base", ty, &extents, self.language.either(Storage::Flat, Storage::Pointer));
        base.variable.range = range.unwrap_or(base.variable.range);
        self.adopt(base.clone());
        for _ in 0..3 {
            let offsets = ["0", "0", "1", "n1 - n1 / 3 * 3", "(n1 - n1 / 2 * 2) * (n1 + 1)", "n1 / 2", "n1"];
            let storage = Storage::Alias { of: base.name().to_owned(), offset: self.dice.one_of(offsets) };
            let variable = Variable { name: self.name("p"), ..base.variable.clone() };
            self.adopt(Array { variable, storage, ..base.clone() });
        }
        base
    }

    /// Makes an array the case's, or replaces the one of its name.
    pub fn adopt(&mut self, array: Array) -> Array {
        self.case.arrays.retain(|known| known.name() != array.name());
        self.case.arrays.push(array.clone());
        array
    }

    pub fn declare_scalar(&mut self, variable: &Variable) {
        if self.case.procedure.locals.iter().all(|(name, _)| *name != variable.name) {
            self.case
                .procedure
                .locals
                .push((variable.name.clone(), self.language.declare(variable.ty, &variable.name)));
        }
    }

    /// A scalar that gets its value before the case's first region, and is shown after its last.
    pub fn result(&mut self, variable: &Variable, start: &Value) {
        self.declare_scalar(variable);
        self.case.prologue.push(self.language.assign(&variable.value(), start));
        self.case.results.push(variable.clone());
    }

    /// Declares the local variables that the body names.
    pub fn declarations(&self, body: &[String]) -> Lines {
        let named = self.case.procedure.locals.iter().filter(|(name, _)| mentions(body, name));
        named.map(|(_, declaration)| self.language.statement(declaration)).collect()
    }

    pub fn size_parameters(&self) -> Vec<(String, String)> {
        ["n1", "n2", "n3"].map(|name| (name.to_owned(), self.language.declare(Type::INT, name))).into()
    }

    pub fn extent_value(&self, extent: Extent) -> Value {
        Value::atom(extent, Type::INT, Range::whole(self.sizes.most(&[extent])))
    }

    /// The most times that a statement can run in one call of its case.
    pub fn executions(&self, scope: &Scope) -> f64 {
        scope.repeats * self.sizes.most(&scope.indices.iter().map(|index| index.extent).collect::<Vec<_>>())
    }
}
