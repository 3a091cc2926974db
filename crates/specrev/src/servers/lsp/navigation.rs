//! The requests about the ID under the cursor.

use lsp_types::{
    Hover, Location, MarkupContent, MarkupKind, PrepareRenamePlaceholder, Range, ReferenceParams,
    RenameParams, TextDocumentPositionParams as Cursor, WorkspaceEdit,
};
use specrev_project::editor::{Place, Symbol, View};

use super::REQUEST_FAILED;
use super::workspace::Workspace;
use crate::render::{counted, for_terminal};
use crate::servers::jsonrpc::RpcError;

/// `None` where there is no ID under the cursor.
type Response<T> = Result<Option<T>, RpcError>;

struct IdAtCursor<'a> {
    workspace: &'a Workspace,
    view: &'a View,
    symbol: Symbol<'a>,
    range: Range,
}

impl IdAtCursor<'_> {
    fn location(&self, place: &Place) -> Location {
        self.workspace.location(self.view, self.view.source(place.document), &place.span)
    }
}

fn with_id_at<T>(
    workspace: &mut Workspace,
    cursor: &Cursor,
    answer: impl FnOnce(IdAtCursor<'_>) -> Result<T, String>,
) -> Response<T> {
    // A spec that cannot be read has had its diagnostic already.
    let Ok(Some((view, document))) = workspace.fresh_view(&cursor.text_document.uri.0) else {
        return Ok(None);
    };
    let (source, encoding) = (view.source(document), &workspace.encoding);
    let Some(symbol) = view.symbol(document, encoding.offset(source, cursor.position)) else {
        return Ok(None);
    };
    let range = encoding.range(source, &symbol.span);
    let result = answer(IdAtCursor { workspace, view: &view, symbol, range });
    result.map(Some).map_err(|reason| RpcError::new(REQUEST_FAILED, for_terminal(&reason)))
}

pub(super) fn definition(workspace: &mut Workspace, cursor: Cursor) -> Response<Location> {
    with_id_at(workspace, &cursor, |id| Ok(id.location(&id.view.definition(id.symbol.item))))
}

pub(super) fn references(
    workspace: &mut Workspace,
    params: ReferenceParams,
) -> Response<Vec<Location>> {
    with_id_at(workspace, &params.text_document_position_params, |id| {
        let mut places = id.view.references(&id.symbol);
        if params.context.include_declaration {
            places.insert(0, id.view.definition(id.symbol.item));
        }
        Ok(places.iter().map(|place| id.location(place)).collect())
    })
}

/// Plain text, so that a spec cannot make the editor fetch an image.
pub(super) fn hover(workspace: &mut Workspace, cursor: Cursor) -> Response<Hover> {
    with_id_at(workspace, &cursor, |IdAtCursor { view, symbol, range, .. }| {
        let (item, source) = (symbol.item, view.source(symbol.item.document));
        let text = format!(
            "{}: {}\n\n{}:{}, {}",
            item.id.as_deref().unwrap_or_default(),
            item.statement,
            source.path(),
            source.line_of(item.span.start),
            counted(view.references(&symbol).len(), "mentions"),
        );
        let contents = MarkupContent { kind: MarkupKind::PlainText, value: for_terminal(&text) };
        Ok(Hover { contents: contents.into(), range: Some(range) })
    })
}

pub(super) fn prepare_rename(
    workspace: &mut Workspace,
    cursor: Cursor,
) -> Response<PrepareRenamePlaceholder> {
    with_id_at(workspace, &cursor, |id| {
        let placeholder = id.view.renameable(&id.symbol)?.to_owned();
        Ok(PrepareRenamePlaceholder { range: id.range, placeholder })
    })
}

pub(super) fn rename(workspace: &mut Workspace, params: RenameParams) -> Response<WorkspaceEdit> {
    with_id_at(workspace, &params.text_document_position_params, |id| {
        Ok(id.workspace.edit(id.view, &id.view.rename(&id.symbol, &params.new_name)?))
    })
}
