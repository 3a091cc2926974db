//! `trace`: acceptance criteria against the tests that really ran. It calls no model.
//!
//! This crate serves the `specrev` program; its items are not a stable API.

mod address;
mod claims;
pub mod criteria;
pub mod evidence;
mod execution;
mod matrix;
mod pins;
mod prove;
pub mod results;
pub mod runner;
mod settings;
pub mod shell;
pub mod suite;
mod tracer;
pub mod tree;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use specrev_core::Dialect;
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::{self, Target};
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::{Failure, Report, Status};

pub use self::claims::map;
pub use self::evidence::Evidence;
pub use self::execution::{Counts, Plan};
pub use self::matrix::{Coverage, Row, TestEvidence, TestResult};
pub use self::settings::{Flags, settings};
pub use self::tracer::{Traced, Tracer};

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub spec: Option<PathBuf>,
    pub dialect: Option<Dialect>,
    pub config: ConfigChoice,
    pub flags: Flags,
    /// Pin each claim to its criterion's present text.
    pub accept: bool,
    /// Also run the tests against the code at this revision.
    pub prove_against: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Detail {
    pub test_execution: Counts,
    pub coverage_map: Vec<Row>,
    /// Everything but coverage that keeps the status from being `pass`.
    pub problems: Vec<String>,
    pub failed_tests: Vec<TestEvidence>,
    /// `None` if no test command was run.
    pub evidence: Option<Evidence>,
    /// How the command's output ended, when the results do not explain its failure.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output_tail: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Listing {
    pub criteria: Vec<Listed>,
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Listed {
    pub id: String,
    pub criterion: String,
    pub file: String,
    pub line: usize,
}

/// Whether a record still holds for the work tree.
#[derive(Debug, Clone, Serialize)]
pub struct Freshness {
    /// Why it does not.
    pub problems: Vec<String>,
    pub recorded_at: Option<String>,
}

pub fn run(options: &Options, announce: &dyn Fn(&str)) -> Result<Report<Detail>, Failure> {
    let tracer = open(options, announce)?;
    let base = options
        .prove_against
        .as_deref()
        .map(|revision| prove::Base::find(&tracer, revision))
        .transpose()?;
    let mut traced = Traced::without_criteria(&tracer);
    if !tracer.criteria.is_empty() {
        let plan = tracer.plan()?;
        plan.announcement.iter().for_each(|line| announce(line));
        traced = tracer.trace(&plan, options.accept)?;
        if let Some(base) = base {
            announce(&format!("Running today's tests against the code at {}", base.revision));
            base.prove(&tracer, &plan, &mut traced)?;
        }
    }
    let mut report = Report::new("trace", status(traced.detail.passes()), traced.detail);
    report.findings = traced.findings;
    report.findings.extend(tracer.coverage_findings(&report.detail.coverage_map));
    tracer.complete(&mut report);
    Ok(report)
}

/// The criteria and their addresses. Nothing is run.
pub fn list(options: &Options, announce: &dyn Fn(&str)) -> Result<Report<Listing>, Failure> {
    let tracer = open(options, announce)?;
    let listed = |criterion: &criteria::Criterion| Listed {
        id: criterion.id.clone(),
        criterion: criterion.text.clone(),
        file: criterion.location.file.clone(),
        line: criterion.location.line,
    };
    let criteria: Vec<_> = tracer.criteria.iter().map(listed).collect();
    let problems = Vec::from_iter(criteria.is_empty().then(|| tracer.no_criteria()));
    Ok(tracer.report("trace", status(problems.is_empty()), Listing { criteria, problems }))
}

/// Whether the last trace passed, and neither spec nor work tree has changed since.
pub fn verify(options: &Options, announce: &dyn Fn(&str)) -> Result<Report<Freshness>, Failure> {
    let tracer = open(options, announce)?;
    let freshness = evidence::freshness(&tracer)?;
    Ok(tracer.report("trace", status(freshness.problems.is_empty()), freshness))
}

fn status(passes: bool) -> Status {
    if passes { Status::Pass } else { Status::Fail }
}

fn open(options: &Options, announce: &dyn Fn(&str)) -> Result<Tracer, Failure> {
    let target = load::resolve(options.spec.as_deref(), options.dialect)?;
    if let Some(line) = choice_of(&target) {
        announce(&line);
    }
    let config = Config::load(&target.root, &options.config)?;
    Tracer::new(target, config, &options.flags)
}

/// Says which spec was taken, if the user named none.
pub fn choice_of(target: &Target) -> Option<String> {
    (target.chosen != load::Chosen::Named).then(|| format!("Using {}", target.introduced()))
}

impl Detail {
    pub fn passes(&self) -> bool {
        let is_settled = |row: &Row| matches!(row.status, Coverage::Covered | Coverage::Exempt);
        self.problems.is_empty() && self.coverage_map.iter().all(is_settled)
    }
}

impl HasPaths for Detail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        let mut paths: Vec<&mut String> = Vec::new();
        for row in &mut self.coverage_map {
            paths.extend(&mut row.test_file);
            paths.extend(row.tests.iter_mut().map(|test| &mut test.test_file));
        }
        paths.extend(self.failed_tests.iter_mut().map(|test| &mut test.test_file));
        paths.extend(self.evidence.iter_mut().map(|evidence| &mut evidence.output_file));
        // A test whose source was not found has no path.
        paths.into_iter().filter(|path| !path.is_empty()).for_each(visit);
    }
}

impl HasPaths for Listing {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.criteria.iter_mut().for_each(|listed| visit(&mut listed.file));
    }
}

impl HasPaths for Freshness {}
