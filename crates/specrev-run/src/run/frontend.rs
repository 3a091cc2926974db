//! The way from a run to whoever started it.

use super::{Question, Response};
use crate::model::Usage;

/// Whoever started the run. The engine reaches the user only through this.
pub trait Frontend {
    /// A fact worth a line of its own, such as which spec was chosen.
    fn announce(&self, _line: &str) {}

    fn progress(&self, _stage: &str, _usage: &Usage) {}

    fn audience(&self) -> Audience {
        Audience::Nobody
    }

    /// Called only if the audience is a terminal.
    fn ask(&self, _question: &Question) -> Response {
        Response::Unanswered
    }
}

/// Who hears a question.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Terminal,
    Host,
    Nobody,
}
