//! Runs a workflow that asks models: its journal, its budget, and the back ends that answer. It knows
//! no workflow in particular.
//!
//! This crate serves the `specrev` program; its items are not a stable API.

mod journal;
pub mod model;
pub mod prompt;
mod run;

pub use self::journal::{Budget, Closure, PastRun, RunOptions, SUBJECT_SEPARATOR};
pub use self::run::*;
