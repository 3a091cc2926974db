//! A run taken up again, to be given an answer or carried on.

use std::path::{Path, PathBuf};

use serde_json::Value;
use specrev_project::{Failure, Status, outbound};

use super::ask::retry_id;
use super::{Frontend, Mode, Run, RunReport, Workflow, consult, failed, kept};
use crate::journal::{Closure, Journal, Origin, RunOptions};
use crate::model::{ANSWER_LIMIT_BYTES, Reply, Stop};

/// Holds the run's lock until it is dropped.
#[derive(Debug)]
pub struct Saved {
    journal: Journal,
    cwd: PathBuf,
    is_attended: bool,
    /// The questions that have just had a reply, and so are not asked again at once.
    replied: Vec<String>,
}

impl Saved {
    /// Waits its turn at the named run, or else at the latest unfinished one.
    pub fn open(cwd: &Path, name: Option<&str>) -> Result<Self, Failure> {
        let (root, id) = kept::find(cwd, name)?;
        let saved = Self::take_turn(&root, &id, cwd)?;
        if let Some(closure) = saved.journal.closure() {
            let message = format!("run {id} was {}", closure.name());
            return Err(Failure::new(Status::Error, message, "start a new run"));
        }
        Ok(saved)
    }

    /// As [`Self::open`], even if the run is closed.
    pub fn take_turn(root: &Path, id: &str, cwd: &Path) -> Result<Self, Failure> {
        let journal = Journal::take_turn(root, id)?;
        Ok(Self { journal, cwd: cwd.to_owned(), is_attended: false, replied: Vec::new() })
    }

    /// See [`Run::attend`].
    pub fn attend(&mut self) {
        self.is_attended = true;
    }

    /// Ends the run for good.
    pub fn close(mut self, closure: Closure) -> Result<(), Failure> {
        self.journal.close(closure)
    }

    /// The [`Workflow::COMMAND`] that [`Self::carry_on`] needs.
    pub fn command(&self) -> &str {
        &self.journal.header.command
    }

    /// The project that the run belongs to.
    pub fn root(&self) -> &Path {
        &self.journal.root
    }

    /// The options in force. A journal that was made in another place may have come from someone
    /// else, so it does not get to name a model's command or address.
    pub fn options(&self) -> RunOptions {
        let mut options = self.journal.options.clone();
        if self.journal.options_root != self.journal.root {
            options.models.default.take_if(|model| !model.is_host());
            options.models.by_role.retain(|_, model| model.is_host());
        }
        options
    }

    /// Records the answer to a request. Giving the same one again changes nothing.
    pub fn answer(&mut self, id: &str, text: &str) -> Result<(), Failure> {
        let request = self.journal.request(id).ok_or_else(|| self.refusal(id, "was not asked"))?;
        let origin = if request.role == consult::USER_ROLE { Origin::User } else { Origin::Model };
        let reply = if text.len() > ANSWER_LIMIT_BYTES {
            let message = format!("the answer to `{id}` is over the limit of 4 MB");
            return Err(Failure::new(Status::Error, message, "give a shorter one"));
        } else {
            Reply { text: outbound::mask(text), stop: Stop::Complete, tokens: None }
        };
        if origin == Origin::User {
            consult::validate(id, text)?;
            self.replied.push(id.to_owned());
        }
        let retry = retry_id(id);
        let attempts = [id, &retry];
        let given = |attempt: &&str| self.journal.replies.get(*attempt);
        if attempts.iter().filter_map(given).any(|given| given.text.trim() == reply.text.trim()) {
            return Ok(());
        }
        // A host that corrects an invalid answer under its first ID means the retry.
        let is_open = |attempt: &&str| {
            self.journal.request(attempt).is_some_and(|it| consult::is_open(&self.journal, it))
        };
        let open = attempts.into_iter().find(is_open);
        let open = open.ok_or_else(|| self.refusal(id, "already has a different answer"))?;
        self.journal.record_answer(open, reply, origin, self.journal.usage.seconds)
    }

    /// Replays the run, and takes it on as far as it can go.
    pub fn carry_on<W: Workflow>(
        mut self,
        options: RunOptions,
        frontend: &dyn Frontend,
    ) -> RunReport<W::Detail> {
        match self.workflow::<W>(options) {
            Ok(workflow) => {
                let mut run =
                    Run::new(&workflow, self.journal, Mode::Continued, &self.cwd, frontend);
                run.is_attended = self.is_attended;
                run.passed_over = self.replied;
                run.drive(&workflow)
            }
            Err(failure) => failed::<W>(failure),
        }
    }

    fn workflow<W: Workflow>(&mut self, options: RunOptions) -> Result<W, Failure> {
        let (header, root) = (&self.journal.header, self.journal.root.clone());
        let mut inputs = outbound::restore_json(header.inputs.clone());
        outbound::remember_json(&inputs);
        if header.root != root {
            follow_move(&mut inputs, &header.root, &root);
        }
        let mut workflow = W::deserialize(inputs).map_err(|error| {
            let message = format!("the inputs of run {} are damaged: {error}", header.id);
            Failure::new(Status::Error, message, "start a new run")
        })?;
        workflow.site().root.clone_from(&root);
        if options != self.journal.options {
            self.journal.record_options(options)?;
        }
        Ok(workflow)
    }

    fn refusal(&self, id: &str, reason: &str) -> Failure {
        let requests = self.journal.requests.iter().map(|asked| &asked.request);
        let open = requests.filter(|request| consult::is_open(&self.journal, request));
        let open: Vec<&str> = open.map(|request| request.id.as_str()).collect();
        let help = match open[..] {
            [] => "nothing is waiting; `specrev resume` prints how the run stands".to_owned(),
            _ => format!("these are waiting: {}", open.join(", ")),
        };
        Failure::new(
            Status::Error,
            format!("`{id}` {reason} in run {}", self.journal.header.id),
            help,
        )
    }
}

/// Paths that lay inside the project, such as a configuration or a folder of cases, moved with it.
fn follow_move(inputs: &mut Value, from: &Path, to: &Path) {
    match inputs {
        Value::String(text) => {
            if let Ok(within) = Path::new(text).strip_prefix(from) {
                let moved: PathBuf = to.components().chain(within.components()).collect();
                *text = moved.to_string_lossy().into_owned();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| follow_move(item, from, to)),
        Value::Object(fields) => fields.values_mut().for_each(|field| follow_move(field, from, to)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_paths_inside_the_project_move_with_it() {
        let others = json!(["/older/a.toml", "/cases", "old/spec.md", "see /old/spec.md", 3]);
        let mut inputs = json!({"targets": [{"root": "/old"}], "into": "/old/a", "others": others});
        follow_move(&mut inputs, Path::new("/old"), Path::new("/new"));
        assert_eq!(Path::new(inputs["targets"][0]["root"].as_str().unwrap()), Path::new("/new"));
        assert_eq!(Path::new(inputs["into"].as_str().unwrap()), Path::new("/new/a"));
        assert_eq!(inputs["others"], others);
    }
}
