//! `specrev.lock`: the decisions that a team shares.
//!
//! It is TOML with one sorted line per entry, `KIND."SPEC"."KEY" = { … }`, so that two branches'
//! entries merge by keeping both. Kinds that this version does not know are kept as they are.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::state::{Lock, State};
use crate::{Failure, Status, files, stored};

pub(crate) const FILE: &str = "specrev.lock";
const VERSION: u64 = 1;
const HEADER: &str =
    "# Decisions recorded by specrev. Commit this file. In a merge conflict, keep both sides.";

/// One kind of decision.
pub(crate) trait Entry: Serialize + DeserializeOwned {
    const KIND: &'static str;
}

type Entries = BTreeMap<String, toml::Value>;

#[derive(Debug)]
pub(crate) struct Lockfile {
    path: PathBuf,
    /// By kind, then by spec.
    kinds: BTreeMap<String, BTreeMap<String, Entries>>,
}

impl Lockfile {
    /// Empty if the project has none.
    pub(crate) fn read(root: &Path) -> Result<Self, Failure> {
        let mut lockfile = Self { path: root.join(FILE), kinds: BTreeMap::new() };
        if lockfile.path.is_symlink() {
            return Err(lockfile.invalid("it is a symlink"));
        }
        let text = match fs::read_to_string(&lockfile.path) {
            Ok(text) => text,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(lockfile),
            Err(error) => return Err(Failure::io("read", &lockfile.path, &error)),
        };
        let mut table: toml::Table = text.parse().map_err(|error| lockfile.invalid(error))?;
        let version = stored::toml_version(&table);
        stored::refuse_later(format_args!("`{FILE}`"), version, VERSION)?;
        if version != Some(VERSION) {
            return Err(lockfile.invalid(format!("it lacks the line `version = {VERSION}`")));
        }
        table.remove("version");
        lockfile.kinds = table.try_into().map_err(|error| lockfile.invalid(error))?;
        Ok(lockfile)
    }

    /// A spec's entries of one kind, by key.
    pub(crate) fn entries<E: Entry>(&self, spec: &str) -> Result<BTreeMap<String, E>, Failure> {
        let entries = self.kinds.get(E::KIND).and_then(|specs| specs.get(spec));
        let typed = |(key, value): (&String, &toml::Value)| match value.clone().try_into() {
            Ok(entry) => Ok((key.clone(), entry)),
            Err(error) => Err(self.invalid(format!("{} `{key}`: {error}", E::KIND))),
        };
        entries.into_iter().flatten().map(typed).collect()
    }

    /// Changes a spec's entries of one kind, taking turns with other processes.
    pub(crate) fn update<E: Entry>(
        root: &Path,
        spec: &str,
        change: impl FnOnce(&mut BTreeMap<String, E>),
    ) -> Result<(), Failure> {
        let _turn = Lock::wait_for(&State::open(root)?.path("recorder"))?;
        let mut lockfile = Self::read(root)?;
        let mut entries = lockfile.entries(spec)?;
        change(&mut entries);
        let entries = toml::Table::try_from(entries).map_err(|error| lockfile.invalid(error))?;
        let specs = lockfile.kinds.entry(E::KIND.to_owned()).or_default();
        specs.insert(spec.to_owned(), entries.into_iter().collect());
        files::write_record(&lockfile.path, &lockfile.render())
    }

    fn render(&self) -> String {
        let mut text = format!("{HEADER}\nversion = {VERSION}\n");
        for (kind, specs) in &self.kinds {
            let is_bare = kind.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            let kind = if is_bare { kind.clone() } else { quoted(kind) };
            for (spec, entries) in specs.iter().filter(|(_, entries)| !entries.is_empty()) {
                text.push('\n');
                for (key, value) in entries {
                    let _ = writeln!(text, "{kind}.{}.{} = {value}", quoted(spec), quoted(key));
                }
            }
        }
        text
    }

    fn invalid(&self, reason: impl Display) -> Failure {
        Failure::new(
            Status::Error,
            format!("cannot use `{}`: {}", self.path.display(), reason.to_string().trim_end()),
            "correct or remove that line; after a merge, keep both sides and remove the markers",
        )
    }
}

/// A TOML basic string is a JSON string, but for the delete character.
fn quoted(key: &str) -> String {
    serde_json::Value::from(key).to_string().replace('\u{7f}', "\\u007f")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, serde::Deserialize)]
    struct Note {
        text: String,
    }

    impl Entry for Note {
        const KIND: &'static str = "note";
    }

    #[test]
    fn writes_a_line_per_entry_and_keeps_unknown_kinds() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join(FILE);
        fs::write(&path, "version = 1\nlater.\"a.md\".\"k\" = { n = 1 }\n").unwrap();
        let note = || BTreeMap::from([("US1/AC2".to_owned(), Note { text: "é".to_owned() })]);
        Lockfile::update(root.path(), "a b.md", |entries| *entries = note()).unwrap();

        let lines =
            "later.\"a.md\".\"k\" = { n = 1 }\n\nnote.\"a b.md\".\"US1/AC2\" = { text = \"é\" }\n";
        assert_eq!(fs::read_to_string(&path).unwrap(), format!("{HEADER}\nversion = 1\n\n{lines}"));
        assert_eq!(Lockfile::read(root.path()).unwrap().entries("a b.md").unwrap(), note());
    }

    #[test]
    fn a_newer_or_damaged_file_is_refused_and_left_alone() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join(FILE);
        for (text, help) in [("version = 2\n", "upgrade"), ("version = 1\n<<<<<<< a\n", "merge")] {
            fs::write(&path, text).unwrap();
            let failure = Lockfile::update::<Note>(root.path(), "a.md", |_| ()).unwrap_err();
            assert!(failure.help.contains(help), "{failure:?}");
            assert_eq!(fs::read_to_string(&path).unwrap(), text);
        }
    }
}
