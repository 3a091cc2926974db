//! Where critiques are kept, and how those files are read and written. Other tools share them, so
//! a key that is not known here is kept.

use std::fs;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use specrev_core::{Project, Source, hash, path};
use specrev_project::load::{Disk, Target};
use specrev_project::store::state::{self, State};
use specrev_project::store::{records, version};
use specrev_project::{Failure, Status, files, paths};

pub(super) const SNAPSHOT: &str = "last_critique.json";
pub(super) const STATE: &str = "critique-state.json";
pub(super) const INDEX: &str = "critique-findings-index.json";
pub(super) const POLISHED: &str = "humanized-cache.json";
pub(super) const LENS_CACHE: &str = "critique-lens-cache";
pub(super) const WEB_CACHE: &str = "web-cache";
/// What the format has no place for.
pub(super) const OWN: &str = "specrev";
pub(super) const ANSWERED: &str = "specrev/answered.json";
/// Of every JSON file here. One whose shape has no `version` is taken to have this one.
pub(super) const VERSION: u64 = 1;

pub(super) type Object = Map<String, Value>;

/// Paths within the project.
#[derive(Debug, Clone)]
pub(super) struct Home {
    pub root: PathBuf,
    pub reports: String,
    memory: String,
    pub decisions: String,
}

/// Any text as a file's name. One that had to be changed gets a hash, so that it stays distinct.
pub(super) fn file_name(text: &str) -> String {
    let safe = text.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "-");
    if safe == text && safe.len() <= 60 {
        return safe;
    }
    format!(
        "{}-{}",
        safe[safe.len().saturating_sub(60)..].trim_matches('-'),
        &hash::of_bytes(text)[..6]
    )
}

/// Where the last critique of a scope is kept whole.
pub(super) fn record_file(scope: &str) -> String {
    format!("{OWN}/critiques/{}.json", file_name(scope))
}

impl Home {
    pub(super) fn of(target: &Target) -> Self {
        let is_file = target.files.contains(&target.path);
        let is_frozen = target.dialect.is_frozen(&target.path, &Disk::new(&target.root));
        let folder = if is_file || is_frozen { path::parent(&target.path) } else { &target.path };
        let (reports, top) = if super::subject::is_tree(target) {
            (path::join(folder, "critique"), folder.to_owned())
        } else {
            let own = format!("{}/critique/{}", state::FOLDER, file_name(&target.path));
            (own.clone(), own)
        };
        Self {
            root: target.root.clone(),
            reports,
            memory: path::join(&top, ".memory"),
            decisions: path::join(folder, "decisions.md"),
        }
    }

    pub(super) fn memory(&self, name: &str) -> String {
        path::join(&self.memory, name)
    }

    /// Fails if what lies there may have come with a clone.
    pub(super) fn vet(&self) -> Result<(), Failure> {
        if self.is_local() { State::existing(&self.root).map(drop) } else { Ok(()) }
    }

    /// Fails if a later specrev has written any of the files that a critique of `scope` would.
    pub(super) fn require_replaceable(&self, scope: &str) -> Result<(), Failure> {
        let names = [SNAPSHOT, STATE, INDEX, POLISHED, ANSWERED, &record_file(scope)];
        names.into_iter().try_for_each(|name| self.stored(name).map(drop))
    }

    /// `None` if the file is missing or not JSON.
    pub(super) fn stored(&self, name: &str) -> Result<Option<Value>, Failure> {
        let file = self.memory(name);
        let source = files::read(&self.root, &file).ok();
        let json = source.and_then(|source| serde_json::from_str(source.text()).ok());
        if let Some(json) = &json {
            version::refuse_later_json(&self.root.join(file), json, VERSION)?;
        }
        Ok(json)
    }

    fn is_local(&self) -> bool {
        self.memory.starts_with(state::FOLDER)
    }

    pub(super) fn has(&self, file: &str) -> bool {
        fs::symlink_metadata(self.root.join(file)).is_ok()
    }

    pub(super) fn list(&self, folder: &str) -> Vec<String> {
        Disk::new(&self.root).list(folder)
    }

    /// The absolute path at which a file may be written: no link leads it somewhere else.
    pub(super) fn writable(&self, file: &str) -> Result<PathBuf, Failure> {
        if self.is_local() {
            State::open(&self.root)?;
        }
        match files::link_on_the_way(&self.root, file) {
            Some(link) => {
                let message = format!(
                    "`{}` is a link, so nothing is written there",
                    paths::shown(&self.root.join(link))
                );
                Err(Failure::new(Status::Error, message, "replace it with a plain folder"))
            }
            None => Ok(self.root.join(file)),
        }
    }

    pub(super) fn write(&self, name: &str, value: &impl Serialize) -> Result<(), Failure> {
        self.make_way::<Value>(name)?;
        self.put(name, value)
    }

    /// Changes a JSON object as it is on disk now.
    pub(super) fn update(
        &self,
        name: &str,
        change: impl FnOnce(&mut Object),
    ) -> Result<(), Failure> {
        let mut object = self.make_way(name)?.unwrap_or_default();
        change(&mut object);
        self.put(name, &object)
    }

    /// What a file holds before it is replaced. One that cannot be read is set aside.
    fn make_way<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Failure> {
        let file = self.memory(name);
        let read = self.stored(name)?.and_then(|json| serde_json::from_value(json).ok());
        if read.is_none() && self.has(&file) {
            let (from, to) = (self.writable(&file)?, self.writable(&format!("{file}.unreadable"))?);
            fs::rename(&from, to).map_err(|error| Failure::io("set aside", &from, &error))?;
        }
        Ok(read)
    }

    fn put(&self, name: &str, value: &impl Serialize) -> Result<(), Failure> {
        let mut value = serde_json::json!(value);
        value.sort_all_objects();
        records::write_json(&self.writable(&self.memory(name))?, &value)
    }
}

/// The object under a key, in place of whatever else was there.
pub(super) fn inside<'a>(object: &'a mut Object, key: &str) -> &'a mut Object {
    let value = object.entry(key).or_insert(Value::Null);
    if !value.is_object() {
        *value = Object::new().into();
    }
    value.as_object_mut().expect("just made an object")
}

/// Sets the fields of `new`, a JSON object, and keeps the others.
pub(super) fn merge(object: &mut Object, new: Value) {
    if let Value::Object(new) = new {
        object.extend(new);
    }
}

/// Reads what is remembered. A file that cannot be read counts as absent, and gets a note.
pub(super) struct Reader<'a> {
    pub home: &'a Home,
    pub notes: Vec<String>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(home: &'a Home) -> Self {
        Self { home, notes: Vec::new() }
    }

    /// Any file of the project.
    pub(super) fn source(&self, file: &str) -> Result<Source, Failure> {
        files::read(&self.home.root, file)
    }

    pub(super) fn parsed<T>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&Source) -> Result<T, String>,
    ) -> Option<T> {
        let file = Some(self.home.memory(name)).filter(|file| self.home.has(file))?;
        let outcome =
            self.source(&file).map_err(|failure| failure.message).and_then(|source| parse(&source));
        let note = |reason: &String| {
            self.notes.push(format!("`{file}` cannot be read, so it counts as absent: {reason}."))
        };
        outcome.inspect_err(note).ok()
    }

    pub(super) fn json<T: DeserializeOwned>(&mut self, name: &str) -> Option<T> {
        self.parsed(name, |source| {
            serde_json::from_str(source.text()).map_err(|error| error.to_string())
        })
    }

    pub(super) fn object(&mut self, name: &str) -> Value {
        self.json::<Object>(name).unwrap_or_default().into()
    }
}
