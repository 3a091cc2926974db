//! What the reviewers see beside the diff, and how their issues are put together.

use serde_json::json;

use super::{Bench, failing, review};
use crate::shed::{assert_says, each};
use crate::trace::SPEC;

/// The change makes `fee` call `clamp`, and `bill` calls `fee`.
fn with_callers() -> Bench {
    let bench = Bench::new();
    let sandbox = &bench.sandbox;
    sandbox.write(
        "billing.py",
        "from fees import fee\n\n\ndef bill(loan):\n    return fee(loan.days_late)\n",
    );
    sandbox.write(
        "limits.py",
        "def clamp(value):\n    return min(value, 20)\n\n\ndef unrelated():\n    pass\n",
    );
    sandbox.commit("Bill");
    sandbox.edit("fees.py", "max(days, 0)", "clamp(max(days, 0))");
    bench
}

#[test]
fn reviewers_get_callers_and_definitions_and_may_look_up_more() {
    let bench = with_callers();
    let look_up = json!({"kind": "read", "path": "limits.py"});
    bench.script.answer("security-1", json!({"look_ups": [look_up]}));
    let issue = json!({"severity": "high", "file": "billing.py", "quote": "fee(loan.days_late)", "issue": "It is capped.", "recommendation": "Do not."});
    bench.script.answer(
        "security-1_turn2",
        json!({"status": "fail", "summary": "Read.", "files": ["fees.py"], "issues": [issue]}),
    );
    let report = bench.gate(&[]).ended("failed", 1);

    let first = bench.script.prompt("security-1");
    assert!(
        first.contains("fee is used at billing.py:5") && first.contains("return min(value, 20)"),
        "{first}"
    );
    assert!(
        !first.contains("unrelated")
            && bench.script.prompt("security-1_turn2").contains("unrelated")
    );
    assert_eq!(report["issues_by_file"]["billing.py"][0]["line"], 5);
}

#[test]
fn a_reviewer_who_only_ever_looks_has_not_passed() {
    let bench = with_callers();
    let answer = json!({"look_ups": [{"kind": "list"}], "status": "pass", "summary": "Fine.", "files": ["fees.py"], "issues": []});
    bench.script.answer("security", answer);
    assert_eq!(failing(&bench.gate(&[]).ended("failed", 1)), ["security-reviewer"]);
}

#[test]
fn code_that_the_config_withholds_is_not_shown_around_the_change() {
    for setting in ["code = false", "exclude = ['billing.py']"] {
        let bench = with_callers();
        bench
            .sandbox
            .write("specrev.toml", format!("{}[review]\n{setting}\n", crate::trace::CONFIG));
        bench.pass_all(&["fees.py", "specrev.toml"], &["AC-1", "AC-2"]);
        bench.gate(&[]).ended("approved", 0);
        assert!(!bench.script.prompt("security-1").contains("days_late"));
    }
}

#[test]
fn of_a_large_suite_the_tester_gets_what_bears_on_the_criteria() {
    let bench = Bench::new();
    let sandbox = &bench.sandbox;
    let filler: String =
        (0..1500).map(|n| format!("def test_shelf_{n}():\n    assert shelf({n})\n\n")).collect();
    sandbox.write("test_fees.py", format!("{}\n{filler}", sandbox.read("test_fees.py")));
    sandbox.write(
        "test_desk.py",
        format!("def test_highest_ceiling():\n    assert fee(99) == 500\n\n{filler}"),
    );
    sandbox.write("spec.md", format!("{SPEC}- AC-3: The ceiling is 500 cents.\n"));
    sandbox.git(&["add", "spec.md", "test_fees.py", "test_desk.py"]);
    sandbox.git(&["commit", "-q", "-m", "More tests"]);
    bench.pass_all(&["fees.py"], &["AC-1", "AC-2", "AC-3"]);

    let estimate = bench.gate(&["--estimate"]).ended("estimate", 0);
    assert!(estimate["estimate"]["tokens_in"]["least"].as_u64().unwrap() < 20_000, "{estimate}");
    bench.gate(&[]).ended("failed", 1);
    let prompt = bench.script.prompt("tester-1");
    for shown in ["from fees import fee", "assert fee(1) == 25", "assert fee(99) == 500"] {
        assert!(prompt.contains(shown), "{shown}: {prompt}");
    }
    assert!(!prompt.contains("shelf"));
}

#[test]
fn an_issue_that_three_reviewers_raise_is_given_once_and_another_on_its_line_apart() {
    let bench = Bench::new();
    for (role, severity, words) in [
        ("security", "medium", "Negative days are silently turned into zero."),
        (
            "architecture",
            "high",
            "A negative number of days silently becomes zero, which hides a bug.",
        ),
        ("testing", "low", "Negative days are hidden as zero."),
        ("performance", "low", "It calls a function in the hot loop."),
    ] {
        let mut answer = review("fail", severity);
        answer["issues"][0]["issue"] = words.into();
        bench.script.answer(role, answer);
    }
    let report = bench.gate(&[]).ended("failed", 1);
    let issues = &report["issues_by_file"]["fees.py"];
    assert_eq!(each(issues, "agent"), ["architecture-reviewer", "performance-reviewer"]);
    assert_eq!(each(&issues[0]["also"], "agent"), ["security-reviewer", "testing-reviewer"]);
    assert_eq!(
        (&report["total_issues"], each(&report["findings"], "severity")),
        (&json!(2), vec!["high", "low"])
    );
    assert_eq!(failing(&report).len(), 4);
}

#[test]
fn the_gate_honours_no_gap_of_the_baseline() {
    let bench = Bench::new();
    bench.sandbox.edit("test_fees.py", "covers: AC-2", "");
    bench.sandbox.run_json(&["trace", "--write-baseline"]).ended("pass", 0);
    bench.pass_all(&["fees.py", "test_fees.py"], &["AC-1", "AC-2"]);
    assert_says(
        &bench.gate(&[]).ended("failed", 1)["issues_by_file"]["spec.md"],
        "`AC-2` is missing",
    );
}

#[test]
fn a_long_plan_goes_to_the_architecture_reviewer_alone() {
    let bench = Bench::new();
    let sandbox = &bench.sandbox;
    sandbox.git(&["rm", "-q", "spec.md"]);
    sandbox.write("specs/001-fees/spec.md", SPEC);
    sandbox
        .write("specs/001-fees/plan.md", format!("# Plan\n\n{}", "Keep a ledger.\n".repeat(2000)));
    sandbox.git(&["add", "specs"]);
    sandbox.git(&["commit", "-q", "-m", "Plan"]);
    bench.gate(&[]).ended("approved", 0);
    let has_plan = |id| bench.script.prompt(id).contains("Keep a ledger.");
    assert!(has_plan("architecture-1") && !has_plan("security-1"));
    assert!(bench.script.prompt("security-1").contains("- specs/001-fees/plan.md"));
}
