//! `specrev.map.toml`: claims for tests that carry no marker.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use serde::Deserialize;
use specrev_core::{Location, Source};
use specrev_project::store::version;
use specrev_project::{Failure, Status, files};
use toml::Spanned;

const FILE: &str = "specrev.map.toml";
const VERSION: u64 = 1;

#[derive(Debug)]
pub(crate) struct Map {
    source: Source,
    stored: Stored,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u64,
    /// By spec, then by address.
    #[serde(default)]
    specs: BTreeMap<String, BTreeMap<Spanned<String>, Vec<String>>>,
}

pub(super) struct MapEntry<'a> {
    pub spec: &'a str,
    pub address: &'a str,
    pub tests: &'a [String],
    pub location: Location,
}

impl Map {
    /// Empty if the project has none.
    pub(crate) fn read(root: &Path) -> Result<Self, Failure> {
        if !root.join(FILE).exists() {
            return Ok(Self::empty());
        }
        Self::parse(files::read(root, FILE)?.text().to_owned())
    }

    pub(super) fn empty() -> Self {
        Self { source: Source::new(FILE, ""), stored: Stored::default() }
    }

    pub(super) fn parse(text: String) -> Result<Self, Failure> {
        let version = version::toml_version(&text.parse().map_err(invalid)?);
        version::refuse_later(format_args!("`{FILE}`"), version, VERSION)?;
        let stored: Stored = toml::from_str(&text).map_err(invalid)?;
        if stored.version != VERSION {
            return Err(invalid(format!("there is no format {}", stored.version)));
        }
        Ok(Self { source: Source::new(FILE, text), stored })
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = MapEntry<'_>> {
        self.stored.specs.iter().flat_map(move |(spec, entries)| {
            entries.iter().map(move |(address, tests)| MapEntry {
                spec,
                address: address.get_ref(),
                tests,
                location: self.source.location(address.span()),
            })
        })
    }
}

/// A whole map file for one spec's addresses and their tests.
pub fn render(spec: &str, entries: &[(&str, Vec<&str>)]) -> String {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let mut text = format!("version = {VERSION}\n\n[specs.{}]\n", quoted(spec));
    for (address, tests) in entries {
        let tests: Vec<_> = tests.iter().map(|test| quoted(test)).collect();
        let _ = writeln!(text, "{} = [{}]", quoted(address), tests.join(", "));
    }
    text
}

fn invalid(reason: impl std::fmt::Display) -> Failure {
    let message = format!("cannot use `{FILE}`: {}", reason.to_string().trim_end());
    let help = format!(
        "write `version = {VERSION}`, then `[specs.\"PATH\"]` and lines like `\"FR-001\" = [\"FILE::TEST\"]`"
    );
    Failure::new(Status::Error, message, help)
}
