//! All that a round works with: the draft, the books, and the way to the models and the disk.

use specrev_core::quote::Matcher;
use specrev_core::{Finding, Location, Severity, Source, assign_ids};
use specrev_project::Failure;
use specrev_project::config::Config;
use specrev_run::Run;

use super::section::Section;
use super::workspace::Workspace;
use super::{Detail, Entry, Revise, own_prompt};
use crate::judge::dismissal::{Dismissals, InForce};
use crate::judge::{Briefing, Claim, Survey};

pub(super) struct Desk<'a, 'run> {
    pub run: &'a mut Run<'run>,
    pub revise: &'a Revise,
    pub config: &'a Config,
    /// The spec with this round's edits, which reach the disk only when the round is saved.
    pub draft: Briefing,
    pub section: Option<Section>,
    pub workspace: Workspace,
    pub detail: &'a mut Detail,
    /// What has happened since the last save.
    pub tally: Tally,
    /// Findings that the loop leaves as they are, and reports.
    pub remaining: Vec<Claim>,
    dismissals: Dismissals,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Tally {
    /// They count as applied only once they are written.
    pub applied: Vec<Entry>,
    pub disputed: usize,
    pub stale: usize,
}

impl<'a, 'run> Desk<'a, 'run> {
    /// Checks everything that can be checked before a model is called.
    pub(super) fn new(
        run: &'a mut Run<'run>,
        revise: &'a Revise,
        config: &'a Config,
        draft: Briefing,
        detail: &'a mut Detail,
    ) -> Result<Self, Failure> {
        let Revise { target, options } = revise;
        let editable: Vec<Source> = draft
            .sources
            .iter()
            .filter(|source| target.is_editable(source.path()))
            .cloned()
            .collect();
        let section =
            options.section.as_deref().map(|title| Section::find(title, &editable)).transpose()?;
        if let Some(template) = &options.reviewer_prompt {
            own_prompt::validate(template)?;
        }
        let dismissals = run.step("dismissals", || Dismissals::read(&target.root, &target.path))?;
        let workspace = Workspace::open(run, revise, &draft.sources, detail)?;
        let (tally, remaining) = (Tally::default(), Vec::new());
        let mut desk = Self {
            run,
            revise,
            config,
            draft,
            section,
            workspace,
            detail,
            tally,
            remaining,
            dismissals,
        };
        // A hook may have changed a new spec as it was committed.
        desk.redraft("first", desk.workspace.saved().to_vec())?;
        Ok(desk)
    }

    pub(super) fn note(&mut self, round: u32, note: impl std::fmt::Display) {
        self.detail
            .notes
            .push(format!("{} {round}: {note}", self.revise.options.kind.capital_unit()));
    }

    pub(super) fn matcher(&self) -> Matcher<'_> {
        Matcher::new(self.draft.quotable())
    }

    /// Takes new text for the draft, and runs the offline pass over it.
    pub(super) fn redraft(&mut self, key: &str, sources: Vec<Source>) -> Result<(), Failure> {
        if sources != self.draft.sources {
            let survey = || Survey::of(&self.revise.target, &sources, self.config);
            self.draft.survey = self.run.step(&format!("{key}-survey"), survey)?;
            self.draft.sources = sources;
        }
        Ok(())
    }

    /// Whether a place in the draft is within the files and the section that may be edited.
    pub(super) fn may_change(&self, place: &Location) -> bool {
        self.revise.target.is_editable(&place.file)
            && self.section.as_ref().is_none_or(|section| section.holds(place, &self.draft.sources))
    }

    pub(super) fn dismissed(&self) -> InForce<'_> {
        self.dismissals.over(&self.draft)
    }

    /// Why a claim is none of this run's business, if it is not.
    pub(super) fn excuse(
        &self,
        id: &str,
        claim: &Claim,
        dismissed: &InForce<'_>,
    ) -> Option<&'static str> {
        if !claim.places.is_empty() && !claim.places.iter().any(|place| self.may_change(place)) {
            Some("lies outside what may be changed")
        } else if dismissed.reason(id, claim).is_some() {
            Some("was dismissed")
        } else {
            None
        }
    }

    /// The high offline findings in the draft, which keep a run from being clean.
    pub(super) fn offline_highs(&self) -> Vec<&Finding> {
        let dismissed = self.dismissed();
        let counts = |finding: &&Finding| {
            finding.severity >= Severity::High
                && self.excuse(&finding.id, &Claim::from(*finding), &dismissed).is_none()
        };
        self.draft.survey.findings.iter().filter(counts).collect()
    }

    /// Books a change, and strikes off the entries that waited for it.
    pub(super) fn book_applied(&mut self, round: u32, claim: &Claim, summary: String) {
        let matcher = Matcher::new(self.workspace.saved());
        let is_settled = |earlier: &Claim| earlier.carried_into(&matcher).is_same_defect(claim);
        let waits =
            |entry: &Entry| entry.unplaced && entry.round < round && is_settled(&entry.claim);
        self.detail.stale.retain(|entry| !waits(entry));
        self.detail.disputed.retain(|entry| !waits(entry));
        self.detail.unverified.retain(|unverified| !is_settled(unverified));
        self.tally.applied.push(Entry { summary, ..Entry::new(round, claim) });
    }

    /// Lists a claim apart if neither the reviewer nor the author could place it.
    pub(super) fn book_if_unverified(&mut self, claim: &Claim) {
        let is_listed = self
            .detail
            .unverified
            .iter()
            .any(|listed| listed.severity >= claim.severity && listed.is_same_defect(claim));
        if claim.places.is_empty() && !is_listed {
            self.detail.unverified.push(claim.clone());
        }
    }

    /// Finishes the books, and returns the spec as it stands with the findings that remain in it.
    pub(super) fn close(mut self) -> (Briefing, Vec<Finding>) {
        let target = &self.revise.target;
        self.workspace.describe(target, self.detail);
        let mut findings = Vec::new();
        // A round that was cut short has a draft that is not the spec.
        if self.draft.sources == self.workspace.saved() && self.detail.rounds > 0 {
            let matcher = self.matcher();
            findings.extend(
                self.remaining.iter().filter_map(|claim| claim.carried_into(&matcher).to_finding()),
            );
            assign_ids(&mut findings);
            findings.extend(self.offline_highs().into_iter().cloned());
            findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        }
        self.draft.sources = self.workspace.saved().to_vec();
        (self.draft, findings)
    }
}
