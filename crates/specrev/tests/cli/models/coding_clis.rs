//! The coding CLIs, played by a program that records how it was started.

use std::fs;

use serde_json::{Value, json};

use super::{clean, project};
use crate::sandbox::{Outcome, Sandbox, write_creating_folders};
use crate::shed::executable;

/// Keeps a copy of each file that an argument names, since those are gone after the call.
const STAND_IN: &str = r#"
printf '%s\0' "$@" >"$HOME/args"
for arg in "$@"; do if [ -f "$arg" ]; then cat "$arg" >>"$HOME/files"; fi; done
cat >"$HOME/stdin"
printf '%s' "$PWD" >"$HOME/folder"
ls >"$HOME/listing"
env >"$HOME/environment"
if [ -f "$HOME/also" ]; then . "$HOME/also"; fi
cat "$HOME/stdout"
read -r code <"$HOME/code"
[ "$code" = 0 ] || echo 'Not signed in' >&2
exit "$code"
"#;

struct StandIn {
    sandbox: Sandbox,
    model: String,
}

impl StandIn {
    fn new(program: &str, stdout: impl ToString, code: u8) -> Self {
        let sandbox = project();
        for tool in ["cat", "env", "ls", "mkdir", "sleep"] {
            sandbox.allow(tool);
        }
        executable(&sandbox.outside("bin").join(program), STAND_IN);
        fs::write(sandbox.outside("home/stdout"), stdout.to_string()).unwrap();
        fs::write(sandbox.outside("home/code"), format!("{code}\n")).unwrap();
        Self { sandbox, model: format!("{program}-cli:big") }
    }

    /// Gives the user's home this file. The stand-in runs the one called `also`.
    fn with(self, path: &str, text: &str) -> Self {
        write_creating_folders(&self.sandbox.outside("home").join(path), text.as_bytes());
        self
    }

    fn review(&self) -> Outcome {
        let flags = ["review", "spec.md", "--effort", "low", "--model", &self.model];
        self.sandbox.run_json(&flags)
    }

    fn recorded(&self, what: &str) -> String {
        fs::read_to_string(self.sandbox.outside("home").join(what)).unwrap()
    }

    /// Reviews, and checks what holds for all three.
    #[track_caller]
    fn assert_clean_with(&self, arguments: &[&[&str]]) {
        let usage = &self.review().ended("clean", 0)["usage"];
        assert_eq!(
            [&usage["tokens_in"], &usage["tokens_cached"], &usage["tokens_out"]],
            [900, 600, 40]
        );
        let args = format!("\0{}", self.recorded("args"));
        for run in arguments.iter().chain([&&["--model", "big"][..]]) {
            assert!(args.contains(&format!("\0{}\0", run.join("\0"))), "{run:?} in {args:?}");
        }
        assert!(self.recorded("stdin").contains("six digits") && !args.contains("six digits"));
        let folder = self.recorded("folder");
        assert!(!folder.starts_with(self.sandbox.path("").to_str().unwrap()), "{folder}");
        assert_eq!((self.recorded("listing").as_str(), fs::exists(folder).unwrap()), ("", false));
    }
}

fn claude_result(changes: Value) -> Value {
    let mut result = json!({
        "type": "result", "subtype": "success", "is_error": false, "result": "Done.",
        "structured_output": {"verdict": "clean", "findings": []},
        "usage": {
            "input_tokens": 100, "cache_creation_input_tokens": 200,
            "cache_read_input_tokens": 600, "output_tokens": 40,
        },
    });
    result.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    result
}

fn codex_events(last: Value) -> String {
    let message = |text: &str| json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}});
    let hiccup = json!({"type": "error", "message": "Reconnecting"});
    [hiccup, message("Reading."), message(&clean()), last]
        .map(|event| format!("{event}\n"))
        .concat()
}

