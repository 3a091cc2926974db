//! `.specrev/`: what one working copy remembers. It ignores itself and is never shared.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::process::{Git, interrupt};
use crate::{Failure, Status, files};

pub const FOLDER: &str = files::STATE_FOLDER;

#[derive(Debug, Clone)]
pub struct State {
    folder: PathBuf,
}

/// Held by the operating system, so a killed process leaves nothing locked.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl State {
    /// The project's folder, made if need be.
    pub fn open(root: &Path) -> Result<Self, Failure> {
        let state = Self::existing(root)?.unwrap_or_else(|| Self { folder: root.join(FOLDER) });
        let ignore_file = state.path(".gitignore");
        if !ignore_file.exists() {
            files::write(&ignore_file, b"*\n")?;
        }
        Ok(state)
    }

    /// The project's folder if it has one. One that came with a clone could forge answers or name
    /// a model command, so it is refused.
    pub fn existing(root: &Path) -> Result<Option<Self>, Failure> {
        let folder = root.join(FOLDER);
        let Ok(metadata) = fs::symlink_metadata(&folder) else { return Ok(None) };
        let untrusted = |reason: &str, help: &str| {
            let message = format!("`{}` {reason}, so it is not trusted", folder.display());
            Err(Failure::new(Status::PreconditionFailed, message, help))
        };
        if !metadata.is_dir() {
            return untrusted("is not a plain folder", "remove it");
        }
        let tracked = Git::at(root).query(&["ls-files", "--", &format!(":(icase){FOLDER}")]);
        if tracked.ok().flatten().is_some_and(|listing| !listing.is_empty()) {
            return untrusted("is tracked by git", "run `git rm -rf .specrev` and commit that");
        }
        // Another user's folder, or one on a disk without modes, can still be read.
        let _ = File::open(&folder).and_then(|open| files::keep_to_owner(&open));
        Ok(Some(Self { folder }))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Claims the work tree for a run that writes to it.
    pub fn lock_tree(&self) -> Result<Lock, Failure> {
        Lock::attempt(&self.path("writer"))?.ok_or_else(|| {
            Failure::new(
                Status::PreconditionFailed,
                "another specrev run is writing in this work tree",
                "wait for it to finish, or use a second git worktree",
            )
        })
    }
}

impl Lock {
    /// `None` if another process holds it.
    pub fn attempt(path: &Path) -> Result<Option<Self>, Failure> {
        let failure = |error| Failure::io("lock", path, &error);
        let file = File::options().create(true).append(true).open(path).map_err(failure)?;
        let _ = files::keep_to_owner(&file);
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failure(error)),
        }
    }

    pub fn wait_for(path: &Path) -> Result<Self, Failure> {
        while !interrupt::is_requested() {
            match Self::attempt(path)? {
                Some(lock) => return Ok(lock),
                None => interrupt::sleep(interrupt::POLL),
            }
        }
        let message = "interrupted while waiting for another specrev run";
        Err(Failure::new(Status::Interrupted, message, "run the command again"))
    }
}
