//! Polynomials with integer coefficients: the symbolic form of subscripts and bounds.

use std::ops::{Add, Mul, Neg, Sub};

/// An unknown integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Atom(pub u32);

/// A product of atoms, sorted. Empty for the constant term.
pub type Monomial = Vec<Atom>;

/// Terms are sorted and none is zero. Coefficients saturate, which [`Polynomial::is_tame`] detects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Polynomial(Vec<(Monomial, i128)>);

impl From<i128> for Polynomial {
    fn from(value: i128) -> Polynomial {
        Polynomial(if value == 0 { Vec::new() } else { vec![(Vec::new(), value)] })
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Polynomial {
        Polynomial(vec![(vec![atom], 1)])
    }
}

impl FromIterator<(Monomial, i128)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Monomial, i128)>>(terms: I) -> Polynomial {
        let mut terms = Vec::from_iter(terms);
        terms.iter_mut().for_each(|(monomial, _)| monomial.sort_unstable());
        terms.sort_unstable();
        terms.dedup_by(|next, kept| {
            let alike = next.0 == kept.0;
            if alike {
                kept.1 = kept.1.saturating_add(next.1);
            }
            alike
        });
        terms.retain(|(_, factor)| *factor != 0);
        Polynomial(terms)
    }
}

impl Polynomial {
    pub fn terms(&self) -> &[(Monomial, i128)] {
        &self.0
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it is small enough that one more product neither overflows nor takes long.
    pub fn is_tame(&self) -> bool {
        self.0.len() <= 32 && self.0.iter().all(|(atoms, factor)| atoms.len() <= 6 && factor.unsigned_abs() < 1 << 48)
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.0.iter().all(|(monomial, _)| monomial.is_empty()).then(|| self.0.first().map_or(0, |term| term.1))
    }

    pub fn as_atom(&self) -> Option<Atom> {
        match &self.0[..] {
            [(monomial, 1)] if monomial.len() == 1 => Some(monomial[0]),
            _ => None,
        }
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> + '_ {
        self.0.iter().flat_map(|(monomial, _)| monomial.iter().copied())
    }

    pub fn mentions(&self, atom: Atom) -> bool {
        self.atoms().any(|other| other == atom)
    }

    /// Writes this as `factor * atom + rest`; `None` if the atom has a higher power.
    pub fn split(&self, atom: Atom) -> Option<(Polynomial, Polynomial)> {
        let (mut with, without): (Vec<_>, Vec<_>) = self.0.iter().cloned().partition(|term| term.0.contains(&atom));
        for (monomial, _) in &mut with {
            let degree = monomial.len();
            monomial.retain(|other| *other != atom);
            if monomial.len() + 1 != degree {
                return None;
            }
        }
        Some((Polynomial::from_iter(with), Polynomial(without)))
    }

    pub fn rename(&self, name: impl Fn(Atom) -> Atom) -> Polynomial {
        self.0.iter().map(|(monomial, factor)| (monomial.iter().map(|atom| name(*atom)).collect(), *factor)).collect()
    }

    pub fn substitute(&self, atom: Atom, value: &Polynomial) -> Polynomial {
        if !self.mentions(atom) {
            return self.clone();
        }
        let expand = |(monomial, factor): &(Monomial, i128)| {
            let others = monomial.iter().copied().filter(|other| *other != atom).collect();
            let powers = monomial.iter().filter(|other| **other == atom);
            powers.fold(Polynomial(vec![(others, *factor)]), |product, _| &product * value).0
        };
        self.0.iter().flat_map(expand).collect()
    }

    /// A quotient and a remainder, such that `self = divisor * quotient + remainder`.
    pub fn divide(&self, divisor: &Polynomial) -> (Polynomial, Polynomial) {
        let (mut quotient, mut remainder) = (Polynomial::default(), self.clone());
        let Some((lead, lead_factor)) = divisor.0.iter().max_by_key(|(monomial, _)| (monomial.len(), monomial)) else {
            return (quotient, remainder);
        };
        let divide_term = |(monomial, factor): &(Monomial, i128)| {
            let mut rest = monomial.clone();
            for atom in lead {
                rest.remove(rest.iter().position(|other| other == atom)?);
            }
            (factor % lead_factor == 0).then(|| Polynomial(vec![(rest, factor / lead_factor)]))
        };
        while remainder.is_tame()
            && quotient.is_tame()
            && let Some(term) = remainder.0.iter().find_map(divide_term)
        {
            remainder = &remainder - &(&term * divisor);
            quotient = &quotient + &term;
        }
        (quotient, remainder)
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;
    fn add(self, other: &Polynomial) -> Polynomial {
        self.0.iter().chain(&other.0).cloned().collect()
    }
}

impl Add<i128> for &Polynomial {
    type Output = Polynomial;
    fn add(self, constant: i128) -> Polynomial {
        self + &Polynomial::from(constant)
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;
    fn neg(self) -> Polynomial {
        Polynomial(self.0.iter().map(|(monomial, factor)| (monomial.clone(), factor.saturating_neg())).collect())
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;
    fn sub(self, other: &Polynomial) -> Polynomial {
        self.0.iter().cloned().chain((-other).0).collect()
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;
    fn mul(self, other: &Polynomial) -> Polynomial {
        itertools::iproduct!(&self.0, &other.0)
            .map(|(left, right)| ([&left.0[..], &right.0[..]].concat(), left.1.saturating_mul(right.1)))
            .collect()
    }
}

impl Mul<i128> for &Polynomial {
    type Output = Polynomial;
    fn mul(self, constant: i128) -> Polynomial {
        self * &Polynomial::from(constant)
    }
}
