//! The reviews that a project has kept, one for each spec of each run.

use std::path::Path;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Source};
use specrev_project::load::{self, Target};
use specrev_project::{Failure, Status};
use specrev_run::{PastRun, Workflow};

use super::Review;
use super::small::Coverage;
use crate::judge::Briefing;

/// The key under which a review of the whole spec stores its findings.
pub(super) const WHOLE: &str = "outcome";
/// The key for a review of a change, which says nothing of the rest and so is never compared.
pub(super) const PARTIAL: &str = "outcome-of-change";

/// Stored in journals.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct StoredFindings {
    pub text_hash: String,
    pub findings: Vec<Finding>,
    pub dismissed: Vec<Finding>,
    /// Set if a small review may build on this one.
    #[serde(default)]
    pub(super) coverage: Option<Coverage>,
}

pub(crate) struct PastReview {
    pub run: Rc<PastRun>,
    /// As it was then, but for its root.
    pub target: Target,
    /// What goes before its keys.
    scope: String,
}

impl PastReview {
    /// Those of the projects that hold `cwd`, newest first.
    pub(crate) fn all(cwd: &Path) -> Result<Vec<Self>, Failure> {
        Ok(PastRun::all(cwd, &[Review::COMMAND])?.into_iter().flat_map(Self::in_run).collect())
    }

    /// Those of one spec, newest first.
    pub(crate) fn of_spec(root: &Path, spec: &str) -> impl Iterator<Item = Self> {
        let all = Self::all(root).unwrap_or_default().into_iter();
        all.filter(move |review| review.target.root == root && review.target.path == spec)
    }

    pub(crate) fn in_run(run: impl Into<Rc<PastRun>>) -> Vec<Self> {
        let run: Rc<PastRun> = run.into();
        let Some(review) = run.inputs::<Review>() else { return Vec::new() };
        let one = |target: &Target| Self {
            run: run.clone(),
            target: Target { root: run.root().to_owned(), ..target.clone() },
            scope: if review.others.is_empty() {
                String::new()
            } else {
                format!("{}-", super::several::name_of(target))
            },
        };
        review.targets().map(one).collect()
    }

    /// What it found, if it ran to its end.
    pub(crate) fn outcome(&self) -> Option<StoredFindings> {
        self.outcome_of_whole().or_else(|| self.result(PARTIAL))
    }

    pub(crate) fn outcome_of_whole(&self) -> Option<StoredFindings> {
        self.result(WHOLE)
    }

    /// The spec as it was read.
    pub(crate) fn briefing(&self) -> Option<Briefing> {
        self.result("spec")
    }

    /// The spec as it is now, which may have other files.
    pub(crate) fn current_target(&self) -> Result<Target, Failure> {
        let target = load::resolve(Some(&self.target.absolute()), Some(self.target.dialect))?;
        Ok(Target { chosen: load::Chosen::Named, ..target })
    }

    fn result<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.target.remember_secrets();
        self.run.result(&format!("{}{key}", self.scope))
    }
}

/// A finding, with the spec as the review that reported it read it.
pub(crate) struct Reported {
    pub review: PastReview,
    pub briefing: Briefing,
    pub finding: Finding,
}

/// What the latest review to use this ID reported under it.
pub(crate) fn reported(cwd: &Path, id: &str) -> Result<Reported, Failure> {
    let found = PastReview::all(cwd)?.into_iter().find_map(|review| {
        let StoredFindings { findings, dismissed, .. } = review.outcome()?;
        let finding = findings.into_iter().chain(dismissed).find(|finding| finding.id == id)?;
        Some(Reported { briefing: review.briefing()?, review, finding })
    });
    found.ok_or_else(|| {
        let help = "run `specrev review` in this project, and take the ID from its report";
        Failure::new(Status::Error, format!("no review here has reported a finding `{id}`"), help)
    })
}

/// A spec as a review read it, and what that review found.
#[derive(Debug, Default)]
pub(crate) struct Reviewed {
    pub sources: Vec<Source>,
    pub findings: Vec<Finding>,
}

/// The last review of a spec that ran to its end.
pub(crate) fn last(root: &Path, spec: &str) -> Option<Reviewed> {
    PastReview::of_spec(root, spec).find_map(|review| {
        let findings = review.outcome_of_whole()?.findings;
        Some(Reviewed { sources: review.briefing()?.sources, findings })
    })
}
