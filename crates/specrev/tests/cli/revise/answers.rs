//! Questions travel in a file, and its answers are written in.

use serde_json::{Value, json};

use crate::review::small::rulings;
use crate::sandbox::{Outcome, Sandbox};
use crate::shed::*;

const FILE: &str = "specrev-questions.md";

fn questions(shed: &Shed) -> Outcome {
    shed.sandbox.run_json(&["questions", "--model", &shed.model.model])
}

fn read_back(shed: &Shed) -> Outcome {
    shed.sandbox.run_json(&["revise", "--answers", "--model", &shed.model.model])
}

fn script(shed: &Shed) {
    let offer = |id, options: [&str; 2]| json!({"question": id, "options": options});
    let offers = [offer("q1", ["One euro", "Two euros"]), offer("q2", ["A year", "For ever"])];
    shed.model
        .answer("options", json!({"questions": offers}))
        .answer("r1-answers", decide(&[apply("f1", "each day", "each day, of two euros")]))
        .answer("r1-recheck", rulings(&["f1"], &[], &[]));
}

/// A review has asked two questions, and they are in the file.
fn asked() -> (Shed, Value) {
    let shed = Shed::new();
    let findings = [
        with(fee("high"), "question", "What is the fee?"),
        with(retention("medium"), "question", "How long?"),
    ];
    shed.model.answer("quick", issues(&findings));
    shed.run("review", &[]).ended("findings", 1);
    script(&shed);
    let report = questions(&shed).ended("clean", 0);
    (shed, report)
}

#[test]
fn a_reviews_questions_are_written_once_with_their_words_and_options() {
    let (shed, report) = asked();
    assert_eq!(each(&report["questions"], "question"), ["What is the fee?", "How long?"]);
    let text = shed.sandbox.read(FILE);
    assert_says(
        &text,
        "under “Fees”:\n\n> “costs a fee each day”\n\nWhy it matters: The fee has no amount\n\n- [ ] One euro\n",
    );
    shed.sandbox.edit(PATH, "# Tool loans", "# Tool loans (in review)");
    questions(&shed).ended("clean", 0);
    assert_eq!((shed.sandbox.read(FILE), shed.model.calls().len()), (text, 2));

    shed.sandbox.edit(PATH, "for ever", "for a year");
    assert_eq!(each(&questions(&shed).json()["questions"], "question"), ["What is the fee?"]);
}

#[test]
fn without_a_model_the_options_are_plain_and_a_revisions_own_are_kept() {
    let (shed, _) = asked();
    std::fs::remove_file(shed.sandbox.path(FILE)).unwrap();
    shed.round(1, &[fee("high")], &[ask("f1", "How high is the fee?")]);
    shed.run("revise", &[]).ended("needs-input", 1);
    let report = shed.sandbox.run_json(&["questions"]).ended("clean", 0);
    assert_eq!(each(&report["questions"], "question"), ["How high is the fee?", "How long?"]);
    assert_eq!(report["questions"][0]["options"], json!(["One euro", "Two euros"]));
    assert_eq!(report["questions"][1]["options"][1], "Leave the spec as it is");
}

#[test]
fn a_colleagues_clone_takes_the_answers_after_an_unrelated_edit() {
    let (shed, _) = asked();
    let filled = shed.sandbox.read(FILE).replace("[ ] Two", "[X] Two").replace('\n', "\r\n");
    let retitled = SPEC.replace("# Tool loans", "# Loans");
    let clone = Shed::around(Sandbox::repository(&[(PATH, &retitled), (FILE, &filled)]));
    script(&clone);
    let report = read_back(&clone).ended("applied", 0);
    assert_says(clone.model.prompt("r1-answers"), "The owner answered: Two euros");
    assert_eq!((each(&report["questions"], "status"), clone.log().len()), (vec!["answered"], 1));
    assert_says(&read_back(&clone).ended("error", 2)["error"], "no answer to write in");
}

#[test]
fn an_answer_stays_in_the_file_until_it_is_in_the_spec_and_an_undo_asks_again() {
    let (shed, _) = asked();
    shed.sandbox.edit(FILE, "[ ] Two", "[x] Two");
    assert_eq!(questions(&shed).json()["questions"][0]["answer"], "Two euros");
    read_back(&shed).ended("applied", 0);
    assert_eq!(each(&questions(&shed).json()["questions"], "question"), ["How long?"]);
    shed.sandbox.run_json(&["undo"]).ended("clean", 0);
    assert_eq!(
        each(&questions(&shed).json()["questions"], "question"),
        ["How long?", "What is the fee?"]
    );
}

#[test]
fn a_damaged_file_names_its_line_and_loses_no_answer() {
    let (shed, _) = asked();
    for option in ["Two euros", "A year", "For ever"] {
        shed.sandbox.edit(FILE, &format!("[ ] {option}"), &format!("[x] {option}"));
    }
    let text = shed.sandbox.read(FILE);
    let line = text.lines().position(|line| line.contains("[x] For ever")).unwrap() + 1;
    let said = format!("{FILE}:{line}: several options are ticked");
    assert_says(&questions(&shed).ended("error", 2)["error"], &said);
    assert_says(&read_back(&shed).ended("needs-input", 1)["notes"], &said);
    assert!(shed.spec().contains("two euros") && shed.sandbox.read(FILE) == text);
}

#[test]
fn an_answer_about_text_that_has_gone_is_not_written_in() {
    let (shed, _) = asked();
    shed.sandbox.edit(FILE, "[ ] Two", "[x] Two");
    shed.sandbox.edit(PATH, "A late tool costs a fee each day.", "Lateness is free.");
    assert_says(&read_back(&shed).ended("needs-input", 1)["notes"], "no longer in the spec");
    assert_eq!(shed.model.calls(), ["quick", "options"]);
}

#[test]
fn the_file_cannot_choose_what_is_edited_and_no_other_file_is_written_over() {
    let (shed, _) = asked();
    shed.sandbox.write("CLAUDE.md", SPEC);
    let filled = shed.sandbox.read(FILE).replace("[ ] Two", "[x] Two");
    for path in ["CLAUDE.md", "../home/.gitconfig", "notes.txt"] {
        shed.sandbox.write(FILE, filled.replace(PATH, path));
        assert_says(
            &read_back(&shed).ended("resolve-failed", 2)["error"],
            "not one of this project's specs",
        );
    }
    shed.sandbox.run_json(&["questions", "--file", PATH]).ended("error", 2);
    assert_eq!(shed.spec(), SPEC);
}

#[test]
fn a_host_words_the_options_and_the_file_is_not_taken_for_a_spec() {
    let (shed, _) = asked();
    std::fs::remove_file(shed.sandbox.path(FILE)).unwrap();
    let waiting = shed.sandbox.run_json(&["questions", "--model", "host"]).ended("waiting", 3);
    let offer = json!({"questions": [{"question": "q1", "options": ["Ten", "Twenty"]}]});
    shed.sandbox.answer(&waiting, "options", offer).ended("clean", 0);
    assert_says(shed.sandbox.read(FILE), "- [ ] Twenty");
    assert_eq!(each(&shed.sandbox.run_json(&["check"]).json()["specs"], "path"), [PATH]);
}
