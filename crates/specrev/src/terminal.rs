//! The engine's way to a person: a progress line and questions, both on stderr.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use dialoguer::{Input, Select};
use indicatif::{ProgressBar, ProgressStyle};
use specrev_project::process::interrupt;
use specrev_run::model::Usage;
use specrev_run::{Audience, Frontend, Question, Response};

use crate::options::Global;
use crate::render::for_terminal;
use crate::running::spend;

const OTHER_CHOICES: [&str; 3] =
    ["Something else…", "Ask me later", "Decline, and never ask this again"];

pub(crate) struct Terminal {
    is_quiet: bool,
    /// Where stderr is no terminal, each stage gets a line of its own instead.
    spinner: Option<ProgressBar>,
}

impl Terminal {
    pub(crate) fn new(global: &Global) -> Self {
        let spinner = (!global.quiet && io::stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}");
            ProgressBar::new_spinner().with_style(style.unwrap_or(ProgressStyle::default_spinner()))
        });
        Self { is_quiet: global.quiet, spinner }
    }

    fn without_spinner<T>(&self, action: impl FnOnce() -> T) -> T {
        match &self.spinner {
            Some(spinner) => spinner.suspend(action),
            None => action(),
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Some(spinner) = &self.spinner {
            spinner.finish_and_clear();
        }
    }
}

impl Frontend for Terminal {
    fn announce(&self, line: &str) {
        if !self.is_quiet {
            self.without_spinner(|| say(line));
        }
    }

    fn progress(&self, stage: &str, usage: &Usage) {
        let line = format!("{stage} · {}", spend(usage));
        match &self.spinner {
            Some(spinner) => {
                spinner.set_message(for_terminal(&line));
                spinner.enable_steady_tick(Duration::from_millis(120));
            }
            None => self.announce(&line),
        }
    }

    fn audience(&self) -> Audience {
        let is_attended = io::stdin().is_terminal() && io::stderr().is_terminal();
        if is_attended { Audience::Terminal } else { Audience::Nobody }
    }

    fn ask(&self, question: &Question) -> Response {
        self.without_spinner(|| prompt(question)).unwrap_or_else(|dialoguer::Error::IO(error)| {
            let _ = dialoguer::console::Term::stderr().show_cursor();
            if error.kind() == io::ErrorKind::Interrupted {
                interrupt::request();
            }
            Response::Unanswered
        })
    }
}

fn prompt(question: &Question) -> dialoguer::Result<Response> {
    say(&format!("\n{}: {}", question.id, question.question));
    if !question.reason.is_empty() {
        say(&format!("Why it matters: {}", question.reason));
    }
    let options = question.options.iter().map(|option| for_terminal(option).replace('\n', " "));
    let choices: Vec<String> = options.chain(OTHER_CHOICES.map(str::to_owned)).collect();
    let menu = Select::new().with_prompt("Your answer").items(&choices).default(0);
    let Some(choice) = menu.interact_opt()? else { return Ok(Response::Unanswered) };
    Ok(match choice.checked_sub(question.options.len()) {
        None => Response::Answered(question.options[choice].clone()),
        Some(0) => Response::Answered(Input::new().with_prompt("In your words").interact_text()?),
        Some(1) => Response::Unanswered,
        Some(_) => Response::Declined,
    })
}

fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{}", for_terminal(line));
}
