//! Projects with several suites, and commands whose results cannot be read.

use super::{SPEC, junit, matrix};
use crate::sandbox::Sandbox;
use crate::shed::assert_says;

const SUITES: &str = "[[trace.suites]]\nfolder = 'api'\ncommand = 'cat ../../api.xml > {junit}'\n\n\
    [[trace.suites]]\nfolder = './jobs/'\ncommand = 'cat ../../jobs.xml > out.xml'\njunit = 'out.xml'\n";

/// Two packages whose tests have the same module and name.
fn two_packages() -> Sandbox {
    let test = |id| format!("import a\n# covers: {id}\ndef test_fee():\n    assert a.fee()\n");
    let (api, jobs) = (test("AC-1"), test("AC-2"));
    let files = [("spec.md", SPEC), ("api/test_fees.py", &api), ("jobs/test_fees.py", &jobs)];
    let sandbox = Sandbox::repository(&files);
    sandbox.allow("cat");
    sandbox.write("specrev.toml", SUITES);
    sandbox.write("../api.xml", junit(&[("test_fee", "")]));
    sandbox.write("../jobs.xml", junit(&[("test_fee", "")]));
    sandbox
}

#[test]
fn each_suite_runs_in_its_folder_and_speaks_for_its_own_tests() {
    let sandbox = two_packages();
    sandbox.run_json(&["trace"]).ended("pass", 0);
    sandbox.run_json(&["trace", "--verify"]).ended("pass", 0);
    sandbox.write("../api.xml", junit(&[("test_fee", "<failure/>")]));
    assert_eq!(
        matrix(&sandbox.run_json(&["trace"]).ended("fail", 1)),
        ["AC-1 partial failed", "AC-2 covered"]
    );
}

#[test]
fn a_suite_that_reports_nothing_fails_the_run_beside_one_that_passes() {
    let sandbox = two_packages();
    sandbox.write("specrev.toml", format!("{SUITES}\n[[trace.suites]]\ncommand = 'true'\n"));
    assert_says(&sandbox.run_json(&["trace"]).ended("fail", 1)["problems"], "`true`: no test ran");
}

#[test]
fn a_suite_that_cannot_be_meant_is_refused() {
    let sandbox = two_packages();
    for (config, status, message) in [
        (SUITES.replace("'api'", "'../api'"), "error", "outside the project"),
        (SUITES.replace("'api'", "'gone'"), "precondition-failed", "no such folder"),
        (format!("[trace]\ntest-command = 'true'\n{SUITES}"), "error", "cannot stand beside"),
    ] {
        sandbox.write("specrev.toml", config);
        assert_says(&sandbox.run_json(&["trace"]).ended(status, 2)["error"], message);
    }
}

#[test]
fn init_declares_a_suite_for_each_toolchain() {
    let script = r#"{"scripts": {"test": "vitest run"}}"#;
    let sandbox = Sandbox::repository(&[
        ("spec.md", SPEC),
        ("api/pyproject.toml", ""),
        ("api/tests/test_a.py", ""),
        (
            "web/package.json",
            r#"{"workspaces": ["*"], "scripts": {"test": "npm test --workspaces"}}"#,
        ),
        ("web/shop/package.json", script),
        ("web/shop/a.test.js", ""),
        ("site/package.json", script),
        ("examples/demo/package.json", script),
        ("examples/demo/a.test.js", ""),
    ]);
    assert_eq!(sandbox.run(&["init"]).code, 0);
    let expected = "[[trace.suites]]\nfolder = \"api\"\ncommand = \"python3 -m pytest\"\n\n\
        [[trace.suites]]\nfolder = \"web\"\ncommand = \"npm test\"\n";
    assert!(sandbox.read("specrev.toml").ends_with(expected), "{}", sandbox.read("specrev.toml"));
    let outcome = sandbox.run(&["trace"]);
    assert!(outcome.stdout.contains("(cd api && python3 -m pytest); (cd web && npm test)"));
    assert!(!outcome.stderr.contains("Warning"), "{}", outcome.stderr);
}

#[test]
fn a_command_whose_results_cannot_be_read_is_warned_of_with_what_to_set() {
    let sandbox = Sandbox::repository(&[
        ("spec.md", SPEC),
        ("Makefile", "test:\n\t./scripts/check\n"),
        ("scripts/check", "cd web && npm run test:unit\n"),
        ("web/package.json", r#"{"scripts": {"test": "bun test", "test:unit": "mocha"}}"#),
    ]);
    for (command, warning) in [
        ("make test", None),
        ("cd web; npm test", Some("--reporter-outfile={junit}")),
        ("cargo test -q", Some("leave out `-q`")),
        ("./unknown", Some("have it write JUnit XML to `{junit}`")),
        ("./unknown {junit}", None),
    ] {
        let said = sandbox.run(&["trace", "--test-command", command]).stderr;
        assert!(
            warning.map_or(!said.contains("Warning"), |it| said.contains(it)),
            "{command}: {said}"
        );
    }
}
