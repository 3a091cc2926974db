//! The readings: one question each, put to the model together or one to a call.

use std::path::Path;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::path;
use specrev_project::config::ReviewTable;
use specrev_project::outbound::{FileReader, Withheld};
use specrev_project::{Failure, Status, files};
use specrev_run::prompt::Prompt;
use specrev_run::{Halt, OnFailure, Run};

use super::{Options, ReviewInput};
use crate::judge::sweep::{self, SLIP, SweepReport};
use crate::judge::{CODE_READING, Claim, Code, Inquiry, REVIEWER, ReviewerAnswer, Room, render};

/// Each reading's name and prompt. To add a reading, write its prompt and add a line here.
const BUILT_IN_READINGS: &[(&str, &str)] = &[
    ("walk", include_str!("../../prompts/review/readings/walk.md")),
    ("observable", include_str!("../../prompts/review/readings/observable.md")),
    ("scope", include_str!("../../prompts/review/readings/scope.md")),
    ("contradiction", include_str!("../../prompts/review/readings/contradiction.md")),
    ("outsider", include_str!("../../prompts/review/readings/outsider.md")),
    ("gaps", include_str!("../../prompts/review/readings/gaps.md")),
    (CODE, CODE_READING),
];

/// The seventh reading, which is put only where the code is read.
pub(super) const CODE: &str = "code";
/// No reading's name has an underscore, so this is no other request's ID.
const SWEEP_ID: &str = "line_by_line";

/// The names of the built-in readings, for help texts.
pub fn built_in_readings() -> String {
    let names = BUILT_IN_READINGS.iter().map(|(name, _)| *name);
    names.chain([SLIP]).collect::<Vec<_>>().join(", ")
}

/// The ID of the one call for all readings, and the rule of a finding in it that names no reading.
const QUICK: &str = "quick";

/// Stored in the journal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Reading {
    name: String,
    /// Its question, then how to pursue it.
    text: String,
}

