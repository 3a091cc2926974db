//! The files of the work tree: those that git tracks, and those that it does not ignore.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, Metadata};
use std::path::Path;
use std::sync::Arc;

use specrev_core::path;

use super::{File, Mode, Snapshot, entries, names, os_name};
use crate::process::Git;
use crate::{Failure, files};

/// Installed packages are part of the project only if they are tracked.
const PACKAGES: &str = "node_modules";

impl Snapshot {
    /// Lists the files. None is opened until it is read or hashed.
    pub fn work_tree(root: &Path) -> Result<Self, Failure> {
        let mut snapshot = Self::default();
        if Git::at(root).sees_folder()? {
            snapshot.add_repository("", root)?;
        } else {
            snapshot.add_folder("", root);
        }
        Ok(snapshot)
    }

    fn add_repository(&mut self, prefix: &str, root: &Path) -> Result<(), Failure> {
        let (git, folder) = (Git::at(root), Arc::<Path>::from(root));
        let edited =
            git.bytes(&["diff-files", "--name-only", "--relative", "--ignore-submodules", "-z"])?;
        let edited: HashSet<&[u8]> = names(&edited).collect();

        for ([flag, mode, id, _], name) in entries(&git.bytes(&["ls-files", "-sv", "-z"])?) {
            let indexed = File {
                mode: Mode::from_git(mode),
                is_tracked: true,
                id: Some(id.to_owned()),
                is_stored: false,
                folder: folder.clone(),
                name: name.to_vec(),
            };
            // Under any other flag, such as `assume-unchanged`, git has not looked at the file.
            if flag == "H" && !edited.contains(name) && indexed.mode != Mode::Submodule {
                self.insert(prefix, indexed);
                continue;
            }
            let is_sparse = flag.eq_ignore_ascii_case("S");
            match metadata(root, name) {
                Some(found) if !found.is_dir() => {
                    self.insert(
                        prefix,
                        File { is_tracked: true, ..on_disk(&folder, name, &found) },
                    );
                }
                Some(_) if indexed.mode == Mode::Submodule => self.add_inner(prefix, indexed)?,
                None if is_sparse => self.insert(prefix, File { is_stored: true, ..indexed }),
                _ => {}
            }
        }

        let others = ["ls-files", "--others", "--exclude-standard", "--exclude", PACKAGES, "-z"];
        for name in names(&git.bytes(&others)?) {
            let name = name.strip_suffix(b"/").unwrap_or(name);
            match metadata(root, name) {
                Some(found) if found.is_dir() => {
                    self.add_inner(prefix, on_disk(&folder, name, &found))?;
                }
                Some(found) => self.insert(prefix, on_disk(&folder, name, &found)),
                None => {}
            }
        }
        Ok(())
    }

    /// A submodule, or a repository that just lies in the project.
    fn add_inner(&mut self, prefix: &str, inner: File) -> Result<(), Failure> {
        let own_prefix = path::join(prefix, &String::from_utf8_lossy(&inner.name));
        if Git::at(&inner.place()).is_at_top() {
            return self.add_repository(&own_prefix, &inner.place());
        }
        self.add_folder(&own_prefix, &inner.place());
        self.insert(prefix, inner);
        Ok(())
    }

