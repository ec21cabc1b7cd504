//! Decides systems of integer constraints, by Fourier-Motzkin elimination with the Omega test's exact equalities.
//!
//! A product of atoms counts as one more unknown. Every answer errs on the side that its name promises.

use super::polynomial::{Atom, Monomial, Polynomial};
use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    NotNegative,
    Zero,
    NotZero,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub value: Polynomial,
    pub relation: Relation,
}

impl Constraint {
    pub fn at_most(small: &Polynomial, large: &Polynomial) -> Constraint {
        Constraint { value: large - small, relation: Relation::NotNegative }
    }

    pub fn less(small: &Polynomial, large: &Polynomial) -> Constraint {
        Constraint::at_most(&(small + 1), large)
    }

    pub fn equal(left: &Polynomial, right: &Polynomial) -> Constraint {
        Constraint::zero(left - right)
    }

    pub fn zero(value: Polynomial) -> Constraint {
        Constraint { value, relation: Relation::Zero }
    }

    pub fn negated(&self) -> Constraint {
        match self.relation {
            Relation::NotNegative => Constraint::less(&self.value, &0.into()),
            Relation::Zero => Constraint { value: self.value.clone(), relation: Relation::NotZero },
            Relation::NotZero => Constraint::zero(self.value.clone()),
        }
    }

    pub fn map(&self, change: impl Fn(&Polynomial) -> Polynomial) -> Constraint {
        Constraint { value: change(&self.value), relation: self.relation }
    }

    /// Its truth, if it has no unknowns.
    pub fn decided(&self) -> Option<bool> {
        self.value.as_constant().map(|value| match self.relation {
            Relation::NotNegative => value >= 0,
            Relation::Zero => value == 0,
            Relation::NotZero => value != 0,
        })
    }
}

/// False only if no integers satisfy all the constraints.
pub fn may_hold(system: &[Constraint]) -> bool {
    if system.iter().any(|constraint| constraint.decided() == Some(false)) {
        return false;
    }
    let Some(matrix) = Matrix::new(system, &|_| true) else { return true };
    matrix.cases().any(|case| !matches!(case.eliminate(Shadow::Real), Err(Stop::Empty)))
}

/// True only if `system` implies `claim`.
pub fn implies(system: &[Constraint], claim: &Constraint) -> bool {
    claim.decided() == Some(true) || system.contains(claim) || !may_hold(&[system, &[claim.negated()]].concat())
}

/// True only if some values of the `chosen` atoms satisfy `system`, whatever values of the other atoms satisfy
/// `premise`; except that sizes may have to be up to `slack` larger than the premise promises.
pub fn must_hold(system: &[Constraint], premise: &[Constraint], slack: i128, chosen: &dyn Fn(Atom) -> bool) -> bool {
    let monomials = system.iter().flat_map(|constraint| constraint.value.terms());
    if monomials.into_iter().any(|(atoms, _)| atoms.len() > 1 && atoms.iter().any(|atom| chosen(*atom))) {
        return false;
    }
    // What the premise says of the other atoms needs no proof.
    let open = |c: &&Constraint| c.value.atoms().any(chosen) || !premise.contains(c);
    let system = system.iter().filter(open).cloned().collect_vec();
    let Some(matrix) = Matrix::new(&system, &|atoms| atoms.len() == 1 && chosen(atoms[0])) else { return false };
    let follows = |need: &Constraint| {
        let slack = if need.relation == Relation::NotNegative { slack } else { 0 };
        implies(premise, &need.map(|value| value + slack))
    };
    matrix.unequal.len() <= MOST_SPLITS
        && matrix.cases().filter_map(|case| case.eliminate(Shadow::Dark).ok()).any(|rest| {
            let needs = rest.constraints(&matrix.columns);
            needs.iter().all(follows) && may_hold(&[premise, &needs].concat())
        })
}

const MOST_SPLITS: usize = 4;
const MOST_ROWS: usize = 400;

/// The constant term comes first, then the unknowns that stay, then those that are eliminated.
type Row = Vec<i64>;

struct Matrix<'a> {
    columns: Vec<&'a [Atom]>,
    system: System,
    unequal: Vec<Row>,
}

#[derive(Clone)]
struct System {
    /// The first column to eliminate.
    first: usize,
    zero: Vec<Row>,
    not_negative: Vec<Row>,
}

#[derive(Clone, Copy, PartialEq)]
enum Shadow {
    /// Keeps every solution, and perhaps more.
    Real,
    /// Keeps only solutions, though perhaps not all.
    Dark,
}

enum Stop {
    Empty,
    TooHard,
}

