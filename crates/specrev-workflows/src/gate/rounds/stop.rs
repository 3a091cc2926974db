//! When the gate stops, and with which status.

use specrev_project::Status;

/// How one round of tests and review ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RoundResult {
    /// The tests could not run, even after the setup steps or the fixer were tried.
    Blocked,
    AllPassed,
    SomeFailed,
}

/// The status that the gate ends with, or `None` if the findings go to the fixer.
pub(super) fn decide(
    result: RoundResult,
    round: usize,
    max_rounds: usize,
    may_fix: bool,
) -> Option<Status> {
    match result {
        RoundResult::Blocked => Some(Status::Blocked),
        RoundResult::AllPassed => Some(Status::Approved),
        RoundResult::SomeFailed if round >= max_rounds => Some(Status::Escalated),
        RoundResult::SomeFailed if may_fix => None,
        RoundResult::SomeFailed => Some(Status::Failed),
    }
}

/// Whether a fix is followed by another round. A kinder verdict on the same code would be noise,
/// but a test run may have failed for a cause outside the code.
pub(super) fn goes_on_after_fix(has_code_changed: bool, had_test_problems: bool) -> bool {
    has_code_changed || had_test_problems
}

#[cfg(test)]
mod tests {
    use super::RoundResult::{AllPassed, Blocked, SomeFailed};
    use super::*;

    #[test]
    fn only_a_failed_round_with_rounds_to_spare_is_fixed() {
        assert_eq!(decide(SomeFailed, 2, 3, true), None);
        assert_eq!(decide(SomeFailed, 2, 3, false), Some(Status::Failed));
        assert_eq!(decide(SomeFailed, 3, 3, true), Some(Status::Escalated));
        assert_eq!(decide(SomeFailed, 1, 1, false), Some(Status::Escalated));
        assert_eq!(decide(AllPassed, 3, 3, true), Some(Status::Approved));
        assert_eq!(decide(Blocked, 1, 3, true), Some(Status::Blocked));
    }

    #[test]
    fn unchanged_code_is_tried_again_only_if_its_tests_had_problems() {
        assert!(goes_on_after_fix(true, false) && goes_on_after_fix(false, true));
        assert!(!goes_on_after_fix(false, false));
    }
}
