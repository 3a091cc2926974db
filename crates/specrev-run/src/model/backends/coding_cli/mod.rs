//! The user's coding CLI as a model. It starts in a folder of its own, so that it loads none of the
//! reviewed project's hooks, servers or instructions. It is told to use no tools, and to leave out
//! the user's personal instructions.

mod claude;
mod codex;
mod gemini;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use specrev_project::{Failure, files, process};

use super::context::ContextLimited;
use super::process::{Exit, ModelProcess};
use super::{Argument, Connected, Provider, excerpt, unknown, variable};
use crate::model::{Activity, Backend, Call, Effort, Model, Reply, Request};

const PROGRAMS: &[CliProgram] = &[claude::PROGRAM, codex::PROGRAM, gemini::PROGRAM];

pub(super) fn providers() -> Vec<Provider> {
    let provider = |cli: &CliProgram| Provider {
        name: cli.provider,
        argument: Argument::OptionalModel,
        key_variables: cli.billed_keys,
        address_variable: None,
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
    /// The variables whose key it uses in place of a subscription.
    billed_keys: &'static [&'static str],
    /// Adds the arguments, and returns what goes to stdin.
    prepare: fn(&mut Command, &Invocation) -> Result<String, Failure>,
    /// The reply, or the program's own account of why there is none. `None` if there is neither.
    read: fn(&Exit, &Invocation) -> Option<Result<Reply, String>>,
}

struct Invocation<'a> {
    request: &'a Request,
    model: &'a Model,
    effort: Option<Effort>,
    activity: &'a Activity,
    /// A folder for files that the arguments name. The program starts in `work`, inside it.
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
        let work = scratch.path().join("work");
        fs::create_dir(&work).map_err(|error| Failure::io("create", &work, &error))?;

        let mut command = process::command(self.cli.program);
        command.current_dir(&work).env("PWD", &work);
        let invocation = Invocation {
            request: call.request,
            model: &self.model,
            effort: self.model.effort.or(call.effort),
            activity: call.activity,
            scratch: scratch.path(),
        };
        let input = (self.cli.prepare)(&mut command, &invocation)?;
        if !self.model.argument().is_empty() {
            command.args(["--model", self.model.argument()]);
        }

        let Some(exit) = self.process.run(command, input, call.time_left)? else {
            return Ok(Reply::oversized());
        };
        let help = format!("check that `{}` is up to date, signed in and online", self.cli.program);
        match (self.cli.read)(&exit, &invocation) {
            Some(Err(said)) => Err(self.process.exit_failure(&exit, Some(&said), &help)),
            _ if !exit.is_success() => Err(self.process.exit_failure(&exit, None, &help)),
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

    fn billed_to(&self) -> Option<String> {
        Some(match self.cli.billed_keys.iter().find(|name| variable(name).is_some()) {
            Some(name) => format!("the key in {name}, even if you have a subscription"),
            None => format!("the account that `{}` is set up with", self.cli.program),
        })
    }

    /// Each call is a whole program, on a subscription's rate limit.
    fn parallel_calls(&self) -> usize {
        3
    }
}

/// The folder that this variable names, or else the one at this path in the user's home.
fn user_folder(variable_name: &str, in_home: &str) -> Option<PathBuf> {
    let named = variable(variable_name).map(PathBuf::from);
    // A relative path would lead into the project.
    named.or_else(|| Some(env::home_dir()?.join(in_home))).filter(|path| path.is_absolute())
}

fn count(tokens: &serde_json::Value) -> u64 {
    tokens.as_u64().map_or(0, |tokens| tokens.min(u32::MAX.into()))
}
