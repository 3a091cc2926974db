//! What the rest of the program knows of a dialect. The dialects themselves are in `dialects`.

use std::fmt;

use serde::{Serialize, Serializer};

use super::index::Index;
use super::{Project, Spec};
use crate::syntax::Document;
use crate::text::{Location, path};

/// How a dialect lays out its specs and how they are read. Start from `..Grammar::BASE`.
pub(crate) struct Grammar {
    pub name: &'static str,
    /// The spec, a file or a folder, to which a Markdown file belongs.
    pub claim: fn(file: &str, &dyn Project) -> Option<String>,
    /// Whether a spec is a folder. Then `--dialect` takes a file's folder for the spec.
    pub is_folder: bool,
    /// The files that matter most, in reading order. Others in the folder follow them.
    pub main_files: &'static [&'static str],
    /// Files or folders of project-wide principles, looked for in every folder above the spec.
    pub principles: &'static [&'static str],
    /// Other files and folders that bear on one spec, and that a reviewer is shown with it.
    pub neighbours: fn(&Spec, &dyn Project) -> Vec<String>,
    /// Folders whose name starts with a dot, and which a search for specs must enter all the same.
    pub hidden_folders: &'static [&'static str],
    /// Whether a file that no dialect claims belongs to this dialect's tooling, and is no spec.
    pub is_by_product: fn(file: &str) -> bool,
    /// Whether a file is one of the prompts and templates that this dialect's tool installs.
    pub is_installed: fn(file: &str) -> bool,
    /// Whether it claims files wherever they are, so that a search must judge them by their names.
    pub takes_loose_files: bool,
    /// Whether each of a spec's files can be named as a spec by itself, with the rest as its context.
    /// They may then lie outside the spec's own path.
    pub has_loose_parts: bool,
    /// Whether a file is another spec's, of which this one reads only a part.
    pub borrows: fn(spec: &str, file: &str) -> bool,
    /// Whether a file says how to build what the spec's other files ask for.
    pub is_plan: fn(file: &str) -> bool,
    /// Where a file states criteria that are no items, and that only a reader can check.
    pub unlisted_criteria: fn(&Document) -> Vec<usize>,
    /// Whether a byte is in a record of how the work went, which obliges nothing.
    pub is_in_record: fn(&Document, at: usize) -> bool,
    /// Whether a runner runs the criteria themselves, so that no test need claim them.
    pub criteria_are_tests: bool,
    /// Whether the dialect's own tool marks this spec as the one that is being worked on.
    pub is_active: fn(spec: &str, &dyn Project) -> bool,
    /// Whether skipped and reordered IDs are normal in this dialect.
    pub ids_have_gaps: bool,
    /// Whether a spec says what the code does today, and not what is to be built.
    pub describes_built: fn(&Spec) -> bool,
    pub read: fn(&mut Index<'_>),
    /// Why a search passes over a whole spec, if it does.
    pub reason_to_skip: fn(spec: &str, &dyn Project) -> Option<&'static str>,
    /// Whether nothing may write to a spec any more.
    pub is_frozen: fn(spec: &str, &dyn Project) -> bool,
    /// Replaces the files claimed for a spec with those that it is read from, in order.
    pub gather: fn(spec: &str, files: &mut Vec<String>, &dyn Project),
    /// Blanks what is no longer in force in the files that a spec inherits.
    pub resolve: fn(spec: &str, Vec<Document>) -> Vec<Document>,
    /// What a report counts beside requirements, criteria and tasks.
    pub counts: fn(&Spec) -> Vec<(&'static str, usize)>,
    /// Whether what the shared rule of this name found at a place is no fault in this dialect.
    pub is_false_alarm: fn(&Spec, rule: &str, &Location, &dyn Project) -> bool,
}

impl Grammar {
    pub(crate) const BASE: Self = Self {
        name: "",
        claim: |_, _| None,
        is_folder: false,
        main_files: &[],
        principles: &[],
        neighbours: |_, _| Vec::new(),
        hidden_folders: &[],
        is_by_product: |_| false,
        is_installed: |_| false,
        takes_loose_files: false,
        has_loose_parts: false,
        borrows: |_, _| false,
        is_plan: |_| false,
        unlisted_criteria: |_| Vec::new(),
        is_in_record: |_, _| false,
        criteria_are_tests: false,
        is_active: |_, _| false,
        ids_have_gaps: false,
        describes_built: |_| false,
        read: |index| index.read_any_markdown(),
        reason_to_skip: |_, _| None,
        is_frozen: |_, _| false,
        gather: |_, _, _| {},
        resolve: |_, documents| documents,
        counts: |_| Vec::new(),
        is_false_alarm: |_, _, _, _| false,
    };
}

#[derive(Clone, Copy)]
pub struct Dialect(pub(crate) &'static Grammar);

impl Dialect {
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The path of the spec to which this dialect would assign a file.
    pub fn claim(self, file: &str, project: &dyn Project) -> Option<String> {
        (self.0.claim)(file, project)
    }

    pub fn is_folder(self) -> bool {
        self.0.is_folder
    }

    pub fn takes_loose_files(self) -> bool {
        self.0.takes_loose_files
    }

    pub fn has_loose_parts(self) -> bool {
        self.0.has_loose_parts
    }

    /// Whether one of a spec's files is its own, and is neither inherited nor borrowed.
    pub fn owns(self, spec: &str, file: &str) -> bool {
        path::is_within(file, spec) || self.0.has_loose_parts && !(self.0.borrows)(spec, file)
    }

    pub fn is_plan(self, file: &str) -> bool {
        (self.0.is_plan)(file)
    }

    pub fn criteria_are_tests(self) -> bool {
        self.0.criteria_are_tests
    }

    pub fn main_files(self) -> &'static [&'static str] {
        self.0.main_files
    }

    pub fn is_active(self, spec: &str, project: &dyn Project) -> bool {
        (self.0.is_active)(spec, project)
    }

    /// Why a search passes over a spec that was not named, if it does.
    pub fn reason_to_skip(self, spec: &str, project: &dyn Project) -> Option<&'static str> {
        (self.0.reason_to_skip)(spec, project)
    }

    /// Whether a spec is past or released, so that nothing may write to it.
    pub fn is_frozen(self, spec: &str, project: &dyn Project) -> bool {
        (self.0.is_frozen)(spec, project)
    }

    /// Turns the files claimed for a spec into those that it is read from, in reading order.
    pub fn gather(self, spec: &str, files: &mut Vec<String>, project: &dyn Project) {
        self.sort_files(spec, files);
        (self.0.gather)(spec, files, project);
    }

    /// Sorts a spec's files into reading order.
    pub fn sort_files(self, spec: &str, files: &mut [String]) {
        files.sort_by_cached_key(|file| {
            let name = path::below(file, spec).unwrap_or(file);
            let is_it = |main: &&str| name == *main || path::below(name, main).is_some();
            (self.0.main_files.iter().position(is_it).unwrap_or(usize::MAX), file.clone())
        });
    }

    /// The files that state the project's principles for this spec: a constitution, steering.
    pub fn principles(self, spec: &str, project: &dyn Project) -> Vec<String> {
        let mut files = Vec::new();
        for folder in path::ancestors(spec) {
            for place in self.0.principles.iter().map(|name| path::join(folder, name)) {
                files.extend(project.paths_in(&place));
                if project.exists(&place) {
                    files.push(place);
                }
            }
            files.retain(|file| path::is_markdown(file));
            if !files.is_empty() {
                break;
            }
        }
        files
    }

    pub(crate) fn grammar(self) -> &'static Grammar {
        self.0
    }
}

impl PartialEq for Dialect {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Dialect {}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Dialect {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
