//! What a revision starts from, and the spec that this implies.

use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Severity, path};
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::{self, Chosen, Disk, Filter, Target};
use specrev_project::{Failure, Status, files, outbound, paths};
use specrev_run::{PastRun, Workflow};

use super::Revise;
use super::questions::{self, Entry, History};
use super::stored::Standing;
use crate::review::{PastReview, Review};

/// Stored in journals.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// A reading of its own, in each round.
    #[default]
    Reading,
    /// These findings of a review.
    Findings {
        run: String,
        ids: Vec<String>,
        is_interactive: bool,
    },
    Answers(Answers),
    /// The edits of a dry run.
    DryRun {
        run: String,
    },
}

/// What a questions file holds for one spec.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answers {
    pub(super) file: String,
    pub(super) replies: Vec<Reply>,
    /// Why some replies could not be read, each with its line.
    pub(super) problems: Vec<String>,
    pub(super) notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Reply {
    pub id: String,
    pub line: usize,
    pub entry: Entry,
    pub answer: String,
}

/// What `--from` takes for the latest review.
const LAST: &str = "last";

fn mistake(message: impl std::fmt::Display, help: impl std::fmt::Display) -> Failure {
    Failure::new(Status::Error, message, help)
}

impl Start {
    /// The findings of the review `run`, or of the latest. Each of `only` is an ID or a rule.
    pub fn findings(
        cwd: &Path,
        spec: Option<Target>,
        run: Option<&str>,
        only: &[String],
        is_interactive: bool,
    ) -> Result<(Target, Self), Failure> {
        let only: Vec<String> =
            only.iter().map(|it| it.trim().to_lowercase()).filter(|it| !it.is_empty()).collect();
        let is_named =
            |finding: &Finding, name: &String| finding.id == *name || finding.rule == *name;
        let is_wanted = |finding: &Finding| match &only[..] {
            [] => finding.severity > Severity::Info,
            names => names.iter().any(|name| is_named(finding, name)),
        };
        let mut found: Vec<(PastReview, Vec<Finding>)> = Vec::new();
        for review in reviews(cwd, run, spec.as_ref())? {
            if found.first().is_some_and(|(first, _)| first.run.id() != review.run.id()) {
                break;
            }
            if let Some(outcome) = review.outcome() {
                found.push((review, outcome.findings.into_iter().filter(is_wanted).collect()));
            }
        }
        let Some(run) = found.first().map(|(review, _)| review.run.id().to_owned()) else {
            let of = spec.map(|it| format!(" of `{}`", it.shown(&it.path))).unwrap_or_default();
            let help = "run `specrev review` first, or finish it with `specrev resume`";
            return Err(mistake(format!("there is no finished review{of} to start from"), help));
        };
        let all = || found.iter().flat_map(|(_, findings)| findings);
        if let Some(name) = only.iter().find(|name| !all().any(|it| is_named(it, name))) {
            let help = format!("`specrev resume {run}` shows its findings again");
            return Err(mistake(format!("review {run} has no finding `{name}`"), help));
        }
        let with_findings = found.iter().filter(|(_, findings)| !findings.is_empty());
        let (review, findings) = match with_findings.collect::<Vec<_>>()[..] {
            [] => &found[0],
            [one] => one,
            ref several => {
                let line = |(it, _): &&(PastReview, _)| {
                    format!("\n  {}", it.target.shown(&it.target.path))
                };
                let message = format!("these findings are in {} specs", several.len());
                let help = format!(
                    "revise one at a time, by naming it:{}",
                    several.iter().map(line).collect::<String>()
                );
                return Err(Failure::new(Status::ResolveFailed, message, help));
            }
        };
        let ids = findings.iter().map(|finding| finding.id.clone()).collect();
        let target = spec.map_or_else(|| review.current_target(), Ok)?;
        Ok((target, Self::Findings { run, ids, is_interactive }))
    }

    pub fn dry_run(cwd: &Path, name: &str) -> Result<(Target, Self), Failure> {
        let run = PastRun::named(cwd, name)?;
        let target = target_of(&run);
        let standing = run.result::<Standing>(Standing::KEY);
        let (Some(target), Some(_)) = (target, standing.and_then(|it| it.dry_run)) else {
            let message = format!("run {} is not a dry run of `revise` that has ended", run.id());
            return Err(mistake(
                message,
                format!("if it is one, run `specrev resume {name}` first"),
            ));
        };
        Ok((Target { chosen: Chosen::Named, ..target }, Self::DryRun { run: run.id().to_owned() }))
    }

