//! A project on disk: its config, its specs, its history and what specrev stores in it. Nothing here
//! knows of models.
//!
//! This crate serves the `specrev` program; its items are not a stable API.

pub mod check;
pub mod codebase;
pub mod config;
pub mod editor;
pub mod files;
pub mod load;
pub mod outbound;
pub mod process;
mod report;
pub mod snapshot;
pub mod store;

use regex::Regex;

pub use self::report::{Failure, NextStep, Report, SpecSummary, Status, markdown, paths};

/// For patterns written in specrev's own source, which its tests compile.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}
