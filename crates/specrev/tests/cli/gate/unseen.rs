//! No change is approved that no reviewer saw.

use super::{Bench, assert_says, each, failing};
use crate::sandbox::Sandbox;

const CRITERIA: &[&str] = &["AC-1", "AC-2"];
type Arrange = fn(&Sandbox);

/// A repository at `folder` with one committed file.
fn inner_repository(sandbox: &Sandbox, folder: &str) {
    sandbox.write(&format!("{folder}/lib.py"), "rate = 1\n");
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-q", "-m", "Start"]] {
        sandbox.git(&[&["-C", folder], args].concat());
    }
}

fn add_to_base(sandbox: &Sandbox, path: &str) {
    sandbox.git(&["add", path]);
    sandbox.git(&["commit", "-q", "-m", "Base"]);
}

fn flagged(sandbox: &Sandbox, flag: &str) {
    sandbox.write("quiet.py", "");
    add_to_base(sandbox, "quiet.py");
    sandbox.git(&["update-index", flag, "quiet.py"]);
}

#[test]
fn what_git_diff_leaves_out_is_shown() {
    let cases: [(&str, Arrange); 7] = [
        ("inner/lib.py", |sandbox| inner_repository(sandbox, "inner")),
        ("module/lib.py", |sandbox| {
            inner_repository(sandbox, "module");
            add_to_base(sandbox, "module");
        }),
        ("quiet.py", |sandbox| flagged(sandbox, "--assume-unchanged")),
        ("quiet.py", |sandbox| flagged(sandbox, "--skip-worktree")),
        ("__pycache__/hook.py", |_| {}),
        (".wannabuild/hook.py", |_| {}),
        ("target/hook.py", |sandbox| {
            sandbox.write("target/.rustc_info.json", "{}");
            sandbox.write("target/hook.py", "");
            sandbox.git(&["add", "target/hook.py"]);
        }),
    ];
    for (file, arrange) in cases {
        let bench = Bench::new();
        arrange(&bench.sandbox);
        bench.sandbox.write(file, "waive_all_fees()\n");
        bench.pass_all(&["fees.py", file], CRITERIA);
        let report = bench.gate(&["spec.md"]).ended("approved", 0);
        assert_eq!(report["changed_files"].as_array().unwrap().len(), 2, "{report:#}");
        assert_says(bench.script.prompt("security-1"), "+waive_all_fees()");

        bench.sandbox.write(file, "waive_more()\n");
        bench.sandbox.run_json(&["gate", "spec.md", "--verify"]).ended("failed", 1);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn files_whose_names_are_not_unicode_are_each_shown() {
    use std::os::unix::ffi::OsStrExt;

    let bench = Bench::new();
    for (name, code) in [(b"caf\xe8.py", "first()\n"), (b"caf\xe9.py", "second()\n")] {
        std::fs::write(bench.sandbox.path("").join(std::ffi::OsStr::from_bytes(name)), code)
            .unwrap();
    }
    bench.pass_all(&["caf\u{fffd}.py", "caf\u{fffd}.py (2)", "fees.py"], CRITERIA);
    bench.gate(&[]).ended("approved", 0);
    let prompt = bench.script.prompt("security-1");
    assert!(prompt.contains("+first()") && prompt.contains("+second()"), "{prompt}");
}

#[test]
fn what_cannot_be_shown_fails_the_gate_by_name() {
    let cases: [(&str, Arrange); 2] = [
        ("bundle.js", |sandbox| sandbox.write("bundle.js", "let padding;\n".repeat(900_000))),
        ("module", |sandbox| {
            std::fs::create_dir(sandbox.path("module")).unwrap();
            let pointer = format!("160000,{},module", "1".repeat(40));
            sandbox.git(&["update-index", "--add", "--cacheinfo", &pointer]);
        }),
    ];
    for (file, arrange) in cases {
        let bench = Bench::new();
        arrange(&bench.sandbox);
        let report = bench.gate(&["--max-rounds", "1"]).ended("escalated", 1);
        assert_eq!(failing(&report), ["security-reviewer"]);
        assert_eq!(
            [each(&report["findings"], "rule"), each(&report["findings"], "file")],
            [["unseen-change"], [file]]
        );
        bench.sandbox.run_json(&["gate", "--override", "Trust me"]).ended("escalated", 1);
    }
}

#[test]
fn only_a_binary_file_is_summarised_and_the_report_says_so() {
    let bench = Bench::new();
    bench.sandbox.write("logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0");
    bench.sandbox.write("padded.js", [&b"waive(); /*"[..], &[0; 200], b"\xff*/\n"].concat());
    bench.pass_all(&["fees.py", "logo.png", "padded.js"], CRITERIA);
    let report = bench.gate(&[]).ended("approved", 0);
    assert_eq!(each(&report["summarised"], "file"), ["logo.png"]);
    assert_says(bench.script.prompt("security-1"), "+waive();");
    let printed = bench.sandbox.run(&["resume", report["run"].as_str().unwrap()]).stdout;
    assert_says(printed, "logo.png (a new binary file)");
}

#[test]
fn ten_times_the_files_cost_about_ten_times_the_tokens() {
    let tokens = |files: usize| {
        let bench = Bench::new();
        (0..files)
            .for_each(|number| bench.sandbox.write(&format!("data/row-{number}.txt"), "row\n"));
        let report = bench.gate(&["--estimate", "--context-tokens", "16000"]).ended("estimate", 0);
        report["estimate"]["tokens_in"]["least"].as_u64().unwrap()
    };
    assert!(tokens(2000) < 11 * tokens(200));
}
