//! The formats that CI services read: GitHub annotations, GitLab code quality and JUnit.

use std::cmp::Reverse;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use minijinja::context;
use minijinja::value::Serde;
use serde_json::{Value, json};
use specrev_core::{Finding, Severity};
use specrev_project::{Report, paths};

use super::escape::{self, for_terminal};
use super::templates;

/// How many annotations of one level GitHub shows for a step. It drops the rest.
const GITHUB_ANNOTATIONS: usize = 10;

/// A path from the current folder, as a path from the top of its repository. That is how a CI
/// service reads it, whichever folder the job has changed to.
pub(super) fn in_repository(path: &str) -> String {
    let current = paths::current_folder();
    let mut file = current.clone();
    for part in Path::new(path) {
        if part == ".." { _ = file.pop() } else { file.push(part) }
    }
    let top_of = |path: &Path| -> Option<PathBuf> {
        path.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
    };
    // A file in a submodule is known by its path in the job's own repository.
    let top = top_of(&current).filter(|top| file.starts_with(top)).or_else(|| top_of(&file));
    let Some(within) = top.and_then(|top| file.strip_prefix(top).ok()) else {
        return path.to_owned();
    };
    within.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

pub(super) fn worst_first(findings: &[Finding]) -> Vec<&Finding> {
    let mut sorted: Vec<&Finding> = findings.iter().collect();
    sorted.sort_by_key(|finding| Reverse(finding.severity));
    sorted
}

/// Everything that a finding says, as plain lines, with each path as `shown` gives it.
pub(super) fn full_text(finding: &Finding, shown: fn(&str) -> String) -> String {
    let mut text = finding.message.clone();
    for (name, note) in super::notes(finding) {
        let _ = write!(text, "\n{name}: {note}");
    }
    for place in &finding.related {
        let _ = write!(text, "\nsee also: {}:{}", shown(&place.file), place.line);
    }
    text
}

pub(super) fn github<D, R>(report: &Report<D, R>) -> String {
    let data = |text: &str| for_terminal(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let level_of = |finding: &Finding| match finding.severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "notice",
    };
    let mut out = String::new();
    let failure = unexplained_failure(report);
    if let Some(text) = &failure {
        let _ = writeln!(out, "::error title=specrev::{}", data(text));
    }
    for findings in worst_first(&report.findings).chunk_by(|a, b| level_of(a) == level_of(b)) {
        let level = level_of(findings[0]);
        let room = GITHUB_ANNOTATIONS - usize::from(level == "error" && failure.is_some());
        let (annotated, rest) =
            if findings.len() > room { findings.split_at(room - 1) } else { (findings, &[][..]) };
        for finding in annotated {
            let (place, path) = (&finding.location, in_repository(&finding.location.file));
            let title = property(&format!("specrev ({})", finding.rule));
            let (file, line, end) = (property(&path), place.line, place.end_line);
            let text = data(&format!("{path}:{line}: {}", full_text(finding, in_repository)));
            let _ = writeln!(
                out,
                "::{level} title={title},file={file},line={line},endLine={end}::{text}"
            );
        }
        if !rest.is_empty() {
            let count = rest.len();
            let _ =
                writeln!(out, "::{level} title=specrev::{count} more are listed in the job's log");
        }
        for Finding { location, rule, message, .. } in rest {
            let (path, line) = (in_repository(&location.file), location.line);
            let text = format!("{level}: {path}:{line}: {message} ({rule})").replace('\n', " ");
            let _ = writeln!(out, "{}", for_terminal(&text));
        }
    }
    out
}

/// Why a run did not pass, where no finding says so.
fn unexplained_failure<D, R>(report: &Report<D, R>) -> Option<String> {
    if report.error.is_none() && report.exit_code != 0 && report.findings.is_empty() {
        return Some(format!("`{}` ended as {}", report.command, report.status));
    }
    report.error.clone()
}

pub(super) fn gitlab(findings: &[Finding]) -> String {
    let entry = |finding: &Finding| {
        let severity = match finding.severity {
            Severity::Critical => "critical",
            Severity::High => "major",
            Severity::Medium => "minor",
            Severity::Low | Severity::Info => "info",
        };
        let place = &finding.location;
        json!({
            "description": finding.message,
            "check_name": finding.rule,
            "fingerprint": finding.id,
            "severity": severity,
            "location": {"path": in_repository(&place.file), "lines": {"begin": place.line, "end": place.end_line}},
        })
    };
    escape::json(&findings.iter().map(entry).collect::<Value>())
}

pub(super) fn junit<D, R>(report: &Report<D, R>) -> String {
    let cases: Vec<_> =
        report.findings.iter().map(|one| (one, full_text(one, str::to_owned))).collect();
    let values = context! {
        name => format!("specrev {}", report.command),
        cases => Serde(cases),
        error => unexplained_failure(report),
    };
    templates::render("junit.xml", values)
}
