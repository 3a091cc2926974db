//! One workflow on one case, and what came of it. Nothing here sees a defect's label.
//!
//! Every type here is stored in the journal, so its fields keep their names.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use specrev_core::Source;
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::Target;
use specrev_project::snapshot::diff;
use specrev_project::{Failure, Report, Status, check};
use specrev_run::model::Model;
use specrev_run::{Halt, Nested, Run, Workflow};

use super::bare::Bare;
use super::case::Case;
use super::copy::CaseCopy;
use crate::judge::{Claim, Extent, REVIEWER};
use crate::review::{self, ReadingStatus, Review};
use crate::revise::{self, LoopKind, Revise};

/// What is being measured.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Subject {
    Check,
    Review {
        thorough: bool,
        readings: Vec<String>,
    },
    Bare,
    Revise {
        #[serde(rename = "loop")]
        kind: LoopKind,
        max_rounds: Option<u32>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub status: Status,
    pub error: Option<String>,
    /// In the order in which a user meets them.
    pub findings: Vec<Claim>,
    /// Refuted, dismissed or unverified. They earn nothing, but show where a defect was lost.
    pub set_aside: Vec<Claim>,
    pub unverified: usize,
    pub notes: Vec<String>,
    pub revision: Option<Revision>,
    /// The spec, if the judge is to say what the first findings are worth.
    #[serde(default)]
    pub spec: Vec<Source>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Revision {
    pub rounds: u32,
    pub growth_percent: i64,
    pub questions: Vec<String>,
    pub diff: String,
    pub sources: Vec<Source>,
}

impl Subject {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Review { thorough: false, .. } => "review",
            Self::Review { thorough: true, .. } => "review --thorough",
            Self::Bare => "bare",
            Self::Revise { .. } => "revise",
        }
    }

    pub(super) fn roles(&self) -> &'static [&'static str] {
        match self {
            Self::Check => &[],
            Self::Review { .. } | Self::Bare => &[REVIEWER],
            Self::Revise { .. } => &[REVIEWER, "author"],
        }
    }

    /// The most calls that one case can need after its first batch.
    pub(super) fn most_later_calls(&self) -> u64 {
        match self {
            Self::Check | Self::Bare => 0,
            Self::Review { thorough, .. } => 1 + u64::from(*thorough),
            Self::Revise { kind, max_rounds } => {
                let options =
                    revise::Options { kind: *kind, max_rounds: *max_rounds, ..Default::default() };
                (2 * u64::from(options.last_round())).saturating_sub(1)
            }
        }
    }

    /// `None` while it waits for answers.
    pub(super) fn attempt(
        &self,
        run: &mut Run<'_>,
        case: &Case,
        config: &ConfigChoice,
        extent: &Extent,
    ) -> Result<Option<Attempt>, Halt> {
        let is_host = run.options().models.for_role(REVIEWER).is_ok_and(Model::is_host);
        let opened = CaseCopy::of(run, case, is_host && extent.code && *self != Self::Check)
            .and_then(|copy| Ok((case.target_in(copy.path())?, copy)));
        let (target, copy) = match opened {
            Ok(opened) => opened,
            Err(failure) => return Ok(Some(Attempt::failed(failure))),
        };
        let is_rated = extent.context.is_some() && matches!(self, Self::Review { .. } | Self::Bare);
        let spec = if is_rated { target.read().unwrap_or_default() } else { Vec::new() };
        let attempt = self.run_on(run, &case.key(), target, config.clone(), extent.clone())?;
        if attempt.is_some() {
            copy.remove();
        }
        Ok(attempt.map(|attempt| Attempt { spec, ..attempt }))
    }

    fn run_on(
        &self,
        run: &mut Run<'_>,
        key: &str,
        target: Target,
        config: ConfigChoice,
        extent: Extent,
    ) -> Result<Option<Attempt>, Halt> {
        Ok(match self.clone() {
            Self::Check => Some(from_check(&target, &config).unwrap_or_else(Attempt::failed)),
            Self::Review { thorough, readings } => {
                let options =
                    review::Options { config, thorough, readings, extent, ..Default::default() };
                run_nested(run, key, &Review::of(target, options))?.map(from_review)
            }
            Self::Bare => {
                run_nested(run, key, &Bare { target, reads_code: extent.code })?.map(|report| {
                    let findings = report.detail.claims.clone();
                    let unverified =
                        findings.iter().filter(|claim| claim.places.is_empty()).count();
                    Attempt { findings, unverified, ..Attempt::of(&report) }
                })
            }
            Self::Revise { kind, max_rounds } => {
                let options = revise::Options {
                    config,
                    kind,
                    max_rounds,
                    dry_run: true,
                    extent,
                    ..Default::default()
                };
                let revise = Revise { target, options };
                let report = run_nested(run, key, &revise)?;
                report.map(|report| {
                    from_revise(&revise.target, report).unwrap_or_else(Attempt::failed)
                })
            }
        })
    }
}

