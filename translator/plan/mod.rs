//! Decides how each construct runs: its kernels, their schedules and its transfers.

mod call;

pub use call::*;

use crate::analysis::Facts;
use crate::ir::{Diagnostic, Place, Unit};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Schedule {
    /// Tuning clauses are hints.
    #[default]
    Tuned,
    AsWritten,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// An identifier for the file that is unique in its program. Link names start with it.
    pub unit_name: String,
    pub schedule: Schedule,
}

#[derive(Debug)]
pub struct Plan {
    /// The unit with the variables that planning has added.
    pub unit: Unit,
    pub glue: Vec<Glue>,
    /// What was decided and why, for `explain`.
    pub remarks: Vec<Remark>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Remark {
    /// The positions of the procedure in the unit and of the construct in the procedure.
    pub construct: (usize, usize),
    pub place: Place,
    pub topic: Topic,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Data,
    Kernel,
    ParallelLoop,
    SequentialLoop,
    Private,
    Reduction,
}

pub fn plan(_unit: &Unit, _facts: &Facts, _options: &Options) -> Plan {
    todo!()
}
