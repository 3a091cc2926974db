//! Puts the author's edits into the text, in order. A finding's edits all go in, or none does.

use specrev_core::Source;
use specrev_core::edit::{self, Placed, Refusal};
use specrev_core::quote::Matcher;
use specrev_project::Failure;
use specrev_project::load::Target;
use specrev_run::prompt::one_line;

use super::guard::EditGuard;
use super::{Action, Decision, Edit, number_of, numbered};
use crate::revise::draft::Draft;
use crate::revise::stored::{AuthorOutcome, Placement};

/// `start` is the text that the author first saw, which tells a stale edit from an invented one.
pub(super) fn all(
    draft: &Draft<'_>,
    start: &[Source],
    decisions: &[(usize, Decision)],
    has_answers: bool,
) -> Result<Placement, Failure> {
    let target = &draft.revise.target;
    let mut guard = EditGuard::new(draft, has_answers);
    let mut outcomes = Vec::new();
    // A decision that relies on another finding's edits goes last, once their outcome is known.
    let (relying, others): (Vec<_>, Vec<_>) = decisions
        .iter()
        .partition(|(_, decision)| decision.action == Action::Apply && decision.edits.is_empty());
    for (number, decision) in others.into_iter().chain(relying) {
        let (summary, reason) = (one_line(&decision.summary), one_line(&decision.reason));
        let refused = |reason: &str| AuthorOutcome::Refused {
            reason: reason.to_owned(),
            summary: summary.clone(),
        };
        let outcome = match decision.action {
            Action::Dispute if reason.is_empty() => refused("a dispute needs a reason"),
            Action::Dispute => AuthorOutcome::Disputed { reason },
            Action::Ask => AuthorOutcome::Asked {
                question: one_line(&decision.question),
                reason,
                options: decision.options.iter().map(|option| one_line(option)).collect(),
                same_as: one_line(&decision.same_as),
            },
            Action::Apply if decision.edits.is_empty() => {
                match number_of(&decision.same_as).and_then(|other| numbered(&outcomes, other)) {
                    Some(AuthorOutcome::Applied { .. }) => AuthorOutcome::Applied { summary },
                    Some(_) => refused("the finding named in `same_as` was not applied"),
                    None => refused("`apply` needs edits"),
                }
            }
            Action::Apply => match apply(target, &guard.sources, start, decision) {
                Ok(after) => match guard.admit(after)? {
                    Ok(()) => AuthorOutcome::Applied { summary },
                    Err(objection) => refused(&objection),
                },
                Err(outcome) => outcome,
            },
        };
        outcomes.push((*number, outcome));
    }
    Ok(Placement { sources: guard.sources, outcomes })
}

/// The text after a decision's edits, or the outcome that says why they cannot be made.
fn apply(
    target: &Target,
    before: &[Source],
    start: &[Source],
    decision: &Decision,
) -> Result<Vec<Source>, AuthorOutcome> {
    let summary = one_line(&decision.summary);
    let mut sources = before.to_vec();
    for Edit { file, old, new } in &decision.edits {
        // A team's own prompt shows the spec's absolute path.
        let is_named = |path: &&String| target.root.join(path) == std::path::Path::new(file);
        let file = target.files.iter().find(is_named).unwrap_or(file);
        let replace = |sources: &[Source]| {
            let editable = sources.iter().filter(|source| target.is_editable(source.path()));
            edit::replace(editable, file, old, new)
        };
        match replace(&sources) {
            Ok(Placed { source, .. }) => {
                if let Some(slot) = sources.iter_mut().find(|slot| slot.path() == source.path()) {
                    *slot = source;
                }
            }
            Err(Refusal::NoChange) if decision.edits.len() > 1 => {}
            Err(Refusal::NotFound) if replace(start).err() == Some(Refusal::NotFound) => {
                return Err(AuthorOutcome::NotLocatable { summary });
            }
            Err(Refusal::NotFound) => {
                let hit = Matcher::new(start).find(file, old).into_iter().next();
                let quote = hit.map(|hit| hit.source.location(hit.span).quote).unwrap_or_default();
                return Err(AuthorOutcome::Stale { anchor: one_line(&quote), summary });
            }
            Err(refusal) => {
                return Err(AuthorOutcome::Refused {
                    reason: one_line(&refusal.to_string()),
                    summary,
                });
            }
        }
    }
    if sources == before {
        return Err(AuthorOutcome::Refused { reason: Refusal::NoChange.to_string(), summary });
    }
    Ok(sources)
}
