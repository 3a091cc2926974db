//! One workflow inside another, so that several can share a journal, a budget and a hand-over.

use specrev_project::{Failure, Report, Status};

use super::{Halt, Run, Workflow};
use crate::model::{Request, Usage};

/// How an inner workflow stands.
pub enum Nested<Detail> {
    /// Its report. A failure of its own is in there too.
    Ended(Box<Report<Detail>>),
    /// It goes on once [`Run::join`] has had its requests answered.
    Paused,
}

/// What the paused workflows wait for.
#[derive(Default)]
pub(super) struct Paused {
    pub requests: Vec<Request>,
    is_any: bool,
    spent: Option<Failure>,
    /// Set when the run's own budget refused a call, which no inner workflow is to blame for.
    pub is_out_of_budget: bool,
}

impl Run<'_> {
    /// Drives `workflow` with `name` before each of its keys and request IDs. Its questions stay
    /// unanswered. Only what concerns the whole run is an error.
    pub fn nest<W: Workflow>(
        &mut self,
        name: &str,
        workflow: &W,
    ) -> Result<Nested<W::Detail>, Halt> {
        let scope = self.scoped(&format!("{name}-"));
        let outer_scope = std::mem::replace(&mut self.scope, scope);
        let (outer_precondition, outer_reuse) = (self.precondition.take(), self.reuses_answers);
        self.reuses_answers &= W::REUSES_ANSWERS;
        let (mut report, halt) = super::workflow::drive(workflow, self);
        self.scope = outer_scope;
        self.precondition = outer_precondition;
        self.reuses_answers = outer_reuse;

        let is_out_of_budget = std::mem::take(&mut self.paused.is_out_of_budget);
        match halt {
            None => return Ok(Nested::Ended(Box::new(report))),
            Some(Halt::Waiting(requests) | Halt::Estimated(requests, _)) => {
                self.paused.requests.extend(requests);
            }
            Some(Halt::Failed(failure)) if is_out_of_budget => self.paused.spent = Some(failure),
            Some(Halt::Failed(failure))
                if matches!(failure.status, Status::Interrupted | Status::NoModel) =>
            {
                return Err(failure.into());
            }
            Some(Halt::Failed(failure)) => {
                report.fail(failure);
                return Ok(Nested::Ended(Box::new(report)));
            }
        }
        self.paused.is_any = true;
        Ok(Nested::Paused)
    }

    /// Halts if any inner workflow is paused, with the requests of them all.
    pub fn join(&mut self) -> Result<(), Halt> {
        let Paused { requests, is_any, spent, .. } = std::mem::take(&mut self.paused);
        match spent {
            _ if !is_any => Ok(()),
            Some(spent) if requests.is_empty() => Err(spent.into()),
            _ if self.is_estimate() => Err(Halt::Estimated(requests, self.journal.usage.reused)),
            _ => Err(Halt::Waiting(requests)),
        }
    }

    /// What the inner workflow of this name has spent. Time is kept only for the whole run.
    pub fn usage_of(&self, name: &str) -> Usage {
        self.journal.usage_under(&self.scoped(&format!("{name}-")))
    }

    pub(super) fn is_nested(&self) -> bool {
        !self.scope.is_empty()
    }

    pub(super) fn scoped(&self, key: &str) -> String {
        format!("{}{key}", self.scope)
    }
}
