//! A review of a Hora version is Hora's stage 7. This sends each finding back to a stage or makes
//! it a question, and keeps the stage 7 table and the question log under `.hora/`.

mod file;
mod questions;
mod recorded;
mod route;
mod table;

use std::collections::HashMap;

use serde::Serialize;
use serde_json::json;
use specrev_core::{Finding, Hora, Severity, Spec, Stage, path};
use specrev_project::Failure;
use specrev_project::config::Config;
use specrev_project::load::Target;
use specrev_run::{Run, prompt};

use self::file::RecordFile;
use self::questions::QuestionLog;
use self::recorded::RecordedFinding;
pub(crate) use self::route::Routing;
use self::table::{RowResult, StageTable};
use crate::judge::{Briefing, Extras};

/// How stage 7 stands.
#[derive(Debug, Clone, Default, Serialize)]
pub struct StageReport {
    pub complete: bool,
    /// What keeps it from being complete.
    pub outstanding: Vec<String>,
    /// This review's findings that only a person can settle.
    pub questions: Vec<Question>,
    /// How many the whole log holds. They halt the build, not the review.
    pub open_blocking_questions: usize,
    /// The records that this review changed.
    pub written: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Question {
    /// The finding's ID.
    pub finding: String,
    /// Its number in the log. `None` if it is not there.
    pub number: Option<usize>,
    pub blocking: bool,
    pub category: Option<&'static str>,
}

/// What the export reads of a review's report.
pub(crate) struct FinishedReview<'a> {
    pub findings: &'a [Finding],
    pub dismissed: Vec<&'a Finding>,
    pub refuted: Vec<&'a Finding>,
    /// The [`Routing`] that the reviewer gave each of its findings, by the finding's ID.
    pub extras: &'a HashMap<String, Extras>,
    /// The readings that failed or were left out.
    pub missed_readings: Vec<&'a str>,
    /// Whether the review looked for the findings of a rule or a reading.
    pub has_checked: &'a dyn Fn(&str) -> bool,
    /// Whether a finding of medium or worse is unverified.
    pub has_unverified: bool,
    pub is_of_change: bool,
    pub may_write: bool,
}

pub(crate) struct StageSeven<'a> {
    target: &'a Target,
    spec: Spec,
    /// What the offline pass left open.
    notes: Vec<String>,
    text_hash: String,
}

pub(crate) fn applies_to(target: &Target) -> bool {
    target.dialect.name() == Hora::DIALECT
}

impl<'a> StageSeven<'a> {
    /// `None` if the spec is not Hora's.
    pub(crate) fn of(
        target: &'a Target,
        briefing: &Briefing,
        config: &Config,
    ) -> Result<Option<Self>, Failure> {
        if !applies_to(target) {
            return Ok(None);
        }
        let spec = target.parse(briefing.sources.clone(), &config.settings())?;
        let notes = briefing.survey.summary.notes.clone();
        Ok(Some(Self { target, spec, notes, text_hash: briefing.text_hash() }))
    }

    /// What is added to the task of these readings.
    pub(crate) fn guidance(&self, readings: &[&str]) -> Result<String, Failure> {
        let notes = &self.notes;
        let facts = json!({"readings": readings, "notes": notes, "categories": route::offered()});
        prompt::render(include_str!("../../../prompts/review/hora.md"), &facts)
    }

    /// The stage that must make the change: the one that the finding or the reviewer names, or else
    /// the one that writes the quoted section.
    pub(crate) fn stage_for(&self, finding: &Finding, extras: Option<&Extras>) -> Stage {
        let named = finding.owner.as_deref().and_then(Stage::owning);
        let named = named.or_else(|| Routing::read(extras).stage());
        named.unwrap_or_else(|| Hora::new(&self.spec).stage_of(&finding.location))
    }

