//! Reviewing a spec against the code: leads, look-ups, verified quotations and what is withheld.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::shed::{PATH, Shed, apply, assert_says, clean, decide, each, finding, issues, with};

const SPEC: &str = "# Renewals\n\nToday `renew_loan` in `src/desk.rs` checks for holds.\n\n\
    We rename it, and add `extend_loan` in `src/extend.rs`.\n";
const DESK: &str = "// The desk.\npub fn renew_loan(loan: &mut Loan) {\n    loan.days += 7;\n}\n";

fn shed() -> Shed {
    let kiosk = "fn press() { desk::renew_loan(&mut current()); }\n";
    Shed::around(Sandbox::repository(&[
        (PATH, SPEC),
        ("src/desk.rs", DESK),
        ("src/kiosk.rs", kiosk),
    ]))
}

fn looking(look_ups: Value) -> Value {
    with(clean(), "look_ups", look_ups)
}

fn no_check(code: &str) -> Value {
    let evidence = json!([{"quote": "checks for holds"}, {"file": "src/desk.rs:3", "quote": code}]);
    with(
        with(finding("high", "Renewal checks no holds", &[]), "evidence", evidence),
        "reading",
        "code",
    )
}

#[test]
fn the_program_looks_first_and_marks_the_files_that_the_spec_overlooks() {
    let shed = shed();
    let report = shed.then_clean().run("review", &[]).ended("clean", 0);
    let prompt = shed.model.prompt("quick");
    assert_says(
        &prompt,
        "renew_loan is defined at src/desk.rs:2 as `pub fn renew_loan(loan: &mut Loan) {`, and is in src/desk.rs, src/kiosk.rs*",
    );
    assert_says(&prompt, "Paths that are not there: src/extend.rs");
    assert_says(&prompt, "Names that no code holds: extend_loan");
    assert_eq!(
        report["code"],
        json!({"status": "read", "files": ["src/desk.rs"], "access": "look-ups", "look_ups": 0})
    );
    assert!(each(&report["readings"], "name").contains(&"code"));
    assert_eq!(shed.model.calls(), ["quick"]);
}

#[test]
fn leads_take_a_class_for_its_file_and_no_package_or_mock_for_the_real_thing() {
    let spec = "# Loans\n\n`LoanStore` in `boot/Wiring` has `findLoan/countLoans`, tested on GitHub with \
        `@kit/react`. Add `web/admin` and `@web/desk.ts`. Call `renewLoan`.\n";
    let store = "class LoanStore {\n    Loan findLoan(long id) {\n    }\n}\n";
    let shed = Shed::around(Sandbox::repository(&[
        (PATH, spec),
        ("backend/src/main/java/org/shed/store/LoanStore.java", store),
        ("backend/src/main/java/org/shed/boot/Wiring.java", "LoanStore store;\n"),
        ("backend/src/main/java/org/shed/kiosk/KioskScreen.java", "LoanStore store;\n"),
        ("web/client.ts", "class Client {\n  renewLoan(days = 7): Loan {\n  }\n}\n"),
        ("web/client.test.ts", "const renewLoan = mock();\n"),
    ]));
    shed.then_clean().run("review", &[]).ended("clean", 0);
    for lead in [
        "Paths that are not there: web/admin, web/desk.ts\n",
        "Names that no code holds: countLoans\n",
        "and is in backend/src/main/java/org/shed/boot/Wiring.java, kiosk/KioskScreen.java*, store/LoanStore.java\n",
        "findLoan is defined at backend/src/main/java/org/shed/store/LoanStore.java:2",
        "renewLoan is defined at web/client.ts:2",
    ] {
        assert_says(shed.model.prompt("quick"), lead);
    }
}

#[test]
fn many_files_are_counted_and_listed_only_on_request() {
    let shed = shed();
    for name in ["a", "b"] {
        shed.sandbox.write(&format!("src/{name}.rs"), "fn lend() {}\n");
    }
    shed.then_clean().model.answer("quick", looking(json!([{"kind": "search", "pattern": "fn"}])));
    let printed = |flags| shed.sandbox.run(&shed.args("review", flags)).stdout;
    assert_says(printed(&[]), "sent or quoted: 4 files");
    assert_says(printed(&["-v"]), "src/kiosk.rs");
}

