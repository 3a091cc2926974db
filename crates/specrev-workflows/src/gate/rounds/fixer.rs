//! Whoever changes the code: the project's fix command, or the host.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specrev_project::store::records;
use specrev_project::{Failure, Status, outbound};
use specrev_run::prompt::{self, Prompt};
use specrev_run::{Ask, Halt, Run};
use specrev_trace::shell;
use specrev_trace::tree::Tree;

use super::{GateLoop, stop};

pub(super) const ROLE: &str = "fixer";
/// The exit code with which a fix command asks for the user.
const NEEDS_USER: i32 = 3;

/// Who is handed the findings. Journals store it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Fixer {
    Command(String),
    Host,
}

// Journals store it. Its doc comments are sent to the host as part of the schema.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct FixOutcome {
    /// What you did, in a sentence or two.
    pub summary: String,
    /// Empty, unless you stopped for an owner's decision, an irreversible step or an extra feature.
    #[serde(default)]
    pub question: String,
}

/// One piece of work for the fixer.
pub(super) struct FixJob {
    /// Unique in the run.
    pub id: String,
    pub instructions: String,
    /// A JSON object.
    pub facts: Value,
}

impl Fixer {
    pub(super) fn name(&self) -> String {
        match self {
            Self::Command(command) => command.clone(),
            Self::Host => "the host".to_owned(),
        }
    }
}

impl FixOutcome {
    pub(super) fn needs_user(&self) -> bool {
        !self.question.trim().is_empty()
    }

    fn done(summary: &str) -> Self {
        Self { summary: summary.to_owned(), question: String::new() }
    }
}

impl GateLoop<'_> {
    /// Hands the latest iteration's issues to the fixer. Returns whether another round follows.
    pub(super) fn fix(&mut self, run: &mut Run<'_>) -> Result<bool, Halt> {
        let Some(fixer) = &self.plan.fixer else { return Ok(false) };
        let (round, feedback) = (self.round, self.progress.latest.feedback());
        let facts = json!({"spec": self.gate.target.path, "command": self.pinned.plan.command});
        let instructions = prompt::render(include_str!("../../../prompts/gate/fix.md"), &facts)?;
        let job = FixJob { id: format!("fix-{round}"), instructions, facts: json!(feedback) };
        run.announce(&format!("Handing {} issues to {}", feedback.total_issues, fixer.name()));
        let outcome = self.hand_over(run, &job)?;
        if outcome.needs_user() {
            let message = format!("the fixer needs your decision: {}", outcome.question);
            self.stop_for_user(run, &job.id, message, "settle it")?;
        }
        self.require_pins(run, &job.id)?;
        let fixed = run.step(&format!("fixed-{round}"), || self.tree_hash())?;
        let trace = &mut self.progress.latest.traced.detail;
        let has_changed = trace.evidence.as_ref().is_none_or(|tested| tested.tree_hash != fixed);
        let goes_on = stop::goes_on_after_fix(has_changed, !trace.problems.is_empty());
        if !goes_on {
            trace.problems.push("the fix changed nothing, so the verdicts stand".to_owned());
        }
        Ok(goes_on)
    }

    pub(super) fn hand_over(&self, run: &mut Run<'_>, job: &FixJob) -> Result<FixOutcome, Halt> {
        if let Some(Fixer::Command(script)) = &self.plan.fixer {
            return Ok(self.run_fix_command(run, script, job)?);
        }
        let system = include_str!("../../../prompts/gate/host-system.md");
        let facts = prompt::enclose("findings", &job.id, &format!("{:#}", job.facts));
        let root = json!({"root": self.gate.target.shown("")});
        let place = prompt::render(include_str!("../../../prompts/gate/host.md"), &root)?;
        let task = format!("{}\n{place}", job.instructions);
        run.ask_one(Ask::json(&job.id, ROLE, Prompt::new(system, &facts, &task)))
    }

    fn run_fix_command(
        &self,
        run: &mut Run<'_>,
        script: &str,
        job: &FixJob,
    ) -> Result<FixOutcome, Failure> {
        let before = run.step(&format!("{}-tree", job.id), || self.tree_hash())?;
        let stem = run.folder()?.join(&job.id);
        let mut input = outbound::mask_json(job.facts.clone());
        let protocol = include_str!("../../../prompts/gate/command.md");
        input["instructions"] = format!("{}\n{protocol}", outbound::mask(&job.instructions)).into();
        run.effect(&job.id, &script, |was_begun| {
            if was_begun && self.tree_hash()? != before {
                return Ok(FixOutcome::done("it was cut short, and its changes were kept"));
            }
            records::write_json(&stem.with_extension("json"), &input)?;
            let mut command = shell::command(self.tracer.root(), script);
            command.env("SPECREV_FEEDBACK", stem.with_extension("json"));
            let stdin = format!("{input:#}\n").into_bytes();
            let finished = shell::run(command, stdin, self.plan.settings.time_limit())?;
            records::write(&stem.with_extension("log"), &finished.output)?;
            let Some(complaint) = &finished.complaint else {
                return Ok(FixOutcome::done("it ran to its end"));
            };
            let tail = finished.tail();
            if finished.exit_code == Some(NEEDS_USER) {
                let question = if tail.is_empty() { "it gave no reason".to_owned() } else { tail };
                return Ok(FixOutcome { summary: String::new(), question });
            }
            let message = format!("the fix command {complaint}\n{tail}");
            Err(Failure::new(Status::Error, message.trim_end(), "put the command right"))
        })
    }

    fn tree_hash(&self) -> Result<String, Failure> {
        Ok(Tree::read(self.tracer.root(), &self.pinned.plan.all_reports())?.hash())
    }
}
