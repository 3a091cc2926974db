//! Writes that leave a file whole, old or new, whatever happens.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use specrev_core::{Source, encoding};

use crate::{Failure, Status, outbound};

/// All that is in it is readable by its owner alone.
pub(crate) const STATE_FOLDER: &str = ".specrev";

/// Creates or replaces a file, keeping its mode. A symlink at `path` is replaced, not followed.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let attempt = || -> io::Result<()> {
        if let Some(folder) = path.parent() {
            create_folder(folder)?;
        }
        let mut file = AtomicWriteFile::open(path)?;
        if is_private(path) {
            // Some disks have no modes.
            let _ = keep_to_owner(file.as_file());
        }
        file.write_all(bytes)?;
        file.commit()
    };
    attempt().map_err(|error| Failure::io("write", path, &error))
}

/// Writes a record of what was found or decided, with its secrets masked.
pub(crate) fn write_record(path: &Path, text: &str) -> Result<(), Failure> {
    write(path, outbound::mask_additions(&shared_text(path), text).as_bytes())
}

/// As [`write_record`], for a text file that others edit too. `before` is `None` if it was not there.
pub(crate) fn update_record(path: &Path, before: Option<&str>, after: &str) -> Result<(), Failure> {
    if before.is_none() && !path.exists() {
        return write_record(path, after);
    }
    let before = before.unwrap_or_default();
    rewrite_all(&[Rewrite { path, before, after: &outbound::mask_additions(before, after) }])
}

/// As [`write_record`].
pub(crate) fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Failure> {
    let value =
        serde_json::to_value(value).map_err(|error| Failure::io("write", path, &error.into()))?;
    let masked = outbound::mask_json_additions(&shared_text(path), value);
    write(path, format!("{masked:#}\n").as_bytes())
}

/// What other tools, or people, may have put in a record.
fn shared_text(path: &Path) -> String {
    if is_private(path) { String::new() } else { crate::load::read_text(path).unwrap_or_default() }
}

/// With the folders above it.
pub(crate) fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    if is_private(path) {
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    }
    builder.recursive(true).create(path)
}

/// Takes away everyone else's access to an open file or folder.
pub(crate) fn keep_to_owner(file: &fs::File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = file.metadata()?.permissions().mode();
        if mode & 0o077 != 0 {
            file.set_permissions(fs::Permissions::from_mode(mode & 0o700))?;
        }
    }
    Ok(())
}

fn is_private(path: &Path) -> bool {
    path.iter().any(|part| part == STATE_FOLDER)
}

/// The link, if any, through which a write to this file of the project would land elsewhere.
pub(crate) fn link_on_the_way<'a>(root: &Path, file: &'a str) -> Option<&'a str> {
    specrev_core::path::ancestors(file)
        .find(|part| !part.is_empty() && root.join(part).is_symlink())
}

/// A folder outside the project that is removed when dropped.
pub(crate) fn scratch_folder() -> Result<tempfile::TempDir, Failure> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("specrev-").tempdir();
    folder.map_err(|error| Failure::io("make a folder in", &std::env::temp_dir(), &error))
}

/// A change to a text file, from the text that it was worked out against.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rewrite<'a> {
    pub path: &'a Path,
    pub before: &'a str,
    pub after: &'a str,
}

/// Saves each file in the encoding it has now: all of them, or none.
///
/// A file that already holds `after` is left alone, so a change that was cut short can be finished.
/// One that holds anything else than `before` is somebody's work, and the result is `spec-changed`.
pub(crate) fn rewrite_all(rewrites: &[Rewrite]) -> Result<(), Failure> {
    let mut pending = Vec::new();
    for rewrite in rewrites {
        // The loader has vetted any link, and the link itself must stay one.
        let read = fs::canonicalize(rewrite.path).and_then(|path| Ok((fs::read(&path)?, path)));
        let (old, path) = read.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => changed_on_disk(rewrite.path),
            _ => Failure::io("read", rewrite.path, &error),
        })?;
        if let Some(new) = encode_like(&old, rewrite)? {
            pending.push((path, old, new));
        }
    }
    for (index, (path, _, new)) in pending.iter().enumerate() {
        if let Err(failure) = write(path, new) {
            for (path, old, _) in &pending[..index] {
                // The first failure is the one to report.
                let _ = write(path, old);
            }
            return Err(failure);
        }
    }
    Ok(())
}

fn encode_like(old: &[u8], rewrite: &Rewrite) -> Result<Option<Vec<u8>>, Failure> {
    let (text, encoding) = encoding::decode(old).map_err(|_| changed_on_disk(rewrite.path))?;
    if text == rewrite.after {
        Ok(None)
    } else if text == rewrite.before {
        Ok(Some(encoding.encode(rewrite.after)))
    } else {
        Err(changed_on_disk(rewrite.path))
    }
}

/// Fails as `spec-changed` unless each of these files still holds its text.
pub(crate) fn verify(root: &Path, sources: &[Source]) -> Result<(), Failure> {
    let differs = |source: &&Source| crate::load::read(root, source.path()).as_ref() != Ok(source);
    sources
        .iter()
        .find(differs)
        .map_or(Ok(()), |source| Err(changed_on_disk(&root.join(source.path()))))
}

pub(crate) fn changed_on_disk(path: &Path) -> Failure {
    Failure::new(
        Status::SpecChanged,
        format!("`{}` changed on disk meanwhile, so nothing was written over it", path.display()),
        "run the command again to work from the new text",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_changed_file_keeps_all_from_being_written() {
        let folder = tempfile::tempdir().unwrap();
        let (first, second) = (folder.path().join("a.md"), folder.path().join("b.md"));
        fs::write(&first, "\u{feff}old").unwrap();
        fs::write(&second, "a person's text").unwrap();
        let rewrites = [&first, &second].map(|path| Rewrite { path, before: "old", after: "new" });

        assert_eq!(rewrite_all(&rewrites).unwrap_err().status, Status::SpecChanged);
        assert_eq!(fs::read_to_string(&first).unwrap(), "\u{feff}old");

        fs::write(&second, "new").unwrap();
        rewrite_all(&rewrites).unwrap();
        assert_eq!(fs::read_to_string(&first).unwrap(), "\u{feff}new");
    }
}
