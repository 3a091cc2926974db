//! Why one attempt at a call failed, and how that is put to the user.

use std::error::Error;
use std::io;
use std::time::Duration;

use specrev_project::{Failure, Status};

use super::Server;
use super::rejection::{Cause, Rejection};
use crate::model::backends::context::overflow;
use crate::model::backends::{excerpt, refusal};

#[derive(Debug)]
pub(crate) enum AttemptError {
    Transport(reqwest::Error),
    /// A stream that closed before it gave a stop reason.
    EndedEarly,
    Rejected(Box<Rejection>),
    /// A success whose body is not the protocol's.
    Garbled(String),
    Oversized,
    /// A failure that is already worded for the user, and not worth retrying.
    Final(Failure),
}

/// A fault that another attempt may not meet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PassingFault {
    Dropped,
    Failing,
    Overloaded,
}

impl PassingFault {
    pub(super) fn most_retries(self) -> usize {
        match self {
            // The model may have done the work, and charged for it.
            Self::Dropped => 1,
            Self::Failing => 4,
            // A rate limit or an overload costs nothing, and often lasts some minutes.
            Self::Overloaded => 10,
        }
    }
}

impl From<Rejection> for AttemptError {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(Box::new(rejection))
    }
}

impl From<Failure> for AttemptError {
    fn from(failure: Failure) -> Self {
        Self::Final(failure)
    }
}

impl AttemptError {
    pub(crate) fn is_overflow(&self) -> bool {
        matches!(self, Self::Rejected(rejection) if rejection.cause() == Cause::Overflow)
    }

    pub(super) fn is_bad_request(&self) -> bool {
        matches!(self, Self::Rejected(rejection) if rejection.cause() == Cause::BadRequest)
    }

    pub(super) fn passing_kind(&self) -> Option<PassingFault> {
        match self {
            // Waiting does not help with a refused connection, an unknown name or a bad certificate.
            Self::Transport(error) if error.is_connect() => {
                let is_reset = io_kind(error) == Some(io::ErrorKind::ConnectionReset);
                (error.is_timeout() || is_reset).then_some(PassingFault::Failing)
            }
            Self::Transport(error) if error.is_builder() => None,
            Self::Transport(_) | Self::EndedEarly => Some(PassingFault::Dropped),
            Self::Rejected(rejection) if rejection.is_worth_retrying() => match rejection.cause() {
                Cause::Overloaded => Some(PassingFault::Overloaded),
                _ => Some(PassingFault::Failing),
            },
            Self::Rejected(_) | Self::Garbled(_) | Self::Oversized | Self::Final(_) => None,
        }
    }

    pub(super) fn requested_delay(&self) -> Option<Duration> {
        if let Self::Rejected(rejection) = self { rejection.delay() } else { None }
    }

    pub(super) fn explain(self, server: &Server, attempts: usize) -> Failure {
        let (model, address) = (&server.model.name, &server.address);
        let tries = if attempts > 1 { format!(" after {attempts} tries") } else { String::new() };
        let (message, help) = match self {
            Self::Final(failure) => return failure,
            Self::Rejected(rejection) => return explain_rejection(&rejection, server, &tries),
            Self::Transport(error) if error.is_connect() => (
                format!("cannot reach `{model}` at {address}{tries}: {}", root_cause(&error)),
                server.server_help.when_down.as_str(),
            ),
            Self::Transport(error) => (
                format!("lost the connection to `{model}`{tries}: {}", root_cause(&error)),
                "check the server and the network, and try again",
            ),
            Self::EndedEarly => (
                format!("lost the connection to `{model}`{tries}: the reply broke off"),
                "check the server and the network, and try again",
            ),
            Self::Garbled(body) => (
                format!("{address} did not answer as `{model}` should: {}", excerpt(&body)),
                "check `--base-url`, and that the provider in `--model` fits the server",
            ),
            Self::Oversized => (format!("`{model}` sent a reply over 4 MB"), "check the server"),
        };
        Failure::new(Status::DispatchError, message, help)
    }
}

fn explain_rejection(rejection: &Rejection, server: &Server, tries: &str) -> Failure {
    let (model, key) = (&server.model.name, &server.key);
    let said = rejection.message();
    let (what, help) = match rejection.cause() {
        Cause::Overflow => return overflow(model, &said),
        Cause::Declined => return refusal(model, &said),
        Cause::OverRateLimit => (
            "allows this account fewer tokens a minute than one request holds".to_owned(),
            "raise the account's limit, or give a `--context-tokens` below it, so that the spec is \
            read in parts"
                .to_owned(),
        ),
        Cause::DataPolicy => (
            "has no provider that meets the data policy".to_owned(),
            "specrev allows only providers that collect no data; name another model, or check the \
            account's privacy settings"
                .to_owned(),
        ),
        Cause::BadKey if key.secret.is_none() => ("needs a key".to_owned(), key.how_to_set()),
        Cause::BadKey => (
            "did not accept the key".to_owned(),
            format!("check {}, and that the key may use this model", key.variable),
        ),
        Cause::SpentCredit => (
            "has no credit or quota left".to_owned(),
            "add credit or wait for the quota, or name another model".to_owned(),
        ),
        Cause::NotFound => ("was not found".to_owned(), server.server_help.when_not_found.clone()),
        Cause::Redirect => (
            "redirects elsewhere".to_owned(),
            "no redirect is followed; give the new address as `--base-url` if you trust it"
                .to_owned(),
        ),
        Cause::Overloaded | Cause::Failing => (
            format!("is busy or failing{tries}"),
            match rejection.delay().filter(|delay| delay.as_secs() > 1) {
                Some(delay) => format!("try again in {} s, as the server asks", delay.as_secs()),
                None => "try again later, or with fewer `--parallel-calls`".to_owned(),
            },
        ),
        Cause::BadRequest => (
            "refused the request".to_owned(),
            "check the model's name and settings with `specrev doctor`".to_owned(),
        ),
    };
    Failure::new(Status::DispatchError, format!("`{model}` {what}: {said}"), help)
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &(dyn Error + 'static)), |&error| error.source())
}

fn root_cause(error: &reqwest::Error) -> String {
    excerpt(&causes(error).last().map(ToString::to_string).unwrap_or_default())
}

fn io_kind(error: &reqwest::Error) -> Option<io::ErrorKind> {
    causes(error).find_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind)
}
