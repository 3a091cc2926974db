//! Reads, checks and fixes one spec.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use specrev_core::{Checked, Document, Finding, Source, Spec, check_against};

use super::fix::{self, Delivery};
use super::plan::{Plan, SpecToCheck};
use super::{Detail, FixMode, Options, Skipped, coverage};
use crate::load::{Overlay, Past};
use crate::{Failure, SpecSummary, Status};

#[derive(Default)]
pub(super) struct SpecResult {
    /// `None` if none of its files could be read.
    pub summary: Option<SpecSummary>,
    /// The files that were checked in full and are in focus.
    pub files: Vec<String>,
    pub findings: Vec<Finding>,
    pub fixable: Vec<String>,
    /// Only the files that findings point into, so that a large tree is never all in memory.
    pub sources: Vec<Source>,
    pub detail: Detail,
}

/// The project as it was at `--changed` and at `--base`.
pub(super) struct Pasts<'a> {
    pub changed: Option<Past<'a>>,
    pub base: Option<Past<'a>>,
}

/// A fault in specrev itself fails the run, but does not take the other specs' findings with it.
pub(super) fn check_or_explain(
    plan: &Plan,
    job: &SpecToCheck,
    options: &Options,
    pasts: &Pasts,
) -> SpecResult {
    catch_unwind(AssertUnwindSafe(|| check(plan, job, options, pasts))).unwrap_or_else(|_| {
        let message =
            format!("specrev failed while checking `{}`", job.target.shown(&job.target.path));
        let failure = Failure::new(
            Status::Error,
            message,
            "this is a bug; please report it, with the spec if you can",
        );
        SpecResult {
            detail: Detail { errors: vec![failure], ..Detail::default() },
            ..SpecResult::default()
        }
    })
}

fn check(plan: &Plan, job: &SpecToCheck, options: &Options, pasts: &Pasts) -> SpecResult {
    let mut outcome = SpecResult::default();
    let (spec, errors) = read(plan, job, options);
    // A spec that the change leaves alone is reported only for what the change breaks in it.
    let elsewhere = pasts.changed.as_ref().filter(|past| !past.touches(&job.target));
    if elsewhere.is_none() {
        outcome.detail.errors = errors;
    }
    let Some(mut spec) = spec else { return outcome };
    let base = pasts.base.as_ref().filter(|past| past.has_changed(&job.target));
    let base = base.and_then(|past| past.spec(&job.target, &spec, &plan.settings));
    // Findings in the records beside a spec are wanted when all of it is.
    let is_whole =
        job.target.named.is_none() && job.target.files.iter().all(|file| job.focus.contains(file));
    let run = |spec: &Spec| {
        let mut checked = check_against(
            spec,
            base.as_ref(),
            &Overlay { spec, below: &plan.disk },
            &plan.settings,
        );
        checked.findings.retain(|finding| {
            is_whole || finding.locations().any(|place| job.focus.contains(&place.file))
        });
        checked.fixes.retain(|fix| job.focus.contains(&fix.file));
        checked
    };
    let mut checked = run(&spec);
    if let Some(past) = elsewhere {
        if !checked.findings.is_empty() {
            let known = past.findings(&job.target, &spec, &plan.settings);
            checked.findings.retain(|finding| !known.contains(&finding.id));
        }
        if checked.findings.is_empty() {
            return outcome;
        }
        checked.fixes.clear();
        checked.suppressed = 0;
    } else if options.fix != FixMode::Offer
        && let Some(fixed) = fix::repeatedly(&job.target, &plan.settings, &spec, &checked, run)
    {
        match fix::deliver(&job.target, &spec, &fixed.spec, options) {
            Ok(Delivery::Diff(diff)) => {
                outcome.detail.fixed = fixed.count;
                outcome.detail.diff = Some(diff);
            }
            Ok(Delivery::Applied { input }) => {
                outcome.detail.fixed = fixed.count;
                outcome.detail.fixed_input = input;
                spec = fixed.spec;
                checked = fixed.checked;
            }
            Err(failure) => outcome.detail.errors.push(failure),
        }
    }
    let Checked { findings, fixes, suppressed, notes, milestones } = checked;
    let quoted: HashSet<&str> =
        findings.iter().flat_map(Finding::locations).map(|place| &*place.file).collect();
    let records = quoted.iter().filter(|file| job.target.files.iter().all(|own| own != *file));
    outcome
        .sources
        .extend(records.filter_map(|file| specrev_core::Project::source(&plan.disk, file)));
    for document in spec.documents() {
        if quoted.contains(document.path()) {
            outcome.sources.push(document.source().clone());
        }
        if job.focus.contains(document.path()) && elsewhere.is_none() {
            outcome.files.push(document.path().to_owned());
            if !document.has_known_language() {
                let reason = Skipped::WORDING;
                outcome.detail.skipped.push(Skipped { file: document.path().to_owned(), reason });
            }
        }
    }
    outcome.detail.suppressed = suppressed;
    if options.coverage {
        outcome.detail.coverage.extend(coverage::of(&job.target, &spec));
    }
    let fixable = fixes.into_iter().map(|fix| fix.finding).collect();
    let summary = Some(SpecSummary { notes, milestones, ..job.target.summary(&spec) });
    SpecResult { summary, findings, fixable, ..outcome }
}

/// As much of the spec as can be read, and why the rest cannot.
fn read(plan: &Plan, job: &SpecToCheck, options: &Options) -> (Option<Spec>, Vec<Failure>) {
    let target = &job.target;
    let mut documents = Vec::new();
    let mut errors = Vec::new();
    for file in &target.files {
        let document = match (&options.input, plan.disk.parsed(file)) {
            (Some((_, text)), _) if job.focus.contains(file) => {
                target.parse_file(Source::new(file, text))
            }
            // Fixes are made to the file as it is now.
            (_, Some(parsed)) if options.fix == FixMode::Offer => Ok(Document::clone(&parsed)),
            _ => plan.disk.read(file).and_then(|source| target.parse_file(source)),
        };
        match document {
            Ok(document) => documents.push(document),
            Err(failure) => errors.push(failure),
        }
    }
    let spec = (!documents.is_empty()).then(|| {
        Spec::from_documents(target.path.clone(), target.dialect, documents, &plan.settings)
    });
    (spec, errors)
}
