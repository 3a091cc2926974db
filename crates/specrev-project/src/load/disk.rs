//! The project as the core sees it.

use std::cell::LazyCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::HashMap;
use specrev_core::{Changed, Document, Memo, Project, Since, Source, Spec, path};

use super::listing::{EntryKind, Listing};
use super::skip::is_vendored;
use super::walk::Walk;
use crate::Failure;
use crate::files::{self, read_plain_file};

/// A project on disk. It remembers what it has seen, so make a new one after files change.
#[derive(Debug)]
pub struct Disk {
    root: PathBuf,
    folders: Cache<Arc<Listing>>,
    documents: Cache<Option<Arc<Document>>>,
    is_utf8: Cache<bool>,
    /// Every file's path, by its name.
    files: OnceLock<HashMap<String, Vec<String>>>,
    memo: Memo,
}

#[derive(Debug, Default)]
struct Cache<T>(Mutex<HashMap<String, T>>);

impl<T: Clone> Cache<T> {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, key: &str) -> Option<T> {
        self.lock().get(key).cloned()
    }

    fn get_or(&self, key: &str, make: impl FnOnce() -> T) -> T {
        self.get(key).unwrap_or_else(|| {
            let value = make();
            self.lock().insert(key.to_owned(), value.clone());
            value
        })
    }
}

impl Disk {
    /// `root` is absolute and without symlinks, as in a [`super::Target`].
    pub fn new(root: &Path) -> Self {
        let (folders, documents, is_utf8) = Default::default();
        let (files, memo) = Default::default();
        Self { root: root.to_owned(), folders, documents, is_utf8, files, memo }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// As [`files::read`], but what the listings show spares a look at each folder on the way.
    pub fn read(&self, file: &str) -> Result<Source, Failure> {
        if self.entry(file) == Some(EntryKind::File) {
            let (text, encoding) = read_plain_file(&self.place(file))?;
            self.is_utf8.get_or(file, || encoding.is_utf8());
            Ok(Source::new(file, text))
        } else {
            files::read(&self.root, file)
        }
    }

    /// A file that a search or another spec's rules have parsed already.
    pub fn parsed(&self, file: &str) -> Option<Arc<Document>> {
        self.documents.get(file)?
    }

    /// Where a path is on disk. A name that is not Unicode is known by its nearest spelling.
    pub(super) fn place(&self, path: &str) -> PathBuf {
        if !path.contains(char::REPLACEMENT_CHARACTER) {
            return self.root.join(path);
        }
        path.split('/').fold(self.root.clone(), |folder, name| {
            let mut entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            let real = entries.find(|entry| entry.file_name().to_string_lossy() == name);
            real.map_or_else(|| folder.join(name), |entry| entry.path())
        })
    }

    /// `None` where the listings cannot tell.
    fn entry(&self, place: &str) -> Option<EntryKind> {
        // A link's text may name any number of folders, and each is a call deeper.
        const DEEPEST: usize = 64;
        let name = path::name(place);
        if place.is_empty() {
            return Some(EntryKind::Folder);
        } else if matches!(name, "" | "." | "..")
            || place.starts_with('/')
            || place.bytes().filter(|&byte| byte == b'/').count() > DEEPEST
        {
            return None;
        }
        let holder = self.listing(path::parent(place));
        if !holder.is_complete {
            return None;
        }
        // A name with accents may be listed in another form.
        holder.names.get(name).copied().or(name.is_ascii().then_some(EntryKind::Missing))
    }

    pub(super) fn listing(&self, folder: &str) -> Arc<Listing> {
        self.folders.get_or(folder, || {
            let place = LazyCell::new(|| self.place(folder));
            let is_inside =
                || fs::canonicalize(&*place).is_ok_and(|real| real.starts_with(&self.root));
            Arc::new(match self.entry(folder) {
                Some(EntryKind::Missing | EntryKind::File) => {
                    Listing { is_complete: true, ..Listing::default() }
                }
                Some(EntryKind::Folder) => Listing::of(&place),
                _ if is_inside() => Listing { is_complete: false, ..Listing::of(&place) },
                _ => Listing::default(),
            })
        })
    }

    fn all_files(&self) -> HashMap<String, Vec<String>> {
        // Outside a repository the root may be a home folder.
        let walk = Walk { is_passed_over: is_vendored, most: 200_000, is_parallel: false };
        let mut files: HashMap<String, Vec<String>> = HashMap::default();
        for (file, _) in walk.run(self, "").found {
            files.entry(path::name(&file).to_owned()).or_default().push(file);
        }
        files
    }
}

impl Project for Disk {
    /// Asks the folder's listing, so that case matters here as it does on a server.
    fn exists(&self, file: &str) -> bool {
        let (listing, name) = (self.listing(path::parent(file)), path::name(file));
        file.is_empty()
            || listing.names.contains_key(name)
            || !name.is_ascii() && listing.names.keys().any(|other| path::is_same_name(other, name))
    }

