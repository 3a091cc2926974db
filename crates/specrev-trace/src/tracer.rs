//! One spec's criteria, ready to be traced as often as need be.

use std::collections::BTreeSet;
use std::path::Path;
use std::thread;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use specrev_core::{Finding, ItemKind, Spec, assign_ids, hash};
use specrev_project::config::{Config, TraceTable};
use specrev_project::load::{self, Disk, Filter, Target};
use specrev_project::{Failure, Report, Status, files};

use super::claims::map::Map;
use super::claims::{self, Claimant, Tests};
use super::criteria::{self, Criterion};
use super::results::Outcome;
use super::suite::Suite;
use super::tree::Tree;
use super::{Coverage, Detail, Flags, Plan, Row, TestEvidence, TestResult, evidence, pins, runner};

pub struct Tracer {
    pub target: Target,
    pub config: Config,
    pub settings: TraceTable,
    pub spec: Spec,
    pub criteria: Vec<Criterion>,
    unused_exemptions: Vec<Finding>,
}

/// What one run of the tests showed. Its paths are the project's.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Traced {
    pub detail: Detail,
    /// About claims and exemptions, not coverage.
    pub findings: Vec<Finding>,
    /// Every test, whether or not it claims anything.
    pub tests: Vec<TestEvidence>,
}

impl Traced {
    /// The test that a model named, if it ran, passed and asserts something.
    pub fn vet(&self, id: &str) -> Result<&TestEvidence, String> {
        let id = id.trim().trim_matches('`');
        let named = |test: &&TestEvidence| id.ends_with(&test.test_name) && test.id() == id;
        let worst =
            self.tests.iter().filter(named).max_by_key(|test| test.result != TestResult::Passed);
        match worst {
            Some(test) if test.result == TestResult::Passed => Ok(test),
            Some(test) => Err(format!("`{id}` {}", test.result)),
            None => Err(format!("there is no test `{id}`")),
        }
    }

    pub(super) fn without_criteria(tracer: &Tracer) -> Self {
        let detail = Detail { problems: vec![tracer.no_criteria()], ..Detail::default() };
        Self { detail, ..Self::default() }
    }
}

impl Tracer {
    /// The whole spec is traced, even if one file of it was named.
    pub fn new(target: Target, config: Config, flags: &Flags) -> Result<Self, Failure> {
        let spec = target.load(&config)?;
        Ok(Self::of(target, config, flags, spec))
    }

    pub fn of(target: Target, config: Config, flags: &Flags, spec: Spec) -> Self {
        let settings = super::settings(&config.trace, flags, &target);
        let mut criteria = criteria::of(&spec, &settings.families);
        let unused_exemptions = criteria::exempt(&spec, &mut criteria);
        Self { target, config, settings, spec, criteria, unused_exemptions }
    }

    pub fn root(&self) -> &Path {
        &self.target.root
    }

    pub fn spec_hash(&self) -> String {
        self.hash_of_spec(|text| text.replace("\r\n", "\n"))
    }

    /// A record that has no `settings_hash` holds the hash of the spec with its line endings.
    pub(super) fn has_spec_hash(&self, hash: &str) -> bool {
        self.spec_hash() == hash || self.hash_of_spec(str::to_owned) == hash
    }

