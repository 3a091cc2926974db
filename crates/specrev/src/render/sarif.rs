//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use specrev_core::{Finding, Location, Rule, Severity};
use specrev_project::Report;

use super::{Sources, ci, escape};

/// GitHub refuses a report with more results.
const MOST_RESULTS: usize = 25_000;

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}

/// In a SARIF message, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn uri(path: &str) -> String {
    const ENCODED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(path, ENCODED).to_string()
}

fn location(place: &Location, sources: &Sources<'_>) -> Value {
    let mut region = json!({
        "startLine": place.line.max(1),
        "endLine": place.end_line.max(1),
        "snippet": {"text": place.quote},
    });
    if let Some(source) = super::source_of(place, sources) {
        region["startColumn"] = source.column_of(place.span.start).into();
        region["endColumn"] = source.column_of(place.span.end).into();
    }
    json!({"physicalLocation": {"artifactLocation": {"uri": uri(&ci::in_repository(&place.file))}, "region": region}})
}

fn rule(name: &str) -> Value {
    let Some(rule) = Rule::named(name) else { return json!({"id": name}) };
    json!({
        "id": name,
        "shortDescription": message(rule.summary),
        "fullDescription": message(rule.explanation),
        "help": message(rule.explanation),
        "defaultConfiguration": {"level": level(rule.severity)},
    })
}

pub(super) fn render<D, R>(report: &Report<D, R>, sources: &Sources<'_>) -> String {
    let rules: BTreeSet<&str> =
        report.findings.iter().map(|finding| finding.rule.as_str()).collect();
    let result = |finding: &Finding| {
        let related = finding.related.iter().enumerate().map(|(id, place)| {
            let mut related = location(place, sources);
            related["id"] = id.into();
            related
        });
        json!({
            "ruleId": finding.rule,
            "level": level(finding.severity),
            "message": message(&ci::full_text(finding, ci::in_repository)),
            "locations": [location(&finding.location, sources)],
            "relatedLocations": related.collect::<Value>(),
            "partialFingerprints": {"specrev/v1": finding.id},
            "properties": {"severity": finding.severity},
        })
    };
    let failures =
        report.error.iter().map(|error| json!({"level": "error", "message": message(error)}));
    let left_out = report.findings.len().saturating_sub(MOST_RESULTS);
    let cut = (left_out > 0).then(|| {
        let text = format!("the {left_out} least severe findings are left out of this report");
        json!({"level": "warning", "message": message(&text)})
    });
    let results = ci::worst_first(&report.findings).into_iter().take(MOST_RESULTS).map(result);
    escape::json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "specrev",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_iter().map(rule).collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": report.error.is_none(),
                "exitCode": report.exit_code,
                "toolExecutionNotifications": failures.chain(cut).collect::<Value>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    }))
}
