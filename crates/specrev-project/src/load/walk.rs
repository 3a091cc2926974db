//! The one walk over a project's folders. It reads them through [`Disk`], so that a search and the
//! rules after it list each folder only once.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;
use specrev_core::path;

use super::Disk;
use super::listing::EntryKind;

pub(super) struct Walk {
    /// Whether to stay out of a folder, or pass over a file, of this name.
    pub is_passed_over: fn(folder: &str, name: &str) -> bool,
    /// It goes no deeper once it has found this many.
    pub most: usize,
    /// Not while other threads may wait for the result: one of them could be given the work.
    pub is_parallel: bool,
}

#[derive(Debug, Default)]
pub(super) struct Walked {
    /// Relative to the project's root, in no order.
    pub found: Vec<(String, EntryKind)>,
    /// The folders that could not be read, each with the cause.
    pub unreadable: Vec<(String, String)>,
}

impl Walk {
    /// What is below `folder` and not ignored by git.
    pub(super) fn run(&self, disk: &Disk, folder: &str) -> Walked {
        let mut walked = Walked::default();
        let mut level = vec![(folder.to_owned(), Ignored::above(&disk.root().join(folder)))];
        while !level.is_empty() && walked.found.len() < self.most {
            let visit = |(folder, ignored)| self.visit(disk, folder, ignored);
            let visited: Vec<_> = if self.is_parallel {
                map_each(level, visit)
            } else {
                level.into_iter().map(visit).collect()
            };
            level = Vec::new();
            for (mut inside, ignored) in visited {
                let folders = inside.found.iter().filter(|(_, entry)| *entry == EntryKind::Folder);
                level.extend(folders.map(|(folder, _)| (folder.clone(), ignored.clone())));
                walked.found.append(&mut inside.found);
                walked.unreadable.append(&mut inside.unreadable);
            }
        }
        walked
    }

    fn visit(&self, disk: &Disk, folder: String, ignored: Ignored) -> (Walked, Ignored) {
        let (listing, place) = (disk.listing(&folder), disk.place(&folder));
        let ignored = ignored.entering(&place, |name| listing.names.contains_key(name));
        let kept = listing.names.iter().filter(|&(name, &entry)| {
            !(self.is_passed_over)(&folder, name)
                && !ignored.covers(&place, name, entry == EntryKind::Folder)
        });
        let found = kept.map(|(name, &entry)| (path::join(&folder, name), entry)).collect();
        let unreadable = listing.error.clone().map(|cause| (folder, cause)).into_iter().collect();
        (Walked { found, unreadable }, ignored)
    }
}

/// On all cores, unless starting threads would take longer than the work.
pub(super) fn map_each<T: Send, U: Send>(
    all: Vec<T>,
    work: impl Fn(T) -> U + Send + Sync,
) -> Vec<U> {
    match all.len() {
        ..16 => all.into_iter().map(work).collect(),
        _ => all.into_par_iter().map(work).collect(),
    }
}

/// The patterns in force in a folder, weakest first.
#[derive(Debug, Clone)]
struct Ignored(Vec<Arc<Gitignore>>);

impl Ignored {
    /// The patterns of the folders above, as far as the repository's top.
    fn above(folder: &Path) -> Self {
        let depth = folder.ancestors().position(|above| above.join(".git").exists());
        let holders: Vec<&Path> =
            folder.ancestors().skip(1).take(depth.unwrap_or(usize::MAX)).collect();
        holders.iter().rfold(Self(Vec::new()), |ignored, holder| {
            ignored.entering(holder, |name| holder.join(name).exists())
        })
    }

    fn entering(mut self, folder: &Path, has: impl Fn(&str) -> bool) -> Self {
        let is_top = has(".git");
        if is_top {
            let (users_own, _) = GitignoreBuilder::new(folder).build_global();
            self.0 = (!users_own.is_empty()).then(|| Arc::new(users_own)).into_iter().collect();
        }
        let excludes = is_top.then(|| common_git_folder(folder).join("info/exclude"));
        let lists = [".gitignore", ".ignore"].into_iter().filter(|name| has(name));
        // Opening a pipe would wait for ever.
        for list in excludes
            .into_iter()
            .chain(lists.map(|name| folder.join(name)))
            .filter(|list| list.is_file())
        {
            let mut patterns = GitignoreBuilder::new(folder);
            // Like git, pass over a line that is no pattern.
            patterns.add(list);
            self.0.extend(patterns.build().ok().filter(|set| !set.is_empty()).map(Arc::new));
        }
        self
    }

    fn covers(&self, folder: &Path, name: &str, is_folder: bool) -> bool {
        let mut verdicts = self.0.iter().rev().map(|set| set.matched(folder.join(name), is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// In a linked work tree, `.git` is a file that leads to the repository's own folder.
fn common_git_folder(top: &Path) -> PathBuf {
    let follow = |folder: &Path, name: &str| {
        let file = Some(folder.join(name)).filter(|file| file.is_file())?;
        Some(folder.join(fs::read_to_string(file).ok()?.trim().trim_start_matches("gitdir: ")))
    };
    let own = follow(top, ".git").unwrap_or_else(|| top.join(".git"));
    follow(&own, "commondir").unwrap_or(own)
}
