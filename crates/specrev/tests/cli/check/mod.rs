//! `check` and `rule`.

mod changed;
mod config;
mod fixes;
mod formats;
mod history;
mod ignoring;
mod inputs;
mod reading;
mod saved;
mod search;

use serde_json::Value;

use crate::sandbox::Sandbox;

const SOUND: &str =
    "# Holds\n\n- FR-1: Members can place a hold.\n- FR-2: Holds expire after 5 days.\n";
const DANGLING: &str =
    "# Holds\n\n- FR-1: Members can place a hold.\n- FR-2: Holds expire as FR-9 says.\n";

fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    sandbox
}

/// One field of each entry of a list in a report.
fn each<'a>(report: &'a Value, list: &str, field: &str) -> Vec<&'a str> {
    report[list].as_array().unwrap().iter().map(|entry| entry[field].as_str().unwrap()).collect()
}

#[test]
fn shows_a_finding_like_a_compiler_and_says_what_it_read() {
    let outcome = project(&[("holds.md", DANGLING)]).run(&["check"]);
    let expected = "\
high[dangling-reference]: `FR-9` is not defined
 --> holds.md:4:25
  |
4 | - FR-2: Holds expire as FR-9 says.
  |                         ^^^^
  |
  = help: define it, or point to what replaced it; the nearest is `FR-2`

1 finding (1 high).
Read 1 spec, 2 requirements.
";
    assert_eq!((outcome.stdout.as_str(), outcome.code), (expected, 1));
}

#[test]
fn the_exit_code_follows_the_threshold() {
    let sandbox = project(&[("a.md", "There are two states: open, late and lost.\n")]);
    sandbox.run_json(&["check"]).ended("findings", 0);
    sandbox.run_json(&["check", "--fail-on", "medium"]).ended("findings", 1);
    sandbox.run_json(&["check", "--fail-on", "medium", "--exit-zero"]).ended("findings", 0);
    sandbox.run_json(&["check", "--ignore", "count-mismatch"]).ended("clean", 0);
}

#[test]
fn statistics_count_by_rule() {
    let sandbox = project(&[("a.md", DANGLING), ("b.md", DANGLING)]);
    assert!(
        sandbox
            .run(&["check", "--statistics"])
            .stdout
            .contains("2      high      dangling-reference")
    );
}

#[test]
fn a_rule_is_explained_and_a_mistyped_one_corrected() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["rule", "count-mismatch"]).stdout.contains("three states: open"));
    let mistyped = sandbox.run(&["rule", "count-mismach"]);
    assert_eq!(mistyped.code, 2);
    assert!(mistyped.stderr.contains("did you mean `count-mismatch`?"));
}

#[test]
fn the_rule_reference_is_up_to_date() {
    let generated = Sandbox::new().run(&["rule", "--all", "--output-format", "markdown"]).stdout;
    let page = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../docs/reference/rules.md"
    ))
    .unwrap();
    assert!(
        page == generated,
        "run `cargo run -q -- rule --all --output-format markdown > docs/reference/rules.md`"
    );
}
