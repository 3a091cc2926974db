//! Findings as diagnostics.

use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, PublishDiagnosticsNotification,
    PublishDiagnosticsParams,
};
use specrev_core::{Finding, Location, Severity};
use specrev_project::Failure;
use specrev_project::editor::View;

use super::wire;
use super::workspace::Workspace;
use crate::render::for_terminal;

/// An error at the top of the file.
fn error(message: &str, help: &str) -> Diagnostic {
    Diagnostic {
        severity: Some(DiagnosticSeverity::Error),
        source: Some("specrev".to_owned()),
        message: for_terminal(&format!("{message}\nhelp: {help}")).into(),
        related_information: Some(Vec::new()),
        ..Diagnostic::default()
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
                send(workspace, &uri, vec![error(&message, &help)]);
            }
        }
    }
}

/// Sends nothing if the editor has these diagnostics already.
fn send(workspace: &mut Workspace, uri: &str, diagnostics: Vec<Diagnostic>) {
    let mut version = None;
    if let Some(open) = workspace.open.get_mut(uri) {
        if open.sent.as_ref() == Some(&diagnostics) {
            return;
        }
        open.sent = Some(diagnostics.clone());
        version = Some(open.version);
    }
    let params = PublishDiagnosticsParams { uri: uri.into(), version, diagnostics };
    wire::notify::<PublishDiagnosticsNotification>(params);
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
        Some(DiagnosticRelatedInformation { location, message: for_terminal(first_line) })
    };
    let others = finding.locations().filter(|place| *place != here).filter_map(related);
    let severity = match finding.severity {
        Severity::Critical | Severity::High => DiagnosticSeverity::Error,
        Severity::Medium => DiagnosticSeverity::Warning,
        Severity::Low => DiagnosticSeverity::Information,
        Severity::Info => DiagnosticSeverity::Hint,
    };
    Some(Diagnostic {
        range: workspace.encoding.range(source, &here.span),
        severity: Some(severity),
        code: Some(finding.rule.clone().into()),
        related_information: Some(others.collect()),
        ..error(&finding.message, &finding.help)
    })
}