    /// The answers in a questions file that are not written in yet: those for `spec`, or else for
    /// the first spec that has any.
    pub fn answers(
        cwd: &Path,
        spec: Option<Target>,
        file: Option<&Path>,
        config: &ConfigChoice,
    ) -> Result<(Target, Self), Failure> {
        let root = spec.as_ref().map_or_else(|| load::project_root(cwd), |it| it.root.clone());
        let place = file.map_or_else(|| root.join(questions::FILE), |file| cwd.join(file));
        let file = paths::shown(&place);
        outbound::refuse_secret_file(&place)?;
        let parsed = questions::parse(&files::read_text(&place)?);
        parsed.require_usable(&file)?;
        let located = |list: &[(usize, String)]| -> Vec<String> {
            list.iter().map(|(line, text)| format!("{file}:{line}: {text}.")).collect()
        };
        let (problems, mut notes) = (located(&parsed.problems), located(&parsed.notes));

        let history = History::of(&root)?;
        let mut replies = Vec::new();
        for block in parsed.blocks {
            if let Some(answer) = block.answer
                && !history.has_written(&block.entry.spec, &block.id, &answer)
            {
                replies.push(Reply {
                    id: block.id,
                    line: block.lines.start,
                    entry: block.entry,
                    answer,
                });
            }
        }
        let target = match (spec, replies.first()) {
            (Some(target), _) => Some(target),
            (None, Some(first)) => Some(known_spec(&root, first, &file, &history, config)?),
            (None, None) => None,
        };
        let is_own = |reply: &Reply| target.as_ref().is_some_and(|it| it.path == reply.entry.spec);
        let (replies, others): (Vec<_>, Vec<_>) = replies.into_iter().partition(is_own);
        if let Some(other) = others.first() {
            let spec = paths::shown(&root.join(&other.entry.spec));
            notes.push(format!("`{file}` also has answers for `{spec}`. Run `revise --answers` again to write those in."));
        }
        match target {
            Some(target) if !replies.is_empty() => {
                Ok((target, Self::Answers(Answers { file, replies, problems, notes })))
            }
            _ => {
                let lines = problems.iter().chain(&notes).map(|line| format!("\n{line}"));
                let message =
                    format!("`{file}` holds no answer to write in{}", lines.collect::<String>());
                Err(mistake(message, "tick one option of a question, or write after its `Answer:`"))
            }
        }
    }
}

/// The reviews in the run that is named, or else all, latest first. With `spec`, only its own.
fn reviews(
    cwd: &Path,
    run: Option<&str>,
    spec: Option<&Target>,
) -> Result<Vec<PastReview>, Failure> {
    let Some(name) = run.filter(|name| *name != LAST) else {
        let mut all = PastReview::all(cwd)?;
        all.retain(|review| spec.is_none_or(|spec| is_of(review, spec)));
        return Ok(all);
    };
    let run = PastRun::named(cwd, name)?;
    if run.command() != Review::COMMAND {
        let message = format!("run {} is a `{}`, and not a review", run.id(), run.command());
        return Err(mistake(message, "name a review; to apply a dry run, use `--apply`"));
    }
    Ok(match spec {
        Some(spec) => reviews_of(spec, run),
        None => PastReview::in_run(run),
    })
}

fn is_of(review: &PastReview, spec: &Target) -> bool {
    (&review.target.root, &review.target.path) == (&spec.root, &spec.path)
}

/// A run's review of this spec. Failing that, those that read it as one of another's files, as a
/// design's review reads its plan.
fn reviews_of(spec: &Target, run: PastRun) -> Vec<PastReview> {
    let (own, mut others): (Vec<_>, Vec<_>) =
        PastReview::in_run(run).into_iter().partition(|review| is_of(review, spec));
    others.retain(|it| it.target.root == spec.root && it.target.files.contains(&spec.path));
    if own.is_empty() { others } else { own }
}

/// The spec that a reply names. A file that has travelled may not choose just any file to be edited.
fn known_spec(
    root: &Path,
    reply: &Reply,
    file: &str,
    history: &History,
    config: &ConfigChoice,
) -> Result<Target, Failure> {
    let (disk, named) = (Disk::new(root), &reply.entry.spec);
    if path::resolve("", named).as_ref() == Some(named) && history.has_spec(named) {
        return load::resolve(Some(&root.join(named)), None);
    }
    let specs = load::search(&disk, "", None, &Filter::new(&Config::load(root, config)?)?).targets;
    specs.into_iter().find(|target| target.path == *named).ok_or_else(|| {
        let message = format!("{file}:{}: `{named}` is not one of this project's specs", reply.line);
        let help = "if it has moved, correct the line `Spec:`; otherwise name it: `specrev revise SPEC --answers FILE`";
        Failure::new(Status::ResolveFailed, message, help)
    })
}

/// The spec of a revision, in the project where it is now.
pub(super) fn target_of(run: &PastRun) -> Option<Target> {
    let revise: Revise = run.inputs().filter(|_| run.command() == Revise::COMMAND)?;
    let target = Target { root: run.root().to_owned(), ..revise.target };
    target.remember_secrets();
    Some(target)
}

pub(super) fn findings(
    target: &Target,
    run: &str,
    ids: &[String],
) -> Result<Vec<Finding>, Failure> {
    let reviews = reviews_of(target, PastRun::named(&target.root, run)?);
    let all = reviews.iter().filter_map(PastReview::outcome).flat_map(|outcome| outcome.findings);
    Ok(all.filter(|finding| ids.contains(&finding.id)).collect())
}

pub(super) fn standing(target: &Target, run: &str) -> Result<Standing, Failure> {
    Ok(PastRun::named(&target.root, run)?.result(Standing::KEY).unwrap_or_default())
}
