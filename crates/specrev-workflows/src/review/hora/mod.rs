//! Hora's stage 7: what a review does besides, when the spec is a Hora version.

mod mark;
mod questions;
mod record;
mod route;
mod table;

use serde::Serialize;
use serde_json::json;
use specrev_core::{Finding, Hora, Severity, Spec, Stage, hash};
use specrev_project::config::Config;
use specrev_project::load::Target;
use specrev_project::{Failure, Report};
use specrev_run::{Run, prompt};

use self::mark::Sighting;
use self::questions::Log;
use self::record::Record;
use self::table::{Outcome, Table};
use super::{Detail, ReadingStatus, Review};
use crate::judge::{Briefing, Claim};

/// The fields that a reviewer's findings have in a Hora spec.
pub(super) const FIELDS: [&str; 2] = ["stage", "category"];

/// How stage 7 stands.
#[derive(Debug, Clone, Default, Serialize)]
pub struct StageReport {
    pub complete: bool,
    /// What keeps it from being complete.
    pub outstanding: Vec<String>,
    /// This review's findings that only a person can settle.
    pub questions: Vec<Question>,
    /// In the whole log. They halt the build, not the review.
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

pub(super) struct StageSeven {
    spec: Spec,
    notes: Vec<String>,
    questions: Vec<Question>,
}

pub(super) fn applies_to(target: &Target) -> bool {
    target.dialect.name() == Hora::DIALECT
}

impl StageSeven {
    pub(super) fn of(
        target: &Target,
        briefing: &Briefing,
        config: &Config,
    ) -> Result<Option<Self>, Failure> {
        let open = || {
            let spec = target.parse(briefing.sources.clone(), &config.settings())?;
            Ok(Self { spec, notes: briefing.survey.summary.notes.clone(), questions: Vec::new() })
        };
        applies_to(target).then(open).transpose()
    }

    /// What is added to the task of these readings.
    pub(super) fn guidance(&self, readings: &[&str]) -> Result<String, Failure> {
        let facts =
            json!({"readings": readings, "notes": self.notes, "categories": route::offered()});
        prompt::render(include_str!("../../../prompts/review/hora.md"), &facts)
    }

    /// Gives each finding a stage or makes it a question. The first findings are those of `claims`.
    pub(super) fn route(&mut self, findings: &mut [Finding], claims: &[Claim]) {
        let hora = Hora::new(&self.spec);
        let claims = claims.iter().map(Some).chain(std::iter::repeat(None));
        self.questions = findings
            .iter_mut()
            .zip(claims)
            .filter_map(|(finding, claim)| route::route(hora, finding, claim))
            .collect();
    }

