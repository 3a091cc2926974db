//! The readings: one question each, put to the model together or one to a call.

use std::path::Path;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::path;
use specrev_core::quote::Matcher;
use specrev_project::config::ReviewTable;
use specrev_project::outbound::{FileReader, Withheld};
use specrev_project::{Failure, Status, files};
use specrev_run::prompt::Prompt;
use specrev_run::{Halt, OnFailure, Run};

use super::{Options, ReviewInput};
use crate::judge::{Claim, REVIEWER, ReviewerAnswer, Room, render};

/// Each reading's name and prompt. To add a reading, write its prompt and add a line here.
const BUILT_IN_READINGS: &[(&str, &str)] = &[
    ("walk", include_str!("../../prompts/review/readings/walk.md")),
    ("observable", include_str!("../../prompts/review/readings/observable.md")),
    ("scope", include_str!("../../prompts/review/readings/scope.md")),
    ("contradiction", include_str!("../../prompts/review/readings/contradiction.md")),
    ("outsider", include_str!("../../prompts/review/readings/outsider.md")),
    ("gaps", include_str!("../../prompts/review/readings/gaps.md")),
];

/// The names of the built-in readings, for help texts.
pub fn built_in_readings() -> String {
    BUILT_IN_READINGS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}

/// The ID of the one call for all readings, and the rule of a finding in it that names no reading.
const QUICK: &str = "quick";

/// Stored in the journal.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Reading {
    name: String,
    /// Its question, then how to pursue it.
    text: String,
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
pub(super) fn all(root: &Path, table: &ReviewTable) -> Result<Vec<Reading>, Failure> {
    let mut readings = Vec::new();
    for &(name, template) in BUILT_IN_READINGS {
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
    pub(super) fn choose(all: Vec<Reading>, options: &Options) -> Result<Self, Failure> {
        let (known, wanted) = (names(&all), &options.readings);
        if let Some(name) = wanted.iter().find(|name| !known.contains(&name.as_str())) {
            let help = format!("the readings are {}", known.join(", "));
            return Err(Failure::new(Status::Error, format!("there is no reading `{name}`"), help));
        }
        let (chosen, left_out): (Vec<_>, _) =
            all.into_iter().partition(|it| wanted.is_empty() || wanted.contains(&it.name));
        Ok(Self { per_call: if options.thorough { 1 } else { chosen.len() }, chosen, left_out })
    }

    fn calls(&self) -> impl Iterator<Item = &[Reading]> {
        self.chosen.chunks(self.per_call)
    }
}

fn names(readings: &[Reading]) -> Vec<&str> {
    readings.iter().map(|reading| reading.name.as_str()).collect()
}

/// For each call, a prompt for each part of the spec.
pub(super) fn prompts(
    run: &mut Run<'_>,
    input: &ReviewInput<'_>,
) -> Result<Vec<Vec<Prompt>>, Failure> {
    let room = Room::of(run, REVIEWER)?;
    let change = input.change.as_ref().map(|change| change.shown(room));
    let mut tasks = Vec::new();
    for call in input.readings.calls() {
        let guidance = input.hora.as_ref().map(|hora| hora.guidance(&names(call))).transpose()?;
        let facts = json!({"readings": call, "hora": guidance, "change": change});
        tasks.push(render(include_str!("../../prompts/review/reading.md"), &facts)?);
    }
    input.briefing.whole(room, &tasks)
}

/// Sends the [`prompts`], and returns the model's claims and how each reading went. `Extra` holds
/// the further fields that each finding is to have.
pub(super) fn ask<Extra: Serialize + DeserializeOwned + JsonSchema + 'static>(
    run: &mut Run<'_>,
    input: &ReviewInput<'_>,
    prompts: Vec<Vec<Prompt>>,
) -> Result<(Vec<Claim>, Vec<ReadingOutcome>), Halt> {
    let ReviewInput { readings, options, briefing, change, .. } = input;
    let mut fields = if readings.per_call > 1 { vec!["reading"] } else { Vec::new() };
    if change.is_some() {
        fields.push("from_change");
    }
    let (mut asks, parts) = (Vec::new(), prompts.first().map_or(1, Vec::len));
    for (call, prompts) in readings.calls().zip(prompts) {
        let id = if options.thorough { &call[0].name } else { QUICK };
        asks.extend(ReviewerAnswer::<Extra>::ask_each_part(id, prompts, &fields));
    }
    run.stage("reading");
    let mut answers = run.ask(&asks, OnFailure::HaltIfAllFail)?.into_iter();

    let matcher = Matcher::new(briefing.quotable());
    let outcome =
        |it: &Reading, status, error| ReadingOutcome { name: it.name.clone(), status, error };
    let (mut claims, mut outcomes) = (Vec::new(), Vec::new());
    for call in readings.calls() {
        let (mut remarks, mut error) = (Vec::new(), None);
        for answer in answers.by_ref().take(parts) {
            match answer {
                Ok(answer) => remarks.extend(answer.findings),
                Err(failure) => error = Some(failure.message),
            }
        }
        for remark in remarks {
            let named = remark.reading.trim().to_lowercase();
            let reading = call.iter().find(|reading| call.len() == 1 || reading.name == named);
            claims.push(Claim::new(reading.map_or(QUICK, |it| &it.name), remark, &matcher));
        }
        let status = if error.is_some() { ReadingStatus::Failed } else { ReadingStatus::Ran };
        outcomes.extend(call.iter().map(|reading| outcome(reading, status, error.clone())));
    }
    outcomes.extend(readings.left_out.iter().map(|it| outcome(it, ReadingStatus::LeftOut, None)));
    Ok((claims, outcomes))
}
