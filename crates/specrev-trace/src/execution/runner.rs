//! The usual commands for a project's tests, from the manifests that it has.

use std::collections::BTreeSet;
use std::path::Path;

use specrev_core::path;
use specrev_project::config::SuiteTable;
use specrev_project::{Failure, Status};

use super::scripts::package;
use super::{Plan, shell};
use crate::suite::{Language, is_test_path};

const PYTHON_MARKERS: [&str; 6] =
    ["pytest.ini", "pyproject.toml", "conftest.py", "setup.cfg", "setup.py", "tox.ini"];
/// Stands for the marker of Python tests that have none.
const NO_MARKER: &str = "test_*.py";
/// A manifest below one of these is not that of a part of the project.
#[rustfmt::skip]
const ASIDES: &[&str] = &[
    "docs", "e2e", "example", "examples", "fixtures", "node_modules", "samples", "template", "templates",
    "test", "testdata", "tests", "third_party", "vendor",
];

/// A toolchain's usual commands, and the file that shows it is in use.
struct Toolchain {
    folder: String,
    marker: &'static str,
    test: String,
    build: Option<&'static str>,
    language: Language,
}

/// Every toolchain whose tests could be run in `folder`.
fn toolchains(root: &Path, folder: &str, paths: &[String]) -> Vec<Toolchain> {
    let has = |name: &str| paths.binary_search(&path::join(folder, name)).is_ok();
    let mut found = Vec::new();
    let mut add = |language, marker, test: &str, build| {
        if has(marker) {
            let (folder, test) = (folder.to_owned(), test.to_owned());
            found.push(Toolchain { folder, marker, test, build, language });
        }
    };
    let cargo = "cargo test --workspace --no-fail-fast";
    add(Language::Rust, "Cargo.toml", cargo, Some("cargo build --workspace"));
    add(Language::Go, "go.mod", "go test ./...", Some("go build ./..."));
    add(Language::Java, "pom.xml", "mvn --batch-mode test", Some("mvn --batch-mode test-compile"));
    if package_script(root, folder).is_some_and(|script| !script.contains("no test specified")) {
        let is_locked_by = |name: &str| {
            let mut folders = std::iter::once(folder).chain(path::ancestors(folder));
            folders.any(|above| paths.binary_search(&path::join(above, name)).is_ok())
        };
        let (test, build) = if is_locked_by("pnpm-lock.yaml") {
            ("pnpm test", "pnpm install --frozen-lockfile")
        } else if is_locked_by("yarn.lock") {
            ("yarn test", "yarn install")
        } else if has("package-lock.json") {
            ("npm test", "npm ci")
        } else {
            ("npm test", "npm install --no-package-lock")
        };
        add(Language::JavaScript, "package.json", test, Some(build));
    }
    if has_tests(Language::Python, folder, paths) {
        let in_folders = (!folder.is_empty()).then_some("requirements.txt");
        let marker = PYTHON_MARKERS.into_iter().chain(in_folders).find(|marker| has(marker));
        if marker.is_some() || found.is_empty() && folder.is_empty() {
            found.push(Toolchain {
                folder: folder.to_owned(),
                marker: marker.unwrap_or(NO_MARKER),
                test: format!("{} -m pytest", python_of(root, folder)),
                build: None,
                language: Language::Python,
            });
        }
    }
    found
}

/// The Python of the nearest virtual environment.
fn python_of(root: &Path, folder: &str) -> String {
    let up = "../".repeat(path::ancestors(folder).count());
    let installed = [".venv/bin/python".to_owned(), format!("{up}.venv/bin/python")];
    let python = installed.into_iter().find(|python| root.join(folder).join(python).exists());
    python.unwrap_or_else(|| "python3".to_owned())
}

fn is_behave_step(file: &str) -> bool {
    file.starts_with("features/steps/") && file.ends_with(".py")
}

/// Those that are taken only where the usual ones leave tests without a command.
fn lesser_toolchains(root: &Path, folder: &str, paths: &[String]) -> Vec<Toolchain> {
    let toolchain = |language, marker, test: &str| Toolchain {
        folder: folder.to_owned(),
        marker,
        test: test.to_owned(),
        build: None,
        language,
    };
    let mut found = Vec::new();
    if paths.binary_search(&path::join(folder, "gradlew")).is_ok() {
        // Gradle skips the tests whose results it has.
        found.push(toolchain(
            Language::Java,
            "gradlew",
            "./gradlew cleanTest test --no-build-cache",
        ));
    }
    if paths.iter().filter_map(|file| path::below(file, folder)).any(is_behave_step) {
        let test = format!("{} -m behave", python_of(root, folder));
        found.push(toolchain(Language::Gherkin, "features/steps", &test));
    }
    let package = package(root, folder);
    let guesses = [
        ("scripts", "test:unit", "npm run test:unit"),
        ("devDependencies", "vitest", "npx --no vitest run"),
        ("devDependencies", "jest", "npx --no jest"),
        ("devDependencies", "mocha", "npx --no mocha"),
        ("devDependencies", "@cucumber/cucumber", "npx --no cucumber-js"),
    ];
    if package_script(root, folder).is_none_or(|script| script.contains("no test specified"))
        && let Some((.., test)) =
            guesses.iter().find(|(table, key, _)| package[table][key].is_string())
    {
        found.push(toolchain(Language::JavaScript, "package.json", test));
    }
    found
}

fn has_tests(language: Language, folder: &str, paths: &[String]) -> bool {
    let inside = paths.iter().filter_map(|file| path::below(file, folder));
    // Rust's tests may be in any file.
    let mut own = inside.filter(|file| Language::of(file) == Some(language));
    let is_behaves = |file: &str| language == Language::Python && file.starts_with("features/");
    own.any(|file| language == Language::Rust || is_test_path(file) && !is_behaves(file))
}

