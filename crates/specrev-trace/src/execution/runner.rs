//! Which command runs a project's tests, and what each runner must be told to report every test.

use std::path::Path;

use serde_json::Value;
use specrev_project::{Failure, Status, files};

/// In a test command, stands for a file to which the runner is to write its report.
pub(crate) const REPORT_PLACEHOLDER: &str = "{junit}";

/// A command as it is run.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Invocation {
    pub script: String,
    /// Text to append to environment variables.
    pub additions: Vec<(&'static str, String)>,
    /// Whether the runner was told to write its report to the scratch file.
    pub writes_report: bool,
}

/// A toolchain's usual commands, and the file that shows it is in use.
pub struct Toolchain {
    pub marker: &'static str,
    pub test: String,
    pub build: Option<&'static str>,
}

/// Every toolchain whose tests could be run at `root`.
pub fn toolchains(root: &Path, paths: &[String]) -> Vec<Toolchain> {
    let has = |name: &str| paths.iter().any(|path| path == name);
    let mut found = Vec::new();
    let mut add = |marker, test: &str, build| {
        if has(marker) {
            found.push(Toolchain { marker, test: test.to_owned(), build });
        }
    };
    add("Cargo.toml", "cargo test --workspace --no-fail-fast", Some("cargo build --workspace"));
    add("go.mod", "go test ./...", Some("go build ./..."));
    add("pom.xml", "mvn --batch-mode test", Some("mvn --batch-mode test-compile"));
    if package_script(root).is_some_and(|script| !script.contains("no test specified")) {
        let (test, build) = if has("pnpm-lock.yaml") {
            ("pnpm test", "pnpm install --frozen-lockfile")
        } else if has("yarn.lock") {
            ("yarn test", "yarn install")
        } else if has("package-lock.json") {
            ("npm test", "npm ci")
        } else {
            ("npm test", "npm install --no-package-lock")
        };
        add("package.json", test, Some(build));
    }
    let is_python_test = |file: &String| file.ends_with(".py") && crate::suite::is_test_path(file);
    if paths.iter().any(is_python_test) {
        let markers =
            ["pytest.ini", "pyproject.toml", "conftest.py", "setup.cfg", "setup.py", "tox.ini"];
        let marker = markers.into_iter().find(|marker| has(marker));
        if marker.is_some() || found.is_empty() {
            let python =
                if root.join(".venv/bin/python").exists() { ".venv/bin/python" } else { "python3" };
            let marker = marker.unwrap_or("test_*.py");
            found.push(Toolchain { marker, test: format!("{python} -m pytest"), build: None });
        }
    }
    found
}

/// The project's only toolchain. With two, a run of one suite could be mistaken for a run of both.
pub(crate) fn obvious(root: &Path, paths: &[String]) -> Result<Toolchain, Failure> {
    let mut found = toolchains(root, paths);
    let message = match &found[..] {
        [_] => return Ok(found.remove(0)),
        [] => "no test command is set, and none is obvious in this project".to_owned(),
        _ => {
            let commands: Vec<_> = found.iter().map(|one| format!("`{}`", one.test)).collect();
            format!("no test command is set, and several would do: {}", commands.join(", "))
        }
    };
    let help = "pass `--test-command`, or set `test-command` under `[trace]` in specrev.toml";
    Err(Failure::new(Status::PreconditionFailed, message, help))
}

/// Where Maven puts its reports, if `command` runs it.
pub(crate) fn usual_reports(command: &str, paths: &[String]) -> Vec<String> {
    if !words(command).any(|word| matches!(word, "mvn" | "mvnw")) {
        return Vec::new();
    }
    let modules = paths.iter().filter_map(|file| file.strip_suffix("pom.xml"));
    modules.map(|module| format!("{module}target/surefire-reports")).collect()
}

