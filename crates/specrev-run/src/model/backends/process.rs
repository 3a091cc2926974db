//! Runs a program that answers for a model.

use std::process::{Command, ExitStatus};
use std::time::Duration;

use specrev_project::process::{self, Ending, Limits};
use specrev_project::{Failure, Status, outbound};

use super::{interrupted, out_of_time};
use crate::model::{ANSWER_LIMIT_BYTES, Model};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// How much of the end of stderr a failure shows.
const STDERR_TAIL_BYTES: usize = 600;

pub(super) struct ModelProcess {
    /// What messages call it.
    label: String,
    /// The help if it cannot be started.
    when_missing: &'static str,
    timeout: Duration,
}

pub(super) struct Exit {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl ModelProcess {
    pub(super) fn new(label: String, when_missing: &'static str, model: &Model) -> Self {
        let timeout = model.timeout_seconds.map_or(DEFAULT_TIMEOUT, Duration::from_secs);
        Self { label, when_missing, timeout }
    }

    /// `None` if it printed more than an answer may hold.
    pub(super) fn run(
        &self,
        command: Command,
        input: String,
        time_left: Duration,
    ) -> Result<Option<Exit>, Failure> {
        let limits = Limits { time: self.timeout.min(time_left), output_bytes: ANSWER_LIMIT_BYTES };
        let finished = process::run(command, input.into(), limits).map_err(|error| {
            self.failure(&format!("cannot be started: {error}"), self.when_missing)
        })?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        match finished.ending {
            Ending::Exited(status) => Ok(Some(Exit {
                status,
                stdout: text(&finished.stdout),
                stderr: text(&finished.stderr),
            })),
            Ending::TooMuchOutput => Ok(None),
            Ending::Interrupted => Err(interrupted()),
            Ending::TimedOut if time_left < self.timeout => Err(out_of_time()),
            Ending::TimedOut => Err(self.failure(
                &format!("gave no answer in {} s", self.timeout.as_secs()),
                "check that it reads one request from stdin and exits, or raise `--call-timeout`",
            )),
        }
    }

    pub(super) fn exit_failure(&self, exit: &Exit, help: &str) -> Failure {
        let said = outbound::mask(&exit.stderr);
        let tail = &said[said.ceil_char_boundary(said.len().saturating_sub(STDERR_TAIL_BYTES))..];
        let what = format!("failed ({}): {}", exit.status, tail.trim());
        self.failure(what.trim_end_matches([':', ' ']), help)
    }

    pub(super) fn failure(&self, what: &str, help: &str) -> Failure {
        Failure::new(Status::DispatchError, format!("{} {what}", self.label), help)
    }
}
