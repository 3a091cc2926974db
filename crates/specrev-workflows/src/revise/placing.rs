//! Puts the author's edits into the text, in order. One finding's edits go in together or not at all.

use serde::{Deserialize, Serialize};
use specrev_core::Source;
use specrev_core::edit::{self, Placed, Refusal};
use specrev_core::quote::Matcher;
use specrev_project::Failure;
use specrev_run::prompt::one_line;

use super::author::{Action, Decision, Edit, Outcome};
use super::guard::Guard;
use crate::judge::Shown;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Placement {
    pub sources: Vec<Source>,
    /// By the finding's number.
    pub outcomes: Vec<(usize, Outcome)>,
}

/// `start` is the spec as the round began, and `guard` holds it as it is now.
pub(super) fn all(
    mut guard: Guard<'_>,
    start: &[Source],
    decisions: &[(usize, Decision)],
) -> Result<Placement, Failure> {
    let mut outcomes = Vec::new();
    // Those that lean on another finding's edits wait to see how these fare.
    let leans = |(_, decision): &&(usize, Decision)| {
        decision.action == Action::Apply && decision.edits.is_empty()
    };
    let (leaning, own): (Vec<_>, Vec<_>) = decisions.iter().partition(leans);
    for (number, decision) in own.into_iter().chain(leaning) {
        let (summary, reason) = (one_line(&decision.summary), one_line(&decision.reason));
        let refused =
            |reason: &str| Outcome::Refused { reason: reason.to_owned(), summary: summary.clone() };
        let outcome = match decision.action {
            Action::Dispute if reason.is_empty() => refused("a dispute needs a reason"),
            Action::Dispute => Outcome::Disputed { reason },
            Action::Ask => Outcome::Asked {
                question: one_line(&decision.question),
                reason,
                options: decision.options.iter().map(|option| one_line(option)).collect(),
                same_as: one_line(&decision.same_as),
            },
            Action::Apply if decision.edits.is_empty() => {
                let other = Shown::index_of(&decision.same_as).map(|index| index + 1);
                match outcomes.iter().find(|(number, _)| Some(*number) == other) {
                    Some((_, Outcome::Applied { .. })) => Outcome::Applied { summary },
                    Some(_) => refused("the finding named in `same_as` was not applied"),
                    None => refused("`apply` needs edits"),
                }
            }
            Action::Apply => match apply(&guard, start, &decision.edits, &summary) {
                Ok(after) => match guard.admit(after)? {
                    Ok(()) => Outcome::Applied { summary },
                    Err(objection) => refused(&objection),
                },
                Err(outcome) => outcome,
            },
        };
        outcomes.push((*number, outcome));
    }
    Ok(Placement { sources: guard.sources().to_vec(), outcomes })
}

fn apply(
    guard: &Guard<'_>,
    start: &[Source],
    edits: &[Edit],
    summary: &str,
) -> Result<Vec<Source>, Outcome> {
    let (target, draft) = (&guard.revise.target, guard.sources());
    let summary = summary.to_owned();
    let mut sources = draft.to_vec();
    for Edit { file, old, new } in edits {
        // A team's own prompt shows the spec's absolute path.
        let own =
            target.files.iter().find(|own| target.root.join(own) == std::path::Path::new(file));
        let file = own.unwrap_or(file);
        let replace = |sources: &[Source]| {
            edit::replace(
                sources.iter().filter(|source| target.is_editable(source.path())),
                file,
                old,
                new,
            )
        };
        match replace(&sources) {
            Ok(Placed { source, .. }) => {
                if let Some(slot) = sources.iter_mut().find(|slot| slot.path() == source.path()) {
                    *slot = source;
                }
            }
            Err(Refusal::NoChange) if edits.len() > 1 => {}
            Err(Refusal::NotFound) if replace(start).err() == Some(Refusal::NotFound) => {
                return Err(Outcome::NotLocatable { summary });
            }
            Err(Refusal::NotFound) => {
                let hit = Matcher::new(start).find(file, old).into_iter().next();
                let anchor = hit
                    .map(|hit| one_line(&hit.source.location(hit.span).quote))
                    .unwrap_or_default();
                return Err(Outcome::Stale { anchor, summary });
            }
            Err(refusal) => {
                return Err(Outcome::Refused { reason: one_line(&refusal.to_string()), summary });
            }
        }
    }
    if sources == draft {
        return Err(Outcome::Refused { reason: Refusal::NoChange.to_string(), summary });
    }
    Ok(sources)
}
