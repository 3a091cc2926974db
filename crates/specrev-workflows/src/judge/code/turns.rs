//! Asks, runs the look-ups in the answers, and asks again with their results.

use std::ops::ControlFlow;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use specrev_project::Failure;
use specrev_run::{Ask, Halt, OnFailure, Run};

use super::look_up::{self, LookUp};
use super::{Access, Code};
use crate::judge::{Room, render};

/// How much a reader may look before it must answer.
#[derive(Debug, Clone, Copy)]
pub(super) struct Allowance {
    pub turns: u64,
    tokens_per_turn: u64,
}

impl Allowance {
    pub(super) const USUAL: Self = Self { turns: 3, tokens_per_turn: 16_000 };
    /// For readers who are many, and have the code that matters most in a diff.
    pub(super) const SMALL: Self = Self { turns: 2, tokens_per_turn: 8_000 };
}

/// With less room than this for all its results, a reader gets no look-ups.
pub(super) const LEAST_TOKENS: u64 = 6_000;

/// A request, and whether its answer may be look-ups.
pub(crate) struct Inquiry<'a, T> {
    pub ask: Ask<'a, T>,
    pub may_look: bool,
}

impl<'a, T> From<Ask<'a, T>> for Inquiry<'a, T> {
    fn from(ask: Ask<'a, T>) -> Self {
        Self { ask, may_look: false }
    }
}

/// How far an inquiry has got.
struct Progress {
    /// Its place in the list.
    at: usize,
    turn: u64,
    /// The results that it has had so far.
    seen: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Wish {
    #[serde(default)]
    look_ups: Vec<LookUp>,
}

/// What is read of an answer that had to be the last.
#[derive(Deserialize, JsonSchema)]
struct LateWish {
    #[serde(default)]
    #[schemars(skip)]
    look_ups: Vec<IgnoredAny>,
    #[serde(default)]
    #[schemars(skip)]
    findings: Vec<IgnoredAny>,
}

impl Code {
    /// As [`Run::ask`]. Requests that look things up do so side by side, turn by turn.
    pub(crate) fn ask<'a, T: 'a>(
        &mut self,
        run: &mut Run<'_>,
        room: Room,
        inquiries: Vec<Inquiry<'a, T>>,
        on_failure: OnFailure,
    ) -> Result<Vec<Result<T, Failure>>, Halt> {
        self.note_what_is_sent(run, &inquiries);
        let mut outcomes: Vec<Option<Result<T, Failure>>> =
            inquiries.iter().map(|_| None).collect();
        let mut open: Vec<Progress> =
            (0..inquiries.len()).map(|at| Progress { at, turn: 0, seen: String::new() }).collect();
        let turns = self.allowance.turns;
        while !open.is_empty() {
            let mut asks = Vec::new();
            for progress in &mut open {
                let inquiry = &inquiries[progress.at];
                let mut ask = request(inquiry, progress, turns)?;
                // A host answers one request at a time, and its next turn waits for no other.
                while let Some(ControlFlow::Continue(wish)) = run.recorded_answer(&ask)? {
                    self.look_up(run, room, &ask, wish, progress)?;
                    ask = request(inquiry, progress, turns)?;
                }
                asks.push(ask);
            }
            let has_answer = inquiries.iter().zip(&outcomes).any(|(inquiry, outcome)| {
                matches!(outcome, Some(Ok(_))) && !inquiry.ask.is_optional()
            });
            let is_covered = has_answer && on_failure == OnFailure::HaltIfAllFail;
            if open.iter().any(|progress| progress.turn > 0) {
                run.stage("reading the code");
            }
            let answers =
                run.ask(&asks, if is_covered { OnFailure::Continue } else { on_failure })?;

            let mut still_open = Vec::new();
            for ((mut progress, ask), answer) in open.into_iter().zip(&asks).zip(answers) {
                match answer {
                    Err(failure) => outcomes[progress.at] = Some(Err(failure)),
                    Ok(ControlFlow::Break(answer)) => outcomes[progress.at] = Some(Ok(answer)),
                    Ok(ControlFlow::Continue(wish)) => {
                        self.look_up(run, room, ask, wish, &mut progress)?;
                        still_open.push(progress);
                    }
                }
            }
            open = still_open;
        }
        Ok(outcomes.into_iter().flatten().collect())
    }

