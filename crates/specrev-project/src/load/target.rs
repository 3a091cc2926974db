//! One spec on disk: where it is, and reading it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use specrev_core::{Dialect, Document, Settings, Source, Spec, TooDeep, path};

use super::{Disk, target_of};
use crate::config::{Config, ConfigChoice};
use crate::files::read;
use crate::outbound::{self, FileReader, Withheld};
use crate::paths::shown;
use crate::{Failure, SpecSummary, Status};

/// One spec on disk. Its paths are relative to `root` and separated by `/`. Journals hold it
/// as it is, so its fields keep their names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// The project's absolute path, without symlinks.
    pub root: PathBuf,
    /// The spec's file or folder.
    pub path: String,
    pub dialect: Dialect,
    /// In reading order.
    pub files: Vec<String>,
    /// Set when one file of a folder's spec was given. The others are then only context.
    pub named: Option<String>,
    pub chosen: Chosen,
    /// A constitution, steering files and the like.
    pub principles: Vec<String>,
}

/// Why this spec, and not another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Chosen {
    Named,
    NewestDesign,
    Active,
    Only,
    Changed,
}

impl Chosen {
    /// For a spec that the user did not name, words to follow its name that say why it was taken.
    pub fn aside(self) -> &'static str {
        match self {
            Self::Named => "",
            Self::NewestDesign => " (the newest design spec)",
            Self::Active => " (the active spec)",
            Self::Only => " (the only spec here)",
            Self::Changed => " (the spec that has changed)",
        }
    }
}

impl Target {
    /// The absolute path of the spec, or of its one file that was named.
    pub fn absolute(&self) -> PathBuf {
        self.root.join(self.named.as_ref().unwrap_or(&self.path)).components().collect()
    }

    /// A path of the project as the user should see it: relative to the current folder.
    pub fn shown(&self, path: &str) -> String {
        shown(&self.root.join(path))
    }

    /// The project's own path for a file or folder that the user named.
    pub fn project_path(&self, named: &std::path::Path) -> Result<String, Failure> {
        let real = named.canonicalize().map_err(|error| Failure::io("read", named, &error))?;
        let Ok(within) = real.strip_prefix(&self.root) else {
            let message = format!("`{}` is outside the spec's project", named.display());
            return Err(Failure::new(
                Status::PreconditionFailed,
                message,
                "copy it into the project",
            ));
        };
        Ok(crate::paths::with_slashes(within))
    }

    /// What the user is told was taken, and why if they did not name it.
    pub fn introduced(&self) -> String {
        format!("{}{}", shown(&self.absolute()), self.chosen.aside())
    }

    /// Whether findings in this file are wanted.
    pub fn is_in_focus(&self, file: &str) -> bool {
        self.named.as_ref().is_none_or(|named| named == file)
    }

    /// A file that the spec only inherits, such as a past version's, is never edited.
    pub fn is_editable(&self, file: &str) -> bool {
        self.is_in_focus(file) && path::is_within(file, &self.path)
    }

    /// Fails for a spec that is past or released.
    pub fn require_writable(&self) -> Result<(), Failure> {
        if self.dialect.is_frozen(&self.path, &Disk::new(&self.root)) {
            let message = format!(
                "`{}` is a past or released version, which is never edited",
                self.shown(&self.path)
            );
            return Err(Failure::new(
                Status::PreconditionFailed,
                message,
                "state the change in a newer version, and name that",
            ));
        }
        Ok(())
    }

    /// A spec found by searching `folder`, with the files that it has outside that folder too.
    pub fn whole(self, disk: &Disk, folder: &str, dialect: Option<Dialect>) -> Self {
        let is_searched_in_part = self.path != folder && path::below(folder, &self.path).is_some();
        match self.files.first() {
            Some(file) if is_searched_in_part => {
                Self { files: target_of(disk, file, dialect).files, ..self }
            }
            _ => self,
        }
    }

    /// Comes first in a workflow. It refuses a spec that is, or leads to, a file that no model may
    /// see, and has the outbound filter remember the secrets that a replay must get back.
    pub fn admit(&self, config: &ConfigChoice) -> Result<(), Failure> {
        let mut reader = FileReader::new(&self.root);
        for file in &self.files {
            let place = self.root.join(file);
            outbound::refuse_secret_file(&place)?;
            if place.is_symlink() {
                reader.allows(file)?;
            }
        }
        if let Some(link) = reader.withheld.iter().find(|one| one.reason == Withheld::IGNORED) {
            let message =
                format!("`{}` is a link to a file that git ignores", self.shown(&link.file));
            return Err(Failure::new(
                Status::PreconditionFailed,
                message,
                "name the file that it leads to",
            ));
        }
        // A file that cannot be read is reported where it is needed.
        let sources = self.files.iter().flat_map(|file| read(&self.root, file));
        sources.for_each(|source| outbound::remember(source.text()));
        if let Ok(Some((_, text))) = config.read(&self.root) {
            outbound::remember(&text);
        }
        Ok(())
    }

    pub fn read(&self) -> Result<Vec<Source>, Failure> {
        self.files.iter().map(|file| read(&self.root, file)).collect()
    }

    /// Journals hold secrets masked, and the spec's files show what the masks stand for.
    pub fn remember_secrets(&self) {
        for now in self.files.iter().flat_map(|file| read(&self.root, file)) {
            outbound::remember(now.text());
        }
    }

    /// The principles that a model may be shown. `reader` lists the others as withheld.
    pub fn read_principles(&self, reader: &mut FileReader) -> Result<Vec<Source>, Failure> {
        let mut sources = Vec::new();
        for file in &self.principles {
            if reader.allows(file)? {
                sources.push(read(&self.root, file)?);
            }
        }
        Ok(sources)
    }

    /// The spec as it is on disk.
    pub fn load(&self, config: &Config) -> Result<Spec, Failure> {
        self.parse(self.read()?, &config.settings())
    }

    /// The spec as it would be if its files held `sources`.
    pub fn parse(&self, sources: Vec<Source>, settings: &Settings) -> Result<Spec, Failure> {
        let documents = sources.into_iter().map(|source| self.parse_file(source));
        Ok(Spec::from_documents(
            self.path.clone(),
            self.dialect,
            documents.collect::<Result<_, _>>()?,
            settings,
        ))
    }

    pub fn parse_file(&self, source: Source) -> Result<Document, Failure> {
        Document::parse(source).map_err(|TooDeep { file, line }| {
            let error = TooDeep { file: self.shown(&file), line };
            Failure::new(Status::Error, error, "flatten its lists and quotations")
        })
    }

    /// The spec's entry in a report.
    pub fn summary(&self, spec: &Spec) -> SpecSummary {
        SpecSummary {
            path: self.path.clone(),
            dialect: self.dialect.to_string(),
            counts: spec.counts(),
            milestones: Vec::new(),
            notes: Vec::new(),
        }
    }
}
