//! Findings as diagnostics.

use serde::Serialize;
use specrev_core::{Finding, Location, Severity};
use specrev_project::Failure;
use specrev_project::editor::View;

use super::notify;
use super::position::{Link, Range};
use super::workspace::Workspace;
use crate::render::for_terminal;

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const INFORMATION: u8 = 3;
const HINT: u8 = 4;

#[derive(PartialEq, Serialize)]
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

#[derive(PartialEq, Serialize)]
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
    while let Some(uri) = workspace.next_stale() {
        let was_checked = workspace.is_checked(&uri);
        match workspace.view(&uri) {
            Ok(Some((view, document))) => {
                let files = if was_checked {
                    vec![(uri, document)]
                } else {
                    workspace.take_files_of(&view)
                };
                for (uri, document) in files {
                    let findings = view.findings(document);
                    let all = findings
                        .filter_map(|finding| diagnostic(workspace, &view, document, finding));
                    let all = all.collect();
                    send(workspace, &uri, all);
                }
            }
            Ok(None) => send(workspace, &uri, Vec::new()),
            Err(Failure { message, help, .. }) => {
                send(workspace, &uri, vec![Diagnostic::error(&message, &help)]);
            }
        }
    }
}

/// Says nothing that the editor knows already.
fn send(workspace: &mut Workspace, uri: &str, diagnostics: Vec<Diagnostic>) {
    #[derive(Serialize)]
    struct Params<'a> {
        uri: &'a str,
        diagnostics: &'a [Diagnostic],
        #[serde(skip_serializing_if = "Option::is_none")]
        version: Option<i64>,
    }
    let open = workspace.open.get_mut(uri);
    if open.as_ref().is_some_and(|open| open.sent.as_ref() == Some(&diagnostics)) {
        return;
    }
    let version = open.as_ref().and_then(|open| open.version);
    notify("textDocument/publishDiagnostics", Params { uri, diagnostics: &diagnostics, version });
    if let Some(open) = open {
        open.sent = Some(diagnostics);
    }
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
        let location = workspace.location(view, view.source_at(&place.file)?, &place.span);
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
