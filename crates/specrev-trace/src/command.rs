//! `trace`, `trace --list` and `trace --verify`, from their options to their reports.

use std::path::PathBuf;

use serde::Serialize;
use specrev_core::Dialect;
use specrev_project::config::ConfigChoice;
use specrev_project::load::{self, Target};
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::{Failure, Report, Status};

use crate::criteria::Criterion;
use crate::execution::settings::Flags;
use crate::tracer::Tracer;
use crate::tracer::evidence::{self, Freshness};
use crate::tracer::prove::OldCode;
use crate::tracer::traced::{TraceDetail, Traced};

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

#[derive(Debug, Clone, Serialize)]
pub struct Listing {
    pub criteria: Vec<ListedCriterion>,
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ListedCriterion {
    pub id: String,
    pub criterion: String,
    pub file: String,
    pub line: usize,
}

pub fn run(options: &Options, announce: &dyn Fn(&str)) -> Result<Report<TraceDetail>, Failure> {
    let tracer = open(options, announce)?;
    let revision = options.prove_against.as_deref();
    let old_code = revision.map(|revision| OldCode::find(&tracer, revision)).transpose()?;
    if tracer.criteria.is_empty() {
        let detail = TraceDetail { problems: vec![tracer.no_criteria()], ..TraceDetail::default() };
        return Ok(tracer.report("trace", Status::Fail, detail, Vec::new()));
    }
    let plan = tracer.plan()?;
    plan.announcement.iter().for_each(|line| announce(line));
    let mut traced = tracer.trace(&plan, options.accept)?;
    if let Some(old_code) = old_code {
        announce(&format!("Running today's tests against the code at {}", old_code.revision));
        old_code.prove(&tracer, &plan, &mut traced)?;
    }
    let Traced { detail, mut findings, .. } = traced;
    let rows = detail.coverage_map.iter().zip(&tracer.criteria);
    findings.extend(rows.filter_map(|(row, criterion)| row.finding(criterion)));
    Ok(tracer.report("trace", status(detail.passes()), detail, findings))
}

/// The criteria and their addresses. Nothing is run.
pub fn list(options: &Options, announce: &dyn Fn(&str)) -> Result<Report<Listing>, Failure> {
    let tracer = open(options, announce)?;
    let listed = |criterion: &Criterion| ListedCriterion {
        id: criterion.id.clone(),
        criterion: criterion.text.clone(),
        file: criterion.location.file.clone(),
        line: criterion.location.line,
    };
    let criteria: Vec<_> = tracer.criteria.iter().map(listed).collect();
    let problems = if criteria.is_empty() { vec![tracer.no_criteria()] } else { Vec::new() };
    Ok(tracer.report(
        "trace",
        status(problems.is_empty()),
        Listing { criteria, problems },
        Vec::new(),
    ))
}

/// Whether the last trace passed, and neither spec nor work tree has changed since.
pub fn verify(options: &Options, announce: &dyn Fn(&str)) -> Result<Report<Freshness>, Failure> {
    let tracer = open(options, announce)?;
    let freshness = evidence::freshness(&tracer)?;
    Ok(tracer.report("trace", status(freshness.problems.is_empty()), freshness, Vec::new()))
}

fn status(passes: bool) -> Status {
    if passes { Status::Pass } else { Status::Fail }
}

fn open(options: &Options, announce: &dyn Fn(&str)) -> Result<Tracer, Failure> {
    let target = load::resolve(options.spec.as_deref(), options.dialect)?;
    if let Some(line) = chosen_spec_notice(&target) {
        announce(&line);
    }
    Tracer::load(target, &options.config, &options.flags)
}

/// Says which spec was taken, if the user named none.
pub fn chosen_spec_notice(target: &Target) -> Option<String> {
    (target.chosen != load::Chosen::Named).then(|| format!("Using {}", target.introduced()))
}

impl HasPaths for Listing {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.criteria.iter_mut().for_each(|listed| visit(&mut listed.file));
    }
}
