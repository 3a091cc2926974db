//! `eval`: runs the real workflows on copies of labelled cases, and scores what they find.
//!
//! A case's name and labels give its defects away. So a case goes by a hash of its name, and no
//! label enters the journal, a request or the report until every attempt has ended.

mod attempt;
mod bare;
mod case;
mod judge;
mod kind;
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
use self::judge::Judging;
pub use self::judge::{Fate, Method};
pub use self::plant::{Plant, PlantOptions, Planted};
pub use self::score::{Detail, Figures, Results, Scored};

/// The judge's requests are nested under this, so that they are counted apart.
const JUDGING: &str = "judge";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Eval {
    root: PathBuf,
    folder: PathBuf,
    /// The chosen cases, by [`Case::key`].
    keys: Vec<String>,
    subject: Subject,
    config: ConfigChoice,
}

impl Eval {
    /// `folder` holds cases, or is one. With no `names`, all of them are taken.
    pub fn new(
        folder: &Path,
        names: &[String],
        subject: Subject,
        config: ConfigChoice,
        cwd: &Path,
    ) -> Result<Self, Failure> {
        let given = folder.canonicalize().map_err(|error| Failure::io("read", folder, &error))?;
        let (folder, cases) = case::choose(&given, names)?;
        let root = load::project_root(cwd);
        if root.starts_with(&given) || cases.iter().any(|case| root.starts_with(&case.folder)) {
            let message = "the run would be kept among the cases, beside their labels";
            return Err(Failure::new(Status::Error, message, "run this from another folder"));
        }
        // Bad labels are better met now than after the calls.
        cases.iter().try_for_each(|case| case.labels().map(drop))?;
        Ok(Self { root, folder, keys: cases.iter().map(Case::key).collect(), subject, config })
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
            match self.subject.attempt(run, case, &self.config)? {
                // A failure is not recorded, so that `resume` tries the case again.
                Some(failed @ Attempt { error: Some(_), .. }) => attempts.push(failed),
                Some(attempt) => attempts.push(run.step(&key, || Ok(attempt))?),
                None => {}
            }
        }
        run.join()?;
        Ok(attempts)
    }

    fn score(
        &self,
        run: &mut Run<'_>,
        method: Method,
        case: &Case,
        mut attempt: Attempt,
    ) -> Result<Option<Scored>, Halt> {
        let (key, name) = (case.key(), format!("{JUDGING}-{}", case.key()));
        let defects = run.step(&format!("{key}-labels"), || Ok(case.labels()?.defects))?;
        let mut verdict = None;
        if attempt.error.is_none() {
            let judging = Judging::new(method, case, defects.clone(), attempt.clone());
            let Nested::Ended(judged) = run.nest(&name, &judging)? else { return Ok(None) };
            match judged.error {
                Some(error) => attempt.fail(judged.status, format!("the judge failed: {error}")),
                None => verdict = Some(judged.detail),
            }
        }
        let usage = (run.usage_of(&key), run.usage_of(&name));
        Ok(Some(Scored::new(case, &self.subject, defects, attempt, verdict, usage)))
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
        let mut report = Report::new(Self::COMMAND, Status::Error, Detail::default());
        match self.fill(run, &mut report) {
            Ok(()) => Ok(report),
            Err(halt) => Err(halt.with(report)),
        }
    }
}

impl Eval {
    fn fill(&self, run: &mut Run<'_>, report: &mut Report<Detail>) -> Result<(), Halt> {
        let cases = case::with_keys(&self.folder, &self.keys)?;
        let models = &run.options().models;
        let has_judge = self.subject != Subject::Check || models.by_role.contains_key(judge::ROLE);
        let method = run
            .step("method", || Ok(if has_judge { Method::Model } else { Method::RuleAndPlace }))?;
        run.require_models(self.subject.roles())?;
        if method == Method::Model {
            run.require_models(&[judge::ROLE])?;
        }

        let attempts = self.attempts(run, &cases)?;
        let mut scored = Vec::new();
        for (case, attempt) in cases.iter().zip(attempts) {
            scored.extend(self.score(run, method, case, attempt)?);
        }
        run.join()?;

        let failed: Vec<&Scored> = scored.iter().filter(|case| case.error.is_some()).collect();
        let ending = match failed[..] {
            [] => Ok(Status::Measured),
            [first, ..] if failed.len() == scored.len() => Err(Failure::new(
                first.status,
                format!(
                    "every case failed, the first because {}",
                    first.error.as_deref().unwrap_or("")
                ),
                "remove the cause",
            )),
            _ => Ok(Status::Incomplete),
        };
        report.detail = Detail::new(&self.subject, method, &run.options().models, scored);
        report.set_status(ending?);
        Ok(())
    }
}
