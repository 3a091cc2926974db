//! The project's files as git sees them, in the work tree or at a commit, and how two such states
//! differ. All of git's history is read through here.

mod change;
mod commit;
pub mod diff;
mod work_tree;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use specrev_core::{encoding, hash, path};

pub use self::change::Change;
pub use self::commit::check_out;
use crate::Failure;
use crate::process::Git;

/// Files by their path in the project. Those of a submodule or a nested repository are among them.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    files: BTreeMap<String, File>,
}

#[derive(Debug, Clone)]
pub struct File {
    pub mode: Mode,
    pub is_tracked: bool,
    /// Git's name for the contents. A file that was edited has none until it is hashed.
    id: Option<String>,
    /// Whether it is read from git's objects, and not from the disk.
    is_stored: bool,
    /// The project's root, or that of the repository within it that holds the file.
    folder: Arc<Path>,
    /// Below `folder`, as git spells it. It need not be Unicode.
    name: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Plain,
    Executable,
    Link,
    /// One whose files are not at hand.
    Submodule,
}

impl Snapshot {
    pub fn get(&self, file: &str) -> Option<&File> {
        self.files.get(file)
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &File)> {
        self.files.iter().map(|(path, file)| (path.as_str(), file))
    }

    pub fn paths(&self) -> Vec<String> {
        self.files.keys().cloned().collect()
    }

    /// The paths of the files below a folder, without the folder's own.
    pub fn below<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a str> {
        let later = self.files.range(path::join(folder, "")..);
        later.map_while(move |(file, _)| path::below(file, folder))
    }

    /// Whether this is one of its files, or a folder with some.
    pub fn holds(&self, path: &str) -> bool {
        self.files.contains_key(path) || self.below(path).next().is_some()
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str, &File) -> bool) {
        self.files.retain(|path, file| keep(path, file));
    }

    /// Of every name, mode and content. Staging, committing and cloning leave it as it is. From
    /// here on, an edit to any file shows as a difference from this snapshot.
    pub fn hash(&mut self) -> Result<String, Failure> {
        self.hash_files(|_| true)?;
        let fields = self.files.iter().flat_map(|(path, file)| {
            [path.as_str(), file.mode.in_git(), file.id.as_deref().unwrap_or_default()]
        });
        Ok(hash::of_fields(&fields.collect::<Vec<_>>()))
    }

    /// A name that is not Unicode goes by its nearest spelling, and by a number if that is taken.
    fn insert(&mut self, prefix: &str, file: File) {
        let plain = path::join(prefix, &String::from_utf8_lossy(&file.name));
        let is_taken = |path: &String| self.get(path).is_some_and(|other| other.name != file.name);
        let numbered = (2..).map(|number| format!("{plain} ({number})"));
        let free = std::iter::once(plain.clone()).chain(numbered).find(|path| !is_taken(path));
        self.files.insert(free.unwrap_or(plain), file);
    }
}

impl File {
    /// Where it is, or would be, on disk.
    pub fn place(&self) -> PathBuf {
        self.folder.join(os_name(&self.name))
    }

    /// False for a file of a commit, and for one that a sparse checkout leaves out.
    pub(crate) fn is_on_disk(&self) -> bool {
        !self.is_stored
    }

    /// Up to `most` bytes of it. A link is its target's name, as it is to git, and is not followed.
    pub fn read(&self, most: u64) -> io::Result<Vec<u8>> {
        let id = self.id.as_deref().unwrap_or_default();
        match self.mode {
            Mode::Submodule => Err(io::Error::other("it is a submodule whose files are not here")),
            _ if self.is_stored => Git::at(&self.folder).blob(id, most),
            Mode::Link => Ok(fs::read_link(self.place())?.into_os_string().into_encoded_bytes()),
            Mode::Plain | Mode::Executable => {
                let mut bytes = Vec::new();
                fs::File::open(self.place())?.take(most).read_to_end(&mut bytes)?;
                Ok(bytes)
            }
        }
    }

    /// The SHA-256 of its bytes on disk, read a little at a time. `None` if it is not there.
    pub fn sha256(&self) -> Option<String> {
        let place = self.place();
        let metadata = fs::symlink_metadata(&place).ok()?;
        if metadata.is_symlink() {
            return Some(format!("link to {}", fs::read_link(place).ok()?.display()));
        }
        metadata.is_file().then(|| {
            let hashed = fs::File::open(place).and_then(hash::of_reader);
            hashed.unwrap_or_else(|_| format!("{} unreadable bytes", metadata.len()))
        })
    }

    /// Its text for comparing, if it can be read and is within the limit for a spec.
    pub fn text(&self) -> Option<String> {
        let limit = crate::files::MAX_FILE_BYTES;
        let bytes = self.read(limit + 1).ok().filter(|bytes| bytes.len() as u64 <= limit)?;
        Some(encoding::lossy(&bytes))
    }
}

impl Mode {
    fn from_git(mode: &str) -> Self {
        [Self::Executable, Self::Link, Self::Submodule]
            .into_iter()
            .find(|known| known.in_git() == mode)
            .unwrap_or(Self::Plain)
    }

    pub fn in_git(self) -> &'static str {
        match self {
            Self::Plain => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Submodule => "160000",
        }
    }
}

fn os_name(name: &[u8]) -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(name.to_vec());
    #[cfg(not(unix))]
    return String::from_utf8_lossy(name).into_owned().into();
}

/// The names that a git command given `-z` printed.
fn names(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&byte| byte == 0).filter(|name| !name.is_empty())
}

/// The same for lines of `N` fields, a tab and a name.
fn entries<const N: usize>(listing: &[u8]) -> impl Iterator<Item = ([&str; N], &[u8])> {
    names(listing).filter_map(|line| {
        let tab = line.iter().position(|&byte| byte == b'\t')?;
        let fields: Vec<&str> = str::from_utf8(&line[..tab]).ok()?.split(' ').collect();
        Some((fields.try_into().ok()?, &line[tab + 1..]))
    })
}
