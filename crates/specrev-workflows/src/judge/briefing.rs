//! The start of every prompt about a spec: its text, and what the offline pass learned of it.

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::{Fact, Finding, Source};
use specrev_project::config::Config;
use specrev_project::load::Target;
use specrev_project::outbound::{FileReader, Withheld};
use specrev_project::{Failure, Report, SpecSummary, Status, check};
use specrev_run::Run;
use specrev_run::model::estimate_tokens;
use specrev_run::prompt::{Prompt, enclose_files, one_line};

use super::excerpt::Passages;
use super::{Shown, render};

const SYSTEM: &str = include_str!("../../prompts/reading/system.md");
/// For the system prompt, the schema and a retry's note.
const OVERHEAD_TOKENS: u64 = 550;
/// With less room than this for the spec, a reading would see too little to judge.
const SMALLEST_ROOM: u64 = 300;
/// So many findings in one request are as many as a model can weigh and answer for.
const MOST_CLAIMS_AT_ONCE: usize = 60;

/// The offline pass over one state of a spec.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Survey {
    pub summary: SpecSummary,
    pub findings: Vec<Finding>,
    index: Vec<String>,
    /// The files that the spec inherits, with what is no longer in force blanked.
    #[serde(default)]
    inherited: Vec<Source>,
}

impl Survey {
    pub(crate) fn of(
        target: &Target,
        sources: &[Source],
        config: &Config,
    ) -> Result<Self, Failure> {
        let check::Offline { spec, findings, summary } =
            check::offline(target, sources.to_vec(), config)?;
        let ids = spec.items().iter().filter_map(|item| item.id.clone()).collect();
        let names = |facts: Vec<Fact>| {
            let mut seen = HashSet::new();
            facts
                .into_iter()
                .map(|fact| fact.name)
                .filter(|name| seen.insert(name.clone()))
                .collect()
        };
        let index = [
            ("IDs", ids),
            ("Terms", names(spec.terms())),
            ("Actors", names(spec.actors())),
            ("Quantities", names(spec.quantities())),
        ]
        .into_iter()
        .filter_map(index_line)
        .collect();
        let read = spec.documents().iter().map(|document| document.source());
        let inherited = read
            .filter(|source| !specrev_core::path::is_within(source.path(), &target.path))
            .cloned()
            .collect();
        Ok(Self { summary, findings, index, inherited })
    }
}

fn index_line((label, entries): (&str, Vec<String>)) -> Option<String> {
    const MOST_ENTRIES: usize = 60;
    let shown = entries[..entries.len().min(MOST_ENTRIES)].join("; ");
    let more = if entries.len() > MOST_ENTRIES { "; …" } else { "" };
    (!entries.is_empty()).then(|| one_line(&format!("{label}: {shown}{more}")))
}

/// How long a prompt a role's model takes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Room {
    tokens: u64,
}

impl Room {
    pub(crate) fn of(run: &mut Run<'_>, role: &str) -> Result<Self, Failure> {
        Ok(Self { tokens: run.prompt_limit(role)?.unwrap_or(u64::MAX) })
    }

    /// Whether a task could include this and still leave most of the room to the spec.
    pub(crate) fn can_spare(self, text: &str) -> bool {
        estimate_tokens(text) <= self.tokens / 6
    }

