//! Runs a program in its own process group, so that a time limit or Ctrl-C ends its children too.

mod git;
pub mod interrupt;
mod program;

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use process_wrap::std::CommandWrap;
use specrev_core::mask;

pub use self::git::{Git, complaint, with_paths};
pub use self::program::{command, treat_empty_as_unset};

/// How long a child that left the group may keep the pipes open.
const DRAIN_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    /// For stdout and for stderr.
    pub output_bytes: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    TooMuchOutput,
    Interrupted,
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Fails only if the program cannot be started or waited for. Nothing of its group outlives the call.
pub fn run(mut command: Command, input: Vec<u8>, limits: Limits) -> io::Result<Finished> {
    if command.get_args().any(|arg| mask::tags(&arg.to_string_lossy()).next().is_some()) {
        return Err(io::Error::other(
            "its command line held a key, which a run does not keep; give the key through the environment",
        ));
    }
    program::remove_empty_stand_ins(&mut command);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    let mut child = command.spawn()?;

    if let Some(mut stdin) = child.stdin().take() {
        // A program that does not read its input closes the pipe, which is its right.
        thread::spawn(move || stdin.write_all(&input));
    }
    let stdout = Capture::start(child.stdout().take(), limits.output_bytes);
    let stderr = Capture::start(child.stderr().take(), limits.output_bytes);

    let started = Instant::now();
    let waited = loop {
        match child.try_wait() {
            Ok(Some(status)) => break Ok(Ending::Exited(status)),
            Err(error) => break Err(error),
            Ok(None) if interrupt::is_requested() => break Ok(Ending::Interrupted),
            Ok(None) if started.elapsed() >= limits.time => break Ok(Ending::TimedOut),
            Ok(None) if stdout.len().max(stderr.len()) > limits.output_bytes => {
                break Ok(Ending::TooMuchOutput);
            }
            Ok(None) => pause(started),
        }
    };
    // The group is usually gone already, which is an error that means success.
    let _ = child.start_kill();
    let _ = child.wait();

    let (stdout, stderr) = (stdout.finish(), stderr.finish());
    let overflowed = stdout.len().max(stderr.len()) > limits.output_bytes;
    let ending = if overflowed { Ending::TooMuchOutput } else { waited? };
    Ok(Finished { ending, stdout, stderr })
}

/// Short programs are noticed at once; long ones cost few wake-ups.
fn pause(since: Instant) {
    thread::sleep((since.elapsed() / 8).clamp(Duration::from_micros(500), interrupt::POLL));
}

struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn start(pipe: Option<impl Read + Send + 'static>, limit: usize) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::clone(&bytes);
        let reader = thread::spawn(move || {
            let Some(pipe) = pipe else { return };
            let mut pipe = pipe.take((limit as u64).saturating_add(1));
            let mut chunk = [0; 16 * 1024];
            loop {
                match pipe.read(&mut chunk) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Ok(0) | Err(_) => return,
                    Ok(length) => {
                        shared
                            .lock()
                            .unwrap_or_else(PoisonError::into_inner)
                            .extend(&chunk[..length]);
                    }
                }
            }
        });
        Self { bytes, reader }
    }

    fn len(&self) -> usize {
        self.bytes.lock().unwrap_or_else(PoisonError::into_inner).len()
    }

    fn finish(self) -> Vec<u8> {
        let started = Instant::now();
        while !self.reader.is_finished() && started.elapsed() < DRAIN_TIME {
            pause(started);
        }
        std::mem::take(&mut self.bytes.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
