//! The loop: a reviewer reads, an author edits, the user is asked, and the round is saved whole.

use serde_json::json;
use specrev_project::{Failure, Status};
use specrev_run::model::Effort;
use specrev_run::{Halt, OnFailure};

use super::author::{self, Agenda, Decided};
use super::desk::{Desk, Tally};
use super::{LoopKind, own_prompt, questions, review_note};
use crate::judge::{self, Claim, REVIEWER, Review, Room, Verdict, render};

/// Where the two loops differ.
pub(super) trait Policy {
    /// What our own prompt asks of the reviewer. `limits` names open questions and `--section`.
    fn task(&self, desk: &Desk<'_, '_>, round: u32, limits: &str) -> Result<String, Failure>;

    /// What the reviewer is told of earlier rounds.
    fn memory(&self, _: &Desk<'_, '_>) -> Result<String, Failure> {
        Ok(String::new())
    }

    /// Which findings go to the author.
    fn agenda(
        &mut self,
        desk: &mut Desk<'_, '_>,
        round: u32,
        reading: Reading,
    ) -> Result<Agenda, Failure>;

    /// Books what the author decided. Questions are booked already.
    fn book(
        &mut self,
        desk: &mut Desk<'_, '_>,
        round: u32,
        decided: Vec<Decided>,
    ) -> Result<(), Failure>;

    /// The reason to stop after a saved round, if there is one.
    fn stop(&mut self, desk: &mut Desk<'_, '_>, round: u32, tally: &Tally) -> Option<Status>;

    /// Adds to the report, once the run has ended.
    fn conclude(&self, _: &mut Desk<'_, '_>, _: Status) {}
}

pub(super) struct Reading {
    pub verdict: Verdict,
    /// Each with its number in the reviewer's list, which the author's IDs follow.
    pub claims: Vec<(usize, Claim)>,
    /// Those that an open or declined question covers.
    pub with_the_user: Vec<Claim>,
    /// The first number that the reviewer's list leaves free.
    pub next_number: usize,
}

impl LoopKind {
    /// What one turn of this loop is called.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Debate => "round",
            Self::Passes => "pass",
        }
    }

    /// The same at the start of a line.
    pub(super) fn capital_unit(self) -> &'static str {
        match self {
            Self::Debate => "Round",
            Self::Passes => "Pass",
        }
    }

    pub(super) fn effort(self) -> Option<Effort> {
        (self == Self::Passes).then_some(Effort::High)
    }
}

pub(super) fn run(desk: &mut Desk<'_, '_>, mut policy: impl Policy) -> Result<Status, Halt> {
    let (mut round, mut late_turns) = (0, 0);
    let ending = 'rounds: loop {
        round += 1;
        let Some(ending) = one_round(desk, &mut policy, round)? else { continue };
        loop {
            late_turns += 1;
            let key = format!("late{late_turns}");
            if !questions::take_late_answers(desk, &key, round)? {
                break 'rounds ending;
            }
            let has_changed = !save(desk, &key, round)?.applied.is_empty();
            match (has_changed, round < desk.revise.options.last_round()) {
                (true, true) => break,
                (true, false) => {
                    break 'rounds if ending.exit_code() == 0 {
                        Status::NeedsInput
                    } else {
                        ending
                    };
                }
                (false, _) => {}
            }
        }
    };
    let has_review_notes = review_note::count(&desk.draft.sources) > 0;
    if has_review_notes && desk.detail.for_stakeholders.is_empty() {
        desk.detail
            .notes
            .push("The spec holds a `[REVIEW NOTE: …]`. Settle it, and remove it.".to_owned());
    }
    let status = match ending {
        Status::Clean | Status::Pass if desk.detail.needs_input() || has_review_notes => {
            Status::NeedsInput
        }
        Status::Clean | Status::Pass if desk.detail.unverified.iter().any(Claim::matters) => {
            Status::Inconclusive
        }
        other => other,
    };
    policy.conclude(desk, status);
    Ok(status)
}

fn one_round(
    desk: &mut Desk<'_, '_>,
    policy: &mut impl Policy,
    round: u32,
) -> Result<Option<Status>, Halt> {
    let key = format!("r{round}");
    let reading = read(desk, policy, &key, round)?;
    let agenda = policy.agenda(desk, round, reading)?;
    stage(desk, round, "revising");
    let decided = author::decide(desk, &format!("{key}-author"), round, agenda)?;
    questions::book(desk, round, &decided);
    policy.book(desk, round, decided)?;
    stage(desk, round, "writing in answers");
    questions::ask(desk, &key, round)?;
    let tally = save(desk, &key, round)?;
    Ok(policy.stop(desk, round, &tally))
}

