//! Levels, and the consent that the highest need.

use specrev_run::model::{Model, Models};
use specrev_run::{Audience, Frontend, Question, Response, RunOptions};
use specrev_workflows::critique::{Critique, Options};

use super::*;

/// Stands in for the terminal, which a test of the binary does not have.
struct Person {
    says: Response,
    times_asked: Cell<usize>,
}

impl Frontend for Person {
    fn audience(&self) -> Audience {
        Audience::Terminal
    }

    fn ask(&self, _: &Question) -> Response {
        self.times_asked.set(self.times_asked.get() + 1);
        self.says.clone()
    }
}

impl Person {
    fn saying(words: &str) -> Self {
        let says = if words.is_empty() {
            Response::Unanswered
        } else {
            Response::Answered(words.to_owned())
        };
        Self { says, times_asked: Cell::new(0) }
    }

    fn asks_for_nine(&self, scene: &Scene, model: &str) -> Value {
        let root = scene.sandbox.path("");
        let options = Options { level: Some(9), no_web: true, ..Options::default() };
        let critique = Critique::of(root.to_str(), None, options).unwrap().unwrap();
        let default = Some(Model { name: model.to_owned(), ..Model::default() });
        let terms =
            RunOptions { models: Models { default, ..Models::default() }, ..RunOptions::default() };
        json!(specrev_run::start(critique, terms, &root, self))
    }
}

#[test]
fn a_person_at_a_terminal_is_asked_for_nine_on_every_run() {
    let scene = Scene::new();
    let keen = Person::saying("Yes, use level 9");
    assert_eq!(keen.asks_for_nine(&scene, &scene.script.model)["level"], 9);
    assert_says(scene.script.prompt("consolidate"), "level 9 of 9");
    assert_eq!(keen.asks_for_nine(&scene, &scene.script.model)["reuse"], "full");
    assert_eq!(keen.times_asked.get(), 2);
    for (words, level) in [("No, use level 8", 8), ("", 5)] {
        let report = Person::saying(words).asks_for_nine(&scene, &scene.script.model);
        assert_eq!(report["level"], level);
    }

    let waiting = keen.asks_for_nine(&scene, "host");
    assert_says(&waiting["requests"][0]["prompt"], "Yes, use level 8");
    assert_eq!(keen.times_asked.get(), 2, "a host may have a terminal too");
}

#[test]
fn a_script_cannot_turn_a_persons_run_into_level_nine() {
    let scene = Scene::new();
    let report = Person::saying("").asks_for_nine(&scene, &scene.script.model);
    let run = report["run"].as_str().unwrap();
    let late = scene.sandbox.run_json(&["resume", run, "--answer", "consent=yes"]);
    assert_says(&late.ended("error", 2)["error"], "was not asked");
    assert_eq!(scene.sandbox.run_json(&["resume", run]).json()["level"], 5);
}

#[test]
fn a_yes_holds_for_its_own_run_and_its_report_is_not_reused_by_a_script() {
    let scene = Scene::new();
    let nine = Person::saying("yes").asks_for_nine(&scene, &scene.script.model);
    assert_eq!(
        scene.sandbox.run_json(&["resume", nine["run"].as_str().unwrap()]).json()["level"],
        9
    );

    scene.remember("preferences.yaml", "critique_level: 9\n");
    let report = scene.critique(&[]);
    assert_eq!((&report["level"], &report["reuse"]), (&json!(8), &json!("consolidate_only")));
    assert_says(scene.page(&report), "\nlevel: 8\n");
    assert_says(scene.page(&report), "needs a person's yes at a terminal");
    assert_says(scene.page(&report), "Level 8 is aimed at the author");
    let sent = scene.script.prompt("revoice");
    assert!(sent.contains("level 8 of 9") && !sent.contains("with feeling"), "{sent}");
}

