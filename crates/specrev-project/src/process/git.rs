//! The `git` program, so that hooks, signing and work trees behave as the user expects.

use std::ffi::OsStr;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::{Failure, Status};

/// Set when specrev is started from a hook; they would point git at another repository.
const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/// With an index of our own, git is to leave no trace, run no hook and hold no large file in memory.
const OWN_INDEX_SETTINGS: [&str; 7] = [
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.hooksPath=/dev/null",
    "core.bigFileThreshold=16m",
    // Git compresses a large file even when it only hashes it.
    "pack.compression=0",
];

#[derive(Debug, Clone)]
pub struct Git {
    folder: PathBuf,
    index: Option<PathBuf>,
}

impl Git {
    /// Runs git in `folder`, against whichever repository holds it.
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), index: None }
    }

    /// Uses this file in place of the repository's index.
    pub(crate) fn with_index(self, index: &Path) -> Self {
        Self { index: Some(index.to_owned()), ..self }
    }

    /// For callers that need their own environment or input.
    pub fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.folder).stdin(Stdio::null());
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        if let Some(index) = &self.index {
            command.env("GIT_INDEX_FILE", index);
            command.args(OWN_INDEX_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        }
        command
    }

    /// Fails only if git cannot be started.
    pub fn output<S: AsRef<OsStr>>(&self, args: &[S]) -> Result<Output, Failure> {
        self.command().args(args).output().map_err(|error| cannot_start(&error))
    }

    /// What git printed. Fails with git's own complaint.
    pub fn bytes<S: AsRef<OsStr>>(&self, args: &[S]) -> Result<Vec<u8>, Failure> {
        self.stdout_of(args, self.output(args)?)
    }

    /// As [`Self::bytes`], for a command that reads `input`.
    pub(crate) fn feed(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>, Failure> {
        let run = || {
            // A pipe would need a thread to fill it.
            let mut file = tempfile::tempfile()?;
            file.write_all(input).and_then(|()| file.rewind())?;
            self.command().args(args).stdin(file).output()
        };
        self.stdout_of(args, run().map_err(|error| cannot_start(&error))?)
    }

    fn stdout_of<S: AsRef<OsStr>>(&self, args: &[S], output: Output) -> Result<Vec<u8>, Failure> {
        if output.status.success() {
            return Ok(output.stdout);
        }
        let action = args.first().map(|arg| arg.as_ref().to_string_lossy()).unwrap_or_default();
        Err(Failure::new(
            Status::Error,
            format!("`git {action}` failed: {}", complaint(&output)),
            format!("put right what git reports in `{}`, and try again", self.folder.display()),
        ))
    }

    pub fn text<S: AsRef<OsStr>>(&self, args: &[S]) -> Result<String, Failure> {
        Ok(String::from_utf8_lossy(&self.bytes(args)?).trim_end().to_owned())
    }

    /// The paths that a command given `-z` printed.
    pub fn paths<S: AsRef<OsStr>>(&self, args: &[S]) -> Result<Vec<String>, Failure> {
        let listing = self.bytes(args)?;
        Ok(String::from_utf8_lossy(&listing).split_terminator('\0').map(str::to_owned).collect())
    }

    /// What git printed, or `None` if it answered with a failing exit code.
    pub fn query<S: AsRef<OsStr>>(&self, args: &[S]) -> Result<Option<String>, Failure> {
        let output = self.output(args)?;
        let text = || String::from_utf8_lossy(&output.stdout).trim_end().to_owned();
        Ok(output.status.success().then(text))
    }

    /// The commit that `revision` names, if any. Safe for a revision that the user typed.
    pub fn commit_id(&self, revision: &str) -> Result<Option<String>, Failure> {
        let revision = format!("{revision}^{{commit}}");
        self.query(&["rev-parse", "--verify", "--quiet", "--end-of-options", &revision])
    }

    /// The commit that a `--base` or `--changed` flag names.
    pub fn base_commit(&self, revision: &str) -> Result<String, Failure> {
        self.commit_id(revision)?.ok_or_else(|| {
            Failure::new(
                Status::Error,
                format!("`{revision}` is not a commit in `{}`", self.folder.display()),
                "name a branch, tag or commit; in a shallow clone, fetch it first",
            )
        })
    }

    pub fn is_ancestor(&self, earlier: &str, later: &str) -> Result<bool, Failure> {
        Ok(self.query(&["merge-base", "--is-ancestor", earlier, later])?.is_some())
    }

    /// Whether git can list this folder: it is in a work tree, and is not ignored there.
    pub(crate) fn sees_folder(&self) -> Result<bool, Failure> {
        let answer = self.query(&["rev-parse", "--is-inside-work-tree"]).ok().flatten();
        Ok(answer.as_deref() == Some("true") && self.query(&["check-ignore", "-q", "."])?.is_none())
    }

    /// Whether this folder is the top of a repository of its own.
    pub(crate) fn is_at_top(&self) -> bool {
        self.folder.join(".git").exists()
            && !self.folder.is_symlink()
            && self.query(&["rev-parse", "--show-cdup"]).ok().flatten().as_deref() == Some("")
    }

    /// Up to `most` bytes of a stored file.
    pub(crate) fn blob(&self, id: &str, most: u64) -> io::Result<Vec<u8>> {
        let mut command = self.command();
        command.args(["cat-file", "blob", id]).stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut child, mut bytes) = (command.spawn()?, Vec::new());
        // Closing the pipe ends git if there is more.
        let read = child.stdout.take().map(|pipe| pipe.take(most).read_to_end(&mut bytes));
        let is_whole = child.wait()?.success();
        read.transpose()?;
        if is_whole || bytes.len() as u64 == most {
            Ok(bytes)
        } else {
            Err(io::Error::other(format!("git lacks its contents, {id}")))
        }
    }
}

/// `args`, then exactly these paths, whatever wildcards their names hold.
pub fn with_paths(args: &[&str], paths: &[impl AsRef<str>]) -> Vec<String> {
    let args = args.iter().chain(&["--"]).map(|&arg| arg.to_owned());
    args.chain(paths.iter().map(|path| format!(":(literal){}", path.as_ref()))).collect()
}

/// What a failed git command, or its hook, had to say.
pub fn complaint(output: &Output) -> String {
    let streams = [&output.stderr, &output.stdout].map(|bytes| String::from_utf8_lossy(bytes));
    let said = format!("{}\n{}", streams[0].trim(), streams[1].trim());
    if said.trim().is_empty() { output.status.to_string() } else { said.trim().to_owned() }
}

pub(crate) fn cannot_start(error: &io::Error) -> Failure {
    let help = "install git and put it on PATH";
    Failure::new(Status::PreconditionFailed, format!("cannot run git: {error}"), help)
}
