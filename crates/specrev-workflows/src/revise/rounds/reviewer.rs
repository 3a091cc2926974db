//! The reviewer's turn: its findings, tied to the text and sorted by who is to see them.

use serde_json::json;
use specrev_run::{Ask, Halt, OnFailure};

use super::{Policy, RevisionState};
use crate::judge::sweep::SLIP;
use crate::judge::{
    self, CODE_READING, Claim, Inquiry, REVIEWER, ReviewerAnswer, Room, Verdict, render,
};
use crate::revise::author::AgendaItem;
use crate::revise::{Revise, own_prompt};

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
        let reviews = self.ask_readers(policy, key)?;
        let is_clean = reviews.iter().all(|review| review.verdict == Verdict::Clean);
        let Self { run, draft, ledger, code, .. } = self;
        let matcher = draft.matcher();
        let sizes: Vec<usize> = reviews.iter().map(|review| review.findings.len()).collect();
        let remarks = reviews.into_iter().flat_map(|review| {
            let rule = if review.sweep.is_some() { SLIP } else { REVIEWER };
            review.findings.into_iter().map(move |remark| (rule, remark))
        });
        let mut all = code.claims(run, key, &draft.briefing, remarks.collect())?.into_iter();
        let mut claims: Vec<Claim> = Vec::new();
        for size in sizes {
            // Parts overlap, and the sweep reads the same text, so two answers may report one defect.
            let earlier = claims.len();
            for claim in all.by_ref().take(size) {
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

    /// Returns a review of each part of the spec, and in the first round the sweep's too.
    fn ask_readers(
        &mut self,
        policy: &impl Policy,
        key: &str,
    ) -> Result<Vec<ReviewerAnswer>, Halt> {
        self.show_progress("reviewing");
        let sweep = self.sweep.take();
        let Self { run, draft, ledger, code, read, .. } = self;
        let (Revise { target, options }, briefing) = (draft.revise, &draft.briefing);
        let facts = json!({"questions": ledger.unanswered(), "section": options.section});
        let limits = render(include_str!("../../../prompts/revise/limits.md"), &facts)?;
        // A team's own prompt is answered in text, which has no place for look-ups.
        let reads_code = briefing.has_code() && options.reviewer_prompt.is_none();
        let room = Room::of(run, REVIEWER)?;
        let asks_for_all = options.extent.asks_for_all(room);
        let task = match &options.reviewer_prompt {
            Some(template) => {
                let path = target.absolute().display().to_string();
                own_prompt::render(template, &path, &policy.history(ledger)?, &limits)
            }
            None if reads_code => {
                policy.task(ledger, &format!("{CODE_READING}\n{limits}"), asks_for_all)?
            }
            None => policy.task(ledger, &limits, asks_for_all)?,
        };
        let (prompts, may_look) = code.prompts(briefing, room, &[task], reads_code.then_some(0))?;
        let prompts = prompts.concat();
        if let parts @ 2.. = prompts.len() {
            ledger.note(&format!(
                "the spec is too long for the model, and was read in {parts} parts."
            ));
        }
        if let (1, Some(first)) = (ledger.round, prompts.first()) {
            let (sent, note) = briefing.documents_in(&first.text);
            read.documents = sent;
            ledger.notes.extend(note);
        }

        let id = format!("{key}-reviewer");
        let asks = match options.reviewer_prompt {
            Some(_) => own_prompt::asks(&id, prompts, draft.sources()),
            None => ReviewerAnswer::ask_each_part(
                &id,
                prompts,
                reads_code.then_some("absent").as_slice(),
            ),
        };
        let inquiry = |ask| Inquiry { ask: Ask::effort(ask, options.kind.effort()), may_look };
        let mut inquiries: Vec<_> = asks.into_iter().map(inquiry).collect();
        if let Some(sweep) = &sweep {
            let asks = sweep.asks(run, &format!("{key}-sweep"), briefing, &limits, &[])?;
            inquiries.extend(asks.into_iter().map(|ask| ask.optional().into()));
        }
        let answers = code.ask(run, room, inquiries, OnFailure::Halt);
        if !matches!(answers, Err(Halt::Estimated(..))) {
            ledger.rounds = ledger.round;
        }
        let mut reviews = Vec::new();
        for answer in answers? {
            match answer {
                Ok(review) => reviews.push(review),
                Err(failure) => {
                    ledger.note(&format!("the sweep failed: {failure}"));
                    ledger.has_failed_reading = true;
                }
            }
        }
        if let Some(report) = reviews.iter().find_map(|review| review.sweep.clone()) {
            ledger.notes.extend(report.note());
            read.sweep = Some(report);
        }
        Ok(reviews)
    }
}
