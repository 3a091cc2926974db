//! The project's files as a model may see them: listed, read and searched, without secrets.

mod search;
mod usage;

use std::collections::HashMap;
use std::path::Path;

use ignore::gitignore::Gitignore;
use specrev_core::{Source, Span, encoding, path};

pub use self::search::{FileHits, Pattern};
pub use self::usage::{Definition, Usage, defined_name};
use crate::outbound::Withheld;
use crate::snapshot::{File, Mode, Snapshot};
use crate::{Failure, config, files, outbound};

/// A larger file is data or generated code.
const MOST_BYTES: u64 = 2_000_000;

#[rustfmt::skip]
const NOT_CODE: &[&str] = &[
    "adoc", "baseline", "csv", "docx", "gif", "ico", "jpeg", "jpg", "lock", "log", "map", "pdf", "png",
    "rst", "sum", "svg", "tsbuildinfo", "txt", "webp",
];

/// The work tree, less what git ignores, secret files, links and what the config excludes.
#[derive(Debug, Default)]
pub struct Codebase {
    snapshot: Snapshot,
    /// The text that stands for a file of which a part is hidden.
    blanked: HashMap<String, String>,
    /// The files that were left out for their names alone.
    pub secret_files: Vec<Withheld>,
}

impl Codebase {
    /// `exclude` holds patterns as in `.gitignore`.
    pub fn open(root: &Path, exclude: &[String]) -> Result<Self, Failure> {
        let excluded = config::patterns(exclude)?;
        let mut snapshot = Snapshot::work_tree(root)?;
        let names = snapshot.files().map(|(name, _)| name);
        let secret = names.filter(|name| outbound::is_secret_file(name, ""));
        let secret_files = secret.map(|name| Withheld::new(name, Withheld::SECRET)).collect();
        snapshot.retain(|name, file| {
            matches!(file.mode, Mode::Plain | Mode::Executable)
                && file.is_on_disk()
                && !files::is_private(Path::new(name))
                && !outbound::is_secret_file(name, "")
                && !is_matched(&excluded, name)
        });
        Ok(Self { snapshot, secret_files, blanked: HashMap::new() })
    }

    pub fn without(mut self, is_left_out: impl Fn(&str) -> bool) -> Self {
        self.snapshot.retain(|name, _| !is_left_out(name));
        self
    }

    /// Hides the parts of a file that `parts` finds in its text. Its lines keep their numbers.
    pub fn blank(&mut self, name: &str, parts: impl FnOnce(&str) -> Vec<Span>) {
        let Some(Ok(text)) = self.snapshot.get(name).map(|file| text(name, file)) else { return };
        let mut hidden = vec![false; text.len()];
        parts(&text).into_iter().for_each(|span| hidden[span].fill(true));
        let kept = text.char_indices().filter(|&(at, c)| !hidden[at] || c == '\n');
        self.blanked.insert(name.to_owned(), kept.map(|(_, c)| c).collect());
    }

    /// The secrets in it are not masked.
    fn text(&self, name: &str, file: &File) -> Result<String, &'static str> {
        self.blanked.get(name).cloned().map_or_else(|| text(name, file), Ok)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.snapshot.files().map(|(name, _)| name)
    }

    /// Whether this is one of its files, or a folder with some.
    pub fn holds(&self, place: &str) -> bool {
        self.snapshot.holds(place)
    }

    /// The files that `place` stands for: a file, a folder, the end of a path, or a pattern with
    /// `*`. An empty one stands for all.
    pub fn select(&self, place: &str) -> Vec<&str> {
        let place = place.trim().trim_start_matches("./").trim_end_matches('/');
        let files = self.paths();
        if place.is_empty() || place == "." {
            files.collect()
        } else if self.holds(place) {
            files.filter(|file| path::is_within(file, place)).collect()
        } else if place.contains('*') {
            let Ok(pattern) = config::patterns(&[place.to_owned()]) else { return Vec::new() };
            files.filter(|file| is_matched(&pattern, file)).collect()
        } else {
            let is_meant = |file: &&str| {
                let mut places = std::iter::once(*file).chain(path::ancestors(file));
                places.any(|known| path::ends_with(known, place))
            };
            files.filter(is_meant).collect()
        }
    }

    /// A file with its secrets masked, or why it cannot be shown.
    pub fn source(&self, file: &str) -> Result<Source, &'static str> {
        let found = self.snapshot.get(file).ok_or("there is no such file, or it is withheld")?;
        Ok(Source::new(file, outbound::mask(&self.text(file, found)?)))
    }

    /// It changes with the name or the contents of any file of code.
    pub fn hash(&self) -> Result<String, Failure> {
        let mut code = self.snapshot.clone();
        code.retain(|name, _| is_code(name));
        code.hash()
    }
}

/// Whether a file is part of what was built, and not prose, a picture or a tool's own record.
pub fn is_code(file: &str) -> bool {
    let name = path::name(file);
    let is_other_kind = match path::extension(name) {
        Some(extension) => NOT_CODE.iter().any(|other| extension.eq_ignore_ascii_case(other)),
        // Such as LICENSE.
        None => !name.contains(char::is_lowercase),
    };
    let is_hidden = file.split('/').any(|part| part.starts_with('.') && part != ".github");
    let is_record = name == config::FILE || name.ends_with("-lock.json") || name.contains(".min.");
    !is_other_kind && !path::is_markdown(file) && !is_hidden && !is_record
}

fn is_matched(patterns: &Gitignore, file: &str) -> bool {
    patterns.matched_path_or_any_parents(file, false).is_ignore()
}

fn text(name: &str, file: &File) -> Result<String, &'static str> {
    let bytes = file.read(MOST_BYTES + 1).map_err(|_| "it cannot be read")?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err("it is over 2 MB");
    }
    let text = encoding::lossy(&bytes);
    if text.contains('\0') {
        Err("it is not text")
    } else if text.contains("PRIVATE KEY")
        && (outbound::is_secret_file(name, &text) || outbound::holds_private_key(&text))
    {
        Err("it holds a private key")
    } else {
        Ok(text)
    }
}
