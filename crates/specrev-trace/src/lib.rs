//! `trace`: acceptance criteria against the tests that really ran. It calls no model.
//!
//! This crate serves the `specrev` program; its items are not a stable API.

mod claims;
mod command;
pub mod criteria;
mod execution;
pub mod results;
pub mod suite;
mod tracer;

pub use self::claims::map;
pub use self::command::{Listing, Options, chosen_spec_notice, list, run, verify};
pub use self::execution::settings::{Flags, settings};
pub use self::execution::{Counts, Plan, runner, shell, tree};
pub use self::suite::evidence::{TestEvidence, TestResult};
pub use self::tracer::Tracer;
pub use self::tracer::evidence::{self, Freshness};
pub use self::tracer::matrix::{Coverage, Row};
pub use self::tracer::traced::{TraceDetail, Traced};
