//! The open files, and the conversions between their URIs and the project's files.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use lsp_types::{
    Diagnostic, DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    Location, PositionEncodingKind, TextDocumentContentChangeEvent as Change, TextDocumentItem,
    TextEdit, Uri, WorkspaceEdit,
};
use specrev_core::{Source, Span, path};
use specrev_project::Failure;
use specrev_project::config::ConfigChoice;
use specrev_project::editor::{Edit, Editor, File, View};
use url::Url;

use super::position::Encoding;

pub(super) struct Workspace {
    editor: Editor,
    pub encoding: Encoding,
    /// By URI, as the editor spells it.
    pub open: BTreeMap<String, OpenFile>,
    /// The URIs of each open file. A link gives a file more than one.
    uris: HashMap<File, BTreeSet<String>>,
    /// The URIs whose findings may have changed.
    stale: BTreeSet<String>,
    is_all_stale: bool,
    /// The spec that was last looked at, until any text changes.
    latest: Option<Rc<View>>,
}

pub(super) struct OpenFile {
    pub file: File,
    pub version: i32,
    /// What the editor has been told of this version.
    pub sent: Option<Vec<Diagnostic>>,
}

impl Workspace {
    pub(super) fn new(config: ConfigChoice) -> Self {
        Self {
            editor: Editor::new(config),
            encoding: Encoding(PositionEncodingKind::UTF16),
            open: BTreeMap::new(),
            uris: HashMap::new(),
            stale: BTreeSet::new(),
            is_all_stale: false,
            latest: None,
        }
    }

    /// Only Markdown files are taken; a buffer with no path is in no project.
    pub(super) fn open(&mut self, event: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri: Uri(uri), version, text, .. } = event.text_document;
        let url = Url::parse(&uri).ok().filter(|url| url.scheme() == "file");
        let file = url.and_then(|url| url.to_file_path().ok()).map(|path| File::at(&path));
        let Some(file) = file.filter(|file| path::is_spec_text(file.path())) else { return };
        // A file that opens with the text that was checked changes nothing in its spec.
        self.latest.take_if(|view| view.own(&file).is_none_or(|own| own.text() != text));
        self.editor.open(&file, text);
        self.uris.entry(file.clone()).or_default().insert(uri.clone());
        self.stale.insert(uri.clone());
        self.open.insert(uri, OpenFile { file, version, sent: None });
    }

    pub(super) fn change(&mut self, event: DidChangeTextDocumentParams) {
        let Uri(uri) = event.text_document.text_document_identifier.uri;
        let Some(open) = self.open.get_mut(&uri) else { return };
        for change in event.content_changes {
            let text = match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let Some(old) = self.editor.buffer(&open.file) else { continue };
                    let span = self.encoding.span(old, part.range);
                    [&old.text()[..span.start], &part.text, &old.text()[span.end..]].concat()
                }
            };
            self.editor.set_text(&open.file, text);
        }
        open.version = event.text_document.version;
        open.sent = None;
        self.stale.insert(uri);
        self.latest = None;
    }

    pub(super) fn close(&mut self, event: DidCloseTextDocumentParams) {
        let Uri(uri) = event.text_document.uri;
        let Some(OpenFile { file, .. }) = self.open.remove(&uri) else { return };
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
        self.is_all_stale = true;
        self.latest = None;
    }

    /// Takes a URI whose findings may have changed. It may have been closed.
    pub(super) fn next_stale(&mut self) -> Option<String> {
        if self.is_all_stale {
            self.is_all_stale = false;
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

    /// Whether [`Self::view`] has this file's spec already, and need not check it.
    pub(super) fn is_checked(&self, uri: &str) -> bool {
        let known = self.latest.as_ref().zip(self.open.get(uri));
        known.is_some_and(|(view, open)| view.own(&open.file).is_some())
    }

    /// The spec that holds an open file, and the file's index in it.
    pub(super) fn view(&mut self, uri: &str) -> Result<Option<(Rc<View>, usize)>, Failure> {
        let Some(OpenFile { file, .. }) = self.open.get(uri) else { return Ok(None) };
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

    fn uri(&self, file: &File) -> Uri {
        let open = self.uris.get(file).and_then(BTreeSet::first).cloned();
        open.or_else(|| Url::from_file_path(file.absolute()).ok().map(String::from))
            .unwrap_or_default()
            .into()
    }

    pub(super) fn location(&self, view: &View, source: &Source, span: &Span) -> Location {
        Location {
            uri: self.uri(&view.file(source.path())),
            range: self.encoding.range(source, span),
        }
    }

    pub(super) fn edit(&self, view: &View, edits: &[Edit]) -> WorkspaceEdit {
        let mut changes: HashMap<Uri, Vec<TextEdit>> = HashMap::new();
        for Edit { document, splice } in edits {
            let source = view.source(*document);
            let edit =
                TextEdit::new(self.encoding.range(source, &splice.span), splice.text.clone());
            changes.entry(self.uri(&view.file(source.path()))).or_default().push(edit);
        }
        WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() }
    }
}
