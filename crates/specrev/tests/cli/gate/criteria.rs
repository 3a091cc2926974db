//! No review starts before the user has confirmed what it is for.

use serde_json::{Value, json};

use super::{Bench, assert_says, each};
use crate::sandbox::Outcome;
use crate::trace::SPEC;

fn unattended(bench: &Bench) -> Outcome {
    bench.sandbox.run_json(&["gate", "--model", &bench.script.model])
}

/// Starts a host's run, and gives each answer once its request is the only one waiting.
fn interview(bench: &Bench, answers: &[(&str, &str)]) -> Value {
    let first = bench.sandbox.run_json(&["gate", "--model", "host"]).json();
    answers.iter().fold(first, |waiting, (id, answer)| {
        assert_eq!(each(&waiting["requests"], "id"), [*id], "{waiting:#}");
        bench.sandbox.answer(&waiting, id, answer).json()
    })
}

#[test]
fn a_confirmation_lasts_until_the_criteria_change() {
    let bench = Bench::new();
    assert_says(&unattended(&bench).ended("needs-input", 1)["help"], "--confirm-criteria");
    assert_eq!(bench.script.calls(), [""; 0]);
    bench.gate(&[]).ended("approved", 0);
    unattended(&bench).ended("approved", 0);

    bench.sandbox.edit("spec.md", "is free", "is cheap");
    assert_says(&unattended(&bench).ended("needs-input", 1)["error"], "1 of the 2");
    bench.sandbox.edit("spec.md", "- AC-2: A return on time is cheap.\n", "");
    assert_says(
        &unattended(&bench).ended("needs-input", 1)["error"],
        "`AC-2` was confirmed and is gone",
    );
}

#[test]
fn zero_or_unfinished_criteria_cannot_be_confirmed() {
    let bench = Bench::new();
    bench.sandbox.edit("spec.md", "costs 25 cents.", "costs: TBD");
    assert_says(&bench.gate(&[]).ended("needs-input", 1)["error"], "`AC-1` is unclear");
    bench.sandbox.write("spec.md", "# Fees\n\nCharge some.\n");
    assert_says(&bench.gate(&[]).ended("needs-input", 1)["error"], "no acceptance criteria");
}

#[test]
fn criteria_are_settled_singly_and_the_users_words_go_in_the_spec() {
    let bench = Bench::new();
    assert_eq!(
        interview(&bench, &[("criterion-1", "No, not that one at all")])["status"],
        "needs-input"
    );
    assert_eq!(bench.sandbox.read("spec.md"), SPEC);

    let waiting = interview(
        &bench,
        &[
            ("criterion-1", "Each late day costs 25 cents."),
            ("criterion-1-wording", "2"),
            ("criterion-2", "yes"),
        ],
    );
    assert_eq!(each(&waiting["requests"], "id").len(), 6);
    assert_eq!(bench.sandbox.read("spec.md"), SPEC.replace("A late day", "Each late day"));
}

#[test]
fn a_remark_never_becomes_a_criterion() {
    let remark = ("criterion-1", "Looks good to me");
    for (choice, status) in
        [("1", "waiting"), ("yes", "needs-input"), ("Fine by me, really", "needs-input")]
    {
        let bench = Bench::new();
        let mut answers = vec![remark, ("criterion-1-wording", choice)];
        answers.extend((choice == "1").then_some(("criterion-2", "yes")));
        assert_eq!(interview(&bench, &answers)["status"], status);
        assert_eq!(bench.sandbox.read("spec.md"), SPEC);
    }

    let bench = Bench::new();
    bench.sandbox.write("spec.md", "# Fees\n");
    let drafts = json!({"criteria": ["A late day costs 25 cents."]}).to_string();
    let rest = [("criterion-1-wording", "1"), ("criterion-2", "There are no more")];
    interview(&bench, &[&[("drafts-1", &*drafts), remark], &rest[..]].concat());
    assert!(bench.sandbox.read("spec.md").ends_with("- AC-1: A late day costs 25 cents.\n"));
}

#[test]
fn a_rewording_that_would_break_the_markup_is_refused() {
    let bench = Bench::new();
    let typed = ("criterion-1", "A late day costs 25 cents <!-- or more");
    let report = interview(&bench, &[typed, ("criterion-1-wording", "2"), ("criterion-2", "yes")]);
    assert_says(&report["error"], "unbalanced");
    assert_eq!(bench.sandbox.read("spec.md"), SPEC);
}

#[test]
fn an_unclear_criterion_gets_a_suggested_default() {
    let bench = Bench::new();
    bench.sandbox.edit("spec.md", "is free.", "costs: TBD");
    let suggestion = json!({"criteria": ["A return on time is free."]}).to_string();
    let waiting = interview(
        &bench,
        &[("criterion-1", "2"), ("rewording-2", &suggestion), ("criterion-2", "1")],
    );
    assert_eq!(each(&waiting["requests"], "id").len(), 6);
    assert_eq!(bench.sandbox.read("spec.md"), SPEC);
}

#[test]
fn with_no_spec_the_interview_writes_one() {
    let bench = Bench::new();
    bench.sandbox.git(&["rm", "-q", "spec.md"]);
    assert_says(&bench.gate(&[]).ended("needs-input", 1)["error"], "there is no spec");

    let drafts =
        json!({"criteria": ["A late day costs 25 cents.", "Fees are logged."]}).to_string();
    let answers = [
        ("drafts-1", &*drafts),
        ("criterion-1", "Confirm"),
        ("criterion-2", "Leave it out"),
        ("criterion-3", "A return on time is free."),
        ("criterion-4", "There are no more"),
    ];
    let waiting = interview(&bench, &answers);
    assert_eq!(bench.sandbox.read("spec.md"), SPEC.replace("# Fees", "# Spec"));
    bench.pass_all(&["fees.py", "spec.md"], &["AC-1", "AC-2"]);
    bench.answer_reviewers(&waiting).ended("approved", 0);
}

#[test]
fn a_spec_that_was_read_only_in_part_is_refused_before_any_call() {
    let bench = Bench::new();
    let hidden =
        "\n<!-- later\n\n## More acceptance criteria\n\n- AC-3: A lost tool is paid for.\n";
    bench.sandbox.write("spec.md", format!("{SPEC}{hidden}"));
    assert_says(&bench.gate(&[]).ended("needs-input", 1)["error"], "was not read, at spec.md:8");
    assert_eq!(bench.script.calls(), [""; 0]);
}
