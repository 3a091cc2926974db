//! The formats that CI services read: GitHub annotations, GitLab code quality and JUnit.

use std::fmt::Write;

use serde_json::{Value, json};
use specrev_core::{Finding, Severity};
use specrev_project::Report;

use super::escape::{self, for_terminal, markup};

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
    let is_silent = report.exit_code != 0 && report.findings.is_empty();
    report
        .error
        .clone()
        .or_else(|| is_silent.then(|| format!("`{}` ended as {}", report.command, report.status)))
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
    let mut cases = String::new();
    for finding in &report.findings {
        let (file, line, rule) =
            (markup(&finding.location.file), finding.location.line, markup(&finding.rule));
        let (id, message, text) =
            (markup(&finding.id), markup(&finding.message), markup(&full_text(finding)));
        let _ = writeln!(
            cases,
            "    <testcase name=\"{rule} {id}\" classname=\"{file}\" file=\"{file}\" line=\"{line}\">\n      \
             <failure type=\"{}\" message=\"{message}\">{file}:{line}: {text}</failure>\n    </testcase>",
            finding.severity
        );
    }
    let name = markup(&format!("specrev {}", report.command));
    let error =
        unexplained_failure(report).map(|text| format!("<error message=\"{}\"/>", markup(&text)));
    let (failures, errors) = (report.findings.len(), usize::from(error.is_some()));
    // A report with no test in it counts as a broken one.
    if error.is_some() || failures == 0 {
        let _ = writeln!(
            cases,
            "    <testcase name=\"{name}\" classname=\"specrev\">{}</testcase>",
            error.unwrap_or_default()
        );
    }
    let totals = format!(
        "name=\"{name}\" tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\"",
        (failures + errors).max(1)
    );
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}
