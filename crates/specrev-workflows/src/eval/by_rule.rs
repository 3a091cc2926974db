//! Judging without a model: the right kind of rule, at the right place.

use super::case::Defect;
use crate::judge::Claim;

/// The rules that report each kind of defect. A kind that is itself a rule's name is not listed.
const RULES: &[(&str, &[&str])] = &[
    ("broken-link", &["broken-anchor", "missing-file"]),
    ("contradiction", &["opposite-rules", "number-conflict"]),
    ("count-mismatch", &["number-conflict"]),
    ("dangling-ref", &["dangling-reference", "missing-file", "missing-section"]),
    ("duplicate-id", &["duplicate-text"]),
    ("omission", &["missing-criteria", "missing-outcome", "empty-section"]),
    ("other", &["numbering", "stray-markup", "dependency-cycle", "forward-dependency"]),
    ("placeholder", &["open-question"]),
    ("uncovered", &["uncovered-requirement"]),
    ("vague", &["unmeasurable"]),
];

pub(super) fn reports(claim: &Claim, defect: &Defect) -> bool {
    let is_listed =
        |(kind, rules): &(&str, &[&str])| *kind == defect.kind && rules.contains(&&*claim.rule);
    let is_reported = |(file, first, last): (&str, usize, usize)| {
        let mut places = claim.places.iter();
        places.any(|place| place.file == file && place.line <= last && first <= place.end_line)
    };
    (claim.rule == defect.kind || RULES.iter().any(is_listed)) && defect.places().any(is_reported)
}
