//! The random choices. Each optional part of a program has its own stream, so leaving it out changes little else.

use fastrand::Rng;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// Names a case, a statement or an expression. It is the seed of that part's stream.
pub type Part = u64;

pub struct Dice {
    rng: Rng,
    omitted: BTreeSet<Part>,
    /// The parts that were made, each before those inside it.
    pub parts: Vec<Part>,
}

impl Dice {
    pub fn new(seed: u64, omitted: BTreeSet<Part>) -> Dice {
        Dice { rng: Rng::with_seed(seed).fork(), omitted, parts: Vec::new() }
    }

    /// Starts a part, unless it is omitted. The result goes to `leave`.
    pub fn enter(&mut self) -> Option<Rng> {
        let part = self.rng.u64(..);
        (!self.omitted.contains(&part)).then(|| {
            self.parts.push(part);
            std::mem::replace(&mut self.rng, Rng::with_seed(part))
        })
    }

    pub fn leave(&mut self, outer: Rng) {
        self.rng = outer;
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn between(&mut self, range: RangeInclusive<i32>) -> i32 {
        self.rng.i32(range)
    }

    pub fn any_of<T>(&mut self, options: impl IntoIterator<Item = T>) -> Option<T> {
        let (roll, options) = (self.rng.usize(..), Vec::from_iter(options));
        let position = roll.checked_rem(options.len())?;
        options.into_iter().nth(position)
    }

    pub fn one_of<T>(&mut self, options: impl IntoIterator<Item = T>) -> T {
        self.any_of(options).expect("there is an option")
    }

    /// Each option comes with its weight.
    pub fn weighted<T: Clone>(&mut self, options: &[(usize, T)]) -> T {
        self.one_of(options.iter().flat_map(|(weight, option)| std::iter::repeat_n(option, *weight))).clone()
    }

    pub fn shuffled<T>(&mut self, mut items: Vec<T>) -> Vec<T> {
        self.rng.shuffle(&mut items);
        items
    }
}
