//! Asks each runner behind a test command to report every test, and says which cannot be asked.
//!
//! The requests travel in the environment, so that they pass through any script on the way.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use specrev_core::path;
use specrev_project::{Failure, files};

use super::Plan;
use super::choice::Choice;
use super::scripts::Scripts;
use super::shell::{self, quoted};
use crate::suite::Language;

/// In a test command, stands for a file to which the runner is to write its report.
pub(crate) const REPORT_PLACEHOLDER: &str = "{junit}";

/// The runners whose results are read with nothing set, by the words that run them.
#[rustfmt::skip]
const READABLE: &[&[&str]] = &[
    &["pytest"], &["py.test"], &["jest"], &["jest.js"], &["vitest"], &["mocha"], &["playwright", "test"],
    &["react-scripts", "test"], &["--test"], &["go", "test"], &["cargo", "test"], &["nextest"], &["mvn"],
    &["mvnw"], &["gradle"], &["gradlew"], &["tape"], &["bats"], &["--tap"], &["cucumber-js"], &["behave"],
];

/// The others, each with what to do.
#[rustfmt::skip]
const UNREADABLE: &[(&[&str], &str)] = &[
    (&["cargo", "test", "--quiet"], "leave out `--quiet`"),
    (&["cargo", "test", "-q"], "leave out `-q`"),
    (&["docker", "run"], "have the runner write JUnit XML to a mounted folder, and name it in `junit`"),
    (&["docker", "exec"], "have the runner write JUnit XML to a mounted folder, and name it in `junit`"),
    (&["tox"], "run `tox -- --junitxml={junit}`, or add `PYTEST_ADDOPTS` to its `pass_env`"),
    (&["-m", "unittest"], "run the same tests with `python -m pytest`"),
    (&["manage.py", "test"], "run the same tests with pytest and pytest-django"),
    (&["gotestsum"], "add `--junitfile {junit}`"),
    (&["deno", "test"], "add `--junit-path={junit}`"),
    (&["godog"], "add `--format pretty,cucumber:{junit}`"),
    (&["ava"], "add `--tap`"),
    (&["cypress", "run"], "add `--reporter junit --reporter-options mochaFile=results/[hash].xml`, and set `junit = \"results\"`"),
    (&["dotnet", "test"], "add `--logger \"junit;LogFilePath={junit}\"`, from the package JunitXml.TestLogger"),
    (&["rspec"], "add `--format RspecJunitFormatter --out {junit}`"),
    (&["phpunit"], "add `--log-junit {junit}`"),
    (&["ctest"], "add `--output-junit {junit}`"),
    (&["bun", "test"], "add `--reporter=junit --reporter-outfile={junit}`"),
];

/// Why the results of a command that names no report may not be readable, and what to set.
pub(super) fn warning(command: &str, scripts: &Scripts) -> Option<String> {
    let is_readable = READABLE.iter().any(|words| scripts.runs(words));
    let unreadable = UNREADABLE.iter().find(|(words, _)| scripts.runs(words));
    let (runner, advice) = match unreadable {
        // A recipe file is taken whole, so what is in it beside a known runner may never run.
        Some((words, advice))
            if !scripts.runs(&["--tap"]) && (!is_readable || scripts.files.is_empty()) =>
        {
            (words.join(" "), *advice)
        }
        _ if scripts.runs(&["nextest"]) && !scripts.is_direct() => (
            "cargo nextest".to_owned(),
            "make it the whole command of a suite, or name its JUnit report in `junit`",
        ),
        _ if scripts.runs(&["behave"]) && !scripts.is_direct() => (
            "behave".to_owned(),
            "make it the whole command of a suite, or add `--junit --junit-directory {junit}`",
        ),
        _ if is_readable => return None,
        _ => {
            return Some(format!(
                "no test runner that specrev knows is seen behind `{command}`; unless it prints TAP, have it write JUnit XML to `{REPORT_PLACEHOLDER}`, or name its report with `--junit`"
            ));
        }
    };
    Some(format!("specrev cannot read the results of `{runner}` as `{command}` runs it; {advice}"))
}

