//! Flags that mean the same in every command.

use std::path::PathBuf;

use clap::{Args, ColorChoice};
use specrev_core::Dialect;
use specrev_project::Failure;
use specrev_project::config::ConfigChoice;
use specrev_project::load::{self, Target};

#[derive(Debug, Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// How to print the report
    #[arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT")]
    pub output_format: Format,
    /// When to use colour; `NO_COLOR` is honoured
    #[arg(long, global = true, value_enum, default_value_t, value_name = "WHEN")]
    pub color: ColorChoice,
    /// Read this file in place of the project's `specrev.toml`
    #[arg(long, global = true, value_name = "FILE", conflicts_with = "isolated")]
    pub config: Option<PathBuf>,
    /// Ignore `specrev.toml`
    #[arg(long, global = true)]
    pub isolated: bool,
    /// Also show what was skipped, refuted or dismissed
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// Print no progress
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Each finding with its source lines
    #[default]
    Full,
    /// One line for each finding
    Concise,
    Json,
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// A GitLab code quality report
    Gitlab,
    Junit,
    Markdown,
    /// One self-contained page
    Html,
}

/// The one spec that a command works on.
#[derive(Debug, Args)]
pub(crate) struct SpecArgs {
    /// A spec's file or folder [default: the evident one below the current folder]
    pub spec: Option<PathBuf>,
    /// Read the spec as this dialect, in place of detecting it
    #[arg(long, value_name = "NAME")]
    pub dialect: Option<Dialect>,
}

impl SpecArgs {
    pub(crate) fn resolve(&self) -> Result<Target, Failure> {
        load::resolve(self.spec.as_deref(), self.dialect)
    }
}

impl Global {
    pub(crate) fn config_choice(&self) -> ConfigChoice {
        match &self.config {
            Some(file) => ConfigChoice::File(std::path::absolute(file).unwrap_or(file.clone())),
            None if self.isolated => ConfigChoice::Isolated,
            None => ConfigChoice::Project,
        }
    }

    pub(crate) fn apply_color(&self) {
        match self.color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        }
        .write_global();
    }
}
