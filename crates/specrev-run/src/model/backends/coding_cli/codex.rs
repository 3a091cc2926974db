//! Codex, through `codex exec`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use specrev_project::{Failure, files};

use super::{CliProgram, Invocation, count, user_folder};
use crate::model::backends::process::Exit;
use crate::model::{Reply, Stop, Tokens};

pub(super) const PROGRAM: CliProgram = CliProgram {
    provider: "codex-cli",
    program: "codex",
    can_search: true,
    billed_keys: &["CODEX_API_KEY"],
    prepare,
    read,
};

const SETTINGS: &[&str] = &[
    r#"approval_policy="never""#,
    r#"developer_instructions="""#,
    "skills.include_instructions=false",
    "include_permissions_instructions=false",
    "include_environment_context=false",
    "agents.enabled=false",
];

const DISABLED_FEATURES: &[&str] = &[
    "shell_tool",
    "view_image",
    "image_generation",
    "browser_use",
    "computer_use",
    "apps",
    "plugins",
    "hooks",
    "goals",
    "memories",
    // Offline, it would reconnect until the call's time is up.
    "unbounded_connection_retries",
];

fn prepare(command: &mut Command, invocation: &Invocation) -> Result<String, Failure> {
    let request = invocation.request;
    command.args(["exec", "--json", "--ephemeral", "--skip-git-repo-check"]);
    command.args(["--sandbox", "read-only"]);
    if !request.schema.is_null() {
        let schema = invocation.write_file("schema.json", &request.schema.to_string())?;
        command.arg("--output-schema").arg(schema);
    }
    let mut settings: Vec<String> = SETTINGS.iter().map(|&setting| setting.to_owned()).collect();
    settings.extend(DISABLED_FEATURES.iter().map(|feature| format!("features.{feature}=false")));
    let search = if request.wants_search() { "live" } else { "disabled" };
    settings.push(format!(r#"web_search="{search}""#));
    if !request.system.trim().is_empty() {
        let system = invocation.write_file("system.md", &request.system)?;
        settings.push(format!("model_instructions_file={}", Value::from(system.to_string_lossy())));
    }
    if let Some(effort) = invocation.effort {
        settings.push(format!(r#"model_reasoning_effort="{}""#, effort.name()));
    }
    settings.push(disable_mentioned_skills(&request.prompt));
    if let Some(home) = user_folder("CODEX_HOME", ".codex") {
        settings.push(disable_servers(&home));
        if let Some(file) = personal_instructions(&home) {
            let file = file.display();
            invocation.activity.note(format!(
                "Codex shows `{file}` to the model, and has no setting to leave it out"
            ));
        }
    }
    for setting in &settings {
        command.args(["-c", setting]);
    }
    command.arg("-");
    Ok(request.prompt.clone())
}

/// `$name` in a spec would add the user's skill of that name to the prompt.
fn disable_mentioned_skills(prompt: &str) -> String {
    static MENTION: LazyLock<Regex> =
        LazyLock::new(|| specrev_project::pattern(r"\$([A-Za-z][A-Za-z0-9_:-]{0,63})"));
    let names: BTreeSet<&str> =
        MENTION.captures_iter(prompt).map(|mention| mention.extract::<1>().1[0]).collect();
    let entries: Vec<String> =
        names.iter().map(|name| format!(r#"{{name="{name}",enabled=false}}"#)).collect();
    format!("skills.config=[{}]", entries.join(","))
}

/// MCP servers can be turned off only by name.
fn disable_servers(home: &Path) -> String {
    let config = files::read_text(&home.join("config.toml")).ok();
    let config: toml::Table = config.and_then(|text| text.parse().ok()).unwrap_or_default();
    let servers = config.get("mcp_servers").and_then(toml::Value::as_table);
    let names = servers.into_iter().flat_map(toml::Table::keys);
    let entries: Vec<String> =
        names.map(|name| format!("{}={{enabled=false}}", Value::from(name.as_str()))).collect();
    format!("mcp_servers={{{}}}", entries.join(","))
}

fn personal_instructions(home: &Path) -> Option<PathBuf> {
    let mut candidates =
        ["AGENTS.override.md", "AGENTS.md"].into_iter().map(|name| home.join(name));
    candidates.find(|file| file.metadata().is_ok_and(|file| file.len() > 0))
}

/// One event a line. An `error` event may be followed by a reconnection, so only the end counts.
fn read(exit: &Exit, _: &Invocation) -> Option<Result<Reply, String>> {
    let events: Vec<Value> =
        exit.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let last = |kind: &str| events.iter().rfind(|event| event["type"] == kind);
    let failure = |error: &Value| Some(Err(error["message"].as_str()?.to_owned()));
    if let Some(turn) = last("turn.failed") {
        return failure(&turn["error"]);
    }
    let Some(turn) = last("turn.completed") else { return failure(last("error")?) };
    let message = events.iter().rfind(|event| {
        event["type"] == "item.completed" && event["item"]["type"] == "agent_message"
    })?;
    let tokens = turn.get("usage").map(|usage| Tokens {
        input: count(&usage["input_tokens"]),
        cached: count(&usage["cached_input_tokens"]),
        output: count(&usage["output_tokens"]),
    });
    Some(Ok(Reply::new(message["item"]["text"].as_str()?, Stop::Complete, tokens)))
}