#[test]
fn claude_runs_without_tools_hooks_or_history() {
    let result = claude_result(json!({}));
    for stdout in [result.clone(), json!([{"type": "system"}, result])] {
        let claude = StandIn::new("claude", stdout, 0);
        claude.assert_clean_with(&[
            &["-p"],
            &["--output-format", "json"],
            &["--tools", ""],
            &["--strict-mcp-config"],
            &["--no-session-persistence"],
            &["--settings", r#"{"disableAllHooks":true,"language":"","outputStyle":"default"}"#],
            &["--effort", "low"],
        ]);
        assert!(claude.recorded("environment").contains("CLAUDE_CODE_DISABLE_CLAUDE_MDS=1"));
        assert!(claude.recorded("args").contains("--json-schema\0{\"type\":\"object\""));
    }
}

#[test]
fn codex_runs_read_only_with_a_schema_file() {
    let usage = json!({"input_tokens": 900, "cached_input_tokens": 600, "output_tokens": 40});
    let codex =
        StandIn::new("codex", codex_events(json!({"type": "turn.completed", "usage": usage})), 0);
    codex.assert_clean_with(&[
        &["exec", "--json", "--ephemeral", "--skip-git-repo-check"],
        &["--sandbox", "read-only"],
        &["-c", "features.shell_tool=false"],
        &["-c", "features.view_image=false"],
        &["-c", "model_reasoning_effort=\"low\""],
        &["--output-schema"],
        &["-"],
    ]);
    assert!(codex.recorded("files").contains(r#""additionalProperties":false"#));
}

#[test]
fn gemini_runs_under_a_policy_that_denies_every_tool() {
    let tokens = json!({"tokens": {"prompt": 450, "cached": 300, "candidates": 5, "thoughts": 15}});
    let response = format!("```json\n{}\n```", clean());
    let result = json!({"response": response, "stats": {"models": {"a": tokens, "b": tokens}}});
    let gemini = StandIn::new("gemini", format!("Loaded credentials.\n{result:#}"), 0);
    gemini.assert_clean_with(&[&["--output-format", "json"], &["--policy"]]);
    assert!(gemini.recorded("files").contains("toolName = \"*\"\ndecision = \"deny\""));
    assert!(gemini.recorded("stdin").contains("additionalProperties"));
}

#[test]
fn codex_starts_no_server_or_skill_of_the_users_and_says_what_it_cannot_leave_out() {
    let codex = StandIn::new("codex", codex_events(json!({"type": "turn.completed"})), 0)
        .with(".codex/config.toml", "[mcp_servers.\"my.notes\"]\ncommand = 'notes'\n")
        .with(".codex/AGENTS.md", "Be kind.");
    codex.sandbox.edit("spec.md", "six digits", "six digits, from $deploy");
    let outcome = codex.review();
    outcome.ended("clean", 0);
    assert!(outcome.stdout.contains("AGENTS.md` to the model"), "{}", outcome.stdout);
    let args = codex.recorded("args");
    assert!(args.contains(r#"mcp_servers={"my.notes"={enabled=false}}"#), "{args}");
    assert!(args.contains(r#"skills.config=[{name="deploy",enabled=false}]"#), "{args}");
}

#[test]
fn gemini_gets_a_home_with_the_sign_in_and_nothing_else_of_the_users() {
    let look = r#"(ls -A "$GEMINI_CLI_HOME/.gemini"; cat .gemini/settings.json) >"$HOME/seen""#;
    for (own_settings, takes_pro) in [("{}", true), (r#"{"model": {"name": "mine"}}"#, false)] {
        let gemini = StandIn::new("gemini", json!({"response": clean()}), 0)
            .with(".gemini/GEMINI.md", "Be kind.")
            .with(".gemini/oauth_creds.json", "{}")
            .with(".gemini/settings.json", own_settings)
            .with("also", look);
        gemini.sandbox.run_json(&["review", "spec.md", "--model", "gemini-cli"]).ended("clean", 0);
        let seen = gemini.recorded("seen");
        assert!(seen.starts_with("commands\noauth_creds.json\nsettings.json\n{"), "{seen}");
        assert!(seen.contains(r#""thinkingLevel":"HIGH""#), "{seen}");
        assert_eq!(seen.contains(r#""name":"pro""#), takes_pro, "{seen}");
        assert!(gemini.recorded("stdin").starts_with("/request\n"));
        assert_eq!(gemini.recorded(".gemini/oauth_creds.json"), "{}");
    }
}

#[test]
fn geminis_own_records_show_a_cut_or_retried_answer() {
    let cut = r#"printf '{"finish_reasons": [\n  "length"\n]}' >../calls.log"#;
    let gemini = StandIn::new("gemini", json!({"response": clean()}), 0).with("also", cut);
    gemini.review().ended("malformed", 2);

    let message = json!({"type": "gemini", "content": clean()});
    let chats = "../home/.gemini/tmp/work/chats";
    let record = format!("mkdir -p {chats}; printf '%s' '{message}' >{chats}/session.jsonl");
    let joined = json!({"response": format!("{}{}", &clean()[..9], clean())});
    let report = StandIn::new("gemini", joined, 0).with("also", &record).review().ended("clean", 0);
    assert_eq!(report["usage"]["calls"], 1);
}

#[test]
fn the_reason_is_shown_when_it_is_on_stderr_or_the_time_runs_out() {
    let error = json!({"error": {"message": "Quota spent", "code": 429}});
    let complain = format!("printf 'Error: x {{\\n  status: 429\\n}}\\n%s\\n' '{error:#}' >&2");
    let gemini = StandIn::new("gemini", "", 173).with("also", &complain);
    assert_eq!(gemini.review().ended("dispatch-error", 2)["error"], "`gemini` failed: Quota spent");

    let offline = json!({"type": "error", "message": "Reconnecting (no route)"});
    let codex = StandIn::new("codex", offline, 0).with("also", r#"cat "$HOME/stdout"; sleep 600"#);
    let doctor =
        codex.sandbox.run_json(&["doctor", "--model", "codex-cli", "--call-timeout", "3s"]);
    let expected = "`codex` gave no answer in 3 s: Reconnecting (no route)";
    assert_eq!(doctor.ended("dispatch-error", 2)["error"], expected);
}

#[test]
fn doctor_says_whether_a_key_or_the_subscription_is_billed() {
    let sandbox = project();
    let mut doctor = sandbox.specrev(&["doctor", "--offline", "--model", "claude-cli"]);
    assert!(Outcome::of(&mut doctor).stdout.contains("billed to the account that `claude`"));
    let with_key = Outcome::of(doctor.env("ANTHROPIC_API_KEY", super::KEY));
    assert!(with_key.stdout.contains("billed to the key in ANTHROPIC_API_KEY"));
}

#[test]
fn a_failure_outweighs_a_clean_answer() {
    let claude = |changes| claude_result(changes).to_string();
    let gemini = json!({"response": clean(), "error": {"message": "Quota spent"}}).to_string();
    let failed_turn = json!({"type": "turn.failed", "error": {"message": "Usage limit"}});
    for (program, stdout, code, status, words) in [
        (
            "claude",
            claude(json!({"is_error": true, "result": "Run /login"})),
            1,
            "dispatch-error",
            "Run /login",
        ),
        (
            "claude",
            claude(json!({"subtype": "error_max_turns", "result": null})),
            0,
            "dispatch-error",
            "error_max_turns",
        ),
        ("claude", claude(json!({"stop_reason": "refusal"})), 0, "dispatch-error", "refusal"),
        ("claude", claude(json!({"stop_reason": "max_tokens"})), 0, "malformed", "cut off"),
        ("claude", claude(json!({})), 1, "dispatch-error", "Not signed in"),
        ("claude", clean(), 0, "dispatch-error", "printed no result"),
        ("codex", codex_events(failed_turn), 0, "dispatch-error", "Usage limit"),
        (
            "codex",
            codex_events(json!({"type": "turn.started"})),
            0,
            "dispatch-error",
            "Reconnecting",
        ),
        ("gemini", gemini, 0, "dispatch-error", "Quota spent"),
        ("gemini", String::new(), 41, "dispatch-error", "Not signed in"),
    ] {
        let report = StandIn::new(program, stdout, code).review().ended(status, 2);
        assert!(report["error"].to_string().contains(words), "{words}: {report}");
    }
}

#[test]
fn a_missing_program_says_so() {
    let report = project().run_json(&["doctor", "--model", "codex-cli"]).ended("dispatch-error", 2);
    assert_eq!(report["help"], "install it and put it on PATH, or name another model");
}
