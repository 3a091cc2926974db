//! Questions for the owner: recorded, passed to a host, and answered late.

use serde_json::{Value, json};

use crate::shed::*;

/// Round 1 fixes one finding and asks about the fee. An answer is written in as two euros.
fn asking() -> Shed {
    let shed = Shed::new();
    let decisions = [ask("f1", "What is the fee?"), apply("f2", "for ever", "for a year")];
    shed.round(1, &[fee("high"), retention("high")], &decisions).then_clean();
    shed.model.answer("author", decide(&[apply("f1", "a fee", "two euros")]));
    shed
}

#[test]
fn with_nobody_to_ask_it_is_recorded_and_a_late_answer_is_written_in() {
    let shed = asking();
    let report = shed.run("revise", &[]).ended("needs-input", 1);
    let question = &report["questions"][0];
    assert_eq!(
        (&question["id"], &question["status"], &question["options"]),
        (&json!("q1"), &json!("open"), &json!(["One euro", "Two euros"]))
    );
    assert!(shed.model.prompt("r2-reviewer").contains("q1: What is the fee?"));

    shed.sandbox.commit("Other work");
    let report = shed.sandbox.run_json(&["resume", "--answer", "q1=2"]).ended("clean", 0);
    assert_eq!(report["questions"][0]["status"], "answered");
    assert!(shed.model.prompt("late1-answers").contains("The owner answered: Two euros"));
    assert!(shed.model.prompt("r3-reviewer").contains("costs two euros"));
    assert_eq!((shed.log().len(), shed.model.calls().len()), (3, 5));
}

#[test]
fn a_round_of_nothing_but_questions_needs_input() {
    let shed = Shed::new();
    shed.round(1, &[fee("medium")], &[ask("f1", "What is the fee?")]);
    shed.run("revise", &[]).ended("needs-input", 1);
    assert_eq!((shed.spec(), shed.model.calls().len()), (SPEC.to_owned(), 2));
}

#[test]
fn a_question_on_a_low_finding_does_not_block() {
    let shed = Shed::new();
    shed.round(1, &[fee("low")], &[ask("f1", "What is the fee?")]).then_clean();
    assert_eq!(each(&shed.run("revise", &[]).ended("clean", 0)["questions"], "status"), ["open"]);
}

#[test]
fn an_answer_that_cannot_be_written_in_still_needs_input() {
    let shed = asking();
    shed.model.answer("author", decide(&[apply("f1", "no such words", "two euros")]));
    shed.run("revise", &[]).ended("needs-input", 1);
    let report = shed.sandbox.run_json(&["resume", "--answer", "q1=Two"]).ended("needs-input", 1);
    assert_eq!(each(&report["questions"], "status"), ["not-written"]);
}

/// Starts a run in which the scripted model reviews and edits, and a host hears the questions.
pub(super) fn hosted(shed: &Shed, flags: &[&str]) -> Value {
    let flags = [&["--role-model", "quoter=host"], flags].concat();
    shed.run("revise", &flags).ended("waiting", 3)
}

