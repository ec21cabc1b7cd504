//! Makes valid programs that have one right output, which is what they print when their directives are ignored.
//!
//! `scope.rs` has the rules that prevent races, and `language/arithmetic.rs` those that prevent overflow and rounding
//! that depends on the compiler.

mod case;
mod data;
mod dice;
mod expressions;
mod loops;
mod reductions;
mod regions;
mod renaming;
mod routines;
mod scope;
mod sections;
mod settings;
mod shapes;
mod sizes;
mod statements;
mod subscripts;
mod traps;
mod variables;

pub use dice::Part;

use crate::language::{Dialect, Language, Lines};
use regex::Regex;
use std::collections::BTreeSet;

const CASES: usize = 4;

pub struct Program {
    pub file_name: String,
    pub text: String,
    /// What can be left out.
    pub parts: Vec<Part>,
}

struct Generator {
    dice: dice::Dice,
    language: Language,
    dialect: Dialect,
    /// Whether kernels may fuse a multiplication with an addition.
    may_fuse: bool,
    names: usize,
    constant_name: Regex,
    globals: Lines,
    procedures: Lines,
    case: case::Case,
    sizes: sizes::Sizes,
}

/// Even seeds give C, and odd ones Fortran.
pub fn program(seed: u64, omitted: &BTreeSet<Part>) -> Program {
    let language = if seed.is_multiple_of(2) { Language::C } else { Language::Fortran };
    let mut dice = dice::Dice::new(seed, omitted.clone());
    let mut generator = Generator {
        language,
        dialect: if dice.chance(10) { Dialect::OpenMp } else { Dialect::OpenAcc },
        may_fuse: dice.chance(60),
        dice,
        names: 0,
        constant_name: Regex::new(r"\bnc\b").unwrap(),
        globals: Vec::new(),
        procedures: Vec::new(),
        case: Default::default(),
        sizes: Default::default(),
    };
    let header = generator.settings();
    let case = |this: &mut Generator| {
        let shape = this.any_shape();
        this.write_case(shape)
    };
    let (small, large): (Vec<Lines>, Vec<Lines>) =
        (0..CASES).filter_map(|_| generator.part(case)).map(|[small, large]| (small, large)).unzip();
    let lines = language.program(generator.globals, generator.procedures, small.concat(), large.concat());
    Program {
        file_name: format!("seed_{seed}.{}", language.either("c", "f90")),
        text: [header, lines].concat().join("\n") + "\n",
        parts: generator.dice.parts,
    }
}

impl Generator {
    /// Makes something that the program is valid without.
    fn part<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let outer = self.dice.enter()?;
        let made = make(self);
        self.dice.leave(outer);
        Some(made)
    }

    fn directive(&self, text: &str) -> String {
        self.dialect.directive(self.language, text)
    }
}
