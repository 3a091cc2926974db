//! Markdown to one spec model, the rules that read it, and the one way to quote and edit it.
//!
//! This crate does no I/O. It serves the `specrev` program; its items are not a stable API.
//!
//! Its layers are `text`, `syntax`, `spec`, `edit`, `lint`, `dialects` and `registry`. Each imports
//! only those before it, and none imports the names that are re-exported here.

mod dialects;
pub mod edit;
mod lint;
mod registry;
mod spec;
mod syntax;
#[cfg(test)]
mod testing;
mod text;

pub use dialects::hora::stage::{Hora, Stage};
pub use dialects::product_tree;
pub use lint::{
    ALL_RULES, Checked, Finding, Fix, Milestone, Rule, Search, Settings, Severity, assign_ids,
    fingerprints,
};
pub use registry::{check, check_against, leads, unread};
pub use spec::{
    Changed, Checkpoint, Covered, Dialect, Fact, IdFamilies, Item, ItemKind, Memo, Mention,
    Project, Shift, Since, Spec, Unit, UnitKind, shifted_ids,
};
pub use syntax::{Document, Heading, Scenario, Suppression, TooDeep, passage};
pub use text::{Location, Source, Span, encoding, excerpt, hash, mask, path, quote, single_spaced};
