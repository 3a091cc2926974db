//! Which artifacts are judged, and which come along as context.

use std::collections::{BTreeMap, HashSet};

use specrev_core::product_tree::Kind;
use specrev_core::{Finding, Source};
use specrev_project::load::Target;
use specrev_project::{Failure, Status};
use specrev_run::Question;

use super::subject::{Artifact, Subject};

pub(super) const ALL: &str = "all";
const MOST_OFFERED: usize = 30;

pub(super) struct Scope<'a> {
    pub subject: &'a Subject,
    pub id: String,
    pub targets: Vec<&'a Artifact>,
    pub context: Vec<&'a Artifact>,
}

/// What the user named, by path or in words.
pub(super) fn named(
    subject: &Subject,
    target: &Target,
    typed: Option<&str>,
) -> Result<String, Failure> {
    let Some(file) = &target.named else { return Ok(typed.unwrap_or(ALL).trim().to_owned()) };
    let artifact = subject.artifacts.iter().find(|artifact| artifact.file == *file);
    artifact.map(|artifact| artifact.id.clone()).ok_or_else(|| {
        let reason = subject.left_out.iter().find(|(left_out, _)| left_out == file);
        let message = format!(
            "`{}` cannot be a scope: {}",
            target.shown(file),
            reason.map_or("it is empty", |(_, reason)| reason)
        );
        Failure::new(Status::ResolveFailed, message, "mend it, or name another scope")
    })
}

/// The artifacts that some words might mean.
pub(super) fn candidates<'a>(subject: &'a Subject, typed: &str) -> Vec<&'a Artifact> {
    let typed = typed.to_lowercase();
    let mentions = |artifact: &&Artifact| {
        [&artifact.id, &artifact.title].iter().any(|text| text.to_lowercase().contains(&typed))
    };
    subject.artifacts.iter().filter(mentions).collect()
}

/// Each option starts with its scope.
pub(super) fn question(question: String, choices: &[&Artifact], offers_all: bool) -> Question {
    let all = offers_all.then(|| format!("{ALL}: everything, which costs the most"));
    let each = choices
        .iter()
        .take(MOST_OFFERED)
        .map(|artifact| format!("{}: {}", artifact.id, artifact.title));
    Question {
        id: "scope".to_owned(),
        question,
        reason: String::new(),
        options: all.into_iter().chain(each).collect(),
    }
}

pub(super) fn unknown(subject: &Subject, typed: &str) -> Failure {
    let ids: Vec<&str> = candidates(subject, typed)
        .iter()
        .take(MOST_OFFERED)
        .map(|artifact| &*artifact.id)
        .collect();
    let help = match ids[..] {
        [] => format!("name an artifact's ID, a path, or `{ALL}`"),
        _ => format!("name one of these: {}", ids.join(", ")),
    };
    Failure::new(Status::ResolveFailed, format!("no artifact has the ID `{typed}`"), help)
}

impl<'a> Scope<'a> {
    /// `None` unless `typed` is `all` or an ID, in any case.
    pub(super) fn of(subject: &'a Subject, typed: &str) -> Option<Self> {
        let all = || subject.artifacts.iter();
        let (id, chosen): (&str, HashSet<&str>) = if typed.eq_ignore_ascii_case(ALL) {
            (ALL, all().map(|artifact| &*artifact.id).collect())
        } else {
            let top = subject
                .artifact(typed)
                .or_else(|| all().find(|artifact| artifact.id.eq_ignore_ascii_case(typed)))?;
            (&top.id, reach(&top.id, |id| children(subject, id).map(|child| &*child.id).collect()))
        };
        let above = reach(id, |id| parents(subject, id).collect());
        let is_context = |artifact: &&Artifact| {
            !subject.is_tree
                || above.contains(&*artifact.id)
                || matches!(artifact.kind, Kind::Product | Kind::Vision | Kind::Brd)
        };
        // The BRD is no node: its goals stand for it, unless it is all there is to judge.
        let is_target = |artifact: &&Artifact| {
            chosen.contains(&*artifact.id) && (artifact.kind != Kind::Brd || chosen.len() == 1)
        };
        let (targets, mut context): (Vec<_>, Vec<_>) = all().partition(is_target);
        context.retain(is_context);
        Some(Self { subject, id: id.to_owned(), targets, context })
    }

    /// The context, then the targets.
    pub(super) fn shown(&self) -> impl Iterator<Item = &'a Artifact> {
        self.context.iter().chain(&self.targets).copied()
    }

    /// The artifact that a citation may name, with its file.
    pub(super) fn citable(&self, id: &str) -> Option<(&'a Artifact, &'a Source)> {
        let artifact = self.shown().find(|artifact| artifact.id == id)?;
        Some((artifact, self.subject.source(artifact)?))
    }

    /// The findings of `check` that lie in the targets.
    pub(super) fn structural(&self) -> Vec<&'a Finding> {
        let files: HashSet<&str> = self.targets.iter().map(|artifact| &*artifact.file).collect();
        let is_wanted = |finding: &&Finding| {
            self.id == ALL || finding.locations().any(|place| files.contains(&*place.file))
        };
        self.subject.structural.iter().filter(is_wanted).collect()
    }

    pub(super) fn content_hashes(&self) -> BTreeMap<String, String> {
        self.targets
            .iter()
            .map(|artifact| (artifact.id.clone(), artifact.hashes.content.clone()))
            .collect()
    }

    /// Of all that a lens is shown.
    pub(super) fn text_hashes(&self) -> BTreeMap<String, String> {
        self.shown().map(|artifact| (artifact.id.clone(), artifact.hashes.text.clone())).collect()
    }
}

pub(super) fn children<'a>(subject: &'a Subject, id: &str) -> impl Iterator<Item = &'a Artifact> {
    let is_brd = subject.artifact(id).is_some_and(|artifact| artifact.kind == Kind::Brd);
    let is_child = move |artifact: &&Artifact| {
        artifact.parents.iter().any(|parent| parent == id) || is_brd && artifact.kind == Kind::Goal
    };
    subject.artifacts.iter().filter(is_child)
}

pub(super) fn parents<'a>(
    subject: &'a Subject,
    id: &str,
) -> impl Iterator<Item = &'a str> + use<'a> {
    subject.artifact(id).into_iter().flat_map(|artifact| &artifact.parents).map(String::as_str)
}

/// `start` and all that can be reached from it. Links may form a ring.
pub(super) fn reach<'a>(start: &'a str, next: impl Fn(&str) -> Vec<&'a str>) -> HashSet<&'a str> {
    let (mut reached, mut pending) = (HashSet::new(), vec![start]);
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(next(id));
        }
    }
    reached
}
