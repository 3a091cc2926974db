//! Whoever changes the code: the project's fix command, or the host.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specrev_project::config::GateTable;
use specrev_project::store::records;
use specrev_project::{Failure, Status, outbound};
use specrev_run::prompt::{self, Prompt};
use specrev_run::{Ask, Halt, Run};
use specrev_trace::tree::Tree;
use specrev_trace::{Plan, Tracer, shell};

const ROLE: &str = "fixer";
/// The exit code with which a fix command asks for the user.
const NEEDS_USER: i32 = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Fixer {
    Command(String),
    Host,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Outcome {
    /// What you did, in a sentence or two.
    pub summary: String,
    /// Empty, unless you stopped for an owner's decision, an irreversible step or an extra feature.
    #[serde(default)]
    pub question: String,
}

/// One piece of work for the fixer.
pub(super) struct Job<'a> {
    /// Unique in the run.
    pub id: String,
    pub instructions: String,
    /// A JSON object.
    pub facts: Value,
    pub tracer: &'a Tracer,
    pub plan: &'a Plan,
    pub settings: &'a GateTable,
}

impl Fixer {
    pub(super) fn is_host(run: &Run<'_>) -> bool {
        run.options().models.for_role(ROLE).is_ok_and(|model| model.is_host())
    }

    pub(super) fn name(&self) -> String {
        match self {
            Self::Command(command) => command.clone(),
            Self::Host => "the host".to_owned(),
        }
    }

    pub(super) fn hand(&self, run: &mut Run<'_>, job: &Job) -> Result<Outcome, Halt> {
        match self {
            Self::Command(command) => Ok(by_command(run, command, job)?),
            Self::Host => {
                let facts = prompt::enclose("findings", &job.id, &format!("{:#}", job.facts));
                let place = prompt::render(
                    include_str!("../../prompts/gate/host.md"),
                    &json!({"root": job.tracer.target.shown("")}),
                )?;
                let system = include_str!("../../prompts/gate/host-system.md");
                run.ask_one(Ask::json(
                    &job.id,
                    ROLE,
                    Prompt::new(system, &facts, &format!("{}\n{place}", job.instructions)),
                ))
            }
        }
    }
}

fn by_command(run: &mut Run<'_>, script: &str, job: &Job) -> Result<Outcome, Failure> {
    let root = job.tracer.root();
    let tree = || Ok(Tree::read(root, &job.plan.all_reports())?.hash());
    let before = run.step(&format!("{}-tree", job.id), tree)?;
    let stem = run.folder()?.join(&job.id);
    let mut input = outbound::mask_json(job.facts.clone());
    input["instructions"] = format!(
        "{}\n{}",
        outbound::mask(&job.instructions),
        include_str!("../../prompts/gate/command.md")
    )
    .into();
    run.effect(&job.id, &script, |was_begun| {
        if was_begun && tree()? != before {
            return Ok(Outcome {
                summary: "it was cut short, and its changes were kept".to_owned(),
                question: String::new(),
            });
        }
        records::write_json(&stem.with_extension("json"), &input)?;
        let mut command = shell::command(root, script);
        command.env("SPECREV_FEEDBACK", stem.with_extension("json"));
        let ran =
            shell::run(command, format!("{input:#}\n").into_bytes(), job.settings.time_limit())?;
        records::write(&stem.with_extension("log"), &ran.output)?;
        match (ran.exit_code, &ran.complaint) {
            (Some(NEEDS_USER), _) => {
                let question = Some(ran.tail()).filter(|tail| !tail.is_empty());
                Ok(Outcome {
                    summary: String::new(),
                    question: question.unwrap_or_else(|| "it gave no reason".to_owned()),
                })
            }
            (_, Some(complaint)) => {
                let message = format!("the fix command {complaint}\n{}", ran.tail());
                Err(Failure::new(Status::Error, message.trim_end(), "put the command right"))
            }
            _ => Ok(Outcome { summary: "it ran to its end".to_owned(), question: String::new() }),
        }
    })
}
