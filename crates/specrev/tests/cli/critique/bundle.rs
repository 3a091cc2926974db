//! What a critique starts from, and `check` on a tree.

use super::*;

#[test]
fn a_scope_brings_its_descendants_and_ancestors() {
    let scene = Scene::new();
    let bundle = scene.offline(&["--bundle", "docs/product/epics/desk.md"]);
    assert_eq!(
        (&bundle["bundle_version"], &bundle["target_ids"]),
        (&json!(2), &json!(["PRD-HOLDS-E1", "PRD-HOLDS-E1-S1"]))
    );
    let ancestry = &bundle["ancestry"];
    assert_eq!(
        [&ancestry["vision"]["id"], &ancestry["brd_goals"][0]["id"], &ancestry["prd"]["title"]],
        ["VISION", "BRD-G1", "Holds"]
    );
    assert_says(
        bundle["source_files"]["BRD-G1"].as_str().unwrap(),
        "\n5:     title: Fewer wasted trips\n",
    );
    assert_eq!(bundle["source_files"].get("PRD-REPAIRS"), None);
    assert_eq!(each(&bundle["structural_findings"], "check"), ["low_ac_count"]);
    assert_eq!(scene.sandbox.git(&["status", "--short", "--ignored"]), "");

    let all = scene.offline(&["--bundle"]);
    assert_eq!(all["target_ids"].as_array().unwrap()[..3], ["PRODUCT", "VISION", "BRD-G1"]);
    let unknown = scene.offline(&["--bundle", "PRD-NONE"]);
    assert_eq!((unknown["error"].is_string(), &unknown["scope"]), (true, &json!("PRD-NONE")));
}

#[test]
fn only_judgments_of_the_present_text_are_passed_on() {
    let scene = Scene::new();
    let key = |hash: &str| format!("vagueness|PRD-HOLDS-E1|{hash}|en|");
    let hash = specrev_core::product_tree::body_hash("# The desk\n");
    scene.remember("judgments.json", json!({"entries": {key(&hash): {"verdict": "fresh"}, key("00000000"): {"verdict": "stale"}}}));
    assert_eq!(each(&scene.offline(&["--bundle"])["cached_verdicts"], "verdict"), ["fresh"]);

    let later = json!({"cache_version": "2", "entries": {key(&hash): {"verdict": "fresh"}}});
    scene.remember("judgments.json", later);
    assert_eq!(scene.offline(&["--bundle"])["cached_verdicts"], json!([]));
    assert_says(&scene.critique(&[])["notes"], "it has format 2");
}

#[test]
fn check_reports_what_only_the_disk_can_show() {
    let scene = Scene::new();
    let vision = "\u{feff}---\nid: VISION\n---\n# Café de quartier\n".encode_utf16();
    let vision: Vec<u8> = vision.flat_map(u16::to_le_bytes).collect();
    scene.sandbox.write("docs/product/vision.md", vision);
    scene.sandbox.write("docs/product/.session.md", "---\nupdated: 2026-01-01\n---\n");
    scene.sandbox.write("docs/.gitignore", "**/.sess*\n");
    let report = scene.sandbox.run_json(&["check"]).ended("findings", 1);
    let mut rules = each(&report["findings"], "rule");
    rules.sort_unstable();
    assert_eq!(
        rules,
        ["low-ac-count", "parse-error", "session-md-gitignored", "unaddressed-parent"]
    );
}
