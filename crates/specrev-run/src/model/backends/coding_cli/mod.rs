//! The user's coding CLI as a model. It starts in an empty folder, so that it loads none of the
//! reviewed project's hooks, servers or instructions, and is told to use no tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use specrev_project::{Failure, files};

use super::child::Child;
use super::context::Bounded;
use super::{Connected, Provider, Takes, excerpt, unknown};
use crate::model::{Backend, Call, Effort, Model, Reply, Request};

register! {
    TOOLS: Tool = TOOL in
    claude,
    codex,
    gemini,
}

pub(super) fn providers() -> Vec<Provider> {
    let provider = |tool: &Tool| Provider {
        name: tool.provider,
        takes: Takes::OptionalModel,
        address_from_environment: || None,
        connect,
    };
    TOOLS.iter().map(provider).collect()
}

struct Tool {
    provider: &'static str,
    program: &'static str,
    /// Whether `prepare` can allow a web search, and no other tool.
    can_search: bool,
    /// Adds the arguments, and returns what goes to stdin.
    prepare: fn(&mut Command, &Job) -> Result<String, Failure>,
    /// The reply, or the program's own account of why there is none. `None` if there is neither.
    read: fn(&str) -> Option<Result<Reply, String>>,
}

struct Job<'a> {
    request: &'a Request,
    effort: Option<Effort>,
    /// Beside the folder that the program starts in.
    scratch: &'a Path,
}

impl Job<'_> {
    fn file(&self, name: &str, text: &str) -> Result<PathBuf, Failure> {
        let path = self.scratch.join(name);
        files::write(&path, text.as_bytes())?;
        Ok(path)
    }
}

struct CodingCli {
    tool: &'static Tool,
    /// Empty for the program's own choice.
    name: String,
    effort: Option<Effort>,
    child: Child,
}

fn connect(name: &str, model: &Model) -> Connected {
    let tool = TOOLS.iter().find(|tool| tool.provider == model.provider_and_name().0);
    let tool = tool.ok_or_else(|| unknown(model))?;
    let when_missing = "install it and put it on PATH, or name another model";
    let child = Child::new(format!("`{}`", tool.program), when_missing, model);
    let cli = CodingCli { tool, name: name.to_owned(), effort: model.effort, child };
    Ok(Bounded::around(cli, model))
}

impl Backend for CodingCli {
    fn complete(&self, call: Call) -> Result<Reply, Failure> {
        let scratch = files::scratch_folder()?;
        let empty = scratch.path().join("empty");
        fs::create_dir(&empty).map_err(|error| Failure::io("create", &empty, &error))?;

        let mut command = Command::new(self.tool.program);
        command.current_dir(&empty).env("PWD", &empty);
        let effort = self.effort.or(call.effort);
        let job = Job { request: call.request, effort, scratch: scratch.path() };
        let input = (self.tool.prepare)(&mut command, &job)?;
        if !self.name.is_empty() {
            command.args(["--model", &self.name]);
        }

        let Some(exit) = self.child.run(command, input, call.time_left)? else {
            return Ok(Reply::oversized());
        };
        let help = format!("check that `{}` is up to date and signed in", self.tool.program);
        match (self.tool.read)(&exit.stdout) {
            Some(Err(said)) => {
                Err(self.child.failure(&format!("failed: {}", excerpt(&said)), &help))
            }
            _ if !exit.status.success() => Err(self.child.failed(&exit, &help)),
            Some(Ok(reply)) => Ok(reply),
            None => {
                let what = format!("printed no result: {}", excerpt(&exit.stdout));
                Err(self.child.failure(what.trim_end_matches([':', ' ']), &help))
            }
        }
    }

    fn can_search(&self) -> bool {
        self.tool.can_search
    }

    /// Each call is a whole program, on a subscription's rate limit.
    fn parallel_calls(&self) -> usize {
        3
    }
}

fn count(tokens: &serde_json::Value) -> u64 {
    tokens.as_u64().map_or(0, |tokens| tokens.min(u32::MAX.into()))
}
