//! `--base` reviews the spec that changed, whatever the change was.

use crate::sandbox::{Outcome, Sandbox};
use crate::shed::*;

const NEWEST: &str = "docs/superpowers/specs/2027-02-01-repairs-design.md";
const OLDER: &str = "docs/superpowers/specs/2027-01-01-loans-design.md";

fn review(sandbox: &Sandbox, more: &[&str]) -> Outcome {
    sandbox.run_json(&[&["review", "--base", "main", "--model", "host"], more].concat())
}

#[test]
fn a_deleted_file_of_the_spec_is_a_change() {
    for deleted in ["plan.md", "spec.md"] {
        let sandbox = Sandbox::repository(&[
            (".specify/memory/constitution.md", "Be brief.\n"),
            ("specs/001-loans/spec.md", SPEC),
            ("specs/001-loans/plan.md", "# Tool loans\n\nA nightly job charges fees.\n"),
        ]);
        sandbox.git(&["rm", "-q", &format!("specs/001-loans/{deleted}")]);
        for named in [&["specs/001-loans"][..], &[]] {
            let waiting = review(&sandbox, named).ended("waiting", 3);
            assert_says(&waiting["requests"][0]["prompt"], "-# Tool loans");
        }
    }
}

#[test]
fn with_no_path_it_takes_the_changed_specs() {
    let sandbox =
        Sandbox::repository(&[(NEWEST, "# Repairs\n\nTools are mended.\n"), (OLDER, SPEC)]);
    review(&sandbox, &[]).ended("clean", 0);
    sandbox.edit(OLDER, "a year", "a month");
    assert_eq!(each(&review(&sandbox, &[]).ended("waiting", 3)["specs"], "path"), [OLDER]);

    sandbox.edit(NEWEST, "mended", "replaced");
    assert_eq!(each(&review(&sandbox, &[]).ended("waiting", 3)["requests"], "role").len(), 2);
}

#[test]
fn a_link_that_the_branch_breaks_is_found_and_later_work_on_main_is_not_counted() {
    let spec = format!("{SPEC}\nSee [the terms](terms.txt).\n");
    let sandbox = Sandbox::repository(&[("spec.md", &spec), ("terms.txt", "Be kind.\n")]);
    sandbox.git(&["branch", "work"]);
    sandbox.edit("spec.md", "a year", "a month");
    sandbox.commit("Someone else's work");
    sandbox.git(&["switch", "-q", "work"]);
    review(&sandbox, &[]).ended("clean", 0);

    sandbox.git(&["rm", "-q", "terms.txt"]);
    assert_eq!(each(&review(&sandbox, &[]).json()["findings"], "rule"), ["missing-file"]);
}

#[test]
fn the_tag_that_fences_a_spec_holds_96_bits_of_its_hash() {
    let shed = Shed::new();
    let waiting = shed.sandbox.run_json(&["review", PATH, "--model", "host"]).ended("waiting", 3);
    let (_, rest) =
        waiting["requests"][0]["prompt"].as_str().unwrap().split_once("<spec-").unwrap();
    assert_eq!(rest.find(|c: char| !c.is_ascii_hexdigit()), Some(24));
}