    fn hash_of_spec(&self, text: fn(&str) -> String) -> String {
        let files = self.spec.documents().iter();
        let fields: Vec<String> =
            files.flat_map(|file| [file.path().to_owned(), text(file.source().text())]).collect();
        hash::of_fields(&fields.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Of the settings that decide what is a criterion, and which tests count.
    pub fn settings_hash(&self) -> String {
        let TraceTable { families, assertions, trust_unread_tests, .. } = &self.settings;
        let settings =
            serde_json::json!([families, assertions, trust_unread_tests, self.config.ids.families]);
        hash::of_bytes(settings.to_string())[..16].to_owned()
    }

    pub fn no_criteria(&self) -> String {
        let ids = self.spec.items().iter().filter(|item| item.kind == ItemKind::Requirement);
        let family = ids
            .filter_map(|item| item.id.as_deref()?.rsplit_once('-'))
            .map(|(family, _)| family)
            .next();
        let family = family.filter(|family| !family.contains(char::is_lowercase));
        let other_way =
            family.map(|family| format!(", or trace its requirements with `--family {family}`"));
        format!(
            "the spec has no acceptance criteria; list them under a heading `Acceptance criteria`{}",
            other_way.unwrap_or_default()
        )
    }

    pub fn plan(&self) -> Result<Plan, Failure> {
        let paths = super::tree::paths(self.root(), &[])?;
        if let Some(command) = &self.settings.test_command {
            return Ok(Plan::new(command.clone(), &self.settings, &paths));
        }
        let runner::Toolchain { marker, test, .. } = runner::obvious(self.root(), &paths)?;
        let announcement =
            format!("No test command is set; running `{test}`, as there is a {marker}");
        Ok(Plan { announcement: Some(announcement), ..Plan::new(test, &self.settings, &paths) })
    }

    /// Runs the tests and records the evidence. With `accept`, the claims are pinned anew.
    pub fn trace(&self, plan: &Plan, accept: bool) -> Result<Traced, Failure> {
        let root = self.root();
        evidence::require_replaceable(self)?;
        let (map, mut pins) = (Map::read(root)?, pins::Pins::read(&self.target)?);
        let before = Tree::read(root, &plan.all_reports())?;
        let paths = before.paths();
        let (execution, suite, others) = thread::scope(|scope| {
            let execution = scope.spawn(|| plan.execute(root, |_| {}));
            let suite = Suite::read(root, &paths, &self.settings.assertions);
            let others = self.other_specs();
            (
                execution.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                suite,
                others,
            )
        });
        let (execution, others) = (execution?, others?);
        let after = Tree::read(root, &plan.all_reports())?;

        let cases = &execution.results.cases;
        let tests = Tests { suite: &suite, cases, matches: &suite.matches(root, cases) };
        let (claimants, mut findings) =
            claims::find(&self.spec, &others, &self.criteria, tests, &map);
        findings.extend(self.unused_exemptions.iter().cloned());
        if accept {
            let claimed =
                self.criteria.iter().zip(&claimants).filter(|(_, claimants)| !claimants.is_empty());
            pins = pins::Pins::accept(&self.target, claimed.map(|(criterion, _)| criterion))?;
        }
        let trusts = self.settings.trust_unread_tests;
        let row = |(criterion, claimants)| {
            Row::new(criterion, tests.evidence_of(claimants, trusts), pins.earlier_text(criterion))
        };
        let coverage_map: Vec<Row> = self.criteria.iter().zip(&claimants).map(row).collect();

        let mut problems = execution.problems();
        if let Some(file) = before.first_change(&after)? {
            problems.push(format!(
                "`{}` changed while the tests ran; run them again, or have git ignore it if they write it",
                self.target.shown(&file)
            ));
        }
        if coverage_map.iter().all(|row| row.status == Coverage::Exempt) {
            problems.push("every criterion is exempt, so nothing is shown".to_owned());
        }
        let failed_tests = failed_tests(tests);
        let is_unexplained = !problems.is_empty() && failed_tests.is_empty();
        let output_tail = if is_unexplained { execution.ran.tail() } else { String::new() };
        let test_execution = execution.counts;
        let mut detail = Detail {
            test_execution,
            coverage_map,
            problems,
            failed_tests,
            evidence: None,
            output_tail,
        };
        evidence::record(self, plan, &execution, &after, &mut detail)?;
        Ok(Traced { detail, findings, tests: tests.evidence_of(&tests.all(), trusts) })
    }

    /// The specs that could lay claim to the same addresses. One that cannot be read has none.
    fn other_specs(&self) -> Result<Vec<Spec>, Failure> {
        let found = load::search(&Disk::new(self.root()), "", None, &Filter::new(&self.config)?);
        let is_other =
            |other: &&Target| !other.files.iter().any(|file| self.target.files.contains(file));
        Ok(found
            .targets
            .par_iter()
            .filter(is_other)
            .filter_map(|other| other.load(&self.config).ok())
            .collect())
    }

    pub(crate) fn coverage_findings(&self, rows: &[Row]) -> Vec<Finding> {
        rows.iter()
            .zip(&self.criteria)
            .filter_map(|(row, criterion)| row.finding(criterion))
            .collect()
    }

    /// Gives a report its spec, its findings' IDs and the files that they point into.
    pub fn complete<D>(&self, report: &mut Report<D>) {
        assign_ids(&mut report.findings);
        report.root = self.root().to_owned();
        report.specs = vec![self.target.summary(&self.spec)];
        // A finding about a withheld file quotes nothing, and that file is not to be shown.
        let places = report.findings.iter().map(|finding| &finding.location);
        let files: BTreeSet<_> =
            places.filter(|place| !place.quote.is_empty()).map(|place| &place.file).collect();
        report.sources =
            files.into_iter().filter_map(|file| files::read(self.root(), file).ok()).collect();
    }

    /// A report without findings.
    pub fn report<D>(&self, command: &str, status: Status, detail: D) -> Report<D> {
        let mut report = Report::new(command, status, detail);
        self.complete(&mut report);
        report
    }
}

fn failed_tests(tests: Tests) -> Vec<TestEvidence> {
    let failed =
        (0..tests.cases.len()).filter(|&case| tests.cases[case].outcome > Outcome::Skipped);
    let claimant = |case: usize| match tests.matches.tests[case][..] {
        [test] => Claimant::Test(test),
        _ => Claimant::Case(case),
    };
    tests.evidence_of(&failed.map(claimant).collect(), false)
}
