//! Blocking calls to a model's server, with retries, time limits and Ctrl-C. The HTTP client is
//! async, and this module runs it on a runtime of its own, so that no caller has to be.

mod address;
mod body;
mod error;
mod key;
mod optional;
mod rejection;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::{Client, RequestBuilder, Response, Url, redirect};
use serde_json::Value;
use specrev_project::process::interrupt;
use specrev_project::{Failure, Status};
use tokio::runtime::Runtime;

pub(super) use self::address::Address;
pub(super) use self::error::AttemptError;
use self::key::Key;
pub(super) use self::optional::{OptionalPart, PreferredEffort, drop_refused};
pub(super) use self::rejection::Rejection;
use super::wire::{PartialBody, Turn, Wire};
use super::{interrupted, out_of_time};
use crate::model::{Activity, Model, Reply};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(45);
/// A server that asks for a longer wait is reported rather than waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a server may stay silent, unless the user has limited the whole call.
const HOSTED_SILENCE: Duration = Duration::from_secs(15 * 60);
const LOCAL_SILENCE: Duration = Duration::from_secs(60 * 60);

/// Shared, because pooled connections live on the runtime that opened them.
static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()
});

#[derive(Debug, Clone, Copy)]
pub(super) struct Deadline {
    started: Instant,
    allowed: Duration,
}

impl Deadline {
    pub(super) fn after(allowed: Duration) -> Self {
        Self { started: Instant::now(), allowed }
    }

    pub(super) fn none() -> Self {
        Self::after(Duration::MAX)
    }

    fn left(self) -> Duration {
        self.allowed.saturating_sub(self.started.elapsed())
    }
}

/// The help for those failures whose remedy depends on the kind of server.
pub(super) struct ServerHelp {
    pub when_down: String,
    pub when_not_found: String,
}

pub(super) struct Server {
    pub model: Model,
    pub address: Address,
    pub key: Key,
    pub client: Client,
    server_help: ServerHelp,
    runtime: &'static Runtime,
    timeout: Duration,
}

impl Server {
    pub(super) fn new(
        model: &Model,
        address: Address,
        key_variables: &[&str],
        server_help: ServerHelp,
    ) -> Result<Self, Failure> {
        let unusable = |error: &dyn std::error::Error| {
            let reason = error.source().unwrap_or(error);
            let message = format!("cannot set up a connection to {address}: {reason}");
            Failure::new(Status::DispatchError, message, "check the system's CA certificates")
        };
        let default_timeout = if address.is_local() { LOCAL_SILENCE } else { HOSTED_SILENCE };
        Ok(Self {
            model: model.clone(),
            key: Key::find(model.key_variable.as_deref(), key_variables)?,
            client: client(&address).map_err(|error| unusable(&error))?,
            runtime: RUNTIME.as_ref().map_err(|error| unusable(error))?,
            timeout: model.timeout_seconds.map_or(default_timeout, Duration::from_secs),
            address,
            server_help,
        })
    }

    pub(super) fn parallel_calls(&self) -> usize {
        if self.address.is_local() { 1 } else { 6 }
    }

    /// Makes attempts until one gives a reply or another cannot help.
    pub(super) fn call(
        &self,
        deadline: Deadline,
        activity: &Activity,
        attempt: impl AsyncFn() -> Result<Turn, AttemptError>,
    ) -> Result<Turn, Failure> {
        let backoff = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_jitter();
        let mut pauses = backoff.with_max_delay(LONGEST_BACKOFF).without_max_times().build();
        let renewed_by = self.model.timeout_seconds.is_none().then_some(activity);
        let mut faults = Vec::new();
        loop {
            let fault = match self.block_on(attempt(), self.timeout, renewed_by, deadline)? {
                Ok(turn) => return Ok(turn),
                Err(AttemptError::Oversized) => return Ok(Reply::oversized().into()),
                Err(fault) => fault,
            };
            let kind = fault.passing_kind();
            faults.push(kind);
            let alike = faults.iter().filter(|earlier| **earlier == kind).count();
            if kind.is_some_and(|kind| alike <= kind.most_retries())
                && let Some(backoff) = pauses.next()
                && let pause = fault.requested_delay().unwrap_or(backoff)
                && pause < deadline.left().min(LONGEST_PAUSE)
            {
                activity.will_retry();
                interrupt::sleep(pause);
            } else {
                return Err(fault.explain(self, faults.len()));
            }
        }
    }

    /// Asks the server about itself. A failure is ignored: many servers cannot answer this, and a
    /// real fault shows in the call that follows.
    pub(super) fn probe(
        &self,
        url: Url,
        body: Option<&Value>,
        deadline: Deadline,
    ) -> Option<Value> {
        let request = match body {
            Some(body) => self.client.post(url).json(body),
            None => self.client.get(url),
        };
        let read = async { body::whole(self.send(request).await?).await };
        self.block_on(read, self.timeout.min(PROBE_TIMEOUT), None, deadline).ok()?.ok()
    }

    /// The reply's body, put together from its events if it came as a stream.
    pub(super) async fn post(
        &self,
        path: &str,
        body: &Value,
        wire: &Wire,
        activity: &Activity,
    ) -> Result<Value, AttemptError> {
        let response = self.send(self.client.post(self.address.join(path)).json(body)).await?;
        body::streamed(response, PartialBody::new(wire, activity)).await
    }

    async fn send(&self, mut request: RequestBuilder) -> Result<Response, AttemptError> {
        if let Some(secret) = &self.key.secret {
            request = request.bearer_auth(secret);
        }
        request.send().await.map_err(AttemptError::Transport)
    }

    /// Dropping `work` closes its connection, which tells a local server to stop generating.
    /// Each event that `renewed_by` hears of starts the timeout afresh.
    fn block_on<T>(
        &self,
        work: impl Future<Output = T>,
        timeout: Duration,
        renewed_by: Option<&Activity>,
        deadline: Deadline,
    ) -> Result<T, Failure> {
        let (mut timeout_ends, mut events) = (Deadline::after(timeout), 0);
        self.runtime.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
                if let Some(activity) = renewed_by
                    && activity.events() != events
                {
                    events = activity.events();
                    timeout_ends = Deadline::after(timeout);
                }
                if interrupt::is_requested() {
                    return Err(interrupted());
                } else if deadline.left().is_zero() {
                    return Err(out_of_time());
                } else if timeout_ends.left().is_zero() {
                    let seconds = timeout.as_secs();
                    let message = format!("`{}` gave no answer in {seconds} s", self.model.name);
                    let help = "check the server, or allow more time with `--call-timeout`";
                    return Err(Failure::new(Status::DispatchError, message, help));
                } else if let Ok(done) = tokio::time::timeout(interrupt::POLL, &mut work).await {
                    return Ok(done);
                }
            }
        })
    }
}

fn client(address: &Address) -> reqwest::Result<Client> {
    // An error here means that it is installed already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("specrev/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        // A redirect would carry the spec, and some key headers, to a server that nobody named.
        .redirect(redirect::Policy::none());
    if address.is_this_machine() {
        builder = builder.no_proxy();
    }
    if address.is_local() && !address.is_encrypted() {
        // Loading the system's certificates is slow, and fails where there are none.
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}
