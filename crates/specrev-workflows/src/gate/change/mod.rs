//! The change under review: everything since the base, committed or not.

pub(super) mod base;
mod diff;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Severity, Source};
use specrev_project::outbound::Withheld;
use specrev_project::{Failure, pattern};
use specrev_trace::suite::Suite;

use self::base::BaseCommit;
use self::diff::FileChange;
use crate::judge::parts::Piece;

pub(super) const DIFF: &str = "diff";
/// The lines around a hunk, for a reader who can look up more, and for one who cannot.
pub(super) const NARROW_CONTEXT: usize = 10;
pub(super) const WIDE_CONTEXT: usize = 40;

/// A file whose diff is one line that says what it is. Journals and `last.json` store it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SummarisedFile {
    pub file: String,
    #[serde(rename = "reason")]
    pub summary: String,
}

/// What the reviewers are shown of the change, and what they are not. Journals store it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Diffs {
    /// One for each file that the reviewers must account for.
    pub diffs: Vec<Piece>,
    pub deleted_tests: Vec<String>,
    pub summarised: Vec<SummarisedFile>,
    pub withheld: Vec<Withheld>,
    /// Those of the withheld files that the change adds to git.
    added_secrets: Vec<Withheld>,
    /// Files that need a review and cannot be shown.
    unseen: Vec<Withheld>,
}

impl Diffs {
    pub(super) fn read(
        root: &Path,
        base: &BaseCommit,
        reports: &[String],
        context_lines: usize,
    ) -> Result<Self, Failure> {
        let (snapshots, files) = base.change(root, reports)?;
        let show = |file: &String| {
            diff::show(file, snapshots.before.get(file), snapshots.after.get(file), context_lines)
        };
        let shown: Vec<FileChange> = files.par_iter().map(show).collect();

        let (mut change, mut before, mut after) = (Self::default(), Vec::new(), Vec::new());
        for (file, shown) in files.iter().zip(shown) {
            match shown {
                FileChange::Diff { diff, old, new } => {
                    change.diffs.push(Piece::new(DIFF, file, &diff));
                    before.extend(old.map(|text| (file.clone(), text)));
                    after.extend(new.map(|text| (file.clone(), text)));
                }
                FileChange::Summary(summary) => {
                    change.diffs.push(Piece::new(DIFF, file, &format!("({summary})\n")));
                    change
                        .summarised
                        .push(SummarisedFile { file: file.clone(), summary: summary.into() });
                }
                FileChange::Withheld { reason, is_new_to_git } => {
                    change.withheld.push(Withheld::new(file, reason));
                    if is_new_to_git {
                        change.added_secrets.push(Withheld::new(file, reason));
                    }
                }
                FileChange::Unseen(reason) => {
                    change.unseen.push(Withheld::new(file, &reason));
                    change.withheld.push(Withheld::new(file, &reason));
                }
            }
        }
        change.deleted_tests =
            Suite::test_ids(before).difference(&Suite::test_ids(after)).cloned().collect();
        Ok(change)
    }

    /// Every changed file, shown or not.
    pub(super) fn files(&self) -> Vec<String> {
        let hidden = self.withheld.iter().map(|one| &one.file);
        let all: BTreeSet<_> = self.diffs.iter().map(|diff| &diff.file).chain(hidden).collect();
        all.into_iter().cloned().collect()
    }

    /// What keeps the change from being approved, whatever the reviewers say.
    pub(super) fn findings(&self) -> Vec<Finding> {
        let finding = |rule, file: &str, message: String, help: &str| {
            // Nothing of such a file may be quoted.
            let location = Source::new(file, "").location(0..0);
            let finding = Finding::new(rule, Severity::High, location, message);
            Finding { help: help.to_owned(), ..finding }
        };
        let secrets = self.added_secrets.iter().map(|Withheld { file, reason }| {
            let help = "take it out of git with `git rm --cached`, have git ignore it and replace the secret; if it is only a fixture, merge it apart from this change";
            finding("secret-file", file, format!("the change adds `{file}` to git, and {reason}"), help)
        });
        let unseen = self.unseen.iter().map(|Withheld { file, reason }| {
            let help =
                "remove that cause, have git ignore the file, or merge it apart from this change";
            let message = format!("no reviewer saw the change to `{file}`: {reason}");
            finding("unseen-change", file, message, help)
        });
        secrets.chain(unseen).collect()
    }

    /// Whether it touches authentication, stored data or payments.
    pub(super) fn is_sensitive(&self) -> bool {
        static WORDS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r"(?i)(\b|_)(o?auth([nz]|enticat\w*|ori[sz]\w*)?|log_?in|passwords?|credentials?|permissions?|jwt",
                r"|(en|de)crypt\w*|payments?|billing|invoices?|refunds?|migrations?|sql|(alter|create|drop) table)(\b|_)",
            ))
        });
        let touches = |diff: &Piece| {
            diff.text.lines().any(|line| line.starts_with(['+', '-']) && WORDS.is_match(line))
        };
        self.diffs.iter().any(|diff| WORDS.is_match(&diff.file) || touches(diff))
    }
}
