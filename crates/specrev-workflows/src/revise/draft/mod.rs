//! The spec with this round's edits, which reach the disk only when the round is saved.

pub(super) mod review_note;
mod section;

use specrev_core::quote::Matcher;
use specrev_core::{Finding, Location, Severity, Source};
use specrev_project::Failure;
use specrev_project::config::Config;
use specrev_run::Run;

use self::section::Section;
use super::{Revise, own_prompt};
use crate::judge::dismissal::{ActiveDismissals, Dismissals};
use crate::judge::{Briefing, Claim, OfflinePass, assign_claim_ids};

pub(super) struct Draft<'a> {
    pub revise: &'a Revise,
    pub config: Config,
    pub briefing: Briefing,
    pub section: Option<Section>,
    /// The first prompt that the author was sent, for the report of what went with the spec.
    pub shown_to_author: Option<String>,
    dismissals: Dismissals,
}

impl<'a> Draft<'a> {
    /// Also checks `--section` and `--reviewer-prompt`, so that a mistake in them costs no call.
    pub(super) fn new(
        run: &mut Run<'_>,
        revise: &'a Revise,
        config: Config,
        briefing: Briefing,
    ) -> Result<Self, Failure> {
        let Revise { target, options } = revise;
        let editable = briefing.sources.iter().filter(|source| target.is_editable(source.path()));
        let section =
            options.section.as_deref().map(|title| Section::find(title, editable)).transpose()?;
        if let Some(template) = &options.reviewer_prompt {
            own_prompt::validate(template)?;
        }
        let dismissals = run.step("dismissals", || Dismissals::read(&target.root, &target.path))?;
        Ok(Self { revise, config, briefing, section, shown_to_author: None, dismissals })
    }

    pub(super) fn sources(&self) -> &[Source] {
        &self.briefing.sources
    }

    pub(super) fn matcher(&self) -> Matcher<'_> {
        Matcher::new(self.briefing.quotable())
    }

    /// Takes a new text, and runs the offline rules over it.
    pub(super) fn set(
        &mut self,
        run: &mut Run<'_>,
        key: &str,
        new: &[Source],
    ) -> Result<(), Failure> {
        if new != self.sources() {
            let survey = || OfflinePass::of(&self.revise.target, new, &self.config);
            self.briefing.survey = run.step(&format!("{key}-survey"), survey)?;
            self.briefing.sources = new.to_vec();
        }
        Ok(())
    }

    /// Whether a place is within the files and the section that may be edited.
    pub(super) fn may_change(&self, place: &Location) -> bool {
        self.revise.target.is_editable(&place.file)
            && self.section.as_ref().is_none_or(|section| section.holds(place, self.sources()))
    }

    pub(super) fn dismissed(&self) -> ActiveDismissals<'_> {
        self.dismissals.over(&self.briefing)
    }

    /// Why the run leaves a claim alone, if it does. Only an offline finding has an `id`.
    pub(super) fn why_skip(
        &self,
        id: &str,
        claim: &Claim,
        dismissed: &ActiveDismissals<'_>,
    ) -> Option<&str> {
        if !claim.places.is_empty() && !claim.places.iter().any(|place| self.may_change(place)) {
            Some("lies outside what may be changed")
        } else if dismissed.reason(id, claim).is_some() {
            Some("was dismissed")
        } else {
            None
        }
    }

    /// The high offline findings, which keep a run from being clean.
    pub(super) fn offline_highs(&self) -> Vec<&Finding> {
        let dismissed = self.dismissed();
        let counts = |finding: &&Finding| {
            finding.severity >= Severity::High
                && self.why_skip(&finding.id, &Claim::from(*finding), &dismissed).is_none()
        };
        self.briefing.survey.findings.iter().filter(counts).collect()
    }

    /// The claims whose places are still in the text, and the high offline findings, worst first.
    pub(super) fn findings(&self, claims: &[Claim]) -> Vec<Finding> {
        let matcher = self.matcher();
        let mut findings: Vec<Finding> =
            claims.iter().filter_map(|claim| claim.carried_into(&matcher).to_finding()).collect();
        assign_claim_ids(&mut findings);
        findings.extend(self.offline_highs().into_iter().cloned());
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        findings
    }
}

/// Splits a text into sentences, cells and lines, which is how finely the passes compare texts.
pub(super) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '|'])
        .flat_map(|line| line.split_inclusive(". "))
        .flat_map(|piece| piece.split_inclusive('。'))
        .map(str::trim)
        .filter(|piece| piece.contains(char::is_alphabetic))
}