impl Attempt {
    fn new(status: Status) -> Self {
        let (findings, set_aside, notes) = Default::default();
        Self {
            status,
            error: None,
            findings,
            set_aside,
            unverified: 0,
            notes,
            revision: None,
            spec: Vec::new(),
        }
    }

    fn of<Detail>(report: &Report<Detail>) -> Self {
        Self { error: report.error.clone(), ..Self::new(report.status) }
    }

    fn failed(failure: Failure) -> Self {
        Self { error: Some(failure.message), ..Self::new(failure.status) }
    }
}

/// `None` while the workflow waits for answers.
fn run_nested<W: Workflow>(
    run: &mut Run<'_>,
    key: &str,
    workflow: &W,
) -> Result<Option<Report<W::Detail>>, Halt> {
    Ok(match run.nest(key, workflow)? {
        Nested::Ended(report) => Some(*report),
        Nested::Paused => None,
    })
}

fn from_check(target: &Target, config: &ConfigChoice) -> Result<Attempt, Failure> {
    let offline = check::offline(target, target.read()?, &Config::load(&target.root, config)?)?;
    let mut findings: Vec<Claim> = offline.findings.iter().map(Claim::from).collect();
    findings.sort_by_key(|claim| Reverse(claim.severity));
    let status = if findings.is_empty() { Status::Clean } else { Status::Findings };
    Ok(Attempt { findings, ..Attempt::new(status) })
}

fn from_review(report: Report<review::Detail>) -> Attempt {
    let detail = &report.detail;
    let mut notes = detail.notes.clone();
    let failed = detail.readings.iter().filter(|reading| reading.status == ReadingStatus::Failed);
    notes.extend(failed.map(|reading| format!("The reading `{}` failed.", reading.name)));
    let mut set_aside = Vec::new();
    for aside in detail.refuted.iter().chain(&detail.dismissed) {
        let claim = Claim::from(&aside.finding);
        notes.push(format!("Set aside: \"{}\". {}", claim.message, aside.reason));
        set_aside.push(claim);
    }
    set_aside.extend(detail.unverified.iter().cloned());
    Attempt {
        findings: report.findings.iter().map(Claim::from).collect(),
        set_aside,
        unverified: detail.unverified.len(),
        notes,
        ..Attempt::of(&report)
    }
}

fn from_revise(target: &Target, report: Report<revise::Detail>) -> Result<Attempt, Failure> {
    let detail = &report.detail.ledger;
    let entries = [&detail.applied, &detail.disputed, &detail.stale, &detail.for_stakeholders];
    let mut raised: Vec<(u32, Claim)> =
        entries.into_iter().flatten().map(|entry| (entry.round, entry.claim.clone())).collect();
    for entry in &detail.questions {
        raised.extend(entry.claims.iter().map(|claim| (entry.round, claim.clone())));
    }
    raised.extend(report.findings.iter().map(|finding| (detail.rounds, Claim::from(finding))));
    raised.sort_by_key(|(round, claim)| (*round, Reverse(claim.severity)));
    let mut findings: Vec<Claim> = Vec::new();
    for (_, claim) in raised {
        let is_same = |it: &Claim| it.message == claim.message && it.problem == claim.problem;
        if !findings.iter().any(is_same) {
            findings.push(claim);
        }
    }

    let before = target.read()?;
    let sources: Vec<Source> = report.sources.iter().take(before.len()).cloned().collect();
    let change = |(old, new): (&Source, &Source)| diff::unified(old.path(), old.text(), new.text());
    let revision = Revision {
        rounds: detail.rounds,
        growth_percent: report.detail.saved.growth_percent,
        questions: detail.questions.iter().map(|entry| entry.question.question.clone()).collect(),
        diff: before.iter().zip(&sources).map(change).collect(),
        sources,
    };
    let mut attempt = Attempt {
        findings,
        unverified: detail.unverified.len(),
        notes: detail.notes.clone(),
        revision: Some(revision),
        ..Attempt::of(&report)
    };
    // A loop that stopped for growing too much has not failed, as what it saved can be judged.
    if attempt.status == Status::Budget {
        attempt.notes.extend(attempt.error.take());
    }
    Ok(attempt)
}
