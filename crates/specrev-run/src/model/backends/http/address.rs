//! A server's base URL.

use std::fmt;
use std::net::IpAddr;

use reqwest::Url;
use specrev_project::{Failure, Status};

#[derive(Debug, Clone)]
pub(crate) struct Address(Url);

impl Address {
    /// The errors do not repeat the URL, since it may hold a secret.
    pub(crate) fn parse(text: &str) -> Result<Self, Failure> {
        let url =
            Url::parse(text.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.ok_or_else(|| {
            let help = "write it in full, such as `http://localhost:8080/v1`";
            Failure::new(Status::NoModel, "the model's base URL is not an http or https URL", help)
        })?;
        let names_secret = |name: &str| {
            ["key", "token", "secret", "sig"].iter().any(|word| name.to_lowercase().contains(word))
        };
        if !url.username().is_empty()
            || url.password().is_some()
            || url.query_pairs().any(|(name, _)| names_secret(&name))
        {
            let message = "the model's base URL holds a password or key, and runs record the URL";
            let help = "put the key in the provider's variable, such as OPENAI_API_KEY";
            return Err(Failure::new(Status::NoModel, message, help));
        }
        Ok(Self(url))
    }

    /// `path` below this address, keeping its query.
    pub(crate) fn join(&self, path: &str) -> Url {
        let mut url = self.0.clone();
        url.set_path(&format!("{}/{path}", self.0.path().trim_end_matches('/')));
        url
    }

    /// Removes an ending from the path, as people often give a whole endpoint in place of the base.
    pub(crate) fn without(mut self, ending: &str) -> Self {
        let whole = self.0.path().to_owned();
        if let Some(path) = whole.trim_end_matches('/').strip_suffix(ending) {
            self.0.set_path(path);
        }
        self
    }

    pub(crate) fn ending_in(self, version: &str) -> Self {
        let base = self.without(&format!("/{version}"));
        Self(base.join(version))
    }

    pub(crate) fn is_bare_host(&self) -> bool {
        self.0.path() == "/"
    }

    pub(crate) fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(super) fn is_this_machine(&self) -> bool {
        self.host() == "localhost"
            || self.ip().is_some_and(|ip| ip.is_loopback() || ip.is_unspecified())
    }

    /// On this machine or its own network, where a server is likely to be small and slow.
    pub(crate) fn is_local(&self) -> bool {
        if self.is_this_machine() {
            return true;
        }
        let host = self.host();
        match self.ip() {
            Some(IpAddr::V4(ip)) => ip.is_private(),
            Some(IpAddr::V6(ip)) => ip.is_unique_local(),
            None => {
                !host.contains('.') || host.ends_with(".local") || host == "host.docker.internal"
            }
        }
    }

    fn ip(&self) -> Option<IpAddr> {
        self.host().trim_matches(['[', ']']).parse().ok()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_below_the_base_and_keeps_the_query() {
        let address = Address::parse("https://example.com/ai/v1/?api-version=2").unwrap();
        assert_eq!(
            address.join("models").as_str(),
            "https://example.com/ai/v1/models?api-version=2"
        );
    }

    #[test]
    fn refuses_other_schemes_and_secrets_without_repeating_them() {
        for url in
            ["localhost:80/hush", "file:///hush", "http://me:hush@h/", "http://h/?API_KEY=hush"]
        {
            assert!(!Address::parse(url).unwrap_err().message.contains("hush"));
        }
    }

    #[test]
    fn knows_a_local_server() {
        let is_local = |host| Address::parse(&format!("http://{host}:1")).unwrap().is_local();
        assert!(
            ["localhost", "[::1]", "192.168.1.9", "gpu", "gpu.local"].into_iter().all(is_local)
        );
        assert!(!["example.com", "203.0.113.5", "localhost.example.com"].into_iter().any(is_local));
    }
}
