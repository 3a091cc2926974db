//! `specrev.map.toml`: claims for tests that carry no marker.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use serde::Deserialize;
use specrev_core::{Location, Source};
use specrev_project::store::records::RecordFolder;
use specrev_project::store::version;
use specrev_project::{Failure, Status, files};
use toml::Spanned;

pub const FILE: &str = "specrev.map.toml";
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
    specs: BTreeMap<Spanned<String>, BTreeMap<Spanned<String>, Vec<String>>>,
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
                spec: spec.get_ref(),
                address: address.get_ref(),
                tests,
                location: self.source.location(address.span()),
            })
        })
    }
}

/// One spec's path, and its addresses with their tests.
pub type Section<'a> = (&'a str, Vec<(&'a str, Vec<&'a str>)>);

/// A whole map file.
pub fn render(sections: &[Section]) -> String {
    let table =
        |(spec, entries): &Section| format!("\n[specs.{}]\n{}", quoted(spec), lines(entries));
    format!("version = {VERSION}\n{}", sections.iter().map(table).collect::<String>())
}

fn lines(entries: &[(&str, Vec<&str>)]) -> String {
    let mut text = String::new();
    for (address, tests) in entries {
        let tests: Vec<_> = tests.iter().map(|test| quoted(test)).collect();
        let _ = writeln!(text, "{} = [{}]", quoted(address), tests.join(", "));
    }
    text
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

/// Adds to the project's map file, and keeps all that is in it. An address that it has is left alone.
pub fn add(root: &Path, sections: &[Section]) -> Result<(), Failure> {
    let folder = RecordFolder::new(root, "");
    let before = if folder.has(FILE) { Some(folder.read(FILE)?.text().to_owned()) } else { None };
    let mut map = Map::parse(before.clone().unwrap_or_else(|| render(&[])))?;
    for (spec, entries) in sections {
        let source = &map.source;
        let mut text = source.text().to_owned();
        let (at, addition) = match map.stored.specs.iter().find(|(name, _)| name.get_ref() == spec)
        {
            Some((name, known)) => {
                let is_new = |entry: &&(&str, _)| known.keys().all(|key| key.get_ref() != entry.0);
                let new: Vec<_> = entries.iter().filter(is_new).cloned().collect();
                let rest = text[name.span().end..].find('\n');
                (rest.map_or(text.len(), |end| name.span().end + end + 1), lines(&new))
            }
            None => (text.len(), format!("\n[specs.{}]\n{}", quoted(spec), lines(entries))),
        };
        let opening = if text[..at].ends_with('\n') { "" } else { "\n" };
        text.insert_str(at, &source.with_line_endings_at(0, &format!("{opening}{addition}")));
        map = Map::parse(text).map_err(|_| {
            let message = format!(
                "`{FILE}` is not written as tables `[specs.\"PATH\"]`, so nothing was added"
            );
            Failure::new(
                Status::Error,
                message,
                "write it so, or run without `--write` and add the lines yourself",
            )
        })?;
    }
    folder.update(FILE, before.as_deref(), map.source.text())
}

fn invalid(reason: impl std::fmt::Display) -> Failure {
    let message = format!("cannot use `{FILE}`: {}", reason.to_string().trim_end());
    let help = format!(
        "write `version = {VERSION}`, then `[specs.\"PATH\"]` and lines like `\"FR-001\" = [\"FILE::TEST\"]`"
    );
    Failure::new(Status::Error, message, help)
}
