//! Checking a project that has a past.

use super::{DANGLING, SOUND, each, project};
use crate::sandbox::Sandbox;

#[test]
fn changed_takes_only_touched_specs() {
    let sandbox = Sandbox::repository(&[
        ("old.md", DANGLING),
        ("specs/001-a/spec.md", DANGLING),
        ("specs/001-a/plan.md", "A.\n"),
    ]);
    sandbox.run_json(&["check", "--changed", "HEAD"]).ended("clean", 0);
    sandbox.write("specs/001-a/plan.md", "B.\n");
    sandbox.write("new.md", SOUND);
    let report = sandbox.run_json(&["check", "--changed", "main"]).ended("findings", 1);
    assert_eq!(each(&report, "specs", "path"), ["new.md", "specs/001-a"]);
    assert!(sandbox.run(&["check", "--changed", "nope"]).stderr.contains("`nope` is not a commit"));
}

#[test]
fn base_finds_a_shifted_id() {
    let requirements =
        |extra: &str| format!("### Requirement 1\n{extra}1. THE Desk SHALL cancel old holds\n");
    let (file, tasks) = (".kiro/specs/a/requirements.md", ".kiro/specs/a/tasks.md");
    let sandbox = Sandbox::repository(&[
        (file, &requirements("")),
        (tasks, "- [ ] 1. Sweep\n  - _Requirements: 1.1_\n"),
    ]);
    sandbox.write(file, requirements("1. THE Desk SHALL print receipts\n"));
    sandbox.run_json(&["check"]).ended("clean", 0);
    let report = sandbox.run_json(&["check", "--base", "HEAD"]).ended("findings", 1);
    assert_eq!(each(&report, "findings", "rule"), ["shifted-id"]);
}

#[test]
fn a_baseline_hides_old_findings_wherever_they_move() {
    let sandbox = project(&[("a.md", DANGLING), ("b.md", DANGLING)]);
    assert_eq!(sandbox.run_json(&["check", "--write-baseline"]).ended("clean", 0)["baselined"], 2);
    sandbox.write("a.md", format!("New opening.\n\n{DANGLING}\nLimit: TBD\n"));
    assert_eq!(
        each(&sandbox.run_json(&["check"]).ended("findings", 1), "findings", "rule"),
        ["placeholder"]
    );

    sandbox.run(&["check", "a.md", "--select", "placeholder", "--write-baseline"]);
    assert_eq!(sandbox.run_json(&["check"]).ended("clean", 0)["baselined"], 3);
    assert_eq!(
        each(&sandbox.run_json(&["check", "--no-baseline"]).json(), "findings", "rule").len(),
        3
    );
}

#[test]
fn a_baseline_is_never_written_over_another_file() {
    let sandbox = project(&[("a.md", DANGLING)]);
    for place in ["../elsewhere", "a.md"] {
        sandbox.write("specrev.toml", format!("[check]\nbaseline = \"{place}\"\n"));
        sandbox.run_json(&["check", "--write-baseline"]).ended("error", 2);
    }
    assert!(!sandbox.outside("elsewhere").exists() && sandbox.read("a.md") == DANGLING);
}

#[test]
fn a_comment_suppresses_until_it_is_not_needed() {
    let comment = "<!-- specrev: ignore dangling-reference -- comes in March -->\n";
    let sandbox = project(&[("a.md", &format!("{SOUND}\n{comment}See FR-9.\n"))]);
    assert_eq!(sandbox.run_json(&["check"]).ended("clean", 0)["suppressed"], 1);
    sandbox.write("a.md", format!("{SOUND}\n{comment}See FR-2.\n"));
    assert_eq!(
        each(&sandbox.run_json(&["check"]).json(), "findings", "rule"),
        ["unused-suppression"]
    );
}

#[test]
fn a_baselined_finding_does_not_pass_to_the_same_words_elsewhere() {
    let spec =
        |fees, security| format!("# Loans\n\n## Fees\n\n{fees}\n\n## Security\n\n{security}\n");
    for (old, new) in [
        ("The fee is TBD.", "Who may read loans is TBD."),
        ("Owner: TBD", "Owner: TBD"),
        ("| Of | Days |\n|---|---|\n| Loan | TBD |", "| Of | Days |\n|---|---|\n| Log | TBD |"),
    ] {
        let sandbox = project(&[("a.md", &spec(old, "Staff only.")), ("b.md", DANGLING)]);
        sandbox.run_json(&["check", "--write-baseline"]).ended("clean", 0);
        sandbox.write("a.md", spec("It is 5 cents.", new));
        let report = sandbox.run_json(&["check"]).ended("findings", 1);
        assert_eq!(each(&report, "findings", "quote"), ["TBD"], "{new}");
    }
}

#[test]
fn a_new_finding_above_a_baselined_one_is_the_one_reported() {
    let sandbox = project(&[("a.md", "# Loans\n\n## Fees\n\nThe fee is TBD.\n")]);
    sandbox.run(&["check", "--write-baseline"]);
    sandbox.write("a.md", "# Loans\n\nThe limit is TBD.\n\n## Costs\n\nThe *fee*\nis TBD.\n");
    let report = sandbox.run_json(&["check"]).ended("findings", 1);
    assert_eq!(each(&report, "findings", "quote"), ["TBD"]);
    assert_eq!([&report["findings"][0]["line"], &report["baselined"]], [3, 1]);
}

#[test]
fn a_baselined_missing_section_does_not_hide_another() {
    let config = "[check.required-sections]\nplain = ['Scope', 'Security']\n";
    let spec = |section| format!("{SOUND}\n## {section}\n\nStaff only.\n");
    let sandbox = project(&[("a.md", &spec("Security")), ("specrev.toml", config)]);
    assert_eq!(sandbox.run_json(&["check", "--write-baseline"]).json()["baselined"], 1);
    sandbox.write("a.md", spec("Scope"));
    let report = sandbox.run_json(&["check"]).json();
    assert_eq!(each(&report, "findings", "rule"), ["missing-section"]);
}
