//! Code actions: fixes and suppressions.

use lsp_types::{CodeAction, CodeActionKind, CodeActionParams};
use specrev_core::Finding;

use super::diagnostics::diagnostic;
use super::workspace::Workspace;
use crate::render::for_terminal;

pub(super) const QUICK_FIX: CodeActionKind = CodeActionKind::QuickFix;
pub(super) const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.specrev");

/// Each suppression that is offered costs a check, and a selection may hold the whole file.
const MOST_FINDINGS: usize = 5;

pub(super) fn offer(
    workspace: &mut Workspace,
    params: CodeActionParams,
) -> Option<Vec<CodeAction>> {
    let (view, document) = workspace.view(&params.text_document.uri.0).ok()??;
    let is_wanted = |kind: CodeActionKind| match &params.context.only {
        Some(wanted) => wanted.iter().any(|wanted| kind.as_str().starts_with(wanted.as_str())),
        None => true,
    };
    let source = view.source(document);
    let span = workspace.encoding.span(source, params.range);
    let is_selected = |Finding { location, .. }: &&Finding| {
        is_wanted(QUICK_FIX)
            && location.file == source.path()
            && location.line <= source.line_of(span.end)
            && source.line_of(span.start) <= location.end_line
    };
    let mut findings: Vec<_> = view.findings(document).filter(is_selected).collect();
    findings.sort_by_key(|finding| finding.location.span.start.abs_diff(span.start));
    let mut actions: Vec<CodeAction> = Vec::new();
    for finding in findings.into_iter().take(MOST_FINDINGS) {
        for action in view.actions(document, finding) {
            let edit = Some(workspace.edit(&view, &[action.edit]));
            if actions.iter().all(|other| other.edit != edit) {
                actions.push(CodeAction {
                    title: for_terminal(&action.title),
                    kind: Some(QUICK_FIX),
                    is_preferred: Some(action.is_fix),
                    diagnostics: diagnostic(workspace, &view, document, finding).map(|it| vec![it]),
                    edit,
                    ..CodeAction::default()
                });
            }
        }
    }
    let fixes = view.fix_all(document);
    if is_wanted(FIX_ALL) && !fixes.is_empty() {
        actions.push(CodeAction {
            title: "Make every safe fix in this file".to_owned(),
            kind: Some(FIX_ALL),
            edit: Some(workspace.edit(&view, &fixes)),
            ..CodeAction::default()
        });
    }
    Some(actions)
}
