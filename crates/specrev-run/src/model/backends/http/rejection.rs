//! What a server's error means: whether to try again, when, and what to tell the user.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::model::backends::excerpt;

#[derive(Debug)]
pub(crate) struct Rejection {
    /// The HTTP status, or the one that fits an error which came inside a success.
    status: u16,
    /// What the server itself called the error: its status, or its code.
    label: Option<String>,
    headers: HeaderMap,
    body: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    BadKey,
    SpentCredit,
    Overflow,
    NotFound,
    Redirect,
    /// The prompt breaks the vendor's usage policy.
    Declined,
    /// No provider behind a gateway accepts the terms on data.
    DataPolicy,
    /// The request alone is over the account's rate limit, so waiting cannot help.
    OverRateLimit,
    /// A rate limit or an overload.
    Overloaded,
    /// A crash or a time-out, which may pass.
    Failing,
    BadRequest,
}

const SPENT_CREDIT: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "credit balance is too low",
    "enforced_spend_limit_reached",
    "billing_hard_limit_reached",
    // In the name of a Gemini quota.
    "perday",
];

const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context size",
    "context window",
    "prompt is too long",
    "prompt too long",
    "input token count",
];

const DECLINED: &[&str] = &["invalid_prompt", "bio_policy", "policy_violation"];

impl Rejection {
    pub(crate) fn of_status(status: u16, headers: HeaderMap, body: String) -> Self {
        Self { status, label: Some(format!("HTTP {status}")), headers, body }
    }

    /// An error that came in the body of an HTTP 200, or in an event of its stream.
    pub(crate) fn inside(body: &Value) -> Option<Self> {
        let places = [&body["error"], &body["choices"][0]["error"], &body["x_groq"]["error"]];
        let error = places.into_iter().find(|error| !error.is_null());
        let error = error.or((body["type"] == "error").then_some(body))?;
        let body = serde_json::json!({ "error": error }).to_string();
        if let Some(status @ 400..600) = error["code"].as_u64() {
            return Some(Self::of_status(status as u16, HeaderMap::new(), body));
        }
        let code = error["code"].as_str().or(error["type"].as_str());
        let status = code.map_or(500, status_of_code);
        Some(Self { status, label: code.map(excerpt), headers: HeaderMap::new(), body })
    }

    pub(super) fn cause(&self) -> Cause {
        match self.status {
            300..=399 => Cause::Redirect,
            401 => Cause::BadKey,
            402 => Cause::SpentCredit,
            _ if self.mentions(SPENT_CREDIT) => Cause::SpentCredit,
            _ if self.mentions(&["api_key_invalid"]) => Cause::BadKey,
            _ if self.mentions(DECLINED) => Cause::Declined,
            403 => Cause::BadKey,
            413 | 429 if self.mentions(&["request too large"]) && self.mentions(&["per min"]) => {
                Cause::OverRateLimit
            }
            413 => Cause::Overflow,
            status if status != 429 && self.mentions(OVERFLOW) => Cause::Overflow,
            429 | 503 | 529 => Cause::Overloaded,
            _ if self.header("x-should-retry") == Some("true") => Cause::Failing,
            404 if self.mentions(&["data policy"]) => Cause::DataPolicy,
            404 => Cause::NotFound,
            501 => Cause::BadRequest,
            408 | 409 | 500.. => Cause::Failing,
            _ => Cause::BadRequest,
        }
    }

    pub(super) fn is_worth_retrying(&self) -> bool {
        matches!(self.cause(), Cause::Overloaded | Cause::Failing)
            && self.header("x-should-retry") != Some("false")
    }

    /// Whether the server turned the request down over one of these words.
    pub(super) fn objects_to(&self, words: &[&str]) -> bool {
        self.cause() == Cause::BadRequest && self.mentions(words)
    }

