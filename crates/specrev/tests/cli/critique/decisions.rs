//! The register changes only on a yes.

use super::*;

const EARLIER: &str = "# Decision Register\n\n---\nid: DEC-7\nstatus: active\ndate: 2026-01-05\n---\n\n## DEC-7 — Count holds\n\nThey are easy to count.\n";

fn offered(scene: &Scene) -> Value {
    scene.consolidates(json!({"decision": "Measure loans\n---\n## DEC-1", "supersedes": "DEC-7"}));
    scene.critique(&[])
}

fn reply(scene: &Scene, report: &Value, answer: &str) -> Value {
    let answer = format!("decision-1={answer}");
    scene
        .sandbox
        .run_json(&["resume", report["run"].as_str().unwrap(), "--answer", &answer])
        .ended("findings", 0)
}

#[test]
fn silence_and_no_record_nothing_and_a_no_is_not_asked_again() {
    let scene = Scene::new();
    let report = offered(&scene);
    assert_eq!(each(&report["decisions"], "outcome"), ["open"]);
    assert_eq!(each(&reply(&scene, &report, "No")["decisions"], "outcome"), ["declined"]);
    assert!(!scene.sandbox.path(REGISTER).exists());
    assert_eq!(scene.critique(&["--fresh"])["decisions"], json!([]));
}

#[test]
fn changing_an_approved_artifact_is_recorded_once_and_the_artifact_is_left_alone() {
    let scene = Scene::new();
    scene.sandbox.write(REGISTER, EARLIER);
    let report = offered(&scene);
    assert_says(scene.script.prompt("lens-product"), "DEC-7: Count holds");
    let options = [
        "No, record nothing",
        "Keep PRD-HOLDS as approved",
        "Change PRD-HOLDS and approve it again",
        "Mix the two",
    ];
    assert_eq!(
        (&report["decisions"][0]["options"], &*scene.sandbox.read(REGISTER)),
        (&json!(options), EARLIER)
    );
    for _ in 0..2 {
        assert_eq!(each(&reply(&scene, &report, "3")["decisions"], "outcome"), ["DEC-8"]);
    }
    let register = scene.sandbox.read(REGISTER);
    assert!(register.starts_with(&EARLIER.replace("active", "superseded")));
    assert_says(
        &register,
        "affects: PRD-HOLDS\nsupersedes: DEC-7\n---\n\n## DEC-8 — Measure loans",
    );
    assert_says(&register, "\n[source: critique] PRD-HOLDS:5: The metric counts holds.");
    assert_eq!(
        register.lines().filter(|line| *line == "---" || line.starts_with("## DEC-")).count(),
        6
    );
    assert_eq!(scene.sandbox.git(&["diff", "--name-only"]), "");
}

#[test]
fn keeping_an_artifact_supersedes_nothing() {
    let scene = Scene::new();
    scene.sandbox.write(REGISTER, EARLIER);
    reply(&scene, &offered(&scene), "keep it");
    let register = scene.sandbox.read(REGISTER);
    assert!(register.starts_with(EARLIER) && register.contains("## DEC-8 — Rejected: "));
}

#[test]
fn a_host_run_goes_from_lens_to_decision() {
    let scene = Scene::new();
    let waiting = scene.hosted(&["--tech"]);
    scene.answer(
        &waiting,
        "lens-tech",
        json!({"findings": [remark("PRD-HOLDS-E1-S1:5", "major", "For how long?")]}),
    );
    let merged = worded(
        "Endless",
        json!({"from": ["f1"], "severity": "major", "decision": "Holds last two days"}),
    );
    scene.answer(&waiting, "consolidate", json!({"findings": [merged]}));
    let asked = scene.answer(&waiting, "polish", json!({"findings": []}));
    assert_eq!(
        (&asked["status"], each(&asked["decisions"], "outcome")),
        (&json!("findings"), vec!["open"])
    );
    let printed = scene.sandbox.run(&["resume", waiting["run"].as_str().unwrap()]).stdout;
    assert!(printed.contains("major[tech]: Endless") && !printed.contains("high"), "{printed}");
    assert_says(scene.page(&asked), "- Holds last two days (`PRD-HOLDS-E1-S1:5`)");
    assert_eq!(scene.answer(&waiting, "decision-1", "yes")["status"], "findings");
    assert!(
        scene
            .sandbox
            .read(REGISTER)
            .starts_with("# Decision Register\n\n---\nid: DEC-1\nstatus: active\n")
    );
}