    /// Brings the stage 7 table and the question log up to date, and says how the stage stands.
    pub(crate) fn export(
        &self,
        run: &mut Run<'_>,
        review: &FinishedReview<'_>,
    ) -> Result<StageReport, Failure> {
        let (hora, target) = (Hora::new(&self.spec), self.target);
        let may_write = review.may_write && hora.is_version();
        let read = |file: String| RecordFile::read(&target.root, file, hora.is_version());
        let [table_file, log_file] = run
            .step("hora-records", || Ok([read(hora.stages_file())?, read(hora.question_log())?]))?;
        let version = path::name(&target.path);
        let mut table = StageTable::read(table_file.text(), version);
        let mut log = QuestionLog::read(log_file.text(), version, hora.asks_in_japanese());

        // The findings that count come first, so that they have first choice of the rows.
        let counted = review.findings.iter().filter(|finding| finding.severity > Severity::Info);
        let mut findings: Vec<_> = counted.map(|finding| (finding, RowResult::Open)).collect();
        findings.extend(review.dismissed.iter().map(|&finding| (finding, RowResult::Dismissed)));
        findings.extend(review.refuted.iter().map(|&finding| (finding, RowResult::Refuted)));
        let text_hash = &self.text_hash[..8];
        let new: Vec<_> =
            findings.iter().map(|(finding, _)| RecordedFinding::of(finding, text_hash)).collect();
        let rows = recorded::pair(&new, &table.recorded_findings());
        let numbers_in_log = recorded::pair(&new, &log.recorded_findings());

        let mut questions = Vec::new();
        for (index, (finding, result)) in findings.into_iter().enumerate() {
            let (row, logged, recorded) = (rows[index], numbers_in_log[index], &new[index]);
            if result != RowResult::Open {
                if let Some(row) = row {
                    table.close(row, result);
                }
            } else if finding.question.is_none() {
                let stage = self.stage_for(finding, None).number().to_string();
                table.record(row, recorded, stage, RowResult::Open);
            } else {
                let question = Routing::read(review.extras.get(&finding.id)).question(finding);
                let mut number = logged;
                if logged.is_none() && !row.is_some_and(|row| table.is_answered(row)) {
                    let section = hora.section_id(&finding.location);
                    number = Some(log.append(finding, &question, section.as_deref(), recorded));
                }
                let destination = number.map(|number| format!("— (Q{number})"));
                table.record(row, recorded, destination.unwrap_or_default(), RowResult::Asked);
                let number = if may_write { number } else { logged };
                questions.push(Question { number, ..question });
            }
        }
        // A model's finding is fixed only if its reading ran on a changed spec and did not repeat it.
        let is_whole = !review.is_of_change && (target.named.is_none() || target.files.len() == 1);
        for (row, old) in table.recorded_findings() {
            let was_checked = recorded::is_offline(&old.rule)
                || old.text_hash != text_hash && (review.has_checked)(&old.rule);
            if is_whole && !rows.contains(&Some(row)) && was_checked {
                table.close(row, RowResult::Fixed);
            }
        }

        let outstanding = [outstanding(review, is_whole), table.outstanding()].concat();
        let open_blocking_questions = log.open_blocking();
        let mut written = Vec::new();
        // The log comes first, so that no row ever points to a question that is not there.
        for (key, old, text) in
            [("hora-questions", log_file, log.text()), ("hora-stages", table_file, table.text())]
        {
            if may_write && text != old.text() {
                run.effect(key, &old.file, |_| old.replace(&target.root, &text))?;
                written.push(old.file);
            }
        }
        let complete = outstanding.is_empty();
        Ok(StageReport { complete, outstanding, questions, open_blocking_questions, written })
    }
}

/// What keeps the stage from being complete, apart from its table.
fn outstanding(review: &FinishedReview<'_>, is_whole: bool) -> Vec<String> {
    let mut offline = review.findings.iter().filter(|it| recorded::is_offline(&it.rule));
    let missed = format!("not every reading has run ({})", review.missed_readings.join(", "));
    let reasons = [
        (offline.any(|it| it.severity >= Severity::Medium), "the offline pass is not clean"),
        (!review.missed_readings.is_empty(), &missed),
        (!is_whole, "only part of the version was reviewed"),
        (review.has_unverified, "a finding is unverified"),
    ];
    reasons.into_iter().filter(|(holds, _)| *holds).map(|(_, reason)| reason.to_owned()).collect()
}
