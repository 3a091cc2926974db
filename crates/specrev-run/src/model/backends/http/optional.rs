//! Parts of a request that some models refuse, and that a call can do without.

use std::sync::atomic::{AtomicBool, Ordering};

use super::AttemptError;
use crate::model::{Call, Effort, Model};

/// Sent until a server objects to it by name.
#[derive(Debug)]
pub(crate) struct OptionalPart {
    objections: &'static [&'static str],
    refused: AtomicBool,
}

impl OptionalPart {
    pub(crate) fn refused_by(objections: &'static [&'static str]) -> Self {
        Self { objections, refused: AtomicBool::new(false) }
    }

    /// Structured output. Without it the schema goes in the prompt; answers are validated anyway.
    pub(crate) fn schema() -> Self {
        Self::refused_by(&[
            "response_format",
            "json_schema",
            "output_config.format",
            "output format",
        ])
    }

    /// Some accounts may not stream, and some servers cannot while they enforce a schema.
    pub(crate) fn streaming() -> Self {
        Self::refused_by(&[" stream", "\"stream", "'stream", "`stream"])
    }

    /// Chat Completions puts token counts in a stream only on request.
    pub(crate) fn stream_usage() -> Self {
        Self::refused_by(&["stream_options"])
    }

    pub(crate) fn refuse(&self) {
        self.refused.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_accepted(&self) -> bool {
        !self.refused.load(Ordering::Relaxed)
    }
}

/// Leaves the first part that was sent, and that the server objects to, out of later requests.
/// Returns whether there was one, in which case the request is worth sending again.
pub(crate) fn drop_refused(parts: &[(bool, &OptionalPart)], fault: &AttemptError) -> bool {
    if let AttemptError::Rejected(rejection) = fault
        && let Some((_, part)) =
            parts.iter().find(|(was_sent, part)| *was_sent && rejection.objects_to(part.objections))
    {
        part.refuse();
        return true;
    }
    false
}

/// The effort that a role prefers, which is sent until a server turns it down. One that the user
/// set is never dropped.
#[derive(Debug, Default)]
pub(crate) struct PreferredEffort {
    refused: AtomicBool,
}

impl PreferredEffort {
    /// Servers word this objection in too many ways to know it by name. It is known instead by a
    /// bad request that succeeds without the effort.
    pub(crate) async fn send<T>(
        &self,
        model: &Model,
        call: Call<'_>,
        send: impl AsyncFn(Option<Effort>) -> Result<T, AttemptError>,
    ) -> Result<T, AttemptError> {
        let (None, Some(preferred)) = (model.effort, call.effort) else {
            return send(model.effort).await;
        };
        if !self.refused.load(Ordering::Relaxed) {
            match send(Some(preferred)).await {
                Err(fault) if fault.is_bad_request() => {}
                outcome => return outcome,
            }
        }
        let reply = send(None).await?;
        self.refused.store(true, Ordering::Relaxed);
        call.activity.note_effort_unmet(&model.name, preferred, "its server refuses the setting");
        Ok(reply)
    }
}
