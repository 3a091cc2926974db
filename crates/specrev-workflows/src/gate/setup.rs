//! What is tried when the tests cannot run, before the gate may call itself blocked.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_project::config::Step;
use specrev_run::{Audience, Halt, Question, Response, Run, prompt};
use specrev_trace::{Traced, runner, shell, tree};

use super::fixer::{Fixer, Job};
use super::rounds::Session;

/// An entry of the acquisition log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub need: String,
    pub tools_tried: Vec<String>,
    pub result: String,
    pub timestamp: String,
}

/// A test that fails has run. One that errors, as when its fixture finds no database, has not.
pub(super) fn could_not_run(traced: &Traced) -> bool {
    let (counts, evidence) = (traced.detail.test_execution, &traced.detail.evidence);
    let has_failed =
        evidence.as_ref().is_some_and(|evidence| evidence.exit_code.is_some_and(|code| code != 0));
    has_failed && counts.failed == 0 && (counts.passed == 0 || counts.errored > 0)
}

impl Session<'_> {
    /// Runs the tests, and if they cannot run tries each remedy in turn.
    pub(super) fn test(
        &self,
        run: &mut Run<'_>,
        round: usize,
        attempts: &mut Vec<Attempt>,
    ) -> Result<Traced, Halt> {
        let mut traced = self.trace(run, &format!("tests-{round}"))?;
        if could_not_run(&traced) && self.run_steps(run, round, attempts)? {
            traced = self.trace(run, &format!("tests-{round}-after-setup"))?;
        }
        if let Some(fixer) = self.start.fixer.as_ref().filter(|_| could_not_run(&traced)) {
            let has_stopped = self.ask_fixer(run, fixer, round, &traced, attempts)?;
            if !has_stopped {
                traced = self.trace(run, &format!("tests-{round}-after-repair"))?;
            }
        }
        Ok(traced)
    }

    fn trace(&self, run: &mut Run<'_>, key: &str) -> Result<Traced, Halt> {
        self.require_pins(run, key)?;
        let plan = &self.pinned.plan;
        run.announce(&format!("Running `{}`", plan.command));
        // Tests that were cut short are simply run again.
        Ok(run.effect(key, &plan.command, |_| self.tracer.trace(plan, false))?)
    }

    /// The configured steps, else the standard build. Returns whether any succeeded.
    fn run_steps(
        &self,
        run: &mut Run<'_>,
        round: usize,
        attempts: &mut Vec<Attempt>,
    ) -> Result<bool, Halt> {
        let (root, settings) = (self.tracer.root(), &self.start.settings);
        let steps = run.step(&format!("setup-{round}"), || {
            let builds = runner::toolchains(root, &tree::paths(root, &[])?)
                .into_iter()
                .filter_map(|toolchain| toolchain.build);
            let builds = builds.map(|build| Step {
                name: "the standard build".to_owned(),
                run: build.to_owned(),
                risk: None,
            });
            Ok(if settings.setup.is_empty() { builds.collect() } else { settings.setup.clone() })
        })?;
        for (index, step) in steps.iter().enumerate() {
            let key = format!("setup-{round}-{}", index + 1);
            let has_consent = self.has_consent(run, step, &key)?;
            let (result, has_succeeded) = run.effect(&key, step, |was_begun| {
                if !has_consent {
                    return Ok((
                        format!("not run without consent; give `--allow-setup {}`", step.name),
                        false,
                    ));
                }
                if was_begun && step.risk.is_some() {
                    return Ok((
                        "it was cut short, and is not run twice on one consent".to_owned(),
                        false,
                    ));
                }
                let ran =
                    shell::run(shell::command(root, &step.run), Vec::new(), settings.time_limit())?;
                Ok(match &ran.complaint {
                    Some(complaint) => {
                        (format!("it {complaint}\n{}", ran.tail()).trim_end().to_owned(), false)
                    }
                    None => ("it succeeded".to_owned(), true),
                })
            })?;
            self.log(run, &key, (&step.name, &step.run, result), attempts)?;
            if !has_succeeded {
                return Ok(index > 0);
            }
        }
        Ok(!steps.is_empty())
    }

    fn has_consent(&self, run: &mut Run<'_>, step: &Step, key: &str) -> Result<bool, Halt> {
        let Some(risk) =
            step.risk.filter(|_| !self.gate.options.allowed_setup.contains(&step.name))
        else {
            return Ok(true);
        };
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
        Ok(
            matches!(&run.consult(&[question])?[..], [Response::Answered(answer)] if *answer == consent || *answer == step.name),
        )
    }

    /// Returns whether the fixer stopped for the user.
    fn ask_fixer(
        &self,
        run: &mut Run<'_>,
        fixer: &Fixer,
        round: usize,
        traced: &Traced,
        attempts: &mut Vec<Attempt>,
    ) -> Result<bool, Halt> {
        let (plan, settings) = (&self.pinned.plan, &self.start.settings);
        let guarded: Vec<_> = settings.setup.iter().filter(|step| step.risk.is_some()).collect();
        let facts = json!({"may_fix": self.gate.options.fix, "guarded": guarded});
        let job = Job {
            id: format!("repair-{round}"),
            instructions: prompt::render(include_str!("../../prompts/gate/repair.md"), &facts)?,
            facts: json!({
                "test_command": plan.command,
                "problems": traced.detail.problems,
                "errored_tests": traced.detail.failed_tests,
                "output": traced.detail.output_tail,
                "attempts": attempts,
            }),
            tracer: &self.tracer,
            plan,
            settings,
        };
        let outcome = fixer.hand(run, &job)?;
        let has_stopped = !outcome.question.trim().is_empty();
        let result = if has_stopped {
            format!("it needs the user: {}", outcome.question)
        } else {
            format!("it reported: {}", outcome.summary)
        };
        self.log(run, &job.id, ("a test run", &fixer.name(), result), attempts)?;
        Ok(has_stopped)
    }

    fn log(
        &self,
        run: &mut Run<'_>,
        key: &str,
        (need, tool, result): (&str, &str, String),
        attempts: &mut Vec<Attempt>,
    ) -> Result<(), Halt> {
        let timestamp =
            run.step(&format!("{key}-time"), || Ok(format!("{:.3}", Timestamp::now())))?;
        let attempt = Attempt {
            need: need.to_owned(),
            tools_tried: vec![tool.to_owned()],
            result,
            timestamp,
        };
        run.effect(&format!("{key}-log"), &(), |_| self.books.log_attempt(&attempt))?;
        attempts.push(attempt);
        Ok(())
    }
}
