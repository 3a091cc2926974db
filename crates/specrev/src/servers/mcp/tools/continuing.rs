//! The tools that continue a run. They can do whatever the run's own workflow can.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use specrev_project::{Failure, Report, Status, paths};
use specrev_run::Frontend;

use super::{Effects, Session, Tool};
use crate::render::runs::Runs;
use crate::render::to_json;

/// Give a waiting run the answer to one request. The run carries on, which may edit, commit or run
/// tests, and returns its next requests or its report. Repeating an answer does no harm.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Answer {
    run: String,
    /// The request's ID.
    id: String,
    /// A file in the project that holds the answer, usually the request's `answer_file`.
    file: Option<String>,
    /// The answer itself, in place of `file`: JSON in the request's schema, or the user's words.
    #[schemars(with = "Option<String>")]
    answer: Option<Value>,
    /// For a question to the user, in place of an answer: they cannot decide it yet.
    #[serde(default)]
    later: bool,
    /// Return each request's whole text, for a caller that cannot read files.
    #[serde(default)]
    inline: bool,
}

impl Tool for Answer {
    const NAME: &'static str = "answer";
    const EFFECTS: Effects = Effects::Runs;

    fn is_inline(&self) -> bool {
        self.inline
    }

    fn run(self, session: &Session, host: &dyn Frontend) -> Result<Value, Failure> {
        let answer = self.answer.filter(|answer| answer != "");
        let text = match (answer, session.read(self.file.as_deref())?) {
            _ if self.later => r#"{"later":true}"#.to_owned(),
            (Some(Value::String(text)), None) | (None, Some(text)) => text,
            (Some(json), None) => json.to_string(),
            _ => {
                let message = "`answer` takes either `file` or `answer`";
                return Err(Failure::new(Status::Error, message, "give exactly one of them"));
            }
        };
        let mut saved = session.open(Some(&self.run))?;
        saved.answer(&self.id, &text)?;
        Ok(session.resume(saved, host)?.json())
    }
}

/// Carry on a run that was interrupted, or show again what it is waiting for.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Resume {
    /// Without it, the latest unfinished run is taken.
    run: Option<String>,
    /// Return each request's whole text, for a caller that cannot read files.
    #[serde(default)]
    inline: bool,
}

impl Tool for Resume {
    const NAME: &'static str = "resume";
    const EFFECTS: Effects = Effects::Runs;

    fn is_inline(&self) -> bool {
        self.inline
    }

    fn run(self, session: &Session, host: &dyn Frontend) -> Result<Value, Failure> {
        Ok(session.resume(session.open(self.run.as_deref())?, host)?.json())
    }
}

/// End an unfinished run for good. What it has written stays.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Cancel {
    run: String,
}

impl Tool for Cancel {
    const NAME: &'static str = "cancel";
    const EFFECTS: Effects = Effects::Records;

    fn run(self, session: &Session, _: &dyn Frontend) -> Result<Value, Failure> {
        // Opening it shows that it is a run of this project.
        drop(session.open(Some(&self.run))?);
        let run = specrev_run::cancel(&paths::current_folder(), Some(&self.run))?;
        Ok(to_json(Report::new(Self::NAME, Status::Clean, Runs { runs: vec![run], pruned: false })))
    }
}
