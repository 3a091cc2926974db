//! Specs whose files are not all under review: a design with its plan, and a phase with its roadmap.

use serde_json::{Value, json};

use super::small::rulings;
use crate::sandbox::Sandbox;
use crate::shed::{Shed, apply, assert_says, decide, dispute, each, finding, issues};

const DESIGN: &str = "docs/superpowers/specs/2027-01-09-loans-design.md";
const PLAN: &str = "docs/superpowers/plans/2027-01-09-loans.md";
const PHASE: &str = ".planning/phases/02-holds";

fn run(shed: &Shed, args: &[&str]) -> Value {
    shed.sandbox.run_json(&[args, &["--model", &shed.model.model]].concat()).json()
}

/// Reviews a design, against which its plan is wrong.
fn reviewed_design() -> (Shed, Value) {
    let shed = Shed::around(Sandbox::repository(&[
        (DESIGN, "# Loans\n\n## Length\n\nA loan lasts a week.\n"),
        (PLAN, "# Plan\n\n### Task 1: Lend\n\nEnd each loan after a month. Paint the shed.\n"),
        ("src/desk.rs", "fn lend() {}\n"),
    ]));
    let departs = finding("high", "The plan departs", &["after a month", "lasts a week"]);
    let alone = finding("high", "No colour is given", &["Paint the shed"]);
    shed.model.answer("quick", issues(&[departs, alone]));
    let report = run(&shed, &["review", DESIGN]);
    (shed, report)
}

#[test]
fn a_change_that_belongs_in_the_plan_is_reported_there() {
    let (shed, report) = reviewed_design();
    assert_eq!(each(&report["findings"], "owner"), [format!("{PLAN} § Task 1: Lend")]);
    assert_eq!(each(&report["findings"][0]["related"], "file"), [DESIGN]);
    assert_eq!(report["documents"], json!([PLAN]));
    assert_says(shed.model.prompt("quick"), "whichever side is wrong");
}

#[test]
fn revising_the_design_leads_to_the_command_that_fixes_the_plan() {
    let (shed, review) = reviewed_design();
    let (from, id) = (review["run"].as_str().unwrap(), each(&review["findings"], "id")[0]);
    shed.model.answer("r1-author", decide(&[dispute("f1", "The plan must change")]));
    let args = ["revise", "--from", from, "--only", id, "--model", &shed.model.model];
    let printed = shed.sandbox.run(&args).stdout;
    let limit = format!("You may edit only {DESIGN}. An edit to {PLAN} is refused.");
    assert_says(shed.model.prompt("r1-author"), &limit);
    assert_says(&printed, &format!("Sent with it: {PLAN}\nCode: read through the program's leads"));
    assert_says(printed, &format!("specrev revise {PLAN} --from {from} --only {id}"));

    shed.model.answer("r1-author", decide(&[apply("f1", "a month", "a week")]));
    shed.model.answer("r1-recheck", rulings(&["f1"], &[], &[]));
    let report = run(&shed, &["revise", PLAN, "--from", from, "--only", id]);
    assert_eq!(each(&report["chosen"], "outcome"), ["fixed"]);
    assert_says(shed.sandbox.read(PLAN), "after a week");
}

fn phase() -> Shed {
    let roadmap = "### Phase 1: Fees\n**Requirements**: FEE-01\n\n### Phase 2: Holds\n**Requirements**: HOLD-01\n\
        **Success Criteria**:\n1. A hold is shown\n";
    let plan = "---\nwave: 1\nrequirements: [HOLD-01]\n---\n@.planning/PROJECT.md\n@.planning/ROADMAP.md\n\n\
        <threat_model>\n## Threats\n\nNone.\n</threat_model>\n\n<verification>\n- The queue is quick\n</verification>\n";
    Shed::around(Sandbox::repository(&[
        (".planning/PROJECT.md", "# Shed\n\n## Active\n\nNobody ever waits.\n"),
        (
            ".planning/REQUIREMENTS.md",
            "- [ ] **FEE-01**: Charge `late_fee`.\n- [ ] **HOLD-01**: Queue.\n",
        ),
        (".planning/ROADMAP.md", roadmap),
        (".planning/phases/02-holds/02-01-PLAN.md", plan),
        ("src/desk.rs", "fn lend() {}\n"),
    ]))
}

#[test]
fn a_phase_is_sent_with_only_its_own_part_of_the_milestone() {
    let mut shed = phase();
    shed.sandbox.sweeps = true;
    shed.model.answer("quick", issues(&[finding("high", "Vague", &["queue is quick"])]));
    let report = run(&shed, &["review", PHASE]);
    let prompt = shed.model.prompt("quick");
    for own in ["Phase 2: Holds", "**HOLD-01**: Queue.", "only what concerns this spec"] {
        assert_says(&prompt, own);
    }
    for other in ["Phase 1", "FEE-01", "late_fee", "inherits", "Paths that are not there"] {
        assert!(!prompt.contains(other), "{other}: {prompt}");
    }
    assert_says(shed.model.prompt("line_by_line"), "(criterion) 1. A hold is shown");
    let sent = [".planning/REQUIREMENTS.md", ".planning/ROADMAP.md", ".planning/PROJECT.md"];
    assert_eq!(report["documents"], json!(sent));
    assert_eq!(
        each(&report["findings"], "owner"),
        [format!("{PHASE}/02-01-PLAN.md § <verification>")]
    );
}

#[test]
fn a_question_names_the_file_that_it_quotes() {
    let shed = phase();
    let mut conflict = finding("high", "Who waits?", &["queue is quick", "Nobody ever waits"]);
    conflict["question"] = json!("May a member wait?");
    shed.model.answer("quick", issues(&[conflict]));
    run(&shed, &["review", PHASE]);
    shed.sandbox.run_json(&["questions"]).ended("clean", 0);
    let file = shed.sandbox.read("specrev-questions.md");
    assert_says(file, "The spec says, in “.planning/PROJECT.md”, under “Active”:");
}
