//! Chooses the model for each role, sends it requests and reads its answers.

mod activity;
pub mod answer;
mod backends;
mod choice;
mod config;
pub mod doctor;
mod message;
pub mod schema;
mod usage;

use std::time::Duration;

use specrev_project::Failure;

pub(crate) use self::activity::Activity;
pub(crate) use self::backends::connect;
pub use self::backends::variables;
pub(crate) use self::choice::Prices;
pub use self::choice::{Effort, Model, Models};
pub use self::config::{Settings, UserConfig};
pub(crate) use self::message::Reply;
pub use self::message::{Request, Stop, Tokens};
pub use self::usage::{Usage, estimate_tokens};

/// The most that is read of one answer.
pub const ANSWER_LIMIT_BYTES: usize = 4 * 1024 * 1024;

/// The environment variable that names the model.
pub const MODEL_VARIABLE: &str = "SPECREV_MODEL";

/// The one role that may search the web.
pub const RESEARCHER: &str = "researcher";

/// A request, and what a back end may use to serve it better.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Call<'a> {
    pub request: &'a Request,
    /// How many bytes at the start of the prompt other requests share, and a provider may cache.
    pub shared_prefix: usize,
    /// The effort that the role prefers. One that the user set for the model overrides it.
    pub effort: Option<Effort>,
    /// What is left of `--max-time`. The call, with its retries, must end by then.
    pub time_left: Duration,
    pub activity: &'a Activity,
}

/// One way of reaching a model. Calls block, and may come from several threads.
pub(crate) trait Backend: Send + Sync {
    /// Retries what is worth retrying, and returns soon after Ctrl-C. A refusal or an unknown stop
    /// reason is a failure, never a reply.
    fn complete(&self, call: Call) -> Result<Reply, Failure>;

    /// How many calls may run at once, unless the user says otherwise.
    fn parallel_calls(&self) -> usize;

    /// Whether one call's reply should begin first, so that the rest find its prefix in the cache.
    fn caches_prefix(&self) -> bool {
        false
    }

    /// Whether it gives the researcher a web search.
    fn can_search(&self) -> bool {
        false
    }

    /// Who pays, where the model's name does not say.
    fn billed_to(&self) -> Option<String> {
        None
    }

    /// The longest prompt that fits with room for an answer, in estimated tokens, if known.
    fn prompt_limit(&self) -> Result<Option<u64>, Failure> {
        Ok(None)
    }
}
