//! `--prove`: runs today's tests against earlier code, to see whether they can fail.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::{env, fmt, fs};

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Severity, path};
use specrev_project::load::{Disk, Past};
use specrev_project::process::Git;
use specrev_project::snapshot::{self, Change};
use specrev_project::{Failure, files};

use super::Tracer;
use super::traced::Traced;
use crate::criteria;
use crate::execution::{Plan, tree};
use crate::suite::evidence::{MatchedTests, TestEvidence, TestResult};
use crate::suite::{Suite, is_test_path};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Proof {
    /// One of its tests ran and failed on the old code.
    Proven,
    /// All of them passed there.
    Unproven,
    /// They did not build there, or cannot be separated from the code.
    Unknown,
}

/// The commit that the tests are run against.
pub(crate) struct OldCode {
    pub revision: String,
    commit: String,
    /// The hashes of the criteria that the spec had then.
    criteria: HashSet<String>,
}

impl OldCode {
    pub(crate) fn find(tracer: &Tracer, revision: &str) -> Result<Self, Failure> {
        let commit = Git::at(tracer.root()).base_commit(revision)?;
        let (disk, change) = (Disk::new(tracer.root()), Change::since(tracer.root(), &commit)?);
        let now = tracer.spec.documents().iter().map(|file| file.source());
        let sources = Past::new(&disk, &change).sources(&tracer.target, now);
        let spec = tracer.target.parse(sources, &tracer.config.settings())?;
        let old = criteria::of(&spec, &tracer.settings.families);
        let criteria = old.into_iter().map(|criterion| criterion.hash).collect();
        Ok(Self { revision: revision.to_owned(), commit, criteria })
    }

    /// Gives each new criterion that has tests its proof.
    pub(crate) fn prove(
        &self,
        tracer: &Tracer,
        plan: &Plan,
        traced: &mut Traced,
    ) -> Result<(), Failure> {
        let rows = traced.detail.coverage_map.iter_mut().zip(&tracer.criteria);
        let new: Vec<_> = rows
            .filter(|(row, c)| !row.tests.is_empty() && !self.criteria.contains(&c.hash))
            .collect();
        if new.is_empty() {
            return Ok(());
        }
        let old_results = self.results(tracer, plan)?;
        for (row, criterion) in new {
            let old_result = |test: &TestEvidence| old_results.get(&test.id()).copied();
            // A test that fails today as well shows nothing about the change.
            let is_proof = |test: &TestEvidence| {
                test.result == TestResult::Passed && old_result(test) == Some(TestResult::Failed)
            };
            let passed = |test| {
                matches!(old_result(test), Some(TestResult::Passed | TestResult::NoAssertion))
            };
            let proof = if row.tests.iter().any(is_proof) {
                Proof::Proven
            } else if row.tests.iter().all(passed) {
                Proof::Unproven
            } else {
                Proof::Unknown
            };
            row.proof = Some(proof);
            if proof == Proof::Unproven {
                let message =
                    format!("the tests of `{}` pass on the code at {} too", row.id, self.revision);
                let help =
                    "assert what the change brings about, unless the old code already met this";
                let place = criterion.location.clone();
                let finding = Finding::new("unproven-criterion", Severity::Medium, place, message);
                traced.findings.push(Finding { help: help.to_owned(), ..finding });
            }
        }
        Ok(())
    }

    /// What each of today's tests does on the old code, by its ID.
    fn results(
        &self,
        tracer: &Tracer,
        plan: &Plan,
    ) -> Result<HashMap<String, TestResult>, Failure> {
        let scratch = files::scratch_folder()?;
        let old = snapshot::check_out(tracer.root(), &self.commit, scratch.path())?;
        let today = tree::paths(tracer.root(), &plan.all_reports())?;
        copy_tests(tracer.root(), &old, &today, &plan.command)?;
        let execution = plan.execute(&old, |command| {
            // An editable install and a shared build folder would both bring in today's code.
            let earlier = env::var_os("PYTHONPATH").unwrap_or_default();
            let folders =
                [old.join("src"), old.clone()].into_iter().chain(env::split_paths(&earlier));
            command.envs(env::join_paths(folders).map(|joined| ("PYTHONPATH", joined)));
            command.env("CARGO_TARGET_DIR", old.join("target"));
        })?;
        // Tests that share a file with the code were not copied, so they count only if that file is
        // unchanged.
        let is_todays = |file: &String| {
            fs::read(old.join(file)).ok() == fs::read(tracer.root().join(file)).ok()
        };
        let is_layout = |file: &String| matches!(path::name(file), "Cargo.toml" | "go.mod");
        let paths: Vec<_> =
            today.into_iter().filter(|file| is_layout(file) || is_todays(file)).collect();
        let suite = Suite::read(&old, &paths, &tracer.settings.assertions);
        let cases = &execution.results.cases;
        let (matches, trusts_unread) =
            (&suite.matches(&old, cases), tracer.settings.trust_unread_tests);
        let tests = MatchedTests { suite: &suite, cases, matches, trusts_unread };
        let results = tests.evidence_of(&tests.all());
        Ok(results.into_iter().map(|test| (test.id(), test.result)).collect())
    }
}

/// Makes the tests in `old` today's, and links the installed packages into it.
fn copy_tests(root: &Path, old: &Path, today: &[String], command: &str) -> Result<(), Failure> {
    for file in tree::paths(old, &[])?.iter().filter(|file| is_test_path(file)) {
        fs::remove_file(old.join(file))
            .map_err(|error| Failure::io("remove", &old.join(file), &error))?;
    }
    let is_new_script = |file: &str| {
        command.split_whitespace().any(|word| word.trim_start_matches("./") == file)
            && !old.join(file).exists()
    };
    for file in today.iter().filter(|file| is_test_path(file) || is_new_script(file)) {
        let (from, to) = (root.join(file), old.join(file));
        // A folder that was a link then could lead out of the copy.
        if from.is_file() && !path::ancestors(file).any(|folder| old.join(folder).is_symlink()) {
            let copied = fs::create_dir_all(old.join(path::parent(file)))
                .and_then(|()| fs::copy(&from, &to));
            copied.map_err(|error| Failure::io("copy", &from, &error))?;
        }
    }
    let packages = today.iter().filter(|file| path::name(file) == "package.json");
    for folder in packages.map(|file| path::join(path::parent(file), "node_modules")) {
        // Runners keep caches beside the packages, and those must land in the copy.
        let is_cache = |name: &str| name.starts_with(".vite") || name == ".cache";
        let entries = fs::read_dir(root.join(&folder)).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| !is_cache(&entry.file_name().to_string_lossy())) {
            link(&entry.path(), &old.join(&folder).join(entry.file_name()));
        }
    }
    link(&root.join(".venv"), &old.join(".venv"));
    Ok(())
}

/// If the link cannot be made, the tests do not run, and the result is `unknown`.
fn link(from: &Path, to: &Path) {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_dir as symlink;
    if from.exists() && to.parent().is_some_and(|folder| fs::create_dir_all(folder).is_ok()) {
        let _ = symlink(from, to);
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Proven => "proven",
            Self::Unproven => "unproven",
            Self::Unknown => "unknown",
        })
    }
}
