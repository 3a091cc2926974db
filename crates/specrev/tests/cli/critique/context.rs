//! What one critique passes to another.

use super::*;

#[test]
fn a_parents_blocker_is_shown_but_neither_sent_nor_counted() {
    let scene = Scene::new();
    scene.critique(&["PRD-HOLDS"]);
    scene.finds("product", [remark("PRD-HOLDS-E1-S1:5", "minor", "Held for how long?")]);
    scene.script.answer("consolidate", json!({"findings": []}));
    scene.sandbox.edit(PRD, "status:", "owner: desk\nstatus:");
    scene.new_calls();

    let report = scene.critique(&["PRD-HOLDS-E1-S1"]);
    assert_eq!(
        each(&report["inherited_context"], "evidence"),
        ["PRD-HOLDS:6"],
        "it follows its line"
    );
    assert!(scene.new_calls().iter().all(|id| !scene.script.prompt(id).contains("blocker scale")));
    let page = scene.page(&report);
    assert_says(&page, "blocker 0 · major 0 · minor 1");
    assert_says(
        &page,
        "## Inherited from parent\n\n- `PRD-HOLDS:6` (blocker, from `PRD-HOLDS`) It hurts at blocker scale.",
    );

    let without = scene.critique(&["PRD-HOLDS-E1-S1", "--inherit", "deep", "--no-inherit"]);
    assert!(!scene.page(&without).contains("Inherited") && scene.new_calls().is_empty());
}

#[test]
fn the_nearest_critiqued_ancestor_hides_those_above_it() {
    let scene = Scene::new();
    scene.critique(&["PRD-HOLDS"]);
    scene.finds("product", []);
    scene.critique(&["PRD-HOLDS-E1"]);
    let inherited = |depth| {
        scene.offline(&["PRD-HOLDS-E1-S1", "--bundle", "--inherit", depth])["inherited_context"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!([inherited("nearest"), inherited("deep")], [0, 1]);
    scene.critique(&["PRD-HOLDS", "--fresh"]);
    assert_eq!(inherited("deep"), 0, "only a scope's latest critique counts");
}

#[test]
fn children_roll_up_unless_that_is_turned_off() {
    let scene = Scene::new();
    scene.critique(&["PRD-HOLDS-E1"]);
    scene.finds("product", []);
    let report = scene.critique(&["PRD-HOLDS"]);
    assert_eq!(report["status"], "clean");
    assert_says(
        scene.page(&report),
        "## Delivery risk from children\n\n- `PRD-HOLDS-E1`: blockers 1",
    );
    assert_eq!(scene.critique(&["PRD-HOLDS", "--no-rollup"])["descendant_rollup"], json!([]));
    scene.remember("preferences.yaml", "critique_rollup: off\n");
    assert_eq!(scene.critique(&["PRD-HOLDS"])["descendant_rollup"], json!([]));
}

#[test]
fn a_repeat_is_known_after_its_line_has_moved_and_from_an_old_report() {
    let scene = Scene::new();
    assert_eq!(scene.critique(&[])["critique"][0]["repeat_of"], Value::Null);
    scene.sandbox.edit(PRD, "status:", "owner: desk\nstatus:");
    scene
        .sandbox
        .write("docs/product/critique/250101-all.md", "# Critique\n\n- VISION:6 is a slogan.\n");
    scene.finds(
        "product",
        ["PRD-HOLDS:6", "VISION:6", "PRD-HOLDS:5"].map(|line| remark(line, "minor", line)),
    );
    let points = &scene.critique(&[])["critique"];
    assert!(points[0]["repeat_of"].is_string());
    assert_eq!(
        [&points[1]["repeat_of"], &points[2]["repeat_of"]],
        [&json!("250101-all"), &Value::Null]
    );
}
