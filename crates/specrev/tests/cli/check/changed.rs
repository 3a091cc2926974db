//! `--changed` also reports what the change breaks in specs that it leaves alone.

use super::each;
use crate::sandbox::Sandbox;

const LINKING: &str = "# Loans\n\nSee [the fees](fees.md#late-fees) and [the terms](terms.md).\n\nThe limit is TBD.\n";

fn linked() -> Sandbox {
    let fees = "# Fees\n\n## Late fees\n\nOne euro.\n";
    Sandbox::repository(&[
        ("loans.md", LINKING),
        ("fees.md", fees),
        ("terms.md", "# Terms\n\nBe kind.\n"),
    ])
}

#[test]
fn a_link_that_the_change_breaks_is_reported_without_older_findings() {
    type Arrange = fn(&Sandbox);
    let cases: [(Arrange, &[&str]); 3] = [
        (|sandbox| sandbox.edit("fees.md", "Late fees", "Fines"), &["broken-anchor"]),
        (|sandbox| drop(sandbox.git(&["rm", "-q", "terms.md"])), &["missing-file"]),
        (|sandbox| sandbox.edit("fees.md", "One euro", "Two euros"), &[]),
    ];
    for (arrange, rules) in cases {
        let sandbox = linked();
        arrange(&sandbox);
        let report = sandbox.run_json(&["check", "--changed", "main"]).json();
        assert_eq!(each(&report, "findings", "rule"), rules);
        assert_eq!(each(&report, "specs", "path").contains(&"loans.md"), !rules.is_empty());
    }
}

#[test]
fn a_spec_that_was_unreadable_all_along_is_not_the_changes_fault() {
    let sandbox = linked();
    sandbox.write("old.md", b"caf\xe9\n");
    sandbox.commit("An old file");
    sandbox.edit("fees.md", "One euro", "Two euros");
    sandbox.run_json(&["check", "--changed", "HEAD"]).ended("clean", 0);
}
