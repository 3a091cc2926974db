//! Each way of reaching a model, against loopback servers and stand-in programs.

mod coding_clis;
mod config;
mod context;
mod effort;
mod events;
mod faults;
mod protocol;
mod replies;
mod requests;
mod server;
mod streams;

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use self::protocol::Protocol;
use self::server::{Response, Server};
use crate::sandbox::{Outcome, Sandbox};

const KEY: &str = "sk-test-0f1e2d3c4b5a";

const SPEC: &str = "\
# Lockers

## Rules

- **L1.** A parcel stays in its locker for **three days**, and then
  goes back to the depot.
- **L2.** The pick-up code has six digits.
- **L3.** A locker opens only for its pick-up code.

## Acceptance criteria

- **C1.** A parcel left for a week can still be picked up from its locker.
";

fn clean() -> String {
    json!({"verdict": "clean", "findings": []}).to_string()
}

fn project() -> Sandbox {
    Sandbox::repository(&[("spec.md", SPEC)])
}

/// A project, and a server that gives these responses in order and then repeats the last.
struct Scene {
    sandbox: Sandbox,
    server: Server,
    protocol: Protocol,
}

impl Scene {
    fn new(protocol: Protocol, responses: impl IntoIterator<Item = Response>) -> Self {
        Self { sandbox: project(), server: Server::start(responses), protocol }
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.sandbox.specrev(args);
        command
            .args(["--output-format", "json", "--base-url", &self.server.url])
            .env("SPECREV_MODEL", self.protocol.model())
            .env(self.protocol.key_variable(), KEY);
        command
    }

    fn review(&self, flags: &[&str]) -> Outcome {
        Outcome::of(self.command(&["review", "spec.md"]).args(flags))
    }

    /// Presses Ctrl-C once the server has had this many calls.
    fn interrupt_after(&self, calls: usize, args: &[&str]) {
        let mut command = self.command(args);
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        self.server.wait_for_calls(calls);
        let signal = format!("kill -INT {}", child.id());
        assert!(Command::new("/bin/sh").args(["-c", &signal]).status().unwrap().success());
        Outcome::from(child.wait_with_output().unwrap()).ended("interrupted", 2);
    }

    /// The report of a review that failed as stated, after this many calls.
    #[track_caller]
    fn fails(&self, flags: &[&str], status: &str, words: &str, calls: usize) -> Value {
        let report = self.review(flags).ended(status, 2);
        let said = format!("{} {}", report["error"], report["help"]);
        assert!(said.contains(words), "{:?}: {said}", self.protocol);
        assert_eq!(self.server.calls().len(), calls, "{:?}: {said}", self.protocol);
        report
    }
}
