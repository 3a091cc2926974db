//! Runs a program that answers for a model.

use std::process::{Command, ExitStatus};
use std::time::Duration;

use specrev_project::process::{self, Ending, Limits};
use specrev_project::{Failure, Status, outbound};

use super::{excerpt, interrupted, out_of_time};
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
    /// `None` if it was ended because its time was up.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

impl Exit {
    pub(super) fn is_success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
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
        let status = match finished.ending {
            Ending::Exited(status) => Some(status),
            Ending::TooMuchOutput => return Ok(None),
            Ending::Interrupted => return Err(interrupted()),
            Ending::TimedOut if time_left < self.timeout => return Err(out_of_time()),
            Ending::TimedOut => None,
        };
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(Some(Exit { status, stdout: text(&finished.stdout), stderr: text(&finished.stderr) }))
    }

    /// `reason` is the program's own account of its failure. Without one, stderr is shown.
    pub(super) fn exit_failure(&self, exit: &Exit, reason: Option<&str>, help: &str) -> Failure {
        let said = outbound::mask(&exit.stderr);
        let tail = &said[said.ceil_char_boundary(said.len().saturating_sub(STDERR_TAIL_BYTES))..];
        let said = reason.map_or(tail.trim().to_owned(), excerpt);
        let (what, help) = match exit.status {
            Some(_) if reason.is_some() => ("failed".to_owned(), help.to_owned()),
            Some(status) => (format!("failed ({status})"), help.to_owned()),
            None => (
                format!("gave no answer in {} s", self.timeout.as_secs()),
                format!("{help}, or raise `--call-timeout`"),
            ),
        };
        self.failure(format!("{what}: {said}").trim_end_matches([':', ' ']), &help)
    }

    pub(super) fn failure(&self, what: &str, help: &str) -> Failure {
        Failure::new(Status::DispatchError, format!("{} {what}", self.label), help)
    }
}
