//! The formats that CI services read: GitHub annotations, GitLab code quality and JUnit.

use std::fmt::Write;

use minijinja::context;
use minijinja::value::Serde;
use serde_json::{Value, json};
use specrev_core::{Finding, Severity};
use specrev_project::Report;

use super::escape::{self, for_terminal};
use super::templates;

/// Everything that a finding says, as plain lines.
pub(super) fn full_text(finding: &Finding) -> String {
    let mut text = finding.message.clone();
    for (name, note) in super::notes(finding) {
        let _ = write!(text, "\n{name}: {note}");
    }
    for place in &finding.related {
        let _ = write!(text, "\nsee also: {}:{}", place.file, place.line);
    }
    text
}

pub(super) fn github<D, R>(report: &Report<D, R>) -> String {
    let data = |text: &str| for_terminal(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut out = String::new();
    for finding in &report.findings {
        let level = match finding.severity {
            Severity::Critical | Severity::High => "error",
            Severity::Medium => "warning",
            Severity::Low | Severity::Info => "notice",
        };
        let (place, title) = (&finding.location, property(&format!("specrev ({})", finding.rule)));
        let (file, line, end) = (property(&place.file), place.line, place.end_line);
        let text = data(&format!("{}:{line}: {}", place.file, full_text(finding)));
        let _ =
            writeln!(out, "::{level} title={title},file={file},line={line},endLine={end}::{text}");
    }
    if let Some(text) = unexplained_failure(report) {
        let _ = writeln!(out, "::error title=specrev::{}", data(&text));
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
            "location": {"path": place.file, "lines": {"begin": place.line, "end": place.end_line}},
        })
    };
    escape::json(&findings.iter().map(entry).collect::<Value>())
}

pub(super) fn junit<D, R>(report: &Report<D, R>) -> String {
    let cases: Vec<_> = report.findings.iter().map(|one| (one, full_text(one))).collect();
    let values = context! {
        name => format!("specrev {}", report.command),
        cases => Serde(cases),
        error => unexplained_failure(report),
    };
    templates::render("junit.xml", values)
}
