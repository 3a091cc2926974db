//! `questions`: the open questions as one file, for an owner who has no terminal.
//!
//! [`history`] knows what is open, [`format`] writes the file, and [`read`] reads it back.

mod format;
mod history;
pub(crate) mod read;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::Severity;
use specrev_core::quote::Matcher;
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::files::{self, Rewrite};
use specrev_project::load::{self, Target};
use specrev_project::paths::{self, HasPaths, Visit};
use specrev_project::{Failure, Report, Status, outbound};
use specrev_run::prompt::{Prompt, one_line};
use specrev_run::{Ask, Ending, Halt, OnFailure, Run, Site, Workflow};

pub(crate) use self::format::Entry;
pub(crate) use self::history::History;
use self::history::{OpenQuestion, is_same_question};
pub(crate) use self::read::parse;
use super::author;
use crate::judge::{Claim, render};

/// The file's usual name, at the project's root.
pub const FILE: &str = "specrev-questions.md";

/// The inputs of a run, which its journal stores under these field names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Questions {
    root: PathBuf,
    file: PathBuf,
    /// Empty for all of them.
    specs: Vec<String>,
    config: ConfigChoice,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Detail {
    /// `None` if there is no file, as there is nothing to ask.
    pub file: Option<String>,
    pub questions: Vec<Listed>,
    /// How many were taken out of the file, as they are settled or their text has gone.
    pub removed: usize,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Listed {
    pub id: String,
    pub spec: String,
    pub severity: Severity,
    pub question: String,
    pub options: Vec<String>,
    /// What the file holds, if that is not written in yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
}

impl HasPaths for Detail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.questions.iter_mut().for_each(|it| visit(&mut it.spec));
    }
}

/// How the file is to change. Stored in journals.
#[derive(Serialize, Deserialize)]
struct Plan {
    /// `None` if there is no file yet.
    before: Option<String>,
    /// The first line of each question that goes.
    removed: Vec<usize>,
    /// Each with the options that it gets if no model gives any.
    added: Vec<(Entry, Vec<String>)>,
}

// A doc comment on these two would become part of the schema.
#[derive(Deserialize, JsonSchema)]
struct Offers {
    questions: Vec<Offer>,
}

#[derive(Deserialize, JsonSchema)]
struct Offer {
    question: String,
    options: Vec<String>,
}

impl Workflow for Questions {
    const COMMAND: &'static str = "questions";
    type Detail = Detail;

    fn site(&mut self) -> Site<'_> {
        Site { root: &mut self.root, subject: FILE }
    }

    fn writes(&self) -> bool {
        false
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        0
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<Detail> {
        outbound::remember(&files::read_text(&self.file).unwrap_or_default());
        let mut plan = run.step("plan", || self.plan())?;
        let notes = offer_options(run, &mut plan.added)?.into_iter().collect();
        let mut detail = Detail { removed: plan.removed.len(), notes, ..Detail::default() };
        if plan.before.is_some() || !plan.added.is_empty() {
            let after = plan.text();
            if plan.before.as_ref() != Some(&after) && !run.is_estimate() {
                run.effect("write", &(), |_| self.write(plan.before.as_deref(), &after))?;
            }
            detail.file = Some(paths::shown(&self.file));
            for read::Block { id, entry, answer, .. } in parse(&after).blocks {
                let Entry { spec, severity, question, options, .. } = entry;
                detail.questions.push(Listed { id, spec, severity, question, options, answer });
            }
        }
        Ok(Report::new(Self::COMMAND, Status::Clean, detail))
    }
}

impl Questions {
    /// Without `specs`, it takes every spec of the project that holds `cwd`.
    pub fn new(cwd: &Path, specs: &[Target], file: Option<&Path>, config: ConfigChoice) -> Self {
        let root = specs.first().map_or_else(|| load::project_root(cwd), |it| it.root.clone());
        let file = file.map_or_else(|| root.join(FILE), |file| cwd.join(file));
        Self { root, file, specs: specs.iter().map(|it| it.path.clone()).collect(), config }
    }

    fn plan(&self) -> Result<Plan, Failure> {
        let (before, blocks) = self.existing()?;
        let (config, history) = (Config::load(&self.root, &self.config)?, History::of(&self.root)?);
        let mut specs: Vec<&str> =
            history.specs().chain(blocks.iter().map(|it| &*it.entry.spec)).collect();
        specs.sort_unstable();
        specs.dedup();
        specs.retain(|spec| self.specs.is_empty() || self.specs.iter().any(|own| own == spec));
        let mut plan = Plan { before, removed: Vec::new(), added: Vec::new() };
        for spec in specs {
            let (open, settled) = history.questions(spec, &config)?;
            let target = load::resolve(Some(&self.root.join(spec)), None)
                .ok()
                .filter(|it| it.root == self.root);
            let mut sources = target.as_ref().and_then(|it| it.read().ok()).unwrap_or_default();
            let principles = target.iter().flat_map(|it| &it.principles);
            sources.extend(principles.flat_map(|file| files::read(&self.root, file)));
            sources.iter().for_each(|file| outbound::remember(file.text()));
            let (matcher, mut kept) = (Matcher::new(&sources), Vec::new());
            for block in blocks.iter().filter(|block| block.entry.spec == spec) {
                let claim = block.entry.claim_in(&matcher);
                // What a person wrote stays until it is in the spec.
                let is_done = match &block.answer {
                    Some(answer) => history.has_written(spec, &block.id, answer),
                    None if block.is_touched => false,
                    None => {
                        claim.places.len() < block.entry.quotes.len()
                            || settled.iter().any(|it| is_same_question(it, &claim))
                                && !open.iter().any(|it| is_same_question(&it.claim, &claim))
                    }
                };
                if is_done {
                    plan.removed.push(block.lines.start);
                } else {
                    kept.push(claim);
                }
            }
            for OpenQuestion { entry, claim } in open {
                if !kept.iter().any(|known| is_same_question(known, &claim)) {
                    plan.added.push((entry, plain_options(&claim)));
                }
            }
        }
        Ok(plan)
    }

