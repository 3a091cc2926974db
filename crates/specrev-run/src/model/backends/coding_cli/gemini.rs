//! Gemini CLI, headless.

use std::process::Command;

use serde_json::Value;
use specrev_project::Failure;

use super::{CliProgram, Invocation, count};
use crate::model::backends::prompt_with_schema;
use crate::model::{Reply, Stop, Tokens};

pub(super) const PROGRAM: CliProgram =
    CliProgram { provider: "gemini-cli", program: "gemini", can_search: false, prepare, read };

const NO_TOOLS: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";

fn prepare(command: &mut Command, invocation: &Invocation) -> Result<String, Failure> {
    command
        .args(["--output-format", "json", "--approval-mode", "default"])
        .arg("--policy")
        .arg(invocation.write_file("no-tools.toml", NO_TOOLS)?)
        // It will not run headless in a folder that it has not been told to trust.
        .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
        // It puts stdin before this.
        .args(["-p", "Answer as asked above."]);
    Ok(format!("{}\n\n{}", invocation.request.system, prompt_with_schema(invocation.request)))
}

fn read(stdout: &str) -> Option<Result<Reply, String>> {
    // Notices about signing in may come first.
    let start = if stdout.starts_with('{') { 0 } else { stdout.find("\n{")? };
    let result: Value = serde_json::from_str(&stdout[start..]).ok()?;
    if let Some(error) = result.get("error").filter(|error| !error.is_null()) {
        let message = error["message"].as_str().map(str::to_owned);
        return Some(Err(message.unwrap_or_else(|| error.to_string())));
    }
    // It may use a second, small model to choose the first.
    let tokens = result["stats"]["models"].as_object().map(|models| {
        let sum = |name| models.values().map(|model| count(&model["tokens"][name])).sum::<u64>();
        let output = sum("candidates") + sum("thoughts");
        Tokens { input: sum("prompt"), cached: sum("cached"), output }
    });
    Some(Ok(Reply::new(result["response"].as_str()?, Stop::Complete, tokens)))
}
