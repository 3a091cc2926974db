//! The loop: a reviewer reads, an author edits, the user is asked, and the round is saved whole.

mod chosen;
mod debate;
mod interactive;
mod passes;
mod questions;
mod reviewer;

use specrev_core::Source;
use specrev_core::quote::Matcher;
use specrev_project::{Failure, Status};
use specrev_run::{Halt, Run};

pub(super) use self::debate::HARD_CAP;
pub(super) use self::passes::DEFAULT_PASSES;
use self::reviewer::RoundReview;
use super::author::{self, Agenda, DecidedItem};
use super::draft::{Draft, review_note};
use super::ledger::RoundChanges;
use super::save::{Workspace, message};
use super::stored::{Standing, StoredQuestion};
use super::{Ledger, LoopKind, QuestionStatus, Results, Start};
use crate::judge::sweep::Sweep;
use crate::judge::{Claim, Code, WhatWasRead};

/// Where the debate and the passes differ, in the order in which a round needs it.
trait Policy {
    /// What our own prompt asks of the reviewer. `limits` names open questions and `--section`.
    fn task(&self, ledger: &Ledger, limits: &str, asks_for_all: bool) -> Result<String, Failure>;

    /// What the reviewer is told of earlier rounds.
    fn history(&self, _: &Ledger) -> Result<String, Failure> {
        Ok(String::new())
    }

    /// Which findings go to the author.
    fn agenda(&mut self, draft: &Draft<'_>, ledger: &mut Ledger, review: RoundReview) -> Agenda;

    /// Changes the draft before the author sees it.
    fn annotate(
        &mut self,
        _: &mut Run<'_>,
        _: &mut Draft<'_>,
        _: &mut Ledger,
    ) -> Result<(), Failure> {
        Ok(())
    }

    /// Records what the author decided, apart from questions. `saved` is the spec on disk.
    fn record(&mut self, ledger: &mut Ledger, saved: &[Source], decided: Vec<DecidedItem>);

    /// The reason to stop after a saved round, if there is one.
    fn stop(
        &mut self,
        draft: &Draft<'_>,
        ledger: &mut Ledger,
        changes: &RoundChanges,
    ) -> Option<Status>;

    /// Adds to the ledger once the run has ended.
    fn conclude(&self, _: &mut Ledger, _: Status) {}
}

/// All that the loop works with. A [`Policy`] is lent only the parts that it needs.
struct RevisionState<'a, 'run> {
    run: &'a mut Run<'run>,
    draft: Draft<'a>,
    ledger: Ledger,
    workspace: Workspace<'a>,
    code: Code,
    /// Taken in the first round. It runs only once, so that the loop still ends.
    sweep: Option<Sweep>,
    read: WhatWasRead,
    /// How often the run has looked for answers after a reason to stop, which numbers those steps.
    late_turns: u32,
}

/// Revises the draft, and returns how the loop ended and what it had done by then.
pub(super) fn run(
    run: &mut Run<'_>,
    draft: Draft<'_>,
    code: Code,
    sweep: Option<Sweep>,
) -> (Result<Status, Halt>, Results) {
    let kind = draft.revise.options.kind;
    let workspace = Workspace::new(run, draft.revise, draft.sources());
    let (ledger, read) = (Ledger::new(kind), WhatWasRead::default());
    let mut state =
        RevisionState { run, draft, ledger, workspace, code, sweep, read, late_turns: 0 };
    let start = &state.draft.revise.options.start;
    let mut ending = match (start, kind) {
        (Start::Reading, LoopKind::Debate) => state.revise(debate::Debate::default()),
        (Start::Reading, LoopKind::Passes) => state.revise(passes::Passes::default()),
        (start, _) => state.fix_chosen(start),
    };
    let standing = state.standing(ending.is_ok());
    if let (Ok(_), Err(failure)) = (&ending, state.run.publish(Standing::KEY, &standing)) {
        ending = Err(failure.into());
    }
    let RevisionState { draft, ledger, workspace, mut code, mut read, .. } = state;
    // A run that is given its work has no reviewer, so only the author was sent these.
    if let Some(prompt) = &draft.shown_to_author {
        code.note_leads_in(prompt);
        if read.documents.is_empty() {
            read.documents = draft.briefing.documents_in(prompt).0;
        }
    }
    let read = WhatWasRead { code: code.report(), ..read };
    // A round that was cut short leaves a draft that is not the spec, and so has no findings in it.
    let is_reviewed = draft.sources() == workspace.saved && ledger.rounds > 0;
    let findings = match start {
        _ if !is_reviewed => Vec::new(),
        Start::Reading => draft.findings(&ledger.remaining),
        _ => chosen::findings(&draft, &ledger),
    };
    let mut briefing = draft.briefing;
    briefing.sources.clone_from(&workspace.saved);
    let saved = workspace.into_summary();
    (ending, Results { briefing: Some(briefing), findings, ledger, saved, read })
}

impl RevisionState<'_, '_> {
    fn begin(&mut self) -> Result<(), Failure> {
        self.ledger.notes.extend(self.workspace.keep_original(self.run)?);
        // A hook may have changed a new spec as it was committed.
        self.draft.set(self.run, "first", &self.workspace.saved)
    }

