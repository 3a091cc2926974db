//! Findings as diagnostics.

use serde::Serialize;
use specrev_core::{Finding, Location, Severity};
use specrev_engine::Failure;
use specrev_engine::editor::View;

use super::notify;
use super::position::{Link, Range};
use super::workspace::Workspace;
use crate::render::for_terminal;

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const INFORMATION: u8 = 3;
const HINT: u8 = 4;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Diagnostic {
    range: Range,
    severity: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    source: &'static str,
    message: String,
    related_information: Vec<Related>,
}

#[derive(Serialize)]
struct Related {
    location: Link,
    message: String,
}

impl Diagnostic {
    /// At the top of the file.
    fn error(message: &str, help: &str) -> Self {
        Self {
            range: Range::default(),
            severity: ERROR,
            code: None,
            source: "specrev",
            message: for_terminal(&format!("{message}\nhelp: {help}")),
            related_information: Vec::new(),
        }
    }
}

/// Sends the findings of each stale file, and of the other open files of its spec.
pub(super) fn publish(workspace: &mut Workspace) {
    while let Some(uri) = workspace.stale.pop_first() {
        match workspace.view(&uri) {
            Ok(Some((view, _))) => {
                for (uri, open) in &workspace.open {
                    let Some(document) = view.document(&open.file) else { continue };
                    let findings = view.findings(document);
                    let all = findings
                        .filter_map(|finding| diagnostic(workspace, &view, document, finding));
                    send(uri, open.version, all.collect());
                    workspace.stale.remove(uri);
                }
            }
            Ok(None) => send(&uri, None, Vec::new()),
            Err(Failure { message, help, .. }) => {
                send(&uri, None, vec![Diagnostic::error(&message, &help)]);
            }
        }
    }
}

fn send(uri: &str, version: Option<i64>, diagnostics: Vec<Diagnostic>) {
    #[derive(Serialize)]
    struct Params<'a> {
        uri: &'a str,
        diagnostics: Vec<Diagnostic>,
        #[serde(skip_serializing_if = "Option::is_none")]
        version: Option<i64>,
    }
    notify("textDocument/publishDiagnostics", Params { uri, diagnostics, version });
}

/// A finding at its first place in this file, so that both files of a conflict show it.
pub(super) fn diagnostic(
    workspace: &Workspace,
    view: &View,
    document: usize,
    finding: &Finding,
) -> Option<Diagnostic> {
    let source = view.source(document);
    let here = finding.locations().find(|place| place.file == source.path())?;
    let related = |place: &Location| {
        let location = match view.sources().find(|source| source.path() == place.file) {
            Some(source) => workspace.location(view, source, &place.span),
            None => workspace.location(view, &view.other_source(&place.file)?, &place.span),
        };
        let first_line = place.quote.lines().next().unwrap_or_default();
        Some(Related { location, message: for_terminal(first_line) })
    };
    let others = finding.locations().filter(|place| *place != here).filter_map(related);
    Some(Diagnostic {
        range: workspace.encoding.range(source, &here.span),
        severity: match finding.severity {
            Severity::Critical | Severity::High => ERROR,
            Severity::Medium => WARNING,
            Severity::Low => INFORMATION,
            Severity::Info => HINT,
        },
        code: Some(finding.rule.clone()),
        related_information: others.collect(),
        ..Diagnostic::error(&finding.message, &finding.help)
    })
}
