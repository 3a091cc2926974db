//! The user's coding CLI as a model. It starts in an empty folder, so that it loads none of the
//! reviewed project's hooks, servers or instructions, and is told to use no tools.

mod claude;
mod codex;
mod gemini;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use specrev_project::{Failure, files};

use super::context::ContextLimited;
use super::process::ModelProcess;
use super::{Argument, Connected, Provider, excerpt, unknown};
use crate::model::{Backend, Call, Effort, Model, Reply, Request};

const PROGRAMS: &[CliProgram] = &[claude::PROGRAM, codex::PROGRAM, gemini::PROGRAM];

pub(super) fn providers() -> Vec<Provider> {
    let provider = |cli: &CliProgram| Provider {
        name: cli.provider,
        argument: Argument::OptionalModel,
        address_from_environment: || None,
        connect,
    };
    PROGRAMS.iter().map(provider).collect()
}

/// How to drive one coding CLI.
struct CliProgram {
    provider: &'static str,
    program: &'static str,
    /// Whether `prepare` can allow a web search, and no other tool.
    can_search: bool,
    /// Adds the arguments, and returns what goes to stdin.
    prepare: fn(&mut Command, &Invocation) -> Result<String, Failure>,
    /// The reply, or the program's own account of why there is none. `None` if there is neither.
    read: fn(&str) -> Option<Result<Reply, String>>,
}

struct Invocation<'a> {
    request: &'a Request,
    effort: Option<Effort>,
    /// A folder for files that the arguments name. The program starts in an empty one inside it.
    scratch: &'a Path,
}

impl Invocation<'_> {
    fn write_file(&self, name: &str, text: &str) -> Result<PathBuf, Failure> {
        let path = self.scratch.join(name);
        files::write(&path, text.as_bytes())?;
        Ok(path)
    }
}

struct CodingCli {
    cli: &'static CliProgram,
    model: Model,
    process: ModelProcess,
}

fn connect(model: &Model) -> Connected {
    let cli = PROGRAMS.iter().find(|cli| cli.provider == model.provider());
    let cli = cli.ok_or_else(|| unknown(model))?;
    let when_missing = "install it and put it on PATH, or name another model";
    let process = ModelProcess::new(format!("`{}`", cli.program), when_missing, model);
    Ok(ContextLimited::wrap(CodingCli { cli, model: model.clone(), process }, model))
}

impl Backend for CodingCli {
    fn complete(&self, call: Call) -> Result<Reply, Failure> {
        let scratch = files::scratch_folder()?;
        let empty = scratch.path().join("empty");
        fs::create_dir(&empty).map_err(|error| Failure::io("create", &empty, &error))?;

        let mut command = Command::new(self.cli.program);
        command.current_dir(&empty).env("PWD", &empty);
        let effort = self.model.effort.or(call.effort);
        let invocation = Invocation { request: call.request, effort, scratch: scratch.path() };
        let input = (self.cli.prepare)(&mut command, &invocation)?;
        if !self.model.argument().is_empty() {
            command.args(["--model", self.model.argument()]);
        }

        let Some(exit) = self.process.run(command, input, call.time_left)? else {
            return Ok(Reply::oversized());
        };
        let help = format!("check that `{}` is up to date and signed in", self.cli.program);
        match (self.cli.read)(&exit.stdout) {
            Some(Err(said)) => {
                Err(self.process.failure(&format!("failed: {}", excerpt(&said)), &help))
            }
            _ if !exit.status.success() => Err(self.process.exit_failure(&exit, &help)),
            Some(Ok(reply)) => Ok(reply),
            None => {
                let what = format!("printed no result: {}", excerpt(&exit.stdout));
                Err(self.process.failure(what.trim_end_matches([':', ' ']), &help))
            }
        }
    }

    fn can_search(&self) -> bool {
        self.cli.can_search
    }

    /// Each call is a whole program, on a subscription's rate limit.
    fn parallel_calls(&self) -> usize {
        3
    }
}

fn count(tokens: &serde_json::Value) -> u64 {
    tokens.as_u64().map_or(0, |tokens| tokens.min(u32::MAX.into()))
}
