//! Parts of a request that some models refuse, and that a call can do without.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Fault;

/// Sent until a server objects to it by name.
#[derive(Debug)]
pub(in crate::model::backends) struct Optional {
    objections: &'static [&'static str],
    refused: AtomicBool,
}

impl Optional {
    pub(in crate::model::backends) fn refused_by(objections: &'static [&'static str]) -> Self {
        Self { objections, refused: AtomicBool::new(false) }
    }

    /// Structured output. Without it the schema goes in the prompt; answers are validated anyway.
    pub(in crate::model::backends) fn schema() -> Self {
        Self::refused_by(&[
            "response_format",
            "json_schema",
            "output_config.format",
            "output format",
        ])
    }

    pub(in crate::model::backends) fn is_accepted(&self) -> bool {
        !self.refused.load(Ordering::Relaxed)
    }

    /// Whether `fault` objects to this part, which is then left out of later requests.
    pub(in crate::model::backends) fn give_up(&self, fault: &Fault) -> bool {
        let objects = matches!(fault, Fault::Rejected(why) if why.objects_to(self.objections));
        self.refused.fetch_or(objects, Ordering::Relaxed);
        objects
    }
}
