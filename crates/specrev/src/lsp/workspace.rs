//! The open files, and the way between their URIs and the engine's places.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};
use specrev_core::{Source, Span, path};
use specrev_engine::Failure;
use specrev_engine::config::ConfigChoice;
use specrev_engine::editor::{Edit, Editor, File, View};
use url::Url;

use super::position::{Encoding, Link, Range};

pub(super) struct Workspace {
    editor: Editor,
    pub encoding: Encoding,
    /// By URI, as the editor spells it.
    pub open: BTreeMap<String, Open>,
    /// The URIs whose findings are to be sent again.
    pub stale: BTreeSet<String>,
    /// The spec that was last looked at, until any text changes.
    latest: Option<Rc<View>>,
}

pub(super) struct Open {
    pub file: File,
    pub version: Option<i64>,
}

#[derive(Deserialize)]
pub(super) struct Document {
    pub uri: String,
    version: Option<i64>,
    #[serde(default)]
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Event {
    text_document: Document,
    #[serde(default)]
    content_changes: Vec<Change>,
}

#[derive(Deserialize)]
struct Change {
    /// `None` for the whole text.
    range: Option<Range>,
    text: String,
}

impl Workspace {
    pub(super) fn new(config: ConfigChoice) -> Self {
        let (encoding, open, stale) = Default::default();
        Self { editor: Editor::new(config), encoding, open, stale, latest: None }
    }

    /// Only Markdown files are taken; a buffer with no path is in no project.
    pub(super) fn open(&mut self, event: Event) {
        let Document { uri, version, text } = event.text_document;
        let url = Url::parse(&uri).ok().filter(|url| url.scheme() == "file");
        let file = url.and_then(|url| url.to_file_path().ok()).map(|path| File::at(&path));
        if let Some(file) = file.filter(|file| path::is_markdown(file.path())) {
            self.editor.set_text(&file, text);
            self.open.insert(uri, Open { file, version });
            self.refresh();
        }
    }

    pub(super) fn change(&mut self, event: Event) {
        let Some(open) = self.open.get_mut(&event.text_document.uri) else { return };
        for Change { range, mut text } in event.content_changes {
            if let Some((range, old)) = range.zip(self.editor.buffer(&open.file)) {
                let span = self.encoding.span(old, range);
                text = [&old.text()[..span.start], &text, &old.text()[span.end..]].concat();
            }
            self.editor.set_text(&open.file, text);
        }
        open.version = event.text_document.version;
        self.stale.insert(event.text_document.uri);
        self.latest = None;
    }

    pub(super) fn close(&mut self, event: Event) {
        let Some(Open { file, .. }) = self.open.remove(&event.text_document.uri) else { return };
        if self.open.values().all(|other| other.file != file) {
            self.editor.close(&file);
        }
        self.stale.insert(event.text_document.uri);
        self.refresh();
    }

    /// Anything on disk may have changed.
    pub(super) fn refresh(&mut self) {
        self.editor.refresh();
        self.stale.extend(self.open.keys().cloned());
        self.latest = None;
    }

    /// The spec that holds an open file, and the file's index in it.
    pub(super) fn view(&mut self, uri: &str) -> Result<Option<(Rc<View>, usize)>, Failure> {
        let Some(Open { file, .. }) = self.open.get(uri) else { return Ok(None) };
        let view = match self.latest.take().filter(|view| view.document(file).is_some()) {
            Some(view) => view,
            None => Rc::new(self.editor.view(file)?),
        };
        self.latest = Some(view.clone());
        Ok(view.document(file).map(|document| (view, document)))
    }

    /// As [`Self::view`], with the files that are not open read anew, as an edit to them needs.
    pub(super) fn fresh_view(&mut self, uri: &str) -> Result<Option<(Rc<View>, usize)>, Failure> {
        self.latest = None;
        self.view(uri)
    }

    fn uri(&self, file: &File) -> String {
        let open =
            self.open.iter().find(|(_, open)| open.file == *file).map(|(uri, _)| uri.clone());
        open.or_else(|| Url::from_file_path(file.absolute()).ok().map(String::from))
            .unwrap_or_default()
    }

    pub(super) fn location(&self, view: &View, source: &Source, span: &Span) -> Link {
        Link { uri: self.uri(&view.file(source.path())), range: self.encoding.range(source, span) }
    }

    pub(super) fn edit(&self, view: &View, edits: &[Edit]) -> Value {
        let mut changes: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for Edit { document, splice } in edits {
            let source = view.source(*document);
            let edit =
                json!({"range": self.encoding.range(source, &splice.span), "newText": splice.text});
            changes.entry(self.uri(&view.file(source.path()))).or_default().push(edit);
        }
        json!({"changes": changes})
    }
}