#[test]
fn a_hosts_next_turn_does_not_wait_for_the_sweep() {
    let mut shed = shed();
    shed.sandbox.sweeps = true;
    let waiting = shed.sandbox.run_json(&["review", PATH, "--model", "host"]).ended("waiting", 3);
    let look_ups = looking(json!([{"kind": "read", "path": "src/desk.rs", "why": "Holds?"}]));
    let waiting = shed.sandbox.answer(&waiting, "quick", look_ups).ended("waiting", 3);
    assert_eq!(each(&waiting["requests"], "id"), ["quick_turn2", "line_by_line"]);
    assert_says(&waiting["requests"][0]["prompt"], "\"Read src/desk.rs: Holds?\"");
    shed.sandbox.answer(&waiting, "quick_turn2", clean()).ended("waiting", 3);
    let report = shed.sandbox.answer(&waiting, "line_by_line", clean()).ended("clean", 0);
    assert_eq!(report["code"]["look_ups"], 1);
}

#[test]
fn look_ups_are_run_and_a_quotation_of_the_code_is_shown_beside_the_specs() {
    let shed = shed();
    let look_ups = json!([
        {"kind": "read", "path": "desk.rs", "line": 2, "last_line": 3},
        {"kind": "search", "pattern": "renew_loan("},
        {"kind": "files", "pattern": "RENEW|press", "path": "*.rs"},
        {"kind": "list", "path": "src/"},
    ]);
    let absent = json!([{"pattern": "hold", "path": "src"}]);
    let found = with(no_check("loan.days  += 7;"), "absent", absent);
    shed.model.answer("quick", looking(look_ups)).answer("quick_turn2", issues(&[found]));
    let report = shed.run("review", &[]).ended("findings", 1);

    let (first, second) = (shed.model.prompt("quick"), shed.model.prompt("quick_turn2"));
    let results = second.strip_prefix(&first).unwrap();
    assert_says(results, "3:     loan.days += 7;\n[4 in all.");
    assert!(!results.contains("// The desk"), "{results}");
    assert_says(results, "src/kiosk.rs:1: fn press()");
    assert_says(results, "src/kiosk.rs (1)");
    assert_says(results, "src/desk.rs\nsrc/kiosk.rs\n");
    let found = &report["findings"][0];
    assert_eq!((&found["rule"], &found["quote"]), (&json!("code"), &json!("checks for holds")));
    assert_eq!(each(&found["related"], "quote"), ["loan.days += 7;"]);
    assert_eq!(found["searches"], json!([{"pattern": "hold", "path": "src", "files": 2}]));
    assert_eq!(report["code"]["files"], json!(["src/desk.rs", "src/kiosk.rs"]));
    let text = shed.sandbox.run(&shed.args("review", &[])).stdout;
    assert_says(&text, "src/desk.rs:3");
    assert_says(&text, "no match for `hold` in `src`");
}

#[test]
fn a_finding_that_the_code_contradicts_is_unverified_and_is_not_quoted_again() {
    let is_there = with(no_check("loan.days += 7;"), "absent", json!([{"pattern": "renew_\\w+"}]));
    // The spec has these words, which does not put them in the code.
    for (found, doubt) in
        [(no_check("checks for holds"), "not in `src/desk.rs`"), (is_there, "src/desk.rs:2 has it")]
    {
        let shed = shed();
        shed.model.answer("quick", issues(&[found]));
        let report = shed.run("review", &[]).ended("inconclusive", 1);
        assert_eq!(report["findings"], json!([]));
        assert_says(&report["unverified"][0]["doubt"], doubt);
        assert_eq!(shed.model.calls(), ["quick"]);
    }
}

