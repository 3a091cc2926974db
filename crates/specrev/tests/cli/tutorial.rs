//! Holds the docs to the program: the commands on their pages run as shown, and their links resolve.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::review::small::rulings;
use crate::sandbox::{Outcome, Sandbox};
use crate::script::Script;
use crate::shed::{decide, issues};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// Someone who follows a page, starting in a clone of the repository with specrev installed.
struct Reader {
    sandbox: Sandbox,
    model: Script,
    folder: PathBuf,
}

impl Reader {
    fn new() -> Self {
        let sandbox = Sandbox::repository(&[]);
        let example = "examples/room-bookings.md";
        sandbox.write(example, fs::read(repository().join(example)).unwrap());
        sandbox.allow("cp");
        sandbox.allow("rm");
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_specrev"), sandbox.outside("bin/specrev"))
            .unwrap();
        Self { model: Script::new(&sandbox), folder: sandbox.path(""), sandbox }
    }

    /// Runs the page's `console` blocks and applies its `diff` blocks, in order. An `sh` block is
    /// left out, because it installs something or names a real model.
    fn follow(&mut self, page: &str) {
        let text = fs::read_to_string(repository().join(page)).unwrap();
        assert!(text.contains("```console\n$ "), "{page} shows no commands");
        for block in text.split("```").skip(1).step_by(2) {
            match block.split_once('\n').unwrap() {
                ("console", transcript) => self.run_transcript(transcript),
                ("diff", diff) => self.apply(diff),
                _ => {}
            }
        }
    }

    /// Each command must print what is shown, and exit 0 unless `echo $?` follows with its code.
    fn run_transcript(&mut self, transcript: &str) {
        let transcript = format!("\n{transcript}");
        let mut steps = transcript.split("\n$ ").skip(1).peekable();
        while let Some(step) = steps.next() {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            if let Some(folder) = command.strip_prefix("cd ") {
                self.folder.push(folder);
                continue;
            }
            let code = match steps.next_if(|next| next.starts_with("echo $?\n")) {
                Some(echo) => echo.lines().nth(1).unwrap().parse().unwrap(),
                None => 0,
            };
            let mut shell = self.sandbox.command("/bin/sh");
            shell.args(["-c", command]).current_dir(&self.folder);
            let outcome = Outcome::of(shell.env("SPECREV_MODEL", &self.model.model));
            assert!(
                outcome.code == code && fits(shown.trim_end(), outcome.stdout.trim_end()),
                "`{command}` exited {} and printed:\n{}{}",
                outcome.code,
                outcome.stdout,
                outcome.stderr
            );
        }
    }

    /// In the file that the first line names, replaces each `-` line with the `+` line after it.
    fn apply(&self, diff: &str) {
        let mut lines = diff.lines();
        let path = self.folder.join(lines.next().unwrap().strip_prefix("# ").unwrap());
        let mut text = fs::read_to_string(&path).unwrap();
        while let Some(line) = lines.next() {
            let old = line.strip_prefix('-').unwrap();
            let new = lines.next().unwrap().strip_prefix('+').unwrap();
            assert!(text.contains(old), "{} lacks `{old}`", path.display());
            text = text.replace(old, new);
        }
        fs::write(path, text).unwrap();
    }
}

/// Whether the output is what a page shows, where `…` stands for any text.
fn fits(shown: &str, printed: &str) -> bool {
    let Some((start, shown)) = shown.split_once('…') else { return shown == printed };
    let Some(printed) = printed.strip_prefix(start) else { return false };
    (0..=printed.len()).filter_map(|at| printed.get(at..)).any(|rest| fits(shown, rest))
}

#[test]
fn the_readme_shows_a_real_finding() {
    Reader::new().follow("README.md");
}

#[test]
fn the_tutorial_runs_as_shown() {
    let question = "What is refunded an hour before the start?";
    let findings = issues(&[
        json!({
            "severity": "high", "reading": "walk",
            "title": "The report needs payments that have been erased",
            "problem": "Payments are erased when a booking ends, so the report would be empty.",
            "fix": "Keep payments after the booking ends.",
            "evidence": [{"quote": "their payments shall be erased"}, {"quote": "each payment is listed"}],
        }),
        json!({
            "severity": "high", "reading": "contradiction",
            "title": "A late cancellation has two different refunds",
            "problem": "The same member is owed both all and half of the price.",
            "fix": "State one refund.", "question": question,
            "evidence": [{"quote": "for a full refund"}, {"quote": "half the price is refunded"}],
        }),
    ]);
    let keep_payments = json!({
        "finding": "f1", "action": "apply", "reason": "", "summary": "Keep payments for the report",
        "edits": [{"old": "Bookings and their payments", "new": "Bookings, but not their payments,"}],
    });
    let options =
        json!({"questions": [{"question": "q1", "options": ["The full price", "Half the price"]}]});
    let refund_in_full = json!({
        "finding": "f1", "action": "apply", "reason": "", "summary": "Refund the full price",
        "edits": [{"old": "half the price", "new": "the full price"}],
    });

    let accounts = (1..50).map(|at| json!({"entry": format!("e{at}"), "note": "It holds."}));

    let mut reader = Reader::new();
    reader
        .model
        .answer("quick", &findings)
        .answer("r1-author", decide(&[keep_payments]))
        .answer("options", options)
        .answer("r1-answers", decide(&[refund_in_full]))
        .answer("reviewer", rulings(&["f1", "f2"], &[], &[]))
        .answer("proofreader", json!({"findings": [], "accounts": accounts.collect::<Vec<_>>()}));
    reader.follow("docs/tutorial.md");
}

#[test]
fn every_link_and_anchor_resolves() {
    // Each page is named, because a search skips files such as `README.md` and `agents.md`.
    let at_root = ["README.md", "CHANGELOG.md", "ARCHITECTURE.md", "CONTRIBUTING.md"];
    let mut pages = Vec::from(at_root.map(|name| repository().join(name)));
    let mut pending = vec![repository().join("docs")];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|ending| ending == "md") {
            pages.push(path);
        }
    }
    let sandbox = Sandbox::new();
    let mut check = sandbox.specrev(&["check", "--select", "broken-anchor,missing-file"]);
    check.args(["--fail-on", "info"]).args(&pages).current_dir(repository());
    let outcome = Outcome::of(&mut check);
    assert_eq!(outcome.code, 0, "{}{}", outcome.stdout, outcome.stderr);

    // `check` does not follow a link without a file ending, such as one to a folder or a licence.
    for page in &pages {
        let text = fs::read_to_string(page).unwrap();
        for link in text.split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            if !target.contains("://") && Path::new(target).extension().is_none() {
                let exists = page.parent().unwrap().join(target).exists();
                assert!(exists, "{} links to the missing `{target}`", page.display());
            }
        }
    }
}
