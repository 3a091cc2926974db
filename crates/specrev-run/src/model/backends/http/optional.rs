//! Parts of a request that some models refuse, and that a call can do without.

use std::sync::atomic::{AtomicBool, Ordering};

use super::AttemptError;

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

    pub(crate) fn is_accepted(&self) -> bool {
        !self.refused.load(Ordering::Relaxed)
    }
}

/// Leaves the first of the `sent` parts that the server objects to out of later requests. Returns
/// whether there was one, in which case the request is worth sending again.
pub(crate) fn drop_refused(sent: &[&OptionalPart], fault: &AttemptError) -> bool {
    if let AttemptError::Rejected(rejection) = fault
        && let Some(part) = sent.iter().find(|part| rejection.objects_to(part.objections))
    {
        part.refused.store(true, Ordering::Relaxed);
        return true;
    }
    false
}