/// Where Maven and Gradle put their reports, if they are run.
pub(super) fn usual_reports(scripts: &Scripts, folder: &str, paths: &[String]) -> Vec<String> {
    let runs = |programs: [&str; 2]| programs.iter().any(|program| scripts.runs(&[program]));
    let (is_maven, is_gradle) = (runs(["mvn", "mvnw"]), runs(["gradle", "gradlew"]));
    let reports_of = |file: &String| {
        let reports = match path::name(file) {
            "pom.xml" if is_maven => "target/surefire-reports",
            "build.gradle" | "build.gradle.kts" if is_gradle => "build/test-results/test",
            _ => return None,
        };
        path::is_within(file, folder).then(|| path::join(path::parent(file), reports))
    };
    paths.iter().filter_map(reports_of).collect()
}

/// A command as it is run.
#[derive(Debug, Default)]
pub(super) struct Invocation {
    script: String,
    variables: Vec<(&'static str, String)>,
    /// The files that stand for the placeholder.
    pub placeholders: Vec<PathBuf>,
    /// The files, and a folder of them, that runners were asked to write.
    pub requested: Vec<PathBuf>,
    scratch: PathBuf,
}

impl Invocation {
    /// `place` is the folder in which it runs. With a `choice`, other tests need not run.
    pub(super) fn of(
        suite: &Plan,
        scripts: &Scripts,
        place: &Path,
        scratch: &Path,
        choice: &Choice,
    ) -> Result<Self, Failure> {
        let mut invocation = Self { scratch: scratch.to_owned(), ..Self::default() };
        invocation.fill_in(&suite.command);
        let needs_reports = !suite.names_reports();
        // What a known runner starts in turn is the business of its tests.
        let is_known = scripts.is_direct() && READABLE.iter().any(|words| scripts.runs(words));
        let may_run =
            |programs: &[&str]| !is_known || programs.iter().any(|it| scripts.runs(&[it]));
        if needs_reports {
            invocation.requested.push(scratch.join("reports"));
            let folder = scratch.join("reports");
            files::create_folder(&folder)
                .map_err(|error| Failure::io("create", &folder, &error))?;
            if may_run(&["pytest", "py.test"]) {
                invocation.ask_pytest(choice);
                // A script's own `--junitxml` takes the place of ours.
                let own = scripts.values_of(&["--junitxml", "--junit-xml"]);
                invocation.requested.extend(own.map(|report| place.join(report)));
            }
            if may_run(&["go"]) {
                invocation.ask_go(scripts, choice)?;
            }
            let others = ["pytest", "go", "cargo", "mvn", "mvnw", "gradle", "gradlew"];
            if !is_known || !others.iter().any(|it| scripts.runs(&[it])) {
                invocation.ask_node(scripts, place, choice)?;
            }
        }
        if scripts.is_direct() {
            invocation.add_flags(scripts, needs_reports, choice)?;
        }
        Ok(invocation)
    }

