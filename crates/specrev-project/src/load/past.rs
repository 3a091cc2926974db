//! A project and its specs as they were before a change.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use specrev_core::{
    Changed, Checked, Document, Memo, Project, Settings, Since, Source, Spec, check_against, path,
};

use super::resolve::assign;
use super::{Disk, Overlay, Target};
use crate::Failure;
use crate::process::{Git, with_paths};
use crate::snapshot::{Change, File};

/// The project before `change`. What git ignores is taken to have been as it is now.
pub struct Past<'a> {
    disk: &'a Disk,
    change: &'a Change,
    memo: Memo,
}

impl<'a> Past<'a> {
    pub fn new(disk: &'a Disk, change: &'a Change) -> Self {
        Self { disk, change, memo: Memo::default() }
    }

    /// Whether the change reaches a spec's files, or anything else in its folder.
    pub fn touches(&self, target: &Target) -> bool {
        self.change.touches(&target.path) || target.files.iter().any(|file| self.change.has(file))
    }

    /// Whether the change adds, edits or deletes a file of this spec.
    pub fn has_changed(&self, target: &Target) -> bool {
        target.files.iter().any(|file| self.change.has(file)) || !self.deleted(target).is_empty()
    }

    /// The files that the spec has lost. One that lost its main file may now be a lone file.
    fn deleted(&self, target: &Target) -> Vec<String> {
        let is_lone = target.files.contains(&target.path);
        let folder = if is_lone { path::parent(&target.path) } else { &target.path };
        let was_part = |file: &&str| {
            self.change.after.get(file).is_none()
                && path::is_spec_text(file)
                && (path::is_within(&target.path, &assign(self, file, None).1)
                    || assign(self, file, Some(target.dialect)).1 == target.path)
        };
        self.change.below(folder).filter(was_part).map(str::to_owned).collect()
    }

    /// The files that the spec had, given those that it has.
    pub fn sources<'s>(
        &self,
        target: &Target,
        now: impl Iterator<Item = &'s Source>,
    ) -> Vec<Source> {
        let then = |source: &Source| {
            if self.change.has(source.path()) {
                self.source(source.path())
            } else {
                // A file that git ignores is in no commit.
                self.change.before.get(source.path()).map(|_| source.clone())
            }
        };
        let mut sources: Vec<Source> = now.filter_map(then).collect();
        sources.extend(self.deleted(target).iter().filter_map(|file| self.source(file)));
        sources
    }

    /// `None` if the spec was not there, or could not be parsed.
    pub fn spec(&self, target: &Target, now: &Spec, settings: &Settings) -> Option<Spec> {
        let sources = self.sources(target, now.documents().iter().map(|file| file.source()));
        if sources.is_empty() { None } else { target.parse(sources, settings).ok() }
    }

    /// The IDs of the findings that the spec had.
    pub fn findings(&self, target: &Target, now: &Spec, settings: &Settings) -> BTreeSet<String> {
        let Some(spec) = self.spec(target, now, settings) else { return BTreeSet::new() };
        let Checked { findings, .. } =
            check_against(&spec, None, &Overlay { spec: &spec, below: self }, settings);
        findings.into_iter().map(|finding| finding.id).collect()
    }
}

impl Project for Past<'_> {
    fn exists(&self, path: &str) -> bool {
        if self.change.touches(path) {
            self.change.before.holds(path)
        } else {
            self.disk.exists(path)
        }
    }

    fn source(&self, file: &str) -> Option<Source> {
        if self.change.has(file) {
            Some(Source::new(file, self.change.before.get(file)?.text()?))
        } else {
            self.disk.source(file)
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let changed = self.change.below(folder).filter_map(|file| path::below(file, folder));
        let mut names: BTreeSet<String> = self.disk.list(folder).into_iter().collect();
        names.extend(changed.filter_map(|file| file.split('/').next()).map(str::to_owned));
        names.into_iter().filter(|name| self.exists(&path::join(folder, name))).collect()
    }

    fn document(&self, file: &str) -> Option<Arc<Document>> {
        if self.change.has(file) {
            Document::parse(self.source(file)?).ok().map(Arc::new)
        } else {
            self.disk.document(file)
        }
    }

    fn paths(&self) -> Vec<String> {
        let all = self.disk.paths().into_iter().chain(self.change.files().map(str::to_owned));
        all.collect::<BTreeSet<_>>().into_iter().filter(|file| self.exists(file)).collect()
    }

    fn named(&self, name: &str) -> Vec<String> {
        let changed = self.change.files().filter(|file| path::name(file) == name);
        let all = self.disk.named(name).into_iter().chain(changed.map(str::to_owned));
        all.collect::<BTreeSet<_>>().into_iter().filter(|file| self.exists(file)).collect()
    }

    fn changed(&self, since: Since<'_>, folder: &str) -> Option<Vec<Changed>> {
        self.disk.changed(since, folder)
    }

    fn is_utf8(&self, file: &str) -> bool {
        self.disk.is_utf8(file)
    }

    fn shared(&self) -> Option<(&dyn Project, &Memo)> {
        Some((self, &self.memo))
    }

    fn is_ignored(&self, file: &str) -> bool {
        self.disk.is_ignored(file)
    }
}

/// How a folder differs from a point in git's history. `None` if it was not there then.
pub(super) fn changed(
    root: &Path,
    since: Since<'_>,
    folder: &str,
) -> Result<Option<Vec<Changed>>, Failure> {
    // Starting git takes longer than checking a spec.
    if !root.ancestors().any(|folder| folder.join(".git").exists()) {
        return Ok(None);
    }
    let Some(commit) = commit_of(&Git::at(root), since)? else { return Ok(None) };
    let change = Change::since(&root.join(folder), &commit)?;
    let changed = |file: &str| Changed {
        file: path::join(folder, file),
        earlier: change.before.get(file).and_then(File::text),
    };
    Ok(change.before.holds("").then(|| change.files().map(changed).collect()))
}

fn commit_of(git: &Git, since: Since<'_>) -> Result<Option<String>, Failure> {
    match since {
        Since::Tag(name) => git.commit_id(&format!("refs/tags/{name}")),
        // A shallow clone shows every file as added by its one commit.
        Since::Creation(_) if git.text(&["rev-parse", "--is-shallow-repository"])? == "true" => {
            Ok(None)
        }
        Since::Creation(file) => {
            let additions =
                git.text(&with_paths(&["log", "--diff-filter=A", "--format=%H"], &[file]))?;
            git.commit_id(additions.lines().last().unwrap_or("HEAD"))
        }
    }
}
