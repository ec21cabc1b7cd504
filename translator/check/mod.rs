//! Turns facts into diagnostics, one file a rule. Each rule has a page in `rules/`.

mod absent_data;
mod carried_scalar;
mod conditional_last_value;
mod dependent_nests;
mod early_exit;
mod index_collision;
mod little_parallelism;
mod loop_dependence;
mod lost_assignment;
mod missing_atomic;
mod missing_reduction;
mod missing_wait;
mod nested_vector;
mod nesting_order;
mod outside_subarray;
mod partial_copyout;
mod possibly_carried_scalar;
mod read_before_copy;
mod reduction_operator;
mod repeated_transfer;
mod routine_level;
mod running_total;
mod sequential_loop;
mod shared_temporary;
mod stale_device_data;
mod stale_host_data;
mod strided_access;
mod subarray_bounds;
mod subject;
mod unlisted_variable;
mod unprotected_read;
mod wavefront_size;

pub use sequential_loop::describe_obstacle;

use crate::analysis::Facts;
use crate::ir::{Diagnostic, Unit};
use itertools::Itertools;
use subject::Subject;

const RULES: &[fn(&Subject) -> Vec<Diagnostic>] = &[
    absent_data::check,
    carried_scalar::check,
    conditional_last_value::check,
    dependent_nests::check,
    early_exit::check,
    index_collision::check,
    little_parallelism::check,
    loop_dependence::check,
    lost_assignment::check,
    missing_atomic::check,
    missing_reduction::check,
    missing_wait::check,
    nested_vector::check,
    nesting_order::check,
    outside_subarray::check,
    partial_copyout::check,
    possibly_carried_scalar::check,
    read_before_copy::check,
    reduction_operator::check,
    repeated_transfer::check,
    routine_level::check,
    running_total::check,
    sequential_loop::check,
    shared_temporary::check,
    stale_device_data::check,
    stale_host_data::check,
    strided_access::check,
    subarray_bounds::check,
    unlisted_variable::check,
    unprotected_read::check,
    wavefront_size::check,
];

pub fn check(unit: &Unit, facts: &Facts) -> Vec<Diagnostic> {
    let subject = Subject::new(unit, facts);
    let found = RULES.iter().flat_map(|rule| rule(&subject));
    // The loops of a nest often share one cause.
    found.unique_by(|found| (found.rule, found.place.clone(), found.message.clone())).collect()
}
