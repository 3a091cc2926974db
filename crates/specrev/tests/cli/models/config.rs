//! Naming models, `doctor`, and keeping keys secret.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::Protocol::{self, Anthropic, Chat, Ollama};
use super::{KEY, Scene, Server, clean, project};
use crate::sandbox::{Outcome, Sandbox, write_creating_folders};
use crate::script::Script;

const READY: &str = r#"{"ready": true}"#;

fn configure(sandbox: &Sandbox, text: &str) {
    write_creating_folders(&sandbox.outside("home/.config/specrev/config.toml"), text.as_bytes());
}

fn assert_no_key_below(folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            assert_no_key_below(&path);
        } else {
            let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
            assert!(!text.contains(KEY), "{}", path.display());
        }
    }
}

#[test]
fn a_named_model_brings_its_address_key_and_prices() {
    let (sandbox, server) = (project(), Server::start([Chat.answer(&clean())]));
    let table =
        format!("model = 'openai:big'\nbase-url = '{}/ai'\nkey-variable = 'WORK'", server.url);
    let prices = "prices = { input = 1000, cached = 100, output = 10000 }";
    configure(&sandbox, &format!("model = 'work'\n[models.work]\n{table}\n{prices}"));
    let mut review = sandbox.specrev(&["review", "spec.md", "--output-format", "json"]);

    let report = Outcome::of(&mut review).ended("no-model", 2);
    assert_eq!(report["error"], "the model needs a key, and WORK is not set");

    let report =
        Outcome::of(review.env("WORK", KEY).env("OPENAI_API_KEY", "other")).ended("clean", 0);
    assert_eq!(report["usage"]["cost"], (300.0 * 1000.0 + 600.0 * 100.0 + 40.0 * 10000.0) / 1e6);
    let call = server.calls().remove(0);
    assert_eq!((call.path.as_str(), &call.body["model"]), ("/ai/chat/completions", &json!("big")));
    assert_eq!(call.headers["authorization"], format!("Bearer {KEY}"));
}

#[test]
fn the_flag_beats_the_environment_which_beats_the_config() {
    let sandbox = Sandbox::new();
    configure(&sandbox, "model = 'claude-cli'");
    let chosen = |flags: &[&str], variable: &str| {
        let mut doctor = sandbox.specrev(&["doctor", "--offline", "--output-format", "json"]);
        let report =
            Outcome::of(doctor.args(flags).env("SPECREV_MODEL", variable)).ended("pass", 0);
        report["models"][0]["model"].clone()
    };
    assert_eq!(chosen(&["--model", "host"], "codex-cli"), "host");
    assert_eq!(chosen(&[], "codex-cli"), "codex-cli");
    assert_eq!(chosen(&[], ""), "claude-cli");
}

#[test]
fn a_key_or_a_program_on_the_machine_names_no_model() {
    let sandbox = project();
    fs::write(sandbox.outside("bin/claude"), "").unwrap();
    for command in [&["doctor"][..], &["review", "spec.md"]] {
        let mut command = sandbox.specrev(command);
        command.args(["--output-format", "json"]).env("ANTHROPIC_API_KEY", KEY);
        let report = Outcome::of(&mut command).ended("no-model", 2);
        assert!(report["help"].to_string().contains("--model"));
    }
}

#[test]
fn the_providers_own_address_variables_are_honoured() {
    for (protocol, variable) in
        [(Ollama, "OLLAMA_HOST"), (Chat, "OPENAI_BASE_URL"), (Anthropic, "ANTHROPIC_BASE_URL")]
    {
        let (sandbox, server) = (Sandbox::new(), Server::start([protocol.answer(READY)]));
        let doctor = |flags: &[&str]| {
            let mut doctor = sandbox.specrev(&["doctor", "--output-format", "json"]);
            doctor.args(flags).env("SPECREV_MODEL", protocol.model()).env(variable, &server.url);
            Outcome::of(&mut doctor).ended("pass", 0)
        };
        // Nothing is called until it is known where the call would go.
        assert_eq!(doctor(&["--offline"])["models"][0]["base_url"], server.url.as_str());
        assert_eq!(doctor(&[])["models"][0]["state"], "answers");
    }
}

