//! What test runners report, read into one list of cases.
//!
//! Every reader checks its format's own bookkeeping, so that a cut-off report is never taken for
//! a short one.

mod cucumber;
mod go;
mod jest;
mod junit;
mod libtest;
mod tap;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed,
    /// It passed on a retry.
    Flaky,
    Skipped,
    /// It failed, as the runner was told that it would.
    ExpectedFailure,
    Errored,
    Failed,
}

/// Where a runner says that a test lives.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// A Rust test binary. Both are empty if Cargo's own lines were not captured.
    Binary { name: String, root: String },
    /// A Go import path.
    Package(String),
    /// JUnit's `classname` and `file`, which every runner fills in its own way, or not at all.
    Named { class: String, file: String },
    /// The line of a Gherkin scenario, or of a row of its examples.
    Scenario { file: String, line: usize },
}

/// One result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Case {
    pub origin: Origin,
    /// The suites around it, outermost first.
    pub suites: Vec<String>,
    pub name: String,
    pub outcome: Outcome,
    /// Why it failed or was skipped.
    pub message: String,
    /// The folder of the suite that reported it. Empty for the project's root.
    pub folder: String,
}

#[derive(Debug, Default)]
pub struct Results {
    pub cases: Vec<Case>,
    /// Why the cases cannot be taken as the whole run.
    pub faults: Vec<String>,
}

impl Case {
    fn new(origin: Origin, name: impl Into<String>, outcome: Outcome) -> Self {
        let (message, folder) = (String::new(), String::new());
        Self { origin, suites: Vec::new(), name: name.into(), outcome, message, folder }
    }

    /// Keeps the start of `text`: reports can hold whole logs.
    fn explain(&mut self, text: &str) {
        let text = specrev_project::outbound::mask(&without_colour(text));
        let words = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
        self.message = words.take(200).collect::<String>().trim_end().to_owned();
    }

    /// Its name without the modules around it.
    pub fn own_name(&self) -> &str {
        match self.origin {
            Origin::Binary { .. } => self.name.rsplit("::").next().unwrap_or_default(),
            _ => &self.name,
        }
    }

    /// The name under which a person would look for it in the runner's output.
    pub fn label(&self) -> String {
        let place = match &self.origin {
            Origin::Binary { root: place, .. } | Origin::Package(place) => place,
            Origin::Named { class, file } if file.is_empty() => class,
            Origin::Named { file, .. } | Origin::Scenario { file, .. } => file,
        };
        if place.is_empty() { self.name.clone() } else { format!("{place}::{}", self.name) }
    }
}

impl Results {
    /// Reads a report file: JUnit XML, or the JSON of Jest or of Cucumber.
    pub fn read_report(&mut self, name: &str, text: &str) {
        let text = text.trim_start();
        let read = match text.chars().next() {
            Some('{') => jest::read(text),
            Some('[') => cucumber::read(text),
            _ => junit::read(text),
        };
        match read {
            Ok(cases) => self.cases.extend(cases),
            Err(reason) => self.faults.push(format!("the report `{name}` is refused: {reason}")),
        }
    }

    /// Reads what a command printed. One command may run several runners.
    pub fn read_output(&mut self, output: &str) {
        let output = without_colour(output);
        libtest::read(&output, self);
        go::read(&output, self);
        tap::read(&output, self);
        if self.cases.is_empty()
            && let Some(start) = output.find("<testsuite")
        {
            let end = output.rfind("</testsuite").and_then(|at| Some(at + output[at..].find('>')?));
            let xml = end.and_then(|end| output.get(start..=end)).unwrap_or(&output[start..]);
            self.read_report("standard output", xml);
        }
    }

    /// Notes a fault if a runner's own summary tells of a failure that no result shows. Its report
    /// was then written over, or never read.
    pub(crate) fn compare_with_summaries(&mut self, output: &str) {
        static FAILURES: LazyLock<Regex> = LazyLock::new(|| {
            specrev_project::pattern(concat!(
                r"(?mR)^(=* ?(\d+ \w+, )*[1-9]\d* (failed|errors?)\b.* in \d[\d.]*s\b.*",
                r"| *Tests:? +[1-9]\d* failed\b.*|  [1-9]\d* failing|ℹ fail [1-9]\d*)$",
            ))
        });
        if self.cases.iter().all(|case| case.outcome < Outcome::Errored)
            && let Some(line) = FAILURES.find(&without_colour(output))
        {
            let line = line.as_str().trim_matches(['=', ' ']);
            self.faults.push(format!("the output says `{line}`, and no report holds that failure"));
        }
    }
}

pub(crate) fn without_colour(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| specrev_project::pattern(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B)"));
    ESCAPE.replace_all(text, "")
}

#[cfg(test)]
impl Results {
    /// One line for each case, then one for each fault.
    fn lines(&self) -> Vec<String> {
        let case = |case: &Case| {
            let path: Vec<_> = case.suites.iter().chain([&case.name]).map(String::as_str).collect();
            format!("{} {:?}", path.join("|"), case.outcome)
        };
        self.cases.iter().map(case).chain(self.faults.iter().cloned()).collect()
    }

    fn of_output(output: &str) -> Self {
        let mut results = Self::default();
        results.read_output(output);
        results
    }
}
