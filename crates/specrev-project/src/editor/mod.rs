//! Specs as an editor has them: unsaved text over the files on disk. Nothing here writes a file,
//! calls a model or starts a program.

mod actions;
mod rename;
mod symbol;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use specrev_core::edit::Splice;
use specrev_core::{Checked, Document, Finding, Project, Settings, Source, Spec, path};

pub use self::actions::Action;
pub use self::symbol::{Place, Symbol};
use crate::check::CheckSession;
use crate::config::ConfigChoice;
use crate::load::{self, Target};
use crate::{Failure, files};

/// A file within its project. It need not be on disk.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct File {
    root: PathBuf,
    path: String,
}

impl File {
    pub fn at(path: &Path) -> Self {
        let (root, path) = load::locate_unsaved(path);
        Self { root, path }
    }

    /// As findings name it.
    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn absolute(&self) -> PathBuf {
        self.root.join(&self.path).components().collect()
    }
}

pub struct Editor {
    config: ConfigChoice,
    buffers: HashMap<File, Source>,
    projects: HashMap<PathBuf, Rc<CheckSession>>,
}

/// One spec at one moment, checked.
pub struct View {
    project: Rc<CheckSession>,
    target: Target,
    spec: Spec,
    checked: Checked,
    /// Each file's index in [`Self::sources`], by its path.
    documents: HashMap<String, usize>,
    /// For each file, the indexes of the findings that touch it.
    touching: Vec<Vec<usize>>,
    /// The files outside the spec that findings point to.
    others: HashMap<String, Option<Source>>,
}

/// A change to the file with this index in [`View::sources`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub document: usize,
    pub splice: Splice,
}

impl Editor {
    pub fn new(config: ConfigChoice) -> Self {
        Self { config, buffers: HashMap::new(), projects: HashMap::new() }
    }

    /// What is known of the disk is kept, unless the file itself shows that to be out of date.
    pub fn open(&mut self, file: &File, text: String) {
        let is_outdated = |project: &Rc<CheckSession>| {
            project.disk().exists(&file.path) != file.absolute().exists()
        };
        if self.projects.get(&file.root).is_some_and(is_outdated) {
            self.projects.remove(&file.root);
        }
        self.set_text(file, text);
    }

    pub fn set_text(&mut self, file: &File, text: String) {
        self.buffers.insert(file.clone(), Source::new(&file.path, text));
    }

    pub fn buffer(&self, file: &File) -> Option<&Source> {
        self.buffers.get(file)
    }

    /// Returns the files whose findings may change: those of its spec, if unsaved text is dropped.
    pub fn close(&mut self, file: &File) -> Vec<File> {
        if self.buffers.remove(file) == files::read(&file.root, &file.path).ok() {
            return Vec::new();
        }
        let Ok(project) = self.project(&file.root) else { return Vec::new() };
        let files = load::target_of(project.disk(), &file.path, None).files.into_iter();
        files.map(|path| File { root: file.root.clone(), path }).collect()
    }

    /// Forgets what is known of the disk: configs, baselines, and which files exist.
    pub fn refresh(&mut self) {
        self.projects.clear();
    }

    fn project(&mut self, root: &Path) -> Result<Rc<CheckSession>, Failure> {
        Ok(match self.projects.entry(root.to_owned()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                new.insert(Rc::new(CheckSession::open(root, &self.config)?)).clone()
            }
        })
    }

    /// The spec that holds an open file.
    pub fn view(&mut self, file: &File) -> Result<View, Failure> {
        let project = self.project(&file.root)?;
        let target = load::target_of(project.disk(), &file.path, None);
        let mut documents = Vec::new();
        for path in &target.files {
            let buffer = self.buffers.get(&File { root: file.root.clone(), path: path.clone() });
            let source = buffer.cloned().map_or_else(|| files::read(&file.root, path), Ok);
            match source.and_then(within_limit).and_then(|source| target.parse_file(source)) {
                Ok(document) => documents.push(document),
                Err(failure) if *path == file.path => return Err(failure),
                // It is reported when it is opened.
                Err(_) => {}
            }
        }
        let spec = Spec::from_documents(
            target.path.clone(),
            target.dialect,
            documents,
            project.settings(),
        );
        Ok(View::new(project, target, spec))
    }
}

fn within_limit(source: Source) -> Result<Source, Failure> {
    files::check_size(source.path(), source.text().len()).map(|()| source)
}

impl View {
    fn new(project: Rc<CheckSession>, target: Target, spec: Spec) -> Self {
        let checked = project.check(&spec, project.settings());
        let paths = spec.documents().iter().map(|document| document.path().to_owned());
        let documents: HashMap<String, usize> = paths.zip(0..).collect();
        let mut touching = vec![Vec::new(); spec.documents().len()];
        let mut others = HashMap::new();
        for (index, finding) in checked.findings.iter().enumerate() {
            for file in finding.locations().map(|place| &place.file) {
                if let Some(&document) = documents.get(file) {
                    touching[document].push(index);
                } else {
                    others.entry(file.clone()).or_insert_with(|| project.disk().source(file));
                }
            }
        }
        touching.iter_mut().for_each(Vec::dedup);
        Self { project, target, spec, checked, documents, touching, others }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.spec.documents().iter().map(Document::source)
    }

    pub fn source(&self, document: usize) -> &Source {
        self.spec.documents()[document].source()
    }

    /// A file that a finding points to, in the spec or outside it.
    pub fn source_at(&self, path: &str) -> Option<&Source> {
        match self.documents.get(path) {
            Some(&document) => Some(self.source(document)),
            None => self.others.get(path)?.as_ref(),
        }
    }

    pub fn file(&self, path: &str) -> File {
        File { root: self.target.root.clone(), path: path.to_owned() }
    }

    /// The file's index in [`Self::sources`], if it is part of this spec.
    pub fn document(&self, file: &File) -> Option<usize> {
        if self.target.root == file.root { self.documents.get(&file.path).copied() } else { None }
    }

    /// The file as it was checked, unless it is another spec's, which this one may inherit.
    pub fn own(&self, file: &File) -> Option<&Source> {
        let is_own = path::is_within(&file.path, &self.target.path);
        if is_own { Some(self.source(self.document(file)?)) } else { None }
    }

    /// The findings that touch a file. A README, or a file that the config excludes, has none.
    pub fn findings(&self, document: usize) -> impl Iterator<Item = &Finding> {
        let path = self.source(document).path();
        let is_spec = self.project.takes(path, &self.target);
        let indexes = self.touching[document].iter().filter(move |_| is_spec);
        indexes.map(|&index| &self.checked.findings[index])
    }

    /// The spec after edits that are in the order of the text. `None` if one is refused.
    fn after(&self, edits: &[Edit], settings: &Settings) -> Option<(Spec, Checked)> {
        let mut sources: Vec<Source> = self.sources().cloned().collect();
        for Edit { document, splice } in edits.iter().rev() {
            sources[*document] = splice.apply(&sources[*document]).ok()?;
        }
        let spec = self.target.parse(sources, settings).ok()?;
        let checked = self.project.check(&spec, settings);
        Some((spec, checked))
    }
}
