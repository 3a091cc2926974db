//! A small edit gets a small review: one call that reads the change and the open findings.

use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::quote::Matcher;
use specrev_core::{Finding, Source, hash};
use specrev_project::Failure;
use specrev_project::codebase::Codebase;
use specrev_project::config::Config;
use specrev_project::load::Target;
use specrev_run::{Halt, Run};

use super::past::PastReview;
use super::{Options, readings};
use crate::judge::{Briefing, Claim, Code, RECHECK, REVIEWER, Recheck, SpecEdit};

/// The spec is read in full again once this share of it has changed since it last was.
const MOST_CHANGED_PERCENT: usize = 20;
/// How many earlier reviews are searched for the nearest text, which after an undo is not the last.
const REVIEWS_SEARCHED: usize = 10;

/// What a review's findings hold for. Stored in journals.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Coverage {
    /// A hash of all that was read and asked, apart from the spec's own text.
    basis: String,
    /// The bytes that have changed since the spec was read in full.
    changed: usize,
}

/// The earlier review that a small one builds on. Stored in journals.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Baseline {
    pub run: String,
    sources: Vec<Source>,
    /// The model's findings. The offline rules simply run again.
    findings: Vec<Finding>,
    dismissed: Vec<Finding>,
}

/// What this review will cover, and what it builds on if it can be a small one.
pub(super) fn plan(
    run: &mut Run<'_>,
    target: &Target,
    options: &Options,
    config: &Config,
    briefing: &Briefing,
) -> Result<(Option<Coverage>, Option<Baseline>), Failure> {
    let model = run.options().models.for_role(REVIEWER).map(|model| model.name.clone()).ok();
    // A run that began without this step goes on as the full review that it is.
    let may_be_small = !run.options().fresh && !options.thorough && !run.is_continued();
    run.step("coverage", || {
        if options.base.is_some() || !options.readings.is_empty() {
            return Ok((None, None));
        }
        let table = &config.review;
        let mut code = None;
        if options.extent.code && table.code != Some(false) {
            code = Some(
                Codebase::open(&target.root, &table.exclude)?
                    .without(|file| target.files.iter().any(|own| own == file))
                    .hash()?,
            );
        }
        let basis = json!([
            model,
            code,
            options.extent,
            table.sweep,
            briefing.focus,
            briefing.beside().collect::<Vec<_>>(),
            readings::all(&target.root, table, true)?,
        ]);
        let basis = hash::of_bytes(basis.to_string());
        let (changed, baseline) = match may_be_small.then(|| nearest(target, briefing, &basis)) {
            Some(Some((changed, baseline))) => (changed, Some(baseline)),
            _ => (0, None),
        };
        Ok((Some(Coverage { basis, changed }), baseline))
    })
}

/// The review whose text is nearest, and how much will have changed since a full reading.
fn nearest(target: &Target, briefing: &Briefing, basis: &str) -> Option<(usize, Baseline)> {
    let length: usize = briefing.sources.iter().map(|file| file.text().len()).sum();
    let candidate = |review: PastReview| {
        let mut outcome = review.outcome_of_whole()?;
        let coverage = outcome.coverage.filter(|coverage| coverage.basis == basis)?;
        let Briefing { sources, survey, .. } = review.briefing()?;
        let size = SpecEdit::between(&sources, &briefing.sources)?.size;
        for list in [&mut outcome.findings, &mut outcome.dismissed] {
            list.retain(|finding| survey.findings.iter().all(|offline| offline.id != finding.id));
        }
        let (run, findings, dismissed) =
            (review.run.id().to_owned(), outcome.findings, outcome.dismissed);
        Some((size, coverage.changed + size, Baseline { run, sources, findings, dismissed }))
    };
    let earlier = PastReview::of_spec(&target.root, &target.path).take(REVIEWS_SEARCHED);
    let (_, changed, baseline) = earlier
        .filter_map(candidate)
        .filter(|(_, changed, _)| changed * 100 <= length * MOST_CHANGED_PERCENT)
        .min_by_key(|(size, ..)| *size)?;
    // A text that was read in full is answered from that run's answers.
    (changed > 0).then_some((changed, baseline))
}

pub(super) struct SmallReview {
    pub baseline: Baseline,
    edit: SpecEdit,
}

#[derive(Default)]
pub(super) struct SmallResult {
    /// Each with the ID that it had.
    pub open: Vec<(String, Claim)>,
    pub fixed: Vec<String>,
    pub new: Vec<Claim>,
}

impl SmallReview {
    pub(super) fn new(baseline: Baseline, briefing: &Briefing) -> Option<Self> {
        Some(Self { edit: SpecEdit::between(&baseline.sources, &briefing.sources)?, baseline })
    }

    /// The spec's files with only their changed lines.
    pub(super) fn changed_text(&self, briefing: &Briefing) -> Vec<Source> {
        let changed = |file: &Source| {
            let lines = self.edit.written.iter().filter(|line| line.file == file.path());
            Source::new(file.path(), lines.map(|it| it.quote.clone() + "\n").collect::<String>())
        };
        briefing.sources.iter().map(changed).collect()
    }

    pub(super) fn ask(
        &self,
        run: &mut Run<'_>,
        briefing: &Briefing,
        code: &mut Code,
    ) -> Result<SmallResult, Halt> {
        let Self { baseline, edit } = self;
        let matcher = Matcher::new(briefing.quotable());
        let (mut result, mut asked) = (SmallResult::default(), Vec::new());
        let listed = baseline.findings.iter().map(|finding| (finding, edit.size == 0));
        for (finding, needs_no_ruling) in
            listed.chain(baseline.dismissed.iter().map(|it| (it, true)))
        {
            match Claim::from(finding).standing_in(&matcher) {
                Some(claim) if needs_no_ruling => result.open.push((finding.id.clone(), claim)),
                _ => asked.push(finding),
            }
        }
        if edit.size == 0 {
            return Ok(result);
        }
        let open: Vec<Claim> = asked.iter().map(|finding| Claim::from(*finding)).collect();
        let recheck =
            Recheck { before: &baseline.sources, briefing, edit, open: &open, has_leads: true };
        let rechecked = recheck.ask(run, RECHECK, code)?;
        for (finding, now) in asked.into_iter().zip(rechecked.still_open) {
            match now {
                Some(claim) => result.open.push((finding.id.clone(), claim)),
                None => result.fixed.push(finding.id.clone()),
            }
        }
        Ok(SmallResult { new: rechecked.new, ..result })
    }
}
