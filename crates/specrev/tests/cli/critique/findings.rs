//! What reaches the report, and what does not.

use super::*;

#[test]
fn a_critique_is_advice_and_writes_only_its_own_files() {
    let scene = Scene::new();
    let report = scene.critique(&[]);
    assert_eq!(
        (&report["status"], &report["level"], &report["reuse"]),
        (&json!("findings"), &json!(5), &json!("none"))
    );
    let finding = &report["findings"][0];
    assert_eq!(
        [
            &finding["rule"],
            &finding["severity"],
            &finding["file"],
            &finding["quote"],
            &finding["message"]
        ],
        ["product", "critical", PRD, "metrics: [holds-placed]", "Polished"]
    );
    assert_eq!(
        scene.sandbox.git(&["status", "--short"]),
        "?? docs/product/.memory/\n?? docs/product/critique/"
    );

    let page = scene.page(&report);
    let headings: Vec<&str> =
        page.lines().filter(|line| line.starts_with("# ") || line.starts_with("## ")).collect();
    let title = "# Critique: all · level 5 · lenses: product, tech, market, craft";
    assert_eq!(
        headings,
        [
            title,
            "## Top 3: fix now",
            "## By lens",
            "## Repeat offenders",
            "## Worth recording as a decision (DEC-worthy)"
        ]
    );
    assert_says(&page, "> Severity: blocker 1 · major 0 · minor 0");
    assert_says(&page, "1. **Polished** (blocker, `PRD-HOLDS:5`)");
    assert_says(&page, "*Fix:* Count the loans.");
    assert_eq!(
        scene.sandbox.run_json(&["check"]).json()["specs"].as_array().unwrap().len(),
        1,
        "a report is no spec"
    );
}

#[test]
fn the_floor_drops_what_has_no_real_line_no_fix_or_nothing_new() {
    let scene = Scene::of(&TREE);
    let with = |evidence: &str, key: &str, value: &str| {
        let mut remark = remark(evidence, "major", "The metric counts holds.");
        remark[key] = value.into();
        remark
    };
    let dropped = [
        with("PRD-HOLDS:99", "quote", ""),
        with("PRD-HOLDS:0", "quote", ""),
        with("PRD-HOLDS:8", "quote", ""),
        with("PRD-REPAIRS:2", "quote", ""),
        with("PRD-HOLDS:5", "quote", "words that nobody wrote"),
        with("PRD-HOLDS:5", "fix", " "),
        with("PRD-HOLDS:5", "why_it_dies", "N/A"),
        with("PRD-HOLDS:5", "source", "https://invented.example"),
        with("PRD-HOLDS-E1-S1:4", "critique", "PRD-HOLDS-E1-S1 has only one acceptance criterion."),
    ];
    scene.finds(
        "tech",
        dropped.iter().cloned().chain([with("PRD-HOLDS:7", "quote", "reserve a tool")]),
    );
    let report = scene.critique(&["PRD-HOLDS"]);
    assert_eq!(
        each(&report["critique"], "evidence"),
        ["PRD-HOLDS:9"],
        "the quotation corrects the line"
    );
    assert_eq!(report["dropped"].as_array().unwrap().len(), dropped.len());
}

#[test]
fn consolidation_merges_upwards_and_can_neither_lose_nor_invent() {
    let scene = Scene::of(&TREE);
    scene.finds(
        "product",
        [remark("PRD-HOLDS:5", "minor", "One."), remark("PRD-HOLDS:9", "minor", "Forgotten.")],
    );
    scene.finds(
        "tech",
        [
            remark("PRD-HOLDS:5", "blocker", "The same."),
            remark("PRD-HOLDS-E1-S1:5", "minor", "Backed."),
            remark("PRD-HOLDS-E1-S1:4", "major", "An echo."),
        ],
    );
    let findings = [
        worded("Backed", json!({"from": ["f4"], "severity": "minor", "backed_by": "s1"})),
        worded(
            "Merged",
            json!({"from": ["f1", "f3"], "severity": "minor", "fix": "See PRD-HOLDS:99."}),
        ),
        worded("Invented", json!({"from": ["f9"], "severity": "blocker"})),
    ];
    let dropped =
        json!([{"finding": "f5", "rephrases": "s1"}, {"finding": "f2", "rephrases": "nothing"}]);
    scene.script.answer("consolidate", json!({"findings": findings, "dropped": dropped}));
    let points = &scene.critique(&["PRD-HOLDS"])["critique"];
    assert_eq!(each(points, "title"), ["Merged", "Backed", "Forgotten"]);
    assert_eq!(each(points, "severity"), ["blocker", "major", "minor"]);
    assert_eq!(
        (&points[0]["lenses"], &points[0]["fix"]),
        (&json!(["product", "tech"]), &json!("Count loans."))
    );
}

#[test]
fn a_polish_that_changes_more_than_words_is_discarded() {
    let with = |key: &str, value: &str| {
        let mut polish = reworded("Polished");
        polish["findings"][0][key] = value.into();
        polish
    };
    let scene = Scene::new();
    for (polish, reason) in [
        (json!({"verdict": "Fine.", "findings": []}), "lost the finding"),
        (with("fix", ""), "lost the finding"),
        (with("severity", "minor"), "regraded"),
        (with("evidence", "PRD-HOLDS:9"), "changed a citation"),
        (with("critique", "And see VISION:6."), "changed a citation"),
    ] {
        scene.script.answer("polish", polish);
        let report = scene.critique(&["--force", "--product"]);
        assert_eq!(each(&report["critique"], "title"), ["Consolidated"]);
        assert_says(&report["notes"], reason);
    }
}