fn read(
    desk: &mut Desk<'_, '_>,
    policy: &impl Policy,
    key: &str,
    round: u32,
) -> Result<Reading, Halt> {
    let options = &desk.revise.options;
    let facts = json!({"questions": questions::standing(desk), "section": options.section});
    let limits = render(include_str!("../../prompts/revise/limits.md"), &facts)?;
    let task = match &options.reviewer_prompt {
        Some(template) => {
            own_prompt::render(template, &desk.detail.spec, &policy.memory(desk)?, &limits)
        }
        None => policy.task(desk, round, &limits)?,
    };
    let prompts = desk.draft.whole(Room::of(desk.run, REVIEWER)?, &[task])?.concat();
    if prompts.len() > 1 {
        desk.note(
            round,
            format_args!(
                "the spec is too long for the model, and was read in {} parts.",
                prompts.len()
            ),
        );
    }
    stage(desk, round, "reviewing");
    let id = format!("{key}-reviewer");
    let asks = match options.reviewer_prompt {
        Some(_) => own_prompt::asks(&id, prompts, &desk.draft.sources),
        None => Review::ask_each_part(&id, prompts, &[]),
    };
    let asks: Vec<_> = asks.into_iter().map(|ask| ask.effort(options.kind.effort())).collect();
    let reviews = desk.run.ask(&asks, OnFailure::Halt);
    drop(asks);
    if !matches!(reviews, Err(Halt::Estimated(..))) {
        desk.detail.rounds = round;
    }
    let reviews: Vec<Review> = reviews?.into_iter().flatten().collect();

    let is_clean = reviews.iter().all(|review| review.verdict == Verdict::Clean);
    let matcher = desk.matcher();
    let mut claims: Vec<Claim> = Vec::new();
    for review in reviews {
        // Parts overlap, so two may report one defect.
        let earlier = claims.len();
        for claim in
            review.findings.into_iter().map(|remark| Claim::new(REVIEWER, remark, &matcher))
        {
            match claims[..earlier].iter_mut().find(|known| known.is_same_defect(&claim)) {
                Some(known) => known.absorb(claim),
                None => claims.push(claim),
            }
        }
    }
    if !is_clean {
        judge::ground(desk.run, &format!("{key}-quote"), &desk.draft, &mut claims)?;
    }
    Ok(sort_out(desk, round, claims, if is_clean { Verdict::Clean } else { Verdict::Issues }))
}

/// Sets aside what is dismissed, out of bounds, or already with the user.
fn sort_out(desk: &mut Desk<'_, '_>, round: u32, claims: Vec<Claim>, verdict: Verdict) -> Reading {
    let mut reading = Reading {
        verdict,
        claims: Vec::new(),
        with_the_user: Vec::new(),
        next_number: claims.len() + 1,
    };
    let (matcher, dismissed) = (desk.matcher(), desk.dismissed());
    let mut notes = Vec::new();
    for (claim, number) in claims.into_iter().zip(1..) {
        if let Some(excuse) = desk.excuse("", &claim, &dismissed) {
            notes.push(format!("\"{}\" {excuse}, and was passed over.", claim.message));
        } else if questions::cover(desk, &claim, &matcher) {
            reading.with_the_user.push(claim);
        } else {
            reading.claims.push((number, claim));
        }
    }
    notes.iter().for_each(|note| desk.note(round, note));
    reading
}

fn save(desk: &mut Desk<'_, '_>, key: &str, round: u32) -> Result<Tally, Failure> {
    let tally = std::mem::take(&mut desk.tally);
    desk.workspace.write(desk.run, key, &desk.draft.sources)?;
    desk.detail.applied.extend(tally.applied.iter().cloned());
    if desk.workspace.commit(desk.run, key, round, &tally, desk.detail)? {
        desk.note(round, "a commit hook changed the spec; the loop went on from the text on disk.");
        desk.redraft(&format!("{key}-hook"), desk.workspace.saved().to_vec())?;
    }
    Ok(tally)
}

fn stage(desk: &mut Desk<'_, '_>, round: u32, doing: &str) {
    let (unit, detail) = (desk.revise.options.kind.capital_unit(), &desk.detail);
    let (applied, disputed) = (detail.applied.len(), detail.disputed.len());
    desk.run.stage(format!("{unit} {round}, {applied} applied, {disputed} disputed: {doing}"));
}
