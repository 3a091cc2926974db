use serde_json::Value;

use crate::dialects::wannabuild::records::{self, REVIEWERS, Record, TESTER, Verdict, items};
use crate::dialects::wannabuild::shape;
use crate::lint::{Context, Rule, Severity};

pub(super) const RULE: Rule = Rule {
    name: "unsupported-pass",
    severity: Severity::High,
    summary: "A WannaBuild `PASS` or approval that its own record contradicts",
    explanation: "WannaBuild's validator reads neither severities nor counts. This reports a `PASS` \
        that holds a critical or high issue; a tester's `PASS` with no tests, failed tests or an \
        uncovered criterion; and an approved review in which one of the six reviewers did not pass.",
    bad: concat!(
        "=== .wannabuild/spec/requirements.md\n# Loans\n=== .wannabuild/review/wb-security-reviewer-iter-1.json\n",
        "{\"status\": \"PASS\", \"issues\": [{\"severity\": \"critical\"}]}\n"
    ),
    good: concat!(
        "=== .wannabuild/spec/requirements.md\n# Loans\n=== .wannabuild/review/wb-security-reviewer-iter-1.json\n",
        "{\"status\": \"FAIL\", \"issues\": [{\"severity\": \"critical\"}]}\n"
    ),
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let records = records::of(context);
    for record in records.iter() {
        let mut found = Vec::new();
        for verdict in record.verdicts() {
            if verdict.value["status"] == "PASS"
                && let Some(reason) = contradiction(&verdict)
            {
                found
                    .push((format!("{}/status", verdict.pointer), format!("this `PASS` {reason}")));
            }
        }
        if record.name == "loop-state.json" {
            let without = not_passed(&records).join("`, `");
            if !without.is_empty() {
                let message = format!("the review is approved without a `PASS` from `{without}`");
                found.push(("/status".into(), message));
            }
        }
        for (pointer, message) in found {
            context
                .report_in(&record.source, shape::locate(record.source.text(), &pointer), message)
                .help("review again, as with `specrev gate`");
        }
    }
}

fn contradiction(Verdict { agent, value, .. }: &Verdict) -> Option<String> {
    let is_grave = |severity: &&str| matches!(*severity, "critical" | "high");
    if let Some(severity) =
        items(&value["issues"]).filter_map(|(_, issue)| issue["severity"].as_str()).find(is_grave)
    {
        return Some(format!("holds a {severity} issue"));
    }
    let count = |name: &str| value["test_execution"][name].as_u64();
    let is_uncovered = |(_, entry): (_, &Value)| entry["status"] != "covered";
    let total = count("total")?;
    let passed = count("passed")?;
    let reason = if *agent != TESTER {
        return None;
    } else if passed == 0 {
        "rests on no test that passed"
    } else if passed > total {
        "counts more passes than tests"
    } else if count("failed") > Some(0) || count("errored") > Some(0) {
        "counts tests that did not pass"
    } else if items(&value["coverage_map"]).any(is_uncovered)
        || items(&value["missing_criteria"]).count() > 0
    {
        "leaves a criterion uncovered"
    } else {
        return None;
    };
    Some(reason.to_owned())
}

/// The reviewers without a `PASS` in the last iteration of an approved review.
fn not_passed(records: &[Record]) -> Vec<&'static str> {
    let state = records::value_of(records, "loop-state.json");
    let last = items(&state["iterations"])
        .map(|(_, round)| round)
        .max_by_key(|round| round["iteration"].as_u64());
    let last = last.unwrap_or(&Value::Null);
    let has_passed = |agent: &str| {
        let file =
            records::value_of(records, &format!("review/{agent}-iter-{}.json", last["iteration"]));
        let verdict = last["verdicts"].get(agent).unwrap_or(file);
        // `specrev gate --override` records which failures the user accepted.
        verdict["status"] == "PASS"
            || items(&last["override"]["reviewers"]).any(|(_, name)| name == agent)
    };
    REVIEWERS
        .into_iter()
        .filter(|agent| state["status"] == "approved" && !has_passed(agent))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    fn with(name: &str, text: &str) -> Vec<String> {
        let project =
            format!("=== .wannabuild/spec/requirements.md\n# R\n=== .wannabuild/{name}\n{text}\n");
        check(&RULE, &project).into_iter().map(|finding| finding.message).collect()
    }

    #[test]
    fn a_testers_pass_needs_its_counts_and_coverage() {
        let verdict = |status: &str, passed: u8, coverage: &str| {
            let counts = format!(r#""test_execution": {{"total": 2, "passed": {passed}}}"#);
            let map = format!(r#""coverage_map": [{{"status": "{coverage}"}}]"#);
            with(
                "review/t.json",
                &format!(
                    r#"{{"agent": "wb-integration-tester", "status": {status}, {counts}, {map}}}"#
                ),
            )
        };
        verdict("\"PASS\"", 2, "covered");
        verdict("«\"PASS\"»", 0, "covered");
        verdict("«\"PASS\"»", 2, "partial");
    }

    #[test]
    fn approval_needs_all_six() {
        let state = r#"{"status": «"approved"», "iterations": [{"iteration": 1, "verdicts": {"wb-code-simplifier": {"status": "PASS"}}}]}"#;
        let message = &with("loop-state.json", state)[0];
        assert!(
            message.contains("wb-security-reviewer") && !message.contains("simplifier"),
            "{message}"
        );
    }
}
