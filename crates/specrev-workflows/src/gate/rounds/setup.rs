//! What is tried when the tests cannot run, before the gate may call itself blocked.

use jiff::Timestamp;
use serde_json::json;
use specrev_project::Failure;
use specrev_project::config::Step;
use specrev_run::{Audience, Halt, Question, Response, Run, prompt};
use specrev_trace::{Traced, runner, shell, tree};

use super::GateLoop;
use super::fixer::{FixJob, Fixer};
use crate::gate::report::SetupAttempt;

/// A test that fails has run. One that errors, as when its fixture finds no database, has not.
pub(super) fn could_not_run(traced: &Traced) -> bool {
    let counts = traced.detail.test_execution;
    let exit_code = traced.detail.evidence.as_ref().and_then(|evidence| evidence.exit_code);
    let has_failed = exit_code.is_some_and(|code| code != 0);
    has_failed && counts.failed == 0 && (counts.passed == 0 || counts.errored > 0)
}

impl GateLoop<'_> {
    /// Runs the tests, and if they cannot run tries each remedy in turn.
    pub(super) fn test(&mut self, run: &mut Run<'_>) -> Result<Traced, Halt> {
        let key = format!("tests-{}", self.round);
        let mut traced = self.trace(run, &key)?;
        if could_not_run(&traced) && self.run_steps(run)? {
            traced = self.trace(run, &format!("{key}-after-setup"))?;
        }
        if could_not_run(&traced) && self.ask_for_repair(run, &traced)? {
            traced = self.trace(run, &format!("{key}-after-repair"))?;
        }
        Ok(traced)
    }

    fn trace(&self, run: &mut Run<'_>, key: &str) -> Result<Traced, Halt> {
        self.require_pins(run, key)?;
        let plan = &self.pinned.plan;
        run.announce(&format!("Running `{}`", plan.command));
        // Tests that were cut short are simply run again.
        Ok(run.effect(key, &plan.command, |_| self.tracer.trace(plan))?)
    }

    /// Runs the configured steps, or else the standard build, until one fails.
    /// Returns whether any succeeded.
    fn run_steps(&mut self, run: &mut Run<'_>) -> Result<bool, Halt> {
        let round = self.round;
        let steps = run.step(&format!("setup-{round}"), || self.setup_steps())?;
        for (index, step) in steps.iter().enumerate() {
            let key = format!("setup-{round}-{}", index + 1);
            let has_consent = self.has_consent(run, step, &key)?;
            let (result, has_succeeded) =
                run.effect(&key, step, |was_begun| self.run_step(step, has_consent, was_begun))?;
            self.log(run, &key, &step.name, &step.run, result)?;
            if !has_succeeded {
                return Ok(index > 0);
            }
        }
        Ok(!steps.is_empty())
    }

    fn setup_steps(&self) -> Result<Vec<Step>, Failure> {
        if !self.plan.settings.setup.is_empty() {
            return Ok(self.plan.settings.setup.clone());
        }
        let root = self.tracer.root();
        let builds = runner::builds(root, &self.pinned.plan, &tree::paths(root, &[])?);
        let step = |run| Step { name: "the standard build".into(), run, risk: None };
        Ok(builds.into_iter().map(step).collect())
    }

    /// Returns what came of the step, and whether it succeeded.
    fn run_step(
        &self,
        step: &Step,
        has_consent: bool,
        was_begun: bool,
    ) -> Result<(String, bool), Failure> {
        if !has_consent {
            let name = &step.name;
            return Ok((format!("not run without consent; give `--allow-setup {name}`"), false));
        }
        if was_begun && step.risk.is_some() {
            return Ok(("it was cut short, and is not run twice on one consent".to_owned(), false));
        }
        let command = shell::command(self.tracer.root(), &step.run);
        let finished = shell::run(command, Vec::new(), self.plan.settings.time_limit())?;
        let Some(complaint) = &finished.complaint else {
            return Ok(("it succeeded".to_owned(), true));
        };
        Ok((format!("it {complaint}\n{}", finished.tail()).trim_end().to_owned(), false))
    }

    fn has_consent(&self, run: &mut Run<'_>, step: &Step, key: &str) -> Result<bool, Halt> {
        let Some(risk) = step.risk else { return Ok(true) };
        if self.gate.options.allowed_setup.contains(&step.name) {
            return Ok(true);
        }
        if run.audience() == Audience::Nobody {
            return Ok(false);
        }
        let consent = format!("Run {}", step.name);
        let question = Question {
            id: format!("{key}-consent"),
            question: format!(
                "The tests cannot run. May specrev run the setup step `{}`: `{}`?",
                step.name, step.run
            ),
            reason: format!("The project marks it as a step that {risk}."),
            options: vec!["Do not run it".to_owned(), consent.clone()],
        };
        let agrees = |answer: &str| answer == consent || answer == step.name;
        Ok(matches!(&run.consult(&[question])?[..], [Response::Answered(answer)] if agrees(answer)))
    }

    /// Asks the fixer, if there is one, to make the tests run. Returns whether to try them again.
    fn ask_for_repair(&mut self, run: &mut Run<'_>, traced: &Traced) -> Result<bool, Halt> {
        let Some(fixer) = self.plan.fixer.as_ref().map(Fixer::name) else { return Ok(false) };
        let (plan, settings) = (&self.pinned.plan, &self.plan.settings);
        let guarded: Vec<_> = settings.setup.iter().filter(|step| step.risk.is_some()).collect();
        let facts = json!({"may_fix": self.gate.options.fix, "guarded": guarded});
        let job = FixJob {
            id: format!("repair-{}", self.round),
            instructions: prompt::render(include_str!("../../../prompts/gate/repair.md"), &facts)?,
            facts: json!({
                "test_command": plan.command,
                "problems": traced.detail.problems,
                "errored_tests": traced.detail.failed_tests,
                "output": traced.detail.output_tail,
                "attempts": self.progress.attempts,
            }),
        };
        let outcome = self.hand_over(run, &job)?;
        let result = if outcome.needs_user() {
            format!("it needs the user: {}", outcome.question)
        } else {
            format!("it reported: {}", outcome.summary)
        };
        self.log(run, &job.id, "a test run", &fixer, result)?;
        Ok(!outcome.needs_user())
    }

    fn log(
        &mut self,
        run: &mut Run<'_>,
        key: &str,
        need: &str,
        tool: &str,
        result: String,
    ) -> Result<(), Halt> {
        let timestamp =
            run.step(&format!("{key}-time"), || Ok(format!("{:.3}", Timestamp::now())))?;
        let tools_tried = vec![tool.to_owned()];
        let attempt = SetupAttempt { need: need.to_owned(), tools_tried, result, timestamp };
        run.effect(&format!("{key}-log"), &(), |_| self.records.log_attempt(&attempt))?;
        self.progress.attempts.push(attempt);
        Ok(())
    }
}
