//! `specrev.lock`: the decisions that a team shares.
//!
//! It is TOML with one sorted line per entry, `KIND."SPEC"."KEY" = { … }`, so that two branches'
//! entries merge by keeping both. That can leave one key on two lines, which TOML forbids, so a key
//! has a list of values here. Kinds that this version does not know are kept as they are.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::state::{Lock, State};
use crate::store::{records, version};
use crate::{Failure, Status, files};

pub const FILE: &str = "specrev.lock";
const VERSION: u64 = 1;
const HEADER: &str =
    "# Decisions recorded by specrev. Commit this file. In a merge conflict, keep both sides.";
const MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

/// One kind of decision.
pub trait Entry: Serialize + DeserializeOwned {
    const KIND: &'static str;
}

/// By kind, then by spec, then by key.
type Kinds<T> = BTreeMap<String, BTreeMap<String, BTreeMap<String, T>>>;

#[derive(Debug)]
pub struct Lockfile {
    path: PathBuf,
    kinds: Kinds<Vec<toml::Value>>,
}

impl Lockfile {
    /// Empty if the project has none.
    pub fn read(root: &Path) -> Result<Self, Failure> {
        let mut lockfile = Self { path: root.join(FILE), kinds: BTreeMap::new() };
        if lockfile.path.is_symlink() {
            return Err(lockfile.invalid("it is a symlink"));
        }
        if !lockfile.path.exists() {
            return Ok(lockfile);
        }
        let text = files::read_text(&lockfile.path)?.replace("\r\n", "\n");
        let tables = match text.parse() {
            Ok(whole) => vec![whole],
            Err(_) => lockfile.parse_each_entry(&text)?,
        };
        let version = tables.iter().filter_map(version::toml_version).max();
        version::refuse_later(format_args!("`{FILE}`"), version, VERSION)?;
        if version != Some(VERSION) {
            return Err(lockfile.invalid(format!("it lacks the line `version = {VERSION}`")));
        }
        for mut table in tables {
            table.remove("version");
            let kinds: Kinds<_> = table.try_into().map_err(|error| lockfile.invalid(error))?;
            for (kind, specs) in kinds {
                specs.into_iter().for_each(|(spec, entries)| lockfile.add(&kind, &spec, entries));
            }
        }
        Ok(lockfile)
    }

