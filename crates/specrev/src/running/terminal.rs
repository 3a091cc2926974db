//! Shows a run's progress and asks its questions, both on stderr.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use dialoguer::{Input, Select};
use indicatif::{ProgressBar, ProgressStyle};
use specrev_project::process::interrupt;
use specrev_run::model::Usage;
use specrev_run::prompt::one_line;
use specrev_run::{Audience, Frontend, Question, Response};

use super::progress_line;
use crate::options::Global;
use crate::render::{Width, for_terminal, with_diffs};

const OTHER_CHOICES: [&str; 3] =
    ["Something else…", "Ask me later", "Decline, and never ask this again"];

pub(crate) struct Terminal {
    is_quiet: bool,
    /// Without a spinner, each stage gets a line of its own.
    has_spinner: bool,
    spinner: ProgressBar,
}

impl Terminal {
    pub(crate) fn new(global: &Global) -> Self {
        let has_spinner = !global.quiet && io::stderr().is_terminal();
        let spinner = if has_spinner { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}");
        spinner.set_style(style.expect("a valid template"));
        Self { is_quiet: global.quiet, has_spinner, spinner }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}

impl Frontend for Terminal {
    fn announce(&self, line: &str) {
        if !self.is_quiet {
            self.spinner.suspend(|| print_line(line));
        }
    }

    fn progress(&self, stage: &str, usage: &Usage) {
        let line = progress_line(stage, usage);
        if self.has_spinner {
            self.spinner.set_message(for_terminal(&line));
            self.spinner.enable_steady_tick(Duration::from_millis(120));
        } else {
            self.announce(&line);
        }
    }

    fn audience(&self) -> Audience {
        let is_attended = io::stdin().is_terminal() && io::stderr().is_terminal();
        if is_attended { Audience::Terminal } else { Audience::Nobody }
    }

    fn ask(&self, question: &Question) -> Response {
        match self.spinner.suspend(|| prompt(question)) {
            Ok(response) => response,
            Err(dialoguer::Error::IO(error)) => {
                let _ = dialoguer::console::Term::stderr().show_cursor();
                if error.kind() == io::ErrorKind::Interrupted {
                    interrupt::request();
                }
                Response::Unanswered
            }
        }
    }
}

fn prompt(question: &Question) -> dialoguer::Result<Response> {
    let mut text = question.question.clone();
    // The ID is what `resume --answer` takes, and a follow-up without a reason cannot wait for that.
    if !question.reason.is_empty() {
        text = format!("{}: {text}\nWhy it matters: {}", question.id, question.reason);
    }
    let width = Width::of_stderr();
    let _ = write!(anstream::stderr(), "\n{}", with_diffs(&text, width));
    // The menu puts its cursor before each option.
    let shown = |option: &String| width.fill(&for_terminal(option).replace('\n', " "), 3, "    ");
    let mut choices: Vec<String> = question.options.iter().map(shown).collect();
    if !question.is_menu() {
        choices.extend(OTHER_CHOICES.map(str::to_owned));
    }
    let menu = Select::new().with_prompt("Your choice").items(&choices).default(0).report(false);
    let Some(choice) = menu.interact_opt()? else { return Ok(Response::Unanswered) };
    print_line(&format!("Your choice: {}", one_line(&choices[choice])));
    Ok(match choice.checked_sub(question.options.len()) {
        None => Response::Answered(question.options[choice].clone()),
        Some(0) => Response::Answered(Input::new().with_prompt("In your words").interact_text()?),
        Some(1) => Response::Unanswered,
        Some(_) => Response::Declined,
    })
}

fn print_line(line: &str) {
    let _ = writeln!(io::stderr(), "{}", Width::of_stderr().fill(&for_terminal(line), 0, "  "));
}
