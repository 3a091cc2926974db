//! `specrev completions` and `specrev generate`: files made from the program's own definitions.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use clap_complete::Shell;
use specrev_project::Failure;
use specrev_project::config::Config;

use super::Cli;

#[derive(Debug, clap::Args)]
pub(crate) struct CompletionsArgs {
    /// The shell to complete for
    shell: Shell,
}

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Args {
    /// Print the main man page, or write one for every command
    Man {
        /// Write `specrev.1`, `specrev-check.1` and the rest into this folder
        #[arg(long, value_name = "FOLDER")]
        out: Option<PathBuf>,
    },
    /// Print the JSON Schema of `specrev.toml`
    Schema,
}

pub(crate) fn completions(args: CompletionsArgs) -> Result<u8, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "specrev", &mut script);
    print(|out| out.write_all(&script))
}

pub(crate) fn run(args: Args) -> Result<u8, Failure> {
    match args {
        Args::Man { out: None } => print(|out| {
            clap_mangen::Man::new(Cli::command().disable_help_subcommand(true)).render(out)
        }),
        Args::Man { out: Some(folder) } => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
            .map(|()| 0)
            .map_err(|error| Failure::io("write to", &folder, &error)),
        Args::Schema => print(|out| writeln!(out, "{:#}", Config::schema())),
    }
}

fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<u8, Failure> {
    match write(&mut io::stdout().lock()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::io("write to", Path::new("stdout"), &error))
        }
        _ => Ok(0),
    }
}
