//! The reviewer's turn: its findings, tied to the text and sorted by who is to see them.

use serde_json::json;
use specrev_run::{Halt, OnFailure};

use super::{Policy, RevisionState};
use crate::judge::{self, Claim, REVIEWER, ReviewerAnswer, Room, Verdict, render};
use crate::revise::author::AgendaItem;
use crate::revise::own_prompt;

#[derive(Default)]
pub(super) struct RoundReview {
    /// Whether the reviewer's verdict was clean for every part of the spec.
    pub is_clean: bool,
    /// The reviewer's findings, each with its number in the reviewer's list.
    pub items: Vec<AgendaItem>,
    /// Those of them that an open or declined question is about, which are not in `items`.
    pub already_asked: Vec<Claim>,
    /// The high offline findings that no question is about.
    pub offline: Vec<Claim>,
    /// The first number that the reviewer's list leaves free.
    pub next_number: usize,
}

impl RevisionState<'_, '_> {
    pub(super) fn review(&mut self, policy: &impl Policy, key: &str) -> Result<RoundReview, Halt> {
        let reviews = self.ask_reviewer(policy, &format!("{key}-reviewer"))?;
        let is_clean = reviews.iter().all(|review| review.verdict == Verdict::Clean);
        let Self { run, draft, ledger, .. } = self;
        let matcher = draft.matcher();
        let mut claims: Vec<Claim> = Vec::new();
        for review in reviews {
            // Parts overlap, so two may report one defect.
            let earlier = claims.len();
            for remark in review.findings {
                let claim = Claim::new(REVIEWER, remark, &matcher);
                match claims[..earlier].iter_mut().find(|known| known.is_same_defect(&claim)) {
                    Some(known) => known.absorb(claim),
                    None => claims.push(claim),
                }
            }
        }
        if !is_clean {
            judge::ground(run, &format!("{key}-quote"), &draft.briefing, &mut claims)?;
        }

        let mut review =
            RoundReview { is_clean, next_number: claims.len() + 1, ..Default::default() };
        let dismissed = draft.dismissed();
        for (number, claim) in (1..).zip(claims) {
            if let Some(reason) = draft.why_skip("", &claim, &dismissed) {
                ledger.note(&format!("\"{}\" {reason}, and was passed over.", claim.message));
            } else if ledger.has_question_on(&claim, &matcher) {
                review.already_asked.push(claim);
            } else {
                review.items.push(AgendaItem::new(number, claim));
            }
        }
        let offline = draft.offline_highs().into_iter().map(Claim::from);
        review.offline.extend(offline.filter(|claim| !ledger.has_question_on(claim, &matcher)));
        Ok(review)
    }

    /// Returns a review of each part of the spec.
    fn ask_reviewer(
        &mut self,
        policy: &impl Policy,
        id: &str,
    ) -> Result<Vec<ReviewerAnswer>, Halt> {
        let (revise, ledger) = (self.draft.revise, &mut self.ledger);
        let options = &revise.options;
        let facts = json!({"questions": ledger.unanswered(), "section": options.section});
        let limits = render(include_str!("../../../prompts/revise/limits.md"), &facts)?;
        let task = match &options.reviewer_prompt {
            Some(template) => {
                let path = revise.target.absolute().display().to_string();
                own_prompt::render(template, &path, &policy.history(ledger)?, &limits)
            }
            None => policy.task(ledger, &limits)?,
        };
        let prompts = self.draft.briefing.whole(Room::of(self.run, REVIEWER)?, &[task])?.concat();
        let parts = prompts.len();
        if parts > 1 {
            ledger.note(&format!(
                "the spec is too long for the model, and was read in {parts} parts."
            ));
        }
        self.show_progress("reviewing");
        let asks = match options.reviewer_prompt {
            Some(_) => own_prompt::asks(id, prompts, self.draft.sources()),
            None => ReviewerAnswer::ask_each_part(id, prompts, &[]),
        };
        let asks: Vec<_> = asks.into_iter().map(|ask| ask.effort(options.kind.effort())).collect();
        let reviews = self.run.ask(&asks, OnFailure::Halt);
        if !matches!(reviews, Err(Halt::Estimated(..))) {
            self.ledger.rounds = self.ledger.round;
        }
        Ok(reviews?.into_iter().flatten().collect())
    }
}
