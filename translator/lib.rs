//! Translates OpenACC Fortran and C into CUDA or HIP C++ kernels and host glue.
//!
//! The modules are the pipeline, in the order source, ir, front, analysis, check, plan, emit, driver.
//! Each imports only earlier ones; `docs/architecture.md` is the map.

pub mod analysis;
pub mod check;
pub mod driver;
pub mod emit;
pub mod front;
pub mod ir;
pub mod plan;
pub mod source;
