//! `--fix` and `--diff`.

use super::project;

const BEFORE: &str = "\u{feff}# Fees & fines\r\n\r\nSee [fees](#fees-fines).\r\n</content>\r\n";
const AFTER: &str = "\u{feff}# Fees & fines\r\n\r\nSee [fees](#fees--fines).\r\n";

#[test]
fn a_fix_changes_nothing_else() {
    let sandbox = project(&[("a.md", BEFORE)]);
    assert!(sandbox.run(&["check"]).stdout.contains("2 fixable with `--fix`"));

    let diff = sandbox.run(&["check", "--diff"]);
    assert!(
        diff.code == 1 && diff.stdout.contains("+See [fees](#fees--fines)."),
        "{}",
        diff.stdout
    );
    assert_eq!(sandbox.read("a.md"), BEFORE);

    assert_eq!(sandbox.run_json(&["check", "--fix"]).ended("clean", 0)["fixed"], 2);
    assert_eq!(sandbox.read("a.md"), AFTER);
}

#[test]
fn fixed_standard_input_is_printed_and_not_saved() {
    let sandbox = project(&[("a.md", "saved\n")]);
    let args = ["check", "--fix", "-", "--stdin-filename", "a.md"];
    for (before, after) in [(BEFORE, AFTER), (&BEFORE[3..], &AFTER[3..]), (AFTER, AFTER)] {
        assert_eq!(sandbox.run_with_input(&args, before).stdout, after);
    }
    assert_eq!(sandbox.read("a.md"), "saved\n");
}
