//! Files, processes and the cache.

pub mod cache;
pub mod files;
pub mod tool;