    /// The file as it is, unless it may not be written over.
    fn existing(&self) -> Result<(Option<String>, Vec<read::Block>), Failure> {
        let name = paths::shown(&self.file);
        if self.file.is_symlink() {
            let message = format!("`{name}` is a link, so nothing is written there");
            return Err(Failure::new(Status::Error, message, "remove it, or name another file"));
        } else if !self.file.exists() {
            return Ok((None, Vec::new()));
        }
        let text = files::read_text(&self.file)?;
        let parsed = parse(&text);
        if !text.trim().is_empty() {
            parsed.require_usable(&name)?;
        }
        if let Some((line, cause)) = parsed.problems.first() {
            let help = "put that right, and run this again; the file was left as it is";
            return Err(Failure::new(Status::Error, format!("{name}:{line}: {cause}"), help));
        }
        Ok((Some(text), parsed.blocks))
    }

    fn write(&self, before: Option<&str>, after: &str) -> Result<(), Failure> {
        if self.file.exists() {
            let before = before.unwrap_or_default();
            files::rewrite_all(&[Rewrite { path: &self.file, before, after }])
        } else {
            files::write(&self.file, after.as_bytes())
        }
    }
}

impl Plan {
    /// The file afterwards. Every line of a question that stays is kept as it is.
    fn text(&self) -> String {
        let blank = format!("{}\n{}\n", format::INTRODUCTION, format::END);
        let before = self.before.as_deref().filter(|it| !it.trim().is_empty()).unwrap_or(&blank);
        let parsed = parse(before);
        let last = parsed.blocks.iter().map(|block| block.number).max().unwrap_or_default();
        let numbered = self.added.iter().zip(last + 1..);
        let mut added: String = numbered.map(|((entry, _), number)| entry.render(number)).collect();
        if parsed.end.is_none() && !added.is_empty() {
            added.insert_str(0, "\n\n");
        }
        if before.contains("\r\n") {
            added = added.replace('\n', "\r\n");
        }
        let gone: Vec<_> =
            parsed.blocks.iter().filter(|it| self.removed.contains(&it.lines.start)).collect();
        let mut text = String::new();
        for (number, line) in (1..).zip(read::lines(before)) {
            if parsed.end == Some(number) {
                text += &std::mem::take(&mut added);
            }
            if !gone.iter().any(|block| block.lines.contains(&number)) {
                text += line;
            }
        }
        text + &added
    }
}

/// A review's question comes without options, so a model is asked for them, if one is named.
/// Returns a note if that failed.
fn offer_options(
    run: &mut Run<'_>,
    added: &mut [(Entry, Vec<String>)],
) -> Result<Option<String>, Halt> {
    const MOST_OPTIONS: usize = 4;
    let mut bare: Vec<_> = added.iter_mut().filter(|(entry, _)| entry.options.len() < 2).collect();
    if bare.is_empty() {
        return Ok(None);
    }
    let has_model = run.is_estimate() || run.options().models.for_role(author::ROLE).is_ok();
    let mut note = Some("With a model named, the options are worded for each question.".to_owned());
    let mut offers = Vec::new();
    if run.step("has-model", || Ok(has_model))? {
        let entries: Vec<&Entry> = bare.iter().map(|(entry, _)| entry).collect();
        let task = render(
            include_str!("../../../prompts/revise/options.md"),
            &json!({"entries": entries}),
        )?;
        let system = include_str!("../../../prompts/revise/options-system.md");
        let ask = Ask::<Offers>::json("options", author::ROLE, Prompt::new(system, "", &task));
        run.stage("wording the options");
        note = None;
        for answer in run.ask(&[ask], OnFailure::Continue)? {
            match answer {
                Ok(answer) => offers = answer.questions,
                Err(failure) => note = Some(format!("The model gave no options: {failure}")),
            }
        }
    }
    for ((entry, plain), number) in bare.iter_mut().zip(1..) {
        let own =
            offers.iter().find(|it| it.question.trim().eq_ignore_ascii_case(&format!("q{number}")));
        let options = own.into_iter().flat_map(|it| &it.options).map(|option| one_line(option));
        entry.options = options.filter(|it| !it.is_empty()).take(MOST_OPTIONS).collect();
        if entry.options.len() < 2 {
            entry.options.clone_from(plain);
        }
    }
    Ok(note)
}

/// The options that need no model.
fn plain_options(claim: &Claim) -> Vec<String> {
    if claim.rule == "contradiction" && claim.places.len() == 2 {
        let side =
            |place: &specrev_core::Location| format!("This is right: “{}”", one_line(&place.quote));
        claim.places.iter().map(side).collect()
    } else if claim.help.is_empty() {
        Vec::new()
    } else {
        vec![
            format!("As the review suggests: {}", claim.help),
            "Leave the spec as it is".to_owned(),
        ]
    }
}
