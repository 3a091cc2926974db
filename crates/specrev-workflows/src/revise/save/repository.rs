//! The git repository that holds the spec: what must hold before a run, and one commit a round.

use std::fs;
use std::path::{Path, PathBuf};

use specrev_core::Source;
use specrev_project::load::Target;
use specrev_project::process::{Git, complaint, with_paths};
use specrev_project::{Failure, Status, files};

use crate::revise::stored::{Commit, GitPosition};

/// What goes before `:PATH` to name a file in git's index.
const INDEX: &str = ":0";

#[derive(Debug, Clone)]
pub(crate) struct Repository {
    pub git: Git,
    pub top: PathBuf,
    /// The files that may be edited, relative to `top`.
    pub paths: Vec<String>,
    /// The same files, as the project names them.
    files: Vec<String>,
}

fn unmet(message: impl std::fmt::Display, help: &str) -> Failure {
    Failure::new(Status::PreconditionFailed, message, help)
}

impl Repository {
    pub(crate) fn holding(target: &Target) -> Result<Self, Failure> {
        let spec = target.absolute();
        let folder = spec.ancestors().find(|folder| folder.is_dir()).unwrap_or(&target.root);
        let found = Git::at(folder).output(&["rev-parse", "--show-toplevel"])?;
        if !found.status.success() {
            let said = complaint(&found);
            let mut message = format!("`{}` is not in a git repository", spec.display());
            if !said.contains("not a git repository") {
                message += &format!(": {said}");
            }
            return Err(unmet(message, "run `git init` there, or pass `--no-commit`"));
        }
        let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let top =
            real(Path::new(String::from_utf8_lossy(&found.stdout).trim_end_matches(['\n', '\r'])));
        let inside = |file: &String| {
            let path = real(&target.root.join(file));
            match path.strip_prefix(&top) {
                Ok(path) => Ok(path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")),
                Err(_) => {
                    Err(unmet(format!("`{file}` is outside the repository"), "pass `--no-commit`"))
                }
            }
        };
        let files: Vec<String> =
            target.files.iter().filter(|file| target.is_editable(file)).cloned().collect();
        let paths = files.iter().map(inside).collect::<Result<_, _>>()?;
        Ok(Self { git: Git::at(&top), top, paths, files })
    }

    /// The text of each file that may be edited, after its path in the repository.
    pub(super) fn texts<'a>(&'a self, sources: &'a [Source]) -> Vec<(&'a str, &'a str)> {
        let text = |(file, path): (&String, &'a String)| {
            Some((path.as_str(), sources.iter().find(|source| source.path() == file)?.text()))
        };
        self.files.iter().zip(&self.paths).filter_map(text).collect()
    }

