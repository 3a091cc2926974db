//! Every output format keeps a spec's text as text.

use super::project;
use crate::sandbox::{Outcome, Sandbox};

const FORMATS: [&str; 9] =
    ["full", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown", "html"];

fn unruly() -> Sandbox {
    project(&[(
        "a,b<i>.md",
        "Fine: [NEEDS CLARIFICATION: \u{1b}(31m \u{9b}2J \u{202e} \\<script>& 100% @all\n::error::x ```]\n",
    )])
}

fn printed(sandbox: &Sandbox, format: &str) -> String {
    sandbox.run(&["check", "--output-format", format]).stdout
}

#[test]
fn no_format_lets_a_control_character_through() {
    let sandbox = unruly();
    for format in FORMATS {
        let text = printed(&sandbox, format);
        assert!(text.contains("open question"), "{format}: {text}");
        assert!(!text.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{format}");
    }
}

#[test]
fn markup_stays_text() {
    let sandbox = unruly();
    for format in ["html", "junit"] {
        let text = printed(&sandbox, format);
        assert!(
            text.contains("&lt;script&gt;&amp;")
                && !text.contains("<script")
                && !text.contains("b<i>"),
            "{text}"
        );
    }
    let markdown = printed(&sandbox, "markdown");
    assert!(
        markdown.contains("\\<script\\>\\& 100% @&#8203;all") && markdown.contains("\n````text\n"),
        "{markdown}"
    );
    let github = printed(&sandbox, "github");
    assert!(
        github.starts_with(
            "::warning title=specrev (open-question),file=a%2Cb<i>.md,line=1,endLine=2::"
        ),
        "{github}"
    );
    assert!(github.lines().count() == 1 && github.contains("100%25"), "{github}");
}

#[test]
fn services_get_the_place_and_a_stable_fingerprint() {
    let sandbox = project(&[("my spec.md", "期限: TBD\n")]);
    let id = sandbox.run_json(&["check"]).json()["findings"][0]["id"].clone();
    let sarif = sandbox.run(&["check", "--output-format", "sarif"]).json();
    let result = &sarif["runs"][0]["results"][0];
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["startColumn"]),
        (&"my%20spec.md".into(), &5.into())
    );
    assert_eq!(
        (&result["level"], &result["partialFingerprints"]["specrev/v1"]),
        (&"error".into(), &id)
    );
    let gitlab = sandbox.run(&["check", "--output-format", "gitlab"]).json();
    assert_eq!((&gitlab[0]["fingerprint"], &gitlab[0]["severity"]), (&id, &"major".into()));
}

#[test]
fn services_get_paths_from_the_top_of_the_repository_whatever_the_current_folder() {
    let sandbox = Sandbox::repository(&[("svc/specs/a.md", "Limit: TBD\n"), ("web/x.txt", "")]);
    for (folder, path) in [("svc", "specs/a.md"), ("web", "../svc/specs"), ("..", "project/svc")] {
        let printed = |format| {
            let mut check = sandbox.specrev(&["check", path, "--output-format", format]);
            Outcome::of(check.current_dir(sandbox.path(folder)))
        };
        assert!(printed("github").stdout.contains(",file=svc/specs/a.md,"), "{folder}");
        assert_eq!(printed("gitlab").json()[0]["location"]["path"], "svc/specs/a.md");
        let place = &printed("sarif").json()["runs"][0]["results"][0]["locations"][0];
        assert_eq!(place["physicalLocation"]["artifactLocation"]["uri"], "svc/specs/a.md");
    }
}

#[test]
fn github_gets_the_worst_first_and_no_more_than_it_shows() {
    let placeholders = |count| (0..count).map(|n| format!("Cap {n}: TBD\n\n")).collect::<String>();
    let question = "Fine: [NEEDS CLARIFICATION: how much?]\n\n";
    let sandbox = project(&[("a.md", &format!("{question}{}", placeholders(12)))]);
    let github = printed(&sandbox, "github");
    let starts: Vec<&str> = github.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(starts, [&["::error"; 10][..], &["error:"; 3], &["::warning"]].concat());
    assert!(github.contains("::3 more are listed in the job's log"), "{github}");

    sandbox.write("a.md", format!("{question}{}", placeholders(25_000)));
    let sarif = sandbox.run(&["check", "--output-format", "sarif"]).json();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    assert!(results.len() == 25_000 && results.iter().all(|result| result["level"] == "error"));
    assert!(sarif["runs"][0]["invocations"].to_string().contains("least severe findings"));
}

#[test]
fn a_failure_is_never_an_empty_pass() {
    let sandbox = project(&[]);
    for (format, sign) in [
        ("junit", "<error "),
        ("sarif", "\"executionSuccessful\": false"),
        ("github", "::error"),
        ("html", "found no spec"),
        ("markdown", "found no spec"),
    ] {
        assert!(printed(&sandbox, format).contains(sign), "{format}");
    }
}

#[test]
fn pages_show_coverage() {
    let sandbox =
        project(&[("a.md", "- FR-1: Lend.\n- FR-2: Renew.\n\n## Tasks\n- [x] T001 Lend (FR-1)\n")]);
    assert!(printed(&sandbox, "markdown").contains("| a.md | 1 of 2 | FR-2 |"));
    assert!(printed(&sandbox, "html").contains("<span class=\"chip bare\">FR-2</span>"));
}

#[test]
fn colour_is_for_terminals_unless_asked_for() {
    let sandbox = project(&[("a.md", "Limit: TBD\n")]);
    assert!(sandbox.run(&["check", "--color", "always"]).stdout.contains('\u{1b}'));
    assert!(
        !Outcome::of(sandbox.specrev(&["check"]).env("NO_COLOR", "1").env("CLICOLOR_FORCE", "1"))
            .stdout
            .contains('\u{1b}')
    );
}

#[test]
fn no_format_lets_a_command_reach_a_ci_log() {
    let commands = "##[error]a ##vso[task.complete]b ##teamcity[c]\n::error::d\n  ::Add-Mask::e\n::warning file=f::g";
    let text = format!(
        "The cap of std::error::Error is TBD. {commands}\n\nFee: ##[TBD]\n\nFine: [NEEDS CLARIFICATION: {commands}]\n"
    );
    let sandbox = project(&[("##[error].md", &text)]);
    for format in FORMATS {
        let text = printed(&sandbox, format).to_lowercase();
        let is_json = ["json", "sarif", "gitlab"].contains(&format);
        // No line of JSON can start with a colon.
        let at_line_start = if is_json {
            &[][..]
        } else {
            &["\n::error::", " ::error::", "::add-mask::", "::warning file"]
        };
        for command in ["##[", "##vso[", "##teamcity["].iter().chain(at_line_start) {
            assert!(!text.contains(command), "{format}: {text}");
        }
    }
    assert!(printed(&sandbox, "full").contains("std::error::Error"));
    assert_eq!(sandbox.run_json(&["check"]).json()["findings"][0]["file"], "##[error].md");
}
