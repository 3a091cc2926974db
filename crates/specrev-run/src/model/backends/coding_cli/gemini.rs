//! Gemini CLI, headless. It has no flags to leave out the user's instructions or to keep no history,
//! so it is given a home of its own, which holds only what it needs to sign in.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;
use serde_json::{Value, json};
use specrev_project::Failure;

use super::{CliProgram, Invocation, count, user_folder};
use crate::model::backends::process::Exit;
use crate::model::backends::prompt_with_schema;
use crate::model::{Effort, Reply, Stop, Tokens};

pub(super) const PROGRAM: CliProgram = CliProgram {
    provider: "gemini-cli",
    program: "gemini",
    can_search: false,
    billed_keys: &[],
    prepare,
    read,
};

const NO_TOOLS: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";
const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const SIGN_IN_FILES: &[&str] = &[
    ".env",
    ".gemini/.env",
    ".gemini/settings.json",
    ".gemini/oauth_creds.json",
    ".gemini/google_accounts.json",
    ".gemini/gemini-credentials.json",
    ".gemini/installation_id",
];
/// A local log of the call, which is the only place where the model's stop reason shows.
const CALL_LOG: &str = "calls.log";

fn prepare(command: &mut Command, invocation: &Invocation) -> Result<String, Failure> {
    let home = invocation.scratch.join("home");
    // Text after a command is passed on as it is. In a plain prompt, `@name` attaches a file or
    // calls an agent.
    invocation
        .write_file("home/.gemini/commands/request.toml", "prompt = \"A request follows.\"")?;
    if let Some(own_home) = user_folder(HOME_VARIABLE, "") {
        for file in SIGN_IN_FILES.iter().filter(|file| own_home.join(file).is_file()) {
            let original = own_home.join(file);
            share(&original, &home.join(file))
                .map_err(|e| Failure::io("link to", &original, &e))?;
        }
    }
    invocation.write_file("work/.gemini/settings.json", &settings(invocation).to_string())?;
    command
        .args(["--output-format", "json", "--approval-mode", "default"])
        .args(["--allowed-mcp-server-names", "none"])
        .arg("--policy")
        .arg(invocation.write_file("no-tools.toml", NO_TOOLS)?)
        .env(HOME_VARIABLE, &home)
        .env("GEMINI_SYSTEM_MD", invocation.write_file("system.md", &invocation.request.system)?)
        // It will not run headless in a folder that it has not been told to trust.
        .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
        // After an error it saves the whole prompt in the temporary folder.
        .envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, invocation.scratch)));
    Ok(format!("/request\n{}", prompt_with_schema(invocation.request)))
}

#[cfg(unix)]
fn share(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// A symbolic link needs a privilege there.
#[cfg(not(unix))]
fn share(original: &Path, link: &Path) -> io::Result<()> {
    fs::hard_link(original, link).or_else(|_| fs::copy(original, link).map(drop))
}

/// The working folder's settings, which override the user's.
fn settings(invocation: &Invocation) -> Value {
    let log = invocation.scratch.join(CALL_LOG);
    let mut settings = json!({
        "hooksConfig": {"enabled": false},
        "context": {"includeDirectoryTree": false, "loadMemoryFromIncludeDirectories": false},
        // A list of findings can look like a loop.
        "model": {"disableLoopDetection": true},
        "telemetry": {"enabled": true, "target": "local", "outfile": log, "logPrompts": false},
    });
    let Some(effort) = invocation.effort else { return settings };
    // Left to choose, it sends most requests to its small model.
    if effort >= Effort::High && !user_names_model(invocation) {
        settings["model"]["name"] = json!("pro");
    }
    if effort > Effort::High {
        invocation.activity.note_effort_unmet(
            &invocation.model.name,
            effort,
            "its highest is `high`",
        );
    }
    let (level, tokens) =
        (effort.min(Effort::High).name().to_uppercase(), effort.thinking_tokens());
    let for_family = |family, thinking: Value| {
        let config = json!({"generateContentConfig": {"thinkingConfig": thinking}});
        json!({"match": {"model": family}, "modelConfig": config})
    };
    settings["modelConfigs"]["customOverrides"] = json!([
        for_family("chat-base-3", json!({"thinkingLevel": level})),
        for_family("chat-base-2.5", json!({"thinkingBudget": tokens})),
    ]);
    settings
}

/// Whether the user's settings name a model. A flag or GEMINI_MODEL overrides any settings.
fn user_names_model(invocation: &Invocation) -> bool {
    // The file may hold comments, so it is not plain JSON.
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        specrev_project::pattern(r#""model"\s*:\s*\{(?:[^{}]|\{[^{}]*\})*?"name"\s*:\s*"([^"]*)""#)
    });
    let settings = fs::read_to_string(invocation.scratch.join("home/.gemini/settings.json"));
    NAMED.captures(&settings.unwrap_or_default()).is_some_and(|name| !name[1].starts_with("auto"))
}

fn read(exit: &Exit, invocation: &Invocation) -> Option<Result<Reply, String>> {
    let result = last_object(&exit.stdout).or_else(|| last_object(&exit.stderr))?;
    if let Some(error) = result.get("error").filter(|error| !error.is_null()) {
        let message = error["message"].as_str().map(str::to_owned);
        return Some(Err(message.unwrap_or_else(|| error.to_string())));
    }
    let stop = match stop_reason(invocation.scratch).as_deref() {
        None | Some("stop") => Stop::Complete,
        Some("length") => Stop::CutOff,
        Some(reason) => return Some(Err(format!("the model stopped with `{reason}`"))),
    };
    // It may use a second, small model to choose the first.
    let tokens = result["stats"]["models"].as_object().map(|models| {
        let sum = |name| models.values().map(|model| count(&model["tokens"][name])).sum::<u64>();
        let output = sum("candidates") + sum("thoughts");
        Tokens { input: sum("prompt"), cached: sum("cached"), output }
    });
    let printed = result["response"].as_str()?;
    Some(Ok(Reply::new(
        recorded_answer(invocation.scratch).as_deref().unwrap_or(printed),
        stop,
        tokens,
    )))
}

/// Notices and stack traces may come before it.
fn last_object(output: &str) -> Option<Value> {
    let start = output.rfind("\n{").unwrap_or(0);
    serde_json::Deserializer::from_str(&output[start..]).into_iter().next()?.ok()
}

fn stop_reason(scratch: &Path) -> Option<String> {
    static REASON: LazyLock<Regex> =
        LazyLock::new(|| specrev_project::pattern(r#""finish_reasons":\s*\[\s*"(\w+)""#));
    let log = fs::read_to_string(scratch.join(CALL_LOG)).ok()?;
    Some(REASON.captures_iter(&log).last()?[1].to_owned())
}

/// After a retry it prints the broken attempt and the whole one joined, but records only the latter.
fn recorded_answer(scratch: &Path) -> Option<String> {
    let session = fs::read_dir(scratch.join("home/.gemini/tmp/work/chats")).ok()?.next()?.ok()?;
    let record = fs::read_to_string(session.path()).ok()?;
    let mut messages = record.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    Some(messages.rfind(|message| message["type"] == "gemini")?["content"].as_str()?.to_owned())
}
