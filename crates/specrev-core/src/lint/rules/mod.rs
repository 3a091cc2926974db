//! The rules that serve every dialect. A rule is one file, with its explanation and tests.

mod broken_anchor;
mod count_mismatch;
mod dangling_reference;
pub(crate) mod dependency_cycle;
mod done_task_missing_file;
mod duplicate_id;
mod duplicate_text;
mod empty_section;
mod forward_dependency;
mod missing_criteria;
mod missing_file;
mod missing_name;
mod missing_outcome;
mod missing_section;
mod number_conflict;
mod numbering;
mod open_question;
mod opposite_rules;
mod placeholder;
mod shifted_id;
pub(crate) mod stray_markup;
mod term_drift;
mod uncovered_requirement;
mod unmeasurable;
pub(crate) mod unread_content;
pub(crate) mod unused_suppression;

use super::Rule;

/// The rules about what a spec says.
pub(crate) const CONTENT_RULES: &[Rule] = &[
    duplicate_id::RULE,
    dangling_reference::RULE,
    broken_anchor::RULE,
    missing_file::RULE,
    missing_section::RULE,
    dependency_cycle::RULE,
    forward_dependency::RULE,
    placeholder::RULE,
    open_question::RULE,
    stray_markup::RULE,
    unread_content::RULE,
    empty_section::RULE,
    duplicate_text::RULE,
    missing_criteria::RULE,
    missing_outcome::RULE,
    uncovered_requirement::RULE,
    done_task_missing_file::RULE,
    missing_name::RULE,
    number_conflict::RULE,
    count_mismatch::RULE,
    opposite_rules::RULE,
    unmeasurable::RULE,
    term_drift::RULE,
    numbering::RULE,
];

/// The rules about what earlier edits to a spec have left behind.
pub(crate) const UPKEEP_RULES: &[Rule] = &[shifted_id::RULE, unused_suppression::RULE];
