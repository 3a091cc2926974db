//! No secret is sent, stored or printed, and no mask is written into a spec.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::gate::{REVIEWERS, sound};
use crate::sandbox::{Outcome, Sandbox, files_below};
use crate::script::Script;
use crate::shed::*;
use crate::trace::{self, BOTH_PASS, TESTS, set_results};

/// Every planted secret holds this.
const MARK: &str = "PLANTED9";
const MODEL_KEY: &str = "model-PLANTED9-key";
const DATABASE_PASSWORD: &str = "db-PLANTED9-word";

fn token(place: &str) -> String {
    format!("ghp_{place}{MARK}0123456789")
}

fn private_key() -> String {
    let kind = ["OPENSSH", "PRIVATE KEY"].join(" ");
    format!("-----BEGIN {kind}-----\n{}\n-----END {kind}-----\n", MARK.repeat(8))
}

#[track_caller]
fn assert_unmarked(place: impl std::fmt::Debug, text: &str) {
    let leak =
        text.find(MARK).map(|at| &text[text.floor_char_boundary(at.saturating_sub(200))..at]);
    assert_eq!(leak, None, "a secret follows this in {place:?}");
}

/// A change to a project with a secret in every place that a workflow reads.
fn planted() -> (Sandbox, Script) {
    let sandbox = trace::project();
    sandbox.write("local.cfg", format!("pin = old-{MARK}\n"));
    sandbox.commit("Track a local file");
    sandbox.git(&["rm", "-q", "--cached", "local.cfg"]);
    sandbox.write(".gitignore", "local.cfg\nreport.xml\n");
    sandbox.write("local.cfg", format!("pin = new-{MARK}\n"));
    sandbox.write(".env", format!("PIN={MARK}\n"));
    sandbox.write("id_rsa", private_key());
    sandbox.write("deploy", private_key());

    let notes = format!(
        "\n## Notes\n\nThe bot signs in with {}, as AC-9 says.\n\nThe limit of {MODEL_KEY}: TBD\n\n\
         Rival url: private:https://{MARK}.example/deck\n\n```\n{}```\n",
        token("spec"),
        private_key()
    );
    sandbox.write("spec.md", format!("{}{notes}", trace::SPEC));
    sandbox.edit("fees.py", "25", &format!("25  # {} https://{MARK}.example/deck", token("code")));
    sandbox.write("test_fees.py", TESTS.replace("# covers: AC-2", &format!("KEY = '{MODEL_KEY}'")));
    // So long that the message is shortened in the middle of the secret.
    let failure =
        format!("<failure message=\"{MODEL_KEY} {} {DATABASE_PASSWORD}\"/>", "x".repeat(168));
    set_results(&sandbox, &[BOTH_PASS, &[("test_login", &failure)]].concat());
    sandbox.edit(
        "specrev.toml",
        "= 'cat",
        &format!("= 'echo $DB_PASSWORD {}; cat", token("command")),
    );

    let script = Script::new(&sandbox);
    let echo = format!("It leaks {}", token("answer"));
    let mut verdict = json!({"status": "fail", "summary": echo, "files": [], "issues": [
        {"severity": "high", "file": "fees.py", "quote": "days * 25  # [key]", "issue": echo, "recommendation": "Remove it."}
    ]});
    REVIEWERS.iter().for_each(|role| _ = script.answer(role, &verdict));
    verdict["criteria"] = json!([sound("AC-1"), sound("AC-2")]);
    let remark = json!({"evidence": "spec.md:10", "severity": "blocker", "critique": echo, "why_it_dies": "It is public.", "fix": "Remove it."});
    script
        .answer("tester", verdict)
        .answer("mapper", json!({"claims": []}))
        .answer(
            "reviewer",
            issues(&[finding("high", &echo, &["The bot signs in ... as AC-9 says"])]),
        )
        .answer("skeptic", json!({"rulings": []}))
        .answer(
            "author",
            decide(&[dispute("f1", &echo), dispute("f2", &echo), dispute("f3", &echo)]),
        )
        .answer("lens", json!({"findings": [remark]}))
        .answer("consolidate", json!({"findings": []}))
        .answer("polish", json!({"findings": []}));
    (sandbox, script)
}

fn run_with_keys(sandbox: &Sandbox, args: &[&str]) -> Outcome {
    let keys = [("GROQ_API_KEY", MODEL_KEY), ("DB_PASSWORD", DATABASE_PASSWORD)];
    Outcome::of(sandbox.specrev(args).envs(keys))
}