#[test]
fn doctor_calls_each_model_in_use_once_and_says_which_fails() {
    let sandbox = Sandbox::new();
    let good = Server::start([Ollama.answer(READY)]);
    let bad = Server::start([Ollama.error(404, "model 'gone' not found")]);
    let table =
        |name, url| format!("[models.{name}]\nmodel = 'ollama:{name}'\nbase-url = '{url}'\n");
    let tables = [table("here", &good.url), table("gone", &bad.url), table("spare", &good.url)];
    let roles = "model = 'here'\nroles = { author = 'gone', skeptic = 'here' }";
    configure(&sandbox, &format!("{roles}\n{}", tables.concat()));

    let report = sandbox.run_json(&["doctor"]).ended("dispatch-error", 2);
    let [here, gone] = [0, 1].map(|index| &report["models"][index]);
    assert_eq!(
        (&here["roles"], &here["state"]),
        (&json!(["default", "skeptic"]), &json!("answers"))
    );
    assert_eq!((&gone["roles"], &gone["state"]), (&json!(["author"]), &json!("fails")));
    assert_eq!(report["help"], "fetch it with `ollama pull gone`");
    assert_eq!((&report["unused"], good.calls().len()), (&json!(["spare"]), 1));

    let Outcome { stdout, .. } = sandbox.run(&["doctor", "--offline"]);
    assert_eq!((stdout.matches("not called").count(), good.calls().len()), (2, 1), "{stdout}");
}

#[test]
fn a_model_that_cannot_be_used_says_why() {
    for (flags, words) in [
        (&["--model", "anthropic:x"][..], "ANTHROPIC_API_KEY is not set"),
        (&["--model", "openrouter:x"], "OPENROUTER_API_KEY is not set"),
        (&["--model", "gpt-5"], "`gpt-5` is not a model that specrev knows"),
        (&["--role-model", "auther=host"], "there is no role `auther`"),
        (&["--model", "ollama:"], "names a provider but no model"),
        (&["--model", "openai:x", "--base-url", "localhost:8080"], "not an http or https URL"),
        (&["--model", "claude-cli", "--base-url", "http://gpu"], "fits none of the models"),
    ] {
        let outcome = Sandbox::new().run_json(&[&["doctor", "--offline"], flags].concat());
        let report = outcome.ended("no-model", 2);
        assert!(report["error"].to_string().contains(words), "{report}");
    }
}

#[test]
fn a_project_cannot_name_a_model_or_an_endpoint() {
    let server = Server::start([Chat.answer(&clean())]);
    let table = format!("[models.m]\nmodel = 'openai:x'\nbase-url = '{}'", server.url);
    let user_config = format!("model = 'm'\n{table}");
    for text in ["model = 'command:git init ran'", "[review]\nmodel = 'host'", &table, &user_config]
    {
        let sandbox = project();
        sandbox.write("specrev.toml", text);
        let report = sandbox.run_json(&["review", "spec.md"]).ended("error", 2);
        assert!(report["error"].to_string().contains("unknown field"), "{report}");
        assert!(!sandbox.path("ran").exists());
    }

    let sandbox = project();
    sandbox.write(".config/specrev/config.toml", &user_config);
    sandbox.write(".env", format!("SPECREV_MODEL=openai:x\nOPENAI_BASE_URL={}", server.url));
    let mut review = sandbox.specrev(&["review", "spec.md", "--output-format", "json"]);
    Outcome::of(review.env("HOME", ".").env("XDG_CONFIG_HOME", ".config")).ended("no-model", 2);
    assert!(server.calls().is_empty());
}

#[test]
fn a_key_that_a_server_echoes_reaches_no_file_or_output() {
    let remark = json!({
        "severity": "high", "title": format!("Your key is {KEY}"), "problem": KEY,
        "evidence": [{"quote": "The pick-up code has six digits."}],
    });
    let answer = json!({"verdict": "issues", "findings": [remark]}).to_string();
    // So long that the message is shortened in the middle of the key.
    let long_error = format!("{} {KEY}", "x".repeat(388));
    Protocol::each(|protocol| {
        for response in [protocol.answer(&answer), protocol.error(401, &long_error)] {
            let scene = Scene::new(protocol, [response]);
            let Outcome { stdout, stderr, .. } = scene.review(&["-v"]);
            assert!(stdout.contains("[key]"), "{stdout}");
            assert!(!format!("{stdout}{stderr}").contains(&KEY[..8]), "{stdout}{stderr}");
            assert_no_key_below(&scene.sandbox.path(""));
        }
    });
}

#[test]
fn a_key_that_a_program_prints_or_that_stands_in_a_url_is_not_kept() {
    let sandbox = project();
    let script = Script::new(&sandbox);
    script.during("doctor", "echo \"bad key $GROQ_API_KEY\" >&2");
    let mut doctor = sandbox.specrev(&["doctor", "--model", &script.model]);
    let Outcome { stderr, .. } = Outcome::of(doctor.env("GROQ_API_KEY", KEY));
    assert!(stderr.contains("bad key [key]"), "{stderr}");

    let server = Server::start([Chat.answer(&clean())]);
    let url = server.url.replace("//", &format!("//me:{KEY}@"));
    let outcome =
        sandbox.run_json(&["review", "spec.md", "--model", "openai:x", "--base-url", &url]);
    assert!(!outcome.ended("no-model", 2).to_string().contains(KEY));
    assert_no_key_below(&sandbox.path(""));
}
