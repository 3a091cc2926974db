//! How the core, which does no I/O, learns of the files around a spec.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Memo;
use crate::syntax::Document;
use crate::text::{Source, path};

/// A read-only view of a project. Paths are as in [`crate::text::path`].
pub trait Project: Sync {
    /// Whether a file or folder is there.
    fn exists(&self, path: &str) -> bool;

    /// A text file. `None` if it is missing or unreadable.
    fn source(&self, path: &str) -> Option<Source>;

    /// The names in a folder, sorted.
    fn list(&self, folder: &str) -> Vec<String>;

    /// The same as paths.
    fn paths_in(&self, folder: &str) -> Vec<String> {
        self.list(folder).iter().map(|name| path::join(folder, name)).collect()
    }

    fn markdown_in(&self, folder: &str) -> Vec<String> {
        self.paths_in(folder).into_iter().filter(|file| path::is_markdown(file)).collect()
    }

    /// A parsed Markdown file. Many specs may ask for the same one, so it is worth caching.
    fn document(&self, path: &str) -> Option<Arc<Document>> {
        Document::parse(self.source(path)?).ok().map(Arc::new)
    }

    /// Every file and folder that is neither ignored nor vendored, in no order.
    fn paths(&self) -> Vec<String>;

    /// Those of [`Self::paths`] that have this name.
    fn named(&self, name: &str) -> Vec<String> {
        self.paths().into_iter().filter(|file| path::name(file) == name).collect()
    }

    /// Whether some file's path ends with these whole parts, as `src/a.rs` ends with `a.rs`.
    fn has_file_ending(&self, ending: &str) -> bool {
        self.named(path::name(ending)).iter().any(|file| path::ends_with(file, ending))
    }

    /// The files below `folder` that differ from a point in git's history, if that point exists.
    fn changed(&self, _since: Since<'_>, _folder: &str) -> Option<Vec<Changed>> {
        None
    }

    /// False if a file's text had to be decoded from something else.
    fn is_utf8(&self, _path: &str) -> bool {
        true
    }

    /// The project as it is saved, and a memo that all its specs share. Without one, each spec
    /// works out anew what it needs of the others.
    fn shared(&self) -> Option<(&dyn Project, &Memo)> {
        None
    }

    /// Whether a `.gitignore` in the project covers a file.
    fn is_ignored(&self, path: &str) -> bool;
}

#[derive(Debug, Clone, Copy)]
pub enum Since<'a> {
    Tag(&'a str),
    /// The commit that added this file, or the latest commit if none has yet.
    Creation(&'a str),
}

#[derive(Debug, Clone)]
pub struct Changed {
    pub file: String,
    /// Its text then, if it had one.
    pub earlier: Option<String>,
}

/// A project that consists of these files alone. `TAG:PATH` is a file as it stood at a tag.
impl Project for Vec<Source> {
    fn exists(&self, path: &str) -> bool {
        self.iter().any(|file| file.path() == path || path::below(file.path(), path).is_some())
    }

    fn source(&self, path: &str) -> Option<Source> {
        self.iter().find(|file| file.path() == path).cloned()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let inside = self.iter().filter_map(|file| path::below(file.path(), folder));
        let names: BTreeSet<_> = inside.filter_map(|rest| rest.split('/').next()).collect();
        names.into_iter().map(str::to_owned).collect()
    }

    /// Knows only patterns that are plain paths.
    fn is_ignored(&self, path: &str) -> bool {
        self.source(".gitignore")
            .is_some_and(|list| list.text().lines().any(|line| path::ends_with(path, line)))
    }

    fn paths(&self) -> Vec<String> {
        let all = self.iter().flat_map(|file| path::ancestors(file.path()).chain([file.path()]));
        crate::text::sorted_set(all.filter(|path| !path.is_empty()).map(str::to_owned))
    }

    fn changed(&self, since: Since<'_>, folder: &str) -> Option<Vec<Changed>> {
        let Since::Tag(tag) = since else { return None };
        let then = |file: &Source| {
            let name = file
                .path()
                .strip_prefix(tag)?
                .strip_prefix(':')
                .filter(|name| path::below(name, folder).is_some())?;
            Some(Changed { file: name.to_owned(), earlier: Some(file.text().to_owned()) })
        };
        let mut files: Vec<Changed> = self.iter().filter_map(then).collect();
        let is_tagged = !files.is_empty();
        files.retain(|then| {
            self.source(&then.file).as_ref().map(Source::text) != then.earlier.as_deref()
        });
        is_tagged.then_some(files)
    }
}
