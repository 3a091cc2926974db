//! Codex, through `codex exec`.

use std::process::Command;

use serde_json::Value;
use specrev_project::Failure;

use super::{CliProgram, Invocation, count};
use crate::model::{Reply, Stop, Tokens};

pub(super) const PROGRAM: CliProgram =
    CliProgram { provider: "codex-cli", program: "codex", can_search: true, prepare, read };

fn prepare(command: &mut Command, invocation: &Invocation) -> Result<String, Failure> {
    let search = if invocation.request.wants_search() { "live" } else { "disabled" };
    command
        .args(["exec", "--json", "--ephemeral", "--skip-git-repo-check"])
        .args(["--sandbox", "read-only"])
        .args(["-c", "features.shell_tool=false", "-c", &format!(r#"web_search="{search}""#)]);
    if !invocation.request.schema.is_null() {
        let schema =
            invocation.write_file("schema.json", &invocation.request.schema.to_string())?;
        command.arg("--output-schema").arg(schema);
    }
    if let Some(effort) = invocation.effort {
        command.args(["-c", &format!(r#"model_reasoning_effort="{}""#, effort.name())]);
    }
    command.arg("-");
    Ok(format!("{}\n\n{}", invocation.request.system, invocation.request.prompt))
}

/// One event a line. An `error` event may be followed by a reconnection, so only the end counts.
fn read(stdout: &str) -> Option<Result<Reply, String>> {
    let events: Vec<Value> =
        stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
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
