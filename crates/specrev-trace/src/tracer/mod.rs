//! One spec's criteria, ready to be traced as often as need be.

pub mod evidence;
pub(crate) mod matrix;
pub(crate) mod prove;
pub(crate) mod traced;

use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::path::Path;
use std::thread;

use rayon::prelude::*;
use specrev_core::{Finding, ItemKind, Spec, assign_ids, hash};
use specrev_project::config::{Config, ConfigChoice, TraceTable};
use specrev_project::load::{self, Disk, Filter, Target};
use specrev_project::{Failure, Report, Status, files};

use self::matrix::{Coverage, Row};
use self::traced::{TraceDetail, Traced};
use crate::claims::{self, map::Map};
use crate::criteria::{self, Criterion, pins::Pins};
use crate::execution::settings::{Flags, settings};
use crate::execution::tree::{self, Tree};
use crate::execution::{Plan, runner};
use crate::suite::{Suite, evidence::MatchedTests};

pub struct Tracer {
    pub target: Target,
    pub config: Config,
    pub settings: TraceTable,
    pub spec: Spec,
    pub criteria: Vec<Criterion>,
    unused_exemptions: Vec<Finding>,
}

impl Tracer {
    /// The whole spec is traced, even if one file of it was named.
    pub fn load(target: Target, config: &ConfigChoice, flags: &Flags) -> Result<Self, Failure> {
        let config = Config::load(&target.root, config)?;
        let spec = target.load(&config)?;
        Ok(Self::of(target, config, flags, spec))
    }

    pub fn of(target: Target, config: Config, flags: &Flags, spec: Spec) -> Self {
        let settings = settings(&config.trace, flags, &target);
        let mut criteria = criteria::of(&spec, &settings.families);
        let unused_exemptions = criteria::exempt(&spec, &mut criteria);
        Self { target, config, settings, spec, criteria, unused_exemptions }
    }

    pub fn root(&self) -> &Path {
        &self.target.root
    }

    fn spec_hash(&self) -> String {
        self.hash_of_spec(|text| text.replace("\r\n", "\n"))
    }

    /// A record that has no `settings_hash` holds the hash of the spec with its line endings.
    fn has_spec_hash(&self, hash: &str) -> bool {
        self.spec_hash() == hash || self.hash_of_spec(str::to_owned) == hash
    }

    fn hash_of_spec(&self, text: fn(&str) -> String) -> String {
        let files = self.spec.documents().iter();
        let fields: Vec<String> =
            files.flat_map(|file| [file.path().to_owned(), text(file.source().text())]).collect();
        hash::of_fields(&fields.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// A hash of the settings that decide what is a criterion, and which tests count.
    fn settings_hash(&self) -> String {
        let TraceTable { families, assertions, trust_unread_tests, .. } = &self.settings;
        let settings =
            serde_json::json!([families, assertions, trust_unread_tests, self.config.ids.families]);
        hash::of_bytes(settings.to_string())[..16].to_owned()
    }

    /// What to tell the user about a spec that has no criteria.
    pub fn no_criteria(&self) -> String {
        let message =
            "the spec has no acceptance criteria; list them under a heading `Acceptance criteria`";
        let mut items = self.spec.items().iter().filter(|item| item.kind == ItemKind::Requirement);
        match items.find_map(|item| item.id.as_deref()?.rsplit_once('-')) {
            Some((family, _)) if !family.contains(char::is_lowercase) => {
                format!("{message}, or trace its requirements with `--family {family}`")
            }
            _ => message.to_owned(),
        }
    }

    pub fn plan(&self) -> Result<Plan, Failure> {
        let paths = tree::paths(self.root(), &[])?;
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
        // A later specrev's record must not be replaced.
        evidence::last(self)?;
        let (map, mut pins) = (Map::read(root)?, Pins::read(&self.target)?);
        let before = Tree::read(root, &plan.all_reports())?;
        // The sources and the other specs are read while the tests run.
        let (execution, suite, others) = thread::scope(|scope| {
            let execution = scope.spawn(|| plan.execute(root, |_| {}));
            let suite = Suite::read(root, &before.paths(), &self.settings.assertions);
            let others = self.other_specs();
            (execution.join().unwrap_or_else(|panic| resume_unwind(panic)), suite, others)
        });
        let (execution, others) = (execution?, others?);
        let after = Tree::read(root, &plan.all_reports())?;

        let cases = &execution.results.cases;
        let (matches, trusts_unread) =
            (&suite.matches(root, cases), self.settings.trust_unread_tests);
        let tests = MatchedTests { suite: &suite, cases, matches, trusts_unread };
        let (claimants, mut findings) =
            claims::find(&self.spec, &others, &self.criteria, tests, &map);
        findings.extend(self.unused_exemptions.iter().cloned());
        if accept {
            let claimed =
                self.criteria.iter().zip(&claimants).filter(|(_, claimants)| !claimants.is_empty());
            pins = Pins::accept(&self.target, claimed.map(|(criterion, _)| criterion))?;
        }
        let row = |(criterion, claimants)| {
            Row::new(criterion, tests.evidence_of(claimants), pins.earlier_text(criterion))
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
        let failed_tests = tests.failed();
        let is_unexplained = !problems.is_empty() && failed_tests.is_empty();
        let output_tail = if is_unexplained { execution.command.tail() } else { String::new() };
        let mut detail = TraceDetail {
            test_execution: execution.counts,
            coverage_map,
            problems,
            failed_tests,
            evidence: None,
            output_tail,
        };
        evidence::record(self, plan, &execution, &after, &mut detail)?;
        Ok(Traced { detail, findings, tests: tests.evidence_of(&tests.all()) })
    }

    /// The specs that could lay claim to the same addresses. One that cannot be read has none.
    fn other_specs(&self) -> Result<Vec<Spec>, Failure> {
        let found = load::search(&Disk::new(self.root()), "", None, &Filter::new(&self.config)?);
        let is_other =
            |other: &&Target| !other.files.iter().any(|file| self.target.files.contains(file));
        let others = found.targets.par_iter().filter(is_other);
        Ok(others.filter_map(|other| other.load(&self.config).ok()).collect())
    }

    /// A report on this spec, with the files that its findings point into.
    pub fn report<D>(
        &self,
        command: &str,
        status: Status,
        detail: D,
        findings: Vec<Finding>,
    ) -> Report<D> {
        let mut report = Report::new(command, status, detail);
        report.findings = findings;
        assign_ids(&mut report.findings);
        report.root = self.root().to_owned();
        report.specs = vec![self.target.summary(&self.spec)];
        // A finding about a withheld file quotes nothing, and that file is not to be shown.
        let places = report.findings.iter().map(|finding| &finding.location);
        let files: BTreeSet<_> =
            places.filter(|place| !place.quote.is_empty()).map(|place| &place.file).collect();
        report.sources =
            files.into_iter().filter_map(|file| files::read(self.root(), file).ok()).collect();
        report
    }
}
