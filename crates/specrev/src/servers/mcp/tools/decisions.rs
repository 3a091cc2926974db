//! The tools that lie between a review and a finished revision.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use specrev_project::{Failure, load, paths};
use specrev_run::Frontend;
use specrev_workflows::revise::{questions, undo};

use super::{Effects, Session, Tool, run_name};
use crate::render::to_json;

/// Write the open questions of reviews and revisions to `specrev-questions.md`, for an owner who is
/// not here. `revise` with `answers` reads it back. May return a request for you to answer.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Questions {
    /// Take only the questions about these specs.
    specs: Vec<String>,
}

impl Tool for Questions {
    const NAME: &'static str = "questions";
    const EFFECTS: Effects = Effects::Records;

    fn run(self, session: &Session, host: &dyn Frontend) -> Result<Value, Failure> {
        let specs =
            self.specs.iter().map(|spec| load::resolve(Some(&session.resolve(spec)?), None));
        let (specs, cwd) = (specs.collect::<Result<Vec<_>, _>>()?, paths::current_folder());
        let workflow = questions::Questions::new(&cwd, &specs, None, session.config.clone());
        Ok(to_json(session.start(workflow, false, host)?))
    }
}

/// Take back what a revision wrote, by a revert if it committed. It refuses rather than overwrite
/// later work.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Undo {
    /// Without it, the latest revision that wrote anything is taken.
    run: Option<String>,
}

impl Tool for Undo {
    const NAME: &'static str = "undo";
    const EFFECTS: Effects = Effects::Edits;

    fn run(self, session: &Session, _: &dyn Frontend) -> Result<Value, Failure> {
        let (name, cwd) = (run_name(session, self.run.as_deref())?, paths::current_folder());
        Ok(to_json(undo::undo(&cwd, name, &load::project_root(&cwd))?))
    }
}
