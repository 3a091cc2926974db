//! Files that no model is shown: secret ones, and those that git ignores.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use specrev_core::path;

use super::shapes;
use crate::paths::{HasPaths, Visit};
use crate::snapshot::{Mode, Snapshot};
use crate::{Failure, Status};

/// A file that was kept from the model.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Withheld {
    pub file: String,
    pub reason: String,
}

impl Withheld {
    pub const SECRET: &str = "it is a secret file";
    pub const PRIVATE_KEY: &str = "it holds a private key";
    pub const IGNORED: &str = "git ignores it";

    pub fn new(file: &str, reason: &str) -> Self {
        Self { file: file.to_owned(), reason: reason.to_owned() }
    }
}

#[rustfmt::skip]
const SECRET_NAMES: &[&str] = &[
    ".aws/credentials", ".dev.vars", ".docker/config.json", ".envrc", ".git-credentials", ".htpasswd",
    ".kube/config", ".netrc", ".pgpass", ".pypirc", "_netrc", "credentials", "credentials.json",
    "credentials.toml", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk", "id_rsa",
    "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml",
];
const SECRET_EXTENSIONS: &[&str] =
    &["env", "jks", "kdbx", "key", "keystore", "p12", "pem", "pfx", "ppk", "tfstate"];
/// In the name of an `.env` file, these mark one that is meant to be committed.
const SAMPLE_WORDS: &[&str] = &["defaults", "dist", "example", "sample", "schema", "template"];
/// `.env.ts` is code.
const CODE_EXTENSIONS: &[&str] = &["cjs", "go", "js", "md", "mjs", "php", "py", "rb", "rs", "ts"];

/// Whether a file is there to hold a secret, by its name or by how it starts.
pub fn is_secret_file(file: &str, start: &str) -> bool {
    static KEY_FIRST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"\A\s*{}", shapes::KEY_OPENING)).expect("a valid pattern")
    });
    let file = file.to_ascii_lowercase();
    let (name, extension) = (path::name(&file), path::extension(&file).unwrap_or_default());
    let is_named_so = SECRET_NAMES.iter().any(|secret| path::ends_with(&file, secret))
        || SECRET_EXTENSIONS.contains(&extension)
        || name.starts_with(".env.") && !CODE_EXTENSIONS.contains(&extension);
    let is_sample = name.split(['.', '-', '_']).any(|word| SAMPLE_WORDS.contains(&word));
    let is_public = ["-----BEGIN CERTIFICATE", "-----BEGIN PUBLIC KEY"]
        .iter()
        .any(|opening| start.trim_start().starts_with(opening))
        && !start.contains("PRIVATE KEY");
    is_named_so && !is_sample && !is_public
        || start.contains("PRIVATE KEY") && KEY_FIRST.is_match(start)
}

/// A line this long is no placeholder.
pub fn holds_private_key(text: &str) -> bool {
    const SHORTEST_LINE: usize = 40;
    shapes::private_key_lines(text).any(|line| line.len() >= SHORTEST_LINE)
}

/// For a file that the user, or an agent, has named as one to send.
pub fn refuse_secret_file(place: &Path) -> Result<(), Failure> {
    let real = fs::canonicalize(place).unwrap_or_else(|_| place.to_owned());
    if is_secret_file(&real.to_string_lossy().replace('\\', "/"), "") {
        let message =
            format!("`{}` is a secret file, which no model is shown", crate::paths::shown(&real));
        return Err(Failure::new(Status::PreconditionFailed, message, "name another file"));
    }
    Ok(())
}

/// Reads a project's files for a model, and lists those that it will not.
pub struct FileReader<'a> {
    root: &'a Path,
    /// Taken when the first file is asked for.
    snapshot: Option<Snapshot>,
    pub withheld: Vec<Withheld>,
}

impl<'a> FileReader<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, snapshot: None, withheld: Vec::new() }
    }

    pub fn allows(&mut self, file: &str) -> Result<bool, Failure> {
        Ok(self.text(file)?.is_some())
    }

    /// `None` if the file is withheld, or is not there.
    pub fn text(&mut self, file: &str) -> Result<Option<String>, Failure> {
        let snapshot = match &mut self.snapshot {
            Some(snapshot) => snapshot,
            empty => empty.insert(Snapshot::work_tree(self.root)?),
        };
        // A link is judged by the file that it leads to.
        let mut real = file.to_owned();
        if snapshot.get(file).is_none_or(|found| found.mode == Mode::Link) {
            let Some(place) = fs::canonicalize(self.root.join(file)).ok().filter(|it| it.is_file())
            else {
                return Ok(None);
            };
            let Ok(within) = place.strip_prefix(self.root) else {
                return Ok(self.withhold(file, "it is outside the project"));
            };
            real = within.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        }
        let Some(found) = snapshot.get(&real) else {
            return Ok(self.withhold(file, Withheld::IGNORED));
        };
        Ok(match found.text() {
            None => self.withhold(file, "it is unreadable, or over 10 MB"),
            Some(text) if is_secret_file(&real, &text) => self.withhold(file, Withheld::SECRET),
            Some(text) if holds_private_key(&text) => self.withhold(file, Withheld::PRIVATE_KEY),
            Some(text) => Some(text),
        })
    }

    fn withhold(&mut self, file: &str, reason: &str) -> Option<String> {
        self.withheld.push(Withheld::new(file, reason));
        None
    }
}

impl HasPaths for Withheld {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        visit(&mut self.file);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_file_is_known_by_its_name_or_its_start() {
        for file in [
            ".env",
            "api/.env.production",
            "prod.env",
            "ID_RSA",
            "tls/server.key",
            "ops/.kube/config",
        ] {
            assert!(is_secret_file(file, ""), "{file}");
        }
        for file in
            [".env.example", "src/.env.ts", "id_rsa.pub", "src/secrets.py", "config", "keys.md"]
        {
            assert!(!is_secret_file(file, ""), "{file}");
        }
        assert!(!is_secret_file("ca.pem", "-----BEGIN CERTIFICATE-----\n"));
        assert!(is_secret_file("deploy", &["-----BEGIN OPENSSH", "PRIVATE KEY-----\n"].join(" ")));
    }
}
