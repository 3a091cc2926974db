//! What a team can tell the rules.

use std::collections::BTreeMap;

use super::{Rule, Severity};
use crate::spec::{IdFamilies, ItemKind};

/// In `select`, `extend_select` and `ignore`, this stands for every rule.
pub const ALL_RULES: &str = "all";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Settings {
    /// The rules to run in place of the default ones.
    pub select: Option<Vec<String>>,
    pub extend_select: Vec<String>,
    pub ignore: Vec<String>,
    pub severities: BTreeMap<String, Severity>,
    /// Prefixes that are IDs wherever they stand, and what they name.
    pub id_families: BTreeMap<String, ItemKind>,
    /// Prefixes that look like IDs but belong elsewhere, such as a ticket system's.
    pub foreign_families: Vec<String>,
    /// Headings that a spec must have, by the name of its dialect.
    pub required_sections: BTreeMap<String, Vec<String>>,
    pub vague_words: Vec<String>,
    pub placeholder_words: Vec<String>,
    /// Phrases that no wording rule reports.
    pub allowed_words: Vec<String>,
}

impl From<&Settings> for IdFamilies {
    fn from(settings: &Settings) -> Self {
        Self { own: settings.id_families.clone(), foreign: settings.foreign_families.clone() }
    }
}

impl Settings {
    pub fn is_enabled(&self, rule: &Rule) -> bool {
        (self.select.is_none() && rule.is_default || self.names(rule)) && !lists(&self.ignore, rule)
    }

    /// Whether the rule was asked for, and does not only run by default.
    pub(crate) fn names(&self, rule: &Rule) -> bool {
        self.select.iter().chain([&self.extend_select]).any(|names| lists(names, rule))
    }
}

fn lists(names: &[String], rule: &Rule) -> bool {
    names.iter().any(|name| name == rule.name || name == ALL_RULES)
}
