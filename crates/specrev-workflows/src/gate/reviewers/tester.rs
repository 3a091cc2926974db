//! The integration tester's verdict. The model judges what tests show; all else comes from the run.

use schemars::JsonSchema;
use serde::Deserialize;
use specrev_trace::criteria::Criterion;
use specrev_trace::{Coverage, Row, Traced, Tracer};

use super::verdict::Issue;

/// A run that fails wholesale is not listed test by test.
const MOST_FAILED_TESTS: usize = 20;

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct CriterionJudgement {
    /// The criterion's address, as listed.
    id: String,
    /// The IDs of the tests that show it, exactly as listed.
    #[serde(default)]
    tests: Vec<String>,
    /// What is lacking, if anything.
    #[serde(default)]
    note: String,
    /// Whether a test asserts the outcome that the criterion states.
    observable_assertion: bool,
    negative_case: NegativeCase,
    /// Whether each test would pass alone and in any order.
    independent: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum NegativeCase {
    Present,
    Absent,
    NotApplicable,
}

impl CriterionJudgement {
    pub(super) fn is_sound(&self) -> bool {
        self.observable_assertion && self.independent && self.negative_case != NegativeCase::Absent
    }
}

/// An answer that was shown every test must judge every criterion.
pub(super) fn validate(
    judgements: &[CriterionJudgement],
    criteria: &[Criterion],
    is_whole: bool,
) -> Result<(), String> {
    let is_known = |id: &str| criteria.iter().any(|criterion| criterion.id == id);
    if let Some(stray) = judgements.iter().find(|judgement| !is_known(&judgement.id)) {
        return Err(format!("`{}` is not the address of a criterion", stray.id));
    }
    let is_judged = |id: &str| judgements.iter().any(|judgement| judgement.id == id);
    match criteria.iter().find(|criterion| is_whole && !is_judged(&criterion.id)) {
        Some(criterion) => Err(format!("`criteria` has no entry for `{}`", criterion.id)),
        None => Ok(()),
    }
}

/// What fails the tester whatever it said. Adds the tests that it mapped to `rows`.
pub(super) fn issues(
    tracer: &Tracer,
    traced: &Traced,
    judgements: &[CriterionJudgement],
    rows: &mut [Row],
) -> Vec<Issue> {
    let detail = &traced.detail;
    let advice = match detail.output_tail.as_str() {
        "" => "make the test command run every test, and pass".to_owned(),
        tail => format!("make the test command pass; its output ends:\n{tail}"),
    };
    let mut issues: Vec<_> =
        detail.problems.iter().map(|problem| Issue::high(problem, &advice)).collect();
    for test in detail.failed_tests.iter().take(MOST_FAILED_TESTS) {
        let issue = format!("`{}` {}: {}", test.test_name, test.result, test.message);
        let advice = "fix the code; change the test only if it contradicts the spec";
        let issue = Issue::high(issue.trim_end_matches([':', ' ']), advice);
        let file = Some(test.test_file.clone()).filter(|file| !file.is_empty());
        issues.push(Issue { file, line: test.line, ..issue });
    }
    for (row, criterion) in rows.iter_mut().zip(&tracer.criteria) {
        let own: Vec<_> = judgements.iter().filter(|one| one.id == row.id).collect();
        let mut tests = row.tests.clone();
        for id in own.iter().flat_map(|one| &one.tests) {
            if tests.iter().any(|test| test.id() == *id) {
                continue;
            }
            match traced.passing_test(id) {
                Ok(test) => tests.push(test.clone()),
                Err(reason) => {
                    let issue = format!("the tester cited a test for `{}`, but {reason}", row.id);
                    let advice = "only a test that ran, passed and asserts something counts";
                    issues.push(Issue::high(issue, advice).at(criterion.location.clone()));
                }
            }
        }
        *row =
            Row { spec: row.spec.clone(), ..Row::new(criterion, tests, row.accepted_text.clone()) };
        if let Some(finding) = row.finding(criterion) {
            issues.push(Issue::high(finding.message, finding.help).at(finding.location));
        } else if let Some(lack) = lack(&own) {
            let notes: Vec<_> =
                own.iter().map(|one| one.note.trim()).filter(|note| !note.is_empty()).collect();
            let recommendation =
                if notes.is_empty() { "strengthen its tests".to_owned() } else { notes.join(" ") };
            let issue = Issue::high(format!("`{}` lacks {lack}", row.id), recommendation);
            issues.push(issue.at(criterion.location.clone()));
            row.status = Coverage::Partial;
            row.reason = Some(format!("it lacks {lack}"));
        }
    }
    issues
}

/// What a criterion's tests lack. There is a judgement from each part that held some of them.
fn lack(judgements: &[&CriterionJudgement]) -> Option<&'static str> {
    let any_case = |case| judgements.iter().any(|one| one.negative_case == case);
    if judgements.is_empty() {
        Some("the tester's judgement")
    } else if !judgements.iter().any(|one| one.observable_assertion) {
        Some("an assertion on its outcome")
    } else if any_case(NegativeCase::Absent) && !any_case(NegativeCase::Present) {
        Some("a negative case")
    } else if !judgements.iter().all(|one| one.independent) {
        Some("independent tests")
    } else {
        None
    }
}