    /// Runs the look-ups that answered `ask`, which ends its turn.
    fn look_up<T>(
        &mut self,
        run: &mut Run<'_>,
        room: Room,
        ask: &Ask<'_, T>,
        Wish { look_ups }: Wish,
        progress: &mut Progress,
    ) -> Result<(), Failure> {
        let Allowance { turns, tokens_per_turn } = self.allowance;
        let share = room.left_beside(ask.tokens()) / (turns - progress.turn);
        let results = run.step(&format!("{}-look-ups", ask.id()), || {
            Ok(look_up::run_all(&look_ups, self.codebase()?, share.min(tokens_per_turn)))
        })?;
        self.sent.extend(results.files);
        self.look_ups += results.count;
        progress.seen += &results.text;
        progress.turn += 1;
        Ok(())
    }

    /// Tells the report which leads a prompt holds.
    pub(crate) fn note_leads_in(&mut self, prompt: &str) {
        for lead in self.survey.leads.iter().filter(|lead| prompt.contains(&lead.text)) {
            self.sent.extend(lead.quotes.clone());
            self.access.get_or_insert(Access::LeadsOnly);
        }
    }

    /// Tells the report and an estimate what these requests hold, and may lead to.
    fn note_what_is_sent<T>(&mut self, run: &mut Run<'_>, inquiries: &[Inquiry<'_, T>]) {
        if !self.survey.is_read() {
            return;
        }
        inquiries.iter().for_each(|inquiry| self.note_leads_in(inquiry.ask.prompt()));
        let lookers = inquiries.iter().filter(|inquiry| inquiry.may_look).count() as u64;
        // Each turn sends the results of all the turns before it.
        let Allowance { turns, tokens_per_turn } = self.allowance;
        let results = tokens_per_turn * (1..=turns).sum::<u64>();
        run.expect_follow_ups(lookers * turns, lookers * results);
        let is_told = |folder: &String| {
            let named = format!("`{folder}`");
            lookers > 0 || inquiries.iter().any(|it| it.ask.prompt().contains(&named))
        };
        self.access = Some(if self.survey.folder.as_ref().is_some_and(is_told) {
            Access::OwnTools
        } else if lookers == 0 {
            Access::LeadsOnly
        } else {
            Access::LookUps
        });
    }
}

fn request<'a, T: 'a>(
    Inquiry { ask, may_look }: &Inquiry<'a, T>,
    &Progress { turn, ref seen, .. }: &Progress,
    turns: u64,
) -> Result<Ask<'a, ControlFlow<T, Wish>>, Failure> {
    let mut ask = ask.clone();
    if turn > 0 {
        let facts = json!({"results": seen, "turns": turns - turn});
        let text = render(include_str!("../../../prompts/judge/results.md"), &facts)?;
        // No reading's name has an underscore, so this is no other request's ID.
        ask = ask.followed_by(&format!("_turn{}", turn + 1), &text);
    }
    Ok(if !may_look {
        ask.and_then(|answer| Ok(ControlFlow::Break(answer)))
    } else if turn < turns {
        ask.unless(|wish: &Wish| !wish.look_ups.is_empty())
    } else {
        // A reader that has only asked for more has judged nothing, and must not pass as clean.
        let has_only_asked = |it: &LateWish| !it.look_ups.is_empty() && it.findings.is_empty();
        ask.unless(has_only_asked).and_then(|answer| match answer {
            ControlFlow::Break(answer) => Ok(ControlFlow::Break(answer)),
            ControlFlow::Continue(_) => Err("no look-ups are left; give your findings".to_owned()),
        })
    })
}