    /// What is left for the spec beside a task.
    fn beside(self, task: &str) -> Result<u64, Failure> {
        let taken = estimate_tokens(task) + OVERHEAD_TOKENS;
        let left = self.tokens.saturating_sub(taken);
        if left < SMALLEST_ROOM {
            let message = format!(
                "the model's context takes a prompt of about {} tokens, and even a part of the spec needs {}",
                self.tokens,
                taken + SMALLEST_ROOM
            );
            let help = "give the model a longer context, or choose another";
            return Err(Failure::new(Status::DispatchError, message, help));
        }
        Ok(left)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Briefing {
    pub sources: Vec<Source>,
    pub principles: Vec<Source>,
    pub survey: Survey,
    /// The one file under review, if the others are only context.
    pub focus: Option<String>,
    /// The principles that are left out.
    #[serde(default)]
    pub withheld: Vec<Withheld>,
}

impl Briefing {
    /// The spec as it is on disk.
    pub(crate) fn read(target: &Target, config: &Config) -> Result<Self, Failure> {
        let sources = target.read()?;
        if sources.iter().all(|source| source.text().trim().is_empty()) {
            let message = format!("`{}` is empty", target.shown(&target.path));
            return Err(Failure::new(
                Status::ResolveFailed,
                message,
                "write the spec first, or name another",
            ));
        }
        let mut reader = FileReader::new(&target.root);
        Ok(Self {
            survey: Survey::of(target, &sources, config)?,
            sources,
            principles: target.read_principles(&mut reader)?,
            focus: target.named.clone(),
            withheld: reader.withheld,
        })
    }

    /// The spec as it is in force.
    fn resolved(&self) -> impl Iterator<Item = &Source> {
        let inherited = |source: &Source| {
            self.survey.inherited.iter().find(|file| file.path() == source.path())
        };
        self.sources.iter().map(move |source| inherited(source).unwrap_or(source))
    }

    /// The whole spec for a prompt, without the empty lines that blanking left.
    fn enclosed(&self) -> String {
        let closed_up = |source: &Source| {
            if !self.survey.inherited.contains(source) {
                return source.clone();
            }
            let mut lines: Vec<&str> = source.text().lines().map(str::trim_end).collect();
            lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
            Source::new(source.path(), lines.join("\n"))
        };
        enclose_files("spec", &self.resolved().map(closed_up).collect::<Vec<_>>())
    }

    /// Every file that a finding may quote.
    pub(crate) fn quotable(&self) -> impl Iterator<Item = &Source> {
        self.resolved().chain(&self.principles)
    }

    /// Puts what the offline pass read into a report.
    pub(crate) fn describe<Detail>(&self, report: &mut Report<Detail>) {
        report.specs = vec![self.survey.summary.clone()];
        report.sources = self.sources.iter().chain(&self.principles).cloned().collect();
    }

    /// For each task, a prompt for each part of the spec. There is one part if all of it fits.
    pub(crate) fn whole(&self, room: Room, tasks: &[String]) -> Result<Vec<Vec<Prompt>>, Failure> {
        let longest = tasks.iter().max_by_key(|task| estimate_tokens(task));
        let room = room.beside(longest.map_or("", String::as_str))?;
        let parts = match self.entire(room)? {
            Some(entire) => vec![entire],
            None => {
                let sources: Vec<Source> = self.resolved().cloned().collect();
                let passages = Passages::of(&sources, room);
                let parts = passages.parts(self.room_for_passages(&passages, room)?);
                let render = |(part, number): (&Vec<usize>, usize)| {
                    let about = format!(
                        "This is part {number} of {}, with the statements from other parts that bear on it most.",
                        parts.len()
                    );
                    self.render(&passages.text(part), Some((&about, &passages.outline)), room)
                };
                parts.iter().zip(1..).map(render).collect::<Result<_, _>>()?
            }
        };
        let prompts =
            |task: &String| parts.iter().map(|part| Prompt::new(SYSTEM, part, task)).collect();
        Ok(tasks.iter().map(prompts).collect())
    }

    /// Requests about some claims, each with its ID and the claims that it covers. If the spec
    /// does not fit, each shows the text that bears on its claims.
    pub(crate) fn about(
        &self,
        room: Room,
        id: &str,
        claims: &[Shown<'_>],
        task: impl Fn(&[Shown<'_>]) -> Result<String, Failure>,
    ) -> Result<Vec<(String, Prompt, Range<usize>)>, Failure> {
        let free = room.beside(&task(&[])?)?;
        let spec_tokens = estimate_tokens(&self.enclosed());
        let batches = batches(claims, (free / 3).max(free.saturating_sub(spec_tokens + free / 4)));
        let request = |(batch, number): (&Range<usize>, usize)| {
            let claims = &claims[batch.clone()];
            let task = task(claims)?;
            let room = room.beside(&task)?;
            let spec = match self.entire(room)? {
                Some(entire) => entire,
                None => {
                    let sources: Vec<Source> = self.resolved().cloned().collect();
                    let passages = Passages::of(&sources, room);
                    let chosen = passages.about(claims, self.room_for_passages(&passages, room)?);
                    let about = "These are the passages that bear most on your task.";
                    self.render(&passages.text(&chosen), Some((about, &passages.outline)), room)?
                }
            };
            let id = if batches.len() == 1 { id.to_owned() } else { format!("{id}-{number}") };
            Ok((id, Prompt::new(SYSTEM, &spec, &task), batch.clone()))
        };
        batches.iter().zip(1..).map(request).collect()
    }

    fn entire(&self, room: u64) -> Result<Option<String>, Failure> {
        let spec = self.enclosed();
        for context_room in [u64::MAX, room] {
            let text = self.render(&spec, None, context_room)?;
            if estimate_tokens(&text) <= room {
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    fn room_for_passages(&self, passages: &Passages<'_>, room: u64) -> Result<u64, Failure> {
        const LABEL_TOKENS: u64 = 40;
        let frame = self.render("", Some(("-", &passages.outline)), room)?;
        Ok(room.saturating_sub(estimate_tokens(&frame) + LABEL_TOKENS))
    }

    /// Each kind of context is given if it takes a small share of `room`.
    fn render(&self, spec: &str, part: Option<(&str, &str)>, room: u64) -> Result<String, Failure> {
        const MOST_OFFLINE: usize = 30;
        let fits = |text: &str, share: u64| estimate_tokens(text) <= room / share;
        let line = |finding: &Finding| {
            one_line(&format!(
                "{}:{}: {}",
                finding.location.file, finding.location.line, finding.message
            ))
        };
        let mut offline: Vec<String> =
            self.survey.findings.iter().take(MOST_OFFLINE).map(line).collect();
        while !fits(&offline.concat(), 16) {
            offline.pop();
        }
        let principles = enclose_files("principles", &self.principles);
        let facts = json!({
            "spec": spec,
            "part": part.map(|(about, _)| about),
            "outline": part.map(|(_, outline)| outline),
            "focus": self.focus.as_ref().filter(|_| self.sources.len() > 1),
            "inherited": self.survey.inherited.iter().map(Source::path).collect::<Vec<_>>(),
            "principles": fits(&principles, 5).then_some(principles),
            "index": fits(&self.survey.index.concat(), 16).then_some(&self.survey.index),
            "more_offline": self.survey.findings.len() - offline.len(),
            "offline": offline,
        });
        render(include_str!("../../prompts/reading/briefing.md"), &facts)
    }
}

fn batches(claims: &[Shown<'_>], room: u64) -> Vec<Range<usize>> {
    let mut batches: Vec<Range<usize>> = Vec::new();
    let mut used = 0;
    for (index, tokens) in claims.iter().map(Shown::tokens).enumerate() {
        match batches.last_mut() {
            Some(batch) if used + tokens <= room && batch.len() < MOST_CLAIMS_AT_ONCE => {
                (batch.end, used) = (index + 1, used + tokens);
            }
            _ => {
                batches.push(index..index + 1);
                used = tokens;
            }
        }
    }
    batches
}
