//! `trace`: acceptance criteria against the tests that really ran. It calls no model.
//!
//! This crate serves the `specrev` program; its items are not a stable API.

mod claims;
mod command;
pub mod criteria;
mod execution;
pub mod mutation;
pub mod results;
pub mod suite;
mod tracer;

pub use self::claims::map;
pub use self::command::{Listing, Options, list, run, verify, without_criteria};
pub use self::execution::settings::{Flags, settings};
pub use self::execution::{Counts, Plan, runner, shell, tree};
pub use self::suite::evidence::{TestEvidence, TestResult};
pub use self::tracer::evidence::{self, Freshness};
pub use self::tracer::gaps::{BaselineUse, GapRules};
pub use self::tracer::matrix::{Acceptance, Coverage, Proof, Row};
pub use self::tracer::run::trace_all;
pub use self::tracer::selection::{Selection, chosen_spec_notice};
pub use self::tracer::traced::{TraceDetail, Traced};
pub use self::tracer::{Tracer, criteria_of, report};
