//! Prompts that show a spec and then set a task.

use std::ops::Range;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::json;
use specrev_core::{Finding, Source};
use specrev_project::Failure;
use specrev_run::model::estimate_tokens;
use specrev_run::prompt::{Prompt, enclose_files, one_line};
use specrev_run::{Ask, Halt, OnFailure, Run};

use super::excerpt::Passages;
use super::{Briefing, Room, ShownClaim, parts, render};

const SYSTEM: &str = include_str!("../../prompts/judge/system.md");
/// A model cannot weigh and answer for more findings than this in one request.
const MOST_CLAIMS_AT_ONCE: usize = 60;

/// An answer, and the positions of the claims that its request showed.
type BatchAnswer<T> = (Result<T, Failure>, Range<usize>);

/// Asks about some claims, which `template` knows as `findings`. A failure does not halt the run.
pub(crate) fn ask_about<T: DeserializeOwned + JsonSchema>(
    run: &mut Run<'_>,
    role: &str,
    id: &str,
    template: &str,
    briefing: &Briefing,
    claims: &[ShownClaim<'_>],
) -> Result<Vec<BatchAnswer<T>>, Halt> {
    let task = |findings: &[ShownClaim<'_>]| render(template, &json!({"findings": findings}));
    let requests = briefing.about(Room::of(run, role)?, id, claims, task)?.into_iter();
    let (asks, batches): (Vec<_>, Vec<_>) =
        requests.map(|(id, prompt, batch)| (Ask::json(id, role, prompt), batch)).unzip();
    Ok(run.ask(&asks, OnFailure::Continue)?.into_iter().zip(batches).collect())
}

impl Briefing {
    /// For each task, a prompt for each part of the spec. There is one part if all of it fits.
    pub(crate) fn whole(&self, room: Room, tasks: &[String]) -> Result<Vec<Vec<Prompt>>, Failure> {
        let longest = tasks.iter().max_by_key(|task| estimate_tokens(task));
        let room = room.for_spec(longest.map_or("", String::as_str))?;
        let texts = self.fit(room, |passages, room| {
            let parts = passages.parts(room);
            let count = parts.len();
            let note = |number| format!("This is part {number} of {count}, with the statements from other parts that bear on it most.");
            (1..=count).map(note).zip(parts).collect()
        })?;
        let system = self.system()?;
        let prompts =
            |task: &String| texts.iter().map(|text| Prompt::new(&system, text, task)).collect();
        Ok(tasks.iter().map(prompts).collect())
    }

    /// Requests about some claims, each with its ID and the claims that it covers. If the spec
    /// does not fit, each shows the passages that are most relevant to its claims.
    pub(crate) fn about(
        &self,
        room: Room,
        id: &str,
        claims: &[ShownClaim<'_>],
        task: impl Fn(&[ShownClaim<'_>]) -> Result<String, Failure>,
    ) -> Result<Vec<(String, Prompt, Range<usize>)>, Failure> {
        let free = room.for_spec(&task(&[])?)?;
        let spec_tokens = estimate_tokens(&self.enclosed());
        let for_claims = (free / 3).max(free.saturating_sub(spec_tokens + free / 4));
        let is_full = |batch: &Range<usize>, _| batch.len() == MOST_CLAIMS_AT_ONCE;
        let batches = parts::group(claims.iter().map(ShownClaim::tokens), for_claims, is_full);
        let request = |(batch, number): (&Range<usize>, usize)| {
            let claims = &claims[batch.clone()];
            let task = task(claims)?;
            let texts = self.fit(room.for_spec(&task)?, |passages, room| {
                let note = "These are the passages that bear most on your task.";
                vec![(note.to_owned(), passages.about(claims, room))]
            })?;
            let id = if batches.len() == 1 { id.to_owned() } else { format!("{id}-{number}") };
            Ok((id, Prompt::new(&self.system()?, &texts[0], &task), batch.clone()))
        };
        batches.iter().zip(1..).map(request).collect()
    }

    /// The documents that a prompt holds beside what is under review, and those that did not fit.
    pub(crate) fn documents_in(&self, prompt: &str) -> (Vec<String>, Option<String>) {
        let principles = self.principles.iter().map(|file| ("principles", file));
        let all = principles.chain(self.neighbours.iter().map(|file| ("context", file)));
        let context = self.sources.iter().map(Source::path).filter(|file| self.is_context(file));
        let (mut sent, mut left_out) = (Vec::from_iter(context.map(str::to_owned)), Vec::new());
        for (kind, file) in all {
            let is_sent = prompt.contains(&enclose_files(kind, [file]));
            if is_sent { &mut sent } else { &mut left_out }.push(file.path().to_owned());
        }
        let note =
            format!("Left out, as they do not fit the model's context: {}.", left_out.join(", "));
        (sent, (!left_out.is_empty()).then_some(note))
    }

    pub(crate) fn has_code(&self) -> bool {
        self.code.is_read()
    }

    fn system(&self) -> Result<String, Failure> {
        render(SYSTEM, &json!({"has_code": self.has_code()}))
    }

    /// The whole briefing if it fits `room`. Otherwise a text for each excerpt that `choose` makes
    /// with the room that it is given. An excerpt is a note for the model, and passages.
    fn fit(
        &self,
        room: u64,
        choose: impl Fn(&Passages<'_>, u64) -> Vec<(String, Vec<usize>)>,
    ) -> Result<Vec<String>, Failure> {
        const NOTE_TOKENS: u64 = 40;
        let spec = self.enclosed();
        for context_room in [u64::MAX, room] {
            let text = self.render(&spec, None, context_room)?;
            if estimate_tokens(&text) <= room {
                return Ok(vec![text]);
            }
        }
        let passages = Passages::of(self.in_force().collect(), room);
        let render =
            |spec: &str, note: &str| self.render(spec, Some((note, &passages.outline)), room);
        let left = room.saturating_sub(estimate_tokens(&render("", "-")?) + NOTE_TOKENS);
        let excerpts = choose(&passages, left);
        excerpts.iter().map(|(note, chosen)| render(&passages.text(chosen), note)).collect()
    }

    /// The whole spec in its tags, without the empty lines that blanking inherited text left.
    fn enclosed(&self) -> String {
        let closed_up = |source: &Source| {
            if !self.survey.inherited.contains(source) {
                return source.clone();
            }
            let mut lines: Vec<&str> = source.text().lines().map(str::trim_end).collect();
            lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
            Source::new(source.path(), lines.join("\n"))
        };
        enclose_files("spec", &self.in_force().map(closed_up).collect::<Vec<_>>())
    }

    /// The spec, and each kind of context that takes a small share of `room`. `part` is an
    /// excerpt's note and the spec's outline.
    fn render(&self, spec: &str, part: Option<(&str, &str)>, room: u64) -> Result<String, Failure> {
        const MOST_OFFLINE: usize = 30;
        let fits = |text: &str, share: u64| estimate_tokens(text) <= room / share;
        let line = |Finding { location, message, .. }: &Finding| {
            one_line(&format!("{}:{}: {message}", location.file, location.line))
        };
        let mut offline: Vec<String> =
            self.survey.findings.iter().take(MOST_OFFLINE).map(line).collect();
        while !fits(&offline.concat(), 16) {
            offline.pop();
        }
        let principles = enclose_files("principles", &self.principles);
        let mut neighbours = String::new();
        for text in self.neighbours.iter().map(|file| enclose_files("context", [file])) {
            if fits(&(neighbours.clone() + &text), 4) {
                neighbours += &text;
            }
        }
        let focus = if self.sources.len() > 1 { self.focus.as_ref() } else { None };
        let facts = json!({
            "spec": spec,
            "part": part.map(|(note, _)| note),
            "outline": part.map(|(_, outline)| outline),
            "focus": focus,
            "inherited": self.survey.inherited.iter().map(Source::path).collect::<Vec<_>>(),
            "borrows": self.survey.borrows,
            "plans": self.survey.plans,
            "principles": fits(&principles, 5).then_some(principles),
            "neighbours": neighbours,
            "leads": self.code.shown(room / 8)?,
            "index": fits(&self.survey.index.concat(), 16).then_some(&self.survey.index),
            "more_offline": self.survey.findings.len() - offline.len(),
            "offline": offline,
        });
        render(include_str!("../../prompts/judge/briefing.md"), &facts)
    }
}