    /// Where git lists nothing, its ignore files still count.
    fn add_folder(&mut self, prefix: &str, root: &Path) {
        let folder = Arc::<Path>::from(root);
        let mut walker = ignore::WalkBuilder::new(root);
        walker.hidden(false).ignore(false).parents(false).require_git(false);
        walker.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != PACKAGES);
        for entry in walker.build().flatten() {
            let Ok(below) = entry.path().strip_prefix(root) else { continue };
            let parts: Vec<&[u8]> = below.iter().map(|part| part.as_encoded_bytes()).collect();
            if let Ok(found) = entry.metadata()
                && (found.is_file() || found.is_symlink())
            {
                self.insert(prefix, on_disk(&folder, &parts.join(&b'/'), &found));
            }
        }
    }

    /// Gives an ID to each wanted file that has none.
    pub(super) fn hash_files(&mut self, is_wanted: impl Fn(&str) -> bool) -> Result<(), Failure> {
        let mut by_folder: BTreeMap<Arc<Path>, Vec<&mut File>> = BTreeMap::new();
        for (path, file) in &mut self.files {
            if file.id.is_none() && is_wanted(path) {
                by_folder.entry(file.folder.clone()).or_default().push(file);
            }
        }
        for (folder, files) in by_folder {
            let git = Git::at(&folder);
            let mut staged =
                if git.sees_folder()? { as_staged(git, &files)? } else { HashMap::new() };
            for file in files {
                match staged.remove(&file.name) {
                    Some((mode, id)) => (file.mode, file.id) = (mode, Some(id)),
                    None => file.id = Some(file.sha256().unwrap_or_default()),
                }
            }
        }
        Ok(())
    }
}

/// The mode and ID that `git add` would give each file, by its name. Git's own settings for line
/// endings, filters and modes apply, large files are streamed, and the repository is not touched.
fn as_staged(git: Git, files: &[&mut File]) -> Result<HashMap<Vec<u8>, (Mode, String)>, Failure> {
    let can_be_read = |file: &&&mut File| file.mode == Mode::Link || file.read(0).is_ok();
    let wanted: HashSet<&[u8]> = files.iter().filter(can_be_read).map(|file| &*file.name).collect();

    // What git makes of a file's line endings and mode depends on what it has staged for it.
    let mut seeds = Vec::new();
    if files.iter().any(|file| file.is_tracked) {
        let prefix = git.bytes(&["rev-parse", "--show-prefix"])?;
        let prefix = prefix.strip_suffix(b"\n").unwrap_or(&prefix);
        for ([mode, id, _], name) in entries(&git.bytes(&["ls-files", "-s", "-z"])?) {
            if wanted.contains(name) && Mode::from_git(mode) != Mode::Submodule {
                seeds.extend([format!("{mode} {id}\t").as_bytes(), prefix, name, b"\0"].concat());
            }
        }
    }

    let scratch = files::scratch_folder()?;
    let git = git.with_index(&scratch.path().join("index"));
    git.feed(&["update-index", "-z", "--index-info"], &seeds)?;
    let mut wanted = Vec::from_iter(wanted);
    // An index takes entries quickly only in their order.
    wanted.sort_unstable();
    let input: Vec<u8> = wanted.into_iter().flat_map(|name| [name, b"\0"].concat()).collect();
    git.feed(&["update-index", "--add", "--remove", "--info-only", "-z", "--stdin"], &input)?;

    let listing = git.bytes(&["ls-files", "-s", "-z"])?;
    Ok(entries(&listing)
        .map(|([mode, id, _], name)| (name.to_vec(), (Mode::from_git(mode), id.to_owned())))
        .collect())
}

/// `None` if it is gone, lies beyond a link, or is something that git cannot hold, such as a pipe.
fn metadata(root: &Path, name: &[u8]) -> Option<Metadata> {
    let place = root.join(os_name(name));
    let mut folders = place.ancestors().skip(1).take_while(|folder| *folder != root);
    if folders.any(Path::is_symlink) {
        return None;
    }
    let found = fs::symlink_metadata(&place).ok()?;
    (found.is_file() || found.is_dir() || found.is_symlink()).then_some(found)
}

fn on_disk(folder: &Arc<Path>, name: &[u8], found: &Metadata) -> File {
    #[cfg(unix)]
    let is_executable = std::os::unix::fs::MetadataExt::mode(found) & 0o100 != 0;
    #[cfg(not(unix))]
    let is_executable = false;

    let mode = if found.is_symlink() {
        Mode::Link
    } else if found.is_dir() {
        Mode::Submodule
    } else if is_executable {
        Mode::Executable
    } else {
        Mode::Plain
    };
    let (folder, name) = (folder.clone(), name.to_vec());
    File { mode, is_tracked: false, id: None, is_stored: false, folder, name }
}
