//! `--prove`: runs today's tests against earlier code, to see whether they can fail.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use specrev_core::{Finding, Severity, path};
use specrev_project::Failure;
use specrev_project::load::{Disk, Past};
use specrev_project::process::Git;
use specrev_project::snapshot::Change;

use super::matrix::Proof;
use super::traced::Traced;
use super::{Tracer, criteria_of};
use crate::criteria;
use crate::execution::copy::ProjectCopy;
use crate::execution::{Plan, Variation, tree};
use crate::suite::evidence::{MatchedTests, TestEvidence, TestResult};
use crate::suite::{Suite, is_test_path};

/// The commit that the tests are run against.
pub(crate) struct OldCode {
    revision: String,
    commit: String,
    /// The criteria that the specs had then, by spec and hash.
    criteria: HashSet<(String, String)>,
}

impl OldCode {
    pub(crate) fn find(tracers: &[Tracer], revision: &str) -> Result<Self, Failure> {
        let root = tracers[0].root();
        let commit = Git::at(root).base_commit(revision)?;
        let (disk, change) = (Disk::new(root), Change::since(root, &commit)?);
        let (past, mut criteria) = (Past::new(&disk, &change), HashSet::new());
        for Tracer { target, spec, config, settings, .. } in tracers {
            let now = spec.documents().iter().map(|file| file.source());
            let spec = target.parse(past.sources(target, now), &config.settings())?;
            let old = criteria::of(&spec, &settings.families).into_iter();
            criteria.extend(old.map(|criterion| (target.path.clone(), criterion.hash)));
        }
        Ok(Self { revision: revision.to_owned(), commit, criteria })
    }

    /// Gives each new criterion that has tests its proof. Returns the rows that were in scope.
    pub(crate) fn prove(
        &self,
        tracers: &[Tracer],
        plan: &Plan,
        traced: &mut Traced,
        announce: &dyn Fn(&str),
    ) -> Result<Vec<usize>, Failure> {
        let (criteria, revision) = (Vec::from_iter(criteria_of(tracers)), &self.revision);
        let is_new = |&at: &usize| {
            let (tracer, criterion) = criteria[at];
            !self.criteria.contains(&(tracer.target.path.clone(), criterion.hash.clone()))
        };
        let scope: Vec<usize> = traced.provable().filter(is_new).collect();
        let (rows, notes) = (&mut traced.detail.coverage_map, &mut traced.detail.notes);
        let tested: Vec<usize> =
            scope.iter().copied().filter(|&at| !rows[at].tests.is_empty()).collect();
        if tested.is_empty() {
            notes.push(if scope.is_empty() {
                format!("there was nothing to prove: no criterion is new or reworded since {revision}")
            } else {
                format!("there was nothing to prove: no test claims what is new or reworded since {revision}")
            });
            return Ok(scope);
        }
        announce(&format!("Running today's tests against the code at {revision}"));
        let old_results = self.results(&tracers[0], plan)?;
        for at in tested {
            let row = &mut rows[at];
            let old_result = |test: &TestEvidence| old_results.get(&test.id()).copied();
            // A test that fails today as well shows nothing about the change.
            let is_proof = |test: &TestEvidence| {
                test.result == TestResult::Passed && old_result(test) == Some(TestResult::Failed)
            };
            let passed = |test: &TestEvidence| {
                test.is_conditional
                    || matches!(
                        old_result(test),
                        Some(TestResult::Passed | TestResult::NoAssertion)
                    )
            };
            let proof = if row.tests.iter().any(is_proof) {
                Proof::Proven
            } else if row.tests.iter().all(passed) && !row.tests.iter().all(|it| it.is_conditional)
            {
                Proof::Unproven
            } else {
                Proof::Unknown
            };
            row.proof = Some(proof);
            if proof == Proof::Unproven {
                let message =
                    format!("the tests of `{}` pass on the code at {revision} too", row.id);
                let help =
                    "assert what the change brings about, unless the old code already met this";
                let place = criteria[at].1.location.clone();
                let finding = Finding::new("unproven-criterion", Severity::Medium, place, message);
                traced.findings.push(Finding { help: help.to_owned(), ..finding });
            }
        }
        Ok(scope)
    }

    /// What each of today's tests does on the old code, by its ID.
    fn results(
        &self,
        tracer: &Tracer,
        plan: &Plan,
    ) -> Result<HashMap<String, TestResult>, Failure> {
        let root = tracer.root();
        let (old, today) =
            (ProjectCopy::of_commit(root, &self.commit)?, tree::paths(root, &plan.all_reports())?);
        copy_tests(root, &old, &today, plan)?;
        old.borrow_packages(root, &today);
        let variation =
            Variation { variables: old.variables(plan, &today), ..Variation::default() };
        let cases = &plan.execute(&old.root, &today, &variation)?.cases;
        // Tests that share a file with the code were not copied, so they count only if that file is
        // unchanged.
        let is_todays =
            |file: &String| fs::read(old.root.join(file)).ok() == fs::read(root.join(file)).ok();
        let is_layout = |file: &String| matches!(path::name(file), "Cargo.toml" | "go.mod");
        let paths: Vec<_> =
            today.into_iter().filter(|file| is_layout(file) || is_todays(file)).collect();
        let suite = Suite::read(&old.root, &paths, &tracer.settings.assertions);
        let (matches, trusts_unread) =
            (&suite.matches(&old.root, cases), tracer.settings.trust_unread_tests);
        let tests = MatchedTests { suite: &suite, cases, matches, trusts_unread };
        let results = tests.evidence_of(&tests.all());
        Ok(results.into_iter().map(|test| (test.id(), test.result)).collect())
    }
}

/// Makes the tests in `old` today's, and adds the scripts and folders that run them if it has none.
fn copy_tests(
    root: &Path,
    old: &ProjectCopy,
    today: &[String],
    plan: &Plan,
) -> Result<(), Failure> {
    for file in tree::paths(&old.root, &[])?.iter().filter(|file| is_test_path(file)) {
        let file = old.root.join(file);
        fs::remove_file(&file).map_err(|error| Failure::io("remove", &file, &error))?;
    }
    let scripts = plan.script_files(root, today);
    let is_new_script = |file: &String| {
        let is_named =
            plan.command.split_whitespace().any(|word| word.trim_start_matches("./") == file);
        (is_named || scripts.contains(file)) && !old.root.join(file).exists()
    };
    for file in today.iter().filter(|file| is_test_path(file) || is_new_script(file)) {
        old.take(root, file)?;
    }
    for folder in plan.suites().iter().map(|suite| old.root.join(&suite.folder)) {
        fs::create_dir_all(&folder).map_err(|error| Failure::io("create", &folder, &error))?;
    }
    Ok(())
}
