//! `command:PROGRAM ARGS`: one request as JSON on stdin, the answer on stdout.

use specrev_project::{Failure, Status, process};

use super::context::ContextLimited;
use super::process::ModelProcess;
use super::{Argument, Provider};
use crate::model::{Backend, Call, Effort, Model, Reply, Stop};

const EFFORT_VARIABLE: &str = "SPECREV_EFFORT";

pub(super) fn providers() -> Vec<Provider> {
    vec![Provider {
        name: "command",
        argument: Argument::Program,
        key_variables: &[],
        address_variable: None,
        connect: |model| Ok(ContextLimited::wrap(Program::new(model)?, model)),
    }]
}

struct Program {
    program: String,
    args: Vec<String>,
    effort: Option<Effort>,
    process: ModelProcess,
}

impl Program {
    fn new(model: &Model) -> Result<Self, Failure> {
        let mut words = shlex::split(model.argument()).unwrap_or_default().into_iter();
        let program = words.next().ok_or_else(|| {
            let message = format!("`{}` names no program, or leaves a quote open", model.name);
            Failure::new(Status::NoModel, message, "write it as `command:PROGRAM ARGS`")
        })?;
        let when_missing = "check its path; it is split into words, and no shell runs it";
        let process =
            ModelProcess::new(format!("the model command `{program}`"), when_missing, model);
        Ok(Self { program, args: words.collect(), effort: model.effort, process })
    }
}

impl Backend for Program {
    fn complete(&self, call: Call) -> Result<Reply, Failure> {
        let mut command = process::command(&self.program);
        command.args(&self.args);
        match self.effort.or(call.effort) {
            Some(effort) => command.env(EFFORT_VARIABLE, effort.name()),
            None => command.env_remove(EFFORT_VARIABLE),
        };
        let input = format!("{}\n", serde_json::json!(call.request));
        match self.process.run(command, input, call.time_left)? {
            None => Ok(Reply::oversized()),
            Some(exit) if exit.is_success() => Ok(Reply::new(&exit.stdout, Stop::Complete, None)),
            Some(exit) => Err(self.process.exit_failure(&exit, None, "run it by hand to see why")),
        }
    }

    fn parallel_calls(&self) -> usize {
        6
    }
}
