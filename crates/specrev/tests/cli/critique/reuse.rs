//! Calls are made only for what has changed.

use super::*;

#[test]
fn an_unchanged_tree_costs_nothing_and_a_new_level_no_lens() {
    let scene = Scene::new();
    let first = scene.critique(&[]);
    assert_eq!(scene.new_calls(), [&["consolidate"], &LENSES[..], &["polish"]].concat());

    let again = scene.offline(&[]);
    assert_eq!(
        (&again["reuse"], &again["report"], &again["findings"]),
        (&json!("full"), &first["report"], &first["findings"])
    );

    let mut milder = reworded("Revoiced");
    milder["findings"][0]["severity"] = "minor".into();
    scene.script.answer("revoice", milder);
    let warm = scene.critique(&["--warm"]);
    assert_eq!(
        (&warm["reuse"], scene.new_calls()),
        (&json!("consolidate_only"), vec!["polish".to_owned(), "revoice".to_owned()])
    );
    assert_ne!(warm["report"], first["report"]);
    assert_eq!(
        (&warm["critique"][0]["severity"], &warm["critique"][0]["repeat_of"]),
        (&json!("blocker"), &Value::Null)
    );
    assert!(
        !scene.script.prompt("revoice").contains("with feeling"),
        "the old voice must not leak into the new"
    );
}

#[test]
fn every_kind_of_change_is_noticed() {
    let scene = Scene::new();
    let after = |args: &[&str]| {
        let report = scene.critique(&[&["PRD-HOLDS-E1"], args].concat());
        assert_eq!(
            scene.new_calls().contains(&"lens-product".to_owned()),
            report["reuse"] != "full"
        );
        (report["reuse"].clone(), report["changed_ids"].clone())
    };
    let relens = |ids: &[&str]| (json!("relens"), json!(ids));
    after(&[]);
    scene.sandbox.edit(STORY, "marked as held", "set aside");
    assert_eq!(after(&[]), relens(&["PRD-HOLDS-E1-S1"]));
    scene.sandbox.edit(PRD, "holds-placed", "holds-made");
    assert_eq!(after(&[]), relens(&["PRD-HOLDS"]));
    scene.sandbox.edit(BRD, "Fewer wasted", "No wasted");
    assert_eq!(after(&[]), relens(&["BRD", "BRD-G1"]));
    scene.sandbox.edit("docs/product/prds/repairs.md", "# Repairs", "# Mending");
    assert_eq!(after(&[]).0, "full");
    assert_eq!(after(&["--product"]), relens(&[]));
    assert_eq!(after(&["--product", "--lang", "vi"]), relens(&[]));
    assert_eq!(after(&["--product", "--lang", "vi", "--fresh"]).0, "none");
}

#[test]
fn a_corrupt_lens_cache_is_noted_and_read_past() {
    let scene = Scene::new();
    scene.critique(&[]);
    let hash = scene.memory("critique-state.json")["all"]["lens_findings_hash"].clone();
    scene.remember(&format!("critique-lens-cache/{}.json", hash.as_str().unwrap()), "[]");
    let report = scene.critique(&["--gentle"]);
    assert_eq!(report["reuse"], "relens");
    assert_says(&report["notes"], "does not match the hash");
}

#[test]
fn another_tools_critique_is_reused_and_its_keys_are_kept() {
    let scene = Scene::new();
    let report = scene.critique(&["PRD-HOLDS"]);
    scene.sandbox.edit(report["report"].as_str().unwrap(), "generator: specrev\n", "");
    std::fs::remove_dir_all(scene.sandbox.path("docs/product/.memory/specrev")).unwrap();
    for name in ["critique-state.json", "last_critique.json", "critique-findings-index.json"] {
        let mut file = scene.memory(name);
        (file["theirs"], file["PRD-HOLDS"]["mood"]) = (json!([1]), json!("calm"));
        scene.remember(name, file);
    }
    assert_eq!(scene.offline(&["PRD-HOLDS"])["reuse"], "full");
    scene.new_calls();
    scene.critique(&["PRD-HOLDS", "--blunt"]);
    assert_eq!(scene.new_calls(), ["consolidate", "polish"]);
    scene.critique(&["PRD-HOLDS", "--fresh"]);
    for name in ["critique-state.json", "last_critique.json", "critique-findings-index.json"] {
        let file = scene.memory(name);
        assert_eq!((&file["theirs"], &file["PRD-HOLDS"]["mood"]), (&json!([1]), &json!("calm")));
    }
}
