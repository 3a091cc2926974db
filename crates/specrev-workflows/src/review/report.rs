//! The fields that `review` adds to a report, as JSON shows them, and the status that they imply.

use serde::Serialize;
use specrev_core::{Finding, Location, Rule, Severity};
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::{Report, Status};
use specrev_run::{RunInfo, RunReport, Workflow};

use super::{ReadingOutcome, ReadingStatus, Review, Since, StageReport};
use crate::judge::sweep::SLIP;
use crate::judge::{Claim, WhatWasRead};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Detail {
    pub readings: Vec<ReadingOutcome>,
    /// How many parts the spec was read in. More than one if it was too long for the model.
    pub parts: usize,
    #[serde(flatten)]
    pub read: WhatWasRead,
    pub unverified: Vec<Claim>,
    pub refuted: Vec<SetAside>,
    pub dismissed: Vec<SetAside>,
    /// How this differs from the last review of the spec, if there was one.
    pub since_last: Option<Since>,
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hora: Option<StageReport>,
    /// For a small review, the run whose findings it took up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builds_on: Option<String>,
    /// If the run has several specs, how each came out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reviews: Vec<SpecOutcome>,
}

#[derive(Debug, Clone, Serialize)]
pub struct SpecOutcome {
    pub spec: String,
    pub status: Status,
    /// The IDs of its findings.
    pub findings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builds_on: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hora: Option<StageReport>,
}

/// The report where `--changed` finds no spec.
pub fn nothing_changed(since: &str) -> RunReport<Detail> {
    let notes = vec![format!("No spec has changed since `{since}`.")];
    Report::new(Review::COMMAND, Status::Clean, Detail { notes, ..Detail::default() })
        .with_run(RunInfo::default())
}

/// A finding that does not count, and why.
#[derive(Debug, Clone, Serialize)]
pub struct SetAside {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: String,
    /// The words that refute it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refuted_by: Vec<Location>,
}

impl Detail {
    /// Whether this review looked for what was once found under this rule. A finding that names no
    /// reading may have come from any.
    pub(super) fn has_checked(&self, rule: &str) -> bool {
        match self.readings.iter().find(|reading| reading.name == rule) {
            Some(reading) => reading.ran(),
            None if [super::readings::CODE, SLIP].contains(&rule) => false,
            None => Rule::named(rule).is_some() || self.readings.iter().all(ReadingOutcome::ran),
        }
    }

    /// Whether a finding that matters may have been missed.
    pub(super) fn is_in_doubt(&self) -> bool {
        self.unverified.iter().any(Claim::matters)
            || self.readings.iter().any(|reading| reading.status == ReadingStatus::Failed)
    }

    /// The review's status and exit code.
    pub(super) fn status(&self, findings: &[Finding], fail_on: Severity) -> (Status, u8) {
        if findings.iter().any(|finding| finding.severity >= fail_on) {
            (Status::Findings, 1)
        } else if self.is_in_doubt() {
            (Status::Inconclusive, Status::Inconclusive.exit_code())
        } else if findings.is_empty() {
            (Status::Clean, 0)
        } else {
            (Status::Findings, 0)
        }
    }
}

impl HasPaths for Detail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.read.visit_paths(visit);
        for aside in self.refuted.iter_mut().chain(&mut self.dismissed) {
            aside.finding.visit_paths(visit);
            aside.refuted_by.iter_mut().for_each(|place| visit(&mut place.file));
        }
        if let Some(since) = &mut self.since_last {
            since.fixed.visit_paths(visit);
            since.not_repeated.visit_paths(visit);
        }
        self.reviews.iter_mut().for_each(|review| visit(&mut review.spec));
        let stages = self.reviews.iter_mut().flat_map(|it| &mut it.hora).chain(&mut self.hora);
        stages.flat_map(|stage| &mut stage.written).for_each(visit);
    }
}
