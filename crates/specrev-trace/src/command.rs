//! `trace`, `trace --list` and `trace --verify`, from their options to their reports.

use std::path::PathBuf;

use serde::Serialize;
use specrev_core::{Dialect, Finding};
use specrev_project::config::ConfigChoice;
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::{Failure, Report, Status};

use crate::criteria::Criterion;
use crate::execution::settings::Flags;
use crate::tracer::evidence::{self, Freshness};
use crate::tracer::gaps::GapRules;
use crate::tracer::prove::OldCode;
use crate::tracer::run::trace_all;
use crate::tracer::selection::Selection;
use crate::tracer::traced::{TraceDetail, Traced};
use crate::tracer::{self, Tracer, criteria_of};

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Each is a spec, or a folder of specs.
    pub specs: Vec<PathBuf>,
    pub dialect: Option<Dialect>,
    pub config: ConfigChoice,
    pub flags: Flags,
    pub gaps: GapRules,
    /// Pin each claim to its criterion's present text.
    pub accept: bool,
    /// Also run the tests against the code at this revision.
    pub prove_against: Option<String>,
    /// Fail unless every criterion in scope is proven.
    pub require_proof: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Listing {
    pub criteria: Vec<ListedCriterion>,
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ListedCriterion {
    pub spec: String,
    pub id: String,
    pub criterion: String,
    pub file: String,
    pub line: usize,
}

impl Options {
    pub fn select(&self) -> Result<Selection, Failure> {
        Selection::of(&self.specs, self.dialect, &self.config, &self.flags)
    }

    fn open(&self, announce: &dyn Fn(&str)) -> Result<(Selection, Vec<Tracer>), Failure> {
        let selection = self.select()?;
        selection.notice().iter().for_each(|line| announce(line));
        let tracers = selection.load(&self.config, &self.flags)?;
        Ok((selection, tracers))
    }
}

pub fn run(options: &Options, announce: &dyn Fn(&str)) -> Result<Report<TraceDetail>, Failure> {
    let (selection, tracers) = options.open(announce)?;
    let revision = options.prove_against.as_deref();
    let old_code = revision.map(|revision| OldCode::find(&tracers, revision)).transpose()?;
    let problems = without_criteria(&tracers);
    if problems.len() == tracers.len() {
        let detail = TraceDetail { problems, ..TraceDetail::default() };
        return Ok(report(&tracers, Status::Fail, detail, Vec::new()));
    }
    let plan = tracers[0].plan()?;
    plan.notices().for_each(|line| announce(&line));
    let mut traced = trace_all(&tracers, &plan, options.accept, &options.gaps)?;
    if let Some(old_code) = old_code {
        let scope = old_code.prove(&tracers, &plan, &mut traced, announce)?;
        if options.require_proof {
            traced.detail.require_proof(&scope);
        }
    }
    let Traced { mut detail, mut findings, .. } = traced;
    detail.problems.extend(problems);
    detail.problems.extend(selection.deleted_specs(&tracers, options.accept)?);
    detail.without_criteria = selection.without_criteria;
    let rows = detail.coverage_map.iter().zip(criteria_of(&tracers));
    findings.extend(rows.filter_map(|(row, (_, criterion))| row.finding(criterion)));
    Ok(report(&tracers, detail.status(), detail, findings))
}

/// The criteria and their addresses. Nothing is run.
pub fn list(options: &Options, announce: &dyn Fn(&str)) -> Result<Report<Listing>, Failure> {
    let (_, tracers) = options.open(announce)?;
    let listed = |(tracer, criterion): (&Tracer, &Criterion)| ListedCriterion {
        spec: tracer.target.path.clone(),
        id: criterion.id.clone(),
        criterion: criterion.text.clone(),
        file: criterion.location.file.clone(),
        line: criterion.location.line,
    };
    let (criteria, mut problems) =
        (criteria_of(&tracers).map(listed).collect(), without_criteria(&tracers));
    let with_criteria = tracers.iter().filter(|tracer| !tracer.criteria.is_empty());
    problems.extend(with_criteria.flat_map(Tracer::unread_problems));
    Ok(report(&tracers, status(&problems), Listing { criteria, problems }, Vec::new()))
}

/// Whether the last trace passed, and neither spec nor work tree has changed since.
pub fn verify(options: &Options, announce: &dyn Fn(&str)) -> Result<Report<Freshness>, Failure> {
    let (selection, tracers) = options.open(announce)?;
    let mut freshness = evidence::freshness(&tracers, &options.gaps)?;
    freshness.problems.extend(selection.deleted_specs(&tracers, false)?);
    Ok(report(&tracers, status(&freshness.problems), freshness, Vec::new()))
}

/// A problem for each spec that has no criteria.
pub fn without_criteria(tracers: &[Tracer]) -> Vec<String> {
    let problem = |tracer: &Tracer| match tracers {
        [_] => tracer.no_criteria(),
        _ => format!("{}: {}", tracer.target.shown(&tracer.target.path), tracer.no_criteria()),
    };
    tracers.iter().filter(|tracer| tracer.criteria.is_empty()).map(problem).collect()
}

fn status(problems: &[String]) -> Status {
    if problems.is_empty() { Status::Pass } else { Status::Fail }
}

fn report<D>(tracers: &[Tracer], status: Status, detail: D, findings: Vec<Finding>) -> Report<D> {
    let specs = tracers.iter().map(Tracer::summary).collect();
    tracer::report(tracers[0].root(), specs, Report::new("trace", status, detail), findings)
}

impl HasPaths for Listing {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.criteria
            .iter_mut()
            .flat_map(|listed| [&mut listed.spec, &mut listed.file])
            .for_each(visit);
    }
}