#[test]
fn a_host_is_asked_and_the_answer_joins_the_round() {
    let shed = asking();
    let waiting = hosted(&shed, &[]);
    assert_eq!(each(&waiting["requests"], "role"), ["user"]);
    assert_says(&waiting["requests"][0]["prompt"], "2. Two euros");
    assert_says(
        &shed.sandbox.answer(&waiting, "q1", "{}").ended("error", 2)["error"],
        "says nothing",
    );
    shed.sandbox
        .answer(&waiting, "q1", r#"{"answer": "Two euros", "declined": false}"#)
        .ended("clean", 0);
    assert_eq!(
        shed.log(),
        ["spec(tool-loans-v2): round 1 revisions (applied 2, disputed 0, stale 0)"]
    );
}

#[test]
fn no_input_records_even_for_a_host() {
    asking().run("revise", &["--role-model", "quoter=host", "--no-input"]).ended("needs-input", 1);
}

#[test]
fn at_most_four_are_asked_in_a_round_and_the_worst_first() {
    let shed = Shed::new();
    let topics = [
        ("medium", "three tools"),
        ("low", "seven days"),
        ("critical", "a fee"),
        ("high", "for ever"),
        ("high", "a year"),
    ];
    let findings = topics.map(|(severity, quote)| finding(severity, quote, &[quote]));
    let decisions: Vec<Value> = topics
        .iter()
        .zip(1..)
        .map(|((_, quote), n)| ask(&format!("f{n}"), &format!("Why {quote}?")))
        .collect();
    shed.round(1, &findings, &decisions).then_clean();
    shed.model.answer("author", decide(&[apply("f1", "a fee", "two euros")]));
    let waiting = hosted(&shed, &[]);
    assert_eq!(each(&waiting["requests"], "id"), ["q3", "q4", "q5", "q1"]);
    let next = shed.sandbox.run_json(&[
        "resume",
        "--answer",
        "q3=2",
        "--decline",
        "q1",
        "--decline",
        "q4",
        "--decline",
        "q5",
    ]);
    assert_eq!(each(&next.ended("waiting", 3)["requests"], "id"), ["q2"]);
}

#[test]
fn a_reply_that_puts_it_off_is_never_written_in_and_can_be_answered_later() {
    for reply in ["I don't know, I'll ask tomorrow", r#"{"later": true}"#] {
        let shed = asking();
        let waiting = hosted(&shed, &[]);
        let report = shed.sandbox.answer(&waiting, "q1", reply).ended("needs-input", 1);
        assert_eq!(each(&report["questions"], "status"), ["open"]);
        assert!(shed.model.calls().iter().all(|id| !id.contains("answers")));
        shed.sandbox.run_json(&["resume", "--answer", "q1=2"]).ended("clean", 0);
    }
}

#[test]
fn a_reply_in_which_the_author_finds_no_decision_leaves_the_question_open() {
    let shed = asking();
    shed.model.answer("late1-answers", decide(&[ask("f1", "What is the fee?")]));
    shed.run("revise", &[]).ended("needs-input", 1);
    let resume = |answer| shed.sandbox.run_json(&["resume", "--answer", answer]);
    let report = resume("q1=Das weiß nur der Vorstand").ended("needs-input", 1);
    assert_eq!(each(&report["questions"], "status"), ["open"]);
    resume("q1=2").ended("clean", 0);
}

#[test]
fn a_waiting_run_prints_its_question_and_how_to_answer() {
    let shed = asking();
    let text = shed.sandbox.run(&shed.args("revise", &["--role-model", "quoter=host"])).stdout;
    assert_says(&text, "What is the fee?\n\nWhy it matters: Only the owner knows.\n\n1. One euro");
    assert!(text.ends_with("--later q1\n"), "{text}");
    shed.sandbox.run_json(&["resume", "--later", "q1"]).ended("needs-input", 1);
}

#[test]
fn a_question_survives_an_unrelated_edit_which_is_neither_committed_nor_undone() {
    for is_committed in [true, false] {
        let shed = asking();
        shed.run("revise", &[]).ended("needs-input", 1);
        shed.sandbox.edit(PATH, "# Tool loans", "# Loans");
        if is_committed {
            shed.sandbox.commit("Retitle");
        }
        let report = shed.sandbox.run_json(&["resume", "--answer", "q1=2"]).ended("clean", 0);
        assert!(shed.spec().starts_with("# Loans") && shed.spec().contains("two euros"));
        assert!(!report["diff"].as_str().unwrap().contains("+# Loans"));
        assert_eq!(shed.log().len(), if is_committed { 3 } else { 1 });
        shed.sandbox.commit("Keep");
        shed.sandbox.run_json(&["undo"]).ended("clean", 0);
        assert_eq!(shed.spec(), SPEC.replace("# Tool loans", "# Loans"));
    }
}

#[test]
fn the_passes_drop_a_requirement_if_the_owner_says_so_but_write_no_placeholder() {
    let line = "- **FR-1**: A member may borrow up to three tools.\n";
    for (new, status) in
        [("", "answered"), ("- **FR-1**: The limit is to be decided.\n", "not-written")]
    {
        let shed = Shed::new();
        shed.round(1, &[finding("high", "Why three?", &["three tools"])], &[ask("f1", "Keep it?")])
            .then_clean();
        shed.model.answer("author", decide(&[apply("f1", line, new)]));
        shed.run("revise", &["--loop", "passes"]).ended("needs-input", 1);
        let report = shed.sandbox.run_json(&["resume", "--answer", "q1=Drop it"]).json();
        assert_eq!(each(&report["questions"], "status"), [status]);
        assert_eq!(shed.spec().contains("FR-1"), !new.is_empty());
    }
}