#[test]
fn a_script_cannot_get_above_level_five_by_flag() {
    let scene = Scene::new();
    for level in ["6", "7", "8", "9"] {
        let report = scene.critique(&["--product", "--level", level]);
        assert_eq!(report["level"], 5);
        assert_says(&report["notes"], "needs a person's consent");
        let late = ["resume", report["run"].as_str().unwrap(), "--answer", "consent=yes"];
        assert_eq!(scene.sandbox.run_json(&late).json()["level"], 5);
    }
    assert_eq!(scene.hosted(&["--tech", "--level", "9", "--no-input"])["level"], 5);
    assert_says(scene.script.prompt("consolidate"), "level 5 of 9");
}

#[test]
fn a_host_must_bring_the_users_answer_first_and_never_gets_nine() {
    let scene = Scene::new();
    for (flag, answer, level) in [
        ("9", "yes", 8),
        ("9", "Yes, use level 9", 8),
        ("9", "no", 7),
        ("7", "1", 6),
        ("6", "2", 6),
        ("8", r#"{"declined": true}"#, 5),
        ("9", "perhaps", 5),
    ] {
        let waiting = scene.hosted(&["--product", "--level", flag]);
        assert_eq!(
            (each(&waiting["requests"], "id"), each(&waiting["requests"], "role")),
            (vec!["consent"], vec!["user"])
        );
        assert_eq!(scene.answer(&waiting, "consent", answer)["level"], level, "{flag} {answer}");
    }
    scene.remember("preferences.yaml", "critique_level: 9\n");
    let waiting = scene.hosted(&["--product"]);
    assert_eq!(
        (&waiting["level"], each(&waiting["requests"], "id")),
        (&json!(8), vec!["lens-product"])
    );
    assert_says(&waiting["notes"], "run `specrev critique --level 9` in a terminal");

    let waiting = scene.hosted(&["PRD-HOLDS", "--product", "--interactive"]);
    scene.answer(&waiting, "level", "9");
    assert_eq!(scene.answer(&waiting, "consent", "yes")["level"], 8);
}

#[test]
fn a_preference_is_consent_up_to_eight_and_gets_a_reminder() {
    let scene = Scene::new();
    scene.remember(
        "preferences.yaml",
        "critique_level: 7\ncritique_address_gender: f\ncritique_dialect: west\nlang: vi\n",
    );
    let page = scene.page(&scene.critique(&[]));
    assert_says(&page, "level: 7\nlang: vi\nregister:\n  gender: f\n  dialect: bac\n");
    assert_says(&page, "Mức 7 nhắm vào người viết");
    assert_says(&page, "## Top 3: sửa ngay");
    for id in ["consolidate", "polish"] {
        assert_says(scene.script.prompt(id), "as \"bà\"");
        assert_says(scene.script.prompt(id), "no threats");
    }
    assert!(!scene.script.prompt("lens-product").contains("of 9"));
}

#[test]
fn every_level_has_its_own_instructions() {
    let scene = Scene::new();
    let mut prompts = std::collections::HashSet::new();
    for level in 1..=8 {
        scene.remember("preferences.yaml", format!("critique_level: {level}\n"));
        scene.critique(&["--product", "--fresh"]);
        assert!(
            prompts.insert(
                scene.script.prompt("consolidate").replace(&format!("level {level} of"), "")
            )
        );
    }
}

#[test]
fn interactive_and_ambiguous_scopes_are_asked() {
    let scene = Scene::new();
    let waiting = scene.hosted(&["--interactive"]);
    assert_eq!(each(&waiting["requests"], "id"), ["scope", "lenses", "level"]);
    scene.answer(&waiting, "scope", "2");
    scene.answer(&waiting, "lenses", "tech and craft");
    let next = scene.answer(&waiting, "level", "2");
    assert_eq!((&next["scope"], &next["level"]), (&json!("PRD-HOLDS"), &json!(2)));
    assert_eq!(each(&next["requests"], "id"), ["lens-tech", "lens-craft"]);

    assert_eq!(each(&scene.hosted(&["holds"])["requests"], "id"), ["scope"]);
    let alone = scene
        .sandbox
        .run_json(&["critique", "holds", "--model", &scene.script.model])
        .ended("resolve-failed", 2);
    assert_says(&alone["help"], "PRD-HOLDS, PRD-HOLDS-E1");
}