    /// How long the server asked us to wait.
    pub(super) fn delay(&self) -> Option<Duration> {
        let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
        let until = |date| {
            let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok()?;
            Some(date.duration_since(Timestamp::now()).try_into().unwrap_or_default())
        };
        let in_body = || {
            let body = self.json()?;
            let mut details = body["error"]["details"].as_array()?.iter();
            details.find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
        };
        let milliseconds = self.header("retry-after-ms").and_then(seconds).map(|time| time / 1000);
        milliseconds
            .or_else(|| self.header("retry-after").and_then(|at| seconds(at).or_else(|| until(at))))
            .or_else(in_body)
    }

    /// The server's own words.
    pub(super) fn message(&self) -> String {
        let body = self.json().unwrap_or_default();
        let places = [&body["error"]["message"], &body["error"], &body["message"], &body["detail"]];
        let message = places.into_iter().find_map(Value::as_str);
        let said = excerpt(message.or(self.header("location")).unwrap_or(&self.body));
        match &self.label {
            Some(label) if said.is_empty() => label.clone(),
            Some(label) => format!("{said} ({label})"),
            None => said,
        }
    }

    fn json(&self) -> Option<Value> {
        serde_json::from_str(&self.body).ok()
    }

    fn mentions(&self, words: &[&str]) -> bool {
        let body = self.body.to_lowercase();
        words.iter().any(|word| body.contains(word))
    }

    fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().ok()?.trim())
    }
}

/// The status that the vendors give these errors when no stream has begun.
fn status_of_code(code: &str) -> u16 {
    match code {
        "authentication_error" => 401,
        "billing_error" => 402,
        "permission_error" => 403,
        "not_found_error" => 404,
        "rate_limit_error" | "rate_limit_exceeded" => 429,
        "overloaded_error" | "server_is_overloaded" => 529,
        "data_residency_mismatch" => 400,
        _ if code.starts_with("invalid_") => 400,
        _ => 500,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rejection(status: u16, headers: &[(&'static str, &str)], body: &str) -> Rejection {
        let headers =
            headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        Rejection::of_status(status, headers.collect(), body.to_owned())
    }

    #[test]
    fn tells_what_may_pass_from_what_will_not() {
        for (status, body, cause) in [
            (429, "slow down", Cause::Overloaded),
            (529, "", Cause::Overloaded),
            (408, "", Cause::Failing),
            (429, r#"{"error": {"code": "insufficient_quota"}}"#, Cause::SpentCredit),
            (429, r#"{"error_code": "enforced_spend_limit_reached"}"#, Cause::SpentCredit),
            (429, r#"{"quotaId": "RequestsPerDayPerProject"}"#, Cause::SpentCredit),
            (
                429,
                r#"{"quotaId": "RequestsPerMinute", "about": "input token count"}"#,
                Cause::Overloaded,
            ),
            (400, "Your credit balance is too low", Cause::SpentCredit),
            (400, r#"{"reason": "API_KEY_INVALID"}"#, Cause::BadKey),
            (400, "prompt is too long: 9 tokens > 8 maximum", Cause::Overflow),
            (500, "the input length exceeds the context length", Cause::Overflow),
            (400, "unknown field", Cause::BadRequest),
        ] {
            assert_eq!(rejection(status, &[], body).cause(), cause, "{body}");
        }
        assert!(!rejection(500, &[("x-should-retry", "false")], "").is_worth_retrying());
        assert!(rejection(400, &[("x-should-retry", "true")], "").is_worth_retrying());
    }

    #[test]
    fn reads_the_delay_wherever_it_is_given() {
        let delay = |headers, body| rejection(429, headers, body).delay().map(|d| d.as_millis());
        assert_eq!(delay(&[("retry-after", "3"), ("retry-after-ms", "250")], ""), Some(250));
        assert_eq!(delay(&[("retry-after", "1.5")], ""), Some(1500));
        assert_eq!(delay(&[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")], ""), Some(0));
        assert!(delay(&[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")], "") > Some(1_000_000));
        assert_eq!(
            delay(&[], r#"{"error": {"details": [{}, {"retryDelay": "4.5s"}]}}"#),
            Some(4500)
        );
        for nonsense in
            [&[("retry-after", "-1")], &[("retry-after", "1e999")], &[("retry-after", "")]]
        {
            assert_eq!(delay(nonsense, ""), None);
        }
    }
}