    fn revise(&mut self, mut policy: impl Policy) -> Result<Status, Halt> {
        self.begin()?;
        let ending = self.rounds(&mut policy)?;

        let ledger = &mut self.ledger;
        let has_review_notes = review_note::count(self.draft.sources()) > 0;
        if has_review_notes && ledger.for_stakeholders.is_empty() {
            let note = "The spec holds a `[REVIEW NOTE: …]`. Settle it, and remove it.";
            ledger.notes.push(note.to_owned());
        }
        let status = if !matches!(ending, Status::Clean | Status::Pass) {
            ending
        } else if ledger.needs_input() || has_review_notes {
            Status::NeedsInput
        } else if ledger.has_failed_reading || ledger.unverified.iter().any(Claim::matters) {
            Status::Inconclusive
        } else {
            ending
        };
        policy.conclude(ledger, status);
        Ok(status)
    }

    /// Runs rounds until the policy stops. An answer that changes the spec later starts them again.
    fn rounds(&mut self, policy: &mut impl Policy) -> Result<Status, Halt> {
        loop {
            let Some(status) = self.one_round(policy)? else { continue };
            if !self.save_late_answers()? {
                return Ok(status);
            }
            if self.ledger.round >= self.draft.revise.options.last_round() {
                // No round is left to review the answer, so the spec cannot count as clean.
                return Ok(if status.exit_code() == 0 { Status::NeedsInput } else { status });
            }
        }
    }

    fn one_round(&mut self, policy: &mut impl Policy) -> Result<Option<Status>, Halt> {
        self.ledger.round += 1;
        let key = format!("r{}", self.ledger.round);
        let review = self.review(policy, &key)?;
        let agenda = policy.agenda(&self.draft, &mut self.ledger, review);
        policy.annotate(self.run, &mut self.draft, &mut self.ledger)?;
        self.show_progress("revising");
        let id = format!("{key}-author");
        let decided = author::decide(self.run, &mut self.draft, &mut self.ledger, &id, agenda)?;
        questions::record(&mut self.ledger, &decided);
        policy.record(&mut self.ledger, &self.workspace.saved, decided);
        self.show_progress("writing in answers");
        self.ask_questions(&key, questions::MOST_PER_ROUND)?;
        let changes = self.save(&key)?;
        Ok(policy.stop(&self.draft, &mut self.ledger, &changes))
    }

    fn save(&mut self, key: &str) -> Result<RoundChanges, Failure> {
        let Self { run, draft, ledger, workspace, .. } = self;
        let changes = std::mem::take(&mut ledger.unsaved);
        let was_written = workspace.write(run, key, draft.sources())?;
        ledger.applied.extend(changes.applied.iter().cloned());
        ledger.questions.iter_mut().for_each(|entry| entry.is_unsaved = false);
        let message = message::of_round(&draft.revise.target, ledger, &changes);
        if was_written && let Err(failure) = workspace.commit(run, key, &message) {
            if failure.status == Status::CommitFailed {
                let (unit, round) = (ledger.kind.unit(), ledger.round);
                ledger.notes.push(format!("The edits of {unit} {round} are on disk and counted as applied, but not committed as a {unit} of their own."));
            }
            return Err(failure);
        }
        if workspace.saved != draft.sources() {
            ledger.note("a commit hook changed the spec; the loop went on from the text on disk.");
            draft.set(run, &format!("{key}-hook"), &workspace.saved)?;
        }
        Ok(changes)
    }

    fn standing(&self, has_ended: bool) -> Standing {
        let (ledger, matcher) = (&self.ledger, Matcher::new(&self.workspace.saved));
        let mut standing = Standing::default();
        for entry in &ledger.questions {
            let Some(claim) = entry.claims.first() else { continue };
            standing.questions.push(StoredQuestion {
                question: entry.question.clone(),
                status: if entry.is_unsaved { QuestionStatus::NotWritten } else { entry.status },
                answer: entry.answer.clone(),
                claim: Claim { severity: entry.severity, ..claim.carried_into(&matcher) },
            });
        }
        standing.fixes =
            ledger.applied.iter().map(|it| (it.claim.clone(), it.summary.clone())).collect();
        if has_ended && self.draft.revise.options.dry_run {
            let Workspace { original, saved, .. } = &self.workspace;
            standing.dry_run = Some((original.clone(), saved.clone()));
        }
        standing
    }

    fn show_progress(&mut self, doing: &str) {
        let round = self.ledger.round_name();
        let (applied, disputed) = (self.ledger.applied.len(), self.ledger.disputed.len());
        self.run.stage(format!("{round}, {applied} applied, {disputed} disputed: {doing}"));
    }
}
