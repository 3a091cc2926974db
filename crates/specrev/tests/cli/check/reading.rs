//! What is refused or skipped, how the newer formats are found, and what the first screen shows.

use super::{DANGLING, SOUND, each, project};

#[test]
fn a_document_in_another_format_is_refused_with_the_way_to_convert_it() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n";
    let files = [
        ("a.html", "pandoc a.html"),
        ("a.rst", "pandoc a.rst"),
        ("a.adoc", "asciidoctor"),
        ("a b.doc", "soffice --convert-to docx 'a b.doc'"),
        ("a.md", "git lfs pull"),
    ];
    for (file, command) in files {
        let outcome = project(&[(file, pointer)]).run(&["check", file]);
        assert_eq!(outcome.code, 2, "{file}");
        assert!(outcome.stderr.contains(command), "{}", outcome.stderr);
    }
}

#[test]
fn the_summary_counts_what_was_skipped() {
    let sandbox = project(&[
        ("openspec/specs/vendor/spec.md", SOUND),
        ("docs/specs/credits.md", SOUND),
        ("docs/specs/old.rst", SOUND),
        ("_bmad/bmm/prd.md", DANGLING),
        ("tests/fixtures/links.md", DANGLING),
    ]);
    let report = sandbox.run_json(&["check"]).json();
    assert_eq!(
        each(&report, "specs", "path"),
        ["docs/specs/credits.md", "openspec/specs/vendor/spec.md"]
    );
    assert!(sandbox.run(&["check"]).stdout.contains("Skipped 3 files"));
}

#[test]
fn the_worst_comes_first_and_the_repeats_of_one_cause_are_folded() {
    let images: String = (0..20).map(|number| format!("![a](a{number}.png)\n")).collect();
    let sandbox = project(&[("a.md", &images), ("b.md", DANGLING)]);
    let text = sandbox.run(&["check"]).stdout;
    assert!(text.starts_with("high[dangling-reference]"), "{text}");
    assert_eq!(text.matches("low[missing-file]").count(), 2);
    assert!(text.contains("18 more `missing-file` findings") && text.contains("21 findings"));
    for flags in [&["check", "-v"][..], &["check", "--output-format", "concise"]] {
        assert_eq!(sandbox.run(flags).stdout.matches("low[missing-file]").count(), 20);
    }
}

#[test]
fn a_lead_is_shown_only_when_its_rule_is_named() {
    let sandbox =
        project(&[("a.md", "- FR-1: The desk MUST use an index to efficiently find a title.\n")]);
    sandbox.run_json(&["check"]).ended("clean", 0);
    let report = sandbox.run_json(&["check", "--extend-select", "unmeasurable"]).json();
    assert_eq!(each(&report, "findings", "quote"), ["efficiently"]);
}

#[test]
fn a_plan_is_checked_with_its_design_and_keeps_its_own_name_when_it_is_named() {
    let design = "docs/superpowers/specs/2027-01-09-holds-design.md";
    let plan = "docs/superpowers/plans/2027-01-10-holds.md";
    let text = format!("{DANGLING}- FR-3: Holds queue.\n");
    let sandbox = project(&[(design, &text), (plan, "### Task 1: Build FR-1 and FR-7\n")]);
    let report = sandbox.run_json(&["check"]).json();
    assert_eq!(each(&report, "specs", "path"), [design]);
    assert_eq!(each(&report, "findings", "quote"), ["FR-9", "FR-7"]);
    for (named, quote) in [(design, "FR-9"), (plan, "FR-7")] {
        let report = sandbox.run_json(&["check", named]).json();
        assert_eq!(each(&report, "specs", "path"), [named]);
        assert_eq!(each(&report, "findings", "quote"), [quote]);
    }
    assert_eq!(each(&sandbox.run_json(&["check", design, plan]).json(), "specs", "path").len(), 1);
}

#[test]
fn a_search_finds_each_of_the_newer_formats_and_goes_on_past_a_malformed_file() {
    let sandbox = project(&[
        (".planning/REQUIREMENTS.md", "- [ ] **HOLD-01**: Place a hold.\n"),
        (".planning/STATE.md", DANGLING),
        (".planning/phases/01-holds/01-01-PLAN.md", "---\nwave: 1\n---\n"),
        (".spec-workflow/specs/holds/tasks.md", "- [ ] 1. Draw\n"),
        ("_bmad-output/planning-artifacts/prd.md", SOUND),
        ("conductor/tracks/holds/plan.md", "- [ ] Task: Draw\n"),
        ("features/bad.feature", "Feature: A\n  Scenario: B\n    Given c\n    Thne d\n"),
        ("features/good.feature", "Feature: A\n  Scenario: B\n    Then c\n"),
    ]);
    let report = sandbox.run_json(&["check"]).ended("findings", 1);
    let mut dialects = each(&report, "specs", "dialect");
    dialects.sort_unstable();
    assert_eq!(dialects, ["bmad", "conductor", "gherkin", "gherkin", "gsd", "gsd", "kiro"]);
    assert_eq!(each(&report, "findings", "quote"), ["Thne d"]);
}
