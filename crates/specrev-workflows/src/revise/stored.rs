//! The results that journals store. The names of fields and variants here must never change.

use serde::{Deserialize, Serialize};
use specrev_core::Source;
use specrev_run::Question;

use super::QuestionStatus;
use crate::judge::Claim;

/// The spec with the author's edits, and the outcome for each finding's number.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Placement {
    pub sources: Vec<Source>,
    pub outcomes: Vec<(usize, AuthorOutcome)>,
}

/// What came of the author's decision on one finding. An edit is `Stale` if an earlier edit of the
/// round took its text, and `NotLocatable` if that text was never there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "kebab-case")]
pub(super) enum AuthorOutcome {
    Applied { summary: String },
    Disputed { reason: String },
    Asked { question: String, reason: String, options: Vec<String>, same_as: String },
    Stale { anchor: String, summary: String },
    NotLocatable { summary: String },
    Refused { reason: String, summary: String },
}

impl AuthorOutcome {
    /// Why an edit that the author meant to make was not made.
    pub(super) fn error(&self) -> Option<&str> {
        match self {
            Self::Stale { .. } => Some("an earlier edit took its text"),
            Self::NotLocatable { .. } => {
                Some("not locatable: the text to replace is not in the spec")
            }
            Self::Refused { reason, .. } => Some(reason),
            _ => None,
        }
    }
}

/// Where the run left git. Nothing is written or committed if git has moved from there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GitPosition {
    pub branch: String,
    /// `None` before a repository's first commit.
    pub head: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub hash: String,
    pub subject: String,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum CommitAttempt {
    Committed {
        commit: Commit,
        /// The spec afterwards, if a hook changed it.
        changed_by_hook: Option<Vec<Source>>,
        /// The spec on disk holds a change that is not the hook's, and is not in the commit.
        #[serde(default)]
        is_saved_meanwhile: bool,
    },
    /// A hook changed the spec and no commit was made. The next attempt commits this text.
    Fixed { fixed_by_hook: Vec<Source> },
}

/// The spec as late answers found it.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Reread {
    pub sources: Vec<Source>,
    /// Why the answers cannot be committed, if the user has changed the spec and they cannot.
    pub uncommittable: Option<String>,
}

/// How a run stands, for `questions` and `--apply`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Standing {
    pub questions: Vec<StoredQuestion>,
    /// Each finding that was edited, with the edit's summary.
    pub fixes: Vec<(Claim, String)>,
    /// The spec before and after a dry run that has ended.
    pub dry_run: Option<(Vec<Source>, Vec<Source>)>,
}

impl Standing {
    pub(super) const KEY: &str = "standing";
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredQuestion {
    pub question: Question,
    pub status: QuestionStatus,
    pub answer: Option<String>,
    pub claim: Claim,
}
