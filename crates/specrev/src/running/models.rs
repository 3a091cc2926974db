//! Which model answers: from flags, the environment or the user's own config, never the project.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use etcetera::BaseStrategy;
use specrev_project::Failure;
use specrev_run::model::{Effort, MODEL_VARIABLE, Models, Settings, UserConfig};

use super::units;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Model")]
pub(crate) struct ModelArgs {
    /// Who answers: `anthropic:NAME`, `openai:NAME`, `gemini:NAME`, `ollama:NAME`, `claude-cli`,
    /// `command:PROGRAM ARGS`, `host`, … or a name from your config [env: SPECREV_MODEL]
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    /// Give one role a model of its own, such as `author=ollama:qwen3`
    #[arg(long, value_name = "ROLE=MODEL", value_parser = role_and_model)]
    role_model: Vec<(String, String)>,
    /// The address of a local or company server
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// How hard the model reasons [default: high, for every role that judges]
    #[arg(long, value_name = "LEVEL", value_parser = effort_parser())]
    effort: Option<Effort>,
    /// The size of the model's context; a spec that does not fit is read in parts
    #[arg(long, value_name = "N")]
    context_tokens: Option<NonZeroU64>,
    /// The longest answer, reasoning included
    #[arg(long, value_name = "N")]
    max_output_tokens: Option<NonZeroU64>,
    /// How many calls may run at once [default: 6; for a local server, 1]
    #[arg(long, value_name = "N")]
    parallel_calls: Option<NonZeroUsize>,
    /// How long one call may take [default: for a program, 30m; a server may stay silent for 15m,
    /// or a local one for 1h]
    #[arg(long, value_name = "TIME", value_parser = timeout)]
    call_timeout: Option<NonZeroU64>,
}

impl ModelArgs {
    /// The models for a new run. There may be none.
    pub(crate) fn resolve(&self) -> Result<Models, Failure> {
        let mut flags = self.settings();
        flags.model = flags.model.or_else(|| unless_blank(std::env::var(MODEL_VARIABLE).ok()));
        user_config()?.resolve(&flags, &self.role_model)
    }

    /// The models for a run that is being continued: its own, changed as the flags say.
    pub(crate) fn resolve_for_resumed_run(&self, earlier: Models) -> Result<Models, Failure> {
        user_config()?.change(earlier, &self.settings(), &self.role_model)
    }

    fn settings(&self) -> Settings {
        Settings {
            model: unless_blank(self.model.clone()),
            base_url: self.base_url.clone(),
            effort: self.effort,
            context_tokens: self.context_tokens,
            max_output_tokens: self.max_output_tokens,
            parallel_calls: self.parallel_calls,
            call_timeout: self.call_timeout,
            ..Settings::default()
        }
    }
}

/// `None` where the system knows no home folder.
pub(crate) fn user_config_path() -> Option<PathBuf> {
    let folder = etcetera::choose_base_strategy().ok()?.config_dir();
    // A relative path would lead into the project, which must never choose a model.
    Some(folder.join("specrev").join("config.toml")).filter(|path| path.is_absolute())
}

pub(crate) fn user_config() -> Result<UserConfig, Failure> {
    user_config_path().map_or(Ok(UserConfig::default()), |path| UserConfig::load(&path))
}

fn unless_blank(model: Option<String>) -> Option<String> {
    model.filter(|name| !name.trim().is_empty())
}

fn role_and_model(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(role, model)| !role.is_empty() && !model.is_empty());
    let (role, model) = pair.ok_or("write it as ROLE=MODEL, such as `author=ollama:qwen3`")?;
    Ok((role.to_owned(), model.to_owned()))
}

fn timeout(text: &str) -> Result<NonZeroU64, &'static str> {
    NonZeroU64::new(units::seconds(text)?).ok_or("allow at least one second")
}

fn effort_parser() -> impl TypedValueParser<Value = Effort> {
    PossibleValuesParser::new(Effort::ALL.map(Effort::name))
        .try_map(|level| serde_json::from_value(level.into()))
}
