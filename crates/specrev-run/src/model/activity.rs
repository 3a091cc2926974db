//! What a back end tells the run about a call that is still under way.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Effort;

/// Shared between the thread that makes a call and the run that waits for it.
#[derive(Debug, Default)]
pub(crate) struct Activity(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    events: u64,
    has_begun: bool,
    generated_bytes: usize,
    is_retrying: bool,
    notes: BTreeSet<String>,
}

impl Activity {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Records an event of a stream. `generated` is how many bytes of answer or reasoning it held,
    /// or `None` if it shows only that the server is alive.
    pub(super) fn heard(&self, generated: Option<usize>) {
        let mut state = self.state();
        state.events += 1;
        state.is_retrying = false;
        state.has_begun |= generated.is_some();
        state.generated_bytes += generated.unwrap_or(0);
    }

    pub(super) fn will_retry(&self) {
        let mut state = self.state();
        state.is_retrying = true;
        state.generated_bytes = 0;
    }

    /// Records something that the user should know of how the call was served.
    pub(super) fn note(&self, note: String) {
        self.state().notes.insert(note);
    }

    pub(super) fn note_effort_unmet(&self, model: &str, effort: Effort, reason: &str) {
        self.note(format!("`{model}` did not get the effort `{}`: {reason}", effort.name()));
    }

    pub(super) fn events(&self) -> u64 {
        self.state().events
    }

    /// Whether the model has read the prompt, and started its reply.
    pub(crate) fn has_begun(&self) -> bool {
        self.state().has_begun
    }

    pub(crate) fn generated_bytes(&self) -> usize {
        self.state().generated_bytes
    }

    pub(crate) fn is_retrying(&self) -> bool {
        self.state().is_retrying
    }

    pub(crate) fn take_notes(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.state().notes)
    }
}
