//! How a fix could keep tests from running: by a runner's settings in a file that holds other
//! things too, or in any way that shows only in the results.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use specrev_core::{hash, path};
use specrev_project::snapshot::Snapshot;
use specrev_project::{Failure, files};
use specrev_trace::{TestEvidence, TestResult};

/// A hash of the runner's settings in each such file, under the words that name it.
pub(super) fn hashes(root: &Path) -> Result<BTreeMap<String, String>, Failure> {
    let hashed = |file: String| {
        let settings: fn(&str) -> Option<String> = match path::name(&file) {
            "pyproject.toml" => pytest_table,
            "setup.cfg" => pytest_section,
            "conftest.py" => pytest_hooks,
            "package.json" => package_keys,
            _ => return None,
        };
        let settings = settings(files::read(root, &file).ok()?.text())?;
        Some((format!("the test settings in `{file}`"), hash::of_bytes(settings)))
    };
    Ok(Snapshot::work_tree(root)?.paths().into_iter().filter_map(hashed).collect())
}

fn pytest_table(text: &str) -> Option<String> {
    let table: toml::Table = text.parse().ok()?;
    Some(table.get("tool")?.get("pytest")?.to_string())
}

fn pytest_section(text: &str) -> Option<String> {
    let (_, section) = text.split_once("[tool:pytest]")?;
    Some(section.split("\n[").next()?.trim().to_owned())
}

/// A fix may add fixtures. A hook, and any code that it calls, can choose tests and their outcomes.
fn pytest_hooks(text: &str) -> Option<String> {
    let hooks = ["def pytest_", "pytest_plugins", "collect_ignore", "hookimpl"];
    hooks.iter().any(|hook| text.contains(hook)).then(|| text.to_owned())
}

fn package_keys(text: &str) -> Option<String> {
    let package: serde_json::Value = serde_json::from_str(text).ok()?;
    let settings: Vec<_> =
        ["jest", "mocha", "ava"].iter().filter_map(|key| package.get(key)).collect();
    (!settings.is_empty()).then(|| serde_json::json!(settings).to_string())
}

/// The tests that ran in an earlier iteration and do not run now. One that passed may be deleted
/// or renamed, which the reviewers see in the diff.
pub(crate) fn silenced<'a>(
    earlier: impl Iterator<Item = &'a TestEvidence>,
    now: &[TestEvidence],
) -> Vec<String> {
    let has_run =
        |test: &TestEvidence| !matches!(test.result, TestResult::Skipped | TestResult::NeverRan);
    let mut runs_now: HashMap<String, bool> = HashMap::new();
    for test in now {
        *runs_now.entry(test.id()).or_default() |= has_run(test);
    }
    let is_silenced = |test: &&TestEvidence| match runs_now.get(&test.id()) {
        Some(runs) => has_run(test) && !runs,
        // A file that could not be loaded is reported as one errored test, until it is mended.
        None => test.result == TestResult::Failed || test.result == TestResult::Unread,
    };
    let ids: BTreeSet<String> = earlier.filter(is_silenced).map(TestEvidence::id).collect();
    ids.into_iter().collect()
}
