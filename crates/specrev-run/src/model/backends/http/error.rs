//! Why one attempt at a call failed, and how that is put to the user.

use std::error::Error;
use std::io;
use std::time::Duration;

use specrev_project::{Failure, Status};

use super::Server;
use super::rejection::{Cause, Rejection};
use crate::model::backends::context::overflow;
use crate::model::backends::excerpt;

#[derive(Debug)]
pub(crate) enum AttemptError {
    Transport(reqwest::Error),
    Rejected(Box<Rejection>),
    /// A success whose body is not the protocol's.
    Garbled(String),
    Oversized,
    /// A failure that is already worded for the user, and not worth retrying.
    Final(Failure),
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

    pub(super) fn is_worth_retrying(&self) -> bool {
        match self {
            // Waiting does not help with a refused connection, an unknown name or a bad certificate.
            Self::Transport(error) if error.is_connect() => {
                error.is_timeout() || io_kind(error) == Some(io::ErrorKind::ConnectionReset)
            }
            Self::Transport(error) => !error.is_builder(),
            Self::Rejected(rejection) => rejection.is_worth_retrying(),
            Self::Garbled(_) | Self::Oversized | Self::Final(_) => false,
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
        Cause::BadKey if key.secret.is_none() => {
            ("needs a key".to_owned(), format!("set {}", key.variable))
        }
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
        Cause::Busy => (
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
