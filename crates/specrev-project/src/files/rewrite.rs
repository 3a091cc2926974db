//! Saves an edit only over the text that it was worked out against.

use std::path::Path;
use std::{fs, io};

use specrev_core::{Source, encoding};

use super::{read, write};
use crate::{Failure, Status};

/// A change to a text file, from the text that it was worked out against.
#[derive(Debug, Clone, Copy)]
pub struct Rewrite<'a> {
    pub path: &'a Path,
    pub before: &'a str,
    pub after: &'a str,
}

/// Saves each file in the encoding it has now: all of them, or none.
///
/// A file that already holds `after` is left alone, so a change that was cut short can be finished.
/// One that holds anything else than `before` is somebody's work, and the result is `spec-changed`.
pub fn rewrite_all(rewrites: &[Rewrite]) -> Result<(), Failure> {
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
pub fn verify(root: &Path, sources: &[Source]) -> Result<(), Failure> {
    let differs = |source: &&Source| read(root, source.path()).as_ref() != Ok(source);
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
