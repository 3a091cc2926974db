//! What the reviewers are shown of one changed file, or why they are not.

use specrev_core::{encoding, path};
use specrev_project::files::MAX_FILE_BYTES;
use specrev_project::outbound::{self, Withheld};
use specrev_project::snapshot::{File, Mode, diff};

/// Files that are shown as text whatever bytes they hold, so that none can pass for an image.
#[rustfmt::skip]
const TEXT_EXTENSIONS: &[&str] = &[
    "bash", "bat", "c", "cc", "cjs", "cpp", "cs", "css", "dart", "ex", "exs", "go", "gradle", "h", "hpp",
    "html", "java", "js", "json", "jsx", "kt", "lua", "m", "md", "mjs", "mts", "php", "pl", "ps1", "py",
    "rb", "rs", "scala", "sh", "sql", "svelte", "swift", "tf", "toml", "ts", "tsx", "txt", "vue", "xml",
    "yaml", "yml", "zig",
];

pub(super) enum FileChange {
    /// With the text before and after.
    Diff { diff: String, old: Option<String>, new: Option<String> },
    /// Reviewers are told only this about it.
    Summary(&'static str),
    /// It holds secrets, so it is not shown. `is_new_to_git` says whether the change commits them.
    Withheld { reason: &'static str, is_new_to_git: bool },
    /// It needs a review, and cannot have one for this reason.
    Unseen(String),
}

/// One side of a changed file.
struct Version {
    mode: Mode,
    is_too_large: bool,
    text: String,
}

pub(super) fn show(
    path: &str,
    before: Option<&File>,
    after: Option<&File>,
    context_lines: usize,
) -> FileChange {
    if let (Some(file), None) = (before, after)
        && file.place().is_file()
    {
        return FileChange::Withheld { reason: Withheld::IGNORED, is_new_to_git: false };
    }
    if before.is_some_and(|file| file.mode == Mode::Submodule) && after.is_none() {
        return FileChange::Summary("a submodule was removed");
    }
    let read = |file: Option<&File>| file.map(Version::read).transpose();
    let (mut old, new) = match (read(before), read(after)) {
        (Ok(old), Ok(new)) => (old, new),
        (Err(error), _) | (_, Err(error)) => return FileChange::Unseen(error.to_string()),
    };

    let had_secret = old.as_ref().and_then(|old| old.secrecy(path));
    let secrecy = new.as_ref().map_or(had_secret, |new| new.secrecy(path));
    if let Some(reason) = secrecy {
        let is_new_to_git = had_secret.is_none() && after.is_some_and(|file| file.is_tracked);
        return if reason == Withheld::PRIVATE_KEY && new.is_some() && !is_new_to_git {
            FileChange::Unseen(reason.to_owned())
        } else {
            FileChange::Withheld { reason, is_new_to_git }
        };
    }

    let Some(latest) = new.as_ref().or(old.as_ref()) else {
        return FileChange::Summary("it is gone");
    };
    let summary = |added, deleted, changed| match (&old, &new) {
        (None, _) => FileChange::Summary(added),
        (_, None) => FileChange::Summary(deleted),
        _ => FileChange::Summary(changed),
    };
    if latest.is_binary(path) {
        return summary("a new binary file", "a deleted binary file", "a changed binary file");
    } else if latest.is_too_large && (new.is_none() || is_lock_file(path)) {
        return summary(
            "a new lock file over 10 MB",
            "a deleted file over 10 MB",
            "a changed lock file over 10 MB",
        );
    } else if latest.is_too_large {
        return FileChange::Unseen("it is over the limit of 10 MB".to_owned());
    }

    let hidden_old =
        old.take_if(|old| had_secret.is_some() || old.is_too_large || old.is_binary(path));
    let note = match (&old, &new) {
        _ if hidden_old.is_some() => "its earlier contents are not shown\n".to_owned(),
        (None, Some(new)) if new.mode != Mode::Plain => {
            format!("new file, mode {}\n", new.mode.in_git())
        }
        (None, _) => "new file\n".to_owned(),
        (_, None) => "deleted file\n".to_owned(),
        (Some(old), Some(new)) if old.mode != new.mode => {
            format!("its mode changed from {} to {}\n", old.mode.in_git(), new.mode.in_git())
        }
        (Some(old), Some(new)) if old.text == new.text => {
            return FileChange::Summary(
                "only its line endings, its encoding or bytes that are not UTF-8 changed",
            );
        }
        _ => String::new(),
    };
    let (old, new) = (old.map(|old| old.text), new.map(|new| new.text));
    // A hunk may mention an address that is marked elsewhere in the file.
    old.iter().chain(&new).for_each(|text| outbound::note_private_addresses(text));
    let diff = note
        + &diff::hunks(
            old.as_deref().unwrap_or_default(),
            new.as_deref().unwrap_or_default(),
            context_lines,
        );
    FileChange::Diff { diff, old, new }
}

impl Version {
    fn read(file: &File) -> std::io::Result<Self> {
        let bytes = file.read(MAX_FILE_BYTES + 1)?;
        let text = encoding::lossy(&bytes).replace("\r\n", "\n");
        Ok(Self { mode: file.mode, is_too_large: bytes.len() as u64 > MAX_FILE_BYTES, text })
    }

    fn secrecy(&self, path: &str) -> Option<&'static str> {
        if self.mode == Mode::Link {
            None
        } else if outbound::is_secret_file(path, &self.text) {
            Some(Withheld::SECRET)
        } else {
            outbound::holds_private_key(&self.text).then_some(Withheld::PRIVATE_KEY)
        }
    }

    /// A stray byte must not make source code pass for an image.
    fn is_binary(&self, path: &str) -> bool {
        let is_source = self.text.starts_with("#!")
            || path::extension(path).is_some_and(|extension| TEXT_EXTENSIONS.contains(&extension));
        let strange = self.text.matches(['\0', char::REPLACEMENT_CHARACTER]).count();
        !is_source && strange * 20 > self.text.chars().count()
    }
}

fn is_lock_file(path: &str) -> bool {
    [".lock", "-lock.json", "-lock.yaml", "go.sum"].iter().any(|ending| path.ends_with(ending))
}