#[test]
fn a_reader_that_never_stops_looking_is_no_pass() {
    let shed = shed();
    shed.model.answer("reviewer", looking(json!([{"kind": "list"}])));
    shed.run("review", &[]).ended("malformed", 2);
    assert_eq!(
        shed.model.calls(),
        ["quick", "quick_turn2", "quick_turn3", "quick_turn4", "quick_turn4-retry"]
    );
    assert_eq!(shed.model.request("quick_turn4")["schema"]["properties"]["look_ups"], Value::Null);

    shed.model.answer("reviewer", looking(json!([{"kind": "grep"}])));
    shed.run("review", &["--fresh"]).ended("malformed", 2);
}

#[test]
fn a_long_result_comes_in_pages() {
    let shed = shed();
    shed.sandbox
        .write("src/long.rs", (1..=500).map(|at| format!("step({at});\n")).collect::<String>());
    let look_ups = json!([{"kind": "read", "path": "src/long.rs"}, {"kind": "search", "pattern": "step", "line": 499}]);
    shed.then_clean().model.answer("quick", looking(look_ups));
    shed.run("review", &[]).ended("clean", 0);
    let prompt = shed.model.prompt("quick_turn2");
    assert_says(&prompt, "220: step(220);\n[500 in all. For more, ask again with `line` 221.]");
    assert_says(
        &prompt,
        "src/long.rs:499: step(499);\nsrc/long.rs:500: step(500);\n[The end: 500 in all.]",
    );
}

#[test]
fn no_look_up_reaches_what_is_ignored_secret_excluded_or_outside() {
    let shed = shed();
    let token = format!("ghp_{}", "a1".repeat(18));
    let key = format!("-----BEGIN RSA {}-----\nMARKER{}\n", "PRIVATE KEY", "A".repeat(60));
    shed.sandbox.write(".gitignore", "local.rs\n");
    shed.sandbox.write("specrev.toml", "[review]\nexclude = [\"billing/\"]\n");
    shed.sandbox.write("src/keys.rs", format!("const BOT: &str = \"{token}\";\n"));
    shed.sandbox.write("deploy.rs", key);
    let hidden = ["local.rs", ".env", "billing/rates.rs", "../home/notes.rs"];
    for file in hidden {
        shed.sandbox.write(file, "pub fn renew_loan() { MARKER }\n");
    }
    std::os::unix::fs::symlink(shed.sandbox.path("local.rs"), shed.sandbox.path("link.rs"))
        .unwrap();
    let outside = shed.sandbox.outside("home/notes.rs").display().to_string();
    let files = hidden.into_iter().chain(["link.rs", "deploy.rs", &outside, "src/keys.rs"]);
    let mut look_ups: Vec<Value> =
        files.map(|path| json!({"kind": "read", "path": path})).collect();
    look_ups
        .extend(["M.RKER", "gh._a"].map(|pattern| json!({"kind": "search", "pattern": pattern})));
    shed.then_clean().model.answer("quick", looking(look_ups.into()));

    let report = shed.run("review", &[]).ended("clean", 0);
    let prompt = shed.model.prompt("quick_turn2");
    assert!(!prompt.contains("MARKER") && !prompt.contains(&token), "{prompt}");
    assert_says(&prompt, "const BOT: &str = \"[key]\"");
    assert_eq!(prompt.matches("No match in").count(), 2);
    assert_eq!(each(&report["withheld"], "file"), [".env"]);
}

#[test]
fn code_is_withheld_by_a_flag_or_the_config_and_may_be_absent() {
    let (flagged, configured, without) = (shed(), shed(), Shed::new());
    configured.sandbox.write("specrev.toml", "[review]\ncode = false\n");
    for (shed, flags, status) in
        [(flagged, &["--no-code"][..], "off"), (configured, &[], "off"), (without, &[], "absent")]
    {
        let report = shed.then_clean().run("review", flags).ended("clean", 0);
        assert_eq!(
            (&report["code"]["status"], &report["code"]["files"]),
            (&json!(status), &json!([]))
        );
        let request = shed.model.request("quick").to_string();
        assert!(!request.contains("kiosk") && !request.contains("look_ups"), "{request}");
        let asked = shed.run("review", &[flags, &["--reading", "code"]].concat()).ended("error", 2);
        assert_says(&asked["error"], "the code is withheld or there is none");
    }
}

