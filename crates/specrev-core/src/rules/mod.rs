//! The rules. A rule is one file here, with its explanation and tests, and one line in `rules!`.

#[cfg(test)]
mod any_text;
mod context;
mod memo;
mod numbered;
mod open_changes;
mod paths;
mod product_tree;
mod routing;
#[cfg(test)]
pub(crate) mod testing;

pub(crate) use self::context::{Context, Draft};
pub use self::memo::Memo;
use crate::Severity;

macro_rules! rules {
    ($($module:ident,)*) => {
        $(pub(crate) mod $module;)*
        const ALL: &[&Rule] = &[$(&$module::RULE),*];
    };
}

rules! {
    duplicate_id,
    dangling_reference,
    broken_anchor,
    missing_file,
    missing_section,
    dependency_cycle,
    forward_dependency,
    placeholder,
    open_question,
    stray_markup,
    empty_section,
    duplicate_text,
    missing_criteria,
    missing_outcome,
    uncovered_requirement,
    done_task_missing_file,
    number_conflict,
    count_mismatch,
    opposite_rules,
    unmeasurable,
    term_drift,
    numbering,
    ears_shape,
    task_waves,
    parallel_conflict,
    story_tag,
    openspec_structure,
    openspec_delta,
    openspec_archive,
    openspec_overlap,
    openspec_tasks,
    openspec_wording,
    openspec_length,
    shifted_id,
    unused_suppression,
    invalid_artifact,
    premature_phase,
    unsupported_pass,
    unseen_criteria,
    hora_sections,
    hora_feature,
    hora_listed,
    hora_id,
    hora_operation,
    hora_caller,
    hora_orphan,
    hora_version,
    hora_frozen,
    hora_unrouted,
    hora_version_criteria,
    hora_forward,
    hora_milestones,
}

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
    /// The same spec, mended.
    pub good: &'static str,
    /// Rules that say more about the same place. Where one of them reports it, this one does not.
    #[serde(skip)]
    pub(crate) yields_to: &'static [&'static str],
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
        run: |_| {},
    };

    pub fn all() -> impl Iterator<Item = &'static Self> {
        ALL.iter().copied().chain(product_tree::GROUPS.iter().copied().flatten())
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|rule| rule.name == name)
    }

    /// The rule that a mistyped name was meant to be.
    pub fn nearest(name: &str) -> Option<&'static str> {
        crate::text::nearest(name, Self::all().map(|rule| rule.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_reports_its_bad_example_and_passes_its_good_one() {
        for rule in Rule::all() {
            assert!(!rule.summary.is_empty() && !rule.explanation.is_empty(), "{}", rule.name);
            let bad = testing::findings(rule, rule.bad);
            assert!(!bad.is_empty(), "{} passes its bad example", rule.name);
            assert!(
                bad.iter().all(|finding| !finding.help.is_empty()),
                "{} has no help",
                rule.name
            );
            assert_eq!(testing::findings(rule, rule.good), [], "{}", rule.name);
        }
    }
}