impl<'a> Matrix<'a> {
    fn new(constraints: &'a [Constraint], eliminated: &dyn Fn(&[Atom]) -> bool) -> Option<Matrix<'a>> {
        let key = |atoms: &'a [Atom]| (!atoms.is_empty() && eliminated(atoms), atoms);
        let monomials = constraints.iter().flat_map(|c| c.value.terms()).map(|(atoms, _)| &atoms[..]);
        let keys = monomials.chain([&[][..]]).map(key).sorted_unstable().dedup().collect_vec();
        let first = keys.partition_point(|(eliminated, _)| !eliminated);
        let system = System { first, zero: Vec::new(), not_negative: Vec::new() };
        let mut matrix = Matrix { columns: keys.iter().map(|key| key.1).collect(), system, unequal: Vec::new() };
        for constraint in constraints.iter().filter(|constraint| constraint.decided() != Some(true)) {
            let mut row = vec![0; keys.len()];
            for (atoms, factor) in constraint.value.terms() {
                row[keys.binary_search(&key(atoms)).ok()?] = small(*factor).ok()?;
            }
            match constraint.relation {
                Relation::NotNegative => matrix.system.not_negative.push(row),
                Relation::Zero => matrix.system.zero.push(row),
                Relation::NotZero if matrix.unequal.contains(&row) => {}
                Relation::NotZero => matrix.unequal.push(row),
            }
        }
        Some(matrix)
    }

    /// One system for each choice of signs of the last few values that are not zero.
    fn cases(&self) -> impl Iterator<Item = System> {
        let split = self.unequal.iter().rev().take(MOST_SPLITS);
        (0..1 << split.len()).map(move |signs| {
            let mut case = self.system.clone();
            for (bit, row) in split.clone().enumerate() {
                let sign = if signs >> bit & 1 == 0 { 1 } else { -1 };
                let mut row: Row = row.iter().map(|factor| sign * factor).collect();
                row[0] -= 1;
                case.not_negative.push(row);
            }
            case
        })
    }
}

fn small(value: i128) -> Result<i64, Stop> {
    if value.unsigned_abs() < 1 << 62 { Ok(value as i64) } else { Err(Stop::TooHard) }
}

fn combine(left_factor: i64, left: &Row, right_factor: i64, right: &Row) -> Result<Row, Stop> {
    let product = |a: i64, b: i64| i128::from(a) * i128::from(b);
    left.iter().zip(right).map(|(a, b)| small(product(left_factor, *a) + product(right_factor, *b))).collect()
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// Divides by the common factor of the unknowns, rounding the constant down. Returns that factor.
fn reduce(row: &mut Row) -> i64 {
    let common = row[1..].iter().fold(0, |common, factor| gcd(*factor, common));
    if common > 1 {
        row.iter_mut().for_each(|factor| *factor = factor.div_euclid(common));
    }
    common
}

impl System {
    fn eliminate(mut self, shadow: Shadow) -> Result<System, Stop> {
        self.solve_equalities()?;
        loop {
            self.tidy()?;
            let width = self.not_negative.first().map_or(0, Vec::len);
            let cost = |column: usize| {
                let factors = || self.not_negative.iter().map(|row| row[column]);
                let (lower, upper) = (factors().filter(|f| *f > 0).count(), factors().filter(|f| *f < 0).count());
                let inexact = factors().any(|f| f > 1) && factors().any(|f| f < -1);
                (lower + upper > 0).then_some((inexact, lower * upper, column))
            };
            let Some((_, new_rows, column)) = (self.first..width).filter_map(cost).min() else { return Ok(self) };
            if new_rows > MOST_ROWS {
                return Err(Stop::TooHard);
            }
            let (bounds, mut rest): (Vec<Row>, Vec<Row>) = self.not_negative.into_iter().partition(|r| r[column] != 0);
            for lower in bounds.iter().filter(|row| row[column] > 0) {
                for upper in bounds.iter().filter(|row| row[column] < 0) {
                    let (a, b) = (lower[column], -upper[column]);
                    let mut row = combine(b, lower, a, upper)?;
                    if shadow == Shadow::Dark {
                        row[0] = small(i128::from(row[0]) - i128::from(a - 1) * i128::from(b - 1))?;
                    }
                    rest.push(row);
                }
            }
            self.not_negative = rest;
        }
    }

    /// Removes one unknown with each equality, after Euclid's algorithm on the columns has given it a factor of one.
    fn solve_equalities(&mut self) -> Result<(), Stop> {
        let mut kept = Vec::new();
        while let Some(mut row) = self.zero.pop() {
            let constant = row[0];
            let common = reduce(&mut row);
            if constant != 0 && (common == 0 || constant % common != 0) {
                return Err(Stop::Empty);
            }
            let present = (self.first..row.len()).filter(|column| row[*column] != 0).collect_vec();
            let Some(pivot) = present.iter().copied().min_by_key(|column| row[*column].abs()) else {
                kept.extend((common != 0).then_some(row));
                continue;
            };
            let mut change = row.clone();
            let sign = if row[pivot].abs() == 1 {
                row[pivot]
            } else if present.len() > 1 {
                change.iter_mut().enumerate().for_each(|(column, factor)| {
                    *factor = if column < self.first || column == pivot { 0 } else { *factor / row[pivot] };
                });
                self.zero.push(row);
                1
            } else {
                return Err(Stop::TooHard);
            };
            for other in self.zero.iter_mut().chain(&mut self.not_negative).filter(|other| other[pivot] != 0) {
                *other = combine(1, other, -sign * other[pivot], &change)?;
            }
        }
        self.zero = kept;
        Ok(())
    }

    /// Tightens each inequality and keeps only the strongest of parallel ones.
    fn tidy(&mut self) -> Result<(), Stop> {
        let mut contradiction = false;
        self.not_negative.retain_mut(|row| {
            let has_unknowns = reduce(row) != 0;
            contradiction |= !has_unknowns && row[0] < 0;
            has_unknowns
        });
        self.not_negative.sort_unstable_by(|a, b| (&a[1..], a[0]).cmp(&(&b[1..], b[0])));
        self.not_negative.dedup_by(|weaker, kept| weaker[1..] == kept[1..]);
        if contradiction { Err(Stop::Empty) } else { Ok(()) }
    }

    fn constraints(&self, columns: &[&[Atom]]) -> Vec<Constraint> {
        let rebuild = |relation: Relation| {
            move |row: &Row| {
                let terms = columns.iter().zip(row).map(|(atoms, f)| (Monomial::from(*atoms), i128::from(*f)));
                Constraint { value: terms.collect(), relation }
            }
        };
        let equalities = self.zero.iter().map(rebuild(Relation::Zero));
        equalities.chain(self.not_negative.iter().map(rebuild(Relation::NotNegative))).collect()
    }
}
