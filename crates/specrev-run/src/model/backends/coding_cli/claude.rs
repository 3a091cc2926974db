//! Claude Code, in print mode.

use std::process::Command;

use serde_json::Value;
use specrev_project::Failure;

use super::{CliProgram, Invocation, count};
use crate::model::backends::process::Exit;
use crate::model::{Reply, Stop, Tokens};

pub(super) const PROGRAM: CliProgram = CliProgram {
    provider: "claude-cli",
    program: "claude",
    can_search: true,
    billed_keys: &["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"],
    prepare,
    read,
};

/// The user's hooks could call specrev again, and their language and style would sway the answer.
const SETTINGS: &str = r#"{"disableAllHooks":true,"language":"","outputStyle":"default"}"#;

fn prepare(command: &mut Command, invocation: &Invocation) -> Result<String, Failure> {
    let tools = if invocation.request.wants_search() { "WebSearch" } else { "" };
    command
        .args(["-p", "--output-format", "json", "--no-session-persistence"])
        .args(["--tools", tools, "--strict-mcp-config"])
        .args(["--settings", SETTINGS])
        // On Windows, an argument of a `.cmd` file cannot hold a line break.
        .arg("--system-prompt-file")
        .arg(invocation.write_file("system.md", &invocation.request.system)?)
        .env("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1")
        .env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
        // Without this, `@path` in a spec would attach that file.
        .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    if !tools.is_empty() {
        command.args(["--allowedTools", tools]);
    }
    if !invocation.request.schema.is_null() {
        command.args(["--json-schema", &invocation.request.schema.to_string()]);
    }
    if let Some(effort) = invocation.effort {
        // This variable would override the flag.
        command.args(["--effort", effort.name()]).env_remove("CLAUDE_CODE_EFFORT_LEVEL");
    }
    Ok(invocation.request.prompt.clone())
}

fn read(exit: &Exit, _: &Invocation) -> Option<Result<Reply, String>> {
    let printed: Value = serde_json::from_str(&exit.stdout).ok()?;
    // With its `verbose` setting on, it prints every message.
    let result = match &printed {
        Value::Array(messages) => messages.iter().rfind(|message| message["type"] == "result")?,
        result => result,
    };
    let said = result["result"].as_str();
    let failed_as = result["subtype"].as_str().filter(|subtype| *subtype != "success");
    if result["is_error"] == true || failed_as.is_some() {
        let said = said.or(result["errors"][0].as_str()).or(failed_as);
        return Some(Err(said.unwrap_or("no reason given").to_owned()));
    }
    let stop = match result["stop_reason"].as_str() {
        // It hands over structured output by calling a tool.
        None | Some("end_turn" | "tool_use" | "stop_sequence") => Stop::Complete,
        Some("max_tokens" | "model_context_window_exceeded") => Stop::CutOff,
        Some(reason) => return Some(Err(format!("the model stopped with `{reason}`"))),
    };
    let text = match &result["structured_output"] {
        Value::Null => said?.to_owned(),
        answer => answer.to_string(),
    };
    let tokens = result.get("usage").map(|usage| {
        let cached = count(&usage["cache_read_input_tokens"]);
        let fresh = count(&usage["input_tokens"]) + count(&usage["cache_creation_input_tokens"]);
        Tokens { input: fresh + cached, cached, output: count(&usage["output_tokens"]) }
    });
    Some(Ok(Reply::new(&text, stop, tokens)))
}