    pub(super) fn command(&self, place: &Path) -> Command {
        let mut command = shell::command(place, &self.script);
        // These tell a runner that a test started it, which is so only if one started specrev.
        for name in ["PYTEST_CURRENT_TEST", "NODE_TEST_CONTEXT", "SPECREV_INSIDE_RUNNER"] {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    /// A placeholder that is written in the same way as an earlier one is a second report.
    fn fill_in(&mut self, command: &str) {
        let mut pieces = command.split(REPORT_PLACEHOLDER).peekable();
        let mut options: Vec<&str> = Vec::new();
        while let Some(piece) = pieces.next() {
            self.script += piece;
            if pieces.peek().is_none() {
                break;
            }
            let word = piece.split_whitespace().next_back().unwrap_or_default();
            let option = if word.ends_with('>') && !word.ends_with(">>") { ">" } else { word };
            if options.is_empty() || options.first() == Some(&option) {
                self.placeholders.push(self.scratch.join(format!("report{}", options.len())));
            }
            options.push(option);
            let report = self.placeholders.last().map(|file| file.display().to_string());
            self.script += &quoted(&report.unwrap_or_default());
        }
    }

    fn append_to(&mut self, name: &'static str, addition: &str) {
        let earlier = env::var(name).unwrap_or_default();
        self.variables.push((name, format!("{earlier} {addition}").trim_start().to_owned()));
    }

    fn ask_pytest(&mut self, choice: &Choice) {
        // pytest expands this variable where it is set, so one that a test starts writes elsewhere.
        let folder = if cfg!(windows) { "pytest" } else { "pytest$PYTEST_CURRENT_TEST" };
        let report = self.scratch.join(folder).join("report.xml");
        let mut flags = format!(
            "--continue-on-collection-errors --junitxml={}",
            quoted(&report.display().to_string())
        );
        if let Some(titles) = choice.titles(Language::Python) {
            flags += &format!(" -k {}", quoted(&titles.join(" or ")));
        }
        self.append_to("PYTEST_ADDOPTS", &flags);
        self.requested.push(report);
    }

    /// `GOFLAGS` would hide the user's own, and make `go list` print JSON too. So it serves only
    /// where `go` is not looked up by a shell.
    fn ask_go(&mut self, scripts: &Scripts, choice: &Choice) -> Result<(), Failure> {
        if scripts.contains("/go test") || cfg!(windows) && scripts.runs(&["go", "test"]) {
            self.append_to("GOFLAGS", "-json -count=1");
        }
        let only =
            choice.titles(Language::Go).map(|titles| format!("-run=^({})$", titles.join("|")));
        let flags = format!("-json -count=1 {}", only.as_deref().map(quoted).unwrap_or_default());
        let body = format!(
            r#"PATH=${{PATH%%"$here:"*}}${{PATH#*"$here:"}}
if [ "$1" = -C ]; then cd "$2" || exit; shift 2; fi
[ "$1" = test ] || exec go "$@"
shift
if [ "$1" = -C ]; then cd "$2" || exit; shift 2; fi
exec go test {flags} "$@""#
        );
        self.stand_in_for("go", &body)
    }

    fn ask_node(
        &mut self,
        scripts: &Scripts,
        place: &Path,
        choice: &Choice,
    ) -> Result<(), Failure> {
        let literal = |file: &Path| Value::from(file.display().to_string());
        let hook = self.scratch.join("hook.cjs");
        files::write(&hook, include_bytes!("node_hook.cjs"))?;
        let mut options = format!("--require {}", literal(&hook));
        if let Some(flags) = node_test_flags(scripts) {
            let reporter = self.scratch.join("reporter.mjs");
            files::write(&reporter, include_bytes!("node_reporter.mjs"))?;
            options += &format!(
                " --test-reporter={} --test-reporter-destination=stdout {flags}",
                literal(&reporter)
            );
        }
        let chosen = choice.file_names(Language::JavaScript);
        if !chosen.is_empty() {
            let titles = choice.titles(Language::JavaScript).unwrap_or_default();
            let chosen = json!({"files": chosen, "titles": titles}).to_string();
            files::write(&self.scratch.join("chosen.json"), chosen.as_bytes())?;
        }
        self.append_to("NODE_OPTIONS", options.trim_end());
        // These would replay an earlier run's output, and start no runner.
        for name in ["TURBO_FORCE", "NX_SKIP_NX_CACHE"] {
            self.variables.push((name, "true".to_owned()));
        }

        // A script that sets the variable takes ours away, so it is put back as Node starts.
        if cfg!(unix) && scripts.contains("NODE_OPTIONS=") {
            let asked = shell::command(place, "node -p process.execPath");
            let node = shell::run(asked, Vec::new(), Duration::from_secs(30))?;
            if node.complaint.is_none() {
                let node = node.output.lines().next_back().unwrap_or_default();
                let (ours, node) = (quoted(options.trim_end()), quoted(node));
                let body = format!(
                    "case $NODE_OPTIONS in *{ours}*) ;; *) export NODE_OPTIONS=\"$NODE_OPTIONS \"{ours} ;; esac\nexec {node} \"$@\""
                );
                self.stand_in_for("node", &body)?;
            }
        }
        Ok(())
    }

    /// Puts a shell script before an installed program on the PATH. It knows its folder as `$here`.
    fn stand_in_for(&mut self, program: &str, body: &str) -> Result<(), Failure> {
        let search_path = env::var("PATH").unwrap_or_default();
        let is_installed = env::split_paths(&search_path).any(|it| it.join(program).is_file());
        if !cfg!(unix) || !is_installed {
            return Ok(());
        }
        let folder = self.scratch.join(format!("{program}-bin"));
        let (file, here) = (folder.join(program), folder.display().to_string());
        files::write(&file, format!("#!/bin/sh\nhere={}\n{body}\n", quoted(&here)).as_bytes())?;
        #[cfg(unix)]
        std::fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .map_err(|error| Failure::io("write", &file, &error))?;
        let earlier = self.variables.iter().rfind(|(name, _)| *name == "PATH");
        let rest = earlier.map_or(search_path, |(_, value)| value.clone());
        self.variables.push(("PATH", format!("{here}:{rest}")));
        Ok(())
    }

    /// For the runners that take nothing from the environment.
    fn add_flags(
        &mut self,
        scripts: &Scripts,
        needs_reports: bool,
        choice: &Choice,
    ) -> Result<(), Failure> {
        let has_dashes = scripts.runs(&["--"]);
        let titles = choice.titles(Language::Rust).unwrap_or_default();
        let titles = titles.into_iter().map(quoted).collect::<Vec<_>>().join(" ");
        let classes = choice.file_names(Language::Java).join(",").replace(".java", "");
        if scripts.runs(&["nextest"]) && needs_reports && !has_dashes {
            let report = self.scratch.join("nextest.xml");
            let config = self.scratch.join("nextest.toml");
            let text = format!(
                "[profile.default.junit]\npath = {}\n",
                Value::from(report.display().to_string())
            );
            files::write(&config, text.as_bytes())?;
            let config = quoted(&format!("specrev:{}", config.display()));
            self.script += format!(" --tool-config-file {config} {titles}").trim_end();
            self.requested.push(report);
        } else if scripts.runs(&["behave"]) && needs_reports {
            let folder = self.scratch.join("reports").display().to_string();
            self.script += &format!(" --junit --junit-directory {}", quoted(&folder));
        } else if scripts.runs(&["cargo", "test"]) && !titles.is_empty() {
            self.script += &format!("{} {titles}", if has_dashes { "" } else { " --" });
        } else if (scripts.runs(&["mvn"]) || scripts.runs(&["mvnw"])) && !classes.is_empty() {
            let only = quoted(&format!("-Dtest={classes}"));
            self.script += &format!(" {only} -Dsurefire.failIfNoSpecifiedTests=false");
        }
        Ok(())
    }
}

/// What must follow our reporter for `node --test`, which wants a destination for every reporter.
/// `None` if it is not run, prints results that are read anyway, or is run in different ways.
fn node_test_flags(scripts: &Scripts) -> Option<&'static str> {
    let flags_for = |words: Vec<&str>| {
        let count = |flag| words.iter().filter(|word| **word == flag).count();
        match (count("--test-reporter"), count("--test-reporter-destination")) {
            _ if words.contains(&"tap") => None,
            (0, _) => Some("--test-reporter=spec --test-reporter-destination=stdout"),
            (1, 0) => Some("--test-reporter-destination=stdout"),
            _ => Some(""),
        }
    };
    let is_node_test = |words: &Vec<&str>| words.contains(&"--test") && !words.contains(&"cargo");
    let mut all = scripts.commands().filter(is_node_test).map(flags_for);
    let first = all.next()?;
    if all.all(|flags| flags == first) { first } else { None }
}
