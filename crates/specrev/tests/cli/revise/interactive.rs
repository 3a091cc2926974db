//! Going through a review's findings, at a terminal and through a host.

use std::cell::RefCell;

use serde_json::{Value, json};
use specrev_project::load;
use specrev_run::model::{Model, Models};
use specrev_run::{Audience, Frontend, Question, Response, RunOptions, Saved};
use specrev_workflows::revise::{Options, Revise, Start};

use crate::review::small::rulings;
use crate::shed::*;

/// Someone at a terminal, who picks the option that starts with each of these words in turn.
struct Person {
    picks: RefCell<Vec<&'static str>>,
    shown: RefCell<Vec<String>>,
}

impl Person {
    fn picking(picks: &[&'static str]) -> Self {
        Self {
            picks: picks.iter().rev().copied().collect::<Vec<_>>().into(),
            shown: RefCell::default(),
        }
    }
}

impl Frontend for Person {
    fn audience(&self) -> Audience {
        Audience::Terminal
    }

    fn ask(&self, question: &Question) -> Response {
        self.shown.borrow_mut().push(question.question.clone());
        let pick = self.picks.borrow_mut().pop().expect("no further question");
        Response::Answered(question.options.iter().find(|it| it.starts_with(pick)).unwrap().clone())
    }
}

/// A review with three findings and two slips, and an author who asks about the fee and edits the rest.
fn reviewed() -> Shed {
    let mut shed = Shed::new();
    shed.sandbox.sweeps = true;
    let slips = [
        finding("low", "Wrong title", &["# Tool loans"]),
        finding("low", "Vague verb", &["follow FR-2"]),
    ];
    let decisions = [
        ask("f1", "What is the fee?"),
        apply("f2", "for ever", "for a year"),
        apply("f3", "three tools", "four tools"),
        apply("f4", "# Tool loans", "# Loans of tools"),
        apply("f5", "follow FR-2", "obey FR-2"),
    ];
    shed.model
        .answer(
            "quick",
            issues(&[
                fee("high"),
                retention("high"),
                finding("medium", "Too few", &["three tools"]),
            ]),
        )
        .answer("proofreader", json!({"findings": slips}))
        .answer("r1-author", decide(&decisions))
        .answer("author", decide(&[apply("f1", "a fee", "two euros")]))
        .answer("reviewer", rulings(&["f1", "f2", "f3", "f4"], &[], &[]));
    shed.run("review", &[]).ended("findings", 1);
    shed
}

fn go_through(shed: &Shed, person: &Person) -> Value {
    let root = shed.sandbox.path("").canonicalize().unwrap();
    let spec = load::resolve(Some(&root.join(PATH)), None).ok();
    let (target, start) = Start::findings(&root, spec, None, &[], true).unwrap();
    let revise =
        Revise { target, options: Options { start, commit: Some(false), ..Options::default() } };
    let default = Some(Model { name: shed.model.model.clone(), ..Model::default() });
    let options =
        RunOptions { models: Models { default, ..Models::default() }, ..RunOptions::default() };
    json!(specrev_run::start(revise, options, &root, person))
}

#[test]
fn a_person_answers_applies_dismisses_and_takes_the_slips_in_one_step() {
    let shed = reviewed();
    let person = Person::picking(&["Answer", "Two", "Apply", "Dismiss", "It is meant", "Apply"]);
    let report = go_through(&shed, &person);
    assert_eq!(report["status"], "applied", "{report}");
    assert_eq!(
        each(&report["chosen"], "outcome"),
        ["fixed", "fixed", "dismissed", "fixed", "fixed"]
    );
    assert_says(
        &person.shown.borrow()[2],
        "-Deposits are kept for ever.\n+Deposits are kept for a year.",
    );
    let edits = [
        ("a fee", "two euros"),
        ("for ever", "for a year"),
        ("Tool loans", "Loans of tools"),
        ("follow", "obey"),
    ];
    assert_eq!(
        shed.spec(),
        edits.iter().fold(SPEC.to_owned(), |text, (old, new)| text.replace(old, new))
    );
    assert!(shed.sandbox.read("specrev.lock").contains("It is meant as written"));
}

#[test]
fn nothing_that_was_skipped_is_written() {
    let shed = reviewed();
    let report =
        go_through(&shed, &Person::picking(&["Skip", "Skip", "Apply", "Go through", "Stop"]));
    assert_eq!(
        each(&report["chosen"], "outcome"),
        ["asked", "skipped", "fixed", "skipped", "skipped"]
    );
    assert_eq!(
        (shed.spec(), &report["status"]),
        (SPEC.replace("three", "four"), &json!("needs-input"))
    );
}

#[test]
fn a_host_passes_on_each_choice_but_cannot_dismiss() {
    let shed = reviewed();
    let mut report =
        shed.run("revise", &["--interactive", "--role-model", "quoter=host"]).ended("waiting", 3);
    for reply in ["later", "apply", "Dismiss", "Apply, but only the first"] {
        report = shed.sandbox.answer(&report, each(&report["requests"], "id")[0], reply).json();
    }
    assert_eq!(
        each(&report["chosen"], "outcome"),
        ["asked", "fixed", "skipped", "skipped", "skipped"]
    );
    assert_says(&report["notes"], "run `specrev dismiss");
    assert!(!shed.sandbox.path("specrev.lock").exists());
}

#[test]
fn resume_asks_a_person_even_after_no_input() {
    let shed = Shed::new();
    shed.round(1, &[fee("high")], &[ask("f1", "What is the fee?")]).then_clean();
    shed.model.answer("author", decide(&[apply("f1", "a fee", "two euros")]));
    shed.run("revise", &["--no-input", "--no-commit"]).ended("needs-input", 1);
    let mut saved = Saved::open(&shed.sandbox.path("").canonicalize().unwrap(), None).unwrap();
    saved.attend();
    let options = saved.options();
    let report = json!(saved.carry_on::<Revise>(options, &Person::picking(&["Two"])));
    assert_eq!(report["status"], "clean", "{report}");
}