#[test]
fn an_answer_is_reused_until_what_was_looked_up_changes() {
    let shed = shed();
    shed.then_clean()
        .model
        .answer("quick", looking(json!([{"kind": "search", "pattern": "days"}])));
    let calls = || shed.run("review", &[]).ended("clean", 0)["usage"]["calls"].clone();
    assert_eq!(calls(), 2);
    shed.sandbox.edit("src/kiosk.rs", "press", "tap");
    assert_eq!(calls(), 0);
    shed.sandbox.edit("src/kiosk.rs", "tap", "tap_days");
    assert_eq!(calls(), 1);
}

#[test]
fn a_host_reads_the_project_itself_unless_files_are_excluded() {
    let shed = shed();
    let start = || shed.sandbox.run_json(&["review", PATH, "--model", "host"]);
    let folder = shed.sandbox.path("").display().to_string();
    let folder = folder.trim_end_matches('/');
    let waiting = start().ended("waiting", 3);
    assert_says(&waiting["requests"][0]["prompt"], folder);
    let report = shed.sandbox.answer(&waiting, "quick", issues(&[no_check("loan.days += 7;")]));
    assert_eq!(report.ended("findings", 1)["code"]["access"], "own-tools");

    // Nobody knows which files it read, so any change to the code ends the reuse.
    start().ended("findings", 1);
    shed.sandbox.edit("src/kiosk.rs", "press", "tap");
    start().ended("waiting", 3);

    shed.sandbox.write("specrev.toml", "[review]\nexclude = [\"kiosk.rs\"]\n");
    let prompt = start().ended("waiting", 3)["requests"][0]["prompt"].to_string();
    assert!(!prompt.contains(folder) && !prompt.contains("kiosk"), "{prompt}");
}

#[test]
fn a_small_model_gets_leads_and_no_look_ups_and_the_report_says_so() {
    let shed = shed();
    let report = shed.then_clean().run("review", &["--context-tokens", "8192"]).ended("clean", 0);
    assert_eq!(report["code"]["access"], "leads-only");
    assert_says(shed.model.prompt("quick"), "src/kiosk.rs*");
    assert!(!shed.model.request("quick").to_string().contains("look_ups"));
}

#[test]
fn the_smallest_usual_context_still_takes_a_default_review() {
    let mut shed = shed();
    shed.sandbox.sweeps = true;
    shed.then_clean().model.answer("proofreader", clean());
    for command in ["review", "revise"] {
        shed.run(command, &["--context-tokens", "4096"]).ended("clean", 0);
    }
}

#[test]
fn the_estimate_counts_the_look_ups_and_the_sweep() {
    let mut shed = shed();
    shed.sandbox.sweeps = true;
    let report = shed.run("review", &["--estimate"]).ended("estimate", 0);
    assert_eq!(report["estimate"]["calls"], json!({"least": 2, "most": 6}));
}

#[test]
fn a_finding_that_quotes_code_can_be_dismissed_and_is_not_fixed_by_another_edit() {
    let shed = shed();
    shed.model.answer("quick", issues(&[no_check("loan.days += 7;")]));
    let report = shed.run("review", &[]).ended("findings", 1);
    shed.sandbox.edit(PATH, "# Renewals", "# Renewing");
    shed.model.answer("quick", clean());
    assert_eq!(
        shed.run("review", &["--fresh"]).ended("clean", 0)["since_last"]["fixed"],
        json!([])
    );

    let id = report["findings"][0]["id"].as_str().unwrap();
    assert_eq!(shed.sandbox.run(&["dismiss", id, "--reason", "Known"]).code, 0);
    shed.model.answer("quick", issues(&[no_check("loan.days += 7;")]));
    assert_eq!(each(&shed.run("review", &["--fresh"]).ended("clean", 0)["dismissed"], "id"), [id]);
}