    /// Checks that a round can be committed alone. Returns whether the spec is new to git.
    pub(crate) fn check(&self) -> Result<(GitPosition, bool), Failure> {
        let detached = "switch to one with `git switch BRANCH` (finish any rebase first), or pass `--no-commit`";
        let position =
            self.position()?.ok_or_else(|| unmet("HEAD is detached, not on a branch", detached))?;
        self.check_nothing_under_way()?;

        let list = |command: &[&str]| self.git.paths(&with_paths(command, &self.paths));
        let staged = list(&["diff", "--name-only", "-z", "--cached"])?;
        let unstaged = list(&["diff", "--name-only", "-z"])?;
        if let Some(file) = staged.iter().chain(&unstaged).next() {
            let ignoring_endings =
                with_paths(&["diff", "--quiet", "--ignore-cr-at-eol"], &self.paths);
            return Err(if staged.is_empty() && self.git.query(&ignoring_endings)?.is_some() {
                let help = "run `git add --renormalize` on it and commit, or pass `--no-commit`";
                unmet(format!("`{file}` has uncommitted changes, to its line endings only"), help)
            } else {
                let help = "commit or stash them, or pass `--dry-run` or `--no-commit`";
                unmet(format!("`{file}` has uncommitted changes"), help)
            });
        }
        if let Some(file) = self.git.paths(&["diff", "--cached", "--name-only", "-z"])?.first() {
            let help = "commit it, or unstage it with `git restore --staged`";
            return Err(unmet(format!("`{file}` is staged"), help));
        }
        let ignored = list(&["ls-files", "--others", "--exclude-standard", "-z", "--ignored"])?;
        if let Some(file) = ignored.first() {
            let help = "add it with `git add -f` and commit, or pass `--no-commit`";
            return Err(unmet(format!("git ignores `{file}`"), help));
        }
        let untracked = list(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        Ok((position, !untracked.is_empty()))
    }

    pub(super) fn check_still_at(&self, expected: &GitPosition) -> Result<(), Failure> {
        if self.position()?.as_ref() != Some(expected) {
            let at =
                expected.head.as_ref().map(|head| format!(" at {head:.10}")).unwrap_or_default();
            let message =
                format!("HEAD has moved from `{}`{at} since the run began", expected.branch);
            return Err(unmet(message, "start a new run, or put HEAD back"));
        }
        self.check_nothing_under_way()
    }

    /// A commit replaces what is staged for the spec, so that must be no text but HEAD's or `ours`.
    pub(super) fn check_index(&self, ours: &[Source]) -> Result<(), Failure> {
        let staged = self.staged()?;
        for (path, text) in self.texts(ours) {
            if staged.iter().any(|staged| staged == path)
                && !self.holds(INDEX, path, text)?
                && self.text_at(INDEX, path)? != self.text_at("HEAD", path)?
            {
                let help = "copy what you need from `git diff --cached`, then unstage it with `git restore --staged`";
                let message = format!("`{path}` has a staged change that is not on disk");
                return Err(unmet(message, help));
            }
        }
        Ok(())
    }

    /// Commits the spec alone, as it is on disk.
    pub(crate) fn run_commit(&self, message: &str) -> Result<(), Failure> {
        let steps = [
            &["add", "--intent-to-add"][..],
            &["commit", "--quiet", "--only", "--cleanup=whitespace", "-m", message],
        ];
        for step in steps {
            let output = self.git.output(&with_paths(step, &self.paths))?;
            if !output.status.success() {
                // Git has restored the index, apart from the entries of `--intent-to-add`.
                let added = ["diff", "--name-only", "--no-renames", "--diff-filter=A", "-z"];
                self.unstage(&self.git.paths(&with_paths(&added, &self.paths))?)?;
                let message = format!("`git {}` failed: {}", step[0], complaint(&output));
                let help = "put right what git or its hook reports";
                return Err(Failure::new(Status::CommitFailed, message, help));
            }
        }
        Ok(())
    }

    /// The commit that HEAD has moved on to.
    pub(crate) fn commit_after(&self, from: &GitPosition) -> Result<Commit, Failure> {
        let hash = self.head_after(from)?.ok_or_else(|| {
            let help = "see where it went with `git reflog`";
            Failure::new(Status::CommitFailed, "a commit hook moved HEAD", help)
        })?;
        let subject = self.git.text(&["log", "-1", "--no-show-signature", "--format=%s", &hash])?;
        Ok(Commit { hash, subject })
    }

    /// The message of HEAD, if that is the one commit after `from`.
    pub(crate) fn message_after(&self, from: &GitPosition) -> Result<Option<String>, Failure> {
        let Some(head) = self.head_after(from)? else { return Ok(None) };
        if self.git.commit_id(&format!("{head}^"))? != from.head {
            return Ok(None);
        }
        self.git.text(&["log", "-1", "--no-show-signature", "--format=%B", &head]).map(Some)
    }

    pub(super) fn check_spec_alone(&self, from: &GitPosition, hash: &str) -> Result<(), Failure> {
        let mut foreign = match &from.head {
            Some(parent) => {
                self.git.paths(&["diff", "--name-only", "--no-renames", "-z", parent, hash])?
            }
            None => self.git.paths(&["ls-tree", "-r", "--name-only", "-z", hash])?,
        };
        foreign.retain(|path| !self.paths.contains(path));
        if foreign.is_empty() {
            return Ok(());
        }
        let undo = from.head.as_ref().map_or("git update-ref -d HEAD".to_owned(), |head| {
            format!("git reset --soft {head:.10}")
        });
        let message =
            format!("a commit hook put other files into commit {hash:.10}: {}", foreign.join(", "));
        let help = format!(
            "undo the commit with `{undo}`, which keeps every file as it is, and stop the hook from staging files"
        );
        Err(Failure::new(Status::CommitFailed, message, help))
    }

    /// Moves the branch back from a commit that was just made. No file changes.
    pub(super) fn take_back(&self, from: &GitPosition, hash: &str) -> Result<(), Failure> {
        let why = "specrev: take back a commit that holds other text";
        match &from.head {
            Some(parent) => self.git.bytes(&["update-ref", "-m", why, "HEAD", parent, hash]),
            None => self.git.bytes(&["update-ref", "-m", why, "-d", "HEAD", hash]),
        }
        .map(drop)
    }

    /// Unstages `ours`, which git leaves in the index when HEAD holds something else, as after a
    /// hook that restaged the spec. Any other staged text is a person's, and stays.
    pub(super) fn unstage_own(&self, ours: &[Source]) -> Result<(), Failure> {
        let (staged, mut own) = (self.staged()?, Vec::new());
        for (path, text) in self.texts(ours) {
            if staged.iter().any(|staged| staged == path) && self.holds(INDEX, path, text)? {
                own.push(path);
            }
        }
        self.unstage(&own)
    }

    /// Whether the spec is the same in two commits or trees, or in one of them and on disk.
    pub(super) fn is_same_in(&self, revisions: &[&str]) -> Result<bool, Failure> {
        let diff = [&["diff", "--quiet"], revisions].concat();
        Ok(self.git.query(&with_paths(&diff, &self.paths))?.is_some())
    }

    pub(super) fn holds_all(&self, revision: &str, sources: &[Source]) -> Result<bool, Failure> {
        for (path, text) in self.texts(sources) {
            if !self.holds(revision, path, text)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn holds(&self, revision: &str, path: &str, text: &str) -> Result<bool, Failure> {
        Ok(self.text_at(revision, path)?.is_some_and(|held| held == text.replace("\r\n", "\n")))
    }

    /// A file as git would check it out, with `\n` line endings.
    fn text_at(&self, revision: &str, path: &str) -> Result<Option<String>, Failure> {
        let output = self.git.output(&["cat-file", "--filters", &format!("{revision}:{path}")])?;
        let text = files::decode(path, &output.stdout).ok().filter(|_| output.status.success());
        Ok(text.map(|(text, _)| text.replace("\r\n", "\n")))
    }

    fn staged(&self) -> Result<Vec<String>, Failure> {
        let diff = ["diff", "--cached", "--name-only", "--no-renames", "-z"];
        self.git.paths(&with_paths(&diff, &self.paths))
    }

    fn unstage(&self, paths: &[impl AsRef<str>]) -> Result<(), Failure> {
        // With no path, git would unstage everything.
        if !paths.is_empty() {
            self.git.output(&with_paths(&["reset", "--quiet"], paths))?;
        }
        Ok(())
    }

    fn head_after(&self, from: &GitPosition) -> Result<Option<String>, Failure> {
        let now = self.position()?.filter(|now| now.branch == from.branch && now.head != from.head);
        Ok(now.and_then(|now| now.head))
    }

    /// `None` if HEAD is on no branch.
    fn position(&self) -> Result<Option<GitPosition>, Failure> {
        let branch = self.git.query(&["symbolic-ref", "--quiet", "--short", "HEAD"])?;
        branch
            .map(|branch| Ok(GitPosition { branch, head: self.git.commit_id("HEAD")? }))
            .transpose()
    }

    fn check_nothing_under_way(&self) -> Result<(), Failure> {
        let folder = self.top.join(self.git.text(&["rev-parse", "--git-dir"])?);
        let marks = [
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ];
        if let Some((_, name)) = marks.into_iter().find(|(mark, _)| folder.join(mark).exists()) {
            let help = format!("finish it, or run `git {name} --abort`");
            return Err(unmet(format!("a {name} is under way"), &help));
        }
        Ok(())
    }
}
