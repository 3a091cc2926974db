//! `specrev resume` and `specrev answer`: continue a run from where its journal ends.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use specrev_project::{Failure, Status, files};
use specrev_run::model::ANSWER_LIMIT_BYTES;
use specrev_run::{RunOptions, Saved, Waiting};

use crate::options::Global;
use crate::running::signals;
use crate::running::terminal::Terminal;
use crate::running::{self, RunArgs};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A run's ID, or its folder [default: the latest unfinished run]
    run: Option<String>,
    /// Answer a question that the run left open; may be repeated
    #[arg(long = "answer", value_name = "ID=TEXT", value_parser = id_and_text)]
    answers: Vec<(String, String)>,
    /// Decline a question, so that it is never asked again; may be repeated
    #[arg(long = "decline", value_name = "ID")]
    declined: Vec<String>,
    /// Leave a question open for now, and go on; may be repeated
    #[arg(long, value_name = "ID")]
    later: Vec<String>,
    #[command(flatten)]
    run_args: RunArgs,
    /// How much `revise` may lengthen the spec, in percent
    #[arg(long, value_name = "PERCENT", help_heading = "Budget", value_parser = running::percent)]
    max_growth: Option<u64>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct AnswerArgs {
    /// The run that is waiting
    run: String,
    /// The request or question that this answers
    id: String,
    /// The file that holds the answer, or `-` for stdin
    file: PathBuf,
    /// More answers, each as an ID and a file
    #[arg(value_name = "ID FILE")]
    more: Vec<PathBuf>,
    #[command(flatten)]
    run_args: RunArgs,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    signals::stop_gracefully();
    let mut saved = Saved::open(&running::current_folder()?, args.run.as_deref())?;
    let mut options = args.run_args.for_resumed_run(saved.options())?;
    options.budget.growth_percent = args.max_growth.or(options.budget.growth_percent);
    for (id, text) in &args.answers {
        saved.answer(id, &serde_json::json!({"answer": text}).to_string())?;
    }
    for id in &args.declined {
        saved.answer(id, r#"{"declined":true}"#)?;
    }
    for id in &args.later {
        saved.answer(id, r#"{"later":true}"#)?;
    }
    if !args.run_args.no_input {
        saved.attend();
    }
    finish(saved, options, global)
}

pub(crate) fn answer(args: AnswerArgs, global: &Global) -> Result<u8, Failure> {
    // Read first: a slow pipe must not hold the run's lock.
    let mut answers = vec![(args.id, read_answer(&args.file)?)];
    for pair in args.more.chunks(2) {
        let id = pair[0].to_string_lossy().into_owned();
        let Some(file) = pair.get(1) else {
            let help = "give each ID with the file that holds its answer";
            return Err(Failure::new(Status::Error, format!("`{id}` has no file"), help));
        };
        answers.push((id, read_answer(file)?));
    }
    signals::stop_gracefully();
    let mut saved = Saved::open(&running::current_folder()?, Some(&args.run))?;
    let options = args.run_args.for_resumed_run(saved.options())?;
    for (id, text) in &answers {
        saved.answer(id, text)?;
    }
    finish(saved, options, global)
}

fn finish(saved: Saved, options: RunOptions, global: &Global) -> Result<u8, Failure> {
    let report = running::resume(saved, options, &Terminal::new(global))?;
    Ok(report.emit(global))
}

fn read_answer(path: &Path) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    let mut read =
        |from: &mut dyn Read| from.take(ANSWER_LIMIT_BYTES as u64 + 1).read_to_end(&mut bytes);
    let outcome = match path.to_str() {
        Some("-") => read(&mut io::stdin()),
        _ => File::open(path).and_then(|mut file| read(&mut file)),
    };
    outcome.map_err(|error| Failure::io("read", path, &error))?;
    if bytes.len() > ANSWER_LIMIT_BYTES {
        let message = "the answer is over the limit of 4 MB";
        return Err(Failure::new(Status::Error, message, "give a shorter one"));
    }
    let (answer, _) = files::decode(path.display(), &bytes)?;
    Waiting::require_read_whole(path, &answer)?;
    Ok(answer)
}

fn id_and_text(argument: &str) -> Result<(String, String), &'static str> {
    let (id, text) = argument.split_once('=').ok_or("write it as q1=\"your answer\"")?;
    Ok((id.trim().to_owned(), text.to_owned()))
}