#[test]
fn no_workflow_sends_stores_or_prints_a_planted_secret() {
    let (sandbox, script) = planted();
    let spec = sandbox.read("spec.md");
    let run = |command: &str, more: &[&str]| {
        let args = [&command.split(' ').collect::<Vec<_>>(), more].concat();
        let outcome = run_with_keys(&sandbox, &args);
        assert!(outcome.code != 2, "{command}: {}{}", outcome.stdout, outcome.stderr);
        assert_unmarked(&args, &format!("{}{}", outcome.stdout, outcome.stderr));
        outcome
    };

    for format in
        ["full", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown", "html"]
    {
        for command in ["check", "trace -v"] {
            run(command, &["--output-format", format]);
        }
    }
    run("trace --accept", &[]);
    run("critique --bundle", &[]);
    let cases = sandbox.outside("cases").display().to_string();
    run("eval plant spec.md --defects 1 --into", &[&cases]);
    let fix = format!("cat > ../handed.json; echo {}", token("fixer"));
    script.answer("judge", json!({"defects": [{"defect": "d1", "findings": []}]}));
    for (command, more) in [
        ("review --base HEAD", &[][..]),
        ("review --thorough", &[]),
        ("revise --dry-run", &[]),
        ("revise --dry-run --loop passes", &[]),
        ("critique --no-web", &[]),
        ("trace --suggest", &[]),
        ("gate --confirm-criteria --max-rounds 2 --fix", &["--fix-command", &fix]),
        ("eval bare", &[&cases]),
    ] {
        let calls = script.calls().len();
        let flags = [more, &["--model", &script.model, "--output-format", "json"]].concat();
        let report = run(command, &flags).json();
        assert!(script.calls().len() > calls, "{command} called no model");
        for format in ["full", "html"] {
            run("resume -v", &[report["run"].as_str().unwrap(), "--output-format", format]);
        }
        // An ID may be asked again by the next workflow.
        for file in files_below(&sandbox.outside("model/sent")) {
            assert_unmarked(&file, &fs::read_to_string(&file).unwrap());
        }
    }
    let review = || run("review --output-format json --model", &[&script.model]).json();
    for id in each(&review()["findings"], "id") {
        run("dismiss --reason", &[&token("reason"), id]);
    }
    assert_eq!(review()["findings"], json!([]), "a dismissal holds though its quotation is masked");
    assert_eq!(run("review --model host", &[]).code, 3);

    let state = files_below(&sandbox.path(".specrev"));
    for file in state.iter().chain(&[sandbox.path("specrev.lock"), sandbox.outside("handed.json")])
    {
        assert_unmarked(file, &fs::read_to_string(file).unwrap());
    }
    for path in state.iter().flat_map(|file| [file, file.parent().unwrap()]) {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    assert_eq!(sandbox.read("spec.md"), spec);
}

#[test]
fn the_estimate_and_the_report_name_what_is_withheld() {
    let (sandbox, script) = planted();
    let gate = ["gate", "--confirm-criteria", "--model", &script.model];
    for flags in [&["--estimate"][..], &[]] {
        let args = [&gate, flags].concat();
        let withheld = &sandbox.run_json(&args).json()["withheld"];
        assert_eq!(each(withheld, "file"), [".env", "deploy", "id_rsa", "local.cfg", "spec.md"]);
        assert_says(sandbox.run(&args).stdout, "local.cfg (git ignores it)");
    }
}

#[test]
fn a_secret_file_that_the_change_adds_to_git_is_a_finding() {
    let (sandbox, script) = planted();
    sandbox.write("spec.md", trace::SPEC);
    sandbox.write("signing.js", format!("const key = `{}`\n", private_key()));
    sandbox.git(&["add", ".env"]);
    let gate = ["gate", "--confirm-criteria", "--model", &script.model];
    let report = sandbox.run_json(&gate).ended("failed", 1);
    let found: Vec<_> = each(&report["findings"], "rule")
        .into_iter()
        .zip(each(&report["findings"], "file"))
        .collect();
    assert_eq!(found[..2], [("secret-file", ".env"), ("unseen-change", "signing.js")]);
    // A reviewer's quotation of a masked line is still placed.
    assert!(found.contains(&("security-reviewer", "fees.py")), "{found:?}");

    let page = run_with_keys(&sandbox, &[&gate[..], &["-v", "--output-format", "html"]].concat());
    assert!(!page.stdout.contains("PIN=") && !page.stdout.contains("const key"));
}

#[test]
fn an_ignored_or_secret_file_is_not_read_through_a_link_or_as_context() {
    let sandbox = Sandbox::repository(&[
        (".gitignore", "private/\n.env\n.kiro/steering/mine.md\n"),
        (".kiro/specs/a/requirements.md", SPEC),
        (".kiro/steering/team.md", "Prefer small steps.\n"),
    ]);
    for file in [".env", "private/notes.md", ".kiro/steering/mine.md"] {
        sandbox.write(file, MARK);
    }
    let link = |to: &str, from: &str| std::os::unix::fs::symlink(to, sandbox.path(from)).unwrap();
    link("../../.env", ".kiro/steering/linked.md");
    let review = |spec| sandbox.run_json(&["review", spec, "--model", "host"]);

    let waiting = review(".kiro/specs/a").ended("waiting", 3);
    assert_says(&waiting["requests"][0]["prompt"], "Prefer small steps.");
    assert_unmarked("the request", &waiting.to_string());
    assert_eq!(
        each(&waiting["withheld"], "file"),
        [".kiro/steering/linked.md", ".kiro/steering/mine.md"]
    );

    link("../../../private/notes.md", ".kiro/specs/a/design.md");
    assert_says(&review(".kiro/specs/a").ended("precondition-failed", 2)["error"], "git ignores");
    link(".env", "spec.md");
    assert_says(&review("spec.md").ended("precondition-failed", 2)["error"], "secret file");

    sandbox.write("plain.md", SPEC);
    sandbox.write("specrev.toml", "[review.readings]\nmine = 'private/notes.md'\n");
    assert_says(&review("plain.md").ended("error", 2)["error"], "git ignores it");
}

/// The mask that a request shows for the token in the fee's sentence.
fn mask_in(waiting: &Value) -> String {
    let prompt = waiting["requests"][0]["prompt"].as_str().unwrap();
    let (_, rest) = prompt.split_once("charged with ").unwrap();
    rest.split(' ').next().unwrap().to_owned()
}

#[test]
fn an_edit_beside_a_secret_keeps_it_and_no_edit_writes_a_mask() {
    let spec = SPEC.replace("a fee each", &format!("a fee charged with {} each", token("spec")));
    let shed = Shed::with(&spec);
    // Each answer is a new process, which has only the journal and the spec to go by.
    let waiting = shed.sandbox.run_json(&["revise", PATH, "--model", "host"]).ended("waiting", 3);
    let mask = mask_in(&waiting);
    let old = format!("a fee charged with {mask} each day");
    let findings = [
        finding("high", "The fee has no amount", &[&old]),
        finding("high", "Loans need the token too", &["up to three tools"]),
        finding("high", "Deposits need an example", &["kept for ever"]),
        finding("high", "The token is in the open", &["A late tool"]),
    ];
    shed.sandbox.answer(&waiting, "r1-reviewer", issues(&findings)).ended("waiting", 3);
    let decisions = [
        apply("f1", &old, &format!("one euro charged with {mask} each day")),
        apply("f2", "three tools", &format!("three tools with {mask}")),
        apply("f3", "for ever", &format!("for ever under {}", token("invented"))),
        apply("f4", &format!("with {mask} each"), "each"),
    ];
    let again = shed.sandbox.answer(&waiting, "r1-author", decide(&decisions)).ended("waiting", 3);
    let prompt = again["requests"][0]["prompt"].as_str().unwrap();
    assert_eq!(prompt.matches("was refused").count(), 3, "{prompt}");

    let disputes = ["f2", "f3", "f4"].map(|finding| dispute(finding, "It is fine."));
    shed.sandbox.answer(&waiting, "r1-author-again", decide(&disputes)).ended("waiting", 3);
    shed.sandbox.answer(&waiting, "r2-reviewer", clean()).ended("clean", 0);
    assert_eq!(shed.spec(), spec.replace("a fee", "one euro"));
    assert_unmarked("the commit", &shed.sandbox.git(&["log", "--format=%B"]));
}

#[test]
fn a_command_whose_key_was_not_kept_is_not_run_without_it() {
    let sandbox = trace::project();
    sandbox.edit("fees.py", "25", "26");
    let command = format!("echo {} > ../used; cat ../results.xml > report.xml", token("flag"));
    let waiting = sandbox
        .run_json(&["gate", "--model", "host", "--test-command", &command])
        .ended("waiting", 3);
    let report = sandbox.answer(&waiting, "criterion-1", "2").ended("error", 2);
    assert_says(&report["error"], "give the key through the environment");
    assert!(!sandbox.outside("used").exists());
}

#[test]
fn a_state_folder_that_others_can_read_is_closed() {
    let shed = Shed::new();
    shed.sandbox.write(".specrev/.gitignore", "*\n");
    shed.sandbox.run(&["runs"]);
    assert_eq!(
        fs::metadata(shed.sandbox.path(".specrev")).unwrap().permissions().mode() & 0o777,
        0o700
    );
}
