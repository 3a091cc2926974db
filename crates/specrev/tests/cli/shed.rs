//! A small spec in a repository, a scripted model, and short ways to write that model's answers.

use serde_json::{Value, json};

use crate::sandbox::{Outcome, Sandbox};
use crate::script::Script;

pub(crate) const PATH: &str = "docs/2027-01-09-Tool Loans v2.md";
pub(crate) const SPEC: &str = "# Tool loans

## Loans

- **FR-1**: A member may borrow up to three tools.
- **FR-2**: A loan lasts seven days, and can be
  renewed once.
- **FR-3**: Overdue tools follow FR-2.

## Fees

A late tool costs a fee each day.

Deposits are kept for ever.

## Privacy

All records are erased after a year.
";

pub(crate) struct Shed {
    pub sandbox: Sandbox,
    pub model: Script,
}

impl Shed {
    pub(crate) fn new() -> Self {
        Self::with(SPEC)
    }

    pub(crate) fn with(spec: &str) -> Self {
        Self::around(Sandbox::repository(&[(PATH, spec), ("notes.txt", "notes\n")]))
    }

    pub(crate) fn around(sandbox: Sandbox) -> Self {
        Self { model: Script::new(&sandbox), sandbox }
    }

    /// Runs a model command on the spec, for JSON.
    pub(crate) fn run(&self, command: &str, flags: &[&str]) -> Outcome {
        self.sandbox.run_json(&self.args(command, flags))
    }

    /// A review in which each reading is a request under its own name.
    pub(crate) fn thorough(&self, flags: &[&str]) -> Outcome {
        self.run("review", &[&["--thorough"], flags].concat())
    }

    pub(crate) fn args<'a>(&'a self, command: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
        [&[command, PATH, "--model", &self.model.model], flags].concat()
    }

    /// Scripts one round of `revise`.
    pub(crate) fn round(&self, round: u32, findings: &[Value], decisions: &[Value]) -> &Self {
        self.model.answer(&format!("r{round}-reviewer"), issues(findings));
        self.model.answer(&format!("r{round}-author"), decide(decisions));
        self
    }

    /// Every reviewer's request that has no answer of its own is answered `clean`.
    pub(crate) fn then_clean(&self) -> &Self {
        self.model.answer("reviewer", clean());
        self
    }

    pub(crate) fn spec(&self) -> String {
        self.sandbox.read(PATH)
    }

    /// The subjects of the commits after the first, oldest first.
    pub(crate) fn log(&self) -> Vec<String> {
        self.sandbox
            .git(&["log", "--reverse", "--format=%s"])
            .lines()
            .skip(1)
            .map(str::to_owned)
            .collect()
    }

    pub(crate) fn hook(&self, name: &str, code: &str) {
        executable(&self.sandbox.path(&format!(".git/hooks/{name}")), code);
    }
}

/// Another process writes it: a file that this one held open could be inherited by a child that a
/// parallel test is starting, and would then be too busy to run.
pub(crate) fn executable(path: &std::path::Path, code: &str) {
    let write = r#"mkdir -p "${1%/*}" && printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1""#;
    let mut shell = std::process::Command::new("/bin/sh");
    assert!(shell.args(["-c", write, "sh"]).arg(path).arg(code).status().unwrap().success());
}

pub(crate) fn clean() -> Value {
    json!({"verdict": "clean", "findings": []})
}

pub(crate) fn issues(findings: &[Value]) -> Value {
    json!({"verdict": "issues", "findings": findings})
}

pub(crate) fn finding(severity: &str, title: &str, quotes: &[&str]) -> Value {
    let evidence: Vec<Value> =
        quotes.iter().map(|quote| json!({"file": "", "quote": quote})).collect();
    json!({"severity": severity, "title": title, "problem": title, "fix": "Say.", "rebuts": "", "evidence": evidence})
}

pub(crate) fn fee(severity: &str) -> Value {
    finding(severity, "The fee has no amount", &["costs a fee each day"])
}

pub(crate) fn retention(severity: &str) -> Value {
    finding(
        severity,
        "Deposits outlive erasure",
        &["Deposits are kept for ever.", "erased after a year"],
    )
}

pub(crate) fn with(mut answer: Value, field: &str, value: impl Into<Value>) -> Value {
    answer[field] = value.into();
    answer
}

pub(crate) fn decide(decisions: &[Value]) -> Value {
    json!({"decisions": decisions})
}

pub(crate) fn apply(finding: &str, old: &str, new: &str) -> Value {
    let edits = [json!({"file": "", "old": old, "new": new})];
    json!({"finding": finding, "action": "apply", "reason": "", "summary": format!("Write {new}"), "edits": edits})
}

pub(crate) fn dispute(finding: &str, reason: &str) -> Value {
    json!({"finding": finding, "action": "dispute", "reason": reason, "summary": "", "edits": []})
}

pub(crate) fn ask(finding: &str, question: &str) -> Value {
    json!({"finding": finding, "action": "ask", "reason": "Only the owner knows.", "question": question, "options": ["One euro", "Two euros"]})
}

/// One field of each object in a list.
pub(crate) fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|entry| entry[field].as_str().unwrap()).collect()
}

#[track_caller]
pub(crate) fn assert_says(said: impl serde::Serialize, words: &str) {
    let said = json!(said);
    let text = said.as_str().map_or_else(|| said.to_string(), str::to_owned);
    assert!(text.contains(words), "`{words}` is not in: {text}");
}
