//! Prints plans as text: the kernel file, and the edited host file with its interfaces.

pub mod host;

use crate::plan::Plan;
use crate::source::Place;
use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Options {
    /// As in [`crate::plan::Options`]. The interfaces are `<unit_name>_kernels.f90` or `.h`.
    pub unit_name: String,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// People keep the output, so it must fail to build once a macro or constant that it holds has changed.
    Keep,
    /// The output is compiled at once, so line markers lead back to the original.
    Compile,
}

/// The C++ file of one unit.
#[derive(Clone, Debug)]
pub struct KernelFile {
    pub text: String,
    /// If not, a plain C++ compiler can build the file for any target.
    pub has_kernels: bool,
    /// The lines of `text`, counted from 0, that belong to each construct.
    pub constructs: Vec<((usize, usize), Range<usize>)>,
    /// For each line of `text`, the statement that it comes from.
    pub origins: Vec<Option<Place>>,
}

pub fn kernel_file(_plan: &Plan, _options: &Options) -> KernelFile {
    todo!()
}
