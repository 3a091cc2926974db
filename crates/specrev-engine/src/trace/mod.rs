//! `trace`: acceptance criteria against the tests that really ran.

mod address;
mod claims;
pub(crate) mod criteria;
pub(crate) mod evidence;
mod execution;
mod matrix;
mod pins;
mod prove;
pub(crate) mod results;
pub(crate) mod runner;
mod settings;
pub(crate) mod shell;
mod suggest;
pub(crate) mod suite;
mod tracer;
pub(crate) mod tree;

use std::path::{Path, PathBuf};

use regex::Regex;
use serde::{Deserialize, Serialize};
use specrev_core::Dialect;

pub(crate) use self::evidence::Evidence;
pub use self::execution::Counts;
pub(crate) use self::execution::Plan;
pub use self::matrix::{Coverage, Row, TestEvidence, TestResult};
pub use self::settings::Flags;
pub(crate) use self::settings::Settings;
pub(crate) use self::suggest::with_sources;
pub use self::suggest::{Suggest, Suggestions};
pub(crate) use self::tracer::{Traced, Tracer};
use crate::config::{Config, ConfigChoice};
use crate::load::{self, Target};
use crate::run::Frontend;
use crate::{Failure, Report, Status};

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

pub fn run(options: &Options, frontend: &dyn Frontend) -> Result<Report<Detail>, Failure> {
    let tracer = open(options, frontend)?;
    let base = options
        .prove_against
        .as_deref()
        .map(|revision| prove::Base::find(&tracer, revision))
        .transpose()?;
    let mut traced = Traced::without_criteria(&tracer);
    if !tracer.criteria.is_empty() {
        let plan = tracer.plan()?;
        plan.announcement.iter().for_each(|line| frontend.announce(line));
        traced = tracer.trace(&plan, options.accept)?;
        if let Some(base) = base {
            frontend
                .announce(&format!("Running today's tests against the code at {}", base.revision));
            base.prove(&tracer, &plan, &mut traced)?;
        }
    }
    let mut report = Report::new("trace", status(traced.detail.passes()), traced.detail);
    report.findings = traced.findings;
    report.findings.extend(tracer.coverage_findings(&report.detail.coverage_map));
    tracer.complete(&mut report);
    report.detail.make_relative(&tracer.target.root);
    load::make_relative(&mut report, &tracer.target.root);
    Ok(report)
}

/// The criteria and their addresses. Nothing is run.
pub fn list(options: &Options, frontend: &dyn Frontend) -> Result<Report<Listing>, Failure> {
    let tracer = open(options, frontend)?;
    let listed = |criterion: &criteria::Criterion| Listed {
        id: criterion.id.clone(),
        criterion: criterion.text.clone(),
        file: tracer.target.shown(&criterion.location.file),
        line: criterion.location.line,
    };
    let criteria: Vec<_> = tracer.criteria.iter().map(listed).collect();
    let problems = Vec::from_iter(criteria.is_empty().then(|| tracer.no_criteria()));
    Ok(tracer.report("trace", status(problems.is_empty()), Listing { criteria, problems }))
}

/// Whether the last trace passed, and neither spec nor work tree has changed since.
pub fn verify(options: &Options, frontend: &dyn Frontend) -> Result<Report<Freshness>, Failure> {
    let tracer = open(options, frontend)?;
    let freshness = evidence::freshness(&tracer)?;
    Ok(tracer.report("trace", status(freshness.problems.is_empty()), freshness))
}

fn status(passes: bool) -> Status {
    if passes { Status::Pass } else { Status::Fail }
}

fn open(options: &Options, frontend: &dyn Frontend) -> Result<Tracer, Failure> {
    let target = load::resolve(options.spec.as_deref(), options.dialect)?;
    if let Some(line) = choice_of(&target) {
        frontend.announce(&line);
    }
    let config = Config::load(&target.root, &options.config)?;
    Tracer::new(target, config, &options.flags)
}

/// Says which spec was taken, if the user named none.
pub(crate) fn choice_of(target: &Target) -> Option<String> {
    (target.chosen != load::Chosen::Named).then(|| format!("Using {}", target.introduced()))
}

impl Detail {
    pub(crate) fn passes(&self) -> bool {
        let is_settled = |row: &Row| matches!(row.status, Coverage::Covered | Coverage::Exempt);
        self.problems.is_empty() && self.coverage_map.iter().all(is_settled)
    }

    /// Turns its paths from the project's to the user's.
    pub(crate) fn make_relative(&mut self, root: &Path) {
        let show = |path: &mut String| {
            if !path.is_empty() {
                *path = load::shown(&root.join(&path));
            }
        };
        for row in &mut self.coverage_map {
            row.test_file
                .iter_mut()
                .chain(row.tests.iter_mut().map(|test| &mut test.test_file))
                .for_each(show);
        }
        self.failed_tests.iter_mut().for_each(|test| show(&mut test.test_file));
        self.evidence.iter_mut().for_each(|evidence| show(&mut evidence.output_file));
    }
}

/// For patterns written in this crate's source, which its tests compile.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}
