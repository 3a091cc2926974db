//! Markdown to one spec model, the rules that read it, and the one way to quote and edit it.
//!
//! This crate does no I/O. It serves the `specrev` program; its items are not a stable API.

mod check;
mod coverage;
mod dependency;
mod dialect;
mod document;
pub mod edit;
pub mod encoding;
mod facts;
mod finding;
mod fingerprint;
pub mod hash;
mod index;
pub mod mask;
pub mod passage;
pub mod path;
mod project;
pub mod quote;
mod rules;
mod scan;
mod settings;
mod shift;
mod source;
mod spec;
mod structure;
mod suppression;
mod text;
mod words;

pub use check::{Checked, Fix, check, check_against};
pub use coverage::Covered;
pub use dialect::hora::order::Milestone;
pub use dialect::hora::stage::{Hora, Stage};
pub use dialect::{Dialect, product_tree};
pub use document::{Document, Heading, TooDeep};
pub use facts::Fact;
pub use finding::{Finding, Location, Severity, assign_ids};
pub use fingerprint::fingerprints;
pub use project::{Changed, Project, Since};
pub use rules::{Memo, Rule};
pub use settings::{ALL_RULES, Settings};
pub use shift::{Shift, shifted_ids};
pub use source::{Source, Span};
pub use spec::{Item, ItemKind, Mention, Spec};
pub use structure::{Unit, UnitKind};
pub use suppression::Suppression;

/// Property tests run the same few hundred cases everywhere.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}
