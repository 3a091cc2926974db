//! What a kept run recorded, for another command to read.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use specrev_project::{Failure, outbound};

use super::event::Header;
use super::{Closure, Journal, store};

/// Only the journal's first line is read until more is asked for. A damaged journal has no records.
#[derive(Debug)]
pub struct PastRun {
    root: PathBuf,
    header: Header,
    journal: OnceCell<Option<Journal>>,
}

impl PastRun {
    /// The runs of these commands in the projects that hold `cwd`, newest first.
    pub fn all(cwd: &Path, commands: &[&str]) -> Result<Vec<Self>, Failure> {
        let mut runs = Vec::new();
        for root in store::roots(cwd)? {
            let headers =
                store::ids(root).into_iter().flat_map(|id| Journal::read_header(root, &id));
            for header in headers.filter(|header| commands.contains(&header.command.as_str())) {
                runs.push(Self { root: root.to_owned(), header, journal: OnceCell::new() });
            }
        }
        runs.sort_by(|a, b| b.header.started.cmp(&a.header.started));
        Ok(runs)
    }

    /// `name` is an ID, or a run's folder.
    pub fn named(cwd: &Path, name: &str) -> Result<Self, Failure> {
        let (root, id) = store::find(cwd, name)?;
        let journal = Journal::read(&root, &id)?;
        Ok(Self { root, header: journal.header.clone(), journal: Some(journal).into() })
    }

    pub fn id(&self) -> &str {
        &self.header.id
    }

    pub fn command(&self) -> &str {
        &self.header.command
    }

    /// Where its project stands now.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn folder(&self) -> PathBuf {
        store::folder(&self.root, self.id())
    }

    /// The workflow as it was started. Its absolute paths are those of that time.
    pub fn inputs<W: DeserializeOwned>(&self) -> Option<W> {
        W::deserialize(&self.header.inputs).ok()
    }

    /// Secrets come back only if the outbound filter has seen them in this process.
    pub fn result<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.journal()?.result(key).ok().flatten()
    }

    /// What an effect was about to do.
    pub fn intent<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(outbound::restore_json(self.journal()?.intents.get(key)?.clone())).ok()
    }

    /// The keys of its steps and effects, oldest first.
    pub fn keys(&self) -> &[String] {
        self.journal().map_or(&[], |journal| &journal.keys)
    }

    pub fn closure(&self) -> Option<Closure> {
        self.journal()?.closure()
    }

    fn journal(&self) -> Option<&Journal> {
        self.journal.get_or_init(|| Journal::read(&self.root, self.id()).ok()).as_ref()
    }
}
