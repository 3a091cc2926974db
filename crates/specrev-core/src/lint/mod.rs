//! Findings, how rules run, and the rules that serve every dialect.

mod anchors;
mod check;
pub(crate) mod code_names;
mod context;
mod finding;
mod fingerprint;
pub(crate) mod history;
pub(crate) mod paths;
mod rule;
pub(crate) mod rules;
mod settings;
mod site;

pub(crate) use self::check::check;
pub use self::check::{Checked, Fix};
pub(crate) use self::context::{Context, DraftFinding};
pub use self::finding::{Finding, Milestone, Search, Severity, assign_ids};
pub use self::fingerprint::fingerprints;
pub use self::rule::Rule;
pub use self::settings::{ALL_RULES, Settings};
