//! What a run of the gate has found so far, and the report that is built from it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use specrev_core::Finding;
use specrev_project::load::Target;
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::{Report, Status, files};
use specrev_trace::{TraceDetail, Traced, Tracer};

use super::change::{Diffs, SummarisedFile};
use super::reviewers::verdict::{Feedback, Verdict};
use crate::exports::wannabuild::{WannaBuild, handoff};

/// The gate's part of its report. `last.json` stores it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct GateDetail {
    /// The commit that the change is measured from.
    pub base: String,
    pub changed_files: Vec<String>,
    pub deleted_tests: Vec<String>,
    /// Changed files of which the reviewers were told only what they are.
    #[serde(default)]
    pub summarised: Vec<SummarisedFile>,
    /// What was rebuilt before the review.
    pub repairs: Vec<String>,
    /// What was tried when the tests could not run.
    pub attempts: Vec<SetupAttempt>,
    /// How many reviewers passed in each iteration of this run.
    pub pass_counts: Vec<usize>,
    /// This and the next two fields describe the last iteration.
    pub verdicts: Vec<Verdict>,
    #[serde(flatten)]
    pub feedback: Feedback,
    #[serde(flatten)]
    pub trace: TraceDetail,
    /// The folder that holds the verdicts.
    pub records: String,
    #[serde(default, rename = "override", skip_serializing_if = "Option::is_none")]
    pub override_reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handoff: Option<Value>,
    /// What the project's own tool needs beside this approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub still_needed: Option<String>,
}

/// One thing that was tried when the tests could not run. The acquisition log stores it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetupAttempt {
    pub need: String,
    pub tools_tried: Vec<String>,
    pub result: String,
    pub timestamp: String,
}

#[derive(Default)]
pub(super) struct Progress {
    pub base: String,
    pub repairs: Vec<String>,
    pub records: String,
    pub attempts: Vec<SetupAttempt>,
    pub earlier: Vec<Iteration>,
    pub latest: Iteration,
    /// The change that was last shown to the reviewers.
    pub diffs: Diffs,
    /// What was found by a run that stopped before its first iteration.
    pub offline_findings: Vec<Finding>,
    /// `None` if the run stopped before it read the spec.
    pub tracer: Option<Tracer>,
}

/// One run of the tests, and the review that follows it.
#[derive(Default)]
pub(super) struct Iteration {
    /// It counts the iterations of earlier runs too.
    pub number: usize,
    pub traced: Traced,
    /// Empty until the reviewers have answered, as are the findings.
    pub verdicts: Vec<Verdict>,
    pub findings: Vec<Finding>,
}

impl Iteration {
    pub(super) fn pass_count(&self) -> usize {
        self.verdicts.iter().filter(|verdict| verdict.passes()).count()
    }

    pub(super) fn feedback(&self) -> Feedback {
        Feedback::of(self.number, &self.verdicts)
    }
}

impl Progress {
    pub(super) fn begin_iteration(&mut self, number: usize, traced: Traced) {
        let next = Iteration { number, traced, ..Iteration::default() };
        self.earlier.push(std::mem::replace(&mut self.latest, next));
    }

    pub(super) fn detail(&self, target: &Target, status: Status) -> GateDetail {
        let iterations = self.earlier.iter().chain([&self.latest]);
        let reviewed = iterations.filter(|iteration| !iteration.verdicts.is_empty());
        let detail = GateDetail {
            base: self.base.clone(),
            changed_files: self.diffs.files(),
            deleted_tests: self.diffs.deleted_tests.clone(),
            summarised: self.diffs.summarised.clone(),
            repairs: self.repairs.clone(),
            attempts: self.attempts.clone(),
            pass_counts: reviewed.map(Iteration::pass_count).collect(),
            verdicts: self.latest.verdicts.clone(),
            feedback: self.latest.feedback(),
            trace: self.latest.traced.detail.clone(),
            records: self.records.clone(),
            ..GateDetail::default()
        };
        if status == Status::Approved { detail.with_handoff(target) } else { detail }
    }

    pub(super) fn report(self, target: &Target, status: Status) -> Report<GateDetail> {
        let detail = self.detail(target, status);
        let findings = [self.offline_findings, self.latest.findings].concat();
        if let Some(tracer) = self.tracer {
            return tracer.report("gate", status, detail, findings);
        }
        let mut report = Report::new("gate", status, detail);
        let source = |finding: &Finding| files::read(&target.root, &finding.location.file);
        report.sources = findings.iter().flat_map(source).collect();
        report.findings = findings;
        report
    }
}

impl GateDetail {
    /// Adds what an approved review hands to the ship phase.
    pub(super) fn with_handoff(self, target: &Target) -> Self {
        let iteration = self.feedback.iteration;
        let all_passed = self.verdicts.iter().all(Verdict::passes);
        Self {
            handoff: Some(handoff::to_ship(target, iteration, all_passed)),
            still_needed: WannaBuild::of(target).map(|project| project.still_needed(iteration)),
            ..self
        }
    }
}

impl HasPaths for GateDetail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        let issues = self.verdicts.iter_mut().flat_map(|verdict| &mut verdict.issues);
        let files = issues.filter_map(|issue| issue.file.as_mut()).chain(&mut self.changed_files);
        files.chain([&mut self.records]).filter(|path| !path.is_empty()).for_each(&mut *visit);
        self.summarised.iter_mut().for_each(|summarised| visit(&mut summarised.file));
        self.trace.visit_paths(visit);
        // The feedback is keyed by the issues' paths, so it is made again.
        self.feedback = Feedback::of(self.feedback.iteration, &self.verdicts);
    }
}