    fn source(&self, file: &str) -> Option<Source> {
        if self.exists(file) { self.read(file).ok() } else { None }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.listing(folder).names.keys().cloned().collect()
    }

    fn document(&self, file: &str) -> Option<Arc<Document>> {
        self.documents.get_or(file, || Document::parse(self.source(file)?).ok().map(Arc::new))
    }

    fn paths(&self) -> Vec<String> {
        self.files.get_or_init(|| self.all_files()).values().flatten().cloned().collect()
    }

    fn named(&self, name: &str) -> Vec<String> {
        self.files.get_or_init(|| self.all_files()).get(name).cloned().unwrap_or_default()
    }

    fn changed(&self, since: Since<'_>, folder: &str) -> Option<Vec<Changed>> {
        super::past::changed(&self.root, since, folder).ok()?
    }

    fn is_utf8(&self, file: &str) -> bool {
        self.is_utf8.get_or(file, || {
            let path = self.place(file);
            !path.is_file()
                || read_plain_file(&path).map_or(true, |(_, encoding)| encoding.is_utf8())
        })
    }

    fn shared(&self) -> Option<(&dyn Project, &Memo)> {
        Some((self, &self.memo))
    }

    fn is_ignored(&self, file: &str) -> bool {
        let verdict = |folder: &str| {
            let mut rules = ignore::gitignore::GitignoreBuilder::new("");
            let list = self.source(&path::join(folder, ".gitignore"))?;
            for line in list.text().lines() {
                // Like git, pass over a line that is no pattern.
                let _ = rules.add_line(None, line);
            }
            let rules = rules.build().ok()?;
            let found = rules.matched_path_or_any_parents(path::below(file, folder)?, false);
            (!found.is_none()).then(|| found.is_ignore())
        };
        path::ancestors(file).find_map(verdict).unwrap_or(false)
    }
}

/// A project in which a spec's text, perhaps not yet saved, stands in for its files.
pub(crate) struct Overlay<'a> {
    pub spec: &'a Spec,
    pub below: &'a dyn Project,
}

impl Overlay<'_> {
    fn own(&self, file: &str) -> Option<&Document> {
        // An inherited file is blanked in part, and is never a draft.
        if !self.spec.dialect().owns(self.spec.path(), file) {
            return None;
        }
        self.spec.documents().iter().find(|document| document.path() == file)
    }
}

impl Project for Overlay<'_> {
    fn exists(&self, file: &str) -> bool {
        self.below.exists(file) || self.own(file).is_some()
    }

    fn source(&self, file: &str) -> Option<Source> {
        self.own(file).map(|own| own.source().clone()).or_else(|| self.below.source(file))
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.below.list(folder)
    }

    fn document(&self, file: &str) -> Option<Arc<Document>> {
        self.own(file).map(|own| Arc::new(own.clone())).or_else(|| self.below.document(file))
    }

    fn paths(&self) -> Vec<String> {
        self.below.paths()
    }

    fn named(&self, name: &str) -> Vec<String> {
        self.below.named(name)
    }

    fn changed(&self, since: Since<'_>, folder: &str) -> Option<Vec<Changed>> {
        self.below.changed(since, folder)
    }

    fn is_utf8(&self, file: &str) -> bool {
        self.below.is_utf8(file)
    }

    fn shared(&self) -> Option<(&dyn Project, &Memo)> {
        self.below.shared()
    }

    fn is_ignored(&self, file: &str) -> bool {
        self.below.is_ignored(file)
    }
}
