//! Reads one file, within the limits.

use std::fmt::{self, Display};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use specrev_core::Source;
use specrev_core::encoding::{self, Encoding};

use crate::paths::shown;
use crate::{Failure, Status};

pub const MAX_FILE_BYTES: u64 = 10 * 1024 * 1024;

fn refuse(name: impl Display, cause: impl Display, help: &str) -> Failure {
    Failure::new(Status::Error, format!("cannot read `{name}`: {cause}"), help)
}

/// A file of the project at `root`. A symlink that leaves the project is refused.
pub fn read(root: &Path, file: &str) -> Result<Source, Failure> {
    let path = root.join(file);
    if fs::canonicalize(&path).is_ok_and(|real| !real.starts_with(root)) {
        let help = "copy the file into the project, or name the file that it leads to";
        return Err(refuse(shown(&path), "it is a link that leaves the project", help));
    }
    Ok(Source::new(file, read_text(&path)?))
}

/// A text file that the user named, wherever it is.
pub fn read_text(path: &Path) -> Result<String, Failure> {
    // Opening a pipe would wait for ever.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(refuse(shown(path), "it is not a plain file", "name a text file"));
    }
    Ok(read_plain_file(path)?.0)
}

/// What is known to be no pipe or device.
pub(crate) fn read_plain_file(path: &Path) -> Result<(String, Encoding), Failure> {
    let failure = |error| Failure::io("read", Path::new(&shown(path)), &error);
    let file = File::open(path).map_err(failure)?;
    let length = file.metadata().map_err(failure)?.len();
    let mut bytes = Vec::with_capacity(length.min(MAX_FILE_BYTES) as usize + 1);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(failure)?;
    decode(fmt::from_fn(|f| f.write_str(&shown(path))), &bytes)
}

/// The text of a file's bytes, and how it was saved. `name` is for the message.
pub fn decode(name: impl Display, bytes: &[u8]) -> Result<(String, Encoding), Failure> {
    check_size(&name, bytes.len())?;
    if bytes.starts_with(b"version https://git-lfs.") {
        return Err(refuse(
            name,
            "it is a pointer of Git LFS, and not the file",
            "run `git lfs pull`",
        ));
    }
    encoding::decode(bytes).map_err(|error| refuse(&name, &error, &error.help(&name.to_string())))
}

pub(crate) fn check_size(name: impl Display, bytes: usize) -> Result<(), Failure> {
    if bytes as u64 > MAX_FILE_BYTES {
        return Err(refuse(name, "it is over the limit of 10 MB", "split it into smaller files"));
    }
    Ok(())
}
