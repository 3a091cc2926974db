//! Blocking calls to a model's server, with retries, time limits and Ctrl-C. The HTTP client is
//! async, and this module runs it on a runtime of its own, so that no caller has to be.

mod address;
mod error;
mod key;
mod optional;
mod rejection;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::{Client, RequestBuilder, Url, redirect};
use serde_json::Value;
use specrev_project::process::interrupt;
use specrev_project::{Failure, Status};
use tokio::runtime::Runtime;

pub(super) use self::address::Address;
pub(super) use self::error::AttemptError;
use self::key::Key;
pub(super) use self::optional::{OptionalPart, drop_refused};
pub(super) use self::rejection::Rejection;
use super::{interrupted, out_of_time};
use crate::model::{ANSWER_LIMIT_BYTES, Model, Reply};

const RETRIES: usize = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A server that asks for a longer wait is reported rather than waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
const HOSTED_TIMEOUT: Duration = Duration::from_secs(15 * 60);
const LOCAL_TIMEOUT: Duration = Duration::from_secs(60 * 60);
/// A body holds the answer escaped, and the model's reasoning beside it.
const BODY_LIMIT_BYTES: usize = 2 * ANSWER_LIMIT_BYTES;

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
        let default_timeout = if address.is_local() { LOCAL_TIMEOUT } else { HOSTED_TIMEOUT };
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
        attempt: impl AsyncFn() -> Result<Reply, AttemptError>,
    ) -> Result<Reply, Failure> {
        let backoff = ExponentialBuilder::new().with_min_delay(FIRST_PAUSE).with_jitter();
        let mut pauses = backoff.with_max_times(RETRIES).build();
        let mut attempts = 0;
        loop {
            attempts += 1;
            let fault = match self.block_on(attempt(), self.timeout, deadline)? {
                Ok(reply) => return Ok(reply),
                Err(AttemptError::Oversized) => return Ok(Reply::oversized()),
                Err(fault) => fault,
            };
            if fault.is_worth_retrying()
                && let Some(backoff) = pauses.next()
                && let pause = fault.requested_delay().unwrap_or(backoff)
                && pause < deadline.left().min(LONGEST_PAUSE)
            {
                interrupt::sleep(pause);
            } else {
                return Err(fault.explain(self, attempts));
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
        self.block_on(self.send(request), self.timeout.min(PROBE_TIMEOUT), deadline).ok()?.ok()
    }

    pub(super) async fn post(&self, path: &str, body: &Value) -> Result<Value, AttemptError> {
        self.send(self.client.post(self.address.join(path)).json(body)).await
    }

    async fn send(&self, mut request: RequestBuilder) -> Result<Value, AttemptError> {
        if let Some(secret) = &self.key.secret {
            request = request.bearer_auth(secret);
        }
        let mut response = request.send().await.map_err(AttemptError::Transport)?;
        let mut bytes = Vec::new();
        while bytes.len() <= BODY_LIMIT_BYTES
            && let Some(chunk) = response.chunk().await.map_err(AttemptError::Transport)?
        {
            bytes.extend(chunk);
        }
        let body = String::from_utf8_lossy(&bytes).into_owned();
        if !response.status().is_success() {
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            return Err(Rejection { status, headers, body }.into());
        }
        if bytes.len() > BODY_LIMIT_BYTES {
            return Err(AttemptError::Oversized);
        }
        let json = serde_json::from_str(&body).map_err(|_| AttemptError::Garbled(body))?;
        match Rejection::inside(&json) {
            Some(rejection) => Err(rejection.into()),
            None => Ok(json),
        }
    }

    /// Dropping `work` closes its connection, which tells a local server to stop generating.
    fn block_on<T>(
        &self,
        work: impl Future<Output = T>,
        timeout: Duration,
        deadline: Deadline,
    ) -> Result<T, Failure> {
        let timeout_ends = Deadline::after(timeout);
        self.runtime.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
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
