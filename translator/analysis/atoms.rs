//! The unknowns of a trace: what each one stands for, and in which loops it changes.

use super::polynomial::{Atom, Polynomial};
use super::solver::{Constraint, implies};
use crate::ir::{BinaryOp, Bound, SymbolId, Type};
use itertools::Itertools;
use std::collections::HashMap;

/// Marks the copy of an atom that belongs to a second iteration.
const OTHER: u32 = 1 << 30;

/// What an atom is a function of, besides its operands. Equal functions of equal operands are one atom.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// The value of a variable on entry.
    Entry(SymbolId),
    Bound(Bound, SymbolId, usize),
    Load(SymbolId),
    Exists(SymbolId),
    /// Of integers, with no overflow.
    Integer(BinaryOp),
    /// A quotient of an integer that is not negative and a positive constant.
    Quotient,
    Binary(BinaryOp, Kind),
    Convert(Kind),
    Named(String, Kind),
    Select,
    /// Equal to no other atom.
    Fresh,
    /// A loop's index or counter.
    Index,
}

/// A scalar type, as a key.
pub type Kind = (std::mem::Discriminant<Type>, u8);

pub fn kind(ty: &Type) -> Kind {
    use Type::*;
    let bytes =
        if let Logical(bytes) | Int(bytes) | Unsigned(bytes) | Real(bytes) | Complex(bytes) = ty { *bytes } else { 0 };
    (std::mem::discriminant(ty), bytes)
}

/// The loops in which a value changes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Variation {
    /// The innermost one, counted in the trace's scopes.
    pub scope: usize,
    /// One bit for each depth of nesting.
    pub depths: u64,
}

#[derive(Debug)]
pub struct Meaning {
    pub function: Function,
    pub operands: Vec<Polynomial>,
    pub variation: Variation,
    /// What always holds of it.
    pub facts: Vec<Constraint>,
    /// For a truth value, what follows when it is false and when it is true.
    pub cases: [Option<Vec<Constraint>>; 2],
}

#[derive(Debug, Default)]
pub struct Atoms {
    meanings: Vec<Meaning>,
    known: HashMap<(Function, Vec<Polynomial>), Atom>,
}

impl Atom {
    pub fn other(self) -> Atom {
        Atom(self.0 | OTHER)
    }

    pub fn is_other(self) -> bool {
        self.0 & OTHER != 0
    }
}

impl std::ops::Index<Atom> for Atoms {
    type Output = Meaning;
    fn index(&self, atom: Atom) -> &Meaning {
        &self.meanings[(atom.0 & !OTHER) as usize]
    }
}

impl std::ops::IndexMut<Atom> for Atoms {
    fn index_mut(&mut self, atom: Atom) -> &mut Meaning {
        &mut self.meanings[(atom.0 & !OTHER) as usize]
    }
}

impl Atoms {
    pub fn fresh(&mut self, function: Function, variation: Variation) -> Atom {
        self.meanings.push(Meaning {
            function,
            operands: Vec::new(),
            variation,
            facts: Vec::new(),
            cases: [None, None],
        });
        Atom(self.meanings.len() as u32 - 1)
    }

    pub fn apply(&mut self, function: Function, operands: Vec<Polynomial>) -> Atom {
        let key = (function, operands);
        if let Some(atom) = self.known.get(&key) {
            return *atom;
        }
        let atom = self.fresh(key.0.clone(), self.variation(&key.1));
        self[atom].operands = key.1.clone();
        self.known.insert(key, atom);
        atom
    }

    pub fn variation<'a>(&self, values: impl IntoIterator<Item = &'a Polynomial>) -> Variation {
        let parts = values.into_iter().flat_map(Polynomial::atoms).map(|atom| self[atom].variation);
        parts.fold(Variation::default(), |all, part| Variation {
            scope: all.scope.max(part.scope),
            depths: all.depths | part.depths,
        })
    }

    /// Whether an atom that is used inside a loop may change there.
    pub fn varies(&self, atom: Atom, scope: usize) -> bool {
        self[atom].variation.scope >= scope
    }

    pub fn is_invariant(&self, value: &Polynomial, scope: usize) -> bool {
        value.atoms().all(|atom| !self.varies(atom, scope))
    }

    /// The same value in another iteration of a loop.
    pub fn in_other_iteration(&self, value: &Polynomial, scope: usize) -> Polynomial {
        value.rename(|atom| if self.varies(atom, scope) { atom.other() } else { atom })
    }

    /// Whether constraints alone decide which values it takes.
    pub fn is_exact(&self, atom: Atom) -> bool {
        match self[atom].function {
            Function::Index => true,
            Function::Quotient => self[atom].operands[0].atoms().any(|operand| self.is_exact(operand)),
            _ => false,
        }
    }

    /// Adds what is known of each atom in a system. The other iteration's atoms are those of `scope`.
    pub fn add_facts(&self, system: &mut Vec<Constraint>, scope: usize) {
        let mut done = Vec::new();
        let mut next = 0;
        while let Some(constraint) = system.get(next) {
            let atoms = Vec::from_iter(constraint.value.atoms().filter(|atom| !self[*atom].facts.is_empty()));
            for atom in atoms {
                if done.contains(&atom) {
                    continue;
                }
                done.push(atom);
                let rename = |value: &Polynomial| {
                    self.in_other_iteration(value, if atom.is_other() { scope } else { usize::MAX })
                };
                system.extend(self[atom].facts.iter().map(|fact| fact.map(rename)));
            }
            next += 1;
        }
    }

    /// Adds that a quotient is rounded down, wherever the system shows that it is positive.
    pub fn sharpen_quotients(&self, system: &mut Vec<Constraint>, scope: usize) {
        let is_loose =
            |atom: &Atom| self[*atom].function == Function::Integer(BinaryOp::Divide) && !self[*atom].facts.is_empty();
        let quotients = system.iter().flat_map(|known| known.value.atoms()).filter(is_loose).unique().collect_vec();
        for quotient in quotients {
            if implies(system, &Constraint::less(&0.into(), &quotient.into())) {
                let [dividend, divisor] = [0, 1].map(|position| &self[quotient].operands[position]);
                let dividend = self.in_other_iteration(dividend, if quotient.is_other() { scope } else { usize::MAX });
                system.push(Constraint::at_most(&(divisor * &Polynomial::from(quotient)), &dividend));
            }
        }
    }

    /// What follows from a truth value, which is zero or one.
    pub fn consequences(&self, truth: &Polynomial, holds: bool) -> Vec<Constraint> {
        let opposite = &-truth + 1;
        let known = [(truth, holds), (&opposite, !holds)]
            .into_iter()
            .find_map(|(value, holds)| self[value.as_atom()?].cases[usize::from(holds)].clone());
        known.unwrap_or_else(|| vec![Constraint::less(&0.into(), if holds { truth } else { &opposite })])
    }
}
