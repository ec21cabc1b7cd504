//! One module for each command. Its `run` gives the exit status.

pub mod check;
pub mod diff;
pub mod doctor;
pub mod explain;
pub mod manual;
pub mod rules;
pub mod translate;
pub mod verify;
pub mod wrap;
