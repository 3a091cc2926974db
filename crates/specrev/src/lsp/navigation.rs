//! The requests about the ID under the cursor.

use serde::Deserialize;
use serde_json::{Value, json};
use specrev_project::editor::{Place, Symbol, View};

use super::REQUEST_FAILED;
use super::position::Position;
use super::workspace::{Document, Workspace};
use crate::jsonrpc::Fault;
use crate::render::{counted, for_terminal};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Cursor {
    text_document: Document,
    position: Position,
    #[serde(default)]
    context: Context,
    #[serde(default)]
    new_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Context {
    include_declaration: bool,
}

struct Found<'a> {
    workspace: &'a Workspace,
    view: &'a View,
    symbol: Symbol<'a>,
    /// Of the ID under the cursor.
    range: Value,
}

impl Found<'_> {
    fn location(&self, place: &Place) -> Value {
        json!(self.workspace.location(self.view, self.view.source(place.document), &place.span))
    }
}

/// Null where there is no ID. A spec that cannot be read has had its diagnostic already.
fn at(
    workspace: &mut Workspace,
    cursor: &Cursor,
    answer: impl FnOnce(Found<'_>) -> Result<Value, String>,
) -> Result<Value, Fault> {
    let Ok(Some((view, document))) = workspace.fresh_view(&cursor.text_document.uri) else {
        return Ok(Value::Null);
    };
    let (source, encoding) = (view.source(document), workspace.encoding);
    let Some(symbol) = view.symbol(document, encoding.offset(source, cursor.position)) else {
        return Ok(Value::Null);
    };
    let range = json!(encoding.range(source, &symbol.span));
    answer(Found { workspace, view: &view, symbol, range })
        .map_err(|reason| Fault::new(REQUEST_FAILED, for_terminal(&reason)))
}

pub(super) fn definition(workspace: &mut Workspace, cursor: Cursor) -> Result<Value, Fault> {
    at(workspace, &cursor, |found| Ok(found.location(&found.view.definition(found.symbol.item))))
}

pub(super) fn references(workspace: &mut Workspace, cursor: Cursor) -> Result<Value, Fault> {
    at(workspace, &cursor, |found| {
        let definition =
            cursor.context.include_declaration.then(|| found.view.definition(found.symbol.item));
        let places = definition.into_iter().chain(found.view.references(&found.symbol));
        Ok(places.map(|place| found.location(&place)).collect())
    })
}

/// Plain text, so that a spec cannot make the editor fetch an image.
pub(super) fn hover(workspace: &mut Workspace, cursor: Cursor) -> Result<Value, Fault> {
    at(workspace, &cursor, |Found { view, symbol, range, .. }| {
        let (item, source) = (symbol.item, view.source(symbol.item.document));
        let text = format!(
            "{}: {}\n\n{}:{}, {}",
            item.id.as_deref().unwrap_or_default(),
            item.statement,
            source.path(),
            source.line_of(item.span.start),
            counted(view.references(&symbol).len(), "mentions"),
        );
        Ok(json!({"contents": {"kind": "plaintext", "value": for_terminal(&text)}, "range": range}))
    })
}

pub(super) fn prepare_rename(workspace: &mut Workspace, cursor: Cursor) -> Result<Value, Fault> {
    at(workspace, &cursor, |found| {
        Ok(json!({"range": found.range, "placeholder": found.view.renameable(&found.symbol)?}))
    })
}

pub(super) fn rename(workspace: &mut Workspace, cursor: Cursor) -> Result<Value, Fault> {
    at(workspace, &cursor, |found| {
        Ok(found.workspace.edit(found.view, &found.view.rename(&found.symbol, &cursor.new_name)?))
    })
}
