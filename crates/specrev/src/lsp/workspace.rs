//! The open files, and the way between their URIs and the engine's places.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};
use specrev_core::{Source, Span, path};
use specrev_project::Failure;
use specrev_project::config::ConfigChoice;
use specrev_project::editor::{Edit, Editor, File, View};
use url::Url;

use super::diagnostics::Diagnostic;
use super::position::{Encoding, Link, Range};

pub(super) struct Workspace {
    editor: Editor,
    pub encoding: Encoding,
    /// By URI, as the editor spells it.
    pub open: BTreeMap<String, Open>,
    /// The URIs of each open file. A link gives a file more than one.
    uris: HashMap<File, BTreeSet<String>>,
    /// The URIs whose findings may have changed.
    stale: BTreeSet<String>,
    is_all_stale: bool,
    /// The spec that was last looked at, until any text changes.
    latest: Option<Rc<View>>,
}

pub(super) struct Open {
    pub file: File,
    pub version: Option<i64>,
    /// What the editor has been told of this version.
    pub sent: Option<Vec<Diagnostic>>,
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
        let (encoding, open, uris, stale, is_all_stale, latest) = Default::default();
        Self { editor: Editor::new(config), encoding, open, uris, stale, is_all_stale, latest }
    }

    /// Only Markdown files are taken; a buffer with no path is in no project.
    pub(super) fn open(&mut self, event: Event) {
        let Document { uri, version, text } = event.text_document;
        let url = Url::parse(&uri).ok().filter(|url| url.scheme() == "file");
        let file = url.and_then(|url| url.to_file_path().ok()).map(|path| File::at(&path));
        let Some(file) = file.filter(|file| path::is_markdown(file.path())) else { return };
        // A file that opens with the text that was checked changes nothing in its spec.
        self.latest.take_if(|view| view.own(&file).is_none_or(|own| own.text() != text));
        self.editor.open(&file, text);
        self.uris.entry(file.clone()).or_default().insert(uri.clone());
        self.stale.insert(uri.clone());
        self.open.insert(uri, Open { file, version, sent: None });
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
        (open.version, open.sent) = (event.text_document.version, None);
        self.stale.insert(event.text_document.uri);
        self.latest = None;
    }

    pub(super) fn close(&mut self, event: Event) {
        let uri = event.text_document.uri;
        let Some(Open { file, .. }) = self.open.remove(&uri) else { return };
        let uris = self.uris.entry(file.clone()).or_default();
        uris.remove(&uri);
        self.stale.insert(uri);
        if uris.is_empty() {
            self.uris.remove(&file);
            for other in self.editor.close(&file) {
                self.stale.extend(self.uris.get(&other).into_iter().flatten().cloned());
                self.latest = None;
            }
        }
    }

    /// Anything on disk may have changed.
    pub(super) fn refresh(&mut self) {
        self.editor.refresh();
        (self.is_all_stale, self.latest) = (true, None);
    }

    /// Takes a URI whose findings may have changed. It may have been closed.
    pub(super) fn next_stale(&mut self) -> Option<String> {
        if std::mem::take(&mut self.is_all_stale) {
            self.stale.extend(self.open.keys().cloned());
        }
        self.stale.pop_first()
    }

    /// Takes the open files of a spec, each with its index in it.
    pub(super) fn take_files_of(&mut self, view: &View) -> Vec<(String, usize)> {
        let mut files = Vec::new();
        for (document, source) in view.sources().enumerate() {
            for uri in self.uris.get(&view.file(source.path())).into_iter().flatten() {
                self.stale.remove(uri);
                files.push((uri.clone(), document));
            }
        }
        files
    }

    /// Whether [`Self::view`] has this file's spec at hand, and need not check it.
    pub(super) fn is_checked(&self, uri: &str) -> bool {
        let known = self.latest.as_ref().zip(self.open.get(uri));
        known.is_some_and(|(view, open)| view.own(&open.file).is_some())
    }

    /// The spec that holds an open file, and the file's index in it.
    pub(super) fn view(&mut self, uri: &str) -> Result<Option<(Rc<View>, usize)>, Failure> {
        let Some(Open { file, .. }) = self.open.get(uri) else { return Ok(None) };
        let view = match self.latest.take().filter(|view| view.own(file).is_some()) {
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
        let open = self.uris.get(file).and_then(BTreeSet::first).cloned();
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