/// Asks a runner that it recognises for a full report in `scratch`, unless the user arranged one.
pub(crate) fn invocation(
    root: &Path,
    command: &str,
    has_reports: bool,
    scratch: &Path,
) -> Result<Invocation, Failure> {
    let report = scratch.join("report").display().to_string();
    let mut invocation = Invocation { script: command.to_owned(), ..Invocation::default() };
    let is_package_test =
        ["npm test", "npm run test", "pnpm test", "yarn test"].iter().any(|start| {
            command.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        });
    let script =
        if is_package_test { package_script(root).unwrap_or_default() } else { String::new() };
    let whole = format!("{script} {command}");
    let runs = |program: &str| words(&whole).any(|word| word == program);
    // Flags can be appended only to a single command.
    let is_simple = !whole.contains(['|', ';', '>', '#', '\n']) && !command.contains('&');
    let needs_dashes = command.starts_with("npm ") && !words(command).any(|word| word == "--");
    let append =
        |flags: String| format!("{command}{} {flags}", if needs_dashes { " --" } else { "" });

    if whole.contains("go test") && !has_reports {
        invocation.additions.push(("GOFLAGS", "-json -count=1".to_owned()));
    }
    if command.contains(REPORT_PLACEHOLDER) {
        invocation.script = command.replace(REPORT_PLACEHOLDER, &quoted(&report));
    } else if has_reports || whole.contains("reporter") || whole.contains("--junit") {
        return Ok(invocation);
    } else if runs("pytest") {
        let flags = format!("--continue-on-collection-errors --junitxml={}", quoted(&report));
        invocation.additions.push(("PYTEST_ADDOPTS", flags));
    } else if runs("node") && runs("--test") {
        let reporter = scratch.join("reporter.mjs");
        files::write(&reporter, include_bytes!("node_reporter.mjs"))?;
        let (reporter, report) = (Value::from(reporter.display().to_string()), Value::from(report));
        let flags = format!(
            "--test-reporter=spec --test-reporter-destination=stdout \
             --test-reporter={reporter} --test-reporter-destination={report}"
        );
        invocation.additions.push(("NODE_OPTIONS", flags));
    } else if runs("vitest") && is_simple {
        let output = quoted(&report);
        invocation.script =
            append(format!("--reporter=default --reporter=junit --outputFile.junit={output}"));
    } else if runs("jest") && is_simple {
        invocation.script = append(format!("--json --outputFile={}", quoted(&report)));
    } else if runs("nextest") && is_simple && !runs("--") {
        let config = scratch.join("nextest.toml");
        let text = format!("[profile.default.junit]\npath = {}\n", Value::from(report));
        files::write(&config, text.as_bytes())?;
        let config = quoted(&format!("specrev:{}", config.display()));
        invocation.script = append(format!("--tool-config-file {config}"));
    } else {
        return Ok(invocation);
    }
    invocation.writes_report = true;
    Ok(invocation)
}

/// The command's words, with programs by their bare names.
fn words(command: &str) -> impl Iterator<Item = &str> {
    command.split_whitespace().map(specrev_core::path::name)
}

fn quoted(word: &str) -> String {
    match shlex::try_quote(word) {
        Ok(quoted) if !cfg!(windows) => quoted.into_owned(),
        _ => format!("\"{word}\""),
    }
}

pub fn package_script(root: &Path) -> Option<String> {
    let package: Value =
        serde_json::from_str(files::read(root, "package.json").ok()?.text()).ok()?;
    Some(package["scripts"]["test"].as_str()?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The script, then the names of the variables that are added to.
    fn run_as(command: &str, package_script: &str) -> String {
        let root = tempfile::tempdir().unwrap();
        let package = serde_json::json!({"scripts": {"test": package_script}});
        std::fs::write(root.path().join("package.json"), package.to_string()).unwrap();
        let found = invocation(root.path(), command, false, root.path()).unwrap();
        let script = found.script.replace(&root.path().display().to_string(), "…");
        found.additions.iter().fold(script, |text, (name, _)| format!("{text} +{name}"))
    }

    #[test]
    fn known_runners_are_asked_for_a_report() {
        assert_eq!(run_as("npm test", "jest"), "npm test -- --json --outputFile=…/report");
        assert_eq!(run_as("npm test -- a", "jest"), "npm test -- a --json --outputFile=…/report");
        assert_eq!(run_as("npm test", "node --test"), "npm test +NODE_OPTIONS");
        assert_eq!(run_as(".venv/bin/pytest -q", "jest"), ".venv/bin/pytest -q +PYTEST_ADDOPTS");
        assert_eq!(run_as("go test ./...", ""), "go test ./... +GOFLAGS");
    }

    #[test]
    fn a_users_own_arrangement_is_left_alone() {
        assert_eq!(run_as("pytest --junitxml={junit}", ""), "pytest --junitxml=…/report");
        assert_eq!(run_as("vitest --reporter=tap", ""), "vitest --reporter=tap");
        assert_eq!(run_as("jest | tee log", ""), "jest | tee log");
    }
}
