//! `specrev doctor`.

use specrev_project::{Failure, Report};
use specrev_run::model::doctor::{self, Diagnosis, ModelCheck, State};

use crate::options::Global;
use crate::render::{self, Block, Outline};
use crate::running::models::{self, ModelArgs};
use crate::running::signals;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Check names and keys, and call no model
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    models: ModelArgs,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    signals::stop_gracefully();
    let (path, config) = (models::user_config_path(), models::user_config()?);
    let report = doctor::run(path.as_deref(), &config, &args.models.resolve()?, args.offline);
    Ok(render::emit(report, global))
}

impl Outline for Report<Diagnosis> {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        let Diagnosis { user_config, user_config_found, models, unused } = &self.detail;
        let mut blocks = Vec::new();
        if let Some(path) = user_config {
            let absent = if *user_config_found { "" } else { " (not there)" };
            blocks.push(Block::Field("User config", format!("{path}{absent}")));
        }
        if !unused.is_empty() {
            blocks.push(Block::Field("Named, but in no role", unused.join(", ")));
        }
        if !models.is_empty() {
            let header = vec!["Role", "Model", "Longest prompt", "Result"];
            blocks.push(Block::Table { header, rows: models.iter().map(row).collect() });
        }
        for ModelCheck { model, billed_to, notes, .. } in models {
            let billed = billed_to.iter().map(|payer| format!("`{model}` is billed to {payer}"));
            blocks.extend(billed.chain(notes.clone()).map(|note| Block::Field("Note", note)));
        }
        // A single failure is the report's own error, which the renderer adds.
        let failure =
            |it: &ModelCheck| Some(format!("{}; {}", it.error.as_ref()?, it.help.as_ref()?));
        let failures: Vec<_> = models.iter().filter_map(failure).collect();
        if failures.len() > 1 {
            blocks.push(Block::List(failures));
        }
        blocks
    }
}

fn row(check: &ModelCheck) -> Vec<String> {
    let ModelCheck { model, roles, base_url, prompt_limit, seconds, .. } = check;
    let model = base_url.as_ref().map_or(model.clone(), |url| format!("{model} at {url}"));
    let limit = prompt_limit.map_or("unknown".to_owned(), |tokens| format!("{tokens} tokens"));
    let result = match check.state {
        State::Answers => format!("answered in {:.1} s", seconds.unwrap_or_default()),
        State::NotCalled => "not called".to_owned(),
        State::Fails => "fails".to_owned(),
    };
    vec![roles.join(", "), model, limit, result]
}
