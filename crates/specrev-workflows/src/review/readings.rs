//! The readings: one question each, put to the model together or one to a call.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::quote::Matcher;
use specrev_core::{Rule, path};
use specrev_project::config::ReviewTable;
use specrev_project::outbound::{FileReader, Withheld};
use specrev_project::{Failure, Status, files};
use specrev_run::{Halt, OnFailure, Run};

use super::hora::{self, StageSeven};
use super::{Change, Detail};
use crate::judge::{Briefing, Claim, REVIEWER, Review, Room, render};

const BUILT_IN: [(&str, &str); 6] = [
    ("walk", include_str!("../../prompts/review/readings/walk.md")),
    ("observable", include_str!("../../prompts/review/readings/observable.md")),
    ("scope", include_str!("../../prompts/review/readings/scope.md")),
    ("contradiction", include_str!("../../prompts/review/readings/contradiction.md")),
    ("outsider", include_str!("../../prompts/review/readings/outsider.md")),
    ("gaps", include_str!("../../prompts/review/readings/gaps.md")),
];

/// The ID of the one call for all readings, and the rule of a finding in it that names no reading.
const QUICK: &str = "quick";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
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

impl Detail {
    /// Whether this review looked for what was once found under this rule. A finding that names no
    /// reading may have come from any.
    pub(super) fn has_sought(&self, rule: &str) -> bool {
        let ran = |reading: &ReadingOutcome| reading.status == ReadingStatus::Ran;
        match self.readings.iter().find(|reading| reading.name == rule) {
            Some(reading) => ran(reading),
            None => Rule::named(rule).is_some() || self.readings.iter().all(ran),
        }
    }
}

pub(super) fn all(root: &Path, table: &ReviewTable) -> Result<Vec<Reading>, Failure> {
    let mut readings = Vec::new();
    for (name, template) in BUILT_IN {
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
        let is_taken = [QUICK, "quote", "skeptic", "retry"]
            .iter()
            .any(|word| name.split('-').any(|part| part == *word));
        if name.is_empty() || !is_plain || is_taken {
            return Err(invalid(
                "cannot have that name",
                "choose another, of lower-case letters, digits and hyphens",
            ));
        }
        // Its text goes to the model, so a cloned project must not be able to name just any file.
        let file = path::resolve("", file)
            .filter(|inside| path::is_markdown(inside) && !Path::new(file).is_absolute());
        let file = file.ok_or_else(|| {
            invalid(
                "names no Markdown file inside the project",
                "correct its path in `specrev.toml`",
            )
        })?;
        if !reader.allows(&file)?
            && let Some(Withheld { reason, .. }) = reader.withheld.pop()
        {
            let what = format!("cannot be sent, as {reason}");
            return Err(invalid(&what, "name a Markdown file that git tracks"));
        }
        let text = files::read(root, &file)?.text().replace("\r\n", "\n").trim().to_owned();
        match readings.iter_mut().find(|reading| reading.name == *name) {
            _ if text.is_empty() => {
                return Err(invalid("has an empty file", "write its question there"));
            }
            Some(reading) => reading.text += &format!("\n\nThis team adds:\n{text}"),
            None => readings.push(Reading { name: name.clone(), text }),
        }
    }
    Ok(readings)
}

pub(super) fn choose(all: &[Reading], names: &[String]) -> Result<Vec<Reading>, Failure> {
    let known: Vec<&str> = all.iter().map(|reading| reading.name.as_str()).collect();
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        let help = format!("the readings are {}", known.join(", "));
        return Err(Failure::new(Status::Error, format!("there is no reading `{name}`"), help));
    }
    Ok(all
        .iter()
        .filter(|reading| names.is_empty() || names.contains(&reading.name))
        .cloned()
        .collect())
}

pub(super) fn left_out(all: &[Reading], chosen: &[Reading]) -> Vec<ReadingOutcome> {
    let outcome = |reading: &Reading| ReadingOutcome {
        name: reading.name.clone(),
        status: ReadingStatus::LeftOut,
        error: None,
    };
    all.iter().filter(|reading| !chosen.contains(reading)).map(outcome).collect()
}

/// Puts the readings to the model, and notes in `detail` how each went.
pub(super) fn read(
    run: &mut Run<'_>,
    briefing: &Briefing,
    readings: &[Reading],
    is_thorough: bool,
    change: Option<&Change>,
    hora: Option<&StageSeven>,
    detail: &mut Detail,
) -> Result<Vec<Claim>, Halt> {
    let groups: Vec<&[Reading]> =
        readings.chunks(if is_thorough { 1 } else { readings.len() }).collect();
    let room = Room::of(run, REVIEWER)?;
    let task = |group: &&[Reading]| {
        let names: Vec<&str> = group.iter().map(|reading| reading.name.as_str()).collect();
        let guidance = hora.map(|hora| hora.guidance(&names)).transpose()?;
        let facts = json!({"readings": group, "hora": guidance, "change": change.map(|change| change.shown(room))});
        render(include_str!("../../prompts/review/reading.md"), &facts)
    };
    let prompts = briefing.whole(room, &groups.iter().map(task).collect::<Result<Vec<_>, _>>()?)?;
    detail.parts = prompts.first().map_or(1, Vec::len);

    let mut asks = Vec::new();
    for (group, prompts) in groups.iter().zip(prompts) {
        let name = if is_thorough { &group[0].name } else { QUICK };
        let extra_fields = [(group.len() > 1).then_some("reading"), change.map(|_| "from_change")];
        asks.extend(Review::ask_each_part(
            name,
            prompts,
            &extra_fields
                .into_iter()
                .flatten()
                .chain(hora.iter().flat_map(|_| hora::FIELDS))
                .collect::<Vec<_>>(),
        ));
    }
    run.stage("reading");
    let mut answers = run.ask(&asks, OnFailure::HaltIfAllFail)?.into_iter();

    let matcher = Matcher::new(briefing.quotable());
    let mut claims = Vec::new();
    for group in groups {
        let mut error = None;
        for answer in answers.by_ref().take(detail.parts) {
            let remarks = answer
                .map_err(|failure| error = Some(failure.message))
                .map(|review| review.findings);
            for remark in remarks.unwrap_or_default() {
                let named = group.iter().find(|reading| {
                    group.len() == 1 || reading.name == remark.reading.trim().to_lowercase()
                });
                claims.push(Claim::new(
                    named.map_or(QUICK, |reading| &reading.name),
                    remark,
                    &matcher,
                ));
            }
        }
        let status = if error.is_some() { ReadingStatus::Failed } else { ReadingStatus::Ran };
        let outcome = |reading: &Reading| ReadingOutcome {
            name: reading.name.clone(),
            status,
            error: error.clone(),
        };
        detail.readings.extend(group.iter().map(outcome));
    }
    Ok(claims)
}