#[test]
fn the_author_sees_the_code_that_the_reviewer_found() {
    let shed = shed();
    shed.then_clean()
        .model
        .answer("r1-reviewer", looking(json!([{"kind": "read", "path": "src/desk.rs"}])))
        .answer("r1-reviewer_turn2", issues(&[no_check("loan.days += 7;")]))
        .answer("r1-author", decide(&[apply("f1", "checks for holds", "adds seven days")]));
    let report = shed.run("revise", &[]).ended("clean", 0);
    assert_says(shed.model.prompt("r1-author"), "at src/desk.rs:3: loan.days += 7;");
    assert_says(shed.spec(), "adds seven days");
    assert_eq!(
        (&report["code"]["look_ups"], shed.sandbox.read("src/desk.rs")),
        (&json!(1), DESK.to_owned())
    );
}

#[test]
fn only_the_tech_lens_reads_the_code_and_a_change_to_it_ends_the_reuse() {
    let shed = shed();
    let remark = |critique: &str, code: &str| {
        let code = [json!({"file": "src/desk.rs", "quote": code})];
        json!({"evidence": format!("{}:3", PATH.trim_start_matches("docs/")), "code": code, "severity": "major", "critique": critique, "why_it_dies": "Holds are lost.", "fix": "Check them."})
    };
    let remarks =
        [remark("It checks nothing.", "loan.days += 7;"), remark("It panics.", "panic!()")];
    shed.model
        .answer("lens", json!({"findings": []}))
        .answer("lens-tech", json!({"look_ups": [{"kind": "list"}], "findings": []}))
        .answer("lens-tech_turn2", json!({"findings": remarks}));
    let critique = || shed.run("critique", &["--tech", "--craft"]).ended("findings", 0);
    let report = critique();
    assert!(!shed.model.prompt("lens-craft").contains("kiosk"));
    assert_says(shed.model.prompt("lens-tech"), "src/kiosk.rs*");
    assert_says(&report["critique"], "src/desk.rs:3: loan.days += 7;");
    assert_eq!(each(&report["dropped"], "reason"), ["the code does not bear it out"]);
    assert_ne!(critique()["reuse"], "relens");
    shed.sandbox.edit("src/kiosk.rs", "press", "tap");
    assert_eq!(critique()["reuse"], "relens");
}

#[test]
fn eval_gives_a_host_the_repository_without_its_labels_and_rates_the_first_findings() {
    for (subject, id) in [("review", "quick"), ("bare", "bare")] {
        let sandbox = Sandbox::new();
        let defect = json!({"file": "spec.md", "lines": [3, 3], "kind": "code", "needs_code": true, "note": "LABEL"});
        sandbox.write(
            "cases/one/case.json",
            json!({"target": "spec.md", "defects": [defect]}).to_string(),
        );
        sandbox.write("cases/one/spec.md", SPEC);
        sandbox.write("cases/one/src/desk.rs", DESK);
        let waiting =
            sandbox.run_json(&["eval", subject, "cases", "--model", "host"]).ended("waiting", 3);
        let request = &waiting["requests"][0];
        let prompt = request["prompt"].as_str().unwrap();
        let folder = prompt.split("in the folder `").nth(1).unwrap().split('`').next().unwrap();
        let folder = std::path::Path::new(folder);
        assert!(folder.join("src/desk.rs").is_file() && !folder.join("case.json").exists());

        let asked = request["id"].as_str().unwrap();
        assert!(asked.ends_with(id), "{asked}");
        let judging = sandbox
            .answer(&waiting, asked, issues(&[no_check("loan.days += 7;")]))
            .ended("waiting", 3);
        assert!(!folder.exists());
        let verdict = json!({"defects": [{"defect": "d1", "findings": ["f1"]}], "ratings": [{"finding": "f1", "worth": "useful"}]});
        let report =
            sandbox.answer(&judging, judging["requests"][0]["id"].as_str().unwrap(), verdict);
        let total = &report.ended("measured", 0)["total"];
        assert_eq!(
            ["needing_code", "found_needing_code", "useful", "false"].map(|name| &total[name]),
            [1, 1, 1, 0]
        );
    }
}
