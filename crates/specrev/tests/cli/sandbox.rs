//! A project folder and a cleared environment, so that no key or git setting reaches a test.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Sandbox {
    _guard: TempDir,
    top: PathBuf,
    /// Whether reviews have their second reader. Most tests script only the first.
    pub sweeps: bool,
}

pub(crate) struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// An empty project outside git. Its PATH holds git and what [`Self::allow`] adds.
    pub(crate) fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let sandbox =
            Self { top: guard.path().canonicalize().unwrap(), _guard: guard, sweeps: false };
        for folder in ["project", "home", "bin"] {
            fs::create_dir(sandbox.outside(folder)).unwrap();
        }
        let identity = "[user]\nname = Test\nemail = test@example.invalid\n";
        fs::write(sandbox.outside("home/.gitconfig"), identity).unwrap();
        sandbox.allow("git");
        sandbox
    }

    /// A project whose first commit, on `main`, holds these files.
    pub(crate) fn repository(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        sandbox.git(&["init", "-q", "-b", "main"]);
        for (path, text) in files {
            sandbox.write(path, text);
        }
        sandbox.commit("Start");
        sandbox
    }

    /// Puts one of the machine's programs on the sandbox's PATH.
    pub(crate) fn allow(&self, program: &str) {
        let found = std::env::split_paths(&std::env::var_os("PATH").unwrap())
            .map(|folder| folder.join(program))
            .find(|path| path.is_file())
            .unwrap_or_else(|| panic!("the tests need `{program}` on PATH"));
        let link = self.outside("bin").join(program);
        if !link.exists() {
            std::os::unix::fs::symlink(found, link).unwrap();
        }
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.top.join("project").join(path)
    }

    /// A path beside the project, where `home` and `bin` are.
    pub(crate) fn outside(&self, path: &str) -> PathBuf {
        self.top.join(path)
    }

    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        write_creating_folders(&self.path(path), bytes.as_ref());
    }

    /// Copies a folder's files into the project, less what builds and runs have left there.
    pub(crate) fn copy_in(&self, folder: &Path) {
        let mut pending = vec![folder.to_owned()];
        while let Some(path) = pending.pop() {
            if path.is_file() {
                self.write(
                    path.strip_prefix(folder).unwrap().to_str().unwrap(),
                    fs::read(&path).unwrap(),
                );
            } else if !path.ends_with("target") && !path.ends_with(".specrev") {
                pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            }
        }
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    #[track_caller]
    pub(crate) fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "`{path}` lacks `{old}`");
        self.write(path, text.replace(old, new));
    }

    pub(crate) fn commit(&self, subject: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", subject]);
    }

    pub(crate) fn git(&self, args: &[&str]) -> String {
        let outcome = Outcome::of(self.command("git").args(args));
        assert_eq!(outcome.code, 0, "git {args:?}: {}", outcome.stderr);
        outcome.stdout.trim_end().to_owned()
    }

    /// The binary, ready to run in the project.
    pub(crate) fn specrev(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_specrev"));
        match args {
            ["review" | "revise", ..] | ["eval", "review" | "revise", ..] if !self.sweeps => {
                let (name, rest) = args.split_at(if args[0] == "eval" { 2 } else { 1 });
                command.args(name).arg("--no-sweep").args(rest)
            }
            _ => command.args(args),
        };
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.specrev(args))
    }

    pub(crate) fn run_json(&self, args: &[&str]) -> Outcome {
        Outcome::of(self.specrev(args).args(["--output-format", "json"]))
    }

    pub(crate) fn run_with_input(&self, args: &[&str], input: &str) -> Outcome {
        let mut command = self.specrev(args);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A command that fails early never reads its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child.wait_with_output().unwrap().into()
    }

    /// Answers one request of a run that waits for the host.
    pub(crate) fn answer(&self, waiting: &Value, id: &str, answer: impl ToString) -> Outcome {
        let args = ["answer", waiting["run"].as_str().unwrap(), id, "-", "--output-format", "json"];
        self.run_with_input(&args, &answer.to_string())
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", self.outside("bin"))
            .env("HOME", self.outside("home"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", &self.top)
            .current_dir(self.path(""))
            .stdin(Stdio::null());
        command
    }
}

pub(crate) fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

pub(crate) fn write_creating_folders(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

impl Outcome {
    pub(crate) fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }

    /// The JSON report, once its status and the exit code are as given.
    #[track_caller]
    pub(crate) fn ended(&self, status: &str, code: i32) -> Value {
        let report = self.json();
        let actual = (report["status"].as_str(), self.code);
        assert_eq!(actual, (Some(status), code), "{}\n{}", self.stdout, self.stderr);
        report
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}
