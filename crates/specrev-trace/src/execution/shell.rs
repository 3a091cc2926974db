//! Runs one of the project's shell commands.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use specrev_project::process::{self, Ending, Limits};
use specrev_project::{Failure, Status, outbound};

const OUTPUT_LIMIT_BYTES: usize = 256 << 20;
const TAIL_LINES: usize = 30;
const TAIL_LINE_CHARS: usize = 300;

#[derive(Debug)]
pub struct CommandOutput {
    /// `None` if it was stopped.
    pub exit_code: Option<i32>,
    /// What to say if it did not succeed: `exited with code 1`.
    pub complaint: Option<String>,
    pub has_timed_out: bool,
    /// Both streams, in the order in which they were written.
    pub output: String,
}

pub fn command(folder: &Path, script: &str) -> Command {
    #[cfg(windows)]
    let mut command = {
        let mut command = Command::new("cmd");
        std::os::windows::process::CommandExt::raw_arg(
            &mut command,
            format!("/S /C \"({script}) 2>&1\""),
        );
        command
    };
    #[cfg(not(windows))]
    let mut command = {
        let mut command = Command::new("/bin/sh");
        // Cargo names a test binary on stderr and lists its tests on stdout.
        command.arg("-c").arg(format!("exec 2>&1\n{script}"));
        command
    };
    command.current_dir(folder);
    command
}

/// A script that runs another in a folder of the project.
pub(super) fn in_folder(folder: &str, script: &str) -> String {
    if folder.is_empty() { script.to_owned() } else { format!("cd {} && {script}", quoted(folder)) }
}

pub(super) fn quoted(word: &str) -> String {
    match shlex::try_quote(word) {
        Ok(quoted) if !cfg!(windows) => quoted.into_owned(),
        _ => format!("\"{word}\""),
    }
}

pub fn run(command: Command, input: Vec<u8>, time: Duration) -> Result<CommandOutput, Failure> {
    let limits = Limits { time, output_bytes: OUTPUT_LIMIT_BYTES };
    let finished = process::run(command, input, limits).map_err(|error| {
        let message = format!("cannot run the command: {error}");
        Failure::new(Status::Error, message, "put that right, and start a new run")
    })?;
    let (exit_code, complaint) = match finished.ending {
        Ending::Exited(status) => match status.code() {
            Some(0) => (Some(0), None),
            Some(code) => (Some(code), Some(format!("exited with code {code}"))),
            None => (None, Some(format!("was ended by {status}"))),
        },
        Ending::TimedOut => {
            (None, Some(format!("was stopped at its time limit of {} s", time.as_secs())))
        }
        Ending::TooMuchOutput => {
            (None, Some(format!("was stopped after {} MB of output", OUTPUT_LIMIT_BYTES >> 20)))
        }
        Ending::Interrupted => {
            return Err(Failure::new(Status::Interrupted, "interrupted", "run the command again"));
        }
    };
    let output = String::from_utf8_lossy(&[finished.stdout, finished.stderr].concat()).into_owned();
    let has_timed_out = finished.ending == Ending::TimedOut;
    Ok(CommandOutput { exit_code, complaint, has_timed_out, output })
}

impl CommandOutput {
    /// The end of the output, where programs say what went wrong.
    pub fn tail(&self) -> String {
        // Masking comes first, as a secret that has been cut short would not be recognised.
        let output = outbound::mask(&crate::results::without_colour(&self.output));
        let start = |line: &str| line.chars().take(TAIL_LINE_CHARS).collect();
        let mut lines: Vec<String> =
            output.trim_end().lines().rev().take(TAIL_LINES).map(start).collect();
        lines.reverse();
        lines.join("\n")
    }
}