impl Reading {
    /// Drops the advice of a built-in reading. What a team wrote stays.
    fn cut_to_question(&mut self) {
        if BUILT_IN_READINGS.iter().any(|(name, _)| *name == self.name)
            && let [question, _advice, own @ ..] =
                &self.text.splitn(3, "\n\n").collect::<Vec<_>>()[..]
        {
            self.text = [&[*question], own].concat().join("\n\n");
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct ReadingOutcome {
    pub name: String,
    pub status: ReadingStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReadingStatus {
    Ran,
    /// In whole or in part.
    Failed,
    LeftOut,
}

impl ReadingOutcome {
    pub(super) fn ran(&self) -> bool {
        self.status == ReadingStatus::Ran
    }
}

/// The built-in readings, with the team's own from the config.
pub(super) fn all(
    root: &Path,
    table: &ReviewTable,
    has_code: bool,
) -> Result<Vec<Reading>, Failure> {
    let mut readings = Vec::new();
    for &(name, template) in BUILT_IN_READINGS.iter().filter(|(name, _)| has_code || *name != CODE)
    {
        let text = render(template, &json!({}))?.trim().to_owned();
        readings.push(Reading { name: name.to_owned(), text });
    }
    let mut reader = FileReader::new(root);
    for (name, file) in &table.readings {
        let invalid = |what: &str, help| {
            Failure::new(Status::Error, format!("the reading `{name}` {what}"), help)
        };
        let is_plain =
            name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
        // These words occur in the IDs of other requests.
        let is_taken =
            name.split('-').any(|word| [QUICK, "quote", "skeptic", "retry"].contains(&word));
        if name.is_empty() || !is_plain || is_taken {
            let help = "choose another, of lower-case letters, digits and hyphens";
            return Err(invalid("cannot have that name", help));
        }
        // Its text goes to the model, so a cloned project must not be able to name just any file.
        let file = match path::resolve("", file) {
            Some(inside) if path::is_markdown(&inside) && !Path::new(file).is_absolute() => inside,
            _ => {
                let help = "correct its path in `specrev.toml`";
                return Err(invalid("names no Markdown file inside the project", help));
            }
        };
        if !reader.allows(&file)?
            && let Some(Withheld { reason, .. }) = reader.withheld.pop()
        {
            let what = format!("cannot be sent, as {reason}");
            return Err(invalid(&what, "name a Markdown file that git tracks"));
        }
        let text = files::read(root, &file)?.text().replace("\r\n", "\n").trim().to_owned();
        if text.is_empty() {
            return Err(invalid("has an empty file", "write its question there"));
        }
        match readings.iter_mut().find(|reading| reading.name == *name) {
            Some(reading) => reading.text += &format!("\n\nThis team adds:\n{text}"),
            None => readings.push(Reading { name: name.clone(), text }),
        }
    }
    Ok(readings)
}

pub(super) struct Readings {
    chosen: Vec<Reading>,
    left_out: Vec<Reading>,
    /// How many readings go in one call.
    per_call: usize,
}

impl Readings {
    pub(super) fn choose(
        all: Vec<Reading>,
        options: &Options,
        has_sweep: bool,
    ) -> Result<Self, Failure> {
        let (mut known, wanted) = (names(&all), &options.readings);
        known.extend(has_sweep.then_some(SLIP));
        if let Some(name) = wanted.iter().find(|name| !known.contains(&name.as_str())) {
            let message = match name.as_str() {
                CODE => "the reading `code` cannot run, as the code is withheld or there is none"
                    .to_owned(),
                SLIP => "the reading `slip` cannot run, as the sweep is turned off".to_owned(),
                _ => format!("there is no reading `{name}`"),
            };
            let help = format!("the readings are {}", known.join(", "));
            return Err(Failure::new(Status::Error, message, help));
        }
        let (chosen, left_out): (Vec<_>, _) =
            all.into_iter().partition(|it| options.wants(&it.name));
        Ok(Self {
            per_call: if options.thorough { 1 } else { chosen.len().max(1) },
            chosen,
            left_out,
        })
    }

    fn calls(&self) -> impl Iterator<Item = &[Reading]> {
        self.chosen.chunks(self.per_call)
    }
}

fn names(readings: &[Reading]) -> Vec<&str> {
    readings.iter().map(|reading| reading.name.as_str()).collect()
}

/// What the readers answered.
pub(super) struct Answers {
    pub claims: Vec<Claim>,
    pub outcomes: Vec<ReadingOutcome>,
    pub sweep: Option<SweepReport>,
}

/// The reviewer's prompts: for each call, one for each part of the spec.
pub(super) struct Prompts {
    pub of_calls: Vec<Vec<Prompt>>,
    /// The call that reads the code, and whether it may ask for look-ups.
    code_reader: Option<usize>,
    has_look_ups: bool,
    room: Room,
}

pub(super) fn prompts(
    run: &mut Run<'_>,
    input: &ReviewInput<'_>,
    code: &Code,
) -> Result<Prompts, Failure> {
    let room = Room::of(run, REVIEWER)?;
    let change = input.change.as_ref().map(|change| change.shown(room));
    let mut tasks = Vec::new();
    for call in input.readings.calls() {
        let guidance = input.hora.as_ref().map(|hora| hora.guidance(&names(call))).transpose()?;
        let mut call = call.to_vec();
        if room.is_tight() && input.briefing.has_code() && call.len() > 1 {
            call.iter_mut().for_each(Reading::cut_to_question);
        }
        let asks_for_all = input.options.extent.asks_for_all(room);
        let facts = json!({"readings": call, "hora": guidance, "change": change, "asks_for_all": asks_for_all});
        tasks.push(render(include_str!("../../prompts/review/reading.md"), &facts)?);
    }
    let reads_code = |call: &[Reading]| input.briefing.has_code() && names(call).contains(&CODE);
    let code_reader = input.readings.calls().position(reads_code);
    let (of_calls, has_look_ups) = code.prompts(&input.briefing, room, &tasks, code_reader)?;
    Ok(Prompts { of_calls, code_reader, has_look_ups, room })
}

/// Sends the [`prompts`] and the sweep's. `Extra` holds the further fields that each finding is to
/// have.
pub(super) fn ask<Extra: Serialize + DeserializeOwned + JsonSchema + 'static>(
    run: &mut Run<'_>,
    input: &ReviewInput<'_>,
    code: &mut Code,
    Prompts { of_calls, code_reader, has_look_ups, room }: Prompts,
) -> Result<Answers, Halt> {
    let ReviewInput { readings, options, briefing, change, .. } = input;
    let change_field = change.as_ref().map(|_| "from_change");
    // The readings of each call, and how many requests it takes.
    let mut calls: Vec<(Vec<&str>, usize)> = Vec::new();
    let mut inquiries = Vec::new();
    for (at, (call, prompts)) in readings.calls().zip(of_calls).enumerate() {
        let reads_code = code_reader == Some(at);
        let fields =
            [(call.len() > 1).then_some("reading"), reads_code.then_some("absent"), change_field];
        let fields: Vec<&str> = fields.into_iter().flatten().collect();
        let id = if options.thorough { &call[0].name } else { QUICK };
        calls.push((names(call), prompts.len()));
        let asks = ReviewerAnswer::<Extra>::ask_each_part(id, prompts, &fields).into_iter();
        inquiries.extend(asks.map(|ask| Inquiry { ask, may_look: reads_code && has_look_ups }));
    }
    if let Some(sweep) = &input.sweep {
        let guidance = sweep_guidance(run, input)?;
        let asks = sweep.asks(run, SWEEP_ID, briefing, &guidance, change_field.as_slice())?;
        let is_alone = calls.is_empty();
        calls.push((vec![SLIP], asks.len()));
        inquiries
            .extend(asks.into_iter().map(|ask| if is_alone { ask } else { ask.optional() }.into()));
    }
    run.stage("reading");
    let mut answers = code.ask(run, room, inquiries, OnFailure::HaltIfAllFail)?.into_iter();

    let outcome =
        |name: &str, status, error| ReadingOutcome { name: name.to_owned(), status, error };
    let (mut remarks, mut outcomes, mut sweep) = (Vec::new(), Vec::new(), None);
    for (names, requests) in calls {
        let mut error = None;
        for answer in answers.by_ref().take(requests) {
            match answer {
                Ok(answer) => {
                    sweep = answer.sweep.or(sweep);
                    remarks.extend(
                        answer.findings.into_iter().map(|it| (rule_of(&it.reading, &names), it)),
                    );
                }
                Err(failure) => error = Some(failure.message),
            }
        }
        let status = if error.is_some() { ReadingStatus::Failed } else { ReadingStatus::Ran };
        outcomes.extend(names.iter().map(|name| outcome(name, status, error.clone())));
    }
    outcomes
        .extend(readings.left_out.iter().map(|it| outcome(&it.name, ReadingStatus::LeftOut, None)));
    Ok(Answers { claims: code.claims(run, "readings", briefing, remarks)?, outcomes, sweep })
}

fn rule_of<'a>(named: &str, readings_of_call: &[&'a str]) -> &'a str {
    match readings_of_call {
        [only] => only,
        all => all.iter().find(|name| name.eq_ignore_ascii_case(named.trim())).unwrap_or(&QUICK),
    }
}

fn sweep_guidance(run: &mut Run<'_>, input: &ReviewInput<'_>) -> Result<String, Failure> {
    let room = Room::of(run, sweep::ROLE)?;
    let change = input.change.as_ref().map(|change| change.shown(room));
    let hora = input.hora.as_ref().map(|hora| hora.guidance(&[])).transpose()?;
    render(include_str!("../../prompts/review/sweep.md"), &json!({"change": change, "hora": hora}))
}
