//! What a rule consists of.

use super::{Context, Severity};

#[derive(Debug, serde::Serialize)]
pub struct Rule {
    pub name: &'static str,
    /// The worst that it reports.
    pub severity: Severity,
    pub is_default: bool,
    pub has_fix: bool,
    /// The one dialect that it serves, if it does not serve all.
    pub dialect: Option<&'static str>,
    pub summary: &'static str,
    /// Why it matters, and what is left alone. Plain text with code spans.
    pub explanation: &'static str,
    /// A spec that it reports. A line `=== PATH` starts each file if there are several.
    pub bad: &'static str,
    /// The same spec, corrected.
    pub good: &'static str,
    /// More specific rules. Where one of them reports the same line, this one does not.
    #[serde(skip)]
    pub(crate) yields_to: &'static [&'static str],
    /// The reverse of `yields_to`, so that a shared rule need not name a dialect's rule.
    #[serde(skip)]
    pub(crate) overrides: &'static [&'static str],
    #[serde(skip)]
    pub(crate) run: fn(&mut Context<'_>),
}

impl Rule {
    pub(crate) const BASE: Self = Self {
        name: "",
        severity: Severity::Medium,
        is_default: true,
        has_fix: false,
        dialect: None,
        summary: "",
        explanation: "",
        bad: "",
        good: "",
        yields_to: &[],
        overrides: &[],
        run: |_| {},
    };
}