/// The toolchains of the whole project that have tests, less those that an outer one runs.
fn all_toolchains(root: &Path, paths: &[String]) -> Vec<Toolchain> {
    let is_manifest = |file: &&String| {
        let name = path::name(file);
        PYTHON_MARKERS.contains(&name)
            || ["Cargo.toml", "go.mod", "pom.xml", "package.json", "requirements.txt", "gradlew"]
                .contains(&name)
    };
    let is_aside =
        |folder: &&str| folder.split('/').any(|it| it.starts_with('.') || ASIDES.contains(&it));
    let mut folders: Vec<&str> =
        paths.iter().filter(is_manifest).map(|it| path::parent(it)).collect();
    folders.retain(|folder| !is_aside(folder));
    folders.push("");
    folders.sort_unstable();
    folders.dedup();

    let mut found: Vec<Toolchain> = Vec::new();
    for folder in folders {
        let mut own = toolchains(root, folder, paths);
        own.extend(lesser_toolchains(root, folder, paths));
        for toolchain in own.into_iter().filter(|it| has_tests(it.language, folder, paths)) {
            let runs_it = |outer: &Toolchain| {
                outer.language == toolchain.language
                    && path::is_within(folder, &outer.folder)
                    && outer.reaches_below(root, paths)
            };
            if !found.iter().any(runs_it) {
                found.push(toolchain);
            }
        }
    }
    // Python's tests need no marker, unless they belong to a project in a folder.
    if found.iter().any(|it| it.language == Language::Python && it.marker != NO_MARKER) {
        found.retain(|it| it.marker != NO_MARKER);
    }
    found
}

impl Toolchain {
    /// Whether its command also runs the tests of the packages in its subfolders.
    fn reaches_below(&self, root: &Path, paths: &[String]) -> bool {
        match self.language {
            Language::Go | Language::Gherkin => false,
            Language::Python => self.marker != NO_MARKER,
            Language::JavaScript => {
                let pnpm = path::join(&self.folder, "pnpm-workspace.yaml");
                let has_workspaces = !package(root, &self.folder)["workspaces"].is_null()
                    || paths.binary_search(&pnpm).is_ok();
                has_workspaces && package_script(root, &self.folder).is_some()
            }
            Language::Rust | Language::Java => true,
        }
    }

    fn suite(self) -> SuiteTable {
        SuiteTable { folder: self.folder, command: self.test, ..SuiteTable::default() }
    }
}

/// A suite for each of the project's toolchains that has tests, or else for the first at its root.
pub fn suites(root: &Path, paths: &[String]) -> Vec<SuiteTable> {
    let mut found = all_toolchains(root, paths);
    if found.is_empty() {
        found.extend(toolchains(root, "", paths).into_iter().next());
    }
    found.into_iter().map(Toolchain::suite).collect()
}

/// The standard builds of the toolchains in the folders of a plan's suites, to be run at the root.
pub fn builds(root: &Path, plan: &Plan, paths: &[String]) -> Vec<String> {
    let folders: BTreeSet<&str> = plan.suites().iter().map(|suite| suite.folder.as_str()).collect();
    let found = folders.into_iter().flat_map(|folder| toolchains(root, folder, paths));
    found
        .filter_map(|toolchain| Some(shell::in_folder(&toolchain.folder, toolchain.build?)))
        .collect()
}

/// The suites as `specrev.toml` declares them.
pub fn as_toml(suites: &[SuiteTable]) -> String {
    let table = |SuiteTable { folder, command, .. }: &SuiteTable| {
        let [folder, command] =
            [if folder.is_empty() { "." } else { folder }, command].map(toml::Value::from);
        format!("[[trace.suites]]\nfolder = {folder}\ncommand = {command}\n")
    };
    suites.iter().map(table).collect::<Vec<_>>().join("\n")
}

/// The only toolchain at the root or, with none there, the only one of all, and what to announce.
/// With two, a run of one suite could be mistaken for a run of both.
pub(super) fn obvious(root: &Path, paths: &[String]) -> Result<(SuiteTable, String), Failure> {
    let (mut found, all) = (toolchains(root, "", paths), all_toolchains(root, paths));
    let others: Vec<_> = all
        .iter()
        .filter(|it| !it.folder.is_empty())
        .map(|it| format!("`{}`", it.folder))
        .collect();
    let mut aside = String::new();
    if found.is_empty() || found.len() > 1 && all.len() == 1 {
        found = all;
    } else if !others.is_empty() {
        aside = format!(
            ". There are tests with a command of their own in {}; `specrev init` declares every suite",
            others.join(", ")
        );
    }
    let message = match &found[..] {
        [Toolchain { folder, marker, test, .. }] => {
            let marker = path::join(folder, marker);
            let announcement =
                format!("No test command is set; running `{test}`, as there is a {marker}{aside}");
            return Ok((found.remove(0).suite(), announcement));
        }
        [] => "no test command is set, and none is obvious in this project".to_owned(),
        _ => {
            let commands: Vec<_> = found.iter().map(|one| format!("`{}`", one.test)).collect();
            format!("no test command is set, and several would do: {}", commands.join(", "))
        }
    };
    let mut help =
        "pass `--test-command`, or set `test-command` under `[trace]` in specrev.toml".to_owned();
    let suites = suites(root, paths);
    if suites.len() > 1 {
        help = format!(
            "run `specrev init`, or add this to specrev.toml; `--test-command` runs just one\n\n{}",
            as_toml(&suites).trim_end()
        );
    }
    Err(Failure::new(Status::PreconditionFailed, message, help))
}

pub fn package_script(root: &Path, folder: &str) -> Option<String> {
    Some(package(root, folder)["scripts"]["test"].as_str()?.to_owned())
}
