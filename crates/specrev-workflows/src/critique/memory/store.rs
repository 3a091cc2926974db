//! Where critiques are kept, and how those files are read and written. Other tools share them, so
//! a key that is not known here is kept.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use specrev_core::{Source, hash, path};
use specrev_project::load::Target;
use specrev_project::store::records::RecordFolder;
use specrev_project::store::state::{self, State};
use specrev_project::store::version;
use specrev_project::{Failure, outbound, paths};

use crate::critique::spec;

pub(crate) const SNAPSHOT: &str = "last_critique.json";
pub(crate) const STATE: &str = "critique-state.json";
pub(crate) const INDEX: &str = "critique-findings-index.json";
pub(crate) const POLISHED: &str = "humanized-cache.json";
/// The folder for what the shared files have no place for, and the `generator` of our reports.
pub(crate) const OWN: &str = "specrev";
pub(crate) const ANSWERED: &str = "specrev/answered.json";
/// The version of every JSON file here. A file without a `version` is taken to have this one.
pub(crate) const VERSION: u64 = 1;
/// The version of a bundle's shape, which a report's frontmatter states too.
pub(crate) const BUNDLE_VERSION: u32 = 2;

type Object = Map<String, Value>;

pub(crate) struct CritiqueStore {
    root: PathBuf,
    pub reports: RecordFolder,
    pub memory: RecordFolder,
    /// The folder that holds `decisions.md`.
    pub beside_spec: RecordFolder,
}

/// Any text as a file's name. One that had to be changed gets a hash, so that it stays distinct.
pub(crate) fn file_name(text: &str) -> String {
    let safe = text.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "-");
    if safe == text && safe.len() <= 60 {
        return safe;
    }
    let ending = safe[safe.len().saturating_sub(60)..].trim_matches('-');
    format!("{ending}-{}", &hash::of_bytes(text)[..6])
}

/// Where the last critique of a scope is kept whole.
pub(crate) fn record_file(scope: &str) -> String {
    format!("{OWN}/critiques/{}.json", file_name(scope))
}

/// Where the lenses' remarks with this [`digest`] are kept.
pub(crate) fn lens_cache_file(hash: &str) -> String {
    format!("critique-lens-cache/{}.json", file_name(hash))
}

/// The first 16 digits of the hash of compact JSON with sorted keys.
pub(crate) fn digest(value: &impl Serialize) -> String {
    // What is stored is masked, and must have the same digest when it is read back.
    let mut value = outbound::mask_json(json!(value));
    value.sort_all_objects();
    hash::of_bytes(value.to_string())[..16].to_owned()
}

/// A time as the shared files write it.
pub(crate) fn iso_time(time: Timestamp) -> String {
    time.strftime("%FT%T%:z").to_string()
}

impl CritiqueStore {
    /// A product tree keeps its critiques in its own folder. Those of any other spec are kept in
    /// `.specrev/`, which is refused if it may have come with a clone.
    pub(crate) fn open(target: &Target) -> Result<Self, Failure> {
        let folder = spec::folder(target);
        let (reports, memory) = if spec::is_tree(target) {
            (path::join(folder, "critique"), path::join(folder, ".memory"))
        } else {
            State::existing(&target.root)?;
            let own = format!("{}/critique/{}", state::FOLDER, file_name(&target.path));
            (own.clone(), path::join(&own, ".memory"))
        };
        Ok(Self {
            root: target.root.clone(),
            reports: RecordFolder::new(&target.root, &reports),
            memory: RecordFolder::new(&target.root, &memory),
            beside_spec: RecordFolder::new(&target.root, folder),
        })
    }

    /// A path of the project as a message should show it.
    pub(crate) fn shown(&self, file: &str) -> String {
        paths::shown(&self.root.join(file))
    }

    /// Fails if a later specrev has written any of the files that a critique of `scope` would.
    pub(crate) fn require_replaceable(&self, scope: &str) -> Result<(), Failure> {
        let names = [SNAPSHOT, STATE, INDEX, POLISHED, ANSWERED, &record_file(scope)];
        names.into_iter().try_for_each(|name| self.read_json(name).map(drop))
    }

    /// `None` if the file is missing or not JSON. Fails if a later specrev wrote it.
    pub(crate) fn read_json(&self, name: &str) -> Result<Option<Value>, Failure> {
        let json = self.memory.read_json(name);
        if let Some(json) = &json {
            version::refuse_later_json(&self.root.join(self.memory.path(name)), json, VERSION)?;
        }
        Ok(json)
    }

    pub(crate) fn write(&self, name: &str, value: &impl Serialize) -> Result<(), Failure> {
        self.read_or_set_aside::<Value>(name)?;
        self.write_sorted(name, value)
    }

    /// Changes a JSON object as it is on disk now.
    pub(crate) fn update(
        &self,
        name: &str,
        change: impl FnOnce(&mut Object),
    ) -> Result<(), Failure> {
        let mut object = self.read_or_set_aside(name)?.unwrap_or_default();
        change(&mut object);
        self.write_sorted(name, &object)
    }

    /// What a file holds before it is replaced. One that cannot be read is set aside.
    fn read_or_set_aside<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Failure> {
        let read = self.read_json(name)?.and_then(|json| serde_json::from_value(json).ok());
        if read.is_none() && self.memory.has(name) {
            self.memory.set_aside(name, &format!("{name}.unreadable"))?;
        }
        Ok(read)
    }

    fn write_sorted(&self, name: &str, value: &impl Serialize) -> Result<(), Failure> {
        let mut value = json!(value);
        value.sort_all_objects();
        self.memory.write_json(name, &value)
    }
}

/// The object under a key. Any other value there is replaced by an empty object.
pub(crate) fn object_at<'a>(object: &'a mut Object, key: &str) -> &'a mut Object {
    let value = object.entry(key).or_insert(Value::Null);
    if !value.is_object() {
        *value = Object::new().into();
    }
    value.as_object_mut().expect("just made an object")
}

/// Sets the fields of `new`, a JSON object, and keeps the others.
pub(crate) fn merge(object: &mut Object, new: Value) {
    if let Value::Object(new) = new {
        object.extend(new);
    }
}

/// Reads what is remembered. A file that cannot be read counts as absent, and gets a note.
pub(crate) struct MemoryReader<'a> {
    pub store: &'a CritiqueStore,
    pub notes: Vec<String>,
}

impl<'a> MemoryReader<'a> {
    pub(crate) fn new(store: &'a CritiqueStore) -> Self {
        Self { store, notes: Vec::new() }
    }

    pub(crate) fn parsed<T>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&Source) -> Result<T, String>,
    ) -> Option<T> {
        let memory = &self.store.memory;
        if !memory.has(name) {
            return None;
        }
        let source = memory.read(name).map_err(|failure| failure.message);
        match source.and_then(|source| parse(&source)) {
            Ok(parsed) => Some(parsed),
            Err(reason) => {
                let file = memory.path(name);
                self.notes
                    .push(format!("`{file}` cannot be read, so it counts as absent: {reason}."));
                None
            }
        }
    }

    pub(crate) fn json<T: DeserializeOwned>(&mut self, name: &str) -> Option<T> {
        self.parsed(name, |source| {
            serde_json::from_str(source.text()).map_err(|error| error.to_string())
        })
    }

    pub(crate) fn object(&mut self, name: &str) -> Value {
        self.json::<Object>(name).unwrap_or_default().into()
    }
}
