//! Reading text within the limits, and writes that leave a file whole, old or new, whatever happens.

mod read;
mod rewrite;

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

pub use self::read::{MAX_FILE_BYTES, decode, read, read_text};
pub(crate) use self::read::{check_size, read_plain_file};
pub use self::rewrite::{Rewrite, rewrite_all, verify};
use crate::Failure;

/// All that is in it is readable by its owner alone.
pub(crate) const STATE_FOLDER: &str = ".specrev";

/// Creates or replaces a file, keeping its mode. A symlink at `path` is replaced, not followed.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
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

/// With the folders above it.
pub fn create_folder(path: &Path) -> io::Result<()> {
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

pub fn is_private(path: &Path) -> bool {
    path.iter().any(|part| part == STATE_FOLDER)
}

/// A folder outside the project that is removed when dropped.
pub fn scratch_folder() -> Result<tempfile::TempDir, Failure> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("specrev-").tempdir();
    folder.map_err(|error| Failure::io("make a folder in", &std::env::temp_dir(), &error))
}
