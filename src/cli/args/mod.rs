//! Groups of options, and their conversions to the library's request types.

pub mod contracts;
pub mod evals;
pub mod gate;
pub mod install;
pub mod knowledge;
pub mod runner;
pub mod spec;
