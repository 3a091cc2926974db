//! Drift, and its reminder.

use super::*;

fn change_three(scene: &Scene) {
    scene.sandbox.edit(STORY, "marked as held", "set aside");
    scene.sandbox.edit(PRD, "online", "by phone");
    std::fs::remove_file(scene.sandbox.path("docs/product/prds/repairs.md")).unwrap();
}

#[test]
fn counts_from_the_last_critique_or_snapshot() {
    let scene = Scene::new();
    assert_eq!(scene.offline(&["--drift"])["critiqued_at"], Value::Null);
    scene.critique(&["PRD-HOLDS-E1"]);
    change_three(&scene);
    let drift = scene.offline(&["--drift"]);
    assert_eq!(
        (&drift["changed_ids"], &drift["is_due"]),
        (&json!(["PRD-HOLDS", "PRD-HOLDS-E1-S1", "PRD-REPAIRS"]), &json!(true))
    );
    scene.offline(&["--snapshot"]);
    assert_eq!(scene.offline(&["--drift"])["changed_count"], 0);
}

#[test]
fn a_review_leaves_a_snapshot_and_its_verdicts() {
    let scene = Scene::new();
    scene.offline(&["--snapshot"]);
    scene
        .sandbox
        .run_json(&["critique", "--drift", "--vs-validated"])
        .ended("precondition-failed", 2);
    scene.sandbox.edit(PRD, "online", "by phone");
    let finding = json!({"severity": "high", "title": "Whose phone?", "problem": "No number is given.", "fix": "Give one.", "evidence": [{"file": PRD, "quote": "by phone"}]});
    scene.script.answer("reviewer", json!({"verdict": "issues", "findings": [finding]}));
    scene.sandbox.run_json(&["review", "--model", &scene.script.model]).ended("findings", 1);
    scene.sandbox.edit(STORY, "marked as held", "set aside");
    assert_eq!(scene.offline(&["--drift", "--vs-validated"])["changed_ids"], json!(["PRD-HOLDS"]));
    assert_says(&scene.offline(&["--bundle"])["cached_verdicts"], "Whose phone?");
    scene.sandbox.edit(PRD, "by phone", "at the desk");
    assert_eq!(scene.offline(&["--bundle"])["cached_verdicts"], json!([]));
}

#[test]
fn the_reminder_is_opt_in_and_shows_once_in_a_session() {
    let scene = Scene::new();
    let remind = |session: &str| {
        let outcome = scene.sandbox.run_with_input(
            &["critique", "--drift", "--hook"],
            &json!({"session_id": session}).to_string(),
        );
        assert_eq!((outcome.code, &*outcome.stderr), (0, ""));
        outcome.stdout
    };
    scene.offline(&["--snapshot"]);
    assert_eq!(remind("a"), "");
    change_three(&scene);
    assert_says(remind("a"), "systemMessage");
    assert_eq!([remind("a").is_empty(), remind("b").is_empty()], [true, false]);

    scene.sandbox.write(
        ".claude/settings.local.json",
        r#"{"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}}"#,
    );
    for _ in 0..2 {
        scene.sandbox.run_json(&["init", "--drift-hook"]).ended("clean", 0);
    }
    let personal: Value =
        serde_json::from_str(&scene.sandbox.read(".claude/settings.local.json")).unwrap();
    assert_eq!(personal["hooks"]["Stop"].as_array().unwrap().len(), 2);
    assert!(!scene.sandbox.path(".claude/settings.json").exists());
    scene.sandbox.run_json(&["init", "--drift-hook", "--shared"]).ended("clean", 0);
    assert_says(scene.sandbox.read(".claude/settings.json"), "specrev critique --drift --hook");
}
