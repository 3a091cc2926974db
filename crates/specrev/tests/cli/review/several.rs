//! Several specs in one run.

use serde_json::{Value, json};

use crate::shed::*;

const OTHER: &str = "docs/repairs.md";

fn two() -> Shed {
    let shed = Shed::new();
    shed.sandbox.write(OTHER, "# Repairs\n\nTools are mended soon.\n");
    shed.sandbox.write("docs/untouched.md", "# Keys\n\nKeys are numbered.\n");
    shed.sandbox.commit("More specs");
    shed
}

fn vague() -> Value {
    issues(&[finding("medium", "Soon is no time", &["mended soon"])])
}

/// Reviews both specs through a host, and returns the report.
fn reviewed(shed: &Shed) -> Value {
    let waiting =
        shed.sandbox.run_json(&["review", OTHER, PATH, "--model", "host"]).ended("waiting", 3);
    let [first, second] = each(&waiting["requests"], "id")[..] else { panic!("{waiting}") };
    shed.sandbox.answer(&waiting, second, issues(&[fee("high")])).ended("waiting", 3);
    shed.sandbox.answer(&waiting, first, vague()).ended("findings", 1)
}

#[test]
fn one_report_ranks_the_findings_of_all_and_each_spec_keeps_its_history() {
    let shed = two();
    let report = reviewed(&shed);
    assert_eq!(each(&report["findings"], "file"), [PATH, OTHER]);
    assert_eq!(
        (each(&report["reviews"], "spec"), &report["usage"]["calls"]),
        (vec![OTHER, PATH], &json!(2))
    );
    assert_eq!(
        each(&shed.sandbox.run_json(&["runs"]).json()["runs"], "spec"),
        [format!("{OTHER}, {PATH}")]
    );

    let ids = each(&report["findings"], "id");
    let alone = shed.sandbox.run_json(&["review", OTHER, "--model", "host"]).ended("findings", 1);
    assert_eq!(
        (&alone["since_last"]["open"], &alone["usage"]["calls"]),
        (&json!([ids[1]]), &json!(0))
    );
    shed.sandbox.run_json(&["dismiss", ids[0], "--reason", "The board sets it"]).ended("clean", 0);
    assert!(shed.sandbox.read("specrev.lock").contains(PATH));
}

#[test]
fn the_findings_are_fixed_one_spec_at_a_time() {
    let shed = two();
    let report = reviewed(&shed);
    let revise = |more: &[&str]| {
        shed.sandbox.run_json(&[&["revise", "--from", "last", "--model", "host"], more].concat())
    };
    assert_says(&revise(&[]).ended("resolve-failed", 2)["help"], OTHER);
    let waiting = revise(&["--only", each(&report["findings"], "id")[1]]).ended("waiting", 3);
    assert_says(&waiting["requests"][0]["prompt"], "f1 (medium): Soon is no time");
    assert_says(&report["next_steps"][0]["command"], &format!("revise '{PATH}' --from"));
}

#[test]
fn changed_takes_just_the_changed_specs_under_one_budget() {
    let shed = two();
    shed.then_clean();
    let review = |more: &[&str]| {
        shed.sandbox.run_json(
            &[&["review", "--changed", "main", "--model", &shed.model.model], more].concat(),
        )
    };
    assert_says(&review(&[]).ended("clean", 0)["notes"], "No spec has changed");
    shed.sandbox.edit(PATH, "a year", "a month");
    shed.sandbox.edit(OTHER, "soon", "in a week");
    assert_eq!(review(&["--estimate"]).ended("estimate", 0)["estimate"]["calls"]["least"], 2);
    review(&["--max-calls", "1"]).ended("budget", 1);
    let report = shed.sandbox.run_json(&["resume", "--max-calls", "2"]).ended("clean", 0);
    assert_eq!((each(&report["specs"], "path"), shed.model.calls().len()), (vec![PATH, OTHER], 2));
}

#[test]
fn a_spec_that_could_not_be_read_is_never_a_pass() {
    let shed = two();
    shed.sandbox.write(OTHER, "");
    let report = shed.then_clean().run("review", &[OTHER]).ended("resolve-failed", 2);
    assert_eq!(each(&report["reviews"], "status"), ["clean", "resolve-failed"]);
    shed.sandbox.write(OTHER, "Limit: TBD\n");
    let report = shed.sandbox.run_json(&["review", PATH, OTHER]).ended("no-model", 2);
    assert_eq!(each(&report["findings"], "rule"), ["placeholder"]);
}