    fn parse_each_entry(&self, text: &str) -> Result<Vec<toml::Table>, Failure> {
        let has_long_quote = |line: &str| line.contains(r#"""""#) || line.contains("'''");
        let is_marker = |line: &str| MARKERS.iter().any(|marker| line.starts_with(marker));
        let mut tables = Vec::new();
        let mut lines = (1..).zip(text.split_inclusive('\n'));
        while let Some((number, line)) = lines.next() {
            if is_marker(line) {
                let message = format!(
                    "cannot use `{}`: line {number} is a marker of a merge conflict",
                    self.path.display()
                );
                let help = "finish the merge: keep both sides, and remove the markers and any base between `|||||||` and `=======`";
                return Err(Failure::new(Status::Error, message, help));
            }
            let mut entry = line.to_owned();
            let mut parsed = entry.parse::<toml::Table>();
            // A value with a line break in it goes on to its closing quotes.
            while parsed.is_err() && has_long_quote(line) {
                let Some((_, more)) = lines.next() else { break };
                entry.push_str(more);
                if has_long_quote(more) {
                    parsed = entry.parse();
                }
            }
            let table = parsed
                .map_err(|error| self.invalid(format!("line {number}: {}", error.message())))?;
            version::refuse_later(
                format_args!("`{FILE}`"),
                version::toml_version(&table),
                VERSION,
            )?;
            tables.push(table);
        }
        Ok(tables)
    }

    fn add(
        &mut self,
        kind: &str,
        spec: &str,
        entries: impl IntoIterator<Item = (String, toml::Value)>,
    ) {
        let specs = self.kinds.entry(kind.to_owned()).or_default();
        let keys = specs.entry(spec.to_owned()).or_default();
        for (key, value) in entries {
            let values = keys.entry(key).or_default();
            if !values.contains(&value) {
                values.push(value);
            }
        }
    }

    fn keys<E: Entry>(&self, spec: &str) -> Option<&BTreeMap<String, Vec<toml::Value>>> {
        self.kinds.get(E::KIND)?.get(spec)
    }

    /// The specs that have entries of this kind.
    pub fn specs<E: Entry>(&self) -> impl Iterator<Item = &str> {
        self.kinds.get(E::KIND).into_iter().flat_map(BTreeMap::keys).map(String::as_str)
    }

    /// Every value kept under a key. After a merge there may be one from each side.
    pub fn all<E: Entry>(&self, spec: &str, key: &str) -> Result<Vec<E>, Failure> {
        let values = self.keys::<E>(spec).and_then(|keys| keys.get(key)).into_iter().flatten();
        let invalid = |error| self.invalid(format!("{} `{key}`: {error}", E::KIND));
        values.map(|value| value.clone().try_into().map_err(invalid)).collect()
    }

    /// [`Self::all`] for each of a spec's keys.
    pub fn entries<E: Entry>(&self, spec: &str) -> Result<BTreeMap<String, Vec<E>>, Failure> {
        let keys = self.keys::<E>(spec).into_iter().flat_map(BTreeMap::keys);
        keys.map(|key| Ok((key.clone(), self.all(spec, key)?))).collect()
    }

    /// Changes a spec's entries of one kind, each with its key, taking turns with other processes.
    pub fn update<E: Entry>(
        root: &Path,
        spec: &str,
        change: impl FnOnce(&mut Vec<(String, E)>),
    ) -> Result<(), Failure> {
        let _turn = Lock::wait_for(&State::open(root)?.path("recorder"))?;
        let mut lockfile = Self::read(root)?;
        let mut entries = Vec::new();
        for (key, values) in lockfile.entries(spec)? {
            entries.extend(values.into_iter().map(|value| (key.clone(), value)));
        }
        change(&mut entries);
        let untyped = |(key, entry)| toml::Value::try_from(entry).map(|value| (key, value));
        let entries: Result<Vec<_>, _> = entries.into_iter().map(untyped).collect();
        let entries = entries.map_err(|error| lockfile.invalid(error))?;
        lockfile.kinds.entry(E::KIND.to_owned()).or_default().remove(spec);
        lockfile.add(E::KIND, spec, entries);
        records::write(&lockfile.path, &lockfile.render())
    }

    fn render(&self) -> String {
        let mut text = format!("{HEADER}\nversion = {VERSION}\n");
        for (kind, specs) in &self.kinds {
            let is_bare = kind.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            let kind = if is_bare { kind.clone() } else { quoted(kind) };
            for (spec, entries) in specs.iter().filter(|(_, entries)| !entries.is_empty()) {
                text.push('\n');
                for (key, values) in entries {
                    for value in values {
                        let _ = writeln!(text, "{kind}.{}.{} = {value}", quoted(spec), quoted(key));
                    }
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
    use std::fs;

    use super::*;

    #[derive(Debug, PartialEq, Serialize, serde::Deserialize)]
    struct Note {
        text: String,
    }

    impl Entry for Note {
        const KIND: &'static str = "note";
    }

    fn note(text: &str) -> Note {
        Note { text: text.to_owned() }
    }

    #[test]
    fn writes_a_line_per_entry_and_keeps_unknown_kinds() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join(FILE);
        fs::write(&path, "version = 1\nlater.\"a.md\".\"k\" = { n = 1 }\n").unwrap();
        let entry = ("US1/AC2".to_owned(), note("é"));
        Lockfile::update(root.path(), "a b.md", |entries| entries.push(entry)).unwrap();

        let lines =
            "later.\"a.md\".\"k\" = { n = 1 }\n\nnote.\"a b.md\".\"US1/AC2\" = { text = \"é\" }\n";
        assert_eq!(fs::read_to_string(&path).unwrap(), format!("{HEADER}\nversion = 1\n\n{lines}"));
        let entries = Lockfile::read(root.path()).unwrap().entries("a b.md").unwrap();
        assert_eq!(entries, BTreeMap::from([("US1/AC2".to_owned(), vec![note("é")])]));
    }

    #[test]
    fn both_sides_of_a_merge_are_read_and_kept_however_the_file_was_saved() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join(FILE);
        let side = |text: &str| {
            let entry = ("k".to_owned(), note(text));
            Lockfile::update(root.path(), "a.md", |entries| *entries = vec![entry]).unwrap();
            fs::read_to_string(&path).unwrap()
        };
        let long = "two\n=======\n\"lines\"";
        let merged = [side("one"), side(long), side("one")].concat();
        let all = || Lockfile::read(root.path()).unwrap().all::<Note>("a.md", "k").unwrap();
        for text in [format!("\u{feff}{}", merged.replace('\n', "\r\n")), merged] {
            fs::write(&path, text).unwrap();
            assert_eq!(all(), [note("one"), note(long)]);
            for spec in ["a.md", "b.md"] {
                Lockfile::update::<Note>(root.path(), spec, |_| ()).unwrap();
                assert_eq!(all(), [note("one"), note(long)]);
            }
        }
    }

    #[test]
    fn a_marker_or_a_broken_entry_is_named_by_its_line() {
        let root = tempfile::tempdir().unwrap();
        for (line, message) in [
            ("<<<<<<< HEAD", "line 3 is a marker"),
            ("||||||| base", "line 3 is a marker"),
            ("=======", "line 3 is a marker"),
            (">>>>>>> other", "line 3 is a marker"),
            ("note.a.k = { text = '''open", "line 3: "),
            ("version = 2", "has format 2"),
        ] {
            fs::write(root.path().join(FILE), format!("version = 1\n\n{line}\n# end\n")).unwrap();
            let failure = Lockfile::read(root.path()).unwrap_err();
            assert!(failure.message.contains(message), "{failure:?}");
        }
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
