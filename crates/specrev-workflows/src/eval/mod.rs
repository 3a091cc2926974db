//! `eval`: runs the real workflows on copies of labelled cases, and scores what they find.
//!
//! A case's name and labels give its defects away. So a case goes by a hash of its name, and no
//! label enters the journal, a request or the report until every attempt has ended.

mod attempt;
mod bare;
mod by_rule;
mod case;
mod copy;
mod judging;
mod plant;
mod score;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use specrev_project::config::ConfigChoice;
use specrev_project::{Failure, Report, Status, load};
use specrev_run::model::Model;
use specrev_run::{Budget, Ending, Halt, Nested, Run, Site, Workflow};

use self::attempt::Attempt;
pub use self::attempt::Subject;
use self::case::Case;
use self::judging::{CaseVerdict, Judging};
pub use self::judging::{Fate, Method, Worth};
pub use self::plant::{Plant, PlantOptions, Planted};
pub use self::score::{Detail, Figures, Results, ScoredCase};

use crate::judge::Extent;

/// The judge's requests are nested under this, so that they are counted apart.
const JUDGING: &str = "judge";

/// The inputs of a run. Stored in the journal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Eval {
    root: PathBuf,
    folder: PathBuf,
    /// The chosen cases, by [`Case::key`].
    keys: Vec<String>,
    subject: Subject,
    config: ConfigChoice,
    #[serde(default)]
    extent: Extent,
}

impl Eval {
    /// `folder` holds cases, or is one. With no `names`, all of them are taken.
    pub fn new(
        folder: &Path,
        names: &[String],
        subject: Subject,
        config: ConfigChoice,
        extent: Extent,
        cwd: &Path,
    ) -> Result<Self, Failure> {
        let given = folder.canonicalize().map_err(|error| Failure::io("read", folder, &error))?;
        let (folder, cases) = case::choose(&given, names)?;
        let root = load::project_root(cwd);
        if root.starts_with(&given) || cases.iter().any(|case| root.starts_with(&case.folder)) {
            let message = "the run would be kept among the cases, beside their labels";
            return Err(Failure::new(Status::Error, message, "run this from another folder"));
        }
        // Invalid labels should fail the run before any call is paid for.
        cases.iter().try_for_each(|case| case.labels().map(drop))?;
        Ok(Self {
            root,
            folder,
            keys: cases.iter().map(Case::key).collect(),
            subject,
            config,
            extent,
        })
    }

    /// The usual budget for each case.
    pub fn budget(&self) -> Budget {
        let (each, cases) = (Budget::default(), self.keys.len() as u64);
        Budget {
            calls: each.calls * cases,
            tokens: each.tokens * cases,
            seconds: each.seconds * cases,
            ..each
        }
    }

    fn attempts(&self, run: &mut Run<'_>, cases: &[Case]) -> Result<Vec<Attempt>, Halt> {
        let is_waiting = run.is_estimate() || run.options().models.all().any(Model::is_host);
        let is_slow = self.subject != Subject::Check && !is_waiting;
        let mut attempts = Vec::new();
        for (case, number) in cases.iter().zip(1..) {
            let key = format!("{}-attempt", case.key());
            if let Some(attempt) = run.recall(&key)? {
                attempts.push(attempt);
                continue;
            }
            if is_slow {
                run.announce(&format!("Case {number} of {}", cases.len()));
            }
            match self.subject.attempt(run, case, &self.config, &self.extent)? {
                // A failure is not recorded, so that `resume` tries the case again.
                Some(failed @ Attempt { error: Some(_), .. }) => attempts.push(failed),
                Some(attempt) => attempts.push(run.step(&key, || Ok(attempt))?),
                None => {}
            }
        }
        run.join()?;
        Ok(attempts)
    }

    /// `None` while the judge waits for answers.
    fn score(
        &self,
        run: &mut Run<'_>,
        method: Method,
        case: &Case,
        attempt: Attempt,
    ) -> Result<Option<ScoredCase>, Halt> {
        let (key, name) = (case.key(), format!("{JUDGING}-{}", case.key()));
        let defects = run.step(&format!("{key}-labels"), || Ok(case.labels()?.defects))?;
        let mut judging = Judging { method, folder: case.folder.clone(), defects, attempt };
        let mut verdict = CaseVerdict::default();
        if judging.attempt.error.is_none() {
            let Nested::Ended(judged) = run.nest(&name, &judging)? else { return Ok(None) };
            if let Some(error) = judged.error {
                judging.attempt.status = judged.status;
                judging.attempt.error = Some(format!("the judge failed: {error}"));
            } else {
                verdict = judged.detail;
            }
        }
        let usage = (run.usage_of(&key), run.usage_of(&name));
        Ok(Some(ScoredCase::new(case, &self.subject, judging, verdict, usage)))
    }
}

impl Workflow for Eval {
    const COMMAND: &'static str = "eval";
    const REUSES_ANSWERS: bool = true;
    type Detail = Detail;

    /// Evals of one workflow share their answers, whichever cases they take.
    fn site(&mut self) -> Site<'_> {
        Site { root: &mut self.root, subject: self.subject.name() }
    }

    fn writes(&self) -> bool {
        false
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        (self.subject.most_later_calls() + 1) * self.keys.len() as u64
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<Detail> {
        let cases = case::with_keys(&self.folder, &self.keys)?;
        let models = &run.options().models;
        let has_judge =
            self.subject != Subject::Check || models.by_role.contains_key(judging::ROLE);
        let method = run
            .step("method", || Ok(if has_judge { Method::Model } else { Method::RuleAndPlace }))?;
        run.require_models(self.subject.roles())?;
        if method == Method::Model {
            run.require_models(&[judging::ROLE])?;
        }

        let attempts = self.attempts(run, &cases)?;
        let mut scored = Vec::new();
        for (case, attempt) in cases.iter().zip(attempts) {
            scored.extend(self.score(run, method, case, attempt)?);
        }
        run.join()?;

        let failed: Vec<&ScoredCase> = scored.iter().filter(|case| case.error.is_some()).collect();
        let status = if failed.is_empty() { Status::Measured } else { Status::Incomplete };
        let mut total_failure = None;
        if failed.len() == scored.len()
            && let Some(ScoredCase { status, error: Some(error), .. }) = failed.first()
        {
            let message = format!("every case failed, the first because {error}");
            total_failure = Some(Failure::new(*status, message, "remove the cause"));
        }
        let detail = Detail::new(&self.subject, method, &run.options().models, scored);
        let report = Report::new(Self::COMMAND, status, detail);
        match total_failure {
            Some(failure) => Err(Halt::Failed(failure).with(report)),
            None => Ok(report),
        }
    }
}