#[test]
fn a_failed_lens_is_named_and_is_tried_again_next_time() {
    let scene = Scene::new();
    scene.script.during("lens-tech", "exit 1");
    let page = scene.page(&scene.critique(&[]));
    assert_says(&page, "lenses: product, market, craft · missing: tech\n");
    assert_says(&page, "### Tech\n\nThis lens failed: ");
    scene
        .sandbox
        .run_json(&["critique", "--tech", "--model", &scene.script.model])
        .ended("dispatch-error", 2);
    scene.script.during("lens-tech", "");
    assert_eq!(scene.critique(&[])["reuse"], "relens");
}

#[test]
fn findings_outlive_a_failed_consolidation() {
    let scene = Scene::new();
    scene.script.during("consolidate", "exit 1");
    let report = scene.critique(&[]);
    assert_eq!(each(&report["critique"], "critique"), ["The metric counts holds."]);
    assert_says(scene.page(&report), "Consolidation failed");
    scene.script.during("consolidate", "");
    scene.new_calls();
    scene.critique(&[]);
    assert_eq!(scene.new_calls(), ["consolidate", "polish"]);
}

#[test]
fn broken_files_and_cycles_get_a_note_and_the_run_goes_on() {
    let scene = Scene::new();
    scene.sandbox.write("docs/product/stories/torn.md", "---\nid: [PRD\n---\n");
    scene.sandbox.write("docs/product/stories/binary.md", [0u8, 1, 2, 0, 0, 159]);
    scene.sandbox.edit(PRD, "[BRD-G1]", "[BRD-G1, PRD-HOLDS-E1]");
    scene.sandbox.edit(PRD, "status: approved", "depends_on: [PRD-HOLDS]");
    scene.remember("critique-state.json", "{\"all\": ");
    scene.remember("preferences.yaml", "critique_level: [");
    let page = scene.page(&scene.critique(&["PRD-HOLDS"]));
    for note in [
        "torn.md` was left out",
        "binary.md` was left out",
        "is in a cycle",
        "critique-state.json` cannot be read",
        "preferences.yaml` cannot be read",
    ] {
        assert_says(&page, note);
    }
    assert_eq!(
        scene.sandbox.read("docs/product/.memory/critique-state.json.unreadable"),
        "{\"all\": "
    );
    assert_eq!(scene.memory("critique-state.json")["PRD-HOLDS"]["blocker_count"], 1);
}

#[test]
fn any_other_spec_is_critiqued_from_under_specrev() {
    let scene = Scene::of(&[("plan.md", "# Kế hoạch\n\nThành viên được mượn dụng cụ miễn phí.\n")]);
    scene.finds("market", [remark("plan.md:3", "major", "Không ai trả tiền.")]);
    let report = scene.critique(&[]);
    assert_eq!(
        (&report["level"], &report["lang"], &report["findings"][0]["line"]),
        (&json!(3), &json!("vi"), &json!(3))
    );
    assert!(report["report"].as_str().unwrap().starts_with(".specrev/critique/"));
    assert_says(scene.page(&report), "không liệt kê đối thủ nào");
    assert_says(scene.script.prompt("lens-market"), "no list of competitors");
    assert_eq!(scene.sandbox.git(&["status", "--short"]), "");
    assert_eq!(scene.critique(&["plan.md"])["reuse"], "full");
}

#[test]
fn nothing_to_critique_calls_no_model() {
    for files in [&[("README.md", "Hello.")], &[("plan.md", "\n")]] {
        let scene = Scene::of(files);
        let report = scene.critique(&[]);
        assert_eq!((&report["status"], scene.new_calls().len()), (&json!("empty"), 0));
        assert_says(&report["notes"], "nothing to critique");
    }
}

#[test]
fn without_a_model_the_offline_findings_are_printed() {
    let report = Scene::new().sandbox.run_json(&["critique"]).ended("no-model", 2);
    assert!(each(&report["findings"], "rule").contains(&"low-ac-count"));
}

#[test]
fn a_spec_too_long_for_the_model_is_read_whole_in_parts() {
    let lines: String = (1..=400)
        .map(|n| format!("Rule {n} says that a member may borrow one more tool.\n"))
        .collect();
    let scene = Scene::of(&[("plan.md", &lines)]);
    assert_says(&scene.critique(&["--craft", "--context-tokens", "6000"])["notes"], "parts");
    let sent: String = scene.new_calls().iter().map(|id| scene.script.prompt(id)).collect();
    assert!((1..=400).all(|n| sent.contains(&format!("\n{n}: Rule {n} "))));
}

#[test]
fn nothing_is_written_through_a_link() {
    let scene = Scene::new();
    std::os::unix::fs::symlink(
        scene.sandbox.outside("home"),
        scene.sandbox.path("docs/product/critique"),
    )
    .unwrap();
    let report =
        scene.sandbox.run_json(&["critique", "--model", &scene.script.model]).ended("error", 2);
    assert_says(&report["error"], "is a link");
}

#[test]
fn a_concise_report_keeps_the_top_three_and_a_line_for_each_lens() {
    let scene = Scene::of(&TREE);
    scene.remember("preferences.yaml", "critique_detail_level: concise\n");
    let lines = [2, 3, 4, 5, 7, 9];
    scene.finds(
        "tech",
        lines.map(|n| remark(&format!("PRD-HOLDS:{n}"), "major", &format!("Fault {n}."))),
    );
    let page = scene.page(&scene.critique(&["--tech"]));
    assert_eq!(page.matches("*Why it matters:*").count(), 3);
    assert_says(&page, "### Tech\n\n- **Fault 5** (major, `PRD-HOLDS:5`) Count loans. (+2)\n\n## ");
}