    /// Brings the stage 7 table and the question log up to date, and says how the stage stands.
    pub(super) fn record(
        &self,
        run: &mut Run<'_>,
        review: &Review,
        briefing: &Briefing,
        report: &mut Report<Detail>,
    ) -> Result<(), Failure> {
        let (hora, target) = (Hora::new(&self.spec), &review.target);
        let may_write = !review.options.no_write && hora.is_version();
        let read = |file: String| Record::read(&target.root, file, hora.is_version());
        let [stages, log] = run
            .step("hora-records", || Ok([read(hora.stages_file())?, read(hora.question_log())?]))?;
        let version = specrev_core::path::name(&target.path);
        let (mut table, mut questions) = (
            Table::read(stages.text(), version),
            Log::read(log.text(), version, hora.asks_in_japanese()),
        );

        let detail = &report.detail;
        let texts: Vec<&str> = briefing.sources.iter().map(|source| source.text()).collect();
        let text_hash = &hash::of_fields(&texts)[..8];
        let is_whole =
            review.options.base.is_none() && (target.named.is_none() || target.files.len() == 1);
        let standing: Vec<&Finding> =
            report.findings.iter().filter(|finding| finding.severity > Severity::Info).collect();
        let dismissed = detail.dismissed.iter().map(|aside| (&aside.finding, Outcome::Dismissed));
        let aside: Vec<_> = dismissed
            .chain(detail.refuted.iter().map(|aside| (&aside.finding, Outcome::Refuted)))
            .collect();
        let all = standing.iter().copied().chain(aside.iter().map(|(finding, _)| *finding));
        let sightings: Vec<Sighting> =
            all.map(|finding| Sighting::of(finding, text_hash)).collect();
        let (rows, logged) = (
            mark::pair(&sightings, &table.sightings()),
            mark::pair(&sightings, &questions.sightings()),
        );

        let mut stage = StageReport::default();
        for (index, finding) in standing.iter().enumerate() {
            let is_answered = rows[index].is_some_and(|row| table.is_answered(row));
            let mut question =
                self.questions.iter().find(|question| question.finding == finding.id).cloned();
            let known = logged[index].map(|entry| questions.number(entry));
            let (destination, outcome) = match &mut question {
                _ if is_answered => (String::new(), Outcome::Open),
                Some(question) => {
                    let number = known.unwrap_or_else(|| {
                        questions.append(
                            finding,
                            question,
                            hora.section_id(&finding.location).as_deref(),
                            &sightings[index],
                        )
                    });
                    question.number = known.or(may_write.then_some(number));
                    (format!("— (Q{number})"), Outcome::Asked)
                }
                None => {
                    let stage = finding
                        .owner
                        .as_deref()
                        .and_then(Stage::owning)
                        .unwrap_or_else(|| hora.stage_of(&finding.location));
                    (stage.number().to_string(), Outcome::Open)
                }
            };
            stage.questions.extend(
                question.map(|question| Question { number: question.number.or(known), ..question }),
            );
            table.found(rows[index], &sightings[index], destination, outcome);
        }
        for (row, (_, outcome)) in rows[standing.len()..].iter().zip(aside) {
            row.iter().for_each(|&row| table.settle(row, outcome));
        }
        // Silence shows a fix only if the same question was put to a changed spec.
        for (row, old) in
            table.sightings().into_iter().filter(|(row, _)| is_whole && !rows.contains(&Some(*row)))
        {
            if old.is_offline() || old.text_hash != text_hash && detail.has_sought(&old.rule) {
                table.settle(row, Outcome::Fixed);
            }
        }

        stage.outstanding = outstanding(&standing, detail, is_whole);
        stage.outstanding.extend(table.outstanding());
        stage.complete = stage.outstanding.is_empty();
        stage.open_blocking_questions = questions.open_blocking();
        // The log comes first, so that no row ever points to a question that is not there.
        for (key, record, text) in
            [("hora-questions", &log, questions.text()), ("hora-stages", &stages, table.text())]
        {
            if may_write && text != record.text() {
                run.effect(key, &record.file, |_| record.replace(&target.root, &text))?;
                stage.written.push(record.file.clone());
            }
        }
        report.detail.hora = Some(stage);
        Ok(())
    }
}

/// What keeps the stage from being complete, apart from its table.
fn outstanding(standing: &[&Finding], detail: &Detail, is_whole: bool) -> Vec<String> {
    let is_offline = |finding: &&&Finding| {
        mark::is_offline(&finding.rule) && finding.severity >= Severity::Medium
    };
    let offline = standing.iter().filter(is_offline).count();
    let missed = detail.readings.iter().filter(|reading| reading.status != ReadingStatus::Ran);
    let missed: Vec<&str> = missed.map(|reading| reading.name.as_str()).collect();
    [
        (offline > 0).then(|| "the offline pass is not clean".to_owned()),
        (!missed.is_empty()).then(|| format!("not every reading has run ({})", missed.join(", "))),
        (!is_whole).then(|| "only part of the version was reviewed".to_owned()),
        detail.unverified.iter().any(Claim::matters).then(|| "a finding is unverified".to_owned()),
    ]
    .into_iter()
    .flatten()
    .collect()
}
